"""Times the installed commands as whole processes, interleaved with `python -I -c "import json, sqlite3"`.

    python benchmarks/speed.py [--rounds N] [--work FOLDER] [--against PYTHON] [--opencode PROGRAM] [REAL_TRANSCRIPT...]

Everything runs in scratch homes, with the very commands that `engram-hook install` wires there. Linux only.
With --against, each case also runs on the engram-hooks that another Python has installed, in the same rounds.
With --opencode, the plugin's cost to a prompt is timed too, in that program's own JavaScript runtime.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
import uuid
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import workload

from engram_hooks import installation
from engram_hooks.config import Config
from engram_hooks.hosts.claude.transcripts import Reader
from engram_hooks.hosts.hook_format import EVENTS
from engram_hooks.hosts.setup import probes
from engram_hooks.journal import backfill
from engram_hooks.store.connection import connect

ROOT = Path(__file__).resolve().parents[1]
FLOOR = ["-I", "-c", "import json, sqlite3"]
TRACKED_FILES = 5000
TESTS, SHELL_EDIT = "stop, after a test run", "stop, after a shell edit"
WITH_GIT = "session-start, with uncommitted work"
LONG_TURN = ("user-prompt, after one very long turn", "stop, late in one very long turn")
OPENCODE = "a prompt in OpenCode"
CASES = [(1000, 20, 5), (20_000, 1, 20), (100_000, 20, 50)]  # memories, projects, megabytes of transcript


def timed(action):
    start = time.perf_counter()
    result = action()
    return (time.perf_counter() - start) * 1000, result


def floor_time(python):
    return statistics.median(timed(lambda: subprocess.run([python, *FLOOR], env={}, check=True))[0] for _ in range(5))


def floor_memory(python):
    """The peak, in MiB."""
    *flags, code = FLOOR
    command = [python, *flags, f"{code}; print(open('/proc/self/status').read())"]
    return peak_memory(subprocess.check_output(command, env={}, text=True))


def peak_memory(status):
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def in_floors(action):
    """For an action that takes many floors."""
    floor = floor_time(sys.executable)
    return timed(action)[0] / floor


def p95(times):
    return statistics.quantiles(times, n=20)[-1]


def command_of(entry):
    """As the client runs it."""
    if "args" in entry:
        return [entry["command"], *entry["args"]]
    return ["/bin/sh", "-c", entry["command"]]


class Case:
    """One scratch home with a store, and a long session under way in it."""

    def __init__(self, python, work, memories, projects, megabytes):
        self.python, self.name = python, f"{memories:,} in {projects}, {megabytes} MB"
        self.home = work / f"{memories}-{projects}-{megabytes}"
        self.environment = {"HOME": str(self.home), "PATH": "/usr/bin:/bin"}
        self.rng, self.floors, self.ratios = random.Random(), [], defaultdict(list)
        self.imported_in_a_floor = ""  # not measured when the store is kept from an earlier run
        folders = [self.home / f"project{n}" for n in range(projects)]
        self.folder, self.transcript = folders[0], self.home / "long.jsonl"
        self.one_turn = self.home / "one-turn.jsonl"
        if not self.home.exists():
            self._build(folders, memories, megabytes)
        self.run([self.python, "-I", "-m", "engram_hooks", "install"])
        settings = json.loads((self.home / ".claude/settings.json").read_text())["hooks"]
        entries = {command: settings[event][0]["hooks"][0] for command, event in EVENTS.items() if event in settings}
        entries["mcp"] = json.loads((self.home / ".claude.json").read_text())["mcpServers"]["engram-hooks"]
        self.commands = {name: command_of(entry) for name, entry in entries.items()}

    def _build(self, folders, memories, megabytes):
        for folder in folders:
            (folder / "src").mkdir(parents=True)
            self.run(["git", "init", "-q", "-b", "main", folder])
            self.run(["git", "-C", folder, "remote", "add", "origin", f"git@example.com:team/{folder.name}.git"])
            for n in range(20):
                (folder / f"src/file{n}.py").write_text("pass\n" * 2000)
        for n in range(TRACKED_FILES):
            (path := self.folder / f"lib/part{n // 50}/file{n}.py").parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"number = {n}\n")
        time.sleep(1)  # else git cannot trust the files' times, and reads them all at every call
        git = ["git", "-C", self.folder, "-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
        self.run([*git, "add", "."])
        self.run([*git, "-c", "gc.auto=0", "commit", "-qm", "Files"])
        (self.home / "export.json").write_text(json.dumps(workload.export(memories, folders)))
        command = [self.python, "-I", "-m", "engram_hooks", "import", self.home / "export.json"]
        self.imported_in_a_floor = f"{memories / in_floors(lambda: self.run(command)):.0f}"
        with self.transcript.open("wb") as file:
            while file.tell() < megabytes * 1e6:
                file.write(workload.turn(self.rng, self.folder))
        with self.one_turn.open("wb") as file:
            while file.tell() < megabytes * 1e6:
                file.write(workload.turn(self.rng, self.folder, is_asked=not file.tell()))

    def configure(self):
        self.name = "with config.toml"
        (self.home / ".local/share/engram-hooks/config.toml").write_text("note_days = 30\n")

    def use_the_plugin(self):
        """This checkout's hooks, with the libraries of this Python in place of the plugin's fetch."""
        self.name, data = "as a plugin", self.home / "plugin-data"
        data.mkdir(exist_ok=True)
        (data / "python").write_text(f"{self.python}\n")
        libraries = Path(installation.libraries_folder(str(data), str(ROOT)))
        libraries.unlink(missing_ok=True)
        libraries.symlink_to(sysconfig.get_path("purelib"))
        self.environment |= {"CLAUDE_PLUGIN_ROOT": str(ROOT), "CLAUDE_PLUGIN_DATA": str(data)}
        wired = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]
        self.commands = {command: command_of(wired[event][0]["hooks"][0]) for command, event in EVENTS.items()}
        self.commands["mcp"] = [ROOT / "hooks/launch", "mcp"]

    def run(self, command, given=b""):
        return subprocess.run(
            command, input=given, env=self.environment, cwd=self.home, capture_output=True, check=True
        ).stdout

    def hook(self, command, session="long", text="", name=""):
        transcripts = {"long": self.transcript, "one-turn": self.one_turn}
        transcript = transcripts.get(session, self.home / "projects/here/new.jsonl")
        payload = probes.sample_payload(command, session, str(self.folder), str(transcript), text)
        given = json.dumps(payload | {"prompt_id": str(uuid.uuid4())}).encode()
        self.measure(name or command, lambda: self.run(self.commands[command], given))

    def measure(self, name, action):
        """Against a run of the floor just before it, since a shared machine's speed changes from second to second."""
        floor, _ = timed(lambda: self.run([self.python, *FLOOR]))
        elapsed, result = timed(action)
        self.floors.append(floor)
        self.ratios[name].append(elapsed / floor)
        return result

    def ratio(self, name):
        return statistics.median(self.ratios[name])

    def round(self):
        """Each hook once, with the work that it has in a real session."""
        new = str(uuid.uuid4())
        self.hook("session-start", new)
        self.hook("user-prompt", text=workload.words(self.rng, 15))
        self.hook("pre-tool-use")
        if "subagent-start" in self.commands:
            self.hook("subagent-start")
        with self.transcript.open("ab") as file:
            file.write(workload.turn(self.rng, self.folder))
        self.hook("stop", text=workload.PROSE + workload.words(self.rng, 80))
        self.hook("pre-compact")
        self.hook("post-compact", text=workload.PROSE + workload.words(self.rng, 600))
        self.hook("session-end", new)
        self.measure("server to tools/list", lambda: Server(self)).close()

    def round_with_commands(self):
        """A Stop after a failing test run, and one after a shell edit, which makes it ask git."""
        commands = {TESTS: ("pytest -q", workload.FAILURE), SHELL_EDIT: ("./format src", "")}
        for name, (command, output) in commands.items():
            with self.transcript.open("ab") as file:
                file.write(workload.turn(self.rng, self.folder, command, output))
            self.hook("stop", text=workload.PROSE + workload.words(self.rng, 80), name=name)

    def round_in_one_long_turn(self):
        """As under /goal, where each Stop is followed by more of the same turn."""
        with self.one_turn.open("ab") as file:
            file.write(workload.turn(self.rng, self.folder, is_asked=False))
        self.hook("stop", "one-turn", workload.PROSE + workload.words(self.rng, 80), name=LONG_TURN[1])
        self.hook("user-prompt", "one-turn", workload.words(self.rng, 15), name=LONG_TURN[0])

    def round_with_uncommitted_work(self):
        """The long session's edits are real, so a start has to ask git what has become of them."""
        (self.folder / "src/file0.py").write_text(workload.words(self.rng, 5))
        with self.transcript.open("ab") as file:
            file.write(workload.turn(self.rng, self.folder, edited="src/file0.py"))
        self.hook("stop", text=workload.PROSE, name="not reported")
        self.hook("session-start", new := str(uuid.uuid4()), name=WITH_GIT)
        self.hook("session-end", new, name="not reported")

    def prompts_in_opencode(self, program, rounds):
        """In turn with Claude Code's hook, in a session of a thousand messages."""
        sys.path.append(str(ROOT))
        from tests.support.opencode_database import Conversation, database_in

        session = Conversation(database_in(self.home), self.folder)
        for _ in range(500):
            session.ask(workload.words(self.rng, 15))
            session.say(workload.PROSE)
        self.run([self.python, "-I", "-m", "engram_hooks", "install", "--host", "opencode"])
        plugin = self.home / ".config/opencode/plugins/engram-hooks.js"
        command = [program, ROOT / "benchmarks/opencode_prompt.js", plugin, self.folder, session.id]
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": self.folder}
        with subprocess.Popen(command, env=self.environment | {"BUN_BE_BUN": "1"}, **options) as runtime:

            def prompt():
                print(workload.words(self.rng, 15), file=runtime.stdin, flush=True)
                assert (reply := runtime.stdout.readline()) == "done\n", reply

            prompt()  # the first also starts the session
            for _ in range(rounds):
                self.measure(OPENCODE, prompt)
                self.hook("user-prompt", text=workload.words(self.rng, 15))

    def arguments(self, tool):
        if tool == "mem_search":
            return {"query": workload.query(self.rng)}
        return {"title": workload.words(self.rng, 6), "content": workload.note(self.rng)}

    def use_the_server(self, calls):
        for tool in ["mem_search", "mem_save"] * 5:
            server = Server(self)
            time.sleep(1)
            self.measure(f"first {tool}", partial(server.call, tool, self.arguments(tool)))
            server.close()
        server = Server(self)
        server.call("mem_search", self.arguments("mem_search"))
        for tool in ["mem_search", "mem_save"] * calls:
            self.measure(tool, partial(server.call, tool, self.arguments(tool)))
        self.peak = peak_memory(Path(f"/proc/{server.process.pid}/status").read_text())
        server.close()
        mark = f"HOME={self.home}\0".encode()
        self.left = sum(mark in _environment(path) for path in Path("/proc").glob("[0-9]*/environ"))
        faults = json.loads(self.run([*self.commands["mcp"][:-1], "log", "--faults", "--json"]))
        assert not faults, faults


