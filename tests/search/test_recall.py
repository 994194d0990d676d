import pytest

from engram_hooks.search import cues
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


def test_a_question_about_a_day_is_left_to_the_model(machine, repo, session):
    session.summarise()
    for prompt in ("¿Qué hicimos ayer?", "¿en qué quedamos el lunes?", "what did we do last Friday?"):
        assert machine.session(repo).prompt(prompt).text == ""


def briefed(machine, repo):
    """A new session, whose briefing quotes some other work."""
    machine.session(repo).work("Fix the typo in the README", "README.md")
    machine.git(repo, "add", "-A")
    machine.git(repo, "commit", "-qm", "All of it")
    session = machine.session(repo)
    session.start()
    return session


@pytest.mark.parametrize(
    "log",
    [
        "\n".join(f"2026-01-01 12:00:0{n} ERROR worker {n} did not stop" for n in range(5)),
        'Traceback (most recent call last):\n  File "a.py", line 3\nTimeoutError: gave up',
        "Error: context deadline exceeded while draining connections",
        "\n".join(f"Dec 30 12:00:0{n} box systemd[1]: unit {n} stop-sigterm expired, killing" for n in range(5)),
        '<pasted_content id="1">\nERROR one\nERROR two\n</pasted_content>',
    ],
)
def test_a_symptom_with_a_pasted_log_finds_its_session(machine, repo, session, log):
    session.work("Why does the worker hang?", "worker.py", answer="On shutdown it waits out the timeout.")
    assert "#1 [automatic record" in briefed(machine, repo).prompt(f"Shutdown still hits the timeout\n{log}").context


def test_a_turn_in_the_middle_of_a_long_session_is_found(machine, repo, session):
    session.work("Add a cart")
    session.work("Go on", answer="The walrus ledger rounds its totals down.")
    for number in range(6):
        session.work(f"Step {number}")
    assert "#1 [" in briefed(machine, repo).prompt("The walrus ledger totals are wrong").context


def test_what_the_briefing_has_quoted_is_named_only_on_a_cue(machine, repo, session):
    session.work("Migrate the walrus feeding schedule")
    (later := machine.session(repo)).start()
    assert later.prompt("Migrate the walrus feeding schedule").text == ""
    assert "#1 [" in later.prompt("Remember the walrus feeding?").context


@pytest.mark.parametrize(
    "prompt",
    [
        "what had we concluded about anyascii?",
        "¿qué habíamos concluido sobre anyascii?",
        "qué elegimos para anyascii",
        "have we tried anyascii?",
        "¿ya habíamos probado anyascii?",
        "¿a qué conclusión llegamos con anyascii?",
    ],
)
def test_a_question_on_what_we_did_takes_any_verb(store, session, prompt):
    store.save("Transliteration", note("We keep anyascii"))
    assert "Transliteration" in session.prompt(prompt).context


def test_the_words_after_a_long_log_count():
    log = "\n".join(f"ERROR line {number}" for number in range(300))
    assert cues.own_lines(f"Look:\n{log}\nWhy the timeout?") == ["Look:", "Why the timeout?"]
    assert cues.recall_subject("¿Qué próximos endpoints faltan?") is None


def test_a_question_that_was_asked_before_is_a_cue(machine, repo, store, session):
    store.save("Transliteration", note("We keep anyascii for slugs"))
    session.ask(question := "Which package makes the product slugs?")
    session.stop("That is anyascii.")
    found = machine.session(repo).prompt(question).context
    assert "#1 [discovery" in found and "#2" not in found


def test_earlier_askings_do_not_push_out_the_note(machine, repo, store):
    store.save("Transliteration library", note("We keep anyascii for slugs"))
    for _ in range(35):
        asking = machine.session(repo)
        found = asking.prompt("What did we decide about anyascii for the slugs?").context
        assert [line.split()[0] for line in found.splitlines() if line.startswith("#")] == ["#1"]
        asking.stop("We decided to keep anyascii for the slugs.")
    assert store.search("anyascii slugs")[0].memory.id == 1


def test_a_session_is_not_reminded_of_itself_and_a_setting_turns_it_off(machine, repo, session):
    session.work("Migrate the walrus feeding schedule")
    assert session.prompt("Migrate the walrus feeding schedule").text == ""
    assert machine.session(repo, ENGRAM_HOOKS_RECALL="off").prompt("Migrate the walrus feeding schedule").text == ""
    assert machine.session(repo).prompt("Migrate the walrus feeding schedule").context
