"""The real Claude Code client, with a made-up key, in print mode or in a pseudo-terminal."""

import importlib.util
import json
from pathlib import Path

import pytest

from engram_hooks import log
from engram_hooks.hosts.claude.environment import TOOL_PREFIX
from tests.support.machine import OUTSIDE, SUMMARY
from tests.support.model import Model, use
from tests.support.terminal import Terminal

BUNDLED = Path(importlib.util.find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"
CLIENT = OUTSIDE.get("ENGRAM_TEST_CLIENT") or str(BUNDLED)
KEY = "made-up-key"


def summary(prefix=TOOL_PREFIX, **sections):
    return use(f"{prefix}mem_session_summary", **SUMMARY | sections)


class Claude:
    program = CLIENT

    def __init__(self, machine, folder):
        self.machine, self.folder, self.model = machine, folder, Model()
        machine.cleanup.callback(self.model.close)
        self.environment = {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "TERM": "xterm-256color",
        }
        state = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "hasSeenAutoDefaultNudge": True,  # some clients open with a question about auto mode
            "customApiKeyResponses": {"approved": [KEY], "rejected": []},
            "projects": {str(folder): {"hasTrustDialogAccepted": True}},
        }
        (machine.home / ".claude").mkdir(exist_ok=True)
        (machine.home / ".claude.json").write_text(json.dumps(state))
        permissions = {"allow": ["Write", "Bash", "Agent", "EnterWorktree"], "defaultMode": "default"}
        (machine.home / ".claude/settings.json").write_text(json.dumps({"permissions": permissions}))

    def write(self, name="cart.py", folder=None):
        return use("Write", file_path=str((folder or self.folder) / name), content="items = []\n")

    def permit(self, *tools, mode="default"):
        """Allow only these of the client's own tools. With no `mode` the client starts in auto mode."""
        path = self.machine.home / ".claude/settings.json"
        settings = json.loads(path.read_text())
        ours = [rule for rule in settings["permissions"]["allow"] if rule.startswith(TOOL_PREFIX)]
        settings["permissions"] = {"allow": [*ours, *tools]} | ({"defaultMode": mode} if mode else {})
        path.write_text(json.dumps(settings))

    def block_the_first_stop(self, reason):
        """By a Stop hook of the person's own."""
        path = self.machine.home / ".claude/settings.json"
        settings, block = json.loads(path.read_text()), json.dumps({"decision": "block", "reason": reason})
        command = f"grep -q 'stop_hook_active.:true' || echo '{block}'"
        settings["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": command}]})
        path.write_text(json.dumps(settings))

    def command(self, *arguments, **environment):
        return self.machine.run([CLIENT, *arguments], cwd=self.folder, env=self.environment | environment)

    def is_oldest(self):
        return self.command("--version").stdout.startswith("2.1.163")

    def skip_if_oldest(self, lacking):
        if self.is_oldest():
            pytest.skip(f"this client has no {lacking}")

    def ask(self, prompt, *flags, **environment):
        """`claude -p`, as its list of events. The last is the result."""
        done = self.command("-p", prompt, "--output-format", "stream-json", "--verbose", *flags, **environment)
        assert done.stdout, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def next_briefing(self):
        """What a new session's model is shown between our tags."""
        self.model.replies.clear()
        self.ask("Hello")
        return self.model.shown().partition("<engram-memory>")[2].partition("</engram-memory>")[0]

    def runs(self, event):
        return [run["outcome"] for run in log.read(str(self.machine.data)) if run["event"] == event]

    def open(self, *flags):
        terminal = Terminal(self, flags)
        self.machine.cleanup.callback(terminal.close)
        terminal.until(lambda: "❯" in terminal.text() and len(self.runs("session-start")) > terminal.starts)
        return terminal
