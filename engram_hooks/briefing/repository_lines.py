"""What git says now of a session's files and commits."""

import json
import os

from engram_hooks.briefing.overview import WorkItem
from engram_hooks.journal import record_text
from engram_hooks.journal.record import Record
from engram_hooks.project import drift
from engram_hooks.store import edits
from engram_hooks.store.database import Database
from engram_hooks.store.facts import EditedFile, FactKind
from engram_hooks.store.sessions import Session
from engram_hooks.text.strings import joined_within, one_line, printable
from engram_hooks.work.git_state import EditState, GitState, PendingEdit
from engram_hooks.work.open_work import Work

_LABELS = {
    EditState.UNCOMMITTED: "Uncommitted",
    EditState.STASHED: "Stashed",
    EditState.UNKNOWN: "Possibly uncommitted (git did not answer)",
    EditState.UNSEEN: "Changed",
    EditState.OUTDATED_STASH: "Stashed, and committed since",
}
_UNDONE = "No longer as it left them, and in no commit"
_LONGEST_SUBJECT, _ROOM_FOR_SUBJECTS = 72, 500
_MOST_FILES = 200


def of_session(item: WorkItem, record: Record, git_state: GitState, room: int) -> list[str]:
    """What is not committed comes first. Each line has about `room` characters at most."""
    session = item.handoff.session
    pending_edits = sorted(git_state.pending_edits.get(record.id, ()), key=lambda each: (each.edit.at, each.edit.path))[
        ::-1
    ]
    groups = _by_state(pending_edits, session.root)
    named = {change.path for changes in groups.values() for change in changes}
    others = [change for change in reversed(record.files) if change.path not in named]
    committed_at = record.last_at(FactKind.COMMIT)
    undone = git_state.undone(record.id, [change.path for change in others if change.at > committed_at])
    groups[_UNDONE] = [change for change in others if change.path in undone]
    groups["Changed"] = groups.pop("Changed") + [change for change in others if change.path not in undone]
    drifted, lines = git_state.drift_of(record.memory), []
    for label, changes in groups.items():
        if changes:
            remark = ""
            if label in ("Uncommitted", "Changed"):
                remark = drift.remark({each.path: drifted[each.path] for each in changes if each.path in drifted})
            lines.append(f"{label}: {joined_within(list(map(record_text.file, changes)), room - len(remark))}{remark}")
    if record.commits:
        subjects = [one_line(record_text.commit(each), _LONGEST_SUBJECT) for each in reversed(record.commits)]
        lines.append(f"Committed: {joined_within(subjects, room, separator='; ')}")
    if hashes := [each.hash for each in reversed(git_state.unpushed(record.commits))]:
        lines.append(f"Not pushed: {joined_within(hashes, room)}")
    return lines + of_position(session, pending_edits, git_state)


def of_position(session: Session, pending_edits: list[PendingEdit], git_state: GitState) -> list[str]:
    """How this work tree differs from where the session stood."""
    here = git_state.here.checkout
    lines = [drift.of_position(session, here)]
    is_elsewhere = session.root != here.root and os.path.isdir(session.root)
    if is_elsewhere and any(each.edit.root == session.root for each in pending_edits):
        lines.append(f"Its uncommitted files are in another work tree, {printable(session.root)}.")
    return list(filter(None, lines))


def _by_state(pending_edits: list[PendingEdit], root: str) -> dict[str, list[EditedFile]]:
    groups: dict[str, dict[str, EditedFile]] = {label: {} for label in _LABELS.values()}
    for each in pending_edits:
        path = each.edit.path
        if each.edit.root.startswith(os.path.join(root, "")):  # in a submodule
            path = printable(os.path.relpath(os.path.join(each.edit.root, path), root))
        groups[_LABELS[each.edit_state]].setdefault(path, EditedFile(path=path, deleted=each.edit.deleted))
    return {label: list(changes.values()) for label, changes in groups.items()}


def has_moved_on(item: WorkItem, record: Record, git_state: GitState) -> bool:
    return bool(git_state.drift_of(record.memory) or drift.of_position(item.handoff.session, git_state.here.checkout))


def of_list(db: Database, item: WorkItem, work: Work, git_state: GitState, is_quoted: bool) -> list[str]:
    """If its session `is_quoted`, what that says is not repeated."""
    record, lines = item.handoff.record, []
    own = record.id if record and is_quoted else 0
    unnamed = [each for each in work.pending_edits if each.edit.memory_id != own]
    for label, changes in _by_state(unnamed, work.session.root).items():
        if changes:
            lines.append(f"{label}: {joined_within(list(map(record_text.file, changes)), _ROOM_FOR_SUBJECTS)}")
    if record and not is_quoted and (commits := git_state.unpushed(record.commits)):
        subjects = [one_line(record_text.commit(each), _LONGEST_SUBJECT) for each in reversed(commits)]
        lines.append(f"Not pushed: {joined_within(subjects, _ROOM_FOR_SUBJECTS, separator='; ')}")
    return lines + committed_since(db, item, work, git_state)


def committed_since(db: Database, item: WorkItem, work: Work, git_state: GitState) -> list[str]:
    """The subjects let the reader tell whether a step has been done."""
    paths = [*json.loads(work.memory.files)]
    if record := item.handoff.record:
        own = edits.of_record(db, record.id, _MOST_FILES)
        paths += [edit.path for edit in own if edit.at <= work.thread.active_at]
    head = work.session.head if work.session.active_at <= work.thread.active_at + 1 else ""
    found = git_state.commits_touching(list(dict.fromkeys(paths)), work.thread.active_at, head)
    subjects = [f'"{one_line(db.clean(each), _LONGEST_SUBJECT)}"' for each in found]
    return [f"Committed to its files since: {'; '.join(subjects)}"] if subjects else []
