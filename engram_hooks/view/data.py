"""What the page shows.

Notes and summaries are written as Markdown, and go under `html`. What a transcript held goes as plain text.
"""

import os
import shlex

from engram_hooks.briefing import memory_lines
from engram_hooks.files import Json
from engram_hooks.journal import record, record_text
from engram_hooks.journal.record import Record
from engram_hooks.library import lookup, threads
from engram_hooks.project import drift, resolver
from engram_hooks.project.git import Checkout
from engram_hooks.project.resolver import Caller
from engram_hooks.store import closings, memories, projects, rules, sessions, step_lists
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory, Outdated, RuleSource
from engram_hooks.text import note_format
from engram_hooks.text.terms import STOP_WORDS
from engram_hooks.transfer.markup import as_html
from engram_hooks.work import handoff
from engram_hooks.work.git_state import EditState
from engram_hooks.work.open_work import OpenWork, State, Work

_LONGEST_QUOTED = 300
_SCRIPTED = "set by a scripted run"


def gather(db: Database, name: str | None) -> Json:
    """Of every project, unless one is named."""
    here = resolver.named_or_here(db, name)
    only = here if name else None
    chosen = threads.by_project(db, Caller(folder="."), [only] if only else projects.every(db))
    with db.snapshot():
        names = {project.id: project.name for project in projects.every(db)}
        live = memories.live(db, only.id if only else None)
        withdrawn = [rule for each in chosen for rule in rules.withdrawn(db, each.project.id)]
        every_rule = {rule.id: rule for rule in [*filter(rules.is_rule, live), *withdrawn]}.values()
        shown_rules = [_rule(db, rule, names[rule.project_id]) for rule in every_rule]
        found = {
            "threads": [_thread(db, each, work) for each, works in threads.in_order(db, chosen) for work in works],
            "rules": [rule for rule in shown_rules if not rule["ended"]],
            "former": [rule for rule in shown_rules if rule["ended"]],
            "sessions": sorted((one for each in chosen for one in _sessions(db, each)), key=lambda one: -one["at"]),
            "notes": [
                _memory(db, memory) | {"project": names[memory.project_id]}
                for memory in live
                if memory.kind == "note" and not rules.is_rule(memory)
            ],
        }
    return found | {"at": now(), "current": here.name if here else "", "stop_words": sorted(STOP_WORDS)}


def _done(id: int, project: str, *flags: str) -> str:
    """The arguments of a command that works from any folder."""
    return shlex.join(["done", str(id), *flags, f"--project={project}"])


def _thread(db: Database, open_work: OpenWork, work: Work) -> Json:
    thread = work.thread
    ids = [thread.id, *(each.memory_id for each in closings.continued_by(db, thread.id))]
    item = {name: getattr(thread, name) for name in ("title", "project", "branch", "scripted", "running", "files")}
    item |= {"ids": ids, "at": thread.active_at, "session": lookup.short_id(db, thread.session_id)}
    item["reason"] = f"branch {thread.merged}" if thread.merged else thread.reason
    item["host"] = handoff.host_title(work.session)
    item["steps"] = [_step(step.number, step.text, step.state, step.reason) for step in thread.steps]
    item["command"] = _done(thread.id, thread.project)
    item["files_are"] = "Changed" if any(each.fate is EditState.UNSEEN for each in work.leftovers) else "Not committed"
    item["lines"], item["failures"] = [], []
    found = record.of_session(db, work.session.id) if work is open_work.of_session(work.session.id) else None
    if found and not work.is_list:
        item["lines"] = record_text.last_turn(found, _LONGEST_QUOTED)
    if found and (failing := found.failing()):
        evidence = open_work.evidence
        has_moved_on = bool(evidence.drift_of(found.memory) or drift.of_position(work.session, evidence.here.checkout))
        item["failures"] = [
            line for check in reversed(failing) for line in record_text.check(found, check, has_moved_on)
        ]
    return item


def _step(number: int, text: str, state: str, reason: str) -> Json:
    return {"number": number, "html": as_html(text), "state": state, "reason": reason}


