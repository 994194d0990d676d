"""Until format 13, an automatic record was one set of fields, folded from all its turns. They become rows.

A record cannot be unfolded, so what has no time of its own is put where the record showed it: around its last turn.
"""

import json

from engram_hooks.migrations import record_markdown
from engram_hooks.migrations.old_store import TICK, OldStore, Row, as_json

_RECORDS = """
    SELECT memories.*, coalesce(started_at, created_at) AS started_at, bookmark, work, watched, held_in_turn, (
        SELECT max(at) FROM step_lists JOIN memories AS summary ON summary.id = memory_id
        WHERE summary.session_id = memories.session_id AND summary.deleted_at IS NULL AND steps NOTNULL
    ) AS summarised_at
    FROM memories LEFT JOIN sessions ON sessions.id = session_id WHERE kind = 'automatic' ORDER BY memories.id
"""
_STOPS = ("", "before the request was answered", "interrupted by the person", "by an API error")
_MID_TURN = "in the middle of a turn"
_UNCLEAR = "gave no clear result"
# What came in the last turn, last first. Each place has room for a few facts.
_FROM_THE_END = ("actions after the answer", "answer", "actions before the answer", "other calls", "commits", "tasks")
_PLACE = 4 * TICK
_LAST_TURN = 40 * TICK
_PROPOSED = ("not approved yet", "refused", "approved")
_MOST_CALLS = 60  # that the gate counts
_KEPT_IN_A_BOOKMARK = (
    "cursors last_at cwd known_until parent excluding excludes_next_turn has_excluded subagents_excluded_at unsettled "
    "git_failures"
)
_IS_OPEN = """coalesce((
    SELECT state FROM closings WHERE closings.memory_id = step_lists.memory_id AND step = {}
    AND NOT withdrawn AND (SELECT deleted_at FROM memories WHERE id = cause_id) IS NULL
    ORDER BY closings.at DESC LIMIT 1
), 'open') = 'open'"""
_INDEX_THE_LISTS = f"""
    UPDATE step_lists SET project_id = coalesce((SELECT project_id FROM memories WHERE id = memory_id), 0), open_at = (
        SELECT max(step_lists.at, coalesce((SELECT max(at) FROM closings WHERE memory_id = memories.id), 0))
        FROM memories WHERE id = step_lists.memory_id AND deleted_at IS NULL AND {_IS_OPEN.format("''")}
        AND EXISTS (SELECT 1 FROM json_each(steps) AS each WHERE {_IS_OPEN.format("each.value")})
    )
"""
# A session's claims cannot be told apart, so they do not go on its turns. With no record, its turns were left out.
_KEEP_THE_CLAIMS = """
    INSERT INTO facts (memory_id, kind, at, key)
        SELECT max(memories.id), 'mark', min(created_at), uuid FROM claims JOIN memories USING (session_id)
        WHERE kind = 'automatic' GROUP BY uuid;
    INSERT OR IGNORE INTO tombstones SELECT 'turn:' || uuid, coalesce((SELECT max(active_at) FROM sessions), 1)
        FROM claims WHERE uuid NOT IN (SELECT key FROM facts WHERE kind = 'mark')
"""


def convert(db: OldStore) -> None:
    for row in db.select(_RECORDS):
        _Conversion(db, row).run()
    for session in db.select("SELECT id, bookmark FROM sessions WHERE bookmark != '{}'"):
        bookmark = json.dumps(_bookmark(json.loads(session["bookmark"])))
        db.execute("UPDATE sessions SET bookmark = ? WHERE id = ?", [bookmark, session["id"]])
    db.run(_KEEP_THE_CLAIMS)
    db.execute(_INDEX_THE_LISTS)


def _bookmark(old: Row) -> Row:
    new = {name: old[name] for name in _KEPT_IN_A_BOOKMARK.split() if old.get(name)}
    if old.get("skipping") or old.get("abandoned"):
        new["skipping"] = True
    for flag, answering in (("aside", "a notice"), ("held", "our hold"), ("held_by_another", "another hold")):
        if old.get(flag):
            new["answering"] = answering
    return new


