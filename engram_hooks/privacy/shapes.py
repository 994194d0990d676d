"""What a value looks like: random, a password, a placeholder, code, or a key that stands alone.

Vendors shape their keys alike: a short prefix, then a long random body. A body with letters of both cases is enough by
itself. One in a single case is what commits, digests and UUIDs look like too, so there the prefix decides: it has to
say "key", or be no word at all.

    fc-3f9c…  lsv2_pt_3f9c…  shippo_live_3f9c…      keys
    build-3f9c…  req_3f9c…  cus_NaU2VKIvjLDkKo      ids
"""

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

SHORTEST = 15
_LABEL = r"(?:[a-z][a-z0-9]{0,11}|[A-Z][A-Z0-9]{0,7}|\d{1,2})[-_]"
_MOST_LABELS = 4
_SAY_KEY = frozenset("key sk secret token tkn pat api apikey auth live private".split())  # noqa: SIM905
# Short words and abbreviations that say what an id or a hash is of.
_SAY_ID = frozenset(
    """id uid oid uuid guid sha git rev ref tag tmp temp app pod job run env dev ci pr v db img src lib bin pkg npm fk
    uq idx vol ami sg req msg resp call toolu srvtoolu chatcmpl cmpl asst thread file batch conv sess session
    user usr org acct cus sub si pi pm ch cs in il re txn evt seti price prod plan card promo pk dpl prj team
    doc rec order task trace test fix feat agent hash cache main node head base next tree blob data copy dist
    site page post item work""".split()  # noqa: SIM905
)
# A digest, a public key, a number, a C++ symbol, a node of GitHub's, an IPFS address, and a MIME boundary.
_NOT_KEYS = r"(?:sha|md)\d+[-_]|AAAA[BCE]|0x|_+Z|[A-Z]{1,6}_kw[DH]|baf[ky]|Qm\w{44}$|---"
_NAMED_AN_ID = r"""(?:[\W_](?:id|ID)|[a-z](?:Id|ID)|(?i:uid|etag|hash|digest|checksum))s?[\\"'`:= ]{1,5}(?:W/")?$"""
_AFTER_A_NAME = r"\.[a-z]{2,5}(?![a-z])|/"  # it names a file or a folder
_BEFORE_A_NAME = ("/", "\\", "base64,", "SHA256:", "h1:")  # a path, an image or a checksum

# The shortest body that is taken for a key.
_BOTH_CASES_AFTER_A_VENDOR, _BOTH_CASES_AFTER_A_WORD, _BOTH_CASES, _BOTH_CASES_AFTER_AN_ID = 12, 20, 28, 36
_ONE_CASE_AFTER_A_VENDOR, _ONE_CASE = 25, 32  # a Mongo id has 24 digits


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


def may_hold_one(text: str, _place: int = 0) -> bool:
    """Prose has no long word with a capital or a digit in it."""
    long_words = (word for word in text.split() if len(word) >= SHORTEST)
    return any(not word[1:].islower() or any(map(str.isdigit, word)) for word in long_words)


def is_key(match: re.Match[str]) -> bool:
    token, text = match[0][:LONGEST_JUDGED].rstrip("="), match.string
    if re.match(_NOT_KEYS, token) or text.endswith(_BEFORE_A_NAME, 0, match.start()):
        return False
    if re.search(_NAMED_AN_ID, " " + text[max(0, match.start() - 20) : match.start()]):
        return False
    labels, body = _split(token)
    if _has_both_cases(body):
        return len(body) >= _shortest_in_both_cases(labels) and _is_random(body)
    if "/" in token or re.match(_AFTER_A_NAME, text[match.end() : match.end() + 7]):
        return False
    if is_uuid(body):
        return not _SAY_KEY.isdisjoint(labels) and labels[-1] not in _SAY_ID
    run = max(re.split("[-_+]", body), key=len)
    if labels:
        return _is_a_vendors(labels) and body.startswith(run) and is_random(run, _ONE_CASE_AFTER_A_VENDOR)
    return run == token and not is_hexadecimal(run[4:]) and is_random(run, _ONE_CASE)


def _split(token: str) -> tuple[list[str], str]:
    """The words of the prefix, in lower case, and the body."""
    labels: list[str] = []
    while len(labels) < _MOST_LABELS and not is_uuid(token) and (label := re.match(_LABEL, token)):
        labels.append(label[0][:-1].lower())
        token = token[label.end() :]
    return labels, token


def _is_a_vendors(labels: list[str]) -> bool:
    if not _SAY_KEY.isdisjoint(labels):
        return labels[0] != "pk" and labels[-1] not in _SAY_ID - {"test"}
    is_worded = any(len(word) > 4 for label in labels for word in words(label))
    return _SAY_ID.isdisjoint(labels) and not is_worded and labels[0][0].isalpha()


def _shortest_in_both_cases(labels: list[str]) -> int:
    """A random body can itself open with what looks like a prefix, which then counts toward its length."""
    if not labels:
        return _BOTH_CASES
    if _is_a_vendors(labels):
        return _BOTH_CASES_AFTER_A_VENDOR
    return _BOTH_CASES_AFTER_AN_ID if labels[0] in _SAY_ID else _BOTH_CASES_AFTER_A_WORD


def _has_both_cases(body: str) -> bool:
    return min(sum(map(str.islower, body)), sum(map(str.isupper, body))) >= max(2, len(body[:60]) / 12)


def _is_random(body: str) -> bool:
    """Chance changes between small letters, capitals and digits at nearly two places in three. A name seldom does."""
    runs = re.findall(r"[a-z]+|[A-Z]+|\d+", body)
    is_chopped = len(runs) >= 0.35 * sum(map(len, runs))
    return is_chopped and share_in_words(body) < 0.6
