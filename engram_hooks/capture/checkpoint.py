"""Bringing a session's handoff up to date with its transcript.

The transcript is the write-ahead log: whatever one hook misses, a later one reads from the stored
offset. Reading takes no lock. The result is written only if nobody else has moved the offset
meanwhile, and otherwise the read is done again from there.

Each turn is claimed by the first session to read it. That is how a fork, whose transcript repeats
its parent's records, and a transcript that was rewritten avoid counting the same work twice.
"""

import os
import time
from collections.abc import Sequence

from engram_hooks import hosts
from engram_hooks.capture import bookmark, compactions, record
from engram_hooks.capture.record import FIRST_CALLS, FIRST_PROMPTS, Recorder
from engram_hooks.project import drift, git, identity
from engram_hooks.project.git import Checkout
from engram_hooks.protocol import limits, sections
from engram_hooks.steps import Kind, Origin, Step
from engram_hooks.store import claims, memories, projects, sessions, tombstones
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import Importance, Position, Session

_SUBAGENT_STEPS = (Kind.CALL, Kind.EDIT, Kind.COMMIT)


class _Reading:
    """One pass over what is new in a session's transcripts."""

    def __init__(self, db: Database, session: Session, deadline: float) -> None:
        self.db, self.session, self.deadline = db, session, deadline
        self.recorder = Recorder(session.bookmark, session.record, session.work)
        self.bookmark = self.recorder.bookmark
        self.steps_before = self.bookmark.steps
        self.host = hosts.get(session.host)
        self.path = self.host.locate(session.transcript)
        self.finished = True
        self.turns: set[str] = set()
        self.compactions: list[tuple[str, float]] = []
        self.branch, self.head = session.branch, session.head
        self._pauses = projects.pauses(projects.get(db, session.project_id))
        self._erased_at = tombstones.erased_at(db, "record", session.id)
        self._roots: dict[str, str] = {}

    def read(self, siblings: Sequence[str]) -> None:
        self._read(self.path, "")
        for path in (*self.host.subagent_transcripts(self.path), *siblings):
            name = os.path.basename(path)
            if self.finished and bookmark.is_behind(self.bookmark, name, os.path.getsize(path)):
                self._read(path, name)

    def _read(self, path: str, subagent: str) -> None:
        reader = self.host.read(path, self.bookmark.cursors.setdefault(subagent, {}), self.deadline)
        last_turn, last_at = self.bookmark.turn, self.bookmark.last_at
        for step, origin in reader:
            # Said while memory was off for the project, or erased since.
            if (
                any(pause.began <= origin.at < pause.ended for pause in self._pauses)
                or 0 < origin.at <= self._erased_at
            ):
                continue
            if subagent or origin.subagent:
                if step.kind in _SUBAGENT_STEPS and (subagent or not self.bookmark.skipping):
                    stopped = self.recorder.record.stopped
                    self._take(step, origin)
                    self.recorder.record.stopped = stopped
                continue
            if step.id and step.kind in (Kind.REQUEST, Kind.COMPACTION):
                self._open_turn(step.id)
            # In a rewritten file, the turn that was being read may have gone on.
            if reader.restarted and self.bookmark.turn == last_turn:
                self.bookmark.skipping = origin.at <= last_at
            if not self.bookmark.skipping:
                self.bookmark.last_at = max(self.bookmark.last_at, origin.at)
                self.bookmark.cwd = origin.cwd or self.bookmark.cwd
                self.branch = "" if origin.branch == "HEAD" else origin.branch or self.branch
                self._take(step, origin)
        self.finished &= reader.finished

    def _open_turn(self, turn: str) -> None:
        turn = turn.encode(errors="replace").decode()[:100]
        owner = self.session.id if turn in self.turns else claims.owner(self.db, turn)
        self.bookmark.turn, self.bookmark.skipping = turn, owner is not None
        if owner is None:
            self.turns.add(turn)
        elif owner != self.session.id:
            self.bookmark.parent = owner

    def _take(self, step: Step, origin: Origin) -> None:
        if step.kind == Kind.EDIT:
            step.text = self._relative(step.text, origin.cwd)
        elif step.kind == Kind.COMMIT:
            self.head = step.detail
        elif step.kind == Kind.COMPACTION and 0 < len(step.text) <= limits.CONTENT:
            self.compactions.append((step.text, origin.at))
            self.recorder.compacted()
        self.recorder.take(step)

    def _relative(self, path: str, cwd: str) -> str:
        if cwd not in self._roots:
            self._roots[cwd] = identity.work_tree(self.session.root, cwd).root if _is_folder(cwd) else self.session.root
        roots = [root.replace("\\", "/").rstrip("/") + "/" for root in (self._roots[cwd], self.session.root)]
        path = path.replace("\\", "/")
        if not path.startswith(tuple(roots)) and _is_folder(os.path.dirname(path)):
            path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))  # through a symlink
        if not _is_folder(cwd) and cwd:  # written on another machine, or in a folder that is gone
            roots.append(cwd.replace("\\", "/").rstrip("/") + "/")
        for root in roots:
            if path.startswith(root):
                return self.host.without_worktree("/" + path.removeprefix(root)).removeprefix("/")
        return path


