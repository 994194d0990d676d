"""What users stored with a release opens whole."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from engram_hooks import Store
from engram_hooks.project import fingerprints
from tests.released.conftest import RELEASES, fixture_of
from tests.support.machine import note

WAYS_IN = ["store", "export", "export twice"]


def assert_holds_the_released_export(machine, release):
    """An export may gain keys and items. It loses and changes none."""
    exported = json.loads(machine.cli("export", "--all", "-").stdout)
    for name, identity in {"projects": "uid", "sessions": "id", "memories": "uid", "erased": "key"}.items():
        items = {item[identity]: item for item in exported[name]}
        for old in map(as_converted, fixture_of(release, "export.json")[name]):
            assert still_held(old, items[old[identity]]) == old


def as_converted(old):
    """Without what the migrations change on purpose, which the tests of rules and of records cover."""
    changed = {"lapsed", "record"}
    if old.get("type") in ("instruction", "preference", "automatic"):
        changed.add("standing")
    return {name: value for name, value in old.items() if name not in changed}


def still_held(old, new):
    """`new`, without the keys and items that it has gained."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: still_held(value, new.get(name)) for name, value in old.items()}
    if isinstance(old, list) and isinstance(new, list):
        return [item for item in old if any(still_held(item, other) == item for other in new)]
    return new


def texts_in(value):
    if isinstance(value, dict | list):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in texts_in(item)]
    return [value] if isinstance(value, str) else []


def test_all_that_a_record_said_is_in_its_journal(machine, release, released_store):
    journals = {item["uid"]: item for item in json.loads(machine.cli("export", "--all", "-").stdout)["memories"]}
    records = [item for item in fixture_of(release, "export.json")["memories"] if item["type"] == "automatic"]
    assert records
    for old in records:
        rows = " ".join(texts_in([journals[old["uid"]]["turns"], journals[old["uid"]]["facts"]]))
        fields = old.get("record", {})
        said = [
            fields.get(name) for name in ("title", "asked", "said", "plan", "decisions", "files", "commits", "checks")
        ]
        assert rows and [text for text in texts_in(said) if text not in rows] == []


def test_the_store_opens_whole(machine, repo, release, released_store):
    assert_holds_the_released_export(machine, release)
    assert "Nothing to repair" in machine.cli("repair").stdout
    store = Store(repo)
    assert [hit.memory.title for hit in store.search("prices")] == ["Cents"]
    last_id = max(memory["id"] for memory in fixture_of(release, "export.json")["memories"])
    assert store.save("Next", note("Other")).memory.id > last_id


def test_the_export_imports_whole(machine, release):
    machine.cli("import", release / "export.json")
    assert_holds_the_released_export(machine, release)


@pytest.mark.parametrize("source", ["store", "export"])
def test_the_handoffs_are_briefed(machine, repo, release, source, request):
    if source == "store":
        request.getfixturevalue("released_store")
    else:
        machine.cli("import", release / "export.json")
    machine.configure("note_days = 36500")
    briefing = machine.briefing(repo)
    for part in ("Build the checkout", "Add the totals", "Añadir el IVA"):
        assert part in briefing
    assert Store(repo).search("Never use floats", type="summary")
    shown = machine.cli("show", "open").stdout
    for part in ("Now run the tests", "test_receipt", "checkout.py", "1a2b3c4"):
        assert part in shown


def test_the_open_session_carries_on_where_it_was(machine, repo, open_session):
    open_session.use("TaskUpdate", {"taskId": "1", "status": "completed"})
    open_session.hook("pre-compact")
    briefing = machine.briefing(repo)
    assert all(part in briefing for part in ("Build the checkout", "checkout.py", "unread.py", "Write the receipt"))
    assert "Write the form" not in briefing and briefing.count("1a2b3c4 Start the checkout") == 1


def test_the_open_session_keeps_its_place_in_the_gate(machine, open_session):
    open_session.call("mem_search", query="the tool works")
    assert open_session.stop(again=True).blocked
    assert "prompts 2, tool calls 7, edits 2, commits 1" in machine.json("log")[-1]["outcome"]


def bring_in(machine, release, way):
    if way == "store":
        machine.data.mkdir(parents=True)
        shutil.copy(release / "memory.db", machine.data)
    for _ in range({"store": 0, "export": 1, "export twice": 2}[way]):
        machine.cli("import", "--yes", release / "export.json")


