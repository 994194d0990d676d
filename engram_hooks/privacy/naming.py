"""What a name says of the value that it is given: DB_PASSWORD names a secret, and PASSWORD_MIN_LENGTH does not."""

import re
from enum import Enum, auto
from itertools import pairwise

from engram_hooks.privacy import shapes
from engram_hooks.text.strings import fold
from engram_hooks.text.terms import STOP_WORDS

LINKS = ("is", "was", "be", "to", "now", "es", "era", "será", "sería", "queda", "a", "por", "ahora")  # name to value
_LOOKED_AT = 200
_LONGEST_NAME = 60
_LONGEST_FOLLOWING = 40


class Names(Enum):
    NOTHING = auto()
    PASSWORD = auto()
    PASSWORD_OR_PROSE = auto()  # "pass", "clave"
    TOKEN = auto()
    TOKEN_OR_PROSE = auto()  # "key", "auth"


_ENDINGS = {  # a word may end in one of these: PGPASSWORD, authtoken
    Names.PASSWORD: ("password", "passwd", "passphrase", "passcode", "contrasena", "contrasenia", "requirepass"),
    Names.TOKEN: (
        "secret",
        "secreto",
        "secreta",
        "token",
        "apikey",
        "secretkey",
        "accesskey",
        "privatekey",
        "credentials",
    ),
}
_WHOLE_WORDS = {
    Names.PASSWORD_OR_PROSE: ("pass", "pwd", "pw", "clave"),
    Names.PASSWORD: ("psk", "sshpass", "storepass", "keypass", "bindpw"),
    Names.TOKEN: ("credential", "credenciales", "phpsessid", "jsessionid"),
    Names.TOKEN_OR_PROSE: ("key", "llave", "auth", "sig", "signature", "pat", "salt", "sessionid", "sessid", "appid"),
}
_BEFORE_A_SECRET_KEY = """api access private secret encryption encrypt master signing sign license licence client
account app application auth service shared subscription admin deploy consumer hmac jwt session crypto preshared"""
_BEFORE_ANOTHER_KEY = """public pub publishable primary foreign cache sort topic partition idempotency row object
storage routing unique lookup group hash commit dedup next page max min"""
# These make it a name for something about the secret.
_ABOUT = """length len min max name names file path dir url uri id ids type kind policy expiry expires expiration ttl
age count field header prefix enabled required reset rounds regex pattern label placeholder error message arn ref
version size limit timeout algorithm alg provider endpoint env var hash hasher hashers strength format mode method
lifetime store manager service input hint visible changed at days validator validators encoder usage budget location
source scheme class backend rotation strategy domain user username issuer audience scope scopes interval rate index
column encryption"""
_QUALIFIERS = ("api ", "access ", "secret ", "private ", "license ", "cache ", "public ", "primary ", "idempotency ")
_KEY_THINGS = "decision idea punto paso dato palabra factor archivo concepto pieza cambio hallazgo pregunta"
_FEWEST_DIGITS = {Names.PASSWORD: 4, Names.TOKEN: 12}
_SAID_IN_A_MESSAGE = ("too", "invalid", "required", "password", "incorrect", "muy", "demasiado", "contraseña")
_SOURCES = ("env", "str", "string", "hash", "config", "settings")


def judge(name: str) -> Names:
    words = [fold(word) for word in re.findall(r"[A-ZÑ]+(?![a-zñ])|[A-Z]?[^\W\d_A-Z]+|\d+", name.replace("\u0303", ""))]
    about = set(_ABOUT.split())
    for place in reversed(range(len(words))):
        if words[place] in about:
            break
        kind, before = _of_word(words[place]), "".join(words[:place][-1:])
        if kind in (Names.TOKEN, Names.TOKEN_OR_PROSE) and before in _BEFORE_ANOTHER_KEY.split():
            break
        if kind is Names.TOKEN_OR_PROSE and words[place] == "key" and before in _BEFORE_A_SECRET_KEY.split():
            return Names.TOKEN
        if kind is Names.PASSWORD_OR_PROSE and place and words[place] != "clave" and not _counts_runs(before):
            return Names.PASSWORD
        if kind is not Names.NOTHING:
            return kind
    return Names.NOTHING


