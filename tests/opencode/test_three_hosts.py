"""Work that one real client leaves is picked up by another. tests/codex has the pair without OpenCode."""

import pytest

from tests.support import claude as for_claude
from tests.support import codex as for_codex
from tests.support import opencode as for_opencode
from tests.support.model import HANG

pytestmark = pytest.mark.opencode

TITLES = {"claude": "Claude Code", "codex": "Codex", "opencode": "OpenCode"}
SUMMARIES = {"claude": for_claude.summary, "codex": for_codex.summary, "opencode": for_opencode.summary}


@pytest.mark.parametrize("ending", ["an answer", "a kill"])
@pytest.mark.parametrize(
    ("first", "second"), [("opencode", "claude"), ("opencode", "codex"), ("claude", "opencode"), ("codex", "opencode")]
)
def test_the_next_host_is_told_the_request_the_files_and_the_steps(request, first, second, ending):
    client, next_client = map(request.getfixturevalue, (first, second))
    write = for_codex.write if first == "codex" else client.write
    client.model.will(SUMMARIES[first](), write(), "Done." if ending == "an answer" else HANG)
    if ending == "an answer":
        client.ask("Start on the shopping basket")
    else:
        terminal = client.open()
        terminal.type("Start on the shopping basket")
        terminal.until(client.model.hanging.is_set)
        terminal.pause(0.5)
        terminal.close()
    briefing = next_client.next_briefing()
    assert f"in {TITLES[first]}" in briefing and ("Cut off here, in mid-turn" in briefing) == (ending == "a kill")
    assert all(
        fact in briefing for fact in ("Start on the shopping basket", "Uncommitted: cart.py", ".1 Add the totals")
    )
