"""Which programs in a command are checks, how each turned out, and which earlier results that outdates.

Output is read as well as status, since behind a pipe a failing check has the status 0.
"""

import os
import re

from engram_hooks.journal import runners, shell
from engram_hooks.journal.runners import Runner
from engram_hooks.journal.shell import Program
from engram_hooks.store.facts import Check, Outcome
from engram_hooks.text.strings import one_line

_LINES = 3
_SHORT = 12  # lines of output
_LONGEST_LINE = 170
_LONGEST_COMMAND = 120
_MOST_TARGETS = 8
_LEFT_OUT = "!"  # before a target that the run skips
_NOT_A_RUN = {"--version", "--help", "-h", "--collect-only", "--list", "-l", "--watch", "--init", "--dry-run"}
_FILTERS = ("-k", "-t", "-m", "-run", "--filter", "--grep", "--tests", "--only")
_EXCLUSIONS = ("--ignore", "--deselect", "--exclude", "--skip", "-skip", "--testPathIgnorePatterns")
_SWITCHES = ("-q", "-qq", "-v", "-vv", "-x", "-s", "-xvs", "-xq", "--quiet", "--verbose", "--release", "--strict", "--")
_EVERYTHING = (".", "./...", "run", "clean")
_SCRIPT_OPTIONS = ("--filter", "-F", "--prefix", "-C", "--cwd", "--dir", "-w", "--workspace", "workspace", "-f", "-j")
# What a call that was itself mistaken prints. It says nothing of the code.
_NOT_RUN = (
    r"command not found|sh: (?:line )?\d*:? ?\S+: not found|No rule to make target|Missing script"
    r"|file or directory not found|No module named (?:pytest|mypy|ruff)\b"
)
_BY_NAME = {runner.commands[0]: runner for runner in runners.RUNNERS}
_PROGRAMS = {command.split()[0] for each in runners.RUNNERS for command in each.commands} | {*runners.SCRIPT_RUNNERS}
_NO_WRAPPERS = ("git", "rm", "mv", "cp", "touch", "chmod", "ln", "tar", "open", "code", "man", "pushd", "rmdir")
_NOT_RUNNING = {"install", "uninstall", "add", "remove", "show", "info", "list", "why", "update", "upgrade", "use"}
_MOST_WRAPPING_WORDS = 8
_MOST_PLACES = 2
_LINES_BEFORE_A_FAILURE = 6  # in which its place can be


def may_be_one(words: list[str]) -> bool:
    return bool(identify(words)[0] or _behind_a_wrapper(words)[0])


def identify(words: list[str]) -> tuple[str, list[str]]:
    """The check's name and the words that follow it. The name is empty if the program is not known to be a check."""
    if not words or _NOT_A_RUN.intersection(words):
        return "", []
    for runner in runners.RUNNERS:
        for command in runner.commands:
            if command.startswith(words[0]) and (rest := _after(command, words)) is not None:
                return runner.commands[0], rest
    if words[0] in runners.SCRIPT_RUNNERS and (rest := _script(words[1:])):
        if any(part.startswith(runners.SCRIPT_NAMES) or part.endswith("check") for part in re.split("[:_-]", rest[0])):
            return f"script {rest[0]}", rest[1:]
        return identify(rest)  # as in `pnpm vitest`
    for command in runners.WHOLE_SUITES:
        if (rest := _after(command, words)) is not None:
            return f"script {command}", rest
    if words[0].endswith(".sh") and words[0].removeprefix("run").lstrip("_-").startswith(runners.SCRIPT_NAMES):
        return f"script {words[0]}", words[1:]
    return "", []


