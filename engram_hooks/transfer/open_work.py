"""Open work in an export. Its facts name each handoff by its `uid`, and importing them is a union."""

from collections.abc import Mapping

from engram_hooks.protocol.text import printable
from engram_hooks.store import closings, edits, links, step_lists, untracked
from engram_hooks.store.closings import Closing
from engram_hooks.store.database import Database
from engram_hooks.store.edits import Edit
from engram_hooks.store.memories import Memory
from engram_hooks.store.step_lists import StepList
from engram_hooks.transfer.formats import moment, written
from engram_hooks.values import Json

_LIST_FIELDS = ("uid", "branch", "goal", "checksum", "joining", "withdrawn", "keys")
_CLOSING_FIELDS = ("uid", "step", "state", "reason", "session_id", "withdrawn")
_EDIT_FIELDS = ("path", "deleted", "head", "fingerprint")


def exported(db: Database, found: list[Memory]) -> Json:
    """The document's parts, for these memories."""
    uids = {memory.id: memory.uid for memory in found}
    parts: Json = {"step_lists": [], "closings": [], "edits": [], "links": []}
    for memory in (memory for memory in found if memory.kind in ("summary", "automatic")):
        for name, items in _facts_of(db, memory, uids).items():
            parts[name] += [item | {"handoff": memory.uid} for item in items]
    return parts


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
