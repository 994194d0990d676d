"""Times the hooks where their cost could grow: with a project's sessions, a script's files, and a subagent's calls.

    python benchmarks/scale.py [--rounds N]

Each pair of cases runs in turn, as whole processes in scratch homes. Times are in floors, as in `speed.py`.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import workload
from speed import FLOOR, command_of, timed

from engram_hooks.hosts.hook_format import EVENTS
from engram_hooks.hosts.setup import probes
from engram_hooks.transfer.formats import NAME, VERSION, written

SESSIONS = (100, 10_000)
FILES, SUBAGENT_CALLS = 30_000, 4000


class Home:
    def __init__(self, path):
        self.path, self.folder, self.rng = path, path / "project", random.Random(0)
        self.folder.mkdir(parents=True)
        self.run("git", "init", "-q", "-b", "main")
        self.run("git", "-c", "user.name=Bench", "-c", "user.email=b@example.com", "commit", "--allow-empty", "-m", "A")
        self.command("install")
        self.wired = json.loads((path / ".claude/settings.json").read_text())["hooks"]

    def run(self, *command, given=b"", cwd=None):
        environment = {"HOME": str(self.path), "PATH": "/usr/bin:/bin", "ENGRAM_HOOKS_STOP": "off"}
        subprocess.run(command, input=given, env=environment, cwd=cwd or self.folder, capture_output=True, check=True)

    def command(self, *arguments, cwd=None):
        self.run(sys.executable, "-I", "-m", "engram_hooks", *arguments, cwd=cwd)

    def hook(self, command, session):
        """Its time, against a run of the floor just before it."""
        payload = probes.sample_payload(
            command, session, str(self.folder), str(self.path / f"{session}.jsonl"), "Done."
        )
        given = json.dumps(payload | {"prompt_id": str(uuid.uuid4())}).encode()
        wired = command_of(self.wired[EVENTS[command]][0]["hooks"][0])
        floor, _ = timed(lambda: self.run(sys.executable, *FLOOR))
        return timed(lambda: self.run(*wired, given=given))[0] / floor

    def add_turn(self, session, command=""):
        with (self.path / f"{session}.jsonl").open("ab") as file:
            file.write(workload.turn(self.rng, self.folder, command))


def past_sessions(home, count):
    """One every ten minutes. Each has a summary and a record. Half of the lists are open, and one in ten crashed."""
    sessions, memories, closings = [], [], []
    for n in range(count):
        at = written(time.time() - 600 * (count - n))
        sessions.append({"id": f"s{n}", "project": "p", "root": str(home.folder), "branch": "main", "weight": 2})
        sessions[-1] |= {"started_at": at, "active_at": at, "ending": "exited"}
        common = {"project": "p", "session": f"s{n}", "scope": "project", "created_at": at, "updated_at": at}
        common |= {"title": workload.words(home.rng, 6), "content": "## Goal\nSome work"}
        turn = {"at": at, "request": workload.words(home.rng, 15), "answer": workload.words(home.rng, 80)}
        record = common | {"uid": f"r{n}", "type": "automatic", "turns": [turn]}
        memories.append(record)
        if n % 10 == 0:
            turn["stopped"] = "in the middle of a turn"
            record["facts"] = [{"kind": "plan", "at": at, "text": "A plan"}]
            continue
        listed = {"at": at, "branch": "main", "steps": [{"number": 1, "text": workload.words(home.rng, 10)}]}
        memories.append(common | {"uid": f"m{n}", "type": "summary", "list": listed})
        if n % 2:
            closing = {"uid": f"c{n}", "handoff": f"m{n}", "at": at, "state": "done", "cause": None, "withdrawn": False}
            closings.append(closing | dict.fromkeys(("step", "reason", "session_id"), ""))
    project = {"uid": "p", "name": "project", "aliases": [f"path:{home.folder}"]}
    document = {"format": NAME, "version": VERSION, "projects": [project], "sessions": sessions}
    (home.path / "export.json").write_text(json.dumps(document | {"memories": memories, "closings": closings}))
    home.command("import", home.path / "export.json")
    return home


def starts(work, rounds):
    homes = {count: past_sessions(Home(work / f"sessions-{count}"), count) for count in SESSIONS}
    times = [[home.hook("session-start", str(uuid.uuid4())) for home in homes.values()] for _ in range(rounds)]
    for count, own in zip(homes, zip(*times, strict=True), strict=True):
        yield f"A start after {count:,} sessions", statistics.median(own)


def generated_files(work):
    home = Home(work / "files")
    home.add_turn("s")
    home.hook("stop", "s")
    for number in range(FILES):
        (path := home.folder / f"gen/{number // 100}/{number}.py").parent.mkdir(parents=True, exist_ok=True)
        path.write_text("pass\n")
    began, lines = written(time.time() - 60), workload.turn(home.rng, home.folder, "./generate").decode().splitlines()
    records = [json.loads(line) for line in lines]
    records = [each | {"timestamp": began} for each in records[:-2]] + records[-2:]  # the command took a while
    (home.path / "g.jsonl").write_text("".join(json.dumps(each, separators=(",", ":")) + "\n" for each in records))
    status, _ = timed(lambda: home.run("git", "status", "--porcelain", "--untracked-files=all"))
    yield f"A stop after a script has made {FILES:,} files", home.hook("stop", "g")
    yield "`git status` alone, there", status / timed(lambda: home.run(sys.executable, *FLOOR))[0]


def subagents(work, rounds):
    for name, has_a_project_off in (("nothing off", False), ("another project off", True)):
        home = Home(work / name.replace(" ", "-"))
        if has_a_project_off:
            (home.path / "secret").mkdir()
            home.command("off", cwd=home.path / "secret")
        home.add_turn("s")
        (home.path / "s/subagents").mkdir(parents=True)
        for agent in range(40):
            for _ in range(SUBAGENT_CALLS // 40 // 3):
                home.add_turn(f"s/subagents/agent-{agent}", f"grep -rn {workload.words(home.rng, 1)} src")
        times = []
        for _ in range(rounds):
            times.append(home.hook("stop", "s"))
            home.add_turn("s")
        yield f"The stop that reads {SUBAGENT_CALLS:,} subagents' calls, with {name}", times[0]
        yield f"Later stops, with {name}", statistics.median(times[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=20)
    rounds = parser.parse_args().rounds
    print("| | Floors |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch).resolve()
        for case in (starts(work, rounds), generated_files(work), subagents(work, rounds)):
            for name, floors in case:
                print(f"| {name} | {floors:.2f} |", flush=True)


if __name__ == "__main__":
    main()
