"""What was erased, remembered without its text so that backfill and import do not bring it back."""

from engram_hooks.store.database import Database, now


def _key(kind: str, identity: str) -> str:
    if kind == "project":  # an alias is a path or a URL, which is itself to be forgotten
        import hashlib

        identity = hashlib.sha256(identity.encode(errors="replace")).hexdigest()
    return f"{kind}:{identity}"


def add(db: Database, kind: str, identity: str, at: float = 0.0) -> None:
    db.run("INSERT OR REPLACE INTO tombstones VALUES (?, ?)", _key(kind, identity), at or now())


def erased_at(db: Database, kind: str, identity: str) -> float:
    """0 if it never was."""
    row = db.run("SELECT erased_at FROM tombstones WHERE key = ?", _key(kind, identity)).fetchone()
    return row[0] if row else 0.0


def every(db: Database) -> dict[str, float]:
    return {row[0]: row[1] for row in db.run("SELECT key, erased_at FROM tombstones ORDER BY key")}


def adopt(db: Database, others: dict[str, float]) -> None:
    sql = "INSERT INTO tombstones VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET erased_at = max(erased_at, ?2)"
    db.connection.executemany(sql, others.items())
