"""What a secret looks like: a table of rules, each with a sample that the tests run it on.

Each rule names the substrings without which it cannot match, so ordinary text compiles and runs
almost none of them. Time is linear: a repeat is bounded, or it is possessive and its match is
consumed, or a look-behind lets it start only once in a run of its own characters. When in doubt
whether a value is a secret, it goes.
"""

import re
from collections.abc import Callable

from engram_hooks.values import Value


class Rule(Value):
    name: str
    hints: tuple[str, ...]  # in lower case
    pattern: str  # its group `secret`, or else its whole match, is replaced
    sample: str  # the test suite checks that the rule removes the part after the last space
    needs: str = ""  # as well as one of the hints
    applies: Callable[[re.Match[str]], bool] | None = None
    at_hint: bool = False  # a match starts at one of the hints, so only those places need trying


_START = r"(?<![A-Za-z0-9_-])"
_VALUE = (
    r"""(?P<secret>\\"[^"\n]{1,2000}+"|"(?:\\.|[^"\\\n]){1,2000}+"|'[^'\n]{1,2000}+'|`[^`\n]{1,2000}+`"""
    r"""|[|>][+-]?(?:\n[ \t]++[^\n]++)++|[^\s]++)"""
)
_PLACEHOLDER = r"\$[A-Z_][A-Z_0-9]*|\$[a-z_]+|\$[({].*|%\w+%|\{\{.*|\{\w+\}|<.*>|\[REDACTED.*|[*x.…•_{\[-]+"
_CODE = (
    r"(?:process\.|import\.meta\.|os\.)?env(?:iron)?[.\[].*|[a-z_]\w*(?:\.\w+)*[(\[](?:[A-Za-z_\"'].*|)"
    r"|[a-z_]\w*(?:\.[A-Za-z_]+)+|[\w.-]+(?:/[a-z_.-]+)+\.[a-z]{1,4}|[A-Z]\w*(?:Token|Key)"
)
_NOT_A_VALUE = frozenset(
    """none null nil undefined true false yes no str string bool boolean int bytes any text optional required secretstr
    same-origin include omit the a an is it not must should use see we when to and flag option
    el la los las un una se es debe password token secret""".split()  # noqa: SIM905
)


def _is_literal(match: re.Match[str], maybe_code: bool = True) -> bool:
    """Whether a value is the thing itself, and not a placeholder, a type, code or the next word of a sentence."""
    raw = match["secret"]
    value = _bare(raw)
    if len(value) > 300:
        return True
    if value.lower() in _NOT_A_VALUE or re.fullmatch(_PLACEHOLDER, value):
        return False
    return not maybe_code or raw[0] in "\"'\\" or not re.fullmatch(_CODE, value)


def _bare(raw: str) -> str:
    return raw.rstrip(",;.:)*").strip("\"'`\\") or "-"


def _is_assigned_secret(match: re.Match[str]) -> bool:
    raw, key, sign = match["secret"], match["key"], match["sign"]
    value, word = _bare(raw), key.lower()
    quoted, is_password = raw[0] in "\"'\\|>", word.startswith(("passw", "passp", "pwd", "contrase"))
    before = match.string[max(0, match.start() - 1) : match.start()]
    if word in ("pass", "key", "auth", "sig") and before.isalpha():
        return False
    # In a .env or YAML file, correct.horse is a password. Code would name what it refers to.
    in_code = " =" in sign or len(value) > 300 or any(name in value.lower() for name in ("pass", "env", "secret", "("))
    if not _is_literal(match, maybe_code=in_code or not (is_password or key.isupper())):
        return False
    if word in ("key", "auth", "sig"):  # too common to go by the name alone
        return len(value) >= 20 and _is_random(match) and "/" not in value[:12]
    if value.isdecimal():
        return is_password or word in ("pass", "clave") or len(value) >= 12
    if quoted or (sign == "=" and key.isupper()):
        return True
    variable = r"[a-z]+(?:Password|Token|Secret|Key)"
    if " =" in sign:
        variable += r"|[a-z]+(?:_[a-z]+)+"
    if sign != "=" and len(value) < 60 and re.fullmatch(variable, value):
        return False
    mixed = value[1:] != value[1:].lower() and not value.isupper()
    return is_password or (len(value) >= 6 and (len(value) >= 24 or mixed or any(map(str.isdigit, value))))


def _is_random(match: re.Match[str]) -> bool:
    """Whether a token has an unbroken run that no hyphenated name would have."""
    runs = re.split("[-_]", match.groupdict().get("secret") or match[0])
    return any(len(run) >= 20 or (len(run) >= 8 and not run.isalpha() and not run.isdigit()) for run in runs)


