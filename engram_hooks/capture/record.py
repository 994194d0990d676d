"""The automatic record: what happened since the last summary, folded from steps with no model.

A `Recorder` holds raw text while steps are folded in, and `redact` cleans and then shortens that
before it is stored.
"""

import json
from collections.abc import Callable

from engram_hooks import names
from engram_hooks.capture import bookmark
from engram_hooks.protocol import cues
from engram_hooks.protocol.sections import Sections
from engram_hooks.protocol.text import FRAME, one_line, shorten, without_blocks
from engram_hooks.steps import Kind, Step
from engram_hooks.store.sessions import Work

VERSION = 1
_REQUESTS, _FILES, _COMMITS, _TASKS = 4, 200, 12, 40
FIRST_CALLS, FIRST_PROMPTS = 10, 8
_MOST_READ = 100_000


class Record:
    def __init__(self) -> None:
        self.first = ""
        self.requests: list[str] = []
        self.files: list[str] = []
        self.commits: list[str] = []
        self.command = ""  # the last, if it failed
        self.output = ""
        self.tasks: dict[str, list[str]] = {}  # id: text, status
        self.tasks_touched = False
        self.plan = ""
        self.answer = ""
        self.answered = False  # the answer follows the latest request
        self.stopped = ""


def load(stored: str) -> Record:
    record = Record()
    vars(record).update(json.loads(stored))
    return record


def dump(record: Record) -> str:
    return json.dumps(vars(record) | {"version": VERSION})


class Recorder:
    def __init__(self, stored_bookmark: str = "{}", stored_record: str = "{}", work: Work | None = None) -> None:
        self.bookmark = bookmark.load(stored_bookmark)
        self.record = load(stored_record)
        self.work = Work(**vars(work or Work()))
        self.declined = False  # the person pressed Esc on a request for a summary
        self.call_failed: bool | None = None  # the last call to a mem_* tool, if this read saw one

    def take(self, step: Step) -> None:
        self.bookmark.steps += 1
        record, kind = self.record, step.kind
        if kind == Kind.CALL:
            self.work.calls += 1
            record.stopped = "In the middle of a turn."
        elif kind == Kind.REQUEST:
            self._take_request(step.text)
        elif kind == Kind.ANSWER:
            record.stopped = ""
            if not self.bookmark.held:
                record.answer, record.answered = step.text, True
        elif kind == Kind.EDIT:
            self.work.edits += 1
            record.files = [*(path for path in record.files[1 - _FILES :] if path != step.text), step.text]
        elif kind == Kind.COMMAND:
            record.command, record.output = (step.text, step.detail) if step.failed else ("", "")
        elif kind == Kind.COMMIT:
            self.work.commits += 1
            record.commits = [*record.commits[1 - _COMMITS :], f"{step.detail[:7]} {step.text}".strip()]
        elif kind in (Kind.TASK, Kind.TASKS):
            self._take_tasks(step)
        elif kind == Kind.PLAN:
            record.plan = ("(Not approved yet.)\n" if step.failed else "") + step.text
        elif kind == Kind.MEMORY_CALL:
            self._take_memory_call(step)
        elif kind in (Kind.HOLD, Kind.NOTICE):
            self.bookmark.held = kind == Kind.HOLD
        elif kind == Kind.INTERRUPT:
            record.stopped = "Interrupted by the person."
            if self.bookmark.held:
                self.work, self.declined = Work(), True
        elif kind == Kind.API_ERROR:
            record.stopped = f"By an API error: {step.text}"

    def _take_request(self, text: str) -> None:
        record = self.record
        if self.bookmark.early_prompt:
            self.bookmark.early_prompt = False
            self.work.prompts = max(0, self.work.prompts - 1)
            if record.requests:
                record.requests.pop()
            else:
                record.first = ""
        self.work.prompts += 1
        self.bookmark.held, self.work.signed_off = False, cues.signs_off(text)
        record.answered, record.stopped = False, "Before the latest request was answered."
        if not record.first:
            record.first = text
        else:
            # "yes" and "go on" say little, so only the latest of them is kept.
            kept = [old for old in record.requests if len(old) > 15 and old != text]
            record.requests = [*kept[1 - _REQUESTS :], text]

    def _take_tasks(self, step: Step) -> None:
        record = self.record
        record.tasks_touched = True
        if step.kind == Kind.TASKS:
            record.tasks = {}
        for task in step.tasks if step.kind == Kind.TASKS else [step]:
            text, status = record.tasks.get(task.id, ("", ""))
            if task.detail in ("completed", "deleted", "cancelled"):
                record.tasks.pop(task.id, None)
            elif text or (task.text and len(record.tasks) < _TASKS):
                record.tasks[task.id] = [task.text or text, "in_progress" * ((task.detail or status) == "in_progress")]

    def _take_memory_call(self, step: Step) -> None:
        self.call_failed = step.failed and names.REFUSAL not in step.detail
        if self.bookmark.summary_unread and step.text == names.SUMMARY_TOOL and not step.failed:
            # The transcript lagged the server, so what was just read came before the summary.
            self.summarised()
            self.bookmark.summary_unread = False

    def summarised(self) -> None:
        """Start again after a complete summary. Tasks are kept, unshown, for later updates to refer to."""
        tasks = self.record.tasks
        self.record, self.work, self.bookmark.early_prompt = Record(), Work(), False
        self.record.tasks = tasks

    def compacted(self) -> None:
        """Start again after a compaction, keeping what is still under way rather than past."""
        old, self.record = self.record, Record()
        for name in ("tasks", "tasks_touched", "plan"):
            setattr(self.record, name, getattr(old, name))

    def redact(self, clean: Callable[[str], str]) -> None:
        def line(text: str, limit: int) -> str:
            return text and one_line(clean(_readable(text)), limit)

        def passage(text: str, limit: int) -> str:
            return text and _abridged(clean(_readable(without_blocks(text, FRAME))).strip(), limit)

        record = self.record
        record.first = line(record.first, 600)
        record.requests = [line(text, 600) for text in record.requests]
        record.files = [line(path, 300) for path in record.files]
        record.commits = [line(text, 130) for text in record.commits]
        record.command, record.output = line(record.command, 300), passage(record.output, 500)
        record.tasks = {id: [line(text, 200), status] for id, (text, status) in record.tasks.items()}
        record.plan, record.answer = passage(record.plan, 6000), passage(record.answer, 2400)
        record.stopped = line(record.stopped, 250)


