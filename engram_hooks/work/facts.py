"""Drawing facts from the handoffs that have changed, and keeping the index of unfinished threads in step.

A summary that is saved here gets its list at once, from `placement.py`. This module serves the rest: records, summaries
that were edited, and whatever an import or an upgrade has brought. Anything that changes facts runs it first, so the
result does not depend on when it was last run.
"""

import time

from engram_hooks.events import Ending
from engram_hooks.store import links, memories, sessions, step_lists, unfinished, untracked
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory, Outdated
from engram_hooks.store.sessions import Session
from engram_hooks.store.step_lists import TICK, Joining, StepList
from engram_hooks.work import fold
from engram_hooks.work.fold import Folded, Member

_AT_ONCE = 40


def bring_up_to_date(db: Database, project_id: int, seconds: float = float("inf")) -> bool:
    """False if time ran out. The newest handoffs go first, and within a batch the oldest."""
    deadline = time.monotonic() + seconds
    while untracked.newest(db, project_id, limit=1):
        if time.monotonic() > deadline:
            return False
        with db.write():
            queued = memories.with_ids(db, untracked.newest(db, project_id, _AT_ONCE)).values()
            for memory in sorted(queued, key=lambda each: (each.kind == "automatic", each.updated_at, each.id)):
                _take(db, memory)
    return True


def _take(db: Database, memory: Memory) -> None:
    session = sessions.find(db, memory.session_id or "")
    keys = links.keys_of(db, memory.id)
    if session and memory.kind == "summary":
        _of_summary(db, session, memory)
        keys += [key for each in step_lists.displaced_by(db, memory.id) for key in each.keys]
    elif memory.kind == "automatic" and (member := fold.member_of(db, memory)):
        _link_record(db, member)
    untracked.remove(db, memory.id)
    _index(db, memory.project_id, [*keys, *links.keys_of(db, memory.id)])


def _of_summary(db: Database, session: Session, summary: Memory) -> None:
    ever = step_lists.ever_of(db, summary.id)
    kept = [each for each in ever if not each.withdrawn]
    if not ever:
        _list_unable_to_continue(db, session, summary)
    elif kept and kept[-1].checksum != step_lists.checksum_of(summary):
        _list_edited(db, summary, kept[-1])
    if stored := memories.record_of(db, session.id):
        untracked.add(db, stored.id)


def _list_edited(db: Database, summary: Memory, old: StepList) -> None:
    """The correction takes the old list's place in time, so it neither overtakes later work nor undoes a close."""
    new = step_lists.of_summary(summary, old.at + TICK, old.branch)
    new.keys, new.joining = old.keys, old.joining
    if new.steps and old.steps:  # from where the old list's numbers began
        new.steps = dict(enumerate(new.steps.values(), start=min(old.steps)))
    step_lists.add(db, new)


def _list_unable_to_continue(db: Database, session: Session, summary: Memory) -> None:
    """For upstream's summaries and 0.1.0's. A chore of 0.1.0 with no steps displaces nothing, as it would not today."""
    new = step_lists.of_summary(summary, summary.updated_at, session.branch)
    new.uid, new.keys = f"{summary.uid}:first", [summary.uid]
    if new.steps or session.ending == Ending.IMPORTED:
        new.joining = Joining.UNABLE
    step_lists.add(db, new)


def _link_record(db: Database, member: Member) -> None:
    """A record goes with its session's summary. With no steps there to go by, its thread is guessed."""
    memory, own = member.memory, step_lists.of_session(db, member.session.id)
    changed_at = max([memory.updated_at, *(each.at for each in own)])
    if abs(links.made_at(db, memory.id) - changed_at) < TICK / 2:
        return
    from engram_hooks.work import guesses

    keys = [memory.uid, guesses.source_of_plan(db, member)]
    if telling := [each for each in own if each.steps != {}]:
        keys += telling[-1].keys
    elif own and memory.standing == Outdated.PAST:
        keys += own[-1].keys
    else:
        keys += guesses.for_record(db, member)
    links.replace_for_record(db, memory.id, filter(None, keys), changed_at)


def _index(db: Database, project_id: int, keys: list[str]) -> None:
    seen: set[str] = set()
    for key in keys:
        if key not in seen:
            thread = fold.load(db, [key])
            seen.update(thread.keys)
            unfinished.remove(db, thread.keys)
            if row := _row(db, project_id, thread):
                unfinished.add(db, row)


def _row(db: Database, project_id: int, thread: Folded) -> unfinished.Row | None:
    steps, member = fold.open_steps(thread), thread.planner or thread.cut_off
    if steps:
        source = steps[0].source
        memory_id, branch, session = source.memory_id, source.branch, sessions.find(db, source.session_id)
    elif member:
        memory_id, branch, session = member.memory.id, member.session.branch, member.session
    else:
        return None
    concerned = [each for each in (session, *(each.session for each in thread.members)) if each]
    return unfinished.Row(
        key=thread.keys[0],
        memory_id=memory_id,
        project_id=project_id,
        branch=branch,
        attended=any(each.attended for each in concerned),
        lasts=bool(steps or thread.planner),
        at=max([fold.reopened_at(thread), *(each.active_at for each in concerned)]),
    )
