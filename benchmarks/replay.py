"""Plays real projects' histories through the hooks, and judges each start with hindsight.

    python benchmarks/replay.py FOLDER_OF_HISTORIES [--briefings FOLDER]

`histories.py` has the format. Each repository is rebuilt from the edits and commits, with made-up contents and no
merges. An edit is made only if a commit of its file follows within three days, since the histories do not say what
was thrown away. A session is finished once it has ended on an answer, or handed its plan on, and its edits are
committed. The hooks run in this process, on the history's own clock, in a scratch home.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import histories

from engram_hooks import Store
from engram_hooks.hooks import runner
from engram_hooks.hosts.hook_format import EVENTS

COMMITTED_WITHIN = 3 * 86_400
SET_ASIDE_AFTER = 3  # later sessions that edit files


@dataclass
class Start:
    session: histories.PastSession
    notice: str
    briefing: str
    offered: list  # for each open thread in order, whether its session is finished
    last_left: list  # the files that the last session left uncommitted
    left_out: list  # a line on each piece of unfinished work that the briefing does not name
    set_aside: int  # cut-off sessions that are left out by rule


class Replay:
    def __init__(self, folder, home):
        self.sessions, self.commits = histories.read(folder)
        self.home, self.project = home, home / "project"
        self.now = self.sessions[0].began - 86_400
        self.clients, self.lines_written, self.hashes = {}, {}, {}
        self.uncommitted = {}  # for each file, the sessions that have edited it, in order
        self.branch, self.starts = "main", []

    def play(self):
        self.project.mkdir()
        self.git("init", "-qb", "main")
        self.git("commit", "-qm", "Start", "--allow-empty")
        for moment, action, *arguments in sorted(self.timeline(), key=lambda event: event[0]):
            self.now = moment
            for session in self.clients:
                self.extend_transcript(session)
            action(*arguments)
        return self.starts

    def timeline(self):
        yield from ((commit["at"], self.commit, commit) for commit in self.commits)
        for session in self.sessions:
            yield session.began - 0.5, self.start, session
            yield from ((at - 0.3, self.hook, session, "stop") for at, _ in session.prompts[1:])
            yield from ((at - 0.1, self.prompt, session, text) for at, text in session.prompts)
            yield from ((at - 1, self.edit, session, path) for at, path in session.edits if self.is_kept(at, path))
            yield session.ended, self.end, session

    def is_kept(self, at, path):
        return any(path in each["files"] and -1 <= each["at"] - at < COMMITTED_WITHIN for each in self.commits)

    def git(self, *arguments):
        date = f"{int(self.now)} +0000"
        command = ["git", "-c", "user.name=Replay", "-c", "user.email=replay@example.com", *arguments]
        environment = os.environ | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        return subprocess.check_output(command, cwd=self.project, env=environment, text=True).strip()

    def transcript(self, session):
        return self.home / f"{session.id}.jsonl"

    def extend_transcript(self, session):
        due = [line.text for line in session.lines[self.lines_written[session] :] if line.at <= self.now]
        if due:
            text = "".join(due).replace("/PROJECT", str(self.project)).replace("/HOME", str(self.home))
            with self.transcript(session).open("a", encoding="utf-8") as file:
                file.write(re.sub(r"\b[0-9a-f]{7,12}\b", lambda hash: self.hashes.get(hash[0], hash[0]), text))
            os.utime(self.transcript(session), (self.now, self.now))
            self.lines_written[session] += len(due)

    def hook(self, session, command, **fields):
        if self.branch != session.branch_at(self.now):
            self.branch = session.branch_at(self.now)
            self.git("switch", "-qC", self.branch)
        payload = {"session_id": session.id, "transcript_path": str(self.transcript(session)), **fields}
        payload |= {"cwd": str(self.project), "hook_event_name": EVENTS[command]}
        with mock.patch.dict(os.environ, CLAUDE_PID=str(self.clients[session].pid)):
            reply = json.loads(runner.run(command, lambda: json.dumps(payload).encode()) or "{}")
        if "engram-hook doctor" in reply.get("systemMessage", ""):
            raise SystemExit(f"{session.id}: {reply['systemMessage']}")
        return reply

    def prompt(self, session, text):
        self.hook(session, "user-prompt", prompt=text, prompt_id=str(uuid.uuid4()))

    def edit(self, session, path):
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(uuid.uuid4().hex)
        os.utime(file, (self.now, self.now))
        self.uncommitted.setdefault(path, []).append(session)

    def commit(self, commit):
        if paths := [path for path in commit["files"] if self.uncommitted.pop(path, None)]:
            self.git("add", "-f", "--", *paths)
            self.git("commit", "-qm", commit["subject"])
            self.hashes |= dict.fromkeys(commit["hashes"], self.git("rev-parse", "--short", "HEAD"))

    def end(self, session):
        self.hook(session, "session-end", reason="prompt_input_exit")
        self.clients.pop(session).communicate()

    def start(self, session):
        self.clients[session], self.lines_written[session] = subprocess.Popen(["cat"], stdin=subprocess.PIPE), 0
        reply = self.hook(session, "session-start", source="startup")
        briefing = reply.get("hookSpecificOutput", {}).get("additionalContext", "")
        over = sorted((each for each in self.sessions if each.ended < self.now), key=lambda each: each.ended)
        finished = {each.id for each in over if not (self.left_by(each) or histories.was_cut_off(each, self.sessions))}
        unnamed = [each for each in over if each.id not in finished and not self.is_named(each, briefing)]
        set_aside = [
            each for each in unnamed if not self.left_by(each) and self.times_passed_over(each) >= SET_ASIDE_AFTER
        ]
        start = Start(
            session=session,
            notice=reply.get("systemMessage", ""),
            briefing=briefing,
            offered=[thread.session_id in finished for thread in Store(self.project).next() if not thread.running],
            last_left=self.left_by(over[-1]) if over else [],
            left_out=[self.describe(each) for each in unnamed if each not in set_aside],
            set_aside=len(set_aside),
        )
        self.starts.append(start)

    def left_by(self, session):
        return [path for path, editors in self.uncommitted.items() if session in editors]

    def is_named(self, session, briefing):
        """By one of its uncommitted files, or by the id of one of its handoffs."""
        if any(Path(path).name in briefing for path in self.left_by(session)):
            return True
        store = Store(self.project)
        return any(
            store.get(int(id)).session_id == session.id for id in re.findall(r"(?m)^(?:[\w ]+: )?#(\d+) ", briefing)
        )

    def times_passed_over(self, session):
        return sum(any(session.ended < at < self.now for at, _ in other.edits) for other in self.sessions)

    def describe(self, session):
        left = ", ".join(self.left_by(session)[:3]) or f"cut off after {session.last_act}"
        return f"{session.id[:8]}, passed over {self.times_passed_over(session)} times: {left}"


def replay(folder, kind=Replay):
    with tempfile.TemporaryDirectory() as scratch:
        player = kind(folder, Path(scratch).resolve())
        environment = {"HOME": str(player.home), "PATH": "/usr/bin:/bin", "ENGRAM_HOOKS_STOP": "off"}
        with mock.patch.dict(os.environ, environment, clear=True), mock.patch("time.time", lambda: player.now):
            return player.play()


def row(name, starts):
    owed = [start for start in starts if start.last_left]
    named = sum(any(Path(path).name in start.briefing for path in start.last_left) for start in owed)
    cells = [
        name,
        len(starts),
        f"{100 * statistics.mean(start.offered[:1] == [True] for start in starts):.0f}",
        f"{statistics.mean(sum(start.offered) for start in starts):.2f}",
        f"{named} of {len(owed)}",
        sum(bool(start.left_out) for start in starts),
        f"{statistics.median(len(start.briefing) for start in starts):,.0f}",
    ]
    return f"| {' | '.join(map(str, cells))} |"


def write_briefings(folder, starts):
    folder.mkdir(parents=True, exist_ok=True)
    for number, start in enumerate(starts):
        parts = [start.notice, start.briefing, *start.left_out, f"Then typed: {start.session.prompts[0][1][:500]}"]
        (folder / f"{number:03}.txt").write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("histories", type=Path)
    parser.add_argument("--briefings", type=Path, help="write each briefing here, beside what was then typed")
    arguments = parser.parse_args()
    played = {path.parent.name: replay(path.parent) for path in sorted(arguments.histories.glob("*/commits.jsonl"))}
    print(
        "| History | Starts | Finished work comes first, % | Finished threads open, mean "
        "| The last session's uncommitted files are named | Starts that leave work out | Median characters |"
        "\n|---|---|---|---|---|---|---|"
    )
    for name, starts in played.items():
        print(row(name, starts))
    for name, starts in played.items():
        print(f"\n{name}: {starts[-1].set_aside} cut-off sessions were set aside by the end")
        for number, start in enumerate(starts):
            for line in start.left_out:
                print(f"  start {number} leaves out {line}")
        if arguments.briefings:
            write_briefings(arguments.briefings / name, starts)


if __name__ == "__main__":
    main()
