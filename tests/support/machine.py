"""A scratch machine: a home, repositories, and the product's three doors."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import threading
import time
import uuid
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path

from engram_hooks.config import Config
from engram_hooks.hosts.claude.environment import TOOL_PREFIX
from engram_hooks.hosts.hook_format import EVENTS
from engram_hooks.journal.record_text import with_content
from engram_hooks.mcp import definitions, tools
from engram_hooks.store import memories
from engram_hooks.store.connection import connect
from tests.support import in_process

ROOT = Path(__file__).resolve().parents[2]
COMMAND = [sys.executable, "-I", "-m", "engram_hooks"]
OUTSIDE = dict(os.environ)  # for the few tests that need a package index or a browser
# The folder of another git to test with, which then makes its repositories in the reftable format.
REFTABLE_GIT = OUTSIDE.get("ENGRAM_TEST_REFTABLE_GIT")
PATH = ":".join(filter(None, [REFTABLE_GIT, "/usr/bin:/bin"]))
SUMMARY = {"goal": "Add a cart", "accomplished": "Wrote cart.py", "next_steps": "Add the totals"}


def note(what="Prices are cents", why="Floats round", where="cart.py"):
    return f"**What**: {what}\n**Why**: {why}\n**Where**: {where}"


def in_order(text, *parts):
    places = [text.index(part) for part in parts]
    return places == sorted(places)


def unfinished(briefing):
    """The `#id` of each piece of work that the briefing offers, in its order: quoted sessions, then the open work."""
    quoted = re.findall(r"(?m)^\w+ session: #(\d+) .*\(unfinished, ", briefing)
    listed = briefing.partition("\nOpen work:\n")[2].partition("\n\n")[0].splitlines()
    waiting = [
        line for line in listed if line.startswith("#") and not re.search("another terminal|branch merged", line)
    ]
    return [*map(int, quoted), *(int(line.split()[0][1:]) for line in waiting)]


class Machine:
    def __init__(self, root):
        self.root, self.home = root, root / "home"
        self.data = self.home / ".local/share/engram-hooks"
        self.command, self.cleanup = COMMAND, ExitStack()
        self.has_whole_processes = False  # else hooks and commands run in this one, where they can
        self.for_the_product = {}  # more variables, which the tests' own calls to git are spared
        self._thread = threading.current_thread()
        self.home.mkdir()
        (root / "tmp").mkdir()
        self.environment = {
            "HOME": str(self.home),
            "PATH": PATH,
            "LANG": "C.UTF-8",
            "TMPDIR": str(root / "tmp"),
            "ENGRAM_HOOKS_HOME": str(self.data),
        }
        if REFTABLE_GIT:
            self.environment["GIT_DEFAULT_REF_FORMAT"] = "reftable"

    def close(self):
        self.cleanup.close()

    def run(self, command, *, cwd=None, input=b"", env=None, timeout=120, **options):
        done = subprocess.run(
            [str(part) for part in command],
            cwd=cwd or self.home,
            input=input.encode() if isinstance(input, str) else input,
            env=self.environment | (env or {}),
            capture_output=True,
            timeout=timeout,
            **options,
        )
        done.stdout, done.stderr = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
        return done

    def cli(self, *arguments, status=0, env=None, cwd=None, input=b"", **options):
        arguments, env = list(map(str, arguments)), self.for_the_product | (env or {})
        input = input.encode() if isinstance(input, str) else input
        if options or self._needs_a_process() or not in_process.can_run(arguments, env):
            done = self.run([*self.command, *arguments], env=env, cwd=cwd, input=input, **options)
        else:
            done = in_process.run(arguments, cwd or self.home, input, self.environment | env)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def _needs_a_process(self):
        """Threads would share one environment and one current folder."""
        is_in_a_thread = threading.current_thread() is not self._thread
        return self.has_whole_processes or self.command is not COMMAND or is_in_a_thread

    def json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options).stdout)

    def git(self, folder, *arguments):
        done = self.run(["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments], cwd=folder)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def repository(self, name, remote=None):
        folder = self.root / name
        folder.mkdir(parents=True)
        self.git(folder, "init", "-q", "-b", "main")
        if remote:
            self.git(folder, "remote", "add", "origin", remote)
        self.commit(folder, "README.md", name)
        return folder

    def commit(self, folder, name, text):
        (folder / name).write_text(text)
        self.git(folder, "add", name)
        self.git(folder, "commit", "-qm", f"Change {name}")

    def configure(self, text):
        self.data.mkdir(parents=True, exist_ok=True)
        (self.data / "config.toml").write_text(text)

    def sql(self, statement, *parameters):
        with closing(sqlite3.connect(self.data / "memory.db", isolation_level=None)) as connection:
            return connection.execute(statement, parameters).fetchall()

    def record_of(self, session_id):
        """The Markdown of the session's automatic record, as it is stored now."""
        with connect(Config(home=str(self.data))) as db:
            return "".join(with_content(db, each).content for each in memories.of_session(db, session_id, "automatic"))

    def add_typed_rule(self, session, text):
        """As an earlier release took it from a prompt."""
        with connect(Config(home=str(self.data))) as db:
            memories.add(db, 1, "instruction", text, text, standing="typed", session_id=session.id)

    def files_holding(self, text):
        files = (path for path in self.data.rglob("*") if path.is_file())
        return [path.name for path in files if text.lower().encode() in path.read_bytes().lower()]

    def snapshot(self, folder=None):
        return {path: path.read_bytes() for path in (folder or self.home).rglob("*") if path.is_file()}

    def session(self, folder, id=None, **environment):
        return Session(self, folder, id or str(uuid.uuid4()), environment)

    def briefing(self, folder):
        return self.session(folder).start().context

    def server(self, folder, **environment):
        return self.cleanup.enter_context(closing(Server(self, folder, environment)))


