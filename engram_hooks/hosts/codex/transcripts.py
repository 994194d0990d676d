"""Reading a transcript from where the last read stopped.

Nearly all that matters is in `item_completed` events. The `response_item` records repeat prompts and
injected text, and most models make their calls from inside a script. So those records say only that the
model is still at work, and, where they can, which command has set out.

Beside the place in the current part, the cursor holds:

part       the id of that part
cwd        the session's folder
branch     at the session's start, until a step has carried it
scripted   whether a script began the turn
working    whether the model is in a turn
ended_at   when the last turn ended, and `interrupted_at` too if the person ended it
reviewing  whether the person has just typed /review
running    the ids of the commands that have set out
requests   the place and id of each of the latest requests that were not rewound
"""

from collections.abc import Iterator

from engram_hooks.hosts.codex import items, locations, turns
from engram_hooks.hosts.json_lines import Lines, inner, moment, parsed, string
from engram_hooks.steps import Kind, Origin, Step
from engram_hooks.values import Json

_HEAD = 200
# Most bytes are in records that a look at the head rules out.
_BULK = (b'"type":"message"', b'_call_output"', b'"type":"reasoning"', b'"type":"token_', b'"type":"world_state"')
_KILLED_WITHIN = 5  # seconds. An interruption is written before the end of the command that it kills
_YEAR_5000 = 10**14  # in milliseconds
_MOST_RUNNING = 32
_MOST_REQUESTS = 100  # so a rewind over more requests than this goes unnoticed