def _readable(text: str) -> str:
    """As much of a huge paste as is worth redacting. It is cut between words, so no secret is cut in two."""
    return text if len(text) <= _MOST_READ else "".join(text[:_MOST_READ].rsplit(maxsplit=1)[:-1]) + " …"


def _abridged(text: str, limit: int) -> str:
    """Both ends: an answer closes with what is next, and a command's output with what went wrong."""
    if len(text) <= limit:
        return text
    ending = text[-(limit // 2 - 3) :]
    return shorten(text, limit // 2) + "\n" + (ending.partition("\n")[2].strip() or ending)


def open_tasks(record: Record) -> list[str]:
    tasks = record.tasks.values() if record.tasks_touched else ()
    return [text + (" (in progress)" if status else "") for text, status in tasks]


def shows_work(record: Record) -> bool:
    return bool(record.files or record.commits or record.plan or open_tasks(record))


def sections(record: Record) -> Sections:
    """Empty when an answer is all that there is, as right after a summary."""
    if not (record.first or record.command or shows_work(record)):
        return {}
    failure = f"$ {record.command}\n{record.output}" if record.command else ""
    parts = {
        "Open tasks": _listed(open_tasks(record)),
        "First request": _quoted(record.first),
        "Latest requests": _listed(record.requests),
        "Stopped": record.stopped,
        "Last command failed": _quoted(failure),
        "Last answer" if record.answered else "Answer to an earlier request": _quoted(record.answer),
        "Files changed": _listed(record.files[::-1]),
        "Commits": _listed(record.commits),
        "Plan": _quoted(record.plan),
    }
    return {name: text for name, text in parts.items() if text}


def _listed(items: list[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _quoted(text: str) -> str:
    """Marked line by line, so that a heading or a code fence inside cannot pass for the record's own."""
    return "\n".join(f"> {line}" for line in text.split("\n") if line.strip())


def title(record: Record) -> str:
    return one_line(record.first, 100) or "Work after the summary"
