"""Runs a parser under a coverage-guided fuzzer. Needs `pip install atheris`.

    python -m benchmarks.fuzz PARSER -max_total_time=180

PARSER is note, summary, steps, plan, transcript, rollout, opencode, settings, chunk, export, command, arguments,
output, echo, prompt, docs, query, dates, redactor, remote, git, markdown or payload.
Keep what it finds as a test.
"""

import gzip
import json
import sys
import tempfile
from contextlib import suppress
from itertools import islice
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["engram_hooks"]):
    from engram_hooks.config import Config
    from engram_hooks.errors import Excluded, InvalidInput
    from engram_hooks.hosts import json_lines
    from engram_hooks.hosts.claude import host, offered_tools, prompts, transcripts, turn_ending
    from engram_hooks.hosts.codex import host as codex_payloads
    from engram_hooks.hosts.codex import transcripts as rollouts
    from engram_hooks.hosts.opencode import jsonc
    from engram_hooks.hosts.opencode import transcripts as opencode_sessions
    from engram_hooks.hosts.setup import probes
    from engram_hooks.journal import attempts, checks, off_filter, runners, shell, shell_edits
    from engram_hooks.privacy import redaction, secrets
    from engram_hooks.project import git_queries, remotes
    from engram_hooks.search import cues, ranking
    from engram_hooks.text import conversation, note_format, passages, periods, strings, summary_format, terms
    from engram_hooks.transfer import importing, markup, sync_folder, upstream
    from tests.support import records
    from tests.support.opencode_database import Conversation

SCRATCH = tempfile.TemporaryDirectory()


def note(given):
    with suppress(InvalidInput):
        assert note_format.parts(note_format.checked_content(given))["What"]
    with suppress(InvalidInput):
        assert note_format.suggest_key("decision", given).count("/") == 1


def summary(given):
    summary_format.is_compaction(transcripts.compaction_text(given))
    assert 0 < len(summary_format.title(summary_format.compose(given, {})[1])) <= 100


def steps(given):
    first, _, second = given.partition("\0")
    assert all(item.strip() for item in summary_format.steps(first) + summary_format.achievements(second))
    assert not set(summary_format.steps(first)) & set(summary_format.ideas(first))
    note_format.may_replace(first, second)


def plan(given):
    assert len(conversation.plan_title(given)) <= 101
    assert all("\n" not in line for line in conversation.plan_gist(given))


def transcript(given):
    path = Path(SCRATCH.name, "transcript.jsonl")
    path.write_text(given, encoding="utf-8")
    records.assert_can_be_journalled(transcripts.Reader(str(path), {}))
    offered_tools.lacks("mem_save", str(path))
    turn_ending.is_honoured_in(str(path))
    assert turn_ending.is_honoured_by(given) in (True, False)


def rollout(given):
    """Codex's transcript, which its payloads are also read with."""
    path = Path(SCRATCH.name, "rollout.jsonl")
    path.write_text(given, encoding="utf-8")
    records.assert_can_be_journalled(rollouts.Reader(str(path), {}))
    rollouts.has_conversation(str(path))
    with suppress(Excluded):  # a subagent's, or a side chat's
        codex_payloads.parse("stop", json.dumps(probes.sample_payload("stop", "s", "/x", str(path))).encode())


def opencode(given):
    """Each line is a message's data, and after a tab that of its part."""
    Path(SCRATCH.name, "opencode.db").unlink(missing_ok=True)
    session = Conversation(Path(SCRATCH.name, "opencode.db"), "/shop")
    for line in given.split("\n")[:6]:
        id, (message, _, part) = session.say(""), line.partition("\t")
        session.sql("UPDATE message SET data = ? WHERE id = ?", message, id)
        session.sql("UPDATE part SET data = ? WHERE message_id = ?", part, id)
    records.assert_can_be_journalled(opencode_sessions.Reader(session.transcript, {}))


def settings(given):
    """OpenCode's, with comments."""
    try:
        before = jsonc.parse(given, "opencode.jsonc")
    except InvalidInput:
        return
    added = jsonc.with_value(given, ["mcp", "ours"], 1)
    assert jsonc.parse(added, "")["mcp"]["ours"] == 1
    after = jsonc.parse(jsonc.without(added, ["mcp", "ours"]), "")
    assert repr(sorted((after | {"mcp": 0}).items())) == repr(sorted((before | {"mcp": 0}).items()))


