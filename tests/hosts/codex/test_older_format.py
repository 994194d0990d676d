"""The format that every rollout had up to Codex 0.145, and that a thread keeps when it is resumed."""

import json
import uuid
import zlib

import pytest
import zstandard

from engram_hooks import Store
from tests.support.rollouts import OlderRollout, Rollout


@pytest.fixture(params=["events", "response items alone"])
def rollout(request, machine, repo):
    rollout = OlderRollout(machine, repo)
    rollout.events = request.param == "events"
    rollout.ask("Add a cart")
    rollout.edit()
    rollout.ran("git commit -m Cart", output="[main 1234567] Cart")
    rollout.ran("pytest -q", 1, "FAILED test_cart.py::test_total - KeyError")
    rollout.say("One test fails.")
    return rollout


def turns(repo):
    store = Store(repo)
    return [(turn.request, turn.answer) for each in store.latest(type="automatic") for turn in store.turns(each.id)]


@pytest.mark.parametrize("compressed", [False, True])
def test_requests_edits_checks_and_answers_are_read_once(machine, repo, rollout, compressed):
    if compressed:
        rollout.path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(rollout.path.read_bytes()))
        rollout.path.unlink()
    assert "1 read" in machine.cli("backfill").stdout
    record = machine.record_of(rollout.id)
    assert turns(repo) == [("Add a cart", "One test fails.")] and record.count("1234567 Cart") == 1
    assert "\n- cart.py" in record and "pytest -q FAILED" in record and "KeyError" in record


def test_a_thread_goes_on_in_the_present_format(machine, repo, rollout):
    rollout.hook("stop")
    Rollout.ask(rollout, "Mend it")
    Rollout.say(rollout, "Mended.")
    rollout.hook("stop")
    assert turns(repo) == [("Add a cart", "One test fails."), ("Mend it", "Mended.")]


@pytest.mark.parametrize("hooks_ran", [False, True])
def test_turns_that_were_rolled_back_are_left_out(machine, repo, rollout, hooks_ran):
    for request in ["Use a zebra", "Feed it", 1, "Paint the zebra", 2, "Count the items"]:
        if isinstance(request, int):
            rollout.event("thread_rolled_back", num_turns=request)
        else:
            rollout.ask(request)
            rollout.say("Done.")
        if hooks_ran:
            rollout.hook("session-end")
    machine.cli("backfill")
    assert [request for request, _ in turns(repo)] == ["Add a cart", "Count the items"]


def test_migrated_threads_that_all_count_from_item_1_stay_apart(machine, repo):
    for request, turn in [("Add a cart", "rollout-1"), ("Add the tax", "rollout-1"), ("Add a fee", str(uuid.uuid4()))]:
        migrated = Rollout(machine, repo)
        migrated.event("task_started", turn_id=turn)
        migrated.item("UserMessage", id="item-1", content=[{"type": "text", "text": request}])
    assert "3 read" in machine.cli("backfill").stdout and len(turns(repo)) == 3


def test_a_subagent_is_no_session_and_only_its_own_work_counts(machine, repo, rollout):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": rollout.id}}}
    subagent = OlderRollout(machine, repo, source=source, id="5" * 36, session_id=None)
    for turn, name in [("4" * 36, "inherited.py"), ("6" * 36, "tax.py")]:
        subagent.event("task_started", turn_id=turn)
        subagent.edit(name)
    assert "Sessions: 1 read." in machine.cli("backfill").stdout
    assert "tax.py" in machine.record_of(rollout.id) and "inherited" not in machine.record_of(rollout.id)


def test_what_an_earlier_release_read_to_no_effect_is_read_again(machine, repo, rollout):
    whole = rollout.path.read_bytes()
    rollout.path.write_bytes(whole.partition(b"\n")[0] + b"\n")
    rollout.hook("session-start", source="startup")
    rollout.path.write_bytes(whole)
    cursor = {"offset": len(whole), "tail": zlib.crc32(whole[-256:]), "part": ""}
    machine.sql("UPDATE sessions SET bookmark = ?", json.dumps({"cursors": {"": cursor}}))
    assert "1 read" in machine.cli("backfill").stdout and len(turns(repo)) == 1


def test_a_transcript_that_yields_nothing_is_named_and_an_empty_one_is_not(machine, repo):
    OlderRollout(machine, repo).message("user", "<environment_context>x</environment_context>")
    machine.session(repo).record("user", "<command-name>/clear</command-name>")
    assert "Sessions: 2 empty" in machine.cli("backfill").stdout
    assert "format" not in machine.cli("doctor", status=1).stdout
    (codexs := Rollout(machine, repo)).event("utterance", text="Add a cart")
    (claudes := machine.session(repo)).line({"type": "utterance", "text": "Add a cart"})
    (damaged := Rollout(machine, repo).path).rename(f"{damaged}.zst")
    done, doctor = machine.cli("backfill"), machine.cli("doctor", status=1).stdout
    assert "2 not understood" in done.stdout and "1 unreadable" in done.stdout
    assert all(str(path) in done.stderr for path in (codexs.path, claudes.transcript, damaged))
    assert "Claude Code's format may have changed" in doctor and "Codex's format may have changed" in doctor


def test_a_compressed_rollout_that_is_cut_short_is_read_and_named(machine, repo, rollout):
    packed = rollout.path.with_suffix(".jsonl.zst")
    whole = zstandard.compress(rollout.path.read_bytes()) + zstandard.compress(b"{}\n" * 100)
    rollout.path.unlink()
    packed.write_bytes(whole[:-3])
    assert f"{packed} is cut short" in machine.cli("backfill").stderr
    assert turns(repo) == [("Add a cart", "One test fails.")]
    packed.write_bytes(whole)
    assert "cut short" not in machine.cli("backfill").stderr
