"""What `doctor` tries on any host: running each wired hook, and calling the server, against a temporary store."""

import os
from collections.abc import Callable, Iterator

from engram_hooks import log
from engram_hooks.errors import EngramError
from engram_hooks.hosts.reports import Finding, failed, ok
from engram_hooks.hosts.setup import guards, probes
from engram_hooks.values import Json

Sample = Callable[[str, str, str], Json]  # a payload, from the command, the session's id and its folder
_NOTE = {"title": "A check", "content": "What: doctor saves a note\nWhy: to try the server\nWhere: a temporary store"}


def _settings(entry: Json, scratch: str) -> dict[str, str]:
    settings = {"ENGRAM_HOOKS_HOME": scratch}
    if isinstance(own := entry.get("env"), dict):
        return own | settings
    return settings


def hooks(wired: dict[str, list[Json]], sample: Sample, scratch: str, remedy: str) -> Iterator[Finding]:
    """One failure for each distinct problem. `wired` has the entries of each command."""
    problems: dict[str, list[str]] = {}
    for command, entries in wired.items():
        if not entries:
            problems.setdefault(f"not wired. {remedy}", []).append(command)
        for entry in entries:
            if problem := _hook_problem(entry, sample(command, "doctor", scratch), scratch, remedy):
                problems.setdefault(problem, []).append(command)
    for problem, commands in problems.items():
        which = "" if len(commands) == len(wired) else f"{', '.join(commands)}: "
        yield failed("hooks", which + problem)


def _hook_problem(entry: Json, payload: Json, scratch: str, remedy: str) -> str:
    """With what to do about it. Empty if the hook works."""
    before = len(log.read(scratch))
    entry = entry | {"command": guards.without(str(entry.get("command")))}  # which would hide the cause
    try:
        probes.hook(entry, payload, os.getcwd(), _settings(entry, scratch))
    except probes.NoShell as error:
        return f"{error}. Install that, or use another scope."
    except EngramError as error:
        return f"{error}. {remedy}"
    # The log is the proof: shared settings exit 0 in silence when they cannot find the command.
    runs = log.read(scratch)[before:]
    if not runs:
        return f"engram-hook was not found. {remedy}"
    if "error" in runs[0]:
        return f"{runs[0]['error'].rstrip('.')}. {remedy}"
    return ""


def server(entry: Json, scratch: str, remedy: str) -> Finding:
    """A handshake is not enough, since the server loads its libraries and opens the store only for a call."""
    settings = _settings(entry, os.path.join(scratch, "server"))  # so that it has to create its store too
    try:
        tools = probes.server(entry, "tools/list", {}, os.getcwd(), settings).get("tools")
        if not tools:
            raise EngramError("it offers no tools")
        saved = probes.server(entry, "tools/call", {"name": "mem_save", "arguments": _NOTE}, os.getcwd(), settings)
    except EngramError as error:
        return failed("server", f"{error}. {remedy}")
    if saved.get("isError"):
        reason = saved["content"][0]["text"].removesuffix(" The user can run `engram-hook doctor`.")
        return failed("server", f"it starts, but mem_save answers: {reason} Reinstall the package.")
    return ok("server", f"offers {len(tools)} tools, and saved a note in a temporary store")
