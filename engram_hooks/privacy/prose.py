"""Secrets that only the sentence gives away: a password of plain words, and a value some way from its name.

    the password is swordfish       DB_PASSWORD=correct horse battery     our key with the carrier is 3f9c…
    the password is wrong           DB_PASSWORD=hunter2 npm start         the token leak is fixed in commit 3f9c…

The first row has secrets, and the second does not, but for hunter2.
"""

import re

from engram_hooks.privacy import naming, shapes
from engram_hooks.privacy.naming import Names
from engram_hooks.text.strings import fold
from engram_hooks.text.terms import STOP_WORDS

_SHORTEST_PASSWORD, _SHORTEST_KEY = 5, 16
_PLAINLY_A_KEY, _LENGTHS_OF_A_HASH = 20, (24, 40, 64)
_NEAR = 90  # characters
# What is said of a password. Participles and most adjectives have one of the endings.
_DESCRIBING_ENDINGS = (
    "ed", "ing", "able", "ible", "ive", "less", "ful", "ous", "ory", "ally", "tly", "ely", "tion", "ado", "ada", "ido",
    "ida", "ados", "adas", "idos", "idas", "oria", "orio", "iva", "ivo", "mente", "ando", "iendo", "cion", "arla",
)  # fmt: skip
_DESCRIBING = frozenset(
    """wrong right correct incorrect valid invalid weak strong short long longer shorter stronger weaker empty blank
    plain plaintext cleartext clear secure insecure safe unsafe secret private public optional temporary random unique
    different identical equal same simple complex common default current stale fine good okay null absent present
    known unknown shown hidden written given taken chosen stolen broken forgotten overwritten reset sent kept lost
    unset part still never always only also just again there here somewhere elsewhere nowhere whatever something
    anything nothing already otherwise inside below above under behind which either neither both often usually
    numeric alphanumeric static dynamic global local internal external personal critical crucial essential important
    necessary sufficient ready available gone mine yours input output field fields value string text hash policy
    rules manager prompt login form check change authentication combination pair match matches every first after before
    without until unless once when while instead through correcta incorrecta valida invalida debil fuerte corta larga
    vacia segura insegura secreta publica opcional temporal aleatoria unica distinta diferente igual misma sencilla
    facil dificil comun actual nueva vieja antigua anterior erronea necesaria suficiente importante fundamental
    demasiado siempre nunca solo tambien parte texto otra buena mala nula numerica fija propia mayor menor cualquier
    aqui ahora antes despues cada desde hasta entre""".split()  # noqa: SIM905
)
_WHEN = ("now", "today", "yesterday", "ahora", "hoy", "ayer")
_GOING_ON = "|".join([*sorted(STOP_WORDS), "please", "thanks", "btw", "here", "though", *_WHEN, "gracias"])
# Patterns. A run of words ends where the sentence goes on.
MORE_WORDS = rf"(?: (?!(?:{_GOING_ON})\b)[^\W_]{{1,24}}+(?![=:/-]|\.\w)){{1,24}}+"
PLAIN_WORDS = rf"(?P<secret>[^\W\d_]{{2,24}}+(?:{MORE_WORDS})?+)(?![\w(/=-]|[.'][\w(])"
NAME_AND_LINK = (
    r"(?P<name>(?i:password|passphrase|contrase[nñ]a|contra|clave|frase de paso))(?i:(?: nueva| anterior| actual)?"
    r"(?: (?:for|of|on|at|del?|para|en)(?: [\w.@'-]{1,30}+){1,4}?)?"
    r"(?:'s|,?(?: which)? (?:is|was|es|era|será)(?: now| still| just| ahora)?:?"
    r"| (?:to|a|por)(?= \w++(?:[.,\n]|$| (?:y|and|yesterday|today|ayer|hoy)\b))| -| escribe| pon)) [«“`\"']?"
)
_PROGRAMS = frozenset(
    """psql pg_dump pg_restore mysql mysqldump mongosh redis npm npx pnpm yarn bun node deno python python3 pytest uv
    poetry pip make docker podman kubectl helm terraform ansible cargo go java mvn gradle dotnet php composer ruby rails
    rake bundle mix flask uvicorn gunicorn alembic bash sh zsh env sudo curl git gh aws gcloud restic borg ssh sshpass
    just task tsx vitest jest""".split()  # noqa: SIM905
)
_PASSWORD_WORD = r"(?i)\b(?:password|passwd|passphrase|contrase[nñ]a|contra|clave|creds|credentials|credenciales)\b"
_TOKEN_WORD = r"(?i)\b(?:token|secret[oa]?|llave|(?:api|access|private|signing|license|our|my|the)[ _-]?key)\b"
_TOKEN_WORD += r"|\b(?:recovery|backup|access) code\b|\bc[oó]digo de (?:recuperaci|respaldo|acceso)"
_INTRODUCED = r"""(?i)(?:[:`'"«“]|\b(?:is|was|use|try|with|es|era|usa|con|'s)| [-/—]|[-=]>) ?$"""
_THEN_NAMED = r"""(?i)[`'"»”]? (?:is|was|as|es|era|como) (?:the|my|our|an?|la|el|mi|token|clave|contrase)"""
_NAMED_OTHERWISE = (
    r"(?i)(?:commit|sha\d*|hash|digest|checksum|fingerprint|huella|id|identificador|uuid|revision|branch|rama|user"
    r"|usuario|username|version|file|archivo|column|columna|table|tabla|field|campo|variable)\W*(?:is|was|es|era)?\W*$"
)


