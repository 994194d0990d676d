"""A project hears of sessions elsewhere that edited its files, and a folder of the open work below it."""

import pytest

from engram_hooks import Store


@pytest.fixture
def ws(machine):
    for name in ("api", "web"):
        machine.repository(f"ws/{name}")
    return machine.root / "ws"


@pytest.mark.parametrize("below", ["repository", "submodule", "plain folder", "part"])
def test_a_project_hears_of_a_session_above_that_edited_it(machine, repo, below):
    outer = repo if below in ("submodule", "part") else machine.root / "ws"
    if below == "submodule":
        machine.git(repo, "-c", "protocol.file.allow=always", "submodule", "add", "-q", machine.repository("x"), "api")
    elif below == "repository":
        machine.repository("ws/api")
    else:
        (outer / "api").mkdir(parents=True)
    if below == "part":
        machine.cli("projects", "split", outer / "api")
    session = machine.session(outer)
    session.start()
    session.ask("Paint the walrus")  # and it is killed, so no hook of its own reads this
    session.edit("api/paint.py")
    session.edit("cart.py")
    start = machine.session(outer / "api").start()
    assert f"#1 Paint the walrus (in {outer.name}, just now) changed paint.py here." in start.context
    assert "Nothing recent" not in start.context and "edited files here" in start.notice


def test_siblings_hear_only_of_edits_to_their_own_files(machine, ws):
    session = machine.session(ws / "web")
    session.work("Paint the walrus")
    assert "walrus" not in machine.briefing(ws / "api")
    session.work("Now the server", ws / "api/routes.py")
    assert "changed routes.py here" in machine.briefing(ws / "api")


def test_a_folder_hears_of_the_open_work_below_it(machine, ws):
    for goal in ("Rate limiting", "Paging"):
        Store(ws / "api").summarise(goal=goal, accomplished="Some", next_steps="Add the header", continues=[])
    machine.session(ws / "web").work("Paint the walrus")
    (ws / "docs").mkdir()
    Store(ws / "docs").summarise(goal="Finished", accomplished="All", next_steps="None")
    briefing = machine.briefing(ws)
    assert "#2 In api/: Paging (main, just now): 2.1 Add the header (and 1 more)" in briefing
    assert "#3 In web/: Paint the walrus" in briefing and "uncommitted changes: cart.py" in briefing
    assert "Finished" not in briefing and "changed cart.py" not in briefing
    assert "another project" in machine.cli("done", "2", cwd=ws / "web", status=1).stderr
    assert "is done" in machine.session(ws).call("mem_done", ids=["2.1"]) and "2.1 Add" not in machine.briefing(
        ws / "api"
    )


def test_nothing_is_heard_from_a_project_that_is_off_or_another_profiles(machine, ws):
    machine.session(ws / "api").work("Paint the walrus", ws / "web/paint.py")
    Store(ws / "api").todo("Feed the walrus")
    machine.cli("off", cwd=ws / "api")
    machine.session(machine.repository("ws/app"), CLAUDE_CONFIG_DIR=str(machine.home / "work")).work("Wash the walrus")
    assert "walrus" not in machine.briefing(ws) + machine.briefing(ws / "web")


def test_the_home_folder_hears_nothing(machine):
    machine.session(machine.repository("home/shop")).work("Paint the walrus")
    assert "walrus" not in machine.briefing(machine.home)
    assert "another project" in machine.cli("done", "1", status=1).stderr


def test_a_session_in_a_plain_folder_keeps_its_commits_below(machine, ws):
    session = machine.session(ws)
    session.start()
    session.ask("Paint the walrus")
    session.edit("api/paint.py")
    session.shell("cd api && git add . && git commit -m 'Paint it blue'")
    assert "Paint it blue" in machine.briefing(ws)


def test_work_that_is_closed_from_the_folder_above_stays_in_its_project(ws):
    Store(ws / "api").todo("Add the header")
    assert Store(ws).done(1).project == "api"
