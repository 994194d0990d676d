"""Removing secrets and `<private>` blocks.

Each rule names the substrings without which it cannot match, so ordinary text compiles and runs
almost none of them. Time is linear: a repeat is bounded, or it is possessive and its match is
consumed, or a look-behind lets it start only once in a run of its own characters.
"""

import re
from collections.abc import Callable, Sequence

from engram_hooks.protocol.text import printable
from engram_hooks.values import Value

MARK = "[REDACTED]"


class Rule(Value):
    name: str
    hints: tuple[str, ...]  # in lower case
    pattern: str  # its group `secret`, or else its whole match, is replaced
    sample: str  # the test suite checks that the rule removes the part after the last space
    applies: Callable[[re.Match[str]], bool] | None = None


_START = r"(?<![A-Za-z0-9_-])"
_VALUE = r"""(?P<secret>"(?:\\.|[^"\\\n]){1,2000}+"|'[^'\n]{1,2000}+'|`[^`\n]{1,2000}+`|[^\s]++)"""
_REFERENCE = (
    r"\$\{?[A-Za-z_][A-Za-z_]*\d?\}?|\$[({].*|%\w+%|\{.*|<.*>|\[REDACTED.*|[*x.…•_-]+"
    r"|(?:process\.|import\.meta\.|os\.)?env(?:iron)?[.\[].*|[A-Za-z_]+(?:\.[A-Za-z_]+)*[(\[].*"
    r"|(?:self|this|config|cfg|settings|options|opts|args|req|request|user|data|params|props|secrets|var)\.[A-Za-z_.]+"
)
_NOT_A_VALUE = frozenset(
    "none null nil undefined true false yes no str string bool boolean int bytes any text optional required "  # noqa: SIM905
    "secretstr the a an is it not must should use see we el la los las un una se es debe password token secret".split()
)


def _is_literal(match: re.Match[str]) -> bool:
    """Whether an assigned value is the secret itself, and not a type, a variable or the next word of a sentence."""
    raw, key, sign = match["secret"], match["key"], match["sign"]
    value = raw.rstrip(",;.)*").strip("\"'`") or "-"
    if value.lower() in _NOT_A_VALUE or re.fullmatch(_REFERENCE, value):
        return False
    if raw[0] in "\"'" or (sign == "=" and key.isupper()):
        return True
    if sign != "=" and re.fullmatch(r"(?i)[a-z_.]*(?:password|token|secret|key)[a-z_]*", value):
        return False
    if key.lower().startswith(("pass", "pwd", "contrase")):
        return True
    return len(value) >= 6 and not value.isdecimal() and (len(value) >= 24 or any(map(str.isdigit, value)))


def _is_random(match: re.Match[str]) -> bool:
    """Whether a token has an unbroken run that no hyphenated name would have."""
    runs = re.split("[-_]", match[0])
    mixed = any(map(str.isupper, match[0])) and any(map(str.isdigit, match[0]))
    return mixed or any(len(run) >= 20 or (len(run) >= 12 and not run.isalpha()) for run in runs)


def _is_not_reference(match: re.Match[str]) -> bool:
    return not re.fullmatch(_REFERENCE, match["secret"].strip("\"'"))


def _token(name: str, prefixes: str, rest: str, sample: str) -> Rule:
    starts = prefixes.split()
    pattern = f"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, starts))}){rest}"
    return Rule(name=name, hints=tuple(map(str.lower, starts)), pattern=pattern, sample=starts[0] + sample)


