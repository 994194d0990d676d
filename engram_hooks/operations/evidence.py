"""What became of a host's latest session since it was wired.

A flag, a policy or a new release of the client can keep our hooks or tools out, and no file that `doctor` reads need
show it. The session's transcript and our log do.
"""

import math
import os
from collections.abc import Iterator
from contextlib import suppress

from engram_hooks import config, hosts, log
from engram_hooks.entries import Origin
from engram_hooks.errors import EngramError
from engram_hooks.hosts.reports import Finding, Folders, Wiring, failed
from engram_hooks.names import HOOKS, SUMMARY_TOOL
from engram_hooks.protocol.text import age
from engram_hooks.store import disabled
from engram_hooks.store.connection import connect
from engram_hooks.store.database import now
from engram_hooks.values import Value

_MOST_TRIED = 30
_AGAIN = "Once that is mended, start a session and check again."


class _Session(Value):
    id: str
    transcript: str
    began: Origin
    last_written: float


def of_the_latest_session(host: str, folders: Folders, wiring: Wiring) -> list[Finding]:
    """A session from before the last change to the settings says nothing of them."""
    wired_at = max((os.path.getmtime(path) for path in wiring.files if os.path.exists(path)), default=math.inf)
    since = [session for session in _latest(host) if session.began.at > wired_at]
    if not wiring.is_everywhere:
        since = [session for session in since if os.path.realpath(session.began.cwd) == folders.current]
    attended = [session for session in since if not session.began.scripted]  # a script may do without us on purpose
    with suppress(EngramError):  # the check of the store reports that
        if judged := _not_disabled(attended or since):
            return _failures(host, judged[0])
    return []


def _latest(host: str) -> Iterator[_Session]:
    """Newest first."""
    client = hosts.get(host)
    for id, (transcript, *_) in list(reversed(client.past_sessions().items()))[:_MOST_TRIED]:
        with suppress(OSError):  # `backfill` names those
            if began := next((origin for _, origin in client.read(transcript, {}, math.inf) if origin.cwd), None):
                yield _Session(id=id, transcript=transcript, began=began, last_written=client.last_written(transcript))


def _not_disabled(found: list[_Session]) -> list[_Session]:
    with connect(config.load(), patience=5, dry_run=True) as db:
        return [session for session in found if not disabled.of_session(db, session.id)]


def _failures(host: str, session: _Session) -> list[Finding]:
    which = f"the latest session, {age(now() - session.last_written)} in {session.began.cwd},"
    if not _may_have_had_a_hook(session):
        causes = "the client's flags, that folder's settings, your organisation's, and which data folder the client has"
        return [failed("session", f"{which} ran no hook of ours. Look at {causes}. {_AGAIN}")]
    if hosts.get(host).transcript_lacks(SUMMARY_TOOL, session.transcript):
        causes = "/mcp, the client's flags, the `tools` of the session's agent, and your organisation's settings"
        return [failed("session", f"{which} did not have {SUMMARY_TOOL}. Look at {causes}. {_AGAIN}")]
    return []


def _may_have_had_a_hook(session: _Session) -> bool:
    home = config.data_home()
    if log.forgets_before(home) > session.began.at:
        return True
    runs = [run for run in log.read(home) if run["event"] in HOOKS]
    nameless = [run for run in runs if "session" not in run and run["at"] >= session.began.at]  # as with a bad payload
    return bool(nameless) or any(run.get("session") == log.session_mark(session.id) for run in runs)
