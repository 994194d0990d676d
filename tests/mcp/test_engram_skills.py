"""Calls as a skill written for upstream Engram makes them."""

import json

import pytest

from engram_hooks import Store
from tests.support.machine import call, note

NOTE = {"title": "Tax", "content": note("Tax is added last")}


@pytest.mark.parametrize(
    ("tool", "arguments", "answer", "remark"),
    [
        ("mem_context", {"limit": 5}, "Cents", "no use for it: limit."),
        ("mem_context", {"project": "the-remote"}, "Cents", "Took 'the-remote', the remote's name"),
        ("mem_context", {"project": "nope"}, "Cents", "Ignored the project 'nope'"),
        ("mem_search", {"query": "cents", "response_format": "in short"}, "#1 ", "no use for it: response_format."),
        ("mem_search", {"query": "cents", "type": "feature"}, "#1 ", "Ignored the type 'feature'"),
        ("mem_search", {"query": "cents", "scope": "team"}, "#1 ", "Ignored the scope 'team'"),
        ("mem_save", NOTE | {"type": "feature"}, "#2 saved (discovery)", "Ignored the type 'feature'"),
        ("mem_save", NOTE | {"project": "the-remote"}, "#2 saved", "Took 'the-remote', the remote's name"),
        ("mem_save", NOTE | {"tool_name": "Bash", "pin": True}, "#2 saved", "no use for it: tool_name, pin."),
    ],
)
def test_a_call_that_has_what_it_needs_goes_through(machine, repo, tool, arguments, answer, remark):
    machine.git(repo, "remote", "add", "origin", "git@example.com:acme/The-Remote.git")
    Store(repo).save("Cents", note())
    text, failed = call(repo, tool, **arguments)
    assert not failed and answer in text and remark in text
    assert len(machine.json("projects")) == 1


def test_the_note_with_that_very_key_comes_first(machine, repo):
    store = Store(repo)
    for number in range(60):
        store.save(
            f"sdd/login/spec {number}", note(f"See sdd/login/spec {number}"), topic_key=f"sdd/login/spec-{number}"
        )
    wanted = store.save("Passwords", note("They are hashed. " * 50), topic_key="sdd/login/spec").memory
    found = [hit.memory.id for hit in store.search("SDD/login/spec", limit=5)]
    assert found[0] == wanted.id and len(set(found)) == 5
    assert store.search("sdd/login/spec", type="bugfix") == []
    elsewhere = Store(machine.repository("blog"))
    assert elsewhere.search("sdd/login/spec") == []
    assert elsewhere.search("sdd/login/spec", all_projects=True)[0].memory.id == wanted.id


def test_an_imported_note_needs_no_part_that_it_never_had(machine, repo):
    row = {"id": 1, "title": "Spec", "content": "Free text", "project": "shop", "created_at": "2026-01-01"}
    (machine.root / "engram.json").write_text(json.dumps({"observations": [row]}))
    machine.cli("import", machine.root / "engram.json")
    assert not call(repo, "mem_update", id=1, content="Other free text")[1]
    assert call(repo, "mem_update", id=1, content=" ")[1]
    assert not call(repo, "mem_update", id=1, content="What: a spec")[1]
    assert "missing What. Write" in call(repo, "mem_update", id=1, content="Free text")[0]


def test_an_import_finds_the_project_by_its_remotes_name(machine, repo):
    machine.git(repo, "remote", "add", "origin", "git@example.com:acme/Shopfront.git")
    machine.session(repo).start()
    row = {"id": 1, "title": "Spec", "content": "Free text", "project": "shopfront", "created_at": "2026-01-01"}
    (machine.root / "engram.json").write_text(json.dumps({"observations": [row]}))
    machine.cli("import", machine.root / "engram.json")
    assert [memory.title for memory in Store(repo).latest()] == ["Spec"]
