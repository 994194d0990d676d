"""Closing is cheap, and every close can be undone."""

import pytest

from engram_hooks import InvalidInput, Store
from tests.support.machine import call, unfinished
from tests.work.conftest import STEPS, reasons, steps_of, summarise


@pytest.fixture
def three(repo, rate_limiting):
    summarise(repo, "Pager", "Fix the offset")
    summarise(repo, "Dark mode", "Swap the logo")


def open_ids(repo):
    return [thread.id for thread in Store(repo).next()]


def test_closing_and_undoing_change_no_text_or_date(machine, repo, rate_limiting, brief):
    before, rows = brief(), machine.sql("SELECT * FROM memories")
    assert "Still open: 1.1 Add" in call(repo, "mem_done", id="#1.2")[0] and "buckets" not in brief()
    assert "is closed" in call(repo, "mem_done", id=1)[0] and "Retry-After" not in brief()
    assert Store(repo).next(all=True) == []
    machine.cli("done", "1", "--undo", cwd=repo)
    assert machine.json("done", "#1.2", "--undo", cwd=repo)["state"] == "open"
    assert brief() == before and machine.sql("SELECT * FROM memories") == rows
    assert "The open steps are: 1.1 Add the" in machine.cli("done", "1.9", cwd=repo, status=1).stderr


def test_the_persons_own_none_closes_a_thread_and_nothing_else(machine, repo, session, brief):
    session.summarise()
    summarise(repo, "Later work", "Paint the walrus")
    rows = machine.sql("SELECT * FROM memories"), machine.sql("SELECT active_at FROM sessions")
    assert (
        "Closed #1 Add a cart"
        in machine.cli("summary", "--session", session.id, "--next-steps", "None", cwd=repo).stdout
    )
    assert rows == (machine.sql("SELECT * FROM memories"), machine.sql("SELECT active_at FROM sessions"))
    assert unfinished(brief())[0] == 2 and "totals" not in brief()


def test_an_older_export_does_not_close_a_reopened_thread(machine, repo, rate_limiting, store):
    store.done(1)
    machine.cli("export", "--all", path := machine.root / "all.json")
    store.done(1, undo=True)
    machine.cli("import", path)
    assert len(store.next()) == 1


def test_several_at_once_and_an_unknown_id_costs_only_itself(machine, repo, three):
    reply, failed = call(repo, "mem_done", ids=[2, 99, "#1.2"])
    assert not failed and "no memory #99" in reply and open_ids(repo) == [3, 1]
    done = machine.cli("done", "3", "x", "1", cwd=repo, status=1)
    assert "named by its #id" in done.stderr and open_ids(repo) == []
    assert [thread["id"] for thread in machine.json("done", "2", "3", "--undo", cwd=repo)] == [2, 3]
    assert call(repo, "mem_done", ids=[99])[1] and "Give ids" in call(repo, "mem_done")[0]


def test_what_a_summary_closes_stays_closed_through_its_edits_and_goes_with_it(repo, three, session, store):
    reply = session.summarise(goal="Tidying", next_steps="None", closes=[2, "1.3", 99])
    assert "Closed: #2 Pager; #1.3 Document the quota settings." in reply and "In closes: There is no memory" in reply
    session.summarise(goal="Tidying up", next_steps="None")
    assert open_ids(repo) == [3, 1]
    store.delete(4)
    assert open_ids(repo) == [3, 2, 1] and len(steps_of(repo)[2]) == 3
    store.restore(4)
    store.update(4, title="Edited")
    assert store.done(2, undo=True).state == "open"


def test_a_close_outlasts_an_edit_of_the_summary_and_can_still_be_undone(repo, rate_limiting, store):
    store.done(1, 2)
    store.update(1, content=f"## Goal\nLimits\n## Accomplished\nx\n## Next Steps\n- Ship\n{STEPS}")
    assert steps_of(repo) == [["1. Add the Retry-After header", "3. Document the quota settings", "4. Ship"]]
    store.done(1)
    store.update(1, title="Renamed")
    assert steps_of(repo) == []
    store.done(1, 2, undo=True)
    assert len(steps_of(repo)[0]) == 4


