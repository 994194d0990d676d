import pytest

from engram_hooks.text.strings import units
from tests.support.machine import call, note, unfinished


def lead(briefing):
    return briefing.split("\n\n")[1]


def test_nothing_to_tell_is_short_and_after_the_first_time_silent_to_the_user(machine, repo):
    assert "memory is on" in machine.session(repo).start().notice
    reply = machine.session(repo).start()
    assert 0 < len(reply.context) <= 600 and not reply.notice


def test_it_is_the_text_of_mem_context_and_of_the_context_command(machine, repo, session):
    session.summarise(instructions="Never use floats")
    session.call("mem_save", title="Cents", content=note())
    later = machine.session(repo)
    reply = later.start()
    assert reply.context == later.call("mem_context") == machine.json("context", cwd=repo)["text"]
    assert reply.notice == "engram-hooks: unfinished: #1 Add a cart\nNext: Add the totals"
    places = [reply.context.index(text) for text in ("Add a cart", "Add the totals", "Never use floats", "Cents")]
    assert places == sorted(places)


def test_empty_chatty_and_scripted_sessions_do_not_bury_real_work(machine, repo, session):
    session.work("The person's own work")
    for n in range(8):
        machine.session(repo, CLAUDE_CODE_SESSION_ATTENDED="0").work(f"Scripted run {n}", f"s{n}.py")
    chat = machine.session(repo)
    chat.ask("What time is it")
    chat.stop()
    machine.session(repo).start()
    briefing = machine.briefing(repo)
    assert "own work" in lead(briefing) and briefing.count("Scripted run") == 2
    assert "Scripted run 7" in briefing and "What time is it" in briefing


def test_the_same_branch_leads_and_reading_consumes_nothing(machine, repo):
    machine.session(repo).summarise(goal="Work on main", next_steps="Print the receipt")
    machine.git(repo, "checkout", "-qb", "feature")
    machine.session(repo).summarise(goal="Work on feature")
    machine.git(repo, "checkout", "-q", "main")
    first, second = machine.briefing(repo), machine.briefing(repo)
    assert first == second and "Work on main" in lead(first)
    assert "#2 Work on feature (feature, just now" in first


@pytest.mark.parametrize("budget", [1000, 6000, 10_000])
def test_the_budget_drops_whole_lines_and_says_how_to_get_them(machine, repo, session, store, budget):
    many = "\n".join(f"- 😀 item {n} {'word ' * 10}END" for n in range(200))
    session.summarise(next_steps=many, accomplished=many, instructions="Never use floats")
    for n in range(20):
        store.save(f"Note {n}", note(f"Number {n}"))
    machine.configure(f"briefing_budget = {budget}")
    briefing = machine.briefing(repo)
    assert budget * 0.7 < units(briefing) <= budget and briefing.endswith("</engram-memory>")
    assert all(line.endswith("END") for line in briefing.splitlines() if line.startswith("  1."))
    assert "Never use floats" in briefing and "Left out: parts of #1; more notes. mem_get_observation" in briefing


def test_old_notes_age_out_but_are_still_found(machine, repo, store):
    store.save("Ancient walrus", note())
    machine.sql("UPDATE memories SET updated_at = updated_at - 40 * 86400")
    assert "walrus" not in machine.briefing(repo) and store.search("walrus")


def test_compact_briefs_again_and_resume_gives_only_news(machine, repo, store):
    machine.session(repo).summarise(next_steps="From yesterday")
    session = machine.session(repo)
    session.start()
    session.work()
    assert "From yesterday" in session.compact("Halfway").context
    assert session.start("resume").text == ""
    store.save("Fresh news", note())
    resumed = session.start("resume").context
    assert "Fresh news" in resumed and "yesterday" not in resumed


def test_a_bare_record_leads_without_hiding_the_last_next_steps(machine, repo, session):
    session.summarise(instructions="Never use floats")
    machine.session(repo).work("Fix a typo")
    briefing = machine.briefing(repo)
    assert briefing.index("Fix a typo") < briefing.index("Add the totals")


def test_a_question_with_a_failed_grep_is_quoted_and_opens_nothing(machine, repo, session):
    session.summarise()
    chat = machine.session(repo)
    chat.ask("Do we use lodash?")
    chat.use("Bash", {"command": "grep -r lodash"}, failed=True)
    chat.stop()
    assert "Person: Do we use lodash?" in machine.briefing(repo) and unfinished(machine.briefing(repo)) == [1]


def test_the_same_branch_does_not_lead_from_months_ago(machine, repo, session):
    session.summarise(goal="Bump the year", next_steps="None")
    session.end()
    machine.sql("UPDATE sessions SET active_at = active_at - 200 * 86400")
    machine.git(repo, "checkout", "-qb", "feature")
    machine.session(repo).summarise(goal="Just merged", next_steps="None")
    machine.git(repo, "checkout", "-q", "main")
    assert "Just merged" in lead(machine.briefing(repo))


def test_resume_says_how_the_repository_has_changed(machine, repo, session):
    session.work()
    machine.commit(repo, "cart.py", "changed")
    context = session.start("resume").context
    assert "HEAD has moved" in context and "cart.py changed" in context


def test_a_decision_that_reverses_another_names_it(machine, repo):
    call(repo, "mem_save", title="Store sessions in Redis", content=note("Sessions live in Redis"), type="decision")
    call(repo, "mem_save", title="Prices are cents", content=note(), type="decision")
    reply, _ = call(
        repo, "mem_save", title="Keep sessions in Postgres instead", content=note("Redis is gone"), type="decision"
    )
    assert "It resembles #1" in reply and "mem_delete with id 1" in reply
    briefing = machine.briefing(repo)
    assert "Store sessions in Redis (#3 is newer, on the same subject)" in briefing and briefing.count("is newer") == 1
