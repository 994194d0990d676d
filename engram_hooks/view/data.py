"""What the page shows. Every text goes as it is stored, and the page lays it out."""

import os
import shlex

from engram_hooks.briefing import memory_lines
from engram_hooks.briefing.overview import Known, Overview, WorkItem
from engram_hooks.files import Json
from engram_hooks.journal import record_text
from engram_hooks.journal.record import Record
from engram_hooks.library import lookup, threads
from engram_hooks.project import drift, resolver
from engram_hooks.project.exclusion import Exclusion
from engram_hooks.project.git import Checkout
from engram_hooks.project.resolver import Caller
from engram_hooks.store import closings, memories, projects, rules, sessions, step_lists
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory, Outdated, RuleSource
from engram_hooks.text import note_format
from engram_hooks.text.terms import STOP_WORDS
from engram_hooks.view import briefed, entries, journal
from engram_hooks.work import handoff
from engram_hooks.work.handoff import Handoff
from engram_hooks.work.open_work import OpenWork, State, Work

_SCRIPTED = "set by a scripted run"


def gather(db: Database, name: str | None) -> Json:
    """Of every project, unless one is named."""
    here = resolver.named_or_here(db, name)
    only = here if name else None
    chosen = threads.by_project(db, Caller(folder="."), [only] if only else projects.every(db))
    with db.snapshot():
        # A personal memory belongs on the page of any one project, and must not bring along the project that saved it.
        names = {project.id: (only or project).name for project in projects.every(db)}
        live = memories.live(db, only.id if only else None)
        withdrawn = [rule for each in chosen for rule in rules.withdrawn(db, each.project.id)]
        every_rule = {rule.id: rule for rule in [*filter(rules.is_rule, live), *withdrawn]}.values()
        shown_rules = [_rule(db, rule, names[rule.project_id]) for rule in every_rule]
        in_order, off = threads.in_order(db, chosen), Exclusion(db)
        found = {
            "threads": [_open_thread(db, each, work) for each, works in in_order for work in works],
            "aside": [item for each in chosen if not off.hides(each.project) for item in _set_aside(db, each)],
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
    item = {name: getattr(thread, name) for name in ("title", "project", "scripted", "running")}
    item |= {"ids": ids, "at": thread.active_at, "session": lookup.short_id(db, thread.session_id)}
    item["branch"] = open_work.git_state.name_now(thread.branch)
    item["reason"] = f"branch {thread.merged}" if thread.merged else thread.reason
    item["host"] = handoff.host_title(work.session)
    item["steps"] = [_step(f"{thread.id}.{step.number}", step.text, step.state, step.reason) for step in thread.steps]
    item["command"] = _done(thread.id, thread.project)
    return item


def _set_aside(db: Database, open_work: OpenWork) -> list[Json]:
    return [_thread(db, open_work, work) for work in open_work.every() if not work.is_open]


def _open_thread(db: Database, open_work: OpenWork, work: Work) -> Json:
    shown, found = _thread(db, open_work, work), handoff.load(db, work.session)
    if found is None:
        return shown
    item = WorkItem(handoff=found, work=work, running=work.thread.running)
    if work.is_list:
        return shown | {"entries": briefed.of_list(db, item, work, open_work.git_state)}
    return shown | _quoted(item, open_work)


def _quoted(item: WorkItem, open_work: OpenWork) -> Json:
    record = item.handoff.record
    if record is None:
        return {}
    return {
        "turns": journal.latest(record, item.running),
        "entries": briefed.of_session(item, record, open_work.git_state),
    }


def _step(number: str, text: str, state: str, reason: str) -> Json:
    return {"number": number, "text": text, "state": state, "reason": reason}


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
    """The one that a briefing would quote as the last is quoted here too, unless it is among the open work."""
    last, found = Overview(db, open_work, Known(), wanted="").last, []
    for session in sessions.with_handoffs(db, open_work.project.id):
        loaded, parts = handoff.load(db, session), handoff.every_part(db, session)
        if not (loaded and parts):
            continue
        shown = _session(db, open_work, loaded, parts)
        if last and last.handoff.session.id == session.id and not (last.work and last.work.is_open):
            shown |= _quoted(last, open_work)
        found.append(shown)
    return found


def _session(db: Database, open_work: OpenWork, found: Handoff, parts: list[Memory]) -> Json:
    session, record = found.session, found.record
    is_running = handoff.is_running(db, session)
    return {
        "ids": [part.id for part in parts],
        "project": open_work.project.name,
        "session": lookup.short_id(db, session.id),
        "host": handoff.host_title(session),
        "branch": open_work.git_state.name_now(session.branch),
        "at": session.active_at,
        "ending": "running now" if is_running else handoff.ending(session),
        "stopped": record.last_turn.stopped if record and record.memory in found.parts and not is_running else "",
        "scripted": not session.attended,
        "title": handoff.title(found),
        "steps": _steps_of(db, open_work, session.id),
        "parts": [_part(db, part, is_running) for part in parts],
    }


def _steps_of(db: Database, open_work: OpenWork, session_id: str) -> list[Json]:
    """The steps of the session's latest list, each as it stands now."""
    listed = [each for each in step_lists.of_session(db, session_id) if each.steps]
    work = open_work.at(listed[-1].memory_id) if listed else None
    if work is None:
        return []
    found = []
    for step in work.thread.steps:
        number = f"{work.thread.id}.{step.number}"
        if step.state == State.DONE:
            found.append(_step(number, step.text, step.state, step.reason))
        elif step.state == State.ASIDE:
            found.append(_step(number, step.text, step.state, work.thread.reason))
        else:  # closing a list leaves its steps as they were
            found.append(_step(number, step.text, work.thread.state, work.thread.reason))
    return found


def _part(db: Database, part: Memory, is_running: bool) -> Json:
    """A record has its turns, and then the files and the commits of them all."""
    if part.kind != "automatic":
        return _memory(db, part)
    record = Record(db, part)
    totals = {
        "Changed": ", ".join(map(record_text.file, record.files)),
        "Committed": "; ".join(map(record_text.commit, record.commits)),
    }
    return _memory(db, part) | {
        "turns": journal.turns_of(record, is_running),
        "entries": [entries.plain(f"{label}: {text}") for label, text in totals.items() if text],
    }


def _memory(db: Database, memory: Memory) -> Json:
    names_files = memory.files != "{}" and os.path.isdir(memory.root)
    return {
        "ids": [memory.id],
        "label": memory_lines.label(memory),
        "personal": memory.scope == "personal",
        "title": memory.title,
        "text": "" if memory.kind == "instruction" or memory.promoted_to else memory.content,
        "key": memory.topic_key,
        "at": memory.updated_at,
        "promoted": memory.promoted_to,
        "drift": drift.of_files(memory, Checkout(root=memory.root)) if names_files else {},
        "revisions": [
            {"number": old.revision, "at": old.updated_at, "title": old.title, "text": old.content}
            for old in memories.revisions(db, memory.id)
        ],
    }
