"""The briefing quotes the last session, and concludes nothing."""

import os
import re

import pytest

from engram_hooks.text.strings import units
from tests.support.machine import in_order, note, unfinished

FILLER = "The middle goes on about the details of the change. "


def talk(machine, folder, request, answer="An answer.", **environment):
    session = machine.session(folder, **environment)
    session.ask(request)
    session.stop(answer)
    return session


def test_the_answer_is_quoted_and_the_commands_before_it_are_not(session, brief):
    session.ask("Fix the upload")
    for number in range(3):
        session.bash(f"git status && git log --stat {'--verbose ' * 40}{number}")
    session.stop("It is not fixed. Shall I raise the timeout?")
    assert "Person: Fix the upload\nModel: It is not fixed. Shall I raise the timeout?\n" in brief()
    assert "git status" not in brief()


def test_a_long_answer_keeps_both_ends_and_says_where_the_rest_is(session, brief):
    session.ask("Why is it slow?")
    session.stop(f"The index is missing. {FILLER * 100}Shall I add it?")
    assert in_order(brief(), "Model: The index is missing.", "…", "Shall I add it?\n", "Left out: parts of #1")
    assert len(brief()) < 2000


def test_commit_it_comes_with_the_real_request_and_its_answer(session, brief):
    session.work("Hello")
    session.work("Round the totals once", answer="They round on the sum now, though refunds do not.")
    session.ask("commit it")
    session.shell("git add . && git commit -m Rounding")
    session.stop("Committed.")
    assert in_order(brief(), "Round the totals once", "though refunds do not", "Person: commit it", " Rounding")


def test_older_turns_are_shorter_and_the_gap_is_marked(session, brief):
    for number in range(1, 31):
        session.ask(f"Request number {number}")
        session.say(f"Answer {number} opens. {FILLER * 40}")
    lengths = [len(line) for line in brief().splitlines() if line.startswith("Model:")]
    assert lengths == sorted(lengths) and len(lengths) >= 2 and len(brief()) < 3200
    assert re.search(r"Person: Request number 1\n\[2\d turns left out\]\nPerson: Request number 2\d\n", brief())


@pytest.mark.parametrize("budget", [1000, 2000])
def test_a_small_budget_keeps_the_newest_words(machine, session, brief, budget):
    for number in range(1, 9):
        session.ask(f"Request number {number}. {FILLER * 20}")
        session.say(f"Answer {number} opens. {FILLER * 40}")
    machine.configure(f"briefing_budget = {budget}")
    assert units(brief()) <= budget and in_order(brief(), "Request number 8", "Answer 8 opens")


def test_each_of_five_earlier_sessions_gets_a_dated_line(machine, repo, brief):
    for number in range(1, 8):
        talk(machine, repo, f"Question about part {number}")
    lines = brief().partition("Earlier sessions:\n")[2].partition("\n\n")[0].splitlines()
    assert [re.sub(r" \w{3} \d\d? \w{3}:", " DATE:", line) for line in lines] == [
        f"#{number} DATE: Question about part {number}" for number in (6, 5, 4, 3, 2)
    ]
    assert "Last session: #7 " in brief()


@pytest.mark.parametrize("greeting", ["hi", "Good morning, how are you?", "Hola, ¿qué tal?"])
def test_a_session_of_greetings_is_passed_by(machine, repo, brief, greeting):
    talk(machine, repo, "Why does the upload time out?")
    talk(machine, repo, greeting, "Hello! What shall we do?")
    assert "Last session: #1 " in brief() and "Hello" not in brief() and "Earlier" not in brief()


def test_a_few_plain_words_are_no_greeting(machine, repo, brief):
    talk(machine, repo, "now try B", "Tried it, slower.")
    assert "Model: Tried it, slower." in brief()


def test_small_turns_do_not_shorten_the_last_real_one(session, brief):
    session.work("Round the totals", answer=f"{FILLER * 4}Refunds are still wrong. {FILLER * 4}")
    for request in ("commit it", "push", "thanks"):
        session.ask(request)
        session.stop("Done.")
    assert "Refunds are still wrong." in brief()


def test_a_compaction_in_spanish_has_its_pending_tasks(session, brief):
    session.work()
    session.compact(
        f"1. Solicitud principal e intención:\n {FILLER * 40}\n\n7. Tareas pendientes:\n - Imprimir el recibo"
    )
    assert "Pending tasks: Imprimir el recibo" in brief()


