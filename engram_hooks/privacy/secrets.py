"""What a secret looks like: a table of rules, each with a sample that the tests run it on.

Each rule names the substrings without which it cannot match, so ordinary text compiles and runs
few of them. Time is linear: a repeat is bounded, or it is possessive and its match is consumed, or a
look-behind lets it start only once in a run of its own characters. A pattern finds a candidate, and
`naming.py`, `prose.py`, `shapes.py` and `shapes.py` judge it.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from engram_hooks.privacy import naming, prose, shapes
from engram_hooks.text.terms import STOP_WORDS


class SecretPattern(NamedTuple):
    name: str
    hints: tuple[str, ...]  # in lower case
    pattern: str  # its group `secret`, or else its whole match, is replaced
    sample: str  # the tests check that the rule removes its hunter2 or swordfish, or else its last word
    needs: str = ""  # as well as one of the hints
    applies: Callable[[re.Match[str]], bool] | None = None
    at_hint: bool = False  # a match starts at one of the hints, so only those places need trying
    worth_trying: Callable[[str, int], bool] | None = None  # at this place. It spares most hooks a slow compilation


_START = r"(?<![A-Za-z0-9_-])"
_VALUE = (
    r"""(?P<secret>\\"[^"\n]{1,2000}+"|"(?:\\.|[^"\\\n]){1,2000}+"|'[^'\n]{1,2000}+'|`[^`\n]{1,2000}+`"""
    r"|«[^»\n]{1,2000}+»|“[^”\n]{1,2000}+”"
    r"""|[|>][+-]?(?:\n[ \t]++[^\n]++)++"""
    r"|(?:[^\s;<]|;(?![A-Z][A-Za-z ]{2,24}+=)|<(?!/))++)"  # not on into the next setting or a closing tag
)
_NAME_HINTS = (
    "pass", "pw", "psk", "secret", "token", "key", "contrase", "clave", "llave", "creden", "auth", "sig", "_pat",
    "salt", "sessid", "sessionid", "appid",
)  # fmt: skip
_REST_OF_NAME = r"(?P<name>[\w-]{1,60}+(?:\u0303[\w-]{1,60}+)?"
_SIGN = (
    r"""["'`*\\\]]{0,3}+(?:: ?(?:str|string|String)(?= ?=))?"""
    r"(?P<sign>[^\S\n]{0,20}+(?:=>|:=|\?=|[:=](?![=:])|\uff1a)(?:\*\*)?[^\S\n]{0,20}+"
    r"(?:(?:\n{1,2}```\w{0,9})?\n[^\S\n]{0,20}+"
    r"(?![A-Z_]{1,60}=)(?=[^\s:]{1,200}+(?:\n|\Z)))?)"  # or alone on the next line
)
_LINK = (
    r"(?P<link>(?i:(?: nuev[ao])?(?: (?:for|of|to|on|del?|para|en)(?: [\w.@'-]{1,30}+){1,8}?)?"
    rf"(?: (?:will|should))?(?: (?:{'|'.join(naming.LINKS)})){{1,2}}:?))?"
)
_BEFORE_A_TOLD_VALUE = (
    r"(?:[^\S\n]{1,20}+(?:\| {1,20}+|--(?:body|value) )?"
    r"|\n\n?+(?=[A-Za-z0-9]{24,200}+(?:\n|\Z)))"  # or a long one alone on the next line
)
_KEY_LINE = r"""(?:[\s"'+,>#]|\\{1,2}[nr]){0,40}+"""
_ARGUMENTS = r"(?:(?: |\\\n){1,20}+[^\s;&|]{1,200}+(?<!\\)){0,24}?(?: |\\\n){1,20}+"  # up to the next, in one command
_OPTIONS = r"(?: \S{1,200}+)??(?= {1,9}-)" + _ARGUMENTS  # the same, where a sentence could be taken for them


