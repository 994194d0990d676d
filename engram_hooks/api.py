"""The library: memory as seen from one folder. The MCP tools and the CLI are thin doors onto it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from engram_hooks import config
from engram_hooks.briefing import briefing
from engram_hooks.capture import backlog
from engram_hooks.errors import EngramError, InvalidInput, MemoryOff, StoreError
from engram_hooks.operations import saving
from engram_hooks.operations.saving import Place, Saved
from engram_hooks.project import drift, git, identity
from engram_hooks.protocol import limits, notes, sections, summaries, terms
from engram_hooks.protocol.limits import checked_session_id
from engram_hooks.search import snippets
from engram_hooks.store import erase, index, memories, projects, search, sessions, tombstones
from engram_hooks.store.database import Database, connect, new_uid, now
from engram_hooks.store.memories import Memory, Revision
from engram_hooks.store.projects import Project
from engram_hooks.values import Json, Value

__all__ = ["EngramError", "Hit", "InvalidInput", "Memory", "Saved", "Store", "StoreError"]

Path = str | os.PathLike[str]


class Hit(Value):
    """One search result."""

    memory: Memory
    snippet: str
    project: str


class Store:
    """Gives the memory of the project that `folder` belongs to.

    `home` is the data folder. `project` names another project to use instead. `session_id` ties what
    is saved to a Claude Code session. Each call opens the store and closes it again, so an instance
    can be kept for any time and used from any thread. A write has been committed when it returns.
    """

    def __init__(
        self, folder: Path = ".", *, home: Path | None = None, project: str | None = None, session_id: str | None = None
    ) -> None:
        self._folder = os.path.realpath(folder)
        self._home = os.path.abspath(home) if home else None
        self._project = project
        self._session_id = checked_session_id(session_id) if session_id else f"manual-{new_uid()[:12]}"
        self._hosted = bool(session_id)

    def save(
        self,
        title: str,
        content: str,
        *,
        type: str | None = None,
        scope: str | None = None,
        topic_key: str | None = None,
    ) -> Saved:
        """Save a note, or update the one that has this topic key, type and scope."""
        note = notes.checked_title(title), notes.checked_content(content), notes.note_type(type), notes.scope(scope)
        limits.within(limits.TITLE, "topic key", topic_key or "")
        with self._open(create=True) as (db, place):
            if self._hosted:
                place.session = self._session(db, place)
            notes.checked_title(db.clean(title))
            return saving.save_note(db, place, *note, topic_key)

    def summarise(self, content: str = "", **sections: str) -> Saved:
        """Set the session's summary, from Markdown or from `goal`, `accomplished`, `next_steps` and so on."""
        if unknown := sections.keys() - summaries.ARGUMENTS.keys():
            raise InvalidInput(f"Unknown section {min(unknown)}. Use {', '.join(summaries.ARGUMENTS)}.")
        limits.within(limits.CONTENT, "summary", summaries.compose(content, sections))
        with self._open(create=True) as (db, place):
            # One by one, so that a <private> left open takes no other section with it.
            text = summaries.compose(db.clean(content), {name: db.clean(text) for name, text in sections.items()})
            return saving.save_summary(db, place, self._session(db, place), text)

    def search(
        self,
        query: str,
        *,
        type: str | None = None,
        scope: str | None = None,
        all_projects: bool = False,
        limit: int = 10,
    ) -> list[Hit]:
        """Memories that match any word of the query, best first."""
        if not limits.within(limits.QUERY, "query", query).strip():
            raise InvalidInput("The query is empty. Give a few words, or a whole question.")
        if not 1 <= limit <= 100:
            raise InvalidInput("The limit must be from 1 to 100.")
        filters = scope and notes.scope(scope), type and notes.searched_type(type)
        with self._open() as (db, place):
            index.refresh(db)
            asked = terms.analyse(query)
            found = search.find(db, query, search.within(None if all_projects else place.project.id, *filters), limit)
            return [
                Hit(
                    memory=memory,
                    snippet=""
                    if memory.promoted_to
                    else snippets.around(sections.without_labels(memory.content, memory.kind), asked),
                    project=(
                        place.project if memory.project_id == place.project.id else projects.get(db, memory.project_id)
                    ).name,
                )
                for memory in found
            ]

    def context(self, *, scope: str | None = None) -> str:
        """The briefing that a session starting here would get."""
        scope = scope and notes.scope(scope)
        with self._open() as (db, place):
            behind = not backlog.catch_up(db, place.project.id, 2.0, besides=self._session_id)
            project = place.project
            checkout = place.checkout or git.discover(_any_folder(db, project))
            return briefing.brief(db, project, checkout, reader=self._session_id, scope=scope, behind=behind).text

    def get(self, id: int, *, deleted: bool = False) -> Memory:
        """One memory, whole. With `deleted`, even one that is deleted."""
        with self._open() as (db, _):
            return memories.get(db, id, deleted=deleted)

    def history(self, id: int) -> list[Revision]:
        """The memory's earlier texts, newest first."""
        with self._open() as (db, _):
            return memories.revisions(db, memories.get(db, id, deleted=True).id)

    def drift(self, id: int) -> dict[str, str]:
        """`changed` or `gone`, for each file that the memory names and that is no longer as it was."""
        with self._open() as (db, place):
            memory = memories.get(db, id, deleted=True)
            if memory.project_id == place.project.id and place.checkout:
                return drift.of_files(memory, place.checkout)
            return drift.of_files(memory, git.discover(memory.root)) if os.path.isdir(memory.root) else {}

    def moved_on(self, id: int) -> str:
        """For part of a handoff, a sentence on how the branch or HEAD differs now. Otherwise empty."""
        with self._open() as (db, place):
            memory = memories.get(db, id, deleted=True)
            session = sessions.find(db, memory.session_id or "")
            if session and place.checkout and memory.kind != "note" and memory.project_id == place.project.id:
                return drift.of_position(session, place.checkout)
            return ""

    def timeline(self, id: int, *, before: int = 5, after: int = 5) -> list[Memory]:
        """The memory among those saved around it, oldest first."""
        with self._open() as (db, _):
            return memories.around(db, memories.get(db, id), max(0, before), max(0, after))

    def update(
        self,
        id: int,
        *,
        title: str | None = None,
        content: str | None = None,
        type: str | None = None,
        scope: str | None = None,
        topic_key: str | None = None,
    ) -> Saved:
        """Change the given fields. Earlier text is kept as a revision; an empty `topic_key` removes the key."""
        given: Json = {
            "title": None if title is None else notes.checked_title(title),
            "content": content,
            "type": notes.note_type(type) if type else None,
            "scope": notes.scope(scope) if scope else None,
            "topic_key": topic_key and limits.within(limits.TITLE, "topic key", topic_key),
        }
        if not (changes := {name: value for name, value in given.items() if value is not None}):
            raise InvalidInput(f"Nothing to change. Pass at least one of {', '.join(given)}.")
        with self._open() as (db, place):
            return saving.update(db, place, id, changes)

    def delete(self, id: int, *, hard: bool = False) -> None:
        """Hide the memory until it is restored, or with `hard` erase it from every file for good."""
        with self._open() as (db, _):
            if hard:
                erase.several(db, [memories.get(db, id, deleted=True)])
                return
            with db.write():
                memories.change(db, memory := memories.get(db, id), deleted_at=now())
                if memory.kind == "automatic":  # what its session does next starts a new one
                    sessions.drop_record(db, memory.session_id or "")

    def restore(self, id: int) -> Memory:
        """Bring back a deleted memory. It loses its topic key if another note has taken it."""
        with self._open() as (db, _):
            return saving.restore(db, id)

    def suggest_topic_key(
        self, title: str = "", content: str = "", *, type: str | None = None
    ) -> tuple[str, Memory | None]:
        """A key for the topic, and the note that already uses it, if one does."""
        limits.within(limits.TITLE, "title", title)
        limits.within(limits.CONTENT, "content", content)
        family = notes.note_type(type)
        with self._open() as (db, place):
            content = db.clean(content)
            title = db.clean(title).strip() or notes.parts(content).get("What") or content
            where = search.within(place.project.id, type=family if type else None)
            known = search.resembling(db, title, sections.without_labels(content, "note"), where, keyed=True)
            return (known.topic_key, known) if known and known.topic_key else (notes.suggest_key(family, title), None)

    @contextmanager
    def _open(self, create: bool = False) -> Iterator[tuple[Database, Place]]:
        """Only a write makes a project of the folder: looking around must leave no trace."""
        with connect(config.load(self._home)) as db:
            session = sessions.find(db, self._session_id)
            checkout = identity.work_tree(self._folder, session.root if session else "")
            if session:
                sessions.update(db, session, tool_down=0)
                here: Project | None = projects.get(db, session.project_id)
                checkout = checkout if session.root in ("", checkout.root) else git.discover(session.root)
            else:
                here = identity.find(db, self._folder, learn=True)
            name = (self._project or "").strip().casefold()
            if name and name not in (here and here.name.casefold(), os.path.basename(checkout.root).casefold()):
                project = projects.named(db, name)
            elif create and not here:
                project = here = identity.resolve(db, self._folder)
            else:
                project = here or identity.unsaved(checkout)
            for excluded in filter(None, (here, project)):
                if excluded.off:
                    raise MemoryOff(f"Memory is off for {excluded.name}. `engram-hook on` turns it back on.")
            local = checkout if not project.id or project == here else None
            yield db, Place(project=project, checkout=local, folder=self._folder, session=session)

    def _session(self, db: Database, place: Place) -> sessions.Session:
        if place.session:
            return place.session
        if tombstones.erased_at(db, "session", self._session_id):
            self._session_id = f"manual-{new_uid()[:12]}"
        fields = {
            "root": place.checkout.root if place.checkout else "",
            "ending": "" if self._hosted else "saved by hand",
        }
        return sessions.create(db, self._session_id, place.project.id, now(), **fields)


def _any_folder(db: Database, project: Project) -> str:
    folders = projects.folders(db, project.parent_id or project.id)
    return next(filter(os.path.isdir, folders), os.devnull)