# Samples are assembled at run time so that secret scanners leave this file alone.
RULES = (
    Rule(
        name="private key",
        hints=("private key",),
        pattern=r"(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]{0,50}-----|\Z)",
        sample="-----BEGIN RSA PRIVATE" + " KEY-----\n MIIEowIBAAKCAQEA",
    ),
    Rule(
        name="Anthropic, OpenAI and similar keys",
        hints=("sk-",),
        pattern=_START + r"sk-[A-Za-z0-9_-]{16,}+",
        sample="sk-" + "ant-api03-" + "aB3d" * 8,
        applies=_is_random,
    ),
    _token("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"[A-Za-z0-9_]{20,}+", "aB3d" * 9),
    _token("GitLab token", "glpat- glrt- gldt-", r"[A-Za-z0-9_.-]{16,}+", "aB3d" * 5),
    _token("AWS access key", "AKIA ASIA", r"[A-Z0-9]{16,}+", "AB3D" * 4),
    _token("Google key or token", "AIza ya29. GOCSPX-", r"[A-Za-z0-9_-]{20,}+", "aB3d" * 9),
    _token("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", r"[A-Za-z0-9-]{10,}+", "1234-" + "aB3d" * 4),
    _token("Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[A-Za-z0-9]{10,}+", "aB3d" * 6),
    _token("registry or platform token", "npm_ hf_ gsk_ xai- dop_v1_ shpat_ sbp_", r"[A-Za-z0-9]{30,}+", "aB3d" * 9),
    _token("PyPI or Vault token", "pypi-AgE hvs.", r"[A-Za-z0-9_-]{20,}+", "aB3d" * 9),
    _token("SendGrid key", "SG.", r"[A-Za-z0-9_-]{16,64}+\.[A-Za-z0-9_-]{16,}+", "aB3d" * 5 + "." + "aB3d" * 9),
    Rule(
        name="webhook URL",
        hints=("hooks.slack.com/", "/api/webhooks/"),
        pattern=r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{16,}+)",
        sample="https://hooks.slack.com/services/" + "T0/B0/" + "aB3d" * 6,
    ),
    Rule(
        name="JWT",
        hints=("eyj",),
        pattern=_START + r"eyJ[A-Za-z0-9_-]{6,}+\.[A-Za-z0-9_-]{2,}+\.[A-Za-z0-9_.-]*+",
        sample="eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl",
    ),
    Rule(
        name="password in a URL",
        hints=("://",),
        pattern=r"://[^\s:/]{0,200}+:(?!\d{1,5}/)(?P<secret>[^\s/]{1,500}|[^\s@:]{1,100}+)@",
        sample="postgres://app:" + "hunter2@db/shop",
        applies=_is_not_reference,
    ),
    Rule(
        name="token as a URL's user",
        hints=("://",),
        pattern=r"://(?P<secret>[A-Za-z0-9_-]{24,500}+)@",
        sample="https://" + "aB3d" * 8 + "@example.com/repo.git",
    ),
    Rule(
        name="authorization header",
        hints=("authorization", "cookie"),
        pattern=r"""(?i)(?:authorization|cookie(?=["']?: ?["']?[\w.-]{1,99}=))["']?[ \t]{0,3}[:=][ \t]{0,9}["']?"""
        r"""(?P<scheme>(?:bearer|basic|token|digest|apikey|bot) +)?+(?P<secret>(?:[^\s"';]++(?:; (?=\S{1,99}=))?)++)""",
        sample="Authorization: Basic " + "dXNlcjpwYXNz",
        applies=lambda m: _is_not_reference(m) and len(m["secret"]) >= (7 if m["scheme"] else 16),
    ),
    Rule(
        name="bearer token",
        hints=("bearer ",),
        pattern=r"(?i)\bbearer (?P<secret>[A-Za-z0-9._~+/=-]{16,}+)",
        sample="Bearer " + "aB3d" * 6,
        applies=_is_random,
    ),
    Rule(
        name="password on a command line",
        hints=("--pass", "--token", "--api-key", "--user", " -u ", "sshpass", "mysql"),
        pattern=r"(?:--(?:password|passwd|token|api-key) (?!-)|(?:--user| -u) [\"']?[\w.@-]{1,99}+:(?!//|\d+\s)"
        r"|sshpass -p ?|mysql\w{0,9} [^\n]{0,120}? -p(?=\S))" + _VALUE,
        sample="psql --password " + "hunter2",
        applies=lambda m: _is_not_reference(m) and m["secret"].lower() not in ("flag", "option", "is", "to", "and"),
    ),
    Rule(
        name="assigned secret",
        hints=("pass", "pwd", "secret", "token", "key", "contrase", "clave", "credential"),
        pattern=r"(?i)(?P<key>pass(?:word|wd|phrase)|(?<=_)(?:pass|pwd)|(?<=;)pwd|contrase(?:ñ|n\u0303?)a|secreto?"
        r"|token|clave|credentials?|(?:api|access|secret|private|account|signing|encryption|auth)[ _-]?key(?:_base)?)"
        r"""["'*]{0,2}+(?P<sign>[ \t]{0,20}+(?:=>|:=|[:=](?![=:]))(?:\*\*)?[ \t]{0,20}+)""" + _VALUE,
        sample="contraseña: " + "hunter2",
        applies=_is_literal,
    ),
)


def redact(text: str, patterns: Sequence[str] = ()) -> str:
    """Printable text without secrets. Call it before shortening: half a key matches no rule."""
    # Escape codes go first, since one could split a secret in two.
    text = _without_private(printable(text))
    for pattern in patterns:
        text = re.sub(pattern, MARK, text)
    lowered = text.lower()
    for rule in RULES:
        for hint in rule.hints:
            if hint in lowered:
                text = _apply(rule, text)
                break
    return text


def _apply(rule: Rule, text: str) -> str:
    pattern = re.compile(rule.pattern)
    part = "secret" if "secret" in pattern.groupindex else 0
    pieces, kept, position = [], 0, 0
    while match := pattern.search(text, position):
        start, position = match.span(part)
        if rule.applies is None or rule.applies(match):
            pieces += [text[kept:start], MARK]
            kept = position
        elif part and position - start < 300:
            position = start  # a harmless value can hold a real assignment: token=$T&password=hunter2
    return "".join(pieces) + text[kept:]


def _without_private(text: str) -> str:
    if "<" not in text:
        return text
    pieces, depth, kept = [], 0, 0
    for tag in re.finditer(r"(?i)<\s{0,9}(/?)\s{0,9}private(?:\s[^<>]{0,200})?>", text):
        if not tag[1]:
            if not depth:
                pieces += [text[kept : tag.start()], MARK]
            depth += 1
        elif depth:
            depth -= 1
            kept = tag.end()
    return "".join(pieces) + ("" if depth else text[kept:])
