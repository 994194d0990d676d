"""The project as others get it: a clean checkout, and wheels."""

import shutil

from tests.support.machine import ROOT

SHIPPED = ("engram_hooks", "hooks", "bin", ".claude-plugin", ".codex-plugin", "pyproject.toml", "README.md", "LICENSE")


def checkout(machine):
    folder = machine.root / "source"
    folder.mkdir()
    for name in SHIPPED:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, folder)
    return folder
