"""The store's file, and the transaction that every write goes through.

A connection lives for one hook event or one tool call. An open one would go on writing to a file
that was migrated or deleted, so each write checks both again once it holds the write lock.
"""

import os
import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import lru_cache, partial

from engram_hooks.config import Config
from engram_hooks.errors import StoreDamaged, StoreError, StoreLocked, StoreTooNew, StoreUnwritable
from engram_hooks.files import Json, listing, private_opener
from engram_hooks.store import folder

VERSION = 18  # the number of migrations, repeated so that opening a current store imports no library
OLDEST_SQLITE = (3, 34)
LOCK_TIMEOUT = 20.0  # seconds to wait for the write lock
RETRY_AFTER = 0.01
_LONGEST_WAL = 4 << 20  # bytes, about where SQLite would checkpoint by itself
_MOST_CLEANED = 256  # texts remembered: a checkpoint stores one answer in several places
_NETWORK = ("nfs", "cifs", "smb", "afs", "9p", "ceph", "lustre", "gpfs", "glusterfs", "sshfs", "davfs", "vboxsf")
_SIGNS_OF_DAMAGE = ("no such table", "vtable constructor", "fts5 file", "decode to UTF")


def now() -> float:
    return round(time.time(), 6)


def new_uid() -> str:
    return os.urandom(16).hex()


def _redacted(text: str, values: frozenset[str], patterns: Sequence[str]) -> str:
    from engram_hooks.privacy.redaction import redact  # a prompt stores no text, and does without the rules

    return redact(text, patterns, values)


