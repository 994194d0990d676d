"""Writing memories out: JSON to import elsewhere, or Markdown to read."""

import json
import re
import time

from engram_hooks.briefing import memory_lines
from engram_hooks.files import Json
from engram_hooks.journal import record_text
from engram_hooks.project import aliases
from engram_hooks.store import (
    closings,
    edits,
    facts,
    memories,
    pauses,
    projects,
    rules,
    sessions,
    step_lists,
    tombstones,
    turns,
)
from engram_hooks.store.closings import Closing
from engram_hooks.store.database import Database, now
from engram_hooks.store.edits import Edit
from engram_hooks.store.facts import Fact
from engram_hooks.store.memories import Memory, Outdated, Revision
from engram_hooks.store.pauses import OPEN, Pause
from engram_hooks.store.projects import Project
from engram_hooks.store.step_lists import StepList
from engram_hooks.store.turns import TurnRow
from engram_hooks.text.strings import printable
from engram_hooks.transfer import formats, markup
from engram_hooks.transfer.formats import written

_PLAIN_FIELDS = ("id", "uid", "type", "scope", "topic_key", "title", "content", "revision", "standing", "promoted_to")


def document(db: Database, only: Project | None) -> Json:
    """Everything, or one project with the notes that were saved from it."""
    paused = pauses.of_every_session(db)
    with db.snapshot():
        uids = {project.id: project.uid for project in projects.every(db)}
        if only:
            chosen = [only]
        else:
            chosen = sorted(projects.every(db), key=lambda project: project.id)
        parents = []
        if only and only.parent_id:
            parents = [projects.get(db, only.parent_id)]
        held = [session for project in chosen for session in sessions.of_project(db, project.id)]
        ids = {session.id for session in held}
        untold = rules.ids_with_news(db)
        found = sorted((m for project in chosen for m in memories.of_project(db, project.id)), key=lambda m: m.id)
        return {
            "format": formats.NAME,
            "version": formats.VERSION,
            "exported_at": written(now()),
            "projects": [_project(db, project, uids) for project in parents + chosen],
            "sessions": [_session(session, uids) for session in held],
            "memories": [_memory(db, memory, uids, ids) for memory in found],
            **_open_work(db, found),
            "rule_news": [{"rule": memory.uid} for memory in found if memory.id in untold],
            "waiting": [{"rule": memory.uid} for memory in found if memory.standing == Outdated.WAITING],
            "disabled": [{"session": id, "pauses": _pauses(found)} for id, found in paused.items()],
            "erased": [{"key": key, "at": written(at)} for key, at in tombstones.every(db).items()],
        }


def _project(db: Database, project: Project, uids: dict[int, str]) -> Json:
    portable = [alias for alias in projects.aliases(db, project.id) if not alias.startswith(aliases.LOCAL)]
    item = {"uid": project.uid, "name": project.name, "aliases": portable, "off": bool(project.off)}
    item["pauses"] = _pauses(projects.pauses_of(project))
    if project.parent_id:
        item |= {"parent": uids[project.parent_id], "subfolder": project.subfolder}
    return item


def _session(session: sessions.Session, uids: dict[int, str]) -> Json:
    plain = {name: getattr(session, name) for name in ("id", "host", "root", "branch", "head", "ending", "attended")}
    times = {name: written(getattr(session, name)) for name in ("started_at", "active_at")}
    if session.taken_over_at:
        times["taken_over_at"] = written(session.taken_over_at)
    if session.profile:
        plain["profile"] = session.profile
    plain["root"] = printable(session.root)
    return plain | times | {"project": uids[session.project_id], "weight": session.importance}


def _memory(db: Database, memory: Memory, uids: dict[int, str], session_ids: set[str]) -> Json:
    memory = record_text.with_content(db, memory)
    item = {name: getattr(memory, name) for name in _PLAIN_FIELDS}
    item |= {
        "root": printable(memory.root),
        "created_at": written(memory.created_at),
        "updated_at": written(memory.updated_at),
        "deleted_at": memory.deleted_at and written(memory.deleted_at),
        "project": uids[memory.project_id],
        "session": memory.session_id if memory.session_id in session_ids else None,
        "files": {printable(name): mark for name, mark in json.loads(memory.files).items()},
        "revisions": [_revision(old) for old in memories.revisions(db, memory.id)],
    }
    if memory.standing == Outdated.WAITING:  # as it came. The document lists those that wait
        item["standing"] = rules.standing_in_force(memory)
    if memory.changed_at:
        item["changed_at"] = written(memory.changed_at)
    if memory.profile:
        item["profile"] = memory.profile
    if authors := json.loads(memory.authors):
        item["authors"] = authors
    if memory.kind == "summary" and (listed := step_lists.of_summary(db, memory.id)):
        item["list"] = _step_list(listed)
    stored = json.loads(memory.sections)
    if memory.kind == "automatic":
        item |= _journal(db, memory)
    elif stored:
        item["sections"] = stored
    return item


