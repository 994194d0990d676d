"""What the server puts to the person: the dialog of mem_promote, and the slash commands."""

import json

import pytest

from engram_hooks import Store
from engram_hooks.hosts.claude.environment import TOOL_PREFIX
from tests.support.machine import SUMMARY, in_order, note


@pytest.fixture
def server(machine, repo, store):
    store.save("Cents", note())
    server = machine.server(repo)
    server.request("initialize", capabilities={"elicitation": {}})
    return server


def open_dialog(server, to="docs/decisions.md", id=1):
    return server.request("tools/call", name="mem_promote", arguments={"id": id, "to": to})


def answer(server, dialog, **reply):
    return server.send(json.dumps({"id": dialog["id"], **reply}).encode())["result"]["content"][0]["text"]


def test_accept_writes_what_was_shown_and_the_store_is_free_meanwhile(machine, repo, server):
    dialog = open_dialog(server)
    assert dialog["method"] == "elicitation/create" and not (repo / "docs").exists()
    assert "Nothing to repair" in machine.cli("repair").stdout
    assert server.call("mem_save", title="Tax", content=note("Tax"))[0].startswith("#2 saved")
    assert "was appended to docs/decisions.md" in answer(server, dialog, result={"action": "accept"})
    written = (repo / "docs/decisions.md").read_text()
    shown = written.rstrip().replace("\n\n", " ¶ ")
    assert dialog["params"]["message"] == f"Append this to docs/decisions.md? «{shown}»"
    assert dialog["params"]["requestedSchema"]["properties"] == {}


@pytest.mark.parametrize(
    "reply",
    [{"result": {"action": "decline"}}, {"result": {"action": "cancel"}}, {"error": {"code": 1}}, {"result": 7}],
)
def test_anything_else_writes_nothing_and_gives_the_command(repo, server, reply):
    assert f"engram-hook promote 1 --to {repo}/docs/decisions.md" in answer(server, open_dialog(server), **reply)
    assert not (repo / "docs").exists()


def test_a_cancelled_call_gets_no_answer_and_a_later_yes_writes_nothing(repo, server):
    dialog = open_dialog(server)
    closed = server.send(json.dumps({"method": "notifications/cancelled", "params": {"requestId": 1}}).encode())
    assert closed["params"] == {"requestId": dialog["id"]}
    late_yes = json.dumps({"id": dialog["id"], "result": {"action": "accept"}}).encode()
    assert server.send(late_yes + b'\n{"id": 2, "method": "ping"}')["id"] == 2
    assert not (repo / "docs").exists()


def test_text_that_changed_while_the_dialog_was_open_is_not_written(repo, server, store):
    dialog = open_dialog(server)
    store.update(1, content=note("Something else"))
    assert "changed after it was shown" in answer(server, dialog, result={"action": "accept"})
    assert not (repo / "docs").exists()


@pytest.mark.parametrize("to", ["../out.md", "/tmp/out.md", "link/out.md", ".git/config", "~/a.md", "", "a\nb.md", "."])
def test_the_file_must_be_inside_the_project(machine, repo, server, to):
    (repo / "link").symlink_to(machine.home)
    assert open_dialog(server, to)["result"]["isError"]


def test_another_projects_note_and_a_second_dialog_are_refused(machine, server):
    Store(machine.repository("other")).save("Theirs", note("Theirs"))
    assert "another project" in open_dialog(server, id=2)["result"]["content"][0]["text"]
    open_dialog(server)
    assert "Another dialog is open" in server.call("mem_promote", id=1, to="b.md")[0]


def test_the_dialog_warns_of_a_file_of_another_kind(server):
    assert "Warning: cart.py is not a Markdown file" in open_dialog(server, "cart.py")["params"]["message"]


def test_rules_become_bullets_of_one_list(repo, store):
    store.save("Never push to main", "**What**: Never push to main", type="preference")
    store.save("Tabs", note("Indent with tabs", "The linter wants them"), type="preference")
    (repo / "CLAUDE.md").write_text("# Rules")
    assert store.promote(1, "CLAUDE.md", confirm=lambda _: False) is None
    for id in (1, 2):
        assert store.promote(id, "CLAUDE.md", confirm=lambda _: True).promoted_to == "CLAUDE.md"
    expected = "# Rules\n\n- Never push to main\n- Indent with tabs (Why: The linter wants them; Where: cart.py)\n"
    assert (repo / "CLAUDE.md").read_text() == expected


def test_the_model_may_word_it_and_the_person_sees_all_of_that_once(repo, session, server):
    arguments = {"id": 1, "text": "Keep prices in cents. " * 20 + "The very end."}
    call = {"tool_name": f"{TOOL_PREFIX}mem_promote", "tool_input": arguments}
    first, second = (session.hook("pre-tool-use", **call) for _ in range(2))
    assert first.notice.endswith("The very end.") and not second.notice
    dialog = server.request("tools/call", name="mem_promote", arguments=arguments)
    assert dialog["params"]["message"] == f"Append this to CLAUDE.md? «- {arguments['text']}»"
    assert "appended to CLAUDE.md" in answer(server, dialog, result={"action": "accept"})
    assert (repo / "CLAUDE.md").read_text() == f"- {arguments['text']}\n"


def test_the_slash_commands(machine, repo, server):
    def text(name, **arguments):
        return server.request("prompts/get", name=name, arguments=arguments)["result"]["messages"][0]["content"]["text"]

    assert "mem_session_summary" in text("handoff") and "mem_search" in text("recall") and "no work" in text("next")
    server.call("mem_session_summary", **SUMMARY)
    assert "#2 Add a cart (main, just now)\n  2.1 Add the totals" in text("next")
    server.call("mem_save", title="Tabs", content=note("Indent with tabs"), type="preference")
    assert "\n#3 Indent with tabs" in text("next") and "\n#3 Indent with tabs" in text("tidy")
    server.call("mem_save", title="Postgres", content=note("We use Postgres"), type="decision")
    assert in_order(text("promote"), "mem_promote", "\n#3 Indent with tabs", "\n#4 ", "We use Postgres")
    machine.cli("off", cwd=repo)
    assert "Memory is off" in text("next") and server.request("prompts/get", name="nope")["error"]["code"] == -32602
