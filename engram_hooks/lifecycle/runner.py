"""Running one event command. Whatever happens it exits 0, since status 2 would block the user's prompt."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from engram_hooks import config, hosts, log
from engram_hooks.errors import EngramError, InvalidInput
from engram_hooks.events import Event, Reply
from engram_hooks.lifecycle.visit import Excluded, Visit
from engram_hooks.protocol import limits
from engram_hooks.protocol.text import one_line, printable


def main(command: str, arguments: list[str]) -> None:
    if arguments or sys.stdin is None or sys.stdin.isatty():
        from engram_hooks.lifecycle import debugging

        debugging.main(command, arguments)
    else:
        emit(run(command, read_input))


def read_input() -> bytes:
    return sys.stdin.buffer.read(limits.MESSAGE_BYTES + 1)


def emit(text: str) -> None:
    """As UTF-8, whatever the console's encoding. The client may have gone."""
    data = text.encode(errors="replace") + b"\n" if text else b""
    with suppress(OSError):
        while data:
            data = data[os.write(1, data) :]


def run(
    command: str, read: Callable[[], bytes], dry_run: bool = False, explain: Callable[[str], None] = lambda _: None
) -> str:
    """What to print for the payload that `read` gives."""
    if config.switched_off():
        explain("outcome: disabled by the environment")
        return ""
    started = time.monotonic()
    settings, event, entry = config.Config(home=config.data_home()), None, {}
    try:
        event = hosts.get().parse(command, read())
        settings = config.load()
        if settings.disable:
            raise Excluded("disabled in config.toml")
        handler = __import__(f"engram_hooks.lifecycle.{command.replace('-', '_')}", fromlist=["handle"])
        reply: Reply = handler.handle(Visit(event, settings, dry_run, explain))
    except Excluded as reason:
        reply = Reply(outcome=str(reason))
    except Exception as fault:
        entry = log.describe(fault, list(settings.redact_patterns))
        explain(f"fault: {entry['error']}\n{entry.get('traceback', '')}".rstrip())
        reply = _salvage(Visit(event, settings, dry_run, explain)) if event else Reply(outcome="")
        reply.outcome = "fault"
        reply.notice = _tell(command, settings.home, event, fault, entry["error"], dry_run)
    explain(f"outcome{' of the dry run' * dry_run}: {reply.outcome}")
    if reply.context:
        explain(f"the model would read:\n{reply.context}")
    if not dry_run and not settings.disable:
        log.append(
            settings.home, event=command, outcome=reply.outcome, ms=round((time.monotonic() - started) * 1000), **entry
        )
    return hosts.get().render(command, reply)


def _salvage(visit: Visit) -> Reply:
    """What the event can still give without writing. It never holds anything."""
    from engram_hooks.lifecycle import faults, pre_compact, pre_tool_use, session_start

    event = visit.event
    if not visit.dry_run:
        faults.note_missed(visit.config.home, event)
    with suppress(Exception):  # the first fault is the one to report
        if event.command == "session-start":
            return Reply(outcome="", context=session_start.despite_fault(visit))
        if event.command == "pre-tool-use" and event.tool:
            return pre_tool_use.stamp(event)
    return Reply(outcome="", context=pre_compact.STEERING if event.command == "pre-compact" else "")


def _tell(command: str, home: str, event: Event | None, fault: Exception, message: str, dry_run: bool) -> str:
    from engram_hooks.lifecycle import faults

    if isinstance(fault, InvalidInput):
        message += f" The {command} hook skipped it; `engram-hook doctor` checks the wiring."
    elif not isinstance(fault, EngramError):
        message = f"The {command} hook failed ({message.rstrip('.')}). See `engram-hook log` and `engram-hook doctor`."
    # Nobody sees what SessionEnd prints, and an unknown session is told of its own payloads one by one.
    kind = type(fault).__name__ + ("" if event else command + message)
    if dry_run or command == "session-end" or faults.is_news(home, event.session_id if event else "", kind):
        return one_line(printable(f"engram-hooks: {message}"), 500)
    return ""
