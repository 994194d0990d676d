"""Bringing a session's handoff up to date with its transcript.

The transcript is the write-ahead log: whatever one hook misses, a later one reads from the stored
offset. Reading takes no lock. The result is written only if nobody else has moved the offset
meanwhile, and otherwise the read is done again from there.
"""

import json
import time
from collections.abc import Sequence

from engram_hooks.entries import Entry, Origin
from engram_hooks.events import Ending
from engram_hooks.journal import bookmark
from engram_hooks.journal.bookmark import Bookmark
from engram_hooks.journal.recorder import Recorder
from engram_hooks.journal.transcript_pass import TranscriptPass, is_folder, recorder_of
from engram_hooks.project import fingerprints, git, identity, resolver
from engram_hooks.project.git import Checkout
from engram_hooks.protocol import record
from engram_hooks.store import claims, memories, sessions, tombstones, turns
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory, Outdated
from engram_hooks.store.sessions import Activity, Importance, Position, Session
from engram_hooks.values import Json


def checkpoint(
    db: Database,
    session: Session,
    *,
    seconds: float,
    live: Checkout | None = None,
    request: Entry | None = None,
    answer: str = "",
    siblings: Sequence[str] = (),
) -> bool:
    """Read for about `seconds` at most, update `session`, and say whether the end was reached.

    `live` is the work tree of a session that is running now. `request` and `answer` come from a
    payload, and stand in for a transcript that lags or does not exist.
    """
    deadline = time.monotonic() + seconds
    while True:
        expected = _state(db, session)
        reading = TranscriptPass(db, session, deadline)
        active = _read(reading, request, answer, siblings)
        is_unchanged = not reading.path or reading.bookmark == bookmark.load(expected[0])
        awaits_git = bookmark.awaits_git(reading.bookmark)
        if is_unchanged and not (active or awaits_git or reading.rewind or reading.move):
            return reading.finished
        was_live = live is not None
        if reading.move:
            live = None
        checkout = live or _last_work_tree(session, reading.bookmark.cwd)
        position = None  # stays None if nothing has happened
        is_live = active and live is not None
        if (active or awaits_git) and not reading.rewind:
            reading.settle(None if session.ending == Ending.BACKFILLED else checkout)
            position = _position(session, reading, checkout, is_live)
            if not git.is_same_commit(session.head, position.head):
                from engram_hooks.journal import outside_commits

                outside_commits.take_in(reading.recorder.record, session, checkout, position)
        with db.write():
            if sessions.find(db, session.id) is None:  # forgotten meanwhile
                return True
            sessions.refresh(db, session)
            if _state(db, session) != expected:
                continue
            if reading.rewind:
                from engram_hooks.journal import withdrawal

                withdrawal.take_back(db, session, reading.rewind)
                continue
            _store_progress(db, session, reading)
            if position:
                _store_handoff(db, session, reading, checkout, position, is_live)
            else:
                _store_title(db, session, reading.recorder.record)
            if reading.move is None:
                return reading.finished
            _follow_move(db, session, reading.move, reading.bookmark)
            if was_live:
                live = git.discover(session.root)


def _state(db: Database, session: Session) -> tuple[str, str, Activity]:
    """What a read goes on from."""
    return session.bookmark, memories.record_fields(db, session.id), session.work


def _position(session: Session, reading: TranscriptPass, checkout: Checkout, is_live: bool) -> Position:
    """Where the session stood at the end of what has been read."""
    if _trusts_the_work_tree(session, checkout, is_live) and (found := git.position(checkout)):
        return found
    commits = reading.recorder.record.commits
    hashes = [commit.hash for commit in commits if commit.hash and commit.at > session.active_at]
    return Position(root=checkout.root, branch=reading.branch, head=hashes[-1] if hashes else session.head)


def _trusts_the_work_tree(session: Session, checkout: Checkout, is_live: bool) -> bool:
    """Whether git's files give the position. The transcript's branch can lag after entering a worktree."""
    return is_live or checkout.root != session.root


def _last_work_tree(session: Session, cwd: str) -> Checkout:
    if is_folder(cwd):
        return identity.work_tree(session.root, cwd)
    return identity.work_tree(session.root, "")


def _read(reading: TranscriptPass, request: Entry | None, answer: str, siblings: Sequence[str]) -> bool:
    """Whether anything has happened."""
    recorder, mark = reading.recorder, reading.bookmark
    entries_before = mark.entries
    if reading.path:
        reading.read(siblings)
    elif request:
        mark.early_prompt = False
        recorder.take(request, now())
        mark.early_prompt = True
    is_news = mark.entries != entries_before or recorder.record.stopped or not mark.entries
    if answer and reading.finished and is_news and not (reading.move or mark.excluding):
        recorder.answered_in_a_payload(answer)
    return mark.entries != entries_before