class TestTheThreadsOfTheSecondRelease:
    @pytest.fixture(params=WAYS_IN)
    def store(self, request, machine):
        bring_in(machine, RELEASES["0.2.0"], request.param)
        return Store(machine.repository("api", "git@example.com:team/api.git"))

    def test_steps_keep_their_numbers_and_what_was_only_guessed_is_worked_out_afresh(self, store):
        was = {thread["title"]: thread for thread in fixture_of(RELEASES["0.2.0"], "threads.json")}
        themes, limits, replaced = store.next(all=True)  # a red test opens nothing, and the pager stays closed
        assert (themes.id, limits.id) == (was["Dark mode"]["id"], was["Rate limiting"]["id"])
        assert [step.state for step in themes.steps] == ["open", "open"]
        assert [(step.number, step.text, step.state) for step in limits.steps] == [
            (step["number"], step["text"], step["state"])
            for step in was["Rate limiting"]["steps"]
            if step["number"] in (2, 4, 5)
        ]  # the newest summary had left out the other two
        assert replaced.reason == f"continued by #{limits.id}"

    def test_a_step_is_erased_with_the_summary_that_listed_it(self, machine, store):
        [first] = store.search("Document the quotas", type="summary")
        store.delete(first.memory.id, hard=True)
        assert machine.files_holding("quotas") == [] and len(store.next()[1].steps) == 2

    def test_a_close_can_be_undone_and_the_next_summary_numbers_from_one(self, store):
        limits, [pager] = store.next()[1], store.search("Pager", type="summary")
        assert store.done(pager.memory.id, undo=True).state == "open"
        assert [step.state for step in store.done(limits.id, 4, undo=True).steps].count("open") == 3
        store.summarise(goal="Limits", accomplished="Most", next_steps="Load test the limiter", continues=limits.id)
        assert [(step.number, step.text) for step in store.next()[0].steps] == [(1, "Load test the limiter")]

    def test_the_thread_that_passed_between_sessions_is_one(self, store):
        store.delete(store.next()[1].id)
        assert len(store.next()[1].steps) == 4

    def test_rules_stand_and_what_was_forgotten_stays_so(self, machine, store):
        machine.configure("note_days = 36500")
        assert "commit subjects in Spanish" in store.context() and store.search("walrus") == []


class TestTheThirdRelease:
    @pytest.fixture(params=WAYS_IN)
    def store(self, request, machine):
        bring_in(machine, RELEASES["0.3.0"], request.param)
        return Store(machine.repository("api", "git@example.com:team/api.git"))

    def test_the_same_steps_are_open_under_the_same_numbers(self, store):
        was = [step for thread in fixture_of(RELEASES["0.3.0"], "threads.json") for step in thread["steps"]]
        now = [step for thread in store.next() for step in thread.steps]
        assert sorted((step.number, step.text) for step in now) == sorted(
            (step["number"], step["text"]) for step in was if step["state"] == "open"
        )

    def test_every_id_that_the_person_has_seen_still_names_its_steps(self, store):
        for thread in fixture_of(RELEASES["0.3.0"], "threads.json"):
            for step in thread["steps"]:
                closed = store.done(thread["id"], step["number"])
                assert (step["text"], "done") in [(each.text, each.state) for each in closed.steps]
        assert [thread.steps for thread in store.next()] == [[], []]

    def test_the_crash_and_the_plan_stand_beside_the_lists(self, store):
        assert [(each.id, each.reason) for each in store.next() if not each.steps] == [
            (25, "a plan with no edit after it"),
            (28, "interrupted"),
        ]

    def test_finishing_the_crash_leaves_the_list_that_it_was_joined_to(self, store):
        store.summarise(goal="Signing", accomplished="Signed", next_steps="None", continues=[28])
        store.done(28)
        assert [len(thread.steps) for thread in store.next() if thread.id in (27, 28)] == [2]

    def test_an_earlier_id_leads_to_the_list_that_replaced_it_with_its_constraints(self, store):
        assert store.carried_over(8) == {"Instructions": "Keep the old endpoints working"}
        assert [store.done(id).id for id in (5, 6, 7)] == [8, 8, 8]

    def test_what_was_closed_stays_so_and_can_be_opened_again(self, store):
        assert not {"Pager", "Search", "Bump ruff"} & {thread.title for thread in store.next()}
        assert [store.done(id, undo=True).steps[0].text for id in (10, 14)] == ["Fix the offset", "Rank the results"]

    def test_the_same_rules_are_in_force(self, store):
        assert [rule.title for rule in store.rules()] == fixture_of(RELEASES["0.3.0"], "rules.json")

    def test_what_was_forgotten_or_off_stays_so(self, machine, store):
        assert store.search("walrus", all_projects=True) == []
        assert [project["name"] for project in machine.json("projects") if project["off"]] == ["private"]


