"""Pauses: the times during which nothing may be remembered. They are stored as the moments of turning off and on.

A project's pauses are on its row. A session has its own if it ran with memory off, so that no later hook catches up on
what was said meanwhile.

A disabled hook does not open the store, and there may be none. So each such session has a small file, with its id and
its pauses. The store's table has the pauses that an import brought, and a copy of those that have ended.
"""

import json
import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from engram_hooks import config, hosts
from engram_hooks.errors import StoreError
from engram_hooks.files import listing, private_folder, write_atomically
from engram_hooks.hosts.events import Event
from engram_hooks.store.database import Database, now
from engram_hooks.store.folder import disabled_folder

OPEN = float("inf")  # the end of a pause that has not ended

_CLOCK_TICK = 0.01  # a file's time can lag the clock by this much


class Pause(NamedTuple):
    began: float
    ended: float = OPEN


def load(stored: str) -> list[Pause]:
    return from_times(json.loads(stored))


def dump(pauses: Iterable[Pause]) -> str:
    return json.dumps(as_times(pauses))


def from_times(times: list[float]) -> list[Pause]:
    return [Pause(began=began, ended=ended) for began, ended in zip(times[::2], [*times, OPEN][1::2], strict=True)]


def as_times(pauses: Iterable[Pause]) -> list[float]:
    """Those that overlap become one."""
    times: list[float] = []
    for pause in sorted(pauses, key=lambda each: each.began):
        if times and pause.began <= times[-1]:
            times[-1] = max(times[-1], pause.ended)
        else:
            times += [pause.began, pause.ended]
    return [time for time in times if time != OPEN]


def joined(pauses: Iterable[Pause]) -> list[Pause]:
    return from_times(as_times(pauses))


def cover(pauses: Iterable[Pause], moment: float) -> bool:
    return any(pause.began <= moment < pause.ended for pause in pauses)


def is_open(pauses: Iterable[Pause]) -> bool:
    return any(pause.ended == OPEN for pause in pauses)


def closed(pauses: Iterable[Pause], moment: float) -> list[Pause]:
    """With the open one, if there is one, ended at this moment."""
    return [
        Pause(began=pause.began, ended=max(pause.began, moment)) if pause.ended == OPEN else pause for pause in pauses
    ]


def updated(ours: list[Pause], newer: list[Pause]) -> list[Pause]:
    """With a newer account of the same switches, which may have seen our open pause end."""
    kept = [pause for pause in ours if pause.ended != OPEN or not cover(newer, pause.began)]
    return joined(kept + newer)


def is_ahead(pauses: Iterable[Pause], present: float) -> bool:
    return any(pause.began > present for pause in pauses)


def note_disabled(home: str, event: Event) -> None:
    """A hook has run in the session with `disable` set."""
    found = _in_files(home, event.session_id)
    if not is_open(found):
        _write(home, event.session_id, [*found, Pause(began=_last_written(event) or 0.0)])


def note_project_off(db: Database, session_id: str, since: float) -> None:
    """Its project is off. By its id, the session stays unread whatever becomes of its folder or of the clock."""
    if db.path:
        home = db.config.home
        _write(home, session_id, [*_in_files(home, session_id), Pause(began=since, ended=now())])


def note_enabled(db: Database, event: Event) -> None:
    """A hook has run in the session with memory on."""
    found = of_session(db, event.session_id)
    if is_open(found):
        over = closed(found, _last_written(event) or now())
        with db.write():
            _set(db, event.session_id, over)
        if db.path:
            _write(db.config.home, event.session_id, over)


def _last_written(event: Event) -> float | None:
    """A pause begins and ends here, and not when the hook runs, since a prompt is dated before its own hook."""
    try:
        return min(now(), hosts.transcripts(event.host).last_written(event.transcript) + _CLOCK_TICK)
    except OSError:
        return None


def of_session(db: Database, session_id: str) -> list[Pause]:
    return _stored(db, session_id) + _in_files(db.config.home, session_id)


def of_every_session(db: Database) -> dict[str, list[Pause]]:
    found = {id: load(stored) for id, stored in db.run("SELECT session_id, pauses FROM disabled")}
    for path in (path for folder in _folders(db.config.home) for path in listing(folder) if path.endswith(".json")):
        for id, more in _read(path).items():
            found[id] = joined([*found.get(id, []), *more])
    return found


def add_to_session(db: Database, session_id: str, more: list[Pause]) -> None:
    _set(db, session_id, _stored(db, session_id) + more)


def _stored(db: Database, session_id: str) -> list[Pause]:
    row = db.run("SELECT pauses FROM disabled WHERE session_id = ?", session_id).fetchone()
    return load(row[0]) if row else []


def _set(db: Database, session_id: str, found: list[Pause]) -> None:
    db.run("INSERT OR REPLACE INTO disabled VALUES (?, ?)", session_id, dump(found))


def _folders(home: str) -> list[str]:
    """The second is for a `backfill` whose shell names another data folder than the hooks have."""
    return list(dict.fromkeys([disabled_folder(home), disabled_folder(config.fixed_home())]))


def _paths(home: str, session_id: str) -> list[str]:
    return [os.path.join(folder, f"{zlib.crc32(session_id.encode()):08x}.json") for folder in _folders(home)]


def _in_files(home: str, session_id: str) -> list[Pause]:
    return [pause for path in _paths(home, session_id) for pause in _read(path).get(session_id, [])]


def _read(path: str) -> dict[str, list[Pause]]:
    """Empty if there is no such file."""
    try:
        with open(path, "rb") as file:
            session_id, *times = json.load(file)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, TypeError):
        raise StoreError(f"{path}, which noted a session that had memory off, is damaged. Delete it.") from None
    return {session_id: from_times(times)}


def _write(home: str, session_id: str, found: list[Pause]) -> None:
    data = json.dumps([session_id, *as_times(found)]).encode()
    first, *copies = _paths(home, session_id)
    _write_file(first, data)
    for path in copies:
        with suppress(OSError):  # a container's home can be read-only
            _write_file(path, data)


def _write_file(path: str, data: bytes) -> None:
    folder = os.path.dirname(path)
    private_folder(os.path.dirname(folder))
    private_folder(folder)
    write_atomically(path, data)
