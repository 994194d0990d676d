import shutil
import threading

import pytest

from engram_hooks import Store
from engram_hooks.config import load
from engram_hooks.store import memories
from engram_hooks.store.connection import connect
from engram_hooks.view import writing
from tests.support.machine import OUTSIDE, note

HOSTILE = "</script><img src=x onerror=document.title='pwned'><!-- {{js}}"


@pytest.fixture
def written(machine, repo, session, store):
    session.summarise(next_steps="Add the totals")
    session.end("prompt_input_exit")
    for text in ("First draft", HOSTILE):
        store.save("Configuración", note(text, where="README.md"), topic_key="k")
    (repo / "README.md").write_text("changed")

    def write():
        machine.cli("view", "--no-open", cwd=repo)
        return machine.data / "view.html"

    return write


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        path = shutil.which("chromium", path=OUTSIDE["PATH"]) or shutil.which("google-chrome", path=OUTSIDE["PATH"])
        # Chromium puts a socket in the temporary folder, whose path must be short.
        browser = playwright.chromium.launch(executable_path=path, env={"HOME": OUTSIDE.get("TMPDIR", "/tmp")})
        yield browser.new_page()
        browser.close()


def test_the_page_stands_alone_and_stored_text_opens_no_tag(written):
    html = written().read_text()
    assert "<img" not in html and "default-src 'none'" in html and "Add the totals" in html


@pytest.mark.browser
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


@pytest.mark.browser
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


@pytest.fixture
def show(machine, repo, page):
    def opened():
        machine.cli("view", "--no-open", cwd=repo)
        page.goto((machine.data / "view.html").as_uri())

    return opened


def titles(page, name):
    return page.locator(f"#{name} h3").all_inner_texts()


@pytest.mark.browser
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
    assert "never push to main" in page.inner_text("#rules") and session.id[:8] in page.inner_text("#threads")
    assert all(page.locator(f"#{name} .card").bounding_box()["y"] < 200 for name in ("threads", "rules"))


@pytest.mark.browser
def test_each_sessions_steps_show_as_they_stand_now(repo, page, show):
    Store(repo).summarise(goal="Cart", accomplished="Some", next_steps="- Add the totals\n- Print receipts")
    Store(repo).summarise(goal="Cart", accomplished="Added the totals", next_steps="Print receipts\nMail", continues=1)
    Store(repo).done(2, 2)
    Store(repo).summarise(goal="Typo", accomplished="Fixed", next_steps="None")
    show()
    assert page.locator("#sessions .done .text").all_inner_texts() == ["Mail"]
    assert page.locator("#sessions .set-aside .text").all_inner_texts() == ["Add the totals", "Print receipts"]
    assert page.locator("#sessions .open .text").all_inner_texts() == ["Print receipts"]


@pytest.mark.browser
def test_the_filter_finds_what_search_would_and_shows_where(machine, session, store, page, show):
    store.save("Token rotates daily", note("Session cookies last a day"))
    store.save("Cents", note("See #1, which has cookies and a day of sessions"))
    Store(machine.repository("blog")).save("Pistachio", note("Pistachio"))
    session.work("Add a cart", answer="The narwhal approves.")
    session.work("Add the totals")
    show()
    for query, expected in {
        "cookies pistachio": ["Cents", "Token rotates daily"],
        '"session cookies"': ["Token rotates daily"],
        "the tokens rotation": ["Token rotates daily"],
        "#1": ["Token rotates daily"],
    }.items():
        page.fill("#filter", query)
        assert titles(page, "notes") == expected
    assert page.inner_text("#notes .count") == "1 of 2"
    page.fill("#filter", "narwhal")
    assert page.locator("#sessions mark").first.inner_text() == "narwhal"
    page.fill("#filter", "pistachio")
    page.click("#hint >> text=blog (1)")
    assert titles(page, "notes") == ["Pistachio"]


@pytest.mark.browser
def test_reloading_and_back_keep_the_controls_and_a_new_list_starts_at_the_top(machine, store, page, show):
    blog = Store(machine.repository("blog"))
    for number in range(20):
        store.save(f"Shop {number}", note(f"Shop {number}"))
        blog.save(f"Blog {number}", note(f"Blog {number}"))
    show()
    page.fill("#filter", "floats")
    page.evaluate("scrollTo(0, 900)")
    page.select_option("#project", "blog")
    assert page.evaluate("scrollY") == 0
    page.reload()
    assert (page.input_value("#project"), page.input_value("#filter")) == ("blog", "floats")
    assert titles(page, "notes")[0] == "Blog 19"
    page.go_back()
    assert page.input_value("#project") == "shop" and titles(page, "notes")[0] == "Shop 19"


@pytest.mark.browser
def test_in_a_narrow_window_notes_are_one_tap_away(written, page):
    page.set_viewport_size({"width": 375, "height": 667})
    page.goto(written().as_uri())
    page.click("nav >> text=Notes")
    assert page.locator("#notes .card").bounding_box()["y"] < 300
    assert page.evaluate("document.documentElement.scrollWidth") == 375


@pytest.mark.browser
def test_an_empty_page_points_to_backfill(page, show):
    show()
    assert "engram-hook backfill" in page.inner_text("#hint")


