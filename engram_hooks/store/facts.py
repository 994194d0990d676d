"""What happened in the journal's turns. Facts belong to their session's automatic record, and to a turn by their time.

Nothing here is a conclusion: `journal/record.py` works those out when they are read. A query for a hook names its
kinds and has a limit, so that its cost does not grow with the session.
"""

import json
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from engram_hooks.files import Json
from engram_hooks.store.database import Database, slots
from engram_hooks.text.strings import printable

CALLS_KEPT = 60
_NEVER = float("inf")


class FactKind(StrEnum):
    """Each kind's comment says what it has as `text`, `result` and `details`. The values are stored and exported."""

    COMMAND = "command"  # its first line; how it failed, or a check's totals; the model's description
    CALL = "call"  # any other tool call, as "read cart.py"; how it failed. Only the latest are kept
    EDIT = "edit"  # a path, which ends in a slash for many files in one folder; `DELETED`
    COMMIT = "commit"  # its subject; its hash; whether it amends, and whether it only merges
    OUTSIDE_COMMIT = "outside commit"  # HEAD was moved by someone else
    CHECK = "check"  # as in `Check`
    ATTEMPT = "attempt"  # as in `Attempt`
    DIALOG = "dialog"  # the model's question; the person's answer
    REFUSAL = "refusal"  # the call that the person stopped; their reason
    PLAN = "plan"  # its text, unless that is the last plan's; `ACCEPTED`
    TASKS = "tasks"  # details has those that were open
    TITLE = "title"  # the host's name for the session
    MARK = "mark"  # only a `key`: a point that is no request, and that a fork's transcript repeats


DELETED, ACCEPTED = "deleted", "accepted"
ACTIONS = (FactKind.COMMAND, FactKind.CALL)
CHANGES = (FactKind.EDIT, FactKind.COMMIT)


class Fact(NamedTuple):
    kind: str
    at: float
    id: int = 0  # 0 until it is stored
    text: str = ""
    result: str = ""
    details: Json | None = None
    key: str = ""  # of a mark, or by which a call's result finds the call
    by_subagent: bool = False


_COLUMNS = ", ".join(Fact._fields)


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "FAILED"
    UNCLEAR = "gave no clear result"


class Check(NamedTuple):
    """A run of a test, build or lint command."""

    command: str = ""
    tool: str = ""
    folder: str = ""
    targets: Sequence[str] = ()  # what it was limited to
    outcome: str = Outcome.UNCLEAR
    lines: Sequence[str] = ()  # of its output: the totals, or what failed. If that is unclear, the model's next words
    at: float = 0.0


class Attempt(NamedTuple):
    """A try of a command that has been found not to work here."""

    program: str = ""
    culprit: str = ""  # the word that the error names
    command: str = ""
    error: str = ""  # empty if it worked this time
    at: float = 0.0


class EditedFile(NamedTuple):
    path: str = ""
    at: float = 0.0
    deleted: bool = False


class Commit(NamedTuple):
    hash: str = ""
    subject: str = ""
    at: float = 0.0


def commits_in(found: Sequence[Fact]) -> list[Commit]:
    """From facts of commits, oldest first. An amended commit takes the place of the one before it."""
    commits: list[Commit] = []
    for fact in found:
        if detail(fact, "amends"):
            del commits[-1:]
        commits.append(Commit(hash=fact.result, subject=fact.text, at=fact.at))
    return commits


def fact_of_check(check: Check) -> Fact:
    details = {"tool": check.tool, "folder": check.folder, "targets": list(check.targets), "lines": list(check.lines)}
    return Fact(kind=FactKind.CHECK, at=check.at, text=check.command, result=check.outcome, details=details)


def check_in(fact: Fact) -> Check:
    details = _details(fact, "tool", "folder", "targets", "lines")
    return Check(command=fact.text, outcome=fact.result, at=fact.at, **details)