def test_an_earlier_number_closes_its_step_unless_that_was_reworded(repo, rate_limiting, store):
    summarise(repo, "Part two", "Document the quota settings\nFinish the migration", continues=1)
    with pytest.raises(InvalidInput, match=r"nothing was changed.* 2.1 Document the quota settings; 2.2 Finish the"):
        store.done(1, 2)
    store.done(1, 3)
    assert steps_of(repo) == [["2. Finish the migration"]]


def test_undo_brings_back_the_last_step_and_a_list_that_none_replaced(repo, store):
    summarise(repo, "Pager", "Fix the offset\nShip")
    assert [store.done(1, number).state for number in (2, 1)] == ["open", "done"]
    store.done(1, undo=True)
    assert steps_of(repo) == [["1. Fix the offset"]]
    summarise(repo, "Pager", continues=1)
    store.done(2, undo=True)
    store.update(1, title="Paging")
    assert steps_of(repo) == [["1. Fix the offset"]] and store.next()[0].title == "Paging"
    with pytest.raises(InvalidInput, match="nothing to open again"):
        store.done(summarise(repo, "A chore").memory.id, undo=True)


def test_closed_edits_stay_closed_until_the_session_makes_more(repo, session, store):
    session.work()
    store.done(1)
    session.ask("Thanks")
    session.stop()
    assert reasons(repo) == []
    session.work(name="tax.py")
    assert reasons(repo) == ["uncommitted changes"]


def test_the_model_has_the_tool_at_hand_and_is_told_when_to_use_it(machine, repo):
    server = machine.server(repo)
    [tool] = [each for each in server.request("tools/list")["result"]["tools"] if each["name"] == "mem_done"]
    instructions = server.request("initialize", protocolVersion="2025-11-25")["result"]["instructions"]
    assert tool["_meta"]["anthropic/alwaysLoad"] and "mem_done is for what the user calls off" in instructions


def test_tidy_gives_the_model_every_thread_with_its_files(machine, repo, three, session):
    session.work()
    [message] = machine.server(repo).request("prompts/get", name="tidy")["result"]["messages"]
    for part in ("against the repository", "#2 Pager", ".1 Swap the logo", "Not committed: cart.py"):
        assert part in message["content"]["text"]


def test_the_mornings_view_has_every_project_that_is_on(machine, repo, rate_limiting):
    blog, secret = machine.repository("blog"), machine.repository("secret")
    machine.session(blog).work("Write a post", "post.md")
    summarise(secret, "Walrus", "Feed it")
    machine.cli("off", cwd=secret)
    listed = machine.json("next", "--all-projects", cwd=secret)
    assert [(each["project"], each["files"]) for each in listed] == [("blog", ["post.md"]), ("shop", [])]
    assert "shop\n  #1 Rate limiting" in machine.cli("next", "--all-projects").stdout


def test_export_and_import_carry_the_threads_unchanged(machine, repo, three, store):
    summarise(
        repo, "Limits again", "Migrate the table\nLoad test it", continues=[1], closes=[3], instructions="No regex"
    )
    crashed = machine.session(repo)
    crashed.start()
    crashed.ask("continue")
    crashed.edit()
    other = Store(repo, home=machine.root / "other")

    def carry_over():
        machine.cli("export", "--all", path := machine.root / "all.json")
        machine.cli("import", path, env={"ENGRAM_HOOKS_HOME": str(machine.root / "other")})

    carry_over()
    assert other.next(all=True) == store.next(all=True) and other.context() == store.context()
    store.done(4, 1)
    other.done(2)
    carry_over()
    assert [step.text for thread in other.next() for step in thread.steps] == ["Load test it"]


def test_reading_a_summary_says_what_has_been_closed_since(machine, store, rate_limiting):
    store.done(1, 2)
    assert "Since closed: 1.2 Migrate the buckets table" in machine.cli("show", 1).stdout
    store.done(1)
    assert store.came_after(1) == "This work has since been closed."


def test_a_step_that_the_person_closed_meanwhile_is_not_listed_again_unawares(machine, repo, store, rate_limiting):
    session = machine.session(repo)
    session.start()
    store.done(1, 1)
    assert "closed meanwhile" in session.summarise(next_steps="Add the Retry-After header\nShip", continues=[1])
    assert steps_of(repo) == [["2. Ship"]]
