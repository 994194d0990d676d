"""Ranking memories for a query, and finding the note that resembles another.

Any word matches. FTS5 ranks by BM25, and the best few dozen are ranked again here for what it
cannot see: words that are neighbours in both, and the query's very text. With search by meaning on,
the nearest few dozen join them, and the two scores are mixed.
"""

from itertools import accumulate, pairwise
from typing import NamedTuple

from engram_hooks.config import DEFAULT_MEANING_MODEL
from engram_hooks.search import cues, meaning, recall
from engram_hooks.store import index, matches, memories, turns
from engram_hooks.store.database import Database
from engram_hooks.store.matches import Match
from engram_hooks.store.memories import Memory
from engram_hooks.store.turns import TurnRow
from engram_hooks.text import note_format, terms
from engram_hooks.text.strings import fold, shorten
from engram_hooks.text.terms import Terms

_POOLS = (40, 400)
_MOST_TERMS = 48
_COMMON = 200  # a word in this many memories is as common as it gets
_LARGE_STORE = 20_000
_MOST_SCORED = 1000  # rows of a large store that have only one of the words
_MOST_PAIRED = 16  # common words
_PHRASE_BOOST, _EXACT_BOOST = 0.3, 0.5
_RECORD_FACTOR = 0.7  # a record repeats the question, and a note has the answer
_ANSWERS = 0.6  # a note with this much of the query comes before the sessions that only asked about it
_WORDS_WEIGHT = 0.3  # of the score; meaning has the rest
_FEW_WORDS, _FEW_WORDS_WEIGHT = 0.4, 0.2  # when no row has even this much of the query, words say less
_NEAR, _CERTAINLY_NEAR, _STANDING_OUT = 0.3, 0.45, 0.15  # cosines, for what meaning alone finds
_TITLE_WORDS = 4  # the longest, by which a similar note is looked for
_SIMILAR = 0.6
_SIMILAR_IN_MEANING = 0.7

_SNIPPET_WIDTH, _SNIPPET_LEAD = 200, 30
_SNIPPET_TERMS = 12
_SNIPPET_PLACES = 8  # tried for each term


class Found(NamedTuple):
    memory: Memory
    turn: TurnRow | None  # of an automatic record: the turn that matched


class Rows(NamedTuple):
    """Those of the index that are searched."""

    where: str  # as `matches.within` gives it
    among: list[int] | None = None  # only these


def find(
    db: Database, query: str, asked: Terms, rows: Rows, limit: int, *, asker: str, by_session: bool
) -> list[Found]:
    """Each memory once, and with `by_session` each session's handoff once. `asker` is the session that is searching."""
    words = list(dict.fromkeys(asked.stems + asked.joined))
    prefixes = list(dict.fromkeys(asked.prefixes))
    if not words:
        return []
    if len(words) > _MOST_TERMS:
        words, prefixes = _rarest(db, words), []
    for pool in _POOLS:  # the turns of one long session can fill a small pool
        candidates = _candidates(db, words, prefixes, rows, limit, max(pool, limit))
        if len(candidates) >= pool and not any(match.kind == "note" for match in candidates):  # askings can fill it
            candidates += matches.ranked(db, words, matches.notes_only(rows.where), limit, among=rows.among)
        matched = [match.id for match in candidates]
        cosines = meaning.nearest(db, query, rows.where, max(pool, limit), also=matched)
        if rows.among is not None:
            cosines = {row: cosines[row] for row in cosines.keys() & rows.among}
        least = _NEAR if matched else _above_chance(cosines, pool)
        near = [row for row, cosine in cosines.items() if cosine >= least and row not in matched]
        found = _loaded(db, matched + near, asker)
        if terms.englishness(query) <= 0:
            found = {row: each for row, each in found.items() if row in matched or _is_understood(db, _text(db, each))}
        best = _once_each(_in_order(db, candidates, cosines, found, query, asked, words), by_session)
        if len(best) >= limit or len(candidates) < pool:
            break
    return best[:limit]


def _is_understood(db: Database, text: str) -> bool:
    """To the default model, any two texts in Spanish or in Thai are close in meaning."""
    return db.config.meaning_model != DEFAULT_MEANING_MODEL or terms.englishness(text) >= 0


def _above_chance(cosines: dict[int, float], pool: int) -> float:
    """Among thousands of rows some are near any query by chance, so one that shares no word must stand out."""
    if len(cosines) < pool:
        return _NEAR
    return min(_CERTAINLY_NEAR, max(_NEAR, min(cosines.values()) + _STANDING_OUT))