def _rule(db: Database, rule: Memory, project: str) -> Json:
    ended = _why_it_ended(db, rule)
    item = _memory(db, rule) | {"project": project, "ended": ended, "typed": rule.standing == RuleSource.TYPED}
    item["title"] = note_format.gist(rule.title, rule.content)
    if not ended:
        item["command"] = _done(rule.id, project)
    elif not rule.promoted_to and ended != _SCRIPTED:
        item["command"] = _done(rule.id, project, "--undo")
    return item


def _why_it_ended(db: Database, rule: Memory) -> str:
    """Empty for a rule that is in force."""
    if rules.is_in_force(db, rule):
        return ""
    if rule.deleted_at:
        return "withdrawn"
    if rule.promoted_to:
        return f"moved to {rule.promoted_to}"
    if rule.standing == Outdated.PAST:
        return "rewound"
    if rule.standing == Outdated.WAITING:
        return "imported, and waiting for your yes"
    if rule.standing == Outdated.SUPERSEDED:
        return "superseded"
    return _SCRIPTED


def _sessions(db: Database, open_work: OpenWork) -> list[Json]:
    return [
        {
            "ids": [part.id for part in parts],
            "project": open_work.project.name,
            "session": lookup.short_id(db, session.id),
            "host": handoff.host_title(session),
            "branch": session.branch,
            "at": session.active_at,
            "ending": handoff.ending(session),
            "stopped": found.record.last_turn.stopped if found.record and found.record.memory in found.parts else "",
            "scripted": not session.attended,
            "title": handoff.title(found),
            "steps": _steps_of(db, open_work, session.id),
            "parts": [_memory(db, part) for part in parts],
        }
        for session in sessions.with_handoffs(db, open_work.project.id)
        if (found := handoff.load(db, session)) and (parts := handoff.every_part(db, session))
    ]


def _steps_of(db: Database, open_work: OpenWork, session_id: str) -> list[Json]:
    """The steps of the session's latest list, each as it stands now."""
    listed = [each for each in step_lists.of_session(db, session_id) if each.steps]
    work = open_work.at(listed[-1].memory_id) if listed else None
    if work is None:
        return []
    found = []
    for step in work.thread.steps:
        if step.state == State.DONE:
            found.append(_step(step.number, step.text, step.state, step.reason))
        elif step.state == State.ASIDE:
            found.append(_step(step.number, step.text, step.state, work.thread.reason))
        else:  # closing a list leaves its steps as they were
            found.append(_step(step.number, step.text, work.thread.state, work.thread.reason))
    return found


def _memory(db: Database, memory: Memory) -> Json:
    names_files = memory.files != "{}" and os.path.isdir(memory.root)
    is_markdown = memory.kind not in ("instruction", "automatic") and not memory.promoted_to
    item = {
        "ids": [memory.id],
        "label": memory_lines.label(memory),
        "personal": memory.scope == "personal",
        "title": memory.title,
        "html": as_html(memory.content) if is_markdown else "",
        "key": memory.topic_key,
        "at": memory.updated_at,
        "promoted": memory.promoted_to,
        "drift": drift.of_files(memory, Checkout(root=memory.root)) if names_files else {},
        "revisions": [
            {"number": old.revision, "at": old.updated_at, "title": old.title, "html": as_html(old.content)}
            for old in memories.revisions(db, memory.id)
        ],
    }
    if memory.kind == "automatic":
        item["sections"] = _sections(db, memory)
    return item


def _sections(db: Database, stored: Memory) -> list[Json]:
    """Of an automatic record. Its turns have the requests and the answers whole, so the rest need not repeat them."""
    found = record_text.by_section(Record(db, stored))
    if not Record(db, stored).last_turn.stopped:
        del found["Where it stopped"]
    sections: list[Json] = [{"title": name, "lines": lines} for name, lines in found.items() if lines]
    for turn in record_text.whole_turns(db, stored.id):
        lines = [*(f"Ran: {command}" for command in turn.commands), turn.answer]
        sections.append({"title": f"Turn {turn.number}", "request": turn.request, "lines": lines})
    return sections
