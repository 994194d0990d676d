"""What any host says to a hook, and what the hook answers, in our own terms."""

from enum import Enum, StrEnum
from typing import NamedTuple

from engram_hooks.files import Json


class Start(Enum):
    """Why a session is starting."""

    NEW = "new"
    CLEARED = "cleared"
    RESUMED = "resumed"
    FORKED = "forked"
    COMPACTED = "compacted"
    UNKNOWN = "unknown"


class Ending(StrEnum):
    """How a session ended. The values are stored, exported and shown."""

    NONE = ""  # still open, or killed
    EXITED = "exited"
    CLOSED = "closed"
    CLEARED = "cleared"
    LOGGED_OUT = "logged out"
    SWITCHED = "left for another"
    MOVED = "moved to another project"
    BACKFILLED = "backfilled"
    IMPORTED = "imported"
    BY_HAND = "saved by hand"


class Hold(Enum):
    """How a host lets Stop ask for a summary."""

    GENTLY = "gently"  # it continues the turn without calling that a block, and can then block too
    BY_A_BLOCK = "by a block"
    AT_THE_NEXT_PROMPT = "at the next prompt"  # the turn ends, and the request goes to the model with the next


class Event(NamedTuple):
    host: str
    command: str  # of the hook that handles it
    checksum: int  # of the payload
    session_id: str
    transcript: str
    cwd: str
    folder: str  # where the session started
    subagent: str
    agent_type: str
    prompt: str  # with a mark in place of each paste
    typed: str  # the words of the prompt that the person typed
    arguments: Json
    continued: bool  # this Stop follows a Stop that a hook held
    answer: str
    # Each host tells the rest in its own way, or not at all.
    attended: bool = True
    pid: int = 0  # the host's
    planning: bool = False
    start: Start = Start.UNKNOWN
    idle_seconds: float = 0.0
    tool: str = ""  # one of ours
    lacks_allow_rule: bool = False  # the host would ask the person about this tool, unless the hook allows it
    hold: Hold = Hold.GENTLY
    agents_running: bool = False
    compacted: str = ""  # the summary, unless the transcript has it by then
    ending: Ending = Ending.CLOSED
    if_disabled: str = ""  # for the person, where the environment that turns memory off may not be this session's own


class Reply(NamedTuple):
    outcome: str  # for the log; never stored text
    context: str = ""  # for the model; at PreCompact, for the summariser
    notice: str = ""  # for the user
    block: str = ""
    arguments: Json | None = None
    allow: bool = False
    deny: str = ""
