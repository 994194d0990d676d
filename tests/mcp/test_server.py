import asyncio
import json
import shutil
import sys

import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from engram_hooks import Store
from engram_hooks.mcp.definitions import TOOLS, instructions
from tests.support.machine import COMMAND, ROOT, SUMMARY, Server, call, note


def test_the_official_client_can_use_every_tool(machine, repo):
    calls = {
        "mem_save": ({"title": "Cents", "content": note(), "topic_key": "money"}, "#1 saved (discovery, key money)."),
        "mem_search": ({"query": "prices?"}, "#1 [discovery, just now] Cents\n  Prices are cents"),
        "mem_update": ({"id": 1, "title": "Integer cents"}, "#1 updated (discovery, key money, revision 2)."),
        "mem_get_observation": ({"id": "#1", "include_history": True}, f"{note()}\n\nRevision 1, just now: Cents"),
        "mem_session_summary": (SUMMARY | {"next_steps": ["Totals", "Tax"]}, "#2 saved (summary)."),
        "mem_context": ({"project": "Shop"}, "  2.1 Totals\n  2.2 Tax"),
        "mem_done": ({"id": 2, "step": 1}, "Still open: 2.2 Tax"),
        "mem_timeline": ({"observation_id": 1}, "Integer cents <- this one\n#2 [summary"),
        "mem_suggest_topic_key": ({"title": "Integer cents"}, "money\nIn use by #1"),
        "mem_promote": (
            {"id": 1, "to": "docs/a.md"},
            "nothing was written. The user can run `engram-hook promote 1 --to",
        ),
        "mem_delete": ({"id": 1}, "#1 deleted."),
    }

    async def talk(errors):
        server = StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=machine.environment, cwd=repo
        )
        async with stdio_client(server, errors) as streams, ClientSession(*streams) as client:
            assert (await client.initialize()).instructions == instructions(can_end_turn=False)
            assert {tool.name for tool in (await client.list_tools()).tools} == set(calls)
            assert {each.name for each in (await client.list_prompts()).prompts} == {
                "handoff",
                "next",
                "tidy",
                "promote",
                "recall",
            }
            assert "cents" in (await client.get_prompt("recall", {"words": "cents"})).messages[0].content.text
            for name, (arguments, expected) in calls.items():
                result = await client.call_tool(name, arguments)
                assert not result.is_error and expected in result.content[0].text

    with open(machine.root / "errors", "w") as errors:
        asyncio.run(talk(errors))


def test_what_is_always_loaded_stays_small():
    always = [tool for tool in TOOLS if "_meta" in tool]
    for text in (instructions(can_end_turn=True), instructions(can_end_turn=False)):
        assert len(text.encode()) <= 2048 and len(text) + len(json.dumps(always)) < 5000


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("mem_save", {"title": "T"}, "'content' is a required property. mem_save takes: title (required), content"),
        ("mem_save", {"title": "T", "content": "Just text"}, "missing What, Why, Where"),
        ("mem_save", {"title": "T", "content": note(), "details": "Two words"}, "There is no argument 'details'"),
        ("mem_save", {"title": "T", "content": note(), "topickey": "a/b"}, "There is no argument 'topickey'"),
        ("mem_session_summary", SUMMARY | {"todo": ["Tax"]}, "There is no argument 'todo'"),
        ("mem_done", {"id": 1, "steps": 2}, "There is no argument 'steps'"),
        ("mem_done", {"id": 1, "only": 2}, "There is no argument 'only'"),
        ("mem_delete", {"id": 1, "dry_run": True}, "There is no argument 'dry_run'"),
        ("mem_save", {"title": "T", "content": note(), "files": "cart.py"}, "There is no argument 'files'"),
        ("mem_save", {"title": "T", "content": note(), "learned": "整数を使う"}, "There is no argument 'learned'"),
        ("mem_save", {"title": "T", "content": note(), "type": "preferences"}, "Use one of: decision, bugfix"),
        ("mem_save", {"title": "T", "content": note(), "scope": "personl"}, "Unknown scope"),
        ("mem_save", {"title": "T", "content": note(), "project": "nope"}, "Leave it out, or use one of"),
        ("mem_search", {"q": "x"}, "has no use for it: q."),
        ("mem_search", {"query": "x", "limit": "many"}, "limit must be of type integer"),
        ("mem_search", {"query": "x", "limit": 0}, "limit has a minimum of 1"),
        ("mem_get_observation", {"id": 10**30}, "There is no memory"),
        ("mem_session_summary", {}, "Give at least goal"),
        ("mem_update", {"id": 1}, "Nothing to change"),
    ],
)
def test_a_bad_argument_says_how_to_fix_the_call(repo, tool, arguments, advice):
    text, failed = call(repo, tool, **arguments)
    assert failed and text.startswith("Fix the call") and advice in text


