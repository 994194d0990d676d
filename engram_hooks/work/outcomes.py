"""What a session did within a period, in its own words: for "what did we do yesterday?" and for a week's report."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from engram_hooks.journal import record_text
from engram_hooks.journal.record import Record
from engram_hooks.store import facts, memories, turns
from engram_hooks.store.database import Database
from engram_hooks.store.facts import Commit, FactKind, commits_in
from engram_hooks.store.memories import Memory
from engram_hooks.text import conversation
from engram_hooks.text.periods import Period
from engram_hooks.text.strings import both_ends, joined_within, one_line

_LONGEST_REQUEST, _LONGEST_OUTCOME, _ROOM_FOR_COMMITS = 120, 400, 600


class SessionOutcome(NamedTuple):
    memory: Memory  # its last summary of the period, or else its record
    at: float  # of its last turn or summary in the period
    requests: Sequence[str] = ()  # those of the period that name some work
    accomplished: str = ""  # by its summaries in the period
    next_steps: str = ""  # as the last of those listed them
    answer: str = ""  # its last in the period to some work, unless a summary covers that
    ending: str = ""  # how that turn stopped, if it had no answer
    edited: Sequence[str] = ()
    commits: Sequence[Commit] = ()


def of_session(db: Database, session_id: str, period: Period) -> SessionOutcome | None:
    saved = [each for each in memories.saved_by(db, session_id) if not each.deleted_at]
    in_period = sorted((each for each in saved if period.began <= each.created_at < period.ended), key=_created)
    summaries = [each for each in in_period if each.kind == "summary" and not each.standing]
    record = memories.record_of(db, session_id)
    named = next(iter([*reversed(summaries), *filter(None, [record]), *reversed(in_period)]), None)
    if named is None:
        return None
    outcome = SessionOutcome(memory=named, at=named.created_at)
    if summaries:
        sections = [json.loads(summary.sections) for summary in summaries]
        accomplished = "\n".join(dict.fromkeys(filter(None, (each.get("Accomplished") for each in sections))))
        outcome = outcome._replace(accomplished=accomplished, next_steps=sections[-1].get("Next Steps", ""))
    if record:
        return _with_the_journal(db, outcome, Record(db, record), period)
    return outcome


def _created(memory: Memory) -> float:
    return memory.created_at


def _with_the_journal(db: Database, outcome: SessionOutcome, record: Record, period: Period) -> SessionOutcome:
    every = turns.of_record(db, record.id)
    within = [turn for turn in every if turn.at < period.ended and max(turn.at, turn.answered_at) >= period.began]
    edits = facts.between(db, record.id, FactKind.EDIT, period.began, period.ended)
    requests = [turn.request for turn in within if not conversation.names_no_work(turn.request)]
    if within:
        worked_at = max((fact.at for fact in edits), default=0)
        telling = [turn for turn in within if turn.request in requests or turn.at <= worked_at]
        last = (telling or within)[-1]
        if outcome.memory.kind != "summary" or last.at > outcome.at:
            outcome = outcome._replace(at=within[-1].at, answer=last.answer, ending=record_text.how_it_stopped(last))
    edited = list(dict.fromkeys(fact.text for fact in edits))
    commits = commits_in(facts.between(db, record.id, FactKind.COMMIT, period.began, period.ended))
    return outcome._replace(requests=requests, edited=edited, commits=commits)


def lines(outcome: SessionOutcome) -> list[str]:
    """To go under the memory's title."""
    requests = [one_line(request, _LONGEST_REQUEST) for request in outcome.requests if request != outcome.memory.title]
    said = {
        "Asked": joined_within(requests, _LONGEST_OUTCOME, separator="; "),
        "Accomplished": both_ends(" ".join(outcome.accomplished.split()), 2 * _LONGEST_OUTCOME),
        "Next steps, as of then": one_line(outcome.next_steps, _LONGEST_OUTCOME),
        "Last answer": both_ends(" ".join(outcome.answer.split()), _LONGEST_OUTCOME),
        "Edited": "" if outcome.commits else joined_within(list(outcome.edited), _LONGEST_REQUEST),
        "Committed": joined_within(list(map(record_text.commit, outcome.commits)), _ROOM_FOR_COMMITS, separator="; "),
    }
    return [*(f"{label}: {text}" for label, text in said.items() if text), *filter(None, [outcome.ending])]
