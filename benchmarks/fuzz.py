"""Runs a parser under a coverage-guided fuzzer. Needs `pip install atheris`.

    python benchmarks/fuzz.py note|summary|transcript|query|redactor|payload -max_total_time=180

Keep what it finds as a test.
"""

import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["engram_hooks"]):
    from engram_hooks.capture import record
    from engram_hooks.errors import InvalidInput
    from engram_hooks.hosts.claude import host, payloads, transcripts
    from engram_hooks.hosts.claude.setup import samples
    from engram_hooks.privacy import redaction, secrets
    from engram_hooks.protocol import cues, notes, summaries, terms, text
    from engram_hooks.search import snippets

SCRATCH = tempfile.TemporaryDirectory()


def note(given):
    with suppress(InvalidInput):
        assert notes.parts(notes.checked_content(given))["What"]
    with suppress(InvalidInput):
        assert notes.suggest_key("decision", given).count("/") == 1


def summary(given):
    summaries.is_compaction(host.compaction_text(given))
    assert 0 < len(summaries.title(summaries.compose(given, {})[1])) <= 100


def transcript(given):
    path = Path(SCRATCH.name, "transcript.jsonl")
    path.write_text(given, encoding="utf-8")
    recorder = record.Recorder()
    for step, _ in transcripts.Reader(str(path), {}):
        recorder.take(step)
    recorder.redact(redaction.redact)
    "".join(record.sections(record.load(record.dump(recorder.record))).values()).encode()


def query(given):
    found = terms.analyse(given)
    assert all(term and '"' not in term and " " not in term for term in found.stems + found.joined + found.prefixes)
    assert len(snippets.around(given, terms.analyse(given[-20:]))) <= 201
    cues.recall_subject(given), cues.signs_off(given), cues.is_pasted(given)


def redactor(given):
    cleaned = redaction.redact(given)
    assert text.printable(cleaned) == cleaned and "</engram-memory" not in text.escaped(cleaned)


def payload(given):
    for command in ("stop", "post-compact"):
        with suppress(InvalidInput):
            assert payloads.parse(command, given.encode()).session_id


def seeds():
    yield "**What**: a **Why**: b\n- Dónde: lib/pdf_export.ts parseTotals C++ 数据库 <private>x</private> \x1b[1m"
    yield "<analysis>a</analysis><summary>7. Pending Tasks:\n x\n## Goal\n```\n## Next Steps\n```</summary>"
    yield json.dumps(samples.payload("post-compact", "s", "/x") | {"background_tasks": [{"type": "subagent"}]})
    yield from (rule.sample for rule in secrets.RULES)
    given = {"command": "git commit -m 'x'", "file_path": "/a", "todos": [{"content": "t"}], "taskId": "1", "plan": "p"}
    for name in ("Bash", "Write", "TodoWrite", "TaskCreate", "TaskUpdate", "ExitPlanMode"):
        contents = [
            ("user", "<command-name>/a</command-name><command-args>b</command-args>"),
            (
                "assistant",
                [{"type": "tool_use", "id": "1", "name": name, "input": given}, {"type": "text", "text": "t"}],
            ),
            ("user", [{"type": "tool_result", "tool_use_id": "1", "content": "[main 1234567] #1"}]),
        ]
        records = (
            {"type": kind, "message": {"content": c}, "timestamp": "2026-01-01T00:00:00Z"} for kind, c in contents
        )
        yield "".join(json.dumps(each) + "\n" for each in records)


if __name__ == "__main__":
    target = {each.__name__: each for each in (note, summary, transcript, query, redactor, payload)}[sys.argv.pop(1)]
    (corpus := Path(SCRATCH.name, "corpus")).mkdir()
    for number, seed in enumerate(seeds()):
        (corpus / str(number)).write_text(seed, encoding="utf-8")
    atheris.Setup([*sys.argv, str(corpus)], lambda data: target(data.decode(errors="replace")))
    atheris.Fuzz()
