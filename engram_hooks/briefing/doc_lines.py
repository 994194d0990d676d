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


def _on_its_subject(docs: Docs, memory: Memory) -> list[Passage]:
    """A title names the subject in fewer words than a sentence does."""
    texts = (notes.gist(memory.title, memory.content), memory.title)
    return list({each.text: each for text in texts for each in docs.index.on_the_subject_of(text)}.values())


def quoted(passage: Passage) -> str:
    return f'{passage.file} says: "{one_line(passage.text, 2 * passages.LONGEST)}"'


def when_saved(db: Database, docs: Docs, memory: Memory) -> list[str]:
    """The lines on its subject. Whatever the docs hold now is not quoted beside it later."""
    if not knowledge.is_knowledge(memory):
        return []
    seen = [digest(each.text) for each in docs.index.sharing_a_word_with(notes.gist(memory.title, memory.content))]
    with db.write():
        knowledge.put(db, memory.id, Noted(seen=seen, told=[], is_offered=False))
    return list(map(quoted, _on_its_subject(docs, memory)[:MOST_IN_A_REPLY]))


def gained_since(db: Database, docs: Docs, memory: Memory) -> list[Passage]:
    """The passages on its subject that were not there when it was saved."""
    if not knowledge.is_knowledge(memory) or memory.promoted_to:
        return []
    found = _on_its_subject(docs, memory)
    seen = knowledge.of(db, memory.id).seen if found else []
    return [each for each in found if digest(each.text) not in seen][:_MOST_BESIDE]
