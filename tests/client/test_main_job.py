import pytest

from engram_hooks import Store
from engram_hooks.hosts.claude.environment import TOOL_PREFIX
from tests.support.claude import summary
from tests.support.machine import in_order, note
from tests.support.model import strings, use

pytestmark = pytest.mark.client


def test_work_is_held_summarised_compacted_and_briefed(claude):
    model, terminal = claude.model, claude.open()
    model.will(claude.write(), "Added the cart.", summary(), "Saved.")
    terminal.turn("Add a cart", stops=2)
    assert "please save a handoff with mem_session_summary" in model.shown(2)
    assert "saved (summary)" in model.shown(3)
    assert [outcome.split(":")[0] for outcome in claude.runs("stop")] == ["asked", "released"]

    model.summaries.append("Wire the discounts")
    terminal.type("/compact")
    terminal.sees("Compacted")
    assert "Keep the goal, instructions" in model.compactions[0]
    terminal.turn("Where were we")
    assert ".1 Add the totals" in model.shown()
    terminal.exit()

    briefing = claude.next_briefing()
    assert ".1 Add the totals" in briefing and in_order(briefing, "Wire the discounts", "Where were we")
    assert "Musings" not in briefing
    assert len(Store(claude.folder).search("discounts")) == 1


def test_the_model_is_taught_the_protocol_and_given_the_tools(claude):
    claude.ask("Hello")
    request = claude.model.requests[0]
    assert "before your final answer, so that the answer stays last" in "\n".join(strings(request))
    loaded = {tool["name"] for tool in request["tools"] if not tool.get("defer_loading")}
    assert {TOOL_PREFIX + "mem_save", TOOL_PREFIX + "mem_session_summary"} <= loaded


def test_print_mode_keeps_its_answer_and_leaves_a_handoff(claude):
    claude.model.will(claude.write(), "The one true answer.")
    assert claude.command("-p", "Add a cart").stdout == "The one true answer.\n"
    briefing = claude.next_briefing()
    assert all(
        part in briefing for part in ("scripted run", "Add a cart", "Uncommitted: cart.py", "The one true answer.")
    )


def test_automatic_compactions_are_all_kept_and_the_newest_leads(claude):
    model = claude.model
    model.summaries.extend(["Paint the walrus", "Feed the narwhal"])
    model.will(*(claude.write(f"step{n}.py") for n in range(10)), "Finished.")
    model.context_tokens.extend([100, 100, 990_000, 100, 100, 100, 100, 990_000])
    claude.ask("Build the cart", CLAUDE_CODE_AUTO_COMPACT_WINDOW="500000")
    assert len(model.compactions) == 2
    assert "<engram-memory>" in model.shown()
    briefing = claude.next_briefing()
    [newest] = Store(claude.folder).search("narwhal")
    assert f"Compaction summary #{newest.memory.id}," in briefing
    assert "walrus" not in briefing and "step9.py" in briefing
    assert len(Store(claude.folder).search("walrus narwhal", type="compaction")) == 2


def test_a_summary_after_clear_releases_the_new_session(claude, machine):
    terminal = claude.open()
    claude.model.will(claude.write(), summary(next_steps="Before the clear"), "Done.")
    terminal.turn("Add a cart")
    terminal.type("/clear")
    terminal.until(lambda: len(claude.runs("session-start")) == 2)
    claude.model.will(claude.write("tax.py"), "Done.", summary(next_steps="After the clear"), "Saved.")
    terminal.turn("Add the tax", stops=2)
    assert [outcome.split(":")[0] for outcome in claude.runs("stop")] == ["released", "asked", "released"]
    assert len(machine.sql("SELECT DISTINCT session_id FROM memories WHERE kind = 'summary'")) == 2


def test_a_subagent_counts_as_work_but_releases_nothing(claude):
    agent = use(
        "Agent", description="Help", prompt="Write it", subagent_type="general-purpose", run_in_background=False
    )
    claude.model.will(agent, claude.write("helper.py"), summary(), "Wrote it.", "Done.", "No.", "Still no.")
    claude.ask("Delegate the helper", ENGRAM_HOOKS_STOP="always")
    assert "Only the main agent sets the session's summary" in claude.model.shown(3)
    assert claude.runs("stop")[0].startswith("asked") and "edits 1" in claude.runs("stop")[0]
    assert "Uncommitted: helper.py" in claude.next_briefing()


def test_recall_reaches_the_model(claude):
    Store(claude.folder).save("JWT refresh tokens rotate daily", note("Tokens rotate"))
    claude.ask("How did we solve the token rotation problem?")
    assert "JWT refresh tokens rotate daily" in claude.model.shown().partition("Possibly related")[2]


def test_a_verifier_gets_no_briefing_recall_or_tools(claude):
    Store(claude.folder).save("JWT refresh tokens rotate daily", note())
    claude.model.will(use(TOOL_PREFIX + "mem_search", query="tokens"), "Checked.")
    agents = '{"verifier": {"description": "Verifies", "prompt": "Verify."}}'
    claude.ask("Remember the token rotation?", "--agents", agents, "--agent", "verifier")
    assert "Memory is off for this agent type" in claude.model.shown()
    assert "JWT" not in claude.model.shown()


def test_delete_is_never_allowed_without_asking(claude):
    id = Store(claude.folder).save("Keep me", note()).memory.id
    claude.model.will(
        use("ToolSearch", query=f"select:{TOOL_PREFIX}mem_delete"), use(TOOL_PREFIX + "mem_delete", id=id)
    )
    result = claude.ask("Delete it")[-1]
    assert [denial["tool_name"] for denial in result["permission_denials"]] == [TOOL_PREFIX + "mem_delete"]
    assert Store(claude.folder).get(id).title == "Keep me"


def test_resume_and_fork_repeat_nothing_and_count_nothing_twice(claude, machine):
    Store(claude.folder).save("An early note", note())
    claude.model.will(claude.write(), summary(), "Done.")
    parent = claude.ask("Add a cart")[-1]["session_id"]
    Store(claude.folder).save("A later note", note("Something else"))
    claude.ask("Carry on", "--resume", parent)
    assert (claude.model.shown().count("An early note"), claude.model.shown().count("A later note")) == (1, 1)

    claude.model.will(claude.write("fork.py"), "Forked.")
    fork = claude.ask("Try another way", "--resume", parent, "--fork-session")[-1]["session_id"]
    assert claude.model.shown().count("An early note") == 1
    record = machine.record_of(fork)
    assert "fork.py" in record and "cart" not in record
    assert machine.sql("SELECT session_id, revision FROM memories WHERE kind = 'summary'") == [(parent, 1)]


def test_a_damaged_store_is_told_once_and_holds_nothing(claude, machine):
    (machine.data / "memory.db").write_bytes(b"not a database" * 100)
    terminal = claude.open()
    claude.model.will(claude.write(), "Added the cart.")
    terminal.turn("Add a cart")
    terminal.sees("Added the cart.")
    assert " ".join(terminal.text().split()).count("is damaged") == 1
    assert len(claude.model.requests) == 2


def test_a_long_memory_reaches_the_model_whole(claude, store):
    text = " ".join(f"word{number}" for number in range(7000))
    store.save("Long", f"What: {text}\nWhy: a\nWhere: b")
    claude.model.will(use(f"{TOOL_PREFIX}mem_get_observation", id=1), "Read.")
    claude.ask("Read it")
    assert len(text) > 60_000 and text in claude.model.shown()
