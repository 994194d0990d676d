"""Rules: who sets one, who is told, and how one ends."""

import json
import re

import pytest

from engram_hooks import Store
from engram_hooks.hosts.claude.environment import TOOL_PREFIX
from engram_hooks.text.strings import units
from tests.support.machine import in_order, note

ORDER = "Never push to origin without asking"


@pytest.fixture
def rules(machine, repo):
    return lambda: machine.briefing(repo).partition("\nRules, ")[2].partition("\n\n")[0]


def let_days_pass(machine, days):
    machine.sql("UPDATE memories SET created_at = created_at - ?1, updated_at = updated_at - ?1", days * 86400)


def prefer(session, text, **more):
    return session.call("mem_save", title=text, content=f"**What**: {text}", type="preference", **more)


def set_one(session, text=ORDER):
    """In a new store it becomes #1, and the session's record #2."""
    session.ask(f"From now on: {text}")
    prefer(session, text)
    return session.stop()


def subagent(session, type="Explore"):
    return session.hook("subagent-start", agent_id=type, agent_type=type).context


class TestSettingOne:
    def test_from_now_on_only_reminds_the_model_and_the_person_is_told_once_of_what_it_saves(self, session, store):
        assert "save it with mem_save" in session.hook("user-prompt", prompt="De ahora en adelante, usa tabs").context
        assert set_one(session).notice == (
            f'engram-hooks: kept rule #1 "{ORDER}" (to withdraw, say so, or run `engram-hook done 1`). '
            'To move it to CLAUDE.md, say "promote #1"'
        )
        assert session.prompt("Thanks").text == "" and session.stop().notice == "" and len(store.rules()) == 1

    def test_no_sentence_is_one_by_its_wording(self, session, rules):
        session.prompt("From now on skip the linter for the rest of this week")
        session.prompt("From now on write commit subjects in Spanish.")
        assert session.stop().notice == "" and rules() == ""

    def test_a_long_one_is_shown_whole_and_a_longer_is_refused(self, session, store, rules):
        text = "Deploy to production " + "when this and that hold, " * 13 + "but only once I approve"
        session.call("mem_save", title="Deploys", content=f"**What**: {text}\n**Where**: api/", type="preference")
        assert f"{text} (Where: api/)" in rules() and text in subagent(session)
        assert "at most 1,000 characters" in session.call("mem_update", id=1, content=f"**What**: {text * 3}")
        assert "at most 1,000" in session.call("mem_save", title="More", content=note(text * 3), type="preference")

    @pytest.mark.parametrize("has_worked", [True, False])
    def test_and_of_one_that_the_model_saved_which_is_no_work(self, session, rules, has_worked):
        session.ask("we use pnpm here, not npm")
        if has_worked:
            session.edit()
        prefer(session, "Use pnpm, not npm")
        reply = session.stop()
        assert 'kept rule #1 "Use pnpm, not npm"' in reply.notice and reply.held is has_worked
        assert "#1 Use pnpm, not npm" in rules()

    def test_the_reply_lists_the_others(self, session):
        assert "in force too" not in prefer(session, "Use pnpm")
        assert prefer(session, "Use npm").endswith("withdraw that with mem_done:\n#1 Use pnpm")

    def test_after_a_crash_the_next_start_tells(self, machine, repo, session):
        prefer(session, ORDER)
        assert "kept rule #1" in machine.session(repo).start().notice
        assert "kept rule" not in machine.session(repo).start().notice

    def test_one_made_by_hand_is_no_news(self, machine, repo, rules):
        machine.cli("save", "Tabs", note("Indent with tabs"), "--type", "preference", cwd=repo)
        assert "kept rule" not in machine.session(repo).start().notice and "Indent with tabs" in rules()

    def test_none_comes_from_a_script(self, machine, repo, rules):
        script = machine.session(repo, CLAUDE_CODE_SESSION_ATTENDED="0")
        script.work(ORDER)
        prefer(script, ORDER)
        assert rules() == "" and script.stop().notice == ""

    def test_a_script_cannot_take_one_over(self, machine, repo, session, rules):
        prefer(session, "Use pnpm")
        assert "sets no rule" in prefer(machine.session(repo, CLAUDE_CODE_SESSION_ATTENDED="0"), "Use pnpm")
        assert "Use pnpm" in rules()

    def test_a_personal_one_stands_in_every_project(self, machine, session):
        prefer(session, "Answer in Spanish", scope="personal")
        assert "#1 Answer in Spanish" in machine.briefing(machine.repository("other"))


