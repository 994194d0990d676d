"""Wording a piece of work in a line: for the briefing, and for the person at the start of a session."""

from engram_hooks.briefing import memory_lines
from engram_hooks.briefing.overview import Overview, WorkItem, id_of, is_open
from engram_hooks.protocol import lists, record, replies
from engram_hooks.protocol.record import Record, Stopped
from engram_hooks.protocol.text import age, counted, escaped, joined_within, one_line
from engram_hooks.store import edits, memories, turns
from engram_hooks.store.database import Database, now
from engram_hooks.work import handoff, threads
from engram_hooks.work.evidence import Fate
from engram_hooks.work.threads import State, Work

_RUNNING = "running in another terminal"
_LONGEST_BRANCH = 60
_LONGEST_TITLE, _LONGEST_SECOND_TITLE = 70, 40
_LONGEST_STEP = 90
_LONGEST_OUTCOME = 140
_ROOM_FOR_STEPS = 280
_ROOM_FOR_FILES = 120


def title(item: WorkItem) -> str:
    if item.work and item.work.thread.state != State.DONE:
        return item.work.thread.title
    return handoff.title(item.handoff)


def _facts(item: WorkItem) -> list[str]:
    session, thread = item.handoff.session, item.work and item.work.thread
    place = thread if thread and is_open(item) else session
    facts = [one_line(place.branch, _LONGEST_BRANCH), age(now() - place.active_at)]
    if thread and thread.merged:
        facts.append(f"branch {thread.merged}")
    if item.source:
        facts.append(f"in {item.source}")
    if not session.attended:
        facts.append("scripted run")
    return list(filter(None, facts))


def header(item: WorkItem, reader: str) -> str:
    session = item.handoff.session
    named = item.work.memory if item.work and item.work.thread.id == id_of(item) else item.handoff.parts[0]
    facts = [memory_lines.NAMES[named.kind], *_facts(item)]
    if session.id == reader:
        label = "This session"
    else:
        label = "Unfinished" if is_open(item) else "Last worked on"
        facts.append(_RUNNING if item.running else handoff.ending(session))
    if item.work and not is_open(item):
        facts.append(item.work.thread.reason)
    elif item.work and item.work.thread.reason == threads.PLANNED:
        facts.append(threads.PLANNED)
    return f"{label}: #{id_of(item)} " + escaped(f"{title(item)} ({', '.join(filter(None, facts))})")


def opening(item: WorkItem) -> str:
    facts = _facts(item)
    if item.running:
        facts.append(_RUNNING)
    return f"#{id_of(item)} " + escaped(f"{one_line(title(item), _LONGEST_TITLE)} ({', '.join(facts)})")


def line(db: Database, item: WorkItem) -> str:
    if item.work and is_open(item):
        told = _what_is_left(item.work, item.handoff.record)
    else:
        told = _outcome(db, item)
    return f"{opening(item)}: {escaped(told)}".removesuffix(": ")


def _what_is_left(work: Work, found: Record) -> str:
    thread = work.thread
    steps = [one_line(step, _LONGEST_STEP) for step in threads.numbered(thread)]
    parts = [joined_within(steps, _ROOM_FOR_STEPS, separator="; ")]
    asked = one_line(found.asked, _LONGEST_STEP)
    if thread.reason == threads.CUT_OFF and asked[:_LONGEST_TITLE] not in thread.title:  # that may name earlier work
        parts.append(f'{thread.reason} in "{asked}"')
    elif thread.reason in (threads.CUT_OFF, threads.PLANNED):
        parts.append(thread.reason)
    for fate in Fate:
        if paths := [each.edit.path for each in work.leftovers if each.fate is fate]:
            parts.append(f"{fate}: {joined_within(list(dict.fromkeys(paths)), _ROOM_FOR_FILES)}")
    if (failures := record.failing(found)) and not threads.is_list(work):
        parts.append(f"{one_line(failures[-1].command, _LONGEST_STEP)} FAILED")
    return "; ".join(filter(None, parts))


def _outcome(db: Database, item: WorkItem) -> str:
    found, last = item.handoff.record, item.handoff.parts[-1]
    if item.work and item.work.thread.reason:
        return item.work.thread.reason
    if last.kind != "automatic":
        accomplished = lists.achievements(handoff.sections_of(db, last).get("Accomplished", ""))
        return one_line("; ".join(accomplished), _LONGEST_OUTCOME)
    if found.stopped and not item.running:
        return found.stopped if found.stopped == Stopped.INTERRUPTED else f"stopped {found.stopped}"
    return one_line(found.said, _LONGEST_OUTCOME)


def notice(db: Database, overview: Overview) -> str:
    """For the person, in at most two lines."""
    first = overview.first
    if first is None or first.work is None:
        return _nothing_to_pick_up(overview)
    named = f"unfinished: {_named(first, _LONGEST_TITLE)}"
    if first.source and first.handoff.session.host != overview.reader_host:
        named += f", from {first.source}"
    return f"{named}{_also_open(overview, first)}\n{_what_comes_next(db, first.work, first.handoff.record)}"


def _named(item: WorkItem, longest: int) -> str:
    return f"#{id_of(item)} {one_line(title(item), longest)}"


def _also_open(overview: Overview, first: WorkItem) -> str:
    """The second piece of work by name, and a count of the rest."""
    others = [item for item in overview.others if id_of(item) != id_of(first)]
    count = len(others) + overview.unlisted
    if not others:
        return f" ({count:,} more open)" if count else ""
    second = _named(others[0], _LONGEST_SECOND_TITLE)
    return f" (also open: {second}, and {count - 1:,} more)" if count > 1 else f" (also open: {second})"


def _what_comes_next(db: Database, work: Work, found: Record) -> str:
    steps = threads.open_steps(work.thread)
    if not steps:
        return f"Left: {one_line(_what_is_left(work, found), _LONGEST_OUTCOME)}"
    if _may_be_overtaken(db, work):
        return f"More has happened since #{work.thread.id} listed its steps."
    return f"Next: {one_line(steps[0].text, _LONGEST_STEP)}"


def _may_be_overtaken(db: Database, work: Work) -> bool:
    """Whether any edit has followed the list, or a request in its own session, which may have called a step off."""
    stored, listed_at = memories.record_of(db, work.session.id), work.thread.active_at
    later_requests = turns.requests_since(db, stored.id, listed_at) if stored else []
    return edits.any_since(db, work.memory.project_id, listed_at) or not all(map(replies.names_no_work, later_requests))


def _nothing_to_pick_up(overview: Overview) -> str:
    running = sum(item.running for item in overview.others)
    states = []
    if running:
        states.append(f"{counted(running, 'session')} running elsewhere")
    if merged := [item for item in overview.others if not item.running]:
        named = _named(merged[0], _LONGEST_SECOND_TITLE)
        more = len(merged) - 1 + overview.unlisted
        states.append(f"open, but its branch is merged or gone: {named}" + (f", and {more:,} more" if more else ""))
    state = ", ".join(states) or "no open work"
    if lead := overview.lead:
        return f"{state}. Last: #{id_of(lead)} {one_line(title(lead), _LONGEST_TITLE)}"
    return state
