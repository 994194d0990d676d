import pytest

from engram_hooks.journal import checks, shell, shell_edits
from engram_hooks.journal.runners import RUNNERS
from engram_hooks.store.facts import Outcome

PASSED, FAILED, UNCLEAR = Outcome.PASSED, Outcome.FAILED, Outcome.UNCLEAR


def results(command, output="", failed=False):
    return checks.results(shell.programs(command), output, failed, "/shop")


def outcomes(*arguments):
    return [check.outcome for check in results(*arguments)]


@pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.commands[0])
def test_each_runner_is_read_from_its_output_alone(runner):
    for command in runner.commands:
        assert outcomes(f"{command} 2>&1 | tail -20", runner.bad) == [FAILED]
        assert outcomes(f"{command} 2>&1 | tail -20", runner.good) == [PASSED]
    assert outcomes("make check | tail", runner.bad) == [FAILED]
    assert outcomes("make check", runner.good) == [PASSED]


@pytest.mark.parametrize(
    "command",
    [
        "cd web && CI=1 timeout 60 npx --yes jest",
        "uv run --with pytest-cov python3.12 -m pytest -q",
        ".venv/bin/pytest",
        "./gradlew clean test",
        "bundle exec rspec spec",
        "pnpm --filter web run test:unit",
        "yarn typecheck",
        "pnpm vitest run",
        "make -j4",
        "(cd api && go test ./...)",
        "./run_tests.sh",
    ],
)
def test_a_check_however_it_is_started(command):
    assert outcomes(command, "Exit code 1\nBoom", True) == [FAILED]


@pytest.mark.parametrize(
    "command",
    [
        "grep -r pytest .",
        "echo 'a; pytest'",
        "pip install pytest",
        "npm install jest",
        "npm run dev",
        "pytest --version",
        "make clean",
        "ruff format .",
        "cat > x.sh <<'EOF'\npytest\nEOF",
        "git commit -m 'make test'",
    ],
)
def test_no_check(command):
    assert results(command, "1 failed", True) == []


@pytest.mark.parametrize(
    ("command", "output", "failed", "expected"),
    [
        ("pytest | head -3", "collected 9 items", False, [UNCLEAR]),
        ("tsc > errors.txt; true", "", False, [UNCLEAR]),
        ("pytest --cov", "9 passed in 1s\nFAIL Required test coverage of 90% not reached", True, [FAILED]),
        ("pytest && git push", "9 passed in 1s\nfatal: no remote", True, [PASSED]),
        ("ruff check . && pytest", "a.py:1:8: F401 unused\nFound 1 error.", True, [FAILED]),
        ("ruff check . && pytest", "All checks passed!\n1 failed in 1s", True, [PASSED, FAILED]),
        ("tsc && jest", "Tests:       1 failed, 4 passed, 5 total", True, [PASSED, FAILED]),
        ("pytest; echo $?", "1 failed in 1s\n1", False, [FAILED]),
        ("pytest -s", "E   a line that a passing test printed\n9 passed in 1s", False, [PASSED]),
        ("pytest | tail", "sh: 1: pytest: not found", False, []),
        ("make lint", "make: *** No rule to make target 'lint'.  Stop.", True, []),
        ("git stash && pytest; git stash pop", "1 failed in 1s", False, []),
        ("npm run build", "error: a warning that a bundler prints\nDone", False, [PASSED]),
    ],
)
def test_status_and_output_together(command, output, failed, expected):
    assert outcomes(command, output, failed) == expected


@pytest.mark.parametrize(
    ("failed", "passed", "outdated"),
    [
        ("pytest -q", "python -m pytest -x --tb short", True),
        ("pytest tests/test_a.py", "pytest tests", True),
        ("pytest", "pytest tests/test_a.py", True),
        ("pytest", "pytest tests/test_b.py", False),
        ("pytest", "pytest -k other", False),
        ("make test", "pytest", True),
        ("npm run test:e2e", "npm run test:unit", False),
        ("cd api && pytest", "cd web && pytest", False),
        ("pytest", "mypy .", False),
    ],
)
def test_which_runs_outdate_a_failure(failed, passed, outdated):
    [old], [new] = results(failed, "FAILED tests/test_a.py::test_x", True), results(passed)
    assert checks.outdates(new, old) is outdated


@pytest.mark.parametrize(
    ("command", "output", "subjects"),
    [
        ("git commit -m x", "[main (root-commit) 1a2b3c4] First", ["First"]),
        ("git add . && git -C web commit -qm 'Quiet one'", "", ["Quiet one"]),
        ("git commit -q -m \"$(cat <<'EOF'\nFrom a heredoc\n\nBody\nEOF\n)\"", "", ["From a heredoc"]),
        ("git commit -qm x | tail", "nothing to commit", []),
        ("echo \"git commit -m 'no'\"", "", []),
    ],
)
def test_commits(command, output, subjects):
    assert [
        commit.subject for commit in shell.commits_made(command, shell.programs(command), output, False)
    ] == subjects


def test_a_failure_that_says_not_found_is_a_failure():
    output = "--- FAIL: TestGet\n user_test.go:9: get user: not found\nFAIL shop/user"
    assert outcomes("go test ./...", output, True) == [FAILED]
    assert outcomes("go test ./...", "sh: 1: go: not found", True) == []


@pytest.mark.parametrize(
    ("command", "outdates"),
    [
        *[(each, False) for each in ("pytest -q slow", "pytest --ignore tests/test_a.py", "cd docs && pytest")],
        ("pytest --deselect=tests/test_a.py::test_x", False),
        *[(each, True) for each in ("pytest -q", "pytest -p no:cacheprovider", "cd tests && pytest test_a.py")],
    ],
)
def test_only_a_pass_that_covers_a_failure_outdates_it(command, outdates):
    [old] = results("pytest", "FAILED tests/test_a.py::test_x - KeyError\n1 failed in 0.1s", True)
    [new] = results(command, "3 passed in 0.1s")
    assert checks.outdates(new, old) == outdates


def test_a_cd_ends_with_its_subshell_and_quotes_nest():
    assert [check.folder for check in results("(cd web && npm test); pytest")] == ["/shop/web", "/shop"]
    assert shell.programs('git commit -qm "Don\'t crash"')[0].words[-1] == "Don't crash"


def test_a_commit_in_another_repository_is_not_this_ones(machine, repo, session):
    machine.repository("other")
    session.ask("Tidy up")
    session.edit()
    session.shell("git -C ../other commit --allow-empty -m Walrus")
    session.stop()
    assert "Commit" not in machine.briefing(repo)


def test_a_path_on_a_windows_drive_is_not_below_the_working_folder():
    programs = shell.programs("cd src && touch cart.py > d:/logs/build.txt")
    run = shell_edits.run_of(programs, "/shop", turn_began=0, began=1, ended=2)
    assert [change.path for change in run.named] == ["d:/logs/build.txt", "/shop/src/cart.py"]
