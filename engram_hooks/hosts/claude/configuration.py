"""Claude Code's settings: the files of each scope, and what they would run of ours in a folder.

An administrator's managed settings outrank the person's, and can shut out hooks, servers and allow rules.
"""

import json
import os
import shutil
import sys
from collections.abc import Sequence
from typing import NamedTuple

from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json, listing
from engram_hooks.hosts.claude import environment
from engram_hooks.hosts.hook_format import EVENTS
from engram_hooks.hosts.setup import settings_files, wired_hooks
from engram_hooks.hosts.setup.reports import Folders
from engram_hooks.hosts.setup.settings_files import listed, lookup, table
from engram_hooks.names import SERVER

# Where `install --scope project` leaves a launcher, so that shared hooks find it with no path of one machine.
LINK_FOLDER = ".local/share/engram-hooks/bin"

HOOKS_ONLY = "allowManagedHooksOnly"
RULES_ONLY = "allowManagedPermissionRulesOnly"
SERVERS_ONLY = "allowManagedMcpServersOnly"
PLUGINS_ONLY = "strictPluginOnlyCustomization"  # true, or a list such as ["hooks", "mcp"]
_MANAGED_FOLDERS = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}
_MANAGED_FOLDER = _MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code")

PLUGIN = "the plugin"


class Target(NamedTuple):
    """The two files of one scope."""

    scope: str
    settings: str
    servers: str
    servers_key: Sequence[str]


def target(scope: str, folders: Folders) -> Target:
    servers, key = environment.user_servers_file(), ["mcpServers"]
    if scope == "project":
        settings = os.path.join(folders.current, ".claude", "settings.json")
        servers = os.path.join(folders.current, ".mcp.json")
    elif scope == "local":
        settings = os.path.join(folders.current, ".claude", "settings.local.json")
        key = [*project_key(folders), "mcpServers"]
    else:
        settings = os.path.join(environment.config_folder(), "settings.json")
    return Target(scope=scope, settings=settings, servers=servers, servers_key=key)


def project_key(folders: Folders) -> list[str]:
    """Where the client's state file keeps what it knows of this repository."""
    return ["projects", folders.repository.replace(os.sep, "/")]


def at_the_root(folders: Folders) -> Folders:
    """The client reads the main work tree's local settings from its subfolders and worktrees too."""
    return Folders(current=folders.repository, repository=folders.repository)


def is_home(folders: Folders) -> bool:
    """Whether this folder's project settings are the user's own."""
    return os.path.realpath(target("project", folders).settings) == os.path.realpath(target("user", folders).settings)


def link_folder() -> str:
    return os.path.join(os.path.expanduser("~"), LINK_FOLDER)


def _managed_files() -> list[str]:
    """From the weakest to the strongest. A policy that no file holds shows only in what became of a session."""
    added = [path for path in listing(os.path.join(_MANAGED_FOLDER, "managed-settings.d")) if path.endswith(".json")]
    from_the_organisation = os.path.join(environment.config_folder(), "remote-settings.json")
    return list(
        filter(os.path.isfile, [os.path.join(_MANAGED_FOLDER, "managed-settings.json"), *added, from_the_organisation])
    )


