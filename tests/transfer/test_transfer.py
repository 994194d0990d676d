import json
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from engram_hooks import Store
from tests.support.machine import note


@pytest.fixture
def exported(machine, repo, session, store):
    session.compact("Halfway")
    session.summarise(relevant_files="README.md")
    session.work("More work")
    for text in ("First", "Second"):
        store.save("Cents", note(text), topic_key="k", scope="personal")
    store.delete(store.save("Deleted", note("Gone")).memory.id)
    Store(machine.repository("api", "git@example.com:api.git")).save("Walrus", note())
    machine.cli("export", "--all", path := machine.root / "all.json")
    shutil.rmtree(machine.data)
    return path


def test_export_then_import_loses_nothing_and_twice_is_once(machine, exported):
    assert "6 imported" in machine.cli("import", exported).stdout
    assert "Done: 6 already here." in machine.cli("import", exported).stdout
    before, after = json.loads(exported.read_text()), json.loads(machine.cli("export", "--all", "-").stdout)
    assert before | {"exported_at": ""} == after | {"exported_at": ""}


def test_projects_are_found_again_at_other_paths(machine, repo, exported):
    shutil.rmtree(repo)
    shutil.rmtree(machine.root / "api")
    machine.cli("import", exported)
    assert "Add the totals" in machine.briefing(machine.repository("elsewhere/shop"))
    assert "Walrus" in machine.briefing(machine.repository("elsewhere/backend", "https://example.com/api"))
    assert "Add the totals" not in machine.briefing(machine.repository("another/shop"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_any_editor_will_do(machine, exported, encoding):
    exported.write_bytes(exported.read_text().replace("\n", "\r\n").encode(encoding))
    assert "6 imported" in machine.cli("import", exported).stdout


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"title": 7}, "$.memories[5].title: must be string"),
        ({"type": "idea"}, "$.memories[5].type"),
        ({"revisions": [{}]}, "$.memories[5].revisions[0]"),
        ({"updated_at": "soon"}, "$.memories[5]: updated_at is not a time"),
        ({"project": "nope"}, "$.memories[5]: its project is not in the file"),
        ({"content": "x" * 200_001}, "$.memories[5]: The content has 200,001"),
    ],
)
def test_one_bad_item_is_placed_and_nothing_is_imported(machine, exported, change, message):
    document = json.loads(exported.read_text())
    document["memories"][-1] |= change
    exported.write_text(json.dumps(document))
    assert message in machine.cli("import", exported, status=1).stderr
    assert machine.json("projects") == []


def test_a_newer_format_is_refused(machine):
    (path := machine.root / "new.json").write_text('{"format": "engram-hooks", "version": 3}')
    assert "upgrade engram-hooks" in machine.cli("import", path, status=1).stderr


def test_markdown_is_one_project_to_read(machine, repo, store):
    store.save("Cents", note())
    Store(machine.repository("other")).save("Walrus", note())
    machine.cli("export", "out.md", cwd=repo)
    text = (repo / "out.md").read_text()
    assert text.startswith("# shop\n\n## Cents") and note() in text and "Walrus" not in text


