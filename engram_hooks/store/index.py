"""The full-text index: one row of ready-made terms for each live memory, and for each of its turns.

A turn's row has the negative of the turn's id.

The project, scope and type are terms too, because filtering inside `MATCH` is several times faster
than a join. The index is derived data, and `rebuild` makes it again from the stored text.

FTS5's own copy of the terms would be a third of the store, so its table is contentless. Such a table has to be given a
row's terms again to delete them, and ranking reads them too. `memory_index_terms` keeps them, compressed.

Stop rewrites a record after every turn, and indexing it each time would be a tenth of that hook's run. So Stop only
queues the row, in `unindexed`. A search calls `refresh` for the whole queue, and a prompt `update_rows` for a few rows.
"""

import json
import math
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from engram_hooks.files import Json
from engram_hooks.store import facts, profiles, turns
from engram_hooks.store.database import Database
from engram_hooks.store.facts import FactKind, check_in, tasks_in
from engram_hooks.store.turns import TurnRow
from engram_hooks.text import sections, terms

VERSION = 4  # raise it when text that is already stored would get other terms, from here or from text/terms.py
PERSONAL = "_personal"
TURN = "_turn"
_LIVE_TURNS = """
    SELECT turns.id, project_id, profile FROM turns JOIN memories ON memories.id = memory_id
    WHERE deleted_at IS NULL AND NOT rewound
"""
_MERGED_FROM = 1000  # rows added in bulk
_ADDED_AT_ONCE = 2000
_COLUMNS = "filters, title, body, prefixes"
_DEFINITION = f"{_COLUMNS}, content = '', tokenize = \"ascii tokenchars '_'\""

Row = tuple[int, str, str, str, str]  # the id, and then `_COLUMNS`

_LATEST_REQUESTS, _LATEST_CHECKS, _MOST_OF_A_KIND, _MOST_EDITS = 5, 5, 30, 200
_OPENING = 240  # characters of an earlier request


def project_term(project_id: int) -> str:
    return f"_p{project_id}"


def type_term(type: str) -> str:
    return f"_t{type}"


def title_term(stem: str) -> str:
    """A word of a note's title. Its list of rows is far shorter than the word's own."""
    return f"__{stem}"


def _row_of(db: Database, memory: Json) -> Row:

    # A key's family is usually the type, which says nothing of the subject.
    key = (memory["topic_key"] or "").removeprefix(f"{memory['type']}/")
    text = text_of_memory(db, memory)
    title, title_joined, title_prefixes = terms.spaced(f"{memory['title']} {key}")
    body, body_joined, body_prefixes = terms.spaced(text)
    if memory["scope"] == "personal":
        place = PERSONAL
    else:
        place = project_term(memory["project_id"])
    filters = [place, type_term(memory["type"]), *_profile_terms(memory["profile"])]
    if memory["kind"] == "note":
        filters += map(title_term, title.split())
    return (
        memory["id"],
        " ".join(filters),
        f"{title} {title_joined}".strip(),
        f"{body} {body_joined}".strip(),
        f"{title_prefixes} {body_prefixes}".strip(),
    )


def _profile_terms(profile: str) -> list[str]:
    return [profiles.term(profile)] if profile else []


def _row_of_turn(db: Database, id: int, project_id: int, profile: str) -> Row:
    record_id, turn = turns.with_ids(db, [id])[id]
    body, joined, prefixes = terms.spaced(text_of_turn(db, record_id, turn))
    filters = " ".join([project_term(project_id), type_term("automatic"), TURN, *_profile_terms(profile)])
    return -id, filters, "", f"{body} {joined}".strip(), prefixes


def _live_rows(db: Database) -> Iterator[Row]:
    """What the index should hold, in order."""
    for id, project_id, profile in db.run(f"{_LIVE_TURNS} ORDER BY turns.id DESC"):
        yield _row_of_turn(db, id, project_id, profile)
    for memory in db.run("SELECT * FROM memories WHERE deleted_at IS NULL ORDER BY id"):
        yield _row_of(db, dict(memory))


def stored_row(db: Database, id: int) -> Row | None:
    for (packed,) in db.run("SELECT terms FROM memory_index_terms WHERE id = ?", id):
        filters, title, body, prefixes = zlib.decompress(packed).decode().split("\n")
        return id, filters, title, body, prefixes
    return None


