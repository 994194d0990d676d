"""When each session ran with `disable` set, so that no later hook catches up on what was said meanwhile.

A disabled hook does not open the store. It leaves a small file with the session's id and a time, and
whoever next asks about pauses moves that into the store.
"""

import json
import os
import zlib
from contextlib import suppress

from engram_hooks import hosts
from engram_hooks.events import Event
from engram_hooks.files import listing, private_folder, remove, write_atomically
from engram_hooks.store import pauses
from engram_hooks.store.database import Database, now
from engram_hooks.store.folder import disabled_folder, store_path
from engram_hooks.store.pauses import Pause

_CLOCK_TICK = 0.01  # a file's time can lag the clock by this much


def began(home: str, event: Event) -> None:
    """Where there is no store, nothing is written."""
    path = os.path.join(disabled_folder(home), f"{zlib.crc32(event.session_id.encode()):08x}.json")
    if os.path.exists(store_path(home)) and not os.path.exists(path):
        private_folder(disabled_folder(home))
        write_atomically(path, json.dumps([event.session_id, _last_written(event) or 0.0]).encode())


def ended(db: Database, event: Event) -> None:
    """An enabled hook has run in the session."""
    session_id = event.session_id
    if pauses.is_open(of_session(db, session_id)):
        with db.write():
            _set(db, session_id, pauses.closed(_stored(db, session_id), _last_written(event) or now()))


def _last_written(event: Event) -> float | None:
    """A pause begins and ends here, and not when the hook runs, since a prompt is dated before its own hook."""
    try:
        return min(now(), hosts.get(event.host).last_written(event.transcript) + _CLOCK_TICK)
    except OSError:
        return None


def of_session(db: Database, session_id: str) -> list[Pause]:
    _collect(db)
    return _stored(db, session_id)


def every(db: Database) -> dict[str, list[Pause]]:
    _collect(db)
    return {id: pauses.load(stored) for id, stored in db.run("SELECT session_id, pauses FROM disabled")}


def add(db: Database, session_id: str, more: list[Pause]) -> None:
    _set(db, session_id, _stored(db, session_id) + more)


def _stored(db: Database, session_id: str) -> list[Pause]:
    row = db.run("SELECT pauses FROM disabled WHERE session_id = ?", session_id).fetchone()
    return pauses.load(row[0]) if row else []


def _set(db: Database, session_id: str, found: list[Pause]) -> None:
    db.run("INSERT OR REPLACE INTO disabled VALUES (?, ?)", session_id, pauses.dump(found))


def _collect(db: Database) -> None:
    for path in (path for path in listing(disabled_folder(db.config.home)) if path.endswith(".json")):
        if not db.connection.in_transaction:
            db.set_durable(True)  # the file is the only other copy
        with suppress(FileNotFoundError):  # another process has moved it
            with db.write(), open(path, "rb") as file:
                session_id, since = json.load(file)
                add(db, session_id, [Pause(began=since)])
            # Not from a copy in memory, nor inside a transaction that may yet be undone.
            if db.path and not db.connection.in_transaction:
                remove(path)
