"""The schema, as migrations that are only ever appended. Loaded only when one has to run.

sqlite-utils applies them and keeps their list. `user_version` counts them as well, so that a hook can
tell a current store without the library. The caller holds the write lock, with foreign keys off.

0.1.0 wrote format 1, 0.2.0 format 7, and 0.3.0 format 10.
"""

import json
import os
import sqlite3
from collections.abc import Callable
from typing import cast

import sqlite_utils
from sqlite_utils.db import ForeignKey

from engram_hooks.migrations import journal, lists, parsers, records, rules, threads
from engram_hooks.migrations.old_store import MigrationError, OldStore, as_json

APPLICATION_ID = 0x456E6748  # "EngH"

migrations = sqlite_utils.Migrations("engram-hooks")


def migrate(connection: sqlite3.Connection, version: int, long_ago: float = 0) -> None:
    """Bring the store up to format `version`. `long_ago` is as `OldStore` has it."""
    db = OldStore(connection, long_ago)
    later = migrations.pending(db)[version - len(migrations.applied(db)) :]
    dangling = _dangling(db)
    migrations.apply(db, stop_before=[migration.name for migration in later])
    if _dangling(db) > dangling:
        raise MigrationError("A migration would have broken the store, so nothing was changed. Please report this.")
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {version}")


def _dangling(db: OldStore) -> int:
    return len(db.execute("PRAGMA foreign_key_check").fetchall())


def _migration(function: Callable[[OldStore], None]) -> None:
    """The library hands each migration the database that `migrate` gave it."""
    migrations()(cast(Callable[[sqlite_utils.Database], None], function))


@_migration
def initial(db: OldStore) -> None:
    if db.table("memories").exists():  # format 1 kept no list of the migrations that it had
        return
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
        alias TEXT NOT NULL,  -- kind:value, as project/identity.py describes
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
    db.run(statements)
    db.create_table("tombstones", {"key": str, "erased_at": float}, pk="key", not_null={"erased_at"})
    db.create_table("meta", {"name": str, "value": int}, pk="name")


@_migration
def split_session_state(db: OldStore) -> None:
    """`progress` becomes the bookmark, the gate's counts and the record. Two flags become `tools`."""
    db.rename_table("turns", "claims")
    table = db.table("sessions")
    table.add_column("host", str, not_null_default="claude")
    for name in ("bookmark", "work", "record"):
        table.add_column(name, str, not_null_default="{}")
    for row in list(table.rows_where("progress != '{}'")):
        progress = json.loads(row["progress"])
        changes = {
            "work": json.dumps(progress.pop("work", {}) | {"signed_off": progress.pop("signed_off", False)}),
            "record": json.dumps(progress.pop("record", {}) | {"version": 1}),
            "tool_down": progress.pop("tool_failed", False) or row["tool_down"],
            "settled_at": row["active_at"] if progress.pop("declined", False) else row["settled_at"],
        }
        table.update(row["id"], changes | {"bookmark": json.dumps(progress | {"version": 1})})
    table.drop_index("sessions_watched")  # the library cannot carry a partial index over
    table.transform(rename={"weight": "importance", "tool_down": "tools"}, drop=["progress"])
    db.execute("CREATE INDEX sessions_watched ON sessions (project_id, active_at) WHERE watched")


@_migration
def keep_sections(db: OldStore) -> None:
    """A handoff keeps its sections beside its Markdown."""
    memories, revisions = db.table("memories"), db.table("revisions")
    for table in (memories, revisions):
        table.add_column("sections", str, not_null_default="{}")
    for row in list(memories.rows_where("kind != 'note'", select="id, kind, content")):
        memories.update(row["id"], {"sections": json.dumps(parsers.split(row["kind"], row["content"]))})
        for old in list(revisions.rows_where("memory_id = ?", [row["id"]])):
            found = json.dumps(parsers.split(row["kind"], old["content"]))
            revisions.update((row["id"], old["revision"]), {"sections": found})


@_migration
def keep_turns(db: OldStore) -> None:
    """Each turn's request and answer, a queue for the index, and the gate's count of requests after commits."""
    db.create_table(
        "turns",
        {"id": int, "memory_id": int, "number": int, "at": float, "request": str, "answer": str},
        pk="id",
        not_null={"memory_id", "number", "at", "request", "answer"},
        foreign_keys=[ForeignKey("turns", "memory_id", "memories", "id", on_delete="CASCADE")],
    ).create_index(["memory_id", "number"], unique=True)
    db.create_table("unindexed", {"row": int}, pk="row")
    db.table("sessions").add_column("commit_requests", int, not_null_default=0)


