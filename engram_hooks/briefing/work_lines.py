"""Wording a piece of work in a line: for the briefing, and for the person at the start of a session."""

from engram_hooks.briefing import memory_lines
from engram_hooks.briefing.overview import Overview, WorkItem, is_open
from engram_hooks.protocol import lists, record
from engram_hooks.protocol.record import Stopped
from engram_hooks.protocol.text import age, counted, escaped, joined_within, one_line
from engram_hooks.store.database import Database, now
from engram_hooks.work import handoff, threads
from engram_hooks.work.evidence import Fate
from engram_hooks.work.threads import Work

_RUNNING = "running in another terminal"
_LONGEST_BRANCH = 60
_LONGEST_TITLE = 70
_LONGEST_STEP = 90
_LONGEST_OUTCOME = 140
_ROOM_FOR_STEPS = 280
_ROOM_FOR_FILES = 120


def id_of(item: WorkItem) -> int:
    return item.handoff.parts[0].id


def title(item: WorkItem) -> str:
    if item.work:
        return item.work.thread.title
    return handoff.title(item.handoff)


def _facts(item: WorkItem) -> list[str]:
    session, thread = item.handoff.session, item.work and item.work.thread
    facts = [one_line(thread.branch if thread else session.branch, _LONGEST_BRANCH), age(now() - session.active_at)]
    if thread and thread.merged:
        facts.append(f"branch {thread.merged}")
    if item.source:
        facts.append(f"in {item.source}")
    if not session.attended:
        facts.append("scripted run")
    return list(filter(None, facts))


def header(item: WorkItem, reader: str) -> str:
    session = item.handoff.session
    facts = [memory_lines.NAMES[item.handoff.parts[0].kind], *_facts(item)]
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


def line(db: Database, item: WorkItem) -> str:
    facts = _facts(item)
    if item.running:
        facts.append(_RUNNING)
    if item.work and is_open(item):
        told = _what_is_left(item.work)
    else:
        told = _outcome(db, item)
    text = f"{one_line(title(item), _LONGEST_TITLE)} ({', '.join(facts)}): {told}"
    return f"#{id_of(item)} " + escaped(text.removesuffix(": "))


def _what_is_left(work: Work) -> str:
    thread, found = work.thread, work.handoff
    steps = [f"{step.number}. {one_line(step.text, _LONGEST_STEP)}" for step in threads.open_steps(thread)]
    parts = [joined_within(steps, _ROOM_FOR_STEPS, separator=" ")]
    asked = one_line(found.record.asked, _LONGEST_STEP)
    if thread.reason == threads.CUT_OFF and asked[:_LONGEST_TITLE] not in thread.title:  # that may name earlier work
        parts.append(f'{thread.reason} in "{asked}"')
    elif thread.reason in (threads.CUT_OFF, threads.PLANNED):
        parts.append(thread.reason)
    for fate in Fate:
        if paths := [each.edit.path for each in work.leftovers if each.fate is fate]:
            parts.append(f"{fate}: {joined_within(list(dict.fromkeys(paths)), _ROOM_FOR_FILES)}")
    if failures := [check for check in record.failing(found.record) if check.at > work.folded.summarised_at]:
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


def notice(overview: Overview) -> str:
    """For the person, in at most two lines."""
    first = overview.first
    if first is None or first.work is None:
        return _nothing_to_pick_up(overview)
    opening = f"unfinished: #{id_of(first)} {one_line(title(first), _LONGEST_TITLE)}"
    if first.source and first.handoff.session.host != overview.reader_host:
        opening += f", from {first.source}"
    if more := sum(item is not first for item in overview.others) + overview.unlisted:
        opening += f" ({more:,} more open)"
    if steps := threads.open_steps(first.work.thread):
        return f"{opening}\nNext: {one_line(steps[0].text, _LONGEST_STEP)}"
    return f"{opening}\nLeft: {one_line(_what_is_left(first.work), _LONGEST_OUTCOME)}"


def _nothing_to_pick_up(overview: Overview) -> str:
    running = sum(item.running for item in overview.others)
    states = []
    if running:
        states.append(f"{counted(running, 'session')} running elsewhere")
    if quiet := len(overview.others) - running + overview.unlisted:
        states.append(f"only merged or long untouched work is open ({quiet:,})")
    state = ", ".join(states) or "no open work"
    if lead := overview.lead:
        return f"{state}. Last: #{id_of(lead)} {one_line(title(lead), _LONGEST_TITLE)}"
    return state
