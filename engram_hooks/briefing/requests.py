"""What the person asked for in one piece of work: the request that set the task, and then the corrections."""

from engram_hooks.protocol import record_text, replies, sentences
from engram_hooks.protocol.text import both_ends
from engram_hooks.store import step_lists, turns
from engram_hooks.store.database import Database
from engram_hooks.store.turns import Turn
from engram_hooks.work.handoff import Handoff

_LONGEST_FIRST, _LONGEST_LATER, _LONGEST_QUESTION = 700, 400, 160
_ROOM_FOR_LATER = 1100
_FIRST_READ, _LAST_READ = 10, 40  # of a session's turns


def before_the_latest(db: Database, lead: Handoff, latest: str, longest: int) -> list[str]:
    """The request `latest` is left out, since it gets a line of its own."""
    asked = _of_its_latest_work(db, lead.record_memory.id, lead) if lead.record_memory else []
    if asked and asked[-1][0].request == latest:
        asked.pop()
    telling = [(turn, question) for turn, question in asked if question or not replies.names_no_work(turn.request)]
    if not telling:
        return []
    first, *later = telling
    lines = [f"Asked: {_quoted(*first, min(_LONGEST_FIRST, longest))}"]
    kept = _that_fit([f"Then asked: {_quoted(*each, min(_LONGEST_LATER, longest))}" for each in later])
    if len(kept) < len(later):
        lines.append("… (some requests are left out)")
    return lines + kept


def _of_its_latest_work(db: Database, record_id: int, lead: Handoff) -> list[tuple[Turn, str]]:
    """Each turn with the question that it answers, if it is such as "yes"."""
    last_at = turns.last_at(db, record_id)
    earlier = [each for each in step_lists.of_session(db, lead.session.id) if each.at < last_at]
    finished_at = max((each.at for each in earlier if each.steps == {}), default=0)
    # A commit ends a piece of work, unless a summary says that there is more to it.
    began = 0 if earlier and earlier[-1].steps else lead.record.piece_began
    found = turns.ends_of(db, record_id, began, finished_at, _FIRST_READ, _LAST_READ)
    answers = {turn.number: turn.answer for turn in found}
    if found and found[0].number > 1:
        answers[found[0].number - 1] = turns.answer_of(db, record_id, found[0].number - 1)
    return [
        (turn, _question_answered(turn.request, answers.get(turn.number - 1, ""))) for turn in found if turn.request
    ]


def _question_answered(request: str, answer: str) -> str:
    part = replies.replied_to(request, answer)
    if part and not answer.rstrip().endswith(part[-20:]):  # the option that was chosen
        return part
    return replies.closing_question(part)


def _quoted(turn: Turn, question: str, limit: int) -> str:
    text = record_text.quoted(turn.request, limit)
    return f"{text} (to: {both_ends(question, _LONGEST_QUESTION)})" if question else text


def _that_fit(lines: list[str]) -> list[str]:
    """In their order. What the person ruled out is kept first, and then the newest."""
    room, kept = _ROOM_FOR_LATER, set()
    for place in sorted(range(len(lines)), key=lambda place: (not sentences.has_a_negation(lines[place]), -place)):
        if len(lines[place]) <= room:
            room -= len(lines[place])
            kept.add(place)
    return [lines[place] for place in sorted(kept)]
