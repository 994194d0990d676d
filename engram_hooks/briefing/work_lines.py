"""Wording open work: for the briefing, and in a line for the person at the start of a session.

A list that is not quoted has its steps, constraints and discoveries while there is room, and otherwise a line.
"""

import time

from engram_hooks.briefing import repository_lines, summary_lines
from engram_hooks.briefing.budget import Section
from engram_hooks.briefing.overview import Overview, WorkItem, id_of, is_open
from engram_hooks.journal.record import Record
from engram_hooks.store import edits, turns
from engram_hooks.store.database import Database, now
from engram_hooks.store.facts import FactKind
from engram_hooks.text import conversation
from engram_hooks.text.strings import age, counted, escaped, joined_within, one_line, units
from engram_hooks.work import handoff, open_work
from engram_hooks.work.git_state import EditState, GitState
from engram_hooks.work.open_work import State, Work

_RUNNING = "running in another terminal"
_LONGEST_BRANCH = 60
_LONGEST_TITLE, _LONGEST_SECOND_TITLE = 70, 40
_LONGEST_STEP = 90
_LONGEST_OUTCOME = 140
_ROOM_FOR_STEPS = 280
_ROOM_FOR_FILES = 120
_LONGEST_EARLIER = 80
_REQUESTS_READ = 20

_HEADING = "\nOpen work:"
_SHARE_OF_THE_REST = 0.3
_MOST_IN_FULL = 4
_MOST_STEPS = 12
_LONGEST_STEP_IN_FULL = 200
_LINES_IN_THE_BUDGET = 5  # so a step of the first list takes at most a fifth of the budget


def title(item: WorkItem) -> str:
    if item.work and item.work.thread.state != State.DONE:
        return item.work.thread.title
    return handoff.title(item.handoff)


def _labels(item: WorkItem) -> list[str]:
    session, thread = item.handoff.session, item.work and item.work.thread
    branch, active_at = item.branch, session.active_at
    if thread and is_open(item):
        branch, active_at = thread.branch, thread.active_at
    labels = [one_line(branch, _LONGEST_BRANCH), age(now() - active_at)]
    if thread and thread.merged:
        labels.append(f"branch {thread.merged}")
    return list(filter(None, labels)) + _whose(item)


def _whose(item: WorkItem) -> list[str]:
    labels = {
        f"in {item.source}": item.source,
        "scripted run": not item.handoff.session.attended,
        _RUNNING: item.running,
    }
    return [label for label, is_so in labels.items() if is_so]


def header(item: WorkItem, overview: Overview) -> str:
    """Of a session that is quoted. Its first request is quoted too, and so is not repeated as a title."""
    session, record, labels = item.handoff.session, item.handoff.record, _labels(item)
    label = "Last session" if item is overview.last else "Earlier session"
    if item.is_own:
        label = "This session"
    elif not item.running:
        labels.append(handoff.ending(session))
    if item.work and is_open(item):
        labels.insert(0, "unfinished")
    elif item.work and item.work.thread.reason:
        labels.append(item.work.thread.reason)
    named = ""
    if record is None or record.last_at(FactKind.TITLE):
        named = f"{record.memory.title if record else handoff.title(item.handoff)} "
    return f"{label}: #{id_of(item)} " + escaped(f"{named}({', '.join(filter(None, labels))})")


def dated(item: WorkItem, branch: str, git_state: GitState) -> str:
    """Of an earlier session. Its branch is named if that is not `branch`."""
    session, record, labels = item.handoff.session, item.handoff.record, _whose(item)
    if item.branch != branch:
        labels.insert(0, one_line(item.branch, _LONGEST_BRANCH))
    if item.work and item.work.thread.state != State.DONE:
        labels.append(item.work.thread.state)
    if record and record.last_at(FactKind.COMMIT):
        labels.append("committed")
    pending = git_state.pending_edits.get(record.id, []) if record else []
    if paths := [each.edit.path for each in pending if each.edit_state is EditState.UNCOMMITTED]:
        labels.append(f"uncommitted: {joined_within(paths, _ROOM_FOR_FILES)}")
    day = time.localtime(session.active_at)
    date = time.strftime(f"%a {day.tm_mday} %b{'' if day.tm_year == time.localtime(now()).tm_year else ' %Y'}", day)
    named = one_line(handoff.title(item.handoff), _LONGEST_EARLIER)
    return f"#{id_of(item)} " + escaped(f"{date}: {named} ({', '.join(filter(None, labels))})".removesuffix(" ()"))


def opening(item: WorkItem, before: str = "") -> str:
    return f"#{id_of(item)} " + escaped(f"{before}{one_line(title(item), _LONGEST_TITLE)} ({', '.join(_labels(item))})")


def line(item: WorkItem, before: str = "") -> str:
    """Of a piece of open work. `before` goes before its title."""
    told = _what_is_left(item.work, item.handoff.record) if item.work else ""
    return f"{opening(item, before)}: {escaped(told)}".removesuffix(": ")