def _store_progress(db: Database, session: Session, reading: TranscriptPass) -> None:
    recorder = reading.recorder
    claims.add(db, session.id, reading.claimed)
    sessions.found_at(db, session, reading.path or session.transcript)
    _save(db, session, recorder)
    if recorder.declined:
        sessions.declined(db, session)
    if recorder.call_failed is not None:
        sessions.call_returned(db, session, recorder.call_failed)


def _store_handoff(
    db: Database, session: Session, reading: TranscriptPass, checkout: Checkout, position: Position, is_live: bool
) -> None:
    recorder = reading.recorder
    if is_live:
        at = now()
    else:
        at = max(session.active_at, min(reading.bookmark.last_at, now()))
    seen_at = None
    if reading.path and not _trusts_the_work_tree(session, checkout, is_live):
        seen_at = reading.host.last_written(reading.path)
    for text, written_at in reading.compactions:
        from engram_hooks.journal import compactions

        compactions.store(db, session, text, checkout.root, confirmed=True, at=min(written_at, at) or at)
    if memory := _write_record(db, session, recorder, checkout, at, seen_at):
        turns.save(db, memory, recorder.turns.values())
        if recorder.edited_paths or (is_live and recorder.record.files):
            from engram_hooks.journal import edit_log

            edit_log.add(db, session, memory, checkout, reading.edits(checkout.root))
            if is_live:
                edit_log.add_fingerprints(db, memory)
    if recorder.handed_plan:
        from engram_hooks.journal import takeovers

        takeovers.note(db, session, recorder.handed_plan)
    if recorder.rules:
        from engram_hooks.journal import typed_rules

        typed_rules.keep(db, session, recorder.rules)
    sessions.active(db, session, at, _importance(recorder), position)


def _save(db: Database, session: Session, recorder: Recorder) -> None:
    sessions.read(db, session, bookmark.dump(recorder.bookmark), recorder.activity)


def _store_title(db: Database, session: Session, found: record.Record) -> None:
    """A host can name a session after its last turn, which is no activity."""
    stored = memories.record_of(db, session.id) if found.title else None
    if stored and json.loads(stored.sections).get("title") != found.title:
        memories.change(db, stored, title=record.title(found), sections=record.dump(found))


def _importance(recorder: Recorder) -> Importance:
    if record.shows_work(recorder.record) or sessions.is_substantial(recorder.activity):
        return Importance.WORK
    if record.is_empty(recorder.record):
        return Importance.NOTHING
    return Importance.TALK


def start_again(db: Database, session: Session) -> None:
    """A complete summary now covers all that the record holds."""
    recorder = recorder_of(db, session)
    recorder.summarised()
    recorder.bookmark.summary_unread = True
    _save(db, session, recorder)
    if stored := memories.record_of(db, session.id):
        covered = record.load(stored.sections)
        covered.summarised = True
        memories.change(db, stored, standing=Outdated.PAST, sections=record.dump(covered))


def take_as_read(db: Database, imported: Memory) -> None:
    """Its transcript may be on this machine. Reading that from the start would undo what a summary has covered."""
    if session := sessions.find(db, imported.session_id or ""):
        mark = bookmark.load(session.bookmark)
        mark.known_until, mark.last_at = imported.updated_at, max(mark.last_at, imported.updated_at)
        mark.entries, mark.turns = mark.entries + 1, turns.latest_number(db, imported.id)
        sessions.read(db, session, bookmark.dump(mark), session.work)


def _write_record(
    db: Database, session: Session, recorder: Recorder, checkout: Checkout, at: float, seen_at: float | None
) -> Memory | None:
    """Make the session's one automatic memory say what the record holds."""
    found, stored = recorder.record, memories.record_of(db, session.id)
    if record.is_empty(found) and not stored:
        return None
    title = record.title(found)
    # A file keeps the fingerprint that it had after the session's own last edit.
    known = {}
    if stored and stored.root == checkout.root:
        known = json.loads(stored.files)
    edited = {change.path for change in recorder.edited_paths.values()}
    known = {path: mark for path, mark in known.items() if path not in edited}
    files = fingerprints.changed_files(
        [each.path for each in found.files if not each.deleted], known, checkout, seen_at
    )
    fields: Json = {"sections": record.dump(found), "files": files, "root": checkout.root, "updated_at": at}
    fields["standing"] = Outdated.PAST if found.summarised else None
    if stored:
        memories.change(db, stored, title=title, content="", **fields)
        return stored
    return memories.add(db, session.project_id, "automatic", title, "", session_id=session.id, **fields)


def _follow_move(db: Database, session: Session, move: Origin, old: Bookmark) -> None:
    """The person has taken the session to another project, and the host goes on using the same id.

    What it did until now gets a session of its own, which stays behind. The transcript is then read again, passing
    over all that came before the move.
    """
    mark = bookmark.load("{}")
    mark.has_excluded = old.has_excluded
    project, position = identity.resolve(db, move.cwd), resolver.position(git.discover(move.cwd))
    sessions.changed_project(db, session, project.id, position, move.at, bookmark.dump(mark))
    tombstones.add(db, "record", session.id, move.at)  # which an export carries, unlike a bookmark
