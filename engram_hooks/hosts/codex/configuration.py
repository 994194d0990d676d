"""Reading Codex's `config.toml`, and what it says of our server."""

import os
from collections.abc import Sequence

from engram_hooks import installation
from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json, decode
from engram_hooks.hosts.codex import locations
from engram_hooks.hosts.setup.settings_files import bytes_of, listed, lookup, merge_into, table


def path() -> str:
    return locations.in_home("config.toml")


def parse(text: str, path: str) -> Json:
    """Codex reads TOML 1.1, which the standard library does not."""
    installation.allow_libraries()
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        return tomlkit.parse(text).unwrap()
    except (TOMLKitError, ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}.") from None


def read(path: str) -> Json:
    return parse(decode(bytes_of(path) or b"", path), path)


def server(folders: Sequence[str]) -> Json:
    """Our server's settings: the user's, overlaid with a project's if Codex trusts it. Empty if it has none."""
    layers = [read(path())]
    if any(lookup(layers[0], "projects", folder, "trust_level") == "trusted" for folder in folders):
        layers += [read(os.path.join(folder, ".codex", "config.toml")) for folder in folders]
    found: Json = {}
    for layer in layers:
        for name in reversed(locations.SERVER_SPELLINGS):
            merge_into(found, table(layer, "mcp_servers", name))
    return found


def setting_that_hides(server: Json, tool: str) -> str:
    """The setting of a registered server that keeps the tool from the model. Empty if none does."""
    if server.get("enabled") is False:
        return "enabled = false"
    if tool in listed(server, "disabled_tools"):
        return "disabled_tools"
    if "enabled_tools" in server and tool not in listed(server, "enabled_tools"):
        return "enabled_tools"
    return ""


def hides(tool: str, folders: Sequence[str]) -> bool:
    try:
        settings = server(folders)
    except (InvalidInput, OSError):
        return False  # the file has changed since Codex read it
    return not settings or bool(setting_that_hides(settings, tool))
