"""What git says, at the moment of reading, about the files that sessions edited and the branches that they were on."""

import os
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from engram_hooks.project import drift, fingerprints, git
from engram_hooks.project.git import Checkout
from engram_hooks.project.git_queries import GitQueries, Snapshot
from engram_hooks.store import edits, facts, projects
from engram_hooks.store.database import Database
from engram_hooks.store.edits import Edit
from engram_hooks.store.facts import Commit, FactKind
from engram_hooks.store.memories import Memory
from engram_hooks.store.projects import Project
from engram_hooks.text.strings import printable

_MOST_EDITORS = 40  # the latest sessions that edited anything
_MOST_UNSEEN = 6  # of those, in one folder that git cannot see into
_MOST_ASKED_ABOUT = 20  # sessions whose files have changed since. After that many, the changes are the person's
_MOST_COMPARED = 200  # new files, when one of them may be a renamed one
_MOST_SUBJECTS = 3
_GIT_TICK = 1  # second


class EditState(StrEnum):
    """Of an edit that is not known to be committed. The values are shown, as why a thread is open."""

    UNCOMMITTED = "uncommitted changes"
    STASHED = "stashed changes"
    UNKNOWN = "possibly uncommitted changes, since git did not answer"
    UNSEEN = "changes that git cannot see"  # in a plain folder, or in a work tree that is gone
    OUTDATED_STASH = "a stash whose files have been committed since"


class BranchState(StrEnum):
    LIVE = ""  # or unknown
    MERGED = "merged"
    GONE = "merged or deleted"


class PendingEdit(NamedTuple):
    edit: Edit
    edit_state: EditState