def test_a_quick_question_does_not_hide_a_crash(machine, repo, session, brief):
    session.ask("Move the sessions to Redis")
    session.edit("store.py")
    talk(machine, repo, "Which port does Redis use?", "6379.")
    assert in_order(brief(), "Person: Move the sessions", "Cut off here", "Last session", "Model: 6379.")
    assert len(unfinished(brief())) == 1


def test_the_last_session_is_this_work_trees_and_attended_and_not_running(machine, repo, brief):
    machine.git(repo, "worktree", "add", "-q", other := machine.root / "other")
    talk(machine, repo, "Here, by a person")
    talk(machine, other, "In the other tree")
    talk(machine, repo, "By a script", CLAUDE_CODE_SESSION_ATTENDED="0")
    talk(machine, repo, "Still running", CLAUDE_PID=str(os.getpid()))
    assert re.findall("Person: (.*)", brief()) == ["Here, by a person"]
    machine.git(repo, "worktree", "add", "-q", third := machine.root / "third")
    assert re.findall("Person: (.*)", machine.briefing(third)) == ["In the other tree"]


def test_a_compactions_pending_tasks_outlast_a_goodbye_and_stand_for_the_turns_before(session, brief):
    session.work("Build the checkout")
    session.work("Paint the walrus")
    session.compact(
        "1. Primary Request and Intent:\n   A checkout.\n\n7. Pending Tasks:\n - Print the receipt\n - Add tax"
    )
    session.ask("thanks, tomorrow")
    session.stop("See you.")
    assert in_order(brief(), "Build the checkout", "Pending tasks: Print the receipt; Add tax", "thanks, tomorrow")
    assert "walrus" not in brief()


@pytest.mark.parametrize("by_another", [False, True])
def test_a_note_that_was_updated_in_a_rewound_turn_has_its_earlier_text(
    machine, repo, store, session, brief, by_another
):
    first = machine.session(repo) if by_another else session
    first.ask("Choose a database", parentUuid="p")
    id = int(first.call("mem_save", title="We use Postgres", content=note("Postgres"), topic_key="db").split()[0][1:])
    session.ask("Move to MongoDB", parentUuid="q")
    session.call("mem_save", title="We use MongoDB", content=note("MongoDB"), topic_key="db")
    session.stop()
    session.ask("Add an index", parentUuid="q")
    assert "We use Postgres" in brief() and "Mongo" not in brief()
    assert "Postgres" in store.get(id).content and store.search("Mongo") == []


@pytest.mark.parametrize("is_new", [False, True])
def test_a_rewind_of_the_only_edit_and_then_an_exit(machine, repo, session, brief, is_new):
    name = "mongo.py" if is_new else "README.md"
    session.prompt("Move to MongoDB")
    session.edit(name)
    session.summarise(goal="Move to MongoDB", accomplished="Moved", next_steps="None")
    session.stop()
    assert "No longer" not in brief()
    machine.git(repo, *(["clean", "-fq"] if is_new else ["restore", name]))
    session.end()
    assert f"No longer as it left them, and in no commit: {name}\n" in brief()


def test_a_summary_that_was_continued_is_only_named(machine, repo, store, session, brief):
    session.work()
    session.summarise(instructions="No redis")
    machine.git(repo, "worktree", "add", "-q", other := machine.root / "other")
    machine.session(other).summarise(instructions="Redis is fine", continues=[2])
    assert "Summary #2: Add a cart (since continued by #3)" in brief() and "No redis" not in brief()


def test_an_earlier_session_names_its_uncommitted_files_and_its_branch_as_it_is_called_now(machine, repo, brief):
    machine.git(repo, "switch", "-qc", "cart")
    session = machine.session(repo)
    session.work("Add a cart")
    session.summarise(next_steps="None")
    machine.git(repo, "branch", "-m", "basket")
    machine.git(repo, "switch", "-q", "main")
    for number in range(3):
        machine.session(repo).work(f"Add part {number}", f"part{number}.py")
    assert "(basket, uncommitted: cart.py)" in brief().partition("Earlier sessions:\n")[2]


def test_a_turn_is_still_under_way_when_its_own_session_is_compacted(session):
    session.ask("Add a cart")
    session.edit()
    session.compact("1. Primary Request and Intent:\n Add a cart")
    assert "That turn is still under way." in session.start("compact").context


def test_a_failed_check_keeps_its_spacing(session, brief):
    session.work()
    session.bash("pytest", "FAILED test_cart.py::test_total - assert 'a  b' == 'a b'\n1 failed", failed=True)
    assert "assert 'a  b' == 'a b'" in brief()
