"""Cuts real transcripts at many points, and counts how often the next briefing holds what was so at the cut.

    python benchmarks/handoff.py FOLDER [--every N] [--misses]

A transcript is cut at the end of each turn, and in mid-turn after every Nth message. Each cut is read into an empty
store, as if its session had ended there and no summary saved. The baseline is the last 3,000 characters of the
conversation, tool calls and results included. It also replays
each transcript through the Stop gate, with a model that saves a summary whenever it is asked.
"""

import argparse
import gzip
import json
import os
import statistics
import tempfile
from collections import Counter
from pathlib import Path

import truth

from engram_hooks import Store, config
from engram_hooks.hooks import runner
from engram_hooks.hosts.setup import probes
from engram_hooks.journal import backfill
from engram_hooks.store.connection import connect

BASELINE = 3000
RECOGNISED_BY = 40  # characters


def load(path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in data.splitlines() if line.strip()]


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records))


def use_scratch(folder):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(HOME=folder, ENGRAM_HOOKS_HOME=f"{folder}/data", PATH="/usr/bin:/bin")


def briefing_after(records, subagents):
    cut_at = max(record.get("timestamp", "") for record in records)
    with tempfile.TemporaryDirectory() as scratch:
        use_scratch(scratch)
        write(path := Path(scratch, "s.jsonl"), records)
        for name, theirs in subagents.items():
            write(Path(scratch, "s/subagents", name), [each for each in theirs if each.get("timestamp", "") <= cut_at])
        with connect(config.load()) as db:
            backfill.run(
                db, "claude", {"s": [str(path)]}, lambda _: None, backfill.Report(outcomes=Counter(), problems=[])
            )
        return Store(Path("/", next(record["cwd"] for record in records if "cwd" in record))).context()


def last_characters(records):
    texts = []
    for record in records:
        if record.get("type") in ("user", "assistant") and not record.get("isSidechain"):
            for block in truth.blocks_of(record):
                texts += [block.get("text"), truth.text_of(block.get("content"))]
                texts += [block.get("name"), *map(str, block.get("input", {}).values())]
    return "\n".join(filter(None, texts))[-BASELINE:]


def holds(text, wanted):
    return " ".join(wanted.split())[:RECOGNISED_BY] in " ".join(text.split())


def verdicts(text, check):
    """Whether the text says that the check failed, for each time that it tells of the check. Newest first."""
    if "<engram-memory>" in text:
        return ["FAILED" in line for line in text.splitlines() if line.startswith("Check:") and check in line]
    return [bool(truth.FAILURE.search(after)) for after in reversed(text.split(check)[1:])]


def at_the_end_of_a_turn(text, known):
    """For each fact, its measure and whether the text has it."""
    answer, flat = " ".join(known.just_said[-1].split()), " ".join(text.split())
    yield "At the end of a turn, the request", holds(text, known.request), known.request
    has_both_ends = answer[:RECOGNISED_BY] in flat and answer[-RECOGNISED_BY:] in flat
    yield "At the end of a turn, both ends of the closing answer", has_both_ends, answer


def in_mid_turn(text, known):
    yield "In mid-turn, the latest typed request", holds(text, known.request), known.request
    if known.action:
        yield "The last action", any(holds(text, name) for name in known.action), known.action
    for remark in truth.last_remarks(known):
        yield "The last three remarks", holds(text, remark), remark
    for check, failed in known.checks.items():
        yield "The latest result of each check", verdicts(text, check)[:1] == [failed], check
    for measure, facts in (
        ("Each dialog answer", known.answers),
        ("The changed files", known.files),
        ("The commits", known.commits),
    ):
        for fact in facts:
            yield measure, holds(text, fact), fact
    steps = [line for line in known.plan.splitlines()[1:] if len(line) > RECOGNISED_BY and known.plan_is_finished]
    stale = [check for check in known.fixed if any(verdicts(text, check))]
    stale += [step for step in steps if holds(text, step)]
    yield "Shows a fixed failure or a finished plan", bool(stale), stale


