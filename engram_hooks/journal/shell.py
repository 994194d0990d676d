"""Splitting a shell command into the programs that it runs, and finding the commits that it made.

This is a reader of common forms, not a shell.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from engram_hooks.store.facts import Commit

_MOST_READ = 20_000
_TOKEN = (
    r"(?s)(?P<operator>\d?>&[\d-]|&>>?|\d?>>?|<<?<?-?|&&|\|\||\|&?|[;&()\n])|#[^\n]*+"
    r"""|(?P<word>(?:"(?:\\.|[^"\\])*+"|'[^']*+'|\\.|[^\s"'\\;&|<>()])++)"""
)
_KEYWORDS = ("if", "then", "else", "elif", "while", "until", "do", "done", "fi", "!", "{", "}")
# These run the program that is named after them and their options.
_LAUNCHERS = (
    "sudo", "env", "time", "timeout", "nice", "nohup", "command", "exec", "xargs", "xvfb-run", "npx", "bunx", "uvx",
    "uv run", "poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pipx run", "bundle exec", "pnpm exec",
    "pnpm dlx", "npm exec", "yarn exec", "yarn dlx", "mise exec", "python -m", "coverage run",
)  # fmt: skip
READERS = frozenset(
    """ls ll cat bat head tail less wc grep egrep rg ag fd tree pwd echo printf which type whoami date stat file du df
    diff cmp sort uniq cut tr jq column nl od xxd basename dirname realpath readlink test [ [[ true false sleep ps pgrep
    kill pkill lsof uname printenv export set source for mkdir gh sed awk find""".split()  # noqa: SIM905
)
_OPTIONS_WITH_VALUES = ("--with", "--python", "--extra", "--group", "--project", "--directory", "--package", "-p", "-u")

_ANNOUNCED = r"(?m)^\[[^\n\]]{1,200} ([0-9a-f]{7,64})\] (.*)"
_IN_A_HEREDOC = r"commit [^\n]{0,200}?<<[^\n]{1,40}\n\s{0,20}(.+)"
_COMMITTING = ("commit", "cherry-pick", "revert")
_NOT_MADE = ("nothing to commit", "no changes added to commit", "nothing added to commit", "fatal: ")


class Program(NamedTuple):
    """One simple command."""

    words: list[str]  # unquoted, from the program's bare name on
    text: str  # as written, without its redirections
    writes: list[str]  # the files that its output is sent to
    folder: str  # where earlier `cd`s have led, from where the command began
    joiner: str  # what follows it: "&&", "||", "|", ";" or "&"


def programs(command: str) -> list[Program]:
    found: list[Program] = []
    words: list[str] = []
    writes: list[str] = []
    outer_folders: list[str] = []  # a `cd` ends with its subshell
    folder = redirection = ""
    for token in re.finditer(_TOKEN, _without_heredocs(command).replace("\\\n", " ")[:_MOST_READ] + "\n"):
        word, operator = token["word"], token["operator"]
        if word and redirection:
            if redirection.endswith(">"):
                writes.append(_unquoted(word))
            redirection = ""
        elif word:
            words.append(word)
        elif operator and ("<" in operator or ">" in operator):
            redirection = "" if ">&" in operator else operator
        elif operator and (words or writes):
            own = _own_words([_unquoted(word) for word in words])
            joiner = operator.replace("|&", "|") if operator[0] in "&|" else ";"
            if own[:1] == ["cd"]:
                folder = resolved(folder, own[-1])
            elif own or writes:
                found.append(Program(words=own, text=" ".join(words), writes=writes, folder=folder, joiner=joiner))
            words, writes = [], []
        elif operator in ("|", "&&", "||") and found and found[-1].joiner == ";":  # after a closing parenthesis
            found[-1] = found[-1]._replace(joiner=operator)
        if operator == "(":
            outer_folders.append(folder)
        elif operator == ")" and outer_folders:
            folder = outer_folders.pop()
    return found


def resolved(folder: str, path: str) -> str:
    if path.startswith(("/", "~", "$")) or path[1:3] in (":/", ":\\") or not folder:
        return path
    return f"{folder}/{path}"


def arguments(words: list[str]) -> list[str]:
    return [word for word in words if not word.startswith("-")]


def git_words(program: Program) -> list[str]:
    """For git, the words from its subcommand on."""
    if program.words[:1] != ["git"]:
        return []
    words = program.words[1:]
    while words and words[0].startswith("-"):
        words = words[2:] if words[0] in ("-C", "-c") else words[1:]
    return words


def _without_heredocs(command: str) -> str:
    if "<<" not in command:
        return command
    kept, closing = [], ""
    for line in command.split("\n"):
        if not closing:
            kept.append(line)
            if opening := re.search(r"""(?<!<)<<-? ?['"\\]?([A-Za-z_]\w{0,40})""", line):
                closing = opening[1]
        elif line.strip() == closing:
            closing = ""
    return "\n".join(kept)


def _unquoted(word: str) -> str:
    if "'" in word and '"' in word:  # one kind may be inside the other
        return re.sub(r""""([^"]*+)"|'([^']*+)'""", r"\1\2", word).replace("\\ ", " ")
    return word.replace('"', "").replace("'", "").replace("\\ ", " ")


def _own_words(words: list[str]) -> list[str]:
    """Without keywords, assignments and launchers."""
    start = 0
    while start < len(words):
        name = _bare(words[start])
        if name in _KEYWORDS or "=" in words[start] or words[start][:1].isdigit():
            start += 1
        elif words[start].startswith("-"):
            start += 2 if words[start] in _OPTIONS_WITH_VALUES else 1
        elif " ".join([name, *words[start + 1 : start + 2]]) in _LAUNCHERS:
            start += 2
        elif name in _LAUNCHERS:
            start += 1
        else:
            return [name, *words[start + 1 :]]
    return []


def _bare(path: str) -> str:
    name = path.replace("\\", "/").rpartition("/")[2].removesuffix(".exe").removesuffix(".cmd")
    if name.rstrip("0123456789.") in ("python", "py"):
        return "python"
    return name


def commits_made(command: str, programs: list[Program], output: str, failed: bool) -> list[Commit]:
    calls = {words[0]: words for words in map(git_words, programs) if words}
    if not calls.keys() & {*_COMMITTING, "merge"}:
        return []
    if announced := re.findall(_ANNOUNCED, output):
        return [Commit(hash=hash[:7], subject=subject) for hash, subject in announced]
    if "merge" in calls and "Merge made by" in output:
        return [Commit(subject=_commit_message(calls["merge"]) or " ".join(arguments(calls["merge"])))]
    # `git commit -q` prints nothing, so the subject comes from the command.
    if "commit" not in calls or failed or "--dry-run" in calls["commit"] or any(sign in output for sign in _NOT_MADE):
        return []
    subject = _commit_message(calls["commit"])
    if (not subject or subject.startswith("$(")) and (heredoc := re.search(_IN_A_HEREDOC, command)):
        subject = heredoc[1]
    return [Commit(subject=subject)] if subject else []


def only_merges(programs: list[Program]) -> bool:
    return {words[0] for words in map(git_words, programs) if words}.isdisjoint(_COMMITTING)


def amends(programs: list[Program]) -> bool:
    return any("--amend" in git_words(program) for program in programs)


def _commit_message(words: list[str]) -> str:
    for option, value in pairwise(words):
        if option == "--message" or re.fullmatch(r"-[a-z]{0,4}m", option):
            return value.strip().partition("\n")[0]
    return ""