def _revision(old: Revision) -> Json:
    parsed = {"sections": json.loads(old.sections), "authors": json.loads(old.authors)}
    return old._asdict() | parsed | {"updated_at": written(old.updated_at)}


def is_export(opening: str) -> bool:
    """Whether a file that opens like this was written by `document` or `markdown`."""
    as_json = rf'\{{\s*"format": "{formats.NAME}"'
    as_markdown = r"(# .*\n\n)+## .*\n\n_#\d+, .*_\n"
    return bool(re.match(as_json, opening) or re.match(as_markdown, opening))


def markdown(db: Database, only: Project | None) -> tuple[str, int]:
    """The live memories, newest first, and how many they are."""
    blocks, count = [], 0
    for project in [only] if only else projects.every(db):
        live = [memory for memory in memories.of_project(db, project.id) if not memory.deleted_at]
        live.sort(key=lambda memory: -memory.updated_at)
        blocks += [markup.as_heading(project.name, level=1), *(_as_markdown(db, memory) for memory in live)]
        count += len(live)
    return "\n\n".join(blocks) + "\n", count


def _as_markdown(db: Database, memory: Memory) -> str:
    facts = [
        f"#{memory.id}",
        memory_lines.label(memory),
        time.strftime("%Y-%m-%d %H:%M", time.localtime(memory.updated_at)),
    ]
    if memory.topic_key:
        facts.append(f"`{memory.topic_key.replace('`', '')}`")
    texts = [
        record_text.with_content(db, memory).content,
        *map(record_text.whole_turn, record_text.whole_turns(db, memory.id)),
    ]
    if memory.promoted_to:
        texts = [f"Moved to `{memory.promoted_to}`."]
    body = "\n\n".join(markup.as_markdown(text, top_heading=3) for text in texts)
    return f"{markup.as_heading(memory.title, level=2)}\n\n_{', '.join(facts)}_\n\n{body}"


def _pauses(found: list[Pause]) -> list[Json]:
    return [
        {"began": written(each.began), "ended": None if each.ended == OPEN else written(each.ended)} for each in found
    ]


def _journal(db: Database, record: Memory) -> Json:
    """A field that is empty is left out, but for a turn's request and answer."""
    return {
        "turns": list(map(_turn, turns.of_record(db, record.id, with_rewound=True))),
        "facts": [_row(fact) | {"at": written(fact.at)} for fact in facts.of_record(db, record.id)],
    }


def _row(row: TurnRow | Fact) -> Json:
    return {name: value for name, value in row._asdict().items() if value and name != "id"}


def _turn(turn: TurnRow) -> Json:
    item = _row(turn) | {"at": written(turn.at), "request": turn.request, "answer": turn.answer}
    if turn.answered_at:
        item["answered_at"] = written(turn.answered_at)
    if turn.remarks:
        item["remarks"] = [{"at": written(each.at), "text": each.text} for each in turn.remarks]
    return item


def _open_work(db: Database, found: list[Memory]) -> Json:
    """The document's parts, for these memories."""
    uids = {memory.id: memory.uid for memory in found}
    parts: Json = {"closings": [], "edits": []}
    for memory in (memory for memory in found if memory.kind in ("summary", "automatic")):
        for closing in closings.ever_of(db, memory.id):
            parts["closings"].append(
                _fact_of_work(memory, closing, formats.CLOSING_FIELDS) | {"cause": uids.get(closing.cause_id or 0)}
            )
        for edit in edits.of_record(db, memory.id):
            parts["edits"].append(_fact_of_work(memory, edit, formats.EDIT_FIELDS) | {"root": printable(edit.root)})
    return parts


def _fact_of_work(handoff: Memory, fact: Closing | Edit, names: tuple[str, ...]) -> Json:
    return {name: getattr(fact, name) for name in names} | {"handoff": handoff.uid, "at": written(fact.at)}


def _step_list(listed: StepList) -> Json:
    item: Json = {"at": written(listed.at), "branch": listed.branch, "plan": listed.plan, "steps": None}
    if listed.steps is not None:
        item["steps"] = [{"number": number, "text": text} for number, text in listed.steps.items()]
    return item
