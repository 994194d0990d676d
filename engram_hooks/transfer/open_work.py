"""Threads in an export. A thread is named there by the `uid` of its handoff."""

import re

from engram_hooks.store import memories, next_steps, sessions, threads, untracked
from engram_hooks.store.database import Database
from engram_hooks.store.threads import State, StoredThread
from engram_hooks.transfer.formats import moment, written
from engram_hooks.values import Json

_PLAIN_FIELDS = ("rank", "state", "last_step", "steps_aside")
_OPTIONAL_TIMES = ("closed_at", "reopened_at")
_TEXT_FIELDS = ("branch", "reason", "loose_end")


def exported(db: Database, project_ids: list[int], uids: dict[int, str]) -> list[Json]:
    """`uids` are those of the exported memories, by id."""
    found = {thread.id: thread for id in project_ids for thread in threads.of_project(db, id)}
    queued = untracked.every(db)
    items = []
    for thread in (thread for thread in found.values() if thread.memory_id in uids):
        members = threads.members(db, thread)
        target = found.get(thread.joined_to or 0)
        item = {name: getattr(thread, name) for name in (*_PLAIN_FIELDS, *_TEXT_FIELDS)}
        item |= {
            "handoff": uids[thread.memory_id],
            "sessions": members,
            "touched_at": written(thread.touched_at),
            **{name: written(at) for name in _OPTIONAL_TIMES if (at := getattr(thread, name))},
            "joined_to": uids.get(target.memory_id) if target else None,
            "steps": _exported_steps(db, thread, uids),
            "untracked": [part.uid for id in members for part in memories.saved_by(db, id) if part.id in queued],
        }
        items.append(item)
    return items


def _exported_steps(db: Database, thread: StoredThread, uids: dict[int, str]) -> list[Json]:
    return [
        {name: getattr(step, name) for name in ("number", "text", "state", "reason")}
        | {"source": uids[step.memory_id], "changed_at": written(step.changed_at)}
        for step in next_steps.of_threads(db, [thread.id], deleted=True)
        if step.memory_id in uids
    ]


class Importer:
    """For a document whose memories are already in. Where a thread is in both places, the later one wins."""

    def __init__(self, db: Database, document: Json) -> None:
        self._db = db
        self._uids = {item["id"]: item["uid"] for item in document["memories"] if "id" in item}
        self._joins: list[tuple[StoredThread, str]] = []
        self._threads: dict[str, StoredThread] = {}

    def add(self, item: Json) -> None:
        db, handoff = self._db, memories.with_uid(self._db, item["handoff"])
        session = sessions.find(db, handoff.session_id or "") if handoff else None
        if handoff is None or session is None:  # forgotten here
            return
        members = [id for id in item["sessions"] if sessions.find(db, id)]
        thread = next(filter(None, (threads.begun_by(db, id) for id in members)), None)
        if thread and self._last_change(thread) >= _last_change(item):
            self._threads[item["handoff"]] = thread
            return
        thread = self._threads[item["handoff"]] = thread or threads.begin(db, session, handoff)
        for id in members:
            threads.add_member(db, thread, id)
            for part in memories.saved_by(db, id):
                if part.uid not in item.get("untracked", ()):
                    untracked.remove(db, part.id)
        fields = {name: item[name] for name in _PLAIN_FIELDS} | {name: self._text(item[name]) for name in _TEXT_FIELDS}
        fields["last_step"] = max([thread.last_step, item["last_step"], *(step["number"] for step in item["steps"])])
        fields |= _optional_times(item)
        threads.restore(db, thread, **fields, memory_id=handoff.id, touched_at=moment(item, "touched_at"))
        self._replace_steps(thread, item["steps"])
        if item.get("joined_to"):
            self._joins.append((thread, item["joined_to"]))

    def finish(self) -> None:
        """Link the threads that had moved, now that all are in."""
        for thread, uid in self._joins:
            target = self._threads.get(uid)
            if target and threads.final(self._db, threads.get(self._db, target.id)).id != thread.id:
                threads.join(self._db, thread, target)

    def _last_change(self, thread: StoredThread) -> float:
        steps = next_steps.of_threads(self._db, [thread.id])
        return max(thread.touched_at, thread.closed_at, thread.reopened_at, *(step.changed_at for step in steps))

    def _replace_steps(self, thread: StoredThread, items: list[Json]) -> None:
        db = self._db
        closed = {step.text: step for step in next_steps.of_threads(db, [thread.id]) if step.state == State.DONE}
        next_steps.remove_all(db, thread)
        for item in {item["number"]: item for item in items}.values():
            if source := memories.with_uid(db, item["source"]):
                step = next_steps.add(db, thread, source.id, item["text"], moment(item, "changed_at"), item["number"])
                state, reason = State(item["state"]), self._text(item["reason"])
                if (ours := closed.get(step.text)) and ours.changed_at > step.changed_at:
                    state, reason = State.DONE, ours.reason
                next_steps.changed(db, step, state, reason, step.changed_at)

    def _text(self, text: str) -> str:
        """With each `#id` as this store has it."""

        def renumbered(match: re.Match[str]) -> str:
            memory = memories.with_uid(self._db, self._uids.get(int(match[1]), ""))
            return f"#{memory.id}" if memory else "an erased memory"

        return re.sub(r"#(\d{1,12})", renumbered, self._db.clean(text))


def _last_change(item: Json) -> float:
    times = [moment(item, "touched_at"), *(moment(step, "changed_at") for step in item["steps"])]
    return max(*times, *_optional_times(item).values())


def _optional_times(item: Json) -> dict[str, float]:
    return {name: moment(item, name) if name in item else 0 for name in _OPTIONAL_TIMES}
