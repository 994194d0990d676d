"""Whether two short texts mean the same piece of work, judged by their words. Each answer is only a guess."""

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
# The words around an instruction, in the person's wording or in the model's account.
_FRAMING = """always never ever don dont avoid now going forward here please remember must user wants prefers asked said
use using first siempre nunca jamas ahora adelante partir favor usuario quiere prefiere usar uses"""
# Steps that are made of these words turn up in any piece of work.
_COMMONPLACE = """error errors handling changelog readme database migration migrations staging production ci lint linter
unit integration e2e coverage cleanup clean refactor code branch main user feedback version bump logging edge cases
ready wait manual manually full suite errores manejo base datos migracion produccion codigo rama usuario"""
_REVERSING = frozenset(
    """instead rather not longer switch switched replace replaces replaced drop dropped revert reverted move moved
    vez lugar reemplaza reemplazar cambiamos volvemos dejamos""".split()  # noqa: SIM905
)
_UNFINISHED = frozenset(
    """not yet started began partly partially partial halfway half pending todo wip planned planning plan drafted
    investigated looked tried attempted failed still revert reverted couldn didn wasn haven hasn won cannot unable
    skipped read researched discussed explored studied considered designed scoped investigue lei analice
    blocked deferred postponed will be no pude bloqueado
    pendiente parcial parcialmente empece empezado falta faltan todavia aun intente""".split()  # noqa: SIM905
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


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """From 0, for no word in common, to 1 for the same words."""
    return 2 * len(first & second) / max(1, len(first) + len(second))


def _differ_in_a_number(first: frozenset[str], second: frozenset[str]) -> bool:
    return any(map(str.isdigit, first - second)) and any(map(str.isdigit, second - first))


def restates(new: str, old: str) -> bool:
    """True of "Send a Retry-After header" and "Add the Retry-After header". Swapping one word makes another step."""
    ours, theirs = subject(new), subject(old)
    if not (ours and theirs) or _differ_in_a_number(ours, theirs):
        return False
    if _activities(new) != _activities(old):
        return False
    if min(len(ours), len(theirs)) == 1:  # so "Add the cart" is not "Fix the cart"
        return ours == theirs and overlap(_stems(new), _stems(old)) > 0.6
    if ours <= theirs or theirs <= ours:
        return overlap(ours, theirs) > 0.55
    return len(ours & theirs) >= 3 and overlap(ours, theirs) > 0.7 and len(ours) != len(theirs)


def closeness(new: str, old: str) -> float:
    """For two steps that are known to belong to one piece of work, where less is proof enough. 0 if they differ."""
    ours, theirs = subject(new), subject(old)
    if _differ_in_a_number(ours, theirs):
        return 0.0
    whole = overlap(_stems(new), _stems(old))
    if new == old or whole == 1 or restates(new, old):
        return 1 + whole
    if _activities(new) != _activities(old):
        return 0.0
    is_part = len(ours & theirs) >= 2 and (ours <= theirs or theirs <= ours)
    return whole if is_part else 0.0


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
    return len(ours & theirs) >= 2 and (ours <= theirs or theirs <= ours)


def only_commits(step: str) -> bool:
    return not subject(step) and set(letters_only(step[:_READ])) & {"commit", "push", "pr", "merge"} == {"commit"}


def follows_the_merge(step: str) -> bool:
    words = letters_only(step[:_READ])
    return not {"after", "once", "post", "tras", "despues"}.isdisjoint(words) and "merg" in "".join(words)


def reports_done(line: str, step: str) -> bool:
    """Whether a commit's subject, or a line of what was accomplished, says that the step was carried out."""
    wanted, said = subject(step), subject(line)
    if wanted.isdisjoint(said) or _differ_in_a_number(wanted, said):
        return False
    if _UNFINISHED.intersection(letters_only(line[:_READ])).difference(letters_only(step[:_READ])):
        return False
    if not _activities(step) <= _activities(line) or (_activities(line) and not _activities(step) and said <= wanted):
        return False
    if len(wanted) == 1:
        return wanted == said or _stems(step) <= _stems(line)
    shared = len(wanted & said)
    return wanted <= said or (shared >= 2 and said <= wanted and overlap(wanted, said) > 0.6)


def orders_the_same_thing(first: str, second: str) -> bool:
    """Whether two instructions are about one thing, be it to ask for that thing or to forbid it."""
    ours, theirs = _stems(first) - _framing(), _stems(second) - _framing()
    return first == second or ((ours <= theirs or theirs <= ours) and overlap(ours, theirs) > 0.75)


@lru_cache(maxsize=1)
def _framing() -> frozenset[str]:
    return frozenset(stems.of(_FRAMING.split()))


def may_replace(new: str, old: str) -> bool:
    """Whether two decisions, each given by its title and its What, settle the same question."""
    ours, theirs = subject(new), subject(old)
    shared = len(ours & theirs)
    if not shared or _differ_in_a_number(ours, theirs):
        return False
    needed = 0.5 if _REVERSING.isdisjoint(letters_only(new[:_READ])) else 0.3
    return shared / min(len(ours), len(theirs)) >= needed


def asks_again(new: str, old: str) -> bool:
    """For a step that restates a finished one: whether it asks for a repeat, and is no mere copy."""
    added = set(letters_only(new[:_READ])).difference(letters_only(old[:_READ]))
    return not added.isdisjoint(("again", "re", "rerun", "redo", "repeat", "nuevamente", "otra", "volver", "repetir"))
