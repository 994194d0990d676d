"""Hard deletion: afterwards the text is in no byte of the data folder.

Deleting rows is not enough. Words stay in the index's segments until they are merged, pages stay in
the free list and the WAL, and the backups and the HTML view hold copies. A flag set with the
deletion stays until all of that is done, so an interrupted run is finished by the next.

Several sessions can have written one memory. Erasing a session leaves the others' words:
A saves the title "Tax" with the content "21%". B changes the content to "10%". Without B, the note is "Tax", "21%".
Without A, the title goes too, so it is "10%", "10%".
"""

import json
import os
import sqlite3
import time
from collections.abc import Collection
from mmap import ACCESS_READ, mmap

from engram_hooks.errors import StoreLocked
from engram_hooks.files import listing, remove
from engram_hooks.store import (
    backups,
    closings,
    copies,
    facts,
    folder,
    index,
    memories,
    projects,
    sessions,
    step_lists,
    tombstones,
)
from engram_hooks.store.copies import Copy
from engram_hooks.store.database import LOCK_TIMEOUT, RETRY_AFTER, Database
from engram_hooks.store.memories import Memory, Revision
from engram_hooks.text import note_format, summary_format
from engram_hooks.text.strings import one_line

FINISHED = "Finished an erasure that had been interrupted."
_UNFINISHED = "Deleted, but another process is using the store, so the text is still in its files. Run this again."
_FEW_PAGES = 5  # more than setting a flag writes, and far fewer than VACUUM does

_LONGEST_TITLE = 100
_AUTHORS = """
    SELECT memories.id, value FROM memories, json_each(authors) WHERE authors != '{}'
    UNION SELECT id, session_id FROM memories WHERE authors != '{}'
    UNION SELECT memory_id, value FROM revisions, json_each(authors)
"""


def old_stores(home: str) -> list[str]:
    """The files of damaged stores, and the backups of a lost store. They cannot be cleaned, only deleted whole."""
    return folder.damaged(home) + [path for lost in folder.unmerged(home) for path in listing(lost)]


def old_stores_holding(home: str, marks: Collection[str]) -> list[str]:
    """Those that hold any of these texts, each with its side files."""
    stores: dict[str, list[str]] = {}
    for path in old_stores(home):
        stores.setdefault(path.rpartition(".db")[0] or path, []).append(path)
    return [path for files in stores.values() if any(_holds(each, marks) for each in files) for path in files]


