"""Plays real projects' histories through the hooks, and judges recall at each prompt with hindsight.

    python benchmarks/recall.py FOLDER_OF_HISTORIES [--prompts FILE]

An earlier session is relevant to a prompt if it edited a file that the prompt's session goes on to edit, and the
briefing did not quote it. A follow-up is a session that has such a prompt. It is found if recall names a relevant
session at any of its prompts. The histories are played as in `replay.py`.
"""

import argparse
import re
import uuid
from dataclasses import dataclass
from pathlib import Path

import histories
import replay

from engram_hooks import Store


@dataclass
class Prompt:
    session: histories.PastSession
    text: str
    relevant: set  # the ids of sessions
    recalled: list  # each memory


class Replay(replay.Replay):
    def __init__(self, folder, home):
        super().__init__(folder, home)
        self.prompts = []

    def play(self):
        super().play()
        return self.prompts

    def prompt(self, session, text):
        reply = self.hook(session, "user-prompt", prompt=text, prompt_id=str(uuid.uuid4()))
        said = reply.get("hookSpecificOutput", {}).get("additionalContext", "")
        briefing = next(start.briefing for start in self.starts if start.session is session)
        quoted = {memory.session_id for memory in self.memories(r"(?m)^\w+ session: #(\d+) ", briefing)}
        to_edit = {path for at, path in session.edits if at > self.now}
        relevant = {
            other.id
            for other in self.sessions
            if other is not session and any(at < self.now and path in to_edit for at, path in other.edits)
        }
        self.prompts.append(Prompt(session, text, relevant - quoted, self.memories(r"(?m)^#(\d+) \[", said)))

    def memories(self, pattern, text):
        return [Store(self.project).get(int(id)) for id in re.findall(pattern, text)]


def is_right(prompt):
    return any(memory.session_id in prompt.relevant for memory in prompt.recalled)


def row(name, prompts):
    spoken, right = [each for each in prompts if each.recalled], list(filter(is_right, prompts))
    follow_ups, found = {each.session for each in prompts if each.relevant}, {each.session for each in right}
    cells = [
        name,
        len(prompts),
        share(spoken, prompts),
        share(right, spoken),
        len(follow_ups),
        share(found, follow_ups),
    ]
    return f"| {' | '.join(map(str, cells))} |"


def share(some, of):
    return f"{len(some)} ({len(some) / max(1, len(of)):.0%})"


def described(prompt):
    lines = [f"{'right' if is_right(prompt) else 'wrong'}: {' '.join(prompt.text.split())[:300]}"]
    return "\n".join(lines + [f"  #{memory.id} {memory.title}" for memory in prompt.recalled])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("histories", type=Path)
    parser.add_argument("--prompts", type=Path, help="write here each prompt at which recall spoke, and what it named")
    arguments = parser.parse_args()
    folders = [path.parent for path in sorted(arguments.histories.glob("*/commits.jsonl"))]
    played = {folder.name: replay.replay(folder, Replay) for folder in folders}
    played["All"] = [prompt for prompts in played.values() for prompt in prompts]
    print("| History | Prompts | Recall speaks | It is right | Follow-ups | Found |\n|---|---|---|---|---|---|")
    for name, prompts in played.items():
        print(row(name, prompts))
    if arguments.prompts:
        spoken = (described(prompt) for prompt in played["All"] if prompt.recalled)
        arguments.prompts.write_text("\n\n".join(spoken) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
