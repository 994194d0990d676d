"""A vector for each row of the search index, for search by meaning.

They are derived data. `index.remove` drops a row's vector whenever its text changes or goes, and
whoever has the model loaded fills in what is missing.
"""

from collections.abc import Iterator

from engram_hooks.store import index
from engram_hooks.store.database import Database

_READ = 2000  # characters; the model takes fewer
_ROWS_AT_ONCE = 4096


def generation(db: Database) -> int:
    """It changes whenever the vectors are all dropped, so that a reader knows to drop its copy."""
    return db.flag("vectors_generation")


def belong_to(db: Database, model: int) -> bool:
    return db.flag("vectors_model") == model


def start_again(db: Database, model: int) -> None:
    with db.write():
        if not belong_to(db, model):
            index.clear_vectors(db)
            db.set_flag("vectors_model", model)


def count_missing(db: Database) -> int:
    return db.number("SELECT (SELECT count(*) FROM memory_index_terms) - (SELECT count(*) FROM vectors)")


def missing(db: Database, limit: int) -> dict[int, str]:
    """The text of rows that have no vector: the newest memories, and then turns."""
    sql = "SELECT id FROM memory_index_terms WHERE id NOT IN (SELECT row FROM vectors) ORDER BY id DESC LIMIT ?"
    return {row: _text(db, row) for (row,) in db.run(sql, limit).fetchall()}


def _text(db: Database, row: int) -> str:
    for turn in db.rows("SELECT request, answer FROM turns WHERE id = ?", -row):
        return f"{turn['request'][: _READ // 8]}\n{turn['answer']}"[:_READ]
    for memory in db.rows("SELECT id, kind, title, content, sections FROM memories WHERE id = ?", row):
        text = index.text_of_memory(db, memory).strip()
        if not text.startswith(memory["title"]):
            text = f"{memory['title']}\n{text}"
        return text[:_READ]
    return ""


def save(db: Database, model: int, made: dict[int, tuple[str, bytes]]) -> None:
    """`made` has each row's text and vector. One whose text has changed or gone meanwhile is dropped."""
    with db.write():
        for row, (text, vector) in made.items():
            is_indexed = db.number("SELECT 1 FROM memory_index_terms WHERE id = ?", row)
            if is_indexed and belong_to(db, model) and _text(db, row) == text:
                db.run("INSERT OR IGNORE INTO vectors (row, vector) VALUES (?, ?)", row, vector)


def since(db: Database, id: int, size: int) -> Iterator[list[tuple[int, int, bytes]]]:
    """The later ones in batches, each with its id and its row. One of another size is damaged."""
    cursor = db.run("SELECT id, row, vector FROM vectors WHERE id > ? AND length(vector) = ? ORDER BY id", id, size)
    while batch := cursor.fetchmany(_ROWS_AT_ONCE):
        yield batch
