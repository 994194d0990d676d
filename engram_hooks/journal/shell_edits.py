"""Finding the files that shell commands changed, when the host does not list them.

Git says which files differ, and a file counts only if it was modified while one of the session's
commands ran. Where git cannot say, the plain forms are read from the commands themselves.
"""

import os
import time
from collections.abc import Iterable
from typing import NamedTuple

from engram_hooks.files import listing
from engram_hooks.journal import checks, shell
from engram_hooks.journal.shell import Program
from engram_hooks.store.facts import EditedFile

_WRITING_OPTIONS = {"sed": ("-i", "--in-place", "-Ei", "-ri"), "awk": ("-i",), "find": ("-delete", "-exec")}
_GIT_EDITS = ("mv", "rm", "apply", "am", "restore", "stash")
_FIXING_OPTIONS = ("fix", "--write", "--update", "--snapshot-update", "--autocorrect")
_PLAIN = ("rm", "mv", "cp", "tee", "touch", "sed")
_OF_TOOLS = {".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", "node_modules", ".venv", ".DS_Store"}
_SLACK = 2.0  # seconds between a command and the transcript's note of it
_UNFINISHED_FOR = 10.0  # seconds. Scripts write early, and a later change may be the person's
_MOST_IN_A_FOLDER, _MOST_IN_ALL = 100, 1000  # changed files that are named one by one
_CLOCK_TICK = 0.005  # by which a file's time can trail the clock


class Run(NamedTuple):
    """A command that may have changed files."""

    text: str
    began: float
    ended: float
    named: list[EditedFile]  # what it plainly changed, by absolute path
    is_plain: bool  # it can have changed nothing else


def only_reads(program: Program) -> bool:
    if any(not path.startswith("/dev/") for path in program.writes):
        return False
    if git := shell.git_words(program):
        return git[0] not in _GIT_EDITS
    name, *rest = program.words or ["true"]
    return name in shell.READERS and not any(word.startswith(_WRITING_OPTIONS.get(name, ())) for word in rest)


def _only_checks(program: Program) -> bool:
    is_fixing = any(option in word for word in program.words for option in _FIXING_OPTIONS)
    return bool(checks.identify(program.words)[0]) and not is_fixing


def run_of(programs: list[Program], cwd: str, *, turn_began: float, began: float, ended: float) -> Run | None:
    """None for a command that changes no source file."""
    writers = [program for program in programs if not (only_reads(program) or _only_checks(program))]
    if not writers:
        return None
    named = []
    for program in writers:
        for path, deleted in _named(program).items():
            path = shell.resolved(cwd, shell.resolved(program.folder, path))
            if path and not any(mark in path for mark in "$~`*?{"):
                named.append(EditedFile(path=os.path.normpath(path), at=ended, deleted=deleted))
    is_plain = all(map(_is_plain, writers))
    text = " ".join(program.text for program in writers)
    return Run(text=text, began=max(turn_began, began - _SLACK), ended=ended, named=named, is_plain=is_plain)


def unfinished_run(began: float) -> Run:
    return Run(text="", began=began, ended=min(began + _UNFINISHED_FOR, time.time()), named=[], is_plain=False)


def _words(program: Program) -> list[str]:
    return shell.git_words(program) or program.words or ["true"]


def _is_plain(program: Program) -> bool:
    name, *rest = _words(program)
    if name in ("rm", "mv"):
        return not any(mark in word for word in rest for mark in "$`*?{")
    return name in (*_PLAIN, "echo", "printf", "cat")


def _named(program: Program) -> dict[str, bool]:
    """The paths that it writes or removes, and for each whether it is removed."""
    name, *rest = _words(program)
    paths = [path for path in shell.arguments(rest) if path]
    found = dict.fromkeys(program.writes, False)
    if name == "rm" and "--cached" not in rest:
        found |= dict.fromkeys(paths, True)
    elif name in ("tee", "touch"):
        found |= dict.fromkeys(paths, False)
    elif name == "sed" and any(word.startswith(_WRITING_OPTIONS[name]) for word in rest):
        found |= dict.fromkeys(paths[max(1, rest.count("-e")) :], False)  # after the scripts
    elif name in ("mv", "cp") and len(paths) > 1:
        *sources, target = paths
        if name == "mv":
            found |= dict.fromkeys(sources, True)
        if len(sources) > 1 or target.endswith(("/", ".")):
            found |= {f"{target}/{os.path.basename(source)}": False for source in sources}
        else:
            found[target] = False
    return found


