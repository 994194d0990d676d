"""The `.engram` folder that upstream's `engram sync` commits."""

import gzip
import json
import shutil
import time

import pytest

from engram_hooks import Store


def observation(text, day, sync_id="obs-1", **more):
    times = {"created_at": "2026-01-01 00:00:00", "updated_at": f"2026-01-{day:02} 00:00:00"}
    return {"id": day, "sync_id": sync_id, "title": text, "content": text, "project": "tienda"} | times | more


@pytest.fixture
def folder(repo):
    chunks = {
        "a1": {"sessions": None, "observations": [observation("Floats", 1), observation("Walrus", 1, "obs-2")]},
        "b2": {"observations": [observation("Cents", 9), observation("Walrus", 1, "obs-2", deleted_at="2026-02-01")]},
        "c3": {"observations": [observation("Pence", 5)], "prompts": [{"id": 1, "content": "Hi"}]},
        "d4": {},
    }
    (repo / ".engram/chunks").mkdir(parents=True)
    for id, chunk in chunks.items():
        (repo / f".engram/chunks/{id}.jsonl.gz").write_bytes(gzip.compress(json.dumps(chunk).encode()))
    (repo / ".engram/manifest.json").write_text(json.dumps({"version": 1, "chunks": [{"id": id} for id in chunks]}))
    return repo / ".engram"


