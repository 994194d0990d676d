"""Writing memories out: JSON to import elsewhere, or Markdown to read."""

import json
import re
import time

from engram_hooks.briefing import memory_lines
from engram_hooks.files import Json
from engram_hooks.journal import record_text, whole_turns
from engram_hooks.project import aliases
from engram_hooks.protocol.text import printable
from engram_hooks.store import disabled, memories, projects, rule_news, rules, sessions, step_lists, tombstones
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory, Outdated, Revision
from engram_hooks.store.projects import Project
from engram_hooks.transfer import exclusions, formats, journal, markup, open_work
from engram_hooks.transfer.formats import written

_PLAIN_FIELDS = ("id", "uid", "type", "scope", "topic_key", "title", "content", "revision", "standing", "promoted_to")


def document(db: Database, only: Project | None) -> Json:
    """Everything, or one project with the notes that were saved from it."""
    paused = disabled.every(db)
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
        untold = rule_news.ids(db)
        found = sorted((m for project in chosen for m in memories.of_project(db, project.id)), key=lambda m: m.id)
        return {
            "format": formats.NAME,
            "version": formats.VERSION,
            "exported_at": written(now()),
            "projects": [_project(db, project, uids) for project in parents + chosen],
            "sessions": [_session(session, uids) for session in held],
            "memories": [_memory(db, memory, uids, ids) for memory in found],
            **open_work.exported(db, found),
            "rule_news": [{"rule": memory.uid} for memory in found if memory.id in untold],
            "waiting": [{"rule": memory.uid} for memory in found if memory.standing == Outdated.WAITING],
            "disabled": [{"session": id, "pauses": exclusions.exported(found)} for id, found in paused.items()],
            "erased": [{"key": key, "at": written(at)} for key, at in tombstones.every(db).items()],
        }


def _project(db: Database, project: Project, uids: dict[int, str]) -> Json:
    portable = [alias for alias in projects.aliases(db, project.id) if not alias.startswith(aliases.LOCAL)]
    item = {"uid": project.uid, "name": project.name, "aliases": portable, "off": bool(project.off)}
    item["pauses"] = exclusions.exported(projects.pauses_of(project))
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
        item["list"] = open_work.exported_list(listed)
    stored = json.loads(memory.sections)
    if memory.kind == "automatic":
        item |= journal.exported(db, memory)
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
        *map(whole_turns.worded, whole_turns.of_record(db, memory.id)),
    ]
    if memory.promoted_to:
        texts = [f"Moved to `{memory.promoted_to}`."]
    body = "\n\n".join(markup.as_markdown(text, top_heading=3) for text in texts)
    return f"{markup.as_heading(memory.title, level=2)}\n\n_{', '.join(facts)}_\n\n{body}"