def _describes(word: str) -> bool:
    word = fold(word)
    return (
        word in _DESCRIBING or word in STOP_WORDS or word.endswith(_DESCRIBING_ENDINGS) or shapes.is_placeholder(word)
    )


def _is_no_sentence(words: list[str]) -> bool:
    """Of three or more. "correct horse battery" is none, and "stored somewhere safe" is one."""
    opens_like_one = fold(words[0]) in STOP_WORDS or words[0].endswith(("ed", "ing", "ada", "ida"))
    return not opens_like_one and sum(map(_describes, words)) <= len(words) // 3


def may_name_a_password(text: str, _place: int) -> bool:
    lowered = text.lower()
    return "pass" in lowered or "contrase" in lowered or "clave" in lowered


def is_a_told_password(match: re.Match[str]) -> bool:
    """For plain words after "the password is". One word has to end its clause, and several have to be no sentence."""
    first, *others = match["secret"].split()
    if len(first) < _SHORTEST_PASSWORD - 2 * bool(others) or len(others) == 1:
        return False
    if others:
        return _is_no_sentence([first, *others])
    is_a_verb = match["name"].lower() == "clave" and first.endswith(("ar", "er", "ir"))  # "la clave es simplificar"
    is_a_term = match["name"].lower() == "clave" and match.string.endswith("palabra ", 0, match.start())
    return not (_describes(first) or is_a_verb or is_a_term)


def is_an_unquoted_phrase(match: re.Match[str]) -> bool:
    """For the words after DB_PASSWORD=. A command can follow a setting, and so can a sentence."""
    name = naming.whole_name(match)
    first, second, *others = match["secret"].split()
    if naming.judge(name) not in (Names.PASSWORD, Names.TOKEN) or shapes.is_placeholder(first):
        return False
    if second in _PROGRAMS or re.match(r" (?:-|\S*[/.]\w)", match.string[match.end() : match.end() + _NEAR]):
        return False
    if match["sign"].strip() == "=" and name.isupper():
        return not shapes.is_random(first)
    opens_the_line = (
        not match.string[max(0, match.start() - _NEAR) : match.start()].rpartition("\n")[2].strip().count(" ")
    )
    is_prose = first.endswith("s") or not _is_no_sentence([first, second, *others])
    is_cut_short = re.match(r" \w", match.string[match.end() : match.end() + 2])
    return bool(others) and not is_cut_short and opens_the_line and not is_prose and first.isalpha()


def is_near_its_name(match: re.Match[str]) -> bool:
    """For a value that a sentence sets apart, as after "is" or a colon."""
    text, value = match.string, shapes.bare(match["secret"])
    before = re.split(r"\n|[.!?] ", text[max(0, match.start() - _NEAR) : match.start()])[-1]
    after = re.split(r"\n|[.!?] ", text[match.end() : match.end() + _NEAR])[0]
    needs_no_introduction = shapes.is_random(value, _PLAINLY_A_KEY) and len(value) not in _LENGTHS_OF_A_HASH
    sentence = before if needs_no_introduction or re.search(_INTRODUCED, before) else ""
    if re.match(_THEN_NAMED, after):
        sentence += after[: _NEAR // 2]
    if not sentence or re.search(_NAMED_OTHERWISE, before) or shapes.is_uuid(value):
        return False
    is_random = shapes.is_random(value, _SHORTEST_KEY) and not re.match(
        r"[a-z]{2,8}[_-]", value
    )  # tokens.py judges those
    if re.search(_PASSWORD_WORD, sentence):
        return is_random or _is_plainly_a_password(value)
    return is_random and bool(re.search(_TOKEN_WORD, sentence))


def _is_plainly_a_password(value: str) -> bool:
    is_other = shapes.is_hexadecimal(value) or re.fullmatch(r"\S+@\S+\.[a-z]{2,}|@.*", value)  # a commit, an address
    return shapes.is_like_a_password(value) and not is_other and shapes.share_in_words(value) < 0.75
