"""What became of a host's latest session since it was wired.

A flag, a policy or a new release of the client can keep our hooks or tools out, and no file that `doctor` reads need
show it. The session's transcript and our own records do.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from engram_hooks import config, hosts, log
from engram_hooks.entries import Origin
from engram_hooks.errors import EngramError
from engram_hooks.hosts.reports import Finding, Folders, Wiring, failed
from engram_hooks.hosts.setup import doctor
from engram_hooks.journal import backfill
from engram_hooks.names import SUMMARY_TOOL
from engram_hooks.project import git
from engram_hooks.protocol.text import age
from engram_hooks.store import disabled, sessions, tombstones
from engram_hooks.store.connection import connect
from engram_hooks.store.database import Database, now

_MOST_TRIED = 30
_AGAIN = "Once that is mended, start a session and check again."


class _Session(NamedTuple):
    id: str
    transcript: str
    began: Origin
    last_written: float


def of_the_latest_session(host: str, wiring: Wiring) -> list[Finding]:
    since = [session for session in _latest(host) if session.began.at > wiring.since]
    if wiring.only_in:
        since = [session for session in since if os.path.realpath(session.began.cwd) in wiring.only_in]
    attended = [session for session in since if not session.began.scripted]  # a script may do without us on purpose
    with suppress(EngramError), connect(config.load(), patience=5, dry_run=True) as db:  # another check reports a fault
        for session in attended or since:
            if not (disabled.of_session(db, session.id) or tombstones.erased_at(db, "session", session.id)):
                return _failures(db, host, session)
    return []


def _latest(host: str) -> Iterator[_Session]:
    """Newest first."""
    client = hosts.get(host)
    for id, (transcript, *_) in list(reversed(client.past_sessions().items()))[:_MOST_TRIED]:
        with suppress(OSError):  # `backfill` names those
            if began := backfill.first_origin(host, transcript):
                yield _Session(id=id, transcript=transcript, began=began, last_written=client.last_written(transcript))


def _failures(db: Database, host: str, session: _Session) -> list[Finding]:
    which = f"the latest session, {age(now() - session.last_written)} in {session.began.cwd},"
    if not _had_a_hook(db, session) and not _had_another_data_folder(host, session):
        causes = "the client's flags, that folder's settings, your organisation's, and which data folder the client has"
        return [failed("session", f"{which} ran no hook of ours. Look at {causes}. {_AGAIN}")]
    if hosts.get(host).transcript_lacks(SUMMARY_TOOL, session.transcript):
        causes = "/mcp, the client's flags, the `tools` of the session's agent, and your organisation's settings"
        return [failed("session", f"{which} did not have {SUMMARY_TOOL}. Look at {causes}. {_AGAIN}")]
    return []


def _had_a_hook(db: Database, session: _Session) -> bool:
    """The log forgets old runs, and the store lacks those that failed."""
    stored = sessions.find(db, session.id)
    marks = {run.get("session") for run in log.read(db.config.home)}
    return bool(stored and stored.briefed_at) or log.session_mark(session.id) in marks


def _had_another_data_folder(host: str, session: _Session) -> bool:
    folder = session.began.cwd
    if not os.path.isdir(folder):
        return False
    there = Folders(current=folder, repository=git.main_root(git.discover(folder)))
    return doctor.wiring_of(host, there, tools=()).has_another_data_folder
