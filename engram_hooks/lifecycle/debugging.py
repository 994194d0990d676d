"""Event commands run by a person: --payload, --dry-run and --explain. Even these never exit 2."""

import json
import os
import sys
from contextlib import suppress

from engram_hooks import hosts
from engram_hooks.errors import InvalidInput
from engram_hooks.files import parse_json
from engram_hooks.lifecycle import runner
from engram_hooks.protocol import limits
from engram_hooks.protocol.text import printable, shorten


def main(command: str, arguments: list[str]) -> None:
    # By hand, since these flags may be wired into settings, where click's cost and exit status would both hurt.
    file, flags, rest = None, set(), iter(arguments)
    for argument in rest:
        if argument == "--payload" or argument.startswith("--payload="):
            file = argument.partition("=")[2] or next(rest, "")
        elif argument in ("--dry-run", "--explain"):
            flags.add(argument)
        else:
            _say(f"engram-hooks: unknown argument {argument}. See `engram-hook {command} --help`.")
            return
    made_up = file is None and (sys.stdin is None or sys.stdin.isatty())
    if made_up:
        _say("No payload was given, so this is a made-up one for this folder, and nothing will be changed.")
    explaining = "--explain" in flags or made_up

    def read() -> bytes:
        if made_up:
            return json.dumps(hosts.get().setup().example_payload(command, os.getcwd())).encode()
        data = runner.read_input() if file in (None, "-") else _read_file(str(file))
        if explaining:
            _list_problems(command, data)
        return data

    runner.emit(runner.run(command, read, made_up or "--dry-run" in flags, _say if explaining else lambda _: None))


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def _read_file(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(limits.MESSAGE_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"Cannot read the payload file {path!r}: {error.strerror}.") from None


def _list_problems(command: str, data: bytes) -> None:
    import jsonschema

    with suppress(InvalidInput):  # the run itself reports it
        for error in jsonschema.Draft202012Validator(hosts.get().setup().payload_schema(command)).iter_errors(
            parse_json(data, "")
        ):
            _say(f"payload: {error.json_path}: {shorten(error.message, 200)}")