class Reply:
    def __init__(self, done):
        self.text, self.stderr = done.stdout, done.stderr
        self.raw = json.loads(self.text) if self.text.startswith("{") else {}
        self.specific = self.raw.get("hookSpecificOutput", {})
        self.context = self.specific.get("additionalContext", "")
        self.notice = self.raw.get("systemMessage", "")
        self.blocked = self.raw.get("decision") == "block"
        self.held = bool(self.context or self.blocked)


class Session:
    """Plays the client's part: it writes a transcript and fires the hooks."""

    def __init__(self, machine, folder, id, environment):
        self.machine, self.folder, self.cwd, self.id = machine, folder, folder, id
        self.environment = {"CLAUDE_PROJECT_DIR": str(folder)} | environment
        self.transcript = (
            machine.home
            / ".claude/projects"
            / folder.name
            / f"{uuid.uuid5(uuid.NAMESPACE_URL, id) if '/' in id else id}.jsonl"
        )
        self.prompt_id = ""

    def payload(self, command, **fields):
        common = {"session_id": self.id, "transcript_path": str(self.transcript), "cwd": str(self.cwd)}
        return common | {"hook_event_name": EVENTS[command], "prompt_id": self.prompt_id} | fields

    def hook(self, command, *flags, **fields):
        payload = json.dumps(self.payload(command, **fields))
        return Reply(self.machine.cli(command, *flags, input=payload, env=self.environment))

    def start(self, source="startup", **fields):
        return self.hook("session-start", source=source, **fields)

    def stop(self, answer="Done.", again=False, **fields):
        self.say(answer)
        return self.hook("stop", stop_hook_active=again, last_assistant_message=answer, **fields)

    def prompt(self, text, **fields):
        self.prompt_id = str(uuid.uuid4())
        reply = self.hook("user-prompt", prompt=text, **fields)
        self.ask(text)
        return reply

    def end(self, reason="other"):
        return self.hook("session-end", reason=reason)

    def _record(self, type, content=None):
        record = {"parentUuid": None, "isSidechain": False, "type": type}
        if content is not None:
            record["message"] = {"role": type, "content": content}
        return record | {"uuid": str(uuid.uuid4()), "timestamp": datetime.now(UTC).isoformat(), "cwd": str(self.cwd)}

    def record(self, type, content=None, to=None, **fields):
        self.line(self._record(type, content) | fields, to)

    def line(self, record, to=None):
        path = to or self.transcript
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(json.dumps(record, separators=(",", ":")) + "\n")

    def ask(self, text, **fields):
        self.prompt_id = str(uuid.uuid4())
        self.record("user", text, **fields)

    def say(self, text, **fields):
        self.record("assistant", [{"type": "text", "text": text}], **fields)

    def move(self, folder):
        """The person's /cd."""
        self.cwd = folder
        command = f"<command-name>/cd</command-name>\n<command-args>{folder}</command-args>"
        self.line(self._record("system") | {"subtype": "local_command", "content": command})

    def hold(self, text="engram-hooks: please save a handoff"):
        self.record(
            "attachment", attachment={"type": "hook_additional_context", "hookEvent": "Stop", "content": [text]}
        )

    def bash(self, command, output="", failed=False, **fields):
        self.use("Bash", {"command": command}, output, failed, **fields)

    def shell(self, command):
        """Really run the command, some clock ticks after what came before."""
        id, identity = f"toolu_{uuid.uuid4().hex}", {"GIT_AUTHOR_NAME": "Test", "GIT_COMMITTER_NAME": "Test"}
        self.record("assistant", [{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}])
        time.sleep(0.02)
        done = self.machine.run(["sh", "-c", command], cwd=self.cwd, env=identity | {"EMAIL": "test@example.com"})
        result = {"content": done.stdout + done.stderr, "is_error": bool(done.returncode)}
        self.record("user", [{"tool_use_id": id, "type": "tool_result"} | result])

    def use(self, name, arguments, result="ok", failed=False, **fields):
        id = f"toolu_{uuid.uuid4().hex}"
        self.record("assistant", [{"type": "tool_use", "id": id, "name": name, "input": arguments}], **fields)
        self.record(
            "user", [{"tool_use_id": id, "type": "tool_result", "content": result, "is_error": failed}], **fields
        )

    def edit(self, name="cart.py", text=None, **fields):
        path = self.cwd / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text or uuid.uuid4().hex)
        self.use("Write", {"file_path": str(path)}, **fields)

    def work(self, request="Add a cart", name="cart.py", **fields):
        self.ask(request)
        self.edit(name)
        return self.stop(**fields)

    def compact(self, summary, post_compact=True, confirm=True):
        self.hook("pre-compact", trigger="auto")
        briefing = self.start("compact")
        if post_compact:
            self.hook(
                "post-compact", compact_summary=f"<analysis>Musings.</analysis>\n<summary>\n{summary}\n</summary>"
            )
        if confirm:
            text = (
                "This session is being continued from a previous conversation that ran out of context.\n\n"
                f"Summary:\n{summary}\n\nIf you need specific details from before compaction, read the transcript."
            )
            self.record("user", text, isCompactSummary=True)
        return briefing

    def call(self, tool, agent=None, **arguments):
        """A call as the client makes it: stamped by PreToolUse, and then written to the transcript."""
        name, fields = TOOL_PREFIX + tool, {"agent_id": agent, "agent_type": "Explore"} if agent else {}
        stamped = self.hook("pre-tool-use", tool_name=name, tool_input=arguments, **fields).specific["updatedInput"]
        text, failed = call(self.folder, tool, **stamped)
        if not agent:
            self.use(name, arguments, text, failed)
        return text

    def summarise(self, **sections):
        return self.call("mem_session_summary", **SUMMARY | sections)


def call(folder, tool, /, **arguments):
    """A tool, in this process."""
    os.environ["CLAUDE_PROJECT_DIR"] = str(folder)
    try:
        reply = tools.call(next(each for each in definitions.TOOLS if each["name"] == tool), arguments)
        return reply.text, reply.is_error
    finally:
        del os.environ["CLAUDE_PROJECT_DIR"]


class Server:
    def __init__(self, machine, folder, environment, command=COMMAND):
        self.process = subprocess.Popen(
            [*command, "mcp"],
            cwd=folder,
            env=machine.environment | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def send(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())

    def request(self, method, **params):
        return self.send(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode())

    def call(self, tool, /, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)["result"]
        return result["content"][0]["text"], result["isError"]

    def close(self):
        self.process.stdin.close()
        self.process.wait(10)
        self.process.stdout.close()
