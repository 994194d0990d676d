"""Reading a transcript from where the last read stopped.

Nearly all that matters is in the events of finished items, in the present format or the older one. The `response_item`
records repeat those, among injected text, and most models make their calls from inside a script. So those records say
which call has set out, and stand in only where an event is missing.

Beside the place in the current part, and what `Pending` keeps, the cursor holds:

part       the id of that part
cwd        the session's folder
branch     at the session's start, until an entry has carried it
thread     its id, and `spawned` if it is a subagent's
turn       the id of the turn, and `asked` for how many requests it has had
told       which of request and answer this turn's events have told of
untold     the offsets of the person's messages that no event has repeated yet
scripted   whether a script began the turn
working    whether the model is in a turn
ended_at   when the last turn ended, and `interrupted_at` too if the person ended it
reviewing  whether the person has just typed /review
requests   the place and id of each of the latest requests that were not rewound

The commands and patches that have set out. Each may end in an event, in its output, or in both, and must count once.

In the cursor, `pending` has the offsets of each call's line and of its outputs so far. `polling` leads to that call
from its process's number, and from each later call that asks the process for more. `ended` has the latest to end.
"""

import os
import shlex
from collections.abc import Callable, Iterator

from engram_hooks.files import Json, command_in_folder
from engram_hooks.hosts.codex import items, locations, older_items, turns
from engram_hooks.hosts.codex.locations import locate, past_sessions, place_of, subagent_transcripts, text_at
from engram_hooks.hosts.entries import Entry, Kind, Origin
from engram_hooks.hosts.json_lines import Lines, blocks, inner, moment, parsed, records, string

__all__ = [  # as `Transcripts` has them
    "compaction_text",
    "has_conversation",
    "lacks_tool",
    "last_written",
    "locate",
    "past_sessions",
    "place_of",
    "read",
    "resume_command",
    "size",
    "subagent_transcripts",
    "text_at",
    "without_worktree",
]


_MOST = 32
_MOST_OUTPUTS = 4  # of one command, the latest

_HEAD = 200
# Most bytes are in records that a look at the head rules out.
_BULK = (b'"role":"developer"', b'"type":"reasoning"', b'"type":"token_', b'"type":"world_state"')
_BOOKKEEPING = ("session_meta", "turn_context", "world_state", "task_started", "task_complete", "turn_aborted")
_KILLED_WITHIN = 5  # seconds. An interruption is written before the end of the command that it kills
_YEAR_5000 = 10**14  # in milliseconds
_ROLLED_BACK = "rolled back to "
_UUID_LENGTH = 36
_MOST_UNTOLD = 4
_MOST_REQUESTS = 100  # so a rewind over more requests than this goes unnoticed


class Pending:
    def __init__(self, cursor: Json, payload_at: Callable[[int], Json]) -> None:
        self._cursor, self._payload_at = cursor, payload_at

    def _table(self, name: str) -> Json:
        table: Json = self._cursor.setdefault(name, {})
        return table

    def _note(self, name: str, key: str, value: object) -> None:
        table = self._table(name)
        table[key] = value
        if len(table) > _MOST:
            del table[next(iter(table))]

    def is_awaited(self, line: bytes) -> bool:
        """For a line with a call's output."""
        ids = (id for name in ("pending", "polling") for id in self._table(name) if not id.isdecimal())
        return any(id.encode(errors="replace") in line for id in ids)

    def set_out(self, call: Json, offset: int) -> None:
        id = string(call, "call_id")
        if call.get("name") in (*older_items.SHELLS, "apply_patch"):
            self._note("pending", id, [offset])
        elif call.get("name") == "write_stdin":
            process = str(older_items.arguments_of(call).get("session_id"))
            if first := self._table("polling").get(process):
                self._note("polling", id, first)

    def has_set_out(self, id: str) -> bool:
        return id in self._table("pending")

    def has_ended(self, id: str) -> bool:
        return id in self._table("ended")

    def end(self, id: str) -> None:
        self._table("pending").pop(id, None)
        self._note("ended", id, True)

    def item_ended_by(self, output: Json, offset: int) -> Json:
        """Empty unless this output is the end of a call that no event has told of."""
        id = string(output, "call_id")
        id = self._table("polling").pop(id, id)
        if not self.has_set_out(id):
            return {}
        call, *outputs = self._table("pending")[id]
        if process := older_items.process_of(output):
            self._note("polling", process, id)
            self._note("pending", id, [call, *[*outputs, offset][-_MOST_OUTPUTS:]])
            return {}
        earlier = [self._payload_at(each) for each in outputs]
        return older_items.of_call(self._payload_at(call), [*earlier, output], self._cursor.get("cwd", ""))

    def forget_all(self) -> None:
        """The offsets are those of another file."""
        self._table("pending").clear()


