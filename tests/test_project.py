"""The project's own rules: docs that are current, and imports that point one way."""

import ast
import graphlib
import re
import runpy
import subprocess
import sys

import pytest

from tests.support.machine import ROOT

LAYERS = [
    {"values", "errors", "names", "imports"},
    {"files", "protocol"},
    {"privacy", "events", "entries"},
    {"config", "log"},
    {"hosts"},
    {"store"},
    {"project"},
    {"capture"},
    {"work"},
    {"briefing", "gate"},
    {"search"},
    {"transfer"},
    {"operations"},
    {"view"},
    {"api"},
    {"lifecycle", "mcp"},
    {"cli"},
    {"__main__"},
    {"bootstrap"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
SOURCES = [path for path in (ROOT / "engram_hooks").rglob("*.py") if path != ROOT / "engram_hooks/__init__.py"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)


def test_imports_point_one_way_and_work_on_windows():
    for path in SOURCES:
        own = path.relative_to(ROOT / "engram_hooks").parts[0].removesuffix(".py")
        for top, *rest in imports(path):
            assert top not in {"fcntl", "pwd", "grp", "resource", "termios", "pty", "tty", "select"}, path
            assert top != "sqlite3" or own == "store" or path.name in ("stems.py", "history.py"), path
            if top == "engram_hooks" and rest[0] not in (own, "__version__"):
                assert DEPTH[rest[0]] < DEPTH[own], (path, rest)


def test_no_modules_import_each_other_in_a_circle():
    modules = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in SOURCES}
    graph = {
        name: {module for parts in imports(path) for module in (".".join(parts), ".".join(parts[:-1]))} & modules.keys()
        for name, path in modules.items()
    }
    assert set(graphlib.TopologicalSorter(graph).static_order()) == modules.keys()


def test_the_doors_leave_the_database_to_the_operations():
    for path in SOURCES:
        if path.parent.name in ("cli", "mcp"):
            assert "connect" not in {parts[-1] for parts in imports(path)}, path


def test_the_server_loads_the_migration_library_only_to_migrate():
    loaded = "import sys, engram_hooks.mcp.tools, engram_hooks.operations.upkeep; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-I", "-c", loaded], env={}, text=True).split()
    assert "engram_hooks.store.database" in modules and "sqlite_utils" not in modules


def test_only_the_hosts_know_a_host():
    """The demo and the plugin are for Claude Code alone."""
    for path in SOURCES:
        if "hosts" not in path.relative_to(ROOT).parts:
            assert not re.search(r"(?<!hosts)\.(claude|codex|opencode)\b", path.read_text()), path
            assert "hosts.codex" not in path.read_text() and "opencode" not in path.read_text().lower(), path
            assert "hosts.claude" not in path.read_text() or {"demo.py", "bootstrap"} & set(path.parts), path


def test_the_reference_is_current():
    generated = runpy.run_path(str(ROOT / "docs/generate.py"))["reference"]()
    assert (ROOT / "docs/reference.md").read_text() == generated, "Run python docs/generate.py"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda path: path.name
)
def test_links_and_named_tests_exist(page):
    text = page.read_text()
    assert [link for link in re.findall(r"\]\((?!http)([^)#]+)", text) if not (page.parent / link).exists()] == []
    tests = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    assert [name for name in re.findall(r"`(test_\w+)`", text) if f"def {name}(" not in tests] == []


def test_ci_runs_the_readmes_test_command():
    [command] = [line for line in (ROOT / "README.md").read_text().splitlines() if line.endswith("pytest")]
    assert command in (ROOT / ".ci/run").read_text()
