"""What Claude Code tells us through the environment, where it keeps its files, and what it calls our tools."""

import os

from engram_hooks.files import listing
from engram_hooks.names import SERVER
from engram_hooks.text.strings import units

HOST = "claude"
TOOL_PREFIX = f"mcp__{SERVER}__"
PLUGIN_TOOL_PREFIX = f"mcp__plugin_{SERVER}_{SERVER}__"
TOOL_MATCHER = f"mcp__(plugin_{SERVER}_)?{SERVER}__mem_.*"

_MOST_DIGITS = 10


def own_tool(name: str) -> str:
    """`mem_save` for our `mcp__..._mem_save`, however we were installed; empty for any other tool."""
    if name.startswith((TOOL_PREFIX, PLUGIN_TOOL_PREFIX)):
        return name.rpartition("__")[2]
    return ""


def project_folder() -> str:
    """Where the session started. Unlike the working folder, it does not follow the model's `cd`."""
    return os.environ.get("CLAUDE_PROJECT_DIR", "")


def spawning_session() -> str:
    """The session that started this server or command. A server's is stale after `/clear`, so only a fallback."""
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def in_agent_shell() -> bool:
    """True for the model's commands, and for the person's `!` commands, which have no terminal either."""
    return bool(os.environ.get("CLAUDECODE"))


def client_pid() -> int:
    """0 with a client that does not say."""
    pid = os.environ.get("CLAUDE_PID", "")
    if pid.isdecimal() and len(pid) < _MOST_DIGITS:
        return int(pid)
    return 0


def is_scripted(entrypoint: str) -> bool:
    return entrypoint.startswith("sdk-") or entrypoint.endswith("github-action")


def attended() -> bool:
    if (flag := os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")) in ("0", "1"):
        return flag == "1"
    return not is_scripted(os.environ.get("CLAUDE_CODE_ENTRYPOINT", ""))


def default_config_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.path.join("~", ".claude")))


def config_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or default_config_folder()))


def is_in_use() -> bool:
    return bool(project_folder() or os.environ.get("CLAUDE_CONFIG_DIR"))


def profile() -> str:
    """The folder of its settings, by a name that outlives a move of the home folder."""
    folder, home = os.path.realpath(config_folder()), os.path.realpath(os.path.expanduser("~"))
    if folder.startswith(os.path.join(home, "")):
        folder = "~" + folder.removeprefix(home)
    return folder.encode(errors="replace").decode()


def user_servers_file() -> str:
    """The client's state file. While one of its old name exists, the client reads only that."""
    old = os.path.join(config_folder(), ".config.json")
    return old if os.path.exists(old) else usual_servers_file()


def usual_servers_file() -> str:
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    return os.path.join(config_folder() if moved else os.path.expanduser("~"), ".claude.json")


def locate(transcript: str) -> str:
    """The transcript, even if `EnterWorktree` has moved it to a sibling folder. Empty if there is none."""
    if os.path.isfile(transcript):
        return transcript
    folder, name = os.path.split(transcript)
    if os.path.basename(os.path.dirname(folder)) != "projects":
        return ""
    moved = (os.path.join(sibling, name) for sibling in listing(os.path.dirname(folder)))
    return next(filter(os.path.isfile, moved), "")


def subagent_transcripts(transcript: str) -> list[str]:
    folder = os.path.join(os.path.splitext(transcript)[0], "subagents")
    return [os.path.join(top, name) for top, _, found in os.walk(folder) for name in found if name.endswith(".jsonl")]


def without_worktree(path: str) -> str:
    repository, found, inside = path.partition("/.claude/worktrees/")
    if not found:
        return path
    return f"{repository}/{inside.partition('/')[2]}".rstrip("/")


def is_plan(path: str) -> bool:
    return is_in(path, "plans")


def is_in(path: str, folder: str) -> bool:
    """Whether the path is in this folder of the client's, here or on the machine that wrote the transcript."""
    path = path.replace("\\", "/")
    parent, found, _ = path.partition(f"/{folder}/")
    if not found or os.path.basename(parent).startswith(".claude"):
        return bool(found)
    return path.startswith(os.path.join(config_folder(), folder, "").replace("\\", "/"))


def as_a_folder_name(path: str) -> str:
    """Under `projects`. It has a dash for each UTF-16 unit that is no ASCII letter or digit."""
    return "".join(each if each.isascii() and each.isalnum() else "-" * units(each) for each in path)
