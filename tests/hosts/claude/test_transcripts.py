"""Shapes of transcript records, each one met in a real transcript."""

import json
import tracemalloc

import pytest

from engram_hooks.hosts.claude import prompts
from engram_hooks.hosts.claude.transcripts import Reader
from engram_hooks.hosts.entries import Kind


@pytest.fixture
def writer(machine, repo):
    return machine.session(repo)


def read(writer, cursor=None):
    return [step for step, _ in Reader(str(writer.transcript), {} if cursor is None else cursor)]


@pytest.mark.parametrize(
    ("content", "fields"),
    [
        ("Skill text", {"isMeta": True}),
        ("<command-name>clear</command-name>\n<command-args></command-args>", {}),
        ("<command-name>/compact</command-name><command-args>keep names</command-args>", {}),
        ("<local-command-stdout>See you</local-command-stdout>", {}),
        ("<bash-input>ls</bash-input>", {}),
        ("<task-notification>done</task-notification>", {}),
        ('<teammate-message id="a">hi</teammate-message>', {}),
        ([{"type": "text", "text": "[Request interrupted by user for tool use]"}], {}),
        ("Wake up", {"origin": {"kind": "task-notification"}}),
        ("<system-reminder>Hook context</system-reminder>", {}),
        ("Stop hook feedback:\nSave it", {"isMeta": True}),
    ],
)
def test_not_a_person(writer, content, fields):
    writer.record("user", content, **fields)
    assert Kind.REQUEST not in [step.kind for step in read(writer)]


@pytest.mark.parametrize(
    ("content", "asked"),
    [
        ([{"type": "text", "text": "<ide_selection>x</ide_selection>"}, {"type": "text", "text": "Fix it"}], "Fix it"),
        ("<command-message>init is analyzing</command-message>\n<command-name>/init</command-name>", "/init"),
        ("<command-name>/review</command-name><command-args>the cart</command-args>", "/review the cart"),
        ([{"type": "image"}], "[image]"),
    ],
)
def test_a_person(writer, content, asked):
    writer.record("user", content)
    assert [(step.kind, step.text) for step in read(writer)] == [(Kind.REQUEST, asked)]


def test_a_prompt_typed_in_mid_turn_is_an_attachment(writer):
    writer.record(
        "attachment", attachment={"type": "queued_command", "prompt": "Also the tax", "commandMode": "prompt"}
    )
    writer.record(
        "attachment", attachment={"type": "hook_additional_context", "hookEvent": "SessionStart", "content": ["x"]}
    )
    assert [step.text for step in read(writer)] == ["Also the tax"]


@pytest.mark.parametrize(
    "opening",
    [
        "The conversation is summarized below:\nAnalysis:\nMusings.\n\nSummary:\n",
        "\n\n<system-reminder>\n<tools-used-before-summary>Bash</tools-used-before-summary>\n</system-reminder>\nSummary:\n",
        "The conversation is summarized below:\n",
    ],
)
def test_a_compaction_loses_its_preamble_and_closing_orders(opening):
    closing = "Please continue the conversation from where we left it."
    text = f"This session is being continued from a previous conversation. {opening}The gist.\n{closing}"
    assert prompts.compacted_text(text) == "The gist."


def test_a_summary_may_quote_its_own_tags():
    raw = "<analysis>I will write a <summary> next.</analysis><summary>Use <summary>x</summary> in HTML.</summary>"
    assert prompts.summary_part(raw) == "Use <summary>x</summary> in HTML."


def test_a_command_that_ran_in_the_client_is_no_request_unless_it_sets_a_goal(writer):
    for name in ("cd", "goal"):
        writer.ask(f"<command-name>/{name}</command-name><command-args>all tests pass</command-args>")
        writer.ask("<local-command-stdout>Done</local-command-stdout>")
    assert [step.text for step in read(writer)] == ["/goal all tests pass"]


@pytest.mark.parametrize(
    "text", ["<bash-input>ls</bash-input> is shown raw", "[Request interrupted by user]", "Stop hook feedback:\nwhy?"]
)
def test_a_person_may_type_like_the_client(writer, text):
    writer.ask(text, origin={"kind": "human"})
    assert [(step.kind, step.text) for step in read(writer)] == [(Kind.REQUEST, text)]


def test_a_message_from_a_chat_channel_is_a_request(writer):
    writer.ask('<channel source="chat" user="me">\nShip it\n</channel>', isMeta=True, origin={"kind": "channel"})
    assert [(step.kind, step.text) for step in read(writer)] == [(Kind.REQUEST, "Ship it")]


def test_a_queued_prompt_is_a_request_when_it_is_handed_over_in_mid_turn(writer):
    for text, then in (("Becomes a user record", "dequeue"), ("Also the tax", "remove"), ("Taken back", "popAll")):
        writer.line({"type": "queue-operation", "operation": "enqueue", "content": text})
        writer.line({"type": "queue-operation", "operation": then})
    assert [step.text for step in read(writer)] == ["Also the tax"]


def test_reading_waits_at_a_half_written_line_and_pairs_across_reads(writer):
    writer.edit()
    whole, cursor = writer.transcript.read_bytes(), {}
    writer.transcript.write_bytes(whole[:-40])
    assert [step.kind for step in read(writer, cursor)] == [Kind.CALL]
    writer.transcript.write_bytes(whole)
    assert [step.kind for step in read(writer, json.loads(json.dumps(cursor)))] == [Kind.RESULT, Kind.EDIT]


def test_junk_lines_are_passed_over(writer):
    writer.ask("First")
    with writer.transcript.open("ab") as file:
        file.write(b"\xff\xfe junk\n[]\nnull\n" + b"[" * 100_000 + b'\n{"type":"user","message":7}\n')
    writer.ask("Second")
    assert [step.text for step in read(writer)] == ["First", "Second"]


def test_memory_does_not_grow_with_the_transcript(writer):
    writer.use("Bash", {"command": "ls"}, "x" * 5000)
    writer.record("assistant", [{"type": "tool_use", "id": "ID", "name": "Write", "input": {"content": "x" * 5000}}])
    turn = writer.transcript.read_bytes()
    writer.transcript.write_bytes(b"".join(turn.replace(b'"ID"', b'"%d"' % n) for n in range(2000)))
    tracemalloc.start()
    count = sum(1 for _ in Reader(str(writer.transcript), {}))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 6000 and peak < 1_000_000