def chunk(given):
    """A chunk of upstream's sync folder, and after a NUL its manifest."""
    text, _, manifest = given.partition("\0")
    Path(SCRATCH.name, "chunks").mkdir(exist_ok=True)
    Path(SCRATCH.name, "chunks/a.jsonl.gz").write_bytes(gzip.compress(text.encode())[: -1 if "!" in text else None])
    Path(SCRATCH.name, "manifest.json").write_text(manifest, encoding="utf-8")
    with suppress(InvalidInput):
        uids = [each["uid"] for each in upstream.translate(sync_folder.read(SCRATCH.name)[0])[0]["memories"]]
        assert len(uids) == len(set(uids))


def export(given):
    """Of any version."""
    path = Path(SCRATCH.name, "export.json")
    path.write_text(given, encoding="utf-8")
    with suppress(InvalidInput):
        assert isinstance(importing.read(str(path), Config(home=SCRATCH.name))[0]["memories"], list)


def command(given):
    line, _, output = given.partition("\0")
    programs = shell.programs(line)
    assert len(checks.results(programs, output, len(output) % 2 == 0, "/")) <= len(programs)
    shell.commits_made(line, programs, output, False)
    if failed := attempts.failure(programs, output):
        assert failed.culprit.removeprefix("./") in output
        attempts.that_worked(programs, [failed]), attempts.stand_in(programs, failed)
    run = shell_edits.run_of(programs, "/shop", turn_began=0, began=1, ended=2)
    if run and ":" not in line:  # a path on a Windows drive starts with its letter
        assert all(change.path.startswith("/") for change in run.named)


def arguments(given):
    assert all(
        folder.startswith("/") for folder in islice(off_filter.folders_in_input([given], SCRATCH.name, True, {}), 100)
    )


def output(given):
    assert all(folder.startswith("/") for folder in off_filter.folders_in_output(given, SCRATCH.name, ["/"]))


def echo(given):
    values = redaction.values_in(given)
    repeated = redaction.redact(" ".join(values), values=values)
    assert redaction.redact(repeated, values=values) == repeated
    stored = json.dumps({"text": given}).encode()
    for value in values:
        if span := json_lines.span_in(stored, value):
            assert json_lines.unescaped(stored[span["start"] : span["end"]]) == value


def prompt(given):
    asked, _, answer = given.partition("\0")
    typed = prompts.without_pastes(prompts.typed_text(asked))[1]
    assert all(word in typed for word in " ".join(conversation.prohibitions(typed)).split())
    assert set(conversation.closing_question(answer)) <= set(answer)
    conversation.announces_a_call(answer), conversation.is_a_greeting(asked)


def docs(given):
    found = passages.of("CLAUDE.md", given)
    assert all(each.text and "\n" not in each.text for each in found)
    assert all(each in found for each in passages.PassageIndex(found).on_the_subject_of(given[-80:]))


def query(given):
    found = terms.analyse(given)
    assert all(term and '"' not in term and " " not in term for term in found.stems + found.joined + found.prefixes)
    assert len(ranking.snippet(given, terms.analyse(given[-20:]))) <= 201
    cues.recall_subject(given), cues.own_lines(given)


def dates(given):
    since, _, until = given.partition("\0")
    with suppress(InvalidInput):
        period = periods.between(since, until, present=1.8e9)
        assert period is None or period.began < period.ended


def redactor(given):
    cleaned = redaction.redact(given)
    assert strings.printable(cleaned) == cleaned and "</engram-memory" not in strings.escaped(cleaned)
    assert redaction.redact(cleaned) == cleaned
    cleaned = redaction.redact(given, [r"[A-Z]{3}\W", r"\d\d"])
    assert redaction.redact(cleaned, [r"[A-Z]{3}\W", r"\d\d"]) == cleaned


def remote(given):
    url, _, settings = given.partition("\0")
    assert all(remotes.of_url(url, "/"))
    remotes.ssh_host(url, remotes.ssh_lines(settings))


def git(given):
    assert all(snapshot.hash and snapshot.at >= 0 for snapshot in git_queries.parse_snapshots(given) or ())
    assert git_queries.changed_lines(given) <= git_queries.changed_lines(f"{given}\n{given}")


