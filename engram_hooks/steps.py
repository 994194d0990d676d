"""What any host's transcript says, in our own terms."""

from collections.abc import Sequence
from enum import Enum, auto

from engram_hooks.values import Value


class Kind(Enum):
    REQUEST = auto()  # opens a turn
    COMPACTION = auto()  # opens a turn
    ANSWER = auto()
    CALL = auto()
    EDIT = auto()
    COMMAND = auto()
    COMMIT = auto()
    PLAN = auto()
    TASK = auto()
    TASKS = auto()
    MEMORY_CALL = auto()
    HOLD = auto()
    NOTICE = auto()
    INTERRUPT = auto()
    API_ERROR = auto()


class Step(Value):
    kind: Kind
    text: str = ""
    detail: str = ""  # a failed command's output, a commit's hash, a task's status
    id: str = ""  # of a turn or a task
    failed: bool = False
    tasks: Sequence["Step"] = ()


class Origin(Value):
    """Where and when a step was written."""

    at: float
    cwd: str
    branch: str
    subagent: bool
    scripted: bool