@_migration
def track_open_work(db: OldStore) -> None:
    """Threads and their steps. The handoffs that are already stored are queued, to be tracked like new ones."""
    statements = """
    CREATE TABLE threads (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        project_id INTEGER NOT NULL REFERENCES projects,
        memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        branch TEXT NOT NULL,
        rank INTEGER NOT NULL,
        state TEXT NOT NULL,
        reason TEXT NOT NULL,
        loose_end TEXT NOT NULL,
        touched_at REAL NOT NULL,
        closed_at REAL NOT NULL,
        reopened_at REAL NOT NULL,
        joined_to INTEGER REFERENCES threads ON DELETE SET NULL,
        last_step INTEGER NOT NULL,
        steps_aside INTEGER NOT NULL
    );
    CREATE INDEX threads_by_memory ON threads (memory_id);
    CREATE INDEX threads_by_target ON threads (joined_to) WHERE joined_to IS NOT NULL;
    CREATE INDEX threads_by_time ON threads (project_id, state, touched_at);
    CREATE INDEX open_threads ON threads (project_id, rank, touched_at) WHERE state = 'open';
    CREATE INDEX open_threads_by_branch ON threads (project_id, branch, rank, touched_at) WHERE state = 'open';
    CREATE INDEX threads_with_steps_aside ON threads (project_id, touched_at, steps_aside) WHERE steps_aside;
    CREATE TABLE members (
        session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
        thread_id INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE
    );
    CREATE INDEX members_by_thread ON members (thread_id);
    CREATE TABLE next_steps (
        id INTEGER PRIMARY KEY,
        thread_id INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
        number INTEGER NOT NULL,
        memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        text TEXT NOT NULL,
        state TEXT NOT NULL,
        reason TEXT NOT NULL,
        cause_id INTEGER,
        created_at REAL NOT NULL,
        changed_at REAL NOT NULL,
        UNIQUE (thread_id, number)
    );
    CREATE INDEX next_steps_by_memory ON next_steps (memory_id);
    CREATE TABLE untracked (
        memory_id INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
        project_id INTEGER NOT NULL
    );
    CREATE INDEX untracked_by_project ON untracked (project_id);
    INSERT INTO untracked SELECT id, project_id FROM memories WHERE kind != 'note' AND session_id IS NOT NULL;
    CREATE INDEX instructions ON memories (project_id, updated_at) WHERE kind = 'instruction';
    CREATE INDEX preferences ON memories (updated_at) WHERE type = 'preference' AND deleted_at IS NULL
    """
    db.run(statements)
    db.table("sessions").add_column("process", str, not_null_default="")
    db.table("sessions").add_column("briefed_on", int, not_null_default=0)


@_migration
def remember_exclusions(db: OldStore) -> None:
    """Erased turns get tombstones, which an export carries. A session can have pauses, as a project can."""
    db.table("claims").create_index(["session_id"])
    db.execute(
        "INSERT OR IGNORE INTO tombstones SELECT 'turn:' || uuid, erased_at FROM claims JOIN tombstones "
        "ON key IN ('session:' || session_id, 'record:' || session_id) WHERE NOT EXISTS "
        "(SELECT 1 FROM memories WHERE memories.session_id = claims.session_id AND kind = 'automatic')"
    )
    db.create_table("disabled", {"session_id": str, "pauses": str}, pk="session_id", not_null={"pauses"})
    db.table("sessions").add_column("changed_project", int, not_null_default=0)


@_migration
def keep_vectors(db: OldStore) -> None:
    """For search by meaning. An id is never reused, so a reader can ask for those that are new to it."""
    db.execute(
        "CREATE TABLE vectors (id INTEGER PRIMARY KEY AUTOINCREMENT, row INTEGER NOT NULL UNIQUE, vector BLOB NOT NULL)"
    )


