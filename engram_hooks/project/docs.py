"""The project's own docs: its instructions for agents, and the files that the `docs` setting names.

They outrank memory, so their lines are quoted beside it. They are only read inside the work tree, and never stored.
"""

import os
from functools import cached_property
from glob import iglob
from itertools import islice

from engram_hooks import hosts
from engram_hooks.errors import InvalidInput
from engram_hooks.files import decode
from engram_hooks.protocol import passages, subjects
from engram_hooks.store.database import Database
from engram_hooks.store.projects import Project

MOST_FILES, MOST_BYTES = 50, 200_000  # in all


class Docs:
    """Of one work tree, read when they are first asked for."""

    def __init__(self, db: Database, project: Project, root: str) -> None:
        self._db, self._root = db, os.path.realpath(root) if root else ""
        self._folders = list(dict.fromkeys([project.subfolder or "", ""])) if root else []
        self.unread: list[str] = []  # a sentence for each file that could not be read

    @cached_property
    def index(self) -> subjects.Index:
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
        return subjects.Index(found)

    def _paths(self) -> list[str]:
        """Each file once, though a symlink give it two names. A symlink counts as the place that it leads to."""
        patterns = [os.path.join(folder, name) for folder in self._folders for name in hosts.INSTRUCTION_FILES]
        if self._root:
            patterns += self._db.config.docs
        found = (os.path.realpath(path) for pattern in patterns for path in self._matching(pattern))
        inside = (path for path in found if path.startswith(os.path.join(self._root, "")) and os.path.isfile(path))
        paths = list(dict.fromkeys(islice(inside, 2 * MOST_FILES)))
        if len(paths) > MOST_FILES:
            self.unread.append(f"Only the first {MOST_FILES} files of the docs are read.")
        return paths[:MOST_FILES]

    def _matching(self, pattern: str) -> list[str]:
        """A folder stands for the Markdown files below it."""
        if os.path.isdir(os.path.join(self._root, pattern)):
            pattern = os.path.join(pattern, "**", "*.md")
        found = islice(iglob(pattern, root_dir=self._root, recursive=True), 2 * MOST_FILES)
        return [os.path.join(self._root, name) for name in sorted(found)]

    def instructions_file(self, host: str) -> str:
        """From the work tree's root: where a rule goes unless another file is named. It need not exist yet."""
        folder, names = next(iter(self._folders), ""), hosts.instruction_files_of(host)
        present = [name for name in names if os.path.isfile(os.path.join(self._root, folder, name))]
        # One file often only points to the other, which the agents then share.
        shared = [name for name in present[1:] if self._imports(os.path.join(folder, present[0]), name)]
        return os.path.join(folder, [*shared, *present, names[0]][0]).replace(os.sep, "/")

    def _imports(self, importer: str, name: str) -> bool:
        lines = (each.text for each in self.index.passages if each.file == importer.replace(os.sep, "/"))
        return any(f"@{name}" in line or f"@./{name}" in line for line in lines)


def _text_of(path: str, name: str) -> str:
    with open(path, "rb") as file:
        return decode(file.read(MOST_BYTES), name)