class GitState:
    def __init__(self, db: Database, project: Project, checkout: Checkout) -> None:
        self._db, self._project, self.here = db, project, GitQueries(checkout)
        self.is_incomplete = False  # git did not answer, so `pending_edits` may lack some
        self._branches: dict[str, BranchState] = {}
        self._drifts: dict[int, dict[str, str]] = {}

    @cached_property
    def last_edits(self) -> list[Edit]:
        """The last edit of each of the latest sessions that made any, newest first."""
        return edits.last_of_each_session(self._db, self._project.id, _MOST_EDITORS)

    @cached_property
    def pending_edits(self) -> dict[int, list[PendingEdit]]:
        """By the id of the record of the session that they belong to."""
        here = self.here.checkout
        found: list[PendingEdit] = []
        repositories = []
        for root in sorted(edits.roots(self._db, self._project.id), key=lambda root: root != here.root):
            queries = self._queries_for(root)
            if not (os.path.isdir(root) and queries):
                found += self._unseen(root)
            if queries:
                found += self._uncommitted(root, queries)
                repositories.append((root, queries))
        found += self._stashed(repositories)
        by_record: dict[int, dict[tuple[str, str], PendingEdit]] = {}
        for each in sorted(found, key=lambda each: list(EditState).index(each.edit_state)):
            by_record.setdefault(each.edit.memory_id, {}).setdefault((each.edit.root, each.edit.path), each)
        return {id: list(own.values()) for id, own in by_record.items()}

    @cached_property
    def _folders(self) -> list[str]:
        return projects.folders(self._db, self._project.parent_id or self._project.id)

    def _queries_for(self, root: str) -> GitQueries | None:
        """Edits made before the project's folder was renamed, or on another machine, are looked for here."""
        if not os.path.isdir(root):
            return self.here if printable(root) in self._folders and self.here.checkout.git_dir else None
        checkout = git.discover(root)
        if not checkout.git_dir or checkout.root != root:
            return None
        return self.here if checkout == self.here.checkout else GitQueries(checkout)

    def _uncommitted(self, root: str, queries: GitQueries) -> list[PendingEdit]:
        """Each dirty path belongs to the last session that edited it, unless a commit has come between."""
        if queries.uncommitted is None:
            self.is_incomplete = True
            newest = [last for last in self.last_edits if last.root == root][:1]
            return [
                PendingEdit(edit=edit, edit_state=EditState.UNKNOWN)
                for last in newest
                for edit in self._not_seen_committed(last)
            ]
        dirty = {printable(path): path for path in _with_folders(queries.uncommitted)}
        known = edits.last_of(self._db, self._project.id, root, dirty, before=float("inf"))
        new = [path for path, is_modified in queries.uncommitted.items() if not is_modified]
        renamed = self._renamed(root, queries, sorted(set(new) - {dirty[edit.path] for edit in known}))
        left, changed = [PendingEdit(edit=edit, edit_state=EditState.UNCOMMITTED) for edit in renamed.values()], []
        for edit in (edit for edit in known if edit.path not in renamed):
            path = os.path.join(queries.checkout.root, dirty[edit.path])
            if not edit.path.endswith("/") and fingerprints.is_as_left(path, edit.at, edit.fingerprint):
                left.append(PendingEdit(edit=edit, edit_state=EditState.UNCOMMITTED))
            else:
                changed.append(edit)
        for edit, commits in _with_later_commits(changed, queries):
            if not commits:
                left.append(
                    PendingEdit(edit=edit, edit_state=EditState.UNKNOWN if commits is None else EditState.UNCOMMITTED)
                )
        return left

    def _renamed(self, root: str, queries: GitQueries, new_paths: list[str]) -> dict[str, Edit]:
        """By its old path, each uncommitted edit whose file is gone, and whose checksum one of these files has."""
        here = queries.checkout.root
        latest = [last for last in self.last_edits if last.root == root][:_MOST_ASKED_ABOUT] if new_paths else []
        paths = {edit.path for last in latest for edit in edits.of_record(self._db, last.memory_id, _MOST_COMPARED)}
        gone = [path for path in paths if not os.path.lexists(os.path.join(here, path))]
        if not gone:
            return {}
        by_checksum = {fingerprints.of_file(os.path.join(here, path)): path for path in new_paths[:_MOST_COMPARED]}
        last = edits.last_of(self._db, self._project.id, root, gone, before=float("inf"))
        found = [edit for edit in last if edit.fingerprint.strip("0") and edit.fingerprint in by_checksum]  # not empty
        uncommitted = (edit for edit, commits in _with_later_commits(found, queries) if not commits)
        return {edit.path: edit._replace(path=printable(by_checksum[edit.fingerprint])) for edit in uncommitted}

    def _stashed(self, repositories: list[tuple[str, GitQueries]]) -> list[PendingEdit]:
        """A stashed edit is over if it was committed before the stash was made, or the stash's content was since."""
        found = []
        for common_dir in dict.fromkeys(queries.checkout.common_dir for _, queries in repositories):
            trees = {root: queries for root, queries in repositories if queries.checkout.common_dir == common_dir}
            queries = next(iter(trees.values()))
            self.is_incomplete |= queries.stashes is None
            for stash in queries.stashes or ():
                blobs = {printable(path): blob for path, blob in stash.blobs.items()}
                for edit, commits in _with_later_commits(self._last_before(stash, list(trees)), queries):
                    if not any(_ends(commit, stash, edit.path, blobs.get(edit.path)) for commit in commits or ()):
                        found.append(
                            PendingEdit(
                                edit=edit, edit_state=EditState.OUTDATED_STASH if commits else EditState.STASHED
                            )
                        )
        return found

    def _last_before(self, stash: Snapshot, roots: list[str]) -> list[Edit]:
        """A stash does not say which work tree it was made in."""
        paths, before = [printable(path) for path in _with_folders(stash.blobs)], stash.at + _GIT_TICK
        found = (edit for root in roots for edit in edits.last_of(self._db, self._project.id, root, paths, before))
        return list({edit.path: edit for edit in sorted(found, key=lambda edit: edit.at)}.values())

    def _unseen(self, root: str) -> list[PendingEdit]:
        """The latest sessions' edits there, short of those that are known to be committed."""
        latest = [last for last in self.last_edits if last.root == root][:_MOST_UNSEEN]
        found = [edit for last in latest for edit in self._not_seen_committed(last)]
        if not os.path.isdir(root) and self.here.checkout.git_dir:
            found = [edit for edit, commits in _with_later_commits(found, self.here) if not commits]
        return [PendingEdit(edit=edit, edit_state=EditState.UNSEEN) for edit in found]

    def _not_seen_committed(self, last: Edit) -> list[Edit]:
        """The session's edits after the last commit in its transcript, where no later session has edited the file."""
        committed_at = facts.last_at(self._db, last.memory_id, [FactKind.COMMIT])
        paths = {edit.path for edit in edits.of_record(self._db, last.memory_id)}
        found = edits.last_of(self._db, self._project.id, last.root, paths, before=float("inf"))
        return [edit for edit in found if edit.memory_id == last.memory_id and edit.at > committed_at]

    def name_now(self, branch: str) -> str:
        """Another name if the branch has been renamed."""
        if branch in git.TRUNKS or self.here.branches is None or branch in self.here.branches.tips:
            return branch
        return (self.here.renames or {}).get(branch, branch)

    def of_branch(self, branch: str) -> BranchState:
        if branch not in self._branches:
            self._branches[branch] = self._ask_about(branch)
        return self._branches[branch]

    def _ask_about(self, branch: str) -> BranchState:
        is_as_git_spells_it = "[" not in branch and not branch.endswith("…")  # not redacted, and not cut short
        if branch in git.TRUNKS or not is_as_git_spells_it:
            return BranchState.LIVE
        known = self.here.branches
        if known is None or branch == known.default:
            return BranchState.LIVE
        if branch in known.tips:
            return BranchState.MERGED if self.here.is_merged(branch) else BranchState.LIVE
        if branch == git.branch(self.here.checkout):  # it has no commit yet
            return BranchState.LIVE
        return BranchState.GONE

    def commits_touching(self, paths: list[str], since: float, head: str) -> list[str]:
        """The subjects of the latest few, newest first. `head` is a commit that existed at that time."""
        position = git.position(self.here.checkout)
        if not paths or position is None or git.is_same_commit(position.head, head):
            return []
        return (self.here.subjects_since(since, paths, known=head) or [])[:_MOST_SUBJECTS]

    def drift_of(self, memory: Memory) -> dict[str, str]:
        if memory.id not in self._drifts:
            self._drifts[memory.id] = drift.of_files_anywhere(self._db, memory, self.here)
        return self._drifts[memory.id]

    def unpushed(self, commits: Sequence[Commit]) -> list[Commit]:
        hashes = self.here.unpushed if commits else None
        return [each for each in commits if each.hash and any(whole.startswith(each.hash) for whole in hashes or ())]

    def undone(self, record_id: int, paths: list[str]) -> set[str]:
        """Those of these files here whose edit has left no trace, as after `git restore` or the host's own rewind."""
        root, uncommitted = self.here.checkout.root, self.here.uncommitted if paths else None
        if uncommitted is None:
            return set()
        wanted, dirty = set(paths), _with_folders(uncommitted)
        own = [edit for edit in edits.of_record(self._db, record_id) if edit.root == root and edit.path in wanted]
        clean = [edit for edit in {edit.path: edit for edit in reversed(own)}.values() if edit.path not in dirty]
        changed = [edit for edit in clean if _differs(edit)]
        return {edit.path for edit, commits in _with_later_commits(changed, self.here) if commits == []}


