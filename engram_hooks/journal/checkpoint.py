"""Bringing a session's journal up to date with its transcript.

The transcript is the write-ahead log: whatever one hook misses, a later one reads from the stored
offset. Reading takes no lock. The result is written only if nobody else has moved the offset
meanwhile, and otherwise the read is done again from there.

With the rows go the edits that git is later asked about, the commits that others have made, and a plan's takeover.
"""

import json
import os
import time
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from engram_hooks.files import Json
from engram_hooks.hosts.entries import Origin
from engram_hooks.hosts.events import Ending
from engram_hooks.journal import compactions, rewinds, session_secrets, transcript_pass
from engram_hooks.journal.bookmark import Answering, Bookmark
from engram_hooks.journal.record import Record
from engram_hooks.journal.rows import Rows
from engram_hooks.journal.transcript_pass import TranscriptPass, is_folder
from engram_hooks.project import aliases, fingerprints, git, identity, paths, resolver
from engram_hooks.project.git import Checkout
from engram_hooks.project.git_queries import GitQueries
from engram_hooks.store import edits, facts, index, memories, sessions, tombstones, turns
from engram_hooks.store.database import Database, now
from engram_hooks.store.edits import Edit
from engram_hooks.store.facts import DELETED, EditedFile, Fact, FactKind
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Importance, Position, Session
from engram_hooks.store.turns import Stopped
from engram_hooks.text.strings import printable

_NO_ACTIVITY = (FactKind.TITLE, FactKind.MARK)

_MOST_FINGERPRINTED = 60  # of a session's edits, the latest

_MOST_COMPARED = 20


def checkpoint(
    db: Database,
    session: Session,
    *,
    seconds: float,
    live: Checkout | None = None,
    answer: str = "",
    siblings: Sequence[str] = (),
) -> bool:
    """Read for about `seconds` at most, update `session`, and say whether the end was reached.

    `live` is the work tree of a session that is running now. `answer` comes from a payload, and stands in for a
    transcript that lags. A session that has no transcript asked not to be kept, and nothing of it is.
    """
    deadline = time.monotonic() + seconds
    if session.bookmark == "{}" and session.ending != Ending.BACKFILLED:
        transcript_pass.before_the_first_read(db, session)
    while True:
        expected = _state(db, session)
        reading = TranscriptPass(db, session, memories.record_id(db, session.id), deadline)
        if not reading.path:
            return True
        with session_secrets.of_session(db, session):
            _read(reading, answer, siblings)
            is_stored = _store(db, session, reading, expected, None if reading.move else live)
        if is_stored and reading.move is None:
            return reading.finished
        if sessions.find(db, session.id) is None:  # forgotten meanwhile
            return True
        if is_stored and live:
            live = git.discover(session.root)


def _store(
    db: Database, session: Session, reading: TranscriptPass, expected: tuple[str, int], live: Checkout | None
) -> bool:
    """False if the session is no longer as the read found it."""
    has_news = _has_news(reading) or reading.bookmark.awaits_git()
    if not (has_news or reading.move) and reading.bookmark.dump() == session.bookmark:
        return True
    checkout = live or _last_work_tree(session, reading.bookmark.cwd)
    is_live = live is not None and _has_news(reading)
    position = _settle(session, reading, checkout, is_live) if has_news else None
    with db.write():
        sessions.refresh(db, session)
        if sessions.find(db, session.id) is None or _state(db, session) != expected:
            return False
        if position:
            _store_news(db, session, reading, checkout, position, is_live)
        elif reading.rows.facts and (stored := memories.record_of(db, session.id)):  # a title is no activity
            facts.save(db, stored.id, reading.rows.facts)
            memories.change(db, stored, title=Record(db, stored).title())
        _store_progress(db, session, reading)
        if reading.move:
            _follow_move(db, session, reading.move, reading.bookmark)
    return True


def _state(db: Database, session: Session) -> tuple[str, int]:
    """What a read goes on from."""
    return session.bookmark, memories.record_id(db, session.id)


