"""The project's own rules: imports that point one way, and modules that keep to their job."""

import ast
import graphlib
import re
import subprocess
import sys

from tests.support.machine import ROOT

LAYERS = [
    {"errors", "names", "installation", "migrations"},
    {"files"},
    {"text"},
    {"privacy", "config"},
    {"log"},
    {"hosts"},
    {"store"},
    {"project"},
    {"journal"},
    {"work"},
    {"briefing"},
    {"search", "transfer"},
    {"library"},
    {"view"},
    {"hooks", "mcp"},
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
            assert top != "sqlite3" or own in ("store", "migrations") or path.name in ("terms.py", "history.py"), path
            if top == "engram_hooks" and rest[0] not in (own, "__version__"):
                assert DEPTH[rest[0]] < DEPTH[own], (path, rest)


def test_the_migrations_import_no_live_code():
    for path in (ROOT / "engram_hooks/migrations").glob("*.py"):
        assert {parts[1] for parts in imports(path) if parts[0] == "engram_hooks"} <= {"migrations"}, path


def test_no_modules_import_each_other_in_a_circle():
    modules = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in SOURCES}
    graph = {
        name: {module for parts in imports(path) for module in (".".join(parts), ".".join(parts[:-1]))} & modules.keys()
        for name, path in modules.items()
    }
    assert set(graphlib.TopologicalSorter(graph).static_order()) == modules.keys()


def test_the_doors_leave_the_database_to_the_library():
    for path in SOURCES:
        if path.parent.name in ("cli", "mcp"):
            assert "connect" not in {parts[-1] for parts in imports(path)}, path


def test_the_server_loads_the_migration_library_only_to_migrate():
    loaded = "import sys, engram_hooks.mcp.tools, engram_hooks.library.upkeep; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-I", "-c", loaded], env={}, text=True).split()
    assert "engram_hooks.store.database" in modules and "sqlite_utils" not in modules


def test_only_the_hosts_know_a_host():
    """The demo and the plugin are for Claude Code alone."""
    for path in SOURCES:
        if "hosts" not in path.relative_to(ROOT).parts:
            assert not re.search(r"(?<!hosts)\.(claude|codex|opencode)\b", path.read_text()), path
            assert "hosts.codex" not in path.read_text() and "opencode" not in path.read_text().lower(), path
            assert "hosts.claude" not in path.read_text() or {"demo.py", "bootstrap"} & set(path.parts), path


def test_every_module_that_a_comment_or_a_page_names_exists():
    modules = [
        path.as_posix() for folder in ("engram_hooks", "tests", "benchmarks") for path in (ROOT / folder).rglob("*.py")
    ]
    for path in [*SOURCES, *(ROOT / "docs").glob("*.md")]:
        for name in re.findall(r"`([a-z_/]+\.py)`", path.read_text()):
            assert any(module.endswith(f"/{name}") for module in modules), (path, name)
