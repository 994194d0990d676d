"""Where a note's words stand besides the note: in the session that it came from, and wherever they were quoted.

Only the passage goes, and never a whole turn. Other notes are not counted, since someone saved those on purpose.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from engram_hooks.files import Json
from engram_hooks.privacy import redaction, shapes
from engram_hooks.store import facts, index, memories, turns
from engram_hooks.store.database import Database
from engram_hooks.store.facts import FactKind
from engram_hooks.store.memories import Memory, Revision
from engram_hooks.store.turns import TurnRow
from engram_hooks.text import note_format, terms
from engram_hooks.text.strings import digest

_FEWEST_WORDS = 4  # of a sentence that is looked for everywhere. A shorter one can be anyone's
_HANDOFFS = "SELECT id FROM memories WHERE kind IN ('summary', 'compaction', 'automatic')"
_SEARCHED = {  # each table's columns of text
    "turns": ("request", "answer", "remarks", "error"),
    "facts": ("text", "result", "details"),
    "memories": ("title", "content", "sections"),
    "revisions": ("title", "content", "sections"),
    "step_lists": ("steps", "plan"),
    "closings": ("step",),
}
_AS_JSON = ("remarks", "details", "sections", "steps")
_FACTS_OF_THE_REPOSITORY = (FactKind.EDIT, FactKind.COMMIT, FactKind.MARK)


class Copy(NamedTuple):
    """A row that holds some of the passages."""

    table: str
    row_id: int
    memory_id: int
    passages: list[str]
    redacted: Json  # the columns that change


def of(db: Database, erased: list[Memory]) -> list[Copy]:
    written = [memory for memory in erased if memory.kind not in note_format.HANDOFF_TYPES]
    everywhere = {sentence for note in written for sentence in long_sentences(db, note)}
    by_handoff: dict[int, set[str]] = {}
    for note in written:
        for text in _texts(db, note):
            saved = memories.saved_by(db, memories.authors_of(text, note)["content"] or "")
            handoffs = [each for each in saved if each.kind in note_format.HANDOFF_TYPES]
            passages = {*_passwords(text), *_said_in_other_words(db, text, handoffs)}
            for handoff in handoffs:
                by_handoff.setdefault(handoff.id, set()).update(passages)
    return list(_rows_with(db, everywhere, by_handoff)) if everywhere or by_handoff else []


def by_memory(found: list[Copy]) -> dict[int, list[str]]:
    """The passages, by the id of the memory that has them."""
    ids = sorted({copy.memory_id for copy in found})
    return {id: sorted({each for copy in found if copy.memory_id == id for each in copy.passages}) for id in ids}


def erase(db: Database, found: list[Copy]) -> None:
    """The caller holds the lock, and scrubs."""
    for copy in found:
        settings = ", ".join(f"{column} = ?" for column in copy.redacted)
        db.run(f"UPDATE {copy.table} SET {settings} WHERE rowid = ?", *copy.redacted.values(), copy.row_id)
        if copy.table == "memories" and "content" in copy.redacted:
            db.update("memories", copy.memory_id, {"digest": digest(copy.redacted["content"])})
    for id in {copy.memory_id for copy in found}:
        index.queue(db, id)
        for turn in turns.of_record(db, id):
            turns.queue_for_indexing(db, turn.id)


def stems_of(text: Memory | Revision) -> set[str]:
    """Of what a note says, without its reasons."""
    return _stems(f"{text.title} {note_format.gist(text.title, text.content)}")


def long_sentences(db: Database, note: Memory) -> list[str]:
    found = (sentence for text in _texts(db, note) for part in _parts(text) for sentence in _sentences(part))
    return [sentence for sentence in found if len(sentence.split()) >= _FEWEST_WORDS]


def _texts(db: Database, note: Memory) -> list[Memory | Revision]:
    return [note, *memories.revisions(db, note.id)]


def _parts(text: Memory | Revision) -> list[str]:
    """With its title, and without the files that it names."""
    parts = note_format.parts(text.content) or {"What": text.content}
    return [text.title, *(part for name, part in parts.items() if name != "Where")]


def _sentences(text: str) -> list[str]:
    return [sentence.strip(" -*.") for sentence in re.split(r"\n|(?<=[.!?;])\s", text)]


def _stems(text: str) -> set[str]:
    return set(terms.analyse(text.replace(redaction.MARK, " ")).stems)


def _passwords(text: Memory | Revision) -> list[str]:
    """Words that look like one. Many are only technical terms, so they count only in the note's own session."""
    words = (shapes.bare(word) for part in _parts(text) for word in part.split())
    return list(filter(shapes.is_like_a_password, words))


def _said_in_other_words(db: Database, text: Memory | Revision, handoffs: list[Memory]) -> Iterator[str]:
    """The session's sentences that have most of the note's words, or any of them in the turn in which it was saved."""
    stems = stems_of(text)
    most = max(2, len(stems) // 2 + 1)
    needed: list[tuple[str, int]] = []
    for handoff in handoffs:
        every = turns.of_record(db, handoff.id)
        saved_in = next((turn for turn in reversed(every) if turn.at <= text.updated_at), None)
        for turn in every:
            needed += [(said, 1 if turn is saved_in else most) for said in _said_in(db, handoff, turn)]
        is_named_after_it = saved_in is not None and saved_in is every[0]
        needed.append((handoff.title, 1 if is_named_after_it else most))
        needed += [(said, 2) for said in json.loads(handoff.sections).values()]
    for said, least in needed:
        yield from (sentence for sentence in _sentences(said) if len(stems & _stems(sentence)) >= least)


def _said_in(db: Database, record: Memory, turn: TurnRow) -> list[str]:
    said = [turn.request, turn.answer, *(remark.text for remark in turn.remarks)]
    ended = turns.began_after(db, record.id, turn.at)
    for kind in (kind for kind in FactKind if kind not in _FACTS_OF_THE_REPOSITORY):
        said += [
            text for fact in facts.between(db, record.id, kind, turn.at, ended) for text in (fact.text, fact.result)
        ]
    return said


def _rows_with(db: Database, everywhere: set[str], by_handoff: dict[int, set[str]]) -> Iterator[Copy]:
    for table, columns in _SEARCHED.items():
        owner = "id" if table == "memories" else "memory_id"
        sql = f"SELECT rowid, {owner}, {', '.join(columns)} FROM {table} WHERE {owner} IN ({_HANDOFFS})"
        for row_id, memory_id, *texts in db.run(sql):
            passages = everywhere | by_handoff[memory_id] if memory_id in by_handoff else everywhere
            stored = {column: text for column, text in zip(columns, texts, strict=True) if text}
            if redacted := _redacted_columns(passages, stored):
                held = [passage for passage in passages if _redacted_columns({passage}, stored)]
                yield Copy(table=table, row_id=row_id, memory_id=memory_id, passages=held, redacted=redacted)


def _redacted_columns(passages: set[str], stored: Json) -> Json:
    """The columns that change."""
    changed = {}
    for column, text in stored.items():
        value = json.loads(text) if column in _AS_JSON else text
        if (new := _without(passages, value)) != value:
            changed[column] = json.dumps(new, ensure_ascii=False) if column in _AS_JSON else new
    return changed


def _without(passages: set[str], value: object) -> object:
    if isinstance(value, dict):
        return {name: _without(passages, item) for name, item in value.items()}
    if isinstance(value, list):
        return [_without(passages, item) for item in value]
    return redaction.without(passages, value) if isinstance(value, str) else value