def _read(reading: TranscriptPass, answer: str, siblings: Sequence[str]) -> None:
    reading.read(siblings)
    rows, mark = reading.rows, reading.bookmark
    # If the transcript shows nothing of this turn yet, the answer is not the last turn's.
    stopped = rows.turn.stopped if rows.turn else None
    is_new = bool(rows.turns) or mark.answering == Answering.REPORT
    is_due = stopped in (Stopped.UNANSWERED, Stopped.MID_TURN) or (stopped == Stopped.ANSWERED and is_new)
    if answer and is_due and reading.trusts_a_payload:
        rows.answered_in_a_payload(answer)


def _has_news(reading: TranscriptPass) -> bool:
    rows = reading.rows
    return bool(rows.turns or reading.compactions) or any(fact.kind not in _NO_ACTIVITY for fact in rows.facts)


def _last_work_tree(session: Session, cwd: str) -> Checkout:
    return identity.work_tree(session.root, cwd if is_folder(cwd) else "")


def _trusts_the_work_tree(session: Session, checkout: Checkout, is_live: bool) -> bool:
    """Whether git's files give the position. The transcript's branch can lag after entering a worktree."""
    return is_live or checkout.root != session.root


def _settle(session: Session, reading: TranscriptPass, checkout: Checkout, is_live: bool) -> Position:
    """Ask git what only it knows, before the lock is taken. Returns where the session stood at the end of the read."""
    reading.settle(None if session.ending == Ending.BACKFILLED else checkout)
    position = git.position(checkout) if _trusts_the_work_tree(session, checkout, is_live) else None
    commits = [fact for fact in reading.rows.facts if fact.kind == FactKind.COMMIT and fact.at > session.active_at]
    if position is None:
        hashes = [session.head, *(commit.result for commit in commits if commit.result)]
        position = Position(root=checkout.root, branch=reading.branch, head=hashes[-1])
    if not git.is_same_commit(session.head, position.head) and reading.rows.last(FactKind.CHECK):
        reading.rows.facts += _outside_commits(session, checkout, position, len(commits))
    return position


def _store_progress(db: Database, session: Session, reading: TranscriptPass) -> None:
    for key in reading.excluded_keys:
        tombstones.add(db, "turn", key)
    sessions.read(db, session, reading.path, reading.bookmark.dump())
    if reading.rows.declined_at:
        sessions.declined(db, session, reading.rows.declined_at)
    if reading.rows.call_failed is not None:
        sessions.call_returned(db, session, reading.rows.call_failed)


def _store_news(
    db: Database, session: Session, reading: TranscriptPass, checkout: Checkout, position: Position, is_live: bool
) -> None:
    rows, at = reading.rows, now()
    if not is_live:
        at = max(session.active_at, min(max([rows.at, *(fact.at for fact in rows.facts)]), at))
    stored = memories.record_of(db, session.id)
    if stored is None:
        stored = memories.add(db, session.project_id, "automatic", "", "", session_id=session.id, updated_at=at)
    is_kept = _store_rows(db, session, stored, rows)
    stored = memories.record_of(db, session.id) or stored  # a rewind changes its files
    record = Record(db, stored)
    fields: Json = {"title": record.title(), "content": "", "root": checkout.root, "updated_at": at}
    if rows.edited_paths or stored.root != checkout.root:
        is_over = not _trusts_the_work_tree(session, checkout, is_live)
        seen_at = reading.transcripts.last_written(reading.path) if is_over else None
        fields["files"] = _fingerprints(stored, rows, checkout, seen_at)
    stored = memories.change(db, stored, **fields)
    index.queue(db, stored.id)
    _store_what_is_kept_elsewhere(db, session, stored, reading, checkout, is_kept)
    if is_live and facts.last_at(db, stored.id, [FactKind.EDIT]):
        _add_fingerprints_to_edits(db, stored)
    if is_live and not checkout.git_dir:
        identity.note_entries(db, session.project_id, aliases.entries(checkout.root))
    is_work = session.importance is Importance.WORK or record.shows_work(since=0) or record.is_substantial(since=0)
    sessions.active(db, session, at, Importance.WORK if is_work else Importance.TALK, position)
    sessions.left_off(db, session, record.left_off_at())


