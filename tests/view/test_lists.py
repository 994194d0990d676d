import re

import pytest

from engram_hooks import Store
from engram_hooks.config import load
from engram_hooks.store import memories
from engram_hooks.store.connection import connect
from tests.support.machine import note
from tests.view.pages import HOSTILE, titles, type_filter

pytestmark = pytest.mark.browser


def test_it_shows_filters_and_asks_for_nothing(written, page):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)
    page.goto(address := written().as_uri())
    assert all(part in page.inner_text("#sessions") for part in ("shop", "main", "exited", "Add the totals"))
    assert HOSTILE in page.inner_text("#notes") and "README.md changed" in page.inner_text("#notes")
    page.click("text=Revision 1")
    page.wait_for_selector("text=First draft")
    page.fill("#filter", "CONFIGURACION")
    assert [page.inner_text(f"#{name} .count") for name in ("sessions", "notes")] == ["0 of 1", "1"]
    assert (requests, errors, page.title()) == ([address], [], "engram-hooks")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    page.reload()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_ten_thousand_memories_are_drawn_a_page_at_a_time(written, page):
    with connect(load()) as db, db.write():
        for n in range(10_000):
            memories.add(db, 1, "note", f"Note n{n}x", note("words " * 80), type="decision")
    page.goto(written().as_uri())
    assert page.locator("#notes .card").count() == 50
    page.click("#notes .more")
    assert page.locator("#notes .card").count() == 100
    assert page.locator("#notes .card").nth(50).evaluate("card => card.contains(document.activeElement)")
    page.fill("#filter", "n17x")
    assert page.locator("#notes h3").all_inner_texts() == ["Note n17x"]


def test_an_empty_page_points_to_backfill(page, show):
    show()
    assert "engram-hook backfill" in page.inner_text("#hint")


def test_its_commands_work_anywhere_and_each_rule_is_shown_once_as_it_stands(machine, repo, store, page, show):
    Store(machine.repository("blog")).save("Brief", note("Answer briefly"), type="preference", scope="personal")
    for indent in ("spaces", "tabs"):
        store.save("Indent", note(f"Indent with {indent}"), type="preference", topic_key="indent")
    store.summarise(goal="Cart", accomplished="Some", next_steps="More")
    machine.cli("projects", "rename", "shop", "it's $(shop)")
    show()
    page.select_option("#project", "")
    assert page.inner_text("main").count("Answer briefly") == 1 and "Revision 1, written" in page.inner_text("#rules")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    for name in ("threads", "rules"):
        page.click(f"#{name} >> text=Copy")
        page.wait_for_selector(f"#{name} >> text=Copied")
        assert machine.run(["sh", "-c", page.evaluate("navigator.clipboard.readText()")]).returncode == 0
    show()
    assert titles(page, "threads") == [] and "tabs" not in page.inner_text("#rules")
    assert all(part in page.inner_text("#former") for part in ("tabs", "not in force: withdrawn", "--undo"))


def test_it_agrees_with_next_and_each_count_with_its_list(machine, repo, store, page, show):
    folders = [machine.repository(name) for name in ("blog", "secret", "wiki")]
    for number, folder in enumerate([repo, *folders, repo]):
        Store(folder).summarise(goal=f"Walrus {'abcde'[number] * 5}", accomplished="Some", next_steps=f"Do {number}")
    store.save("Walrus", note("Walrus"), type="preference", scope="personal")
    machine.cli("off", cwd=folders[1])
    show()
    page.select_option("#project", "")
    assert titles(page, "threads") == [each["title"] for each in machine.json("next", "--all-projects", cwd=repo)]
    for name in ("threads", "rules", "sessions", "notes"):
        count = str(page.locator(f"#{name} .card").count())
        assert page.inner_text(f"#{name} .count") == page.get_attribute(f"nav [value={name}]", "data-count") == count
    page.select_option("#project", "shop")
    page.fill("#filter", "walrus")
    page.click("#hint >> text=blog (3)")
    assert page.locator(".card").count() == 3


def test_in_a_narrow_window_notes_are_one_tap_away(written, page):
    page.set_viewport_size({"width": 375, "height": 667})
    page.goto(written().as_uri())
    page.click("nav >> text=Notes")
    assert page.locator("#notes .card").bounding_box()["y"] < 300
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_revision_has_the_day_on_which_it_was_written(machine, store, page, show):
    store.save("Indent", note("Spaces"), topic_key="indent")
    machine.sql("UPDATE memories SET updated_at = 1592222400")  # the middle of June 2020
    store.save("Indent", note("Tabs"), topic_key="indent")
    show()
    assert re.match(r"Revision 1, written Jun 1\d, 2020", page.inner_text("#notes summary"))
    facts = page.inner_text("#notes .facts")
    assert "written" in facts and "2020" not in facts


def test_the_page_of_one_project_offers_no_other(machine, store, page, show):
    store.save("Brief", note("Answer briefly"), type="preference", scope="personal")
    store.save("Editor", note("Vim is the editor"), scope="personal")
    store.summarise(goal="Cart", accomplished="Some", next_steps="More")
    Store(machine.repository("blog")).summarise(goal="Feed", accomplished="Some", next_steps="More")
    show("--project", "blog")
    assert page.locator("#project option").all_inner_texts() == ["blog"]
    assert (titles(page, "threads"), titles(page, "notes")) == (["Feed"], ["Editor"])
    assert "Answer briefly" in page.inner_text("#rules") and "shop" not in page.inner_text("main")
    assert machine.run(["sh", "-c", page.inner_text("#rules .command code")]).returncode == 0
    show("--project", "blog")
    assert "Answer briefly" in page.inner_text("#former")


def test_a_renamed_branch_goes_by_its_new_name_everywhere(machine, repo, page, show):
    machine.git(repo, "switch", "-qc", "first-name")
    machine.commit(repo, "tax.py", "1")
    for goal, steps in (("Typo", "None"), ("Cart", "Add the totals")):
        session = machine.session(repo)
        session.start()
        session.ask(goal)
        session.summarise(goal=goal, next_steps=steps, continues=[])
        session.stop()
    machine.git(repo, "branch", "-m", "second-name")
    machine.git(repo, "branch", "-m", "checkout")
    show()
    assert page.locator("#branch option").all_inner_texts() == ["All branches", "checkout"]
    page.press("#branch", "ArrowDown")
    assert (titles(page, "threads"), titles(page, "sessions")) == (["Cart"], ["Cart", "Typo"])
    type_filter(page, "checkout")
    assert (titles(page, "threads"), titles(page, "sessions")) == (["Cart"], ["Cart", "Typo"])
    assert "first-name" not in page.inner_text("main")


def test_the_branch_of_a_list_is_offered_after_its_session_has_moved_on(machine, repo, session, page, show):
    machine.git(repo, "switch", "-qc", "cart")
    session.work()
    session.summarise()
    machine.git(repo, "switch", "-qc", "other")
    session.work("Now the docs", name="docs.md")
    show()
    page.select_option("#branch", "cart")
    assert titles(page, "threads") == ["Add a cart"]