class ClaudeSettings:
    def __init__(self, folders: Folders) -> None:
        self.problems: list[str] = []
        self.hooks: dict[str, list[Json]] = {command: [] for command in EVENTS}
        self.routes: list[str] = []  # such as "user scope" and "the plugin"
        self.wired_files: set[str] = set()
        self.server: Json | None = None  # the one that the client would start
        self.server_scope = ""
        self.upstream = False
        self.plugin_files: list[str] = []  # that install and enable it
        self.plugin_ready = True  # it has its dependencies
        self.plugin_failed = False  # to fetch them
        self.plugin_disabled = False
        self.folders = folders
        self._files: dict[str, Json] = {}
        self.settings: dict[str, Json] = {}  # by path, from the weakest to the strongest
        for target in _targets(folders):
            self._add_settings(target)
            self._add_server(target)
        self.managed = {path: self.read(path) for path in _managed_files()}
        self.settings |= self.managed
        plugins: Json = {}
        for settings in self.settings.values():
            if isinstance(settings.get("enabledPlugins"), dict):
                plugins |= settings["enabledPlugins"]
        for name, is_enabled in plugins.items():
            self.upstream |= bool(is_enabled) and name.startswith("engram@")
            if name.startswith(f"{SERVER}@") and is_enabled:
                self._add_plugin(name)
            elif name.startswith(f"{SERVER}@"):
                self.plugin_disabled = True

    def _add_settings(self, target: Target) -> None:
        settings = self.settings[target.settings] = self.read(target.settings)
        for command, event in EVENTS.items():
            for hook in filter(wired_hooks.is_ours, wired_hooks.hooks_of(settings, event)):
                if f"{target.scope} scope" not in self.routes:
                    self.routes.append(f"{target.scope} scope")
                self.wired_files.add(target.settings)
                # The client runs identical commands once.
                if wired_hooks.command_line(hook) not in map(wired_hooks.command_line, self.hooks[command]):
                    self.hooks[command].append(hook)

    def _add_server(self, target: Target) -> None:
        servers = lookup(self.read(target.servers), *target.servers_key)
        self.upstream |= lookup(servers, "engram") is not None
        is_declined = target.scope == "project" and self.declined_in()
        if isinstance(server := lookup(servers, SERVER), dict) and not is_declined:
            self.server, self.server_scope = server, target.scope

    def declined_in(self) -> str:
        """The file that records the person's no to the project's server."""
        paths = (target.settings for target in _targets(self.folders))
        return next((path for path in paths if SERVER in listed(self.read(path), "disabledMcpjsonServers")), "")

    def read(self, path: str) -> Json:
        if path not in self._files:
            try:
                self._files[path] = settings_files.read(path)
            except (InvalidInput, OSError) as error:
                self.problems.append(str(error))
                self._files[path] = {}
        return self._files[path]

    def _add_plugin(self, name: str) -> None:
        folder = os.path.join(environment.config_folder(), "plugins")
        root = self._plugin_root(folder, name)
        data = os.path.join(folder, "data", name.replace("@", "-"))
        given = {"env": {"CLAUDE_PLUGIN_ROOT": root, "CLAUDE_PLUGIN_DATA": data}}
        self.routes.append(PLUGIN)
        enabling = [path for path, settings in self.settings.items() if lookup(settings, "enabledPlugins", name)]
        self.plugin_files = [os.path.join(folder, "installed_plugins.json"), *enabling]
        self.plugin_ready = any(os.path.isdir(path) and "libs-" in os.path.basename(path) for path in listing(data))
        self.plugin_failed = not self.plugin_ready and any(path.endswith(".failed") for path in listing(data))

        def expanded(*parts: str) -> Json:
            text = json.dumps(self.read(os.path.join(root, *parts)))
            return dict(json.loads(text.replace("${CLAUDE_PLUGIN_ROOT}", json.dumps(root)[1:-1])))

        wired = expanded("hooks", "hooks.json")
        for command, event in EVENTS.items():
            self.hooks[command] += [hook | given for hook in wired_hooks.hooks_of(wired, event)]
        server = lookup(expanded(".claude-plugin", "plugin.json"), "mcpServers", SERVER)
        if isinstance(server, dict) and not can_start(self.server):  # else the plugin's stands by
            self.server, self.server_scope = server | given, PLUGIN

    def _plugin_root(self, folder: str, name: str) -> str:
        """The client runs a plugin from a local clone where it lies, although it also keeps a copy."""
        source = table(self.read(os.path.join(folder, "known_marketplaces.json")), name.partition("@")[2], "source")
        clone = str(source.get("path"))
        if source.get("source") == "directory" and os.path.isdir(os.path.join(clone, "engram_hooks")):
            return clone
        installs = listed(self.read(os.path.join(folder, "installed_plugins.json")), "plugins", name)
        return str(lookup(installs[-1], "installPath")) if installs else ""

    def variable(self, name: str) -> str:
        """What the settings add to the environment of the hooks and the server."""
        given = [table(settings, "env").get(name) for settings in self.settings.values()]
        return str(next((value for value in reversed(given) if value is not None), ""))

    def remedy(self) -> str:
        if self.server_scope == PLUGIN:
            return "Install the plugin again."
        if self.server_scope == "project" or "project scope" in self.routes:
            return "Run `engram-hook install --scope project`."
        if "local scope" in self.routes:
            return "Run `engram-hook install --scope local`."
        if self.plugin_disabled and not self.routes:
            return f"The plugin is disabled: run `claude plugin enable {SERVER}`."
        return "Run `engram-hook install`."


def can_start(server: Json | None) -> bool:
    """Whether its program is there. The plugin's `bin/` is on the PATH of the model's shell, but not of a server."""
    if server is None:
        return False

    folders = [
        folder for folder in os.get_exec_path() if not os.path.isdir(os.path.join(folder, "..", ".claude-plugin"))
    ]
    return bool(shutil.which(str(server.get("command")), path=os.pathsep.join(folders)))


def _targets(folders: Folders) -> list[Target]:
    """From the weakest to the strongest."""
    targets = [target("user", folders)]
    if not is_home(folders):
        targets.append(target("project", folders))
        # The client looks upward for a project's servers, but not for its hooks.
        if not os.path.exists(targets[-1].servers) and folders.current.startswith(os.path.join(folders.repository, "")):
            targets[-1] = targets[-1]._replace(servers=target("project", at_the_root(folders)).servers)
    return [*targets, target("local", at_the_root(folders)), target("local", folders)]