def _add_rows(db: Database, rows: Iterable[Row]) -> None:
    """In batches, since FTS5 writes a segment whenever another statement comes between its rows."""
    remaining = iter(rows)
    while batch := list(islice(remaining, _ADDED_AT_ONCE)):
        packed = [(row[0], zlib.compress("\n".join(row[1:]).encode())) for row in batch]
        db.connection.executemany("INSERT INTO memory_index_terms VALUES (?, ?)", packed)
        db.connection.executemany(f"INSERT INTO memory_index (rowid, {_COLUMNS}) VALUES (?, ?, ?, ?, ?)", batch)


def _remove_terms(db: Database, row: Row) -> None:
    db.run(f"INSERT INTO memory_index (memory_index, rowid, {_COLUMNS}) VALUES ('delete', ?, ?, ?, ?, ?)", *row)
    db.run("DELETE FROM memory_index_terms WHERE id = ?", row[0])


def add(db: Database, memory: Json) -> None:
    _add_rows(db, [_row_of(db, memory)])


def remove(db: Database, id: int) -> None:
    if row := stored_row(db, id):
        _remove_terms(db, row)
    db.run("DELETE FROM vectors WHERE row = ?", id)


def remove_turns(db: Database, memory_id: int) -> None:
    for (id,) in db.run("SELECT id FROM turns WHERE memory_id = ?", memory_id).fetchall():
        remove(db, -id)


def update_rows(db: Database, ids: list[int]) -> None:
    """Bring these queued rows up to date."""
    if not ids:
        return
    with db.write():
        for id in ids:
            _dequeue(db, id)
            remove(db, id)
        _add_rows(db, (row for id in sorted(ids) for row in _live_row(db, id)))


def _live_row(db: Database, id: int) -> Iterator[Row]:
    """None or one."""
    for turn in db.rows(f"{_LIVE_TURNS} AND turns.id = ?", -id):
        yield _row_of_turn(db, turn["id"], turn["project_id"], turn["profile"])
    for memory in db.rows("SELECT * FROM memories WHERE id = ? AND deleted_at IS NULL", id):
        yield _row_of(db, memory)


@contextmanager
def in_bulk(db: Database) -> Iterator[None]:
    """Index at the end, which is several times faster."""
    db.added_in_bulk = ids = set[int]()
    db.run("PRAGMA cache_size = -400000")
    try:
        yield
    finally:
        db.added_in_bulk = None
    setting = "INSERT INTO memory_index (memory_index, rank) VALUES (?, ?)"
    db.connection.executemany(setting, [("automerge", 0), ("crisismerge", 1000)])  # one merge at the end will do
    stored = db.run("SELECT * FROM memories WHERE id >= ? AND deleted_at IS NULL", min(ids, default=math.inf))
    _add_rows(db, (_row_of(db, dict(memory)) for memory in stored if memory["id"] in ids))
    if len(ids) > _MERGED_FROM:
        optimise(db)
    db.connection.executemany(setting, [("automerge", 4), ("crisismerge", 16)])  # the defaults


def optimise(db: Database) -> None:
    """Merge all segments into one, which drops the words of deleted rows."""
    db.run("INSERT INTO memory_index (memory_index) VALUES ('optimize')")


def move(db: Database, source: int, target: int) -> None:
    """From one project to another."""
    found = db.run("SELECT rowid FROM memory_index WHERE memory_index MATCH ?", project_term(source)).fetchall()
    for row in filter(None, (stored_row(db, id) for (id,) in found)):
        id, filters, title, body, prefixes = row
        _remove_terms(db, row)
        _add_rows(db, [(id, filters.replace(project_term(source), project_term(target), 1), title, body, prefixes)])


def refresh(db: Database) -> None:
    """Index what is queued, or everything after a change of tokenizer. That can take seconds, so no hook calls it."""
    if db.flag("index_version") < VERSION:
        rebuild(db)
    update_rows(db, queued(db))


def _make_empty(db: Database) -> None:
    clear_vectors(db)
    for table in ("memory_index", "memory_index_terms"):
        db.run(f"DROP TABLE IF EXISTS {table}")
    db.run(f"CREATE VIRTUAL TABLE memory_index USING fts5 ({_DEFINITION})")
    db.run("CREATE TABLE memory_index_terms (id INTEGER PRIMARY KEY, terms BLOB NOT NULL)")
    db.set_flag("index_version", VERSION)


def rebuild(db: Database) -> None:
    with db.write():
        _make_empty(db)
        _add_rows(db, _live_rows(db))
        db.run("DELETE FROM unindexed")


