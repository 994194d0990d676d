"""Moving lasting knowledge out of memory and into a versioned file. Only a person's yes does this.

A door asks for a `Proposal`, shows it to the person, and on a yes has it carried out. The store is not
open in between.
"""

import json
import os
import re
import time
from typing import NamedTuple

from engram_hooks import config
from engram_hooks.briefing import note_lines
from engram_hooks.errors import InvalidInput
from engram_hooks.files import PRIVATE, decode, mode_of, write_atomically
from engram_hooks.journal import record_text
from engram_hooks.library import lookup, notes
from engram_hooks.project import git, identity, resolver
from engram_hooks.project.docs import docs_of
from engram_hooks.project.git_queries import GitQueries
from engram_hooks.project.resolver import Caller, Workspace
from engram_hooks.store import memories
from engram_hooks.store.connection import connect
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.text import limits, note_format, passages
from engram_hooks.text.strings import printable

_MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
LONGEST_SHOWN = 2500  # characters, by way of a dialog
_LONGEST_PATH = 1000
_HEADING_OF_RULES = "## Rules"


class Proposal(NamedTuple):
    """What a promotion would write."""

    id: int
    text: str  # exactly what would be appended
    path: str  # of the file, with symlinks resolved
    name: str  # the file as its repository names it
    warnings: list[str]
    original: str = ""  # the memory's own text, before it was worded or given a heading
    docs: tuple[str, ...] = ()  # what the project's docs already say on its subject, quoted


def propose(memory: Memory, path: str, wording: str = "") -> Proposal:
    target = os.path.realpath(path)
    if path.endswith(("/", os.sep)) or (os.path.exists(target) and not os.path.isfile(target)):
        raise InvalidInput(f"{path} is not a file. Name a Markdown file.")
    checkout = git.discover(os.path.dirname(target))
    name, warnings = target, []
    if not checkout.git_dir:
        warnings.append(f"{name} is not in a git repository, so it is not versioned.")
    else:
        name = os.path.relpath(target, checkout.root).replace(os.sep, "/")
        if GitQueries(checkout).ignores(target):
            warnings.append(f"{name} is ignored by git, so it is not versioned.")
    if not target.lower().endswith(_MARKDOWN):
        warnings.append(f"{name} is not a Markdown file, and this text is Markdown.")
    if memory.scope == "personal":
        warnings.append("This note is personal, and your other projects will no longer be told what it says.")
    original = _markdown(memory)
    text = _under_its_own_heading(_as_markdown(wording) or original, target)
    return Proposal(id=memory.id, text=text, path=target, name=name, warnings=warnings, original=original)


def _as_markdown(wording: str) -> str:
    if not wording:
        return ""
    is_a_bare_line = "\n" not in wording and not wording.startswith(("- ", "* ", "#"))
    return f"- {wording}\n" if is_a_bare_line else f"{wording}\n"


def _under_its_own_heading(text: str, path: str) -> str:
    """A bullet would take on the sense of whatever ends the file, such as a list under "Never"."""
    if text.startswith("#") or not os.path.isfile(path):
        return text
    try:
        with open(path, "rb") as file:
            last = passages.of(path, f"{decode(file.read(), path)}\n\n{text}")[-1:]
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}. Choose another file.") from None
    is_led = any(each.lead not in ("", _HEADING_OF_RULES.lstrip("# ")) for each in last)
    return f"{_HEADING_OF_RULES}\n\n{text}" if is_led else text


def propose_in_project(workspace: Workspace, id: int, to: str | None, wording: str = "") -> Proposal:
    """With no `to`, it goes to the project's instructions file. With no `wording`, it goes as it was saved."""
    memory = lookup.get(workspace, id)
    if memory.project_id != workspace.project.id and memory.scope != "personal":
        raise InvalidInput(f"#{id} belongs to another project. Promote it from there.")
    wording = workspace.db.clean(limits.within(limits.CONTENT, "text", wording)).strip()
    proposal = propose(memory, _path_in_project(workspace, to), wording)
    return proposal._replace(docs=tuple(note_lines.docs_for_its_author(docs_of(workspace), memory)))


