"""What a session's shell commands add to its journal: results, checks, commits and changed files."""

import os
from collections.abc import Callable
from itertools import pairwise

from engram_hooks.hosts.entries import Entry
from engram_hooks.journal import attempts, checks, shell, shell_edits
from engram_hooks.journal.rows import Rows
from engram_hooks.journal.shell_edits import Run
from engram_hooks.project import git, paths
from engram_hooks.project.git import Checkout
from engram_hooks.project.git_queries import GitQueries
from engram_hooks.store import facts
from engram_hooks.store.database import Database
from engram_hooks.store.facts import Check, EditedFile, Fact, FactKind, Outcome
from engram_hooks.text.strings import one_line

_MOST_RUNS = 200
_MOST_EDITS_COMPARED = 1000
_LONGEST_SUBJECT = 160


class Commands:
    """The commands of one read. `relative` gives a path as the journal spells it, from the path and a folder."""

    def __init__(self, db: Database, project_id: int, rows: Rows, relative: Callable[[str, str], str]) -> None:
        self._db, self._rows, self._relative = db, rows, relative
        tried = reversed(facts.in_latest_records(db, project_id, FactKind.ATTEMPT, attempts.SESSIONS_COMPARED))
        self._last_tries = {attempts.key(each): each for each in (facts.attempt_in(fact) for _, fact in tried)}
        self._runs: list[Run] = []
        self._named: dict[str, EditedFile] = {}
        self._has_committed = False

    def take(self, entry: Entry, cwd: str, at: float, by_subagent: bool) -> None:
        programs, turn = shell.programs(entry.text), self._rows.turn
        turn_began = turn.at if turn and turn.at <= at else 0.0
        if entry.files is not None:
            # The host lists whatever changed meanwhile, even during `ls`.
            if not all(map(shell_edits.only_reads, programs)):
                self._listed([shell.resolved(cwd, path) for path in entry.files], cwd, at)
        elif run := shell_edits.run_of(programs, cwd, turn_began=turn_began, began=entry.began or at, ended=at):
            self._unlisted(run, cwd, entry.failed)
        error = self._note_attempt(entry, programs, at)
        is_check = any(checks.may_be_one(program.words) for program in programs)
        may_commit = any(map(shell.git_words, programs)) and shell.commits_made(
            entry.text, programs, entry.detail, entry.failed
        )
        result = ""  # other output is not kept, since it can be anything
        if is_check or may_commit or (entry.failed and not by_subagent):
            result = self._outcome(entry, cwd, at, by_subagent)
        if not by_subagent:
            self._rows.returned(entry.id, result or (error and f"failed: {error}"))

    def take_unfinished(self, began: float) -> None:
        """A command whose result was never written may still have changed files, as when the client is killed."""
        self._runs.append(shell_edits.unfinished_run(began))

    def _note_attempt(self, entry: Entry, programs: list[shell.Program], at: float) -> str:
        """That the command cannot work here, or that one which could not has now worked. Returns the error."""
        rows, found = self._rows, []
        if attempts.failure(programs, entry.detail):  # only then is it worth redacting
            failure = attempts.failure(shell.programs(rows.clean(entry.text)), rows.clean(entry.detail))
            found = [failure] if failure else []
        elif not entry.failed:
            found = attempts.that_worked(programs, (each for each in self._last_tries.values() if each.error))
        for attempt in found:
            self._last_tries[attempts.key(attempt)] = attempt
            rows.facts.append(facts.fact_of_attempt(attempt._replace(at=at)))
        return found[0].error if found else ""

    def _listed(self, changed: list[str], cwd: str, at: float) -> None:
        inside = paths.with_slashes(cwd).rstrip("/") + "/"
        kept = [path for path in map(paths.with_slashes, changed) if not shell_edits.belongs_to_a_tool(path)]
        for path in shell_edits.condensed(kept, inside):
            deleted = os.path.isdir(cwd) and not os.path.lexists(path)
            self._rows.edited(EditedFile(path=self._relative(path, cwd), at=at, deleted=deleted))

    def _unlisted(self, run: Run, cwd: str, failed: bool) -> None:
        self._runs = [*self._runs, run][-_MOST_RUNS:]
        if failed:
            return
        for change in run.named:
            change = change._replace(path=self._relative(change.path, cwd))
            is_outside = os.path.isabs(change.path) or change.path.startswith("..")
            if not (is_outside or shell_edits.belongs_to_a_tool(change.path)):
                self._named[change.path] = change

    def _outcome(self, entry: Entry, cwd: str, at: float, by_subagent: bool) -> str:
        """Add its checks and commits. Returns its result in a few words."""
        rows = self._rows
        command, output = rows.clean(entry.text), rows.clean(entry.detail)
        programs = shell.programs(command)
        found = checks.results(programs, output, entry.failed, rows.clean(cwd))
        rows.facts += [facts.fact_of_check(check._replace(at=at)) for check in found]
        made = shell.commits_made(command, [each for each in programs if _is_here(each, cwd)], output, entry.failed)
        for commit in made:
            flags = {"amends": shell.amends(programs), "merges": shell.only_merges(programs)}
            fact = Fact(
                kind=FactKind.COMMIT,
                at=at,
                text=one_line(commit.subject, _LONGEST_SUBJECT),
                result=commit.hash,
                details={name: True for name, is_so in flags.items() if is_so},
                by_subagent=by_subagent,
            )
            rows.facts.append(fact)
            self._has_committed = True
        if entry.failed and not any(check.outcome == Outcome.FAILED for check in found):
            return ("failed: " + " ".join(checks.telling_lines(output.split("\n"), most=2))).removesuffix(": ")
        if found:
            return _in_short(found)
        return "committed" if made else ""

    def settle(self, checkout: Checkout | None) -> None:
        """Add the files that the commands changed. Git is asked only if there is a `checkout`.

        If git does not answer, the commands' times stay in the bookmark, and a later read asks again.
        """
        mark, found = self._rows.bookmark, list(self._named.values())
        earlier = [Run(text="", named=[], **times) for times in mark.unsettled]
        runs = [*earlier, *self._runs][-_MOST_RUNS:]
        if not runs:
            return
        edited_at = self._last_edits()
        if checkout and checkout.git_dir:
            candidates = _candidates(checkout, runs, may_be_committed=self._has_committed or bool(earlier))
            if candidates is None:
                mark.unsettled = [{"began": run.began, "ended": run.ended, "is_plain": run.is_plain} for run in runs]
                mark.git_failures += 1
            else:
                mark.unsettled, mark.git_failures = [], 0
                found = shell_edits.changed_by(runs, self._named, checkout.root, candidates)
                found += [change for change in self._named.values() if change.deleted and change.path in edited_at]
        for change in sorted({change.path: change for change in found}.values(), key=lambda each: each.at):
            if edited_at.get(change.path, 0) < change.at:
                self._rows.edited(change)

    def _last_edits(self) -> dict[str, float]:
        stored = facts.last_edit_of_each_path(self._db, self._rows.record_id, _MOST_EDITS_COMPARED)
        new = {path: max(change.at for change in changes) for path, changes in self._rows.edited_paths.items()}
        return {fact.text: fact.at for fact in stored} | new


