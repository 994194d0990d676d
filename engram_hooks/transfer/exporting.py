"""Writing memories out: JSON to import elsewhere, or Markdown to read."""

import json
import time

from engram_hooks.briefing import entries
from engram_hooks.store import memories, projects, sessions, tombstones
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.projects import Project
from engram_hooks.transfer import formats
from engram_hooks.transfer.formats import written
from engram_hooks.values import Json


def document(db: Database, only: Project | None) -> Json:
    """Everything, or one project with the notes that were saved from it."""
    with db.snapshot():
        uids = {project.id: project.uid for project in projects.every(db)}
        chosen = [only] if only else sorted(projects.every(db), key=lambda project: project.id)
        parents = [projects.get(db, only.parent_id)] if only and only.parent_id else []
        held = [session for project in chosen for session in sessions.of_project(db, project.id)]
        ids = {session.id for session in held}
        found = sorted((m for project in chosen for m in memories.of_project(db, project.id)), key=lambda m: m.id)
        return {
            "format": formats.NAME,
            "version": formats.VERSION,
            "exported_at": written(now()),
            "projects": [_project(db, project, uids) for project in parents + chosen],
            "sessions": [_session(session, uids) for session in held],
            "memories": [_memory(db, memory, uids, ids) for memory in found],
            "erased": [] if only else [{"key": key, "at": written(at)} for key, at in tombstones.every(db).items()],
        }


def _project(db: Database, project: Project, uids: dict[int, str]) -> Json:
    portable = [alias for alias in projects.aliases(db, project.id) if not alias.startswith("repo:")]
    parent = {"parent": uids[project.parent_id], "subfolder": project.subfolder} if project.parent_id else {}
    return {"uid": project.uid, "name": project.name, "aliases": portable, "off": bool(project.off), **parent}


def _session(session: sessions.Session, uids: dict[int, str]) -> Json:
    plain = {name: getattr(session, name) for name in ("id", "root", "branch", "head", "weight", "ending")}
    times = {name: written(getattr(session, name)) for name in ("started_at", "active_at")}
    return plain | times | {"project": uids[session.project_id], "attended": bool(session.attended)}


def _memory(db: Database, memory: Memory, uids: dict[int, str], session_ids: set[str]) -> Json:
    names = (
        "id",
        "uid",
        "type",
        "scope",
        "topic_key",
        "title",
        "content",
        "revision",
        "standing",
        "promoted_to",
        "root",
    )
    earlier = memories.revisions(db, memory.id) if memory.revision > 1 else []
    return (
        {name: getattr(memory, name) for name in names}
        | {name: (at := getattr(memory, name)) and written(at) for name in ("created_at", "updated_at", "deleted_at")}
        | {
            "project": uids[memory.project_id],
            "session": memory.session_id if memory.session_id in session_ids else None,
        }
        | {"files": json.loads(memory.files)}
        | {"revisions": [vars(old) | {"updated_at": written(old.updated_at)} for old in earlier]}
    )


def markdown(db: Database, only: Project | None) -> tuple[str, int]:
    """The live memories, newest first, and how many they are."""
    blocks, count = [], 0
    for project in [only] if only else projects.every(db):
        blocks.append(f"# {project.name}")
        live = (memory for memory in memories.of_project(db, project.id) if not memory.deleted_at)
        for memory in sorted(live, key=lambda memory: -memory.updated_at):
            count += 1
            day = time.strftime("%Y-%m-%d %H:%M", time.localtime(memory.updated_at))
            facts = [f"#{memory.id}", entries.label(memory), day, memory.topic_key and f"`{memory.topic_key}`"]
            body = f"Moved to `{memory.promoted_to}`." if memory.promoted_to else f"\n{memory.content}"
            blocks += [
                f"## {memory.title}",
                f"_{', '.join(filter(None, facts))}_",
                body.replace("\n## ", "\n### ").strip(),
            ]
    return "\n\n".join(blocks) + "\n", count