def test_replies_name_a_close_note_after_their_own_and_suggest_a_next_step(repo):
    call(repo, "mem_save", title="Refresh tokens rotate daily", content=note("One"), topic_key="auth")
    reply, _ = call(repo, "mem_save", title="Refresh tokens rotate weekly", content=note("Two"))
    assert reply.startswith("#2 saved") and "resembles #1" in reply and "key auth" in reply
    assert call(repo, "mem_search", query="walrus") == (
        "No memories match. Try other words, all_projects, or mem_context for recent work.",
        False,
    )


def test_it_survives_anything_answers_everything_and_exits_with_its_input(machine, repo):
    server = machine.server(repo)
    lines = {
        b"{not json": -32700,
        b"\xff\xfe\xfd": -32700,
        b"[" * 200_000: -32700,
        b"7": -32600,
        b"[]": -32600,
        b'{"id": 1, "method": 7}': -32600,
        b'{"id": 1, "method": "resources/list"}': -32601,
        b'{"id": 1, "method": "tools/call", "params": [1]}': -32602,
        b'{"id": 1, "method": "tools/call", "params": {"name": "nope"}}': -32602,
        b'{"id": 1, "params": "' + b"x" * 33 * 1024 * 1024 + b'"}': -32600,
    }
    answers = [server.send(line) for line in lines]
    assert [answer["error"]["code"] for answer in answers] == list(lines.values())
    assert all(answer.get("id", 1) == 1 for answer in answers)  # and never null
    assert server.send(b'{"method": "notifications/x"}\n{"id": "a", "method": "ping"}')["id"] == "a"
    assert server.call("mem_save", title="Lone \ud800 surrogate", content=note("NUL \0")) == (
        "#1 saved (discovery).",
        False,
    )
    server.close()
    assert server.process.returncode == 0


def test_the_spawning_session_is_only_a_fallback(machine, repo):
    server = machine.server(repo, CLAUDE_CODE_SESSION_ID="spawner")
    server.call("mem_session_summary", **SUMMARY)
    server.call("mem_session_summary", **SUMMARY, session_id="stamped")
    assert machine.sql("SELECT session_id FROM memories") == [("spawner",), ("stamped",)]


@pytest.mark.parametrize("first", ["mem_save", "mem_session_summary"])
def test_naming_another_project_once_moves_nothing_else_there(machine, repo, first):
    other = machine.repository("other")
    Store(other).save("Theirs", note("Theirs"))
    server = machine.server(repo)
    arguments = {"mem_save": {"title": "Sent", "content": note()}, "mem_session_summary": SUMMARY | {"goal": "Sent"}}
    server.call(first, project="other", **arguments[first])
    server.call("mem_save", title="Ours", content=note("Ours"))
    server.call("mem_session_summary", **SUMMARY)
    stored = machine.sql(
        "SELECT title, name FROM memories JOIN projects ON projects.id = project_id ORDER BY memories.id"
    )
    assert stored == [("Theirs", "other"), ("Sent", "other"), ("Ours", "shop"), ("Add a cart", "shop")]
    assert "Theirs" not in server.call("mem_context")[0]


@pytest.mark.parametrize(
    "ending", ['</content><parameter name="scope">personal', "</content>\n<scope>personal</scope>", "</content>"]
)
def test_arguments_that_slipped_into_the_text_are_refused(repo, store, ending):
    text, failed = call(repo, "mem_save", title="Cents", content=note("A lone ` here") + ending)
    assert failed and "Call again with each argument on its own" in text and store.latest() == []
    assert not call(repo, "mem_save", title="Slips", content=note(f"Models send `{ending}` at times"))[1]


def test_arguments_of_upstream_engram_are_honoured_or_ignored_with_a_word(repo):
    for title in ("Cents", "More cents"):
        reply, _ = call(repo, "mem_save", title=title, content=note(title), scope="global", capture_prompt=False)
        assert "personal" in reply and reply.endswith("no use for it: capture_prompt.")
    first, second = (call(repo, "mem_search", query="cents", limit=1, offset=n, match_mode="all")[0] for n in (0, 1))
    assert {first[:2], second[:2]} == {"#1", "#2"} and first.endswith("no use for it: match_mode.")


@pytest.mark.parametrize(
    "line", ["from engram_hooks.hosts import LATER", "from engram_hooks import hosts; hosts.LATER"]
)
def test_a_server_whose_package_was_upgraded_says_to_reconnect(machine, repo, line):
    copy = shutil.copytree(ROOT / "engram_hooks", machine.root / "copy/engram_hooks")
    start = "import sys; sys.path.insert(0, sys.argv.pop(1)); from engram_hooks.__main__ import main; main()"
    server = Server(machine, repo, {}, command=[sys.executable, "-I", "-c", start, copy.parent])
    machine.cleanup.callback(server.close)
    server.request("initialize")
    (copy / "library/api.py").write_text(line)  # a later release needs more of a module than the loaded one has
    text, failed = server.call("mem_context")
    assert failed and "reconnect the server with /mcp" in text
    assert "/mcp" in server.request("prompts/get", name="next")["error"]["message"]
