"""The `engram-hook` command. Events and the server are dispatched before click loads."""

import gc
import os
import sys


def main() -> None:
    # A json.py on the user's PYTHONPATH must not stand in for the standard library's.
    if not sys.flags.ignore_environment and (extra := os.environ.get("PYTHONPATH")):
        theirs = {os.path.abspath(entry) for entry in extra.split(os.pathsep)}
        sys.path.sort(key=lambda entry: os.path.abspath(entry) in theirs)
    if sys.platform == "win32":  # nor may a git.exe in the project's folder stand in for git
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    from engram_hooks import installation
    from engram_hooks.names import HOOKS

    command, *arguments = sys.argv[1:] or [""]
    if command in HOOKS and not {"--help", "-h"} & set(arguments):
        gc.disable()  # the process is over in milliseconds
        _run_hook(command, arguments)
        os._exit(0)  # all is written and closed, and tearing the interpreter down would be a tenth of the run
    elif command == "mcp" and not arguments:
        from engram_hooks.mcp import server

        server.serve()
    else:
        installation.allow_libraries()
        from engram_hooks import cli

        cli.main()


def _run_hook(command: str, arguments: list[str]) -> None:
    from engram_hooks import installation

    host = ""
    if len(arguments) == 1 and arguments[0].startswith("--host="):  # as `install` writes it
        host = arguments[0].removeprefix("--host=")
    if (arguments and not host) or sys.stdin is None or sys.stdin.isatty():
        from engram_hooks.hooks import debugging

        installation.allow_libraries()
        debugging.main(command, arguments)
    else:
        from engram_hooks.hooks import runner

        runner.emit(runner.run(command, runner.read_input, host_name=host))


if __name__ == "__main__":
    main()
