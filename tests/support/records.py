"""Reading a transcript's entries into a journal in memory, for the hosts' tests and the fuzzer."""

from functools import cache

from engram_hooks.config import Config
from engram_hooks.hosts.entries import Kind
from engram_hooks.journal import record_text
from engram_hooks.journal.bookmark import Bookmark
from engram_hooks.journal.commands import Commands
from engram_hooks.journal.record import Record
from engram_hooks.journal.rows import Rows
from engram_hooks.store import connection, database, facts, memories, projects, turns
from engram_hooks.store.facts import EditedFile
from engram_hooks.text.strings import printable

CONFIG = Config(home="/nonexistent")


@cache
def empty_store():
    with database.at(None, CONFIG) as db:
        connection.migrate(db, back_up=False)
        return db.connection.serialize()


def assert_can_be_journalled(entries):
    """The rows are stored and worded, and nothing comes back that a terminal would act on."""
    with database.at(None, CONFIG) as db:
        db.connection.deserialize(empty_store())
        stored = memories.add(db, projects.create(db, "shop").id, "automatic", "", "")
        rows = Rows(db, stored.id, Bookmark("{}"))
        commands = Commands(db, stored.project_id, rows, lambda path, cwd: path.removeprefix(f"{cwd}/"))
        for entry, origin in entries:
            rows.take(entry, origin.at)
            if entry.kind is Kind.EDIT:
                rows.edited(EditedFile(path=entry.path, at=rows.at))
            elif entry.kind is Kind.COMMAND:
                commands.take(entry, origin.cwd, rows.at, by_subagent=False)
        commands.settle(None)
        rows.finish()
        for turn in rows.turns:
            turns.save(db, stored.id, turn)
        facts.save(db, stored.id, rows.facts)
        text = record_text.markdown(Record(db, stored))
    assert printable(text) == text
