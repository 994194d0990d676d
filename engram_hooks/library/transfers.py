"""Bringing memories in from transcripts and files, and writing them out."""

import gc
import json
import os
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from engram_hooks import config, hosts
from engram_hooks.errors import EngramError, InvalidInput
from engram_hooks.hosts.setup.reports import Folders
from engram_hooks.journal import backfill, catch_up
from engram_hooks.library import upkeep
from engram_hooks.project import exclusion, resolver
from engram_hooks.project.resolver import Caller
from engram_hooks.store import connection, erase, index, memories, projects, rules
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory, Outdated
from engram_hooks.transfer import exporting, importing

_OPENING = 20_000  # characters by which an export is recognised


def read_past_sessions(progress: upkeep.Progress, folders: Folders, everywhere: bool) -> backfill.Report:
    """Unless asked for `everywhere`, it reads no further than the person has installed the hooks."""
    found = {host: hosts.transcripts(host).past_sessions() for host in hosts.TITLES}
    report = backfill.Report(outcomes=Counter(), problems=[])
    if not any(found.values()):
        return report
    with connection.connect(config.load()) as db:
        for host in [] if everywhere else _kept_to_one_project(db, folders):
            project = resolver.resolve(db, Caller(folder=folders.current), create=True).project
            chosen = backfill.ran_in(db, project, host, found[host])
            if chosen != found[host]:
                found[host], report.kept_to = chosen, project.name
        with progress(sum(map(len, found.values()))) as advance:
            for host, transcripts in found.items():
                backfill.run(db, host, transcripts, advance, report)
        index.refresh(db)
    return report


def _kept_to_one_project(db: Database, folders: Folders) -> list[str]:
    """If the hooks were installed for single projects, the hosts that do not have them for all."""
    scopes = {host: _wired_scopes(host, folders) for host in hosts.TITLES}
    if db.flag(upkeep.FOR_ONE_PROJECT) or any(found and "user" not in found for found in scopes.values()):
        return [host for host, found in scopes.items() if "user" not in found]
    return []


def _wired_scopes(host: str, folders: Folders) -> list[str]:
    with suppress(EngramError):  # `doctor` reports settings that cannot be read
        return list(hosts.setup_of(host).wired_scopes(folders))
    return []


def export(project: str | None, *, everywhere: bool, as_markdown: bool) -> tuple[str, int]:
    """The text, and how many memories it holds."""

    def written(db: Database) -> tuple[str, int]:
        exclusion.sync_off_file(db)
        only = None
        if not everywhere and not (only := resolver.named_or_here(db, project)):
            raise InvalidInput("Nothing is remembered for this folder. `engram-hook projects` lists the projects.")
        if as_markdown:
            return exporting.markdown(db, only)
        catch_up.everywhere(db)
        document = exporting.document(db, only)
        return json.dumps(document, indent=1, ensure_ascii=False) + "\n", len(document["memories"])

    return connection.read(config.load(), written)


def holds_other_text(path: str) -> bool:
    """Whether writing to `path` would destroy something other than an earlier export."""
    if not os.path.isfile(path):
        return False
    with open(path, encoding="utf-8", errors="replace") as file:
        opening = file.read(_OPENING)
    return bool(opening) and not exporting.is_export(opening)


class Imported(NamedTuple):
    outcomes: Counter[str]
    waiting: list[tuple[Memory, str]]  # the file's rules that wait for a yes, each with its project's name
    out_of_force: list[Memory]  # the rules that it has reworded or withdrawn, as they were


def import_file(path: str, progress: upkeep.Progress) -> Imported:
    settings = config.load()
    try:
        document, left_out = importing.read(path, settings)
        gc.freeze()  # else the collector walks the whole document again and again
        with connection.connect(settings) as db, progress(len(document["memories"])) as advance:
            catch_up.everywhere(db)
            with db.write():
                in_force = rules.everywhere(db)
                before = {rule.id: (rule.scope, rules.text(rule)) for rule in in_force}
                outcomes = importing.load(db, document, advance)
                new = [rule for rule in rules.everywhere(db) if before.get(rule.id) != (rule.scope, rules.text(rule))]
                for rule in new:  # anyone can write a file, and a rule is an order to every session
                    memories.change(db, rule, standing=Outdated.WAITING)
                rules.clear_news(db, new)
            brought = {item["uid"] for item in document["memories"]} | {rule.uid for rule in new}
            ours = [rule for rule in rules.waiting(db) if rule.uid in brought]
            waiting = [(rule, projects.get(db, rule.project_id).name) for rule in ours]
            out_of_force = [rule for rule in in_force if not rules.is_in_force(db, rule)]
            exclusion.sync_off_file(db)
            erase.scrub(db)
            index.refresh(db)
        return Imported(outcomes=outcomes + left_out, waiting=waiting, out_of_force=out_of_force)
    except InvalidInput as error:
        raise InvalidInput(f"{error} Nothing was imported.") from None


def put_in_force(shown: list[Memory]) -> None:
    """Those that still wait, and still say what the person was shown."""
    with connection.connect(config.load()) as db, db.write():
        for rule in memories.with_ids(db, [each.id for each in shown]).values():
            if rule.standing == Outdated.WAITING and rules.text(rule) in map(rules.text, shown):
                memories.change(db, rule, standing=rules.standing_in_force(rule))
