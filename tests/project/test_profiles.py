"""Two folders of Claude Code settings are two profiles, and the line between them holds."""

import shutil

import pytest

from engram_hooks import Store
from tests.support.machine import note


@pytest.fixture
def in_profile(machine, monkeypatch):
    def started(name, folder):
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", settings := str(machine.home / name))
        session = machine.session(folder, CLAUDE_CONFIG_DIR=settings)
        session.briefing = session.start().context
        return session

    return started


@pytest.fixture
def at_work(machine, repo, in_profile):
    """A repository that only the work profile has opened, and a personal note and rule saved in one that both open."""
    client = machine.repository("client")
    in_profile(".claude-work", client).work("Price the walrus deal")
    session = in_profile(".claude-work", repo)
    session.call("mem_save", title="Walrus", content=note("A walrus fact"), scope="personal", topic_key="facts")
    session.call("mem_save", title="Sign", content="What: sign as the walrus", scope="personal", type="preference")
    session.call("mem_save", title="Narwhal", content=note("The narwhal is shared"))
    return client


@pytest.mark.parametrize("through_an_export", [True, False])
def test_the_other_profile_gets_only_the_shared_repository(machine, repo, at_work, in_profile, through_an_export):
    if through_an_export:
        machine.cli("export", "--all", export := machine.root / "export.json")
        shutil.rmtree(machine.data)
        machine.cli("import", export, "--yes")
    session = in_profile(".claude", repo)
    replies = [
        session.briefing,
        session.hook("user-prompt", prompt="Do you remember the walrus fact?").context,
        session.hook("subagent-start", agent_id="a", agent_type="Explore").context,
        session.call("mem_context", scope="personal"),
        session.call("mem_context", project="client"),
        session.call("mem_search", query="walrus", all_projects=True),
        session.call("mem_timeline", observation_id=4),
        *(session.call("mem_get_observation", id=id) for id in (1, 2, 3)),
    ]
    assert "Narwhal" in session.briefing and "walrus" not in " ".join(replies).lower()
    assert "client" not in session.call("mem_context", project="nothing")


def test_its_own_profile_and_the_command_line_see_it_all(machine, repo, at_work, in_profile):
    session = in_profile(".claude-work", repo)
    found = session.call("mem_search", query="walrus", all_projects=True)
    assert "sign as the walrus" in session.briefing and "walrus deal" in found and "walrus fact" in found
    assert len(machine.json("search", "walrus", "--all", cwd=repo)) == 3


def test_opening_the_project_shares_it(at_work, in_profile):
    assert "walrus deal" in in_profile(".claude", at_work).briefing


def test_a_topic_key_does_not_overwrite_the_other_profiles_note(repo, at_work, in_profile):
    in_profile(".claude", repo).call("mem_save", title="Otter", content=note(), scope="personal", topic_key="facts")
    assert Store(repo).get(2).title == "Walrus"


def test_what_the_command_line_and_other_hosts_save_is_common(repo, at_work, in_profile):
    Store(at_work).save("Otter", note("The otter is common"))
    Store(at_work, session_id="c", host="codex").save("Taint", note("The taint is common"), scope="personal")
    session = in_profile(".claude", repo)
    assert "Taint" in session.briefing and "Otter" in session.call("mem_search", query="otter", all_projects=True)
