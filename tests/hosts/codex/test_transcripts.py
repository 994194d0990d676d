"""Shapes that are hard to bring about on the real client. tests/codex has the rest."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram_hooks.hosts.codex.transcripts import Reader
from tests.support import records
from tests.support.rollouts import Rollout


@pytest.fixture
def rollout(machine, repo):
    rollout = Rollout(machine, repo)
    rollout.hook("session-start", source="startup")
    rollout.ask("Add a cart")
    return rollout


@pytest.mark.parametrize("sign", ["commentary", "script"])
def test_a_kill_after_a_remark_is_not_an_answer(machine, repo, rollout, sign):
    if sign == "commentary":
        rollout.say("Now the tests.", phase="commentary")
    else:
        rollout.say("Now the tests.")
        rollout.record("response_item", type="custom_tool_call", name="exec", input="await tools.exec_command()")
    assert "Cut off here, in mid-turn" in machine.briefing(repo)


def test_a_command_that_outlives_its_turn_does_not_reopen_it(machine, repo, rollout):
    rollout.edit()
    rollout.say("The server is running.")
    rollout.event("task_complete")
    rollout.ran("npm test -- --watch", status=-1)
    briefing = machine.briefing(repo)
    assert "The server is running." in briefing and "Stopped" not in briefing and "FAILED" not in briefing


@pytest.mark.parametrize("status", [-1, 137])
def test_a_check_that_was_killed_did_not_fail(machine, repo, rollout, status):
    rollout.ran("pytest -q", status)
    assert "ran pytest -q (did not run to its end)" in machine.briefing(repo)


def test_a_plans_steps_are_open_tasks(machine, repo, rollout):
    plan = json.dumps({"plan": [{"step": "Total it", "status": "in_progress"}]})
    rollout.edit()
    rollout.record("response_item", type="function_call", name="update_plan", arguments=plan, call_id="1")
    assert "Total it (in progress)" in machine.briefing(repo)


def test_a_refused_or_failed_edit_changed_nothing(machine, repo, rollout):
    for status in ("declined", "failed"):
        rollout.item("FileChange", changes={str(repo / f"{status}.py"): {"type": "add"}}, status=status)
    briefing = machine.briefing(repo)
    assert "tried to edit declined.py (stopped by the person)" in briefing and "tried to edit failed.py" in briefing
    assert "Changed" not in briefing and "Uncommitted" not in briefing


def test_a_turn_that_enters_a_project_that_is_off_is_left_out(machine, repo, rollout):
    secret = machine.repository("secret")
    machine.cli("off", cwd=secret)
    rollout.item("CommandExecution", command=["ls"], cwd=secret.as_uri(), exit_code=0)
    rollout.say("It holds a walrus.")
    rollout.hook("stop", last_assistant_message="It holds a walrus.")
    assert "Add a cart" in machine.briefing(repo) and machine.files_holding("walrus") == []


def test_a_subagent_that_works_on_after_its_parent_is_read(machine, repo, rollout):
    subagent = Rollout(machine, repo, source={"subagent": {}}, session_id=rollout.id)
    rollout.say("Delegated.")
    rollout.hook("stop", last_assistant_message="Delegated.")
    subagent.edit("tax.py")
    assert "Uncommitted: tax.py" in machine.briefing(repo)


@pytest.mark.parametrize("year", [2999, 2001], ids=["later", "after the clocks went back"])
def test_a_rewind_keeps_what_an_earlier_turns_subagent_did(machine, repo, rollout, year):
    Rollout(machine, repo, source={"subagent": {}}, session_id=rollout.id).edit("tax.py")
    rollout.say("Delegated.")
    kept = rollout.lines
    rollout.ask("Use a zebra")
    rollout.hook("session-end")
    rollout.path = rollout.path.with_name(f"rollout-{year}-01-01T00-00-00-{rollout.id}_part.jsonl")
    rollout.record("session_meta", cwd=str(repo), source="cli", history_base={"end_ordinal_exclusive": kept})
    rollout.hook("session-end")
    assert "zebra" not in machine.briefing(repo)
    rollout.ask("Count the items")
    rollout.hook("session-end")
    briefing = machine.briefing(repo)
    assert "tax.py" in briefing and "Count the items" in briefing and "zebra" not in briefing


def test_a_side_chat_is_left_alone(machine, repo):
    side = Rollout(machine, repo, thread_source="tui_side_chat")
    side.ask("What is a zebra?")
    assert side.hook("session-start", source="fork").text == side.hook("stop").text == ""
    machine.cli("backfill")
    assert machine.files_holding("zebra") == []


def test_an_archived_transcript_is_still_read(machine, repo, rollout):
    rollout.edit()
    archive = machine.home / ".codex/archived_sessions"
    archive.mkdir()
    rollout.path.rename(archive / rollout.path.name)
    assert "Uncommitted: cart.py" in machine.briefing(repo)


def test_a_session_that_was_taken_for_claude_codes_is_read_again(machine, repo, rollout):
    rollout.edit()
    machine.sql("UPDATE sessions SET host = 'claude'")
    assert "Add a cart" not in machine.briefing(repo)
    machine.cli("backfill")
    assert "Add a cart" in machine.briefing(repo)


def test_the_host_survives_an_export_and_is_shown(machine, repo, rollout):
    rollout.edit()
    assert "from Codex" in machine.session(repo).start().notice
    machine.cli("export", "--all", "all.json")
    machine.environment["ENGRAM_HOOKS_HOME"] = str(machine.root / "other")
    machine.cli("import", "all.json")
    assert "in Codex" in machine.briefing(repo) and " codex " in machine.cli("sessions", cwd=repo).stdout
    machine.cli("view", "--no-open", cwd=repo)
    assert '"Codex"' in (machine.root / "other/view.html").read_text()


ITEMS = "UserMessage AgentMessage Plan FileChange CommandExecution McpToolCall CollabAgentToolCall WebSearch HookPrompt"
EVENTS = "item_completed task_started task_complete turn_aborted verified_answer function_call"
EVENTS += " user_message agent_message exec_command_end patch_apply_end mcp_tool_call_end thread_rolled_back"
EVENTS += " message function_call_output custom_tool_call"
NAMES = """content text changes command exit_code cwd status server tool result error fragments questions id git
    history_base end_ordinal_exclusive name arguments message started_at_ms role output call_id num_turns input"""
anything = st.recursive(
    st.none()
    | st.integers()
    | st.text(max_size=8)
    | st.sampled_from(["exec_command", "update_plan", "file:///%", "user"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES.split()), inner, max_size=3),
    max_leaves=6,
)
fields = st.dictionaries(st.sampled_from(NAMES.split()), anything, max_size=5)


@st.composite
def lines(draw):
    item = draw(st.none() | fields.map(dict)) and draw(fields) | {"type": draw(st.sampled_from(ITEMS.split()))}
    payload = draw(fields) | {"type": draw(st.sampled_from(EVENTS.split())), "item": item}
    kind = draw(st.sampled_from(["event_msg", "response_item", "session_meta", "turn_context", "compacted"]))
    return json.dumps({"type": kind, "ordinal": draw(anything), "payload": payload}) + "\n"


@given(st.lists(lines(), max_size=8), st.integers(0, 8))
def test_any_records_are_read_and_two_reads_equal_one(machine, written, cut):
    path, cursor = machine.root / "rollout.jsonl", {}
    path.write_text("".join(written[:cut]))
    first = list(Reader(str(path), cursor))
    path.write_text("".join(written))
    assert first + list(Reader(str(path), json.loads(json.dumps(cursor)))) == list(Reader(str(path), {}))
    records.assert_can_be_journalled(Reader(str(path), {}))