def _of_word(word: str) -> Names:
    for kind, endings in _ENDINGS.items():
        if word.endswith(endings):
            return kind
    return next((kind for kind, words in _WHOLE_WORDS.items() if word in words), Names.NOTHING)


def _counts_runs(word: str) -> bool:
    """As in first_pass, all_pass and renderPass."""
    return word in ("first", "second", "last", "next", "all", "test", "tests", "render", "proxy", "by", "old", "did")


def whole_name(match: re.Match[str]) -> str:
    """The match begins somewhere inside the name. "API key" is one name."""
    before = match.string[max(0, match.start() - _LONGEST_NAME) : match.start()]
    opening = re.split(r"[^\w-]", before)[-1]
    if not opening and before.lower().endswith(_QUALIFIERS):
        opening = before.split()[-1] + "_"
    return opening + match["name"]


def _word_before(match: re.Match[str]) -> str:
    return "".join(match.string[max(0, match.start() - _LONGEST_NAME) : match.start()].split()[-1:])


def _following(match: re.Match[str]) -> str:
    return match.string[match.end() : match.end() + _LONGEST_FOLLOWING]


def may_be_assigned(text: str, place: int) -> bool:
    words = text[place : place + _LOOKED_AT].split()
    is_described = words[1:2] in (["de"], ["del"])  # contraseña de la base de datos:
    after_name = "".join([*words[:1], *(word[:2] for word in words[1:2])])
    return is_described or any(sign in after_name for sign in ":=\uff1a")


def may_be_told(text: str, place: int) -> bool:
    """Whether the name is an option's, or something other than a plain word stands where its value would."""
    if text[max(0, place - _LONGEST_NAME) : place].rpartition(" ")[2].startswith("-"):
        return True
    words = text[place : place + _LOOKED_AT].split()[:14]
    values = words[1:2] + [word for before, word in pairwise(words) if before.lower().rstrip(":") in LINKS]
    return any(not (word.rstrip(".,;:").isalpha() and (word[1:].islower() or len(word) < 6)) for word in values)


def is_assigned_secret(match: re.Match[str]) -> bool:
    """For a match with the groups `name`, `sign` and `secret`."""
    name, raw = whole_name(match), match["secret"]
    kind, value = judge(name.partition(" de")[0]), shapes.bare(raw)
    if kind is Names.NOTHING:
        return False
    if len(value) > shapes.LONGEST_JUDGED:
        return True
    if shapes.is_placeholder(value) or raw.rstrip("\"'`").endswith(("-...", "_...")):
        return False
    if kind is Names.TOKEN_OR_PROSE:
        return _is_like_a_token(value)
    is_in_environment = match["sign"] == "=" and name.isupper()
    if is_in_environment and (kind is Names.PASSWORD or not shapes.is_quantity(value)):
        return not (value.startswith(("/", "./", "~/")) and shapes.is_path(value))
    if raw[0] in "\"'\\|>":
        return _is_quoted_secret(kind, value)
    if kind is Names.PASSWORD_OR_PROSE:
        is_test = value.lower().startswith("test") and name.isupper()
        is_adjective = name == "clave" and fold(_word_before(match)) in _KEY_THINGS.split()  # "idea clave"
        return not (is_test or is_adjective) and (shapes.is_like_a_password(value) or _is_option(match, value))
    return _is_unquoted_secret(kind, value, match)


def _is_option(match: re.Match[str], value: str) -> bool:
    """As in Pwd=swordfish."""
    return match["sign"] == "=" and not (shapes.is_quantity(value) or shapes.is_code(value) or shapes.is_path(value))


def _is_like_a_token(value: str) -> bool:
    return (shapes.is_random(value) or shapes.is_uuid(value)) and "://" not in value and value.count("-") < 6


