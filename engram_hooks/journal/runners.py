"""The test runners, compilers and linters whose results a record keeps: a table, with samples that the tests run.

A pattern matches at the start of a line of output, after its indentation. It is compiled only when its tool has run.
"""

from typing import NamedTuple


class Runner(NamedTuple):
    commands: tuple[str, ...]  # how it is called. The first is its name
    failure: str  # a line that shows what failed
    bad: str  # output in which the test suite expects a failure
    success: str = ""  # the line of totals, looked for when nothing failed. A tool without one passes in silence
    may_be_silent: bool = False  # when it passes, though some versions print a line of totals
    runs_tests: bool = False
    compiles: bool = False  # so a test run that passes shows that this would too
    lints: bool = False
    good: str = ""


_PLACED = r"\S+:\d+:(?:\d+:)? "  # a file, a line and perhaps a column
_SOME = r"[1-9]\d*"

RUNNERS = [
    Runner(
        commands=("pytest", "py.test"),
        failure=rf"(?:FAILED|ERROR) \S+\.py|E   +\w|(?:=+ )?(?:\d+ \w+, )*{_SOME} (?:failed|errors?)\b",
        success=r"(?:=+ )?\d+ passed",
        runs_tests=True,
        bad="FAILED tests/test_cfg.py::test_keys - KeyError: 'db_url'\n==== 1 failed, 17 passed in 0.31s ====",
        good="==== 18 passed, 1 xfailed in 0.29s ====",
    ),
    Runner(
        commands=("unittest", "python manage.py test", "manage.py test"),
        failure=r"(?:FAIL|ERROR): \w+ \(|FAILED \(|AssertionError",
        success=r"OK(?: \(|$)",
        runs_tests=True,
        bad="FAIL: test_keys (tests.Config.test_keys)\nRan 3 tests in 0.1s\nFAILED (failures=1)",
        good="Ran 3 tests in 0.1s\n\nOK",
    ),
    Runner(
        commands=("mypy",),
        failure=rf"{_PLACED}error: |Found {_SOME} errors? in",
        success=r"Success: no issues",
        bad="cart.py:3: error: Incompatible types  [assignment]",
        good="cart.py:3: note: By default the bodies are not checked\nSuccess: no issues found in 4 source files",
    ),
    Runner(
        commands=("pyright", "basedpyright"),
        failure=rf"\S+:\d+:\d+ - error: |{_SOME} errors?, \d+ warn",
        success=r"0 errors, ",
        bad='  /app/cart.py:3:5 - error: "x" is not defined\n1 error, 0 warnings, 0 informations',
        good="0 errors, 2 warnings, 0 informations",
    ),
    Runner(
        commands=("ruff check",),
        lints=True,
        failure=rf"(?:{_PLACED})?[A-Z]{{1,4}}\d{{3,4}} |Found {_SOME} errors?(?:\.| \(\d+ fixed, {_SOME})",
        success=r"All checks passed|Found \d+ errors? \(\d+ fixed, 0 ",
        bad="cart.py:1:8: F401 `os` imported but unused\nFound 1 error.",
        good="Found 2 errors (2 fixed, 0 remaining).",
    ),
    Runner(
        commands=("ruff format --check", "black --check"),
        failure=r"[Ww]ould reformat|\d+ files? would be reformatted",
        success=r"\d+ files? (?:already formatted|would be left unchanged)",
        bad="Would reformat: cart.py",
        good="4 files already formatted",
    ),
    Runner(commands=("flake8",), lints=True, failure=rf"{_PLACED}[A-Z]+\d+ ", bad="cart.py:1:80: E501 line too long"),
    Runner(
        commands=("pylint",),
        lints=True,
        failure=rf"{_PLACED}[CRWEF]\d{{4}}: ",
        success=r"Your code has been rated at 10",
        bad="cart.py:1:0: C0114: Missing module docstring",
        good="Your code has been rated at 10.00/10",
    ),
    Runner(
        commands=("jest", "react-scripts test"),
        failure=rf"FAIL +\S|● .+ › |Tests: +{_SOME} failed",
        success=r"Tests: +(?:\d+ \w+, )*\d+ passed",
        runs_tests=True,
        bad="FAIL src/cart.test.js\n  ● cart › adds\nTests:       1 failed, 4 passed, 5 total",
        good="Tests:       5 passed, 5 total",
    ),
    Runner(
        commands=("vitest",),
        failure=rf"FAIL +\S|AssertionError|Tests +{_SOME} failed",
        success=r"Tests +\d+ passed",
        runs_tests=True,
        bad=" FAIL  src/cart.test.ts > adds\n      Tests  1 failed | 4 passed (5)",
        good="      Tests  5 passed (5)",
    ),
    Runner(
        commands=("mocha",),
        failure=rf"{_SOME} failing|AssertionError",
        success=r"\d+ passing",
        runs_tests=True,
        bad="  4 passing (9ms)\n  1 failing",
        good="  5 passing (9ms)",
    ),
    Runner(
        commands=("playwright test",),
        failure=rf"{_SOME} failed|\d+\) \[\w+\] › ",
        success=r"\d+ passed",
        runs_tests=True,
        bad="  1) [chromium] › cart.spec.ts:3:1 › adds\n  1 failed\n  4 passed (3.1s)",
        good="  5 passed (3.1s)",
    ),
    Runner(
        commands=("node --test",),
        failure=rf"not ok \d|[#ℹ] fail {_SOME}",
        success=r"[#ℹ] pass \d",
        runs_tests=True,
        bad="not ok 1 - adds\n# pass 4\n# fail 1",
        good="# pass 5\n# fail 0",
    ),
    Runner(
        commands=("bun test", "deno test"),
        failure=rf"\(fail\) |{_SOME} fail$|FAILED \| ",
        success=r"\d+ pass$|ok \| \d+ passed",
        runs_tests=True,
        bad="(fail) cart > adds\n 4 pass\n 1 fail",
        good=" 5 pass\n 0 fail",
    ),
    Runner(
        commands=("tsc", "vue-tsc"),
        failure=r"(?:\S+ (?:- )?)?error TS\d+",
        bad="src/cart.ts(3,5): error TS2322: Type 'string' is not assignable to type 'number'.",
    ),
    Runner(
        commands=("eslint", "next lint"),
        lints=True,
        failure=rf"\d+:\d+ +[Ee]rror\b|✖ \d+ problems? \({_SOME} error",
        bad="  3:5  error  'x' is not defined  no-undef\n✖ 1 problem (1 error, 0 warnings)",
    ),
    Runner(
        commands=("biome check", "biome lint", "biome ci"),
        lints=True,
        failure=rf"Found {_SOME} errors?\.",
        success=r"Checked \d+ files?",
        bad="Checked 4 files in 3ms. No fixes applied.\nFound 1 error.",
        good="Checked 4 files in 3ms. No fixes applied.",
    ),
    Runner(
        commands=("prettier --check",),
        failure=r"\[warn\] ",
        success=r"All matched files use",
        bad="[warn] src/cart.ts",
        good="All matched files use Prettier code style!",
    ),
    Runner(
        commands=("vite build", "next build", "webpack"),
        failure=r"error during build|Failed to compile|Type error: |ERROR in ",
        success=r"✓ (?:built in|Compiled successfully)|webpack \S+ compiled successfully",
        bad="Failed to compile.\nType error: Property 'total' does not exist.",
        good="✓ built in 1.2s",
    ),
    Runner(
        commands=("go test", "gotestsum"),
        failure=r"--- FAIL: |FAIL\s+\S|panic: |\S+\.go:\d+:\d+: ",
        success=r"ok\s+\S+\s+(?:[\d.]+s|\(cached)|PASS$",
        runs_tests=True,
        bad="--- FAIL: TestAdd (0.00s)\n    cart_test.go:9: got 3\nFAIL\tshop/cart\t0.004s",
        good="ok  \tshop/cart\t0.004s",
    ),
    Runner(commands=("go build",), compiles=True, failure=r"\S+\.go:\d+:\d+: ", bad="./cart.go:9:2: undefined: total"),
    Runner(
        commands=("go vet",), lints=True, failure=r"(?:vet: )?\S+\.go:\d+:\d+: ", bad="./cart.go:9:2: unreachable code"
    ),
    Runner(
        commands=("golangci-lint run", "staticcheck"),
        lints=True,
        failure=r"\S+\.go:\d+:\d+: ",
        success=r"0 issues\.",
        may_be_silent=True,
        bad="cart.go:9:2: ineffectual assignment to n (ineffassign)",
        good="0 issues.",
    ),
    Runner(
        commands=("cargo test", "cargo nextest"),
        failure=r"test \S+ \.\.\. FAILED|test result: FAILED|error(?:\[E\d+\])?: |FAIL \[",
        success=r"test result: ok\. [1-9]|Summary \[",
        runs_tests=True,
        bad="test cart::adds ... FAILED\ntest result: FAILED. 4 passed; 1 failed; 0 ignored",
        good="test result: ok. 5 passed; 0 failed; 0 ignored",
    ),
    Runner(
        commands=("cargo build", "cargo check"),
        compiles=True,
        failure=r"error(?:\[E\d+\])?: ",
        success=r"Finished [`a-z]",
        bad="error[E0308]: mismatched types",
        good="warning: unused variable\n    Finished `dev` profile in 0.4s",
    ),
    Runner(
        commands=("cargo clippy",),
        lints=True,
        failure=r"error(?:\[E\d+\])?: ",
        success=r"Finished [`a-z]",
        bad="error: this loop never actually loops",
        good="    Finished `dev` profile in 0.4s",
    ),
    Runner(commands=("cargo fmt --check",), failure=r"Diff in ", bad="Diff in /shop/src/cart.rs:3:"),
    Runner(
        commands=tuple(
            f"{name} {goal}" for name in ("mvn", "mvnw") for goal in ("test", "verify", "compile", "package", "install")
        ),
        failure=r"\[ERROR\] +\S|\[INFO\] BUILD FAILURE",
        success=r"\[INFO\] BUILD SUCCESS",
        runs_tests=True,
        bad="[ERROR]   CartTest.adds:9 expected: <3> but was: <2>\n[INFO] BUILD FAILURE",
        good="[INFO] Tests run: 5, Failures: 0, Errors: 0\n[INFO] BUILD SUCCESS",
    ),
    Runner(
        commands=tuple(
            f"{name} {task}" for name in ("gradle", "gradlew") for task in ("test", "build", "check", "assemble")
        ),
        failure=r"\S+ > .+ FAILED$|BUILD FAILED|\S+\.java:\d+: error: |e: \S+\.kt",
        success=r"BUILD SUCCESSFUL",
        runs_tests=True,
        bad="CartTest > adds() FAILED\nBUILD FAILED in 2s",
        good="BUILD SUCCESSFUL in 2s",
    ),
    Runner(
        commands=("javac",), compiles=True, failure=r"\S+\.java:\d+: error: ", bad="Cart.java:3: error: ';' expected"
    ),
    Runner(
        commands=("rspec",),
        failure=rf"rspec \S+:\d+ |\d+ examples?, (?:{_SOME} failures?|.*errors? occurred)",
        success=r"\d+ examples?, 0 failures",
        runs_tests=True,
        bad="5 examples, 1 failure\nrspec ./spec/cart_spec.rb:3 # Cart adds",
        good="5 examples, 0 failures",
    ),
    Runner(
        commands=("rails test", "rake test"),
        failure=rf"\w+Test#test_\S+ \[|\d+ runs, \d+ assertions, (?:{_SOME} failures|0 failures, {_SOME} errors)",
        success=r"\d+ runs, \d+ assertions, 0 failures, 0 errors",
        runs_tests=True,
        bad="CartTest#test_adds [test/cart_test.rb:9]:\n5 runs, 9 assertions, 1 failures, 0 errors, 0 skips",
        good="5 runs, 9 assertions, 0 failures, 0 errors, 0 skips",
    ),
    Runner(
        commands=("rubocop",),
        lints=True,
        failure=rf"{_PLACED}[CWEF]: (?!\[Corrected)|\d+ files? inspected, {_SOME} offenses? detected(?!.*corrected)",
        success=r"\d+ files? inspected, ",
        bad="cart.rb:3:1: C: Style/Documentation: Missing comment.\n4 files inspected, 1 offense detected",
        good="4 files inspected, no offenses detected",
    ),
    Runner(
        commands=("dotnet test",),
        failure=r"Failed \S+ \[|Failed! +- |Test summary: total: \d+, failed: [1-9]|\S+: error [A-Z]+\d+",
        success=r"Passed! +- |Test summary: ",
        runs_tests=True,
        bad="  Failed Shop.CartTests.Adds [3 ms]\nFailed!  - Failed:     1, Passed:     4",
        good="Passed!  - Failed:     0, Passed:     5",
    ),
    Runner(
        commands=("dotnet build",),
        compiles=True,
        failure=r"\S+ ?: error [A-Z]+\d+|Build FAILED",
        success=r"Build succeeded",
        bad="Cart.cs(3,5): error CS0103: The name 'x' does not exist\nBuild FAILED.",
        good="Build succeeded.\n    0 Error(s)",
    ),
    Runner(
        commands=("mix test",),
        failure=rf"\d+\) (?:doc)?test |(?:\d+ \w+, )+{_SOME} failures?|\*\* \((?:CompileError|Mix)\)",
        success=r"(?:\d+ \w+, )+0 failures",
        runs_tests=True,
        bad="  1) test adds (Shop.CartTest)\n2 doctests, 5 tests, 1 failure",
        good="2 doctests, 5 tests, 0 failures",
    ),
    Runner(
        commands=("mix compile",),
        compiles=True,
        failure=r"\*\* \(\w+\)|== Compilation error|error: |Compilation failed",
        bad="== Compilation error in file lib/cart.ex ==",
    ),
    Runner(
        commands=("mix credo",),
        lints=True,
        failure=rf"┃ \[[A-Z]\] |\d+ mods/funs, found {_SOME} ",
        success=r"\d+ mods/funs, found no issues",
        bad="40 mods/funs, found 2 refactoring opportunities.",
        good="40 mods/funs, found no issues.",
    ),
    Runner(
        commands=("mix dialyzer",),
        failure=r"\S+\.exs?:\d+(?::\d+)?:\w+$|done \(warnings were emitted",
        success=r"done \(passed successfully",
        bad="lib/cart.ex:9:pattern_match\ndone (warnings were emitted)",
        good="done (passed successfully)",
    ),
    Runner(
        commands=("mix format --check-formatted",),
        failure=r"\*\* \(Mix\) mix format failed",
        bad="** (Mix) mix format failed due to --check-formatted.",
    ),
]

