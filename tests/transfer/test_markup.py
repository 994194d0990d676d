import pytest
from markdown_it import MarkdownIt

from engram_hooks.transfer import markup
from tests.support.machine import note

LITERAL = [
    "2**10 + 2**20 and 3*4*5",
    "10**-3 and 10**-6, or x*-1*y",
    "src/**/*.py and lib/**/*.ts",
    "__init__.py calls __main__",
    r"C:\_work\.git and \d+\.",
    "COUNT(*) and COUNT(*), *.pyc and build*, _id and id_, handlers[name](event)",
    "[REDACTED]: gone",
    "&amp; <b>bold</b> <!-- hidden --> <script>alert(1)</script>",
    "[x](javascript:alert(1))",
]


def shown(html):
    escapes = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}
    for escape, character in escapes.items():
        html = html.replace(escape, character)
    return html


@pytest.mark.parametrize("text", LITERAL)
def test_every_character_stays(text):
    assert text in shown(MarkdownIt().render(markup.as_markdown(text, top_heading=3)))
    assert shown(MarkdownIt().render(markup.as_heading(text, level=2))) == f"<h2>{text}</h2>\n"


def test_markdown_is_left_as_it_is():
    text = "**What**: `f(**args)` and **more**.\n> said\n\n| a |\n|--:|\n| 1 |\n\n- [x] done\n\n[b](https://b.example)"
    assert markup.as_markdown(text, top_heading=3) == text


def test_a_table_loses_no_cell():
    text = markup.as_markdown("| a | b |\n|---|---|\n| `x | y` | last |", top_heading=3)
    assert "last" in MarkdownIt().enable("table").render(text)


def test_the_export_moves_headings_down_but_not_comments_in_code():
    assert markup.as_markdown("## Goal\n```\n## a\n```", top_heading=3) == "### Goal\n```\n## a\n```"


def test_one_memory_cannot_swallow_the_next_in_an_export(machine, repo, store):
    for number, text in enumerate(["plain", "<!--", "\n```\nopen", "![a](https://a.example/a.png)"]):
        store.save(f"Note {number}", note(where=f"a.py {text}"))
    html = MarkdownIt().render(machine.cli("export", "--format", "markdown", "-", cwd=repo).stdout)
    assert html.count("<h2>") == 4 and "<img" not in html