def _environment(path):
    try:
        return path.read_bytes()
    except OSError:
        return b""


class Server:
    def __init__(self, case):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(case.commands["mcp"], env=case.environment, cwd=case.folder, **pipes)
        self.request("initialize", {})
        self.request("tools/list", {})

    def request(self, method, params):
        self.process.stdin.write(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n"
        )
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool, arguments):
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        assert not result["isError"], result

    def close(self):
        self.process.communicate()


def table(cases, rows):
    print(f"\n| | {' | '.join(case.name for case in cases)} |\n|{'---|' * (len(cases) + 1)}")
    for title, cell in rows:
        print(f"| {title} | {' | '.join(map(cell, cases))} |")


def report(cases):
    def ratio(name):
        return lambda case: f"{case.ratio(name):.2f}"

    def slowest(name):
        return lambda case: f"{p95(case.ratios[name]):.2f}"

    medians = [
        *EVENTS,
        WITH_GIT,
        TESTS,
        SHELL_EDIT,
        *LONG_TURN,
        "server to tools/list",
        "first mem_search",
        "first mem_save",
    ]
    if cases[0].ratios[OPENCODE]:
        medians.insert(medians.index("user-prompt") + 1, OPENCODE)
    print("\nAs a multiple of the floor: the median, unless it says p95")
    table(
        cases,
        [(name, ratio(name)) for name in medians]
        + [(f"{name}, p95", slowest(name)) for name in ("mem_search", "mem_save")],
    )
    table(
        cases,
        [
            ("floor, ms", lambda case: f"{statistics.median(case.floors):.1f}"),
            ("floor's peak memory, MiB", lambda case: f"{floor_memory(case.python):.1f}"),
            ("server's peak memory, as a multiple", lambda case: f"{case.peak / floor_memory(case.python):.2f}"),
            ("processes left", lambda case: str(case.left)),
            ("memories imported in a floor", lambda case: case.imported_in_a_floor),
        ],
    )


