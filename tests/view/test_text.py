import pytest

from tests.support.machine import note
from tests.view.pages import NARROW, WIDE

pytestmark = pytest.mark.browser

AS_WRITTEN = [
    "handlers[type](event.data) and [x](javascript:alert(1))",
    "- old\n+ new\n* other\n  - nested",
    "3. third\n1) first\n7. seventh",
    "2**10 + 2**20, 10**-3 and 10**-6, a*b*c, x * y * z, *args and **kwargs",
    "f(**a, **b), src/**/*.py and **/*.ts, COUNT(*) and COUNT(*), *.pyc and build*",
    "__init__.py calls __main__, _id and id_, ~~/a and ~~/b",
    r"C:\_work\.git, \d+\. and \* and a line that ends in \ ".strip(),
    "List<T> &amp; <b>bold</b> <!-- hidden --> <script>alert(1)</script> <https://a.example>",
    "[REDACTED]: gone\n![a](https://a.example/a.png)\n- [x] done",
    "# Never on production\n#!/bin/sh\n## Closing marks ##",
    "Title\n---\nOther\n===\n***\n> out.txt\n>>> 1 + 1",
    "if x:\n    return y\n\tz",
    "```sh\nan open fence",
    "| a | b |\n|---|---|\n| `x | y` | last |",
]


def left_edges(page, selector, words):
    """Where each word begins on the screen."""
    script = """(root, words) => words.map(word => {
        const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), range = new Range();
        while (walker.nextNode() && !walker.currentNode.data.includes(word));
        const at = walker.currentNode.data.indexOf(word);
        range.setStart(walker.currentNode, at);
        range.setEnd(walker.currentNode, at + 1);
        return Math.round(range.getBoundingClientRect().left);
    })"""
    return page.locator(selector).first.evaluate(script, words)


@pytest.mark.parametrize("window", [WIDE, NARROW], ids=["wide", "narrow"])
def test_every_line_of_a_note_is_shown_as_it_was_written(window, store, page, show):
    for number, text in enumerate(AS_WRITTEN):
        store.save(f"Note {number}", f"{note()}\n\n{text}")
    page.set_viewport_size(window)
    show()
    if window is NARROW:
        page.click("nav >> text=Notes")
    blocks = page.locator("#notes .text > :last-child")
    assert blocks.all_inner_texts()[::-1] == AS_WRITTEN
    assert all(line.is_visible() for line in page.locator("#notes .line").all())
    links = page.locator("#notes .text a").evaluate_all("links => links.map(link => link.getAttribute('href'))")
    assert links == ["https://a.example/a.png", "https://a.example"]
    assert page.evaluate("document.documentElement.scrollWidth") == window["width"]


def test_a_step_a_request_and_an_answer_are_shown_as_written_too(session, page, show):
    text = "Call handlers[type](event.data) in __init__.py with List<T> and a*b*c"
    session.ask(f"{text}\n- old\n+ new")
    session.edit()
    session.summarise(next_steps=text)
    session.stop(f"{text}\n3. third")
    show()
    assert page.inner_text("#threads .steps .text") == text and page.locator(".text a").count() == 0
    assert page.locator("#sessions .said > .text").all_inner_texts() == [f"{text}\n- old\n+ new", f"{text}\n3. third"]


def test_bold_code_fences_and_addresses_are_formatted(store, page, show):
    store.save("Marks", note("Call `f(**a)` **(with `care`)**, see https://b.example/x.") + "\n```sh\n# rm **x**\n```")
    show()
    shown = {tag: page.locator(f"#notes .text {tag}").all_inner_texts() for tag in ("strong", "code", "pre", "a")}
    assert shown == {
        "strong": ["What", "(with care)", "Why", "Where"],
        "code": ["f(**a)", "care"],
        "pre": ["# rm **x**"],
        "a": ["https://b.example/x"],
    }


@pytest.mark.parametrize("window", [WIDE, NARROW], ids=["wide", "narrow"])
def test_columns_line_up(window, session, page, show):
    table = "| Name | Time |\n|---|---|\n| i | alpha |\n| a much wider name | beta |"
    spaced = f"iiii{' ' * 60}gamma\n{'W' * 60}    delta"
    boxed = "│ iiiiii │ epsilon │\n│ WWWWWW │ zeta    │"
    session.ask("Measure it")
    session.edit()
    session.bash(
        "pytest -q", f"FAILED {'i' * 60}.py - eta_1\nFAILED {'W' * 60}.py - eta_2\n2 failed in 1s", failed=True
    )
    session.stop(f"Results:\n{table}\n\n{spaced}\n\n{boxed}")
    page.set_viewport_size(window)
    show()
    for words in (["Time", "alpha", "beta"], ["gamma", "delta"], ["epsilon", "zeta"]):
        assert len(set(left_edges(page, "#threads .said:not(.person)", words))) == 1, words
    page.click("#threads summary")
    for output in ("#threads .card > .failure", "#threads .inside .failure"):
        assert len(set(left_edges(page, output, ["eta_1", "eta_2"]))) == 1
    assert page.evaluate("document.documentElement.scrollWidth") == window["width"]


def test_an_address_keeps_its_own_brackets_and_not_those_around_it(store, page, show):
    store.save("Links", note("See https://a.example/Cache_(computing) (or https://b.example/x)."))
    show()
    links = page.locator("#notes .text a").all_inner_texts()
    assert links == ["https://a.example/Cache_(computing)", "https://b.example/x"]
