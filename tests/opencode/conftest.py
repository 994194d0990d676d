import pytest

from tests.codex.conftest import claude, repo  # noqa: F401
from tests.support.codex import Codex
from tests.support.opencode import OpenCode


@pytest.fixture
def bare(machine, repo):  # noqa: F811
    """The client, with nothing of ours wired."""
    return OpenCode(machine, repo)


@pytest.fixture
def opencode(machine, bare):
    machine.cli("install", "--host", "opencode")
    return bare


@pytest.fixture
def codex(machine, repo):  # noqa: F811
    client = Codex(machine, repo)
    machine.cli("install", "--host", "codex")
    client.review()
    return client
