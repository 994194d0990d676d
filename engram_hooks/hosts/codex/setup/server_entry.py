"""Our server in Codex's `config.toml`. It is edited as text, so that comments and layout survive."""

import codecs
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import dropwhile, takewhile

import tomlkit

from engram_hooks import config
from engram_hooks.errors import InvalidInput
from engram_hooks.files import decode
from engram_hooks.hosts.codex import configuration
from engram_hooks.hosts.reports import Change
from engram_hooks.hosts.setup import launching, settings_files
from engram_hooks.hosts.setup.documents import listed, table
from engram_hooks.names import DELETE_TOOL, SERVER
from engram_hooks.values import Json

_SERVERS = "mcp_servers"
# Codex starts a server with almost no environment, so without these it could use another store than the hooks do.
_VARIABLES = ["XDG_DATA_HOME", config.variable("home"), *map(config.variable, config.MEANINGS)]


def _wanted(old: Json) -> Json:
    """What the person has added or chosen stays."""
    program, *arguments = launching.python_command()
    server = old | {"command": program, "args": [*arguments, "mcp"]}
    server["env_vars"] = listed(old, "env_vars") + [name for name in _VARIABLES if name not in listed(old, "env_vars")]
    server.setdefault("default_tools_approval_mode", "approve")
    server["tools"] = {DELETE_TOOL: {"approval_mode": "prompt"}} | table(old, "tools")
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
        attempts = [_appended(text, server), _set_in_place(text, old, server)]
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


def _set_in_place(text: str, old: object, server: Json) -> str:
    document = tomlkit.parse(text)
    servers = document.setdefault(_SERVERS, {})
    if isinstance(old, dict):
        servers[SERVER].update({name: value for name, value in server.items() if old.get(name) != value})
    else:
        servers[SERVER] = server
    return tomlkit.dumps(document)


def _without_server(text: str) -> str:
    """To tomlkit, the comments above the next table belong to ours. They are put back."""
    document = tomlkit.parse(text)
    del document[_SERVERS][SERVER]
    before, after = text.splitlines(keepends=True), tomlkit.dumps(document).splitlines(keepends=True)
    kept = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        kept += after[new_start:new_end]
        if change == "delete":
            kept += _closing_comments(before[start:end])
    return "".join(kept)


def _closing_comments(lines: list[str]) -> list[str]:
    closing = list(takewhile(lambda line: line.lstrip()[:1] in ("#", ""), reversed(lines)))[::-1]
    return list(dropwhile(str.isspace, closing))


def _text(data: bytes | None, path: str) -> str:
    return decode(data or b"", path).replace("\r\n", "\n")


def _encoded(text: str, like: bytes | None) -> bytes:
    if like and b"\r\n" in like:
        text = text.replace("\n", "\r\n")
    return text.encode("utf-8-sig" if like and like.startswith(codecs.BOM_UTF8) else "utf-8")


def _ours(text: str, path: str) -> Json:
    return table(configuration.parse(text, path), _SERVERS, SERVER)


def _added(text: str, path: str) -> str:
    return _with(text, path, _wanted(_ours(text, path)))


def adding(path: str) -> Change:
    before = settings_files.bytes_of(path)
    old = _text(before, path)
    new = _added(old, path)
    if new == old:
        return Change(path=path, before=before, after=before)
    return Change(path=path, before=before, after=_encoded(new, before), first=not _ours(old, path))


def removing(path: str) -> Change:
    before = settings_files.bytes_of(path)
    old = _text(before, path)
    new = _with(old, path, None)
    if new == old:
        return Change(path=path, before=before, after=before)
    # If nothing else has changed since, give back the very bytes that were there.
    original = settings_files.original(path)
    with suppress(InvalidInput):
        if _added(_text(original, path), path) == old and settings_files.can_restore(path, original):
            return Change(path=path, before=before, after=original)
    return Change(path=path, before=before, after=_encoded(new, before))
