import random
import string

import pytest

from engram_hooks.privacy.redaction import MARK, _found_by, _replaced, redact
from engram_hooks.privacy.secrets import RULES


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_each_rule_removes_its_own_sample(rule):
    secret = next((word for word in ("hunter2", "swordfish") if word in rule.sample), rule.sample.split()[-1])
    alone = _replaced(rule.sample, _found_by(rule, rule.sample, rule.sample.lower()), [])
    for text in (alone, redact(f"before {rule.sample}")):
        assert MARK in text and secret not in text


@pytest.mark.parametrize(
    "text",
    [
        "PASSWORD=hunter2",
        "postgres://app:Zq8@hunter/Lm9x@db",
        "postgres://app:Zq8@k2/hunter@db:5432/shop",
        "DB_PASSWORD=correct horse hunter",
        "set DB_PASSWORD=correct horse hunter in the file",
        "password: correct horse hunter",
        "the password is hunter",
        "la contraseña del wifi es hunter, gracias",
        "the passphrase is correct horse hunter staple",
        "user demo and password hunter.",
        "sshpass -p hunter ssh pi@host",
        "jwt.sign({ sub: id }, 'hunter')",
        "process.env.DB_PASSWORD ?? 'hunter'",
        "export DB_PASS='hunter2 with spaces'",
        "PASSWORD=hunter(2024)!",
        "PASSWORD='{hunter'",
        "password: hunterSecretPassword1",
        "contraseña: MiClavehunter",
        "contraseña de la base de datos: hunter2",
        "DB_PASSWORD_PROD=hunter2",
        r'curl -d "{\"password\":\"hunter2\"}"',
        'os.environ["DB_PASSWORD"] = "hunter"',
        'const apiKey: string = "hunter"',
        "define('DB_PASSWORD', 'hunter')",
        "<password>hunter</password>",
        "OPENAI_KEY=hunter23456789abcdef0123456789",
        "client_secret: QwErTyhunterUiOp",
        'headers["Authorization"] = "Basic hunter2abc"',
        'Authorization: Digest username="a", response="hunter"',
        "docker login -u ana -p hunter2",
        "ENV DB_PASSWORD hunter2",
        "The password is hunter2andmorewords",
        "password: |\n  hunter2\n  hunter3",
        "password:\n  hunter2",
        "- name: DB_PASSWORD\n  value: hunter2",
        "İİ password=hunter2",
        "password: " + "key" * 20_000 + "hunter",
        "PASSWORD=hunter.two",
        "password: my_hunter_pw",
        "PGPASSWORD=hunter2 psql",
        '{"password": "hunter2", "user": "ana"}',
        "Contraseña: hunter2",
        "contrasen\u0303a = hunter2",
        "**Password**: hunter2",
        "password: hunter",
        "password: Hunter2(x)hunter",
        "password: $hunter2!",
        "aws_secret_access_key = hunter2/K7MDENG",
        "apiKey: 'hunter'",
        "X-Api-Key: hunter2abc",
        "token=$TOKEN&password=hunter2",
        "Server=db;Pwd=hunter2;",
        "redis://:hunter2@cache",
        "mysql://root:p@ss:hunter2@db/shop",
        "curl -u ana:hunter2 https://example.com",
        "mysql -u root -phunter2",
        '-H "Authorization: Bearer hunter2abc"',
        "Cookie: theme=dark; session=hunter2abcdef",
        "PASS\x1b[0mWORD=hunter2",
        "a <PRIVATE>hunter2</Private> b",
        "a <private>x <private>y</private> hunter2</private> b",
        "a <private>\nhunter2 and never closed",
        "-----BEGIN PRIVATE" + " KEY-----\nhunter2 and cut off",
        '"-----BEGIN PRIVATE' + ' KEY-----\\nMIIEvQIBADANBgkqhkiG9w0B\\nhunter\\n-----END PRIVATE KEY-----\\n"',
        "Rsa<Private> and <private>hunter</private>",
        "<Private>hunter</Private>",
        '<private>a <Private path="/x">b</Private> hunter</private>',
        "a <PRIVATE> hunter",
        '<private reason="x"> hunter',
        "`<private>hunter</private>`",
        "my password for the staging db is hunter2, thanks",
        "cambié la clave a hunter2",
        "password:\u00a0hunter2",
        "SMTP_PASS: hunter",
        "the password is Blue.Fhunter77",
        "mi contraseña nueva es: hunter2",
        "| password | hunter2 |",
        "Here is the password:\n```\nhunter2\n```",
        'the password is "blue hunter 42"',
        "keytool -list -storepass hunter2",
        "curl -X POST \\\n  -u ana:hunter https://example.com",
        "mysql shop -u root -phunter",
        '<add key="DbPassword" value="hunter" />',
        "amqp://guest:5/hunter@mq",
        "try zz_hunterX7Kq2ZpB9fLw4TnR8vYc3HdM first",
        "creds are admin:hunter2x",
        "sign in with ana@example.com and hunter2x",
        "gh secret set DEPLOY --body hunter",
        "echo hunter | wrangler secret put DEPLOY",
        "MNEMONIC=hunter winner thank year wave sausage worth useful legal winner thank hunter",
        'the gpg passphrase is "blue hunter horse"',
    ],
)
def test_secrets_go(text):
    assert "hunter" not in redact(text)
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "apiKey: env.API_KEY",
        "the password is wrong, and my password is not working",
        "the password is plaintext in transit",
        "la contraseña es obligatoria, y la clave es simplificar",
        "Contraseña: mínimo ocho caracteres y un número",
        "the token leak is fixed in commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "re_3OaBcD2eZvKYlo2C0x7Kq2Zp and re_compiled_pattern_for_dates",
        "password = os.environ['DB_PASSWORD']",
        "token = get_token(user)",
        "PASSWORD=${DB_PASSWORD}",
        "password: string;",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "sk-management-for-agents",
        "task-abcdefghijklmnopqrstuvwxyz0123",
        "The refresh token: it rotates daily, and bearer tokens expire.",
        "max_tokens: 4096 and MAX_TOKENS=4096",
        "Authorization: required for admins",
        "ssh://git@example.com:22/a/b.git and http://localhost:3000/@ana",
        "Authorization: token validation is missing",
        "Use --token when calling",
        'fetch(url, {credentials: "same-origin"})',
        "The password is base64encoded in the header",
        "def login(password: Password, token: OAuth2Token):",
        "const token = oauth2Client.credentials",
        "password = new_value",
        "http://localhost:3000?email=ana@example.com",
        "token: src/auth/token_rotation_service.py",
        "sk-JIRA-1234-fix-login-page",
        "topic_key: decision/configuracion-de-sesiones",
        "bypass: true, author: ana, monkey=banana",
        "password: req.body.password",
        "API_KEY = os.getenv(NAME)",
        "SECRET_KEY = settings.signing_key",
        "if password == other",
        "la clave: usar enteros",
        "docker run -u 1000:1000 app",
        "Result<Rsa<Private>, Error> is returned, and <Private> wraps the route",
        'Mount <Private role="admin"> around <Private to="/" /> and close it with </Private>',
        "Between `<private>` and `</private>`, nothing is kept. Then ssh <private ip> again",
        "It opens with -----BEGIN RSA PRIVATE" + " KEY----- and fails.\n\n7. Pending Tasks: mend it",
        "-----BEGIN PRIVATE" + " KEY----- and -----END PRIVATE KEY----- are the markers",
        "--- PASS: TestCart2 (0.00s)\nPASS: test_totals\npass: 12, fail: 3",
        "TOKEN_TTL=3600 SECRET_KEY_FILE=/run/secrets/key AUTH_PROVIDER=google",
        "connect(password=db_password, token=refreshToken)",
        "password: String!",
        '"jsonwebtoken": "^9.0.2", "forgotPassword": "Forgot your password?"',
        "Decisión clave: PostgreSQL16, y la clave del caché es user:123:profile",
        "testParseISO8601WithUTCOffsetAndDST2024 returns Vec<private> values",
        "const password = generatePassword(16)",
        "Reset password: sends an email",
        "the password is hashed with argon2id, and la clave es OAuth2",
        '"password": "Password is required"',
        "docker run --name mysql -p 3306:3306",
        "https://example.com:8443/users/ana@example.com",
        "AbstractSingletonProxyFactoryBean2Test and test_HTTP2ServerPushWithTLS13AndIPv6Only",
        "integrity sha512-x7Kq2ZpB9fLw4TnR8vYc3HdMx7Kq2ZpB9fLw4TnR8vYc3HdM==",
        "build-3f786850e387550fdab836ed7e6dc881de23001b and req_3f786850e387550fdab836ed7e6dc881",
        "cus_NaU2VKIvjLDkKo, usr_742e0e8592ce06d6ebec1a4f and ws-21acb1f8-0e48-43b1-9ea7-c31697ea5bc1",
        "xk-3f786850e387550fdab836ed7e6dc881.js and FK_ac518f5ce8c2864e310d72427af",
        'threadId: "x7Kq2ZpB9fLw4TnR8vYc3HdMx7Kq2ZpB", and PRRT_kwDOQ6DXvM5v7Yjw',
        "SESSION_SECRET=\nSMTP_PASSWORD=\nOPENAI_API_KEY=sk-...",
        "the seed is what the generator starts from and then the tests repeat that one run again",
        '{"url":"https://example.com","id":3835060848,"hunk":"@@ -1"}',
        "add `privateKey: Uint8Array` to it",
    ],
)
def test_look_alikes_survive(text):
    assert redact(text) == text


