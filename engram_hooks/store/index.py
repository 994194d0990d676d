"""The full-text index: one row of ready-made terms for each live memory, and for each of its turns.

A turn's row has the negative of the turn's id.

The project, scope and type are terms too, because filtering inside `MATCH` is several times faster
than a join. The index is derived data, and `rebuild` makes it again from the stored text.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from engram_hooks.protocol import terms
from engram_hooks.store import unindexed
from engram_hooks.store.database import Database
from engram_hooks.values import Json

VERSION = 3  # raise it with any change to the terms, here or in protocol/terms.py
PERSONAL = "_personal"
TURN = "_turn"
_LIVE_TURNS = "SELECT turns.*, project_id FROM turns JOIN memories ON memories.id = memory_id WHERE deleted_at IS NULL"
_MERGED_FROM = 1000  # rows added in bulk
_DEFINITION = "filters, title, body, prefixes, tokenize = \"ascii tokenchars '_'\""


def project_term(project_id: int) -> str:
    return f"_p{project_id}"


def type_term(type: str) -> str:
    return f"_t{type}"


def title_term(stem: str) -> str:
    """A word of a note's title. Its list of rows is far shorter than the word's own."""
    return f"__{stem}"


def _columns(memory: Json) -> tuple[str, str, str, str]:
    from engram_hooks.protocol import handoffs  # a hook that only searches skips the record's import

    # A key's family is usually the type, which says nothing of the subject.
    key = (memory["topic_key"] or "").removeprefix(f"{memory['type']}/")
    text = handoffs.plain_text(memory["kind"], memory["content"], memory["sections"])
    title, title_joined, title_prefixes = terms.spaced(f"{memory['title']} {key}")
    body, body_joined, body_prefixes = terms.spaced(text)
    if memory["scope"] == "personal":
        place = PERSONAL
    else:
        place = project_term(memory["project_id"])
    filters = [place, type_term(memory["type"])]
    if memory["kind"] == "note":
        filters += map(title_term, title.split())
    return (
        " ".join(filters),
        f"{title} {title_joined}".strip(),
        f"{body} {body_joined}".strip(),
        f"{title_prefixes} {body_prefixes}".strip(),
    )


def add(db: Database, memory: Json) -> None:
    sql = "INSERT INTO memory_index (rowid, filters, title, body, prefixes) VALUES (?, ?, ?, ?, ?)"
    db.run(sql, memory["id"], *_columns(memory))


def _turn_columns(turn: Json) -> tuple[str, str, str, str]:
    body, joined, prefixes = terms.spaced(f"{turn['request']} {turn['answer']}")
    filters = f"{project_term(turn['project_id'])} {type_term('automatic')} {TURN}"
    return filters, "", f"{body} {joined}".strip(), prefixes


def _add_turn(db: Database, turn: Json) -> None:
    sql = "INSERT INTO memory_index (rowid, filters, title, body, prefixes) VALUES (?, ?, ?, ?, ?)"
    db.run(sql, -turn["id"], *_turn_columns(turn))


def catch_up(db: Database, rows: list[int]) -> None:
    """Bring these queued rows up to date."""
    if not rows:
        return
    with db.write():
        for row in rows:
            unindexed.remove(db, row)
            remove(db, row)
        for row in rows:
            for turn in db.rows(f"{_LIVE_TURNS} AND turns.id = ?", -row):
                _add_turn(db, turn)
            for memory in db.rows("SELECT * FROM memories WHERE id = ? AND deleted_at IS NULL", row):
                add(db, memory)


def remove(db: Database, row: int) -> None:
    db.run("DELETE FROM memory_index WHERE rowid = ?", row)
    db.run("DELETE FROM vectors WHERE row = ?", row)


def remove_turns(db: Database, memory_id: int) -> None:
    for (id,) in db.run("SELECT id FROM turns WHERE memory_id = ?", memory_id).fetchall():
        remove(db, -id)


@contextmanager
def in_bulk(db: Database) -> Iterator[None]:
    """Index at the end. Between other statements, FTS5 writes a segment for every row."""
    db.unindexed = ids = set[int]()
    db.run("PRAGMA cache_size = -400000")
    try:
        yield
    finally:
        db.unindexed = None
    setting = "INSERT INTO memory_index (memory_index, rank) VALUES (?, ?)"
    db.connection.executemany(setting, [("automerge", 0), ("crisismerge", 1000)])  # one merge at the end will do
    for row in db.run("SELECT * FROM memories WHERE id >= ? AND deleted_at IS NULL", min(ids, default=math.inf)):
        if row["id"] in ids:
            add(db, dict(zip(row.keys(), row, strict=True)))
    if len(ids) > _MERGED_FROM:
        optimise(db)
    db.connection.executemany(setting, [("automerge", 4), ("crisismerge", 16)])  # the defaults


def optimise(db: Database) -> None:
    """Merge all segments into one, which drops the words of deleted rows."""
    db.run("INSERT INTO memory_index (memory_index) VALUES ('optimize')")


def move(db: Database, source: int, target: int) -> None:
    db.run(
        "UPDATE memory_index SET filters = replace(filters, ?, ?) "
        "WHERE rowid IN (SELECT id FROM memories WHERE project_id = ?3 UNION ALL "
        "SELECT -turns.id FROM turns JOIN memories ON memories.id = memory_id WHERE project_id = ?3)",
        *(project_term(source) + " ", project_term(target) + " ", source),
    )


def refresh(db: Database) -> None:
    """Index what is queued, or everything after a change of tokenizer. That can take seconds, so no hook calls it."""
    if db.flag("index_version") < VERSION:
        rebuild(db)
    catch_up(db, unindexed.every(db))


def rebuild(db: Database) -> None:
    from engram_hooks.store import vectors

    with db.write():
        vectors.clear(db)
        db.run("DROP TABLE IF EXISTS memory_index")
        db.run(f"CREATE VIRTUAL TABLE memory_index USING fts5 ({_DEFINITION})")
        for turn in db.run(f"{_LIVE_TURNS} ORDER BY turns.id DESC"):
            _add_turn(db, dict(turn))
        for row in db.run("SELECT * FROM memories WHERE deleted_at IS NULL"):
            add(db, dict(row))
        db.run("DELETE FROM unindexed")
        db.set_flag("index_version", VERSION)


def agrees(db: Database) -> bool:
    """Whether the index is sound and holds exactly the terms of the live memories and their turns."""
    db.run("INSERT INTO memory_index (memory_index) VALUES ('integrity-check')")
    if db.flag("index_version") < VERSION:  # the next search rebuilds it
        return True
    catch_up(db, unindexed.every(db))
    indexed = db.run("SELECT rowid, filters, title, body, prefixes FROM memory_index ORDER BY rowid")
    for turn in db.run(f"{_LIVE_TURNS} ORDER BY turns.id DESC"):
        if tuple(indexed.fetchone() or ()) != (-turn["id"], *_turn_columns(dict(turn))):
            return False
    for row in db.run("SELECT * FROM memories WHERE deleted_at IS NULL ORDER BY id"):
        if tuple(indexed.fetchone() or ()) != (row["id"], *_columns(dict(row))):
            return False
    return indexed.fetchone() is None
