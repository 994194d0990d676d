"""An administrator's managed settings, which outrank the person's and can shut out hooks, servers and allow rules."""

import os
import sys

from engram_hooks.files import listing
from engram_hooks.hosts.claude import environment

HOOKS_ONLY = "allowManagedHooksOnly"
RULES_ONLY = "allowManagedPermissionRulesOnly"
SERVERS_ONLY = "allowManagedMcpServersOnly"
PLUGINS_ONLY = "strictPluginOnlyCustomization"  # true, or a list such as ["hooks", "mcp"]
_FOLDERS = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}
_FOLDER = _FOLDERS.get(sys.platform, "/etc/claude-code")


def files() -> list[str]:
    """From the weakest to the strongest. A policy that no file holds shows only in what became of a session."""
    added = [path for path in listing(os.path.join(_FOLDER, "managed-settings.d")) if path.endswith(".json")]
    from_the_organisation = os.path.join(environment.config_folder(), "remote-settings.json")
    return list(filter(os.path.isfile, [os.path.join(_FOLDER, "managed-settings.json"), *added, from_the_organisation]))
