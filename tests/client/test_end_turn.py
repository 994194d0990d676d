"""A handoff that ends the turn, on the real client. The scripted model proves the wiring only."""

import pytest

from engram_hooks import Store
from engram_hooks.hosts.claude.environment import TOOL_PREFIX
from tests.support.claude import summary
from tests.support.machine import SUMMARY
from tests.support.model import use

pytestmark = [pytest.mark.client, pytest.mark.slow]

ANSWER = "The cart is in."
FILLER = "Nothing more."  # what the scripted model says to a request that it has no reply for


def handoff(**sections):
    return summary(continues=[], end_turn=True, **sections)


@pytest.fixture
def recent(claude):
    claude.skip_if_oldest("way to end a turn")
    return claude


def settled(terminal):
    terminal.pause(1.5)
    return terminal.text()


def test_an_answer_with_its_summary_takes_no_further_request(recent):
    terminal = recent.open()
    recent.model.will(recent.write(), [ANSWER, handoff(next_steps="None")])
    terminal.turn("Add a cart")
    assert ANSWER in settled(terminal) and len(recent.model.requests) == 2
    assert "with end_turn true" in recent.model.shown() and recent.runs("stop")[0].startswith("released")
    terminal.close()
    briefing = recent.next_briefing()
    assert "Last session" in briefing and "Cut off" not in briefing and Store(recent.folder).next(all=True) == []
    assert Store(recent.folder).turns(1)[0].answer == ANSWER


def test_a_hold_takes_exactly_one_and_leaves_no_filler(recent):
    terminal = recent.open()
    recent.model.will(recent.write(), ANSWER, handoff())
    terminal.turn("Add a cart", stops=2)
    assert ANSWER in settled(terminal) and len(recent.model.requests) == 3
    assert "Make only that call, with end_turn true" in recent.model.shown()
    assert [thread.reason for thread in Store(recent.folder).next()] == [""]


@pytest.mark.parametrize("why", ["no answer yet", "another call", "incomplete", "a wrong id"])
def test_the_person_is_never_left_without_an_answer(recent, why):
    replies = {
        "no answer yet": [handoff()],
        "another call": ["Checking.", handoff(), use("Bash", command="echo checked")],
        "incomplete": ["So far so good.", handoff(next_steps="")],
        "a wrong id": ["So far so good.", summary(continues=[99], end_turn=True)],
    }
    terminal = recent.open()
    recent.model.will(replies[why], ANSWER)
    terminal.turn("Add a cart")
    terminal.sees(ANSWER)


def test_closing_work_ends_the_turn_too(recent):
    Store(recent.folder).summarise(**SUMMARY)
    terminal = recent.open()
    recent.model.will(["Dropped.", use(TOOL_PREFIX + "mem_done", ids=[1], end_turn=True)])
    terminal.turn("The cart is off")
    assert "Dropped." in settled(terminal) and len(recent.model.requests) == 1 and Store(recent.folder).next() == []


def test_another_stop_hooks_block_still_works(recent):
    recent.block_the_first_stop("Run the linter first")
    terminal = recent.open()
    recent.model.will([ANSWER, handoff()], "The linter is clean.")
    terminal.turn("Add a cart", stops=2)
    assert "Run the linter first" in recent.model.shown() and "The linter is clean." in settled(terminal)


def test_held_by_both_hooks_the_model_still_answers_the_other(recent):
    recent.block_the_first_stop("Run the linter first")
    terminal = recent.open()
    recent.model.will(recent.write(), ANSWER, handoff(), "The linter is clean.")
    terminal.turn("Add a cart", stops=2)
    terminal.sees("The linter is clean.")


def test_a_goal_that_is_not_met_goes_on(recent):
    terminal = recent.open()
    recent.model.verdicts.extend([{"ok": False, "reason": "2 fail"}, {"ok": True, "reason": "They pass"}])
    recent.model.will([ANSWER, handoff()], ["They pass now.", handoff(next_steps="None")])
    terminal.turn("/goal the tests pass", stops=2)
    assert "They pass now." in settled(terminal) and not recent.model.verdicts and len(recent.model.requests) == 2


def test_print_mode_is_told_to_save_first_and_prints_its_answer(claude):
    claude.model.will(claude.write(), ["Saving.", handoff()], ANSWER)
    assert claude.ask("Add a cart")[-1]["result"] == ANSWER
    assert "before your final answer" in claude.model.shown() and "with end_turn true" not in claude.model.shown()


def test_a_client_that_ignores_the_flags_goes_on_as_ever(claude):
    if not claude.is_oldest():
        pytest.skip("this client honours them")
    terminal = claude.open()
    claude.model.will(claude.write(), ANSWER, handoff())
    terminal.turn("Add a cart", stops=2)
    assert FILLER in settled(terminal) and "end_turn true" not in claude.model.shown()
