"""Revision 2026-07-28 beside the earlier ones, and cancellation."""

import asyncio
import json
import sqlite3
import time
from contextlib import closing

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from engram_hooks.mcp.definitions import TOOLS, instructions
from tests.support.machine import COMMAND, note

REVISION, CAPABILITIES = "io.modelcontextprotocol/protocolVersion", "io.modelcontextprotocol/clientCapabilities"
META = {REVISION: "2026-07-28", CAPABILITIES: {"elicitation": {}}}


@pytest.mark.parametrize("action", ["accept", "decline"])
@pytest.mark.parametrize(("mode", "revision"), [("2026-07-28",) * 2, ("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_official_client_saves_and_promotes(machine, repo, mode, revision, action):
    dialogs = []

    async def person(context, dialog):
        dialogs.append(dialog.message)
        return ElicitResult(action=action)

    async def talk():
        server = StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=machine.environment, cwd=repo
        )
        async with Client(server, mode=mode, elicitation_callback=person) as client:
            assert client.protocol_version == revision
            assert mode == revision or client.instructions == instructions(can_end_turn=False)
            assert len((await client.list_tools()).tools) == len(TOOLS) and (await client.list_prompts()).prompts
            assert "cents" in (await client.get_prompt("recall", {"words": "cents"})).messages[0].content.text
            await client.call_tool("mem_save", {"title": "Cents", "content": note()})
            return (await client.call_tool("mem_promote", {"id": 1, "to": "a.md"})).content[0].text

    assert ("was appended" if action == "accept" else "declined") in asyncio.run(talk())
    assert len(dialogs) == 1 and "Prices are cents" in dialogs[0] and (repo / "a.md").exists() == (action == "accept")


@pytest.mark.parametrize("trick", ["made-up state", "another file", "changed text", "second use"])
def test_a_yes_counts_only_for_the_dialog_that_was_returned(machine, repo, store, trick):
    def promote(to="a.md", **more):
        return server.request("tools/call", name="mem_promote", arguments={"id": 1, "to": to}, _meta=META, **more)

    def answered(action, to="a.md"):
        return promote(to, requestState=state, inputResponses={"dialog": {"action": action}})["result"]

    store.save("Cents", note())
    server = machine.server(repo)
    state = "0" * 32 if trick == "made-up state" else promote()["result"]["requestState"]
    if trick == "changed text":
        store.update(1, content=note("Something else"))
    if trick == "second use":
        assert answered("decline")["resultType"] == "complete"
    assert answered("accept", "b.md" if trick == "another file" else "a.md")["resultType"] == "input_required"
    assert list(repo.glob("?.md")) == []


def test_a_request_with_an_unknown_revision_or_no_capabilities_is_refused(machine, repo):
    server = machine.server(repo)
    error = server.request("tools/list", _meta=META | {REVISION: "2099-01-01"})["error"]
    assert error["code"] == -32022 and error["data"]["requested"] == "2099-01-01"
    assert {"2026-07-28", "2025-11-25"} <= set(error["data"]["supported"])
    assert server.request("tools/list", _meta={REVISION: "2026-07-28"})["error"]["code"] == -32602


def test_a_call_that_is_cancelled_while_it_runs_or_waits_gets_no_answer(machine, repo, store):
    def write(**message):
        server.process.stdin.write(json.dumps(message).encode() + b"\n")
        server.process.stdin.flush()

    store.save("First", note())
    server = machine.server(repo)
    server.call("mem_search", query="warm up")
    with closing(sqlite3.connect(machine.data / "memory.db")) as rival:
        rival.execute("BEGIN IMMEDIATE")
        for id in ("running", "waiting"):
            write(
                id=id, method="tools/call", params={"name": "mem_save", "arguments": {"title": id, "content": note(id)}}
            )
            time.sleep(0.3)
        for id in ("running", "waiting", 1):  # the last has long been answered
            write(method="notifications/cancelled", params={"requestId": id})
        time.sleep(0.3)
    assert server.request("ping") == {"jsonrpc": "2.0", "id": 1, "result": {}}
    assert store.search("waiting") == []
