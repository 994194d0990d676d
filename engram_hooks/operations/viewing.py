"""The data of the view, and writing its page. Under a key that ends in `html` is stored text that has been rendered."""

import os
from collections.abc import Callable

from engram_hooks import config
from engram_hooks.briefing import entries
from engram_hooks.files import private_opener
from engram_hooks.operations import browsing, context, open_threads, reading
from engram_hooks.project import drift, git, resolver
from engram_hooks.project.git import Checkout
from engram_hooks.protocol import record, record_text, terms
from engram_hooks.store import erase, memories, projects, rules, sessions, step_lists, turns
from engram_hooks.store.closings import State
from engram_hooks.store.connection import connect
from engram_hooks.store.database import Database, now
from engram_hooks.store.folder import view_path
from engram_hooks.store.memories import Memory, Standing
from engram_hooks.store.projects import Project
from engram_hooks.transfer.markup import as_html
from engram_hooks.values import Json
from engram_hooks.work import handoff
from engram_hooks.work.open_work import OpenWork
from engram_hooks.work.threads import Work

_LONGEST_QUOTED = 300


def write(project: str | None, path: str | None, render: Callable[[Json], str]) -> str:
    """The page of every project, unless one is named. Returns where it is."""
    settings = config.load()
    if path:
        _write(path, render(reading.read(settings, lambda db: _data(db, project))))
        return path
    # An erasure removes the page in the data folder, and must not be followed by a page that was made before it.
    with connect(settings) as db:
        while True:
            erasures = erase.count(db)
            page = render(_data(db, project))
            with db.write():
                if erase.count(db) == erasures:
                    _write(view_path(settings.home), page)
                    return view_path(settings.home)


def _write(path: str, page: str) -> None:
    """In place: a temporary file that a kill left behind would keep the text where nobody looks for it."""
    with open(path, "wb", opener=private_opener) as file:
        file.write(page.encode())


def _data(db: Database, name: str | None) -> Json:
    here = resolver.named_or_here(db, name)
    only = here if name else None
    chosen = [only] if only else projects.every(db)
    checkouts = {project.id: resolver.any_checkout(db, project) for project in chosen}
    if here and not only:
        checkouts[here.id] = git.discover(".")
    for project in chosen:
        open_threads.catch_up(db, project.id, context.ON_REQUEST)
    data: Json = {"threads": [], "instructions": [], "sessions": []}
    with db.snapshot():
        for project in chosen:
            open_work = OpenWork(db, project, checkouts[project.id])
            found = {
                "threads": [_thread(db, work) for work in open_work.every() if work.thread.state == State.OPEN],
                "instructions": _instructions(db, project),
                "sessions": _sessions(db, open_work),
            }
            for kind, items in found.items():
                data[kind] += [item | {"project": project.name} for item in items]
        data["notes"] = _notes(db, only, standing_ids={item["ids"][0] for item in data["instructions"]})
    data["sessions"].sort(key=lambda session: -session["at"])
    return data | {"at": now(), "current": here.name if here else "", "stop_words": sorted(terms.STOP_WORDS)}


def _thread(db: Database, work: Work) -> Json:
    thread, found = work.thread, work.handoff
    item = {name: getattr(thread, name) for name in ("title", "branch", "scripted", "running")}
    item |= {"ids": [thread.id], "at": thread.active_at, "session": browsing.short_id(db, thread.session_id)}
    item["reason"] = f"branch {thread.merged}" if thread.merged else thread.reason
    item["host"] = handoff.host_title(found.session)
    item["steps"] = [_step(step.number, step.text, step.state, step.reason) for step in thread.steps]
    item["lines"], item["failures"] = [], []
    if found.record_memory in found.parts:  # else a summary covers the record
        item["lines"] = record_text.asked(found.record, _LONGEST_QUOTED)
        item["lines"] += record_text.ending(found.record, _LONGEST_QUOTED)
        item["failures"] = record_text.checks(record.failing(found.record))
    return item


def _step(number: int, text: str, state: str, reason: str) -> Json:
    return {"number": number, "html": as_html(text), "state": state, "reason": reason}


def _instructions(db: Database, project: Project) -> list[Json]:
    return [
        {"ids": [each.id], "title": rules.text(each), "at": each.updated_at, "typed": each.standing == Standing.TYPED}
        for each in rules.standing(db, project.id)
    ]


def _sessions(db: Database, open_work: OpenWork) -> list[Json]:
    return [
        {
            "ids": [part.id for part in parts],
            "session": browsing.short_id(db, session.id),
            "host": handoff.host_title(session),
            "branch": session.branch,
            "at": session.active_at,
            "ending": handoff.ending(session),
            "stopped": found.record.stopped if found.record_memory in found.parts else "",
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
    work = open_work.of_session(session_id) if listed else None
    if work is None:
        return []
    current = {step.text: step for step in work.thread.steps}
    found = []
    for number, text in (listed[-1].steps or {}).items():
        if text not in current:
            state, reason = str(State.ASIDE), f"replaced by #{work.thread.id}"
        elif current[text].state == State.OPEN:  # closing a thread leaves its steps as they were
            state, reason = work.thread.state, work.thread.reason
        else:
            state, reason = current[text].state, current[text].reason
        found.append(_step(number, text, state, reason))
    return found


def _notes(db: Database, only: Project | None, standing_ids: set[int]) -> list[Json]:
    """With the instructions that no longer stand."""
    names = {project.id: project.name for project in projects.every(db)}
    return [
        _memory(db, memory) | {"project": names[memory.project_id]}
        for memory in memories.live(db, only.id if only else None)
        if memory.kind == "note" or (memory.kind == "instruction" and memory.id not in standing_ids)
    ]


def _memory(db: Database, memory: Memory) -> Json:
    names_files = memory.files != "{}" and os.path.isdir(memory.root)
    earlier = memories.revisions(db, memory.id)
    return {
        "ids": [memory.id],
        "label": entries.label(memory),
        "personal": memory.scope == "personal",
        "title": memory.title,
        "html": "" if memory.kind == "instruction" or memory.promoted_to else as_html(memory.content),
        "key": memory.topic_key,
        "at": memory.updated_at,
        "promoted": memory.promoted_to,
        "drift": drift.of_files(memory, Checkout(root=memory.root)) if names_files else {},
        "revisions": [
            {"number": old.revision, "at": old.updated_at, "title": old.title, "html": as_html(old.content)}
            for old in earlier
        ],
        "turns": [
            {"number": turn.number, "request": turn.request, "html": as_html(turn.answer)}
            for turn in turns.of_record(db, memory.id)
        ],
    }
