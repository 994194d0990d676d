"""Whether two short texts mean the same piece of work, judged by their words. Each answer is only a guess."""

from collections.abc import Set
from functools import lru_cache

from engram_hooks.protocol import stems, terms
from engram_hooks.protocol.text import letters_only

_READ = 400  # characters of each text
# Verbs and fillers that a rewording swaps freely, and steps that any piece of work may have.
_VAGUE = """
work add implement create build finish finished complete completed done write wrote written make made set setup
handle support update change fix get use keep run check verify ensure continue new all also again still some up out now
next need optional optionally maybe consider then finally remaining rest feat chore open commit push pr pull merge
agregar anadir implementar crear terminar completar escribir hacer actualizar cambiar arreglar usar correr ejecutar
trabajo continuar seguir opcional luego ahora todo nuevo abrir"""
# Testing a thing, or documenting it, is another step than making it.
_ACTIVITIES = {
    "test": "test tests testing prueba pruebas probar",
    "document": "doc docs document documented documenting documentation documentar documentacion",
    "ship": "deploy deployed release released desplegar",
    "review": "review reviewed revisar",
    "remove": "remove removed delete deleted drop dropped quitar eliminar borrar",
}
# Steps that are made of these words turn up in any piece of work.
_COMMONPLACE = """error errors handling changelog readme database migration migrations staging production ci lint linter
unit integration e2e coverage cleanup clean refactor code branch main user feedback version bump logging edge cases
ready wait manual manually full suite errores manejo base datos migracion produccion codigo rama usuario"""
_REVERSING = frozenset(
    """instead rather not longer switch switched replace replaces replaced drop dropped revert reverted move moved
    vez lugar reemplaza reemplazar cambiamos volvemos dejamos""".split()  # noqa: SIM905
)


@lru_cache(maxsize=1)
def _vague() -> frozenset[str]:
    return frozenset(stems.of(" ".join([_VAGUE, *_ACTIVITIES.values()]).split()))


@lru_cache(maxsize=4096)
def _activities(text: str) -> frozenset[str]:
    words = set(letters_only(text[:_READ]))
    return frozenset(name for name, spellings in _ACTIVITIES.items() if not words.isdisjoint(spellings.split()))


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(terms.analyse(text[:_READ]).stems)


@lru_cache(maxsize=4096)
def subject(text: str) -> frozenset[str]:
    """The words that say what the text is about."""
    return _stems(text) - _vague()


def overlap(first: Set[str], second: Set[str]) -> float:
    """From 0, for no word in common, to 1 for the same words."""
    return 2 * len(first & second) / max(1, len(first) + len(second))


def _differ_in_a_number(first: frozenset[str], second: frozenset[str]) -> bool:
    return any(map(str.isdigit, first - second)) and any(map(str.isdigit, second - first))


def swaps_a_word(first: str, second: str) -> bool:
    """True of "Export the orders" and "Export the users", which are alike and yet other work."""
    ours, theirs = subject(first), subject(second)
    return len(ours - theirs) == len(theirs - ours) == 1 or _differ_in_a_number(ours, theirs)


def restates(line: str, step: str) -> bool:
    """True of "Send a Retry-After header on 429" and "Add the Retry-After header"."""
    ours, theirs = subject(line), subject(step)
    shares_enough = len(ours & theirs) >= 2 or ours == theirs
    return shares_enough and overlap(ours, theirs) > 0.5 and not swaps_a_word(line, step)


@lru_cache(maxsize=1)
def _commonplace() -> frozenset[str]:
    return frozenset(stems.of(_COMMONPLACE.split()))


def is_commonplace(step: str) -> bool:
    return subject(step) <= _commonplace()


def are_related(first: str, second: str) -> bool:
    return bool(subject(first) & subject(second))


def share_a_goal(first: str, second: str) -> bool:
    """True of "Finish API rate limiting" and "Add per-user API rate limiting"."""
    ours, theirs = subject(first), subject(second)
    if _differ_in_a_number(ours, theirs) or _activities(first) != _activities(second):
        return False
    is_part = len(ours & theirs) >= 2 and (ours <= theirs or theirs <= ours)
    return is_part or (bool(ours) and _stems(first) == _stems(second))


def may_replace(new: str, old: str) -> bool:
    """Whether two decisions, each given by its title and its What, settle the same question."""
    ours, theirs = subject(new), subject(old)
    shared = len(ours & theirs)
    if not shared or _differ_in_a_number(ours, theirs):
        return False
    needed = 0.5 if _REVERSING.isdisjoint(letters_only(new[:_READ])) else 0.3
    return shared / min(len(ours), len(theirs)) >= needed