def _is_quoted_secret(kind: Names, value: str) -> bool:
    """A message about a password is none."""
    is_message = " " in value and any(
        _of_word(fold(word).strip("?!.:¿¡")) is not Names.NOTHING for word in value.split()[:20]
    )
    if kind is Names.PASSWORD:
        return not is_message or any(map(shapes.is_like_a_password, value.split()))
    is_other = shapes.is_path(value) or (shapes.is_quantity(value) and not value.isalnum())
    return len(value) >= 4 and " " not in value.removeprefix("Bearer ") and not is_other


def _is_unquoted_secret(kind: Names, value: str, match: re.Match[str]) -> bool:
    if shapes.is_prose(match["secret"], _following(match)):
        return False
    if shapes.is_quantity(value):
        return value.isdecimal() and len(value) >= _FEWEST_DIGITS[kind]
    if _names_a_secret(value):
        return False
    is_reference = shapes.is_code(value) or shapes.is_path(value)
    if kind is Names.TOKEN:
        has_digits = len(value) >= 12 and not is_reference and any(map(str.isdigit, value))
        return has_digits or _is_like_a_token(value) or shapes.is_like_a_password(value)
    # In a YAML file, correct.horse is a password. Code would space its =, or call something, or name its source.
    words, is_spaced = shapes.words(value), " =" in match["sign"]
    has_a_source = any(_of_word(word.lower()) is not Names.NOTHING or word.lower() in _SOURCES for word in words)
    if is_reference and (is_spaced or has_a_source or any(sign in value for sign in "([<")):
        return False
    is_variable = len(words) > 1 and value.replace("_", "").isalpha() and shapes.is_made_of_words(value)
    return not (is_variable and is_spaced) and not value.startswith(("/", "http://", "https://"))


def _names_a_secret(value: str) -> bool:
    """As a variable or a type does: db_password, hashedPw, OAuth2Token."""
    words = shapes.words(value)
    if not (words and value.isidentifier() and value.endswith(words[-1]) and shapes.is_made_of_words(value)):
        return False
    kind = _of_word(words[-1].lower())
    return kind in (Names.PASSWORD, Names.TOKEN) or (kind is not Names.NOTHING and words[-1].istitle())


def is_told_secret(match: re.Match[str]) -> bool:
    """For a name that a sentence, a command or a file like .netrc follows with a value, and no = or colon."""
    name, raw = whole_name(match), match["secret"]
    kind, value = judge(name), shapes.bare(raw)
    if kind is Names.NOTHING or len(value) > shapes.LONGEST_JUDGED:
        return kind is not Names.NOTHING
    if name.startswith("-") and kind in (Names.PASSWORD, Names.TOKEN) and not match["link"]:
        return is_argument(match)
    if kind in (Names.TOKEN, Names.TOKEN_OR_PROSE):
        return _is_like_a_token(value) and not shapes.is_code(value)
    if kind is Names.PASSWORD and raw[0] in "'\"«“" and (match["link"] or name.isupper()):
        may_be_a_message = " " in value and any(
            word in STOP_WORDS or word in _SAID_IN_A_MESSAGE for word in value.lower().split()
        )
        may_be_a_message = may_be_a_message and "phrase" not in name and not any(map(str.isdigit, value))
        return not (shapes.is_placeholder(value) or may_be_a_message)
    if name.lower() in ("pass", "pwd") and not match["link"]:  # "pass userId2 to it"
        return False
    return shapes.is_like_a_password(value)


def is_literal_secret(match: re.Match[str]) -> bool:
    """For a quoted string that code sets beside a name."""
    kind, value = judge(whole_name(match)), shapes.bare(match["secret"])
    if kind is Names.PASSWORD:
        return not shapes.is_placeholder(value) and _is_quoted_secret(kind, value)
    return kind is not Names.NOTHING and _is_like_a_token(value)


def is_argument(match: re.Match[str]) -> bool:
    """For the value of an option that takes a secret."""
    value = shapes.bare(match["secret"])
    if len(value) > shapes.LONGEST_JUDGED:
        return True
    is_other = (
        value.startswith(("-", "id=")) or shapes.is_placeholder(value) or bool(re.fullmatch(r"[\d.]+:[\d:]+", value))
    )
    is_apart = match.string[match.start("secret") - 1] == " "
    return not (is_other or (is_apart and shapes.is_prose(match["secret"], _following(match))))
