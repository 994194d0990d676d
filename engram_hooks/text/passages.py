"""Splitting the project's docs into passages that can be quoted alone, and choosing those on a rule's subject.

Likeness of words only chooses what to quote. Whether a passage agrees or conflicts is for its reader to say. The
weights were chosen with benchmarks/docs.py.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from engram_hooks.text import terms

LONGEST = 300  # characters. A longer paragraph is taken a sentence at a time
_LONGEST_LABEL = 2  # words of a heading that says nothing by itself
_OPENS_A_BLOCK = r"\s*(?:[-*+>|#]|\d+[.)]\s|```|\*\*)"
_MARKER = r"^\s*(?:[-*+>]\s+|\d+[.)]\s+)+"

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


class Passage(NamedTuple):
    file: str  # as the repository names it
    text: str  # on one line, without its bullet
    heading: str  # that it stands under
    lead: str  # the heading, table head or line with a colon that introduces it, and may turn its sense around


def of(file: str, markdown: str) -> list[Passage]:
    """A paragraph, an item of a list, a row of a table or a line of code, each whole however it is wrapped."""
    found, heading, lead, before = [], "", "", ""
    for block, is_code in _blocks(markdown):
        text = " ".join(re.sub(_MARKER, "", block).split())
        is_heading = text.startswith("#") and not is_code
        if is_heading:
            heading, lead = text.lstrip("# "), ""
        if not is_heading or len(heading.split()) > _LONGEST_LABEL:
            pieces = re.split(r"(?<=[.!?]) ", text) if len(text) > LONGEST else [text]
            worded = (piece for piece in pieces if any(map(str.isalpha, piece)))
            found += [Passage(file=file, text=piece, heading=heading, lead=lead) for piece in worded]
        if is_heading:
            is_the_title = not before and text.startswith("# ")
            lead = "" if is_the_title else heading
        elif not is_code and _introduces(block, before):
            lead = text.strip("*_ ")
        before = block
    return found


def _introduces(block: str, before: str) -> bool:
    """A table's first row does, and so does a paragraph that ends in a colon."""
    if block.startswith("|"):
        return not before.startswith("|")
    return block.rstrip("*_ ").endswith(":") and not re.match(_MARKER, block)


def _blocks(markdown: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it is code."""
    lines: list[str] = []
    is_code = False
    for line in markdown.splitlines():
        is_one_line = bool(lines) and (is_code or lines[0].lstrip().startswith(("#", "|")))
        if lines and (is_one_line or not line.strip() or re.match(_OPENS_A_BLOCK, line) or _starts_afresh(lines, line)):
            yield " ".join(lines), is_code
            lines = []
        if line.lstrip().startswith("```"):
            is_code = not is_code
        elif line.strip():
            lines.append(line)
    yield " ".join(lines), is_code


def _starts_afresh(before: list[str], line: str) -> bool:
    """People also write a rule to a line, with no bullet."""
    return line[:1].isupper() and (before[-1].rstrip().endswith((".", "!")) or len(before[-1]) < 60)


@cache
def _vocabulary() -> tuple[frozenset[str], dict[str, str]]:
    """The stems that name no subject, and for each synonym the first of its line."""
    groups = [terms.stems_of(line.split()) for line in _SYNONYMS.strip().split("\n")]
    return frozenset(terms.stems_of(_OF_ANY_RULE.split())), {stem: group[0] for group in groups for stem in group}


def _words_of(text: str) -> frozenset[str]:
    of_any_rule, synonyms = _vocabulary()
    found = terms.analyse(text).stems
    return frozenset(synonyms.get(stem, stem) for stem in found if stem not in of_any_rule and len(stem) > 1)


class PassageIndex:
    def __init__(self, passages: list[Passage]) -> None:
        self.passages = passages
        terms.stems_of(
            word for each in passages for word in re.findall(r"[a-z]+", each.text.lower())
        )  # at once, for speed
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
