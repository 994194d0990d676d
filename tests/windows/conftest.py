"""The product on Python for Windows, under wine. The tests themselves run on Linux."""

import subprocess
from pathlib import Path

import pytest

from tests.support.machine import OUTSIDE, Machine

# From its wheel. Pip asks WMI for the platform, which crashes wine 8.
PIP = (
    "import runpy, sys; sys.modules['_wmi'] = None; sys.path.append(sys.argv.pop(1)); "
    "runpy.run_module('pip', run_name='__main__')"
)


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture(scope="session")
def wine_environment(tmp_path_factory):
    """A wine prefix of its own, and the product installed by Windows' pip, which makes engram-hook.exe."""
    home = tmp_path_factory.mktemp("wine")
    environment = {"HOME": str(home), "WINEPREFIX": str(home / "prefix"), "WINEDEBUG": "-all", "LANG": "C.UTF-8"}
    environment["PATH"] = OUTSIDE["PATH"]
    wheels = Path(OUTSIDE["ENGRAM_TEST_WINDOWS_WHEELS"])
    [pip] = wheels.glob("pip-*.whl")
    install = ["-c", PIP, on_windows(pip), "install", "--no-index", "--find-links", on_windows(wheels), "engram-hooks"]
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    (home / "prefix").mkdir()
    # Otherwise wine's services start with each command, and hold its pipes open for seconds after it has ended.
    subprocess.run(["wineserver", "--persistent"], env=environment, check=True, **quiet)
    subprocess.run(["wine", "wineboot"], env=environment, check=True, **quiet)
    python = OUTSIDE["ENGRAM_TEST_WINDOWS_PYTHON"]
    done = subprocess.run(["wine", python, *install], env=environment, input=b"", capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    yield environment
    subprocess.run(["wineserver", "--kill"], env=environment, check=False)


class Windows(Machine):
    """Its commands run under wine, with no `sh` and no git. Wine sets the profile itself, so variables move ours."""

    def __init__(self, root, wine_environment):
        super().__init__(root)
        self.wine = wine_environment | {
            "ENGRAM_HOOKS_HOME": on_windows(self.data),
            "CLAUDE_CONFIG_DIR": on_windows(self.home / ".claude"),
            "CODEX_HOME": on_windows(self.home / ".codex"),
        }
        self.command = ["wine", Path(OUTSIDE["ENGRAM_TEST_WINDOWS_PYTHON"]).parent / "Scripts/engram-hook.exe"]
        self.drive_c = Path(wine_environment["WINEPREFIX"]) / "drive_c"

    def run(self, command, *, env=None, **options):
        if command[0] == "wine":
            env = self.wine | (env or {})
        return super().run(command, env=env, **options)


@pytest.fixture
def windows(machine, wine_environment):
    root = machine.root / "Año nuevo"
    root.mkdir()
    windows = Windows(root, wine_environment)
    yield windows
    windows.close()
