"""What a value looks like: random, a password, a placeholder, code or the next word of a sentence."""

import re

LONGEST_JUDGED = 300  # a longer value is taken for a secret

_PLACEHOLDER = (
    r"\$[A-Z_][A-Z_0-9]*(?:[&\"'].*)?|\$[a-z_]+|\$[({].*|%\w+%|%\(?\w*\)?s|#?\{\{?.*\}|\{\{.*|<.*>|<[a-z_-]+|\[REDACTED.*|[\W_x]+"
    r"|(?i:your[_-][a-z_-]+|[a-z_-]+[_-]here)"
)
_NAME = r"[A-Za-z_][A-Za-z_]*+\d{0,3}+[A-Za-z_]*+"
_CODE = (
    r"(?:process\.|import\.meta\.|os\.)?env(?:iron)?[.\[].*"
    rf"|[a-z_]\w\w+(?:\.\w+)*[(\[](?:[A-Za-z_\"'{{].*|)|{_NAME}(?:(?:\??\.|::|->){_NAME})+(?:[(\[!].*)?"
    r"|[a-z]{3,}+(?:[A-Z_][a-z]++)+\(\d.*|(?:[A-Z][a-z]+)+(?:[<\[(](?:[A-Za-z_&\"'(].*|\]|)|\?|(?<=String)!)|[&*](?:'a|str|[A-Z][a-z]\D*)"
)
_PATH = r"(?:~|\.{0,2})/[\w./-]*|[\w.-]+(?:/[\w.-]+)*\.[a-z]{1,5}(?::\d+)*|[a-z_-]+(?:/[a-z_-]+)+|\w+://.*"
_QUANTITY = r"[-+v^~]?\d[\d.,:/%T_-]*+(?:[a-z]{1,5}|Z)?"  # a count, a date, a version, 15m or 256-bit
_TERM = (
    r"(?i)(?:sha|md|argon|pbkdf|base|utf|oauth|aes|rsa|ed|hs|rs|es|x|ipv|http|tls|u?int|float|pkcs|chacha|blake|fido)"
    r"-?\d{1,5}[a-z]{0,2}(?:-[a-z0-9]+)*|(?-i:[A-Z]{2,8}-\d+)"
)
_WORD = r"[A-Z]?[a-zà-ÿ]+|[A-Z]{2,}(?![a-z])"
_PRONOUNCEABLE = r"(?!.*[^aeiouyà-ÿ]{5}|.*(?:q[^ul]|[jv][^aeiouyà-ÿsrt]|[^aeiouyà-ÿn][xq]))(?=.*[aeiouyà-ÿ])"
_SHORT_WORDS = frozenset("id db pw to of is by in on my no de la el mi api jwt url sql pwd str cfg ctx key".split())  # noqa: SIM905
_NOT_A_VALUE = frozenset(
    """none null nil undefined true false yes no str string bool boolean int bytes any text optional required secretstr
    same-origin include omit the a an is it not must should use see we when to and flag option await new async
    function return varchar number uint8array buffer unknown ok self this n/a empty missing invalid expired
    hidden redacted todo tbd el la los las un una se
    es debe password token secret contraseña""".split()  # noqa: SIM905
)
# After a password, a sentence goes on with one of these. After any other word, the "password" was itself prose.
_AFTER_A_VALUE = frozenset(
    "and or then for but user username login host port please thanks y o para pero usuario luego ssh scp rsync".split()  # noqa: SIM905
)


def bare(raw: str) -> str:
    """Without its quotes, and without the punctuation of the sentence or the code around it."""
    return raw.rstrip(",;.:)*}").strip("\"'`\\«»“”") or "-"


def is_placeholder(value: str) -> bool:
    return value.lower() in _NOT_A_VALUE or bool(re.fullmatch(_PLACEHOLDER, value))


def is_code(value: str) -> bool:
    return bool(re.fullmatch(_CODE, value)) and not is_random(value)


def is_path(value: str) -> bool:
    return bool(re.fullmatch(_PATH, value)) and not is_random(value)


def is_quantity(value: str) -> bool:
    return bool(re.fullmatch(_QUANTITY, value))


def words(value: str) -> list[str]:
    """The parts of an identifier that could be words."""
    return [part for part in re.findall(_WORD, value) if _is_word(part)]


def _is_word(part: str) -> bool:
    if part.lower() in _SHORT_WORDS:
        return True
    return len(part) >= (4 if part.isupper() else 3) and bool(re.match(_PRONOUNCEABLE, part.lower()))


def share_in_words(value: str) -> float:
    return len("".join(words(value))) / max(1, sum(map(str.isalnum, value)))


def is_made_of_words(value: str) -> bool:
    return share_in_words(value) >= 0.75


def is_random(value: str, shortest: int = 16) -> bool:
    """Whether it has an unbroken run of letters and digits that nobody would have chosen as a name."""
    for run in re.findall(rf"[A-Za-z0-9]{{{shortest},{LONGEST_JUDGED}}}", value):
        has_one_kind = run.isdigit() or (run.isalpha() and (run.islower() or run.isupper()))
        is_a_name = share_in_words(run) >= 0.65 or sum(len(word) >= 4 and word.istitle() for word in words(run)) >= 3
        if not has_one_kind and (is_hexadecimal(run) or not is_a_name):
            return True
    return False


def is_hexadecimal(value: str) -> bool:
    return not value.strip("0123456789abcdefABCDEF")


def is_uuid(value: str) -> bool:
    return bool(re.fullmatch(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", value))


def is_like_a_password(value: str) -> bool:
    """For where prose or code is as likely as a password: hunter2 and kTqzRvWp are, and useEffect and 12 are not."""
    if len(value) < 6 or (value.isalpha() and (value[1:].islower() or value.isupper())):
        return False
    if re.fullmatch(r"[A-Z][a-zà-ÿ]+[._-][A-Z][a-zà-ÿ]+\d{1,4}", value):  # Blue_Horse77
        return True
    if re.fullmatch(r"[a-z]+(?::\w+){2,}", value):  # a cache's key
        return False
    if is_placeholder(value) or is_code(value) or is_path(value) or is_quantity(value) or re.fullmatch(_TERM, value):
        return False
    if re.search(r"\w[!@#$%^&*]|[@#$%^&]\w", value.rstrip("!")):
        return True
    if any(map(str.isdigit, value)):
        is_run_together = value[1:].islower() and not re.match(_TERM, value)  # unlike hashedPassword2 or base64encoded
        if value.isalnum() and (len(value) <= 12 or is_run_together):
            return True
        return len(words(value)) < 2 or not is_made_of_words(value)
    return value.isalpha() and not is_made_of_words(value)


def is_prose(value: str, following: str) -> bool:
    """Whether the value is a plain word with which a sentence goes on. `following` is the text after it."""
    is_plain = value.replace("-", "").isalpha() and (value[1:].islower() or value.isupper())
    word = re.match(r" ([^\W\d_]+|\d+)(?![\w=:/]|\.\w)", following)
    return is_plain and word is not None and word[1].lower() not in _AFTER_A_VALUE
