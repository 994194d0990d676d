"""What a host provides. Each protocol but `Reader` and `Simulator` is met by a plain module.

Only the type checker imports this file, since `typing` is too slow for a hook.
"""

from collections.abc import Iterator, Sequence
from typing import Protocol

from engram_hooks.events import Event, Reply
from engram_hooks.hosts.reports import Finding, Folders, Outcome
from engram_hooks.steps import Origin, Step
from engram_hooks.values import Json


class Reader(Protocol):
    """The steps of a transcript that come after a cursor."""

    restarted: bool  # the file was replaced or cut, and is being read from its start
    finished: bool  # the end was reached before the deadline

    def __iter__(self) -> Iterator[tuple[Step, Origin]]: ...


class Host(Protocol):
    def parse(self, command: str, data: bytes) -> Event:
        """Raise `InvalidInput` for a payload that cannot be used."""

    def render(self, command: str, reply: Reply) -> str: ...

    def project_folder(self) -> str:
        """For the server: where its session started, if the host says."""

    def spawning_session(self) -> str:
        """For the server: the session that started it, if the host says."""

    def in_agent_shell(self) -> bool:
        """For a command: whether the host's agent may be the one that runs it."""

    def withholds(self, tool: str, folder: str, repository: str) -> bool:
        """Whether the host's settings keep this tool of ours from a session that started in `folder`. It is slow."""

    def locate(self, transcript: str) -> str:
        """Where the transcript is now. Empty if it is nowhere."""

    def subagent_transcripts(self, transcript: str) -> list[str]: ...

    def past_sessions(self) -> dict[str, list[str]]:
        """By session id, oldest first: the transcript, then any of its subagents' that lie elsewhere."""

    def read(self, transcript: str, cursor: Json, deadline: float) -> Reader:
        """The reader moves `cursor` along. It is JSON with no text, and its `offset` counts the bytes read."""

    def compaction_text(self, text: str) -> str:
        """A compaction summary without what the host put around it."""

    def without_worktree(self, path: str) -> str:
        """For a path in a worktree that the host made, the same path in the repository that holds the worktree."""

    def setup(self) -> "Setup": ...


class Setup(Protocol):
    """The part of a host that only the command line uses."""

    def install(self, scope: str, folders: Folders, tools: Sequence[str], dry_run: bool) -> Outcome:
        """Wire the hooks and the server, and let `tools` run without asking."""

    def uninstall(self, scope: str, folders: Folders, tools: Sequence[str], dry_run: bool) -> Outcome: ...

    def has_server(self, folders: Folders) -> bool:
        """Whether `install` has registered a server that can be started."""

    def check(self, folders: Folders, tools: Sequence[str]) -> list[Finding]:
        """Run what is wired, against a temporary store."""

    def example_payload(self, command: str, folder: str) -> Json: ...

    def payload_schema(self, command: str) -> Json: ...

    def simulator(self, session_id: str, folder: str, scratch: str) -> "Simulator": ...


class Simulator(Protocol):
    """Plays the host's part in one session, for the demo. Each method returns what the hook or the tool said."""

    def hook(self, command: str, text: str = "") -> str: ...

    def tool(self, name: str, **arguments: object) -> str: ...

    def ask(self, prompt: str) -> str: ...

    def answer(self, text: str) -> str: ...

    def wrote(self, path: str) -> None: ...

    def failed(self, command: str, output: str) -> None: ...
