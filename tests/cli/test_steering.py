"""The commands with which a person looks at memory and corrects it."""

import pytest

from tests.support.machine import note


@pytest.fixture
def edit(machine, repo):
    def with_script(script, id=1, status=0):
        (editor := machine.root / "editor").write_text(f"#!/bin/sh\n{script}\n")
        editor.chmod(0o700)
        return machine.cli("edit", id, cwd=repo, env={"EDITOR": str(editor)}, status=status)

    return with_script


def test_an_agents_shell_cannot_pipe_a_yes(machine, repo, store):
    store.save("Cents", note())
    command = ["promote", "1", "--to", "notes.py"]
    refused = machine.cli(*command, cwd=repo, input="y\n", env={"CLAUDECODE": "1"}, status=1).stderr
    assert "mem_promote" in refused and not (repo / "notes.py").exists()
    assert "no terminal" in machine.cli(*command, cwd=repo, status=1).stderr
    assert "not a Markdown file" in machine.cli(*command, cwd=repo, input="Sí\r\n").stderr
    assert "Floats round" in (repo / "notes.py").read_text()


def test_list_needs_no_query(machine, repo, session, store):
    session.work()
    machine.add_typed_rule(session, "From now on never push to main")
    store.save("Cents", note(), type="decision")
    store.delete(store.save("Gone", note("Gone")).memory.id)

    def titles(*options):
        return [each["title"] for each in machine.json("list", *options, cwd=repo)]

    assert titles() == ["Cents", "From now on never push to main"] and titles("-n", "1") == ["Cents"]
    assert titles("--type", "architecture") == ["Cents"] and len(titles("--type", "instruction")) == 1
    assert machine.cli("list", cwd=repo).stdout.endswith(
        "instruction, just now\n\nNotes:\n#3 Cents  decision, just now\n"
    )
    assert "Unknown type" in machine.cli("list", "--type", "idea", cwd=repo, status=1).stderr


def test_edit_keeps_a_revision(machine, store, edit):
    store.save("Cents", note())
    assert "Nothing was changed" in edit("true").stdout
    edit("sed -i 's/cents/pence/; s/Cents/Pence/; s/$/\\r/; 1s/^/\\xef\\xbb\\xbf/' \"$1\"")
    assert (store.get(1).title, store.get(1).content) == ("Pence", note("Prices are pence"))
    assert [old.content for old in store.history(1)] == [note()] and not list(machine.data.glob("drafts/*"))


def test_edit_keeps_refused_text_until_it_is_mended_or_forgotten(machine, store, edit):
    store.save("Cents", note())
    refused = edit('echo "What: a walrus, PASSWORD=hunter2" > "$1"', status=1).stderr
    assert "missing Why, Where" in refused and str(machine.data / "drafts/1.md") in refused
    assert machine.files_holding("hunter2") == []
    edit('printf "Why: b\\nWhere: c" >> "$1"')
    assert "walrus" in store.get(1).content
    assert "UTF-8" in edit('printf "narwhal \\351" >> "$1"', status=1).stderr and machine.files_holding("narwhal")
    machine.cli("forget", "1", "--yes")
    assert machine.files_holding("narwhal") == []


def test_edit_rewords_an_instruction_or_a_summary_but_no_record(machine, session, store, edit):
    session.work()
    machine.add_typed_rule(session, "From now on never push to main")
    session.summarise()
    assert "automatic record" in edit("true", status=1).stderr
    edit('sed -i s/main/prod/ "$1"', id=2)
    edit('sed -i s/totals/taxes/ "$1"', id=3)
    assert store.get(2).title.endswith("prod") and [step.text for step in store.next()[0].steps] == ["Add the taxes"]


def test_show_takes_the_ids_that_sessions_prints(machine, repo):
    for id in ("12345678-aaaa", "abcdef12-aaaa", "abcdef12-bbbb"):
        machine.session(repo, id).work(f"Paint walrus {id}")
    listed = [line.split()[0] for line in machine.cli("sessions", cwd=repo).stdout.splitlines()[1:]]
    assert listed == ["abcdef12-b", "abcdef12-a", "12345678"]
    for id in listed:
        assert f"Paint walrus {id}" in machine.cli("show", id, cwd=repo).stdout
    assert machine.json("show", "12345678", cwd=repo)["memories"][0]["id"] == machine.json("show", "#1")["id"]
    assert "No session starts" in machine.cli("show", "nope", status=1).stderr
