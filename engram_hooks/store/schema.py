"""The schema, as migrations that are only ever appended. Loaded only when one has to run."""

import sqlite3
from collections.abc import Callable

import sqlite_utils

APPLICATION_ID = 0x456E6748  # "EngH"


def _initial(db: sqlite_utils.Database) -> None:
    # Plain SQL where the library cannot say it: AUTOINCREMENT, partial indexes, WITHOUT ROWID.
    statements = """
    CREATE TABLE projects (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        uid TEXT NOT NULL UNIQUE,
        name TEXT NOT NULL UNIQUE COLLATE NOCASE,
        parent_id INTEGER REFERENCES projects,  -- with subfolder, a declared part of a monorepo
        subfolder TEXT,
        off INTEGER NOT NULL DEFAULT 0,
        pauses TEXT NOT NULL DEFAULT '[]'
    );
    CREATE INDEX projects_by_parent ON projects (parent_id);
    CREATE TABLE aliases (
        alias TEXT NOT NULL,  -- kind:value, as continuity/identity.py describes
        project_id INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
        PRIMARY KEY (alias, project_id)
    ) WITHOUT ROWID;
    CREATE INDEX aliases_by_project ON aliases (project_id);
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        project_id INTEGER NOT NULL REFERENCES projects,
        root TEXT NOT NULL DEFAULT '',
        branch TEXT NOT NULL DEFAULT '',
        head TEXT NOT NULL DEFAULT '',
        attended INTEGER NOT NULL DEFAULT 1,
        weight INTEGER NOT NULL DEFAULT 0,
        ending TEXT NOT NULL DEFAULT '',
        started_at REAL NOT NULL,
        active_at REAL NOT NULL,
        transcript TEXT NOT NULL DEFAULT '',
        watched INTEGER NOT NULL DEFAULT 0,
        progress TEXT NOT NULL DEFAULT '{}',
        agent TEXT NOT NULL DEFAULT '',
        briefed_at REAL NOT NULL DEFAULT 0,
        behind INTEGER NOT NULL DEFAULT 0,
        recalled TEXT NOT NULL DEFAULT '[]',
        deliveries TEXT NOT NULL DEFAULT '{}',
        settled_at REAL NOT NULL DEFAULT 0,
        request INTEGER NOT NULL DEFAULT 0,
        unanswered INTEGER NOT NULL DEFAULT 0,
        tool_down INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX sessions_by_standing ON sessions (project_id, weight, attended, active_at);
    CREATE INDEX sessions_by_branch ON sessions (project_id, branch, weight, attended, active_at);
    CREATE INDEX sessions_watched ON sessions (project_id, active_at) WHERE watched;
    CREATE TABLE turns (uuid TEXT PRIMARY KEY, session_id TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE memories (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        uid TEXT NOT NULL UNIQUE,
        project_id INTEGER NOT NULL REFERENCES projects,
        session_id TEXT REFERENCES sessions,
        kind TEXT NOT NULL,
        type TEXT NOT NULL,
        scope TEXT NOT NULL,
        topic_key TEXT,
        revision INTEGER NOT NULL,
        standing TEXT,
        promoted_to TEXT,
        created_at REAL NOT NULL,
        updated_at REAL NOT NULL,
        deleted_at REAL,
        digest INTEGER NOT NULL,
        root TEXT NOT NULL,
        files TEXT NOT NULL,
        title TEXT NOT NULL,
        content TEXT NOT NULL
    );
    CREATE INDEX memories_by_session ON memories (session_id, kind, updated_at);
    CREATE INDEX memories_by_time ON memories (project_id, created_at);
    CREATE INDEX memories_by_digest ON memories (project_id, digest);
    CREATE INDEX memories_by_key ON memories (project_id, topic_key) WHERE topic_key IS NOT NULL;
    CREATE INDEX project_notes ON memories (project_id, updated_at)
        WHERE kind = 'note' AND scope = 'project' AND deleted_at IS NULL;
    CREATE INDEX personal_notes ON memories (updated_at)
        WHERE kind = 'note' AND scope = 'personal' AND deleted_at IS NULL;
    CREATE TABLE revisions (
        memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        revision INTEGER NOT NULL,
        updated_at REAL NOT NULL,
        title TEXT NOT NULL,
        content TEXT NOT NULL,
        PRIMARY KEY (memory_id, revision)
    )
    """
    for statement in statements.split(";\n"):
        db.execute(statement)
    db.create_table("tombstones", {"key": str, "erased_at": float}, pk="key", not_null={"erased_at"})
    db.create_table("meta", {"name": str, "value": int}, pk="name")


MIGRATIONS: list[Callable[[sqlite_utils.Database], None]] = [_initial]


def migrate(connection: sqlite3.Connection, version: int) -> None:
    """Apply what comes after `version`. The caller holds the write lock, and read the version under it."""
    db = sqlite_utils.Database(connection, execute_plugins=False)
    for migration in MIGRATIONS[version:]:
        migration(db)
    # A server that an open session started earlier runs the old code, and will refuse this store.
    db.execute("UPDATE sessions SET tool_down = 1 WHERE watched AND ending = ''")
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
