"""What `doctor` checks on any host: the settings, the store, the log of runs, and what became of the latest session.

A flag, a policy or a new release of the client can keep our hooks or tools out, and no file that `doctor` reads need
show it. The session's transcript and our own records do.
"""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from engram_hooks import config, hosts, log
from engram_hooks.errors import EngramError
from engram_hooks.files import Json
from engram_hooks.hosts.entries import Origin
from engram_hooks.hosts.setup import doctor
from engram_hooks.hosts.setup.reports import Finding, Folders, Wiring, failed, ok, warning
from engram_hooks.journal import backfill
from engram_hooks.library import meaning_setup
from engram_hooks.names import HOOKS, SUMMARY_TOOL
from engram_hooks.project import git, resolver
from engram_hooks.project.git_queries import GitQueries
from engram_hooks.store import backups, index, pauses, sessions, tombstones
from engram_hooks.store.connection import connect
from engram_hooks.store.database import Database, now
from engram_hooks.store.folder import store_path, unmerged
from engram_hooks.text.strings import age

_TRANSCRIPTS_TRIED = 10  # of each host, the latest

_RARE = ("subagent-start", "pre-compact", "post-compact")  # that a healthy install may never have run

_SESSIONS_TRIED = 30
_AGAIN = "Once that is mended, start a session and check again."


def of_store() -> Iterator[Finding]:
    try:
        settings = config.load()
    except EngramError as error:
        yield failed("config", str(error))
        settings = config.Config(home=config.data_home())
    if settings.disable:
        yield warning("config", "everything is turned off. Unset `disable`; see `engram-hook config`.")
    yield from meaning_setup.check(settings)
    yield from of_a_lost_store()
    path = store_path(settings.home)
    if not os.path.exists(path):
        yield ok("store", f"none yet; it will be {path}")
        return
    try:
        with connect(settings, timeout=5, dry_run=True) as db:
            yield _soundness(db)
            workspace = resolver.resolve(db, resolver.Caller(folder="."))
            if off := resolver.turned_off_by(workspace):
                yield warning(
                    "project", f"memory is off for {off.name}. {resolver.how_to_turn_on(off, workspace.project)}"
                )
    except EngramError as error:
        yield failed("store", str(error))


def of_a_lost_store() -> Iterator[Finding]:
    home = config.data_home()
    if unmerged(home) or (backups.existing(home) and not os.path.exists(store_path(home))):
        yield warning("store", "an earlier store went missing. `engram-hook repair` brings its backup back.")


def of_transcripts() -> Iterator[Finding]:
    for host, title in hosts.TITLES.items():
        latest = [paths[0] for paths in hosts.transcripts(host).past_sessions().values()][-_TRANSCRIPTS_TRIED:]
        for path in reversed(latest):
            with suppress(OSError):  # `backfill` names those
                if backfill.is_not_understood(host, path):
                    advice = f"{title}'s format may have changed. Upgrade engram-hooks, then run backfill."
                    yield warning("transcripts", f"{path} has content but yields nothing. {advice}")
                    break


def _soundness(db: Database) -> Finding:
    path = store_path(db.config.home)
    if not backups.file_is_sound(db.connection):
        return failed("store", f"{path} is damaged. Run `engram-hook repair`.")
    if not index.is_sound(db):
        return failed("store", "the search index does not match the memories. Run `engram-hook repair`.")
    if db.flag("scrub"):
        return failed("store", "an erasure was interrupted. `engram-hook repair` finishes it.")
    return ok("store", f"{path} is sound")


@git.time_limit(git.IN_THE_BACKGROUND)
def of_git() -> list[Finding]:
    checkout = git.discover(".")
    if not checkout.git_dir:
        return []
    refusal = GitQueries(checkout).refusal()
    if not refusal:
        return [ok("git", "it answers in this repository")]
    detail = f"{refusal}. The hooks work on, but cannot tell what is committed."
    if "dubious ownership" in refusal or "unsafe repository" in refusal:
        command = shlex.join(["git", "config", "--global", "--add", "safe.directory", checkout.root])
        detail += f" If you trust the folder's owner, run `{command}`."
    return [warning("git", detail)]


def of_runs() -> Iterator[Finding]:
    runs = log.read(config.data_home())
    never = []
    for command in HOOKS:
        if own := [run for run in runs if run["event"] == command]:
            yield _last_run(command, own)
        else:
            never.append(command)
    if len(never) == len(HOOKS):
        yield warning("runs", "no hook has run. Start a new session.")
    elif expected := [command for command in never if command not in _RARE]:
        yield warning("runs", f"not run yet: {', '.join(expected)}")


def _last_run(command: str, runs: list[Json]) -> Finding:
    last = runs[-1]
    if "error" in last:
        # What is still broken fails another check. A rare hook's last fault may be long over.
        return warning(command, f"failed {age(now() - last['at'])}: {last['error']}")
    detail = f"last ran {age(now() - last['at'])}"
    if faults := [run for run in runs if "error" in run]:
        detail += f"; last error {age(now() - faults[-1]['at'])}: {faults[-1]['error']}"
    return ok(command, detail)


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
    with suppress(EngramError), connect(config.load(), timeout=5, dry_run=True) as db:  # another check reports a fault
        for session in attended or since:
            if not (pauses.of_session(db, session.id) or tombstones.erased_at(db, "session", session.id)):
                return _failures(db, host, session)
    return []


def _latest(host: str) -> Iterator[_Session]:
    """Newest first."""
    client = hosts.transcripts(host)
    for id, (transcript, *_) in list(reversed(client.past_sessions().items()))[:_SESSIONS_TRIED]:
        with suppress(OSError):  # `backfill` names those
            if began := backfill.first_origin(host, transcript):
                yield _Session(id=id, transcript=transcript, began=began, last_written=client.last_written(transcript))


def _failures(db: Database, host: str, session: _Session) -> list[Finding]:
    which = f"the latest session, {age(now() - session.last_written)} in {session.began.cwd},"
    if not _had_a_hook(db, session) and not _had_another_data_folder(host, session):
        causes = "the client's flags, that folder's settings, your organisation's, and which data folder the client has"
        return [failed("session", f"{which} ran no hook of ours. Look at {causes}. {_AGAIN}")]
    if hosts.transcripts(host).lacks_tool(SUMMARY_TOOL, session.transcript):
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
