"""Open work in an export. Its facts name each handoff by its `uid`, and importing them is a union."""

from collections.abc import Mapping

from engram_hooks.files import Json
from engram_hooks.protocol.text import printable
from engram_hooks.store import closings, edits, memories, step_lists
from engram_hooks.store.closings import TICK, Change, Closing
from engram_hooks.store.database import Database
from engram_hooks.store.edits import Edit
from engram_hooks.store.memories import Memory
from engram_hooks.store.step_lists import StepList
from engram_hooks.transfer.formats import moment, written

_CLOSING_FIELDS = ("uid", "step", "state", "reason", "session_id", "withdrawn")
_EDIT_FIELDS = ("path", "deleted", "head", "fingerprint")
_NOT_THE_NEWEST = "a later summary on its branch cannot say what it continues"


def exported(db: Database, found: list[Memory]) -> Json:
    """The document's parts, for these memories."""
    uids = {memory.id: memory.uid for memory in found}
    parts: Json = {"closings": [], "edits": []}
    for memory in (memory for memory in found if memory.kind in ("summary", "automatic")):
        for closing in closings.ever_of(db, memory.id):
            parts["closings"].append(
                _item(memory, closing, _CLOSING_FIELDS) | {"cause": uids.get(closing.cause_id or 0)}
            )
        for edit in edits.of_record(db, memory.id):
            parts["edits"].append(_item(memory, edit, _EDIT_FIELDS) | {"root": printable(edit.root)})
    return parts


def _item(handoff: Memory, fact: Closing | Edit, names: tuple[str, ...]) -> Json:
    return {name: getattr(fact, name) for name in names} | {"handoff": handoff.uid, "at": written(fact.at)}


def exported_list(listed: StepList) -> Json:
    item: Json = {"at": written(listed.at), "branch": listed.branch, "plan": listed.plan, "steps": None}
    if listed.steps is not None:
        item["steps"] = [{"number": number, "text": text} for number, text in listed.steps.items()]
    return item


def import_list(db: Database, summary: Memory, item: Json | None) -> None:
    """A summary that comes with no list, as upstream's do, gets one from its text."""
    if item is None:
        step_lists.put(db, step_lists.from_text(db, summary))
        return
    steps = None
    if item["steps"] is not None:
        steps = {int(step["number"]): step["text"] for step in item["steps"]}
    step_lists.put(db, StepList(summary.id, moment(item, "at"), item.get("branch", ""), steps, item.get("plan", "")))


def close_all_but_the_newest(db: Database, project_id: int) -> None:
    """Of upstream's summaries on each branch, since they cannot say what they continue."""
    newest: dict[str, StepList] = {}
    for listed in step_lists.of_imported_sessions(db, project_id):
        older, newest[listed.branch] = newest.get(listed.branch), listed
        if older and older.steps:
            uid = f"{memories.get(db, older.memory_id).uid}:imported"
            closing = Closing(
                uid=uid,
                memory_id=older.memory_id,
                step="",
                state=Change.CLOSED,
                reason=_NOT_THE_NEWEST,
                at=older.at + TICK,
            )
            closings.add(db, closing)


class Importer:
    """For a document whose memories are already in. `handoffs` has each of those by its uid in the document."""

    def __init__(self, db: Database, handoffs: Mapping[str, Memory]) -> None:
        self._db, self._handoffs = db, handoffs

    def add(self, part: str, item: Json) -> None:
        """A fact whose handoff was forgotten here is left out."""
        add = {"closings": self._closing, "edits": self._edit}[part]
        if handoff := self._handoffs.get(item["handoff"]):
            add(handoff, item)

    def _closing(self, handoff: Memory, item: Json) -> None:
        fields = {name: item[name] for name in _CLOSING_FIELDS}
        if item["cause"] in self._handoffs:
            fields["cause_id"] = self._handoffs[item["cause"]].id
        elif item["cause"] or item["state"] == Change.CONTINUED:
            return
        closings.add(self._db, Closing(memory_id=handoff.id, at=moment(item, "at"), **fields))

    def _edit(self, handoff: Memory, item: Json) -> None:
        fields = {name: item[name] for name in _EDIT_FIELDS}
        edit = Edit(memory_id=handoff.id, root=self._db.clean(item["root"]), at=moment(item, "at"), **fields)
        edits.add(self._db, handoff.project_id, [edit])
