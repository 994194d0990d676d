"""What `doctor` tries on any host: each wired hook and the server, against a temporary store, and the permissions."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from engram_hooks import hosts, log
from engram_hooks.errors import EngramError, InvalidInput
from engram_hooks.files import Json
from engram_hooks.hosts.setup import installer, launching, probes, wired_hooks
from engram_hooks.hosts.setup.reports import Access, Finding, Folders, Permission, Wiring, failed, ok, warning
from engram_hooks.names import DELETE_TOOL

_NOTE = {"title": "A check", "content": "What: doctor saves a note\nWhy: to try the server\nWhere: a temporary store"}


def wiring_of(host: str, folders: Folders, tools: Sequence[str]) -> Wiring:
    try:
        return hosts.setup_of(host).wiring(folders, [*tools, DELETE_TOOL])
    except (InvalidInput, OSError) as error:
        return Wiring(findings=[failed("settings", f"{error} Fix the file.")])


def check(wiring: Wiring) -> list[Finding]:
    findings = list(wiring.findings)
    if wiring.hooks is None:
        return findings
    with tempfile.TemporaryDirectory(prefix="engram-doctor-") as scratch:
        failures = list(_hooks(wiring.hooks, scratch, wiring.remedy))
        findings += failures or [ok("hooks", f"{len(wiring.hooks)} are wired by {wiring.route}, and each runs")]
        if wiring.why_no_server or not wiring.server:
            findings.append(failed("server", wiring.why_no_server or f"not registered. {wiring.remedy}"))
        else:
            findings.append(_server(wiring.server, scratch, wiring.remedy))
    if wiring.server and wiring.permissions:
        findings.append(of_permissions(wiring.permissions))
    return findings


def of_permissions(permissions: Mapping[str, Permission]) -> Finding:
    """The worst that they hold."""
    everyday = {tool: permission for tool, permission in permissions.items() if tool != DELETE_TOOL}
    for access, report, wording in (
        (Access.HIDDEN, failed, "the model cannot use {}"),
        (Access.NOT_ALLOWED, failed, "no allow rule for {}"),
        (Access.ASKS, warning, "a call to {} asks you first"),
    ):
        if some := [tool for tool, permission in everyday.items() if permission.access is access]:
            which = "any tool" if len(some) == len(everyday) else ", ".join(some)
            return report("permissions", f"{wording.format(which)}. {everyday[some[0]].advice}")
    if permissions[DELETE_TOOL].access is Access.RUNS:
        return warning("permissions", f"{DELETE_TOOL} runs unasked. {permissions[DELETE_TOOL].advice}")
    return ok("permissions", f"only {DELETE_TOOL} needs your permission")


def differences_from_install(host: str, folders: Folders, tools: Sequence[str]) -> Iterator[Finding]:
    """In the files that have entries of ours. A teammate may rightly have none in their own."""
    for scope, place in hosts.setup_of(host).wired_scopes(folders).items():
        with suppress(EngramError):  # `install` could not be run here
            launching.require_installed()
            changes = installer.install(host, scope, place, tools, dry_run=True).changes
            if paths := [change.path for change in changes if not change.first]:
                advice = f"Run `{installer.command('install', host, scope)}`"
                if place.current != folders.current:
                    advice += f" in {place.current}"
                yield warning("wiring", f"what `install` would write differs from {' and '.join(paths)}. {advice}.")


def _settings(entry: Json, scratch: str) -> dict[str, str]:
    settings = {"ENGRAM_HOOKS_HOME": scratch}
    if isinstance(own := entry.get("env"), dict):
        return own | settings
    return settings


def _hooks(wired: Mapping[str, list[Json]], scratch: str, remedy: str) -> Iterator[Finding]:
    """One failure for each distinct problem. `wired` has the entries of each command."""
    problems: dict[str, list[str]] = {}
    for command, entries in wired.items():
        if not entries:
            problems.setdefault(f"not wired. {remedy}", []).append(command)
        for entry in entries:
            if problem := _hook_problem(entry, probes.sample_payload(command, "doctor", scratch), scratch, remedy):
                problems.setdefault(problem, []).append(command)
    for problem, commands in problems.items():
        which = "" if len(commands) == len(wired) else f"{', '.join(commands)}: "
        yield failed("hooks", which + problem)


def _hook_problem(entry: Json, payload: Json, scratch: str, remedy: str) -> str:
    """With what to do about it. Empty if the hook works."""
    before = len(log.read(scratch))
    entry = entry | {"command": wired_hooks.without_guard(str(entry.get("command")))}  # which would hide the cause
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


def _server(entry: Json, scratch: str, remedy: str) -> Finding:
    """A handshake is not enough, since the server loads its libraries and opens the store only for a call."""
    settings = _settings(entry, os.path.join(scratch, "server"))  # so that it has to create its store too
    try:
        tools = probes.server(entry, "tools/list", {}, os.getcwd(), settings).get("tools")
        if not tools:
            raise EngramError("it offers no tools")
        call = {"name": "mem_save", "arguments": _NOTE}
        saved = probes.server(entry, "tools/call", call, scratch, settings)  # this project may be off
    except EngramError as error:
        return failed("server", f"{error}. {remedy}")
    if saved.get("isError"):
        reason = saved["content"][0]["text"].removesuffix(" The user can run `engram-hook doctor`.")
        return failed("server", f"it starts, but mem_save answers: {reason} Reinstall the package.")
    return ok("server", f"offers {len(tools)} tools, and saved a note in a temporary store")
