"""The values that pass between the command line and a host's set-up."""

from collections.abc import Sequence
from enum import StrEnum

from engram_hooks.values import Value

SCOPES = ("user", "project", "local")


class Folders(Value):
    current: str
    repository: str  # the main work tree that holds the current folder


class FileChange(Value):
    path: str
    before: bytes | None  # None: the file does not exist
    after: bytes | None
    first: bool = False  # none of our entries were there before


class SetupResult(Value):
    """Of an install or an uninstall."""

    changes: list[FileChange]
    remarks: Sequence[str] = ()
    unshared_files: Sequence[str] = ()  # they hold paths of this machine, so git should ignore them


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


class Finding(Value):
    status: Status
    check: str
    detail: str  # what was found, and what to do


def ok(check: str, detail: str) -> Finding:
    return Finding(status=Status.OK, check=check, detail=detail)


def warning(check: str, detail: str) -> Finding:
    return Finding(status=Status.WARNING, check=check, detail=detail)


def failed(check: str, detail: str) -> Finding:
    return Finding(status=Status.FAILED, check=check, detail=detail)
