import time

import pytest

from engram_hooks import Store

STEPS = "1. Add the Retry-After header\n2. Migrate the buckets table\n3. Document the quota settings"
NUMBERED = "\n".join(f"  1.{line[0]} {line[3:]}" for line in STEPS.split("\n"))  # as the briefing shows #1's


def summarise(repo, goal, next_steps="None", accomplished="Some of it", **more):
    """In a session of its own."""
    return Store(repo).summarise(goal=goal, accomplished=accomplished, next_steps=next_steps, **more)


def steps_of(repo):
    """Of each open thread."""
    return [[f"{step.number}. {step.text}" for step in thread.steps] for thread in Store(repo).next()]


def reasons(repo):
    return [thread.reason for thread in Store(repo).next()]


def do_chores(machine, repo, count):
    """Sessions that each edit a file of their own, and commit it."""
    for _ in range(count):
        chore = machine.session(repo)
        name = f"{chore.id}.txt"
        chore.ask("Bump a version")
        chore.edit(name)
        chore.shell(f"git add {name} && git commit -m Bump {name}")
        chore.stop()


@pytest.fixture
def rate_limiting(repo):
    return summarise(repo, "Rate limiting", STEPS).memory.id


@pytest.fixture
def days_later(monkeypatch):
    """Moves this process's clock."""
    real = time.time
    return lambda days: monkeypatch.setattr(time, "time", lambda: real() + days * 86_400)
