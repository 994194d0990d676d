"""What the person is told of their rules. Each thing is said once, in a line."""

from engram_hooks.briefing import rule_lines
from engram_hooks.protocol.text import how_many_fit, one_line, printable
from engram_hooks.store import rule_news, rules, sessions
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Session
from engram_hooks.work import handoff

_LONGEST = 120
_MOST_QUOTED, _MOST_NAMED = 5, 40
_KEPT = "engram-hooks: kept {rules} (to withdraw, say so, or run `engram-hook done {ids}`)"
_WITHDRAWN = "engram-hooks: withdrew {rules} (to undo, run `engram-hook done {ids} --undo`)"
_OLD = (
    "engram-hooks: {rules} has been in force for {days} days, and stays so. "
    "`engram-hook promote {id} --to CLAUDE.md` moves a rule to the project's docs."
)
_TOO_MANY = "engram-hooks: not all the rules fit the briefing. `engram-hook list` shows them, and `done` withdraws one."


def at_the_end_of_a_turn(db: Database, session: Session) -> list[str]:
    with db.write():
        return _of_changes(db, rule_news.of_session(db, session.id))


def at_a_start(db: Database, session: Session) -> list[str]:
    """With what sessions that have ended never got to say. The caller holds the lock."""
    if not session.attended:
        return []
    untold = []
    for id in rule_news.sessions_in(db, session.project_id):
        other = sessions.find(db, id)
        if other is None or other.id == session.id or not handoff.is_running(db, other):
            untold += [rule for rule in rule_news.of_session(db, id) if rule.project_id == session.project_id]
    in_force = rule_lines.of_project(db, session.project_id)
    all_fit = how_many_fit(map(rule_lines.line, in_force), rule_lines.room_in_a_briefing(db)) == len(in_force)
    return _of_changes(db, untold) + _offer(db, session, in_force) + _of_overflow(db, session, all_fit)


def _of_changes(db: Database, changed: list[Memory]) -> list[str]:
    rule_news.told(db, changed)
    groups: dict[str, list[Memory]] = {_WITHDRAWN: [], _KEPT: []}
    for rule in changed:
        if rules.is_in_force(db, rule):
            groups[_KEPT].append(rule)
        else:
            groups[_WITHDRAWN].append(rule)
    return [
        wording.format(rules=_named(group), ids=" ".join(str(rule.id) for rule in group[:_MOST_NAMED]))
        for wording, group in groups.items()
        if group
    ]


def _named(group: list[Memory]) -> str:
    named = [f'#{rule.id} "{one_line(printable(rules.text(rule)), _LONGEST)}"' for rule in group[:_MOST_QUOTED]]
    named += [f"#{rule.id}" for rule in group[_MOST_QUOTED:_MOST_NAMED]]
    if len(group) > _MOST_NAMED:
        named.append(f"and {len(group) - _MOST_NAMED} more")
    return f"{'rule' if len(group) == 1 else 'rules'} {', '.join(named)}"


def _offer(db: Database, session: Session, in_force: list[Memory]) -> list[str]:
    """One offer covers all the rules in force, so that they do not each bring another as they come of age."""
    flag = f"last rule offered in {session.project_id}"
    last_offered = db.flag(flag)
    old = [rule for rule in in_force if rule.scope == "project" and rules.is_old(db, rule) and rule.id > last_offered]
    if not old:
        return []
    db.set_flag(flag, max(rule.id for rule in in_force))
    return [_OLD.format(rules=_named(old[-1:]), days=db.config.note_days, id=old[-1].id)]


def _of_overflow(db: Database, session: Session, all_fit: bool) -> list[str]:
    flag = f"too many rules in {session.project_id}"
    was_told = db.flag(flag)
    if all_fit and was_told:
        db.set_flag(flag, False)
    if all_fit or was_told:
        return []
    db.set_flag(flag, True)
    return [_TOO_MANY]
