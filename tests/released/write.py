"""Writes the fixtures of a release. Run it in a checkout of that release:

    python -m tests.released.write tests/released/0.2.0

Fixtures are written once. A later release gets a folder of its own, and this script gains what it can store.
"""

import json
import os
import shutil
import sys
from pathlib import Path

from engram_hooks import Store
from tests.released import surface
from tests.support.machine import Machine, note

ROOT = Path("/tmp/released")  # the fixtures hold this path
COMPACTED = "1. Primary Request and Intent:\n   Add discounts.\n\n7. Pending Tasks:\n   - Stack the coupons"


def fresh_machine():
    shutil.rmtree(ROOT, ignore_errors=True)
    ROOT.mkdir()
    machine = Machine(ROOT)
    os.environ.clear()
    os.environ.update(machine.environment)
    return machine, machine.repository("shop", "git@example.com:team/shop.git")


def leave_open_work(machine, repo):
    """Threads in every state, rules of each kind, and a session that is forgotten."""
    store = Store(repo)

    def summarise(session, goal, next_steps, accomplished="Some of it", **more):
        reply = session.summarise(goal=goal, accomplished=accomplished, next_steps=next_steps, **more)
        return int(reply.split()[0].removeprefix("#"))

    def begin(id, request):
        session = machine.session(repo, id)
        session.start()
        session.prompt(request)
        return session

    first = begin("limits-1", "Add rate limiting. From now on write commit subjects in Spanish.")
    first.prompt("Never touch the billing tables.")
    steps = "1. Add the Retry-After header\n2. Migrate the buckets table\n"
    steps += "3. Document the quotas\n4. Exempt internal callers"
    limits = summarise(first, "Rate limiting", steps, instructions="Keep the old endpoints working")
    first.end()
    second = begin("limits-2", "Go on with the limits")
    steps = "- Load test the limiter\n- Migrate the buckets table\n- Exempt internal callers"
    store.done(summarise(second, "Rate limiting", steps, "Added the Retry-After header", continues=[limits]), 4)
    second.end()

    store.done(summarise(begin("pager", "Fix the pager"), "Pager", "Fix the offset"))
    summarise(begin("themes", "Add dark mode"), "Dark mode", "1. Extract the colour tokens\n2. Swap the logo")
    machine.git(repo, "commit", "--allow-empty", "-qm", "Extract the colour tokens")
    summarise(begin("chore", "Bump ruff"), "Bump ruff", "None")

    red = begin("red", "Is the suite green?")
    red.bash("pytest", "1 failed in 1s", failed=True)
    red.stop("One test is red.")
    red.end()

    secret = begin("forgotten", "Plan the walrus launch")
    summarise(secret, "Walrus launch", "Order the walrus")
    machine.cli("forget", "--session", "forgotten", "--yes", cwd=repo)
    store.next()


def use(machine, repo):
    """A little of everything that a store can hold. Returns the session that is still open."""
    store = Store(repo)
    for text in ("Prices are floats", "Prices are cents"):
        store.save("Cents", note(text, where="README.md"), type="decision", topic_key="money")
    store.save("Tabs", note("Indent with tabs"), type="preference", scope="personal")
    store.delete(store.save("Deleted", note("Hidden")).memory.id)
    store.delete(store.save("Erased", note("Gone")).memory.id, hard=True)
    machine.cli("off", cwd=machine.repository("private"))

    leave_open_work(machine, machine.repository("api", "git@example.com:team/api.git"))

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
    still_open.edit("unread.py")
    return still_open


def main(folder):
    def write(name, value):
        (folder / name).write_text(json.dumps(value, indent=1) + "\n")

    folder.mkdir()
    machine, repo = fresh_machine()
    write("wiring.json", {scope: surface.wiring(machine, repo, scope) for scope in surface.WIRING})
    write("codex-wiring.json", surface.codex_wiring(machine))
    write("surface.json", surface.describe(machine, repo))
    machine.close()
    machine, repo = fresh_machine()
    shutil.copy(use(machine, repo).transcript, folder / "open.jsonl")
    write("threads.json", machine.json("next", "--all", "--project", "api"))
    machine.cli("export", "--all", folder / "export.json")
    shutil.copy(machine.data / "memory.db", folder)
    shutil.rmtree(ROOT)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
