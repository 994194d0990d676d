"""Finding past work by its date, and reopening it."""

import time
from datetime import datetime
from unittest import mock

import pytest

from engram_hooks import InvalidInput
from engram_hooks.text import periods
from tests.support.machine import call, in_order, note


@pytest.fixture(autouse=True)
def in_madrid(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


def turn(session, when, request, answer, commit=""):
    at = {"timestamp": datetime.fromisoformat(when).astimezone().isoformat()}
    session.ask(request, **at)
    if commit:
        session.bash("git commit -m x", f"[main 1234abc] {commit}", **at)
    session.say(answer, **at)


@pytest.fixture
def week(machine, repo, store):
    long, short = machine.session(repo), machine.session(repo)
    turn(long, "2025-03-03 23:50", "Add a cart", "The cart is in.", commit="Add the cart")
    turn(long, "2025-03-04 00:10", "Now the walrus totals", "The totals add up.", commit="Sum the lines")
    turn(short, "2025-03-06 10:00", "Why is the walrus slow?", "It has no index.")
    machine.cli("backfill")
    with mock.patch("time.time", return_value=datetime(2025, 3, 6, 12).timestamp()):
        store.summarise(goal="Speed", accomplished="Added the index", next_steps="Measure it")
        store.save("Indexes", note("The walrus table needs one"))


def test_a_day_gives_its_sessions_with_that_days_outcome_and_commits(repo, week):
    assert call(repo, "mem_search", since="2025-03-03", until="2025-03-03")[0].splitlines() == [
        "#1 [automatic record, Mon 2025-03-03 23:50] Add a cart",
        "  Last answer: The cart is in.",
        "  Committed: 1234abc Add the cart",
        "That is this project alone. all_projects adds the others, such as those in folders below.",
    ]
    text, _ = call(repo, "mem_search", since="2025-03-04", until="2025-03-06")
    assert in_order(text, "Accomplished: Added the index", "It has no index", "Asked: Now the walrus", "Sum the lines")
    assert "Add the cart" not in text and "other dates" in call(repo, "mem_search", since="2025-03-07")[0]


def test_thanks_is_not_a_days_outcome(repo, session):
    session.work("Add a cart")
    session.work("Fix the VAT rounding", "vat.py", answer="It now rounds once, on the sum.")
    session.ask("thanks")
    session.stop("You're welcome!")
    text, _ = call(repo, "mem_search", since="today", scope="project")
    assert in_order(text, "Asked: Fix the VAT rounding", "It now rounds once", "Edited: cart.py, vat.py")


def test_a_long_list_says_how_to_go_on(repo, week):
    text, _ = call(repo, "mem_search", since="2025-03-01", limit=2)
    rest, _ = call(repo, "mem_search", since="2025-03-01", until=text.rpartition(" ")[2].rstrip("."))
    assert "Add a cart" not in text and rest.startswith("#1 [") and rest.count("\n#") == 0


def test_dates_narrow_a_query_or_list_a_type(store, week):
    assert [(hit.memory.id, hit.turn) for hit in store.search("walrus", until="2025-03-04")] == [(1, 2)]
    assert store.search("walrus totals", until="2025-03-03") == []
    assert {hit.memory.id for hit in store.search("walrus", since="2025-03-05")} == {2, 4}
    assert [hit.memory.title for hit in store.search(since="2025-03-06", type="discovery")] == ["Indexes"]


def test_the_commands_take_a_date_or_an_age(machine, repo, week):
    machine.session(repo).work("Feed the narwhal")
    for flags, titles in {
        ("--until", "2025-03-05"): ["Add a cart"],
        ("--since", "2d"): ["Feed the narwhal"],
        ("--since", "yesterday", "--until", "today"): ["Feed the narwhal"],
    }.items():
        for command in ("sessions", "search"):
            assert [row["title"] for row in machine.json(command, *flags, cwd=repo)] == titles


def test_a_project_that_is_off_is_not_listed(machine, repo, week):
    machine.cli("off", cwd=repo)
    assert "No memories" in call(machine.repository("other"), "mem_search", since="2025-03-01", all_projects=True)[0]


def test_the_day_on_which_the_clocks_change_is_whole():
    day = periods.between("2025-03-30", "2025-03-30", time.time())
    assert day.ended - day.began == 23 * 3600


@pytest.mark.parametrize("bad", ["2025-02-30", "03/04/2025", "last week", "7", "30m", "0000-01-01", "9999-12-31"])
def test_a_bad_date_is_refused_with_the_form(store, bad):
    with pytest.raises(InvalidInput, match=r"until .* is no date\. Give one such as 20"):
        store.search(until=bad)


def test_dates_the_wrong_way_round_and_no_dates_at_all(repo):
    assert "since is the earlier" in call(repo, "mem_search", since="2025-03-04", until="2025-03-03")[0]
    assert "or else since or until" in call(repo, "mem_search")[0]


def test_show_gives_the_command_that_resumes_it_while_its_transcript_exists(machine, repo, session):
    session.work()
    command = f"cd {repo} && claude --resume {session.id}"
    for reference in ("1", session.id[:8]):
        assert machine.cli("show", reference).stdout.endswith(f"To resume this session: {command}\n")
    assert machine.json("show", "1")["resume"] == command
    session.transcript.unlink()
    assert "resume" not in machine.cli("show", "1").stdout