def opens_a_turn(record):
    return truth.typed(record) or truth.text_of(record["message"].get("content")).startswith("<command-message>")


def cuts_of(records, every):
    """Each with the function that marks a text for it."""
    messages = [end for end, record in enumerate(records, 1) if record.get("type") in ("user", "assistant")]
    spoken = [end for end in messages if not records[end - 1].get("isSidechain")]
    turn_ends = []
    for end, after in zip(spoken, [*spoken[1:], None], strict=False):
        record = records[end - 1]
        is_an_answer = record["type"] == "assistant" and truth.text_of(record["message"].get("content")).strip()
        is_the_models = not record.get("isApiErrorMessage") and record["message"].get("model") != "<synthetic>"
        if is_an_answer and is_the_models and (after is None or opens_a_turn(records[after - 1])):
            turn_ends.append(end)
    mid_turn = [(end, in_mid_turn) for end in messages[::every] if end not in turn_ends]
    return mid_turn + [(end, at_the_end_of_a_turn) for end in turn_ends]


def held_turns(records):
    """How many turns the transcript has, and how many of them the gate holds."""
    prompts = [place for place, record in enumerate(records) if "message" in record and opens_a_turn(record)]
    held = 0
    with tempfile.TemporaryDirectory() as scratch:
        use_scratch(scratch)
        (folder := Path(scratch, "project")).mkdir()
        payload = probes.sample_payload("stop", "s", str(folder), str(path := Path(scratch, "s.jsonl")))
        for end in [*prompts[1:], len(records)][: len(prompts)]:
            write(path, records[:end])
            if "mem_session_summary" in runner.run("stop", json.dumps(payload | {"turn": end}).encode):
                held += 1
                Store(folder, session_id="s").summarise(goal="Goal", accomplished="Some", next_steps="More")
    return Counter(turns=len(prompts), held=held)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="cut after every Nth message")
    parser.add_argument("--misses", action="store_true", help="print each fact that the briefing gets wrong")
    arguments = parser.parse_args()
    facts, found, sizes, gate = Counter(), Counter(), {in_mid_turn: [], at_the_end_of_a_turn: []}, Counter()
    for path in sorted(
        path for path in arguments.folder.resolve().rglob("*.jsonl*") if path.parent.name != "subagents"
    ):
        if path.name == "commits.jsonl":  # of a history
            continue
        records = load(path)
        subagents = {inner.name: load(inner) for inner in path.with_suffix("").glob("subagents/*.jsonl")}
        gate += held_turns(records)
        for end, marks in cuts_of(records, arguments.every):
            known = truth.at_the_end_of(records[:end])
            if not known.request:
                continue
            briefing = briefing_after(records[:end], subagents)
            sizes[marks].append(len(briefing))
            for measure, present, fact in marks(briefing, known):
                facts[measure] += 1
                found["briefing", measure] += present
                if arguments.misses and present == measure.startswith("Shows"):
                    print(f"{path.name}:{end}: {measure}: {fact!r:.100}")
            for measure, present, _ in marks(last_characters(records[:end]), known):
                found["baseline", measure] += present
    print(f"| | Facts | Briefing, % | Last {BASELINE:,} characters, % |\n|---|---|---|---|")
    for measure, count in facts.items():
        shares = [f"{100 * found[source, measure] / count:.1f}" for source in ("briefing", "baseline")]
        print(f"| {measure} | {count:,} | {' | '.join(shares)} |")
    for marks, found_sizes in sizes.items():
        median, place = statistics.median(found_sizes), marks.__name__.replace("_", " ")
        print(f"{len(found_sizes):,} cuts {place}: median {median:,.0f} characters, longest {max(found_sizes):,}.")
    print(f"The gate held {gate['held']} of {gate['turns']} turns.")


if __name__ == "__main__":
    main()
