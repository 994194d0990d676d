"""The real OpenCode client, with a made-up key and the scripted Messages API on loopback."""

import json
import subprocess

from engram_hooks import log
from tests.support.codex import kill
from tests.support.machine import OUTSIDE, SUMMARY
from tests.support.model import Model, strings, use
from tests.support.terminal import Terminal

MODEL = "claude-sonnet-4-5"
TURNED_OFF = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "SHARE")


def memory(tool, /, **arguments):
    return use(f"engram-hooks_{tool}", **arguments)


def summary(**sections):
    return memory("mem_session_summary", **SUMMARY | sections)


def shell(command):
    return use("bash", command=command, description="A command")


class OpenCodeModel(Model):
    def __init__(self):
        super().__init__()
        self.titles = []

    def reply_to(self, request):
        if request.get("tools"):
            return super().reply_to(request)
        if "title generator" in json.dumps(request["system"]):
            self.titles.append(json.dumps(request))
            return "-", 100
        self.compactions.append("\n".join(strings(request["messages"])))
        return "## Goal\nBuild the cart.\n\n## Next Steps\n- Add the walrus", 100


def spare_the_download(folder):
    """OpenCode fetches its library for plugins into each folder of configuration, unless that seems to be there."""
    (folder / "node_modules").mkdir(parents=True)
    package = {"dependencies": {"@opencode-ai/plugin": "*"}}
    (folder / "package.json").write_text(json.dumps(package))
    (folder / "package-lock.json").write_text(json.dumps({"packages": {"": package}}))


class OpenCode:
    def __init__(self, machine, folder):
        self.machine, self.folder, self.model = machine, folder, OpenCodeModel()
        self.program = OUTSIDE["ENGRAM_TEST_OPENCODE"]
        machine.cleanup.callback(self.model.close)
        self.environment = {f"OPENCODE_DISABLE_{name}": "1" for name in TURNED_OFF} | {"TERM": "xterm-256color"}
        self.environment |= {"HTTPS_PROXY": self.model.url, "https_proxy": self.model.url}  # it reaches nothing else
        self.settings = machine.home / ".config/opencode/opencode.jsonc"
        self.database = machine.home / ".local/share/opencode/opencode.db"
        spare_the_download(self.settings.parent)
        provider = {"options": {"baseURL": f"{self.model.url}/v1", "apiKey": "made-up"}}
        provider["models"] = {MODEL: {"limit": {"context": 200_000, "output": 8000}}}
        settings = dict.fromkeys(("model", "small_model"), f"anthropic/{MODEL}")
        settings |= {"enabled_providers": ["anthropic"], "provider": {"anthropic": provider}}
        settings |= {"autoupdate": False, "share": "disabled", "snapshot": False}
        settings["agent"] = {"verifier": {"mode": "subagent", "description": "Checks", "prompt": "Check it."}}
        self.settings.write_text(f"// The person's own\n{json.dumps(settings, indent=2)}\n")

    def write(self, name="cart.py"):
        return use("write", filePath=str(self.folder / name), content="items = []\n")

    def start(self, *arguments):
        process = subprocess.Popen(
            [self.program, *arguments],
            cwd=self.folder,
            env=self.machine.environment | self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.machine.cleanup.callback(kill, process)
        return process

    def ask(self, *arguments):
        """`opencode run`. Returns what it prints, and what it logs."""
        return self.start("run", "--print-logs", *arguments).communicate(timeout=180)

    def next_briefing(self):
        self.model.replies.clear()
        self.ask("Hello")
        return self.model.shown().partition("<engram-memory>")[2].partition("</engram-memory>")[0]

    def runs(self, event):
        return [run["outcome"] for run in log.read(str(self.machine.data)) if run["event"] == event]

    def open(self, *flags):
        terminal = Terminal(self, flags)
        self.machine.cleanup.callback(terminal.close)
        terminal.sees("Ask anything")
        terminal.pause(1)
        return terminal