def _loaded(db: Database, rows: list[int], asker: str) -> dict[int, Found]:
    """By the row of the index. The asker's current prompt, which is in its record and its last turn, is left out."""
    matched_turns = turns.with_ids(db, [-row for row in rows if row < 0])
    ids = [row for row in rows if row > 0]
    stored = memories.with_ids(db, ids + [memory_id for memory_id, _ in matched_turns.values()])
    own = next((id for id, memory in stored.items() if (memory.kind, memory.session_id) == ("automatic", asker)), 0)
    current = (own, turns.latest_number(db, own))
    found = {id: Found(memory=stored[id], turn=None) for id in ids if id in stored and id != own}
    for id, (memory_id, turn) in matched_turns.items():
        if memory_id in stored and (memory_id, turn.number) != current:
            found[-id] = Found(memory=stored[memory_id], turn=turn)
    return found


def _in_order(
    db: Database,
    candidates: list[Match],
    cosines: dict[int, float],
    found: dict[int, Found],
    query: str,
    asked: Terms,
    words: list[str],
) -> list[Found]:
    phrases = [f"{first} {second}" for first, second in pairwise(asked.stems[:_MOST_TERMS])]
    literal = fold(query).strip("\"'`¿? \n")
    by_words, exact, most_covered = {}, set(), 0.0
    for match in (match for match in candidates if match.id in found):
        coverage = _coverage(match, words)
        boost = 1 + _PHRASE_BOOST * _coverage(match, phrases)
        if coverage == 1 and literal in fold(_text(db, found[match.id])):
            boost += _EXACT_BOOST
            exact.add(match.id)
        by_words[match.id], most_covered = match.score * boost, max(most_covered, coverage)
    words_weight = _FEW_WORDS_WEIGHT if most_covered < _FEW_WORDS else _WORDS_WEIGHT
    scores = _mixed(by_words, cosines, words_weight) if cosines else by_words

    is_answered = any(match.kind == "note" and _coverage(match, words) >= _ANSWERS for match in candidates)

    def order(row: int) -> tuple[bool, bool, float, float]:
        memory = found[row].memory
        score = scores[row] * _RECORD_FACTOR if memory.kind == "automatic" else scores[row]
        # A lone identifier or path finds itself before anything that shares its parts.
        is_itself = row in exact and " " not in literal and memory.kind != "automatic"
        rounded = float(f"{score:.4g}")  # so that recency breaks near ties
        is_worth_less = _has_no_answer(db, found[row]) or (is_answered and recall.is_only_talk(db, memory))
        return is_itself, not is_worth_less, rounded, memory.updated_at

    return [found[row] for row in sorted((row for row in scores if row in found), key=order, reverse=True)]


def _mixed(by_words: dict[int, float], cosines: dict[int, float], words_weight: float) -> dict[int, float]:
    """A row that has no vector yet is taken to be as near in meaning as it is in words."""
    best, nearest = max(by_words.values(), default=1), max(cosines.values())
    scores = {}
    for row in by_words | cosines:
        relative = by_words.get(row, 0) / best
        scores[row] = words_weight * relative + (1 - words_weight) * cosines.get(row, relative * nearest)
    return scores


def _has_no_answer(db: Database, found: Found) -> bool:
    """A session that asked the same thing, and was told "I don't know", matches every word and helps least."""
    if found.turn:
        return cues.knows_nothing(found.turn.answer)
    last = turns.latest(db, found.memory.id, 1) if found.memory.kind == "automatic" else []
    return any(cues.knows_nothing(turn.answer) for turn in last)


def _text(db: Database, found: Found) -> str:
    if found.turn:
        return index.text_of_turn(db, found.memory.id, found.turn)
    if found.memory.kind == "automatic":
        return f"{found.memory.title}\n{index.text_of_memory(db, found.memory._asdict())}"
    return f"{found.memory.title}\n{found.memory.topic_key}\n{found.memory.content}"


def _once_each(ordered: list[Found], by_session: bool) -> list[Found]:
    best: dict[object, Found] = {}
    for each in ordered:
        memory = each.memory
        is_handoff = memory.kind in note_format.HANDOFF_TYPES and memory.session_id
        key = memory.session_id if by_session and is_handoff else memory.id
        first = best.setdefault(key, each)
        if first.memory.id == memory.id and not first.turn:  # a turn shows the match better than its record does
            best[key] = first._replace(turn=each.turn)
    return list(best.values())


