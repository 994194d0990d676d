"""What Linux can imitate of macOS and Windows. tests/windows runs the product under wine."""

import os
import sys
import unicodedata

import pytest

from engram_hooks import Store
from engram_hooks.errors import MemoryOff
from engram_hooks.project import paths, resolver
from tests.support.machine import note


@pytest.fixture
def ignoring_case(monkeypatch):
    """As on macOS: a path exists however it is spelled, and `realpath` leaves its spelling alone."""
    exists = os.path.lexists

    def plain(name):
        return unicodedata.normalize("NFC", name).lower()

    def exists_in_any_case(path):
        found = "/"
        for part in str(path).strip("/").split("/"):
            names = os.listdir(found) if os.path.isdir(found) else []
            found = os.path.join(found, next((name for name in names if plain(name) == plain(part)), part))
        return exists(found)

    monkeypatch.setattr(os.path, "lexists", exists_in_any_case)


def test_a_folder_is_one_project_however_it_is_spelled(machine, ignoring_case):
    folder = machine.root / "Código/Año"
    folder.mkdir(parents=True)
    other = machine.root / unicodedata.normalize("NFD", "código/AÑO")
    assert paths.real(str(other / "new.py")) == str(folder / "new.py")
    Store(folder).save("Cents", note())
    assert [hit.memory.title for hit in Store(other).search("cents")] == ["Cents"]
    machine.cli("off", cwd=folder)
    with pytest.raises(MemoryOff):
        Store(other, session_id="s").save("Tax", note("Tax is 21%"))


def test_where_case_matters_two_folders_stay_two(machine):
    for name in ("shop", "SHOP"):
        (machine.root / name).mkdir()
    assert [paths.real(str(machine.root / name)) for name in ("shop", "SHOP")] == [
        str(machine.root / name) for name in ("shop", "SHOP")
    ]


def test_a_project_reached_through_a_link_as_tmp_is_on_macos(machine):
    repo = machine.repository("private/tmp/shop")
    (machine.root / "tmp-link").symlink_to(repo.parent)
    session = machine.session(machine.root / "tmp-link/shop")
    session.start()
    session.work(name="src/app.py")
    (repo / "src/app.py").write_text("Changed")
    briefing = machine.briefing(repo)
    assert "[since then: src/app.py changed]" in briefing and str(machine.root) not in briefing


def test_without_proc_a_process_is_still_known_to_be_alive(machine, monkeypatch):
    gone = int(machine.run(["sh", "-c", "echo $$"]).stdout)
    monkeypatch.setattr(sys, "platform", "darwin")
    assert (resolver.process_name(os.getpid()), resolver.process_name(gone)) == (str(os.getpid()), "")


def test_a_drive_letter_has_one_case(machine, repo, session):
    session.cwd = "c:\\Users\\ana\\shop"
    session.ask("Add a cart")
    session.use("Write", {"file_path": "C:\\Users\\ana\\shop\\src\\app.py"})
    session.cwd = repo
    session.stop()
    briefing = machine.briefing(repo)
    assert "src/app.py" in briefing and "Users" not in briefing


def test_a_path_with_backslashes_gets_its_mark(machine, repo, store):
    (repo / "src").mkdir()
    (repo / "src/app.py").write_text("Before")
    store.save("Cents", note(where="It is in src\\app.py for now."))
    (repo / "src/app.py").write_text("After")
    assert "for now. [since then: src/app.py changed]" in machine.cli("show", "1", cwd=repo).stdout
