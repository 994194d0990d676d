"""Quoting what the model wrote in a summary or a compaction summary: a line for each section."""

from engram_hooks.briefing import memory_lines
from engram_hooks.project import drift
from engram_hooks.store import closings, step_lists
from engram_hooks.store.closings import ClosingState
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Compaction, Memory
from engram_hooks.text import conversation, summary_format
from engram_hooks.text.strings import joined_within, one_line
from engram_hooks.work import handoff
from engram_hooks.work.git_state import GitState

CONSTRAINTS = "Constraints, as of then"
# The sections that are shown, in order, each with its label and its room. The rest are left to mem_get_observation.
_OF_A_SUMMARY = {
    "Instructions": (CONSTRAINTS, 600),
    "Discoveries": ("Found", 600),
    "": ("It wrote", 500),
    "Accomplished": ("Done", 300),
}
_OF_THE_FIRST_LIST = _OF_A_SUMMARY | {"Relevant Files": ("Files", 250), "Ideas": ("Ideas", 250)}
_OF_A_COMPACTION = {
    "Goal": ("Goal", 400),
    "Pending Tasks": ("Pending tasks", 700),
    "Current Work": ("Current work", 400),
    "Next Steps": ("Next", 300),
} | _OF_A_SUMMARY
_LONGEST_TITLE, _LONGEST_GOAL = 100, 500
_MORE_FOR_THE_FIRST = 2.0


def of_part(db: Database, part: Memory, git_state: GitState, scale: float) -> list[str]:
    """For the session that is quoted. A list that is open is shown with the open work instead."""
    opening = f"{memory_lines.NAMES[part.kind].capitalize()} #{part.id}"
    if part.kind == "compaction":
        doubt = ", perhaps a subagent's" if part.standing == Compaction.UNCONFIRMED else ""
        return [f"{opening}{doubt}, in part and as of then…", *_sections(db, part, _OF_A_COMPACTION, git_state, scale)]
    opening = f"{opening}: {one_line(part.title, _LONGEST_TITLE)}"
    closing = closings.latest(db, part.id).get("")
    if closing and closing.state == ClosingState.CONTINUED:
        return [f"{opening} (since continued by #{closing.cause_id})"]
    if step_lists.is_open(db, part.id):
        return [opening]
    return [opening, *_sections(db, part, _OF_A_SUMMARY, git_state, scale)]


def of_list(db: Database, summary: Memory, git_state: GitState, is_first: bool) -> list[str]:
    """What goes with its steps."""
    if is_first:
        scale = _MORE_FOR_THE_FIRST * min(1.0, db.config.briefing_budget / 6000)
        lines = _sections(db, summary, _OF_THE_FIRST_LIST, git_state, scale)
        goal = one_line(handoff.sections_of(db, summary).get("Goal", ""), _LONGEST_GOAL)
        if goal not in ("", summary.title):
            lines.insert(0, f"  Goal: {goal}")
    else:
        lines = _sections(db, summary, _OF_A_SUMMARY, None, scale=0.8)
    if plan := step_lists.carried_over(db, summary, [step_lists.PLAN]).get(step_lists.PLAN):
        lines.append(f"  Plan: {conversation.plan_title(plan)} … (mem_get_observation {summary.id} has it whole)")
    return lines


def _sections(
    db: Database, part: Memory, shown: dict[str, tuple[str, int]], git_state: GitState | None, scale: float
) -> list[str]:
    """With `git_state`, a file that has changed since is marked where it is named."""
    texts, lines = handoff.sections_of(db, part), []
    drifted = git_state.drift_of(part) if git_state else {}
    for name, (label, characters) in shown.items():
        room, text = int(characters * scale), texts.get(name, "")
        found = summary_format.achievements(text) if name == "Accomplished" else summary_format.items(text)
        items = [drift.mark(one_line(item, room), drifted) for item in found]
        if items:
            joined = joined_within(items, room, separator="; ")
            lines.append(f"  {label}: {joined}{'' if joined.endswith(items[-1]) else '…'}")
    return lines
