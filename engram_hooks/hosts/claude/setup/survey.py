"""What Claude Code would run of ours in a folder, across every scope and the plugin, and what its model would see."""

import json
import os
from fnmatch import fnmatchcase

from engram_hooks.errors import InvalidInput
from engram_hooks.files import listing
from engram_hooks.hosts.claude import environment, names
from engram_hooks.hosts.claude.setup import scopes
from engram_hooks.hosts.hook_format import EVENTS
from engram_hooks.hosts.reports import Folders
from engram_hooks.hosts.setup import hook_entries, settings_files
from engram_hooks.hosts.setup.documents import listed, lookup, table
from engram_hooks.names import SERVER
from engram_hooks.values import Json

PLUGIN = "the plugin"
# In the hooks that `install` writes: on Linux and macOS, in project scope, and on Windows.
_SIGNS_OF_INSTALL = ("engram_hooks", scopes.LINK_FOLDER, "engram-hook.exe")


class Survey:
    def __init__(self, folders: Folders) -> None:
        self.problems: list[str] = []
        self.hooks: dict[str, list[Json]] = {command: [] for command in EVENTS}
        self.routes: dict[str, str] = {}  # "user scope" or "the plugin": the command that removes it
        self.wired_files: set[str] = set()
        self.server: Json | None = None  # the one that the client would start
        self.server_scope = ""
        self.hooks_disabled_in = ""
        self.upstream = False
        self.plugin_ready = True  # it has its dependencies
        self.plugin_failed = False  # to fetch them
        self._folders = folders
        self._files: dict[str, Json] = {}
        self._settings: dict[str, Json] = {}  # by path, from the weakest to the strongest
        for target in _targets(folders):
            self._add_settings(target)
            self._add_server(target)
        plugins: Json = {}
        for settings in self._settings.values():
            if isinstance(settings.get("enabledPlugins"), dict):
                plugins |= settings["enabledPlugins"]
        for name in filter(plugins.get, plugins):
            self.upstream |= name.startswith("engram@")
            if name.startswith(f"{SERVER}@"):
                self._add_plugin(name)

    def _add_settings(self, target: scopes.Target) -> None:
        settings = self._settings[target.settings] = self._read(target.settings)
        for command, event in EVENTS.items():
            for hook in filter(hook_entries.is_ours, hook_entries.hooks_of(settings, event)):
                self.routes[f"{target.scope} scope"] = f"engram-hook uninstall --scope {target.scope}"
                self.wired_files.add(target.settings)
                # The client runs identical commands once.
                if hook_entries.command_line(hook) not in map(hook_entries.command_line, self.hooks[command]):
                    self.hooks[command].append(hook)
        if "disableAllHooks" in settings:
            self.hooks_disabled_in = target.settings if settings["disableAllHooks"] else ""

    def _add_server(self, target: scopes.Target) -> None:
        servers = lookup(self._read(target.servers), *target.servers_key)
        self.upstream |= lookup(servers, "engram") is not None
        is_declined = target.scope == "project" and self._declined_in()
        if isinstance(server := lookup(servers, SERVER), dict) and not is_declined:
            self.server, self.server_scope = server, target.scope

    def _declined_in(self) -> str:
        """The file that records the person's no to the project's server."""
        paths = (target.settings for target in _targets(self._folders))
        return next((path for path in paths if SERVER in listed(self._read(path), "disabledMcpjsonServers")), "")

    def _read(self, path: str) -> Json:
        if path not in self._files:
            try:
                self._files[path] = settings_files.read(path)
            except (InvalidInput, OSError) as error:
                self.problems.append(str(error))
                self._files[path] = {}
        return self._files[path]

    def _add_plugin(self, name: str) -> None:
        folder, root = os.path.join(environment.config_folder(), "plugins"), ""
        for install in listed(self._read(os.path.join(folder, "installed_plugins.json")), "plugins", name):
            root = str(lookup(install, "installPath"))
        data = os.path.join(folder, "data", name.replace("@", "-"))
        given = {"env": {"CLAUDE_PLUGIN_ROOT": root, "CLAUDE_PLUGIN_DATA": data}}
        self.routes[PLUGIN] = f"claude plugin uninstall {SERVER}"
        self.plugin_ready = any(os.path.isdir(path) and "libs-" in os.path.basename(path) for path in listing(data))
        self.plugin_failed = not self.plugin_ready and any(path.endswith(".failed") for path in listing(data))

        def expanded(*parts: str) -> Json:
            text = json.dumps(self._read(os.path.join(root, *parts)))
            return dict(json.loads(text.replace("${CLAUDE_PLUGIN_ROOT}", json.dumps(root)[1:-1])))

        wired = expanded("hooks", "hooks.json")
        for command, event in EVENTS.items():
            self.hooks[command] += [hook | given for hook in hook_entries.hooks_of(wired, event)]
        server = lookup(expanded(".claude-plugin", "plugin.json"), "mcpServers", SERVER)
        if isinstance(server, dict) and not can_start(self.server):  # else the plugin's stands by
            self.server, self.server_scope = server | given, PLUGIN

    def rule_for(self, tool: str, kind: str) -> str:
        """The permission rule that covers the tool, and its file. `kind` is allow, ask or deny."""
        prefix = names.PLUGIN_TOOL_PREFIX if self.server_scope == PLUGIN else names.TOOL_PREFIX
        for path, settings in self._settings.items():
            for rule in map(str, listed(settings, "permissions", kind)):
                if rule == prefix.rstrip("_") or fnmatchcase(prefix + tool, rule):
                    return f"the {kind} rule {rule} in {path}"
        return ""

    def allows(self, tool: str) -> bool:
        return self.server_scope == PLUGIN or bool(self.rule_for(tool, "allow"))  # its PreToolUse hook allows them

    def why_no_server(self) -> str:
        """What keeps the client from starting our server, with the remedy. Empty if nothing does."""
        state = environment.user_servers_file()
        name = f"plugin:{SERVER}:{SERVER}" if self.server_scope == PLUGIN else SERVER
        if name in listed(self._read(state), *scopes.project_key(self._folders), "disabledMcpServers"):
            return f"it is in this project's disabledMcpServers, in {state}. Enable it with /mcp."
        if self.server is not None:
            return self._why_not_permitted(name) or self._why_not_started()
        if path := self._declined_in():
            return f"it is in disabledMcpjsonServers, in {path}. Remove it there."
        if state != environment.usual_servers_file():
            return f"not registered in {state}, which the client reads while it exists. {self.remedy()}"
        return f"not registered. {self.remedy()}"

    def _why_not_permitted(self, name: str) -> str:
        command = [lookup(self.server, "command"), *listed(self.server, "args")]
        ours = [{"serverName": name}, {"serverCommand": command}]
        for path, settings in self._settings.items():
            if any(entry in ours for entry in listed(settings, "deniedMcpServers")):
                return f"it is in deniedMcpServers, in {path}. Remove it there."
        lists = {
            path: each["allowedMcpServers"]
            for path, each in self._settings.items()
            if isinstance(each.get("allowedMcpServers"), list)
        }
        if lists and not any(entry in ours for entries in lists.values() for entry in entries):
            return f"it is not in allowedMcpServers, in {next(iter(lists))}. Add {json.dumps(ours[0])} there."
        return ""

    def _why_not_started(self) -> str:
        if self.server_scope == "project" and not can_start(self.server):
            return f"the project's .mcp.json outranks any other entry, and engram-hook is not on PATH. {self.remedy()}"
        return ""

    def variable(self, name: str) -> str:
        """What the settings add to the environment of the hooks and the server."""
        given = [table(settings, "env").get(name) for settings in self._settings.values()]
        return str(next((value for value in reversed(given) if value is not None), ""))

    def remedy(self) -> str:
        if self.server_scope == PLUGIN:
            return "Install the plugin again."
        if self.server_scope == "project" or "project scope" in self.routes:
            return "Run `engram-hook install --scope project`."
        if "local scope" in self.routes:
            return "Run `engram-hook install --scope local`."
        return "Run `engram-hook install`."

    def withholds(self, tool: str) -> bool:
        """Whether the model is sure to lack the tool. With hooks wired by hand, a server may come from a flag."""
        lines = [hook_entries.command_line(hook) for hook in self.hooks["stop"]]
        is_by_install = any(sign in line for line in lines for sign in _SIGNS_OF_INSTALL)
        if self.problems or (self.server is None and not is_by_install):
            return False
        return bool(self.why_no_server() or self.rule_for(tool, "deny"))


def can_start(server: Json | None) -> bool:
    """Whether its program is there. The plugin's `bin/` is on the PATH of the model's shell, but not of a server."""
    if server is None:
        return False
    import shutil

    folders = [
        folder for folder in os.get_exec_path() if not os.path.isdir(os.path.join(folder, "..", ".claude-plugin"))
    ]
    program = str(server.get("command"))
    if program == "sh":  # project scope, as 0.1.0 wrote it
        program, folders = "engram-hook", [*folders, scopes.link_folder()]
    return bool(shutil.which(program, path=os.pathsep.join(folders)))


def _targets(folders: Folders) -> list[scopes.Target]:
    """From the weakest to the strongest."""
    targets = [scopes.target("user", folders)]
    if not scopes.is_home(folders):
        targets.append(scopes.target("project", folders))
        # The client looks upward for a project's servers, but not for its hooks.
        if not os.path.exists(targets[-1].servers) and folders.current.startswith(os.path.join(folders.repository, "")):
            targets[-1].servers = scopes.target("project", scopes.at_the_root(folders)).servers
    return [*targets, scopes.target("local", scopes.at_the_root(folders)), scopes.target("local", folders)]
