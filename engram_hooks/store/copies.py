"""Where a note's words stand besides the note: in the turn that it came from, and wherever they were quoted.

Other notes are never counted, since someone saved those on purpose.
"""

import json
import re
from collections.abc import Iterator

from engram_hooks.privacy import redaction, shapes
from engram_hooks.protocol import notes, terms
from engram_hooks.protocol.journal import FactKind, TurnRow
from engram_hooks.protocol.text import digest
from engram_hooks.store import facts, memories, turns, unindexed
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory, Revision
from engram_hooks.values import Json, Value

_FEWEST_WORDS = 4  # of a sentence. A shorter one can be anyone's
_OF_A_HANDOFF = "memory_id IN (SELECT id FROM memories WHERE kind IN ('summary', 'compaction', 'automatic'))"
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


class Source(Value):
    """A turn that a note came from. It can say the same in other words, so all that it says is erased."""

    record: Memory
    turn: TurnRow
    stems: set[str]  # the note's


class Quotation(Value):
    """A row that repeats one of a note's sentences. Only that sentence is erased."""

    table: str
    row_id: int
    memory_id: int
    blotted: Json  # the columns that change


class Copies(Value):
    sources: list[Source]
    quotations: list[Quotation]


def of(db: Database, erased: list[Memory]) -> Copies:
    written = [memory for memory in erased if memory.kind not in notes.HANDOFF_TYPES]
    sentences = {sentence for note in written for sentence in _sentences(db, note)}
    keys: dict[int, set[str]] = {}  # by the id of a handoff
    for note in written:
        for handoff in memories.saved_by(db, note.session_id or ""):
            keys.setdefault(handoff.id, set()).update(_passwords(db, note))
    sources = {source.turn.id: source for note in written for source in _sources(db, note)}
    quotations = list(_quotations(db, sentences, keys)) if written else []
    return Copies(sources=list(sources.values()), quotations=quotations)


def named(found: Copies) -> list[str]:
    """Each in a few words."""
    lines = [f"turn {source.turn.number} of #{source.record.id}" for source in found.sources]
    whole = {source.turn.id for source in found.sources}
    quoting = {each.memory_id for each in found.quotations if not (each.table == "turns" and each.row_id in whole)}
    return lines + [f"quotations in #{id}" for id in sorted(quoting)]


def erase(db: Database, found: Copies) -> None:
    """The caller holds the lock, and scrubs."""
    for each in found.quotations:
        settings = ", ".join(f"{column} = ?" for column in each.blotted)
        db.run(f"UPDATE {each.table} SET {settings} WHERE rowid = ?", *each.blotted.values(), each.row_id)
        if each.table == "memories" and "content" in each.blotted:
            db.update("memories", each.memory_id, {"digest": digest(each.blotted["content"])})
    for source in found.sources:
        _erase_turn(db, source)
    for id in {each.memory_id for each in found.quotations} | {source.record.id for source in found.sources}:
        unindexed.add(db, id)
        for turn in turns.of_record(db, id):
            unindexed.add_turn(db, turn.id)


def _texts(db: Database, note: Memory) -> list[Memory | Revision]:
    return [note, *memories.revisions(db, note.id)]


def _said(db: Database, note: Memory) -> Iterator[str]:
    """Its title and its parts, but for the files that it names. Of its earlier texts too."""
    for text in _texts(db, note):
        parts = notes.parts(text.content) or {"What": text.content}
        yield from [text.title, *(part for name, part in parts.items() if name != "Where")]


def _sentences(db: Database, note: Memory) -> list[str]:
    found = (each.strip(" -*.") for text in _said(db, note) for each in re.split(r"\n|(?<=[.!?;])\s", text))
    return [sentence for sentence in found if len(sentence.split()) >= _FEWEST_WORDS]


def _passwords(db: Database, note: Memory) -> list[str]:
    """Words that look like one. Many are only technical terms, so they count only in the note's own session."""
    words = (shapes.bare(word) for text in _said(db, note) for word in text.split())
    return list(filter(shapes.is_like_a_password, words))


def _stems(text: str) -> set[str]:
    return set(terms.analyse(text.replace(redaction.MARK, " ")).stems)


def _sources(db: Database, note: Memory) -> Iterator[Source]:
    """The turn in which it was saved, if that has a word of it, and any of that session's that has all of its title."""
    for text in _texts(db, note):
        title, stems = _stems(text.title), _stems(f"{text.title} {notes.gist(text.title, text.content)}")
        for record in memories.of_session(db, memories.authors_of(text, note)["content"] or "", "automatic"):
            every = turns.of_record(db, record.id)
            saved_in = next((turn for turn in reversed(every) if turn.at <= text.updated_at), None)
            for turn in every:
                said = _stems(" ".join([turn.request, turn.answer, *(remark.text for remark in turn.remarks)]))
                if (len(title) > 1 and title <= said) or (turn is saved_in and stems & said):
                    yield Source(record=record, turn=turn, stems=stems)


def _erase_turn(db: Database, source: Source) -> None:
    """With whatever else of the turn has a word of the note's, and the session's title if that has."""
    turn, record = source.turn, memories.with_ids(db, [source.record.id])[source.record.id]
    erased = {
        "request": turn.request and redaction.MARK,
        "answer": turn.answer and redaction.MARK,
        "remarks": "[]",
        "error": "",
    }
    db.update("turns", turn.id, erased)
    ended = turns.began_after(db, record.id, turn.at)
    for fact in facts.of_record(db, record.id):
        is_of_the_turn = turn.at <= fact.at < ended and fact.kind not in _FACTS_OF_THE_REPOSITORY
        said = f"{fact.text} {fact.result} {fact.details or ''}"
        if (is_of_the_turn or fact.kind == FactKind.TITLE) and source.stems & _stems(said):
            db.run("DELETE FROM facts WHERE id = ?", fact.id)
    memories.change(
        db, record, content="", title=redaction.MARK if source.stems & _stems(record.title) else record.title
    )


def _quotations(db: Database, sentences: set[str], keys: dict[int, set[str]]) -> Iterator[Quotation]:
    for table, columns in _SEARCHED.items():
        owner = "id" if table == "memories" else "memory_id"
        rows = f"SELECT rowid, {owner}, {', '.join(columns)} FROM {table}"
        for row_id, memory_id, *texts in db.run(f"{rows} WHERE {_OF_A_HANDOFF.replace('memory_id', owner)}"):
            passages = sentences | keys[memory_id] if memory_id in keys else sentences
            pairs = ((column, text) for column, text in zip(columns, texts, strict=True) if text)
            changed = {column: new for column, text in pairs if (new := _blotted(passages, column, text)) != text}
            if changed:
                yield Quotation(table=table, row_id=row_id, memory_id=memory_id, blotted=changed)


def _blotted(passages: set[str], column: str, text: str) -> str:
    if column not in _AS_JSON:
        return redaction.without(passages, text)
    value = json.loads(text)
    blotted = _blotted_in(passages, value)
    return text if blotted == value else json.dumps(blotted, ensure_ascii=False)


def _blotted_in(passages: set[str], value: object) -> object:
    if isinstance(value, dict):
        return {name: _blotted_in(passages, item) for name, item in value.items()}
    if isinstance(value, list):
        return [_blotted_in(passages, item) for item in value]
    return redaction.without(passages, value) if isinstance(value, str) else value