def compare(ours, theirs):
    other = dict(zip(ours, theirs, strict=True))

    def difference(name):
        return lambda case: f"{case.ratio(name) - other[case].ratio(name):+.2f}"

    print("\nSlower than the other version by, in floors")
    table(ours, [(name, difference(name)) for name in EVENTS if theirs[0].ratios[name]])


def count_entries(path):
    return sum(1 for _ in Reader(str(path), {}))


def reading(paths):
    """Subagents' files included: into entries, and from an empty store to finished handoffs."""
    files = [*paths, *(inner for path in paths for inner in path.with_suffix("").glob("subagents/*.jsonl"))]
    sessions = {path.stem: [str(path)] for path in paths}
    megabytes, read, stored = sum(map(os.path.getsize, files)) / 1e6, [], []
    for _ in range(15):
        read.append(in_floors(lambda: [count_entries(path) for path in files]))
        with tempfile.TemporaryDirectory() as home, connect(Config(home=home)) as db:
            outcome = backfill.Report(outcomes=Counter(), problems=[])
            stored.append(in_floors(partial(backfill.run, db, "claude", sessions, lambda _: None, outcome)))
    rates = [megabytes / statistics.median(floors) for floors in (read, stored)]
    print(f"\nOf {megabytes:.1f} MB of unseen transcript, a floor reads {rates[0]:.2f} MB, or stores {rates[1]:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("transcripts", nargs="*", type=Path, help="real transcripts, for the reading speed")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--work", type=Path, help="keep the stores here, and use them again in the next run")
    parser.add_argument("--against", metavar="PYTHON", help="a Python that has another version installed")
    parser.add_argument("--opencode", metavar="PROGRAM", help="OpenCode's executable")
    parser.add_argument("--largest", type=int, default=100_000, help="leave out the stores of more memories")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        sizes = [size for size in CASES if size[0] <= arguments.largest]
        ours = [Case(sys.executable, work, *size) for size in sizes]
        theirs = [Case(arguments.against, work / "against", *size) for size in sizes if arguments.against]
        configured, plugin = (Case(sys.executable, work / name, *sizes[0]) for name in ("configured", "plugin"))
        configured.configure()
        plugin.use_the_plugin()
        ours += [configured, plugin]
        cases = ours + theirs
        for case in cases:
            for _ in range(2):  # to reach the steady state: bytecode cached, and the transcript read
                case.round()
            case.ratios.clear()
        for _ in range(arguments.rounds):
            for case in cases:
                case.round()
        for case in ours if arguments.opencode else ():
            case.prompts_in_opencode(arguments.opencode, arguments.rounds)
        for _ in range(arguments.rounds):
            for case in ours:
                case.round_with_commands()
        for _ in range(arguments.rounds + 4):  # the first few catch up, which a median passes over
            for case in ours:
                case.round_in_one_long_turn()
        for _ in range(arguments.rounds):
            for case in ours:
                case.round_with_uncommitted_work()
        for case in ours:
            case.use_the_server(arguments.rounds * 5)
        report(ours)
        if theirs:
            compare(ours[: len(theirs)], theirs)
        reading([max((case.transcript for case in ours), key=os.path.getsize)])
        if arguments.transcripts:
            reading(arguments.transcripts)


if __name__ == "__main__":
    main()
