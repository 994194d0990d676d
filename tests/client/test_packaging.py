import shutil
import sys
from pathlib import Path

import pytest

from engram_hooks import __version__
from tests.support.claude import summary
from tests.support.packages import checkout

pytestmark = [pytest.mark.client, pytest.mark.packaging]


@pytest.mark.parametrize("origin", ["wheel", "git"])
@pytest.mark.parametrize("installer", ["pipx", "uv"])
def test_installed_elsewhere_the_main_job_works_and_survives_an_upgrade(bare, machine, wheels, installer, origin):
    place, source = machine.root / "mis herramientas ñ", checkout(machine)
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels), "UV_OFFLINE": "1", "UV_FIND_LINKS": str(wheels)}
    offline |= {name: str(place / "tools") for name in ("PIPX_HOME", "UV_TOOL_DIR")}
    offline |= {name: str(place / "bin") for name in ("PIPX_BIN_DIR", "UV_TOOL_BIN_DIR")}
    machine.git(source, "init", "-q")

    def run(*command):
        done = machine.run(command, env=offline, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def install(version):
        init = source / "engram_hooks/__init__.py"
        init.write_text(init.read_text().replace(__version__, version))
        machine.git(source, "add", ".")
        machine.git(source, "commit", "-qm", version)
        package = f"git+{source.as_uri()}"
        if origin == "wheel":
            run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", place / version, source)
            [package] = (place / version).iterdir()
        tool = [Path(sys.executable).with_name(installer), *["tool"] * (installer == "uv")]
        run(*tool, "install", "--force", "--python", Path(sys.executable).resolve(), package)
        assert version in run(place / "bin/engram-hook", "--version")

    install(__version__)
    run(place / "bin/engram-hook", "install")
    bare.model.will(bare.write(), "Done.", summary(), "Saved.")
    bare.ask("Add a cart", ENGRAM_HOOKS_STOP="always")
    install("99.0.0")
    shutil.rmtree(source)
    assert ".1 Add the totals" in bare.next_briefing()
    run(place / "bin/engram-hook", "doctor")
    run(place / "bin/engram-hook", "view", "--no-open")
