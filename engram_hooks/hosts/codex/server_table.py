"""Our server in Codex's `config.toml`. It is edited as text, so that comments and layout survive."""

from contextlib import suppress
from difflib import SequenceMatcher
from itertools import dropwhile, takewhile

import tomlkit

from engram_hooks import config
from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json
from engram_hooks.hosts.codex import configuration
from engram_hooks.hosts.setup import launching, settings_files
from engram_hooks.hosts.setup.reports import FileChange
from engram_hooks.hosts.setup.settings_files import TextEdit, listed, merge_into, table
from engram_hooks.names import DELETE_TOOL, SERVER

_SERVERS = "mcp_servers"
# Codex starts a server with almost no environment, so without these it could use another store than the hooks do.
_VARIABLES = [
    "XDG_DATA_HOME",
    config.variable("home"),
    config.variable("project"),
    *map(config.variable, config.MEANINGS),
]


def _wanted(old: Json) -> Json:
    """What the person has added or chosen stays."""
    program, *arguments = launching.python_command()
    server = old | {"command": program, "args": [*arguments, "mcp"]}
    server["env_vars"] = listed(old, "env_vars") + [name for name in _VARIABLES if name not in listed(old, "env_vars")]
    server["tools"] = table(old, "tools") | {
        DELETE_TOOL: {"approval_mode": "prompt"} | table(old, "tools", DELETE_TOOL)
    }
    return server


def _with(text: str, path: str, server: Json | None) -> str:
    """With these settings for our server, or without it. The result is parsed again, to be sure of all the rest."""
    expected = configuration.parse(text, path)
    servers = expected.setdefault(_SERVERS, {})
    if not isinstance(servers, dict):
        raise InvalidInput(f"{path}: {_SERVERS} must be a table.")
    old = servers.pop(SERVER, None)
    if old == server:
        return text
    if server is None:
        attempts = [_without_server(text)]
    else:
        servers[SERVER] = server
        attempts = [_appended(text, server), _set_in_place(text, server)]
    for edited in attempts:
        with suppress(InvalidInput):
            if {_SERVERS: {}} | configuration.parse(edited, path) == expected:
                return edited
    raise InvalidInput(f"{path} cannot be edited safely. Write each of its servers as an [{_SERVERS}.NAME] table.")


def _appended(text: str, server: Json) -> str:
    """This is valid unless the server is there already, or the servers are in an inline table."""
    ours = tomlkit.dumps({_SERVERS: {SERVER: server}})
    if not text:
        return ours
    return text.removesuffix("\n") + f"\n\n{ours}"


def _set_in_place(text: str, server: Json) -> str:
    document = tomlkit.parse(text)
    merge_into(document, {_SERVERS: {SERVER: server}})
    return _with_comments_in_place(text, tomlkit.dumps(document))


def _without_server(text: str) -> str:
    document = tomlkit.parse(text)
    del document[_SERVERS][SERVER]
    return _with_comments_in_place(text, tomlkit.dumps(document))


def _with_comments_in_place(text: str, edited: str) -> str:
    """To tomlkit, the comments above the next table belong to ours: it deletes them, or adds our keys below them."""
    before, after = text.splitlines(keepends=True), edited.splitlines(keepends=True)
    lines: list[str] = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if change == "delete":
            lines += dropwhile(str.isspace, _closing_comments(before[start:end]))
        elif change == "insert":
            place = len(lines) - len(_closing_comments(lines))
            lines[place:place] = _without_closing_blanks(after[new_start:new_end])
        else:
            lines += after[new_start:new_end]
    return "".join(lines)


def _closing_comments(lines: list[str]) -> list[str]:
    """With the blank lines among them."""
    return list(takewhile(lambda line: line.lstrip()[:1] in ("#", ""), reversed(lines)))[::-1]


def _without_closing_blanks(lines: list[str]) -> list[str]:
    return list(dropwhile(str.isspace, reversed(lines)))[::-1]


def _ours(text: str, path: str) -> Json:
    return table(configuration.parse(text, path), _SERVERS, SERVER)


def _edits(path: str) -> tuple[TextEdit, TextEdit]:
    return lambda text: _with(text, path, _wanted(_ours(text, path))), lambda text: _with(text, path, None)


def adding(path: str) -> FileChange:
    return settings_files.adding(path, *_edits(path))


def removing(path: str) -> FileChange:
    return settings_files.removing(path, *_edits(path))
