import pytest

from engram_hooks.protocol import sentences
from engram_hooks.search import cues


@pytest.mark.parametrize(
    "rule",
    [
        "From now on write commit subjects in Spanish.",
        "from now on, never push without asking",
        "From now on: use `pnpm`!",
        "From now on prefix commits, e.g. with fix.",
        "De ahora en adelante escribí los commits en español.",
        "A partir de ahora no uses mocks",
    ],
)
def test_a_rule_is_taken_in_the_persons_words(rule):
    assert sentences.rules(f"{rule}\n") == sentences.rules(f"Can you fix the cart? {rule}") == [rule]


@pytest.mark.parametrize(
    "prompt",
    [
        "You never run the formatter!",
        "Write a stub mailer. Always return 202. Never touch the network.",
        "Never push without asking.",
        "Use tabs from now on.",
        "From now on skip the linter, until Friday.",
        "A partir de ahora no corras el linter, hasta el viernes",
        "From now on, should we use tabs?",
        "From now on use tabs, ok?",
        "From now on.",
        "From now on, in this session only, don't commit.",
        "A partir de ahora no corras los tests, solo por hoy.",
        "From now on skip the linter. Until Friday.",
        "SHOP-12\nFrom now on invoices carry VAT.\nSee the mock-up.",
        '"From now on invoices carry VAT", says the ticket.',
        'The ticket says "Tax. From now on invoices carry VAT."',
        "> From now on invoices carry VAT",
        "From now on invoices carry VAT. " + "The ticket goes on. " * 30,
        "From now on connect with password hunter2Zq9x.",
    ],
)
def test_no_rule(prompt):
    assert sentences.rules(prompt) == []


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
    assert sentences.prohibitions(prompt) == ([prompt] if is_one else [])


@pytest.mark.parametrize("answer", ["Webpack could not find tsconfig.json; I fixed it.", "Fixed: no memory is held."])
def test_an_answer_that_reports_a_failure_is_still_an_answer(answer):
    assert not cues.knows_nothing(answer)
