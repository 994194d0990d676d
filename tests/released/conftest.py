import json
import shutil
import time
from pathlib import Path

import pytest

RELEASES = {name: Path(__file__).with_name(name) for name in ("0.1.0", "0.2.0", "0.3.0", "0.4.0")}
TIMES = {
    "memories": ("created_at", "updated_at"),
    "revisions": ("updated_at",),
    "sessions": ("started_at", "active_at"),
}


def fixture_of(release, name):
    return json.loads((release / name).read_text(encoding="utf-8"))


@pytest.fixture(params=RELEASES)
def release(request):
    """The folder of a release's fixtures."""
    return RELEASES[request.param]


@pytest.fixture
def repo(machine):
    return machine.repository("shop", "git@example.com:team/shop.git")


@pytest.fixture
def released_store(machine, repo, release):
    """The released store, byte for byte."""
    machine.data.mkdir(parents=True)
    return Path(shutil.copy(release / "memory.db", machine.data))


@pytest.fixture
def open_session(machine, repo, release, released_store):
    """The session that was open in the released store, moved to this test's folders and to the present."""
    session = machine.session(repo, "open")
    session.transcript.parent.mkdir(parents=True)
    shutil.copy(release / "open.jsonl", session.transcript)
    machine.sql("UPDATE sessions SET root = ?", str(repo))
    machine.sql("UPDATE sessions SET transcript = ? WHERE id = 'open'", str(session.transcript))
    [(written_at,)] = machine.sql("SELECT max(active_at) FROM sessions")
    elapsed = time.time() - written_at
    for table, columns in TIMES.items():
        for column in columns:
            machine.sql(f"UPDATE {table} SET {column} = {column} + ?", elapsed)
    return session