def _path_in_project(workspace: Workspace, to: str | None) -> str:
    """`to` starts from the session's folder. A symlink counts as the place that it leads to."""
    if workspace.checkout is None:
        raise InvalidInput("A memory can be promoted only into the current project. Leave project out.")
    if to is None:
        to = os.path.join(workspace.checkout.root, docs_of(workspace).instructions_file(workspace.caller.host))
    if not (to.strip() and to.isprintable() and not to.endswith("/") and len(to) <= _LONGEST_PATH):
        raise InvalidInput("Name the file by its path in the project, such as docs/decisions.md.")
    root, start = workspace.checkout.root, os.path.realpath(workspace.caller.folder)
    if git.discover(start).root != root:  # the session has moved since it started
        start = root
    path = os.path.realpath(os.path.join(start, os.path.expanduser(to)))
    if not path.startswith(os.path.join(root, "")) or ".git" in os.path.relpath(path, root).lower().split(os.sep):
        raise InvalidInput(f"The file must be inside the project, {root}, and not in .git.")
    return path


def question(proposal: Proposal) -> str:
    """On one line: Claude Code wraps such a message, but cuts each line of one that has several."""
    text = " ¶ ".join(filter(str.strip, proposal.text.splitlines()))
    parts = [f"Append this to {proposal.name}? «{text}»"]
    parts += [f"Warning: {warning}" for warning in proposal.warnings]
    parts += [f"On this subject, {line}" for line in proposal.docs]
    return printable(" ".join(parts))


def _markdown(memory: Memory) -> str:
    notes.refuse_promoted(memory)
    if memory.kind == "instruction":
        return f"- {memory.title}\n"
    if memory.type == "preference":
        return _bullet(note_format.parts(memory.content), memory.title)
    from engram_hooks.transfer import markup  # slow to import

    day = time.strftime("%Y-%m-%d", time.localtime(memory.updated_at))
    # Most programs would run the labelled lines together into one paragraph.
    pieces = memory.content.split("```")
    pieces[::2] = [re.sub(r"\n+(?=\*\*[^\W\d_][^*\n]{0,20}\*\*)", "\n\n", prose) for prose in pieces[::2]]
    body = markup.as_markdown("```".join(pieces), top_heading=3)
    return f"{markup.as_heading(memory.title, level=2)}\n\n_{memory.type.capitalize()}, {day}_\n\n{body}\n"


def _bullet(parts: dict[str, str], title: str) -> str:
    """Where a preference applies is part of the rule."""
    rule = parts.get("What") or title
    if details := [f"{name}: {parts[name]}" for name in ("Why", "Where", "Learned") if parts.get(name)]:
        rule += f" ({'; '.join(details)})"
    return f"- {' '.join(rule.split())}\n"


def carry_out(db: Database, proposal: Proposal) -> Memory:
    """Append the text to the file, in the file's encoding and line endings."""
    with db.write():
        memory = record_text.with_content(db, memories.get(db, proposal.id))
        if _markdown(memory) != proposal.original or os.path.realpath(proposal.path) != proposal.path:
            raise InvalidInput(f"#{memory.id} or the file's place changed after it was shown. Nothing was written.")
        try:
            _append(proposal.path, proposal.text)
        except OSError as error:
            raise InvalidInput(f"Cannot write {proposal.name}: {error.strerror}. Choose another file.") from None
        place = proposal.name if _is_only_seen_there(db, memory, proposal) else proposal.path
        return memories.change(db, memory, promoted_to=place)


def _is_only_seen_there(db: Database, memory: Memory, proposal: Proposal) -> bool:
    """Whether the file is in the one project that sees the memory, where the file's short name is enough."""
    project = identity.find(db, os.path.dirname(proposal.path))
    return memory.scope != "personal" and project is not None and memory.project_id in (project.id, project.parent_id)


def _append(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "a+b") as file:  # creates it, with the usual permissions
        file.seek(0)
        data = file.read()
    old = decode(data, path)
    newline = "\r\n" if "\r\n" in old else "\n"
    continues_a_list = text.startswith("- ") and old.rstrip().rpartition("\n")[2].startswith("- ")
    gap = newline if continues_a_list else newline * 2
    while old and not old.endswith(gap):
        old += newline
    new = old + text.replace("\n", newline)
    write_atomically(path, new.encode(json.detect_encoding(data)), mode=mode_of(path, default=PRIVATE))


def propose_anywhere(id: int, path: str | None) -> Proposal:
    """For the command line, where the person may name any file."""
    with connect(config.load()) as db:
        if path is None:
            return propose_in_project(resolver.resolve(db, Caller(folder=".")), id, None)
        return propose(record_text.with_content(db, memories.get(db, id)), path)


def accept(proposal: Proposal) -> None:
    with connect(config.load()) as db:
        carry_out(db, proposal)
