"""The labelled texts that the cards of open work and of sessions are made of. `entries.js` draws them."""

from engram_hooks.files import Json


def said(label: str, text: str) -> Json:
    """Only this kind is laid out. In the others, a backtick or a star may be the shell's."""
    return {"kind": "said", "label": label, "text": text}


def plain(text: str) -> Json:
    return {"kind": "plain", "text": text}


def action(text: str) -> Json:
    return {"kind": "action", "text": text}


def failure(lines: list[str]) -> Json:
    return {"kind": "failure", "text": "\n".join(lines)}


def fold(label: str, inside: list[Json]) -> Json:
    return {"kind": "fold", "label": label, "entries": inside}
