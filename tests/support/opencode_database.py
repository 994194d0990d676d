"""A session in OpenCode's database, with the columns that we read. For shapes that the real client rarely writes."""

import json
import sqlite3
import time
import uuid
from contextlib import closing

from tests.support.machine import Reply

SCHEMA = """
CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, permission, time_created, time_updated);
CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_updated, data);
CREATE INDEX message_session ON message (session_id, time_created, id);
CREATE INDEX part_message ON part (message_id, id);
CREATE TABLE credential (value);
"""


def database_in(home):
    return home / ".local/share/opencode/opencode.db"


class Conversation:
    def __init__(self, path, folder, machine=None):
        self.path, self.folder, self.machine, self.id = path, folder, machine, f"ses_{uuid.uuid4().hex}"
        self.transcript, self._clock = f"{path}#{self.id}", 0
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            with closing(sqlite3.connect(path)) as connection:
                connection.executescript(SCHEMA)
        self.sql("INSERT INTO session VALUES (?, NULL, ?, 'New session - ', NULL, 1, 1)", self.id, str(folder))

    def sql(self, statement, *parameters):
        with closing(sqlite3.connect(self.path, isolation_level=None)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute(statement, parameters)

    def _now(self):
        self._clock = max(self._clock + 1, int(time.time() * 1000))
        return self._clock

    def message(self, role, *parts, **fields):
        at = self._now()
        id, data = f"msg_{at}{self.id}", {"role": role, "time": {"created": at, "completed": at}} | fields
        self.sql("INSERT INTO message VALUES (?, ?, ?, ?, ?)", id, self.id, at, at, json.dumps(data))
        for number, part in enumerate(parts):
            self.sql("INSERT INTO part VALUES (?, ?, ?, ?, ?)", f"{id}-{number}", id, self.id, at, json.dumps(part))
        return id

    def ask(self, text, **fields):
        return self.message("user", {"type": "text", "text": text} | fields)

    def say(self, text):
        return self.message("assistant", {"type": "text", "text": text})

    def use(self, tool, given, parent=None, **state):
        state = {"status": "error" if "error" in state else "completed", "input": given} | state
        call = {"type": "tool", "tool": tool, "callID": uuid.uuid4().hex, "state": state}
        return self.message("assistant", call, parentID=parent)

    def edit(self, name="cart.py"):
        (self.folder / name).write_text(uuid.uuid4().hex)
        return self.use("write", {"filePath": name})

    def hook(self, command, **fields):
        payload = json.dumps({"session_id": self.id, "cwd": str(self.folder)} | fields)
        return Reply(self.machine.cli(command, "--host=opencode", input=payload))