def belongs_to_a_tool(path: str) -> bool:
    return not _OF_TOOLS.isdisjoint(path.replace("\\", "/").split("/"))


def condensed(paths: list[str], root: str = "") -> list[str]:
    """A folder below `root`, with a closing slash, stands for its files if they are too many to name."""
    if len(paths) <= _MOST_IN_A_FOLDER:
        return paths
    inside = _by_folder([path for path in paths if path.startswith(root)], root)
    return [*inside, *(path for path in paths if not path.startswith(root))][:_MOST_IN_ALL]


def _by_folder(paths: list[str], folder: str) -> list[str]:
    """The paths are all in `folder`, which is never itself among the results."""
    groups: dict[str, list[str]] = {}
    for path in paths:
        groups.setdefault(path[: path.find("/", len(folder)) + 1] or path, []).append(path)
    found = []
    for child, group in groups.items():
        if len(group) > _MOST_IN_A_FOLDER and child.endswith("/") and child not in group:
            group = _by_folder(group, child)
        found += [child] if len(group) > _MOST_IN_A_FOLDER else group
    return found


def changed_by(
    runs: list[Run], named: dict[str, EditedFile], root: str, candidates: dict[str, bool]
) -> list[EditedFile]:
    """Those of git's `candidates` that the runs changed.

    Each candidate says whether it was merely modified. `named` has the runs' own paths, as git spells them.
    """
    inside, found = os.path.join(root, ""), {}
    modified = {inside + path for path, is_modified in candidates.items() if is_modified}
    for path in sorted(candidates):
        if belongs_to_a_tool(path):
            continue
        at = _modified_at(runs, inside + path)
        deleted = not (at or os.path.lexists(inside + path))
        if deleted:
            at = _deleted_at([run for run in runs if not run.is_plain], inside + path, modified)
        if not at:  # changed again since, or inside a folder that was moved or removed
            alike = (change for change in named.values() if change.deleted == deleted)
            at = next((each.at for each in alike if path == each.path or _holds(each, path)), 0.0)
        if at:
            found[path] = EditedFile(path=path, at=at, deleted=deleted)
    return [found.get(path) or _of_folder(path, root, found.values()) for path in condensed(list(found))]


def _of_folder(folder: str, root: str, changes: Iterable[EditedFile]) -> EditedFile:
    at = max(change.at for change in changes if change.path.startswith(folder))
    return EditedFile(path=folder, at=at, deleted=not os.path.isdir(os.path.join(root, folder)))


def _holds(folder: EditedFile, path: str) -> bool:
    return folder.deleted and path.startswith(f"{folder.path}/")


def _modified_at(runs: list[Run], path: str) -> float:
    """When the run that modified the file ended, or 0. Renaming a file moves only its ctime."""
    try:
        status = os.lstat(path)
    except OSError:  # gone since git looked
        return 0.0
    for run in runs:
        if run.began - _CLOCK_TICK <= status.st_mtime <= run.ended or run.began < status.st_ctime <= run.ended:
            return run.ended
    return next((run.ended for run in reversed(runs) if 0 < status.st_mtime - run.ended <= _SLACK), 0.0)


def _deleted_at(runs: list[Run], path: str, modified: set[str]) -> float:
    """A deletion leaves a time only on the folder. If a new file explains that time, the deletion may be old."""
    folder = os.path.dirname(path)
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    at = _modified_at(runs, folder)
    if not at or any(os.path.basename(path) in run.text for run in runs):
        return at
    others = (entry for entry in listing(folder) if entry not in modified and os.path.basename(entry) != ".git")
    if any(_modified_at(runs, entry) for entry in others):
        return 0.0
    return at