def _holds(path: str, marks: Collection[str]) -> bool:
    if not (os.path.isfile(path) and os.path.getsize(path)):
        return False
    with open(path, "rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        return any(data.find(mark.encode()) >= 0 for mark in marks)


def remove_old_stores(home: str, paths: list[str]) -> None:
    for path in paths:
        remove(path)
    for lost in folder.unmerged(home):
        if not listing(lost):
            os.rmdir(lost)


def count(db: Database) -> int:
    """It rises with each erasure. A copy of the store's text is out of date once it has."""
    return db.flag("erasures")


def _needs_scrubbing(db: Database) -> None:
    db.set_flag("erasures", count(db) + 1)
    db.set_flag("scrub", 1)


def session(db: Database, id: str) -> list[int]:
    """Returns the ids of the memories that stay, in the words of other sessions that also wrote them."""
    shared = []
    with db.write():
        copies.erase(db, copies_of_session(db, id))
        for each in [id, *(left.id for left in sessions.left_behind(db, id))]:
            shared += _drop_words_of(db, each, _memories_by_author(db).get(each, set()))
            _drop_session(db, each)
    scrub(db)
    return shared


def copies_of_session(db: Database, id: str) -> list[Copy]:
    """Where other sessions have quoted the notes that it alone wrote."""
    saved = memories.saved_by(db, id)
    found = copies.of(db, [each for each in saved if each.revision == 1])
    own = {each.id for each in saved}
    return [copy for copy in found if copy.memory_id not in own]


def _drop_words_of(db: Database, session_id: str, ids: set[int]) -> list[int]:
    """Returns those of these memories that stay. A handoff goes whole with its own session, whoever corrected it."""
    staying = []
    for found in memories.with_ids(db, sorted(ids)).values():
        is_its_handoff = found.kind != "note" and found.session_id == session_id
        if not is_its_handoff and _remove_author(db, found, session_id):
            staying.append(found.id)
        else:
            _drop(db, found)
        _needs_scrubbing(db)
    return staying


def words_of_forgotten_sessions(db: Database) -> None:
    """Also for when an older copy of a note has brought them back. The caller scrubs."""
    for session_id, ids in _memories_by_author(db).items():
        if tombstones.erased_at(db, "session", session_id):
            _drop_words_of(db, session_id, ids)


def project(db: Database, id: int) -> None:
    with db.write():
        target = projects.get(db, id)
        for row in db.rows("SELECT id FROM sessions WHERE project_id = ?", id):
            _drop_session(db, row["id"], project_id=id)
        for found in memories.select(db, "WHERE project_id = ?", id):
            _drop(db, found)
        words_of_forgotten_sessions(db)  # in other projects' notes
        for alias in [*projects.aliases(db, id), f"uid:{target.uid}"]:
            tombstones.add(db, "project", alias)
        # What was excluded must stay excluded, and a monorepo's parts must stay apart.
        if not (projects.pauses_of(target) or target.parent_id or projects.parts(db, id)):
            db.run("DELETE FROM projects WHERE id = ?", id)
        _needs_scrubbing(db)
    scrub(db)


def again(db: Database) -> None:
    """Drop what a tombstone names and an older copy of the store has brought back. The caller scrubs."""
    words_of_forgotten_sessions(db)
    for id in [row["id"] for row in db.rows("SELECT id FROM sessions")]:
        if tombstones.erased_at(db, "session", id):
            _drop_session(db, id)
    copies.erase(db, copies.of(db, _still_here(db)))
    for found in _still_here(db):
        _drop(db, found)


def _still_here(db: Database) -> list[Memory]:
    """Those that a tombstone names."""
    return memories.select(db, "WHERE 'memory:' || uid IN (SELECT key FROM tombstones)")


def old_records(db: Database, before: float, project_id: int) -> list[Memory]:
    return memories.select(db, "WHERE kind = 'automatic' AND updated_at < ? AND project_id = ?", before, project_id)


def memory(db: Database, target: Memory) -> None:
    with db.write():
        copies.erase(db, copies.of(db, [target]))
        _drop(db, target)
    scrub(db)


def prune(db: Database, records: list[Memory], spared_rules: Collection[int]) -> None:
    """They go for their age and not for their words, so what summaries have kept of them stays."""
    with db.write():
        for record in records:
            _drop_rows(db, record, spared_rules)
    scrub(db)


def _drop_session(db: Database, id: str, project_id: int | None = None) -> None:
    for found in memories.select(db, "WHERE session_id = ?", id):
        if project_id in (None, found.project_id):
            _drop(db, found)
        else:
            memories.change(db, found, session_id=None, authors="{}")
    db.run("DELETE FROM sessions WHERE id = ?", id)
    tombstones.add(db, "session", id)
    _needs_scrubbing(db)


def _drop(db: Database, target: Memory) -> None:
    """With what summaries have copied from it."""
    step_lists.erase_copies(db, target)
    if target.kind == "automatic":
        step_lists.drop_plans_from(db, target)
    _drop_rows(db, target)


def _drop_rows(db: Database, target: Memory, spared_rules: Collection[int] = ()) -> None:
    if target.kind == "automatic":  # a typed rule repeats the words of one of its turns
        for instruction in memories.of_session(db, target.session_id or "", "instruction"):
            if instruction.id not in spared_rules:
                _drop(db, instruction)
    for key in facts.keys_of(db, target.id):  # a fork's transcript repeats its turns under another session's id
        tombstones.add(db, "turn", key)
    closings.link_around(db, target.id)
    memories.remove(db, target.id)
    tombstones.add(db, "memory", target.uid)
    _needs_scrubbing(db)
    if target.kind == "automatic" and target.session_id:
        tombstones.add(db, "record", target.session_id)


def scrub(db: Database) -> bool:
    """Whether there was anything to do."""
    if not db.flag("scrub"):
        return False
    try:
        _rewrite(db)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
            raise
        raise StoreLocked(_UNFINISHED) from error
    return True


def _rewrite(db: Database) -> None:
    with db.write():
        covered = count(db)
        index.update_rows(db, index.queued(db))  # a queued row still has its old words in the index
        index.optimise(db)
    db.run("VACUUM")
    _empty_wal(db)
    with db.write():  # whoever makes a backup or the view holds this lock too
        _remove_copies(db.config.home)
        _remove_drafts(db)
        if count(db) == covered:
            db.set_flag("scrub", 0)


def _empty_wal(db: Database) -> None:
    """The first write after a whole checkpoint starts the WAL again, and cuts it to its limit.

    A TRUNCATE checkpoint would be simpler. But when it cannot get the write lock, it goes on without it.
    """
    deadline = time.monotonic() + LOCK_TIMEOUT
    db.run("PRAGMA journal_size_limit = 0")
    while db.wal_size() > _FEW_PAGES * db.number("PRAGMA page_size"):
        if time.monotonic() > deadline:
            raise StoreLocked(_UNFINISHED)
        time.sleep(RETRY_AFTER)  # not after the write, when another process could fill the WAL before it is measured
        db.checkpoint()
        with db.write():
            db.set_flag("scrub", db.flag("scrub") + 1)


def _remove_copies(home: str) -> None:
    """With whatever an interrupted backup, view or repair left behind."""
    old = listing(folder.backup_folder(home))
    if old:
        backups.create(home)
    for prefix in (folder.view_path(home), folder.unfinished_repair(home)):
        old += folder.starting_with(prefix)
    for path in old:
        remove(path)


def _remove_drafts(db: Database) -> None:
    """Of the memories that are gone. An editor's swap file is named after its draft: .12.md.swp"""
    for path in folder.drafts(db.config.home):
        id = os.path.basename(path).lstrip(".#").partition(".")[0]
        if id.isdecimal() and not memories.with_ids(db, [int(id)]):
            remove(path)


def _memories_by_author(db: Database) -> dict[str, set[int]]:
    """For each session that has had a hand in a revised memory, the ids of those memories."""
    found: dict[str, set[int]] = {}
    for id, session_id in db.run(_AUTHORS):
        if session_id:
            found.setdefault(session_id, set()).add(id)
    return found


def _remove_author(db: Database, memory: Memory, session_id: str) -> bool:
    """False, with nothing changed, if all of its text is that session's. The caller scrubs."""
    versions = [*reversed(memories.revisions(db, memory.id)), memories.as_a_revision(memory)]
    authors = [memories.authors_of(version, memory) for version in versions]
    kept: list[Revision] = []
    for version, by in zip(versions, authors, strict=True):
        if (by["title"], by["content"]) != (session_id, session_id):
            kept.append(_without(session_id, version, by, kept[-1] if kept else None))
    if not kept:
        return False
    *earlier, latest = [each for place, each in enumerate(kept) if not place or _differ(each, kept[place - 1])]
    fields = latest._asdict() | {"sections": json.loads(latest.sections)}
    if latest.content != memory.content:
        fields["files"] = "{}"
    if authors[-1]["topic_key"] == session_id:
        fields["topic_key"] = None
    if memory.session_id == session_id:
        fields["session_id"] = _session_or_none(db, json.loads(latest.authors)["content"])
    next_steps = fields["sections"].get("Next Steps", "")
    if memory.kind == "summary" and next_steps != json.loads(memory.sections).get("Next Steps", ""):
        step_lists.correct(db, memory.id, summary_format.steps(next_steps))
    memories.change(db, memory, **fields)
    db.run("DELETE FROM revisions WHERE memory_id = ?", memory.id)
    for old in earlier:
        memories.add_revision(db, memory.id, old)
    return True


def _without(session_id: str, version: Revision, by: dict[str, str | None], before: Revision | None) -> Revision:
    """A title or a content that was the session's gives way to the one before it, or else to the other of the two."""
    other = by["title"]
    if by["title"] == session_id:
        other = by["content"]
        opening = one_line(note_format.gist("", version.content) or version.content, _LONGEST_TITLE)
        version = version._replace(title=before.title if before else opening)
    elif by["content"] == session_id and before:
        version = version._replace(content=before.content, sections=before.sections)
    elif by["content"] == session_id:
        version = version._replace(content=version.title, sections="{}")
    authors = {name: other if author == session_id else author for name, author in by.items()}
    return version._replace(authors=json.dumps(authors))


def _differ(one: Revision, other: Revision) -> bool:
    return (one.title, one.content) != (other.title, other.content)


def _session_or_none(db: Database, id: str | None) -> str | None:
    return id if db.number("SELECT 1 FROM sessions WHERE id = ?", id) else None