@_migration
def keep_facts(db: OldStore) -> None:
    """Threads are no longer stored. The facts that they are folded from are, and 0.2.0's threads become such facts."""
    statements = """
    CREATE TABLE step_lists (
        uid TEXT PRIMARY KEY,
        memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        at REAL NOT NULL,
        branch TEXT NOT NULL,
        goal TEXT NOT NULL,
        steps TEXT,
        checksum INTEGER NOT NULL,
        joining TEXT NOT NULL,
        withdrawn INTEGER NOT NULL
    );
    CREATE INDEX step_lists_by_memory ON step_lists (memory_id);
    CREATE INDEX step_lists_unable ON step_lists (branch, at, memory_id) WHERE joining = 'unable';
    CREATE TABLE links (
        key TEXT NOT NULL,
        memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        list_uid TEXT NOT NULL,  -- empty for a record
        at REAL NOT NULL,
        UNIQUE (key, memory_id, list_uid)
    );
    CREATE INDEX links_by_memory ON links (memory_id, list_uid);
    CREATE TABLE closings (
        uid TEXT PRIMARY KEY,
        memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        step TEXT NOT NULL,
        state TEXT NOT NULL,
        reason TEXT NOT NULL,
        at REAL NOT NULL,
        cause_id INTEGER REFERENCES memories ON DELETE CASCADE,
        session_id TEXT NOT NULL,
        withdrawn INTEGER NOT NULL
    );
    CREATE INDEX closings_by_memory ON closings (memory_id);
    CREATE INDEX closings_by_cause ON closings (cause_id) WHERE cause_id IS NOT NULL;
    CREATE TABLE edits (
        memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        project_id INTEGER NOT NULL,
        root TEXT NOT NULL,
        path TEXT NOT NULL,
        at REAL NOT NULL,
        deleted INTEGER NOT NULL,
        head TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        UNIQUE (memory_id, at, root, path)
    );
    CREATE INDEX edits_by_path ON edits (project_id, root, path, at);
    CREATE INDEX edits_by_time ON edits (project_id, at, memory_id);
    CREATE TABLE unfinished (
        key TEXT PRIMARY KEY,
        memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        project_id INTEGER NOT NULL,
        branch TEXT NOT NULL,
        attended INTEGER NOT NULL,
        lasts INTEGER NOT NULL,
        at REAL NOT NULL
    );
    CREATE INDEX records ON memories (project_id, updated_at) WHERE kind = 'automatic' AND deleted_at IS NULL;
    CREATE INDEX unfinished_by_memory ON unfinished (memory_id);
    CREATE INDEX unfinished_by_time ON unfinished (project_id, lasts, attended, at);
    CREATE INDEX unfinished_by_branch ON unfinished (project_id, lasts, branch, attended, at)
    """
    db.run(statements)
    threads.convert(db)
    statements = """
    DROP TABLE next_steps;
    DROP TABLE members;
    DROP TABLE threads;
    INSERT OR IGNORE INTO untracked
        SELECT id, project_id FROM memories WHERE kind IN ('summary', 'automatic') AND session_id IS NOT NULL
    """
    db.run(statements)


@_migration
def keep_rules(db: OldStore) -> None:
    """Rules no longer lapse, and the person is told when one changes."""
    statements = """
    CREATE TABLE rule_news (
        memory_id INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
        session_id TEXT NOT NULL
    );
    ALTER TABLE memories ADD COLUMN lapsed INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX withdrawn_rules ON memories (deleted_at)
        WHERE type IN ('instruction', 'preference') AND deleted_at IS NOT NULL;
    DROP INDEX preferences;
    CREATE INDEX preferences ON memories (project_id, updated_at)
        WHERE type = 'preference' AND scope = 'project' AND deleted_at IS NULL;
    CREATE INDEX personal_preferences ON memories (updated_at)
        WHERE type = 'preference' AND scope = 'personal' AND deleted_at IS NULL
    """
    db.run(statements)
    rules.mark_lapsed(db)


@_migration
def keep_records_once(db: OldStore) -> None:
    """A session goes on from the record in its memory. Texts note who wrote them. The index is made again."""
    fuller = (  # 0.1.0 wrote only part of an open session's record into its memory
        "SELECT memories.id, record FROM sessions JOIN memories ON session_id = sessions.id WHERE kind = 'automatic' "
        "AND watched AND standing IS NULL AND deleted_at IS NULL AND json_extract(record, '$.version') = 1"
    )
    for id, stored in db.execute(fuller).fetchall():
        fields = as_json(records.from_first_release(json.loads(stored)))
        db.execute("UPDATE memories SET sections = ? WHERE id = ?", [fields, id])
    db.drop_columns("sessions", "record")
    statements = """
    ALTER TABLE memories ADD COLUMN authors TEXT NOT NULL DEFAULT '{}';
    ALTER TABLE revisions ADD COLUMN authors TEXT NOT NULL DEFAULT '{}';
    DROP TABLE IF EXISTS memory_index;
    DROP TABLE IF EXISTS memory_index_terms;
    CREATE VIRTUAL TABLE memory_index USING fts5 (
        filters, title, body, prefixes, content = '', tokenize = "ascii tokenchars '_'"
    );
    CREATE TABLE memory_index_terms (id INTEGER PRIMARY KEY, terms BLOB NOT NULL);
    INSERT OR IGNORE INTO unindexed SELECT id FROM memories UNION ALL SELECT -id FROM turns;
    DELETE FROM vectors;
    INSERT OR REPLACE INTO meta VALUES ('index_version', 4), ('vectors_generation', abs(random() / 2))
    """
    db.run(statements)