def _with_folders(paths: Iterable[str]) -> set[str]:
    """And each folder above them, with a closing slash, since one edit can stand for all the files in a folder."""
    found = set(paths)
    for folder in {path.rpartition("/")[0] for path in found}:
        while folder and f"{folder}/" not in found:
            found.add(f"{folder}/")
            folder = folder.rpartition("/")[0]
    return found


def _touches(commit: Snapshot, path: str) -> bool:
    return path in commit.blobs or (path.endswith("/") and any(each.startswith(path) for each in commit.blobs))


def _differs(edit: Edit) -> bool:
    path = os.path.join(edit.root, edit.path)
    if edit.deleted:
        return os.path.lexists(path)
    return not fingerprints.is_as_left(path, edit.at, edit.fingerprint)


def _with_later_commits(found: list[Edit], queries: GitQueries) -> list[tuple[Edit, list[Snapshot] | None]]:
    """Each edit with the commits of its file that came after it. Git is asked once for each session."""
    by_record: dict[int, list[Edit]] = {}
    for edit in sorted(found, key=lambda edit: -edit.at):
        by_record.setdefault(edit.memory_id, []).append(edit)
    answers: list[tuple[Edit, list[Snapshot] | None]] = []
    for own in list(by_record.values())[:_MOST_ASKED_ABOUT]:
        commits = queries.commits_written_since(own[-1].at, [edit.path for edit in own], known=own[-1].head)
        answers += [(edit, None if commits is None else _after(edit, commits, queries)) for edit in own]
    return answers


def _after(edit: Edit, commits: list[Snapshot], queries: GitQueries) -> list[Snapshot]:
    """An older commit that was rewritten counts if the file's content changed, as by an amend and not a rebase."""
    touching = [each for each in commits if _touches(each, edit.path) and each.hash != edit.head]
    later = [each for each in touching if each.at >= int(edit.at)]
    if later or not (touching and edit.head):
        return later
    is_changed = touching[0].blobs.get(edit.path) != queries.blob_at(edit.head, edit.path)
    return touching[:1] if is_changed else []


def _ends(commit: Snapshot, stash: Snapshot, path: str, blob: str | None) -> bool:
    return commit.at < stash.at or commit.hash in stash.parents or commit.blobs.get(path) == blob