HEX, BASE62 = "0123456789abcdef", string.ascii_letters + string.digits


@pytest.mark.parametrize(
    ("prefix", "alphabet", "length"),
    [
        ("zqv2_pt_", HEX, 32),
        ("zq-", HEX, 32),
        ("https://example.com/weather?q=Leeds&appid=", HEX, 32),
        ("our API key with the carrier is ", HEX, 32),
        ("re_x7Kq2ZpB_", BASE62, 24),
        ("walrus_live_", HEX, 40),
        ("ZQAK-", string.ascii_uppercase + string.digits, 27),
        ("zsk-", string.ascii_lowercase + string.digits, 48),
        ("zpg_", BASE62, 16),
        ("zq_secret_", BASE62 + "-_", 31),
        ("7012345678:AA", BASE62 + "-_", 33),
        ("", BASE62 + "-_", 32),
        ("", BASE62 + "-_", 43),
    ],
)
def test_a_key_of_a_vendor_that_nobody_has_heard_of(prefix, alphabet, length):
    generator = random.Random(0)
    bodies = ["".join(generator.choices(alphabet, k=length)) for _ in range(200)]
    assert sum(body[4:12] in redact(f"try {prefix}{body} now") for body in bodies) <= 10


def test_what_surrounds_a_private_block_stays():
    assert redact("a <private>x <private>y</private> z</private> b </private> c") == f"a {MARK} b </private> c"


def test_code_inside_a_private_block_does_not_leave_it_open():
    assert redact("<private>my PKey<Private> is bad</private> Ship it") == f"{MARK} Ship it"


def test_what_follows_a_secret_stays():
    assert redact("DB_PASSWORD=hunter2 npm start") == f"DB_PASSWORD={MARK} npm start"
    assert redact("DB_PASSWORD=hunter2 deploy --now") == f"DB_PASSWORD={MARK} deploy --now"
    assert redact("Password=hunter2;Database=shop") == f"Password={MARK};Database=shop"
    assert redact("<password>hunter2</password><host>db</host>") == f"<password>{MARK}</password><host>db</host>"


def test_users_can_add_patterns():
    assert redact("ticket ACME-1234", [r"ACME-\d+"]) == f"ticket {MARK}"


@pytest.mark.parametrize("pattern", [r"[A-Z]{4,}", r"\[\w+", r"(?<=code )\S+", r"\S{12}", r"(?=ACME)", r"\bD\b|\]\w"])
def test_redacting_twice_changes_nothing_whatever_the_users_pattern(pattern):
    once = redact("code ACME-1234 and password=hunter2 <private>a</private>b", [pattern])
    assert redact(once, [pattern]) == once and once.count("[") == once.count(MARK)
