"""The project's own docs: its instructions for agents, and the files that the `docs` setting names.

They outrank memory, so their lines are quoted beside it. They are only read inside the work tree, and never stored.
"""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from glob import iglob
from itertools import islice

from engram_hooks import hosts
from engram_hooks.errors import InvalidInput
from engram_hooks.files import decode
from engram_hooks.project.resolver import Workspace
from engram_hooks.store.database import Database
from engram_hooks.store.projects import Project
from engram_hooks.text import passages

MOST_FILES, MOST_BYTES = 50, 200_000  # in all
_IMPORT = r"(?<!\S)@([\w./-]+\.md)\b"  # by which an instructions file takes in another


class Docs:
    """Of one work tree, read when they are first asked for."""

    def __init__(self, db: Database, project: Project, root: str) -> None:
        self._db, self._root = db, os.path.realpath(root) if root else ""
        self._folders = list(dict.fromkeys([project.subfolder or "", ""])) if root else []
        self.unread: list[str] = []  # a sentence for each file that could not be read

    @cached_property
    def index(self) -> passages.PassageIndex:
        found, room = [], MOST_BYTES
        for path in self._paths():
            name = os.path.relpath(path, self._root).replace(os.sep, "/")
            try:
                if (size := os.path.getsize(path)) > room:
                    raise InvalidInput(f"{name} would take the docs past {MOST_BYTES // 1000} KB.")
                found += passages.of(self._db.clean(name), self._db.clean(_text_of(path, name)))
                room -= size
            except OSError as error:
                self.unread.append(f"{name} cannot be opened ({error.strerror}).")
            except InvalidInput as error:
                self.unread.append(str(error))
        return passages.PassageIndex(found)

    def _paths(self) -> list[str]:
        """Each file once, though a symlink give it two names. A symlink counts as the place that it leads to."""
        patterns = [os.path.join(folder, name) for folder in self._folders for name in hosts.INSTRUCTION_FILES]
        found = self._inside(path for pattern in patterns for path in self._matching(pattern))
        found += self._inside(imported for path in found for imported in _imported_by(path))
        if self._root:
            found += self._inside(path for pattern in self._db.config.docs for path in self._matching(pattern))
        paths = list(dict.fromkeys(found))
        if len(paths) > MOST_FILES:
            self.unread.append(f"Only the first {MOST_FILES} files of the docs are read.")
        return paths[:MOST_FILES]

    def _inside(self, paths: Iterable[str]) -> list[str]:
        found = []
        for path in islice(filter(os.path.isfile, paths), 2 * MOST_FILES):
            if (real := os.path.realpath(path)).startswith(os.path.join(self._root, "")):
                found.append(real)
            else:
                self.unread.append(f"{os.path.basename(path)} leads out of the project.")
        return found

    def _matching(self, pattern: str) -> list[str]:
        """A folder stands for the Markdown files below it."""
        if os.path.isdir(os.path.join(self._root, pattern)):
            pattern = os.path.join(pattern, "**", "*.md")
        found = islice(iglob(pattern, root_dir=self._root, recursive=True), 2 * MOST_FILES)
        return [os.path.join(self._root, name) for name in sorted(found)]

    def instructions_file(self, host: str) -> str:
        """From the work tree's root: where a rule goes unless another file is named. It need not exist yet."""
        folder = os.path.join(self._root, next(iter(self._folders), ""))
        read = [os.path.join(folder, name) for name in hosts.instruction_files_of(host)]
        chosen = next(filter(os.path.isfile, read), read[0])
        shared = os.path.join(folder, "AGENTS.md")
        if shared in _imported_by(chosen):  # often all that the file does
            chosen = shared
        return os.path.relpath(chosen, self._root or None).replace(os.sep, "/")


def docs_of(workspace: Workspace) -> Docs:
    """They are empty for a project that was only named, and so has no work tree here."""
    return Docs(workspace.db, workspace.project, workspace.checkout.root if workspace.checkout else "")


def _imported_by(path: str) -> list[str]:
    try:
        names = re.findall(_IMPORT, _text_of(path, path))
    except (OSError, InvalidInput):  # which `Docs.index` reports
        return []
    return [os.path.normpath(os.path.join(os.path.dirname(path), name)) for name in names]


def _text_of(path: str, name: str) -> str:
    with open(path, "rb") as file:
        return decode(file.read(MOST_BYTES), name)
