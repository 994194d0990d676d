"""Running a hook or a command in the test's own process, since starting Python would be most of a test's time."""

import io
import os
import sys
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest import mock

from engram_hooks import cli
from engram_hooks.hooks import runner
from engram_hooks.hosts.claude import own_memory
from engram_hooks.names import HOOKS
from engram_hooks.project import paths

_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "_ENGRAM_HOOK_COMPLETE")


def can_run(arguments, more_variables):
    """Not the server, a hook that is being debugged, or anything that depends on how Python was started."""
    if not arguments or arguments[0] == "mcp" or any(name.startswith(_READ_AT_START) for name in more_variables):
        return False
    return arguments[0] not in HOOKS or all(flag.startswith("--host=") for flag in arguments[1:])


def run(arguments, cwd, input, environment):
    with _as_a_new_process(cwd, environment):
        if arguments[0] in HOOKS:
            return _hook(arguments, input)
        return _command(arguments, input)


@contextmanager
def _as_a_new_process(cwd, environment):
    for module in (paths, own_memory):  # these remember what the disk held
        for function in vars(module).values():
            if hasattr(function, "cache_clear"):
                function.cache_clear()
    with mock.patch.dict(os.environ, environment, clear=True), chdir(cwd):
        yield


def _hook(arguments, input):
    command, *flags = arguments
    host = flags[0].removeprefix("--host=") if flags else ""
    printed = runner.run(command, lambda: input, host_name=host)
    return CompletedProcess(arguments, 0, f"{printed}\n" if printed else "", "")


def _command(arguments, input):
    stdin, stdout, stderr = (io.TextIOWrapper(io.BytesIO(data), encoding="utf-8") for data in (input, b"", b""))
    status = 0
    command_line = mock.patch.multiple(sys, argv=["engram-hook", *arguments], stdin=stdin)
    with command_line, redirect_stdout(stdout), redirect_stderr(stderr):
        try:
            cli.main()
        except SystemExit as exit:
            status = exit.code or 0
    return CompletedProcess(arguments, status, _written(stdout), _written(stderr))


def _written(stream):
    stream.flush()
    return stream.buffer.getvalue().decode(errors="replace")
