import os

from tests.support.machine import note


def line_with(text, part):
    return next(line for line in text.splitlines() if part in line)


def test_changed_and_gone_files_are_marked_on_their_line(machine, repo, session):
    for name in ("a.py", "b.py", "aa.py", "my notes.md"):
        machine.commit(repo, name, name)
    session.summarise(relevant_files=f"- `a.py`: the cart\n- {repo}/b.py\n- aa.py\n- my notes.md")
    id = session.call("mem_save", title="Cents", content=note(where="a.py:12, aa.py")).split()[0]
    assert "since then" not in machine.briefing(repo)
    machine.commit(repo, "a.py", "changed")
    (repo / "b.py").unlink()
    (repo / "my notes.md").write_text("changed")
    briefing = machine.briefing(repo)
    assert "HEAD has moved" in briefing
    assert "the cart [since then: a.py changed]; " in briefing and "/b.py [since then: b.py gone]; aa.py; " in briefing
    assert line_with(briefing, "my notes").endswith("changed]")
    assert line_with(briefing, "Cents").endswith("[since then: a.py changed]")
    assert line_with(session.call("mem_get_observation", id=id), "Where").endswith("[since then: a.py changed]")
    assert "HEAD has moved" in session.call("mem_get_observation", id=1)


def test_a_checkout_back_and_forth_raises_no_alarm(machine, repo, session):
    session.summarise(relevant_files="README.md")
    machine.git(repo, "checkout", "-qb", "other")
    machine.commit(repo, "README.md", "other")
    assert "that was on main, and this is other" in machine.briefing(repo)
    machine.git(repo, "checkout", "-q", "main")
    machine.git(repo, "pack-refs", "--all")
    assert "since then" not in machine.briefing(repo)


def test_a_fresh_worktree_raises_no_alarm_until_it_is_edited(machine, repo, session):
    session.edit("README.md")
    session.work(name="untracked.py")
    tree = machine.root / "tree"
    machine.git(repo, "worktree", "add", "-q", tree)
    assert "since then" not in machine.briefing(tree)
    (tree / "README.md").write_text("edited here")
    assert "[since then: README.md changed]" in machine.briefing(tree)


def test_an_edit_between_a_crash_and_the_catching_up_is_noticed(machine, repo, session):
    session.ask("Add a cart")
    session.edit("cart.py")
    session.edit("tax.py")
    later = session.transcript.stat().st_mtime + 60
    os.utime(repo / "cart.py", (later, later))
    briefing = machine.briefing(repo)
    assert "cart.py changed" in briefing and "tax.py changed" not in briefing


def test_no_file_outside_the_project_is_read(machine, repo, store):
    (machine.root / "outside.txt").write_text("x")
    os.mkfifo(repo / "pipe.txt")
    assert store.save("T", note(where=f"../outside.txt {machine.root}/outside.txt pipe.txt")).memory.files == "{}"
