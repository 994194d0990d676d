"""Keeping compaction summaries, each once, however many ways it arrives.

PostCompact has the text first, but a subagent's compaction looks the same there. So a summary
joins the handoff only when the main transcript confirms it. Until then search alone finds it.
"""

from engram_hooks.journal.bookmark import Bookmark
from engram_hooks.project import fingerprints
from engram_hooks.store import memories, sessions, tombstones
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Compaction, Memory, Outdated
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.text import limits, summary_format
from engram_hooks.text.strings import FRAME, digest, without_blocks


def store(db: Database, session: Session, text: str, root: str, *, confirmed: bool, at: float = 0) -> Memory | None:
    """None when there is nothing to keep, or when it could repeat what was said while memory was off."""
    # A summariser may copy the briefing, which would then be remembered again at every compaction.
    text = db.clean(without_blocks(limits.within(limits.CONTENT, "compaction summary", text), FRAME)).strip()
    uid = f"compaction:{session.id}:{digest(text):08x}"
    with db.write():
        if not text or Bookmark(session.bookmark).has_excluded or tombstones.erased_at(db, "memory", uid):
            return None
        earlier = memories.of_session(db, session.id, "compaction")
        memory = next((old for old in earlier if old.uid == uid or (confirmed and _opens(text, old))), None)
        if memory is None:
            fields = {
                "uid": uid,
                "session_id": session.id,
                "standing": Compaction.UNCONFIRMED,
                "updated_at": at or now(),
            }
            found = summary_format.parse("compaction", text)
            fields |= {"sections": found, "root": root, "files": fingerprints.named_files(text, root)}
            memory = memories.add(db, session.project_id, "compaction", summary_format.title(found), text, **fields)
        if confirmed:
            retire(db, session, besides=memory.id)
            memory = memories.change(db, memory, standing=Compaction.CURRENT)
        importance = Importance.WORK if confirmed else Importance.TALK
        sessions.active(db, session, max(session.active_at, at or now()), importance)
    return memory


def _opens(text: str, old: Memory) -> bool:
    """Whether `text` is `old` followed by closing orders that we did not recognise."""
    return old.standing == Compaction.UNCONFIRMED and "".join(text.split()).startswith("".join(old.content.split()))


def retire(db: Database, session: Session, besides: int = 0) -> None:
    """Take the session's compactions out of its handoff, now that something newer covers them."""
    for old in memories.of_session(db, session.id, "compaction"):
        if old.id != besides:
            memories.change(db, old, standing=Outdated.PAST)
