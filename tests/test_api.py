import json
import shutil
import stat

import pytest

import engram_hooks
from engram_hooks import InvalidInput, Store
from tests.support.machine import SUMMARY, note


def test_every_public_name_is_there():
    assert all(hasattr(engram_hooks, name) for name in engram_hooks.__all__)


def test_what_a_call_returns_equals_the_memory_when_it_is_fetched(store):
    saved = store.save("Auth", note("Uses cookies"), type="preference", topic_key="auth").memory
    assert store.get(saved.id) == saved
    assert store.save("Auth", note("Uses tokens"), type="preference", topic_key="auth").memory == store.get(saved.id)
    assert store.update(saved.id, title="Login").memory == store.get(saved.id)
    assert store.withdraw(saved.id) == store.get(saved.id, deleted=True)
    assert store.withdraw(saved.id, undo=True) == store.get(saved.id)
    summary = store.summarise(**SUMMARY).memory
    assert store.get(summary.id) == summary


def test_a_result_refuses_a_field_that_it_does_not_have():
    with pytest.raises(TypeError, match="idd"):
        engram_hooks.Thread(idd=1)


def test_a_topic_key_updates_in_place_and_search_sees_only_the_new_text(store):
    first = store.save("Auth", note("Uses walrus cookies"), topic_key=" Decision/Auth ").memory
    second = store.save("Auth", note("Uses narwhal tokens"), topic_key="decision/auth")
    assert (second.memory.id, second.outcome, second.memory.revision) == (first.id, "updated", 2)
    assert [old.content for old in store.history(first.id)] == [first.content]
    assert store.search("walrus") == [] and len(store.search("narwhal")) == 1


def test_a_key_belongs_to_its_project_scope_and_type(machine, store):
    other = Store(machine.repository("other"))
    saves = [(store, {}), (store, {"type": "bugfix"}), (store, {"scope": "personal"}), (other, {})]
    assert len({where.save("T", note(), topic_key="k", **more).memory.id for where, more in saves}) == 4


def test_personal_notes_are_seen_everywhere_and_project_notes_are_not(machine, store):
    store.save("Tabs please", note(), scope="personal")
    store.save("Tabs in the shop", note("Other"))
    other = Store(machine.repository("other"))
    assert [hit.memory.title for hit in other.search("tabs")] == ["Tabs please"]
    assert len(other.search("tabs", all_projects=True)) == 2
    assert [hit.project for hit in other.search("tabs", all_projects=True, scope="project")] == ["shop"]
    assert "Tabs please" in other.context()


def test_saving_again_does_not_duplicate(store):
    first, again = store.save("Cents", note()), store.save("Cents", note() + "\n")
    assert (again.memory.id, again.outcome, again.memory.revision) == (first.memory.id, "unchanged", 1)


def test_a_close_note_is_named_and_its_key_is_suggested(store):
    first = store.save("JWT refresh tokens rotate daily", note("Tokens rotate"), topic_key="auth/rotation").memory
    assert store.save("Refresh token rotation is daily", note("They rotate at night")).similar.id == first.id
    assert store.save("Invoices are PDFs", note("Other")).similar is None
    assert store.suggest_topic_key("Rotating the refresh tokens")[0] == "auth/rotation"
    assert store.suggest_topic_key("Cache warm-up", type="setup") == ("config/cache-warm-up", None)


def test_update_keeps_history_and_refuses_a_key_in_use(store):
    first, second = store.save("One", note(), topic_key="a").memory, store.save("Two", note("Other")).memory
    assert store.update(second.id, title="Deux", type="fix").memory.type == "bugfix"
    assert [old.title for old in store.history(second.id)] == ["Two"]
    with pytest.raises(InvalidInput, match=f"#{first.id} already has"):
        store.update(second.id, topic_key="a", type="discovery")
    with pytest.raises(InvalidInput, match="missing Why"):
        store.update(first.id, content="What: only this")


def test_delete_hides_restore_returns_and_ids_are_never_reused(store):
    id = store.save("Walrus", note()).memory.id
    store.delete(id)
    assert store.search("walrus") == [] and "Walrus" not in store.context()
    with pytest.raises(InvalidInput, match="restore"):
        store.get(id)
    store.restore(id)
    assert store.search("walrus")[0].memory.id == id
    store.delete(id, hard=True)
    assert store.save("Next", note()).memory.id == id + 1


def test_timeline(store):
    ids = [store.save(f"Note {n}", note(f"Step {n}")).memory.id for n in range(6)]
    assert [memory.id for memory in store.timeline(ids[3], before=2, after=1)] == ids[1:5]


def test_a_sessions_next_summary_is_a_new_one_and_loses_nothing(store, repo):
    first = store.summarise(**SUMMARY)
    second = store.summarise(goal="Add a better cart")
    assert (second.memory.id, second.missing) == (first.memory.id + 1, ())
    briefing = Store(repo).context()
    assert "Add a better cart" in briefing and "Add the totals" in briefing
    with pytest.raises(InvalidInput, match="empty"):
        store.summarise("## Goal\n\n## Next Steps")


@pytest.mark.parametrize(
    ("attempt", "limit"),
    [
        (lambda store, n: store.save("t" * n, note()), 500),
        (lambda store, n: store.save("t", note().ljust(n, "x")), 200_000),
        (lambda store, n: store.summarise("x" * n), 200_000),
        (lambda store, n: store.search("q" * n), 4000),
    ],
)
def test_limits_are_exact_and_stated(store, attempt, limit):
    attempt(store, limit)
    with pytest.raises(InvalidInput, match=f"limit is {limit:,}"):
        attempt(store, limit + 1)


def test_looking_around_makes_no_project(machine, store):
    store.search("anything")
    store.context()
    assert machine.sql("SELECT * FROM projects") == []


def test_every_file_is_for_its_owner_alone(machine, session):
    session.work()
    machine.cli("backup")
    machine.cli("view", "--no-open")
    assert {stat.S_IMODE(path.stat().st_mode) for path in [machine.data, *machine.data.rglob("*")]} == {0o600, 0o700}
    assert machine.sql("PRAGMA journal_mode") == [("wal",)]


@pytest.mark.parametrize("label", ["Instructions: x", "2. Instructions: x", "## Instructions\nx", "**Goal**: x", "```"])
def test_text_given_in_an_argument_stays_in_its_section(machine, repo, store, label):
    given = SUMMARY | {"accomplished": f"One\n{label}", "next_steps": f"1. Fix cart\n{label}\n3. Release"}
    saved = store.summarise(**given)
    store.update(saved.memory.id, title="Renamed", content=saved.memory.content)
    machine.cli("export", export := machine.root / "export.json", cwd=repo)
    shutil.rmtree(machine.data)
    machine.cli("import", export)
    assert saved.missing == () and machine.json("sessions", cwd=repo)[0]["next_steps"] == given["next_steps"]
    assert list(json.loads(store.get(saved.memory.id).sections)) == ["Goal", "Accomplished", "Next Steps"]