def _has_random_run(match: re.Match[str]) -> bool:
    """Whether a token has an unbroken run that no hyphenated name would have."""
    runs = re.split("[-_]", match.groupdict().get("secret") or match[0])
    return any(len(run) >= 20 or (len(run) >= 8 and not run.isalpha() and not run.isdigit()) for run in runs)


def _is_credential(match: re.Match[str]) -> bool:
    """Whether a header's value is a credential, and not code or the next word of a sentence."""
    if len(match["secret"]) > shapes.LONGEST_JUDGED:
        return True
    secret = shapes.bare(match["secret"])
    if shapes.is_placeholder(secret) or shapes.is_code(secret) or shapes.is_path(secret):
        return False
    if secret.isalpha() and shapes.is_made_of_words(secret):
        return False
    return len(secret) >= 16 or (bool(match["scheme"]) and len(secret) >= 7 and shapes.is_like_a_password(secret))


def _is_url_password(match: re.Match[str]) -> bool:
    """In a web address, digits after the host are a port, whatever @ comes later."""
    is_web = match.string.endswith(("http", "https", "ws", "wss"), 0, match.start())
    if is_web and re.match(r"\d{2,5}[/?#]", match["secret"]):
        return False
    return match["secret"].isalnum() or not shapes.is_placeholder(match["secret"])


def _is_seed_phrase(match: re.Match[str]) -> bool:
    """A sentence of that length would have some of the commonest words."""
    return sum(word in STOP_WORDS for word in match["secret"].split()[:12]) <= 1


def _option(programs: str, option: str, sample: str) -> SecretPattern:
    """`option` matches from the program's name to where the password begins."""
    names = programs.split()
    return SecretPattern(
        name=f"password given to {names[0]}",
        hints=tuple(names),
        pattern=f"(?:{'|'.join(map(re.escape, names))}){option}{_VALUE}",
        sample=f"{names[0]}{sample}hunter2",
        needs="-",
        applies=naming.is_argument,
        at_hint=True,
    )


def _token(name: str, prefixes: str, rest: str, sample: str) -> SecretPattern:
    starts = prefixes.split()
    pattern = f"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, starts))}){rest}"
    return SecretPattern(name=name, hints=tuple(map(str.lower, starts)), pattern=pattern, sample=starts[0] + sample)