class Reader:
    """Iterates over the steps after `cursor`, which it moves along."""

    def __init__(self, path: str, cursor: Json, deadline: float = float("inf")) -> None:
        self.path, self.cursor, self.deadline = path, cursor, deadline
        self.restarted = False
        self.finished = True

    def __iter__(self) -> Iterator[tuple[Step, Origin]]:
        for path in self._unread_parts():
            part = locations.part_id(path)
            if part != self.cursor.get("part"):
                self.cursor["offset"] = 0
            lines = Lines(path, self.cursor, self.deadline)
            for line, _ in lines:
                self.restarted |= lines.restarted
                if not any(map(line[:_HEAD].__contains__, _BULK)):
                    yield from self._read(parsed(line))
            self.cursor["part"], self.finished = part, lines.finished
            if not self.finished:
                return

    def _unread_parts(self) -> list[str]:
        current = self.cursor.get("part", "")
        if current == locations.part_id(self.path):
            return [self.path]
        return [path for path in locations.parts(self.path) if locations.part_id(path) >= current]

    def _read(self, record: Json) -> Iterator[tuple[Step, Origin]]:
        payload = inner(record, "payload")
        steps = self._steps(record, payload)
        if not steps:
            return
        origin = Origin(
            at=moment(record),
            cwd=items.as_path(string(payload.get("item"), "cwd")) or self.cursor.get("cwd", ""),
            branch=self.cursor.pop("branch", ""),
            subagent=False,
            scripted=self.cursor.get("scripted", False),
        )
        yield from ((step, origin) for step in steps)

    def _steps(self, record: Json, payload: Json) -> list[Step]:
        kind, event = record.get("type"), string(payload, "type")
        if kind == "session_meta":
            return self._open_part(payload, record)
        if kind == "turn_context":
            self.cursor["cwd"] = string(payload, "cwd") or self.cursor.get("cwd", "")
        elif kind == "compacted":
            return [Step(kind=Kind.COMPACTION, text=items.compaction_text(string(payload, "message")))]
        elif kind == "response_item" and event.endswith("_call"):
            return [self._setting_out(payload)]
        elif event == "task_started":
            self.cursor["scripted"] = turns.is_scripted(payload, otherwise=self.cursor.get("scripted", False))
        elif event == "item_completed":
            return self._completed(payload, record)
        elif event == "verified_answer":
            return items.of_dialog(payload)
        elif event in ("task_complete", "turn_aborted"):
            return self._end_turn(payload, moment(record))
        return []

    def _open_part(self, about: Json, record: Json) -> list[Step]:
        """A later part follows a rewind. It says how much history it keeps, unless that is none."""
        self.cursor.update(cwd=string(about, "cwd"), branch=string(about.get("git"), "branch"), working=False)
        self.cursor["scripted"] = turns.began_scripted(about)
        end = inner(about, "history_base").get("end_ordinal_exclusive")
        earlier = self.cursor.get("requests", [])
        self.cursor["requests"] = [[place, id] for place, id in earlier if isinstance(end, int) and place < end]
        if self.cursor["requests"] == earlier:
            return []
        rewind = Step(kind=Kind.REWIND, id=f"{string(about, 'id')}@{string(record, 'timestamp')}")
        self._follow_the_latest_request(rewind, record.get("ordinal"))
        return [rewind]

    def _setting_out(self, call: Json) -> Step:
        self.cursor["working"] = True
        name, id = string(call, "name"), string(call, "call_id")
        if name not in ("update_plan", "exec_command"):
            return Step(kind=Kind.BUSY, arguments=[call.get("arguments"), call.get("input")])
        arguments = parsed(string(call, "arguments").encode(errors="replace"))
        if name == "update_plan":
            return items.of_task_list(arguments)
        self.cursor["running"] = [*self.cursor.get("running", []), id][-_MOST_RUNNING:]
        step = items.command_call(id, string(arguments, "cmd"))
        step.arguments = arguments
        return step

    def _completed(self, event: Json, record: Json) -> list[Step]:
        item = inner(event, "item")
        steps = items.of_item(item)
        if steps and steps[0].kind is Kind.REQUEST:
            if self.cursor.pop("reviewing", False):  # this is the client's prompt for the review
                return []
            self.cursor.update(working=True, interrupted_at=0, reviewing=item["type"] == "EnteredReviewMode")
            self._follow_the_latest_request(steps[0], record.get("ordinal"))
        elif item.get("type") == "CommandExecution" and steps[0].kind is Kind.CALL:
            call, result = steps
            if isinstance(began := event.get("started_at_ms"), int) and 0 < began < _YEAR_5000:
                result.began = began / 1000
            return self._command_ended(call, result, moment(record))
        return steps

    def _command_ended(self, call: Step, result: Step, at: float) -> list[Step]:
        """A command that outlives its turn is left out: what changed meanwhile may be anyone's work."""
        steps = [result] if call.id in self.cursor.get("running", []) else [call, result]
        began_in_an_earlier_turn = 0 < result.began < self.cursor.get("ended_at", 0)
        if self.cursor.get("working") and not began_in_an_earlier_turn:
            return steps
        if 0 < at < self.cursor.get("interrupted_at", 0) + _KILLED_WITHIN:
            return [*steps, Step(kind=Kind.INTERRUPT)]
        return []

    def _follow_the_latest_request(self, step: Step, place: object) -> None:
        if isinstance(place, int) and step.id:
            earlier = self.cursor.get("requests", [])
            step.parent = earlier[-1][1] if earlier else "start"
            self.cursor["requests"] = [*earlier, [place, step.id]][-_MOST_REQUESTS:]

    def _end_turn(self, event: Json, at: float) -> list[Step]:
        """A `!` command and a compaction are tasks too, but how they end says nothing of the work."""
        was_working = self.cursor.get("working")
        self.cursor.update(working=False, reviewing=False)
        if not was_working:
            return []
        self.cursor["ended_at"] = at
        if event["type"] == "turn_aborted":
            self.cursor["interrupted_at"] = at
            return [Step(kind=Kind.INTERRUPT)]
        if event.get("error"):
            return [Step(kind=Kind.API_ERROR, text=string(event["error"], "message") or string(event, "error"))]
        return []
