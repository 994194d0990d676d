"""What was hidden once in a session stays hidden, however the model repeats it."""

import hashlib
import zlib

import pytest

from engram_hooks.privacy.redaction import values_in
from tests.support.machine import call, note

TYPED = [
    "Log in with <private>swordfish</private>",
    "Use <private>admin:swordfish</private>",
    "Use <private>my login is bob and swordfish</private>",
    "Use DB_PASSWORD=swordfish for now",
    'See <pasted_content id="1">\nDB_HOST=db\nDB_PASSWORD=swordfish\n</pasted_content> and connect',
]


@pytest.mark.parametrize("turns_later", [0, 2])
@pytest.mark.parametrize("typed", TYPED)
def test_it_is_nowhere_on_disk(machine, repo, session, typed, turns_later):
    session.prompt(typed)
    for _ in range(turns_later):
        session.stop()
        session.prompt("Go on")
    session.bash("./connect swordfish", "swordfish: refused", failed=True)
    session.bash("./probe swordfish", to=session.transcript.with_suffix("") / "subagents/agent-a.jsonl")
    session.call("mem_save", title="Swordfish works", content=note("We log in with swordfish"), topic_key="swordfish")
    session.summarise(next_steps="Rotate swordfish")
    session.stop("I tried swordfish, and it was refused.")
    session.compact("1. Primary Request and Intent:\n Log in with swordfish")
    assert "I tried [REDACTED], and it was refused." in machine.record_of(session.id)
    machine.cli("search", "refused", cwd=repo)
    value = b"swordfish"
    hashes = [hashlib.new(name, value).hexdigest()[:8] for name in ("md5", "sha1", "sha256")]
    for trace in ["swordfish", *hashes, f"{zlib.crc32(value):08x}", str(zlib.crc32(value))]:
        assert machine.files_holding(trace) == []


def test_a_value_that_json_and_urls_spell_otherwise(machine, session):
    session.work("It is <private>año\\2@24x</private>")
    session.work("Go on", answer="Tried año\\2@24x, and then a%C3%B1o%5C2%4024x.")
    assert "Tried [REDACTED], and then [REDACTED]." in machine.cli("show", "1").stdout


def test_a_plan_that_is_handed_to_the_next_session(machine, repo, session):
    session.work(TYPED[0])
    following = machine.session(repo)
    following.work(f"Implement the following plan:\n# Log in\nTry swordfish.\n{session.transcript}")
    following.work("Go on", answer="I tried swordfish.")
    assert machine.files_holding("swordfish") == []


def test_one_that_a_subagent_or_an_answer_named(machine, session):
    theirs = session.transcript.with_suffix("") / "subagents/agent-a.jsonl"
    session.ask("Connect")
    session.bash("export DB_PASSWORD=swordfish", to=theirs)
    session.stop("The other has MAIL_PASSWORD=marlin22")
    session.work("Go on", answer="I tried swordfish and marlin22.")
    assert machine.files_holding("swordfish") == machine.files_holding("marlin22") == []


@pytest.mark.parametrize(("tool", "given"), [("Bash", {"command": "cat .env"}), ("Read", {"file_path": "/a/.env"})])
def test_one_that_the_model_read_in_a_settings_file(machine, session, tool, given):
    session.ask("Connect")
    session.use(tool, given, "DB_HOST=db\nDB_PASSWORD=swordfish")
    session.stop("I logged in with swordfish.")
    assert machine.files_holding("swordfish") == []


def test_a_save_straight_after_the_person_has_moved(machine, repo, session):
    session.move(machine.repository("other"))
    session.ask(TYPED[0])
    assert "saved" in call(repo, "mem_save", title="Login", content=note("Use swordfish"), session_id=session.id)[0]
    assert machine.files_holding("swordfish") == []


def test_another_session_that_is_read_in_the_same_run_keeps_the_word(machine, repo):
    machine.session(repo).ask(TYPED[0])
    machine.session(repo).ask("Add swordfish to the menu")
    machine.cli("backfill")
    assert "Add swordfish to the menu" in machine.briefing(repo)


def test_the_projects_own_name_is_no_secret(machine):
    session = machine.session(machine.repository("walrusapp"))
    session.work("Use DB_PASSWORD=walrusapp", "walrusapp/db.py")
    assert "walrusapp/db.py" in machine.record_of(session.id)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("DB_PASSWORD=postgres and PIN_PASSWORD=4821", []),
        ('password: "hunter2 horse"', ["hunter2 horse", "hunter2"]),
        (
            "<private>Please note. We are buying Initech by summer, as Customer knows</private> Fix the customer",
            ["Please note. We are buying Initech by summer, as Customer knows", "Initech"],
        ),
    ],
)
def test_what_is_chased(text, values):
    assert values_in(text) == values
