import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from functools import partial

import pytest

from engram_hooks import StoreError
from engram_hooks.config import load
from engram_hooks.migrations import stores
from engram_hooks.migrations.old_store import OldStore
from engram_hooks.store import backups, database
from engram_hooks.store.connection import connect
from tests.released.conftest import RELEASES
from tests.support import victim
from tests.support.kills import kill_and_check
from tests.support.machine import note

NEXT_RELEASE = """
from engram_hooks.migrations import stores
from engram_hooks.store import database
stores.migrations(name="later")(lambda db: db.execute("CREATE TABLE later (x)"))
database.VERSION += 1
"""
WRITER = """
import sys
from engram_hooks import Store
print(flush=True)
sys.stdin.read()
for n in range(50):
    Store().save(f"Note {sys.argv[1]} {n}", "What: a\\nWhy: b\\nWhere: c")
"""


@pytest.mark.slow
@pytest.mark.parametrize("migrating", [False, True])
def test_twelve_processes_lose_nothing(machine, repo, migrating):
    if migrating:
        machine.cli("stats")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    script = NEXT_RELEASE * migrating + WRITER
    writers = [subprocess.Popen([sys.executable, "-I", "-c", script, str(n)], cwd=repo, **pipes) for n in range(12)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert [(writer.stderr.read(), writer.wait()) for writer in writers] == [(b"", 0)] * 12
    assert machine.sql("SELECT count(*), count(DISTINCT project_id) FROM memories") == [(600, 1)]
    assert len(backups.existing(str(machine.data))) == migrating


@pytest.mark.slow
@pytest.mark.parametrize("job", victim.JOBS)
def test_sigkill_loses_nothing_acknowledged(machine, job):
    for seed in range(6):
        kill_and_check(machine, job, seed)


def test_only_a_connection_that_holds_the_write_lock_checkpoints_and_the_wal_stays_short(machine, monkeypatch):
    could_write, real = [], sqlite3.connect

    class Watched(sqlite3.Connection):
        def execute(self, sql, *parameters):
            if "wal_checkpoint" in sql:
                with closing(real(machine.data / "memory.db", timeout=0)) as rival, suppress(sqlite3.OperationalError):
                    could_write.append(False)
                    rival.execute("BEGIN IMMEDIATE")
                    could_write[-1] = True
            return super().execute(sql, *parameters)

    monkeypatch.setattr(sqlite3, "connect", partial(real, factory=Watched))
    with connect(load()) as db:
        assert db.number("PRAGMA wal_autocheckpoint") == 0
        for number in range(30):
            with db.write():
                db.run("INSERT INTO meta VALUES (?, randomblob(1000000))", number)
            assert os.path.getsize(f"{db.path}-wal") < 7_000_000
    assert could_write and not any(could_write)


def test_a_hook_that_meets_a_migration_reports_no_fault_and_is_caught_up_on(machine, repo):
    machine.data.mkdir(parents=True)
    shutil.copy(RELEASES["0.1.0"] / "memory.db", machine.data)
    machine.sql("PRAGMA journal_mode = wal")
    session = machine.session(repo)
    with closing(sqlite3.connect(machine.data / "memory.db")) as migrating:
        migrating.execute("BEGIN IMMEDIATE")
        assert session.work("Paint the walrus").text == ""
    assert machine.json("log", "--faults") == [] and "Paint the walrus" in machine.briefing(repo)


def test_the_version_counts_the_migrations():
    assert len(stores.migrations.pending(OldStore(sqlite3.connect(":memory:")))) == database.VERSION


def test_a_full_disk_says_not_saved(machine, repo, store):
    store.save("First", note())
    server = machine.server(repo)
    server.call("mem_search", query="warm up")
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (40_000, resource.RLIM_INFINITY))
    text, failed = server.call("mem_save", title="Big", content=note("word " * 30_000))
    assert failed and text.startswith("Not saved.") and "disk space" in text
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert not server.call("mem_save", title="Small", content=note("Fits"))[1]
    assert machine.sql("SELECT title FROM memories") == [("First",), ("Small",)]


def test_what_hooks_could_not_write_is_read_later(machine, repo):
    # A file where the folder should be refuses even root, as permissions would not.
    machine.data.parent.mkdir(parents=True)
    machine.data.touch()
    session = machine.session(repo)
    assert "Cannot write" in session.start().notice
    assert session.work("Paint the walrus").text == ""
    assert machine.server(repo).call("mem_save", title="T", content=note())[0].startswith("Not saved.")
    machine.data.unlink()
    assert "Paint the walrus" in machine.briefing(repo)


