import pytest

from engram_hooks.protocol.redaction import MARK, RULES, _apply, redact


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_each_rule_removes_its_own_sample(rule):
    secret = rule.sample.split()[-1]
    for text in (_apply(rule, rule.sample), redact(f"before {rule.sample}")):
        assert MARK in text and secret not in text


@pytest.mark.parametrize(
    "text",
    [
        "PASSWORD=hunter2",
        "export DB_PASS='hunter2 with spaces'",
        "PGPASSWORD=hunter2 psql",
        '{"password": "hunter2", "user": "ana"}',
        "Contraseña: hunter2",
        "contrasen\u0303a = hunter2",
        "**Password**: hunter2",
        "password: hunter",
        "password: hunter2(x)",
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
    ],
)
def test_secrets_go(text):
    assert "hunter" not in redact(text)
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "apiKey: env.API_KEY",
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
        "if password == other",
        "la clave: usar enteros",
        "docker run -u 1000:1000 app",
    ],
)
def test_look_alikes_survive(text):
    assert redact(text) == text


def test_what_surrounds_a_private_block_stays():
    assert redact("a <private>x <private>y</private> z</private> b </private> c") == f"a {MARK} b </private> c"


def test_users_can_add_patterns():
    assert redact("ticket ACME-1234", [r"ACME-\d+"]) == f"ticket {MARK}"
