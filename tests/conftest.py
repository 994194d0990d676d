import os

import pytest
from hypothesis import HealthCheck, settings

from engram_hooks import Store
from tests.support.machine import Machine
from tests.support.repositories import hostile_environment

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """Every test, in process or not, has a scratch home and an environment built from nothing."""
    machine = Machine(tmp_path.resolve())
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in machine.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(machine.home)
    yield machine
    machine.close()


@pytest.fixture
def whole_processes(machine):
    """For the tests of a door itself: each hook and command is a process of its own, as it is for users."""
    machine.has_whole_processes = True


@pytest.fixture
def hostile_git_settings(machine, monkeypatch):
    machine.for_the_product = hostile_environment(machine)
    for name, value in machine.for_the_product.items():
        monkeypatch.setenv(name, value)
    yield
    assert not (machine.root / "trapped").exists()


@pytest.fixture
def repo(machine):
    return machine.repository("shop")


@pytest.fixture
def store(repo):
    return Store(repo)


@pytest.fixture
def session(machine, repo):
    session = machine.session(repo)
    session.start()
    return session


@pytest.fixture
def brief(machine, repo):
    return lambda: machine.briefing(repo)