def _store_rows(db: Database, session: Session, record: Memory, rows: Rows) -> Callable[[float], bool]:
    """Returns a test of whether what happened at some moment of this read stands, or was rewound."""
    for turn in rows.turns:
        if not turn.id and turn.parent and (began := turns.first_following(db, record.id, turn.parent)):
            rewinds.take_back(db, session, record, began, ended=turn.at)
        turns.save(db, record.id, turn)
    moments = [rows.at, *(turn.at for turn in rows.turns), *(fact.at for fact in rows.facts)]
    spans = [(0.0, 0, False), *turns.times(db, record.id, since=min(moments))]

    def turn_at(moment: float) -> tuple[float, int, bool]:
        return spans[bisect_right(spans, moment, key=lambda span: span[0]) - 1]

    rows.facts = [fact for fact in rows.facts if fact.kind == FactKind.MARK or not turn_at(fact.at)[2]]
    facts.save(db, record.id, rows.facts)
    facts.remove_old_calls(db, record.id)
    for id in {turn_at(fact.at)[1] for fact in rows.facts if fact.kind == FactKind.COMMAND} - {0}:
        turns.queue_for_indexing(db, id)  # a subagent's command can arrive after its turn has closed
    return lambda moment: not turn_at(moment)[2]


def _fingerprints(record: Memory, rows: Rows, checkout: Checkout, seen_at: float | None) -> str:
    """A file keeps the fingerprint that it had after the session's own last edit."""
    earlier = {path: mark for path, mark in json.loads(record.files).items() if path not in rows.edited_paths}
    edited = {fact.text: fact for fact in rows.facts if fact.kind == FactKind.EDIT and not fact.text.endswith("/")}
    paths = [*earlier, *(path for path, fact in edited.items() if fact.result != DELETED)]
    return fingerprints.changed_files(paths, earlier if record.root == checkout.root else {}, checkout, seen_at)


def _store_what_is_kept_elsewhere(
    db: Database,
    session: Session,
    record: Memory,
    reading: TranscriptPass,
    checkout: Checkout,
    is_kept: Callable[[float], bool],
) -> None:
    rows = reading.rows
    for text, at in reading.compactions:
        if is_kept(at):
            compactions.store(db, session, text, checkout.root, confirmed=True, at=at)
    if rows.edited_paths:
        changes = (change for each in rows.edited_paths.values() for change in each if is_kept(change.at))
        by_path = {reading.absolute(change.path, checkout.root): change for change in changes}
        _log_edits(db, session, record, checkout, by_path)
    if rows.handed_by:
        _note_takeover(db, session, record, rows.handed_by)


def take_as_read(db: Database, imported: Memory) -> None:
    """Its transcript may be on this machine, and is then read on from the time of the record."""
    if session := sessions.find(db, imported.session_id or ""):
        mark = Bookmark(session.bookmark)
        mark.known_until, mark.last_at = imported.updated_at, max(mark.last_at, imported.updated_at)
        sessions.read(db, session, session.transcript, mark.dump())
        sessions.left_off(db, session, Record(db, imported).left_off_at())


def _follow_move(db: Database, session: Session, move: Origin, old: Bookmark) -> None:
    """The person has taken the session to another project, and the host goes on using the same id.

    What it did until now gets a session of its own, which stays behind. The transcript is then read again, passing
    over all that came before the move.
    """
    mark = Bookmark()
    mark.has_excluded, mark.secrets_at = old.has_excluded, old.secrets_at
    project, position = identity.resolve(db, move.cwd), resolver.position(git.discover(move.cwd))
    sessions.changed_project(db, session, project.id, position, move.at, mark.dump())
    tombstones.add(db, "record", session.id, move.at)  # which an export carries, unlike a bookmark