# A project's own script, such as `npm test` or `make lint`, may run any of the above.
SCRIPT_RUNNERS = (
    "npm",
    "pnpm",
    "yarn",
    "bun",
    "turbo",
    "nx",
    "make",
    "just",
    "task",
    "rake",
    "mix",
    "composer",
    "mise",
    "poe",
    "invoke",
    "mage",
    "pixi",
    "deno",
)
SCRIPT_NAMES = ("test", "spec", "e2e", "lint", "build", "check", "tsc", "compile", "verify", "all", "precommit")
WHOLE_SUITES = ("make", "tox", "nox", "act", "ctest", "pre-commit run")  # a check even with no script named
# A line of output that gives a file and a line, in the forms of most runners' tracebacks.
PLACE = r"""([^\s"'():]{1,200}\.[a-z]{1,5})(?::(?:line )?|", line )(\d{1,6})\b"""
LIBRARIES = (
    "node_modules/",
    "site-packages/",
    "/lib/python",
    "/usr/",
    "deps/",
    ".cargo/",
    "/rustc/",
    "/gems/",
    "/go/src/",
)
SCRIPT_FAILURE = (
    r"g?make(?:\[\d+\])?: \*\*\* |npm (?:ERR!|error) |ELIFECYCLE|error Command failed|error: Recipe "
    rf"|{_PLACED}(?:fatal )?error: |.{{0,80}}(?:\.\.\.Failed$|❌ +Failure)|\w+: FAIL code"
    r"|ERROR task failed|\W?ERR_PNPM_"
)