def agrees(db: Database) -> bool:
    """Whether the index is sound and holds exactly the terms of the live memories and their turns."""
    db.run("INSERT INTO memory_index (memory_index) VALUES ('integrity-check')")
    if db.flag("index_version") < VERSION:  # the next search rebuilds it
        return True
    update_rows(db, queued(db))
    ids = []
    for row in _live_rows(db):
        ids.append(row[0])
        if stored_row(db, row[0]) != row:
            return False
    with_a_type = db.run("SELECT rowid FROM memory_index WHERE memory_index MATCH '_t*' ORDER BY rowid")
    counts = {db.number(f"SELECT count(*) FROM memory_index_{part}") for part in ("terms", "docsize")}
    return ids == [id for (id,) in with_a_type] and counts == {len(ids)}


def is_sound(db: Database) -> bool:
    with db.write():
        try:
            return agrees(db)
        except (sqlite3.DatabaseError, zlib.error):
            return False


def clear_vectors(db: Database) -> None:
    db.run("DELETE FROM vectors")
    db.set_flag("vectors_generation", int.from_bytes(os.urandom(7)))


def queue(db: Database, row: int) -> None:
    db.run("INSERT OR IGNORE INTO unindexed VALUES (?)", row)


def _dequeue(db: Database, row: int) -> None:
    db.run("DELETE FROM unindexed WHERE row = ?", row)


def queued(db: Database) -> list[int]:
    return [row for (row,) in db.run("SELECT row FROM unindexed ORDER BY row")]


def queued_records(db: Database, project_id: int, besides_session: str, limit: int) -> list[int]:
    """Newest first."""
    sql = (
        "SELECT row FROM unindexed CROSS JOIN memories ON id = row "
        "WHERE row > 0 AND project_id = ? AND session_id IS NOT ? ORDER BY row DESC LIMIT ?"
    )
    return [row for (row,) in db.run(sql, project_id, besides_session, limit)]


def queued_turns(db: Database, project_id: int, besides_session: str, limit: int) -> list[int]:
    """Newest first."""
    sql = (
        "SELECT row FROM unindexed CROSS JOIN turns ON turns.id = -row CROSS JOIN memories ON memories.id = memory_id "
        "WHERE row < 0 AND project_id = ? AND session_id IS NOT ? ORDER BY row LIMIT ?"
    )
    return [row for (row,) in db.run(sql, project_id, besides_session, limit)]


def text_of_memory(db: Database, memory: Json) -> str:
    """`memory` is its row."""
    if memory["kind"] == "note":
        return sections.without_labels(memory["content"])
    if memory["kind"] == "instruction":
        return str(memory["content"])
    if memory["kind"] == "automatic":
        return "\n".join(filter(None, _texts_of_record(db, memory["id"]))) or memory["content"]
    return "\n".join(json.loads(memory["sections"]).values())


def _texts_of_record(db: Database, id: int) -> list[str]:
    """What the session was about, and where it got to. Each turn is also found by itself."""
    latest = turns.latest(db, id, _LATEST_REQUESTS)
    texts = [text for turn in latest[-1:] for text in (turn.request, turn.answer)]
    for fact in facts.latest(db, id, [FactKind.DIALOG, FactKind.REFUSAL], _MOST_OF_A_KIND):
        texts += [fact.text, fact.result]
    texts += [task["text"] for fact in facts.latest(db, id, [FactKind.TASKS], 1) for task in tasks_in(fact)]
    if plan := facts.last(db, id, FactKind.PLAN, with_text=True):
        texts.append(plan.text)
    for check in map(check_in, facts.latest(db, id, [FactKind.CHECK], _LATEST_CHECKS)):
        texts += [check.command, *check.lines]
    texts += [fact.text for fact in facts.last_edit_of_each_path(db, id, _MOST_EDITS)]
    texts += [f"{fact.result} {fact.text}" for fact in facts.latest(db, id, [FactKind.COMMIT], _MOST_OF_A_KIND)]
    earlier = {turn.id: turn for turn in [*turns.first(db, id, 1), *latest]}
    return texts + [turn.request[:_OPENING] for turn in list(earlier.values())[:-1]]


def besides_the_exchange(db: Database, record_id: int, turn: TurnRow) -> str:
    """A turn's words, other than its request and its answer."""
    remarks = [remark.text for remark in turn.remarks if turn.stopped]
    return "\n".join([*turns.commands_of(db, record_id, turn), *remarks])


def text_of_turn(db: Database, record_id: int, turn: TurnRow) -> str:
    return f"{turn.request}\n{turn.answer}\n{besides_the_exchange(db, record_id, turn)}"
