"""Shapes that are hard to bring about on the real client. tests/opencode has the rest."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram_hooks.config import load
from engram_hooks.hosts.opencode import history
from engram_hooks.hosts.opencode.transcripts import Reader
from engram_hooks.journal.checkpoint import checkpoint
from engram_hooks.store import sessions
from engram_hooks.store.connection import connect
from tests.support import records
from tests.support.opencode_database import Conversation, database_in


@pytest.fixture
def session(machine, repo):
    session = Conversation(database_in(machine.home), repo, machine)
    session.hook("session-start")
    session.ask("Add a cart")
    return session


def test_credentials_cannot_be_read_and_nothing_can_be_written(session):
    session.sql("INSERT INTO credential VALUES ('walrus')")
    for statement in ("SELECT value, ?1 FROM credential", "DELETE FROM session WHERE id = ?1"):
        with pytest.raises(OSError, match=r"prohibited|not authorized"), history.opened(session.transcript) as opened:
            opened._rows(statement)
    assert [path.name for path in session.path.parent.iterdir()] == ["opencode.db"]


def test_a_database_that_cannot_be_read_is_named_by_backfill(machine):
    (path := database_in(machine.home)).parent.mkdir(parents=True)
    path.write_text("not a database " * 100)
    done = machine.run([*machine.command, "backfill"])
    assert "OpenCode's database cannot be read" in done.stdout + done.stderr


def test_a_stray_database_and_a_link_do_not_hide_the_session(machine, repo, session):
    session.path.with_name("opencode-beta.db").touch()
    session.path.symlink_to(session.path.rename(machine.root / "real.db"))
    with closing(sqlite3.connect(session.path)) as host:
        host.execute("PRAGMA journal_mode = WAL")
        host.execute("SELECT * FROM session")
        session.edit()
        assert not session.hook("stop").notice and "cart.py" in machine.record_of(session.id)


def test_a_database_of_another_shape_does_not_stop_other_hosts(machine, repo, store, session):
    session.edit()
    session.hook("stop")
    session.sql("ALTER TABLE session RENAME TO renamed")
    assert "cart.py" in machine.briefing(repo) and store.next() and machine.json("log", "--faults") == []


def test_reading_a_long_subagent_goes_on_where_it_stopped(machine, repo, session):
    session.hook("stop")
    subagent = Conversation(session.path, repo)
    for _ in range(40):
        subagent.say("Looking.")
    with connect(load()) as db:
        found = sessions.find(db, session.id)
        assert [checkpoint(db, found, seconds=0, siblings=[subagent.transcript]) for _ in range(4)][-1]


def test_a_turn_that_the_person_undid_leaves_the_record(machine, repo, session):
    session.edit()
    session.say("Done.")
    undone = [session.ask("Add a walrus"), session.say("Added the walrus.")]
    session.hook("stop")
    session.sql("DELETE FROM message WHERE id IN (?, ?)", *undone)
    session.ask("Add the tax")
    session.say("Taxed.")
    briefing = machine.briefing(repo)
    assert "Add the tax" in briefing and "walrus" not in briefing


def test_the_persons_own_command_is_no_request_and_is_screened(machine, repo, session):
    secret = machine.repository("secret")
    machine.cli("off", cwd=secret)
    session.edit()
    session.say("Done.")
    session.ask("Look at this")
    prompt = session.ask("The following tool was executed by the user", synthetic=True)
    session.use("bash", {"command": "cat ../secret/README.md"}, parent=prompt, output="walrus")
    session.say("It holds a walrus.")
    session.hook("stop")
    assert "Add a cart" in machine.briefing(repo) and machine.files_holding("walrus") == []


def test_a_refusal_and_an_api_error_are_told(machine, repo, session):
    session.edit()
    refusal = "The user rejected permission to use this specific tool call with the following feedback: leave tax alone"
    session.use("write", {"filePath": "tax.py"}, error=refusal)
    session.message("assistant", error={"name": "APIError", "data": {"message": "Overloaded"}})
    briefing = machine.briefing(repo)
    assert "leave tax alone" in briefing and "Overloaded" in briefing and "Uncommitted: cart.py\n" in briefing


def test_what_a_scripted_run_refuses_is_not_put_down_to_the_person(machine, session):
    session.sql("UPDATE session SET permission = ?", '[{"permission": "question", "action": "deny"}]')
    session.edit()
    session.use("read", {"filePath": "/etc/hosts"}, error="The user rejected permission to use this tool")
    session.hook("stop")
    assert "tried to read /etc/hosts (failed: it needed permission)" in machine.record_of(session.id)


def test_patches_answers_and_open_tasks_reach_the_record(machine, repo, session):
    files = [{"filePath": str(repo / "old.py"), "movePath": str(repo / "new.py")}, {"filePath": str(repo / "tax.py")}]
    session.use("apply_patch", {}, metadata={"files": files})
    session.use("question", {"questions": [{"question": "Which unit?"}]}, metadata={"answers": [["Cents"]]})
    session.use("todowrite", {"todos": [{"content": "Round the totals", "status": "pending"}]})
    session.hook("stop")
    record = machine.record_of(session.id)
    assert all(fact in record for fact in ("new.py", "tax.py", "Which unit?", "Cents", "Round the totals"))


def test_a_call_that_was_read_while_it_ran_is_recorded_once(machine, session):
    call = {
        "type": "tool",
        "tool": "bash",
        "callID": "1",
        "state": {"status": "running", "input": {"command": "pytest"}},
    }
    reply = session.message("assistant", call, time={"created": 1})
    session.hook("pre-compact")
    ended = '{"state": {"status": "completed", "output": "FAILED a.py::test_a - KeyError", "metadata": {"exit": 1}}}'
    session.sql(
        "UPDATE part SET data = json_patch(data, ?), time_updated = time_updated + 1 WHERE message_id = ?", ended, reply
    )
    session.hook("stop")
    record = machine.record_of(session.id)
    assert record.count("ran pytest") == 1 and "KeyError" in record


KEYS = "type text tool state status input metadata time start end error exit command filePath files todos answers url"
WORDS = "text tool file subtask bash write apply_patch question todowrite completed error running pytest"
VALUES = st.recursive(
    st.sampled_from(WORDS.split()) | st.text(max_size=5) | st.integers() | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=6),
)
PARTS = st.fixed_dictionaries(
    {"type": st.sampled_from(["text", "tool"]), "tool": st.sampled_from(WORDS.split()), "text": VALUES, "state": VALUES}
)


@given(st.lists(st.tuples(st.sampled_from(["user", "assistant"]), st.lists(PARTS | VALUES, max_size=3)), max_size=5))
def test_reading_after_each_message_yields_what_one_read_does(messages):
    with tempfile.TemporaryDirectory() as folder:
        session, cursor, found = Conversation(Path(folder, "opencode.db"), folder), {}, []
        for role, parts in messages:
            session.message(role, *parts)
            found += Reader(session.transcript, cursor)
        assert found == list(Reader(session.transcript, {}))
        records.assert_can_be_journalled(found)
