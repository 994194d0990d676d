"""The questions that are put to git. Each answers None for "unknown", which never means "nothing has changed".

Paths are from the top of the work tree. Git's times are whole seconds.
"""

import os
from collections.abc import Sequence
from functools import cached_property
from io import BytesIO
from typing import NamedTuple

from engram_hooks.project import git
from engram_hooks.project.git import Checkout
from engram_hooks.text.strings import printable

_STATUS_WIDTH = len("?? ")
_MOST_COMMITS = 300
_MOST_STASHES = 30
_RAW = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--root")
_HEADER = "%H %at %P"
_DEFAULT_BRANCHES = ("main", "master", "trunk", "develop")
_LOG_FILES = ("logs/HEAD", "reftable/tables.list")  # their times give a move its fraction of a second
_STASH_LOGS = ("logs/refs/stash", "reftable")  # with neither there is no stash, and git need not run
_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/"


class Snapshot(NamedTuple):
    """A commit or a stash."""

    hash: str
    at: int  # when it was authored, which a rebase leaves as it is
    parents: list[str]
    blobs: dict[str, str]  # for each path that it changed, the id of the new content


class HeadMove(NamedTuple):
    at: float
    changed_commit: bool  # a new branch and a stash are logged as moves too


class Branches(NamedTuple):
    """By name, in printable form."""

    tips: dict[str, str]  # of the local branch, or else of a remote's
    refs: dict[str, str]
    default: str
    default_tips: list[str]  # the local and the remote's, since either can be ahead