def _log_edits(
    db: Database, session: Session, record: Memory, checkout: Checkout, changes: Mapping[str, EditedFile]
) -> None:
    """Note each under the work tree that holds the file, which is where git is later asked.

    `changes` are by absolute path. The session still has its HEAD from before them.
    """
    discover = lru_cache(git.discover)
    found = []
    for path, change in changes.items():
        folder, name = os.path.split(path)
        tree, is_inside = discover(folder), not os.path.isabs(change.path)
        if tree.git_dir and (is_inside or tree.common_dir == checkout.common_dir):  # a submodule or a worktree too
            root, inside = tree.root, os.path.relpath(os.path.join(paths.real(folder), name), tree.root)
        elif is_inside:
            root, inside = checkout.root, change.path
        else:
            continue
        inside = inside.replace(os.sep, "/")
        if change.path.endswith("/"):
            inside = inside.removesuffix("/") + "/"
        found.append(Edit(record.id, root, inside, at=change.at, deleted=change.deleted, head=session.head))
    edits.add(db, record.project_id, found)


def _add_fingerprints_to_edits(db: Database, record: Memory) -> None:
    """Only from the session's own hooks. What a reader saw would depend on when it happened to read."""
    seen = []
    for edit in edits.of_record(db, record.id, _MOST_FINGERPRINTED):
        path = os.path.join(edit.root, edit.path)
        if not edit.fingerprint and fingerprints.is_as_left(path, edit.at, ""):
            seen.append(edit._replace(fingerprint=fingerprints.of_file(path)))
    edits.add(db, record.project_id, seen)


def _outside_commits(session: Session, checkout: Checkout, position: Position, own_commits: int) -> list[Fact]:
    """One fact if HEAD has moved to `position` by commits that the session did not make, or else none.

    A briefing notices that a check is out of date by comparing HEAD with the session's. But the session's next turn
    moves its own HEAD along, so the journal has to note those commits first.
    """
    queries = GitQueries(checkout)
    if _are_all_its_own(own_commits, session, position, queries):
        return []
    return [Fact(kind=FactKind.OUTSIDE_COMMIT, at=_moved_by_another_at(session, queries, own_commits))]


def _moved_by_another_at(session: Session, queries: GitQueries, own_commits: int) -> float:
    """Only the latest move is dated. An earlier move is taken to have come between turns."""
    move = queries.last_move
    if move is None:
        return session.active_at
    if move.changed_commit and not own_commits:
        return move.at
    return min(move.at, session.active_at)


def _are_all_its_own(own_commits: int, session: Session, position: Position, queries: GitQueries) -> bool:
    """Whether git confirms that the session's own commits account for the move."""
    if not own_commits:
        return False
    if not session.head:
        span = position.head
    elif position.branch == session.branch:  # a commit that was amended away does not count
        span = f"{session.head}..{position.head}"
    else:  # the commits that were left behind count too
        span = f"{session.head}...{position.head}"
    count = queries.count_commits(span, most=own_commits + 1)
    return count is not None and count <= own_commits


def _note_takeover(db: Database, heir: Session, record: Memory, named: str) -> None:
    """A plan that is approved with a cleared context goes on in a new session, the heir.

    It takes over from the session that its prompt has named, and from any that left this very plan, word for word.
    """
    handed = next(iter(facts.between(db, record.id, FactKind.PLAN, began=0, most=1)), None)
    if handed is None:  # it was rewound
        return
    ids = {printable(named)}
    for record_id in sessions.unfinished_records(db, heir.project_id, _MOST_COMPARED):
        plan = facts.last(db, record_id, FactKind.PLAN, with_text=True)
        if plan and plan.text.split() == handed.text.split():
            ids.add(memories.get(db, record_id).session_id or "")
    for id in ids - {heir.id}:
        earlier = sessions.find(db, id)
        if earlier and earlier.started_at < handed.at:
            sessions.taken_over(db, earlier, handed.at)
