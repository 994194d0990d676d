"""Playing Codex's part with no client: it writes a transcript and fires the hooks."""

import json
import uuid
from datetime import UTC, datetime
from pathlib import Path

from engram_hooks.hosts.hook_format import EVENTS
from tests.support.machine import Reply


class Rollout:
    def __init__(self, machine, folder, source="cli", **about):
        self.machine, self.folder, self.id, self.lines = machine, folder, str(uuid.uuid4()), 0
        day = Path(
            machine.environment.get("CODEX_HOME", machine.home / ".codex"), f"sessions/{datetime.now():%Y/%m/%d}"
        )
        day.mkdir(parents=True, exist_ok=True)
        self.path = day / f"rollout-{datetime.now():%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"
        opening = {"id": self.id, "session_id": self.id, "cwd": str(folder), "source": source}
        opening |= {"timestamp": datetime.now(UTC).isoformat(), "originator": "codex-tui", "cli_version": "0.118.0"}
        self.record("session_meta", **opening | about)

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


class OlderRollout(Rollout):
    """In the older format. Without `events`, only the `response_item` records tell what happened."""

    events = True

    def message(self, role, text):
        self.record("response_item", type="message", role=role, content=[{"type": "input_text", "text": text}])

    def told(self, type, **fields):
        if self.events:
            self.event(type, **fields)

    def call(self, name, id, **arguments):
        self.record("response_item", type="function_call", name=name, call_id=id, arguments=json.dumps(arguments))

    def output(self, id, text):
        self.record("response_item", type="function_call_output", call_id=id, output=text)

    def ask(self, text):
        self.event("task_started", turn_id=str(uuid.uuid4()))
        self.message("user", "<environment_context>\n  <shell>zsh</shell>\n</environment_context>")
        self.message("user", text)
        self.told("user_message", message=text)

    def say(self, text):
        self.told("agent_message", message=text)
        self.message("assistant", text)
        self.event("task_complete")

    def edit(self, name="cart.py"):
        id, path = uuid.uuid4().hex, self.folder / name
        path.write_text(id)
        patch = f"*** Begin Patch\n*** Add File: {name}\n+x\n*** End Patch"
        self.record("response_item", type="custom_tool_call", name="apply_patch", call_id=id, input=patch)
        self.told("patch_apply_end", call_id=id, success=True, changes={str(path): {"type": "add"}})
        self.output(id, json.dumps({"output": "Success. Updated the following files:", "metadata": {"exit_code": 0}}))

    def ran(self, command, status=0, output=""):
        """Slowly, so that the model has to ask for the end of it."""
        id, again = uuid.uuid4().hex, uuid.uuid4().hex
        self.call("exec_command", id, cmd=command)
        self.output(id, f"Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n{output}")
        self.call("write_stdin", again, session_id=7)
        self.output(again, f"Wall time: 1 seconds\nProcess exited with code {status}\nOutput:\n")
        self.told(
            "exec_command_end", call_id=id, command=["sh", "-c", command], exit_code=status, aggregated_output=output
        )
