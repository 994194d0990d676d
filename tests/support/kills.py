"""SIGKILL at seeded random moments, and the check that nothing acknowledged was lost."""

import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

from engram_hooks.config import Config
from engram_hooks.store import health
from engram_hooks.store.connection import connect
from engram_hooks.store.database import VERSION
from tests.support import victim


def kill_and_check(machine, job, seed):
    """Returns the number of acknowledged writes."""
    name = f"{job}{seed}"
    command = [sys.executable, "-I", victim.__file__, job, name]
    with subprocess.Popen(command, cwd=machine.home, env=machine.environment, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(random.Random(name).uniform(0, 0.15))
        assert process.poll() is None
        process.kill()
        acknowledged = [f"{name}-{int(line)}" for line in process.stdout]
    if (machine.data / "memory.db").exists():
        with closing(sqlite3.connect(machine.data / "memory.db", isolation_level=None)) as connection:
            migrated = connection.execute("PRAGMA user_version").fetchone()[0] > VERSION
            assert migrated == bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'later'").fetchall())
            if migrated:
                victim.step_back(connection)
    with connect(Config(home=str(machine.data))) as db:
        assert health.file_is_sound(db.connection) and health.index_is_sound(db)
        if job == "checkpoint":
            stored = {row[0] for row in db.run("SELECT uuid FROM claims")}
            assert not acknowledged or db.number(
                "SELECT count(*) FROM memories WHERE instr(content, ?)", acknowledged[0]
            )
        else:
            stored = dict(map(tuple, db.run("SELECT title, count(*) FROM memories GROUP BY title")))
            assert job != "import" or all(n == victim.BATCH for title, n in stored.items() if title.startswith(job))
    assert set(acknowledged) <= set(stored)
    return len(acknowledged)
