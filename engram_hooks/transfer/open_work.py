"""Open work in an export. Its facts name each handoff by its `uid`, and importing them is a union."""

from collections.abc import Mapping

from engram_hooks.protocol.text import printable
from engram_hooks.store import closings, edits, links, released_threads, step_lists, untracked
from engram_hooks.store.closings import Closing, State
from engram_hooks.store.database import Database
from engram_hooks.store.edits import Edit
from engram_hooks.store.memories import Memory
from engram_hooks.store.released_threads import OldStep, OldThread
from engram_hooks.store.step_lists import StepList
from engram_hooks.transfer.formats import moment, written
from engram_hooks.values import Json
from engram_hooks.work import fold
from engram_hooks.work.fold import Folded

_LIST_FIELDS = ("uid", "branch", "goal", "checksum", "joining", "withdrawn", "keys")
_CLOSING_FIELDS = ("uid", "step", "state", "reason", "session_id", "withdrawn")
_EDIT_FIELDS = ("path", "deleted", "head", "fingerprint")
_RANK_OF_WORK = 2


def exported(db: Database, found: list[Memory]) -> Json:
    """The document's parts, for these memories."""
    uids = {memory.id: memory.uid for memory in found}
    parts: Json = {"step_lists": [], "closings": [], "edits": [], "links": []}
    for memory in (memory for memory in found if memory.kind in ("summary", "automatic")):
        for name, items in _facts_of(db, memory, uids).items():
            parts[name] += [item | {"handoff": memory.uid} for item in items]
    return parts | {"threads": _threads(db, [item["keys"] for item in parts["step_lists"]], uids)}


def _facts_of(db: Database, memory: Memory, uids: dict[int, str]) -> dict[str, list[Json]]:
    def item(fact: StepList | Closing | Edit, names: tuple[str, ...]) -> Json:
        return {name: getattr(fact, name) for name in names} | {"at": written(fact.at)}

    found: dict[str, list[Json]] = {"step_lists": [], "links": []}
    for each in step_lists.ever_of(db, memory.id):
        steps = None if each.steps is None else [{"number": n, "text": text} for n, text in each.steps.items()]
        found["step_lists"].append(item(each, _LIST_FIELDS) | {"steps": steps})
    found["closings"] = [
        item(each, _CLOSING_FIELDS) | {"cause": uids.get(each.cause_id or 0)}
        for each in closings.ever_of(db, memory.id)
    ]
    found["edits"] = [
        item(each, _EDIT_FIELDS) | {"root": printable(each.root)} for each in edits.of_record(db, memory.id)
    ]
    if memory.kind == "automatic" and (keys := links.keys_of(db, memory.id)):
        found["links"].append({"keys": keys, "at": written(links.made_at(db, memory.id))})
    return found


def _threads(db: Database, keys_of_lists: list[list[str]], uids: dict[int, str]) -> list[Json]:
    """The threads that have steps, as 0.2.0 exported them. They are for its readers: an import goes by the facts."""
    found: list[Json] = []
    seen: set[str] = set()
    for keys in keys_of_lists:
        if seen.isdisjoint(keys):
            folded = fold.load(db, keys)
            seen.update(folded.keys)
            if folded.steps and all(each.memory_id in uids for each in folded.current):
                found.append(_thread(folded, uids))
    return found


def _thread(folded: Folded, uids: dict[int, str]) -> Json:
    newest = folded.steps[0].source
    item = {
        "handoff": uids[newest.memory_id],
        "sessions": sorted({each.session_id for each in folded.lists}),
        "branch": newest.branch,
        "touched_at": written(newest.at),
        "state": State.OPEN if fold.open_steps(folded) else State.DONE,
        "steps": [
            {name: getattr(step, name) for name in ("number", "text", "state", "reason")}
            | {"source": uids[step.source.memory_id], "changed_at": written(step.changed_at)}
            for step in folded.steps
        ],
        "last_step": folded.steps[-1].number,
        "steps_aside": sum(step.state == State.ASIDE for step in folded.steps),
    }
    if closed_at := fold.closed_at(folded.closings, newest.memory_id):
        item["closed_at"] = written(closed_at)
    if reopened_at := fold.reopened_at(folded):
        item["reopened_at"] = written(reopened_at)
    return item | {"rank": _RANK_OF_WORK, "reason": "", "loose_end": "", "joined_to": None, "untracked": []}


class Importer:
    """For a document whose memories are already in. `handoffs` has each of those by its uid in the document."""

    def __init__(self, db: Database, handoffs: Mapping[str, Memory]) -> None:
        self._db, self._handoffs = db, handoffs

    def add(self, part: str, item: Json) -> None:
        """A fact whose handoff was forgotten here is left out."""
        add = {"step_lists": self._list, "closings": self._closing, "edits": self._edit, "links": self._link}[part]
        if handoff := self._handoffs.get(item["handoff"]):
            add(handoff, item)
            untracked.add(self._db, handoff.id)

    def _list(self, handoff: Memory, item: Json) -> None:
        fields = {name: item[name] for name in _LIST_FIELDS}
        if item["steps"] is None:
            fields["steps"] = None
        else:
            fields["steps"] = {step["number"]: step["text"] for step in item["steps"]}
        if handoff.kind == "summary" and handoff.session_id:
            new = StepList(memory_id=handoff.id, session_id=handoff.session_id, at=moment(item, "at"), **fields)
            step_lists.add(self._db, new)

    def _closing(self, handoff: Memory, item: Json) -> None:
        fields = {name: item[name] for name in _CLOSING_FIELDS}
        if item["cause"]:
            if item["cause"] not in self._handoffs:
                return
            fields["cause_id"] = self._handoffs[item["cause"]].id
        closings.add(self._db, Closing(memory_id=handoff.id, at=moment(item, "at"), **fields))

    def _edit(self, handoff: Memory, item: Json) -> None:
        fields = {name: item[name] for name in _EDIT_FIELDS}
        edit = Edit(memory_id=handoff.id, root=self._db.clean(item["root"]), at=moment(item, "at"), **fields)
        edits.add(self._db, handoff.project_id, [edit])

    def _link(self, handoff: Memory, item: Json) -> None:
        at = moment(item, "at")
        if handoff.kind == "automatic" and at > links.made_at(self._db, handoff.id):
            links.replace_for_record(self._db, handoff.id, [handoff.uid, *item["keys"]], at)

    def add_released(self, item: Json, every: Mapping[object, Json]) -> None:
        """A thread of 0.2.0. `every` has all the document's threads by their handoffs."""
        if released_threads.final(every, item["handoff"]) != item["handoff"]:
            return
        joined = [
            item,
            *(each for each in every.values() if each.get("joined_to") and self._ends_in(each, item, every)),
        ]
        steps = [
            OldStep(
                **{name: step[name] for name in ("number", "text", "state", "reason")},
                memory_id=self._handoffs[step["source"]].id,
                changed_at=moment(step, "changed_at"),
            )
            for step in item["steps"]
            if step["source"] in self._handoffs
        ]
        old = OldThread(
            session_ids=[id for each in joined for id in each["sessions"]],
            branch=item["branch"],
            closed_at=moment(item, "closed_at") if "closed_at" in item else 0,
            reopened_at=moment(item, "reopened_at") if "reopened_at" in item else 0,
            steps=steps,
            untracked=[self._handoffs[uid].id for uid in item.get("untracked", ()) if uid in self._handoffs],
        )
        released_threads.convert(self._db, old)

    def _ends_in(self, moved: Json, item: Json, every: Mapping[object, Json]) -> bool:
        return moved is not item and released_threads.final(every, moved["handoff"]) == item["handoff"]