@_migration
def convert_what_was_read_as_it_was(db: OldStore) -> None:
    """0.3.0 left some data of earlier releases as it found it, and interpreted that at each reading."""
    rules.settle(db)
    db.drop_columns("memories", "lapsed")
    records.complete(db)
    _name_bare_repositories(db)
    statements = """
    UPDATE sessions
        SET bookmark = json_set(json_remove(bookmark, '$.steps'), '$.entries', json_extract(bookmark, '$.steps'))
        WHERE json_extract(bookmark, '$.steps') IS NOT NULL;
    -- A bare inode, for a repository with no `description`. It says nothing, since inodes are reused.
    DELETE FROM aliases WHERE alias GLOB 'repo:*:0';
    -- An import said that the project was off, but not since when.
    UPDATE projects SET pauses = '[0]' WHERE off AND json_array_length(pauses) % 2 = 0
    """
    db.run(statements)


def _name_bare_repositories(db: OldStore) -> None:
    """0.1.0 called the project of shop/.bare ".bare"."""
    sql = "SELECT id, alias FROM projects JOIN aliases ON id = project_id WHERE name GLOB '*.bare' AND alias GLOB ?"
    for row in db.select(sql, "path:*?[/\\].bare"):
        name = os.path.basename(os.path.dirname(row["alias"]))
        db.execute("UPDATE OR IGNORE projects SET name = ? WHERE id = ?", [name, row["id"]])


@_migration
def give_each_summary_one_list(db: OldStore) -> None:
    """The links between handoffs go, with their index and their queue. What continues what becomes a closing."""
    statements = """
    ALTER TABLE step_lists RENAME TO old_lists;
    CREATE TABLE step_lists (
        memory_id INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
        at REAL NOT NULL,
        branch TEXT NOT NULL,
        steps TEXT,
        plan TEXT NOT NULL
    );
    ALTER TABLE sessions ADD COLUMN taken_over_at REAL NOT NULL DEFAULT 0;
    ALTER TABLE sessions ADD COLUMN held_in_turn INTEGER NOT NULL DEFAULT 0;
    UPDATE closings SET state = 'done' WHERE state = 'set aside'
    """
    db.run(statements)
    lists.convert(db)
    db.drop_columns("sessions", "briefed_on", "commit_requests")
    statements = """
    DROP TABLE old_lists;
    DROP TABLE links;
    DROP TABLE unfinished;
    DROP TABLE untracked;
    CREATE INDEX summaries ON memories (project_id, session_id) WHERE kind = 'summary' AND deleted_at IS NULL;
    CREATE INDEX unfinished_records ON memories (project_id)
        WHERE kind = 'automatic' AND deleted_at IS NULL AND standing IS NULL
        AND (instr(sections, '"stopped":') OR instr(sections, '"plan":'))
    """
    db.run(statements)


