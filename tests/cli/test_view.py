import shutil

import pytest

from engram_hooks.config import load
from engram_hooks.store import memories
from engram_hooks.store.connection import connect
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
    assert page.locator(".count").all_inner_texts() == ["0 of 1", "1 of 1"]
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
    page.fill("#filter", "n17x")
    assert page.locator("#notes h3").all_inner_texts() == ["Note n17x"]