def fact_of_attempt(attempt: Attempt) -> Fact:
    details = {"program": attempt.program, "culprit": attempt.culprit}
    return Fact(kind=FactKind.ATTEMPT, at=attempt.at, text=attempt.command, result=attempt.error, details=details)


def attempt_in(fact: Fact) -> Attempt:
    return Attempt(command=fact.text, error=fact.result, at=fact.at, **_details(fact, "program", "culprit"))


def _details(fact: Fact, *names: str) -> Json:
    return {name: value for name, value in (fact.details or {}).items() if name in names}


def detail(fact: Fact, name: str) -> object:
    return (fact.details or {}).get(name)


def tasks_in(fact: Fact) -> list[Json]:
    """Each has an `id`, a `text`, and whether it was `started`."""
    return list((fact.details or {}).get("tasks", ()))


def _loaded(row: Json) -> Fact:
    row["details"] = json.loads(row["details"]) if row["details"] else None
    row["by_subagent"] = bool(row["by_subagent"])
    return Fact(**row)


def _select(db: Database, clause: str, *parameters: object) -> list[Fact]:
    return [_loaded(row) for row in db.rows(f"SELECT {_COLUMNS} FROM facts WHERE {clause}", *parameters)]


def save(db: Database, record_id: int, found: Iterable[Fact]) -> None:
    """Add each, or replace it if it has an id."""
    sql = f"INSERT OR REPLACE INTO facts (memory_id, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
    db.connection.executemany(sql, [(record_id, *_row(db, fact)) for fact in found])


def _row(db: Database, fact: Fact) -> tuple[object, ...]:
    details = ""
    if fact.details:
        details = json.dumps(db.clean_each(fact.details), ensure_ascii=False, separators=(",", ":"))
    texts = db.clean(fact.text), db.clean(fact.result), details
    return fact.kind, round(fact.at, 6), fact.id or None, *texts, fact.key, fact.by_subagent


def remove_old_calls(db: Database, record_id: int) -> None:
    """What was read and searched for matters only where a turn stops. The subagents' calls are counted apart."""
    calls = "SELECT id FROM facts WHERE memory_id = ? AND kind = 'call' AND by_subagent = ?"
    for by_subagent in (False, True):
        sql = f"DELETE FROM facts WHERE id IN ({calls} ORDER BY at DESC, id DESC LIMIT -1 OFFSET ?)"
        db.run(sql, record_id, by_subagent, CALLS_KEPT)


def remove_between(db: Database, record_id: int, began: float, ended: float) -> None:
    """For a rewind. The marks stay, like the keys of its turns."""
    db.run("DELETE FROM facts WHERE memory_id = ? AND at >= ? AND at < ? AND kind != 'mark'", record_id, began, ended)


def latest(
    db: Database, record_id: int, kinds: Sequence[FactKind], most: int, since: float = 0, own: bool = False
) -> list[Fact]:
    """Oldest first. With `own`, not a subagent's."""
    clause = "memory_id = ? AND kind = ? AND at > ? AND NOT (? AND by_subagent) ORDER BY at DESC, id DESC LIMIT ?"
    found = [fact for kind in kinds for fact in _select(db, clause, record_id, kind, since, own, most)]
    return sorted(found, key=lambda fact: (fact.at, fact.id))[-most:]


def between(
    db: Database, record_id: int, kind: FactKind, began: float, ended: float = _NEVER, most: int = -1
) -> list[Fact]:
    """Oldest first."""
    clause = "memory_id = ? AND kind = ? AND at >= ? AND at < ? ORDER BY at, id LIMIT ?"
    return _select(db, clause, record_id, kind, began, ended, most)


def of_record(db: Database, record_id: int) -> list[Fact]:
    return _select(db, "memory_id = ? ORDER BY at, id", record_id)


