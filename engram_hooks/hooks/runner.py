"""Running one event command. Whatever happens it exits 0, since status 2 would block the user's prompt."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from engram_hooks import config, hosts, log
from engram_hooks.errors import EngramError, Excluded, Fetching, InvalidInput, Upgrading
from engram_hooks.hooks import faults
from engram_hooks.hooks.hook_run import HookRun
from engram_hooks.hosts.events import Event, Reply
from engram_hooks.project import git
from engram_hooks.store import pauses
from engram_hooks.text import limits
from engram_hooks.text.strings import one_line, printable

# Each hook's module in this package, and its function. A hook imports only its own.
_HANDLERS = {
    "session-start": ("session_start", "handle"),
    "user-prompt": ("user_prompt", "handle"),
    "pre-tool-use": ("pre_tool_use", "handle"),
    "subagent-start": ("subagent_start", "handle"),
    "stop": ("stop", "handle"),
    "pre-compact": ("checkpoints", "pre_compact"),
    "post-compact": ("checkpoints", "post_compact"),
    "session-end": ("checkpoints", "session_end"),
}
_STANDARD_OUTPUT = 1
_LONGEST_NOTICE = 500
_NOT_NOTED = "engram-hooks: cannot note that this session is disabled ({}), so it may be read later."


def read_input() -> bytes:
    return sys.stdin.buffer.read(limits.MESSAGE_BYTES + 1)


def emit(text: str) -> None:
    """As UTF-8, whatever the console's encoding. The client may have gone."""
    if not text:
        return
    data = text.encode(errors="replace") + b"\n"
    with suppress(OSError):
        while data:
            data = data[os.write(_STANDARD_OUTPUT, data) :]


def run(
    command: str,
    read: Callable[[], bytes],
    dry_run: bool = False,
    explain: Callable[[str], None] = lambda _: None,
    host_name: str = "",
) -> str:
    """What to print for the payload that `read` gives. With no `host_name`, the payload tells the host."""
    if config.switched_off():
        explain("outcome: disabled by the environment")
        return "" if dry_run else _while_switched_off(command, read, host_name)
    started = time.monotonic()
    settings, event, entry = config.Config(home=config.data_home()), None, {}
    try:
        event = _parse(command, read(), host_name)
        settings = config.load()
        if settings.disable:
            if not dry_run:
                pauses.note_disabled(config.data_home(), event)
            raise Excluded("disabled in config.toml")
        handle = _handler(event.command)
        with git.time_limit(_seconds_for_git(event.command)):
            reply = handle(HookRun(event, settings, dry_run, explain))
    except Excluded as reason:
        reply = Reply(outcome=str(reason))
    except Exception as fault:
        entry = log.describe(fault, list(settings.redact_patterns))
        explain(f"fault: {entry['error']}\n{entry.get('traceback', '')}".rstrip())
        if event:
            with git.time_limit(git.WHILE_THE_PERSON_WAITS):
                reply = _despite_fault(HookRun(event, settings, dry_run, explain))
        else:
            reply = Reply(outcome="")
        if isinstance(fault, Upgrading):
            reply, entry = reply._replace(outcome="waiting for an upgrade of the store"), {}
        else:
            notice = _tell(command, settings.home, event, fault, entry["error"], dry_run)
            reply = reply._replace(outcome="fault", notice=notice)
        if isinstance(fault, Fetching):
            reply, entry = reply._replace(outcome="waiting for the dependencies"), {}
    explain(f"outcome of the dry run: {reply.outcome}" if dry_run else f"outcome: {reply.outcome}")
    if reply.context:
        explain(f"the model would read:\n{reply.context}")
    if not dry_run and not settings.disable:
        if event:
            entry["session"] = log.session_mark(event.session_id)
        log.append(
            settings.home,
            event=event.command if event else command,
            outcome=reply.outcome,
            ms=log.milliseconds_since(started),
            **entry,
        )
    return hosts.get(event.host if event else host_name).render(command, reply)


def _handler(command: str) -> Callable[[HookRun], Reply]:
    module, function = _HANDLERS[command]
    handle: Callable[[HookRun], Reply] = getattr(import_module(f"engram_hooks.hooks.{module}"), function)
    return handle


def _seconds_for_git(command: str) -> float:
    """A session's start does not keep the person from typing."""
    if command == "session-start":
        return git.IN_THE_BACKGROUND
    return git.WHILE_THE_PERSON_WAITS


def _parse(command: str, data: bytes, host_name: str) -> Event:
    if host_name and host_name not in hosts.TITLES:
        raise Excluded("the hook names a host that is not supported")
    return hosts.get(host_name or hosts.of_payload(data)).parse(command, data)


def _while_switched_off(command: str, read: Callable[[], bytes], host_name: str) -> str:
    """It says nothing, not even of a bad payload. Only a start tells the person what they would not expect."""
    with suppress(Exception):
        event = _parse(command, read(), host_name)
        notice = event.if_disabled
        try:
            pauses.note_disabled(config.data_home(), event)
        except OSError as error:
            notice = _NOT_NOTED.format(error.strerror)
        if command == "session-start":
            return hosts.get(event.host).render(command, Reply(outcome="", notice=notice))
    return ""


def _despite_fault(run: HookRun) -> Reply:
    """What the event can still give without writing. It never holds anything."""
    from engram_hooks.hooks import checkpoints, faults, pre_tool_use, session_start

    event = run.event
    if not run.dry_run:
        faults.note_missed(run.config.home, run.caller)
    with suppress(Exception):  # the first fault is the one to report
        if event.command == "session-start":
            return Reply(outcome="", context=session_start.despite_fault(run))
        if event.command == "pre-tool-use" and event.tool:
            return pre_tool_use.stamp(event)
        if event.command == "pre-compact":
            return Reply(outcome="", context=checkpoints.STEERING)
    return Reply(outcome="")


def _tell(command: str, home: str, event: Event | None, fault: Exception, message: str, dry_run: bool) -> str:
    if isinstance(fault, InvalidInput):
        message += f" The {command} hook skipped it; `engram-hook doctor` checks the wiring."
    elif not isinstance(fault, EngramError):
        message = f"The {command} hook failed ({message.rstrip('.')}). See `engram-hook log` and `engram-hook doctor`."
    if event:
        session_id, kind = event.session_id, type(fault).__name__
    else:  # an unknown session is told of its own payloads one by one
        session_id, kind = "", command + message
    # Nobody sees what SessionEnd prints, so it must not use up the one telling.
    if dry_run or command == "session-end" or faults.is_news(home, session_id, kind):
        return one_line(printable(f"engram-hooks: {message}"), _LONGEST_NOTICE)
    return ""