class Database:
    def __init__(self, connection: sqlite3.Connection, config: Config, path: str | None) -> None:
        self.connection, self.config, self.path = connection, config, path
        self._inode = self._current_inode()
        self.added_in_bulk: set[int] | None = None  # during `index.in_bulk`
        self.hidden: frozenset[str] = frozenset()  # the secrets of the session that is writing
        self._cleaned = lru_cache(maxsize=_MOST_CLEANED)(partial(_redacted, patterns=config.redact_patterns))
        self.profile = ""  # of whoever is reading, as `profiles.py` describes
        connection.create_function("reader", 0, lambda: self.profile)
        connection.row_factory = sqlite3.Row

    def _current_inode(self) -> int:
        return os.stat(self.path).st_ino if self.path else 0

    def run(self, sql: str, *parameters: object) -> sqlite3.Cursor:
        return self.connection.execute(sql, parameters)

    def rows(self, sql: str, *parameters: object) -> list[Json]:
        cursor = self.run(sql, *parameters)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def number(self, sql: str, *parameters: object) -> int:
        row = self.run(sql, *parameters).fetchone()
        return int(row[0] or 0) if row else 0

    def insert(self, table: str, fields: Mapping[str, object]) -> int:
        sql = f"INSERT INTO {table} ({', '.join(fields)}) VALUES ({slots(list(fields))})"
        return self.run(sql, *fields.values()).lastrowid or 0

    def update(self, table: str, id: int | str, fields: Mapping[str, object]) -> None:
        self.run(f"UPDATE {table} SET {', '.join(f'{name} = ?' for name in fields)} WHERE id = ?", *fields.values(), id)

    def flag(self, name: str) -> int:
        return self.number("SELECT value FROM meta WHERE name = ?", name)

    def set_flag(self, name: str, value: int) -> None:
        self.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", name, value)

    def set_durable(self, is_durable: bool) -> None:
        """Whether a commit waits for the disk. In WAL mode, a power cut can otherwise undo it, but damages nothing."""
        is_safe_without = self.run("PRAGMA journal_mode").fetchone()[0] == "wal"
        self.run(f"PRAGMA synchronous = {'NORMAL' if is_safe_without and not is_durable else 'FULL'}")

    def clean(self, text: str) -> str:
        """The one way in for text: whatever is stored has been through here."""
        return text and self._cleaned(text, self.hidden)

    def clean_each(self, value: object) -> object:
        """For JSON."""
        if isinstance(value, dict):
            return {self.clean(name): self.clean_each(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.clean_each(item) for item in value]
        return self.clean(value) if isinstance(value, str) else value

    def version(self) -> int:
        version = self.number("PRAGMA user_version")
        if version > VERSION:
            raise StoreTooNew(
                f"The store was upgraded by a newer release (format {version}; this one reads {VERSION}) and is "
                "untouched. Reconnect the server with /mcp, or upgrade engram-hooks."
            )
        return version

    @contextmanager
    def write(self) -> Iterator[None]:
        """A transaction that holds the write lock from its start. An inner one joins the outer."""
        if self.connection.in_transaction:
            yield
            return
        self._shorten_wal()
        self.run("BEGIN IMMEDIATE")
        try:
            self.version()
            if self._current_inode() != self._inode:
                raise StoreError("The store was replaced while it was open. Try again.")
            yield
            self.run("COMMIT")
        finally:
            self.connection.rollback()

    def _shorten_wal(self) -> None:
        """In place of SQLite's automatic checkpoint, which runs beside other writers."""
        if self.wal_size() > _LONGEST_WAL:
            self.checkpoint()

    def wal_size(self) -> int:
        try:
            return os.path.getsize(f"{self.path}-wal") if self.path else 0
        except FileNotFoundError:
            return 0

    def checkpoint(self) -> None:
        """Copy the WAL into the store's file, as far as readers allow. This is the only checkpoint that we ask for.

        Up to 3.51.2 a commit during a checkpoint can corrupt the file (sqlite.org/wal.html, "the WAL-reset bug").
        Nobody can commit while this connection holds the write lock, so a second one checkpoints meanwhile.
        """
        self.run("BEGIN IMMEDIATE")
        try:
            with closing(sqlite3.connect(self.path or ":memory:")) as other:
                other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        finally:
            self.connection.rollback()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads that all see the store at one moment, without blocking writers."""
        self.run("BEGIN")
        try:
            yield
        finally:
            self.connection.rollback()


def stored_path(path: str) -> str | bytes:
    """SQLite's text is UTF-8, and a folder's name need not be. `os.fsdecode` reads either form back."""
    if path.isprintable():
        return path
    return path.encode(errors="surrogateescape")


def slots(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def file_uri(path: str, options: str) -> str:
    from pathlib import Path

    return f"{Path(path).resolve().as_uri()}?{options}"


def read_only(path: str) -> closing[sqlite3.Connection]:
    """For a database that is not ours to change. With no WAL, `immutable` keeps SQLite from creating one."""
    mode = "mode=ro" if os.path.exists(f"{os.path.realpath(path)}-wal") else "immutable=1"
    return closing(sqlite3.connect(file_uri(path, mode), uri=True))


@contextmanager
def opened(config: Config, *, timeout: float = LOCK_TIMEOUT) -> Iterator[Database]:
    """The store's file in whatever format it has, with foreign keys off. `connection.connect` makes it current."""
    require_supported_sqlite()
    path = folder.store_path(config.home)
    with translated_errors(path), folder.shared_lock(config.home, timeout):
        refuse_unrepaired(config.home)
        if not os.path.exists(path):
            _create(config.home)
        with at(path, config, timeout) as db:
            refuse_foreign(db)
            db.run("PRAGMA synchronous = FULL")
            db.run("PRAGMA wal_autocheckpoint = 0")  # see `_shorten_wal`
            db.run(f"PRAGMA journal_size_limit = {_LONGEST_WAL}")
            _set_journal(db, timeout)
            yield db


@contextmanager
def at(path: str | None, config: Config, timeout: float = LOCK_TIMEOUT) -> Iterator[Database]:
    """Any file, or a database in memory, with no lock and no checks of its contents."""
    require_supported_sqlite()
    with closing(sqlite3.connect(path or ":memory:", timeout=timeout, isolation_level=None)) as connection:
        yield Database(connection, config, path)


def require_supported_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise StoreError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and engram-hooks needs {OLDEST_SQLITE[0]}."
            f"{OLDEST_SQLITE[1]} or later. Install it with another Python, such as uv's or conda's."
        )


