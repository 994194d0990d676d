"""Stores and transcripts of a chosen size, for the speed benchmark. Everything is seeded."""

import itertools
import json
import random
import time

from engram_hooks.transfer.formats import NAME, VERSION, written

SESSIONS = 5000
_rng = random.Random(0)
_SYLLABLES = [consonant + vowel for consonant in "bcdfghjklmnprstvwz" for vowel in "aeiou"]
WORDS = list(
    dict.fromkeys(
        "".join(_rng.choices(_SYLLABLES, k=_rng.randint(2, 3))) + _rng.choice("kmnptx") for _ in range(60_000)
    )
)[:30_000]
_ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


# Real answers mention such things, which makes the redactor compile its costliest patterns.
PROSE = "The key point: the API token is read from the environment. See https://example.com/docs. "
FAILURE = "tests/test_cart.py ....F\n" * 40 + "FAILED tests/test_cart.py::test_total - assert 3 == 4\n1 failed in 0.3s"


def words(rng, count):
    return " ".join(rng.choices(WORDS, cum_weights=_ZIPF, k=count))


def query(rng):
    """Six words, as often as they occur, from outside the 100 commonest."""
    tail = [weight - _ZIPF[99] for weight in _ZIPF[100:]]
    return " ".join(rng.choices(WORDS[100:], cum_weights=tail, k=6))


def note(rng):
    return f"**What**: {words(rng, 15)}\n**Where**: src/file{rng.randrange(20)}.py\n**Why**: {words(rng, 90)}"[:600]


def export(size, folders):
    """`size` memories over the folders. The newest are summaries, each of a session and an open thread."""
    rng, now = random.Random(size), time.time()
    projects = [{"uid": f"p{n}", "name": f.name, "aliases": [f"path:{f}"]} for n, f in enumerate(folders)]
    summarised = min(SESSIONS, size // 2)
    sessions, memories = [], []
    for n in range(max(size, SESSIONS)):
        project, at = f"p{n % len(folders)}", written(now - 60 * (n + 1))
        if n < SESSIONS:
            times = {"started_at": at, "active_at": at}
            sessions.append(
                {"id": f"s{n}", "project": project, "branch": "main", "weight": 2 * (n < summarised)} | times
            )
        if n < size:
            memory = {"uid": f"m{n}", "project": project, "scope": "project", "created_at": at, "updated_at": at}
            memory |= {
                "title": words(rng, 6),
                "type": "decision",
                "content": note(rng),
                "files": {f"src/file{n % 20}.py": "0"},
            }
            if n < summarised:
                step = words(rng, 25)
                text = f"## Goal\n{words(rng, 12)}\n## Next Steps\n{step}\n## Accomplished\n{words(rng, 70)}"
                memory |= {"type": "summary", "session": f"s{n}", "content": text[:600]}
                memory["list"] = {"at": at, "branch": "main", "steps": [{"number": 1, "text": step}]}
            memories.append(memory)
    document = {"format": NAME, "version": VERSION, "projects": projects, "sessions": sessions}
    return document | {"memories": memories[::-1]}


def turn(rng, folder, command="", output="", edited="", is_asked=True):
    """A prompt, a read, an edit and an answer, with the bookkeeping records that make up most of a transcript.

    Without the prompt, it carries the last turn on.
    """
    stamp = written(time.time())

    def record(kind, content, **more):
        fields = {"parentUuid": None, "isSidechain": False, "type": kind, "message": {"role": kind, "content": content}}
        return (
            fields
            | {"uuid": f"{rng.getrandbits(128):x}", "timestamp": stamp, "cwd": str(folder), "gitBranch": "main"}
            | more
        )

    records = [record("user", words(rng, 15))] if is_asked else []
    for tool in ("Read", "Edit"):
        id, path = f"toolu_{rng.getrandbits(64):x}", str(folder / (edited or f"src/file{rng.randrange(20)}.py"))
        records += [
            {"type": "api-request-blob", "message": "x" * 8000},
            record("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": {"file_path": path}}]),
            record("user", [{"tool_use_id": id, "type": "tool_result", "content": "line\n" * 400}]),
        ]
    if command:
        id = f"toolu_{rng.getrandbits(64):x}"
        records += [
            record("assistant", [{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}]),
            record("user", [{"tool_use_id": id, "type": "tool_result", "content": output, "is_error": bool(output)}]),
        ]
    records.append(record("assistant", [{"type": "text", "text": PROSE + words(rng, 80)}]))
    return "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in records).encode()
