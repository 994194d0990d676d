"""The commands and patches that have set out. Each may end in an event, in its output, or in both, and must count once.

In the cursor, `pending` has the offsets of each call's line and of its outputs so far. `polling` leads to that call
from its process's number, and from each later call that asks the process for more. `ended` has the latest to end.
"""

from collections.abc import Callable

from engram_hooks.files import Json
from engram_hooks.hosts.codex import older_items
from engram_hooks.hosts.json_lines import string

_MOST = 32
_MOST_OUTPUTS = 4  # of one command, the latest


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
