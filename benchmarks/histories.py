"""Real projects' histories, and what hindsight says of them. The package's own reader is not used.

A history is a folder. `sessions/ID.jsonl.gz` are Claude Code transcripts, in which `/PROJECT` and `/HOME` stand for
those folders. Each line of `commits.jsonl` has a commit's time `at`, its `subject`, its `files`, and the abbreviated
`hashes` by which the transcripts know it.
"""

import gzip
import json
from dataclasses import dataclass, field
from datetime import datetime

EDITING_TOOLS = {"Edit", "MultiEdit", "Write"}
HANDED_A_PLAN = "Implement the following plan"
BY_THE_CLIENT = ("<", "[Request interrupted", '{"task_id"')


@dataclass
class Line:
    at: float
    text: str
    branch: str


@dataclass(eq=False)
class PastSession:
    id: str
    lines: list = field(default_factory=list)
    prompts: list = field(default_factory=list)  # each as its time and its text
    edits: list = field(default_factory=list)  # each as its time and its path in the project
    last_act: str = ""  # "prompt", "answer", or the name of a tool

    @property
    def began(self):
        return self.prompts[0][0]

    @property
    def ended(self):
        return self.lines[-1].at + 1

    def branch_at(self, moment):
        """The client dates a line a little after the hook that it belongs to."""
        return next((line.branch for line in reversed(self.lines) if line.at <= moment + 2), self.lines[0].branch)


def read_session(path):
    session, at, branch, edit_calls = PastSession(id=path.name.partition(".")[0]), 0.0, "main", {}
    with gzip.open(path, "rt", encoding="utf-8", newline="\n") as file:
        for text in file:
            entry = json.loads(text)
            if stamp := entry.get("timestamp"):
                at = max(at, datetime.fromisoformat(stamp).timestamp())
            if entry.get("gitBranch") not in (None, "", "HEAD"):
                branch = entry["gitBranch"]
            session.lines.append(Line(at=at, text=text, branch=branch))
            content = (entry.get("message") or {}).get("content") or []
            for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
                _take(session, entry, block, at, edit_calls)
    return session


def _take(session, entry, block, at, edit_calls):
    if block["type"] == "tool_use":
        session.last_act = block["name"]
        path = block["input"].get("file_path", "")
        if block["name"] in EDITING_TOOLS and path.startswith("/PROJECT/"):
            edit_calls[block["id"]] = path.removeprefix("/PROJECT/")
    elif block["type"] == "tool_result":
        if block["tool_use_id"] in edit_calls and not block.get("is_error"):
            session.edits.append((at, edit_calls[block["tool_use_id"]]))
    elif block["type"] == "text" and entry["type"] == "assistant":
        session.last_act = "answer"
    elif block["type"] == "text" and not (entry.get("isMeta") or entry.get("isCompactSummary")):
        if block["text"].startswith("<command-message>"):
            session.prompts.append((at, "/" + block["text"].partition(">")[2].partition("<")[0]))
        elif not block["text"].startswith(BY_THE_CLIENT):
            session.prompts.append((at, block["text"]))
            session.last_act = "prompt"


def read(folder):
    """The sessions in which someone typed, in the order in which they began, and the commits."""
    sessions = [session for session in map(read_session, folder.glob("sessions/*.jsonl.gz")) if session.prompts]
    commits = [json.loads(line) for line in (folder / "commits.jsonl").read_text(encoding="utf-8").splitlines()]
    return sorted(sessions, key=lambda session: session.began), commits


def was_cut_off(session, others):
    """It did not end on an answer, nor by handing its plan to a new session."""
    if session.last_act == "answer":
        return False
    heirs = (other for other in others if other.prompts[0][1].startswith(HANDED_A_PLAN))
    return not (session.last_act == "ExitPlanMode" and any(abs(heir.began - session.ended) < 60 for heir in heirs))
