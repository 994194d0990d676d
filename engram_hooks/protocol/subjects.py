"""Choosing the passages of the docs that are on the subject of a rule or a decision.

Likeness of words only chooses what to quote. Whether a passage agrees or conflicts is for its reader to say. The
weights were chosen with benchmarks/docs.py.
"""

import re
from functools import cache

from engram_hooks.protocol import stems, terms
from engram_hooks.protocol.passages import Passage

_MOST_READ = 600  # characters of a rule
_ENOUGH = 0.56
_WORD_OF_A_HEADING = 0.5  # counts as this much of a shared word
_RULE_DAMPING, _PASSAGE_DAMPING = 0.3, 0.15  # the powers of their lengths that a score is divided by
# Words that any rule may have, whatever it is about.
_OF_ANY_RULE = """
always never must should shall only every everything all any each new use using prefer avoid instead rather don dont
please keep make add write put go goes get need before after without over via per also just more one own other up out
directly project code file repo repository run require support take give let allow stay now ever soon whole same single
siempre nunca debe deben solo todo toda todos todas cada nuevo nueva usar usa usamos utilizar preferir evitar vez lugar
mantener hacer anadir agregar escribir poner van va antes despues sin sobre tambien ningun ninguna nada directamente
proyecto codigo archivo fichero repositorio dejar crear permitir incluir mismo propia propio ni hasta desde demas"""
# Each line is one subject, as rules and docs name it in either language.
_SYNONYMS = """
test testing spec prueba testear
dependency deps library dependencia libreria biblioteca
format formatter formatting fmt gofmt rustfmt prettier formatear formato
lint linter linting eslint
comment docstring jsdoc javadoc comentario comentar
secret token password credential secreto contrasena credencial
log logging logger
branch rama
pr pull
main master trunk
folder directory carpeta directorio
database db
spanish espanol castellano
english ingles
language idioma
message mensaje
name naming nombre nombrar
type tipo tipado
error exception excepcion
style css estilo
async await asynchronous asincrono
ask approval approve confirm permission preguntar aprobacion confirmar permiso
deploy deployment release desplegar despliegue
server backend servidor
frontend client cliente
date datetime timestamp timezone utc fecha
docs documentation readme documentacion
npm pnpm yarn bun
pip uv poetry pipenv
tab indent indentation sangria indentacion"""


@cache
def _vocabulary() -> tuple[frozenset[str], dict[str, str]]:
    """The stems that name no subject, and for each synonym the first of its line."""
    groups = [stems.of(line.split()) for line in _SYNONYMS.strip().split("\n")]
    return frozenset(stems.of(_OF_ANY_RULE.split())), {stem: group[0] for group in groups for stem in group}


def _words_of(text: str) -> frozenset[str]:
    of_any_rule, synonyms = _vocabulary()
    found = terms.analyse(text).stems
    return frozenset(synonyms.get(stem, stem) for stem in found if stem not in of_any_rule and len(stem) > 1)


class Index:
    def __init__(self, passages: list[Passage]) -> None:
        self.passages = passages
        stems.of(word for each in passages for word in re.findall(r"[a-z]+", each.text.lower()))  # at once, for speed
        self._words = [_words_of(each.text) for each in passages]
        self._headings = {heading: _words_of(heading) for heading in {each.heading for each in passages}}

    def sharing_a_word_with(self, text: str) -> list[Passage]:
        wanted = _words_of(text[:_MOST_READ])
        return [passage for passage, words in zip(self.passages, self._words, strict=True) if words & wanted]

    def on_the_subject_of(self, text: str) -> list[Passage]:
        """The best first."""
        wanted = _words_of(text[:_MOST_READ])
        scored = [(self._score(wanted, place), place) for place, words in enumerate(self._words) if words & wanted]
        return [self.passages[place] for score, place in sorted(scored, key=lambda pair: -pair[0]) if score >= _ENOUGH]

    def _score(self, wanted: frozenset[str], place: int) -> float:
        """Two shared words are nearly always enough. One is, if the rule and the passage say little else."""
        words, heading = self._words[place], self._headings[self.passages[place].heading]
        shared = len(wanted & words) + _WORD_OF_A_HEADING * len(wanted & (heading - words))
        return float(shared / len(wanted) ** _RULE_DAMPING / len(words) ** _PASSAGE_DAMPING)
