"""Memory that belongs to another project, but that a session starting here should hear of."""

import json
import os
import shlex

from engram_hooks.project import git, identity
from engram_hooks.project.git import Checkout
from engram_hooks.protocol.text import DAY, age, escaped, joined_within, one_line
from engram_hooks.store import profiles, projects, sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.projects import Project
from engram_hooks.work import handoff

_LATELY = 7 * DAY
_SESSIONS_TRIED = 6
_MOST_SESSIONS = 2
_LONGEST = 160


def work_from_above(db: Database, project: Project, checkout: Checkout, since: float) -> list[str]:
    """For a submodule, or any repository inside another: the outer one's recent sessions that changed files here."""
    above = git.upwards(checkout.root)[1:2]
    if not (checkout.git_dir and above and (outer := git.discover(above[0])).git_dir):
        return []
    owner = identity.find(db, above[0])
    if owner is None or owner.id == project.id or profiles.is_anothers(db, owner.id):
        return []
    from engram_hooks.journal import backlog

    backlog.catch_up(db, owner.id, seconds=0.2)
    prefix = os.path.relpath(checkout.root, outer.root).replace(os.sep, "/") + "/"
    lines = []
    for session in sessions.with_handoffs(db, owner.id, _SESSIONS_TRIED):
        found = session.active_at > max(since, now() - _LATELY) and handoff.load(db, session)
        if not found:
            continue
        paths = [change.path for change in found.record.files] if found.record else []
        paths += [path for part in found.parts for path in json.loads(part.files)]
        if here := [path.removeprefix(prefix) for path in dict.fromkeys(paths) if path.startswith(prefix)]:
            work = f"#{found.parts[0].id} {one_line(handoff.title(found), _LONGEST)} ({age(now() - session.active_at)})"
            files = joined_within(here, _LONGEST)
            lines.append(escaped(f"From {owner.name}, which holds this one: {work} changed {files} here."))
    return lines[:_MOST_SESSIONS]


def renamed_folder(db: Database, project: Project, checkout: Checkout) -> str:
    """The offer of a project whose folder has gone, if this folder may be that one."""
    if checkout.git_dir or projects.has_memories(db, project.id):
        return ""
    from engram_hooks.project import missing

    orphan = missing.orphan_for(db, checkout.root)
    if orphan is None or profiles.is_anothers(db, orphan.id):
        return ""
    command = shlex.join(["engram-hook", "projects", "merge", orphan.name, project.name])
    return escaped(f"If this folder used to be {orphan.name}, `{command}` brings its memory here.")
