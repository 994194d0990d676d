"""A record's turns and facts, in an export and back."""

from engram_hooks.files import Json
from engram_hooks.protocol import limits
from engram_hooks.protocol.journal import Fact, Remark, Stopped, TurnRow
from engram_hooks.protocol.text import printable
from engram_hooks.store import facts, memories, turns, unindexed
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.transfer.formats import moment, within, written

_LONGEST_KEY = 100


def exported(db: Database, record: Memory) -> Json:
    """A field that is empty is left out, but for a turn's request and answer."""
    return {
        "turns": list(map(_exported_turn, turns.of_record(db, record.id, with_rewound=True))),
        "facts": [_exported(fact) | {"at": written(fact.at)} for fact in facts.of_record(db, record.id)],
    }


def _exported(row: TurnRow | Fact) -> Json:
    return {name: value for name, value in row._asdict().items() if value and name != "id"}


def _exported_turn(turn: TurnRow) -> Json:
    item = _exported(turn) | {"at": written(turn.at), "request": turn.request, "answer": turn.answer}
    if turn.answered_at:
        item["answered_at"] = written(turn.answered_at)
    if turn.remarks:
        item["remarks"] = [{"at": written(each.at), "text": each.text} for each in turn.remarks]
    return item


def replace(db: Database, record: Memory, item: Json) -> None:
    """The record's rows become the item's. Turns are numbered afresh, in the order of time."""
    memories.clear_journal(db, record.id)
    for turn in sorted(map(_turn, item.get("turns", ())), key=lambda turn: turn.at):
        turns.save(db, record.id, turn)
    facts.save(db, record.id, map(_fact, item.get("facts", ())))
    unindexed.add(db, record.id)


def _texts(item: Json, *names: str) -> Json:
    return {name: within(limits.CONTENT, name, item.get(name, "")) for name in names}


def _key(item: Json, name: str) -> str:
    return printable(item.get(name, ""))[:_LONGEST_KEY]


def _turn(item: Json) -> TurnRow:
    answered_at = 0.0
    if "answered_at" in item:
        answered_at = moment(item, "answered_at")
    elif item["answer"]:
        answered_at = moment(item, "at")
    return TurnRow(
        at=moment(item, "at"),
        key=_key(item, "key"),
        parent=_key(item, "parent"),
        rewound=item.get("rewound", False),
        stopped=item.get("stopped", Stopped.ANSWERED),
        answered_at=answered_at,
        remarks=[Remark(at=moment(each, "at"), **_texts(each, "text")) for each in item.get("remarks", ())],
        **_texts(item, "request", "answer", "error"),
    )


def _fact(item: Json) -> Fact:
    return Fact(
        kind=item["kind"],
        at=moment(item, "at"),
        details=item.get("details"),
        key=_key(item, "key"),
        by_subagent=item.get("by_subagent", False),
        **_texts(item, "text", "result"),
    )
