"""The `.engram` folder that upstream's `engram sync` commits."""

import gzip
import json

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
        (None, "is missing"),
        (b"version https://git-lfs.github.com/spec/v1", "is damaged"),
        (gzip.compress(b'{"observations": []}')[:-9], "is damaged"),
        (gzip.compress(b"{"), "not valid JSON"),
        (gzip.compress(b"[]"), "one JSON object"),
        (gzip.compress(b'{"observations": [{"id": 1}]}'), "$.observations[0]"),
        (gzip.compress(b'{"observations": [{"id": 1, "content": "", "created_at": "soon"}]}'), "not a time"),
        (gzip.compress(b" " * (1 << 20)) * 2000, "limit of 64 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_chunk_is_named_and_nothing_is_imported(machine, repo, folder, content, cause):
    chunk = folder / "chunks/c3.jsonl.gz"
    chunk.unlink()
    if content:
        chunk.write_bytes(content)
    error = machine.cli("import", folder, status=1).stderr
    assert str(chunk) in error and cause in error and "Nothing was imported" in error and Store(repo).latest() == []


def test_a_manifest_cannot_name_a_file_elsewhere(machine, folder):
    (folder / "manifest.json").write_text('{"version": 1, "chunks": [{"id": "../../x"}]}')
    assert "only letters and digits" in machine.cli("import", folder, status=1).stderr


def add_chunk(folder, id, *observations, listed=True):
    (folder / f"chunks/{id}.jsonl.gz").write_bytes(gzip.compress(json.dumps({"observations": observations}).encode()))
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
