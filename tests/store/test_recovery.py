"""Repair and erasure lose nothing and leave nothing, wherever they are interrupted and whoever else is writing."""

import json
import os
import resource
import shutil
import signal
import sys
import threading

import pexpect
import pytest

from engram_hooks import Store, StoreError
from engram_hooks.config import load
from engram_hooks.store import folder, index
from engram_hooks.store.connection import connect
from engram_hooks.text import limits
from engram_hooks.view import writing
from tests.support import victim
from tests.support.machine import COMMAND, note, unfinished

NOTES = 300
# Runs a command, and dies at its Nth change to the data folder, or of a statement that rewrites the store.
DYING = """
import os, sqlite3, sys
left, connect = int(sys.argv.pop(1)), sqlite3.connect
def step():
    global left
    left -= 1
    left or os.kill(os.getpid(), 9)
def traced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(lambda sql: sql.startswith(("VACUUM", "PRAGMA wal_", "DROP TABLE IF")) and step())
    return connection
sqlite3.connect = traced
sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove") and step())
from engram_hooks.__main__ import main
main()
"""


@pytest.fixture
def filled(machine, store):
    store.save("First", note())
    with connect(load()) as db, db.write():
        for n in range(1, NOTES):
            victim.memories.add(db, 1, "note", f"Note {n}", f"marker-{n}-end " + "word " * 100, type="config")
    return machine.data / "memory.db"


def count(machine):
    return machine.sql("SELECT count(*) FROM memories")[0][0]


def each_interruption(machine, *arguments):
    """Yields after each kill, and then puts the data folder back as it was."""
    shutil.copytree(machine.data, before := machine.root / "before")
    for point in range(1, 100):
        if machine.run([sys.executable, "-I", "-B", "-c", DYING, point, *arguments]).returncode != -signal.SIGKILL:
            assert point > 3
            return
        yield
        shutil.rmtree(machine.data)
        shutil.copytree(before, machine.data)


def without_room(size=0):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.slow
def test_a_repair_that_is_killed_anywhere_loses_nothing(machine, repo, filled):
    victim.damage(machine.data)
    for _ in each_interruption(machine, "repair"):
        machine.briefing(repo)  # which must not begin an empty store
        machine.cli("repair")
        assert count(machine) == NOTES and len(list(machine.data.glob("damaged-*.db"))) == 1


def test_a_repair_that_fills_the_disk_changes_nothing(machine, filled):
    victim.damage(machine.data)
    before = filled.read_bytes()
    assert "disk space" in machine.cli("repair", status=1, preexec_fn=without_room(100_000)).stderr
    assert filled.read_bytes() == before and not list(machine.data.glob("repair*"))
    machine.cli("repair")
    assert count(machine) == NOTES


def test_saves_during_a_repair_are_kept_or_refused(machine, repo, filled):
    victim.damage(machine.data)
    server, kept = machine.server(repo), []
    repair = threading.Thread(target=machine.cli, args=["repair"])
    repair.start()
    while repair.is_alive() or not kept:
        title = f"During {len(kept)}"
        if not server.call("mem_save", title=title, content=note(title))[1]:
            kept.append((title,))
    assert machine.sql("SELECT title FROM memories WHERE id > ? ORDER BY id", NOTES) == kept


def test_nothing_opens_the_store_while_it_is_being_replaced(machine, filled):
    with (
        folder.exclusive_lock(str(machine.data), 1),
        pytest.raises(StoreError, match="locked"),
        connect(load(), timeout=0),
    ):
        pass


def test_a_store_that_was_cut_short_gives_nearly_all(machine, filled):
    os.truncate(filled, filled.stat().st_size - 4096)
    machine.cli("repair")
    assert count(machine) >= NOTES - 10 and "Nothing to repair" in machine.cli("repair").stdout


