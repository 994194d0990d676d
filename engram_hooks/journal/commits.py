"""The commits that a shell command made."""

import re
from itertools import pairwise

from engram_hooks.journal import shell
from engram_hooks.journal.shell import Program
from engram_hooks.protocol.journal import Commit

_ANNOUNCED = r"(?m)^\[[^\n\]]{1,200} ([0-9a-f]{7,64})\] (.*)"
_IN_A_HEREDOC = r"commit [^\n]{0,200}?<<[^\n]{1,40}\n\s{0,20}(.+)"
_COMMITTING = ("commit", "cherry-pick", "revert")
_NOT_MADE = ("nothing to commit", "no changes added to commit", "nothing added to commit", "fatal: ")


def made(command: str, programs: list[Program], output: str, failed: bool) -> list[Commit]:
    calls = {words[0]: words for words in map(shell.git_words, programs) if words}
    if not calls.keys() & {*_COMMITTING, "merge"}:
        return []
    if announced := re.findall(_ANNOUNCED, output):
        return [Commit(hash=hash[:7], subject=subject) for hash, subject in announced]
    if "merge" in calls and "Merge made by" in output:
        return [Commit(subject=_message(calls["merge"]) or " ".join(shell.arguments(calls["merge"])))]
    # `git commit -q` prints nothing, so the subject comes from the command.
    if "commit" not in calls or failed or "--dry-run" in calls["commit"] or any(sign in output for sign in _NOT_MADE):
        return []
    subject = _message(calls["commit"])
    if (not subject or subject.startswith("$(")) and (heredoc := re.search(_IN_A_HEREDOC, command)):
        subject = heredoc[1]
    return [Commit(subject=subject)] if subject else []


def only_merges(programs: list[Program]) -> bool:
    return {words[0] for words in map(shell.git_words, programs) if words}.isdisjoint(_COMMITTING)


def amends(programs: list[Program]) -> bool:
    return any("--amend" in shell.git_words(program) for program in programs)


def _message(words: list[str]) -> str:
    for option, value in pairwise(words):
        if option == "--message" or re.fullmatch(r"-[a-z]{0,4}m", option):
            return value.strip().partition("\n")[0]
    return ""
