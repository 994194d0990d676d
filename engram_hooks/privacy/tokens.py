"""Telling a key that stands alone from an id, a hash or a long name.

Vendors shape their keys alike: a short prefix, then a long random body. A body with letters of both cases is enough by
itself. One in a single case is what commits, digests and UUIDs look like too, so there the prefix decides: it has to
say "key", or be no word at all.

    fc-3f9c…  lsv2_pt_3f9c…  shippo_live_3f9c…      keys
    build-3f9c…  req_3f9c…  cus_NaU2VKIvjLDkKo      ids
"""

import re

from engram_hooks.privacy import shapes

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


def may_hold_one(text: str, _place: int = 0) -> bool:
    """Prose has no long word with a capital or a digit in it."""
    long_words = (word for word in text.split() if len(word) >= SHORTEST)
    return any(not word[1:].islower() or any(map(str.isdigit, word)) for word in long_words)


def is_key(match: re.Match[str]) -> bool:
    token, text = match[0][: shapes.LONGEST_JUDGED].rstrip("="), match.string
    if re.match(_NOT_KEYS, token) or text.endswith(_BEFORE_A_NAME, 0, match.start()):
        return False
    if re.search(_NAMED_AN_ID, " " + text[max(0, match.start() - 20) : match.start()]):
        return False
    labels, body = _split(token)
    if _has_both_cases(body):
        return len(body) >= _shortest_in_both_cases(labels) and _is_random(body)
    if "/" in token or re.match(_AFTER_A_NAME, text[match.end() : match.end() + 7]):
        return False
    if shapes.is_uuid(body):
        return not _SAY_KEY.isdisjoint(labels) and labels[-1] not in _SAY_ID
    run = max(re.split("[-_+]", body), key=len)
    if labels:
        return _is_a_vendors(labels) and body.startswith(run) and shapes.is_random(run, _ONE_CASE_AFTER_A_VENDOR)
    return run == token and not shapes.is_hexadecimal(run[4:]) and shapes.is_random(run, _ONE_CASE)


def _split(token: str) -> tuple[list[str], str]:
    """The words of the prefix, in lower case, and the body."""
    labels: list[str] = []
    while len(labels) < _MOST_LABELS and not shapes.is_uuid(token) and (label := re.match(_LABEL, token)):
        labels.append(label[0][:-1].lower())
        token = token[label.end() :]
    return labels, token


def _is_a_vendors(labels: list[str]) -> bool:
    if not _SAY_KEY.isdisjoint(labels):
        return labels[0] != "pk" and labels[-1] not in _SAY_ID - {"test"}
    is_worded = any(len(word) > 4 for label in labels for word in shapes.words(label))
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
    return is_chopped and shapes.share_in_words(body) < 0.6