def _behind_a_wrapper(words: list[str]) -> tuple[str, list[str]]:
    """For a program that is not known: `dev test`, `tool run lint`, or `docker compose exec web pytest`.

    `createdb test` looks the same, so this counts only if the output has a runner's result.
    """
    if not words or not _NOT_A_RUN.isdisjoint(words):
        return "", []
    if words[0] in shell.READERS or words[0] in _NO_WRAPPERS or not _NOT_RUNNING.isdisjoint(words):
        return "", []
    script = words[2:] if words[1:2] == ["run"] else words[1:]
    if script and script[0].partition(":")[0] in ("test", "lint"):
        return f"script {script[0]}", script[1:]
    for place, word in enumerate(words[1:_MOST_WRAPPING_WORDS], start=1):
        name = os.path.basename(word)
        if name in _PROGRAMS or name.endswith(".sh"):
            return identify([name, *words[place + 1 :]])
    return "", []


def _after(command: str, words: list[str]) -> list[str] | None:
    """The other words, if these call the command."""
    name, *parts = command.split()
    if words[0] != name or not set(parts) <= set(words):
        return None
    return [word for word in words[1:] if word not in parts]


def _script(words: list[str]) -> list[str]:
    """From the script's name on."""
    for place, (before, word) in enumerate(zip(["", *words], words, strict=False)):
        if before not in _SCRIPT_OPTIONS and word not in ("run", "workspace") and not re.match(r"-|\w+=", word):
            return words[place:]
    return []


def results(programs: list[Program], output: str, failed: bool, cwd: str) -> list[Check]:
    """Of one command, whose text and output are already redacted."""
    lines = [line.strip()[: 2 * _LONGEST_LINE] for line in output.split("\n") if line.strip()]
    found: dict[int, Check] = {}
    for place, program in enumerate(programs):
        if check := _from_output(program, lines, cwd):
            if any(old.tool == check.tool for old in found.values()):
                check = _judged_by_the_end(check, lines)
            found[place] = check
    if len(lines) <= _SHORT and found and re.search(_NOT_RUN, output):
        found = {place: check for place, check in found.items() if check.outcome == Outcome.PASSED}
    found = {place: check for place, check in found.items() if not _is_under_a_stash(programs[:place])}
    # Where the output places the command's failure, if it does.
    culprit = next((place for place, check in found.items() if failed and check.outcome == Outcome.FAILED), None)
    for place, check in list(found.items()):
        # What follows `&&` runs only after a success, so such a chain has the status of its first failure.
        gives_status = programs[-1].joiner != "&" and all(each.joiner == "&&" for each in programs[place:-1])
        is_unclear = check.outcome == Outcome.UNCLEAR
        is_silent = not lines and _passes_in_silence(check.tool) and not programs[place].writes
        if gives_status and (not failed or (culprit is not None and place < culprit)):
            found[place] = _passed(check, lines)
        elif gives_status and culprit is None and (is_unclear or place == len(programs) - 1):
            found[place] = _failed(check, lines, programs[place:])
            culprit = place
        elif is_unclear and culprit is not None and place > culprit:
            del found[place]  # it may never have run
        elif is_unclear and (_let_a_later_check_run(place, programs, found) or is_silent):
            found[place] = check._replace(outcome=Outcome.PASSED)
    return [_as_printed(check, output) if check.outcome == Outcome.FAILED else check for check in found.values()]


def _as_printed(check: Check, output: str) -> Check:
    """With the spacing that its lines had, so that their columns line up."""
    printed = (line.rstrip().expandtabs() for line in output.split("\n"))
    by_words = {" ".join(line.split()): line for line in printed if len(line) <= _LONGEST_LINE}
    return check._replace(lines=[by_words.get(line, line) for line in check.lines])


def _judged_by_the_end(check: Check, lines: list[str]) -> Check:
    """For a tool's second run in one command, as in red, fix, green. A failure above its totals is the first run's."""
    failures, totals = _matching([runner.failure for runner in _runners(check.tool)], lines), _totals(check, lines)
    shown = [one_line(line.strip("= "), _LONGEST_LINE) for line in lines]
    verdicts = [line for line in shown if line in failures or line in totals]
    if verdicts and verdicts[-1] not in failures:
        return check._replace(outcome=Outcome.PASSED, lines=totals)
    return check


