import pytest

from tests.support.machine import note

TITLE = "JWT refresh tokens rotate daily"
TOPICS = """invoice cache queue search upload theme locale export mailer billing metrics
router cron audit avatar coupon sitemap webhook backup"""


def fill(store, size):
    store.save(
        TITLE, note("Refresh tokens rotate every 24 hours", "We had to run the tests and fix the login", "auth.py")
    )
    for topic in TOPICS.split()[: size - 1]:
        store.save(f"The {topic} module", note(f"The {topic} module retries", "Yes, the tests failed", f"{topic}.py"))


@pytest.mark.parametrize("size", [1, 2, 20])
def test_cues_and_strong_matches_speak_in_a_store_of_any_size(machine, repo, store, size):
    fill(store, size)
    prompts = [
        "how did we solve the token rotation problem?",
        "Remember the JWT thing?",
        "¿Te acordás cómo resolvimos lo de los tokens?",
        "Make the JWT refresh tokens rotate weekly instead",
    ]
    for prompt in prompts:
        context = machine.session(repo).prompt(prompt).context
        assert [line for line in context.splitlines() if line.startswith("#")] == [
            f"#1 [discovery, just now] {TITLE}"
        ], prompt


@pytest.mark.parametrize("size", [1, 20])
def test_everything_else_gets_nothing(session, store, size):
    fill(store, size)
    log = "\n".join(f"2026-01-01 12:00:0{n} ERROR JWT refresh tokens rotate failed" for n in range(5))
    prompts = [
        "yes",
        "run the tests",
        "/review JWT refresh tokens",
        log,
        "Add a dark mode toggle to the daily report",
        "remember to run the tests",
        "remember, do not push",
        "recordá correr los tests",
        "add a remember-me option to the daily login",
        "Do you remember the Kubernetes ingress?",
    ]
    assert [prompt for prompt in prompts if session.prompt(prompt).text] == []


def test_at_most_three_within_the_budget_and_none_twice(session, store):
    for n in range(6):
        store.save(f"Walrus feeding {n} {'😀' * 200}", note(f"Number {n}"))
    context = session.prompt("Remember the walrus feeding?").context
    assert 0 < context.count("\n#") <= 3 and len(context.encode("utf-16-le")) <= 1200
    later = session.prompt("Recordá el walrus feeding").context
    assert not {line for line in context.splitlines() if line.startswith("#")} & set(later.splitlines())


@pytest.mark.parametrize(
    ("title", "prompt"),
    [
        ("Docker build cache invalidated by COPY order", "why is the docker build not using the cache?"),
        ("Timeout in checkout, POL-358", "POL-358 is back"),
        ("CORS preflight rejected on upload endpoint", "uploads fail with a CORS error in the browser"),
        ("CORS preflight rejected on upload endpoint", "didn't we fix CORS before?"),
        (
            "nginx drops underscores",
            "do you remember that weird nginx thing that took the whole afternoon to figure out?",
        ),
    ],
)
def test_prompts_as_people_write_them(session, store, title, prompt):
    fill(store, 20)
    store.save(title, note("Something", "A reason", "Somewhere"))
    assert title in session.prompt(prompt).context


def test_a_bare_cue_gives_the_latest_handoff(machine, repo, session):
    session.summarise()
    for prompt in ("¿Qué hicimos ayer?", "where were we?", "what did we do last Friday?"):
        assert "Add a cart" in machine.session(repo).prompt(prompt).context


def test_a_session_is_not_reminded_of_itself_and_a_setting_turns_it_off(machine, repo, session):
    session.work("Migrate the walrus feeding schedule")
    assert session.prompt("Migrate the walrus feeding schedule").text == ""
    assert machine.session(repo, ENGRAM_HOOKS_RECALL="off").prompt("Migrate the walrus feeding schedule").text == ""
    assert machine.session(repo).prompt("Migrate the walrus feeding schedule").context
