"""Notes: their types, scopes, required parts and topic keys, and how alike two of them are.

Likeness is judged by words. It chooses what to show beside a note, and changes nothing.
"""

import re
from collections.abc import Collection, Set
from functools import lru_cache

from engram_hooks.errors import InvalidInput
from engram_hooks.text import limits, sections, terms
from engram_hooks.text.strings import fold, letters_only

TYPES = {
    "decision": ("architecture", "design", "arquitectura", "diseno"),
    "bugfix": ("bug", "fix", "arreglo", "correccion"),
    "discovery": ("learning", "descubrimiento", "aprendizaje"),
    "pattern": ("convention", "patron", "convencion"),
    "config": ("setup", "configuration", "configuracion"),
    "preference": ("preferencia",),
}
DEFAULT_TYPE = "discovery"
HANDOFF_TYPES = ("summary", "compaction", "automatic")
OTHER_KINDS = (*HANDOFF_TYPES, "instruction")  # of memory than a note. Each is its own type
SCOPES = ("project", "personal")
_LONGEST_SLUG = 60
FORM = "**What**: one sentence\n**Why**: the reason\n**Where**: files or paths\n**Learned**: optional"

DECISION_TYPES = ("decision", "pattern")

_CHARACTERS_COMPARED = 400  # characters of each text
# Verbs and fillers that a rewording swaps freely.
_VAGUE = """
work add implement create build finish finished complete completed done write wrote written make made set setup
handle support update change fix get use keep run check verify ensure continue new all also again still some up out now
next need optional optionally maybe consider then finally remaining rest feat chore open commit push pr pull merge
agregar anadir implementar crear terminar completar escribir hacer actualizar cambiar arreglar usar correr ejecutar
trabajo continuar seguir opcional luego ahora todo nuevo abrir
test tests testing prueba pruebas probar doc docs document documented documenting documentation documentar documentacion
deploy deployed release released desplegar review reviewed revisar
remove removed delete deleted drop dropped quitar eliminar borrar"""
_REVERSING = frozenset(
    """instead rather not longer switch switched replace replaces replaced drop dropped revert reverted move moved
    vez lugar reemplaza reemplazar cambiamos volvemos dejamos""".split()  # noqa: SIM905
)


def known_type(name: str) -> str | None:
    name = fold(name.strip())
    return next((known for known, others in TYPES.items() if name == known or name in others), None)


def note_type(name: str | None) -> str:
    if found := known_type(name or DEFAULT_TYPE):
        return found
    raise InvalidInput(f"Unknown type. Use one of: {', '.join(TYPES)}.")


def searched_type(name: str) -> str:
    name = name.strip().lower().removeprefix("session_")
    if name in OTHER_KINDS:
        return name
    if found := known_type(name):
        return found
    raise InvalidInput(f"Unknown type. Use one of: {', '.join((*TYPES, *OTHER_KINDS))}.")


def scope(name: str | None) -> str:
    name = fold((name or "project").strip())
    name = {"proyecto": "project", "global": "personal"}.get(name, name)
    if name not in SCOPES:
        raise InvalidInput("Unknown scope. Use project, or personal for a note that every project sees.")
    return name


def checked_title(title: str) -> str:
    if not limits.within(limits.TITLE, "title", title).strip():
        raise InvalidInput("The title is empty. Give a short one that a later search would match.")
    return title


def parts(content: str) -> dict[str, str]:
    return sections.split(sections.unfolded(content), sections.NOTE)


def gist(title: str, content: str) -> str:
    """The title and the What, without saying anything twice."""
    what = parts(content).get("What", "")
    if title.lower() in what.lower():
        return what
    return f"{title}: {what}".removesuffix(": ")


def in_one_line(title: str, content: str) -> str:
    """All that a note says. Where a preference applies, and why, is part of the rule."""
    found = parts(content)
    text = gist(title, content)
    if found.get("") and found[""] != title:  # words outside any part
        text = found[""] if title.lower() in found[""].lower() and not found.get("What") else f"{text}: {found['']}"
    if details := [f"{name}: {found[name]}" for name in ("Why", "Where", "Learned") if found.get(name)]:
        text += f" ({'; '.join(details)})"
    return " ".join(text.split())


def required_parts(type: str) -> tuple[str, ...]:
    """A preference often has no reason given, and no place."""
    return ("What",) if type == "preference" else ("What", "Why", "Where")


def missing_parts(content: str, type: str) -> list[str]:
    found = parts(content)
    return [name for name in required_parts(type) if not found.get(name)]


def checked_content(content: str, type: str = "", excused: Collection[str] = ()) -> str:
    """`excused` are the parts that it may lack. An imported note is free text, and can still be corrected."""
    missing = missing_parts(limits.within(limits.CONTENT, "content", content), type)
    if content.strip():
        missing = [name for name in missing if name not in excused]
    if missing:
        raise InvalidInput(f"The note is missing {', '.join(missing)}. Write its content as:\n{FORM}")
    return content


def suggest_key(type: str, title: str) -> str:
    """`family/slug`, from text that is already redacted."""
    slug = ""
    for word in re.findall(r"[^\W_]+", fold(title.replace("[REDACTED]", " "))):
        if slug and len(slug) + len(word) >= _LONGEST_SLUG:
            break
        slug = f"{slug}-{word[:_LONGEST_SLUG]}".lstrip("-")
    if not slug:
        raise InvalidInput("There are no words to make a key from. Pass a title or content.")
    return f"{type}/{slug}"


@lru_cache(maxsize=1)
def _vague() -> frozenset[str]:
    return frozenset(terms.stems_of(_VAGUE.split()))


@lru_cache(maxsize=4096)
def subject_words(text: str) -> frozenset[str]:
    """The words that say what the text is about."""
    return frozenset(terms.analyse(text[:_CHARACTERS_COMPARED]).stems) - _vague()


def word_overlap(first: Set[str], second: Set[str]) -> float:
    """From 0, for no word in common, to 1 for the same words."""
    return 2 * len(first & second) / max(1, len(first) + len(second))


def _differ_in_a_number(first: frozenset[str], second: frozenset[str]) -> bool:
    return any(map(str.isdigit, first - second)) and any(map(str.isdigit, second - first))


def may_replace(new: str, old: str) -> bool:
    """Whether two decisions, each given by its title and its What, settle the same question."""
    ours, theirs = subject_words(new), subject_words(old)
    shared = len(ours & theirs)
    if not shared or _differ_in_a_number(ours, theirs):
        return False
    needed = 0.5 if _REVERSING.isdisjoint(letters_only(new[:_CHARACTERS_COMPARED])) else 0.3
    return shared / min(len(ours), len(theirs)) >= needed