def _what_is_left(work: Work, found: Record | None) -> str:
    thread = work.thread
    steps = [one_line(step, _LONGEST_STEP) for step in thread.numbered_steps()]
    parts = [joined_within(steps, _ROOM_FOR_STEPS, separator="; ")]
    asked = one_line(found.last_turn.request, _LONGEST_STEP) if found else ""
    if thread.reason == open_work.CUT_OFF and asked[:_LONGEST_TITLE] not in thread.title:  # that may name earlier work
        parts.append(f'{thread.reason} in "{asked}"')
    elif thread.reason in (open_work.CUT_OFF, open_work.PLANNED):
        parts.append(thread.reason)
    for edit_state in EditState:
        if paths := [each.edit.path for each in work.pending_edits if each.edit_state is edit_state]:
            parts.append(f"{edit_state}: {joined_within(list(dict.fromkeys(paths)), _ROOM_FOR_FILES)}")
    if found and not work.is_list and (failures := found.failing()):
        parts.append(f"{one_line(failures[-1].command, _LONGEST_STEP)} FAILED")
    return "; ".join(filter(None, parts))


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
    others = [item for item in overview.open if id_of(item) != id_of(first)]
    count = len(others) + overview.unseen
    if not others:
        return f" ({count:,} more open)" if count else ""
    second = _named(others[0], _LONGEST_SECOND_TITLE)
    return f" (also open: {second}, and {count - 1:,} more)" if count > 1 else f" (also open: {second})"


def _what_comes_next(db: Database, work: Work, found: Record | None) -> str:
    steps = work.thread.open_steps()
    if not steps:
        return f"Left: {one_line(_what_is_left(work, found), _LONGEST_OUTCOME)}"
    if _may_be_overtaken(db, work, found):
        return f"More has happened since #{work.thread.id} listed its steps."
    return f"Next: {one_line(steps[0].text, _LONGEST_STEP)}"


def _may_be_overtaken(db: Database, work: Work, found: Record | None) -> bool:
    """Whether any edit has followed the list, or a request in its own session, which may have called a step off."""
    listed_at = work.thread.active_at
    later = turns.first(db, found.id, _REQUESTS_READ, since=listed_at) if found else []
    return edits.any_since(db, work.memory.project_id, listed_at) or not all(
        conversation.names_no_work(turn.request) for turn in later
    )


def _nothing_to_pick_up(overview: Overview) -> str:
    running = sum(item.running for item in overview.open)
    states = []
    if running:
        states.append(f"{counted(running, 'session')} running elsewhere")
    if merged := [item for item in overview.open if not item.running]:
        named = _named(merged[0], _LONGEST_SECOND_TITLE)
        more = len(merged) - 1 + overview.unseen
        states.append(f"open, but its branch is merged or gone: {named}" + (f", and {more:,} more" if more else ""))
    state = "; ".join(states) or "no open work"
    if lead := overview.last:
        return f"{state}. Last: #{id_of(lead)} {one_line(title(lead), _LONGEST_TITLE)}"
    return state


def open_work_sections(db: Database, overview: Overview, git_state: GitState) -> list[Section]:
    """The first list loses lines when the budget is short. Any other piece of work is kept or left out whole."""
    items, found = overview.others, []
    if items and (work := _list_in(items[0])):
        found, items = _first(db, overview, work, git_state), items[1:]
    shown = [line(item) for item in items]
    room = db.config.briefing_budget * _SHARE_OF_THE_REST - sum(map(units, shown))
    for place, item in enumerate(items[:_MOST_IN_FULL]):
        if (work := _list_in(item)) and not work.thread.scripted:
            block = _in_full(db, overview, item, work, git_state)
            if (more := units(block) - units(shown[place])) <= room:
                shown[place], room = block, room - more
    heading = "" if found else _HEADING
    return [*found, Section(heading=heading, lines=shown, priority=2, share=_SHARE_OF_THE_REST, source="thread")]


def _list_in(item: WorkItem) -> Work | None:
    """A list whose branch is merged gets only a line."""
    work = item.work
    return work if work and work.is_list and not work.thread.merged else None


def _first(db: Database, overview: Overview, work: Work, git_state: GitState) -> list[Section]:
    item, longest = overview.others[0], db.config.briefing_budget // _LINES_IN_THE_BUDGET
    steps = [escaped(f"  {one_line(step, longest)}") for step in work.thread.numbered_steps()]
    parts = (
        (_HEADING, [opening(item), *steps], 1, 0.3),
        ("", list(map(escaped, summary_lines.of_list(db, work.memory, git_state, is_first=True))), 1, 0.2),
        ("", _of_git(db, overview, item, work, git_state), 1, 0.1),
    )
    return [
        Section(
            heading=heading,
            lines=lines,
            priority=priority,
            share=share,
            source=f"#{work.thread.id}",
            is_cut=any("…" in line for line in lines),
        )
        for heading, lines, priority, share in parts
    ]


def _in_full(db: Database, overview: Overview, item: WorkItem, work: Work, git_state: GitState) -> str:
    steps = [f"  {one_line(step, _LONGEST_STEP_IN_FULL)}" for step in work.thread.numbered_steps()]
    if len(steps) > _MOST_STEPS:
        steps[_MOST_STEPS:] = [f"  and {len(steps) - _MOST_STEPS} more steps"]
    lines = map(escaped, [*steps, *summary_lines.of_list(db, work.memory, git_state, is_first=False)])
    return "\n".join([opening(item), *lines, *_of_git(db, overview, item, work, git_state)])


def _of_git(db: Database, overview: Overview, item: WorkItem, work: Work, git_state: GitState) -> list[str]:
    is_quoted = any(each.handoff.session.id == work.session.id for each in overview.quoted)
    lines = repository_lines.of_list(db, item, work, git_state, is_quoted)
    if item is overview.others[0] and not is_quoted:
        lines += repository_lines.of_position(work.session, work.pending_edits, git_state)
    return [escaped(f"  {line}") for line in lines]
