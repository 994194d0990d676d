"""OpenCode's configuration: which files each scope uses, and what they say of our server and tools."""

import os
from fnmatch import fnmatchcase

from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json
from engram_hooks.hosts.opencode import history, jsonc
from engram_hooks.hosts.setup.reports import SCOPES, Folders
from engram_hooks.hosts.setup.settings_files import merge_into, read_text, table
from engram_hooks.names import SERVER

SERVER_KEY = ("mcp", SERVER)
_FILES = ("opencode.json", "opencode.jsonc")


def files(scope: str, folders: Folders) -> list[str]:
    """The second file outranks the first. OpenCode has no private scope, so `.opencode/` serves as one."""
    places = {"user": history.config_folder(), "project": folders.current}
    return [os.path.join(places.get(scope) or os.path.join(folders.current, ".opencode"), name) for name in _FILES]


def plugin_path(scope: str, folders: Folders) -> str:
    folder = history.config_folder() if scope == "user" else os.path.join(folders.current, ".opencode")
    return os.path.join(folder, "plugins", f"{SERVER}.local.js" if scope == "local" else f"{SERVER}.js")


def read(path: str) -> Json:
    return jsonc.parse(read_text(path), path)


def in_force(folders: Folders) -> list[tuple[str, Folders]]:
    """The scopes that hold in this folder, from the weakest to the strongest. OpenCode looks upward for a project's."""
    places = dict.fromkeys([folders.repository, folders.current])
    found = [(scope, Folders(current=place, repository=folders.repository)) for place in places for scope in SCOPES[1:]]
    return [("user", folders), *found]


def merged(folders: Folders) -> Json:
    settings: Json = {}
    for path in (path for scope, place in in_force(folders) for path in files(scope, place)):
        merge_into(settings, read(path))
    return settings


def permission(settings: Json, tool: str) -> str:
    """`allow`, `ask` or `deny`. The last rule that matches holds."""
    rules = [(name, "allow" if is_on else "deny") for name, is_on in table(settings, "tools").items()]
    rules += table(settings, "permission").items()
    if isinstance(for_all := settings.get("permission"), str):
        rules.append(("*", for_all))
    matching = [action for name, action in rules if fnmatchcase(history.TOOL_PREFIX + tool, name)]
    return str(matching[-1]) if matching else "allow"


def hides(tool: str, folders: Folders) -> bool:
    try:
        settings = merged(folders)
    except (InvalidInput, OSError):
        return False  # the file has changed since OpenCode read it
    server = table(settings, *SERVER_KEY)
    return not server or server.get("enabled") is False or permission(settings, tool) == "deny"