def has_conversation(path: str) -> bool:
    """A thread in which nobody typed has only its settings and what the client injects."""
    for record in records(path):
        payload = inner(record, "payload")
        kind = string(payload, "type") or string(record, "type")
        is_injected = kind == "message" and not older_items.of_message(payload)
        if not (is_injected or kind in _BOOKKEEPING or kind.startswith(("token_", "thread_"))):
            return True
    return False


class Reader:
    """Iterates over the entries after `cursor`, which it moves along."""

    def __init__(self, path: str, cursor: Json, deadline: float = float("inf"), with_outputs: bool = False) -> None:
        self._with_outputs = with_outputs
        self.path, self.cursor, self.deadline = path, cursor, deadline
        self.restarted = False
        self.finished = True
        self._pending = Pending(cursor, lambda offset: inner(self._record_at(offset), "payload"))

    def __iter__(self) -> Iterator[tuple[Entry, Origin]]:
        for path in self._unread_parts():
            part = locations.part_id(path)
            if part != self.cursor.get("part"):
                self.cursor.update(offset=0, untold=[])
                self._pending.forget_all()
            self._lines = Lines(path, self.cursor, self.deadline)
            for line, offset in self._lines:
                self.restarted |= self._lines.restarted
                if self._may_matter(line):
                    yield from self._read(parsed(line), offset)
            self.cursor["part"], self.finished = part, self._lines.finished
            if not self.finished:
                return

    def _unread_parts(self) -> list[str]:
        current = self.cursor.get("part", "")
        if current == locations.part_id(self.path):
            return [self.path]
        return [path for path in locations.parts(self.path) if locations.part_id(path) >= current]

    def _record_at(self, offset: int) -> Json:
        return parsed(self._lines.at(offset))

    def _may_matter(self, line: bytes) -> bool:
        head = line[:_HEAD]
        if b'_call_output"' in head:
            return self._with_outputs or self._pending.is_awaited(line)
        if b'"type":"message"' in head and Kind.REQUEST.name in self.cursor.get("told", ()):
            return False
        return not any(map(head.__contains__, _BULK))

    def _read(self, record: Json, offset: int) -> Iterator[tuple[Entry, Origin]]:
        payload = inner(record, "payload")
        self._follow_the_turn(record, payload, offset)
        if self._is_inherited():
            return
        if self._with_outputs and string(payload, "type").endswith("_call_output"):
            shown = "\n".join(string(block, "text") for block in blocks(payload, "output"))
            yield from self._with_origin([Entry(kind=Kind.OUTPUT, detail=shown)], record)
        if record.get("type") == "response_item":
            item, entries = self._of_response(payload, offset)
        else:
            item, entries = inner(payload, "item") or older_items.of_event(payload), []
            self._note_what_is_told(item)
        if item or entries or payload.get("type") in ("task_complete", "turn_aborted"):
            yield from self._untold_requests()
        entries += self._completed(item, payload, record) if item else self._of_event(record, payload, offset)
        yield from self._with_origin(entries, record, items.as_path(string(item, "cwd")))

    def _with_origin(self, entries: list[Entry], record: Json, cwd: str = "") -> list[tuple[Entry, Origin]]:
        if not entries:
            return []
        origin = Origin(
            at=moment(record),
            cwd=cwd or self.cursor.get("cwd", ""),
            branch=self.cursor.pop("branch", ""),
            subagent=False,
            scripted=self.cursor.get("scripted", False),
        )
        return [(entry, origin) for entry in entries]

    def _follow_the_turn(self, record: Json, payload: Json, offset: int) -> None:
        cursor = self.cursor
        if record.get("type") == "session_meta" and not offset:  # a later one is the parent's, in a fork
            cursor.update(cwd=string(payload, "cwd"), branch=string(payload.get("git"), "branch"), working=False)
            cursor.update(thread=string(payload, "id"), spawned=turns.is_subagent(payload))
            cursor["scripted"] = turns.began_scripted(payload)
        elif record.get("type") == "turn_context":
            cursor["cwd"] = string(payload, "cwd") or cursor.get("cwd", "")
        elif payload.get("type") == "task_started":
            cursor["scripted"] = turns.is_scripted(payload, otherwise=cursor.get("scripted", False))
            cursor.update(turn=string(payload, "turn_id"), asked=0, told=[])

    def _is_inherited(self) -> bool:
        """A subagent's file can open with a copy of its parent's turns. The ids of turns and threads sort by time."""
        turn, thread = self.cursor.get("turn", ""), self.cursor.get("thread", "")
        return bool(self.cursor.get("spawned")) and len(turn) == _UUID_LENGTH and turn < thread

    def _of_response(self, payload: Json, offset: int) -> tuple[Json, list[Entry]]:
        """The item that it stands in for, if any, and its own entries."""
        kind, told = string(payload, "type"), self.cursor.get("told", ())
        if kind.endswith("_call"):
            return {}, [self._setting_out(payload, offset)]
        if kind.endswith("_call_output"):
            return self._pending.item_ended_by(payload, offset), []
        item = older_items.of_message(payload) if kind == "message" and Kind.REQUEST.name not in told else {}
        if item.get("type") == "UserMessage":  # its event, if it has one, comes next
            self.cursor["untold"] = [*self.cursor.get("untold", ()), offset][-_MOST_UNTOLD:]
            return {}, []
        return {} if Kind.ANSWER.name in told else item, []

    def _note_what_is_told(self, item: Json) -> None:
        kinds = {"UserMessage": Kind.REQUEST, "EnteredReviewMode": Kind.REQUEST, "AgentMessage": Kind.ANSWER}
        if kind := kinds.get(string(item, "type")):
            self.cursor["told"] = sorted({*self.cursor.get("told", ()), kind.name})
        if kind is Kind.REQUEST:
            self.cursor["untold"] = []

    def _untold_requests(self) -> Iterator[tuple[Entry, Origin]]:
        """The model has set to work, so no event is going to repeat these."""
        for record in map(self._record_at, self.cursor.pop("untold", ())):
            item = older_items.of_message(inner(record, "payload"))
            yield from self._with_origin(self._completed(item, {}, record), record)

    def _of_event(self, record: Json, payload: Json, offset: int) -> list[Entry]:
        kind, event = record.get("type"), string(payload, "type")
        if kind == "session_meta" and not offset:
            return self._open_part(payload, record)
        if kind == "compacted":
            return [Entry(kind=Kind.COMPACTION, text=items.compaction_text(string(payload, "message")))]
        if event == "thread_rolled_back":
            return self._roll_back(payload.get("num_turns"))
        if event == "verified_answer":
            return items.of_dialog(payload)
        if event in ("task_complete", "turn_aborted"):
            return self._end_turn(payload, moment(record))
        return []

    def _open_part(self, about: Json, record: Json) -> list[Entry]:
        """A later part follows a rewind. It says how much history it keeps, unless that is none."""
        end = inner(about, "history_base").get("end_ordinal_exclusive")
        kept = [[place, id] for place, id in self.cursor.get("requests", []) if isinstance(end, int) and place < end]
        return self._rewind(kept, f"{string(about, 'id')}@{string(record, 'timestamp')}", record.get("ordinal"))

    def _roll_back(self, count: object) -> list[Entry]:
        """The older format's rewind. The mark that a rewind leaves among the requests is not one of them."""
        kept = list(self.cursor.get("requests", []))
        last = kept[-1][1] if kept else ""
        while kept and isinstance(count, int) and count > 0:
            _, id = kept.pop()
            if not id.startswith(_ROLLED_BACK):
                count -= 1
        return self._rewind(kept, f"{_ROLLED_BACK}{len(kept)}:{last[-60:]}", place=0)

    def _rewind(self, kept: list[list[object]], id: str, place: object) -> list[Entry]:
        if kept == self.cursor.get("requests", []):
            return []
        self.cursor["requests"] = kept
        return [self._following_the_latest_request(Entry(kind=Kind.REWIND, id=id), place)]

    def _setting_out(self, call: Json, offset: int) -> Entry:
        self.cursor["working"] = True
        self._pending.set_out(call, offset)
        name, arguments = string(call, "name"), older_items.arguments_of(call)
        if name == "update_plan":
            return items.of_task_list(arguments)
        if name not in older_items.SHELLS:
            return Entry(kind=Kind.BUSY, arguments=[arguments, call.get("input")])
        entry = items.command_call(string(call, "call_id"), arguments.get("cmd") or arguments.get("command"))
        return entry._replace(arguments=arguments)

    def _completed(self, item: Json, event: Json, record: Json) -> list[Entry]:
        id, entries = string(item, "id"), items.of_item(item)
        if not entries:
            return []
        if entries[0].kind is Kind.REQUEST:
            return self._request(entries, record, is_review=item["type"] == "EnteredReviewMode")
        if item["type"] not in ("CommandExecution", "FileChange") or entries[0].kind is not Kind.CALL:
            return entries
        has_set_out, has_ended = self._pending.has_set_out(id), self._pending.has_ended(id)
        if has_set_out:
            self._pending.end(id)
        elif has_ended:
            return []
        if item["type"] == "FileChange":
            return entries
        result = entries[-1]
        if isinstance(began := event.get("started_at_ms"), int) and 0 < began < _YEAR_5000:
            result = result._replace(began=began / 1000)
        return self._command_ended([result] if has_set_out else [*entries[:-1], result], moment(record))

    def _request(self, entries: list[Entry], record: Json, is_review: bool) -> list[Entry]:
        cursor, request = self.cursor, entries[0]
        if cursor.pop("reviewing", False):  # this is the client's prompt for the review
            return []
        cursor.update(working=True, interrupted_at=0, reviewing=is_review, asked=cursor.get("asked", 0) + 1)
        if not request.id or request.id.startswith("item-"):  # `migrate-rollouts` counts from item-1 in every thread
            request = request._replace(id=self._id_of_request(record))
        return [self._following_the_latest_request(request, record.get("ordinal", 0)), *entries[1:]]

    def _id_of_request(self, record: Json) -> str:
        """The same before and after a migration, and in a fork if the turn has an id."""
        turn = self.cursor.get("turn", "")
        if len(turn) != _UUID_LENGTH:
            turn = f"{locations.thread_id(self.path)}@{string(record, 'timestamp')}"
        return f"{turn}:{self.cursor['asked']}"

    def _command_ended(self, entries: list[Entry], at: float) -> list[Entry]:
        """A command that outlives its turn is left out: what changed meanwhile may be anyone's work."""
        began_in_an_earlier_turn = 0 < entries[-1].began < self.cursor.get("ended_at", 0)
        if self.cursor.get("working") and not began_in_an_earlier_turn:
            return entries
        if 0 < at < self.cursor.get("interrupted_at", 0) + _KILLED_WITHIN:
            return [*entries, Entry(kind=Kind.INTERRUPT)]
        return []

    def _following_the_latest_request(self, entry: Entry, place: object) -> Entry:
        if not (isinstance(place, int) and entry.id):
            return entry
        earlier = self.cursor.get("requests", [])
        self.cursor["requests"] = [*earlier, [place, entry.id]][-_MOST_REQUESTS:]
        return entry._replace(parent=earlier[-1][1] if earlier else "start")

    def _end_turn(self, event: Json, at: float) -> list[Entry]:
        """A `!` command and a compaction are tasks too, but how they end says nothing of the work."""
        was_working = self.cursor.get("working")
        self.cursor.update(working=False, reviewing=False, told=[])
        if not was_working:
            return []
        self.cursor["ended_at"] = at
        if event["type"] == "turn_aborted":
            self.cursor["interrupted_at"] = at
            return [Entry(kind=Kind.INTERRUPT)]
        if event.get("error"):
            return [Entry(kind=Kind.API_ERROR, text=string(event["error"], "message") or string(event, "error"))]
        return []


def size(transcript: str) -> int:
    return os.path.getsize(transcript)


def last_written(transcript: str) -> float:
    return os.path.getmtime(transcript)


def read(transcript: str, cursor: Json, deadline: float, with_outputs: bool = False) -> Reader:
    return Reader(transcript, cursor, deadline, with_outputs)


def resume_command(transcript: str, session_id: str, folder: str) -> str:
    words = shlex.join(["codex", "resume", session_id])
    return command_in_folder(words, folder)


def compaction_text(text: str) -> str:
    return items.compaction_text(text)


def without_worktree(path: str) -> str:
    return path


def lacks_tool(tool: str, transcript: str) -> bool:
    return False
