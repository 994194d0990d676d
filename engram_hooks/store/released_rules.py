"""The rules of version 0.2.0, which took them from many more sentences and let them lapse."""

from collections.abc import Iterable

from engram_hooks.protocol import sentences
from engram_hooks.store import memories, rule_news, rules
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory, RuleSource

LAST_FORMAT = 8


def review_all(db: Database) -> None:
    review(db, memories.select(db, "WHERE type IN ('instruction', 'preference')"))


def review(db: Database, found: Iterable[Memory]) -> None:
    """What had lapsed stays so. What would not be taken today is set aside, and the person is told."""
    for rule in found:
        if rule.standing == RuleSource.REPORTED or not rules.is_in_force(db, rule):
            continue
        if rules.is_old(db, rule):
            memories.change(db, rule, lapsed=True)
        elif rule.standing == RuleSource.TYPED and not sentences.rules(rule.title):
            memories.change(db, rule, lapsed=True)
            rule_news.add(db, rule, session_id="")
