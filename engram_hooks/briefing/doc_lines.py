"""Quoting the project's docs beside a rule or a decision. Nothing here says that the two conflict."""

from engram_hooks.project.docs import Docs
from engram_hooks.protocol import notes, passages
from engram_hooks.protocol.passages import Passage
from engram_hooks.protocol.text import digest, one_line
from engram_hooks.store import knowledge
from engram_hooks.store.database import Database
from engram_hooks.store.knowledge import Noted
from engram_hooks.store.memories import Memory

MOST_IN_A_REPLY, _MOST_BESIDE = 3, 2
_LONGEST_LEAD = 80


def on_its_subject(docs: Docs, memory: Memory) -> list[Passage]:
    """A title names the subject in fewer words than a sentence does."""
    texts = (notes.gist(memory.title, memory.content), memory.title)
    return list({checksum(each): each for text in texts for each in docs.index.on_the_subject_of(text)}.values())


def checksum(passage: Passage) -> int:
    """A line that is moved from "Always" to "Never" is a new one."""
    return digest(passage.lead + passage.text)


def quoted(passage: Passage) -> str:
    under = f' (under "{one_line(passage.lead, _LONGEST_LEAD)}")' if passage.lead else ""
    return f'{passage.file} says: "{one_line(passage.text, 2 * passages.LONGEST)}"{under}'


def for_its_author(docs: Docs, memory: Memory) -> list[str]:
    return list(map(quoted, on_its_subject(docs, memory)[:MOST_IN_A_REPLY])) if knowledge.is_knowledge(memory) else []


def note_as_seen(db: Database, docs: Docs, memory: Memory) -> None:
    """Whatever the docs hold when it is first saved is not quoted beside it later."""
    if knowledge.is_knowledge(memory):
        seen = list(map(checksum, docs.index.sharing_a_word_with(notes.gist(memory.title, memory.content))))
        with db.write():
            knowledge.put(db, memory.id, Noted(seen=seen, told=[], is_offered=False))


def gained_since(db: Database, docs: Docs, memory: Memory) -> list[Passage]:
    """The passages on its subject that were not there when it was saved. The latest to appear come first."""
    if not knowledge.is_knowledge(memory) or memory.promoted_to or not (found := on_its_subject(docs, memory)):
        return []
    noted = knowledge.of(db, memory.id)
    order = {told: place for place, told in enumerate(noted.told)}
    gained = [each for each in found if checksum(each) not in noted.seen]
    return sorted(gained, key=lambda each: order.get(checksum(each), -1))


def beside(gained: list[Passage]) -> list[str]:
    return list(map(quoted, gained[:_MOST_BESIDE]))
