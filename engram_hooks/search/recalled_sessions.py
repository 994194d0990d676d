"""Which earlier sessions recall names. Any row of a session can match: a turn, its record or a summary."""

from engram_hooks.search import cues, strength
from engram_hooks.search.nearness import Nearness
from engram_hooks.store import closings, facts, memories, sessions, turns
from engram_hooks.store.database import Database
from engram_hooks.store.matches import Match
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Importance, Session

_MOST_EDITS = 100


class Chooser:
    def __init__(self, db: Database, nearness: Nearness, asker: Session | None) -> None:
        self._db, self._nearness = db, nearness
        self._known = {asker.id, *(() if nearness.is_asked else asker.quoted)} if asker else set()

    def best(self, found: list[Match]) -> list[Memory]:
        """One memory of each session, best first, from rows that are near enough."""
        of_turns = turns.with_ids(self._db, [-match.id for match in found if match.id < 0])
        owners = {-id: record_id for id, (record_id, _) in of_turns.items()}
        stored = memories.with_ids(self._db, [owners.get(match.id, match.id) for match in found])
        scored = []
        for match in found:
            memory = stored.get(owners.get(match.id, match.id))
            if memory and self._is_news(memory) and (score := self._score(match, memory)):
                scored.append((score, memory))
        by_session: dict[str | None, Memory] = {}
        for _, memory in sorted(scored, key=lambda pair: (-pair[0], -pair[1].updated_at)):
            by_session.setdefault(memory.session_id, memory)
        return list(by_session.values())

    def _is_news(self, memory: Memory) -> bool:
        if memory.deleted_at or memory.session_id in self._known or memory.kind == "instruction":
            return False
        if memory.kind == "summary":  # if it was rewound or continued, its steps are out of date
            return not (memory.standing or closings.continuations_of(self._db, memory.id))
        return True

    def _score(self, match: Match, memory: Memory) -> float:
        """Words that are in the paths of the session's edits count again. With no edits, it has to be close."""
        held, record_id = self._nearness.held(match), memories.record_id(self._db, memory.session_id or "")
        paths = " ".join(facts.edited_paths(self._db, record_id, _MOST_EDITS)).lower()
        if not paths and not (self._nearness.is_close(match) and self._has_found_something(memory)):
            return 0.0
        coverage = strength.coverage_of(held, self._nearness.weights)
        return (match.score or coverage) * (1 + sum(word in paths for word in held))

    def _has_found_something(self, memory: Memory) -> bool:
        """That the same question was once asked is not earlier work."""
        answers = (turn.answer for turn in turns.latest(self._db, memory.id, 1) if turn.answer)
        return not (is_only_talk(self._db, memory) and all(map(cues.knows_nothing, answers)))


def is_only_talk(db: Database, memory: Memory) -> bool:
    """Whether it is the record of a session that only answered a few questions."""
    session = sessions.find(db, memory.session_id or "") if memory.kind == "automatic" else None
    return session is not None and session.importance is not Importance.WORK