@pytest.mark.parametrize("table", ["projects", "sessions", "memories", "step_lists", "closings", "edits"])
def test_any_table_can_be_lost(machine, repo, session, table):
    session.work()
    session.summarise()
    victim.damage(machine.data, table)
    machine.cli("repair")
    assert machine.sql("PRAGMA foreign_key_check") == [] and not machine.session(repo).start().notice.count("failed")
    assert table in ("projects", "sessions", "memories") or "Add the totals" in machine.briefing(repo)


def test_the_backup_of_a_deleted_store_is_merged_back(machine, repo, store):
    store.save("Walrus", note())
    machine.cli("backup")
    (machine.data / "memory.db").unlink()
    assert "engram-hook repair" in machine.session(repo).start().notice
    doomed, kept = (store.save(title, note(title)).memory.id for title in ("Otter", "Narwhal"))
    assert "unmerged" not in machine.cli("forget", doomed, "--yes").stdout  # which does not hold it
    assert "went missing" in machine.run([*COMMAND, "doctor"]).stdout
    assert "went missing" in machine.cli("next", cwd=repo).stderr
    assert "Merged 1 memory back" in machine.cli("repair").stdout
    assert [store.get(id).title for id in (1, kept)] == ["Walrus", "Narwhal"] and len(machine.json("projects")) == 1
    assert "Nothing to repair" in machine.cli("repair").stdout


def test_going_back_to_a_named_backup_after_a_kill(machine, repo, store):
    store.save("Walrus", note())
    machine.cli("backup", backup := machine.root / "copy.db")
    killed = "import os, sqlite3, sys; c = sqlite3.connect(sys.argv[1], isolation_level=None); "
    killed += "c.execute('DELETE FROM memories'); os._exit(0)"
    machine.run([sys.executable, "-c", killed, machine.data / "memory.db"])
    assert (machine.data / "memory.db-wal").stat().st_size
    assert "not a sound backup" in machine.cli("repair", "--backup", repo / "README.md", status=1).stderr
    assert f"Restored {backup}" in machine.cli("repair", "--backup", backup).stdout
    assert store.search("walrus") and "Nothing to repair" in machine.cli("repair").stdout


def test_going_back_does_not_undo_a_forget(machine, store):
    store.save("Walrus", note())
    machine.cli("backup", backup := machine.root / "copy.db")
    store.save("Narwhal", note("Narwhal"))
    machine.cli("forget", "1", "--yes")
    machine.cli("repair", "--backup", backup)
    assert machine.files_holding("walrus") == [] and store.save("Otter", note()).memory.id == 3


def test_a_forget_that_is_killed_anywhere_is_finished_by_the_next(machine, store):
    store.save("Walrus", note())
    machine.cli("backup")
    machine.cli("view", "--no-open")
    (machine.data / "view.html.123.tmp").write_text("walrus")  # as 0.1.0 left it when it was killed
    for _ in each_interruption(machine, "forget", "1", "--yes"):
        machine.cli("forget", "1", "--yes")
        assert machine.files_holding("walrus") == []


def test_a_view_does_not_write_back_what_was_forgotten_meanwhile(machine, store):
    store.save("Walrus", note())

    def render(data):
        if data["notes"]:
            machine.cli("forget", "1", "--yes")
        return json.dumps(data)

    assert os.path.exists(writing.write(None, None, render)) and machine.files_holding("walrus") == []


@pytest.mark.parametrize("subject", ["session", "record"])
def test_forgotten_stays_forgotten_through_export_import_and_backfill(machine, repo, session, subject):
    session.work("Paint the walrus")
    if subject == "session":
        session.ask("Feed the walrus")  # no hook has read this
    fork = machine.session(repo)
    shutil.copy(session.transcript, fork.transcript)
    fork.ask("Add a cart")
    Store(repo).save("Other", note())
    machine.cli("forget", *(["--session", session.id] if subject == "session" else ["1"]), "--yes")
    machine.cli("export", export := machine.root / "export.json", cwd=repo)
    shutil.rmtree(machine.data)
    machine.cli("import", export)
    machine.cli("backfill")
    assert machine.files_holding("walrus") == [] and "Add a cart" in machine.briefing(repo)


