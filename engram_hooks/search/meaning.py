"""Search by meaning, if it is on and ready. This module imports nothing of the `meaning` extra until then.

The server loads the model in the background, and searches by words until it is ready. The commands
and the library load it when they first search. No hook comes here.
"""

import json
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from engram_hooks import config
from engram_hooks.config import Config
from engram_hooks.errors import EngramError, MeaningError
from engram_hooks.store import index
from engram_hooks.store.connection import connect
from engram_hooks.store.database import Database
from engram_hooks.store.folder import model_folder, store_path

if TYPE_CHECKING:
    from engram_hooks.search.embedding import VectorIndex

RECEIPT = "receipt.json"  # in the model's folder: where the model came from, and its checksum
NO_EXTRA = (
    "Its libraries are not installed. Install engram-hooks[meaning] with pipx or pip; the plugin lacks them. "
    "If that finds no onnxruntime, onnxruntime does not support this Python "
    f"({sys.version_info.major}.{sys.version_info.minor}) or platform yet: "
    "choose an older Python, with pipx's --python."
)
_REINSTALL = "Run `engram-hook meaning on`."
_EMBEDDED_IN_A_SERVERS_CALL = 8  # rows; its thread does the rest
_EMBEDDED_IN_A_COMMAND = 400
_EMBEDDED_IN_THE_BACKGROUND = 64  # for each connection


class _State:
    """This process's."""

    lock = threading.RLock()  # held to load the model or to use the vectors
    folder: tuple[str, int] | None = None  # the model's folder and its receipt's time, when it was loaded
    index: "VectorIndex | None" = None
    fault = ""
    is_fault_told = False
    has_work: threading.Event | None = None  # in a server


def load(settings: Config) -> "VectorIndex":
    folder = model_folder(settings.home)
    try:
        from engram_hooks.search import embedding
    except ImportError:
        raise MeaningError(NO_EXTRA) from None
    try:
        with open(os.path.join(folder, RECEIPT), "rb") as file:
            expected = json.load(file)["checksum"]
        model = embedding.Model(folder)
    except Exception:  # each library has errors of its own, and the tokenizer's are plain Exceptions
        raise MeaningError(f"The model cannot be loaded. {_REINSTALL}") from None
    if model.checksum != expected:
        raise MeaningError(f"The model is damaged. {_REINSTALL}")
    return embedding.VectorIndex(model)


def _installed(settings: Config) -> tuple[str, int] | None:
    folder = model_folder(settings.home)
    if not os.path.isdir(folder):
        return None
    try:
        return folder, os.stat(os.path.join(folder, RECEIPT)).st_mtime_ns
    except OSError:
        return folder, 0


def _keep_loaded(settings: Config) -> None:
    """Follows `meaning on` and `off`."""
    if (folder := _installed(settings)) == _State.folder:
        return
    loaded, fault = None, ""
    try:
        loaded = load(settings) if folder else None
    except MeaningError as error:
        fault = f"Search by meaning is on but not working, so this searched by words. {error}"
    with _State.lock:
        _State.folder, _State.index, _State.fault, _State.is_fault_told = folder, loaded, fault, False


def nearest(db: Database, text: str, where: str, most: int, also: Sequence[int] = ()) -> dict[int, float]:
    """As `VectorIndex.nearest`. Empty when meaning is off, not ready or not working."""
    if _State.has_work is None:
        _keep_loaded(db.config)
    with _State.lock:
        if _State.index is None or _State.folder != _installed(db.config):
            return {}
        most_embedded = _EMBEDDED_IN_A_COMMAND if _State.has_work is None else _EMBEDDED_IN_A_SERVERS_CALL
        _State.index.embed_missing(db, most_embedded)
        return _State.index.nearest(db, text, where, most, also)


def untold_fault() -> str:
    """Why the last search went without meaning. It is given once."""
    is_news, _State.is_fault_told = not _State.is_fault_told, True
    return _State.fault if is_news else ""


def work_in_the_background() -> None:
    """For the server, at its start and after each call: load the model, and embed what the hooks have written."""
    if _State.has_work is None:
        _State.has_work = threading.Event()
        threading.Thread(target=_work, args=[_State.has_work], daemon=True).start()
    _State.has_work.set()


def _work(has_work: threading.Event) -> None:
    while has_work.wait():
        has_work.clear()
        with suppress(EngramError):  # the next tool call meets the same fault, and reports it
            settings = config.load()
            _keep_loaded(settings)
            if _State.index and not settings.disable and os.path.exists(store_path(settings.home)):
                with connect(settings) as db:
                    index.refresh(db)
                    if not _State.index.embed_missing(db, _EMBEDDED_IN_THE_BACKGROUND):
                        has_work.set()