class _Conversion:
    """Of one record."""

    def __init__(self, db: OldStore, row: Row) -> None:
        self._db, self._row, self._id = db, row, row["id"]
        self._fields = json.loads(row["sections"])
        self._bookmark = json.loads(row["bookmark"] or "{}")
        self._turns = db.select("SELECT * FROM turns WHERE memory_id = ? ORDER BY number", self._id)
        # All that it holds came before this. A summary covered it if it was past, and else came before its last turn.
        self._end = row["updated_at"]
        if row["standing"] == "past" and row["summarised_at"]:
            self._end = min(self._end, row["summarised_at"])

    def run(self) -> None:
        row = self._row
        self._pull_back_times()
        self._add_missing_turns()
        self._asked_at = self._turns[-1]["at"] if self._turns else row["started_at"]
        self._end = max(self._end, self._asked_at + _LAST_TURN)
        self._date_the_turns()
        self._end_the_last_turn()
        self._add_actions()
        self._add_work()
        self._add_what_was_decided()
        content = row["content"] or record_markdown.of_fields(json.loads(row["sections"]))
        sql = "UPDATE memories SET content = ?, sections = '{}', standing = NULL WHERE id = ?"
        self._db.execute(sql, [content, self._id])
        if not row["deleted_at"]:
            self._update_the_session()

    def _at(self, place: str) -> float:
        return float(self._end - (_FROM_THE_END.index(place) + 1) * _PLACE)

    def _pull_back_times(self) -> None:
        """Whatever followed a title was dated when it was read, which could be days later. It keeps its order."""
        dated = [
            *self._turns,
            *(item for name in ("files", "commits", "checks", "attempts") for item in self._fields.get(name, ())),
        ]
        late = sorted({item["at"] for item in dated if item.get("at", 0) > self._row["updated_at"]})
        earlier = {
            at: self._row["updated_at"] - _LAST_TURN - (len(late) - place) * TICK for place, at in enumerate(late)
        }
        for item in dated:
            if item.get("at") in earlier:
                item["at"] = earlier[item["at"]]
        for turn in self._turns:
            self._db.execute("UPDATE turns SET at = ? WHERE id = ?", [turn["at"], turn["id"]])

    def _add(self, kind: str, at: float, text: str = "", result: str = "", details: Row | None = None) -> None:
        fact = {"memory_id": self._id, "kind": kind, "at": round(at, 6), "text": text, "result": result}
        self._db.add("facts", fact | {"details": as_json(details) if details else ""})

    def _add_missing_turns(self) -> None:
        """0.1.0 kept no turns."""
        fields = self._fields
        if self._turns:
            return
        exchanges = [(each.get("asked", ""), each.get("outcome", "")) for each in fields.get("earlier", ())]
        if fields.get("asked") or fields.get("said") or fields.get("stopped"):
            exchanges.append((fields.get("asked", ""), fields.get("said", "")))
        began = min(self._row["started_at"], self._end - 100 * TICK)
        for number, (request, answer) in enumerate(exchanges, start=1):
            turn = {"memory_id": self._id, "number": number, "at": began + number * TICK}
            turn |= {"request": request, "answer": answer}
            self._turns.append(turn | {"id": self._db.add("turns", turn)})

    def _date_the_turns(self) -> None:
        """An answer goes just before the next request. The bookmark knew what the latest requests followed."""
        parents = self._bookmark.get("parents", {})
        for turn, ended in zip(self._turns, [*(each["at"] for each in self._turns[1:]), self._end], strict=False):
            parent = next((parent for parent, at in parents.items() if abs(at - turn["at"]) < 10 * TICK), "")
            answered_at = max(turn["at"], ended - TICK) if turn["answer"] else 0
            self._db.execute(
                "UPDATE turns SET parent = ?, answered_at = ? WHERE id = ?", [parent, answered_at, turn["id"]]
            )

    def _end_the_last_turn(self) -> None:
        fields = self._fields
        if not self._turns:
            return
        last, stopped = self._turns[-1], fields.get("stopped", "")
        remarks = [
            [self._asked_at + n * TICK, each.get("text", "")] for n, each in enumerate(fields.get("remarks", ()), 1)
        ]
        answer = last["answer"] or fields.get("said", "")
        ending = [stopped if stopped in _STOPS else _MID_TURN, fields.get("error", ""), as_json(remarks), answer]
        sql = "UPDATE turns SET stopped = ?, error = ?, remarks = ?, answer = ?, answered_at = ? WHERE id = ?"
        self._db.execute(sql, [*ending, self._at("answer") if answer else 0, last["id"]])

    def _add_actions(self) -> None:
        """The gate had counted calls that the record did not keep. They become calls with no text."""
        actions = self._fields.get("actions", [])[-3:]
        times = {"before asked": self._asked_at - _PLACE, "before said": self._at("actions before the answer")}
        for place, action in enumerate(actions):
            text, at = (
                action.get("text", ""),
                times.get(action.get("order"), self._at("actions after the answer")) + place * TICK,
            )
            kind = "command" if text.startswith("ran ") else "call"
            self._add(kind, at, text.removeprefix("ran "), action.get("result", ""))
        if self._row["watched"] and self._row["standing"] != "past":
            counted = min(json.loads(self._row["work"]).get("calls", 0), _MOST_CALLS)
            uncounted = {"memory_id": self._id, "kind": "call", "at": self._at("other calls"), "by_subagent": True}
            for _ in range(counted - len(actions)):
                self._db.add("facts", uncounted)

    def _add_work(self) -> None:
        fields = self._fields
        edits = self._db.select("SELECT path, max(at) AS at FROM edits WHERE memory_id = ? GROUP BY path", self._id)
        edited_at = {edit["path"]: edit["at"] for edit in edits}
        self._worked_at = []
        for change in fields.get("files", ()):
            self._worked_at.append(at := change.get("at") or edited_at.get(change.get("path")) or self._asked_at)
            self._add("edit", at, change.get("path", ""), "deleted" if change.get("deleted") else "")
        for commit in fields.get("commits", ()):
            self._worked_at.append(at := commit.get("at") or self._at("commits"))
            self._add("commit", at, commit.get("subject", ""), commit.get("hash", ""))
        for check in fields.get("checks", ()):
            details = {name: check[name] for name in ("tool", "folder", "targets", "lines") if name in check}
            self._add("check", check.get("at", 0), check.get("command", ""), check.get("outcome", _UNCLEAR), details)
            if check.get("is_stale"):
                self._add("outside commit", check.get("at", 0))
        for attempt in fields.get("attempts", ()):
            details, at = {name: attempt.get(name, "") for name in ("program", "culprit")}, attempt.get("at", 0)
            self._add("attempt", at, attempt.get("command", ""), attempt.get("error", ""), details)
            if attempt.get("instead"):
                self._add("command", at + TICK, attempt["instead"])

    def _add_what_was_decided(self) -> None:
        fields = self._fields
        if fields.get("title"):
            self._add("title", self._row["started_at"], fields["title"])
        for decision in fields.get("decisions", ()):
            self._add("dialog", self._asked_at - 2 * _PLACE, result=decision)
        if fields.get("tasks"):
            tasks = [{"id": "", "text": "", "started": False} | task for task in fields["tasks"]]
            is_of_the_last_turn = fields.get("tasks_are_current") and not fields.get("tasks_are_earlier")
            at = self._at("tasks") if is_of_the_last_turn else self._asked_at - 2 * _PLACE
            self._add("tasks", at, details={"tasks": tasks})
        self._planned_at = 0.0
        if fields.get("plan"):
            at, state = fields.get("planned_at") or self._asked_at, fields.get("plan_state", "")
            if state in _PROPOSED and at >= max(self._worked_at, default=0):
                self._planned_at = at = min(at, self._end)
            else:
                at = min([at, *self._worked_at]) - TICK
            self._add("plan", at, fields["plan"], "" if state in _PROPOSED[:2] else "accepted")

    def _update_the_session(self) -> None:
        """`left_off` may be set where nothing is open, since whoever reads it looks again."""
        left_off = self._end - TICK if self._fields.get("stopped") else self._planned_at
        held = [turn["at"] + TICK for turn in self._turns if turn["number"] == self._row["held_in_turn"]]
        sql = "UPDATE sessions SET left_off = ?, held_at = ? WHERE id = ?"
        self._db.execute(sql, [left_off, max(held, default=0), self._row["session_id"]])
