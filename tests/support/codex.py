"""The real Codex client, with a made-up key and a scripted Responses API on loopback."""

import json
import os
import signal
import subprocess
import threading
import uuid
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from engram_hooks import log
from tests.support.machine import OUTSIDE, SUMMARY
from tests.support.model import FAIL, HANG, strings
from tests.support.terminal import ENTER, Terminal

SETTINGS = """\
model = "gpt-5.5"  # the one model that calls tools directly, and not from a script
model_provider = "loopback"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ plugins = false, apps = false, daemon_auto_start = false }}
tools.update_plan.enabled = true

[model_providers.loopback]
name = "loopback"
base_url = "{url}/v1"
env_key = "A_MADE_UP_KEY"
request_max_retries = 0
stream_max_retries = 0

[projects."{folder}"]
trust_level = "trusted"
"""


def call(name, namespace=None, /, **arguments):
    item = {"type": "function_call", "call_id": uuid.uuid4().hex, "name": name, "arguments": json.dumps(arguments)}
    return item | {"namespace": namespace} if namespace else item


def memory(tool, /, **arguments):
    return call(tool, "mcp__engram_hooks", **arguments)


def summary(**sections):
    return memory("mem_session_summary", **SUMMARY | sections)


def shell(command, **arguments):
    return call("exec_command", cmd=command, **arguments)


def patch(*lines):
    body = "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
    return {"type": "custom_tool_call", "call_id": uuid.uuid4().hex, "name": "apply_patch", "input": body}


def write(name="cart.py"):
    return patch(f"*** Add File: {name}", "+items = []")


def script(*calls):
    """As every model but gpt-5.5 makes its calls: from JavaScript."""
    lines = []
    for each in calls:
        name = "__".join(filter(None, [each.get("namespace"), each["name"]]))
        lines.append(f"text(await tools.{name}({each.get('arguments') or json.dumps(each['input'])}));")
    return {"type": "custom_tool_call", "call_id": uuid.uuid4().hex, "name": "exec", "input": "\n".join(lines)}


class Model:
    """Gives the queued replies in order: text, a call, a list of both, HANG or FAIL. A subagent's queue apart."""

    def __init__(self):
        self.replies, self.subagents_replies, self.requests = deque(), deque(), []
        self.tokens, self.compacted = deque(), "The cart is half built.\n\n## Next Steps\n- Add the walrus"
        self.hanging, self.closing = threading.Event(), threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.model = self
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def will(self, *replies):
        self.replies.extend(replies)

    def shown(self):
        return "\n".join(strings(self.requests[-1]["input"]))

    def close(self):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

    def reply_to(self, request, is_subagent):
        if "format" in (request.get("text") or {}):  # a title
            return "-", 100
        if "CONTEXT CHECKPOINT" in json.dumps(request["input"][-1]):
            return self.compacted, 100
        self.requests.append(request)
        queue = self.subagents_replies if is_subagent else self.replies
        return queue.popleft() if queue else "Nothing more.", self.tokens.popleft() if self.tokens else 100


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        model = self.server.model
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply, tokens = model.reply_to(request, is_subagent="x-openai-subagent" in self.headers)
        if reply == HANG:
            model.hanging.set()
            model.closing.wait(60)
        elif reply == FAIL:
            self._send(400, json.dumps({"error": {"message": "The scripted outage"}}))
        else:
            usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
            parts = reply if isinstance(reply, list) else [reply]
            events = [{"type": "response.output_item.done", "item": _item(part)} for part in parts]
            events.append({"type": "response.completed", "response": {"id": uuid.uuid4().hex, "usage": usage}})
            self._send(200, "".join(f"data: {json.dumps(event)}\n\n" for event in events))

    def _send(self, status, body):
        with suppress(ConnectionError):  # the test killed the client
            self.send_response(status)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(body.encode())


def _item(part):
    if isinstance(part, str):
        return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": part}]}
    return part


def _program():
    assert "ENGRAM_TEST_CODEX" in OUTSIDE, "Set ENGRAM_TEST_CODEX to a Codex binary, or run .ci/compatibility codex."
    return OUTSIDE["ENGRAM_TEST_CODEX"]


class Codex:
    def __init__(self, machine, folder):
        self.machine, self.folder, self.model, self.program = machine, folder, Model(), _program()
        machine.cleanup.callback(self.model.close)
        self.home = machine.root / "codex home"
        self.home.mkdir()
        machine.environment["CODEX_HOME"] = str(self.home)
        url = f"http://127.0.0.1:{self.model.server.server_port}"
        self.environment = {"A_MADE_UP_KEY": "made-up", "TERM": "xterm-256color"}
        self.environment |= {"HTTPS_PROXY": url, "https_proxy": url}  # so that it reaches nothing else
        self.settings = self.home / "config.toml"
        self.settings.write_text(SETTINGS.format(url=url, folder=folder))
        self.on_path = {"PATH": f"{Path(self.program).parent}:/usr/bin:/bin"}

    def start(self, *arguments, stdin=subprocess.DEVNULL, **environment):
        process = subprocess.Popen(
            [self.program, *map(str, arguments)],
            cwd=self.folder,
            env=self.machine.environment | self.environment | environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.machine.cleanup.callback(kill, process)
        return process

    def command(self, *arguments, **environment):
        return self.start(*arguments, **environment).communicate(timeout=120)

    def ask(self, *arguments, **environment):
        """`codex exec`. Returns the answer that it prints."""
        return self.command("exec", *arguments, **environment)[0].strip()

    def use_the_daemon(self):
        """Without its updater, which would outlive `daemon stop`."""
        self.settings.write_text(self.settings.read_text().replace(", daemon_auto_start = false", ""))
        (self.home / "app-server-daemon").mkdir(exist_ok=True)
        (self.home / "app-server-daemon/settings.json").write_text('{"updater": {"autoUpdateEnabled": false}}')
        self.machine.cleanup.callback(self.command, "app-server", "daemon", "stop")

    def review(self):
        """Record what a person's review of the hooks does."""
        server = self.start("app-server", stdin=subprocess.PIPE)
        requests = {"initialize": {"clientInfo": {"name": "test", "version": "0"}}, "hooks/list": {"cwds": ["."]}}
        for id, (method, params) in enumerate(requests.items()):
            print(json.dumps({"id": id, "method": method, "params": params}), file=server.stdin, flush=True)
        listed = next(answer for answer in map(json.loads, server.stdout) if answer.get("id") == 1)
        kill(server)
        with self.settings.open("a") as file:
            for hook in listed["result"]["data"][0]["hooks"]:
                file.write(
                    f"\n[hooks.state.{json.dumps(hook['key'])}]\ntrusted_hash = {json.dumps(hook['currentHash'])}\n"
                )

    def next_briefing(self):
        self.model.replies.clear()
        self.ask("Hello")
        return self.model.shown().partition("<engram-memory>")[2].partition("</engram-memory>")[0]

    def runs(self, event):
        return [run["outcome"] for run in log.read(str(self.machine.data)) if run["event"] == event]

    def open(self, *flags, trusting=False):
        terminal = Terminal(self, flags)
        self.machine.cleanup.callback(terminal.close)
        if trusting:
            terminal.sees("Hooks need review")
            terminal.press("2", ENTER)
        terminal.sees("Use existing model")  # it offers a newer model, once
        terminal.press("2")
        terminal.until(lambda: "Ask Codex" in terminal.text() and "Use existing model" not in terminal.text())
        return terminal


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
