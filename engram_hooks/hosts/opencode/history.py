"""OpenCode's sessions, in its SQLite database. A transcript is `DATABASE#SESSION`.

The same file holds the person's credentials. It is opened read-only, and SQLite is told to refuse all but three tables.
"""

import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from engram_hooks.files import Json, listing
from engram_hooks.hosts.json_lines import blocks, parsed, span_in, unescaped
from engram_hooks.names import SERVER

HOST = "opencode"
TOOL_PREFIX = f"{SERVER}_"

_TABLES = ("session", "message", "part")
_PATIENCE = 1.0
_DEEPEST = 20  # subagents within subagents
_LATEST = "SELECT id FROM message WHERE session_id = ?1 ORDER BY time_created DESC, id DESC LIMIT 4"


def own_tool(name: str) -> str:
    """`mem_save` for our `engram-hooks_mem_save`; empty for any other tool."""
    return name.removeprefix(TOOL_PREFIX) if name.startswith(TOOL_PREFIX) else ""


def config_folder() -> str:
    return _folder("XDG_CONFIG_HOME", "~/.config")


def data_folder() -> str:
    return _folder("XDG_DATA_HOME", "~/.local/share")


def _folder(variable: str, usual: str) -> str:
    """The same on every platform."""
    return os.path.abspath(os.path.join(os.environ.get(variable) or os.path.expanduser(usual), HOST))


class About(NamedTuple):
    """A session."""

    id: str
    parent_id: str  # empty unless it is a subagent's
    folder: str
    title: str
    is_scripted: bool  # `opencode run` began it


class Message(NamedTuple):
    id: str
    created: int  # in milliseconds. With the id, its place in the session
    data: Json


def databases() -> list[str]:
    """A build from another channel than the stable one has a database of its own."""
    if chosen := os.environ.get("OPENCODE_DB"):
        return [os.path.join(data_folder(), chosen)]
    found = (path for path in listing(data_folder()) if os.path.basename(path).startswith(HOST))
    return [path for path in found if path.endswith(".db")]


def session_id(transcript: str) -> str:
    return transcript.rpartition("#")[2]


def sibling(transcript: str, id: str) -> str:
    return f"{transcript.rpartition('#')[0]}#{id}"


@contextmanager
def opened(transcript: str) -> Iterator["History"]:
    """Raises OSError, as a file would. With no WAL, `immutable` keeps SQLite from creating one."""
    path, _, id = transcript.rpartition("#")
    path = os.path.realpath(path)
    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23").replace(os.sep, "/")
    try:
        with closing(sqlite3.connect(f"file:{escaped}?{mode}", uri=True, timeout=_PATIENCE)) as connection:
            connection.set_authorizer(_only_sessions)
            connection.text_factory = lambda data: data.decode(errors="replace")
            yield History(connection, id)
    except sqlite3.Error as error:
        raise OSError(f"OpenCode's database cannot be read ({error})") from None


def _only_sessions(action: int, table: str | None, *_: object) -> int:
    is_allowed = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION)
    is_allowed |= action == sqlite3.SQLITE_READ and table in _TABLES
    return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY


class History:
    """Of one session."""

    def __init__(self, connection: sqlite3.Connection, id: str) -> None:
        self._connection, self._id = connection, id

    def _rows(self, sql: str, *more: object) -> list[sqlite3.Row]:
        return self._connection.execute(sql, (self._id, *more)).fetchall()

    def about(self) -> About | None:
        sql = "SELECT parent_id, directory, title, permission FROM session WHERE id = ?1"
        for parent_id, folder, title, permission in self._rows(sql):
            rules = blocks(parsed(f'{{"content": {permission}}}'.encode()))
            is_scripted = any((rule.get("permission"), rule.get("action")) == ("question", "deny") for rule in rules)
            return About(
                id=self._id, parent_id=parent_id or "", folder=str(folder), title=str(title), is_scripted=is_scripted
            )
        return None

    def children(self) -> list[str]:
        return [id for (id,) in self._rows("SELECT id FROM session WHERE parent_id = ?1 ORDER BY time_created")]

    def others(self) -> list[str]:
        """All the database's sessions that are not a subagent's, oldest first."""
        sql = "SELECT id FROM session WHERE parent_id IS NULL AND id != ?1 ORDER BY time_updated"
        return [id for (id,) in self._rows(sql)]

    def messages(self, after: list[object]) -> Iterator[Message]:
        """`after` is the time and the id of a message."""
        sql = (
            "SELECT id, time_created, data FROM message WHERE session_id = ?1 AND (time_created, id) > (?2, ?3) "
            "ORDER BY time_created, id"
        )
        for id, created, data in self._connection.execute(sql, (self._id, *after)):
            yield Message(id=str(id), created=created, data=parsed(str(data).encode()))

    def message_before(self, message: Message) -> str:
        sql = (
            "SELECT id FROM message WHERE session_id = ?1 AND (time_created, id) < (?2, ?3) "
            "ORDER BY time_created DESC, id DESC LIMIT 1"
        )
        return next((str(id) for (id,) in self._rows(sql, message.created, message.id)), "")

    def parts(self, message_id: str) -> dict[str, Json]:
        sql = "SELECT id, data FROM part WHERE +session_id = ?1 AND message_id = ?2 ORDER BY id"
        return {str(id): parsed(str(data).encode()) for id, data in self._rows(sql, message_id)}

    def every_part(self) -> Iterator[tuple[str, bytes]]:
        """Each one's id and JSON."""
        for id, data in self._connection.execute("SELECT id, data FROM part WHERE session_id = ?", [self._id]):
            yield str(id), str(data).encode()

    def part(self, id: str) -> bytes:
        rows = self._rows("SELECT data FROM part WHERE +session_id = ?1 AND id = ?2", id)
        return b"".join(str(data).encode() for (data,) in rows)

    def latest_changes(self) -> list[int]:
        """When the session, its latest messages and their parts were last written, in milliseconds."""
        sql = (
            f"SELECT time_updated FROM session WHERE id = ?1 UNION ALL "
            f"SELECT time_updated FROM message WHERE id IN ({_LATEST}) UNION ALL "
            f"SELECT time_updated FROM part WHERE message_id IN ({_LATEST})"
        )
        return [at for (at,) in self._rows(sql) if isinstance(at, int)]

    def checksum(self) -> int:
        return zlib.crc32(repr(self.latest_changes()).encode())


def about(transcript: str) -> About | None:
    """None if there is no such database or session."""
    if not os.path.isfile(transcript.rpartition("#")[0]):
        return None
    with opened(transcript) as history:
        return history.about()


def find(id: str) -> tuple[str, About | None]:
    """The transcript of the session with this id, and the session. A stray database does not hide the right one."""
    fault = None
    for transcript in (f"{path}#{id}" for path in databases()):
        try:
            if found := about(transcript):
                return transcript, found
        except OSError as error:
            fault = error
    if fault:
        raise fault
    return "", None


def top_of(transcript: str, session: About) -> str:
    """The transcript of the person's session, for which a subagent works."""
    for _ in range(_DEEPEST):
        parent = about(sibling(transcript, session.parent_id)) if session.parent_id else None
        if parent is None:
            break
        session = parent
    return sibling(transcript, session.id)


def locate(transcript: str) -> str:
    with suppress(OSError):
        return transcript if about(transcript) else ""
    return transcript  # so that reading it reports the fault


def subagent_transcripts(transcript: str, depth: int = 0) -> list[str]:
    with opened(transcript) as history:
        children = [sibling(transcript, id) for id in history.children() if depth < _DEEPEST]
    return [each for child in children for each in [child, *subagent_transcripts(child, depth + 1)]]


def size(transcript: str) -> int:
    with opened(transcript) as history:
        return history.checksum()


def last_written(transcript: str) -> float:
    with opened(transcript) as history:
        return max(history.latest_changes(), default=0) / 1000


def place_of(transcript: str, text: str) -> Json:
    with opened(transcript) as history:
        return next((span | {"part": id} for id, data in history.every_part() if (span := span_in(data, text))), {})


def text_at(transcript: str, place: Json) -> str:
    with opened(transcript) as history:
        return unescaped(history.part(place["part"])[place["start"] : place["end"]])


def has_conversation(transcript: str) -> bool:
    with opened(transcript) as history:
        return any(history.messages(after=[0, ""]))


def past_sessions() -> dict[str, list[str]]:
    """A database that cannot be read stands for its sessions, so that `backfill` names it."""
    found: dict[str, list[str]] = {}
    for path in filter(os.path.isfile, databases()):
        try:
            with opened(f"{path}#") as history:
                found |= {id: [f"{path}#{id}"] for id in history.others()}
        except OSError:
            found[path] = [f"{path}#"]
    return found