def markdown(given):
    markup.as_markdown(strings.printable(given), top_heading=3)


def payload(given):
    for command in ("stop", "post-compact"):
        with suppress(InvalidInput, Excluded):
            assert host.parse(command, given.encode()).session_id


def released_exports():
    """Random text never gets past the first check of an export."""
    for path in Path(__file__).parents[1].glob("tests/released/*/export.json"):
        yield path.read_text(encoding="utf-8")


def seeds():
    yield "**What**: a **Why**: b\n- Dónde: lib/pdf_export.ts parseTotals C++ 数据库 <private>x</private> \x1b[1m"
    yield "<analysis>a</analysis><summary>7. Pending Tasks:\n x\n## Goal\n```\n## Next Steps\n```</summary>"
    yield json.dumps(probes.sample_payload("post-compact", "s", "/x") | {"background_tasks": [{"type": "subagent"}]})
    yield "- [x] Add it\n  - 1. nested\nNone, except: 2) this; that\0Added it"
    yield 'Never push, ok? From now on:\n- use "tabs"\n<pasted_content id="a">x</pasted_content>\0Option 2) b?'
    yield "cd a && sed -i s/a/b/ x > y 2>&1 | tee z; git commit -m \"$(cat <<'E'\nx\nE\n)\"\0[main 1234567] x"
    yield "dev cargo test --all=1 | tail\0error: unrecognized subcommand 'cargo'\nbash: line 1: dev: command not found"
    yield "cd ~/a; cat ../{b,c{d,e}}/*.p[xy] file:///a%20b"
    yield "2026-12-28\0" + "2026-12-29T10:00+01:00"
    yield "# Plan: Rename it\n\nWhy.\n## Steps\n1. One\n```\n## no\n```\n| a |"
    yield from (f"npx {runner.commands[0]} -k a | tail\0{runner.bad}" for runner in runners.RUNNERS)
    yield "git@ssh.dev.azure.com:v3/a/b/c\0Host a* !b\n HostName=%h.c\nMatch x\nInclude 'y'"
    yield "1a2b 1700000000 3c4d\0\n:100644 100644 5e 6f M\0a.py\0diff --git a b\nindex 1..2\nBinary files \n+x\n-y"
    yield from (rule.sample for rule in secrets.RULES)
    given = {"command": "git commit -m 'x'", "file_path": "/a", "todos": [{"content": "t"}], "taskId": "1", "plan": "p"}
    for name in ("Bash", "Write", "TodoWrite", "TaskCreate", "TaskUpdate", "ExitPlanMode", "AskUserQuestion"):
        contents = [
            ("user", "<command-name>/a</command-name><command-args>b</command-args>"),
            (
                "assistant",
                [{"type": "tool_use", "id": "1", "name": name, "input": given}, {"type": "text", "text": "t"}],
            ),
            ("user", [{"type": "tool_result", "tool_use_id": "1", "content": "[main 1234567] #1"}]),
        ]
        lines = ({"type": kind, "message": {"content": c}, "timestamp": "2026-01-01T00:00:00Z"} for kind, c in contents)
        yield "".join(json.dumps(each) + "\n" for each in lines)
    change = {name: ["mcp__engram-hooks__mem_context"] for name in ("addedNames", "removedNames", "readdedNames")}
    listings = [
        {"type": "api-request-shape", "shape": {"tools": [{"name": "mcp__a__mem_save"}]}},
        {"type": "attachment", "attachment": {"type": "deferred_tools_delta"} | change},
    ]
    yield from (json.dumps(each, separators=(",", ":")) + "\n" for each in listings)
    yield from rollout_seeds()
    yield from older_rollout_seeds()
    yield from opencode_seeds()
    row = {"id": 1, "sync_id": "o", "content": "c", "created_at": "2026-01-01 00:00:00", "session_id": "s"}
    payload = json.dumps({"sync_id": "o", "source_id": "o", "target_id": "p", "relation": "supersedes"})
    mutations = [
        {"entity": entity, "op": op, "payload": payload}
        for entity, op in [("observation", "delete"), ("relation", "upsert")]
    ]
    chunk = {"sessions": [{"id": "s"}], "observations": [row], "mutations": mutations}
    yield json.dumps(chunk) + '\0{"version": 1, "chunks": [{"id": "a"}]}'


