"""What any host's transcript says, in our own terms."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

RAN = "ran"  # the verb of a call that is a shell command


class Kind(Enum):
    """Each kind's comment names the fields of `Entry` that it uses."""

    # Opens a turn: id, parent, arguments, text with a mark for each paste, detail as the typed words, with_pastes
    REQUEST = auto()
    COMPACTION = auto()  # opens a turn: id, text
    REWIND = auto()  # the person went back, for a host that says so before the next request: id, parent
    ANSWER = auto()  # the model speaks: text
    CALL = auto()  # a tool call sets out: id, text as a verb, then path or detail, description, awaited, arguments
    RESULT = auto()  # of a call that is no command: id, failed, text
    OUTPUT = auto()  # what a tool showed the model, if the reader was asked for it or it is a .env file: detail, path
    REFUSAL = auto()  # the person refused a call: id, text as their reason
    BUSY = auto()  # the model goes on with its turn, and a later entry will say what it did: arguments
    EDIT = auto()  # path, deleted
    COMMAND = auto()  # a shell command ended: id, text, detail as its output, failed, began, files
    DIALOG = auto()  # the person answered: text as the question, detail as the answer
    PLAN = auto()  # text, accepted, id of the session that has handed it over, if one has
    TASK = auto()  # id, text, detail as its status
    TASKS = auto()  # the whole list: tasks
    MEMORY_CALL = auto()  # text as our tool's name, detail as its reply, failed
    RECONNECTED = auto()  # our server had gone, and is back
    OUR_HOLD = auto()  # our Stop hook continues the turn
    OTHER_HOLD = auto()  # another Stop hook does
    NOTICE = auto()  # something other than the person prompts the model: arguments and detail, for a `!` command
    REPORT = auto()  # work that the model started in the background has ended
    TITLE = auto()  # the host's name for the session: text
    MOVE = auto()  # the person moved the session to another folder, which is its origin's `cwd`
    INTERRUPT = auto()
    API_ERROR = auto()  # text


class Entry(NamedTuple):
    kind: Kind
    text: str = ""
    detail: str = ""
    id: str = ""  # of a turn, a call or a task
    parent: str = ""  # the point that a request follows. A second request from one point is a rewind
    is_keyed_by_text: bool = False  # its id is only a time, which other sessions' entries can share
    with_pastes: str = ""
    handed_by: str = ""  # for a request to carry out a plan, the id of the session that made it
    path: str = ""
    description: str = ""  # the model's own, of a command
    failed: bool = False
    deleted: bool = False
    accepted: bool = False
    awaited: bool = False  # a later entry tells how the call went, even if it went well
    began: float = 0.0
    files: Sequence[str] | None = None  # that a command changed, if the host lists them
    arguments: object = None  # JSON, as the host gave it: a call's input, or what the person attached or ran
    tasks: Sequence["Entry"] = ()


def is_settings_file(named: str) -> bool:
    """Whether a path or a command names a .env file, whose secrets the model may go on to repeat."""
    return ".env" in named


def task_list(tasks: Iterable[tuple[str, str]]) -> Entry:
    """From each task's text and status, for a host that sends the whole list each time."""
    listed = [Entry(kind=Kind.TASK, id=f"todo {n}", text=text, detail=status) for n, (text, status) in enumerate(tasks)]
    return Entry(kind=Kind.TASKS, tasks=listed)


class Origin(NamedTuple):
    """Where and when an entry was written."""

    at: float
    cwd: str
    branch: str
    subagent: bool
    scripted: bool
