"""The rules of 0.2.0, which took them from many sentences and from summaries, and let all of them lapse."""

import re

from engram_hooks.migrations.old_store import OldStore
from engram_hooks.migrations.parsers import fold

_IN_FORCE = """
    type IN ('instruction', 'preference') AND deleted_at IS NULL AND promoted_to IS NULL AND NOT lapsed
    AND NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.id = session_id AND NOT attended)
"""
_OPENINGS = ("from now on ", "de ahora en adelante ", "a partir de ahora ")
_ENDS = ("until", "till", "hasta", "today", "hoy", "for now", "por ahora", "this session", "esta sesion")


def mark_lapsed(db: OldStore) -> None:
    """What had lapsed stays so. A sentence that was not meant as a rule would now stand for ever, so it lapses too."""
    for rule in db.select(f"SELECT * FROM memories WHERE {_IN_FORCE} AND coalesce(standing, 'typed') = 'typed'"):
        if rule["updated_at"] < db.long_ago:
            db.execute("UPDATE memories SET lapsed = 1 WHERE id = ?", [rule["id"]])
        elif rule["standing"] == "typed" and not _is_worded_as_a_rule(rule["title"]):
            db.execute("UPDATE memories SET lapsed = 1 WHERE id = ?", [rule["id"]])
            _tell_the_person(db, rule["id"])


def _is_worded_as_a_rule(sentence: str) -> bool:
    words = " ".join(re.findall(r"\w+", fold(sentence))) + " "
    return words.startswith(_OPENINGS) and "?" not in sentence and not any(f" {end} " in words for end in _ENDS)


def settle(db: OldStore) -> None:
    """A lapsed rule becomes superseded. One from a summary, if it has not run out, becomes a rule like any other."""
    db.execute("UPDATE memories SET lapsed = 1 WHERE standing = 'reported' AND updated_at < ?", [db.long_ago])
    for rule in db.select(f"SELECT id FROM memories WHERE standing = 'reported' AND {_IN_FORCE}"):
        _tell_the_person(db, rule["id"])
    db.execute("UPDATE memories SET standing = 'superseded' WHERE lapsed")
    db.execute("UPDATE memories SET standing = NULL WHERE standing = 'reported'")


def _tell_the_person(db: OldStore, id: int) -> None:
    db.add("rule_news", {"memory_id": id, "session_id": ""}, on_conflict="REPLACE")