class GitQueries:
    """For one work tree at one moment: a question with no arguments is asked once."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout

    def _ask(self, *arguments: str, given: str = "") -> str | None:
        if not self.checkout.git_dir:
            return None
        return git.output(self.checkout.root, *arguments, given=given)

    def _lines(self, *arguments: str, given: str = "") -> list[str] | None:
        answer = self._ask(*arguments, given=given)
        if answer is None:
            return None
        return list(filter(None, answer.split("\n")))

    @cached_property
    def uncommitted(self) -> dict[str, bool] | None:
        """Each path, and whether it is a file that git knows and that was merely modified."""
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
        answer = self._ask("status", *options)
        if answer is None:
            return None
        files = (item for item in answer.split("\0") if item and not item.endswith("/"))  # a folder is a repository
        return {item[_STATUS_WIDTH:]: item[:_STATUS_WIDTH].strip() in ("M", "MM") for item in files}

    @cached_property
    def stashes(self) -> list[Snapshot] | None:
        """Newest first, each with its untracked files. All of a repository's worktrees share them."""
        if not any(os.path.exists(os.path.join(self.checkout.common_dir, name)) for name in _STASH_LOGS):
            return []
        listed = self._lines("rev-list", "-g", f"-{_MOST_STASHES}", "--parents", "--ignore-missing", "refs/stash", "--")
        if listed is None:
            return None
        entries = [line.split() for line in listed]
        untracked = {hash: parents[2] for hash, *parents in entries if len(parents) > 2}
        # With one parent named, git compares a stash with the commit that it was made on.
        found = self._snapshots([*(" ".join(entry[:2]) for entry in entries), *untracked.values()])
        if found is None:
            return None
        by_hash = {each.hash: each for each in found}
        for hash, theirs in untracked.items():
            by_hash[hash].blobs.update(by_hash[theirs].blobs)
        return [by_hash[entry[0]] for entry in entries]

    def commits_since(self, moment: float, paths: Sequence[str] = ()) -> list[Snapshot] | None:
        """As `commits_written_since`, without those that were only amended or rebased since."""
        found = self.commits_written_since(moment, paths, known="")
        return None if found is None else [commit for commit in found if commit.at >= int(moment)]

    def commits_written_since(self, moment: float, paths: Sequence[str], known: str) -> list[Snapshot] | None:
        """On any branch, newest first. With `paths`, those that touched one of them.

        `known` is a commit that existed at that moment. It settles which came first within a second.
        """
        hashes = self._history("rev-list", moment, paths, known)
        return None if hashes is None else self._snapshots(hashes)

    def subjects_since(self, moment: float, paths: Sequence[str], known: str) -> list[str] | None:
        """Of the commits that touched one of `paths` since then, newest first. Amending or rebasing does not count."""
        lines = self._history("log", moment, paths, known, "--format=%at %s")
        if lines is None:
            return None
        commits = (line.partition(" ") for line in lines)
        return [subject for at, _, subject in commits if at.isdecimal() and float(at) >= int(moment)]

    def _history(self, command: str, moment: float, paths: Sequence[str], known: str, *more: str) -> list[str] | None:
        revisions = ["HEAD"]
        if known.isalnum():
            revisions.append(f"^{known}")
        options = (f"-{_MOST_COMMITS}", f"--max-age={int(moment)}", "--no-merges", "--full-history", "--ignore-missing")
        given = "".join(f"{line}\n" for line in [*revisions, "--", *paths] if "\n" not in line)
        return self._lines(command, *options, *more, "--branches", "--stdin", given=given)

    @cached_property
    def unpushed(self) -> list[str] | None:
        """The latest commits that no remote has. Empty if the repository has nothing from any remote."""
        if not self._lines("for-each-ref", "--count=1", _REMOTE):
            return []
        return self._lines("rev-list", f"-{_MOST_COMMITS}", "--branches", "--not", "--remotes", "--")

    def blob_at(self, commit: str, path: str) -> str | None:
        return self._ask("rev-parse", "-q", "--verify", "--end-of-options", f"{commit}:{path}")

    def _snapshots(self, revisions: list[str]) -> list[Snapshot] | None:
        if not revisions:
            return []
        given = "".join(f"{line}\n" for line in revisions)
        answer = self._ask("diff-tree", "--stdin", "--always", f"--format={_HEADER}", *_RAW, given=given)
        if answer is None:
            return None
        return parse_snapshots(answer)

    def contents_of(self, blobs: list[str]) -> dict[str, bytes]:
        """Without those that git does not have, such as the null id of a deleted file."""
        if not blobs:
            return {}
        reply = git.run(self.checkout.root, "cat-file", "--batch", given="\n".join(blobs) + "\n")
        found, answer = {}, BytesIO(reply.raw if reply.status == 0 else b"")
        for blob in blobs:
            size = answer.readline().rpartition(b" ")[2].strip()  # or "missing"
            if size.isdigit():
                found[blob] = answer.read(int(size) + 1)[:-1]
        return found

    def count_commits(self, span: str, most: int) -> int | None:
        """In a range such as `a..b`."""
        found = self._lines("rev-list", f"-{most}", "--end-of-options", span, "--")
        return None if found is None else len(found)

    @cached_property
    def last_move(self) -> HeadMove | None:
        """Of HEAD, in this work tree."""
        moves = self._lines("log", "-g", "-2", "--date=unix", "--format=%H %gd", "HEAD", "--")
        if not moves:
            return None
        hashes = [line.partition(" ")[0] for line in moves]
        at = float(moves[0].rpartition("{")[2].rstrip("}"))
        for log in (os.path.join(self.checkout.git_dir, name) for name in _LOG_FILES):
            if os.path.isfile(log) and int(os.path.getmtime(log)) == at:
                at = os.path.getmtime(log)
        return HeadMove(at=at, changed_commit=hashes[:1] != hashes[1:])

    @cached_property
    def branches(self) -> Branches | None:
        listed = self._lines("for-each-ref", "--format=%(objectname) %(refname) %(symref)", _LOCAL, _REMOTE)
        if listed is None:
            return None
        tips: dict[str, str] = {}
        refs: dict[str, str] = {}
        default, rows = "", [line.split(" ") for line in listed]
        for tip, ref, target in rows:  # the local ones come first
            if ref == f"{_REMOTE}origin/HEAD":
                default = _branch_name(target)
            elif not target:
                tips.setdefault(_branch_name(ref), tip)
                refs.setdefault(_branch_name(ref), ref)
        default = default or next((name for name in _DEFAULT_BRANCHES if name in tips), "")
        default_tips = dict.fromkeys(tip for tip, ref, _ in rows if _branch_name(ref) == default)
        return Branches(tips=tips, refs=refs, default=default, default_tips=list(default_tips))

    @cached_property
    def renames(self) -> dict[str, str] | None:
        """For each former name of a local branch, its name now."""
        moves = self._lines("log", "-g", "--branches", "--grep-reflog=^Branch: renamed ", "--format=%gD %gs", "--")
        if moves is None:
            return None
        found = (move.split(" ") for move in moves)  # NAME@{N} Branch: renamed OLD to NEW
        return {
            _branch_name(words[3]): printable(words[0].rpartition("@")[0].removeprefix(_LOCAL))
            for words in found
            if len(words) > 3
        }

    def has_known_branch(self, branch: str) -> bool | None:
        """Whether the repository has this branch, or has merged it."""
        if self.branches is None:
            return None
        if branch in self.branches.tips:
            return True
        moves = self._lines("log", "-g", "--format=%gs", "--ignore-missing", "HEAD", "--")
        return None if moves is None else any(move.startswith(f"merge {branch}:") for move in moves)

    def is_merged(self, branch: str) -> bool | None:
        """Whether it had commits of its own, and the default branch now has their change, squashed or not."""
        known = self.branches
        if known is None or branch not in known.tips:
            return None
        answers = []
        for default_tip in known.default_tips:
            answers.append(self._is_merged_into(default_tip, known.tips[branch], known.refs[branch]))
            if answers[-1]:
                return True
        return None if None in answers else False

    def _is_merged_into(self, default_tip: str, tip: str, ref: str) -> bool | None:
        base = self._ask("merge-base", default_tip, tip)
        if base is None:
            return None
        if base == tip:
            return self._had_commits(default_tip, tip, ref)
        if base == default_tip:
            return False
        return self._has_the_change(default_tip, base, tip)

    def _had_commits(self, default_tip: str, tip: str, ref: str) -> bool | None:
        """For a branch that the default branch contains, as it does one that was only just made."""
        moves = self._lines("log", "-g", "--format=%gs", ref, "--")
        if moves and any(move.startswith(("commit", "cherry-pick", "am:", "revert")) for move in moves):
            return True
        mainline = self._lines("rev-list", "--first-parent", "--parents", default_tip, f"^{tip}", "--")
        if mainline is None:
            return None
        return bool(mainline) and mainline[-1].split()[1:2] != [tip]  # it came in from the side, by a merge commit

    def _has_the_change(self, default_tip: str, base: str, tip: str) -> bool | None:
        """By the lines added and removed, since a squash has new hashes and may sit among other changes."""
        names = self._ask("diff-tree", "-r", "-z", "--name-only", "--no-renames", base, tip)
        if not names:
            return None if names is None else False
        paths = "".join(f"{path}\n" for path in names.split("\0") if path and "\n" not in path)
        options = (f"-{_MOST_COMMITS}", "--no-merges", "--stdin")
        hashes = self._lines("rev-list", *options, given=f"{default_tip}\n^{tip}\n--\n{paths}")
        if not hashes:
            return None if hashes is None else False
        patch = ("diff-tree", "-r", "-p", "-U0", "--no-renames", "--full-index")
        ours = self._ask(*patch, base, tip)
        theirs = self._ask(*patch, "--stdin", given="".join(f"{hash}\n" for hash in hashes))
        if ours is None or theirs is None:
            return None
        return changed_lines(ours) <= changed_lines(theirs)

    def ignores(self, path: str) -> bool | None:
        status = git.run(self.checkout.root, "check-ignore", "-q", "--", os.path.realpath(path)).status
        return {0: True, 1: False, None: None}.get(status)

    def refusal(self) -> str:
        """Why git gives no answers here. Empty if it does."""
        reply = git.run(self.checkout.root, "status", "--porcelain", "--ignore-submodules")
        if reply.status is None:
            return "git is not on PATH, or `git status` takes too long"
        if reply.status:
            return reply.error.partition("\n")[0] or "`git status` fails"
        return ""