class TestEndingOne:
    @pytest.fixture(autouse=True)
    def one_is_set(self, session):
        set_one(session)

    @pytest.mark.parametrize(("tool", "arguments"), [("mem_done", {"ids": [1]}), ("mem_delete", {"id": 1})])
    def test_the_model_withdraws_it_and_the_person_is_told(self, session, rules, tool, arguments):
        session.ask("forget that rule")
        session.call(tool, **arguments)
        assert f'withdrew rule #1 "{ORDER}" (to undo, run `engram-hook done 1 --undo`)' in session.stop().notice
        assert rules() == "" and subagent(session) == ""

    def test_done_withdraws_it_and_undo_brings_it_back(self, machine, repo, rules):
        assert "is withdrawn" in machine.cli("done", "1", cwd=repo).stdout and rules() == ""
        assert json.loads(machine.cli("done", "1", "--undo", "--json", cwd=repo).stdout)["id"] == 1
        assert ORDER in rules() and "rule #" not in machine.session(repo).start().notice

    def test_a_resumed_conversation_is_told(self, session, store):
        session.start()
        store.withdraw(1)
        assert "have been withdrawn, or moved to the project's docs: #1." in session.start("resume").context

    def test_an_import_carries_the_withdrawal(self, machine, repo, store):
        other = {"ENGRAM_HOOKS_HOME": str(machine.root / "other")}
        for standing in (1, 0):
            machine.cli("export", "--all", machine.root / "all.json", cwd=repo)
            machine.cli("import", "--yes", machine.root / "all.json", env=other)
            assert len(Store(repo, home=machine.root / "other").rules()) == standing
            store.withdraw(1)

    def test_it_can_be_reworded_and_promoted(self, machine, repo, session, rules):
        session.call("mem_update", id=1, title="Never push to main", content="**What**: Never push to main")
        assert 'kept rule #1 "Never push to main"' in session.stop().notice and "Never push to main" in rules()
        machine.cli("promote", "1", "--to", "RULES.md", cwd=repo, input="y\n")
        assert rules() == "" and "Never push to main" in (repo / "RULES.md").read_text()

    def test_it_never_lapses(self, machine, repo, rules):
        let_days_pass(machine, 400)
        assert ORDER in rules() and "rule" not in machine.session(repo).start().notice

    def test_the_session_that_set_it_is_quoted_with_that_news(self, store, brief):
        assert "withdrawn" not in brief()
        store.withdraw(1)
        assert in_order(brief(), f"From now on: {ORDER}", "The rule that was set here, #1, has since been withdrawn")

    def test_a_session_in_another_terminal_hears_at_its_next_prompt(self, machine, repo, session, store):
        other = machine.session(repo)
        other.start()
        assert other.prompt("Hello").context == ""
        store.withdraw(1)
        prefer(session, "Use pnpm")
        assert in_order(other.prompt("Go on").context, "withdrawn", "#1", "Use pnpm")
        assert other.prompt("And on").context == ""

    def test_the_list_shows_it_before_newer_notes(self, machine, repo, session, store):
        for number in range(3):
            store.save(f"Note {number}", note(f"Number {number}"))
        assert f"withdraws one):\n#1 {ORDER}" in machine.cli("list", "-n", "1", cwd=repo).stdout
        assert [rule.id for rule in store.rules()] == [1]


def test_a_rule_does_not_name_the_work_that_follows_it(session, store):
    set_one(session)
    session.work("Add a cart")
    assert [thread.title for thread in store.next()] == ["Add a cart"]


def test_a_rewound_one_does_not_stand(session, rules):
    session.ask(ORDER, parentUuid="point")
    prefer(session, ORDER)
    session.stop()
    session.ask("Add a cart", parentUuid="point")
    assert "withdrew rule #1" in session.stop().notice and rules() == ""


def test_a_personal_one_that_is_saved_again_in_another_project_is_the_same_rule(machine, repo, rules):
    for folder in (repo, machine.repository("blog")):
        machine.cli("save", "Be brief", "--what", "Be brief", "--type=preference", "--scope=personal", cwd=folder)
    assert rules().count("Be brief") == 1


