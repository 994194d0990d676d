"""The registry of hosts: the coding agents that run our hooks. `interface.py` says what a host provides.

A host is imported when it is first asked for, so a hook pays for no host but its own.
"""

import json
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engram_hooks.hosts.claude import host as claude
    from engram_hooks.hosts.codex import host as codex
    from engram_hooks.hosts.interface import Host, TurnEnding
    from engram_hooks.hosts.opencode import host as opencode

    _EACH_MEETS_THE_PROTOCOL: list[Host] = [claude, codex, opencode]

DEFAULT = "claude"
UNKNOWN = ""  # of a session that no hook has seen
TITLES = {"claude": "Claude Code", "codex": "Codex", "opencode": "OpenCode"}  # each has a module NAME/host.py
# Where projects keep their instructions for agents, these hosts' and others'.
INSTRUCTION_FILES = (
    "CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.override.md", "GEMINI.md",
    ".claude/rules", ".github/copilot-instructions.md", ".cursorrules", ".cursor/rules/*.mdc", ".windsurfrules",
)  # fmt: skip


def instruction_files_of(name: str) -> tuple[str, ...]:
    """Those that the host reads by itself, so that a rule may be moved there. A host reads the first that it finds."""
    others = {"codex": ("AGENTS.md",), "opencode": ("AGENTS.md", "CLAUDE.md")}
    return others.get(name, ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"))


def get(name: str = DEFAULT) -> "Host":
    """The default host for `UNKNOWN`."""
    host: Host = import_module(f"{__name__}.{name if name in TITLES else DEFAULT}.host")
    return host


def profile_of(name: str) -> str:
    """For an agent's call. A client that has not named itself is told by its environment."""
    if name in TITLES:
        return get(name).profile()
    from engram_hooks.hosts.claude import environment

    return environment.profile() if environment.is_in_use() else ""


def memory_hidden_from(name: str, folder: str, repository: str) -> str:
    """The path of the index of Claude Code's own memory, unless this host shows it by itself."""
    if name == DEFAULT:
        return ""
    from engram_hooks.hosts.claude import own_memory

    return own_memory.index(folder, repository)


def turn_ending_of(name: str) -> "TurnEnding | None":
    """None for a host whose turns no tool can end."""
    if name != DEFAULT:
        return None
    from engram_hooks.hosts.claude import turn_ending

    return turn_ending


def of_payload(data: bytes) -> str:
    """For a hook that names no host. Codex can import Claude Code's hooks, and its transcript gives it away."""
    if b"rollout-" not in data:
        return DEFAULT
    try:
        name = json.loads(data)["transcript_path"].replace("\\", "/").rpartition("/")[2]
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return DEFAULT  # whose parser says what is wrong
    return "codex" if name.startswith("rollout-") else DEFAULT


def of_client(name: str) -> str:
    """From the name that an MCP client gives itself."""
    return next((host for host in TITLES if name.startswith(host)), UNKNOWN)