def _branch_name(ref: str) -> str:
    if ref.startswith(_LOCAL):
        return printable(ref.removeprefix(_LOCAL))
    return printable(ref.removeprefix(_REMOTE).partition("/")[2])


def parse_snapshots(answer: str) -> list[Snapshot] | None:
    """Of `git diff-tree -z --raw`: a header for each commit, and then a line and a path for each change."""
    found: list[Snapshot] = []
    items = iter(answer.split("\0"))
    for item in items:
        words = item.split()
        if len(words) == 5 and words[0].startswith(":") and found:
            found[-1].blobs[next(items, "")] = words[3]
        elif len(words) >= 2 and words[1].isascii() and words[1].isdigit():
            found.append(Snapshot(hash=words[0], at=int(words[1][:20]), parents=words[2:], blobs={}))
        elif words:
            return None
    return found


def changed_lines(patch: str) -> set[tuple[str, str]]:
    """Each file with each line that it gains or loses. A binary file has its new content's id for a line."""
    found: set[tuple[str, str]] = set()
    file, blob = "", ""
    for line in patch.split("\n"):
        if line.startswith("diff --git "):
            file = line
            found.add((file, ""))
        elif line.startswith("index "):
            blob = line.partition("..")[2]
        elif line.startswith("Binary files "):
            found.add((file, blob))
        elif line.startswith(("+", "-")) and not line.startswith(("+++ ", "--- ")):
            found.add((file, line))
    return found
