"""Help and completion for the commands that a host runs. `__main__` runs them without click."""

import os
import sys
import threading

import click

from engram_hooks import config, hosts, log
from engram_hooks.cli.terminal import examples
from engram_hooks.mcp import server

_MOST_READ = 65_536
_USAGE = (
    "Reads the payload on standard input and always exits 0. Typed in a terminal, it makes one up and changes nothing."
)


def _event(name: str, purpose: str) -> click.Command:
    options: list[click.Parameter] = [
        click.Option(["--payload"], type=click.Path(), metavar="FILE", help="Read the payload from this file."),
        click.Option(
            ["--host"], type=click.Choice(list(hosts.TITLES)), help="Who sends it, if the payload cannot tell."
        ),
        click.Option(["--dry-run"], is_flag=True, help="Write nothing."),
        click.Option(["--explain"], is_flag=True, help="Say on standard error what was decided, and why."),
    ]
    epilog = examples(name, f"{name} --payload payload.json --dry-run --explain")
    return click.Command(name, params=options, help=f"{purpose}\n\n{_USAGE}", epilog=epilog)


session_start = _event("session-start", "Catch up on earlier sessions and inject the briefing.")
user_prompt = _event("user-prompt", "Recall a few strong matches for the prompt.")
pre_tool_use = _event("pre-tool-use", "Stamp the session id on a call to a mem_* tool.")
subagent_start = _event("subagent-start", "Pass the rules on to a subagent.")
stop = _event("stop", "Checkpoint, and hold the stop when a summary is owed.")
pre_compact = _event("pre-compact", "Checkpoint, and steer the summariser.")
post_compact = _event("post-compact", "Store the compacted summary.")
session_end = _event("session-end", "Checkpoint, and mark the end.")


@click.command(epilog=examples("claude mcp add engram-hooks -- engram-hook mcp"))
def mcp() -> None:
    """Serve the mem_* tools on standard input and output."""
    server.serve()


def _is_run_as_a_hook() -> bool:
    if sys.stdin is None or sys.stdin.isatty():
        return False
    received: list[bytes] = []
    # In a thread, since a script's pipe may stay open and silent.
    reader = threading.Thread(target=lambda: received.append(os.read(sys.stdin.fileno(), _MOST_READ)), daemon=True)
    reader.start()
    reader.join(timeout=0.5)
    return bool(received) and (b'"session_id"' in received[0] or b'"hook_event_name"' in received[0])


def excuse_missing_event() -> None:
    """Exit 0 if a host has dropped a hook's `args`. It would take the help for the hook's reply."""
    if _is_run_as_a_hook():
        log.append(config.data_home(), event="none", outcome="the host dropped the hook's arguments", ms=0)
        sys.exit(0)
