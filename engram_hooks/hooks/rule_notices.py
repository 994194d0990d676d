"""What the person is told of their rules and decisions. Each thing is said once, in a line."""

from engram_hooks.briefing import memory_lines, note_lines
from engram_hooks.briefing.briefing import Briefing
from engram_hooks.project.docs import Docs
from engram_hooks.store import projects, rules, sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Session
from engram_hooks.text import note_format
from engram_hooks.text.strings import DAY, digest, one_line, printable
from engram_hooks.work import handoff

_LONGEST = 120
_MOST_QUOTED, _MOST_NAMED, _MOST_TOLD_AT_ONCE, _MOST_OFFERED = 5, 40, 3, 1000
_AGE_AT_THE_OFFER = 0.9  # of `note_days`, so that it comes while the decision is still briefed
_KEPT = "engram-hooks: kept {rules} (to withdraw, say so, or run `engram-hook done {ids}`)"
_MOVE = '. To move it to {file}, say "promote #{id}"'
_WITHDRAWN = "engram-hooks: withdrew {rules} (to undo, run `engram-hook done {ids} --undo`)"
_BESIDE = "engram-hooks: beside {memory}, {quoted} (to {undo}, run `engram-hook {command} {id}`)"
_OLD = (
    "engram-hooks: after {days} days, only search will find {memories}. "
    'To keep it in the project\'s docs, say "promote #{id}", or use the promote slash command.'
)
_TOO_MANY = (
    "engram-hooks: the rules are too long to give a session whole, so these are left out: {ids}. "
    "Withdraw some with `engram-hook done ID`, or move them to the docs with the promote slash command."
)


def at_the_end_of_a_turn(db: Database, session: Session) -> list[str]:
    changed = rules.news_of_session(db, session.id)
    lines = _of_changes(db, session, changed)
    with db.write():
        rules.clear_news(db, changed)
        rules.heard_by(db, session, {rule.id for rule in changed})
        return lines + _of_overflow(db, session)


def at_a_start(db: Database, session: Session, briefing: Briefing) -> list[str]:
    """With what sessions that have ended never got to say. The caller holds the lock."""
    if not session.attended:
        return []
    untold = []
    for id in rules.sessions_with_news(db, session.project_id):
        other = sessions.find(db, id)
        if other is None or other.id == session.id or not handoff.is_running(db, other):
            untold += [rule for rule in rules.news_of_session(db, id) if rule.project_id == session.project_id]
    rules.clear_news(db, untold)
    return (
        _of_changes(db, session, untold) + _of_the_docs(db, briefing) + _offer(db, session) + _of_overflow(db, session)
    )


def _of_changes(db: Database, session: Session, changed: list[Memory]) -> list[str]:
    kept = [rule for rule in changed if rules.is_in_force(db, rule)]
    withdrawn = _worded(_WITHDRAWN, [rule for rule in changed if rule not in kept])
    return list(filter(None, [withdrawn, _worded(_KEPT, kept) + _move(db, session, kept)]))


def _move(db: Database, session: Session, kept: list[Memory]) -> str:
    of_the_project = [rule for rule in kept if rule.scope == "project"]
    if not of_the_project:
        return ""
    file = Docs(db, projects.get(db, session.project_id), session.root).instructions_file(session.host)
    return _MOVE.format(file=printable(file), id=of_the_project[-1].id)


def _worded(wording: str, group: list[Memory]) -> str:
    ids = " ".join(str(rule.id) for rule in group[:_MOST_NAMED])
    return wording.format(rules=_named(group), ids=ids) if group else ""


def _named(group: list[Memory]) -> str:
    """They are all rules, or all decisions and conventions."""
    named = [f'#{each.id} "{one_line(printable(_gist(each)), _LONGEST)}"' for each in group[:_MOST_QUOTED]]
    named += [f"#{each.id}" for each in group[_MOST_QUOTED:_MOST_NAMED]]
    if len(group) > _MOST_NAMED:
        named.append(f"and {len(group) - _MOST_NAMED} more")
    noun = "rule" if rules.is_rule(group[0]) else "decision"
    return f"{noun}{'' if len(group) == 1 else 's'} {', '.join(named)}"


def _gist(memory: Memory) -> str:
    return note_format.gist(memory.title, memory.content) if rules.is_rule(memory) else memory.title


def _of_the_docs(db: Database, briefing: Briefing) -> list[str]:
    """A few at each start."""
    lines: list[str] = []
    for memory, found in briefing.beside:
        noted = rules.docs_seen(db, memory.id)
        new = [each for each in found if note_lines.passage_checksum(each) not in noted.told]
        if new and len(lines) < _MOST_TOLD_AT_ONCE:
            rules.set_docs_seen(
                db, memory.id, noted._replace(told=[*map(note_lines.passage_checksum, new), *noted.told])
            )
            undo, command = ("withdraw the rule", "done") if rules.is_rule(memory) else ("drop the note", "delete")
            if memory.scope == "personal":
                undo += " in all your projects"
            parts = {"memory": _named([memory]), "quoted": printable("; ".join(note_lines.docs_beside(new)))}
            lines.append(_BESIDE.format(**parts, undo=undo, command=command, id=memory.id))
    return lines


def _offer(db: Database, session: Session) -> list[str]:
    """One line covers all the decisions that have come of age since the last start."""
    age = _AGE_AT_THE_OFFER * db.config.note_days * DAY
    old = rules.never_offered(db, session.project_id, _MOST_OFFERED, before=now() - age)
    for decision in old:
        rules.set_docs_seen(db, decision.id, rules.docs_seen(db, decision.id)._replace(is_offered=True))
    return [_OLD.format(memories=_named(old), days=db.config.note_days, id=old[0].id)] if old else []


def _of_overflow(db: Database, session: Session) -> list[str]:
    """Whenever the rules that are left out are others than before."""
    left_out = memory_lines.ids_of(memory_lines.rule_lines(rules.in_force(db, session.project_id)).left_out)
    flag = f"too many rules in {session.project_id}"
    if db.flag(flag) == digest(left_out):
        return []
    db.set_flag(flag, digest(left_out))
    return [_TOO_MANY.format(ids=left_out)] if left_out else []
