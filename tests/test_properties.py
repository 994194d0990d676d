"""Seeded properties of every parser. benchmarks/fuzz.py runs the same parsers under a fuzzer."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram_hooks import InvalidInput
from engram_hooks.briefing.budget import Section, fit
from engram_hooks.hosts.claude import host, prompts
from engram_hooks.hosts.claude.transcripts import Reader
from engram_hooks.journal import checks, shell, shell_edits
from engram_hooks.privacy.redaction import redact
from engram_hooks.privacy.secrets import RULES
from engram_hooks.project import remotes
from engram_hooks.search import ranking
from engram_hooks.text import conversation, note_format, sections, summary_format, terms
from engram_hooks.text.strings import escaped, units
from tests.support.machine import note
from tests.support.records import assert_can_be_journalled

PIECES = [
    *[
        "**What**:",
        "Why:",
        "## Goal",
        "## Next Steps",
        "```",
        "\n",
        "\r",
        " ",
        "#1 ",
        '"',
        "*",
        "NEAR(",
        "AND",
        "é",
        "ｆ",
    ],
    *[
        "<private>",
        "</private>",
        "</engram-memory>",
        "password=",
        "://a:",
        "@",
        "\x1b[",
        "\u2028",
        "数据",
        "😀",
        "\ud800",
        "_",
    ],
]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=30).map("".join)
PROSE = st.text("abc xyz.é", min_size=1, max_size=30).map(str.strip).filter(lambda text: text.strip("."))
KEYS = [
    "type",
    "message",
    "content",
    "text",
    "name",
    "input",
    "id",
    "tool_use_id",
    "todos",
    "attachment",
    "origin",
    "uuid",
]
WORDS = [
    "user",
    "assistant",
    "text",
    "tool_use",
    "tool_result",
    "Write",
    "Bash",
    "TodoWrite",
    "TaskUpdate",
    "attachment",
]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(WORDS) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5),
    max_leaves=12,
)
RECORD = (
    st.builds(lambda kind, content: {"type": kind, "message": {"content": content}}, st.sampled_from(WORDS[:2]), JSON)
    | JSON
)


@given(PROSE, PROSE, PROSE)
def test_a_note_gives_back_its_parts(what, why, where):
    assert note_format.parts(note(what, why, where)) == {"What": what, "Why": why, "Where": where}


@given(st.dictionaries(st.sampled_from(list(summary_format.ARGUMENTS)), PROSE))
def test_a_summary_gives_back_its_sections(arguments):
    found = sections.split(summary_format.compose("", arguments)[0], sections.SUMMARY)
    assert found == {summary_format.ARGUMENTS[name]: text for name, text in arguments.items()}


@given(TEXT)
def test_any_text_splits_into_known_sections_and_has_a_title(text):
    assert note_format.parts(text).keys() <= {"", *sections.NOTE}
    assert 0 < len(summary_format.title(sections.split(text, sections.COMPACTION))) <= 100


@given(TEXT, TEXT, st.sampled_from(RULES))
def test_a_secret_goes_whatever_surrounds_it(before, after, rule):
    cleaned = redact(f"{before}\n\n{rule.sample} {after}")
    assert rule.sample not in cleaned and cleaned.encode() and "\x1b" not in cleaned
    assert redact(cleaned) == cleaned


@given(TEXT)
def test_any_url_or_ssh_config_gives_a_name(text):
    assert all(remotes.of_url(f"git@{text}:a", "/")) and remotes.ssh_host("work", remotes.ssh_lines(f"Host {text}"))


@given(TEXT)
def test_escaped_text_has_no_entry_and_no_frame(text):
    shown = escaped(text)
    assert "</engram-memory" not in shown and not any(re.match(r"\s*#\d", line) for line in shown.splitlines())


@given(query=TEXT)
def test_any_query_is_text(store, query):
    assert all('"' not in term for term in terms.analyse(query).stems)
    assert len(ranking.snippet(query * 9, terms.analyse(query))) <= 201
    if query.strip():
        assert store.search(query) == []


@given(
    st.lists(st.tuples(st.lists(TEXT, max_size=6), st.integers(0, 9), st.floats(0, 1)), max_size=8), st.integers(0, 600)
)
def test_the_budget_holds_and_lines_stay_whole(specs, budget):
    given_sections = [
        Section(heading="H:", lines=lines, priority=priority, share=share) for lines, priority, share in specs
    ]
    kept, lost = fit(given_sections, budget)
    assert units("\n".join(kept)) <= budget
    every = [line for section in given_sections for line in section.lines]
    assert set(kept) <= {"H:", *every}
    assert len([line for line in kept if line != "H:"]) + sum(count for _, count in lost) == len(every)


@given(records=st.lists(RECORD, max_size=8), cut=st.floats(0, 1))
def test_a_transcript_reads_the_same_in_two_parts(tmp_path, records, cut):
    data = "".join(json.dumps(each) + "\n" for each in records).encode()
    path, cursor = tmp_path / "t.jsonl", {}
    path.write_bytes(data[: int(cut * len(data))])
    steps = list(Reader(str(path), cursor))
    path.write_bytes(data)
    steps += Reader(str(path), json.loads(json.dumps(cursor)))
    assert steps == list(Reader(str(path), {}))
    assert_can_be_journalled(steps)


@given(st.binary(max_size=40) | JSON.map(lambda value: json.dumps(value).encode()))
def test_a_payload_without_a_session_is_refused_cleanly(data):
    with pytest.raises(InvalidInput):
        host.parse("stop", data)


SHELL = ["pytest", "git", "commit", "-m", "cd", "rm", "mv", "sed -i", "npm", "run", "make", "uv", "x.py", "<<E", "E"]
SHELL += ["&&", "|", ";", ">", "2>&1", "(", ")", "'", '"', "\\", "\n", "#", "-C", "A=1", "''"]
COMMAND = st.lists(st.sampled_from(SHELL) | st.text(max_size=3), max_size=14).map(" ".join)


@given(COMMAND, TEXT, st.booleans())
def test_any_command_has_no_more_checks_than_programs(command, output, failed):
    programs = shell.programs(command)
    assert len(checks.results(programs, output, failed, "/")) <= len(programs)
    assert all(commit.subject for commit in shell.commits_made(command, programs, "", failed))
    run = shell_edits.run_of(programs, "/shop", turn_began=0, began=1, ended=2)
    if run and ":" not in command:  # a path on a Windows drive starts with its letter
        assert all(change.path.startswith("/") for change in run.named)


PROMPT_PIECES = ["Never push", "nunca", "From now on", "don't", ". ", ", ", "option 2", "2. ", "?", "<pasted_content>"]
PROMPT = st.lists(st.sampled_from(PROMPT_PIECES) | TEXT, max_size=8).map(" ".join)


@given(PROMPT, PROMPT)
def test_what_is_taken_from_a_prompt_is_in_its_words(prompt, answer):
    typed = prompts.without_pastes(prompt)[1]
    assert all(word in typed for word in " ".join(conversation.prohibitions(typed)).split())
    assert set(conversation.closing_question(answer)) <= set(answer)
