from datetime import UTC, datetime

import pytest

from engram_hooks.hosts.claude.environment import TOOL_PREFIX
from engram_hooks.work import gate
from tests.support.machine import SUMMARY, call, note


def test_it_asks_then_blocks_then_lets_go_and_says_so(session):
    first, second, third = session.work(), session.stop(again=True), session.stop(again=True)
    assert "mem_session_summary" in first.context and len(first.context.splitlines()) == 2 and not first.blocked
    assert second.blocked and not third.held and "the journal" in third.notice
    assert not session.work("One more").held


def test_thirty_turns_of_edits_are_held_twice(session):
    held = []
    for turn in range(1, 31):
        if session.work(f"Step {turn}", f"file{turn}.py").held:
            held.append(turn)
            session.summarise()
            assert not session.stop(again=True).held
    assert held == [1, 21]


def test_a_few_questions_owe_nothing_and_a_long_discussion_does(session):
    held = []
    for turn in range(8):
        session.ask(f"Question {turn}")
        held.append(session.stop().held)
    assert held == [False] * 7 + [True]


def test_a_plan_or_a_run_of_calls_is_work_and_a_note_or_a_failed_edit_is_not(machine, repo):
    planner, noted, busy, failed = (machine.session(repo) for _ in range(4))
    planner.use("ExitPlanMode", {"plan": "Cart first"})
    noted.call("mem_save", title="T", content=note())
    for _ in range(10):
        busy.use("Read", {})
    failed.edit(failed=True)
    assert [each.stop().held for each in (planner, busy, noted, failed)] == [True, True, False, False]


def test_an_incomplete_or_refused_summary_does_not_release(session):
    session.work()
    assert "Next Steps" in session.summarise(next_steps="")
    assert "Fix the call" in session.call("mem_session_summary", goal=7)
    assert session.stop(again=True).blocked


@pytest.mark.parametrize(
    ("fields", "environment", "held"),
    [
        ({"permission_mode": "plan"}, {}, False),
        ({"background_tasks": [{"type": "subagent"}]}, {}, False),
        ({"background_tasks": [{"type": "shell"}]}, {}, True),
        ({"background_tasks": [{"type": "teammate", "status": "running"}]}, {}, True),
        ({"again": True}, {}, True),
        ({}, {"CLAUDE_CODE_SESSION_ATTENDED": "0"}, False),
        ({}, {"CLAUDE_CODE_ENTRYPOINT": "sdk-py"}, False),
        ({}, {"CLAUDE_CODE_SESSION_ATTENDED": "1", "CLAUDE_CODE_ENTRYPOINT": "sdk-ts"}, True),
        ({}, {"CLAUDE_CODE_SESSION_ATTENDED": "0", "ENGRAM_HOOKS_STOP": "always"}, True),
        ({}, {"ENGRAM_HOOKS_STOP": "off"}, False),
    ],
)
def test_circumstances_decide_the_hold_but_all_checkpoint(machine, repo, fields, environment, held):
    reply = machine.session(repo, **environment).work(**fields)
    assert (reply.held, reply.blocked) == (held, False)
    assert machine.sql("SELECT title FROM memories") == [("Add a cart",)]


def test_always_holds_for_anything_new_and_only_that(machine, repo):
    session = machine.session(repo, ENGRAM_HOOKS_STOP="always")
    session.ask("Hi")
    assert session.stop().held
    session.summarise()
    assert not session.stop(again=True).held and not session.stop("Anything else?").held
    session.ask("Hi again")
    assert session.stop().held


def test_a_call_that_never_arrived_or_failed_ends_the_asking(machine, repo):
    lost, missing = machine.session(repo), machine.session(repo)
    lost.work()
    lost.hook("pre-tool-use", tool_name=TOOL_PREFIX + "mem_session_summary", tool_input=SUMMARY)
    missing.work()
    missing.use(TOOL_PREFIX + "mem_session_summary", SUMMARY, "No such tool available", failed=True)
    assert not lost.stop(again=True).held and not missing.stop(again=True).held


def test_a_session_that_keeps_ignoring_is_left_alone(session):
    held = []
    for _ in range(3):
        for number in range(gate.PROMPTS_BETWEEN_HOLDS):
            session.ask(f"Carry on with part {number}")
        for number in range(gate.MORE_EDITS):
            session.edit(f"file{number}.py")
        held.append([session.stop().held, session.stop(again=True).held, session.stop(again=True).held])
    assert held == [[True, True, False], [True, True, False], [False] * 3]


def test_a_summary_releases_its_own_terminal_only(machine, repo):
    one, two = machine.session(repo), machine.session(repo)
    one.work()
    two.work()
    one.summarise()
    assert "Only the main agent" in two.call("mem_session_summary", agent="a1", **SUMMARY)
    assert not one.stop(again=True).held and two.stop(again=True).blocked


def test_a_transcript_that_lags_the_summary_adds_no_work(machine, repo, session):
    session.ask("Add a cart")
    edited_at = datetime.now(UTC).isoformat()
    call(repo, "mem_session_summary", session_id=session.id, **SUMMARY)
    for number in range(25):
        session.edit(f"part{number}.py", timestamp=edited_at)
    session.use(TOOL_PREFIX + "mem_session_summary", SUMMARY)
    assert not session.stop().held and [thread["id"] for thread in machine.json("next", cwd=repo)] == [2]


def test_escape_on_the_request_is_taken_for_a_no(session):
    assert session.work().held
    session.hold()
    session.ask("[Request interrupted by user]")
    session.ask("What is 2 + 2?")
    assert not session.stop().held


def test_completing_a_summary_through_mem_update_releases(session):
    session.work()
    id = session.summarise(next_steps="").split()[0]
    whole = "## Goal\nAdd a cart\n## Accomplished\nThe cart\n## Next Steps\nTotals"
    assert "Only the main agent" in session.call("mem_update", agent="a1", id=id, content=whole)
    session.call("mem_update", id=id, content=whole)
    assert session.stop(again=True).text == ""


@pytest.mark.parametrize(("next_steps", "expected"), [("Add the totals", [1, 4, 7]), ("None", [1])])
def test_a_commit_makes_a_summary_owed_while_steps_are_listed(session, next_steps, expected):
    held = []
    for turn in range(1, 9):
        session.ask(f"Step {turn}")
        session.bash("git commit -am Step", f"[main {turn:07}] Step")
        if session.stop().held:
            held.append(turn)
            session.summarise(next_steps=next_steps)
            assert not session.stop(again=True).held
    assert held == expected


def test_the_first_slice_of_a_feature_owes_a_summary_and_the_hook_writes_none(session, store):
    session.ask("Add a cart")
    session.edit()
    session.shell("git add . && git commit -m Cart")
    assert session.stop("Tests and docs remain. Go on?").held and store.latest(type="summary") == []


@pytest.mark.parametrize(("last_words", "repeated"), [("Saved the handoff.", True), ("Saved. Cents, then?", False)])
def test_a_question_to_the_person_is_not_buried(session, last_words, repeated):
    request = session.work(answer="The cart is in. Should prices be cents?").context
    assert "continues" in request and "repeating your question" in request
    session.hold()
    session.summarise()
    assert ("Should prices be cents?" in session.stop(last_words, again=True).notice) is repeated