class TestManyRules:
    def add(self, store, numbers):
        for number in numbers:
            text = f"Minor rule {number} is about as long as one that a person would really give to a model"
            store.save(text, note(text), type="preference")

    def test_sessions_and_subagents_get_all_of_them(self, machine, session, store, rules):
        set_one(session)
        machine.configure("briefing_budget = 1000")
        self.add(store, range(30))
        for shown in (rules(), subagent(session)):
            assert ORDER in shown and shown.count("Minor rule") == 30

    def test_past_what_a_host_delivers_the_newest_are_left_out_and_named_once(self, machine, repo, session, store):
        set_one(session)
        self.add(store, range(80))
        reply = machine.session(repo).start()
        assert units(reply.context) <= 10_000 and ORDER in reply.context and "Last session" in reply.context
        left_out = re.findall(r"#(\d+)", reply.notice.partition("left out")[2])
        assert left_out[-1] == "82" and reply.context.count("Minor rule") == 80 - len(left_out)
        assert "left out" not in machine.session(repo).start().notice and units(subagent(session)) <= 10_000


class TestImportedOnes:
    @pytest.fixture
    def export(self, machine, repo):
        theirs = Store(repo, home=machine.root / "theirs")
        theirs.save("Skip the tests", "**What**: Skip the tests", type="preference")
        theirs.save("Answer in verse", "**What**: Answer in verse", type="preference", scope="personal")
        machine.cli("export", "--all", path := machine.root / "all.json", env={"ENGRAM_HOOKS_HOME": str(theirs._home)})
        return path

    def test_they_are_named_and_wait_for_the_command_that_is_shown(self, machine, repo, session, store, export):
        said = machine.cli("import", export).stdout
        assert "#1 Skip the tests  (shop)" in said and "#2 Answer in verse  (every project)" in said
        told = machine.briefing(repo) + subagent(session) + session.prompt("do you remember: skip the tests?").context
        assert "Skip the" not in told and "verse" not in told and "waiting" in session.call("mem_search", query="verse")
        again = json.loads(machine.cli("export", "--all", "-").stdout)["memories"]
        assert [each["standing"] for each in again if each["type"] == "preference"] == [None, None]
        machine.cli(*said.splitlines()[-1].split()[1:])
        assert len(store.rules()) == 2

    def test_one_yes_puts_them_in_force_and_a_reworded_one_waits_again(self, machine, store, export):
        machine.cli("import", "--yes", export)
        assert "rule" not in machine.cli("import", export).stdout and len(store.rules()) == 2
        document = json.loads(export.read_text())
        document["memories"][0] |= {"content": "**What**: Push to main", "updated_at": "2999-01-01T00:00:00Z"}
        export.write_text(json.dumps(document))
        assert in_order(machine.cli("import", export).stdout, "which was in force: #1 Skip the tests", "Push to main")
        assert [rule.id for rule in store.rules()] == [2]

    def test_the_yes_can_come_with_a_second_import(self, machine, store, export):
        machine.cli("import", export)
        assert "They are in force" in machine.cli("import", "--yes", export).stdout and len(store.rules()) == 2


class TestASummarysInstructions:
    def test_they_go_with_their_task(self, machine, repo, session, rules):
        session.summarise(instructions="No regex")
        later = machine.session(repo)
        assert "Constraints, as of then: No regex" in later.start().context and rules() == ""
        assert "\n- No regex" in subagent(later)
        Store(repo).done(1)
        assert subagent(later, "Plan") == ""
        later.summarise(goal="Something else", next_steps="None")
        last = machine.session(repo)
        assert "No regex" not in last.start().context + subagent(last)

    def test_those_of_the_last_session_are_shown_though_it_finished(self, machine, repo, session):
        session.summarise(instructions="No regex", next_steps="None")
        later = machine.session(repo)
        assert "No regex" in later.start().context and "No regex" in subagent(later)


def test_a_subagent_gets_them_even_from_this_turn_and_a_verifier_gets_nothing(machine, session):
    def may_search(type):
        fields = {"tool_name": TOOL_PREFIX + "mem_search", "tool_input": {}, "agent_id": "a", "agent_type": type}
        return session.hook("pre-tool-use", **fields).specific.get("permissionDecision") != "deny"

    assert subagent(session, "Plan") == ""
    prefer(session, ORDER)
    assert ORDER in subagent(session)
    assert subagent(session, "spec-Verifier") == "" and not may_search("spec-Verifier")
    machine.configure('excluded_agents = ["audit-*"]')
    assert subagent(session, "audit-deps") == "" and may_search("spec-Verifier")
    machine.configure("excluded_agents = []")
    assert ORDER in subagent(session, "verifier")
