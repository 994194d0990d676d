"""Bringing a session's handoff up to date with its transcript.

The transcript is the write-ahead log: whatever one hook misses, a later one reads from the stored
offset. Reading takes no lock. The result is written only if nobody else has moved the offset
meanwhile, and otherwise the read is done again from there.

Each turn is claimed by the first session to read it. That is how a fork, whose transcript repeats
its parent's records, and a transcript that was rewritten avoid counting the same work twice.
"""

import json
import os
import time
from bisect import bisect
from collections.abc import Sequence

from engram_hooks import hosts
from engram_hooks.capture import compactions, record
from engram_hooks.capture.record import FIRST_CALLS, FIRST_PROMPTS, Progress
from engram_hooks.project import drift, git, identity
from engram_hooks.project.git import Checkout
from engram_hooks.protocol import limits
from engram_hooks.steps import Kind, Origin, Step
from engram_hooks.store import memories, projects, sessions, tombstones
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import NOTHING, TALK, WORK, Session

_SUBAGENT_STEPS = (Kind.CALL, Kind.EDIT, Kind.COMMIT)


class _Reading:
    """One pass over what is new in a session's transcripts."""

    def __init__(self, db: Database, session: Session, deadline: float) -> None:
        self.db, self.session, self.deadline = db, session, deadline
        self.progress = Progress(session.progress)
        self.steps_before = self.progress.steps
        self.host = hosts.get()
        self.path = self.host.locate(session.transcript)
        self.finished = True
        self.turns: set[str] = set()
        self.compactions: list[tuple[str, float]] = []
        self.branch, self.head = session.branch, session.head
        self._pauses = json.loads(projects.get(db, session.project_id).pauses)
        self._erased_at = tombstones.erased_at(db, "record", session.id)
        self._roots: dict[str, str] = {}

    def read(self, siblings: Sequence[str]) -> None:
        self._read(self.path, "")
        for path in (*self.host.subagent_transcripts(self.path), *siblings):
            name = os.path.basename(path)
            if self.finished and os.path.getsize(path) != self.progress.cursors.get(name, {}).get("offset"):
                self._read(path, name)

    def _read(self, path: str, subagent: str) -> None:
        progress = self.progress
        reader = self.host.read(path, progress.cursors.setdefault(subagent, {}), self.deadline)
        last_turn, last_at = progress.turn, progress.last_at
        for step, origin in reader:
            # Said while memory was off for the project, or erased since.
            if bisect(self._pauses, origin.at) % 2 or 0 < origin.at <= self._erased_at:
                continue
            if subagent or origin.subagent:
                if step.kind in _SUBAGENT_STEPS and (subagent or not progress.skipping):
                    stopped = progress.record.stopped
                    self._take(step, origin)
                    progress.record.stopped = stopped
                continue
            if step.id and step.kind in (Kind.REQUEST, Kind.COMPACTION):
                self._open_turn(step.id)
            # In a rewritten file, the turn that was being read may have gone on.
            if reader.restarted and progress.turn == last_turn:
                progress.skipping = origin.at <= last_at
            if not progress.skipping:
                progress.last_at = max(progress.last_at, origin.at)
                progress.cwd = origin.cwd or progress.cwd
                self.branch = "" if origin.branch == "HEAD" else origin.branch or self.branch
                self._take(step, origin)
        self.finished &= reader.finished

    def _open_turn(self, turn: str) -> None:
        turn = turn.encode(errors="replace").decode()[:100]
        owner = self.session.id if turn in self.turns else sessions.turn_owner(self.db, turn)
        self.progress.turn, self.progress.skipping = turn, owner is not None
        if owner is None:
            self.turns.add(turn)
        elif owner != self.session.id:
            self.progress.parent = owner

    def _take(self, step: Step, origin: Origin) -> None:
        if step.kind == Kind.EDIT:
            step.text = self._relative(step.text, origin.cwd)
        elif step.kind == Kind.COMMIT:
            self.head = step.detail
        elif step.kind == Kind.COMPACTION and 0 < len(step.text) <= limits.CONTENT:
            self.compactions.append((step.text, origin.at))
            self.progress.compacted()
        self.progress.take(step)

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
    seconds: float,
    live: Checkout | None = None,
    *,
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
        reading = _Reading(db, session, deadline)
        progress = reading.progress
        if reading.path:
            reading.read(siblings)
        elif prompt:
            progress.early_prompt = False
            progress.take(Step(kind=Kind.REQUEST, text=prompt))
            progress.early_prompt = True
        active = progress.steps != reading.steps_before
        if answer and reading.finished and (active or progress.record.stopped or not progress.steps):
            progress.record.answer, progress.record.answered, progress.record.stopped = answer, True, ""
            active = True
        if active:
            progress.seal(db.clean)
        elif not reading.path or progress.dump() == session.progress:
            return reading.finished
        expected = session.progress
        with db.write():
            if sessions.find(db, session.id) is None:  # forgotten meanwhile
                return True
            sessions.refresh(db, session)
            if session.progress == expected:
                _store(db, session, reading, live, active)
                return reading.finished


def _store(db: Database, session: Session, reading: _Reading, live: Checkout | None, active: bool) -> None:
    progress = reading.progress
    sessions.claim_turns(db, session.id, reading.turns)
    fields: dict[str, object] = {"progress": progress.dump(), "transcript": reading.path or session.transcript}
    if active:
        if live:
            checkout, at, (branch, head) = live, now(), git.position(live)
        else:
            checkout = identity.work_tree(session.root, progress.cwd if _is_folder(progress.cwd) else "")
            at, branch, head = max(session.active_at, min(progress.last_at, now())), reading.branch, reading.head
            if checkout.root != session.root:  # it entered a worktree, and the transcript's branch can lag that
                branch, head = git.position(checkout)
        for text, written_at in reading.compactions:
            compactions.store(db, session, text, checkout.root, confirmed=True, at=min(written_at, at) or at)
        seen_at = None if live or checkout.root != session.root or not reading.path else os.path.getmtime(reading.path)
        write_record(db, session, progress, checkout, at, seen_at)
        fields |= {"root": checkout.root, "branch": branch, "head": head, "active_at": at}
        fields["weight"] = max(session.weight, _weight(progress))
    sessions.update(db, session, **fields)


def _weight(progress: Progress) -> int:
    if (
        record.shows_work(progress.record)
        or progress.work.calls >= FIRST_CALLS
        or progress.work.prompts >= FIRST_PROMPTS
    ):
        return WORK
    return TALK if progress.record.first or progress.record.command else NOTHING


def write_record(
    db: Database, session: Session, progress: Progress, checkout: Checkout, at: float, seen_at: float | None = None
) -> None:
    """Make the session's one automatic memory say what `progress` holds."""
    content = record.render(progress.record)
    stored = next((old for old in memories.of_session(db, session.id, "automatic") if not old.deleted_at), None)
    if not content:
        if stored:
            memories.remove(db, stored.id)
        return
    title = record.title(progress.record)
    files = drift.changed_files(progress.record.files, checkout, seen_at)
    if stored:
        memories.change(db, stored, title=title, content=content, files=files, root=checkout.root, updated_at=at)
    else:
        where = {"session_id": session.id, "root": checkout.root, "files": files, "updated_at": at}
        memories.add(db, session.project_id, "automatic", title, content, **where)
