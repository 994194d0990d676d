"""The folders that a tool's input or output names, whatever the tool calls its arguments.

In an input every string counts, at any depth: as a path, a file URL, a pattern, and a shell command.
"""

import os
import re
from collections.abc import Iterator
from itertools import islice, product

from engram_hooks.journal import shell

_BARE_WORD = r"""(?:\{[^\s{}"']{0,500}+\}|[^\s;&|<>()='"`,{}])++"""  # also inside quotes and here-documents
_BRACES = r"\{([^{}]*,[^{}]*)\}"
_WILDCARD = r"[*?\[]"
_BETWEEN_PATHS = r"""[\s"'`<>|;,=()\[\]{}]|(?<!\b[A-Za-z]):|\\[nt]"""  # the colon of C:/shop is part of a path
_PATH_WITH_SPACES = r"""(?<![\w./~])(?:\.\.|~)?/[^:"'`]{1,1000}+"""
_MOST_MATCHES = 20_001  # of one pattern
_LONGEST_PATH = 1000
_DEEPEST_PATTERN = 20
_MOST_STARTS, _MOST_EXPANSIONS = 4, 500


Known = dict[tuple[str, str], list[str]]  # the folders that a word reaches from a start


def in_input(given: object, cwd: str, is_shell: bool, known: Known) -> Iterator[str]:
    """Each once. A file stands for the folder that holds it. `known` spares the disk when calls repeat their words."""
    texts = [text.replace("${HOME}", "~").replace("$HOME", "~") for text in dict.fromkeys(_strings(given))]
    programs = [program for text in texts if " " in text for program in shell.programs(text)]
    inside = [word for program in programs for word in program.words]
    inside += [word for text in texts for word in re.findall(_BARE_WORD, text)]
    if not is_shell:  # a word of prose or code is no path, even if a folder has that name
        inside = [word for word in inside if ("/" in word or os.sep in word) and _is_plainly_a_path(word, cwd)]
    words = [*texts, *(word for word in inside if word.strip("*?/"))]  # the star of `a * b` names nothing
    # A relative path can start from where a `cd` has led, or from another argument, as a search's pattern does.
    named = filter(_may_be_a_path, [*(program.folder for program in programs), *texts])
    others = (os.path.join(cwd, os.path.expanduser(each)) for each in named)
    starts = list(dict.fromkeys([cwd, *islice(filter(os.path.isdir, dict.fromkeys(others)), _MOST_STARTS)]))
    seen: set[str] = set()
    for word, start in product(dict.fromkeys([".", *filter(_may_be_a_path, words)]), starts):
        if (start, word) not in known:
            reached = (folder for path in _expansions(_without_scheme(word)) for folder in _reached(start, path))
            known[start, word] = list(dict.fromkeys(islice(reached, _MOST_MATCHES)))
        yield from (folder for folder in known[start, word] if folder not in seen)
        seen.update(known[start, word])


def in_output(text: str, cwd: str, starts: list[str]) -> Iterator[str]:
    """Those that hold a path which the text names. So `ls ..` names none of the folders that it lists.

    A relative path is from `cwd`. If nothing is there, it can be from any of `starts`, as after `cd ..`.
    """
    examples = {
        os.path.dirname(path): path for line in text.replace(os.sep, "/").splitlines() for path in _paths(line, cwd)
    }
    for folder, path in examples.items():
        if folder and _may_be_a_path(folder):
            yield os.path.join(cwd, os.path.expanduser(folder))
            if not (os.path.isabs(folder) or os.path.lexists(os.path.join(cwd, path))):
                yield from filter(os.path.isdir, (os.path.join(start, folder) for start in starts))


def _paths(line: str, cwd: str) -> list[str]:
    if "/" not in line:
        return []
    opening, colon, rest = line.strip().partition(":")  # as grep prints a path
    if colon and not rest:  # as `ls -R` prints a folder, above its entries
        opening += "/."
    within = [*re.split(_BETWEEN_PATHS, line), *re.findall(_PATH_WITH_SPACES, line)]
    found = [opening, *(path for path in within if "/" in path and _is_plainly_a_path(path, cwd))]
    return [path.rstrip("/ ") for path in found if "/" in path and _may_be_a_path(path)]


def _is_plainly_a_path(word: str, cwd: str) -> bool:
    """Inside prose or code. `../client/api` in an import is from its own file, and then names nothing from here."""
    return _may_be_a_path(word) and (not word.startswith("..") or os.path.lexists(os.path.join(cwd, word)))


def _strings(given: object) -> Iterator[str]:
    waiting = [given]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            waiting += [*value, *value.values()]
        elif isinstance(value, list):
            waiting += value


def _may_be_a_path(word: str) -> bool:
    return 0 < len(word) <= _LONGEST_PATH and word.isprintable()


def _without_scheme(word: str) -> str:
    if not word.startswith("file:"):
        return word
    from urllib.parse import unquote

    path = "/" + unquote(word).removeprefix("file:").removeprefix("//localhost").replace("\0", "").lstrip("/")
    return path[1:] if path[2:3] == ":" else path  # /C:/shop


def _expansions(word: str) -> list[str]:
    """`../{a,b}/x` is two paths."""
    found: list[str] = []
    waiting = [word]
    while waiting and len(found) < _MOST_EXPANSIONS:
        each = waiting.pop()
        if "{" in each and (braces := re.search(_BRACES, each)):
            waiting += [each[: braces.start()] + choice + each[braces.end() :] for choice in braces[1].split(",")]
        else:
            found.append(each)
    return found


def _reached(start: str, path: str) -> Iterator[str]:
    path = os.path.expanduser(path)
    if os.path.isabs(whole := os.path.join(start, path)):
        yield _folder_of(whole)
        if re.search(_WILDCARD, path):
            from glob import iglob

            # As far as each wildcard, since the rest need not exist. Only folders can be off.
            parts = path.replace(os.sep, "/").split("/")[:_DEEPEST_PATTERN]
            patterns = ("/".join(parts[: n + 1]) + "/" for n, part in enumerate(parts) if re.search(_WILDCARD, part))
            matches = (match for pattern in patterns for match in iglob(pattern, root_dir=start or None))
            yield from (os.path.join(start, match) for match in matches)


def _folder_of(path: str) -> str:
    if os.path.islink(path):
        path = os.path.realpath(path)
    return path if os.path.isdir(path) else os.path.dirname(path)
