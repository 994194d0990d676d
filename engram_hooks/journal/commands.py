"""What a session's shell commands add to its record: results, checks, commits and changed files."""

import os
from collections.abc import Callable, Sequence
from itertools import pairwise

from engram_hooks.entries import Entry
from engram_hooks.journal import attempts, checks, commits, recorded_work, shell, shell_edits
from engram_hooks.journal.recorder import Recorder
from engram_hooks.journal.shell_edits import Run
from engram_hooks.project import git
from engram_hooks.project.git import Checkout
from engram_hooks.project.git_queries import GitQueries
from engram_hooks.protocol.record import Attempt, Change, Check, Outcome

_MOST_FILES = 200
_MOST_RUNS = 200
_COMMANDS_TO_FIND_ANOTHER_WAY = 5


class Commands:
    """The commands of one read. `relative` gives a path as the record spells it, from the path and a folder."""

    def __init__(
        self, recorder: Recorder, relative: Callable[[str, str], str], failed_before: Sequence[Attempt] = ()
    ) -> None:
        """`failed_before` are the commands that earlier sessions found not to work here."""
        self._failed_before = failed_before
        self._recorder, self._relative = recorder, relative
        self._runs: list[Run] = []
        self._named: dict[str, Change] = {}
        self._commits = 0

    def take(self, entry: Entry, cwd: str, at: float, by_subagent: bool) -> None:
        recorder, programs = self._recorder, shell.programs(entry.text)
        if entry.files is not None:
            # The host lists whatever changed meanwhile, even during `ls`.
            if not all(map(shell_edits.only_reads, programs)):
                for path in entry.files[:_MOST_FILES]:
                    self._listed(path, cwd, at)
        elif run := shell_edits.run_of(
            programs, cwd, turn_began=min(recorder.bookmark.turn_began, at), began=entry.began or at, ended=at
        ):
            self._unlisted(run, cwd, entry.failed)
        self._note_attempts(entry, programs, at)
        is_check = any(checks.may_be_one(program.words) for program in programs)
        may_commit = any(map(shell.git_words, programs)) and commits.made(
            entry.text, programs, entry.detail, entry.failed
        )
        if is_check or may_commit or entry.failed:
            self._outcome(entry, cwd, at, by_subagent)
        else:
            recorder.returned(entry.id, "")  # its output is not kept, since it can be anything

    def take_unfinished(self, began: float) -> None:
        """A command whose result was never written may still have changed files, as when the client is killed."""
        self._runs.append(shell_edits.unfinished_run(began))

    def _note_attempts(self, entry: Entry, programs: list[shell.Program], at: float) -> None:
        recorder, mark = self._recorder, self._recorder.bookmark
        if attempts.failure(programs, entry.detail):  # only then is it worth redacting
            command, output = recorder.clean(entry.text), recorder.clean(entry.detail)
            if failure := attempts.failure(shell.programs(command), output):
                failure.at, mark.commands_since_failure = at, 0
                recorded_work.attempted(recorder, failure)
            return
        own = [each for each in recorder.record.attempts if each.error]
        mark.commands_since_failure += 1
        is_soon_after = own and mark.commands_since_failure <= _COMMANDS_TO_FIND_ANOTHER_WAY
        if is_soon_after and not (entry.failed or own[-1].instead) and attempts.stand_in(programs, own[-1]):
            own[-1].instead = attempts.stand_in(shell.programs(recorder.clean(entry.text)), own[-1])
        if not entry.failed:
            for success in attempts.that_worked(programs, [*self._failed_before, *own]):
                success.at = at
                recorded_work.attempted(recorder, success)

    def _listed(self, path: str, cwd: str, at: float) -> None:
        path = shell.resolved(cwd, path)
        if not shell_edits.belongs_to_a_tool(path):
            deleted = os.path.isdir(cwd) and not os.path.lexists(path)
            recorded_work.edited(self._recorder, Change(path=self._relative(path, cwd), at=at, deleted=deleted))

    def _unlisted(self, run: Run, cwd: str, failed: bool) -> None:
        self._runs = [*self._runs, run][-_MOST_RUNS:]
        if failed:
            return
        for change in run.named:
            change.path = self._relative(change.path, cwd)
            is_outside = os.path.isabs(change.path) or change.path.startswith("..")
            if not (is_outside or shell_edits.belongs_to_a_tool(change.path)):
                self._named[change.path] = change

    def _outcome(self, entry: Entry, cwd: str, at: float, by_subagent: bool) -> None:
        recorder = self._recorder
        command, output = recorder.clean(entry.text), recorder.clean(entry.detail)
        programs = shell.programs(command)
        found = checks.results(programs, output, entry.failed, recorder.clean(cwd))
        for check in found:
            check.at = at
            recorded_work.checked(recorder, check, checks.outdates)
        made = commits.made(command, [each for each in programs if self._is_here(each, cwd)], output, entry.failed)
        for commit in made:
            commit.at = at
            # A merge, or a subagent's commit, moves work along. It does not finish any.
            is_own = not (by_subagent or commits.only_merges(programs))
            recorded_work.committed(recorder, commit, amends=commits.amends(programs), owes_a_summary=is_own)
        self._commits += len(made)
        if entry.failed and not any(check.outcome == Outcome.FAILED for check in found):
            result = "failed: " + " ".join(checks.telling_lines(output.split("\n"), most=2))
        elif found:
            result = _in_short(found)
        else:
            result = "committed" if made else ""
        recorder.returned(entry.id, result.removesuffix(": "))

    def _is_here(self, program: shell.Program, cwd: str) -> bool:
        """False for git in another repository. A worktree of this one is here."""
        folder = _git_folder(program)
        if not (folder and os.path.isdir(cwd)):
            return True
        there = os.path.join(cwd, os.path.expanduser(folder))
        return not os.path.isdir(there) or git.discover(there).common_dir in ("", git.discover(cwd).common_dir)

    def settle(self, checkout: Checkout | None) -> None:
        """Add the files that the commands changed. Git is asked only if there is a `checkout`.

        If git does not answer, the commands' times stay in the bookmark, and a later read asks again.
        """
        recorder, mark = self._recorder, self._recorder.bookmark
        known = {change.path: change for change in recorder.record.files}
        found = list(self._named.values())
        earlier = [Run(text="", named=[], **times) for times in mark.unsettled]
        runs = [*earlier, *self._runs][-_MOST_RUNS:]
        if checkout and checkout.git_dir and runs:
            candidates = _candidates(checkout, runs, may_be_committed=bool(self._commits or earlier))
            if candidates is None:
                mark.unsettled = [{"began": run.began, "ended": run.ended, "is_plain": run.is_plain} for run in runs]
                mark.git_failures += 1
            else:
                mark.unsettled, mark.git_failures = (), 0
                found = shell_edits.changed_by(runs, self._named, checkout.root, candidates)
                found += [change for change in self._named.values() if change.deleted and change.path in known]
        for change in sorted({change.path: change for change in found}.values(), key=lambda each: each.at):
            old = known.get(change.path)
            if old is None or old.at < change.at:
                recorded_work.edited(recorder, change)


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