def opencode_seeds():
    yield '// a\n{"mcp": {"b": [1,], /* c */}, "d": "//",}'
    given = {"command": "pytest", "filePath": "a", "todos": [{"content": "t"}], "questions": [{"question": "q"}]}
    details = {"exit": 1, "files": [{"filePath": "/a", "movePath": "/b"}], "answers": [["a"]]}
    state = {"status": "completed", "input": given, "metadata": details, "time": {"start": 1, "end": 2}}
    for tool in ("bash", "write", "apply_patch", "question", "todowrite"):
        rows = [
            ({"role": "user", "time": {"created": 1}}, {"type": "text", "text": "t"}),
            ({"role": "assistant", "error": {"name": "e"}}, {"type": "tool", "tool": tool, "state": state}),
            ({"role": "assistant", "summary": True, "time": {"completed": 3}}, {"type": "text", "text": "t"}),
        ]
        yield "\n".join(f"{json.dumps(message)}\t{json.dumps(part)}" for message, part in rows)


def older_rollout_seeds():
    def response(type, **fields):
        return "response_item", {"type": type, "call_id": "c"} | fields

    ended = {"call_id": "c", "command": ["ls"], "exit_code": 0, "message": "m", "changes": {"/a": {}}, "num_turns": 1}
    events = ("user_message", "agent_message", "exec_command_end", "patch_apply_end", "mcp_tool_call_end")
    endings = [[("event_msg", ended | {"type": kind})] for kind in (*events, "thread_rolled_back")]
    endings += [
        [response("custom_tool_call", name="apply_patch", input="*** Update File: a\n*** Move to: b")],
        [response("function_call_output", output="Process running with session ID 7\nOutput:\nx")],
    ]
    for ending in endings:
        payloads = [
            response("message", role="user", content=[{"text": "t"}]),
            response("function_call", name="exec_command", arguments='{"cmd": "pytest"}'),
            *ending,
            response("function_call", name="write_stdin", arguments='{"session_id": 7}'),
            response("function_call_output", output='{"output": "Success. Updated", "metadata": {"exit_code": 1}}'),
        ]
        yield "".join(json.dumps({"type": name, "payload": each}) + "\n" for name, each in payloads)


def rollout_seeds():
    item = {"id": "1", "content": [{"type": "text", "text": "t"}], "command": ["sh", "-c", "pytest"], "exit_code": 1}
    item |= {"cwd": "file:///a%20b", "changes": {"/a": {"move_path": "/b"}}, "fragments": [{"text": "t"}], "tool": "t"}
    item |= {"path": "file:///a%20b.png"}
    kinds = ("UserMessage", "AgentMessage", "FileChange", "CommandExecution", "ImageView", "McpToolCall", "HookPrompt")
    for kind in kinds:
        payloads = [
            ("session_meta", {"cwd": "/a", "source": "exec", "history_base": {"end_ordinal_exclusive": 1}}),
            ("event_msg", {"type": "task_started", "turn_attribution": {"turn_trigger": "exec"}}),
            ("response_item", {"type": "function_call", "name": "exec_command", "arguments": '{"cmd": "ls"}'}),
            ("event_msg", {"type": "item_completed", "item": item | {"type": kind}, "started_at_ms": 1}),
            ("event_msg", {"type": "task_complete", "error": {"message": "m"}}),
        ]
        yield "".join(json.dumps({"ordinal": 1, "type": name, "payload": each}) + "\n" for name, each in payloads)


if __name__ == "__main__":
    parsers = (
        note,
        summary,
        steps,
        plan,
        transcript,
        rollout,
        opencode,
        settings,
        chunk,
        export,
        command,
        arguments,
        output,
        echo,
        prompt,
        docs,
        query,
        dates,
        redactor,
        remote,
        git,
        markdown,
        payload,
    )
    target = {each.__name__: each for each in parsers}[sys.argv.pop(1)]
    (corpus := Path(SCRATCH.name, "corpus")).mkdir()
    for number, seed in enumerate(released_exports() if target is export else seeds()):
        (corpus / str(number)).write_text(seed, encoding="utf-8")
    atheris.Setup([*sys.argv, str(corpus)], lambda data: target(data.decode(errors="replace")))
    atheris.Fuzz()
