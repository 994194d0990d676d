import time

import pytest

from engram_hooks import Store
from tests.support.machine import in_order
from tests.view.pages import settle, titles

pytestmark = pytest.mark.browser


def open_every_fold(page, selector):
    while page.locator(f"{selector} details:not([open])").count():
        page.locator(f"{selector} details:not([open]) > summary").first.press("Enter")
        settle(page)


def test_it_opens_on_where_the_work_was_left(machine, repo, session, page, show):
    session.ask("Rename the keys")
    machine.add_typed_rule(session, "From now on never push to main")
    session.edit()
    session.bash("pytest -q", "FAILED test_cfg.py::test_keys - KeyError\n1 failed in 0.1s", failed=True)
    session.ask("[Request interrupted by user]")
    for number in range(7):
        chat = machine.session(repo)
        chat.ask(f"What is question {number}?")
        chat.stop()
    show()
    assert all(
        part in page.inner_text("#threads")
        for part in ("Rename the keys", "Interrupted here by the person", "KeyError")
    )
    assert page.inner_text("#threads").count("KeyError") == 1
    assert "never push to main" in page.inner_text("#rules") and session.id[:8] in page.inner_text("#threads")
    assert all(page.locator(f"#{name} .card").bounding_box()["y"] < 200 for name in ("threads", "rules"))


def test_each_sessions_steps_show_as_they_stand_now(repo, page, show):
    Store(repo).summarise(goal="Cart", accomplished="Some", next_steps="- Add the totals\n- Print receipts")
    Store(repo).summarise(goal="Cart", accomplished="Added the totals", next_steps="Print receipts\nMail", continues=1)
    Store(repo).done(2, 2)
    Store(repo).summarise(goal="Typo", accomplished="Fixed", next_steps="None")
    show()
    assert page.locator("#sessions .done .text").all_inner_texts() == ["Mail"]
    assert page.locator("#sessions .set-aside .text").all_inner_texts() == ["Add the totals", "Print receipts"]
    assert page.locator("#sessions .open .text").all_inner_texts() == ["Print receipts"]


def test_what_was_said_and_printed_stays_as_it_was_and_a_summary_hides_no_failure(session, page, show):
    answer = "Two things:\n- 10**-3 and a**b\n- handlers[type](event.data)\n\n```py\nif x:\n    __y__\n```"
    session.ask("Add a cart")
    session.edit()
    session.bash("pytest -q", "FAILED test_a.py::test_b - *args* is [1](a.py)\n1 failed in 0.1s", failed=True)
    session.summarise()
    session.stop(answer)
    show()
    assert "*args* is [1](a.py)" in page.inner_text("#threads .failure") and "cart.py" in page.inner_text("#threads")
    open_every_fold(page, "#sessions")
    turn = page.locator("#sessions .inside .turn").inner_text()
    assert "Two things:\n- 10**-3 and a**b\n- handlers[type](event.data)\nif x:\n    __y__" in turn
    assert turn.count("Two things") == 1 and "*args* is [1](a.py)" in turn


def test_a_list_has_what_the_briefing_tells_of_it(machine, repo, session, brief, page, show):
    session.work()
    session.edit("tax.py")
    session.summarise(instructions="No redis", discoveries="The proxy strips headers", continues=[])
    [first] = machine.json("next", cwd=repo)
    session.summarise(next_steps="- Add the header\n- Migrate the table", continues=[first["id"]])
    session.stop()
    session.end()
    later = f"{int(time.time()) + 5} +0000"  # git counts in whole seconds
    machine.environment |= {"GIT_AUTHOR_DATE": later, "GIT_COMMITTER_DATE": later}
    machine.commit(repo, "cart.py", "typo")
    [thread] = machine.json("next", cwd=repo)
    show()
    shown, briefing = " ".join(page.inner_text("#threads").split()), brief()
    for part in (
        f"{thread['id']}.2 Migrate the table",
        "Constraints, as of then",
        "No redis",
        "The proxy strips headers",
        "Uncommitted: tax.py",
        'Committed to its files since: "Change cart.py"',
    ):
        assert part in briefing and part in shown


def test_a_session_is_its_turns_with_what_happened_in_each(session, page, show):
    session.ask("Add a cart")
    session.bash("pytest -q", "FAILED test_a.py::test_b - KeyError\n1 failed in 0.1s", failed=True)
    session.use("AskUserQuestion", {}, 'Your questions have been answered: "Which queue?"="The fast one". ')
    session.edit()
    session.shell("git add -A && git commit -m 'Add the cart'")
    session.stop("The cart is in.")
    session.ask("Now the tax")
    session.use("ExitPlanMode", {"plan": "# Tax by country\nLook the rate up."})
    session.ask("[Request interrupted by user]")
    session.ask("Rounding first")
    session.bash("ls")
    session.ask("And refunds")
    session.say("Refunds have a copy of the loop.")
    session.edit("refunds.py")
    show()
    page.click("#threads >> text=session " + session.id[:8])
    page.wait_for_selector("#sessions .linked .turn")
    assert "1 command, 1 failed check" in page.inner_text("#sessions") and "KeyError" not in page.inner_text(
        "#sessions"
    )
    open_every_fold(page, "#sessions")
    first, second, third, fourth = page.locator("#sessions .turn").all_inner_texts()
    happened = ("ran pytest -q", "KeyError", "Which queue?", "The fast one", "edited cart.py", "committed")
    assert in_order(first, "Person", "Add a cart", *happened, "The cart is in.") and "Cut off" not in first
    assert in_order(second, "Now the tax", "Look the rate up.", "Interrupted here by the person.")
    assert in_order(third, "Rounding first", "ran ls", "No closing answer before the next request.")
    assert in_order(fourth, "And refunds", "a copy of the loop", "edited refunds.py", "Cut off here, in mid-turn.")
    assert fourth.count("edited refunds.py") == 1 and page.locator("#threads .turn").all_inner_texts() == [fourth]


def test_only_the_last_session_is_quoted_on_its_card(machine, repo, page, show):
    for question in ("Why does the upload time out?", "Where is the tax computed?"):
        chat = machine.session(repo)
        chat.start()
        chat.ask(question)
        chat.stop(f"About this: {question}")
        chat.end()
    show()
    shown = page.inner_text("#sessions")
    assert "About this: Where is the tax" in shown and "About this: Why does" not in shown


def test_a_long_answer_keeps_both_ends_in_view(session, page, show):
    middle = "\n\n".join(f"Paragraph {number}. " + "Many words. " * 20 for number in range(12))
    session.work(answer=f"It is done.\n\n{middle}\n\nShall I deploy it?")
    show()
    shown = page.inner_text("#threads")
    assert in_order(shown, "It is done.", "more characters", "Shall I deploy it?") and "Paragraph 8" not in shown
    open_every_fold(page, "#threads")
    assert in_order(page.inner_text("#threads"), *(f"Paragraph {number}." for number in range(12)), "Shall I")


def test_work_that_is_set_aside_is_listed_apart(machine, repo, session, page, show):
    session.ask("Plan the tax")
    session.use("ExitPlanMode", {"plan": "# Tax by country"})
    session.stop()
    for number in range(3):
        later = machine.session(repo)
        later.start()
        later.ask(f"Chore {number}")
        later.edit(f"{number}.py")
        later.shell("git add -A && git commit -m Chore")
        later.stop()
    show()
    assert (titles(page, "threads"), titles(page, "aside")) == ([], ["Plan the tax"])
    assert "3 later sessions have edited files" in page.inner_text("#aside")