@pytest.mark.parametrize("name", [".engram", ".engram/manifest.json"])
def test_each_observation_comes_once_in_its_newest_form_into_this_project(machine, repo, folder, name):
    assert "1 imported" in machine.cli("import", name, cwd=repo).stdout
    assert [memory.title for memory in Store(repo).latest()] == ["Cents"]
    assert "1 already here" in machine.cli("import", name, cwd=repo).stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version https://git-lfs.github.com/spec/v1", "is damaged"),
        (gzip.compress(b'{"observations": []}')[:-9], "is damaged"),
        (gzip.compress(b"{"), "not valid JSON"),
        (gzip.compress(b"[]"), "one JSON object"),
        (gzip.compress(b'{"observations": [{"id": 1}]}'), "$.observations[0]"),
        (gzip.compress(b'{"observations": [{"id": 1, "content": "", "created_at": "soon"}]}'), "not a time"),
        (gzip.compress(b'{"mutations": [{"entity": "relation", "op": "upsert", "payload": "{"}]}'), "$.mutations[0]"),
        (gzip.compress(b" " * (1 << 20)) * 2000, "limit of 64 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_chunk_is_named_and_nothing_is_imported(machine, repo, folder, content, cause):
    chunk = folder / "chunks/c3.jsonl.gz"
    chunk.write_bytes(content)
    error = machine.cli("import", folder, status=1).stderr
    assert str(chunk) in error and cause in error and "Nothing was imported" in error and Store(repo).latest() == []


def test_a_manifest_cannot_name_a_file_elsewhere(machine, folder):
    (folder / "manifest.json").write_text('{"version": 1, "chunks": [{"id": "../../x"}]}')
    assert "only letters and digits" in machine.cli("import", folder, status=1).stderr


def add_chunk(folder, id, *observations, listed=True, mutations=None):
    chunk = {"observations": observations, "mutations": mutations}
    (folder / f"chunks/{id}.jsonl.gz").write_bytes(gzip.compress(json.dumps(chunk).encode()))
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["chunks"] += [{"id": id}] if listed else []
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_a_later_deletion_reaches_what_was_imported_and_a_lost_chunk_is_counted(machine, repo, folder):
    machine.cli("import", folder)
    add_chunk(folder, "e5", observation("Cents", 9, deleted_at="2026-03-01"))
    add_chunk(folder, "f6", observation("Lost", 9, "obs-3"), listed=False)
    report = machine.cli("import", folder).stdout
    assert "1 deleted" in report and "the manifest does not list" in report and Store(repo).latest() == []


def test_a_teammates_personal_rule_stays_in_the_project(machine, repo, folder):
    add_chunk(folder, "e5", observation("Indent with tabs", 9, "obs-3", type="preference", scope="personal"))
    assert "kept to their project" in machine.cli("import", "--yes", folder).stdout
    assert "tabs" in machine.briefing(repo) and "tabs" not in machine.briefing(machine.repository("blog"))


def mutation(entity, op, key, **payload):
    return {"entity": entity, "entity_key": key, "op": op, "payload": json.dumps(payload)}


def supersedes(status="judged"):
    relation = {"source_id": "obs-4", "target_id": "obs-3", "relation": "supersedes", "judgment_status": status}
    return mutation("relation", "upsert", "rel-1", **relation)


@pytest.mark.parametrize("imported_before", [False, True])
def test_mutations_delete_and_supersede(machine, repo, folder, imported_before):
    today = {"updated_at": time.strftime("%Y-%m-%d"), "type": "decision"}
    rows = [observation(text, 9, f"obs-{n}", **today) for n, text in enumerate(["Redis", "Valkey", "Narwhal"], 3)]
    add_chunk(folder, "e5", *rows)
    if imported_before:
        machine.cli("import", folder)
        assert "Redis" in machine.briefing(repo) and "Narwhal" in machine.briefing(repo)
    deletion = mutation("observation", "delete", "obs-5", sync_id="obs-5", hard_delete=True)
    add_chunk(folder, "f6", mutations=[supersedes(), deletion, mutation("observation", "delete", "never-here")])
    machine.cli("import", folder)
    briefing = machine.briefing(repo)
    assert "Valkey" in briefing and "Redis" not in briefing and "Narwhal" not in briefing
    assert Store(repo).search("redis") and not Store(repo).search("narwhal")


def test_a_relation_counts_in_its_latest_form(machine, folder):
    rows = observation("Redis", 9, "obs-3"), observation("Valkey", 9, "obs-4")
    add_chunk(folder, "e5", *rows, mutations=[supersedes()])
    add_chunk(folder, "f6", mutations=[supersedes("orphaned")])
    assert "superseded" not in machine.cli("import", folder).stdout


def test_a_later_manifest_with_a_missing_chunk(machine, repo, folder):
    (folder / "manifest.json").write_text(
        (folder / "manifest.json").read_text().replace('"version": 1', '"version": 2')
    )
    (folder / "chunks/c3.jsonl.gz").unlink()
    assert "c3.jsonl.gz" in machine.cli("import", folder).stdout
    assert [memory.title for memory in Store(repo).latest()] == ["Cents"]


@pytest.mark.parametrize("order", [1, -1])
def test_what_came_without_a_sync_id_is_not_imported_twice(machine, repo, folder, order):
    rows = [
        observation("Reworded since", 2, "obs-3", created_at="2026-01-02 10:00:00"),
        observation("Of the same second", 2, "obs-4", created_at="2026-01-02 10:00:00"),
        observation("## Goal\nA cart", 3, "obs-5", created_at="2026-01-03 10:00:00", type="session_summary"),
    ]
    old = [row | {"id": number, "sync_id": None} for number, row in enumerate(rows, 70)]
    rows[0] |= {"content": "The new text", "updated_at": "2026-02-01"}
    add_chunk(folder, "e5", *rows)
    sessions = [{"id": "s", "project": "tienda", "directory": str(repo)}]
    (machine.root / "old.json").write_text(json.dumps({"observations": old, "sessions": sessions}))
    for source in [machine.root / "old.json", folder][::order] * 2:
        machine.cli("import", source)
    contents = sorted(memory.content for type in (None, "summary") for memory in Store(repo).latest(type=type))
    assert contents == ["## Goal\nA cart", "Cents", "Of the same second", "The new text"]


def test_the_first_session_says_that_it_can_be_imported(machine, repo, folder):
    assert f"engram-hook import {folder}" in machine.session(repo).start().notice
    assert "import" not in machine.session(repo).start().notice


def test_nothing_is_said_once_it_is_imported(machine, repo, folder):
    machine.cli("import", folder)
    assert "import" not in machine.session(repo).start().notice


def import_rows(machine, *rows):
    (machine.root / "rows.json").write_text(json.dumps({"observations": rows}))
    return machine.cli("import", machine.root / "rows.json").stdout


@pytest.mark.parametrize("other", [{"sync_id": "obs-2"}, {"sync_id": None, "project": "blog"}])
def test_another_note_of_the_same_second_and_title_is_its_own(machine, other):
    import_rows(machine, observation("Project init", 1))
    assert "1 imported" in import_rows(machine, observation("Project init", 2, content="Mongo") | other)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("then", ["forgotten", "corrected"])
def test_a_note_that_was_recognised_stays_so(machine, order, then):
    forms = [observation("Walrus", 1, None), observation("Walrus", 1) | {"id": 70}][::order]
    for row in forms:
        import_rows(machine, row)
    store = Store(machine.home, project="tienda")
    if then == "forgotten":
        store.delete(1, hard=True)
    else:
        store.update(1, title="Narwhal", content="Narwhal")
    assert not any("imported" in import_rows(machine, row) for row in forms)


@pytest.mark.parametrize("order", [1, -1])
def test_a_forgotten_note_does_not_come_back_in_its_other_form(machine, order):
    first, second = [observation("Walrus", 1, None), observation("Walrus", 1)][::order]
    import_rows(machine, first)
    Store(machine.home, project="tienda").delete(1, hard=True)
    assert "1 skipped as forgotten" in import_rows(machine, second)


def test_a_deletion_outranks_a_later_copy_of_the_same_row(machine, repo, folder):
    add_chunk(folder, "e5", mutations=[mutation("observation", "delete", "obs-1")])
    add_chunk(folder, "f6", observation("Cents", 9))
    machine.cli("import", folder)
    assert Store(repo).latest() == []


def test_an_observation_that_is_only_a_mutation_is_imported(machine, repo, folder):
    upsert = mutation("observation", "upsert", "obs-7", title="Narwhal", content="Narwhal", project="tienda")
    add_chunk(folder, "e5", mutations=[upsert])
    assert "2 imported" in machine.cli("import", folder).stdout and Store(repo).search("narwhal")


def test_a_folder_with_none_of_its_chunks_is_an_error(machine, folder):
    shutil.rmtree(folder / "chunks")
    assert "Every chunk" in machine.cli("import", folder, status=1).stderr
