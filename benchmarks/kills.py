"""Kills saves, checkpoints, imports, migrations, repairs and erasures at seeded random moments.

A repair or an erasure has another process saving beside it, and is then run again. After each kill the
store must be sound, hold every acknowledged write, and have no file with text that was forgotten.

python -m benchmarks.kills [KILLS]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.kills import kill_and_check
from tests.support.machine import Machine
from tests.support.victim import JOBS

KILLS_A_STORE = 20  # so that the creation of a store is interrupted often too


def main():
    total, jobs = int(sys.argv[1]) if sys.argv[1:] else 1000, list(JOBS)
    acknowledged = Counter()
    for first in range(0, total, KILLS_A_STORE):
        with tempfile.TemporaryDirectory() as scratch:
            machine = Machine(Path(scratch).resolve())
            for seed in range(first, min(total, first + KILLS_A_STORE)):
                job = jobs[(seed + first // KILLS_A_STORE) % len(jobs)]
                acknowledged[job] += kill_and_check(machine, job, seed)
    print(f"{total:,} kills; every check passed. Acknowledged and found: {dict(acknowledged)}")


if __name__ == "__main__":
    main()