def last_at(db: Database, record_id: int, kinds: Sequence[FactKind]) -> float:
    """0 if there is none."""
    sql = "SELECT max(at) FROM facts WHERE memory_id = ? AND kind = ?"
    return max(db.run(sql, record_id, kind).fetchone()[0] or 0.0 for kind in kinds)


def count_since(db: Database, record_id: int, kinds: Sequence[FactKind], moment: float, most: int) -> int:
    found = f"SELECT 1 FROM facts WHERE memory_id = ? AND kind IN ({slots(kinds)}) AND at > ? LIMIT ?"
    return db.number(f"SELECT count(*) FROM ({found})", record_id, *kinds, moment, most)


def last(db: Database, record_id: int, kind: FactKind, with_text: bool = False, before: float = _NEVER) -> Fact | None:
    clause = "memory_id = ? AND kind = ? AND at < ? AND NOT (? AND text = '') ORDER BY at DESC, id DESC LIMIT 1"
    return next(iter(_select(db, clause, record_id, kind, before, with_text)), None)


def last_edit_of_each_path(db: Database, record_id: int, most: int) -> list[Fact]:
    """Newest first, from the latest edits."""
    found: dict[str, Fact] = {}
    for fact in reversed(latest(db, record_id, [FactKind.EDIT], most)):
        found.setdefault(fact.text, fact)
    return list(found.values())


def in_latest_records(db: Database, project_id: int, kind: FactKind, records: int) -> list[tuple[int, Fact]]:
    """Newest first, each with the id of its record."""
    ids = (
        "SELECT id FROM memories INDEXED BY records "
        "WHERE project_id = ? AND kind = 'automatic' AND deleted_at IS NULL ORDER BY updated_at DESC LIMIT ?"
    )
    sql = f"SELECT * FROM facts WHERE memory_id IN ({ids}) AND kind = ? ORDER BY at DESC LIMIT 1000"
    return [(row.pop("memory_id"), _loaded(row)) for row in db.rows(sql, project_id, records, kind)]


def edits_under(db: Database, prefix: str, since: float, besides: int) -> dict[int, list[str]]:
    """The whole paths that were edited in a folder since then, by the id of the record. Newest first.

    `prefix` is written with slashes. The records of the project `besides` are left out.
    """
    is_whole = "substr(text, 1, 1) = '/' OR substr(text, 2, 2) = ':/'"
    path = f"CASE WHEN {is_whole} THEN text ELSE replace(root, '\\', '/') || '/' || text END"
    sql = f"""
        SELECT memory_id, {path} AS path FROM projects
        CROSS JOIN memories INDEXED BY records ON project_id = projects.id
        CROSS JOIN facts ON memory_id = memories.id AND facts.kind = 'edit' AND at > ?1
        WHERE projects.id != ?2 AND memories.kind = 'automatic' AND deleted_at IS NULL AND updated_at > ?1
        AND substr(path, 1, length(?3)) = ?3 GROUP BY memory_id, path ORDER BY max(at) DESC
    """
    found: dict[int, list[str]] = {}
    for record_id, edited in db.run(sql, since, besides, printable(prefix)):
        found.setdefault(record_id, []).append(edited)
    return found


def edited_paths(db: Database, record_id: int, most: int) -> list[str]:
    sql = "SELECT DISTINCT text FROM (SELECT text FROM facts WHERE memory_id = ? AND kind = 'edit' LIMIT ?)"
    return [path for (path,) in db.run(sql, record_id, most)]


def record_with_mark(db: Database, key: str) -> int:
    """0 if no record has it."""
    return db.number("SELECT memory_id FROM facts WHERE kind = 'mark' AND key = ?", key)


def keys_of(db: Database, record_id: int) -> list[str]:
    """Of the record's marks and turns."""
    marks = "SELECT key FROM facts WHERE memory_id = ?1 AND kind = 'mark'"
    sql = f"{marks} UNION SELECT key FROM turns WHERE memory_id = ?1 AND key != ''"
    return [key for (key,) in db.run(sql, record_id)]