@_migration
def keep_a_journal(db: OldStore) -> None:
    """A record's fields become rows: turns, and facts of what happened in them. Claims become their keys."""
    statements = """
    ALTER TABLE turns RENAME TO old_turns;
    CREATE TABLE turns (
        id INTEGER PRIMARY KEY,
        memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        number INTEGER NOT NULL,
        at REAL NOT NULL,
        key TEXT NOT NULL DEFAULT '',
        parent TEXT NOT NULL DEFAULT '',
        rewound INTEGER NOT NULL DEFAULT 0,
        stopped TEXT NOT NULL DEFAULT '',
        error TEXT NOT NULL DEFAULT '',
        answered_at REAL NOT NULL DEFAULT 0,
        request TEXT NOT NULL,
        answer TEXT NOT NULL,
        remarks TEXT NOT NULL DEFAULT '[]'
    );
    INSERT INTO turns (id, memory_id, number, at, request, answer)
        SELECT id, memory_id, number, at, request, answer FROM old_turns;
    DROP TABLE old_turns;
    CREATE INDEX turns_by_time ON turns (memory_id, at);
    CREATE INDEX turns_by_number ON turns (memory_id, number) WHERE NOT rewound;
    CREATE INDEX turns_by_parent ON turns (memory_id, parent, at) WHERE parent != '';
    CREATE UNIQUE INDEX turns_by_key ON turns (key) WHERE key != '';
    CREATE TABLE facts (
        id INTEGER PRIMARY KEY,
        memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        kind TEXT NOT NULL,
        at REAL NOT NULL,
        by_subagent INTEGER NOT NULL DEFAULT 0,
        key TEXT NOT NULL DEFAULT '',
        text TEXT NOT NULL DEFAULT '',
        result TEXT NOT NULL DEFAULT '',
        details TEXT NOT NULL DEFAULT ''
    );
    CREATE INDEX facts_by_kind ON facts (memory_id, kind, at);
    CREATE INDEX marks ON facts (key) WHERE kind = 'mark';
    ALTER TABLE sessions RENAME COLUMN request TO gate_stage;
    ALTER TABLE sessions ADD COLUMN left_off REAL NOT NULL DEFAULT 0;
    ALTER TABLE sessions ADD COLUMN held_at REAL NOT NULL DEFAULT 0;
    ALTER TABLE step_lists ADD COLUMN project_id INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE step_lists ADD COLUMN open_at REAL
    """
    db.run(statements)
    journal.convert(db)
    db.drop_columns("sessions", "work", "held_in_turn")
    statements = """
    DROP TABLE claims;
    DROP INDEX unfinished_records;
    DROP INDEX sessions_by_branch;
    CREATE INDEX sessions_by_root ON sessions (project_id, root, active_at) WHERE attended AND importance;
    CREATE INDEX sessions_that_left_off ON sessions (project_id, left_off) WHERE left_off;
    CREATE INDEX reopenings ON closings (memory_id) WHERE state = 'open';
    CREATE INDEX open_lists ON step_lists (project_id, open_at, branch) WHERE open_at NOTNULL;
    INSERT OR IGNORE INTO unindexed SELECT id FROM memories WHERE kind = 'automatic' UNION ALL SELECT -id FROM turns
    """
    db.run(statements)


@_migration
def set_knowledge_beside_the_docs(db: OldStore) -> None:
    """A session notes which rules it has heard. An open session has heard none, and is told them all once."""
    statements = """
    CREATE TABLE knowledge (
        memory_id INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
        seen TEXT NOT NULL,
        told TEXT NOT NULL,
        offered INTEGER NOT NULL
    );
    ALTER TABLE sessions ADD COLUMN heard_rules TEXT NOT NULL DEFAULT '{}';
    CREATE INDEX decisions ON memories (project_id, updated_at)
        WHERE kind = 'note' AND type IN ('decision', 'pattern') AND scope = 'project' AND deleted_at IS NULL;
    DELETE FROM meta WHERE name GLOB 'last rule offered in *'
    """
    db.run(statements)


@_migration
def add_profiles_and_seals(db: OldStore) -> None:
    """What is stored belongs to no profile. A session that was about to leave out a turn is sealed."""
    statements = """
    ALTER TABLE sessions ADD COLUMN profile TEXT NOT NULL DEFAULT '';
    ALTER TABLE memories ADD COLUMN profile TEXT NOT NULL DEFAULT '';
    ALTER TABLE memories ADD COLUMN changed_at REAL NOT NULL DEFAULT 0;
    CREATE INDEX memories_by_profile ON memories (profile) WHERE profile != '';
    CREATE INDEX sessions_by_profile ON sessions (profile, project_id);
    UPDATE sessions SET bookmark = json_set(bookmark, '$.sealed_at', active_at)
        WHERE json_extract(bookmark, '$.excludes_next_turn') OR json_array_length(bookmark, '$.subagents_excluded_at');
    UPDATE sessions SET bookmark = json_remove(bookmark, '$.excludes_next_turn', '$.subagents_excluded_at')
    """
    db.run(statements)


@_migration
def note_the_quoted_sessions(db: OldStore) -> None:
    db.run("ALTER TABLE sessions ADD COLUMN quoted TEXT NOT NULL DEFAULT '[]'")


@_migration
def note_upstreams_uids(db: OldStore) -> None:
    statement = """
    CREATE TABLE upstream_uids (
        uid TEXT PRIMARY KEY,
        memory_uid TEXT NOT NULL,
        is_of_a_sync_id INTEGER NOT NULL
    ) WITHOUT ROWID
    """
    db.run(statement)


@_migration
def call_a_sealed_session_tainted(db: OldStore) -> None:
    """Only the names in its bookmark change."""
    statement = """
    UPDATE sessions SET bookmark = json_patch(bookmark, json_object(
        'tainted_at', json_extract(bookmark, '$.sealed_at'), 'sealed_at', NULL,
        'tainted_by', json_extract(bookmark, '$.sealed_by'), 'sealed_by', NULL,
        'is_taint_told', json_extract(bookmark, '$.is_seal_told'), 'is_seal_told', NULL
    ))
    WHERE json_extract(bookmark, '$.sealed_at')
    """
    db.run(statement)
