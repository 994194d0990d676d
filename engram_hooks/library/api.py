"""`Store`, the public API: memory as seen from one folder. The MCP tools and most commands go through it."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from engram_hooks import config, hosts
from engram_hooks.errors import EngramError, InvalidInput, MemoryOff, StoreError
from engram_hooks.files import Json
from engram_hooks.journal import checkpoint, record_text, session_secrets
from engram_hooks.journal.record_text import Turn
from engram_hooks.journal.transcript_pass import TranscriptPass
from engram_hooks.library import context, corrections, erasing, lookup, notes, promotion, search, summaries, threads
from engram_hooks.library.notes import Saved
from engram_hooks.library.promotion import Proposal
from engram_hooks.library.search import Hit
from engram_hooks.library.summaries import References
from engram_hooks.project import paths, resolver
from engram_hooks.project.resolver import Caller, Workspace
from engram_hooks.store import connection, erase, memories, rules, sessions, tombstones
from engram_hooks.store.database import Database, new_uid, now
from engram_hooks.store.memories import Memory, Revision
from engram_hooks.store.sessions import Session
from engram_hooks.text import limits, note_format, periods, summary_format
from engram_hooks.work.open_work import NextStep, Thread

__all__ = [
    "EngramError",
    "Hit",
    "InvalidInput",
    "Memory",
    "NextStep",
    "Proposal",
    "Saved",
    "Store",
    "StoreError",
    "Thread",
    "Turn",
]

Result = TypeVar("Result")

Path = str | os.PathLike[str]

_SECONDS = 10
_TAINTED = "This session has reached into a folder for which memory is off, so nothing more of it is kept."


class Store:
    """Gives the memory of the project that `folder` belongs to.

    `home` is the data folder. `project` names another project to use instead. `session_id` ties what
    is saved to an agent's session, and `host` names that agent, such as "codex". Each call opens the
    store and closes it again, so an instance can be kept for any time and used from any thread. A write
    has been committed when it returns.
    """

    def __init__(
        self,
        folder: Path = ".",
        *,
        home: Path | None = None,
        project: str | None = None,
        session_id: str | None = None,
        host: str = hosts.UNKNOWN,
    ) -> None:
        self._home = os.path.abspath(home) if home else None
        self._caller = Caller(
            folder=paths.real(os.fspath(folder)),
            project=project or "",
            session_id=limits.checked_session_id(session_id or _made_up_id()),
            by_hand=not session_id,
            host=host,
            profile=hosts.profile_of(host) if session_id else "",
        )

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
        type = note_format.note_type(type)
        note = (
            note_format.checked_title(title),
            note_format.checked_content(content, type),
            type,
            note_format.scope(scope),
        )
        limits.within(limits.TITLE, "topic key", topic_key or "")
        with self._writing(create=True) as workspace:
            return notes.save_note(workspace, *note, topic_key)

    def summarise(
        self,
        content: str = "",
        *,
        continues: Sequence[int | str] | int | str | None = None,
        closes: Sequence[int | str] | int | str = (),
        **sections: str,
    ) -> Saved:
        """Save a summary, from Markdown or from `goal`, `accomplished`, `next_steps` and so on.

        `continues` names the work that it carries on: `next_steps` replaces those steps, and each section that is not
        given carries over. `[]` is new work. Without it, only this session's own last summary can be continued.
        `closes` names other work or steps that are over.
        """
        if unknown := sections.keys() - summary_format.ARGUMENTS.keys():
            raise InvalidInput(f"Unknown section {min(unknown)}. Use {', '.join(summary_format.ARGUMENTS)}.")
        limits.within(limits.CONTENT, "summary", summary_format.compose(content, sections)[0])
        continued = None if continues is None else threads.references(continues)
        named = References(continues=continued, closes=threads.references(closes))
        with self._writing(create=True) as workspace:
            return summaries.save_summary(workspace, content, sections, named)

    def todo(self, text: str) -> Saved:
        """Open a piece of work whose one step is this text."""
        limits.within(limits.TITLE, "text", text)
        with self._writing(create=True) as workspace:
            return summaries.add_todo(workspace, text)

    def next(self, *, all: bool = False, all_projects: bool = False) -> list[Thread]:
        """The open work, in the briefing's order. With `all`, also what is set aside, and closed and replaced steps."""
        if all_projects:
            return connection.read(config.load(self._home), lambda db: threads.of_all_projects(db, self._caller, all))
        return self._read(lambda workspace: threads.of_project(workspace, with_set_aside=all))

    def done(self, id: int, step: int | None = None, *, undo: bool = False) -> Thread:
        """Close a thread, or one of its steps. With `undo`, open it again, even if it was only set aside."""
        with self._open() as workspace:
            return threads.close(workspace, id, step, undo)

    def rules(self) -> list[Memory]:
        """The rules in force, newest first."""
        return self._read(search.rules_in_force)

    def is_rule(self, id: int) -> bool:
        """Whether the memory is a rule, in force or not."""
        return self._about(id, lambda _, memory: rules.is_rule(memory))

    def withdraw(self, id: int, *, undo: bool = False) -> Memory:
        """Withdraw a rule. With `undo`, bring it back."""
        with self._open() as workspace:
            return corrections.bring_back_rule(workspace, id) if undo else corrections.withdraw_rule(workspace, id)

    def search(
        self,
        query: str = "",
        *,
        type: str | None = None,
        scope: str | None = None,
        all_projects: bool = False,
        limit: int = 10,
        since: str | None = None,
        until: str | None = None,
    ) -> list[Hit]:
        """Memories that match any word of the query, best first.

        `since` and `until` are local dates, both included, or ages such as "3d". With either and no query, it gives
        the sessions of that time, newest first, each with its outcome and commits as its snippet.
        """
        period = periods.between(since, until, now())
        if not (limits.within(limits.QUERY, "query", query).strip() or period):
            raise InvalidInput("The query is empty. Give a few words or a whole question, or else since or until.")
        if not 1 <= limit <= limits.RESULTS:
            raise InvalidInput(f"The limit must be from 1 to {limits.RESULTS}.")
        type, scope = type and note_format.searched_type(type), scope and note_format.scope(scope)
        wanted = search.Wanted(type=type, scope=scope, all_projects=all_projects, limit=limit)
        if period and not query.strip(" *"):
            return self._read(lambda workspace: search.by_date_alone(workspace, period, wanted))
        return self._read(lambda workspace: search.search(workspace, query, period, wanted))

    def context(self, *, scope: str | None = None) -> str:
        """The briefing that a session starting here would get."""
        scope = scope and note_format.scope(scope)
        return self._read(lambda workspace: context.brief(workspace, seconds=context.ON_REQUEST, scope=scope).text)

    def get(self, id: int, *, deleted: bool = False) -> Memory:
        """One memory, whole. With `deleted`, even one that is deleted."""
        return self._read(lambda workspace: lookup.get(workspace, id, deleted=deleted))

    def history(self, id: int) -> list[Revision]:
        """The memory's earlier texts, newest first."""
        return self._about(id, lambda workspace, memory: memories.revisions(workspace.db, memory.id))

    def drift(self, id: int) -> dict[str, str]:
        """`changed` or `gone`, for each file that the memory names and that is no longer as it was."""
        return self._about(id, lookup.drifted_files)

    def moved_on(self, id: int) -> str:
        """For part of a handoff, a sentence on how the branch or HEAD differs now. Otherwise empty."""
        return self._about(id, lookup.moved_on)

    def came_after(self, id: int) -> str:
        """For a memory that later work has overtaken or replaced, a few lines on that work. Otherwise empty."""
        return self._about(id, lookup.came_after)

    def resume_command(self, id: int) -> str:
        """For part of a handoff, the command that reopens its session. Empty once its transcript is gone."""
        return self._about(id, lookup.resume_command)

    def carried_over(self, id: int) -> dict[str, str]:
        """For a summary, the sections that it has from those that it continues, and its "Plan". Otherwise empty."""
        return self._about(id, lookup.carried_over)

    def turns(self, id: int) -> list[Turn]:
        """For an automatic record, each request of its session with the closing answer, oldest first."""
        return self._about(id, lambda workspace, memory: record_text.whole_turns(workspace.db, memory.id))

    def timeline(self, id: int, *, before: int = 5, after: int = 5) -> list[Memory]:
        """The memory among those saved around it, oldest first."""
        return self._read(lambda workspace: lookup.timeline(workspace, id, max(0, before), max(0, after)))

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
        changes: Json = {}
        if title is not None:
            changes["title"] = note_format.checked_title(title)
        if content is not None:
            changes["content"] = content
        if type:
            changes["type"] = note_format.note_type(type)
        if scope:
            changes["scope"] = note_format.scope(scope)
        if topic_key is not None:
            changes["topic_key"] = limits.within(limits.TITLE, "topic key", topic_key)
        if not changes:
            raise InvalidInput("Nothing to change. Pass at least one of title, content, type, scope, topic_key.")
        with self._writing() as workspace:
            memory = lookup.get(workspace, id, deleted=True)
            with corrections.noting_rule_changes(workspace, memory):
                return corrections.update(workspace, id, changes)

    def delete(self, id: int, *, hard: bool = False) -> None:
        """Hide the memory until it is restored, or with `hard` erase it and its copies for good."""
        with self._open() as workspace:
            if hard:
                erase.scrub(workspace.db)  # an earlier try may have been interrupted
                erasing.erase_memory(workspace.db, lookup.get(workspace, id, deleted=True))
            else:
                with corrections.noting_rule_changes(workspace, lookup.get(workspace, id, deleted=True)):
                    corrections.delete(workspace.db, id)

    def restore(self, id: int) -> Memory:
        """Bring back a deleted memory. It loses its topic key if another note has taken it."""
        with self._open() as workspace:
            lookup.get(workspace, id, deleted=True)
            return corrections.restore(workspace.db, id)

    def promote(
        self, id: int, to: Path | None = None, *, text: str = "", confirm: Callable[[Proposal], bool]
    ) -> Memory | None:
        """Append the memory to a file in the project, if `confirm` says that the person agrees. Otherwise None.

        The file is the project's instructions file, unless `to` names another. `text` is written in place of its own.
        """
        with self._open() as workspace:
            proposal = promotion.propose_in_project(workspace, id, None if to is None else os.fspath(to), text)
        if not confirm(proposal):
            return None
        with self._open() as workspace:
            return promotion.carry_out(workspace.db, proposal)

    def suggest_topic_key(
        self, title: str = "", content: str = "", *, type: str | None = None
    ) -> tuple[str, Memory | None]:
        """A key for the topic, and the note that already uses it, if one does."""
        limits.within(limits.TITLE, "title", title)
        limits.within(limits.CONTENT, "content", content)
        type = type and note_format.note_type(type)
        return self._read(lambda workspace: search.suggest_topic_key(workspace, title, content, type))

    def latest(self, *, type: str | None = None, all_projects: bool = False, limit: int = 50) -> list[Memory]:
        """Notes and rules, or the memories of one type, newest first."""
        type = type and note_format.searched_type(type)
        return self._read(lambda workspace: search.latest(workspace, type, all_projects, max(0, limit)))

    def _about(self, id: int, action: Callable[[Workspace, Memory], Result]) -> Result:
        return self._read(lambda workspace: action(workspace, lookup.get(workspace, id, deleted=True)))

    def _read(self, action: Callable[[Workspace], Result]) -> Result:
        return connection.read(config.load(self._home), lambda db: action(self._resolve(db, create=False)))

    @contextmanager
    def _open(self, create: bool = False) -> Iterator[Workspace]:
        with connection.connect(config.load(self._home)) as db:
            yield self._resolve(db, create)

    @contextmanager
    def _writing(self, create: bool = False) -> Iterator[Workspace]:
        """For a call that stores text."""
        with self._open(create) as workspace, _within_session_limits(workspace) as caught_up:
            yield caught_up

    def _resolve(self, db: Database, create: bool) -> Workspace:
        id = self._caller.session_id
        if create and not sessions.find(db, id) and tombstones.erased_at(db, "session", id):
            self._caller = self._caller._replace(session_id=_made_up_id())
        workspace = resolver.resolve(db, self._caller)
        if workspace.session:
            sessions.server_reached(db, workspace.session)
        if off := resolver.turned_off_by(workspace):
            raise MemoryOff(f"Memory is off for {off.name}. {resolver.how_to_turn_on(off, workspace.own_project)}")
        if create and not workspace.project.id:
            return resolver.resolve(db, self._caller, create=True)
        return workspace


def _made_up_id() -> str:
    return f"manual-{new_uid()[:12]}"


@contextmanager
def _within_session_limits(workspace: Workspace) -> Iterator[Workspace]:
    """Around a write. It looks ahead in the transcript, since no hook has seen the turn that is under way."""
    db = workspace.db
    session = workspace.session or sessions.find(db, hosts.get().spawning_session())  # as in the agent's own shell
    while True:
        with session_secrets.of_session(db, session):
            ahead = session and _looked_ahead(db, session)
            if ahead and ahead.bookmark.tainted_at:
                raise MemoryOff(_TAINTED)
            if not ahead or (ahead.finished and not ahead.move):
                yield workspace
                return
        checkpoint.checkpoint(db, ahead.session, seconds=_SECONDS)
        workspace = resolver.resolve(db, workspace.caller)


def _looked_ahead(db: Database, session: Session) -> TranscriptPass | None:
    """None if the session has no transcript. Nothing is stored, but `db.clean` learns the secrets on the way."""
    record_id = memories.record_id(db, session.id)
    reading = TranscriptPass(db, session, record_id, deadline=time.monotonic() + _SECONDS)
    if not reading.path:
        return None
    reading.read(siblings=())
    return reading
