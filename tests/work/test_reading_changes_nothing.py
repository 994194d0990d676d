"""Any sequence of sessions, git commands, deletes, restores and imports gives the same threads, read or not."""

import json
import os
import random
import re
import time
from contextlib import nullcontext, suppress

import pytest

from engram_hooks import InvalidInput, Store, config
from engram_hooks.hooks import runner
from engram_hooks.library import transfers
from engram_hooks.store.connection import connect
from engram_hooks.transfer.formats import written
from tests.support.machine import Session

FILES = ["cart.py", "tax.py", "pager.py", "README.md"]
GOALS = ["Shopping cart totals", "Rate limiting", "Dark mode", "Bump ruff"]
STEPS = ["None", "None", "Add the discount codes", "Migrate the buckets table\nSwap the logo", "Open a PR"]
REQUESTS = ["continue", "Go on with the cart", "Fix the pager", "Add the tax"]
GIT = [
    "add -A; commit -m Work", "add -A; commit -m wip; reset HEAD~", "reset HEAD~", "stash -u", "stash pop",
    "stash drop", "checkout .; clean -f", "switch -c feature", "switch feature", "switch main",
    "branch -m feature renamed", "switch main; merge --squash feature; commit -m Squashed", "branch -D feature",
]  # fmt: skip
MOVES = 24
TICK = 7  # seconds between two moves, on a clock that files and git follow too


class Play:
    """One run of a seed's moves, with the hooks in this process."""

    def __init__(self, machine, monkeypatch, name, seed):
        self.machine, self.monkeypatch, self.random = machine, monkeypatch, random.Random(seed)
        self.home, self.sessions, self.exports = machine.root / f"{name} store", [], []
        self.now = 1_700_000_000.0
        monkeypatch.setattr(time, "time", self.clock)
        monkeypatch.setenv("ENGRAM_HOOKS_HOME", str(self.home))
        self.repo = machine.root / name / "shop"
        self.repo.mkdir(parents=True)
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(self.repo))
        self.write("README.md")
        self.git("init -b main; add -A; commit -m Start")

    def clock(self):
        self.now += 1e-4
        return self.now

    def write(self, name):
        (self.repo / name).write_text(str(self.random.random()))
        os.utime(self.repo / name, (self.now, self.now))

    def git(self, commands):
        date = f"{int(self.now)} +0000"
        identity = "git -c user.name=T -c user.email=t@example.com"
        line = "; ".join(f"{identity} {command}" for command in commands.split("; "))
        self.machine.run(["sh", "-c", line], cwd=self.repo, env={"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date})

    def hook(self, session, command, **fields):
        reply = runner.run(command, lambda: json.dumps(session.payload(command, **fields)).encode())
        assert "failed" not in reply, reply

    def stamp(self):
        return {"timestamp": written(self.clock())}

    def begin_a_session(self):
        session = Session(self.machine, self.repo, f"session-{len(self.sessions)}", {})
        session.transcript = self.home / f"{session.id}.jsonl"
        self.sessions.append(session)
        self.hook(session, "session-start", source="startup")
        self.take_a_turn(session)

    def take_a_turn(self, session=None):
        session, choose = session or self.random.choice(self.sessions), self.random.choice
        session.ask(choose(REQUESTS), **self.stamp())
        for name in self.random.sample(FILES, choose([0, 1, 1, 2])):
            self.write(name)
            session.use("Write", {"file_path": str(self.repo / name)}, **self.stamp())
        ending = choose(["killed", "answered", "answered", "summarised", "summarised", "planned"])
        if ending == "planned":
            session.use("ExitPlanMode", {"plan": f"# Rework {choose(FILES)}"}, **self.stamp())
        if ending == "summarised":
            named = choose([{}, {}, {"continues": []}, {"continues": self.handoff()}, {"closes": self.handoff()}])
            store = Store(self.repo, session_id=session.id)
            store.summarise(goal=choose(GOALS), accomplished="Some", next_steps=choose(STEPS), **named)
        if ending != "killed":
            session.say("Done.", **self.stamp())
            self.hook(session, "stop", stop_hook_active=False)

    def handoff(self):
        """An id as someone would know it: from a listing. That is part of the move, in both runs."""
        session, kind = self.random.choice(self.sessions), self.random.choice(["summary", "automatic"])
        Store(self.repo).latest()
        with connect(config.load()) as db:
            return db.number("SELECT id FROM memories WHERE session_id = ? AND kind = ?", session.id, kind)

    def change_the_store(self):
        store, id = Store(self.repo), self.handoff()
        changes = [store.delete, store.restore, store.restore, store.done, lambda id: store.done(id, undo=True)]
        with suppress(InvalidInput):
            self.random.choice(changes)(id)

    def export_or_import(self):
        if self.exports and self.random.random() < 0.6:
            transfers.import_file(self.random.choice(self.exports), lambda _: nullcontext(lambda _: None))
        else:
            path = self.home / f"export {len(self.exports)}.json"
            path.write_text(transfers.export(None, everywhere=True, as_markdown=False)[0])
            self.exports.append(str(path))

    def run(self, between_moves):
        moves = [self.begin_a_session, self.take_a_turn, self.change_the_store, self.export_or_import]
        moves += [lambda: self.git(self.random.choice(GIT)), lambda: self.write(self.random.choice(FILES))]
        for number in range(MOVES):
            self.now = 1_700_000_000.0 + TICK * (number + 1)
            (self.random.choices(moves, weights=[5, 3, 2, 1, 7, 1])[0] if number else self.begin_a_session)()
            between_moves(Store(self.repo))
        return self.threads()

    def threads(self):
        """Without ids, since the order in which two killed sessions are read decides theirs."""
        return [
            thread._asdict() | {"id": 0, "active_at": 0, "reason": re.sub(r"#\d+", "#", thread.reason)}
            for thread in Store(self.repo).next(all=True)
        ]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_the_threads_are_the_same_with_and_without_reads(machine, monkeypatch, seed):
    unread = Play(machine, monkeypatch, "unread", seed).run(between_moves=lambda store: None)
    play = Play(machine, monkeypatch, "read", seed)
    assert play.run(between_moves=lambda store: (store.next(all=True), store.context())) == unread