def _let_a_later_check_run(place: int, programs: list[Program], found: dict[int, Check]) -> bool:
    """As `go build` has in `go build && go test | tail`, if the tests have printed their result."""
    later = (at for at, check in found.items() if at > place and check.outcome != Outcome.UNCLEAR and check.lines)
    return any(all(each.joiner == "&&" for each in programs[place:at]) for at in later)


def _is_under_a_stash(before: list[Program]) -> bool:
    """A run with the changes stashed tests the old code."""
    stashes = [words for words in map(shell.git_words, before) if words[:1] == ["stash"]]
    return bool(stashes) and stashes[-1][1:2] not in (["pop"], ["apply"], ["list"])


def _runners(tool: str) -> list[Runner]:
    if tool in _BY_NAME:
        return [_BY_NAME[tool]]
    if _runs_tests(tool):
        return [runner for runner in runners.RUNNERS if runner.runs_tests or runner.may_be_silent or not runner.success]
    return runners.RUNNERS


def _runs_tests(tool: str) -> bool:
    if tool in _BY_NAME:
        return _BY_NAME[tool].runs_tests
    return "test" in tool


def _passes_in_silence(tool: str) -> bool:
    return tool in _BY_NAME and (_BY_NAME[tool].may_be_silent or not _BY_NAME[tool].success)


def _from_output(program: Program, lines: list[str], cwd: str) -> Check | None:
    tool, rest = identify(program.words)
    is_a_guess = not tool
    if is_a_guess:
        tool, rest = _behind_a_wrapper(program.words)
    if not tool:
        return None
    folder = os.path.normpath(shell.resolved(cwd, program.folder or "."))
    check = Check(command=one_line(program.text, _LONGEST_COMMAND), tool=tool, folder=folder, targets=_targets(rest))
    patterns = [runner.failure for runner in _runners(tool)]
    if tool not in _BY_NAME:
        patterns.append(runners.SCRIPT_FAILURE)
        lines = [re.sub(r"^\[(?!warn)[a-z][\w:-]{0,40}\] +", "", line) for line in lines]  # a task runner's label
    if failures := _matching(patterns, lines):
        # Pytest names each failure at the end, so the details before that are second best.
        telling = [line for line in failures if not line.startswith(("E ", "npm ", "make"))]
        check = check._replace(outcome=Outcome.FAILED, lines=_first_and_last(telling if len(telling) > 1 else failures))
        return check._replace(lines=[*check.lines, *_places(lines, failures[0], check)])
    if totals := _totals(check, lines):
        return check._replace(outcome=Outcome.PASSED, lines=totals)
    return None if is_a_guess else check


def _places(lines: list[str], first_failure: str, check: Check) -> list[str]:
    """A line with the files and lines of the failure, unless the check's own lines have one."""
    if any(re.search(runners.PLACE, line) for line in check.lines):
        return []
    start = next((at for at, line in enumerate(lines) if first_failure[:20] in " ".join(line.split())), 0)
    nearest_first = lines[start:] + lines[max(0, start - _LINES_BEFORE_A_FAILURE) : start]
    found = (match for line in nearest_first for match in re.finditer(runners.PLACE, line) if "arning" not in line)
    own = (match for match in found if not any(library in match[1] for library in runners.LIBRARIES))
    places = list(dict.fromkeys(f"{match[1].removeprefix(f'{check.folder}/')}:{match[2]}" for match in own))
    return [one_line(f"at {', '.join(places[:_MOST_PLACES])}", _LONGEST_LINE)] if places else []


def _matching(patterns: list[str], lines: list[str]) -> list[str]:
    if not patterns or not lines:
        return []
    pattern = re.compile("|".join(patterns))
    return [one_line(line.strip("= "), _LONGEST_LINE) for line in dict.fromkeys(lines) if pattern.match(line)]