# Samples are assembled at run time so that secret scanners leave this file alone.
RULES = (
    SecretPattern(
        name="private key",
        hints=("private key",),
        pattern=r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        rf"(?:{_KEY_LINE}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{1,99}}+)*+"
        # Lines of base64, of which the last can be short. A header with none after it is only a mention.
        rf"(?:{_KEY_LINE}(?:[A-Za-z0-9+/=]{{16,}}+|(?=[A-Za-z]*+[\d+=][A-Za-z\d+/=]*+(?![.)]))[A-Za-z0-9+/=]{{4,}}+"
        rf"|[A-Za-z0-9+/=]++(?={_KEY_LINE}-----END)(?<! and)(?<! to)(?<! y)))++"
        rf"(?:{_KEY_LINE}-----END [A-Z0-9 ]{{0,50}}-----)?",
        sample="-----BEGIN RSA PRIVATE" + " KEY-----\n MIIEowIBAAKCAQEA",
    ),
    SecretPattern(
        name="Anthropic, OpenAI and similar keys",
        hints=("sk-",),
        pattern=_START + r"sk-[A-Za-z0-9_-]{16,}+",
        sample="sk-" + "ant-api03-" + "aB3d" * 8,
        applies=_has_random_run,
    ),
    _token("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"[A-Za-z0-9_]{20,}+", "aB3d" * 9),
    _token("GitLab token", "glpat- glrt- gldt-", r"[A-Za-z0-9_.-]{16,}+", "aB3d" * 5),
    _token("AWS access key", "AKIA ASIA", r"[A-Z0-9]{16,}+", "AB3D" * 4),
    _token("Google key or token", "AIza ya29. GOCSPX-", r"[A-Za-z0-9_-]{20,}+", "aB3d" * 9),
    _token("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", r"[A-Za-z0-9-]{10,}+", "1234-" + "aB3d" * 4),
    _token("Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[A-Za-z0-9]{10,}+", "aB3d" * 6),
    _token("registry or platform token", "npm_ hf_ gsk_ xai- dop_v1_ shpat_ sbp_", r"[A-Za-z0-9]{30,}+", "aB3d" * 9),
    _token("PyPI or Vault token", "pypi-AgE hvs.", r"[A-Za-z0-9_-]{20,}+", "aB3d" * 9),
    _token(
        "token in hexadecimal",
        "dapi doo_v1_ dor_v1_ shpss_ shpca_ rubygems_ sntryu_ PMAK- pul- key- xkeysib-",
        r"[0-9a-f-]{32,}+",
        "a1b2" * 9,
    ),
    _token("Resend key", "re_", r"[A-Za-z0-9]{8}_(?=[a-z]*+[A-Z0-9])[A-Za-z0-9]{20,}+", "aB3d" * 2 + "_" + "aB3d" * 6),
    _token("age key", "AGE-SECRET-KEY-", r"[A-Z0-9]{20,}+", "AB3D" * 9),
    _token("SendGrid key", "SG.", r"[A-Za-z0-9_-]{16,64}+\.[A-Za-z0-9_-]{16,}+", "aB3d" * 5 + "." + "aB3d" * 9),
    SecretPattern(
        name="webhook URL",
        hints=("hooks.slack.com/", "/api/webhooks/"),
        pattern=r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{16,}+)",
        sample="https://hooks.slack.com/services/" + "T0/B0/" + "aB3d" * 6,
    ),
    SecretPattern(
        name="JWT",
        hints=("eyj",),
        pattern=_START + r"eyJ[A-Za-z0-9_-]{6,}+\.[A-Za-z0-9_-]{2,}+\.[A-Za-z0-9_.-]*+",
        sample="eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl",
    ),
    SecretPattern(
        name="password in a URL",
        hints=("://",),
        needs="@",
        pattern=r"""://[^\s:/"]{0,200}+:(?P<secret>(?:(?!://)[^\s"]){1,200}|[^\s/]{1,500})@""",
        sample="postgres://app:" + "hunter2@db/shop",
        applies=_is_url_password,
    ),
    SecretPattern(
        name="password in a connection string",
        hints=("@tcp(", "@unix(", "jdbc:oracle", "sqlplus"),
        pattern=r"(?<![\w-])[\w-]{1,64}+[:/](?P<secret>[^\s@:/]{1,100}+)@",
        sample="app:" + "hunter2@tcp(db:3306)/shop",
        applies=naming.is_argument,
    ),
    SecretPattern(
        name="line of .pgpass",
        hints=(":5432:", ":*:"),
        pattern=r":(?:5432|\*):[\w*-]{1,64}+:[\w.@-]{1,64}+:(?P<secret>[^\s:'\"]{1,200}+)",
        sample="db:5432:*:app:" + "hunter2",
        applies=naming.is_argument,
    ),
    SecretPattern(
        name="token as a URL's user",
        hints=("://",),
        needs="@",
        pattern=r"://(?P<secret>[A-Za-z0-9_-]{24,500}+)@",
        sample="https://" + "aB3d" * 8 + "@example.com/repo.git",
    ),
    SecretPattern(
        name="authorization header",
        hints=("authorization", "cookie"),
        pattern=r"""(?i)(?:authorization|cookie(?=["']?: ?["']?[\w.-]{1,99}=))"""
        r"""["'\\\]]{0,3}+ {0,3}[:=] {0,9}["'\\]{0,2}+"""
        r"""(?P<scheme>(?:bearer|basic|token|[a-z-]{0,20}key|bot|negotiate|ntlm) +)?+"""
        r"""(?P<secret>(?:digest|aws4\S{0,20}) [^\n]++|(?:[^\s"';]++(?:; (?=\S{1,99}=))?)++)""",
        sample="Authorization: Basic " + "dXNlcjpwYXNz",
        applies=_is_credential,
        at_hint=True,
    ),
    SecretPattern(
        name="bearer token",
        hints=("bearer ",),
        pattern=r"(?i)bearer (?P<secret>[A-Za-z0-9._~+/=-]{16,}+)",
        sample="Bearer " + "aB3d" * 6,
        applies=_has_random_run,
        at_hint=True,
    ),
    _option("mysql mariadb", r"[a-z-]{0,6}+(?= {1,9}-| \S{1,200} -[uh])" + _ARGUMENTS + r"-p(?=\S)", " -u root -p"),
    _option(
        "curl", _ARGUMENTS + r"""(?:--(?:proxy-)?user[ =]|-[a-zA-Z]{0,6}[uU] ?)["']?[\w.@-]{0,99}+:""", " -su ana:"
    ),
    _option("curl", _ARGUMENTS + r"""(?:--cookie|-b) (?=["']?[\w.-]{1,99}=)""", " -b session="),
    _option("smbclient rpcclient", _ARGUMENTS + r"""-U ?["']?[\w.@\\/-]{1,99}+%""", " -U ana%"),
    _option(
        "secret parameter",
        r"s?[ -]?(?:set|put|create|add|update|manager|generic|--name)\b"
        + _ARGUMENTS
        + r"(?:--(?:body|value|secret-string)[ =]|-b |--from-literal=[\w.-]{1,99}=)",
        " set NAME --body ",
    ),
    _option("sshpass", " -p ?", " -p "),
    _option("login mongosh mongodump mongorestore mongo", _OPTIONS + "-p ", " -u ana -p "),
    _option("redis-cli valkey-cli", _ARGUMENTS + "(?:-a|AUTH) ", " -a "),
    _option("sqlcmd osql mosquitto_pub mosquitto_sub ipmitool zip", _OPTIONS + "-P ?", " -U sa -P "),
    _option("ldapsearch ldapadd ldapmodify ldapwhoami", _OPTIONS + "-w ", " -x -w "),
    _option("openssl", _ARGUMENTS + r"(?:-pass\w{0,4} pass:|-k )", " enc -k "),
    _option("htpasswd", r" -[a-zA-Z]{0,5}b[a-zA-Z]{0,5}+(?: \S{1,200}+){1,2} (?=\S{1,200}+(?! \w))", " -b users ana "),
    SecretPattern(
        name="password piped to a program",
        hints=("chpasswd", "sudo -s", "--password-stdin", "--with-token", "secret "),
        pattern=r"""echo (?:-n )?["']?(?P<secret>[^\s"'|]{1,200}+)["']? ?\| ?"""
        r"(?:(?:sudo )?chpasswd|sudo -S|[^\n|]{1,200}?"
        r"(?:--password-stdin|--with-token|secrets? (?:set|put|create)))",
        sample="echo " + "hunter2|chpasswd",
        applies=lambda match: not shapes.is_placeholder(shapes.bare(match["secret"])),
    ),
    SecretPattern(
        name="password in SQL, XML or a call",
        hints=("password", "identified ", 'apikey" ', 'secret" ', 'token" '),
        pattern=r"""(?:(?i:password|identified (?:with \w{1,40} )?by) (?=')|(?<=[A-Z]_)PASSWORD["'], ?(?=["'])"""
        r"""|(?i:(?<=<)password>)(?=[^<\s]{1,200}</)"""
        r"""|(?<=set)Password\((?=["'])|(?i:password|apikey|secret|token)" value=(?=")"""
        r"|PASSWORD\n {0,40}+value: )" + _VALUE,
        sample="CREATE USER app WITH PASSWORD " + "'hunter2'",
        applies=naming.is_argument,
        at_hint=True,
    ),
    SecretPattern(
        name="user and password as a pair",
        hints=("auth=(", "basicauth(", "login(", "credential("),
        pattern=r"""(?i:auth=|basicauth|login|credential)\(["'][^"'\n]{1,99}["'], ?(?=["'])""" + _VALUE,
        sample="auth=('ana', " + "'hunter2')",
        applies=naming.is_argument,
        at_hint=True,
    ),
    SecretPattern(
        name="secret given to a call",
        hints=("jwt.", "createhmac(", "mysqli", "getconnection(", "new pdo("),
        pattern=r"""(?i:jwt\.(?:sign|verify|encode|decode)\((?:\{[^\n]{0,200}?\}|[\w.]{1,60}+)|createHmac\([^,\n]{1,20}+"""
        r"""|(?:mysqli(?:_connect)?|getConnection|new PDO)\([^,\n]{1,200}+,[^,\n]{1,99}+), ?(?=["'])""" + _VALUE,
        sample="jwt.sign(claims, " + "'hunter2')",
        applies=naming.is_argument,
        at_hint=True,
    ),
    SecretPattern(
        name="secret that code falls back on, types or compares",
        hints=("pass", "secret", "token", "key", "contrase"),
        pattern=r"""(?P<name>[\w-]{1,60}+)(?:["'\])]{0,2} (?:\|\||\?\?|or|===?) |["']\)\.(?:fill|type)\(|\.equals\()"""
        r"""(?P<secret>'[^\s']{1,200}+'|"[^\s"]{1,200}+")""",
        sample="process.env.DB_PASSWORD || " + "'hunter2'",
        applies=naming.is_literal_secret,
        at_hint=True,
    ),
    SecretPattern(
        name="unquoted value of several words",
        hints=("pass", "secret", "contrase"),
        pattern=r"(?P<name>[\w-]{1,60}+)(?P<sign>=|: )(?P<secret>[^\s\"'`$;,=(]{1,60}+" + prose.MORE_WORDS + ")",
        sample="DB_PASSWORD=" + "correct horse hunter2",
        applies=prose.is_an_unquoted_phrase,
        worth_trying=naming.may_be_assigned,
        at_hint=True,
    ),
    SecretPattern(
        name="assigned secret",
        hints=_NAME_HINTS,
        pattern=_REST_OF_NAME + r"(?: del?(?: (?!es )\w{1,20}+){1,5})?)" + _SIGN + _VALUE,
        sample="contraseña: " + "hunter2",
        applies=naming.is_assigned_secret,
        worth_trying=naming.may_be_assigned,
        at_hint=True,
    ),
    SecretPattern(
        name="secret after its name",
        hints=_NAME_HINTS,
        pattern=_REST_OF_NAME + ")" + _LINK + _BEFORE_A_TOLD_VALUE + _VALUE,
        sample="la clave del wifi es " + "hunter2",
        applies=naming.is_told_secret,
        worth_trying=naming.may_be_told,
        at_hint=True,
    ),
    SecretPattern(
        name="password of plain words",
        hints=("passw", "passphrase", "contra", "clave", "frase de paso"),
        pattern=prose.NAME_AND_LINK + prose.PLAIN_WORDS,
        sample="the password is " + "swordfish",
        applies=prose.is_a_told_password,
        at_hint=True,
    ),
    SecretPattern(
        name="user and password of plain words",
        hints=("user", "usuario"),
        pattern=r"(?i:user(?:name)?|usuario):? (?!and |y )\S{1,64}+ (?i:(?:and|with|y|con|/) )?(?:la |the )?"
        r"(?P<name>(?i:password|pass|contrase[nñ]a|clave)):? " + prose.PLAIN_WORDS,
        sample="user demo and password " + "swordfish",
        applies=prose.is_a_told_password,
        worth_trying=prose.may_name_a_password,
        at_hint=True,
    ),
    SecretPattern(
        name="password of one word before its name",
        hints=(" is the ", " is my ", " es la ", " es mi "),
        pattern=r"(?:^|(?<=[.,:\n] )|(?<=\n))(?P<secret>[a-zñ]{5,24}+) (?:is (?:the|my)|es (?:la|mi)) (?:\w{1,20} )?"
        r"(?P<name>password|passphrase|contraseña)(?=[,.\n]|$| (?:for|of|to|del?|para) )",
        sample="ok, swordfish is the root password",
        applies=prose.is_a_told_password,
        worth_trying=prose.may_name_a_password,
    ),
    SecretPattern(
        name="password before its name",
        hints=(" as the password", " as password", " as my password", " como contrase", " como clave"),
        pattern=r"(?<!\S)(?P<secret>\S{6,100}+) (?:as (?:the |my )?password|como (?:contrase|clave))",
        sample="use hunter2 as the password",
        applies=lambda match: shapes.is_like_a_password(shapes.bare(match["secret"])),
    ),
    SecretPattern(
        name="user and password in a sentence",
        hints=("cred", "login", "log in", "sign in", "acceso", "entra con"),
        pattern=r"(?i:creds|credentials?|credenciales|log ?in|sign in|acceso|entra con)\b:?"
        r"(?: [^\W\d_]{1,20}+:?){0,6}? "
        r"""["'`]?[\w.@+-]{1,64}+(?::|/| / | and | y )(?P<secret>[^\s/]{6,100}+)(?!/)""",
        sample="creds are admin:" + "hunter2",
        applies=lambda match: shapes.is_like_a_password(shapes.bare(match["secret"])),
        at_hint=True,
    ),
    SecretPattern(
        name="key given to a login command",
        hints=("login ",),
        pattern=r"login (?P<secret>[0-9a-f]{32,200}+)(?!\S)",
        sample="wandb login " + "a1b2" * 10,
        at_hint=True,
    ),
    SecretPattern(
        name="seed phrase",
        hints=("mnemonic", "seed", "phrase", "frase", "semilla", "words", "palabras"),
        pattern=r"""[\w ,]{4,60}?(?:["'\]]{0,2} ?[:=(]| is| es| are| son)\s{0,9}["'`]?"""
        r"(?P<secret>[a-zñáéíóú]{3,9}+(?:\s[a-zñáéíóú]{3,9}+\b){11}(?: [a-zñáéíóú]{3,9}+\b){0,12}+)",
        sample="MNEMONIC=" + "legal winner thank year wave sausage worth useful legal winner thank yellow",
        applies=_is_seed_phrase,
        worth_trying=lambda text, place: len(text[place : place + 300].split()) >= 12,
        at_hint=True,
    ),
    SecretPattern(
        name="value near its name",
        hints=("passw", "passphrase", "contra", "clave", "cred", "token", "secret", "key", "llave", " code", "digo de"),
        pattern=r"""(?<![^\s`'"«“])(?=[^\s\d]{0,40}+\d|[a-z]{0,9}+[A-Z])(?P<secret>[\w@#$%^&*!+/=-]{8,300}+)(?![.(]\w)""",
        sample="our API key with the carrier is " + "3f9c" * 8,
        applies=prose.is_near_its_name,
    ),
    SecretPattern(
        name="key of any provider",
        hints=("",),
        pattern=rf"(?<![A-Za-z0-9_+-])[A-Za-z0-9_+-]{{{shapes.SHORTEST},}}+(?:/[A-Za-z0-9+]++)*+={{0,2}}",
        sample="acme_" + "x7Kq2ZpB9fLw4TnR8vYc3HdM",
        applies=shapes.is_key,
        worth_trying=shapes.may_hold_one,
    ),
)
