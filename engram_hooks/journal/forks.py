"""Keeping out of a fork the turns that its parent had with memory off.

A fork repeats those turns under a new session id, and does not say whose they were. So their keys get tombstones.
"""

import math
from contextlib import suppress

from engram_hooks import hosts
from engram_hooks.entries import Kind
from engram_hooks.journal import hidden_values
from engram_hooks.journal.transcript_pass import key_of
from engram_hooks.store import disabled, pauses, tombstones
from engram_hooks.store.database import Database
from engram_hooks.store.pauses import Pause
from engram_hooks.store.sessions import Session


def before_the_first_read(db: Database, session: Session) -> None:
    """A session is a fork if its transcript opens with something older than the session."""
    host = hosts.get(session.host)
    if path := host.locate(session.transcript):
        first = next((origin.at for _, origin in host.read(path, {}, math.inf) if origin.at), math.inf)
        if first < session.started_at:
            rule_out_disabled_turns(db, session.host, since=first)


def rule_out_disabled_turns(db: Database, host_name: str, since: float = 0) -> None:
    """Of the host's transcripts that were written after `since`."""
    host, paused = hosts.get(host_name), disabled.every(db)
    transcripts = host.past_sessions() if paused else {}
    keys = []
    for id in paused.keys() & transcripts.keys():
        with suppress(OSError):  # it has just been removed
            if host.last_written(path := transcripts[id][0]) >= since:
                keys += _keys(db, host_name, path, paused[id])
    with db.write():
        for key in keys:
            tombstones.add(db, "turn", key)


def _keys(db: Database, host_name: str, path: str, paused: list[Pause]) -> list[str]:
    found = []
    with hidden_values.of_session(db, None):
        for entry, origin in hosts.get(host_name).read(path, {}, math.inf):
            hidden_values.learn(db, entry, origin.cwd)  # so that a key is the one that the fork will have
            if entry.id and entry.kind in (Kind.REQUEST, Kind.COMPACTION) and pauses.cover(paused, origin.at):
                found.append(key_of(db, entry))
    return found
