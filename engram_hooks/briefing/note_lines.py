"""The notes that a briefing lists, and the lines of the project's docs that are quoted beside a rule or a decision.

Nothing here says that the two conflict.
"""

from itertools import combinations

from engram_hooks.briefing import memory_lines
from engram_hooks.project import drift
from engram_hooks.project.docs import Docs
from engram_hooks.project.git_queries import GitQueries
from engram_hooks.store import rules
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.rules import DocsSeen
from engram_hooks.text import note_format, passages
from engram_hooks.text.note_format import gist
from engram_hooks.text.passages import Passage
from engram_hooks.text.strings import digest, escaped, one_line, without_bold

MOST = 12
_MOST_PERSONAL, _LEAST_OTHERS = 3, 3
_MOST_WHOLE, _LONGEST_WHOLE = 3, 900

MOST_IN_A_REPLY, _MOST_BESIDE = 3, 2
_LONGEST_LEAD = 80


def recent(notes: list[Memory], oldest: float) -> list[Memory]:
    """Decisions and conventions, and then the rest, each newest first. Neither pushes out a few personal notes."""
    fresh = sorted((note for note in notes if note.updated_at >= oldest), key=_rank)
    personal = [note for note in fresh if note.scope == "personal"][:_MOST_PERSONAL]
    others = [note for note in fresh if note.type not in note_format.DECISION_TYPES and note not in personal]
    kept = [*personal, *others[:_LEAST_OTHERS]]
    chosen = [*kept, *(note for note in fresh if note not in kept)][:MOST]
    return [note for note in fresh if note in chosen]


def _rank(note: Memory) -> tuple[bool, float]:
    return note.type not in note_format.DECISION_TYPES, -note.updated_at


def lines(
    db: Database,
    notes: list[Memory],
    project_id: int,
    queries: GitQueries,
    whole_from: set[str],
    beside: dict[int, list[str]],
) -> list[str]:
    """Their titles. The latest few from the sessions `whole_from` have their text too, being that work's findings.

    `beside` has the docs' lines for some of them, by id.
    """
    shown, replaced_by = [], _newer_decisions(notes)
    whole = [note for note in notes if note.session_id in whole_from and not note.promoted_to][:_MOST_WHOLE]
    own = [note for note in notes if note.project_id == project_id and not note.promoted_to]
    drifts = drift.of_each_anywhere(db, own, queries)
    for note in notes:
        line = memory_lines.line(note)
        if note.id in replaced_by:
            line += f" (#{replaced_by[note.id]} is newer, on the same subject)"
        line += escaped(drift.remark(drifts.get(note.id, {})))
        if note in whole and len(note.content) <= _LONGEST_WHOLE:
            line += escaped(f"\n  Its whole text: {' '.join(without_bold(note.content).split())}")
        shown.append(line + "".join(escaped(f"\n  {each}") for each in beside.get(note.id, ())))
    return shown


def _newer_decisions(notes: list[Memory]) -> dict[int, int]:
    """For each decision that a newer one may replace, the id of the newest such. `notes` are newest first."""
    decisions = [note for note in notes if note.type == "decision"]
    if len(decisions) < 2:
        return {}

    found: dict[int, int] = {}
    gists = [(note.id, gist(note.title, note.content)) for note in decisions]
    for (new_id, new), (old_id, old) in combinations(gists, 2):
        if note_format.may_replace(new, old):
            found.setdefault(old_id, new_id)
    return found


def _docs_on_its_subject(docs: Docs, memory: Memory) -> list[Passage]:
    """A title names the subject in fewer words than a sentence does."""
    texts = (note_format.gist(memory.title, memory.content), memory.title)
    return list(
        {passage_checksum(each): each for text in texts for each in docs.index.on_the_subject_of(text)}.values()
    )


def passage_checksum(passage: Passage) -> int:
    """A line that is moved from "Always" to "Never" is a new one."""
    return digest(passage.lead + passage.text)


def _quoted(passage: Passage) -> str:
    under = f' (under "{one_line(passage.lead, _LONGEST_LEAD)}")' if passage.lead else ""
    return f'{passage.file} says: "{one_line(passage.text, 2 * passages.LONGEST)}"{under}'


def docs_for_its_author(docs: Docs, memory: Memory) -> list[str]:
    return (
        list(map(_quoted, _docs_on_its_subject(docs, memory)[:MOST_IN_A_REPLY])) if rules.is_knowledge(memory) else []
    )


def note_docs_as_seen(db: Database, docs: Docs, memory: Memory) -> None:
    """Whatever the docs hold when it is first saved is not quoted beside it later."""
    if rules.is_knowledge(memory):
        seen = list(
            map(passage_checksum, docs.index.sharing_a_word_with(note_format.gist(memory.title, memory.content)))
        )
        with db.write():
            rules.set_docs_seen(db, memory.id, DocsSeen(seen=seen, told=[], is_offered=False))


def docs_gained_since(db: Database, docs: Docs, memory: Memory) -> list[Passage]:
    """The passages on its subject that were not there when it was saved. The latest to appear come first."""
    if not rules.is_knowledge(memory) or memory.promoted_to or not (found := _docs_on_its_subject(docs, memory)):
        return []
    noted = rules.docs_seen(db, memory.id)
    order = {told: place for place, told in enumerate(noted.told)}
    gained = [each for each in found if passage_checksum(each) not in noted.seen]
    return sorted(gained, key=lambda each: order.get(passage_checksum(each), -1))


def docs_beside(gained: list[Passage]) -> list[str]:
    return list(map(_quoted, gained[:_MOST_BESIDE]))
