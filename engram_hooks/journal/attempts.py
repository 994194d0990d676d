"""Noticing a command that cannot work here: not found, an unknown subcommand or flag, or a missing script.

It is judged by the output, since a pipe hides the status. The error has to name one of the command's own words. That
keeps out the errors that a test or a search merely prints, and ties together the forms of a command that fail alike.
"""

import re
from collections.abc import Iterable

from engram_hooks.journal import shell
from engram_hooks.journal.shell import Program
from engram_hooks.store.facts import Attempt
from engram_hooks.text.strings import one_line

SESSIONS_COMPARED = 100  # a project's latest
_LINES_READ = 8  # at each end of the output
_LONGEST_LINE, _LONGEST_SHOWN = 300, 100
_HINTS = (
    "not found",
    "unknown",
    "unrecogni",
    "missing",
    "invalid",
    "unexpected",
    "not a ",
    "no ",
    "failed to spawn",
)
_HELP = frozenset({"help", "--help", "-h"})
_HOUSEKEEPING = ("git", "gh", "touch", "mkdir", "rm", "mv", "cp")
_WORD = r"""[`'"‘]?(?P<word>[^\s`'"’,]+?)[`'"’]?(?:[\s,.:]|$)"""
# These are about the program itself.
_NOT_FOUND = (
    r"(?P<word>[^\s:]+): (?:(?:command )?not found|orden no encontrada)$",
    r"command not found: (?P<word>\S+)$",
    r"sh: (?:line \d+: )?(?P<word>[^\s:]*/[^\s:]+): No such file or directory$",
    rf"{_WORD}\s?is not recognized as",
)
# These are about one of its arguments.
_NOT_UNDERSTOOD = (
    r"(?i)(?:unrecogni[sz]ed|unknown|no such|invalid|unexpected) (?:sub-?)?(?:command|option|flag|argument|choice)s?:? "
    + _WORD,
    rf"(?i)(?:missing script:|no rule to make target|no task|no module named|does not contain recipe) {_WORD}",
    rf"(?i)(?:command|script|task) {_WORD}\s?(?:not found|does not exist|is not defined)",
    rf"{_WORD}\s?is not a \w+ command",
    rf"Failed to spawn: {_WORD}",
)
_MISSING_SCRIPT = r"can't open file '([^']+)'"


def key(attempt: Attempt) -> tuple[str, str]:
    """The same for the forms of a command that fail alike."""
    return attempt.program, attempt.culprit


def failure(programs: list[Program], output: str) -> Attempt | None:
    """The command's text and its output are already redacted."""
    for line in _suspect_lines(output):
        for program in (each for each in programs if each.words):
            if culprit := _culprit(program, line):
                return Attempt(
                    program=program.words[0],
                    culprit=culprit,
                    command=one_line(program.text, _LONGEST_SHOWN),
                    error=one_line(
                        re.sub(r"^(?:\S*sh|\(eval\)):(?: line)? ?\d*:? ?|^(?i:error): ", "", line), _LONGEST_SHOWN
                    ),
                )
    return None


def _suspect_lines(output: str) -> list[str]:
    """Most output has none, and so compiles no pattern."""
    lines = output.split("\n", _LINES_READ)[:_LINES_READ] + output.rsplit("\n", _LINES_READ)[-_LINES_READ:]
    short = (line.strip() for line in dict.fromkeys(lines) if len(line) <= _LONGEST_LINE)
    return [line for line in short if any(hint in line.lower() for hint in _HINTS)]


def _culprit(program: Program, line: str) -> str:
    """The word of the program's that the line complains of."""
    typed = _words(program)
    for pattern in _NOT_FOUND:
        if (found := re.search(pattern, line)) and found["word"] in typed[: len(typed) - len(program.words) + 1]:
            return found["word"]
    if program.words[0] in shell.READERS and not line.startswith(f"{program.words[0]}: "):  # it is showing a file
        return ""
    if missing := re.search(_MISSING_SCRIPT, line):  # which Python names by its whole path
        return next((word for word in typed[1:] if missing[1].endswith(word.removeprefix("./"))), "")
    for pattern in _NOT_UNDERSTOOD:
        if (found := re.search(pattern, line)) and found["word"].partition("=")[0] in typed[1:]:
            return found["word"].partition("=")[0]
    return ""


def _words(program: Program) -> list[str]:
    """As typed, with any launcher, and with options apart from their values."""
    as_typed = program.text.split()
    launching_words = max(0, len(as_typed) - len(" ".join(program.words).split()))
    launcher = as_typed[: launching_words + 1]  # and the program's own name, with its path
    return [word.strip("'\"").partition("=")[0] for word in [*launcher, *program.words[1:]]]


def that_worked(programs: list[Program], known: Iterable[Attempt]) -> list[Attempt]:
    """For a command with no such failure: those of the earlier failures that it shows to be over."""
    found = []
    for old in known:
        is_about_a_launcher = old.culprit in old.command.split()[:1]
        if any(
            old.culprit in _words(each) and (is_about_a_launcher or each.words[:1] == [old.program])
            for each in programs
            if _HELP.isdisjoint(each.words)
        ):
            found.append(Attempt(program=old.program, culprit=old.culprit))
    return found


def stand_in(programs: list[Program], failed: Attempt) -> str:
    """The program that does what the failed one was meant to: it shares an argument, or is it without the culprit."""
    wanted = set(shell.arguments(failed.command.split()[1:])) - {"run"}
    for program in filter(_is_a_try, programs):
        is_cut_down = program.words[0] == failed.program and set(program.text.split()) < set(failed.command.split())
        is_housekeeping = program.words[0] in _HOUSEKEEPING and program.words[0] != failed.program
        if is_cut_down or (wanted.intersection(program.text.split()) and not is_housekeeping):
            return one_line(program.text, _LONGEST_SHOWN)
    return ""


def _is_a_try(program: Program) -> bool:
    """As opposed to a look around."""
    return bool(program.words) and program.words[0] not in shell.READERS and _HELP.isdisjoint(program.words)
