"""The values that pass between the command line and a host's set-up."""

import math
from collections.abc import Mapping, Sequence
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from engram_hooks.files import Json

SCOPES = ("user", "project", "local")


class Folders(NamedTuple):
    current: str
    repository: str  # the main work tree that holds the current folder


class FileChange(NamedTuple):
    path: str
    before: bytes | None  # None: the file does not exist
    after: bytes | None
    first: bool = False  # none of our entries were there before


class SetupResult(NamedTuple):
    """Of an install or an uninstall."""

    changes: list[FileChange]
    remarks: Sequence[str] = ()
    unshared_files: Sequence[str] = ()  # they hold paths of this machine, so git should ignore them


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


class Finding(NamedTuple):
    status: Status
    check: str
    detail: str  # what was found, and what to do


class Access(Enum):
    RUNS = auto()
    ASKS = auto()  # as the person has chosen
    NOT_ALLOWED = auto()  # it asks, for want of the rule that `install` writes
    HIDDEN = auto()


class Permission(NamedTuple):
    """What happens when the model calls a tool."""

    access: Access
    advice: str = ""  # which setting does that, and what to do


class Wiring(NamedTuple):
    """What a host would run of ours in a folder, for `doctor` to try."""

    findings: Sequence[Finding] = ()  # of what only this host can get wrong
    hooks: Mapping[str, list[Json]] | None = None  # by command. None if nothing can be tried, and a finding says why
    route: str = ""  # what wires them, such as "user scope"
    only_in: Sequence[str] = ()  # the folders in which a session gets it. Empty if it is wired everywhere
    server: Json | None = None
    why_no_server: str = ""  # what keeps the client from starting it, with the remedy
    permissions: Mapping[str, Permission] | None = None  # by tool
    remedy: str = ""
    since: float = math.inf  # only a session that began later can show whether it works
    has_another_data_folder: bool = False  # so that what the sessions' hooks did cannot be seen from here


def ok(check: str, detail: str) -> Finding:
    return Finding(status=Status.OK, check=check, detail=detail)


def warning(check: str, detail: str) -> Finding:
    return Finding(status=Status.WARNING, check=check, detail=detail)


def failed(check: str, detail: str) -> Finding:
    return Finding(status=Status.FAILED, check=check, detail=detail)
