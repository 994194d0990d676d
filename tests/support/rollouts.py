"""Playing Codex's part with no client: it writes a transcript and fires the hooks."""

import json
import uuid
from datetime import UTC, datetime

from engram_hooks.hosts.hook_format import EVENTS
from tests.support.machine import Reply


class Rollout:
    def __init__(self, machine, folder, source="cli", **about):
        self.machine, self.folder, self.id, self.lines = machine, folder, str(uuid.uuid4()), 0
        day = machine.home / ".codex/sessions" / datetime.now().strftime("%Y/%m/%d")
        day.mkdir(parents=True, exist_ok=True)
        self.path = day / f"rollout-{datetime.now():%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"
        self.record("session_meta", **{"session_id": self.id, "cwd": str(folder), "source": source} | about)

    def record(self, kind, /, **payload):
        line = {"timestamp": datetime.now(UTC).isoformat(), "ordinal": self.lines, "type": kind, "payload": payload}
        with self.path.open("a") as file:
            file.write(json.dumps(line, separators=(",", ":")) + "\n")
        self.lines += 1

    def event(self, type, **fields):
        self.record("event_msg", type=type, **fields)

    def item(self, type, **fields):
        self.event("item_completed", item={"type": type, "id": uuid.uuid4().hex} | fields)

    def ask(self, text):
        self.event("task_started")
        self.item("UserMessage", content=[{"type": "text", "text": text}])

    def say(self, text, **fields):
        self.item("AgentMessage", content=[{"type": "Text", "text": text}], **fields)

    def edit(self, name="cart.py", folder=None):
        path = (folder or self.folder) / name
        path.write_text(uuid.uuid4().hex)
        self.item("FileChange", changes={str(path): {"type": "add"}}, status="completed")

    def ran(self, command, status=0, output=""):
        self.item("CommandExecution", command=["/bin/sh", "-lc", command], exit_code=status, aggregated_output=output)

    def hook(self, command, **fields):
        payload = {"session_id": self.id, "transcript_path": str(self.path), "cwd": str(self.folder)}
        payload |= {"hook_event_name": EVENTS[command]} | fields
        return Reply(self.machine.cli(command, "--host=codex", input=json.dumps(payload)))
