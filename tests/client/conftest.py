import subprocess
import sys

import pytest

from tests.support.claude import Claude
from tests.support.machine import OUTSIDE, ROOT


@pytest.fixture
def bare(machine, repo):
    """The client, with nothing of ours wired."""
    return Claude(machine, repo)


@pytest.fixture
def claude(machine, bare):
    machine.cli("install")
    return bare


@pytest.fixture(scope="session")
def wheels(tmp_path_factory):
    """Everything that an installer could ask for, so that the tests themselves need no index."""
    folder = tmp_path_factory.mktemp("wheels")
    command = [sys.executable, "-m", "pip", "wheel", "-q", "--wheel-dir", folder, ROOT, "hatchling", "pip"]
    subprocess.run(command, env=OUTSIDE, check=True)
    return folder
