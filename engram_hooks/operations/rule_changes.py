"""Withdrawing a rule and bringing it back, and noting each change that the person has yet to hear of."""

from collections.abc import Iterator
from contextlib import contextmanager

from engram_hooks.errors import InvalidInput
from engram_hooks.operations import corrections, lookup, note_saving
from engram_hooks.project.resolver import Workspace
from engram_hooks.store import memories, projects, rules
from engram_hooks.store.database import now
from engram_hooks.store.memories import Memory, Outdated


@contextmanager
def noted(workspace: Workspace, memory: Memory) -> Iterator[None]:
    """Around a change to any memory. It is news if it sets, rewords or withdraws a rule."""

    def as_a_rule(memory: Memory) -> str:
        return rules.text(memory) if rules.is_in_force(workspace.db, memory) else ""

    before = as_a_rule(memory)
    yield
    if as_a_rule(memories.get(workspace.db, memory.id, deleted=True)) != before:
        note_saving.tell_the_person(workspace, memory)


def withdraw(workspace: Workspace, id: int) -> Memory:
    rule = _rule(workspace, id)
    if not rule.deleted_at:
        with noted(workspace, rule):
            rule = memories.change(workspace.db, rule, deleted_at=now())
    return rule


def bring_back(workspace: Workspace, id: int) -> Memory:
    db, rule = workspace.db, _rule(workspace, id)
    if rules.is_in_force(db, rule):
        return rule
    if rule.deleted_at:
        rule = corrections.restore(db, id)
    if rule.standing == Outdated.WAITING:  # it keeps its date, by which the newer of two rules wins
        rule = memories.change(db, rule, standing=rules.standing_in_force(rule))
    else:
        rule = memories.change(db, rule, standing=rules.standing_in_force(rule), updated_at=now())
    if not rules.is_in_force(db, rule):
        raise InvalidInput(f"#{id} comes from a scripted run, which sets no rule. Save it again as a preference.")
    note_saving.tell_the_person(workspace, rule)
    return rule


def _rule(workspace: Workspace, id: int) -> Memory:
    memory = lookup.get(workspace, id, deleted=True)
    if not rules.is_rule(memory):
        raise InvalidInput(f"#{id} is not a rule. `engram-hook list` shows which are.")
    if memory.project_id != workspace.project.id and memory.scope != "personal":
        raise InvalidInput(f"#{id} belongs to another project, {projects.get(workspace.db, memory.project_id).name}.")
    note_saving.refuse_promoted(memory)
    return memory