def refuse_unrepaired(home: str) -> None:
    path = folder.store_path(home)
    if os.path.exists(folder.finished_repair(home)):
        raise StoreDamaged("A repair was interrupted, and nothing is lost. Run `engram-hook repair` to finish it.")
    if os.path.exists(path) and not os.path.getsize(path) and listing(folder.backup_folder(home)):
        raise StoreDamaged(f"{path} is empty, though it has backups. Run `engram-hook repair`.")


def _create(home: str) -> None:
    """If there are backups, a store has gone missing. They are kept apart, or the new store's would push them out."""
    if listing(folder.backup_folder(home)):
        with suppress(FileNotFoundError):  # another process was first
            os.rename(folder.backup_folder(home), folder.unmerged_folder(home, now()))
    open(folder.store_path(home), "ab", opener=private_opener).close()  # SQLite gives its other files the same mode


@contextmanager
def translated_errors(path: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise StoreLocked("The store is locked by another process. Try again when it has finished.") from error
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
            raise _unwritable(path, str(error)) from error
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or any(s in str(error) for s in _SIGNS_OF_DAMAGE):
            raise _damaged(path) from error
        raise
    except zlib.error as error:  # in the index's terms
        raise _damaged(path) from error
    except OSError as error:
        home, failed = os.path.dirname(path), str(error.filename)
        if failed.startswith(home) or home.startswith(failed):
            raise _unwritable(path, error.strerror or "") from error
        raise


def _damaged(path: str) -> StoreDamaged:
    return StoreDamaged(f"{path} is damaged and was left as it is. Run `engram-hook repair`.")


def _unwritable(path: str, reason: str) -> StoreUnwritable:
    return StoreUnwritable(f"Cannot write {path} ({reason}). Free some disk space, or fix the folder's permissions.")


def refuse_foreign(db: Database) -> None:
    """Raise for a database that is not a store, or that is a later release's."""
    # One statement, since another process may be creating the store right now.
    if not db.version() and db.number("SELECT count(*) FROM sqlite_master, pragma_user_version WHERE user_version = 0"):
        path = folder.store_path(db.config.home)
        raise StoreError(f"{path} is another program's database. Move it, or set ENGRAM_HOOKS_HOME elsewhere.")


def _set_journal(db: Database, timeout: float) -> None:
    wanted = db.config.journal
    if wanted == "auto":
        wanted = "delete" if is_network(db.config.home) else "wal"
    deadline = time.monotonic() + timeout
    while True:
        try:
            db.run(f"PRAGMA journal_mode = {wanted}").fetchall()
            return
        except sqlite3.OperationalError as error:
            # Two processes that switch at once can fail without waiting for the busy timeout.
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(RETRY_AFTER)


def is_network(path: str, mounts: str = "/proc/self/mounts") -> bool:
    """WAL's shared memory is unsafe on a network file system.

    Known from the mount table on Linux and from a UNC path on Windows. Elsewhere, set `journal`.
    """
    path = os.path.realpath(path)
    if path.startswith("\\\\"):
        return True
    try:
        with open(mounts, "rb") as file:
            table = os.fsdecode(file.read()).splitlines()
    except OSError:
        return False
    deepest, kind = "", ""
    for line in table:
        _, point, type, _ = line.split(" ", 3)
        point = point.replace("\\040", " ").rstrip("/") + "/"
        if (path + "/").startswith(point) and len(point) >= len(deepest):
            deepest, kind = point, type
    return kind.removeprefix("fuse.").startswith(_NETWORK)
