"""What a host provides: `host.py` meets `Host`, `transcripts.py` meets `Transcripts`, and `install.py` meets `Setup`.

Each protocol but `Reader` is met by a plain module. Only the type checker imports this file.
"""

from collections.abc import Iterator, Sequence
from typing import Protocol

from engram_hooks.files import Json
from engram_hooks.hosts.entries import Entry, Origin
from engram_hooks.hosts.events import Event, Reply
from engram_hooks.hosts.setup.reports import FileChange, Folders, Wiring


class Reader(Protocol):
    """The entries of a transcript that come after a cursor."""

    @property
    def restarted(self) -> bool:
        """The file was replaced or cut, and is being read from its start."""

    @property
    def finished(self) -> bool:
        """The end was reached before the deadline."""

    def __iter__(self) -> Iterator[tuple[Entry, Origin]]: ...


class Host(Protocol):
    """What every hook and the server need."""

    def parse(self, command: str, data: bytes) -> Event:
        """Raise `InvalidInput` for a payload that cannot be used."""

    def render(self, command: str, reply: Reply) -> str: ...

    def project_folder(self) -> str:
        """For the server: where its session started, if the host says."""

    def spawning_session(self) -> str:
        """For the server: the session that started it, if the host says."""

    def profile(self) -> str:
        """Which of the person's separate set-ups of the host this is. Empty for a host that shares everything."""

    def stamp(self, call: Json) -> Json:
        """For the server: `session_id` and `agent_id`, if the host sends them beside a call's arguments."""

    def dialog(self, request: Json) -> Json:
        """For the server: an elicitation request, in a form that only the person can accept."""

    def may_answer_for_the_person(self, has_terminal: bool) -> bool:
        """For a command that asks a question: whether the host's agent could be the one that answers."""

    def settings_hide(self, tool: str, folder: str, repository: str) -> bool:
        """Whether the host's settings keep this tool of ours from a session that started in `folder`. It is slow."""


class Transcripts(Protocol):
    """A transcript is a string that only its host understands, though it reads like a path and has a base name."""

    def lacks_tool(self, tool: str, transcript: str) -> bool:
        """Whether the transcript shows that the model does not have this tool of ours."""

    def locate(self, transcript: str) -> str:
        """Where the transcript is now. Empty if it is nowhere."""

    def size(self, transcript: str) -> int:
        """A number that changes whenever the transcript does. A whole read leaves it in the cursor's `offset`."""

    def last_written(self, transcript: str) -> float:
        """This and `size` raise OSError if the transcript is not there."""

    def subagent_transcripts(self, transcript: str) -> list[str]: ...

    def past_sessions(self) -> dict[str, list[str]]:
        """By session id, oldest first: the transcript, then any of its subagents' that lie elsewhere."""

    def read(self, transcript: str, cursor: Json, deadline: float, with_outputs: bool = False) -> Reader:
        """The reader moves `cursor` along. It is JSON with no text."""

    def place_of(self, transcript: str, text: str) -> Json:
        """Where the text stands in the transcript, in a form that does not give it away. Empty if it is not there."""

    def text_at(self, transcript: str, place: Json) -> str:
        """Empty if the place is no longer there."""

    def has_conversation(self, transcript: str) -> bool:
        """Whether it holds more than the host's known bookkeeping. If so, `read` ought to find a request in it."""

    def resume_command(self, transcript: str, session_id: str, folder: str) -> str:
        """For a POSIX shell. `folder` is the session's work tree."""

    def compaction_text(self, text: str) -> str:
        """A compaction summary without what the host put around it."""

    def without_worktree(self, path: str) -> str:
        """For a path in a worktree that the host made, the same path in the repository that holds the worktree."""


class TurnEnding(Protocol):
    """The part of a host that lets a tool's result end the turn."""

    def is_honoured_by(self, version: str) -> bool:
        """For the server: whether this client does so, and has a person attending."""

    def is_honoured_in(self, transcript: str) -> bool:
        """The same, for a hook."""

    def flags(self, call: Json, transcript: str) -> Json:
        """The result's `_meta` that ends the turn. Empty if the person might then be left with no answer."""


class Setup(Protocol):
    """What differs between hosts in `setup/installer.py` and `setup/doctor.py`. Only the command line uses it."""

    def plan_install(self, scope: str, folders: Folders, tools: Sequence[str]) -> list[FileChange]:
        """Each file with the hooks and the server wired, and with `tools` allowed to run without asking."""

    def plan_uninstall(self, scope: str, folders: Folders, tools: Sequence[str]) -> list[FileChange]: ...

    def after_install(self, scope: str, folders: Folders, tools: Sequence[str], changes: list[FileChange]) -> list[str]:
        """Do what is no change to a settings file, and return what the person should know."""

    def after_uninstall(self, scope: str, folders: Folders, changes: list[FileChange]) -> list[str]: ...

    def is_wired(self, folders: Folders) -> bool:
        """Whether the host has any hook or server of ours, working or not."""

    def wired_scopes(self, folders: Folders) -> dict[str, Folders]:
        """The scopes whose hooks run here, each with where `install` would have to be run to renew them."""

    def wiring(self, folders: Folders, tools: Sequence[str]) -> Wiring:
        """With a permission for each of `tools`. It raises `InvalidInput` or `OSError` for an unreadable file."""
