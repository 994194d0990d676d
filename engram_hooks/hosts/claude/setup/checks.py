"""What `doctor` checks of Claude Code: its version, its settings, and that each wired command runs."""

import os
import tempfile
from collections.abc import Iterator, Sequence

from engram_hooks import log
from engram_hooks.errors import EngramError
from engram_hooks.hosts.claude.setup import client, probes, samples
from engram_hooks.hosts.claude.setup.survey import Survey
from engram_hooks.hosts.reports import Finding, Folders, failed, ok, warning
from engram_hooks.names import DELETE_TOOL, DONE_TOOL, HOOKS, PROMOTE_TOOL
from engram_hooks.values import Json

_INSTALL = "Run `engram-hook install`."
# Wiring from release 0.1.0 lacks these, and still works.
_LATER_HOOK, _LATER_TOOLS = "subagent-start", {DONE_TOOL, PROMOTE_TOOL}


def check(folders: Folders, tools: Sequence[str]) -> list[Finding]:
    survey = Survey(folders)
    findings = [_client(), *_settings(survey)]
    if not survey.plugin_ready:  # running it would start the fetch
        advice = "its dependencies are not fetched yet. Start a Claude Code session, then check again."
        findings.append(warning("plugin", advice))
    elif not survey.problems:
        with tempfile.TemporaryDirectory(prefix="engram-doctor-") as scratch:
            findings += [*_hooks(survey, scratch), *_servers(survey, scratch), _permissions(survey, tools)]
    return findings


def _client() -> Finding:
    version = client.version()
    if version is None:
        return warning("client", "`claude` is not on PATH, so its version is unknown.")
    if complaint := client.complaint(version):
        return failed("client", complaint)
    return ok("client", f"Claude Code {client.dotted(version)}")


def _settings(survey: Survey) -> Iterator[Finding]:
    for problem in survey.problems:
        yield failed("settings", f"{problem} Fix the file.")
    if survey.hooks_disabled_in:
        yield failed("settings", f"disableAllHooks is set in {survey.hooks_disabled_in}. Remove it.")
    if survey.upstream:
        yield warning("upstream", "Engram is active too, and the model may save to either. Import it, then remove it.")
    if any(len(entries) > 1 for entries in survey.hooks.values()):
        routes = " and ".join(survey.routes)
        yield warning("hooks", f"wired twice, by {routes}. Each event still counts once, but uninstall one.")


def _scratch_settings(entry: Json, scratch: str) -> dict[str, str]:
    settings = {"ENGRAM_HOOKS_HOME": scratch}
    if isinstance(own := entry.get("env"), dict):
        return own | settings
    return settings


def _hooks(survey: Survey, scratch: str) -> Iterator[Finding]:
    problems: dict[str, list[str]] = {}
    for command, entries in survey.hooks.items():
        if not entries and command == _LATER_HOOK and any(survey.hooks.values()):
            yield warning("hooks", f"{command} is not wired, so subagents get no standing instructions. {_INSTALL}")
        elif not entries:
            problems.setdefault("not wired", []).append(command)
        for entry in entries:
            if problem := _hook_problem(command, entry, scratch):
                problems.setdefault(problem, []).append(command)
    for problem, commands in problems.items():
        if len(commands) == len(HOOKS):
            yield failed("hooks", f"{problem}. {_INSTALL}")
        else:
            yield failed("hooks", f"{', '.join(commands)}: {problem}. {_INSTALL}")
    if not problems:
        wired = sum(map(bool, survey.hooks.values()))
        yield ok("hooks", f"{wired} are wired by {' and '.join(survey.routes)}, and each runs")


def _hook_problem(command: str, entry: Json, scratch: str) -> str:
    before = len(log.read(scratch))
    try:
        probes.hook(entry, samples.payload(command, "doctor", scratch), os.getcwd(), _scratch_settings(entry, scratch))
    except EngramError as error:
        return str(error)
    # The log is the proof: shared settings exit 0 in silence when they cannot find the command.
    runs = log.read(scratch)[before:]
    if not runs:
        return "engram-hook was not found"
    return str(runs[0].get("error", "")).rstrip(".")


def _servers(survey: Survey, scratch: str) -> list[Finding]:
    findings = []
    for entry in survey.servers:
        try:
            tools = probes.server(entry, "tools/list", {}, os.getcwd(), _scratch_settings(entry, scratch))["tools"]
            finding = ok("server", f"completed a handshake and offers {len(tools)} tools")
        except EngramError as error:
            finding = failed("server", f"{error}. {_INSTALL}")
        if finding not in findings:
            findings.append(finding)
    return findings or [failed("server", f"not registered. {_INSTALL}")]


def _permissions(survey: Survey, tools: Sequence[str]) -> Finding:
    missing = [tool for tool in tools if not survey.allows(tool)]
    if not missing:
        return ok("permissions", f"every tool but {DELETE_TOOL} runs without asking")
    if set(missing) <= _LATER_TOOLS:
        return warning(
            "permissions", f"no allow rule for {', '.join(missing)}, so each call asks you first. {_INSTALL}"
        )
    which = "any tool" if len(missing) == len(tools) else ", ".join(missing)
    return failed("permissions", f"no allow rule for {which}. {_INSTALL}")
