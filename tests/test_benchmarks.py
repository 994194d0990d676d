"""The benchmarks call the package's inner functions, so a change to one can break them unseen."""

import sys
from pathlib import Path

from benchmarks import hostile

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"


def test_the_handoff_benchmark_scores_a_transcript(machine, session):
    session.work()
    done = machine.run([sys.executable, BENCHMARKS / "handoff.py", session.transcript.parent])
    assert "both ends of the closing answer | 1 | 100.0 |" in done.stdout, done.stderr


def test_the_hostile_benchmark_reaches_each_parser():
    assert all(hostile.seconds(handler, "a b") > 0 for handler in hostile.HANDLERS.values())
