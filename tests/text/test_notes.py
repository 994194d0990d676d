import unicodedata

import pytest

from engram_hooks import InvalidInput
from engram_hooks.text import note_format, sections, summary_format

FORMS = ["**{}**: {}", "**{}:** {}", "{}: {}", "- {}: {}", "- **{}**: {}", "# {}\n{}", "#### {}:\n{}", "**{}**\n{}"]
LABELS = [
    ("What", "Why", "Where"),
    ("WHAT", "why", "wHeRe"),
    ("Qué", "Por qué", "Dónde"),
    ("que", "POR QUE", "donde"),
    tuple(unicodedata.normalize("NFD", label) for label in ("¿Qué?", "Por qué", "Dónde")),
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("labels", LABELS)
def test_labels_are_read_in_every_spelling(form, labels):
    content = "\n".join(form.format(label, text) for label, text in zip(labels, ("a: b", "c", "d.py"), strict=True))
    assert note_format.parts(content) == {"What": "a: b", "Why": "c", "Where": "d.py"}


def test_bold_labels_may_share_a_line():
    assert note_format.parts("**What**: a **bold** move **Why**: b **Where:** c") == {
        "What": "a **bold** move",
        "Why": "b",
        "Where": "c",
    }


def test_a_refusal_names_what_is_missing_and_shows_the_form():
    with pytest.raises(InvalidInput, match=r"(?s)missing Why, Where\..*\*\*What\*\*: one sentence"):
        note_format.checked_content("**What**: something\n**Why**:")


@pytest.mark.parametrize(
    ("given", "type"),
    [
        (None, "discovery"),
        ("Architecture", "decision"),
        (" fix ", "bugfix"),
        ("learning", "discovery"),
        ("convention", "pattern"),
        ("setup", "config"),
        ("Decisión", "decision"),
    ],
)
def test_type_spellings(given, type):
    assert note_format.note_type(given) == type


def test_a_key_is_family_and_slug():
    assert note_format.suggest_key("decision", "¡Configuración de sesiones!") == "decision/configuracion-de-sesiones"


def missing(content):
    return list(summary_format.missing(sections.split(content, sections.SUMMARY)))


def test_a_summary_is_complete_with_three_sections_and_none_counts():
    assert missing("## Objetivo\nx\n### LOGROS\ny\n**Proximos pasos:** None") == []
    assert missing("## Goal\nx\n## Accomplished\n\n## Next Steps\n- ") == ["Accomplished", "Next Steps"]


def test_a_label_inside_code_or_under_its_own_heading_is_content():
    text = "## Goal\nx\n## Discoveries\n- Goal: moved\n```\n## Next Steps\n```"
    assert sections.split(text, sections.SUMMARY) == {
        "Goal": "x",
        "Discoveries": "- Goal: moved\n```\n## Next Steps\n```",
    }


def test_under_a_summarys_headings_a_plain_label_is_content():
    text = "## Goal\nx\n## Accomplished\nInstructions: rewritten\n## Next Steps\n1. Cart\n2. Instructions: shorten"
    assert list(sections.split(text, sections.SUMMARY)) == ["Goal", "Accomplished", "Next Steps"]
