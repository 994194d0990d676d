"""Reading Codex's `config.toml`, and what it says of our server."""

import os
import tomllib
from collections.abc import Iterable

from engram_hooks.errors import InvalidInput
from engram_hooks.files import decode
from engram_hooks.hosts.codex import names
from engram_hooks.hosts.json_lines import inner
from engram_hooks.hosts.setup.documents import listed
from engram_hooks.hosts.setup.settings_files import bytes_of
from engram_hooks.names import SERVER
from engram_hooks.values import Json


def path() -> str:
    return names.in_home("config.toml")


def parse(text: str, path: str) -> Json:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}.") from None


def read(path: str) -> Json:
    return parse(decode(bytes_of(path) or b"", path), path)


def server(folders: Iterable[str]) -> Json:
    """Our server's settings: the user's, overlaid with those of these project folders. Empty if it has none."""
    found: Json = {}
    for file in [path(), *(os.path.join(folder, ".codex", "config.toml") for folder in folders)]:
        found |= inner(inner(read(file), "mcp_servers"), SERVER)
    return found


def hiding(server: Json, tool: str) -> str:
    """The setting of a registered server that keeps the tool from the model. Empty if none does."""
    if server.get("enabled") is False:
        return "enabled = false"
    if tool in listed(server, "disabled_tools"):
        return "disabled_tools"
    if "enabled_tools" in server and tool not in listed(server, "enabled_tools"):
        return "enabled_tools"
    return ""


def withholds(tool: str, folders: Iterable[str]) -> bool:
    try:
        settings = server(folders)
    except (InvalidInput, OSError):
        return False  # the file has changed since Codex read it
    return not settings or bool(hiding(settings, tool))