def test_doctors_check_keeps_no_hook_waiting(session, filled):
    with connect(load(), dry_run=True) as db, db.write():
        assert index.is_sound(db)
        assert session.work().held


@pytest.mark.parametrize("wal_was_left", [False, True])
def test_reading_works_on_a_full_disk(machine, repo, session, wal_was_left):
    session.work("Paint the walrus")
    session.ask("Then the narwhal")
    if wal_was_left:
        killed = "import os, sqlite3, sys; c = sqlite3.connect(sys.argv[1], isolation_level=None); "
        killed += "c.execute('UPDATE projects SET name = upper(name)'); os._exit(0)"
        machine.run([sys.executable, "-c", killed, machine.data / "memory.db"])
    full = {"cwd": repo, "preexec_fn": without_room()}
    payload = json.dumps(machine.session(repo).payload("session-start", source="startup"))
    started = machine.cli("session-start", input=payload, **full).stdout
    assert "Then the narwhal" in started and "disk space" in started and ("SHOP" in started) == wal_was_left
    for command in (["search", "walrus"], ["show", "1"], ["context"], ["sessions"], ["next"], ["export", "-"]):
        assert "walrus" in machine.cli(*command, **full).stdout, command


@pytest.mark.parametrize("name", ["NOTES.md", "notes.json"])
def test_export_asks_before_replacing_another_file(machine, repo, store, name):
    store.save("Walrus", note())

    def in_a_terminal():
        arguments = [*COMMAND[1:], "export", name]
        return pexpect.run(
            " ".join([COMMAND[0], *arguments]), cwd=repo, env=machine.environment, events={"Replace it": "n\n"}
        )

    (repo / name).write_text("# My own notes\n")
    assert b"Nothing was changed" in in_a_terminal() and (repo / name).read_text() == "# My own notes\n"
    machine.cli("export", name, "-y", cwd=repo)
    assert b"Wrote 1 memory" in in_a_terminal()


def test_export_writes_to_a_pipe(machine, repo, store):
    store.save("Walrus", note())
    os.mkfifo(pipe := machine.root / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    machine.cli("export", pipe, cwd=repo)
    assert b"Walrus" in os.read(reader, 65536) and pipe.is_fifo()
    os.close(reader)


def test_a_note_that_redaction_grew_past_the_limit_imports(machine, repo, store):
    saved = store.save("Settings", note("PASSWORD=b " * 15_000)).memory
    assert len(saved.content) > limits.CONTENT
    machine.cli("export", export := machine.root / "export.json", cwd=repo)
    shutil.rmtree(machine.data)
    machine.cli("import", export)
    assert store.get(1).content == saved.content


def test_a_handoff_dated_in_the_future_does_not_lead_newer_work(machine, repo):
    for goal in ("Misdated", "Newer"):
        Store(repo).summarise(goal=goal, accomplished="Some", next_steps=f"Finish the {goal} thing")
    year = 365 * 86400
    machine.sql("UPDATE memories SET created_at = created_at + ?1, updated_at = updated_at + ?1 WHERE id = 1", year)
    machine.sql("UPDATE sessions SET active_at = active_at + ? WHERE rowid = 1", year)
    machine.sql("UPDATE step_lists SET at = at + ? WHERE memory_id = 1", year)
    briefing = machine.briefing(repo)
    assert unfinished(briefing)[0] == 2 and "#1 Misdated" in briefing


def test_backups_dated_in_the_future_do_not_push_out_a_new_one(machine, store):
    store.save("Walrus", note())
    machine.cli("backup")
    [old] = (machine.data / "backups").iterdir()
    for day in range(1, 6):
        shutil.copy(old, old.with_name(f"memory-2999010{day}T000000.000000Z.db"))
    store.save("Narwhal", note("Narwhal"))
    machine.cli("backup")
    (machine.data / "memory.db").unlink()
    machine.cli("repair")
    assert store.search("narwhal")
