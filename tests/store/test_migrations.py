"""A later migration that rebuilds a table, run on today's store and on the released one."""

import copy
import shutil
import sqlite3
from contextlib import closing

import pytest

from engram_hooks import Store, StoreError, config
from engram_hooks.journal.bookmark import Bookmark
from engram_hooks.migrations import stores
from engram_hooks.store import database, repair
from tests.released.conftest import RELEASES
from tests.support.machine import note


@pytest.fixture
def next_release(monkeypatch):
    def release(migration):
        monkeypatch.setattr(stores, "migrations", copy.deepcopy(stores.migrations))
        monkeypatch.setattr(database, "VERSION", database.VERSION + 1)
        stores.migrations()(migration)

    return release


def rebuild_memories(db):
    db.table("memories").transform(defaults={"root": "elsewhere"})


def damage_the_index(machine):
    [(page,)] = machine.sql("SELECT rootpage FROM sqlite_master WHERE name = 'memories_by_digest'")
    with open(machine.data / "memory.db", "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


def test_rebuilding_the_memories_keeps_revisions_and_never_reuses_an_id(machine, store, next_release):
    for text in ("First", "Second"):
        id = store.save("Cents", note(text), topic_key="k").memory.id
    store.delete(store.save("Erased", note("Gone")).memory.id, hard=True)
    next_release(rebuild_memories)
    assert [old.content for old in store.history(id)] == [note("First")]
    assert "'elsewhere'" in machine.sql("SELECT sql FROM sqlite_master WHERE name = 'memories'")[0][0]
    assert store.save("Next", note("Other")).memory.id == id + 2
    store.delete(id, hard=True)
    assert machine.sql("SELECT * FROM revisions") == []


def test_a_migration_that_breaks_a_reference_changes_nothing(machine, store, next_release):
    store.save("Cents", note())
    next_release(lambda db: db.execute("DELETE FROM projects"))
    with pytest.raises(StoreError, match="nothing was changed"):
        store.search("cents")
    assert machine.sql("SELECT name FROM projects") == [("shop",)]


def test_a_damaged_store_of_an_older_format_is_recovered_whole(machine, store, next_release):
    for n in range(30):
        store.save(f"Note {n}", note(f"marker {n}"))
    damage_the_index(machine)
    next_release(rebuild_memories)
    assert "No memory was lost" in " ".join(repair.run(config.load()))
    assert len(store.search("marker", limit=100)) == 30


@pytest.mark.parametrize("release", RELEASES.values(), ids=RELEASES)
def test_a_damaged_store_of_the_released_format_is_recovered_whole(machine, release):
    machine.data.mkdir(parents=True)
    shutil.copy(release / "memory.db", machine.data)
    texts = "SELECT id, title, CASE kind WHEN 'automatic' THEN '' ELSE content END FROM memories"
    before = machine.sql(texts)
    damage_the_index(machine)
    damaged = (machine.data / "memory.db").read_bytes()
    assert "No memory was lost" in machine.cli("repair").stdout
    assert machine.sql(texts) == before
    assert [aside.read_bytes() for aside in machine.data.glob("damaged-*.db")] == [damaged]
    assert Store(project="shop").search("totals")[0].memory.kind == "summary"


@pytest.mark.parametrize("release", RELEASES.values(), ids=RELEASES)
def test_a_dry_run_on_an_older_store_leaves_it_as_it_is(machine, release):
    machine.data.mkdir(parents=True)
    shutil.copy(release / "memory.db", machine.data)
    machine.cli("context")
    assert machine.snapshot(machine.data) == {machine.data / "memory.db": (release / "memory.db").read_bytes()}


def test_a_session_that_had_reached_into_a_folder_that_is_off_stays_unrecorded():
    with closing(sqlite3.connect(":memory:")) as db:
        stores.migrate(db, 17)
        db.execute("PRAGMA foreign_keys = OFF")
        old = '{"cursors": {"": {"offset": 9}}, "sealed_at": 5.5, "sealed_by": "client", "is_seal_told": true}'
        columns = "id, project_id, host, root, started_at, active_at, bookmark"
        db.execute(f"INSERT INTO sessions ({columns}) VALUES ('s', 1, 'claude', '', 1, 2, ?)", [old])
        stores.migrate(db, database.VERSION)
        [stored] = db.execute("SELECT bookmark FROM sessions").fetchone()
    mark = Bookmark(stored)
    assert (mark.tainted_at, mark.tainted_by, mark.is_taint_told) == (5.5, "client", True)
    assert mark.cursors == {"": {"offset": 9}} and "seal" not in stored
