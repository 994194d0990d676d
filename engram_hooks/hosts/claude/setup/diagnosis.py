"""What `doctor` checks of Claude Code: its version, its settings, and that the model can use the tools."""

import os
import tempfile
from collections.abc import Iterator, Sequence

from engram_hooks import config
from engram_hooks.hosts.claude.setup import access, client, scopes
from engram_hooks.hosts.claude.setup.survey import Survey
from engram_hooks.hosts.reports import Finding, Folders, failed, ok, warning
from engram_hooks.hosts.setup import samples, trials
from engram_hooks.names import DELETE_TOOL
from engram_hooks.values import Json


def check(folders: Folders, tools: Sequence[str]) -> list[Finding]:
    survey, version = Survey(folders), client.version()
    findings = [_client(version), *_settings(survey)]
    if version == client.OLDEST and _is_wired_only_from_above(survey, folders):
        advice = f"Start it in {folders.repository}, or run `claude update`."
        findings.append(failed("hooks", f"this client does not read the repository's local settings here. {advice}"))
    if survey.plugin_failed:
        findings.append(failed("plugin", "it could not fetch its dependencies. `engram-hook log --faults` says why."))
    elif not survey.plugin_ready:  # running it would start the fetch
        advice = "its dependencies are not fetched yet. Start a Claude Code session, then check again."
        findings.append(warning("plugin", advice))
    elif not survey.problems:
        with tempfile.TemporaryDirectory(prefix="engram-doctor-") as scratch:
            findings += [*_hooks(survey, folders, scratch), _server(survey, scratch), _permissions(survey, tools)]
    return findings


def _is_wired_only_from_above(survey: Survey, folders: Folders) -> bool:
    """In a subfolder or a worktree, by the local settings at the top of the repository."""
    above = scopes.target("local", scopes.at_the_root(folders)).settings
    return folders.current != folders.repository and survey.wired_files == {above}


def _client(version: tuple[int, ...] | None) -> Finding:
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
    if config.is_true(survey.variable(config.variable("disable"))):
        yield warning(
            "settings", f'{config.variable("disable")} is set under "env", so memory is off in every session.'
        )
    home = survey.variable(config.variable("home"))
    if home and os.path.abspath(os.path.expanduser(home)) != config.data_home():
        advice = f"Set {config.variable('home')} in this shell too, for this check and every other command."
        yield warning("settings", f'"env" moves the sessions\' store to {home}. {advice}')
    if any(len(entries) > 1 for entries in _own_hooks(survey).values()):
        routes = " and ".join(route for route in survey.routes if route != "project scope")
        yield warning("hooks", f"wired twice, by {routes}. Each event still counts once, but uninstall one.")


def _own_hooks(survey: Survey) -> dict[str, list[Json]]:
    """Without a project's shared hooks where the person has others: those may find no command, and are the team's."""
    return {
        command: [hook for hook in hooks if scopes.LINK_FOLDER not in str(hook.get("command"))] or hooks
        for command, hooks in survey.hooks.items()
    }


def _hooks(survey: Survey, folders: Folders, scratch: str) -> list[Finding]:
    if not survey.routes and "project scope" in Survey(scopes.at_the_root(folders)).routes:
        advice = "Start it there, or run `engram-hook install --scope local` there, which covers this folder too."
        return [
            failed("hooks", f"Claude Code runs a project's hooks only when started in {folders.repository}. {advice}")
        ]
    wired = _own_hooks(survey)
    failures = list(trials.hooks(wired, samples.payload, scratch, survey.remedy()))
    return failures or [ok("hooks", f"{len(wired)} are wired by {' and '.join(survey.routes)}, and each runs")]


def _server(survey: Survey, scratch: str) -> Finding:
    if reason := access.why_no_server(survey):
        return failed("server", reason)
    return trials.server(survey.server or {}, scratch, survey.remedy())


def _permissions(survey: Survey, tools: Sequence[str]) -> Finding:
    def named(some: list[str]) -> str:
        return "any tool" if len(some) == len(tools) else ", ".join(some)

    if denied := [tool for tool in tools if access.rule_for(survey, tool, "deny")]:
        rule = access.rule_for(survey, denied[0], "deny")
        return failed("permissions", f"the model cannot use {named(denied)}, because of {rule}. Narrow that rule.")
    if missing := [tool for tool in tools if not access.allows(survey, tool)]:
        return failed("permissions", f"no allow rule for {named(missing)}. {survey.remedy()}")
    if asked := [tool for tool in tools if access.rule_for(survey, tool, "ask")]:
        rule = access.rule_for(survey, asked[0], "ask")
        return warning("permissions", f"a call to {named(asked)} asks you first, because of {rule}.")
    return ok("permissions", f"only {DELETE_TOOL} needs your permission, and in plan mode so does a save")
