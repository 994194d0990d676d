"""How alike two notes are, judged by their words. It chooses what to show beside a note, and changes nothing."""

from collections.abc import Set
from functools import lru_cache

from engram_hooks.protocol import stems, terms
from engram_hooks.protocol.text import letters_only

_READ = 400  # characters of each text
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


@lru_cache(maxsize=1)
def _vague() -> frozenset[str]:
    return frozenset(stems.of(_VAGUE.split()))


@lru_cache(maxsize=4096)
def subject(text: str) -> frozenset[str]:
    """The words that say what the text is about."""
    return frozenset(terms.analyse(text[:_READ]).stems) - _vague()


def overlap(first: Set[str], second: Set[str]) -> float:
    """From 0, for no word in common, to 1 for the same words."""
    return 2 * len(first & second) / max(1, len(first) + len(second))


def _differ_in_a_number(first: frozenset[str], second: frozenset[str]) -> bool:
    return any(map(str.isdigit, first - second)) and any(map(str.isdigit, second - first))


def may_replace(new: str, old: str) -> bool:
    """Whether two decisions, each given by its title and its What, settle the same question."""
    ours, theirs = subject(new), subject(old)
    shared = len(ours & theirs)
    if not shared or _differ_in_a_number(ours, theirs):
        return False
    needed = 0.5 if _REVERSING.isdisjoint(letters_only(new[:_READ])) else 0.3
    return shared / min(len(ours), len(theirs)) >= needed
