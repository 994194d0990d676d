import base64
import hashlib
import json
import os
import pathlib
import re
import sys
import webbrowser
from importlib import resources

import click

from engram_hooks.briefing import entries, handoff
from engram_hooks.capture import backlog
from engram_hooks.cli import terminal
from engram_hooks.files import write_atomically
from engram_hooks.project import drift, git, identity
from engram_hooks.store import erase, memories, projects, sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.values import Json


@click.command(epilog=terminal.examples("view", "view --no-open --output memory.html"))
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Where to write it.  [default: the data folder]")
@click.option("--no-open", is_flag=True, help="Only write the page.")
@click.option("--project", metavar="NAME", help="Only this project, not all of them.")
def view(output: str | None, no_open: bool, project: str | None) -> None:
    """Browse sessions and notes in one self-contained page."""
    with terminal.store() as db:
        here = projects.named(db, project) if project else identity.find(db, ".")
        if here:
            backlog.catch_up(db, here.id, 2.0)
        data = _data(db, here.id if here and project else None) | {"current": here.name if here else ""}
        path = output or erase.view_path(db.config.home)
    terminal.check_output(path)
    write_atomically(path, _page(data).encode())
    click.echo(f"Wrote {path}")
    # With no display, Python would start a text browser that cannot show the page.
    has_screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if not no_open and not (has_screen and webbrowser.open(pathlib.Path(path).resolve().as_uri())):
        click.echo("No browser could be started. Open that file in one.")


def _data(db: Database, only: int | None) -> Json:
    names = {project.id: project.name for project in projects.every(db)}
    notes: list[Json] = []
    parts: dict[str | None, list[Json]] = {}
    for memory in memories.live(db, only):
        item = _memory(db, memory) | {"project": names[memory.project_id]}
        (notes if memory.kind == "note" else parts.setdefault(memory.session_id, [])).append(item)
    timeline = [
        {
            "project": names[session.project_id],
            "branch": session.branch,
            "at": session.active_at,
            "ending": handoff.ending(session),
            "scripted": not session.attended,
            "title": found.parts[0].title,
            "next": handoff.next_steps(db, found),
            "parts": parts[session.id][::-1],
        }
        for session in sessions.with_handoffs(db, only)
        if (found := handoff.load(db, session))
    ]
    return {"at": now(), "sessions": timeline, "notes": notes}


def _memory(db: Database, memory: Memory) -> Json:
    named = memory.files != "{}" and os.path.isdir(memory.root)
    return {
        "id": memory.id,
        "label": entries.label(memory),
        "personal": memory.scope == "personal",
        "title": memory.title,
        "content": memory.content,
        "key": memory.topic_key,
        "at": memory.updated_at,
        "promoted": memory.promoted_to,
        "drift": drift.of_files(memory, git.Checkout(root=memory.root)) if named else {},
        "revisions": [vars(old) for old in memories.revisions(db, memory.id)] if memory.revision > 1 else [],
    }


def _page(data: Json) -> str:
    folder = resources.files("engram_hooks.cli") / "page"
    parts = {name: (folder / f"view.{name}").read_text(encoding="utf-8") for name in ("css", "js")}
    # The page's policy allows this script and this style, and nothing else at all.
    for name in list(parts):
        parts[f"{name}_hash"] = base64.b64encode(hashlib.sha256(parts[name].encode()).digest()).decode()
    parts["data"] = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], (folder / "view.html").read_text(encoding="utf-8"))
