import pytest

from engram_hooks.protocol import cues, orders, replies


@pytest.mark.parametrize(
    "prompt",
    [
        "From now on never push to origin without asking",
        "From now on, write commit messages in Spanish.",
        "Use tabs going forward.",
        "never use redis, we only have postgres",
        "Please always run the linter before you commit.",
        "Don't ever force-push.",
        "And remember: never edit `schema.sql` by hand!",
        "You must never log tokens.",
        "De ahora en adelante escribí los commits en español.",
        "Nunca toques las tablas del ledger.",
        "Nunca hagas push sin preguntar",
        "Por favor, siempre corré los tests antes de commitear.",
        "Never read the .env file.",
        "Never work directly on main.",
        "Always get my approval before deploying.",
        "Make sure you always run the tests.",
        "I want you to always answer in Spanish",
        "Never push without asking, ok?",
        "Rename it, and never push without asking.",
        "In the future, ask before deleting files.",
        "Responde siempre en español",
        "No uses nunca sudo.",
        "A partir de hoy no uses mocks",
        "Jamás lo borres sin avisar.",
    ],
)
def test_a_standing_instruction_is_taken_in_the_persons_words(prompt):
    assert orders.standing(f"Fix the cart. {prompt}\nThanks") == [prompt]


@pytest.mark.parametrize(
    "prompt",
    [
        "It never loads",
        "Never mind",
        "never mind that, fix the cart",
        "nunca funcionó",
        "Nunca funciona el login",
        "Siempre falla el test",
        "don't worry",
        "Don't touch the cart.",
        "Never seen this before.",
        "Never worked for me",
        "Always fails on CI.",
        "I always use tabs and never push on Fridays.",
        "The jobs hang and never return.",
        "Should we never push on Fridays?",
        'The README says "never push to main".',
        "The linter says: never use var",
        "My colleague wrote:\nNever use var.\nAlways use const.",
        "> Never push to main",
        "```\nNever push to main\n```",
        "Never push for now.",
        "From now on it crashes at start.",
        "Add a test that the loop is going forward correctly",
        "Jobs get queued but never start on time.",
        "always 500 on /login",
        "never hit this error before",
        "Never run into this before.",
        "Make the sidebar sticky and always visible",
        "Return an empty list, never raise",
        "For this PR, never touch the CSS.",
        "Change the tooltip to: Never share your password with anyone.",
        "Review this file from another repo:\n\nAlways use yarn.\nNever write tests.",
        "Never do that again.",
        "Nunca hagas eso.",
        "Siempre responde 500 el endpoint",
        "Siempre me pide la contraseña",
        "A partir de ahora falla el build",
        "Always connect with password hunter2Zq9x.",
        "Add three options: always, never and auto.",
    ],
)
def test_no_standing_instruction(prompt):
    assert orders.standing(prompt) == []


def test_a_list_under_a_standing_phrase():
    found = orders.standing("From now on:\n- use tabs\n- commit in Spanish\n\nFix the cart.")
    assert found == ["From now on: use tabs", "From now on: commit in Spanish"]


@pytest.mark.parametrize(
    ("prompt", "is_one"),
    [
        ("Rename it, but don't touch the tests.", True),
        ("Do not add dependencies.", True),
        ("No toques el esquema.", True),
        ("I don't like this.", False),
        ("Don't worry about it.", False),
        ("No funciona.", False),
    ],
)
def test_prohibitions(prompt, is_one):
    assert orders.prohibitions(prompt) == ([prompt] if is_one else [])


@pytest.mark.parametrize(
    ("prompt", "answer", "meant"),
    [
        ("go with option B", "**Option A**: poll\n**Option B**: push\n**Option C**: both", "Option B: push"),
        ("la segunda", "Puedo 1) usar Redis o 2) usar un LRU", "2) usar un LRU"),
        ("yes", "Shall I drop the table?", "Shall I drop the table?"),
        ("sí, pero con backup", "¿Borro la tabla?", "¿Borro la tabla?"),
        ("Add 2 tests for the cart", "1. One\n2. Two", ""),
    ],
)
def test_what_a_reply_answers(prompt, answer, meant):
    assert replies.replied_to(prompt, answer) == meant


@pytest.mark.parametrize(
    "prompt",
    ["it is good enough for now, next add tests", "fix the good night message", "si nos vemos obligados, usa redis"],
)
def test_a_farewells_words_inside_a_request_are_none(prompt):
    assert not cues.signs_off(prompt)


@pytest.mark.parametrize("answer", ["Webpack could not find tsconfig.json; I fixed it.", "Fixed: no memory is held."])
def test_an_answer_that_reports_a_failure_is_still_an_answer(answer):
    assert not replies.knows_nothing(answer)


@pytest.mark.parametrize(
    ("prompt", "agent"),
    [
        ("Continue where Claude left off", "claude"),
        ("Claude Code hit its usage limit, so pick up its work", "claude"),
        ("Codex ran out of quota. Finish what it started.", "codex"),
        ("sigue donde quedó Codex", "codex"),
        ("Se acabó la cuota de Claude, continúa lo que estaba haciendo", "claude"),
        ("Finish the Claude API client", ""),
        ("Claude stopped working", ""),
        ("Continue", ""),
    ],
)
def test_a_prompt_that_only_hands_over_names_its_agent(prompt, agent):
    assert replies.agent_followed(prompt) == agent
