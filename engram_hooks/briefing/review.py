"""Bringing a project's threads up to date: with changed handoffs, and with what has happened in git since."""

import os
import re
import zlib

from engram_hooks.briefing import handoff, loose_ends
from engram_hooks.project import git, git_process
from engram_hooks.project.changes import Asker
from engram_hooks.project.git import Checkout
from engram_hooks.protocol.record import Commit
from engram_hooks.protocol.text import DAY
from engram_hooks.store import misdated, next_steps, threads, untracked
from engram_hooks.store.database import Database, now
from engram_hooks.store.threads import State, StoredThread

_MOST_COMPARED = 40  # open threads, the newest
_MOST_RECHECKED = 8  # of those that a record keeps open
_MOST_PULLED = 100  # commits
_MOVE = r"\w+ (\w{7})\w* .*> (\d+) [-+]\d+\t([^:]*): (.*)"  # the new commit, the time, the action and its subject
_MERGED = r"Merge (?:branch '|remote-tracking branch '[^/']+/|pull request #\d+ from [^/ ]+/)([^' ]+)"
_GIT_TICK = 1  # git's times are in whole seconds


def oldest_in_view(db: Database) -> float:
    """What nothing has touched since this time is out of the briefing."""
    return now() - db.config.note_days * DAY


def run(db: Database, project_id: int, checkout: Checkout, asker: Asker, *, seconds: float, besides: str = "") -> bool:
    """False if time ran out. The session `besides` is left untracked."""
    finished = True
    misdated.pull_back(db, project_id)
    if untracked.has_any(db, project_id):
        from engram_hooks.briefing import tracking

        with db.write():
            queued = [id for id in untracked.sessions(db, project_id, oldest_in_view(db)) if id != besides]
            finished = tracking.update(db, queued, asker, seconds)
    _follow_git(db, project_id, checkout, asker)
    _recheck_loose_ends(db, project_id, asker)
    return finished


def _in_view(db: Database, project_id: int) -> list[StoredThread]:
    return threads.latest(db, project_id, State.OPEN, _MOST_COMPARED, oldest_in_view(db))


def _follow_git(db: Database, project_id: int, checkout: Checkout, asker: Asker) -> None:
    """HEAD's log has the commits and merges made here, whoever made them, and is read without running git."""
    flag = f"log_read:{project_id}:{zlib.crc32(os.fsencode(checkout.git_dir))}"
    lines, end = git.moves_since(checkout, db.flag(flag))
    if not lines:
        return
    if _in_view(db, project_id):
        commits, merges = _history(lines, checkout, asker)
    else:
        commits, merges = [], {}
    with db.write():
        db.set_flag(flag, end)
        if commits or merges:
            _doubt(db, _in_view(db, project_id), commits, merges)


def _history(lines: list[str], checkout: Checkout, asker: Asker) -> tuple[list[Commit], dict[str, float]]:
    """The commits, and when each branch was merged."""
    commits, merges, pulled = [], {}, False
    for move in filter(None, (re.match(_MOVE, line) for line in lines)):
        hash, at, action, subject = move[1], int(move[2]) + _GIT_TICK, move[3], move[4]
        if action.startswith(("commit", "cherry-pick")):
            commits.append(Commit(hash=hash, subject=subject, at=at))
        elif action.startswith("merge "):
            merges[action.removeprefix("merge ").removeprefix("origin/")] = float(at)
        elif (left := re.match(r"moving from (\S+) to", subject)) and git.is_gone(checkout, left[1]):
            merges[left[1]] = float(at)  # as after a squash
        pulled |= action.startswith(("pull", "merge "))
    if pulled:  # the log names only the last commit that came in
        for item in filter(
            None,
            (git_process.output(checkout.root, "log", f"-{_MOST_PULLED}", "-z", "--format=%h %ct %s") or "").split(
                "\0"
            ),
        ):
            hash, time, subject = f"{item} ".split(" ", maxsplit=2)
            commits.append(Commit(hash=hash, subject=subject, at=int(time)))
    for commit in commits:
        if merge := re.match(_MERGED, commit.subject):
            merges[merge[1]] = max(commit.at, merges.get(merge[1], 0))
    return commits, merges


def _doubt(db: Database, in_view: list[StoredThread], commits: list[Commit], merges: dict[str, float]) -> None:
    from engram_hooks.briefing import step_rules
    from engram_hooks.protocol import likeness

    steps = next_steps.of_threads(db, [thread.id for thread in in_view])
    doubted = step_rules.doubt_by_commits(db, steps, commits)
    for thread in in_view:
        if thread.branch not in git.TRUNKS and merges.get(thread.branch, 0) > thread.touched_at:
            reason = "probably done, since its branch was merged or deleted"
            for step in (step for step in steps if step.thread_id == thread.id and step.state == State.OPEN):
                if not likeness.follows_the_merge(step.text):
                    next_steps.changed(db, step, State.ASIDE, reason, step.changed_at)
            threads.found_loose(db, thread, "")
            threads.settle(db, thread, State.ASIDE, reason)
        elif thread.id in doubted:
            threads.settle(db, thread, State.ASIDE, "its steps are probably done")


def _recheck_loose_ends(db: Database, project_id: int, asker: Asker) -> None:
    """The person may have committed a record's files since, or an earlier session may have passed its check."""
    waiting = [thread for thread in _in_view(db, project_id) if thread.loose_end]
    waiting.sort(key=lambda thread: thread.loose_end == loose_ends.FAILING)  # last, since that seldom changes
    for thread in waiting[:_MOST_RECHECKED]:
        found = handoff.of_thread(db, thread)
        loose_end = loose_ends.of_handoff(found, asker) if found else ""
        if loose_end != thread.loose_end:
            with db.write():
                if threads.led_by(db, thread.memory_id) == [thread]:  # nobody has changed it meanwhile
                    loose_ends.apply(db, thread, loose_end)
