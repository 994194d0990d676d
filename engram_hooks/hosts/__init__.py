"""The registry of hosts: the coding agents that run our hooks. `interface.py` says what a host provides.

Each part of a host is imported when it is first asked for, so a hook pays only for what it uses.
"""

import json
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # so that the type checker holds each host to the protocols
    from engram_hooks.hosts.claude import host as claude
    from engram_hooks.hosts.claude import install as claude_install
    from engram_hooks.hosts.claude import transcripts as claude_transcripts
    from engram_hooks.hosts.codex import host as codex
    from engram_hooks.hosts.codex import install as codex_install
    from engram_hooks.hosts.codex import transcripts as codex_transcripts
    from engram_hooks.hosts.interface import Host, Setup, Transcripts, TurnEnding
    from engram_hooks.hosts.opencode import host as opencode
    from engram_hooks.hosts.opencode import install as opencode_install
    from engram_hooks.hosts.opencode import transcripts as opencode_transcripts

    _HOSTS: list[Host] = [claude, codex, opencode]
    _TRANSCRIPTS: list[Transcripts] = [claude_transcripts, codex_transcripts, opencode_transcripts]
    _SETUPS: list[Setup] = [claude_install, codex_install, opencode_install]

DEFAULT = "claude"
UNKNOWN = ""  # of a session that no hook has seen
TITLES = {"claude": "Claude Code", "codex": "Codex", "opencode": "OpenCode"}  # each has a package of that name
# Where projects keep their instructions for agents, these hosts' and others'.
INSTRUCTION_FILES = (
    "CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.override.md", "GEMINI.md",
    ".claude/rules", ".github/copilot-instructions.md", ".cursorrules", ".cursor/rules/*.mdc", ".windsurfrules",
)  # fmt: skip


def instruction_files_of(name: str) -> tuple[str, ...]:
    """Those that the host reads by itself, so that a rule may be moved there. A host reads the first that it finds."""
    others = {"codex": ("AGENTS.md",), "opencode": ("AGENTS.md", "CLAUDE.md")}
    return others.get(name, ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"))


def _module(name: str, part: str) -> Any:
    """The default host's for `UNKNOWN`."""
    return import_module(f"{__name__}.{name if name in TITLES else DEFAULT}.{part}")


def get(name: str = DEFAULT) -> "Host":
    host: Host = _module(name, "host")
    return host


def transcripts(name: str) -> "Transcripts":
    found: Transcripts = _module(name, "transcripts")
    return found


def setup_of(name: str) -> "Setup":
    found: Setup = _module(name, "install")
    return found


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