def _is_here(program: shell.Program, cwd: str) -> bool:
    """False for git in another repository than the session's, if it has one. A worktree of this one is here."""
    folder = _git_folder(program)
    if not (folder and os.path.isdir(cwd)):
        return True
    there = os.path.join(cwd, os.path.expanduser(folder))
    own = git.discover(cwd).common_dir
    return not (own and os.path.isdir(there)) or git.discover(there).common_dir in ("", own)


def _candidates(checkout: Checkout, runs: list[Run], may_be_committed: bool) -> dict[str, bool] | None:
    """The files that the runs can have changed, as `shell_edits.changed_by` takes them."""
    queries = GitQueries(checkout)
    if queries.uncommitted is None or not may_be_committed:
        return queries.uncommitted
    commits = queries.commits_since(min(run.began for run in runs))
    if commits is None:
        return None
    return {path: True for commit in commits for path in commit.blobs} | queries.uncommitted


def _in_short(found: list[Check]) -> str:
    """The checks' own lines give the details of a failure."""
    remaining = (
        old for place, old in enumerate(found) if not any(checks.outdates(new, old) for new in found[place + 1 :])
    )
    if any(check.outcome == Outcome.FAILED for check in remaining):
        return Outcome.FAILED
    last = found[-1]
    if last.outcome == Outcome.UNCLEAR:
        return ""
    return last.lines[0] if last.lines else last.outcome


def _git_folder(program: shell.Program) -> str:
    """Where git ran, from where the command began."""
    options = program.words[: len(program.words) - len(shell.git_words(program))]
    folder = program.folder
    for option, value in pairwise(options):
        if option == "-C":
            folder = shell.resolved(folder, value)
    return folder
