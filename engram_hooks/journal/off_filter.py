"""Which of a transcript's entries must not be read, because memory was off where or when they were written.

paused   Memory was off for the session itself. A turn is left out from its first such entry to its end.
tainted  A tool has named a path in another folder that is off. The model can repeat what it saw there at any later
         time, so nothing more of the session is kept.

The bookmark keeps this state from one read to the next.

To tell which folders a tool has named, every string of its input counts, at any depth and whatever the tool calls its
arguments: as a path, a file URL, a pattern, and a shell command.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from glob import iglob
from itertools import islice, product

from engram_hooks.hosts.entries import RAN, Entry, Kind, Origin
from engram_hooks.journal import shell
from engram_hooks.journal.rows import Rows
from engram_hooks.project.exclusion import Exclusion
from engram_hooks.store import pauses, projects
from engram_hooks.store.database import Database, now
from engram_hooks.store.pauses import Pause
from engram_hooks.store.sessions import Session
from engram_hooks.store.turns import Stopped

_LEFT_OUT = "[not recorded: memory was off]"
_MOST_FOLDERS = 20_000  # that one entry names. One that names more taints the session unexamined
_MOST_STARTS = 16  # of the folders that the latest calls have named

_BARE_WORD = r"""(?:\{[^\s{}"']{0,500}+\}|[^\s;&|<>()='"`,{}])++"""  # also inside quotes and here-documents
_BRACES = r"\{([^{}]*,[^{}]*)\}"
_WILDCARD = r"[*?\[]"
_BETWEEN_PATHS = r"""[\s"'`<>|;,=()\[\]{}]|(?<!\b[A-Za-z]):|\\[nt]"""  # the colon of C:/shop is part of a path
_PATH_WITH_SPACES = r"""(?<![\w./~])(?:\.\.|~)?/[^:"'`]{1,1000}+"""
_MOST_MATCHES = 20_001  # of one pattern
_LONGEST_PATH = 1000
_DEEPEST_PATTERN = 20
_MOST_OTHER_STARTS, _MOST_EXPANSIONS = 4, 500


ReachedFolders = dict[tuple[str, str], list[str]]  # the folders that a word reaches from a start


class OffFilter:
    def __init__(self, db: Database, session: Session, rows: Rows, erased_at: float) -> None:
        """The person has erased what the session did up to `erased_at`."""
        self._session, self._rows, self._erased_at = session, rows, erased_at
        self._mark = rows.bookmark
        self._exclusion = Exclusion(db)
        self._own = self._exclusion.over(projects.get(db, session.project_id), session.root)
        self._pauses = [pause for pause in self._exclusion.pauses_of(self._own) if not _is_misdated(pause, session)]
        self._pauses += pauses.of_session(db, session.id)
        self._reached: dict[tuple[str, str], list[str]] = {}
        self._starts: list[str] = []  # from which a tool's output may give its paths
        self.is_needed = not self._mark.tainted_at and self._exclusion.applies_since(self._mark.last_at)

    def is_off_now(self, folder: str) -> bool:
        return self._exclusion.off_now(None, folder) is not None

    def is_anything_off(self) -> bool:
        return self._exclusion.is_in_force(now())

    def is_erased(self, origin: Origin) -> bool:
        return 0 < origin.at <= self._erased_at

    def examine(self, entry: Entry, origin: Origin) -> None:
        """For every entry, a subagent's too. It may taint the session."""
        at = origin.at or now()
        if 0 < self._mark.tainted_at <= at or not self._exclusion.is_in_force(at):
            return
        for count, folder in enumerate(self._folders_named(entry, origin.cwd)):
            off = self._exclusion.covering(folder, at, besides=self._own)
            if off or count == _MOST_FOLDERS:
                self.taint(at)
                self._mark.tainted_by = off.name if off else ""
                return

    def taint(self, at: float) -> None:
        self._mark.tainted_at, self._mark.has_excluded = min(at, self._mark.tainted_at or at), True

    def _folders_named(self, entry: Entry, cwd: str) -> Iterable[str]:
        if entry.kind in (Kind.OUTPUT, Kind.COMMAND, Kind.NOTICE):
            yield from folders_in_output(entry.detail, cwd, self._starts)
        given = [entry.arguments, entry.path, _one_in_each_folder(entry.files or ())]
        if entry.kind is Kind.COMMAND:
            given.append(entry.text)
        elif entry.kind is Kind.REQUEST:  # the host attaches the files that a prompt names with @
            given += [word[1:] for word in entry.detail.split() if word.startswith("@")]
        is_shell = entry.kind in (Kind.COMMAND, Kind.NOTICE) or entry.text == RAN
        for folder in folders_in_input(given, cwd, is_shell, self._reached):
            yield folder
            if folder not in self._starts:
                self._starts = [*self._starts, folder][-_MOST_STARTS:]

    def excludes(self, origin: Origin) -> bool:
        """By its time alone."""
        at = origin.at or now()
        return 0 < self._mark.tainted_at <= at or pauses.cover(self._pauses, at)

    def excludes_turn(self, entry: Entry, origin: Origin) -> bool:
        """For each entry of the main conversation, in order."""
        mark = self._mark
        if entry.kind is Kind.TITLE or (mark.excluding and mark.tainted_at):
            return mark.excluding
        if entry.kind is Kind.REQUEST:
            mark.excluding = self.excludes(origin)
            mark.has_excluded |= mark.excluding
        elif self.excludes(origin):
            self._leave_out_the_rest(origin.at)
        return mark.excluding

    def excludes_title(self) -> bool:
        """A title has no time of its own, so it could name any work that was erased or left out."""
        mark = self._mark
        if self._erased_at or mark.parent or mark.has_excluded or not self._rows.turn:
            return True
        return any(pause.ended > self._session.started_at for pause in self._pauses)

    def reached_the_end(self) -> None:
        """Of the main transcript. A subagent may have tainted the session after its latest entry."""
        if self._mark.tainted_at:
            self._leave_out_the_rest(self._rows.at)

    def _leave_out_the_rest(self, at: float) -> None:
        turn = self._rows.turn
        is_under_way = turn is not None and turn.stopped in (Stopped.UNANSWERED, Stopped.MID_TURN)
        if is_under_way and not self._mark.excluding:
            self._rows.take(Entry(kind=Kind.ANSWER, text=_LEFT_OUT), at)
        self._mark.excluding = self._mark.has_excluded = True


def _is_misdated(pause: Pause, session: Session) -> bool:
    """No session is briefed while memory is off. If this one was within the pause, a fast clock dated its end."""
    return pause.ended != pauses.OPEN and pause.began < session.started_at <= session.briefed_at < pause.ended


def _one_in_each_folder(files: Sequence[str]) -> list[str]:
    return list({os.path.dirname(path): path for path in files}.values())


def folders_in_input(given: object, cwd: str, is_shell: bool, known: ReachedFolders) -> Iterator[str]:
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
    starts = list(dict.fromkeys([cwd, *islice(filter(os.path.isdir, dict.fromkeys(others)), _MOST_OTHER_STARTS)]))
    seen: set[str] = set()
    for word, start in product(dict.fromkeys([".", *filter(_may_be_a_path, words)]), starts):
        if (start, word) not in known:
            reached = (folder for path in _expansions(_without_scheme(word)) for folder in _reached(start, path))
            known[start, word] = list(dict.fromkeys(islice(reached, _MOST_MATCHES)))
        yield from (folder for folder in known[start, word] if folder not in seen)
        seen.update(known[start, word])


def folders_in_output(text: str, cwd: str, starts: list[str]) -> Iterator[str]:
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
            # As far as each wildcard, since the rest need not exist. Only folders can be off.
            parts = path.replace(os.sep, "/").split("/")[:_DEEPEST_PATTERN]
            patterns = ("/".join(parts[: n + 1]) + "/" for n, part in enumerate(parts) if re.search(_WILDCARD, part))
            matches = (match for pattern in patterns for match in iglob(pattern, root_dir=start or None))
            yield from (os.path.join(start, match) for match in matches)


def _folder_of(path: str) -> str:
    if os.path.islink(path):
        path = os.path.realpath(path)
    return path if os.path.isdir(path) else os.path.dirname(path)