def _first_and_last(lines: list[str]) -> list[str]:
    if len(lines) <= _LINES:
        return lines
    return [*lines[: _LINES - 1], lines[-1]]


def _totals(check: Check, lines: list[str]) -> list[str]:
    return _matching([runner.success for runner in _runners(check.tool) if runner.success], lines)[-1:]


def _passed(check: Check, lines: list[str]) -> Check:
    """The status says that it passed. `|| true` can hide a status, so a failure with no line of success stands."""
    totals = _totals(check, lines)
    if check.outcome != Outcome.FAILED or totals or not (check.tool in _BY_NAME or _runs_tests(check.tool)):
        return check._replace(outcome=Outcome.PASSED, lines=totals)
    return check


def _failed(check: Check, lines: list[str], suspects: list[Program]) -> Check:
    """The status says that one of `suspects` failed, and the output does not say which."""
    command = one_line(" && ".join(program.text for program in suspects), _LONGEST_COMMAND)
    return check._replace(command=command, outcome=Outcome.FAILED, lines=telling_lines(lines, _LINES))


def telling_lines(lines: list[str], most: int) -> list[str]:
    """The lines of any failed command that best say why."""
    lines = [line for line in lines if line.strip() and not line.startswith("Exit code ")] or lines
    errors = [line for line in lines if any(word in line.lower() for word in ("error", "fail", "fatal", "denied"))]
    return [one_line(line, _LONGEST_LINE) for line in (errors or lines)[-most:]]


def _targets(words: list[str]) -> list[str]:
    found = []
    for before, word in zip(["", *words], words, strict=False):
        is_value = before.startswith("-") and before not in (*_FILTERS, *_SWITCHES) and "=" not in before
        is_value = is_value and "/" not in word and "." not in word
        if word.startswith(_EXCLUSIONS) or before in _EXCLUSIONS:
            found.append(f"{_LEFT_OUT}{word}"[:_LONGEST_COMMAND])
        elif not (word.startswith("-") or word.isdigit() or word in _EVERYTHING or is_value):
            found.append(word.removeprefix("./")[:_LONGEST_COMMAND])
    return found[:_MOST_TARGETS]


def _takes_in(new: Check, old: Check) -> bool:
    """A whole run that passes ends another tool's failure: tests that of a compiler, and a lint script a linter's."""
    runner = _BY_NAME.get(old.tool)
    if runner is None or new.targets or (new.outcome, old.outcome) != (Outcome.PASSED, Outcome.FAILED):
        return False
    is_a_lint_script = new.tool not in _BY_NAME and "lint" in new.tool
    return (runner.compiles and _runs_tests(new.tool)) or (runner.lints and is_a_lint_script)


def outdates(new: Check, old: Check) -> bool:
    """Whether the newer run leaves nothing of the older one's result worth telling."""
    through_a_script = not {new.tool, old.tool} <= _BY_NAME.keys() and _runs_tests(new.tool) and _runs_tests(old.tool)
    two_scripts = new.tool != old.tool and not {new.tool, old.tool} & _BY_NAME.keys()
    if _takes_in(new, old):
        return f"{old.folder}/".startswith(f"{new.folder}/")
    if two_scripts or not (new.tool == old.tool or through_a_script):
        return False
    if not (f"{old.folder}/".startswith(f"{new.folder}/") or f"{new.folder}/".startswith(f"{old.folder}/")):
        return False
    if any(target.startswith(_LEFT_OUT) for target in new.targets):
        return new.targets == old.targets
    wider = tuple(new.targets)
    if len(new.folder) > len(old.folder):  # a run in a subfolder covers only that
        wider = tuple(os.path.join(os.path.relpath(new.folder, old.folder), each) for each in wider or [""])
    if not wider or (old.targets and all(target.startswith(wider) for target in old.targets)):
        return True
    # A narrower run that passes where the failure was.
    return new.outcome == Outcome.PASSED and any(target in line for target in wider for line in old.lines)