def _is_folder(path: str) -> bool:
    return os.path.isabs(path) and os.path.isdir(path)


def checkpoint(
    db: Database,
    session: Session,
    *,
    seconds: float,
    live: Checkout | None = None,
    prompt: str = "",
    answer: str = "",
    siblings: Sequence[str] = (),
) -> bool:
    """Read for about `seconds` at most, update `session`, and say whether the end was reached.

    `live` is the work tree of a session that is running now. `prompt` and `answer` come from a
    payload, and stand in for a transcript that lags or does not exist.
    """
    deadline = time.monotonic() + seconds
    while True:
        expected = session.bookmark, session.record, session.work
        reading = _Reading(db, session, deadline)
        recorder, mark = reading.recorder, reading.bookmark
        if reading.path:
            reading.read(siblings)
        elif prompt:
            mark.early_prompt = False
            recorder.take(Step(kind=Kind.REQUEST, text=prompt))
            mark.early_prompt = True
        active = mark.steps != reading.steps_before
        if answer and reading.finished and (active or recorder.record.stopped or not mark.steps):
            recorder.record.answer, recorder.record.answered, recorder.record.stopped = answer, True, ""
            active = True
        if active:
            recorder.redact(db.clean)
        elif not reading.path or mark == bookmark.load(session.bookmark):
            return reading.finished
        with db.write():
            if sessions.find(db, session.id) is None:  # forgotten meanwhile
                return True
            sessions.refresh(db, session)
            if (session.bookmark, session.record, session.work) == expected:
                _store(db, session, reading, live, active)
                return reading.finished


def _store(db: Database, session: Session, reading: _Reading, live: Checkout | None, active: bool) -> None:
    recorder, mark = reading.recorder, reading.bookmark
    claims.add(db, session.id, reading.turns)
    sessions.found_at(db, session, reading.path or session.transcript)
    _save(db, session, recorder)
    if recorder.declined:
        sessions.declined(db, session)
    if recorder.call_failed is not None:
        sessions.call_returned(db, session, recorder.call_failed)
    if not active:
        return
    if live:
        checkout, at, (branch, head) = live, now(), git.position(live)
    else:
        checkout = identity.work_tree(session.root, mark.cwd if _is_folder(mark.cwd) else "")
        at, branch, head = max(session.active_at, min(mark.last_at, now())), reading.branch, reading.head
        if checkout.root != session.root:  # it entered a worktree, and the transcript's branch can lag that
            branch, head = git.position(checkout)
    for text, written_at in reading.compactions:
        compactions.store(db, session, text, checkout.root, confirmed=True, at=min(written_at, at) or at)
    seen_at = None if live or checkout.root != session.root or not reading.path else os.path.getmtime(reading.path)
    _write_record(db, session, recorder, checkout, at, seen_at)
    sessions.active(db, session, at, _importance(recorder), Position(root=checkout.root, branch=branch, head=head))


def _save(db: Database, session: Session, recorder: Recorder) -> None:
    sessions.read(db, session, bookmark.dump(recorder.bookmark), record.dump(recorder.record), recorder.work)


def _importance(recorder: Recorder) -> Importance:
    work = recorder.work
    if record.shows_work(recorder.record) or work.calls >= FIRST_CALLS or work.prompts >= FIRST_PROMPTS:
        return Importance.WORK
    return Importance.TALK if recorder.record.first or recorder.record.command else Importance.NOTHING


def start_again(db: Database, session: Session, checkout: Checkout) -> None:
    """A complete summary now covers all that the record held."""
    recorder = Recorder(session.bookmark, session.record)
    recorder.summarised()
    recorder.bookmark.summary_unread = True
    _save(db, session, recorder)
    _write_record(db, session, recorder, checkout, now())


def _write_record(
    db: Database, session: Session, recorder: Recorder, checkout: Checkout, at: float, seen_at: float | None = None
) -> None:
    """Make the session's one automatic memory say what the record holds."""
    found = record.sections(recorder.record)
    stored = next((old for old in memories.of_session(db, session.id, "automatic") if not old.deleted_at), None)
    if not found:
        if stored:
            memories.remove(db, stored.id)
        return
    title, content = record.title(recorder.record), sections.markdown(found)
    files = drift.changed_files(recorder.record.files, checkout, seen_at)
    fields = {"sections": found, "files": files, "root": checkout.root, "updated_at": at}
    if stored:
        memories.change(db, stored, title=title, content=content, **fields)
    else:
        memories.add(db, session.project_id, "automatic", title, content, session_id=session.id, **fields)
