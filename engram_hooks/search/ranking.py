"""Ranking memories for a query, and finding the note that resembles another.

Any word matches. FTS5 ranks by BM25, and the best few dozen are ranked again here for what it
cannot see: words that are neighbours in both, and the query's very text.
"""

from itertools import pairwise

from engram_hooks.protocol import notes, terms
from engram_hooks.protocol.terms import Terms
from engram_hooks.protocol.text import fold
from engram_hooks.store import index, matches, memories, turns
from engram_hooks.store.database import Database
from engram_hooks.store.matches import Match
from engram_hooks.store.memories import Memory
from engram_hooks.store.turns import Turn
from engram_hooks.values import Value

_POOLS = (40, 400)
_MOST_TERMS = 48
_COMMON = 200  # a word in this many memories is as common as it gets
_LARGE_STORE = 20_000
_PHRASE_BOOST, _COVERAGE_BOOST, _EXACT_BOOST = 0.3, 0.3, 0.5
_RECORD_FACTOR = 0.7  # a record repeats the question, and a note has the answer
_TITLE_WORDS = 4  # the longest, by which a similar note is looked for
_SIMILAR = 0.6


class Found(Value):
    memory: Memory
    turn: Turn | None  # of an automatic record: the turn that matched


def find(
    db: Database, query: str, asked: Terms, where: str, limit: int, *, asker: str, by_session: bool
) -> list[Found]:
    """Each memory once, and with `by_session` each session's handoff once. `asker` is the session that is searching."""
    words = list(dict.fromkeys(asked.stems + asked.joined))
    prefixes = list(dict.fromkeys(asked.prefixes))
    if not words:
        return []
    if len(words) > _MOST_TERMS:
        words, prefixes = _rarest(db, words), []
    for pool in _POOLS:  # the turns of one long session can fill a small pool
        candidates = _candidates(db, words, prefixes, where, limit, max(pool, limit))
        found = _loaded(db, candidates, asker)
        best = _once_each(_in_order(candidates, found, query, asked, words), by_session)
        if len(best) >= limit or len(candidates) < pool:
            break
    return best[:limit]


def _loaded(db: Database, candidates: list[Match], asker: str) -> dict[int, Found]:
    """By the match's id. The asker's current prompt, which is in its record and its last turn, is left out."""
    matched_turns = turns.with_ids(db, [-match.id for match in candidates if match.id < 0])
    ids = [match.id for match in candidates if match.id > 0]
    stored = memories.with_ids(db, ids + [memory_id for memory_id, _ in matched_turns.values()])
    own = next((id for id, memory in stored.items() if (memory.kind, memory.session_id) == ("automatic", asker)), 0)
    current = (own, turns.latest_number(db, own))
    found = {id: Found(memory=stored[id], turn=None) for id in ids if id in stored and id != own}
    for id, (memory_id, turn) in matched_turns.items():
        if memory_id in stored and (memory_id, turn.number) != current:
            found[-id] = Found(memory=stored[memory_id], turn=turn)
    return found


def _in_order(
    candidates: list[Match], found: dict[int, Found], query: str, asked: Terms, words: list[str]
) -> list[Found]:
    phrases = [f"{first} {second}" for first, second in pairwise(asked.stems[:_MOST_TERMS])]
    literal = fold(query).strip("\"'`¿? \n")

    def order(match: Match) -> tuple[bool, float, float]:
        memory = found[match.id].memory
        coverage = _share(match, words)
        exact = coverage == 1 and literal in fold(_text(found[match.id]))
        boost = 1 + _PHRASE_BOOST * _share(match, phrases) + _COVERAGE_BOOST * coverage
        if exact:
            boost += _EXACT_BOOST
        if memory.kind == "automatic":
            boost *= _RECORD_FACTOR
        # A lone identifier or path finds itself before anything that shares its parts.
        is_itself = exact and " " not in literal and memory.kind != "automatic"
        rounded = float(f"{match.score * boost:.4g}")  # so that recency breaks near ties
        return is_itself, rounded, memory.updated_at

    best = sorted((match for match in candidates if match.id in found), key=order, reverse=True)
    return [found[match.id] for match in best]


def _text(found: Found) -> str:
    if found.turn:
        return f"{found.turn.request}\n{found.turn.answer}"
    return f"{found.memory.title}\n{found.memory.topic_key}\n{found.memory.content}"


def _once_each(ordered: list[Found], by_session: bool) -> list[Found]:
    best: dict[object, Found] = {}
    for each in ordered:
        memory = each.memory
        is_handoff = memory.kind in notes.HANDOFF_TYPES and memory.session_id
        first = best.setdefault(memory.session_id if by_session and is_handoff else memory.id, each)
        if first.memory.id == memory.id and not first.turn:  # a turn shows the match better than its record does
            first.turn = each.turn
    return list(best.values())


def _rarest(db: Database, words: list[str]) -> list[str]:
    counts = {word: matches.frequency(db, word, where="", cap=_COMMON) for word in words}
    return sorted(words, key=lambda word: (not counts[word], counts[word]))[:_MOST_TERMS]


def _candidates(db: Database, words: list[str], prefixes: list[str], where: str, limit: int, pool: int) -> list[Match]:
    # Prefixes match far more rows than words do, so a large store tries them only when words fall short.
    if matches.size(db) > _LARGE_STORE and len(found := matches.ranked(db, words, where, pool)) >= limit:
        return found
    return matches.ranked(db, words + prefixes, where, pool)


def _share(match: Match, phrases: list[str]) -> float:
    return sum(map(match.has, phrases)) / max(1, len(phrases))


def resembling(
    db: Database, title: str, content: str, where: str, besides: int = 0, keyed: bool = False
) -> Memory | None:
    """The note that says most nearly the same thing, if one comes close. With `keyed`, a note that has a topic key."""
    heading = set(terms.analyse(title).stems)
    body = set(terms.analyse(content).stems)
    chosen = sorted(heading, key=lambda word: (-len(word), word))[:_TITLE_WORDS]
    if not chosen:
        return None

    def likeness(match: Match) -> float:
        theirs = set(match.title.split())
        titles = _overlap(heading, theirs)
        if keyed and len(heading & theirs) >= 2:  # a few words for a topic need only fall within its title
            titles = len(heading & theirs) / len(heading)
        if not body:
            return titles
        return max(titles, _overlap(heading | body, theirs | set(match.body.split())))

    least = len(chosen) if len(chosen) <= 2 else len(chosen) - 1
    candidates = matches.newest_with_most(db, list(map(index.title_term, chosen)), least, where, limit=20)
    close = sorted((m for m in candidates if m.id != besides and likeness(m) >= _SIMILAR), key=likeness, reverse=True)
    found = memories.with_ids(db, [match.id for match in close])
    notes = (found[match.id] for match in close if match.id in found)
    return next((note for note in notes if note.topic_key or not keyed), None)


def _overlap(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))
