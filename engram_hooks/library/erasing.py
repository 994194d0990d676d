"""Erasing for good. An `Erasure` says what would go, so that the person can be asked before `carry_out`."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from engram_hooks import config
from engram_hooks.journal import catch_up, session_secrets
from engram_hooks.project import git, resolver
from engram_hooks.store import copies, erase, matches, memories, projects, rules, sessions, turns
from engram_hooks.store.connection import connect
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.projects import Project
from engram_hooks.store.sessions import Session
from engram_hooks.text import terms
from engram_hooks.text.strings import counted
from engram_hooks.work.open_work import OpenWork

_MOST_NAMED, _MOST_LOOKED_AT = 20, 500


class Erasure(NamedTuple):
    subject: str
    action: Callable[[Database], list[int] | None]  # it may return the memories that stay, in other sessions' words
    copies: dict[int, list[str]] | None = None  # the passages that go with it, by the memory that has them
    old_stores: Sequence[str] = ()  # the files that were set aside and that hold it. They go whole
    memory: Memory | None = None
    spared: Sequence[str] = ()  # the names of the project's split parts


def finish_interrupted() -> bool:
    """Whether an earlier erasure had been left half done."""
    with connect(config.load()) as db:
        return erase.scrub(db)


def of_memory(id: int) -> Erasure:
    with connect(config.load()) as db:
        return about_memory(db, memories.get(db, id, deleted=True))


def about_memory(db: Database, memory: Memory) -> Erasure:
    catch_up.before_open_work(db, memory.project_id)  # its own turn may be unread
    return Erasure(
        subject=f"#{memory.id}, {memory.title},",
        action=lambda db: _erase(db, memory),
        copies=copies.by_memory(copies.of(db, [memory])),
        old_stores=erase.old_stores_holding(db.config.home, [memory.uid, memory.content or memory.uid]),
        memory=memory,
    )


def _erase(db: Database, memory: Memory) -> None:
    """A session that is still open has the note in its context, and can repeat it in an answer or a compaction."""
    if memory.kind == "note" and (session := sessions.find(db, memory.session_id or "")):
        said = [passage for copy in copies.of(db, [memory]) for passage in copy.passages if " " in passage]
        session_secrets.add(db, session, [*copies.long_sentences(db, memory), *said])
    erase.memory(db, memory)


def erase_memory(db: Database, memory: Memory) -> None:
    """For a caller that has already asked."""
    _carry_out(db, about_memory(db, memory))


def of_session(prefix: str) -> Erasure:
    with connect(config.load()) as db:
        session = resolver.session_starting_with(db, prefix)
        quoting = copies.by_memory(erase.copies_of_session(db, session.id))

    def action(db: Database) -> list[int]:
        _claim_turns(db, [session])
        return erase.session(db, session.id)

    old_stores = erase.old_stores_holding(config.data_home(), [session.id])
    subject = f"session {session.id} and all that it saved,"
    return Erasure(subject=subject, action=action, copies=quoting, old_stores=old_stores)


def _claim_turns(db: Database, to_erase: list[Session]) -> None:
    """Only a turn that has been read gets a tombstone, and a fork would bring back the others."""
    for session in to_erase:
        catch_up.read_if_grown(db, session, seconds=math.inf)


def of_project(name: str) -> Erasure:
    with connect(config.load()) as db:
        project = projects.named(db, name)
        size = counted(len(memories.of_project(db, project.id)), "memory", "memories")
        marks = [project.uid, *(f"path:{folder}" for folder in projects.folders(db, project.id))]
        old_stores = erase.old_stores_holding(db.config.home, marks)
        parts = [part.name for part in projects.parts(db, project.id)]

    def action(db: Database) -> None:
        _claim_turns(db, sessions.of_project(db, project.id))
        erase.project(db, project.id)

    return Erasure(subject=f"{project.name} and its {size}", action=action, old_stores=old_stores, spared=parts)


class Pruning(NamedTuple):
    erasure: Erasure | None  # None if there is nothing to erase
    open_records: int  # old, but spared
    rules: int  # that were typed in the sessions whose records are old


@git.time_limit(git.IN_THE_BACKGROUND)
def of_old_records(seconds: float, project: str | None) -> Pruning:
    """Age ends neither open work nor a rule."""
    with connect(config.load()) as db:
        chosen = [projects.named(db, project)] if project else projects.every(db)
        to_erase, open_records, spared_rules = [], 0, set()
        for each in chosen:
            catch_up.before_open_work(db, each.id)
            old = erase.old_records(db, now() - seconds, each.id)
            open_ids = _with_open_work(db, each, old) if old else set()
            to_erase += [record for record in old if record.id not in open_ids]
            open_records += len(open_ids)
            old_sessions = {record.session_id for record in old}
            spared_rules |= {rule.id for rule in rules.in_force(db, each.id) if rule.session_id in old_sessions}
    erasure = None
    if to_erase:
        subject = counted(len(to_erase), "automatic record")
        erasure = Erasure(subject=subject, action=lambda db: erase.prune(db, to_erase, spared_rules))
    return Pruning(erasure=erasure, open_records=open_records, rules=len(spared_rules))


def _with_open_work(db: Database, project: Project, records: list[Memory]) -> set[int]:
    """The ids of those whose work is open or set aside. All of them, if git does not say what is uncommitted."""
    open_work, ids = OpenWork(db, project, resolver.any_checkout(db, project)), {record.id for record in records}
    found = open_work.every()
    session_ids = {work.session.id for work in found}
    with_work = {record.id for record in records if record.session_id in session_ids}
    with_work |= {pending.edit.memory_id for work in found for pending in work.pending_edits}
    return ids if open_work.git_state.is_incomplete else ids & with_work


class Erased(NamedTuple):
    shared: list[int]  # the memories that stay, in the words of other sessions
    mentioning: list[int]  # the memories that still have some of its words


def carry_out(erasure: Erasure) -> Erased:
    with connect(config.load()) as db:
        return Erased(shared=_carry_out(db, erasure), mentioning=_mentioning(db, erasure.memory))


def _carry_out(db: Database, erasure: Erasure) -> list[int]:
    """The files go first, since a second run would no longer know what to look for in them."""
    erase.remove_old_stores(db.config.home, list(erasure.old_stores))
    return erasure.action(db) or []


def _mentioning(db: Database, erased: Memory | None) -> list[int]:
    """Those with every word of its title, and those of its own session with any word that it said."""
    if erased is None or erased.kind == "automatic" or not (title := terms.analyse(erased.title).stems):
        return []
    own = {memory.id for memory in memories.saved_by(db, erased.session_id or "")}
    with_any = _holding(db, sorted(copies.stems_of(erased)), least=1)
    return sorted(_holding(db, title, least=len(title)) | (with_any & own))[:_MOST_NAMED]


def _holding(db: Database, words: Sequence[str], least: int) -> set[int]:
    ids = [match.id for match in matches.newest_with_most(db, words, least, where="", limit=_MOST_LOOKED_AT)]
    of_turns = [record_id for record_id, _ in turns.with_ids(db, [-id for id in ids]).values()]
    return {*of_turns, *(id for id in ids if id > 0)}
