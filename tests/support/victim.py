"""A process to kill. It works without end, and prints each write once it is acknowledged."""

import copy
import itertools
import json
import os
import sqlite3
import sys
from contextlib import closing, suppress

from engram_hooks import Store, StoreError, config
from engram_hooks.journal import checkpoint
from engram_hooks.library import erasing, repairing, upkeep
from engram_hooks.migrations import stores
from engram_hooks.project import identity
from engram_hooks.store import database, folder, memories, sessions
from engram_hooks.store.connection import connect
from engram_hooks.transfer import importing
from engram_hooks.view import writing

BATCH = 20
PAGE = 4096


def save(name, n):
    Store().save(f"{name}-{n}", f"What: {name} {n}\nWhy: test\nWhere: here", topic_key=f"{name}-{n}")


def read_transcript(name, n):
    with open(f"{name}.jsonl", "a") as file:
        file.write(json.dumps({"type": "user", "uuid": f"{name}-{n}", "message": {"content": f"{name}-{n}"}}) + "\n")
    with connect(config.load()) as db:
        project = identity.resolve(db, ".")
        session = sessions.begin(db, name, project.id, 0, sessions.Position(root=os.getcwd()), host="claude")
        sessions.found_at(db, session, os.path.abspath(f"{name}.jsonl"))
        checkpoint.checkpoint(db, session, seconds=10)


def load(name, n):
    at = "2026-01-01T00:00:00Z"
    common = {"project": "p", "type": "discovery", "scope": "project", "created_at": at, "updated_at": at}
    rows = [common | {"uid": f"{name}-{n}-{i}", "title": f"{name}-{n}", "content": f"row {i}"} for i in range(BATCH)]
    document = {"projects": [{"uid": "p", "name": "p"}], "sessions": [], "memories": rows, "erased": []}
    with connect(config.load()) as db:
        importing.load(db, document, lambda _: None)


def migrate(name, n):
    """Pretend to be the next release, whose migration writes a memory, and then step back."""

    def migration(db):
        db.execute("CREATE TABLE later (x)")
        db.execute("INSERT INTO later SELECT content FROM memories")

    with connect(config.load()) as db:
        project = identity.resolve(db, ".")
    released = stores.migrations
    stores.migrations = copy.deepcopy(released)
    stores.migrations()(migration)
    database.VERSION += 1
    with connect(config.load()) as db, db.write():
        memories.add(db, project.id, "note", f"{name}-{n}", "migrated", type="config")
        step_back(db.connection)
    stores.migrations = released
    database.VERSION -= 1


def step_back(connection):
    connection.execute("DROP TABLE later")
    connection.execute("DELETE FROM _sqlite_migrations WHERE name = 'migration'")
    connection.execute(f"PRAGMA user_version = {connection.execute('PRAGMA user_version').fetchone()[0] - 1}")


def damage(home, table="memories_by_time"):
    """Garble the first page of a table or an index. The index's rows can all be had from its table."""
    path = os.path.join(home, "memory.db")
    with folder.exclusive_lock(str(home), database.LOCK_TIMEOUT):
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            [page] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table]).fetchone()
        with open(path, "r+b") as file:
            file.seek((page - 1) * PAGE)
            file.write(b"\xff" * PAGE)


def repair(name, n):
    save(name, n)
    damage(config.data_home())
    repairing.run()


def forget(name, n):
    """Before it forgets a note, it prints the negative of the note's id."""
    save(name, n)
    id = Store().save(f"doomed{name}x{n}x", "What: a\nWhy: b\nWhere: c").memory.id
    upkeep.back_up(None)
    writing.write(None, None, json.dumps)
    print(-id, flush=True)
    erasing.carry_out(erasing.of_memory(id))


def bystander(name, n):
    """Saves beside a repair or an erasure, and tries again when it is refused."""
    while True:
        with suppress(StoreError):
            return save(name, n)


JOBS = {"save": save, "checkpoint": read_transcript, "import": load, "migrate": migrate}
JOBS |= {"repair": repair, "forget": forget}

if __name__ == "__main__":
    job, name = sys.argv[1:]
    print("ready", flush=True)
    for n in itertools.count():
        (JOBS | {"bystander": bystander})[job](name, n)
        print(n, flush=True)
