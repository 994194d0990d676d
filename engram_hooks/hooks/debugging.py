"""Event commands run by a person: --payload, --dry-run and --explain. Even these never exit 2."""

import json
import os
import sys
from functools import partial

from engram_hooks.errors import InvalidInput
from engram_hooks.hooks import runner
from engram_hooks.hosts.setup import probes
from engram_hooks.text import limits
from engram_hooks.text.strings import printable


def main(command: str, arguments: list[str]) -> None:
    # By hand, since these flags may be wired into settings, where click's cost and exit status would both hurt.
    values, flags, rest = {}, set(), iter(arguments)
    for argument in rest:
        name, _, value = argument.partition("=")
        if name in ("--payload", "--host"):
            values[name] = value or next(rest, "")
        elif argument in ("--dry-run", "--explain"):
            flags.add(argument)
        else:
            _say(f"engram-hooks: unknown argument {argument}. See `engram-hook {command} --help`.")
            return
    file, host = values.get("--payload"), values.get("--host", "")
    run = partial(runner.run, command, host_name=host)
    if file is None and (sys.stdin is None or sys.stdin.isatty()):
        _say("No payload was given, so this is a made-up one for this folder, and nothing will be changed.")
        runner.emit(run(lambda: _made_up(command), dry_run=True, explain=_say))
    elif "--explain" in flags:
        runner.emit(run(lambda: _read(file), "--dry-run" in flags, explain=_say))
    else:
        runner.emit(run(lambda: _read(file), "--dry-run" in flags))


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def _made_up(command: str) -> bytes:
    return json.dumps(probes.sample_payload(command, "debugging-run", os.getcwd())).encode()


def _read(path: str | None) -> bytes:
    if path is None or path == "-":
        return runner.read_input()
    try:
        with open(path, "rb") as file:
            return file.read(limits.MESSAGE_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"Cannot read the payload file {path!r}: {error.strerror}.") from None
