"""The open work that is not quoted. A list has its steps, constraints and discoveries while there is room."""

from engram_hooks.briefing import repository_lines, summary_lines, work_lines
from engram_hooks.briefing.budget import Section
from engram_hooks.briefing.overview import Overview, WorkItem
from engram_hooks.protocol.text import escaped, one_line, units
from engram_hooks.store.database import Database
from engram_hooks.work import threads
from engram_hooks.work.evidence import Evidence
from engram_hooks.work.threads import Work

_HEADING = "\nOpen work:"
_SHARE_OF_THE_REST = 0.3
_MOST_IN_FULL = 4
_MOST_STEPS = 12
_LONGEST_STEP = 200
_LINES_IN_THE_BUDGET = 5  # so a step of the first list takes at most a fifth of the budget


def sections(db: Database, overview: Overview, evidence: Evidence) -> list[Section]:
    """The first list loses lines when the budget is short. Any other piece of work is kept or left out whole."""
    items, found = overview.others, []
    if items and (work := _list_in(items[0])):
        found, items = _first(db, overview, work, evidence), items[1:]
    shown = [work_lines.line(item) for item in items]
    room = db.config.briefing_budget * _SHARE_OF_THE_REST - sum(map(units, shown))
    for place, item in enumerate(items[:_MOST_IN_FULL]):
        if (work := _list_in(item)) and not work.thread.scripted:
            block = _in_full(db, overview, item, work, evidence)
            if (more := units(block) - units(shown[place])) <= room:
                shown[place], room = block, room - more
    heading = "" if found else _HEADING
    return [*found, Section(heading=heading, lines=shown, priority=2, share=_SHARE_OF_THE_REST, source="thread")]


def _list_in(item: WorkItem) -> Work | None:
    """A list whose branch is merged gets only a line."""
    work = item.work
    return work if work and threads.is_list(work) and not work.thread.merged else None


def _first(db: Database, overview: Overview, work: Work, evidence: Evidence) -> list[Section]:
    item, longest = overview.others[0], db.config.briefing_budget // _LINES_IN_THE_BUDGET
    steps = [escaped(f"  {one_line(step, longest)}") for step in threads.numbered(work.thread)]
    parts = (
        (_HEADING, [work_lines.opening(item), *steps], 1, 0.3),
        ("", list(map(escaped, summary_lines.of_list(db, work.memory, evidence, is_first=True))), 1, 0.2),
        ("", _of_git(db, overview, item, work, evidence), 1, 0.1),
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


def _in_full(db: Database, overview: Overview, item: WorkItem, work: Work, evidence: Evidence) -> str:
    steps = [f"  {one_line(step, _LONGEST_STEP)}" for step in threads.numbered(work.thread)]
    if len(steps) > _MOST_STEPS:
        steps[_MOST_STEPS:] = [f"  and {len(steps) - _MOST_STEPS} more steps"]
    lines = map(escaped, [*steps, *summary_lines.of_list(db, work.memory, evidence, is_first=False)])
    return "\n".join([work_lines.opening(item), *lines, *_of_git(db, overview, item, work, evidence)])


def _of_git(db: Database, overview: Overview, item: WorkItem, work: Work, evidence: Evidence) -> list[str]:
    is_quoted = any(each.handoff.session.id == work.session.id for each in overview.quoted)
    lines = repository_lines.of_list(db, item, work, evidence, is_quoted)
    if item is overview.others[0] and not is_quoted:
        lines += repository_lines.of_position(work.session, work.leftovers, evidence)
    return [escaped(f"  {line}") for line in lines]
