"""Wording a piece of work in a line: for the briefing, and for the person at the start of a session."""

from engram_hooks.briefing import entries, handoff, loose_ends, open_work
from engram_hooks.briefing.layout import listed
from engram_hooks.briefing.overview import Overview, WorkItem
from engram_hooks.events import Ending
from engram_hooks.protocol import lists
from engram_hooks.protocol.record import Stopped
from engram_hooks.protocol.text import age, counted, escaped, one_line
from engram_hooks.store import threads
from engram_hooks.store.database import Database, now
from engram_hooks.store.threads import State

_ENDINGS: dict[str, str] = {Ending.NONE: "ended abruptly or still open", Ending.CLOSED: "session closed"}
_RUNNING = "running in another terminal"
_LONGEST_BRANCH = 60
_LONGEST_TITLE = 70
_LONGEST_STEP = 90
_LONGEST_OUTCOME = 140
_ROOM_FOR_STEPS = 280


def id_of(work: WorkItem) -> int:
    return work.thread.id if work.thread else work.handoff.parts[0].id


def title(work: WorkItem) -> str:
    if work.thread:
        return work.thread.title
    return handoff.title(work.handoff)


def is_open(work: WorkItem) -> bool:
    return work.thread is not None and work.thread.state == State.OPEN


def _facts(work: WorkItem) -> list[str]:
    session = work.handoff.session
    facts = [
        one_line(work.thread.branch if work.thread else session.branch, _LONGEST_BRANCH),
        age(now() - session.active_at),
    ]
    if work.source:
        facts.append(f"in {work.source}")
    if not session.attended:
        facts.append("scripted run")
    return list(filter(None, facts))


def header(work: WorkItem, reader: str) -> str:
    session = work.handoff.session
    facts = [entries.NAMES[work.handoff.parts[0].kind], *_facts(work)]
    if session.id == reader:
        label = "This session"
    else:
        label = "Pick up" if is_open(work) else "Last worked on"
        facts.append(_RUNNING if work.running else _ENDINGS.get(session.ending, session.ending))
    if work.thread and work.thread.state != State.OPEN:
        facts.append(": ".join(filter(None, [work.thread.state, work.thread.reason])))
    elif work.thread and work.thread.reason == loose_ends.STASHED:
        facts.append("its changes are in the stash")
    return f"{label}: #{id_of(work)} " + escaped(f"{title(work)} ({', '.join(facts)})")


def steps(db: Database, work: WorkItem) -> list[str]:
    """For the handoff that leads."""
    if work.thread is None:  # not tracked yet
        return handoff.next_steps(db, work.handoff).split("\n")
    if work.thread.state == State.DONE:
        return []
    return [f"{step.number}. {step.text}" for step in open_work.open_steps(work.thread)]


def line(db: Database, work: WorkItem) -> str:
    facts = _facts(work)
    if work.running:
        facts.append(_RUNNING)
    told = _what_is_left(work) if is_open(work) else _outcome(db, work)
    text = f"{one_line(title(work), _LONGEST_TITLE)} ({', '.join(facts)}): {told}"
    return f"#{id_of(work)} " + escaped(text.removesuffix(": "))


def _what_is_left(work: WorkItem) -> str:
    left = open_work.open_steps(work.thread) if work.thread else []
    numbered = [f"{step.number}. {one_line(step.text, _LONGEST_STEP)}" for step in left]
    parts = [listed(numbered, _ROOM_FOR_STEPS, separator=" ")]
    if failures := loose_ends.failing(work.handoff):
        parts.append(f"{failures[-1].command} FAILED")
    elif work.thread and not work.running:
        parts.append(work.thread.reason)
        if left and work.thread.reason == loose_ends.INTERRUPTED:  # the title and the steps may be of earlier work
            parts[-1] += f' in "{one_line(work.handoff.record.asked, _LONGEST_STEP)}"'
    return "; ".join(filter(None, parts))


def _outcome(db: Database, work: WorkItem) -> str:
    found, last = work.handoff.record, work.handoff.parts[-1]
    if work.thread and work.thread.reason:
        return work.thread.reason
    if last.kind != "automatic":
        accomplished = lists.achievements(handoff.sections_of(db, last).get("Accomplished", ""))
        return one_line("; ".join(accomplished), _LONGEST_OUTCOME)
    if found.stopped and not work.running:
        return found.stopped if found.stopped == Stopped.INTERRUPTED else f"stopped {found.stopped}"
    return one_line(found.said, _LONGEST_OUTCOME)


def done_lately(overview: Overview) -> list[str]:
    items = [f"#{id_of(work)} {escaped(one_line(title(work), _LONGEST_TITLE))}" for work in overview.done]
    if items and overview.more_done:
        items.append(f"{overview.more_done} more")
    return [f"Done lately: {'; '.join(items)}"] if items else []


def set_aside(db: Database, project_id: int, since: float) -> list[str]:
    """What is set aside is only counted."""
    whole = threads.count(db, project_id, State.ASIDE) + threads.count(db, project_id, State.OPEN, until=since)
    counts = {"step": threads.count_steps_aside(db, project_id, since), "thread": whole}
    told = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    if not told:
        return []
    return [f"Set aside as probably done, unmentioned or old: {told}. `engram-hook next --all` lists them."]


def notice(overview: Overview) -> str:
    """For the person, in at most two lines."""
    lead, more = overview.lead, overview.open_besides_lead
    if lead is None or not is_open(lead) or lead.thread is None:
        running = sum(work.running for work in overview.others)
        state = "no open work"
        if running:
            state = f"{counted(running, 'session')} running elsewhere"
        if lead:
            return f"{state}. Last: #{id_of(lead)} {one_line(title(lead), _LONGEST_TITLE)}"
        return state
    first = f"picking up #{id_of(lead)} {one_line(title(lead), _LONGEST_TITLE)}"
    if lead.source and lead.handoff.session.host != overview.reader_host:
        first += f", from {lead.source}"
    if more:
        first += f" ({more:,} more open)"
    left = open_work.open_steps(lead.thread)
    if left:
        second = f"Next: {one_line(left[0].text, _LONGEST_STEP)}"
    else:
        second = f"Left: {_what_is_left(lead)}"
    return f"{first}\n{second}"
