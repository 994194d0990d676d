"""`repair`: the store's own repair, and then merging back the backups of a store that went missing."""

import os
import shutil

from engram_hooks import config
from engram_hooks.config import Config
from engram_hooks.store import backups, erase, folder, index, repair
from engram_hooks.store.connection import connect, copy_of
from engram_hooks.text.strings import counted
from engram_hooks.transfer import exporting, importing


def run() -> list[str]:
    """What it took."""
    settings = config.load()
    home = settings.home
    stores = [folder.store_path(home), folder.finished_repair(home)]
    if not (any(map(os.path.exists, stores)) or backups.existing(home) or folder.unmerged(home)):
        return ["There is no store to repair yet."]
    report = repair.run(settings)
    for lost in folder.unmerged(home):
        report.append(_merge_back(settings, lost))
    return report or ["The store is sound. Nothing to repair."]


def restore(backup: str) -> list[str]:
    return repair.restore(config.load(), backup)


def _merge_back(settings: Config, lost: str) -> str:
    backup = backups.latest_sound(lost)
    if backup is None:
        return f"{lost} holds no sound backup. Delete that folder."
    with copy_of(backup, settings) as old:
        document = exporting.document(old, only=None)
    with connect(settings) as db:
        with db.write():
            outcomes = importing.load(db, document, advance=lambda _: None, same_ids=True)
            erase.again(db)
        erase.scrub(db)
        index.refresh(db)
        with db.write():
            backups.create(settings.home)
    shutil.rmtree(lost)
    merged = counted(outcomes["imported"] + outcomes["updated"], "memory", "memories")
    return f"The store had gone missing. Merged {merged} back from its backup {os.path.basename(backup)}."
