import pytest

from engram_hooks.search import cues
from engram_hooks.text import conversation


@pytest.mark.parametrize(
    ("prompt", "is_one"),
    [
        ("Rename it, but don't touch the tests.", True),
        ("Do not add dependencies.", True),
        ("No toques el esquema.", True),
        ("I don't like this.", False),
        ("Don't worry about it.", False),
        ("DON'T touch the schema.", True),
        ("Fix the bug (don't touch the tests).", True),
        ("You must never push to main.", True),
        ("Avoid new dependencies.", True),
        ("No lo borres.", True),
        ("No funciona.", False),
        ("No changes are needed.", False),
        ("Jobs get queued but never start.", False),
        ("I ran it, but don't understand the output.", False),
        ("The counter is incremented but never asserted.", False),
        ('Change the tooltip to "Never share this link".', False),
    ],
)
def test_prohibitions(prompt, is_one):
    assert conversation.prohibitions(prompt) == ([prompt] if is_one else [])


@pytest.mark.parametrize("answer", ["Webpack could not find tsconfig.json; I fixed it.", "Fixed: no memory is held."])
def test_an_answer_that_reports_a_failure_is_still_an_answer(answer):
    assert not cues.knows_nothing(answer)
