"""Ending a turn from a tool's result, so that a handoff takes no further reply from the model.

The client obeys the flag whatever else the reply holds, even if the person has had no answer yet. So the transcript is
asked first, and the turn is left to go on whenever that is unclear.
"""

import time
from itertools import islice

from engram_hooks.files import Json
from engram_hooks.hosts.claude import environment, messages
from engram_hooks.hosts.entries import Kind
from engram_hooks.hosts.json_lines import blocks, inner, latest_with, string, text_of

# With the first flag alone, the client drops the block of another Stop hook, such as /goal's.
_FLAGS = {"claude/endTurn": True, "claude/endTurnHonorsStopHooks": True}
_FIRST_WITH_BOTH_FLAGS = (2, 1, 302)
# The client writes a reply's records together, about 0.1 s after the reply is whole. A call can arrive before that.
_TIMEOUT, _RETRY_AFTER = 1.0, 0.02  # seconds
_MOST_READ = 100  # records


def is_honoured_by(version: str) -> bool:
    """For the server, which is not told whether its session is attended, but is told how the client was started."""
    numbers = version.partition("-")[0].split(".")
    if not all(number.isdecimal() and len(number) < 10 for number in numbers):
        return False
    return tuple(map(int, numbers)) >= _FIRST_WITH_BOTH_FLAGS and environment.attended()


def is_honoured_in(transcript: str) -> bool:
    """For a hook, whose payload does not give the client's version."""
    latest = next(latest_with(environment.locate(transcript), b'"version":"'), {})
    return is_honoured_by(string(latest, "version"))


def flags(call: Json, transcript: str) -> Json:
    """For the result's `_meta`. Empty unless this is its reply's only call, and the person has had their answer."""
    id = string(inner(call, "_meta"), "claudecode/toolUseId")
    reply, before = _reply_with(id, transcript) if id else ([], [])
    calls = [block for record in reply for block in blocks(record.get("message")) if block.get("type") == "tool_use"]
    if len(calls) != 1 or any(environment.is_scripted(string(record, "entrypoint")) for record in reply):
        return {}
    has_answered = any(text_of(record.get("message")).strip() for record in reply) or _answered_before_our_hold(before)
    return dict(_FLAGS) if has_answered else {}


def _reply_with(call_id: str, transcript: str) -> tuple[list[Json], list[Json]]:
    """The records of the latest reply, once it is whole and has this call, and those before it. Newest first."""
    deadline = time.monotonic() + _TIMEOUT
    while time.monotonic() < deadline:
        found = latest_with(environment.locate(transcript), b'"isSidechain":false')
        records = list(islice(found, _MOST_READ))
        replies = [record for record in records if record.get("type") == "assistant"]
        reply = [record for record in replies if _message_id(record) == _message_id(replies[0])]
        has_the_call = any(block.get("id") == call_id for record in reply for block in blocks(record.get("message")))
        if has_the_call and string(reply[0].get("message"), "stop_reason"):
            return reply, records[records.index(reply[-1]) + 1 :]
        time.sleep(_RETRY_AFTER)
    return [], []


def _message_id(record: Json) -> str:
    return string(record.get("message"), "id")


def _answered_before_our_hold(newest_first: list[Json]) -> bool:
    """Whether nothing but our own Stop hook has spoken since the model's answer."""
    is_held = False
    for record in newest_first:
        if any(block.get("type") == "tool_use" for block in blocks(record.get("message"))):
            return False
        entry = messages.of_record(record, is_local=False)
        if entry and entry.kind is Kind.OUR_HOLD:
            is_held = True
        elif entry:
            return is_held and entry.kind is Kind.ANSWER
    return False