@pytest.mark.browser
def test_what_was_said_and_printed_stays_as_it_was_and_a_summary_hides_no_failure(session, page, show):
    answer = "Two things:\n- 10**-3 and a**b\n- handlers[type](event.data)\n\n```py\nif x:\n    __y__\n```"
    session.ask("Add a cart")
    session.edit()
    session.bash("pytest -q", "FAILED test_a.py::test_b - *args* is [1](a.py)\n1 failed in 0.1s", failed=True)
    session.summarise()
    session.stop(answer)
    show()
    assert "*args* is [1](a.py)" in page.inner_text("#threads .failure") and "cart.py" in page.inner_text("#threads")
    page.click("summary >> text=automatic record")
    page.wait_for_selector("text=Turn 1")
    shown = page.inner_text("#sessions")
    assert answer in shown and shown.count("Two things") == 1 and "*args* is [1](a.py)" in shown


@pytest.mark.browser
def test_reloading_and_back_keep_the_open_card_the_scroll_position_and_the_theme(machine, store, page, show):
    Store(machine.repository("blog")).save("Blog", note())
    for number in range(60):
        store.save(f"Shop {number}", note(f"Shop {number}. " + "Long words. " * 150))
    show()
    page.fill("#filter", "floats")
    page.click("#notes .more")
    page.locator("#notes summary").nth(55).click()
    page.wait_for_selector("#notes .inside")
    top = page.evaluate("scrollY")

    def is_as_it_was():
        page.wait_for_timeout(300)
        assert page.locator("#notes details[open]").count() == 1 and page.evaluate("scrollY") == top > 0
        assert page.input_value("#filter") == "floats" and page.locator("html.dark").count() == 1

    page.select_option("#project", "blog")
    page.click("#theme")
    page.go_back()
    is_as_it_was()
    page.reload()
    is_as_it_was()
    link = page.locator("#notes .id").nth(58).evaluate("link => link.href")
    page.goto("about:blank")
    page.goto(link)
    page.wait_for_selector(".linked .inside")
    assert page.inner_text(".linked h3") == "Shop 1" and 0 < page.locator(".linked").bounding_box()["y"] < 720


@pytest.mark.browser
def test_its_commands_work_anywhere_and_each_rule_is_shown_once_as_it_stands(machine, repo, store, page, show):
    Store(machine.repository("blog")).save("Brief", note("Answer briefly"), type="preference", scope="personal")
    for indent in ("spaces", "tabs"):
        store.save("Indent", note(f"Indent with {indent}"), type="preference", topic_key="indent")
    store.summarise(goal="Cart", accomplished="Some", next_steps="More")
    machine.cli("projects", "rename", "shop", "it's $(shop)")
    show()
    page.select_option("#project", "")
    assert page.inner_text("main").count("Answer briefly") == 1 and "Revision 1, replaced" in page.inner_text("#rules")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    for name in ("threads", "rules"):
        page.click(f"#{name} >> text=Copy")
        page.wait_for_selector(f"#{name} >> text=Copied")
        assert machine.run(["sh", "-c", page.evaluate("navigator.clipboard.readText()")]).returncode == 0
    show()
    assert titles(page, "threads") == [] and "tabs" not in page.inner_text("#rules")
    assert all(part in page.inner_text("#former") for part in ("tabs", "not in force: withdrawn", "--undo"))


@pytest.mark.browser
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


@pytest.mark.browser
def test_the_filter_finds_plain_spellings_and_a_threads_earlier_id(repo, store, page, show):
    first = Store(repo).summarise(goal="Cart", accomplished="Some", next_steps="More").memory.id
    Store(repo).summarise(goal="Cart", accomplished="More", next_steps="The rest", continues=first)
    store.save("Straße, Łódź and København", note())
    show()
    for query, word in {"lodz": "Łódź", "kobenhavn": "København", "strasse": "Straße"}.items():
        page.fill("#filter", query)
        assert page.inner_text("#notes mark") == word
    page.fill("#filter", "odz")
    assert titles(page, "notes") == []
    page.fill("#filter", f"#{first}")
    assert titles(page, "threads") == ["Cart"]


@pytest.mark.browser
def test_the_focus_is_visible_and_outlasts_a_redraw(machine, written, page):
    Store(machine.repository("blog")).save("Pistachio", note("Pistachio"))
    page.goto(written().as_uri())
    page.focus("#sessions summary")
    page.keyboard.press("Shift+Tab")
    for action in (lambda: page.keyboard.press("Enter"), page.go_back):
        action()
        page.wait_for_timeout(100)
        assert page.locator("#sessions .id:focus").evaluate("link => getComputedStyle(link).outlineStyle") == "solid"
    page.keyboard.press("/")
    page.keyboard.type("pistachio")
    assert page.locator("#filter:focus").count() == 1
    page.press("#hint button", "Enter")
    assert page.locator("#project:focus").input_value() == "blog"


def test_it_is_written_beside_active_sessions(repo):
    def work():
        for number in range(40):
            Store(repo).summarise(goal=f"Chore {number}", accomplished="Some", next_steps="More")

    (writer := threading.Thread(target=work)).start()
    counts = []
    while writer.is_alive():
        writing.write(None, None, lambda data: counts.append(len(data["sessions"])) or "")
    assert counts and counts == sorted(counts)