def _is_credential(match: re.Match[str]) -> bool:
    """Whether a header's value is a credential, and not the next word of a sentence."""
    secret = match["secret"]
    if not _is_literal(match):
        return False
    if len(secret) >= 16:
        return True
    return bool(match["scheme"]) and len(secret) >= 7 and not (secret.isalpha() and secret.islower())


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
        needs="@",
        pattern=r"://[^\s:/]{0,200}+:(?!\d{2,5}[/?])(?P<secret>[^\s/]{1,500}|[^\s@:]{1,100}+)@",
        sample="postgres://app:" + "hunter2@db/shop",
        applies=lambda match: not re.fullmatch(_PLACEHOLDER, match["secret"]),
    ),
    Rule(
        name="token as a URL's user",
        hints=("://",),
        needs="@",
        pattern=r"://(?P<secret>[A-Za-z0-9_-]{24,500}+)@",
        sample="https://" + "aB3d" * 8 + "@example.com/repo.git",
    ),
    Rule(
        name="authorization header",
        hints=("authorization", "cookie"),
        pattern=r"""(?i)(?:authorization|cookie(?=["']?: ?["']?[\w.-]{1,99}=))"""
        r"""["'\\\]]{0,3}+ {0,3}[:=] {0,9}["'\\]{0,2}+"""
        r"""(?P<scheme>(?:bearer|basic|token|apikey|bot|negotiate|ntlm) +)?+"""
        r"""(?P<secret>(?:digest|aws4\S{0,20}) [^\n]++|(?:[^\s"';]++(?:; (?=\S{1,99}=))?)++)""",
        sample="Authorization: Basic " + "dXNlcjpwYXNz",
        applies=_is_credential,
        at_hint=True,
    ),
    Rule(
        name="bearer token",
        hints=("bearer ",),
        pattern=r"(?i)bearer (?P<secret>[A-Za-z0-9._~+/=-]{16,}+)",
        sample="Bearer " + "aB3d" * 6,
        applies=_is_random,
        at_hint=True,
    ),
    Rule(
        name="password on a command line",
        hints=("--pass", "--token", "--api-key", "curl ", "sshpass", "mysql", " login ", "redis-cli"),
        pattern=r"(?:--(?:password|passwd|token|api-key) (?!-)|curl [^\n]{0,300}?(?:--user|-u) [\"']?[\w.@-]{1,99}+:"
        r"|sshpass -p ?|mysql\w{0,9} [^\n]{0,120}?(?<= )-p(?=\S)| login [^\n]{0,120}?(?<= )-p "
        r"|redis-cli [^\n]{0,120}?(?<= )-a )" + _VALUE,
        sample="psql --password " + "hunter2",
        applies=_is_literal,
        at_hint=True,
    ),
    Rule(
        name="password after its name",
        hints=("password", "secret_access_key", "identified by"),
        pattern=r"""(?:(?i:password|identified by) (?=')|(?<=[A-Z]_)PASSWORD["'], ?(?=["'])|(?i:(?<=<)password>)"""
        r"""|PASSWORD\n {0,40}+value: |(?<=_)PASSWORD (?=\S{0,99}\d)|secret_access_key (?=\S{16}))""" + _VALUE,
        sample="CREATE USER app WITH PASSWORD " + "'hunter2'",
        applies=_is_literal,
        at_hint=True,
    ),
    Rule(
        name="assigned secret",
        hints=tuple("pass pwd secret token key contrase clave credential auth sig= api access".split()),  # noqa: SIM905
        pattern=r"(?i)(?P<key>(?:pass(?:word|wd|phrase)|secret)(?:\d{1,2}|(?-i:_[A-Z0-9_]{1,30}+))?"
        r"|pass|pwd(?<=[_;]pwd)|secreto"
        r"|contrase(?:ñ|n\u0303?)a(?: del?(?: \w{1,20}+){1,5})?"
        r"|token|clave|credentials?|(?:api|access)[ _-]?key|key|auth|sig)"
        r"""["'`*\\\]]{0,3}+(?:: ?(?:str|string)(?= ?=))?"""
        r"""(?P<sign>[ \t]{0,20}+(?:=>|:=|[:=](?![=:]))(?:\*\*)?[ \t]{0,20}+"""
        r"""(?:\n {2,20}+(?=[^\s:]{1,200}+(?:\n|\Z)))?)""" + _VALUE,
        sample="contraseña: " + "hunter2",
        applies=_is_assigned_secret,
        at_hint=True,
    ),
)
