"""What the briefing tells of a piece of work, or of the last session, with nothing cut to fit a budget."""

from engram_hooks.briefing import repository_lines, summary_lines
from engram_hooks.briefing.overview import WorkItem
from engram_hooks.files import Json
from engram_hooks.journal import record_text
from engram_hooks.journal.record import Record
from engram_hooks.store import step_lists
from engram_hooks.store.database import Database
from engram_hooks.text import summary_format
from engram_hooks.view import entries, journal
from engram_hooks.work import handoff
from engram_hooks.work.git_state import GitState
from engram_hooks.work.open_work import Work

_ROOM_FOR_FILES = 600  # characters
_IN_VIEW = {"Instructions": summary_lines.CONSTRAINTS, "Discoveries": "Found"}
_FOLDED = {
    "Goal": "Goal",
    "": "It wrote",
    "Accomplished": "Done",
    "Relevant Files": "Files",
    "Ideas": "Ideas",
    step_lists.PLAN: "Plan",
}


def of_list(db: Database, item: WorkItem, work: Work, git_state: GitState) -> list[Json]:
    """What goes with its steps, with the sections that carry over from the lists that it continues."""
    texts = {name: text for name, text in handoff.sections_of(db, work.memory).items() if summary_format.items(text)}
    if texts.get("Goal") == work.thread.title:
        del texts["Goal"]
    found = [entries.said(label, texts[name]) for name, label in _IN_VIEW.items() if name in texts]
    if rest := [entries.said(label, texts[name]) for name, label in _FOLDED.items() if name in texts]:
        found.append(entries.fold("The rest of its summary", rest))
    if item.handoff.record:
        found += _failures(item, item.handoff.record, git_state)
    return found + list(map(entries.plain, repository_lines.of_list(db, item, work, git_state, is_quoted=False)))


def of_session(item: WorkItem, record: Record, git_state: GitState) -> list[Json]:
    """What follows its last turn. A plan that was made in that turn is already shown there."""
    found, last_at, summarised_at = [], record.last_turn.at, item.handoff.summarised_at
    if record.plan and record.plan.at < last_at and record.has_unstarted_plan(summarised_at):
        found.append(journal.plan(record.plan))
    if tasks := record_text.tasks(record.open_tasks(summarised_at)):
        found.append(entries.plain(f"Open tasks: {'; '.join(tasks)}"))
    found += _failures(item, record, git_state)
    return found + list(map(entries.plain, repository_lines.of_session(item, record, git_state, _ROOM_FOR_FILES)))


def _failures(item: WorkItem, record: Record, git_state: GitState) -> list[Json]:
    failing = record.failing()
    has_moved_on = bool(failing) and repository_lines.has_moved_on(item, record, git_state)
    return [entries.failure(record_text.check(record, check, has_moved_on)) for check in reversed(failing)]
