"""The loop of open work, on the real client."""

import pytest

from engram_hooks import Store
from engram_hooks.hosts.claude.environment import TOOL_PREFIX
from tests.support.claude import summary
from tests.support.machine import unfinished
from tests.support.model import HANG, use

pytestmark = [pytest.mark.client, pytest.mark.slow]


def test_work_survives_a_chore_is_continued_and_is_closed(claude):
    model, terminal = claude.model, claude.open()
    steps = "Add the Retry-After header\nMigrate the buckets table"
    model.will(claude.write("limits.py"), summary(goal="Rate limiting", next_steps=steps), "Begun.")
    terminal.turn("Add rate limiting")
    terminal.exit()
    [thread] = Store(claude.folder).next()

    model.will(claude.write("typo.md"), summary(goal="Fix a typo", next_steps="None"), "Fixed.")
    claude.ask("Fix a typo")

    terminal = claude.open()
    terminal.sees(f"unfinished: #{thread.id} Rate limiting")
    progress = {"accomplished": "Added the Retry-After header", "next_steps": "Migrate the buckets table"}
    model.will(claude.write("header.py"), "Added.", summary(goal="Limits", continues=[thread.id], **progress), "Saved.")
    terminal.turn("continue", stops=2)
    assert unfinished(model.shown())[0] == thread.id
    terminal.exit()
    briefing = claude.next_briefing()
    assert ".1 Migrate the buckets table\n" in briefing and len(unfinished(briefing)) == 1

    done = TOOL_PREFIX + "mem_done"
    model.will(use(done, ids=[thread.id]), "Closed.")
    assert claude.ask("That is done")[-1]["permission_denials"] == []
    assert Store(claude.folder).next() == [] and not unfinished(claude.next_briefing())


def test_a_second_terminal_is_not_offered_the_firsts_work(claude):
    claude.skip_if_oldest("CLAUDE_PID")
    first = claude.open()
    claude.model.will(claude.write(), HANG)
    first.type("Pager hotfix")
    first.until(claude.model.hanging.is_set)
    first.pause(1)
    briefing = claude.next_briefing()
    assert "Pager hotfix (main, just now, running in another terminal)" in briefing and not unfinished(briefing)
    first.close()
    assert unfinished(claude.next_briefing())[0] == 1


@pytest.mark.parametrize(("agent", "is_told"), [("helper", True), ("verifier", False)])
def test_a_subagent_is_given_the_instructions_unless_it_verifies(claude, agent, is_told):
    Store(claude.folder).summarise(goal="x", accomplished="x", next_steps="None", instructions="No regex, ever")
    call = use("Agent", description="Help", prompt="Look", subagent_type=agent, run_in_background=False)
    claude.model.will(call, use(TOOL_PREFIX + "mem_search", query="walrus"), "Looked.", "Done.")
    claude.ask("Delegate", "--agents", f'{{"{agent}": {{"description": "Helps", "prompt": "Help."}}}}')
    assert ("No regex, ever" in claude.model.shown(1)) is is_told
    assert ("No memories match" in claude.model.shown(2)) is is_told
