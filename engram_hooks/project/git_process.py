"""Running git so that it writes nothing, fetches nothing, and answers alike whatever the person has set.

Only commands that never take a lock belong here. `git diff` and `git stash show` are not among them: the first
rewrites the index even under `--no-optional-locks`. Callers use plumbing where there is some, since that ignores the
settings for display, and `-z`, which turns quoting off.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

# Seconds for all the calls of one hook, tool call or command.
WHILE_THE_PERSON_WAITS = 1.0
IN_THE_BACKGROUND = 4.0
_LONGEST_CALL = 10.0

_SETTINGS = (
    "core.fsmonitor=",  # it would start a daemon, or run the person's program
    "log.showSignature=false",
    "log.follow=false",
    "log.showRoot=true",
    "color.ui=never",
    "i18n.logOutputEncoding=UTF-8",
    "diff.relative=false",
    "grep.patternType=basic",
    "filter.lfs.process=",  # Git LFS writes under .git while it compares a file
    "filter.lfs.clean=",
    "filter.lfs.required=false",
)
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH")  # containers pass `safe.directory` by the first
_OWN_VARIABLES = {
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # for a git that is too old for the variable above
    "GIT_TRACE2": "0",
    "GIT_TRACE2_EVENT": "0",
    "GIT_TRACE2_PERF": "0",
}


class GitResult(NamedTuple):
    status: int | None  # None if git is missing, or took too long
    output: str = ""
    error: str = ""
    raw: bytes = b""  # the output as it came


class _Allowance:
    seconds_left = float("inf")


@contextmanager
def allowance(seconds: float) -> Iterator[None]:
    """All calls to git inside share these seconds, so that a hung git is waited for once."""
    outer, _Allowance.seconds_left = _Allowance.seconds_left, seconds
    try:
        yield
    finally:
        _Allowance.seconds_left = outer


def can_wait_long() -> bool:
    return _Allowance.seconds_left > WHILE_THE_PERSON_WAITS


def output(root: str, *arguments: str, given: str = "") -> str | None:
    """None if git fails, is missing, or takes too long. `given` is its standard input."""
    reply = run(root, "--literal-pathspecs", *arguments, given=given)
    if reply.status != 0:
        return None
    return reply.output


def run(root: str, *arguments: str, given: str = "") -> GitResult:
    seconds = min(_LONGEST_CALL, _Allowance.seconds_left)
    if seconds <= 0:
        return GitResult(status=None)
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    began = time.monotonic()
    try:
        return _run(["git", "--no-pager", *settings, "-C", root, *arguments], os.fsencode(given), seconds)
    except (OSError, ValueError):
        return GitResult(status=None)
    finally:
        _Allowance.seconds_left -= time.monotonic() - began


def _run(command: list[str], given: bytes, seconds: float) -> GitResult:
    from subprocess import PIPE, Popen, TimeoutExpired

    class Git(Popen[bytes]):
        def wait(self, timeout: float | None = None) -> int:
            """Git has closed its output by now. With a timeout this would poll, and sleep between tries."""
            return super().wait()

    with Git(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=_environment()) as git:
        try:
            printed, error = git.communicate(given, timeout=seconds)
        except TimeoutExpired:
            git.kill()
            return GitResult(status=None)
    return GitResult(status=git.returncode, output=_text(printed), error=_text(error), raw=printed)


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape").rstrip("\n")


def _environment() -> dict[str, str]:
    """Without `GIT_DIR` and its kin, which would point git at another repository or index."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
    }
    return kept | _OWN_VARIABLES
