"""The files that `install` writes, with marks in place of this machine's paths."""

import sys

from tests.support.machine import ROOT

# For each way to install: its flags, and its files by their paths in the scratch machine.
ROUTES = {
    "user": (["--scope", "user"], ["home/.claude/settings.json", "home/.claude.json"]),
    "local": (["--scope", "local"], ["shop/.claude/settings.local.json", "home/.claude.json"]),
    "project": (
        ["--scope", "project"],
        [
            "shop/.claude/settings.json",
            "shop/.mcp.json",
            "home/.claude.json",
            "home/.local/share/engram-hooks/bin/engram-hook",
        ],
    ),
    "codex": (["--host", "codex"], ["home/.codex/hooks.json", "home/.codex/config.toml"]),
    "opencode": (
        ["--host", "opencode"],
        ["home/.config/opencode/opencode.json", "home/.config/opencode/plugins/engram-hooks.js"],
    ),
}


def _places(machine):
    return {"{python}": sys.executable, "{package}": str(ROOT), "{root}": str(machine.root)}


def installed(machine, repo, route):
    flags, names = ROUTES[route]
    machine.cli("install", *flags, cwd=repo)
    texts = {name: (machine.root / name).read_text() for name in names}
    machine.cli("uninstall", *flags, cwd=repo)
    for mark, place in _places(machine).items():
        texts = {name: text.replace(place, mark) for name, text in texts.items()}
    return texts


def put_in_place(machine, texts):
    for name, text in texts.items():
        for mark, place in _places(machine).items():
            text = text.replace(mark, place)
        path = machine.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o700)
