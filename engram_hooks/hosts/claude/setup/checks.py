"""What `doctor` checks of Claude Code: its version, its settings, and that the model can use the tools."""

import tempfile
from collections.abc import Iterator, Sequence

from engram_hooks.hosts.claude.setup import client, scopes
from engram_hooks.hosts.claude.setup.survey import Survey
from engram_hooks.hosts.reports import Finding, Folders, failed, ok, warning
from engram_hooks.hosts.setup import samples, trials
from engram_hooks.names import DELETE_TOOL, DONE_TOOL, PROMOTE_TOOL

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
            findings += [*_hooks(survey, folders, scratch), _server(survey, scratch), _permissions(survey, tools)]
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


def _hooks(survey: Survey, folders: Folders, scratch: str) -> list[Finding]:
    if not survey.routes and "project scope" in Survey(scopes.at_the_root(folders)).routes:
        advice = "Start it there, or run `engram-hook install --scope local` there, which covers this folder too."
        return [
            failed("hooks", f"Claude Code runs a project's hooks only when started in {folders.repository}. {advice}")
        ]
    wired, findings = dict(survey.hooks), []
    if survey.routes and not wired[_LATER_HOOK]:
        del wired[_LATER_HOOK]
        lack = f"{_LATER_HOOK} is not wired, so subagents get no standing instructions."
        findings.append(warning("hooks", f"{lack} {survey.remedy()}"))
    failures = list(trials.hooks(wired, samples.payload, scratch, survey.remedy()))
    return findings + (
        failures or [ok("hooks", f"{len(wired)} are wired by {' and '.join(survey.routes)}, and each runs")]
    )


def _server(survey: Survey, scratch: str) -> Finding:
    if reason := survey.why_no_server():
        return failed("server", reason)
    return trials.server(survey.server or {}, scratch, survey.remedy())


def _permissions(survey: Survey, tools: Sequence[str]) -> Finding:
    def named(some: list[str]) -> str:
        return "any tool" if len(some) == len(tools) else ", ".join(some)

    if denied := [tool for tool in tools if survey.rule_for(tool, "deny")]:
        rule = survey.rule_for(denied[0], "deny")
        return failed("permissions", f"the model cannot use {named(denied)}, because of {rule}. Narrow that rule.")
    missing = [tool for tool in tools if not survey.allows(tool)]
    if not set(missing) <= _LATER_TOOLS:
        return failed("permissions", f"no allow rule for {named(missing)}. {survey.remedy()}")
    if missing:
        lack = f"no allow rule for {named(missing)}, so each call asks you first."
        return warning("permissions", f"{lack} {survey.remedy()}")
    if asked := [tool for tool in tools if survey.rule_for(tool, "ask")]:
        rule = survey.rule_for(asked[0], "ask")
        return warning("permissions", f"a call to {named(asked)} asks you first, because of {rule}.")
    return ok("permissions", f"only {DELETE_TOOL} needs your permission, and in plan mode so does a save")
