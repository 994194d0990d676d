import shutil

import pytest

from tests.support.machine import OUTSIDE, note
from tests.view.pages import HOSTILE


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


@pytest.fixture
def show(machine, repo, page):
    errors = []
    page.on("pageerror", lambda error: errors.append(error))

    def opened(*arguments):
        machine.cli("view", "--no-open", *arguments, cwd=repo)
        page.goto((machine.data / "view.html").as_uri())

    yield opened
    assert errors == []
