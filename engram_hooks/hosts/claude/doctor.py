"""Claude Code's `Wiring`, with the findings on its version, its settings and the plugin."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence

from engram_hooks import config
from engram_hooks.files import Json
from engram_hooks.hosts.claude import access, configuration
from engram_hooks.hosts.claude.configuration import ClaudeSettings
from engram_hooks.hosts.setup import settings_files
from engram_hooks.hosts.setup.reports import Finding, Folders, Wiring, failed, ok, warning

OLDEST_CLIENT = (2, 1, 163)


def wiring(folders: Folders, tools: Sequence[str]) -> Wiring:
    claude, version = ClaudeSettings(folders), client_version()
    findings = [_client(version), *_settings(claude)]
    if version == OLDEST_CLIENT and _is_wired_only_from_above(claude, folders):
        advice = f"Start it in {folders.repository}, or run `claude update`."
        findings.append(failed("hooks", f"this client does not read the repository's local settings here. {advice}"))
    obstacles = list(_obstacles(claude, folders))
    if obstacles:
        return Wiring(findings=findings + obstacles)
    return Wiring(
        findings=findings,
        hooks=_own_hooks(claude),
        route=" and ".join(claude.routes),
        only_in=_folders_that_get_it(claude, folders),
        server=claude.server,
        why_no_server=access.why_no_server(claude),
        permissions={tool: access.permission(claude, tool) for tool in tools},
        remedy=claude.remedy(),
        since=settings_files.wired_at([*claude.wired_files, *claude.plugin_files]),
        has_another_data_folder=bool(_other_data_folder(claude)),
    )


def _folders_that_get_it(claude: ClaudeSettings, folders: Folders) -> list[str]:
    """Empty if the user's own settings wire it, and so every folder does."""
    if configuration.target("user", folders).settings in (*claude.wired_files, *claude.plugin_files):
        return []
    return [folders.current, *(os.path.dirname(os.path.dirname(path)) for path in claude.wired_files)]


def _obstacles(claude: ClaudeSettings, folders: Folders) -> Iterator[Finding]:
    """To trying the hooks and the server."""
    for problem in claude.problems:
        yield failed("settings", f"{problem} Fix the file.")
    if claude.plugin_failed:
        yield failed("plugin", "it could not fetch its dependencies. `engram-hook log --faults` says why.")
    elif not claude.plugin_ready:  # running it would start the fetch
        yield warning("plugin", "its dependencies are not fetched yet. Start a Claude Code session, then check again.")
    if not claude.routes and "project scope" in ClaudeSettings(configuration.at_the_root(folders)).routes:
        advice = "Start it there, or run `engram-hook install --scope local` there, which covers this folder too."
        yield failed("hooks", f"Claude Code runs a project's hooks only when started in {folders.repository}. {advice}")


def _is_wired_only_from_above(claude: ClaudeSettings, folders: Folders) -> bool:
    """In a subfolder or a worktree, by the local settings at the top of the repository."""
    above = configuration.target("local", configuration.at_the_root(folders)).settings
    return folders.current != folders.repository and claude.wired_files == {above}


def _client(version: tuple[int, ...] | None) -> Finding:
    if version is None:
        return warning("client", "`claude` is not on PATH, so its version is unknown.")
    if complaint := too_old(version):
        return failed("client", complaint)
    return ok("client", f"Claude Code {_dotted(version)}")


def _settings(claude: ClaudeSettings) -> Iterator[Finding]:
    if reason := access.why_no_hooks(claude):
        yield failed("settings", reason)
    if claude.upstream:
        yield warning("upstream", "Engram is active too, and the model may save to either. Import it, then remove it.")
    if config.is_true(claude.variable(config.variable("disable"))):
        yield warning(
            "settings", f'{config.variable("disable")} is set under "env", so memory is off in every session.'
        )
    if home := _other_data_folder(claude):
        advice = f"Set {config.variable('home')} in this shell too, for this check and every other command."
        yield warning("settings", f'"env" moves the sessions\' store to {home}. {advice}')
    if any(len(entries) > 1 for entries in _own_hooks(claude).values()):
        routes = " and ".join(route for route in claude.routes if route != "project scope")
        yield warning("hooks", f"wired twice, by {routes}. Each event still counts once, but uninstall one.")


def _other_data_folder(claude: ClaudeSettings) -> str:
    home = claude.variable(config.variable("home"))
    return home if home and os.path.abspath(os.path.expanduser(home)) != config.data_home() else ""


def _own_hooks(claude: ClaudeSettings) -> dict[str, list[Json]]:
    """Without a project's shared hooks where the person has others: those may find no command, and are the team's."""
    return {
        command: [hook for hook in hooks if configuration.LINK_FOLDER not in str(hook.get("command"))] or hooks
        for command, hooks in claude.hooks.items()
    }


def client_version() -> tuple[int, ...] | None:
    """None when the client is not on PATH, or does not say."""
    try:
        command = [shutil.which("claude") or "claude", "--version"]
        output = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20, check=False).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(rb"(\d+)\.(\d+)\.(\d+)", output)
    return tuple(map(int, found.groups())) if found else None


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def too_old(version: tuple[int, ...] | None) -> str:
    if version and version < OLDEST_CLIENT:
        oldest = _dotted(OLDEST_CLIENT)
        return f"Claude Code {_dotted(version)} is older than {oldest}, the oldest supported. Run `claude update`."
    return ""
