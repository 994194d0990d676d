"""Splitting a doc into passages, and choosing those that are on the subject of a rule or a decision.

Likeness of words only chooses what to quote. Whether a passage agrees or conflicts is for its reader to say.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator

from engram_hooks.protocol import stems, terms
from engram_hooks.values import Value

LONGEST = 300  # characters. A longer paragraph is taken a sentence at a time
_OPENS_A_BLOCK = r"\s*(?:[-*+>|#]|\d+[.)] |```|\*\*)"
_MARKER = r"^\s*(?:[-*+>] +|\d+[.)] +)+"
_MOST_READ = 600  # characters of a rule
# Words that any rule may have, whatever it is about.
_OF_ANY_RULE = """
always never must should shall only every all any each new use using used prefer avoid instead rather don dont t please
keep make add write put go goes get need needs before after without over via per also just more one own other up out
directly project code file files repo repository
siempre nunca debe deben solo todo toda todos todas cada nuevo nueva nuevos nuevas usar usa usamos utilizar preferir
evitar vez lugar mantener hacer anadir agregar escribir poner van va antes despues sin sobre tambien ningun ninguna
directamente proyecto codigo archivo archivos fichero ficheros repositorio"""


class Passage(Value):
    file: str  # as the repository names it
    text: str  # on one line, without its bullet
    heading: str  # that it stands under


def of(file: str, markdown: str) -> list[Passage]:
    """A paragraph, an item of a list, a row of a table or a line of code, each whole however it is wrapped."""
    found, heading = [], ""
    for block, is_code in _blocks(markdown):
        text = " ".join(re.sub(_MARKER, "", block).split())
        if text.startswith("#") and not is_code:
            heading = text = text.lstrip("# ")
        pieces = re.split(r"(?<=[.!?]) ", text) if len(text) > LONGEST else [text]
        found += [Passage(file=file, text=piece, heading=heading) for piece in pieces if any(map(str.isalpha, piece))]
    return found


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


class Index:
    def __init__(self, passages: list[Passage]) -> None:
        self.passages = passages
        stems.of(word for each in passages for word in re.findall(r"[a-z]+", each.text.lower()))  # at once, for speed
        self._words = [_words_of(each.text) for each in passages]
        self._counts = Counter(word for words in self._words for word in words)

    def sharing_a_word_with(self, text: str) -> list[Passage]:
        wanted = _words_of(text[:_MOST_READ])
        return [passage for passage, words in zip(self.passages, self._words, strict=True) if words & wanted]

    def on_the_subject_of(self, text: str) -> list[Passage]:
        """The best first."""
        wanted = _words_of(text[:_MOST_READ])
        scored = [(self._score(wanted, words), place) for place, words in enumerate(self._words) if words & wanted]
        return [self.passages[place] for score, place in sorted(scored, key=lambda pair: -pair[0]) if score >= 0.3]

    def _score(self, wanted: frozenset[str], words: frozenset[str]) -> float:
        weight = {word: math.log(1 + 50 / max(1, self._counts[word])) for word in wanted}
        return sum(weight[word] for word in wanted & words) / sum(weight.values())


def _words_of(text: str) -> frozenset[str]:
    return frozenset(terms.analyse(text).stems) - frozenset(stems.of(_OF_ANY_RULE.split()))
