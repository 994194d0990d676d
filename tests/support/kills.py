"""SIGKILL at seeded random moments, and the check that nothing acknowledged was lost."""

import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

from engram_hooks.config import Config
from engram_hooks.store import backups, index
from engram_hooks.store.connection import connect
from engram_hooks.store.database import VERSION
from tests.support import victim
from tests.support.machine import COMMAND


def start(machine, job, name):
    command = [sys.executable, "-I", victim.__file__, job, name]
    process = subprocess.Popen(command, cwd=machine.home, env=machine.environment, stdout=subprocess.PIPE)
    process.stdout.readline()
    return process


def kill(process):
    """Returns the numbers that it printed."""
    with process:
        assert process.poll() is None
        process.kill()
        return [int(line) for line in process.stdout]


def run_again(machine, job, printed):
    """As the person would, after the command was interrupted."""
    if job == "repair":
        machine.cli("repair")
    doomed = [-number for number in printed if number < 0]
    if doomed:
        machine.run([*COMMAND, "forget", doomed[-1], "--yes"])
    return len(doomed)


def kill_and_check(machine, job, seed):
    """Returns the number of acknowledged writes."""
    name, has_bystander = f"{job}{seed}", job in ("repair", "forget")
    bystander = start(machine, "bystander", f"beside{name}") if has_bystander else None
    process = start(machine, job, name)
    time.sleep(random.Random(name).uniform(0, 1.0 if has_bystander else 0.15))
    printed = kill(process)
    forgotten = run_again(machine, job, printed)
    acknowledged = [f"{name}-{number}" for number in printed if number >= 0]
    if bystander:
        acknowledged += [f"beside{name}-{number}" for number in kill(bystander)]
    assert not any(machine.files_holding(f"doomed{name}x{n}x") for n in range(forgotten))
    if (machine.data / "memory.db").exists():
        with closing(sqlite3.connect(machine.data / "memory.db", isolation_level=None)) as connection:
            migrated = connection.execute("PRAGMA user_version").fetchone()[0] > VERSION
            assert migrated == bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'later'").fetchall())
            if migrated:
                victim.step_back(connection)
    with connect(Config(home=str(machine.data))) as db:
        assert backups.file_is_sound(db.connection) and index.is_sound(db)
        if job == "checkpoint":
            stored = {row[0] for row in db.run("SELECT key FROM turns")}
            assert not acknowledged or db.number("SELECT count(*) FROM turns WHERE instr(request, ?)", acknowledged[0])
        else:
            stored = dict(map(tuple, db.run("SELECT title, count(*) FROM memories GROUP BY title")))
            assert job != "import" or all(n == victim.BATCH for title, n in stored.items() if title.startswith(job))
    assert set(acknowledged) <= set(stored)
    return len(acknowledged)
