"""A session's turns, each with what happened in it, in the order of time.

What the person and the model said is in view. The actions between are folded, apart from the last few of a turn that
was cut off, since those show how far it got.
"""

from bisect import bisect_right
from collections import Counter
from itertools import groupby
from typing import NamedTuple

from engram_hooks.files import Json
from engram_hooks.journal import record_text
from engram_hooks.journal.record import Record
from engram_hooks.store import facts, turns
from engram_hooks.store.facts import DELETED, Commit, Fact, FactKind, Outcome, check_in
from engram_hooks.store.turns import Stopped, TurnRow
from engram_hooks.text import conversation
from engram_hooks.text.strings import counted
from engram_hooks.view import entries

_LAST_ACTIONS = 3
_NOUNS: dict[str, str] = {  # where a fact's kind will not do
    FactKind.CALL: "other call",
    FactKind.CHECK: "failed check",
    FactKind.TASKS: "task list",
}


class _Event(NamedTuple):
    at: float
    entry: Json
    noun: str = ""  # by which a fold counts it. Empty if it stays in view


def turns_of(record: Record, is_running: bool) -> list[Json]:
    rows = turns.of_record(record.db, record.id) or [record.last_turn]
    began = [row.at for row in rows[1:]]
    own_facts: list[list[Fact]] = [[] for _ in rows]
    for fact in facts.of_record(record.db, record.id):
        own_facts[bisect_right(began, fact.at)].append(fact)
    endings = [*map(_ending_of_an_earlier_turn, rows[:-1]), record_text.how_it_stopped(rows[-1], is_running)]
    found = map(_turn, rows, own_facts, endings)
    return [turn for turn in found if turn["entries"] or turn["ending"]]


def latest(record: Record, is_running: bool) -> list[Json]:
    """The last turn. One that a background task's report began has no request, so the last that has goes before it."""
    found = turns_of(record, is_running)
    if not found or found[-1]["is_asked"]:
        return found[-1:]
    return [turn for turn in found if turn["is_asked"]][-1:] + found[-1:]


def _ending_of_an_earlier_turn(turn: TurnRow) -> str:
    """The journal cannot tell a crash that was resumed from a request that was typed while the model worked."""
    if turn.stopped in (Stopped.UNANSWERED, Stopped.MID_TURN):
        return "No closing answer before the next request."
    return record_text.how_it_stopped(turn)


def _turn(turn: TurnRow, own_facts: list[Fact], ending: str) -> Json:
    events = _actions(turn, own_facts) + _exchanges(own_facts)
    if turn.stopped:
        events += [_Event(remark.at, entries.said("Model", remark.text)) for remark in turn.remarks]
    if turn.answer:
        events.append(_Event(turn.answered_at, entries.said("Model", turn.answer)))
    shown = _with_folds(sorted(events, key=lambda event: event.at))
    if turn.request:
        shown.insert(0, entries.said("Person", turn.request))
    return {
        "number": turn.number,
        "at": turn.at,
        "is_asked": bool(turn.request),
        "entries": shown,
        "ending": ending,
    }


def _actions(turn: TurnRow, own_facts: list[Fact]) -> list[_Event]:
    found: list[_Event] = []
    for fact in own_facts:
        # The journal keeps only a session's latest calls, which matter where a turn was cut off.
        if fact.kind == FactKind.CALL and not turn.stopped:
            continue
        if entry := _action(fact):
            if found and found[-1].entry == entry and fact.kind != FactKind.COMMAND:  # an edit is also a call
                found.pop()
            found.append(_Event(fact.at, entry, _NOUNS.get(fact.kind, str(fact.kind))))
    if turn.stopped:
        actions = [place for place, event in enumerate(found) if event.noun != _NOUNS[FactKind.CHECK]]
        for place in actions[-_LAST_ACTIONS:]:
            found[place] = found[place]._replace(noun="")
    return found


def _action(fact: Fact) -> Json | None:
    """None for a fact that is no action. A check's command is a fact of its own, which has the totals."""
    if fact.kind in (FactKind.COMMAND, FactKind.CALL) and fact.text:
        text = record_text.action(fact)
    elif fact.kind == FactKind.EDIT:
        text = f"{'deleted' if fact.result == DELETED else 'edited'} {fact.text}"
    elif fact.kind == FactKind.COMMIT:
        text = f"committed {record_text.commit(Commit(hash=fact.result, subject=fact.text))}"
    elif fact.kind == FactKind.TASKS and (tasks := record_text.tasks(fact)):
        text = f"had these tasks open: {'; '.join(tasks)}"
    elif fact.kind == FactKind.CHECK and fact.result == Outcome.FAILED and (lines := check_in(fact).lines):
        return entries.failure(list(lines))
    else:
        return None
    return entries.action(f"a subagent {text}" if fact.by_subagent else text)


def _exchanges(own_facts: list[Fact]) -> list[_Event]:
    """The plans, and what the person said in dialogs."""
    found = []
    for fact in own_facts:
        if fact.kind == FactKind.DIALOG:
            if fact.text:
                found.append(_Event(fact.at, entries.said("Model", fact.text)))
            found.append(_Event(fact.at, entries.said("Person", fact.result)))
        elif fact.kind == FactKind.REFUSAL:
            found.append(_Event(fact.at, entries.plain(f"The person stopped the model ({fact.text}).")))
            found.append(_Event(fact.at, entries.said("Person", fact.result)))
        elif fact.kind == FactKind.PLAN:
            found.append(_Event(fact.at, plan(fact)))
    return found


def plan(fact: Fact) -> Json:
    heading = record_text.plan_heading(fact)
    if not fact.text:
        return entries.plain(f"{heading}: the same as the last.")
    return entries.fold(f"{heading}: {conversation.plan_title(fact.text)}", [entries.said("", fact.text)])


def _with_folds(events: list[_Event]) -> list[Json]:
    found: list[Json] = []
    for is_folded, group in groupby(events, key=lambda event: bool(event.noun)):
        run = list(group)
        inside = [event.entry for event in run]
        if is_folded:
            counts = Counter(event.noun for event in run)
            found.append(entries.fold(", ".join(counted(count, noun) for noun, count in counts.items()), inside))
        else:
            found += inside
    return found
