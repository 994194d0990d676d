"""What the person sees of a rule, and where the client keeps its own memory, on the real client."""

from pathlib import Path

import pytest

from engram_hooks import Store
from engram_hooks.hosts.claude import own_memory
from engram_hooks.hosts.claude.environment import TOOL_PREFIX
from tests.support.claude import summary
from tests.support.machine import note
from tests.support.model import use

pytestmark = [pytest.mark.client, pytest.mark.slow]


def test_the_person_sees_each_rule_that_is_kept_or_withdrawn(claude):
    model, terminal = claude.model, claude.open()
    terminal.turn("From now on write commit subjects in Spanish.")
    assert "save it with mem_save, as type preference" in model.shown()

    save = use(TOOL_PREFIX + "mem_save", title="Use pnpm", content=note("Use pnpm, not npm"), type="preference")
    model.will(claude.write(), save, "Noted.", summary(), "Saved.")
    terminal.turn("we use pnpm here, not npm", stops=2)
    terminal.sees('kept rule #2 "Use pnpm, not npm"')

    model.will(use(TOOL_PREFIX + "mem_done", ids=[2]), "Forgotten.")
    terminal.turn("forget that rule")
    terminal.sees('withdrew rule #2 "Use pnpm, not npm"')
    terminal.exit()
    assert Store(claude.folder).rules() == []


def test_a_rule_that_changes_elsewhere_and_a_line_of_the_docs_reach_the_model(claude):
    terminal = claude.open()
    terminal.turn("Hello")
    Store(claude.folder).save("Use pnpm", "**What**: Use pnpm", type="preference")
    terminal.turn("Go on")
    assert "The rules have changed" in claude.model.shown() and "Use pnpm" in claude.model.shown()
    terminal.exit()
    (claude.folder / "AGENTS.md").write_text("Never use pnpm.\n")
    claude.open().sees('AGENTS.md says: "Never use pnpm."')


def test_its_own_memory_is_where_we_look_for_it(claude):
    index = Path(own_memory.index(str(claude.folder), str(claude.folder)))
    index.parent.mkdir(parents=True, exist_ok=True)
    index.write_text("- [Walrus](walrus.md) - feed the walrus\n")
    claude.ask("Hello")
    assert claude.model.shown().count("feed the walrus") == 1
