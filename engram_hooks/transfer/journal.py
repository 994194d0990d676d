"""A record's turns and facts, in an export and back."""

from engram_hooks.protocol import limits
from engram_hooks.protocol.journal import Fact, Remark, Stopped, TurnRow
from engram_hooks.protocol.text import printable
from engram_hooks.store import facts, memories, turns, unindexed
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.transfer.formats import moment, within, written
from engram_hooks.values import Json

_LONGEST_KEY = 100


def exported(db: Database, record: Memory) -> Json:
    """A field that is empty is left out, but for a turn's request and answer."""
    return {
        "turns": list(map(_exported_turn, turns.of_record(db, record.id, with_rewound=True))),
        "facts": [_exported(fact) | {"at": written(fact.at)} for fact in facts.of_record(db, record.id)],
    }


def _exported(row: TurnRow | Fact) -> Json:
    return {name: value for name, value in vars(row).items() if value and name != "id"}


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
    turn = TurnRow(at=moment(item, "at"), **_texts(item, "request", "answer", "error"))
    turn.key, turn.parent, turn.rewound = _key(item, "key"), _key(item, "parent"), item.get("rewound", False)
    turn.stopped = item.get("stopped", Stopped.ANSWERED)
    turn.answered_at = moment(item, "answered_at") if "answered_at" in item else turn.at
    turn.remarks = [Remark(at=moment(each, "at"), **_texts(each, "text")) for each in item.get("remarks", ())]
    if not (turn.answer or "answered_at" in item):
        turn.answered_at = 0.0
    return turn


def _fact(item: Json) -> Fact:
    fact = Fact(kind=item["kind"], at=moment(item, "at"), key=_key(item, "key"), **_texts(item, "text", "result"))
    fact.details, fact.by_subagent = item.get("details"), item.get("by_subagent", False)
    return fact