def _rarest(db: Database, words: list[str]) -> list[str]:
    counts = {word: matches.frequency(db, word, where="", cap=_COMMON) for word in words}
    return sorted(words, key=lambda word: (not counts[word], counts[word]))[:_MOST_TERMS]


def _candidates(db: Database, words: list[str], prefixes: list[str], rows: Rows, limit: int, pool: int) -> list[Match]:
    """Scoring a row is slow, so a large store widens the search in steps. Prefixes match by far the most rows."""
    where = rows.where
    if matches.size(db) > _LARGE_STORE and rows.among is None:
        needed = _narrowing_query(db, words)
        if needed and len(found := matches.ranked(db, words, where, pool, needed)) == pool:
            return found
        if len(found := matches.ranked(db, words, where, pool)) >= limit:
            return found
    return matches.ranked(db, words + prefixes, where, pool, among=rows.among)


def _narrowing_query(db: Database, words: list[str]) -> str:
    """A query that leaves out the rows whose only match is one common word. Empty if it would save nothing."""
    counts = {word: matches.frequency(db, word, where="", cap=_LARGE_STORE) for word in words}
    present = sorted(filter(counts.__getitem__, words), key=counts.__getitem__)
    totals = accumulate(counts[word] for word in present)
    rare = [word for word, total in zip(present, totals, strict=True) if total <= _MOST_SCORED] or present[:1]
    common = present[len(rare) :]
    if not 0 < len(common) <= _MOST_PAIRED:
        return ""
    return matches.one_or_two_of(rare, common)


def _coverage(match: Match, phrases: list[str]) -> float:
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

    def resemblance(match: Match) -> float:
        theirs = set(match.title.split())
        titles = note_format.word_overlap(heading, theirs)
        if keyed and len(heading & theirs) >= 2:  # a few words for a topic need only fall within its title
            titles = len(heading & theirs) / len(heading)
        if not body:
            return titles
        return max(titles, note_format.word_overlap(heading | body, theirs | set(match.body.split())))

    least = len(chosen) if len(chosen) <= 2 else len(chosen) - 1
    candidates = matches.newest_with_most(db, list(map(index.title_term, chosen)), least, where, limit=20)
    close = sorted(
        (m for m in candidates if m.id != besides and resemblance(m) >= _SIMILAR), key=resemblance, reverse=True
    )
    found = memories.with_ids(db, [match.id for match in close])
    notes = (found[match.id] for match in close if match.id in found)
    return next((note for note in notes if note.topic_key or not keyed), None)


def resembling_in_meaning(db: Database, note: Memory, text: str) -> Memory | None:
    if not _is_understood(db, f"{note.title}\n{text}"):
        return None
    where = matches.notes_only(matches.within(db, note.project_id))
    cosines = meaning.nearest(db, f"{note.title}\n{text}", where, most=2)
    close = [row for row, cosine in cosines.items() if row != note.id and cosine >= _SIMILAR_IN_MEANING]
    return memories.get(db, close[0], deleted=True) if close else None


def snippet(text: str, asked: Terms) -> str:
    text = " · ".join(filter(None, (" ".join(line.lstrip("->").split()) for line in text.split("\n"))))
    if len(text) <= _SNIPPET_WIDTH:
        return text
    folded = fold(text)
    places = _places(folded, asked.stems) or _places(folded, [prefix[:-1] for prefix in asked.prefixes])
    best = max(
        places,
        key=lambda at: len({t for other, t in places.items() if 0 <= other - at < _SNIPPET_WIDTH - _SNIPPET_LEAD}),
        default=0,
    )
    # Folding can change the length a little, so the place is scaled back.
    start = best * len(text) // max(1, len(folded)) - _SNIPPET_LEAD
    if start <= 0:
        return shorten(text, _SNIPPET_WIDTH)
    if (space := text.find(" ", start, start + _SNIPPET_LEAD)) >= 0:
        start = space + 1
    return "…" + shorten(text[start:], _SNIPPET_WIDTH)


def _places(folded: str, terms: list[str]) -> dict[int, str]:
    """Where the terms occur, in order. A short one counts only at the start of a word."""
    found = {}
    for term in list(dict.fromkeys(terms))[:_SNIPPET_TERMS]:
        needle = f" {term}" if len(term) < 4 and term.isascii() else term
        at = -1
        for _ in range(_SNIPPET_PLACES):
            if (at := folded.find(needle, at + 1)) < 0:
                break
            found[at] = term
    return dict(sorted(found.items()))
