"""What an automatic record leaves unfinished. Git is run only if the work tree has changed since the record."""

import os

from engram_hooks.briefing.handoff import Handoff, summarised_at
from engram_hooks.project import git
from engram_hooks.project.changes import Asker
from engram_hooks.protocol import record, replies
from engram_hooks.protocol.record import Change, Check, Timing
from engram_hooks.store import sessions, threads
from engram_hooks.store.database import Database
from engram_hooks.store.threads import State, StoredThread

FAILING, INTERRUPTED, UNCOMMITTED = "a failing check", "interrupted", "uncommitted changes"
STASHED, DISCARDED = "stashed changes", "its changes are gone, with no commit"


def _believed_uncommitted(handoff: Handoff) -> set[str]:
    return {change.path for change in handoff.record.files if change.uncommitted and not os.path.isabs(change.path)}


def uncommitted(handoff: Handoff, asker: Asker) -> set[str]:
    session, stored, believed = handoff.session, handoff.record_memory, _believed_uncommitted(handoff)
    if not (stored and believed and os.path.isdir(session.root)):
        return set()
    checkout = git.discover(session.root)
    if not checkout.git_dir:
        return set()
    branch = git.branch(checkout)
    if session.branch and branch != session.branch:  # the changes may be in a stash, so only a commit counts
        if session.head and git.tip(checkout, session.branch).startswith(session.head):
            return believed
        return set()
    dirty = asker.uncommitted(checkout)
    return believed if dirty is None else believed & dirty.keys()


def left_by_others(lead: Handoff, asker: Asker) -> list[Change]:
    """What the thread's other sessions have left uncommitted. After a commit, only git's word counts for that."""
    changes = []
    for other in lead.others:
        left = uncommitted(other, asker)
        if left and other.record_memory and not sessions.have_the_same_head(lead.session, other.session):
            checkout = git.discover(other.session.root)
            if asker.uncommitted(checkout) is None:
                continue
            left -= asker.drifted(other.record_memory, checkout).keys()  # perhaps committed, and since edited again
        changes += [change for change in other.record.files if change.path in left]
    return changes


def failing(handoff: Handoff) -> list[Check]:
    """The failures that no summary has accounted for."""
    return [check for check in record.failing(handoff.record) if check.at > summarised_at(handoff)]


def of_handoff(handoff: Handoff, asker: Asker) -> str:
    """Empty if the record leaves nothing unfinished, or a summary covers it."""
    found = handoff.record
    if handoff.record_memory not in handoff.parts:
        return ""
    if failing(handoff):
        return FAILING
    left = uncommitted(handoff, asker)
    has_acted = any(action.order != Timing.BEFORE_ASKED for action in found.actions)
    is_cut_short = found.stopped and (
        has_acted or (record.shows_work(found) and not replies.names_no_work(found.asked))
    )
    if is_cut_short and (left or not _committed_since(handoff)):
        return INTERRUPTED
    if left or any(change.at > summarised_at(handoff) for change in left_by_others(handoff, asker)):
        return UNCOMMITTED
    return _fate_of_the_files(handoff, asker)


def apply(db: Database, thread: StoredThread, loose_end: str) -> None:
    if loose_end == DISCARDED:
        threads.found_loose(db, thread, "")
        threads.settle(db, thread, State.ASIDE, DISCARDED)
    else:
        threads.found_loose(db, thread, loose_end)
        threads.settle(db, thread, State.DONE)


def _fate_of_the_files(handoff: Handoff, asker: Asker) -> str:
    """For a record whose files are no longer uncommitted. Empty if they were committed."""
    believed, root = _believed_uncommitted(handoff), handoff.session.root
    checkout = git.discover(root)
    if not (believed and os.path.isdir(root) and checkout.git_dir):
        return ""
    if any(believed.intersection(stash.blobs) for stash in asker.of(checkout).stashes or ()):
        return STASHED
    return "" if _committed_since(handoff) else DISCARDED


def _committed_since(handoff: Handoff) -> bool:
    """Whether its branch has gained a commit since it left files uncommitted."""
    session = handoff.session
    if not (_believed_uncommitted(handoff) and os.path.isdir(session.root)):
        return False
    checkout = git.discover(session.root)
    if session.branch:
        head = git.tip(checkout, session.branch)
    else:
        head = (git.position(checkout) or ("", ""))[1]
    return bool(checkout.git_dir) and not (session.head and head.startswith(session.head))