class TestTheRulesOfTheSecondRelease:
    @pytest.fixture
    def api(self, machine):
        return machine.repository("api", "git@example.com:team/api.git")

    def upgrade(self, machine, days_later):
        machine.data.mkdir(parents=True)
        shutil.copy(RELEASES["0.2.0"] / "memory.db", machine.data)
        [(written_at,)] = machine.sql("SELECT max(updated_at) FROM memories")
        machine.sql("UPDATE memories SET updated_at = updated_at + ?", time.time() - written_at - days_later * 86400)

    def titles(self, api):
        return {rule.title.split()[0] for rule in Store(api).rules()}

    @pytest.mark.parametrize("source", ["store", "export"])
    def test_one_that_would_not_be_taken_today_is_set_aside_and_named_once(self, machine, api, source):
        if source == "store":
            self.upgrade(machine, days_later=1)
        machine.configure("note_days = 36500")
        if source == "export":
            machine.cli("import", "--yes", RELEASES["0.2.0"] / "export.json")
        assert "Never touch the billing tables." in machine.session(api).start().notice
        assert "billing" not in machine.session(api).start().notice
        assert self.titles(api) == {"From", "Keep", "Tabs"}
        [hit] = Store(api).search("billing", type="instruction")
        machine.cli("done", hit.memory.id, "--undo", cwd=api)
        assert "Never" in self.titles(api)

    def test_one_from_a_summary_becomes_a_rule_like_any_other_and_is_named(self, machine, api):
        self.upgrade(machine, days_later=29)
        assert "Keep the old endpoints working" in machine.session(api).start().notice
        machine.sql("UPDATE memories SET updated_at = updated_at - 2 * 86400")
        assert self.titles(api) == {"From", "Keep", "Tabs"}

    def test_an_export_has_those_that_were_in_force_when_it_was_written(self, machine, api):
        machine.configure("note_days = 1")
        machine.cli("import", "--yes", RELEASES["0.2.0"] / "export.json")
        assert self.titles(api) == {"From", "Keep", "Tabs"}

    def test_what_had_lapsed_stays_lapsed(self, machine, api):
        self.upgrade(machine, days_later=31)
        assert self.titles(api) == set() and "rule" not in machine.session(api).start().notice


class TestAStoreOfTheFirstRelease:
    @pytest.fixture
    def release(self):
        return RELEASES["0.1.0"]

    def test_the_first_starts_show_the_newest_of_many_summaries(self, machine, repo, released_store):
        copied = "project_id, kind, type, scope, revision, created_at, digest, root, files, content"
        [(id, session)] = machine.sql("SELECT id, session_id FROM memories WHERE kind = 'summary' LIMIT 1")
        for number in range(300):
            name, at = f"Feature {number}", time.time() - 1000 + number
            machine.sql(
                "INSERT INTO sessions (id, project_id, branch, weight, started_at, active_at) "
                "SELECT ?1, project_id, 'main', 2, ?2, ?2 FROM sessions WHERE id = ?3",
                name,
                at,
                session,
            )
            machine.sql(
                f"INSERT INTO memories (uid, session_id, title, updated_at, {copied}) "
                f"SELECT ?1, ?1, ?1, ?2, {copied} FROM memories WHERE id = ?3",
                name,
                at,
                id,
            )
        with ThreadPoolExecutor() as pool:
            starts = list(pool.map(lambda _: machine.session(repo).start(), range(4)))
        assert all("Feature 299" in start.context and "locked" not in start.notice for start in starts)

    def test_a_record_with_a_commit_and_then_an_edit_is_unfinished(self, machine, repo, released_store):
        machine.commit(repo, "checkout.py", "first")
        (repo / "checkout.py").write_text("second")
        files = fingerprints.named_files("checkout.py", str(repo))
        machine.sql("UPDATE memories SET root = ?, files = ? WHERE session_id = 'open'", str(repo), files)
        machine.sql("UPDATE sessions SET root = ?", str(repo))
        assert "Uncommitted: checkout.py" in machine.briefing(repo)

    def test_a_bare_layout_is_named_after_its_folder(self, machine, released_store):
        machine.sql("UPDATE projects SET name = '.bare' WHERE name = 'shop'")
        machine.sql("UPDATE aliases SET alias = 'path:/work/store/.bare' WHERE alias LIKE 'path:%/shop'")
        assert {project["name"] for project in machine.json("projects")} == {"store", "private"}

    def test_a_bare_inode_no_longer_names_a_repository(self, machine, repo, released_store):
        machine.sql("INSERT INTO aliases VALUES ('repo:1234:0', 1)")
        assert Store(repo).search("prices")
        assert machine.sql("SELECT * FROM aliases WHERE alias = 'repo:1234:0'") == []


@pytest.mark.parametrize("way", WAYS_IN)
def test_the_fourth_releases_steps_and_rules_are_as_it_listed_them(machine, way):
    def steps_in(threads):
        return {(thread["id"], *step.values()) for thread in threads for step in thread["steps"]}

    bring_in(machine, RELEASES["0.4.0"], way)
    api = machine.repository("api", "git@example.com:team/api.git")
    machine.configure("note_days = 36500")
    assert steps_in(machine.json("next", "--all", cwd=api)) == steps_in(fixture_of(RELEASES["0.4.0"], "threads.json"))
    assert [rule.title for rule in Store(api).rules()] == fixture_of(RELEASES["0.4.0"], "rules.json")
