"""Reading a transcript into a record with no store, for the property tests and the fuzzer."""

import json

from engram_hooks.entries import Kind
from engram_hooks.journal import bookmark, recorded_work
from engram_hooks.journal.commands import Commands
from engram_hooks.journal.recorder import Recorder
from engram_hooks.privacy.redaction import redact
from engram_hooks.protocol import record, record_text
from engram_hooks.protocol.record import Change, Record
from engram_hooks.store.sessions import Activity


def folded(entries):
    recorder = Recorder(bookmark.load("{}"), Record(), Activity(), redact)
    commands = Commands(recorder, lambda path, cwd: path.removeprefix(f"{cwd}/"))
    for entry, origin in entries:
        recorder.take(entry, origin.at)
        if entry.kind is Kind.EDIT:
            recorded_work.edited(recorder, Change(path=entry.path, at=recorder.at))
        elif entry.kind is Kind.COMMAND:
            commands.take(entry, origin.cwd, recorder.at, by_subagent=False)
    commands.settle(None)
    recorder.finish()
    return recorder.record


def assert_survives_storage(found):
    stored = json.dumps(record.dump(found), ensure_ascii=False).encode()
    assert record_text.markdown(record.load(stored)) == record_text.markdown(found)
