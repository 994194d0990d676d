"""Turning search by meaning on and off. Fetching its model is the only use that is ever made of the network."""

import importlib.util
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress

from engram_hooks import config
from engram_hooks.config import DEFAULT_MEANING_MODEL, Config
from engram_hooks.errors import MeaningError
from engram_hooks.files import private_folder
from engram_hooks.hosts.setup.reports import Finding, failed, ok, warning
from engram_hooks.library.upkeep import Progress
from engram_hooks.search import meaning
from engram_hooks.store import index, vectors
from engram_hooks.store.connection import connect
from engram_hooks.store.folder import model_folder, starting_with, store_path
from engram_hooks.text.strings import digest

_LIBRARIES = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")
_MODEL_PLACES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # best first
_EMBEDDED_AT_ONCE = 1000


def require_extra() -> None:
    if not all(map(importlib.util.find_spec, _LIBRARIES)):
        raise MeaningError(f"Search by meaning is an extra. {meaning.NO_EXTRA}")


def source(settings: Config, folder: str | None) -> str:
    """A folder's whole path, or else a name on the hub."""
    name = os.path.expanduser(folder or settings.meaning_model)
    if name == DEFAULT_MEANING_MODEL and os.path.isabs(earlier := _earlier_source(settings)) and os.path.isdir(earlier):
        return earlier
    if os.path.isdir(name):
        return os.path.abspath(name)
    if os.path.isabs(name) or name.startswith("."):
        raise MeaningError(f"There is no folder {name}. Correct meaning_model; see `engram-hook config`.")
    return name


def installed_from(settings: Config) -> str:
    """Empty unless a model is installed and loads."""
    try:
        meaning.load(settings)
    except MeaningError:
        return ""
    return _earlier_source(settings)


def _earlier_source(settings: Config) -> str:
    with (
        suppress(OSError, ValueError, KeyError),
        open(os.path.join(model_folder(settings.home), meaning.RECEIPT)) as file,
    ):
        return str(json.load(file)["source"])
    return ""


def install(settings: Config, source: str) -> None:
    """The model is put together aside and tried, so that a failure leaves things as they were."""
    from engram_hooks.search import embedding

    _remove_unfinished(settings)
    target = model_folder(settings.home)
    with tempfile.TemporaryDirectory(prefix="meaning-", dir=private_folder(settings.home)) as scratch:
        ready = private_folder(os.path.join(scratch, "ready"))
        for name, places in ((embedding.MODEL_FILE, _MODEL_PLACES), (embedding.TOKENIZER_FILE, ["tokenizer.json"])):
            found = next(filter(None, (_fetched(source, place, scratch) for place in places)), None)
            if found is None:
                raise MeaningError(f"{source} has no {' or '.join(places)}. Nothing was changed.")
            shutil.copyfile(found, os.path.join(ready, name))
        try:
            model = embedding.Model(ready)
            model.stored("A first try")
        except Exception as error:  # each library has errors of its own
            raise MeaningError(f"{source} is not a whole sentence model in ONNX. Nothing was changed.") from error
        with open(os.path.join(ready, meaning.RECEIPT), "w", encoding="utf-8") as file:
            json.dump({"source": source, "checksum": model.checksum}, file)
        shutil.rmtree(target, ignore_errors=True)
        os.rename(ready, target)


def _fetched(source: str, place: str, scratch: str) -> str | None:
    """None if the source has no such file."""
    if os.path.isabs(source):
        path = os.path.join(source, place)
        return path if os.path.isfile(path) else None
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        return str(huggingface_hub.hf_hub_download(source, place, local_dir=os.path.join(scratch, "hub")))
    except RemoteEntryNotFoundError:
        return None
    except Exception as error:  # of the hub's client, or of the HTTP library under it
        raise MeaningError(
            f"Could not download {source} ({type(error).__name__}). Nothing was changed. "
            "Check the name and the network, or pass --folder with a copy of the model."
        ) from error


def _remove_unfinished(settings: Config) -> None:
    for path in starting_with(model_folder(settings.home) + "-"):
        shutil.rmtree(path, ignore_errors=True)


def embed_everything(settings: Config, progress: Progress) -> int:
    """Returns how many texts had no vector."""
    loaded = meaning.load(settings)
    with connect(settings) as db:
        index.refresh(db)
        loaded.embed_missing(db, most=0)
        total = vectors.count_missing(db)
    with progress(total) as advance:
        is_done = False
        while not is_done:
            with connect(settings) as db:
                is_done = loaded.embed_missing(db, _EMBEDDED_AT_ONCE, advance)
    return total


def turn_off() -> bool:
    """Whether it was on."""
    settings = config.load()
    was_on = os.path.isdir(model_folder(settings.home))
    shutil.rmtree(model_folder(settings.home), ignore_errors=True)
    _remove_unfinished(settings)
    if os.path.exists(store_path(settings.home)):
        with connect(settings) as db:
            vectors.start_again(db, model=0)
    return was_on


def is_news(fault: str) -> bool:
    """True once for each fault, since every command is a new process. Installing the model again starts afresh."""
    path = os.path.join(model_folder(config.data_home()), f"told-{digest(fault):08x}")
    if os.path.exists(path):
        return False
    with suppress(OSError):
        open(path, "ab").close()
    return True


def check(settings: Config) -> Iterator[Finding]:
    if not os.path.isdir(model_folder(settings.home)):
        return
    try:
        meaning.load(settings)
    except MeaningError as error:
        yield failed("meaning", f"search is by words alone. {error}")
        return
    installed = _earlier_source(settings)
    wanted = os.path.expanduser(settings.meaning_model).rstrip("/")
    if wanted != installed and not (wanted == DEFAULT_MEANING_MODEL and os.path.isabs(installed)):  # as by --folder
        yield warning(
            "meaning", f"{installed} is installed, not {settings.meaning_model}. Run `engram-hook meaning on`."
        )
    else:
        yield ok("meaning", f"on, with {installed}")
