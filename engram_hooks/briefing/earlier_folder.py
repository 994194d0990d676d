"""Offering a plain folder the memory that it may have had, before it was renamed or made anew."""

import shlex

from engram_hooks.project.git import Checkout
from engram_hooks.protocol.text import escaped
from engram_hooks.store import profiles, projects
from engram_hooks.store.database import Database
from engram_hooks.store.projects import Project


def offer(db: Database, project: Project, checkout: Checkout) -> str:
    """Empty unless this folder may be that of a project whose own has gone."""
    if checkout.git_dir or projects.has_memories(db, project.id):
        return ""
    from engram_hooks.project import missing

    orphan = missing.orphan_for(db, checkout.root)
    if orphan is None or profiles.is_anothers(db, orphan.id):
        return ""
    command = shlex.join(["engram-hook", "projects", "merge", orphan.name, project.name])
    if checkout.root in projects.folders(db, orphan.id):
        return escaped(
            f"This folder has none of the files that {orphan.name} had here. `{command}` brings that memory over."
        )
    return escaped(f"If this folder used to be {orphan.name}, `{command}` brings its memory here.")
