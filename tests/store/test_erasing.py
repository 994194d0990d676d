"""Erasing takes what was asked for, all of it, and nothing else."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from engram_hooks import Store
from engram_hooks.store import erase
from tests.support.machine import note


@pytest.fixture
def other(machine, repo):
    return machine.session(repo)


def forget(machine, session):
    return machine.cli("forget", "--session", session.id, "--yes").stdout


class TestANoteOfTwoSessions:
    @pytest.fixture(params=["mem_update", "topic key"])
    def id(self, request, session, other):
        session.call("mem_save", title="Walrus", content=note("The walrus costs 5"), topic_key="prices")
        text = {"title": "Narwhal", "content": note("The narwhal costs 6")}
        if request.param == "mem_update":
            other.call("mem_update", id=1, **text)
        else:
            other.call("mem_save", topic_key="prices", **text)
        return 1

    @pytest.mark.parametrize("through_an_export", [False, True])
    @pytest.mark.parametrize(("goes", "stays"), [("walrus", "narwhal"), ("narwhal", "walrus")])
    def test_forgetting_one_leaves_the_others_words(
        self, machine, store, session, other, id, goes, stays, through_an_export
    ):
        machine.cli("export", "--all", export := machine.root / "export.json")
        if through_an_export:
            shutil.rmtree(machine.data)
            machine.cli("import", export)
        assert "#1 stays" in forget(machine, session if goes == "walrus" else other)
        for _ in range(2):
            assert machine.files_holding(goes) == [] and store.search(goes) == []
            assert [hit.memory.title for hit in store.search(stays)] == [stays.title()]
            assert stays in store.get(id).content and store.history(id) == []
            machine.cli("import", export)
        forget(machine, other if goes == "walrus" else session)
        assert machine.files_holding(stays) == [] and "Nothing to repair" in machine.cli("repair").stdout


@pytest.mark.parametrize("change", [{"title": "Narwhal"}, {"content": note("The narwhal costs 6")}])
def test_what_an_update_left_as_it_was_goes_with_its_author(machine, store, session, other, change):
    session.call("mem_save", title="Walrus", content=note("The walrus costs 5"), topic_key="walrus")
    other.call("mem_update", id=1, **change)
    forget(machine, session)
    assert machine.files_holding("walrus") == [] and len(store.search("narwhal")) == 1


def test_a_correction_of_anothers_summary_goes_with_the_session_that_made_it(machine, store, session, other):
    id = int(session.summarise().split()[0][1:])
    other.call("mem_update", id=id, content="## Goal\nWalrus\n## Accomplished\nNone\n## Next Steps\nFeed the walrus")
    assert store.next()[0].steps[0].text == "Feed the walrus"
    forget(machine, other)
    assert machine.files_holding("walrus") == [] and store.next()[0].steps[0].text == "Add the totals"


@pytest.mark.parametrize("is_committed", [False, True])
def test_prune_spares_rules_and_open_work(machine, repo, store, session, is_committed):
    session.work("Add a cart")
    machine.add_typed_rule(session, "From now on, write commit subjects in Spanish.")
    if is_committed:
        machine.commit(repo, "cart.py", "done")
    machine.sql("UPDATE memories SET updated_at = updated_at - 8 * 86400")
    reply = machine.cli("prune", "--older-than", "7d", "--yes").stdout
    assert "Spared 1 rule" in reply and len(store.rules()) == 1
    assert ("Erased 1 automatic record" in reply) == is_committed != ("Spared 1 record of open work" in reply)
    assert bool(store.next()) == bool(machine.files_holding("Add a cart")) != is_committed


@pytest.mark.parametrize(("hard", "telling"), [(True, "for good"), (False, "restore 1")])
def test_the_person_is_shown_what_mem_delete_would_take(store, session, hard, telling):
    store.save("Prices are cents", note())
    call = {"tool_name": "mcp__engram-hooks__mem_delete"}
    notice = session.hook("pre-tool-use", **call, tool_input={"id": "#1", "hard_delete": hard}).notice
    assert '"Prices are cents"' in notice and telling in notice
    assert not session.hook("pre-tool-use", **call, tool_input={"id": 99}).notice


def test_backfill_after_an_import_changes_nothing_and_the_session_can_go_on(machine, repo, session):
    def exported():
        return json.loads(machine.cli("export", "--all", "-").stdout) | {"exported_at": ""}

    session.work("Add a cart")
    session.summarise(next_steps="None")
    session.stop()
    machine.cli("export", "--all", export := machine.root / "export.json")
    shutil.rmtree(machine.data)
    machine.cli("import", export)
    before = exported()
    assert "1 already known" in machine.cli("backfill").stdout
    assert exported() == before and Store(repo).next() == []
    session.work("Add the totals", "totals.py")
    [thread] = Store(repo).next()
    [record] = Store(repo).latest(type="automatic")
    assert "totals.py" in thread.files
    assert [turn.request for turn in Store(repo).turns(record.id)] == ["Add a cart", "Add the totals"]


class TestANotesCopies:
    FACT = "The walrus contract renews in March"

    @pytest.fixture
    def id(self, machine, repo, store, session):
        session.work("Add a cart")
        session.prompt("Fix the rounding. And remember that the walrus people renew next spring")
        session.bash("echo walrus >> notes")
        session.call("mem_save", title="Walrus", content=note(self.FACT))
        session.summarise(next_steps=f"- Tell sales: {self.FACT}\n- Add the totals")
        session.stop("Noted: walrus, March.")
        machine.session(repo).work("What is due?", answer=f"Two things. {self.FACT}. And the cart.")
        return store.latest()[0].id

    @pytest.mark.parametrize("by_the_model", [True, False])
    def test_they_are_named_and_go_with_it(self, machine, repo, session, id, by_the_model):
        if by_the_model:
            arguments = {"id": id, "hard_delete": True}
            said = session.hook("pre-tool-use", tool_name="mcp__engram-hooks__mem_delete", tool_input=arguments).notice
            session.call("mem_delete", **arguments)
        else:
            said = machine.cli("forget", id, "--yes").stdout
        assert "go from #1" in said and "#4" in said
        briefing = machine.briefing(repo)
        assert "Add the totals" in briefing and "Two things. [REDACTED]. And the cart." in briefing
        assert (
            "Fix the rounding." in machine.cli("show", "1").stdout
            and "Nothing to repair" in machine.cli("repair").stdout
        )
        assert machine.files_holding("walrus") == []

    def test_a_store_that_was_set_aside_goes_too(self, machine, id):
        machine.cli("backup", backup := machine.root / "copy.db")
        machine.cli("repair", "--backup", backup)
        assert "damaged-" in machine.cli("forget", id, status=1).stdout and list(machine.data.glob("damaged-*"))
        machine.cli("forget", id, "--yes")
        assert machine.files_holding("walrus") == []

    def test_forgetting_its_session_reaches_the_quotations(self, machine, session, id):
        assert "go from #4" in machine.cli("forget", "--session", session.id, "--yes").stdout
        assert machine.files_holding("walrus") == []

    def test_the_open_session_does_not_bring_it_back(self, machine, session, id):
        machine.cli("forget", id, "--yes")
        session.compact(f"1. Primary Request and Intent:\n {self.FACT}.")
        assert machine.files_holding("walrus") == []

    def test_a_shared_word_is_no_copy(self, machine, repo, store, session):
        session.work("Fix the tests")
        machine.session(repo).work("Switch to utf8mb4")
        session.prompt("Note that")
        session.call("mem_save", title="Tests", content=note("They need utf8mb4"))
        machine.cli("forget", store.latest()[0].id, "--yes")
        assert "Fix the tests" in machine.cli("show", "1").stdout and "utf8mb4" in machine.cli("show", "2").stdout

    def test_another_note_stays_and_is_named(self, machine, store, id):
        other = store.save("Walrus, again", note(self.FACT)).memory
        assert f"#{other.id}. Look with" in machine.cli("forget", id, "--yes").stdout
        assert store.get(other.id).content == other.content


def test_an_erasure_that_cannot_get_the_lock_asks_to_be_run_again(machine, store, monkeypatch):
    id = store.save("Walrus", note()).memory.id
    empty_wal = erase._empty_wal

    def beside_a_writer(db):
        db.run("PRAGMA busy_timeout = 10")
        with closing(sqlite3.connect(db.path, isolation_level=None)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            before = Path(db.path).stat().st_mtime_ns
            try:
                empty_wal(db)
            finally:
                assert Path(db.path).stat().st_mtime_ns == before  # nothing was checkpointed

    with monkeypatch.context() as patched:
        patched.setattr(erase, "_empty_wal", beside_a_writer)
        assert "Run this again" in machine.cli("forget", id, "--yes", status=1).stderr
    assert erase.FINISHED in machine.cli("forget", id, "--yes").stdout and machine.files_holding("walrus") == []
