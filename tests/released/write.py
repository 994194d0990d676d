"""Writes the fixtures of a release. Run it in a checkout of that release:

    python -m tests.released.write tests/released/0.4.0

Fixtures are written once. A later release gets a folder of its own, and this script gains what it can store.
"""

import json
import os
import shutil
import sys
from pathlib import Path

from engram_hooks import Store
from tests.released import wiring
from tests.support.machine import Machine, note

ROOT = Path("/tmp/released")  # the fixtures hold this path
COMPACTED = "1. Primary Request and Intent:\n   Add discounts.\n\n7. Pending Tasks:\n   - Stack the coupons"
PLAN = "# Move the queue to Postgres\n\n1. Add the jobs table\n2. Write to both\n3. Drop redis"


def fresh_machine():
    shutil.rmtree(ROOT, ignore_errors=True)
    ROOT.mkdir()
    machine = Machine(ROOT)
    os.environ.clear()
    os.environ.update(machine.environment)
    return machine, machine.repository("shop", "git@example.com:team/shop.git")


def begin(machine, repo, id, request):
    session = machine.session(repo, id)
    session.start()
    session.prompt(request)
    return session


def summarise(session, goal, next_steps, accomplished="Some of it", **more):
    reply = session.summarise(goal=goal, accomplished=accomplished, next_steps=next_steps, **more)
    return int(reply.split()[0].removeprefix("#"))


def leave_steps(machine, repo):
    """Steps that are open, closed and replaced, and a session with two lists."""
    store = Store(repo)
    first = begin(machine, repo, "limits-1", "Add rate limiting")
    steps = "1. Add the Retry-After header\n2. Migrate the buckets table\n"
    steps += "3. Document the quotas\n4. Exempt internal callers"
    limits = summarise(first, "Rate limiting", steps, instructions="Keep the old endpoints working")
    first.end()
    second = begin(machine, repo, "limits-2", "Go on with the limits")
    steps = "- Load test the limiter\n- Migrate the buckets table\n- Exempt internal callers"
    store.done(summarise(second, "Rate limiting", steps, "Added the Retry-After header", continues=[limits]), 2)
    second.end()

    store.done(summarise(begin(machine, repo, "pager", "Fix the pager"), "Pager", "Fix the offset"))

    search = summarise(begin(machine, repo, "search-1", "Add search"), "Search", "Rank the results")
    summarise(begin(machine, repo, "search-2", "Finish the search"), "Search", "None", continues=[search])

    both = begin(machine, repo, "two-lists", "Add dark mode")
    summarise(both, "Dark mode", "1. Extract the colour tokens\n2. Swap the logo", instructions="No new fonts")
    both.prompt("Now the invoices")
    summarise(both, "PDF invoices", "Embed the barcode", continues=[], discoveries="The renderer drops SVG")
    both.end()


def leave_sessions_without_summaries(machine, repo):
    """A chore, a plan, and a crash on the branch of some open steps."""
    chore = begin(machine, repo, "chore", "Bump ruff")
    chore.edit("pyproject.toml")
    chore.shell("git add pyproject.toml && git commit -m 'Bump ruff'")
    chore.stop("Bumped.")
    chore.end()

    planner = begin(machine, repo, "plan", "Plan the move of the queue")
    planner.use("ExitPlanMode", {"plan": PLAN})
    planner.stop("That is the plan.", permission_mode="plan")
    planner.end()

    machine.git(repo, "switch", "-qc", "webhooks")
    webhooks = begin(machine, repo, "webhooks", "Add webhooks")
    summarise(webhooks, "Webhooks", "1. Sign the payloads\n2. Retry on failure")
    webhooks.end()
    crash = begin(machine, repo, "crash", "Carry on")
    crash.say("The signature has to cover the timestamp too, or a payload can be replayed a day later by anyone.")
    crash.edit("signing.py")


def leave_rules_and_a_forgotten_session(machine, repo):
    typist = begin(machine, repo, "rules", "From now on write commit subjects in Spanish.")
    typist.call("mem_save", title="Use pnpm", content="**What**: Use pnpm, not npm", type="preference")
    typist.call("mem_save", title="Squash", content="**What**: Squash before merging", type="preference")
    typist.stop("Noted.")
    typist.end()
    store = Store(repo)
    store.withdraw(next(rule.id for rule in store.rules() if rule.title == "Squash"))

    summarise(begin(machine, repo, "forgotten", "Plan the walrus launch"), "Walrus launch", "Order the walrus")
    machine.cli("forget", "--session", "forgotten", "--yes", cwd=repo)


def use(machine, repo):
    """A little of everything that a store can hold. Returns the session that is still open."""
    store = Store(repo)
    for text in ("Prices are floats", "Prices are cents"):
        store.save("Cents", note(text, where="README.md"), type="decision", topic_key="money")
    store.save("Tabs", note("Indent with tabs"), type="preference", scope="personal")
    store.delete(store.save("Deleted", note("Hidden")).memory.id)
    store.delete(store.save("Erased", note("Gone")).memory.id, hard=True)
    machine.cli("off", cwd=machine.repository("private"))

    api = machine.repository("api", "git@example.com:team/api.git")
    leave_steps(machine, api)
    leave_rules_and_a_forgotten_session(machine, api)
    leave_sessions_without_summaries(machine, api)

    ended = machine.session(repo, "ended")
    ended.start()
    ended.work()
    ended.summarise()
    ended.summarise(instructions="Never use floats", next_steps="1. Add the totals\n2. Añadir el IVA")
    ended.ask("Add discounts")
    ended.compact(COMPACTED)
    ended.end("prompt_input_exit")

    still_open = machine.session(repo, "open", CLAUDE_PID=str(os.getpid()))
    still_open.start()
    still_open.ask("Build the checkout")
    still_open.use("ExitPlanMode", {"plan": "Cart first, then tax."})
    for number, subject in enumerate(["Write the form", "Write the receipt"], 1):
        still_open.use("TaskCreate", {"subject": subject}, f"Task #{number} created")
    still_open.edit("checkout.py")
    still_open.use("Bash", {"command": "git commit -m x"}, "[main 1a2b3c4] Start the checkout")
    still_open.ask("Now run the tests")
    still_open.use("Bash", {"command": "pytest"}, "1 failed: test_receipt", failed=True)
    assert still_open.stop("The receipt test fails.").held
    return still_open


def main(folder):
    def write(name, value):
        (folder / name).write_text(json.dumps(value, indent=1) + "\n")

    folder.mkdir()
    machine, repo = fresh_machine()
    write("wiring.json", {name: wiring.installed(machine, repo, name) for name in wiring.ROUTES})
    machine.close()
    machine, repo = fresh_machine()
    still_open = use(machine, repo)
    write("threads.json", machine.json("next", "--all", "--project", "api"))
    write("rules.json", [rule.title for rule in Store(machine.root / "api").rules()])
    machine.cli("export", "--all", folder / "export.json")
    shutil.copy(machine.data / "memory.db", folder)
    still_open.edit("unread.py")
    shutil.copy(still_open.transcript, folder / "open.jsonl")
    shutil.rmtree(ROOT)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
