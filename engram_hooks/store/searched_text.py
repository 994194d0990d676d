"""The words by which a memory or a turn is found, without labels: for the index, for meaning, and for snippets."""

import json

from engram_hooks.files import Json
from engram_hooks.protocol import sections
from engram_hooks.protocol.journal import FactKind, TurnRow, check_in, tasks_in
from engram_hooks.store import facts, turns
from engram_hooks.store.database import Database

_LATEST_REQUESTS, _LATEST_CHECKS, _MOST_OF_A_KIND, _MOST_EDITS = 5, 5, 30, 200
_OPENING = 240  # characters of an earlier request


def of_memory(db: Database, memory: Json) -> str:
    """`memory` is its row."""
    if memory["kind"] == "note":
        return sections.without_labels(memory["content"])
    if memory["kind"] == "instruction":
        return str(memory["content"])
    if memory["kind"] == "automatic":
        return "\n".join(filter(None, _of_record(db, memory["id"]))) or memory["content"]
    return "\n".join(json.loads(memory["sections"]).values())


def _of_record(db: Database, id: int) -> list[str]:
    """What the session was about, and where it got to. Each turn is also found by itself."""
    latest = turns.latest(db, id, _LATEST_REQUESTS)
    texts = [text for turn in latest[-1:] for text in (turn.request, turn.answer)]
    for fact in facts.latest(db, id, [FactKind.DIALOG, FactKind.REFUSAL], _MOST_OF_A_KIND):
        texts += [fact.text, fact.result]
    texts += [task["text"] for fact in facts.latest(db, id, [FactKind.TASKS], 1) for task in tasks_in(fact)]
    if plan := facts.last(db, id, FactKind.PLAN, with_text=True):
        texts.append(plan.text)
    for check in map(check_in, facts.latest(db, id, [FactKind.CHECK], _LATEST_CHECKS)):
        texts += [check.command, *check.lines]
    texts += [fact.text for fact in facts.last_edit_of_each_path(db, id, _MOST_EDITS)]
    texts += [f"{fact.result} {fact.text}" for fact in facts.latest(db, id, [FactKind.COMMIT], _MOST_OF_A_KIND)]
    earlier = {turn.id: turn for turn in [*turns.first(db, id, 1), *latest]}
    return texts + [turn.request[:_OPENING] for turn in list(earlier.values())[:-1]]


def commands_of(db: Database, record_id: int, turn: TurnRow) -> list[str]:
    """The first line of each command that was run in the turn, once."""
    ended = turns.began_after(db, record_id, turn.at)
    return list(dict.fromkeys(fact.text for fact in facts.between(db, record_id, FactKind.COMMAND, turn.at, ended)))


def besides_the_exchange(db: Database, record_id: int, turn: TurnRow) -> str:
    """A turn's words, other than its request and its answer."""
    remarks = [remark.text for remark in turn.remarks if turn.stopped]
    return "\n".join([*commands_of(db, record_id, turn), *remarks])


def of_turn(db: Database, record_id: int, turn: TurnRow) -> str:
    return f"{turn.request}\n{turn.answer}\n{besides_the_exchange(db, record_id, turn)}"