def test_upstreams_database_and_export_are_the_same_memories(machine, repo):
    columns = "id, session_id, type, title, content, project, scope, created_at, deleted_at"
    at = "2026-01-02 03:04:05"
    rows = [
        (1, "s1", "architecture", "By folder", "Free text", None, "project", at, None),
        (
            2,
            "s2",
            "manual",
            "By name",
            b"Cut in a character: " + b"\xc3",
            "Blog",
            "project",
            at + ".123456789",
            None,
        ),
        (3, "s2", "bugfix", "Everywhere", "x", "", "global", "2026-01-02T03:04:05+02:00", None),
        (4, "s1", "decision", "Removed", "x", "store", "project", at, at),
        (5, "s1", "session_summary", "S", "## Goal\nOlder", "store", "project", at, None),
        (6, "s1", "session_summary", "S", "## Goal\nNewer", "store", "project", "2026-02-02 00:00:00", None),
    ]
    sessions = [("s1", "store", str(repo)), ("s2", "blog", "/gone/blog")]
    path = machine.root / "engram.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as upstream:
        upstream.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE sessions (id, project, directory);"
            f"CREATE TABLE observations ({columns})"
        )
        upstream.executemany("INSERT INTO sessions VALUES (?, ?, ?)", sessions)
        upstream.executemany("INSERT INTO observations VALUES (?, ?, ?, ?, CAST(? AS TEXT), ?, ?, ?, ?)", rows)
        before = path.read_bytes()
        assert "5 imported, 1 skipped as deleted" in machine.cli("import", path).stdout  # all still in the WAL
        assert path.read_bytes() == before
    document = {
        "version": "0.1.0",
        "prompts": None,
        "sessions": [dict(zip(("id", "project", "directory"), row, strict=True)) for row in sessions],
        "observations": [dict(zip(columns.split(", "), row, strict=True)) for row in rows],
    }
    (export := machine.root / "engram.json").write_text(
        json.dumps(document, default=lambda data: data.decode(errors="replace"))
    )
    assert "5 already here" in machine.cli("import", export).stdout
    assert " Newer (" in machine.briefing(repo) and Store(repo).search("folder")[0].memory.type == "decision"
    blog = machine.repository("BLOG")
    assert {hit.memory.title for hit in Store(blog).search("character everywhere folder")} == {"By name", "Everywhere"}


def test_a_note_that_upstream_marked_superseded_is_not_briefed(machine, repo, store):
    common = {"project": "shop", "created_at": time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime()), "content": "Text"}
    rows = [common | {"id": n, "sync_id": f"obs-{n}", "title": f"Queue {name}"} for n, name in ((1, "old"), (2, "new"))]
    relations = [
        {"source_id": "obs-2", "target_id": "obs-1", "relation": "supersedes", "judgment_status": "judged"},
        {"source_id": "obs-1", "target_id": "obs-2", "relation": "supersedes", "judgment_status": "pending"},
    ]
    (file := machine.root / "up.json").write_text(json.dumps({"observations": rows, "relations": relations}))
    assert "1 superseded" in machine.cli("import", file).stdout
    assert "Queue new" in machine.briefing(repo) and "Queue old" not in machine.briefing(repo)
    assert "superseded discovery" in machine.cli("search", "old", cwd=repo).stdout


def test_the_later_change_wins_on_a_second_machine(machine, repo, store, session):
    second, export = Store(repo, home=machine.root / "second"), machine.root / "export.json"

    def send(to=machine.root / "second", source=machine.data):
        machine.cli("export", "--all", export, env={"ENGRAM_HOOKS_HOME": str(source)})
        return machine.cli("import", export, "--yes", env={"ENGRAM_HOOKS_HOME": str(to)}).stdout

    session.work()
    session.summarise()
    machine.add_typed_rule(session, "Use tabs")
    ids = [1, 2, 3, store.save("Walrus", note()).memory.id]
    send()
    for change, is_deleted in ((store.delete, True), (store.restore, False)):
        for id in ids:
            change(id)
        send(to=machine.data, source=machine.root / "second")  # which is older
        assert "4 updated" in send()
        assert {bool(each.get(id, deleted=True).deleted_at) for id in ids for each in (store, second)} == {is_deleted}
    store.update(3, content="Use spaces")
    assert "1 updated" in send() and second.get(3).content == "Use spaces"
    store.delete(4, hard=True)
    assert "forgotten there" in send() and second.get(4, deleted=True).deleted_at
    second.restore(4)
    assert "forgotten there" not in send() and second.get(4).title == "Walrus"
    session.work("Go on")
    second.delete(1)
    send()
    assert second.get(1, deleted=True).deleted_at
