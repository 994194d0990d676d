"""Finding a project's threads, and putting them in order. The briefing, `next` and the view all ask here."""

from collections.abc import Iterable

from engram_hooks.project import git
from engram_hooks.project.git import Checkout
from engram_hooks.store import memories, sessions, unfinished
from engram_hooks.store.database import Database
from engram_hooks.store.projects import Project
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.work import fold
from engram_hooks.work.evidence import Evidence
from engram_hooks.work.threads import Judge, Prominence, Work

_EVERY = -1  # as a limit
_MOST_CUT_OFF = 20
_ENOUGH_FOR_A_BRIEFING = 12  # threads that are not merged
_MOST_FOR_A_BRIEFING = 60


class OpenWork:
    """As it stands now, seen from one work tree. `facts.bring_up_to_date` comes first."""

    def __init__(self, db: Database, project: Project, checkout: Checkout, reader: str = "") -> None:
        """`reader` is the id of the session that asks, whose own work is not running elsewhere."""
        self._db, self.project, self._reader = db, project, sessions.find(db, reader)
        self.branch = git.branch(checkout)
        self.evidence = Evidence(db, project, checkout)
        self._judge = Judge(db, project.name, self.evidence)
        self._by_key: dict[str, Work | None] = {}

    def every(self) -> list[Work]:
        """In order, with those that a briefing only counts at the end."""
        return self._in_order(map(self.at, unfinished.newest(self._db, self.project.id, _EVERY, lasts=True)))

    def in_view(self) -> tuple[list[Work], int]:
        """The first of `every`, and how many more there are."""
        db, id, found = self._db, self.project.id, []
        for branch in (self.branch, None):
            wanted = _ENOUGH_FOR_A_BRIEFING
            for key in unfinished.newest(db, id, _MOST_FOR_A_BRIEFING, lasts=True, branch=branch):
                found.append(work := self.at(key))
                if work and not work.thread.merged:
                    wanted -= 1
                if not wanted:
                    break
        ordered = self._in_order(found)
        shown = [work for work in ordered if work.prominence is not Prominence.COUNTED]
        return shown, len(ordered) - len(shown) + unfinished.count_lasting(db, id, besides=list(self._by_key))

    def of_session(self, session_id: str) -> Work | None:
        """The thread that the session's handoffs lead to: an open one that it leads, if it has worked on several."""
        found = _distinct(map(self.at, fold.keys_of_session(self._db, session_id)))
        found.sort(key=lambda work: (not _is_open(work), work.thread.session_id != session_id))
        return found[0] if found else None

    def is_running_elsewhere(self, work: Work) -> bool:
        return any(map(self.is_elsewhere, work.running))

    def is_elsewhere(self, session: Session) -> bool:
        """After `/clear`, the reader's own process has had another session."""
        return self._reader is None or (session.id != self._reader.id and session.process != self._reader.process)

    def at(self, key: str) -> Work | None:
        if key not in self._by_key:
            work = self._judged([key])
            if work and (siblings := self._under_the_same_id(work)):
                work = self._judged([key, *siblings])
            self._by_key |= dict.fromkeys(work.folded.keys if work else [key], work)
        return self._by_key[key]

    def _judged(self, keys: list[str]) -> Work | None:
        return self._judge.work_of(fold.load(self._db, keys, wanted=self.evidence.leftovers))

    def _under_the_same_id(self, work: Work) -> list[str]:
        """A session has one summary. If it leaves several pieces of work, they are one thread under that id."""
        if not _has_anything_left(work):
            return []
        keys = set(fold.keys_of_session(self._db, work.thread.session_id)) - set(work.folded.keys)
        others = {key: self._judged([key]) for key in sorted(keys)}
        return [
            key
            for key, each in others.items()
            if each and each.thread.id == work.thread.id and _has_anything_left(each)
        ]

    def _in_order(self, lasting: Iterable[Work | None]) -> list[Work]:
        """With the threads that only git or a cut-off turn keeps open."""
        keys = unfinished.newest(self._db, self.project.id, _MOST_CUT_OFF, lasts=False)
        keys += [each.uid for each in memories.with_ids(self._db, list(self.evidence.leftovers)).values()]
        return sorted(filter(_is_open, _distinct([*lasting, *map(self.at, keys)])), key=self._rank)

    def _rank(self, work: Work) -> tuple[object, ...]:
        """Lower comes first."""
        thread = work.thread
        is_talk = work.handoff.session.importance is not Importance.WORK
        set_back = work.prominence is Prominence.COUNTED, bool(thread.merged), self.is_running_elsewhere(work)
        return *set_back, thread.scripted, is_talk, thread.branch != self.branch, -thread.active_at, -thread.id


def _is_open(work: Work) -> bool:
    return work.prominence is not Prominence.NONE


def _has_anything_left(work: Work) -> bool:
    """Closed steps count, so that closing one does not renumber the others."""
    return _is_open(work) or bool(work.folded.steps)


def _distinct(found: Iterable[Work | None]) -> list[Work]:
    return list({id(work): work for work in found if work}.values())
