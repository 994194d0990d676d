"""Which of Claude Code's files each scope uses."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from engram_hooks.hosts.claude import environment
from engram_hooks.hosts.reports import Folders

# Where `install --scope project` leaves a launcher, so that shared hooks find it with no path of one machine.
LINK_FOLDER = ".local/share/engram-hooks/bin"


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
