import pytest

from tests.support.claude import Claude
from tests.support.codex import Codex


@pytest.fixture
def repo(machine):
    return machine.repository("mi tienda")


@pytest.fixture
def bare(machine, repo):
    """The client, with nothing of ours wired."""
    return Codex(machine, repo)


@pytest.fixture
def codex(machine, bare):
    machine.cli("install", "--host", "codex")
    bare.review()
    return bare


@pytest.fixture
def claude(machine, repo):
    client = Claude(machine, repo)
    machine.cli("install")
    return client