def test_a_corrupt_store_is_kept_explained_and_restored(machine, repo, store):
    store.save("Walrus", note())
    machine.cli("backup")
    path = machine.data / "memory.db"
    damaged = b"garbage!" * 20 + path.read_bytes()[160:]
    path.write_bytes(damaged)
    assert "engram-hook repair" in machine.session(repo).start().notice
    server = machine.server(repo)
    assert server.request("tools/list")["result"]["tools"]
    assert "engram-hook repair" in server.call("mem_search", query="walrus")[0]
    machine.cli("backup", status=1)
    assert path.read_bytes() == damaged
    assert "Restored" in machine.cli("repair").stdout
    assert [aside.read_bytes() for aside in machine.data.glob("damaged-*.db")] == [damaged]
    assert "Walrus" in server.call("mem_search", query="walrus")[0]


@pytest.mark.parametrize(
    "damage",
    [
        "INSERT INTO memory_index (memory_index) VALUES ('delete-all')",
        "DELETE FROM memory_index_terms",
        "UPDATE memory_index_terms SET terms = x'ffff'",
        "UPDATE memory_index_data SET block = x'ffffffffffff' WHERE id > 10",
        "DELETE FROM memory_index_data",
        "DELETE FROM memory_index_config",
        "DROP TABLE memory_index_docsize",
        "DROP TABLE memory_index",
    ],
)
def test_repair_rebuilds_a_damaged_index(machine, store, damage):
    store.save("Walrus", note())
    machine.sql(damage)
    assert "engram-hook repair" in machine.cli("doctor", status=1).stdout
    assert "Rebuilt the search index" in machine.cli("repair").stdout
    assert len(store.search("walrus")) == 1
    assert "Nothing to repair" in machine.cli("repair").stdout


def test_damage_outside_the_rows_loses_nothing_even_without_a_backup(machine, store):
    store.save("Walrus", note())
    [(page,)] = machine.sql("SELECT rootpage FROM sqlite_master WHERE name = 'memory_index_data'")
    with open(machine.data / "memory.db", "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert "No memory was lost" in machine.cli("repair").stdout
    assert len(store.search("walrus")) == 1


def test_repair_reads_past_a_bad_page_and_fills_in_from_the_backup(machine, store):
    for n in range(60):
        store.save(f"Note {n}", note(f"marker-{n}-end " + "word " * 200))
        if n == 29:
            machine.cli("backup")
    data = bytearray((machine.data / "memory.db").read_bytes())
    page = data.index(b"marker-10-end") // 4096 * 4096
    data[page : page + 4096] = bytes(4096)
    (machine.data / "memory.db").write_bytes(data)
    assert "Restored" in machine.cli("repair").stdout
    assert len(store.search("marker", limit=100)) == 60 and store.save("Next", note()).memory.id == 61


@pytest.mark.parametrize("accident", [os.remove, lambda path: os.truncate(path, 0)])
def test_an_emptied_or_missing_store_is_restored(machine, store, accident):
    store.save("Walrus", note())
    machine.cli("backup")
    accident(machine.data / "memory.db")
    assert "Restored" in machine.cli("repair").stdout and store.search("walrus")


def test_a_newer_store_is_refused_untouched_and_holds_nothing(machine, repo, session):
    server = machine.server(repo)
    assert not server.call("mem_save", title="Before", content=note())[1]
    machine.run([sys.executable, "-c", NEXT_RELEASE + "from engram_hooks import Store; Store().search('x')"])
    before = (machine.data / "memory.db").read_bytes()
    assert "Reconnect" in server.call("mem_save", title="After", content=note())[0]
    assert not session.work().held
    assert "newer release" in machine.cli("repair", status=1).stderr
    assert (machine.data / "memory.db").read_bytes() == before


def test_an_open_connection_notices_a_migration_or_a_replacement(machine):
    with connect(load()) as db:
        machine.sql("PRAGMA user_version = 99")
        with pytest.raises(StoreError, match="newer release"), db.write():
            pass
        machine.sql(f"PRAGMA user_version = {database.VERSION}")
        os.rename(db.path, db.path + ".old")
        open(db.path, "w").close()
        with pytest.raises(StoreError, match="replaced"), db.write():
            pass


def test_another_programs_database_is_left_alone(machine, store):
    machine.configure("")
    with closing(sqlite3.connect(machine.data / "memory.db")) as connection:
        connection.execute("CREATE TABLE theirs (x)")
    with pytest.raises(StoreError, match="another program"):
        store.search("x")
    assert machine.sql("SELECT name FROM sqlite_master") == [("theirs",)]


def test_no_wal_on_a_network_file_system(machine, store, monkeypatch):
    mounts = machine.root / "mounts"
    mounts.write_text("disk / ext4 rw 0 0\nnas:/x /my\\040nas nfs4 rw 0 0\ndisk /my\\040nas/local ext4 rw 0 0\n")
    folders = ["/my nas/ana", "/my nas/local/ana", "/my nas2"]
    assert [database.is_network(folder, str(mounts)) for folder in folders] == [True, False, False]
    store.save("In WAL", note())
    monkeypatch.setattr(database, "is_network", lambda folder: True)
    store.save("Moved to a share", note())
    assert machine.sql("PRAGMA journal_mode") == [("delete",)]
