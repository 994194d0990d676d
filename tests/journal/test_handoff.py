import shutil

from engram_hooks import Store
from engram_hooks.config import load
from engram_hooks.journal import catch_up, checkpoint
from engram_hooks.store.connection import connect
from tests.support.machine import in_order, note


def test_the_record_has_what_it_takes_to_carry_on(machine, repo, session):
    session.ask("Build the checkout")
    session.use("ExitPlanMode", {"plan": "## Plan\nCart first, then tax."})
    for number, subject in enumerate(["Write the cart", "Write the tax"], 1):
        session.use("TaskCreate", {"subject": subject}, f"Task #{number} created")
    session.edit("src/cart.py")
    session.edit("refused.py", failed=True)
    session.edit("helper.py", to=session.transcript.with_suffix("") / "subagents/agent-a1.jsonl")
    session.ask("The subagent's orders", isSidechain=True)
    session.use("TaskUpdate", {"taskId": "1", "status": "completed"})
    session.use("Bash", {"command": "git commit -m x"}, "[main 1a2b3c4] Add the cart")
    session.ask("Now run the tests")
    session.use("Bash", {"command": "pytest"}, "1 failed: test_tax", failed=True)
    session.say("The tax test fails.")
    session.hold()
    session.say("A reply to the hook.")
    briefing = machine.briefing(repo)
    for part in (
        "Build the checkout",
        "Now run the tests",
        "src/cart.py",
        "helper.py",
        "1a2b3c4 Add the cart",
        "pytest FAILED",
        "1 failed: test_tax",
        "Plan that the person accepted: Cart first",
        "The tax test fails.",
        "Tasks that were open then: Write the tax\n",
    ):
        assert part in briefing
    for part in (
        "edited refused.py",
        "refused.py,",
        "Write the cart",
        "reply to the hook",
        "orders\n",
    ):
        assert part not in briefing


def test_a_summary_takes_its_place_among_the_turns(machine, repo, session):
    session.work("The first job", "before.py")
    session.summarise()
    session.work("The second job", "after.py")
    briefing = machine.briefing(repo)
    assert in_order(briefing, "first job", "Summary #2: Add a cart", "second job", "Open work", "Add the totals")
    assert [thread.files for thread in Store(repo).next()] == [["after.py"], ["before.py"]]


def test_remembered_text_is_never_remembered_again(machine, repo, session):
    session.summarise(next_steps="Paint the walrus")
    for round in range(10):
        later = machine.session(repo)
        briefing = later.start().context
        later.record("attachment", attachment={"type": "hook_additional_context", "content": [briefing]})
        later.ask(f"<system-reminder>{briefing}</system-reminder>Round {round}")
        assert "walrus" in later.call("mem_search", query="paint")
        later.compact(f"Round {round}. {briefing}")
        later.stop()
    assert machine.sql("SELECT kind FROM memories WHERE sections LIKE '%walrus%'") == [("summary",)]


def test_a_compaction_is_stored_once_and_leads_only_when_confirmed(machine, repo, session):
    text = "1. Primary Request and Intent:\n   Build it.\n\n7. Pending Tasks:\n   - Feed the narwhal"
    session.summarise()
    session.compact("A subagent's own summary", confirm=False)
    assert "subagent's own" not in machine.briefing(repo)
    session.compact(text)
    assert "saved (compaction summary)" in session.call("mem_session_summary", content=text)
    briefing = machine.briefing(repo)
    assert "Feed the narwhal" in briefing
    assert machine.sql("SELECT kind, revision FROM memories WHERE kind != 'automatic'") == [
        ("summary", 1),
        ("compaction", 1),
        ("compaction", 1),
    ]
    session.summarise(next_steps="Newer still")
    assert "narwhal" not in machine.briefing(repo)


def test_a_missing_shorter_or_replaced_transcript_loses_and_repeats_nothing(machine, session):
    session.work("First job", "one.py")
    early = session.transcript.read_bytes()
    session.work("Second job", "two.py")
    session.transcript.unlink()
    assert session.hook("pre-compact").text.count("\n") == 1
    session.transcript.write_bytes(b'{"type":"mode"}\n' + early)
    session.work("Third job", "three.py")
    assert all(name in machine.record_of(session.id) for name in ("one.py", "two.py", "three.py"))
    assert "prompts 3, tool calls 3, edits 3" in machine.json("log")[-1]["outcome"]


def test_a_fork_counts_only_its_own_work(machine, repo, session):
    session.work("The parent's job")
    session.summarise()
    fork = machine.session(repo)
    shutil.copy(session.transcript, fork.transcript)
    assert fork.start("fork").text == ""
    fork.ask("Just a question")
    assert not fork.stop().held
    assert "parent" not in machine.record_of(fork.id)
    fork.summarise(goal="The fork's goal")
    assert machine.sql("SELECT title FROM memories WHERE kind = 'summary'") == [("Add a cart",), ("The fork's goal",)]


def test_catching_up_is_newest_first_and_carries_on_at_the_next_event(machine, repo, monkeypatch):
    older, newer, current = (machine.session(repo) for _ in range(3))
    for each in (older, newer, current):
        each.start()
    for each in (older, newer):
        each.ask("Unread work")
    clock = iter([0, 0, 0, 9, 9, 9])
    with connect(load()) as db, monkeypatch.context() as patch:
        patch.setattr(checkpoint.time, "monotonic", lambda: next(clock))
        assert not catch_up.on_project(db, 1, seconds=1, besides=current.id)
    assert machine.record_of(newer.id) and not machine.record_of(older.id)
    machine.sql("UPDATE sessions SET behind = 1 WHERE id = ?", current.id)
    current.prompt("yes")
    assert machine.record_of(older.id)


def test_backfill_twice_is_once_and_skips_excluded_projects(machine, repo):
    private = machine.repository("private")
    machine.cli("off", cwd=private)
    machine.session(private).ask("Confidential")
    old = machine.session(repo)
    old.ask("Old work")
    old.edit("sibling.py", to=old.transcript.with_name("agent-1.jsonl"), sessionId=old.id, isSidechain=True)
    assert "1 read" in machine.cli("backfill").stdout
    rows = machine.sql("SELECT * FROM memories")
    assert "1 already known" in machine.cli("backfill").stdout
    assert machine.sql("SELECT * FROM memories") == rows and len(rows) == 1
    assert "sibling.py" in machine.briefing(repo)


def test_what_is_said_while_a_project_is_off_is_not_read_later(machine, repo, session):
    session.work("Public work")
    machine.cli("off", cwd=repo)
    assert session.work("Confidential work").text == machine.session(repo).start().text == ""
    assert "Memory is off" in session.call("mem_save", title="T", content=note())
    machine.cli("on", cwd=repo)
    session.work("Public again")
    assert "Public again" in machine.briefing(repo) and machine.files_holding("Confidential") == []


def test_work_after_a_deleted_record_starts_a_new_one(machine, repo, session, store):
    session.work("First job")
    store.delete(1)
    session.work("Second job")
    briefing = machine.briefing(repo)
    assert "Second job" in briefing and "First job" not in briefing


def test_a_forgotten_record_stays_forgotten_in_another_store(machine, session):
    session.work("Paint the walrus")
    machine.cli("forget", "1", "--yes")
    machine.cli("export", "--all", export := machine.root / "all.json")
    shutil.rmtree(machine.data)
    machine.cli("import", export)
    machine.cli("backfill")
    assert machine.files_holding("walrus") == []
