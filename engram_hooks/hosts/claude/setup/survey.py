"""What Claude Code would run of ours in a folder, across every scope and the plugin."""

import glob
import json
import os

from engram_hooks.errors import InvalidInput
from engram_hooks.hosts.claude import environment, names
from engram_hooks.hosts.claude.setup import settings_files, wiring
from engram_hooks.hosts.reports import SCOPES, Folders
from engram_hooks.names import SERVER
from engram_hooks.values import Json


class Survey:
    def __init__(self, folders: Folders) -> None:
        self.problems: list[str] = []
        self.hooks: dict[str, list[Json]] = {command: [] for command in names.EVENTS}
        self.servers: list[Json] = []
        self.allowed: set[str] = set()
        self.routes: dict[str, str] = {}  # "user scope" or "the plugin": the command that removes it
        self.hooks_disabled_in = ""
        self.upstream = False
        self.plugin_ready = True  # it has its dependencies
        self.plugin_root = ""
        self._plugins: Json = {}
        for scope in SCOPES:
            if scope != "project" or not wiring.is_home(folders):
                self._add_settings(wiring.target(scope, folders))
                self._add_servers(wiring.target(scope, folders))
        for name, enabled in self._plugins.items():
            if enabled and name.startswith("engram@"):
                self.upstream = True
            if enabled and name.startswith(f"{SERVER}@"):
                self._add_plugin(name)

    def _add_settings(self, target: wiring.Target) -> None:
        settings = self._read(target.settings)
        for command, event in names.EVENTS.items():
            for hook in filter(wiring.is_ours, wiring.hooks_of(settings, event)):
                self.routes[f"{target.scope} scope"] = f"engram-hook uninstall --scope {target.scope}"
                # The client runs identical commands once.
                if wiring.command_line(hook) not in map(wiring.command_line, self.hooks[command]):
                    self.hooks[command].append(hook)
        self.allowed.update(map(str, wiring.listed(settings, "permissions", "allow")))
        if "disableAllHooks" in settings:
            self.hooks_disabled_in = ""
            if settings["disableAllHooks"]:
                self.hooks_disabled_in = target.settings
        if isinstance(plugins := settings.get("enabledPlugins"), dict):
            self._plugins |= plugins

    def _add_servers(self, target: wiring.Target) -> None:
        servers = wiring.lookup(self._read(target.servers), *target.servers_key)
        if wiring.lookup(servers, "engram") is not None:
            self.upstream = True
        if isinstance(server := wiring.lookup(servers, SERVER), dict):
            self.servers.append(server)

    def _read(self, path: str) -> Json:
        try:
            return settings_files.read(path)
        except (InvalidInput, OSError) as error:
            if str(error) not in self.problems:
                self.problems.append(str(error))
            return {}

    def _add_plugin(self, name: str) -> None:
        folder = os.path.join(environment.config_folder(), "plugins")
        for install in wiring.listed(self._read(os.path.join(folder, "installed_plugins.json")), "plugins", name):
            self.plugin_root = str(wiring.lookup(install, "installPath"))
        data = {"CLAUDE_PLUGIN_DATA": os.path.join(folder, "data", name.replace("@", "-"))}
        self.routes["the plugin"] = f"claude plugin uninstall {SERVER}"
        self.plugin_ready = any(map(os.path.isdir, glob.glob(glob.escape(data["CLAUDE_PLUGIN_DATA"]) + "/libs-*")))

        def expanded(*parts: str) -> Json:
            text = json.dumps(self._read(os.path.join(self.plugin_root, *parts)))
            return dict(json.loads(text.replace("${CLAUDE_PLUGIN_ROOT}", json.dumps(self.plugin_root)[1:-1])))

        for command, event in names.EVENTS.items():
            self.hooks[command] += [
                hook | {"env": data} for hook in wiring.hooks_of(expanded("hooks", "hooks.json"), event)
            ]
        server = wiring.lookup(expanded(".claude-plugin", "plugin.json"), "mcpServers", SERVER)
        if isinstance(server, dict) and not self.servers:
            self.servers.append(server | {"env": data})
            self.allowed.add(names.TOOL_PREFIX + "*")  # its PreToolUse hook allows them

    def allows(self, tool: str) -> bool:
        return bool(self.allowed & {names.TOOL_PREFIX + tool, names.TOOL_PREFIX + "*", names.TOOL_PREFIX.rstrip("_")})
