"""Writes the fixtures of a release. Run it in a checkout of that release, with this folder copied in:

    python -m tests.released.write tests/released/0.1.0

Fixtures are written once. A later release gets a folder of its own.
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


def use(machine, repo):
    """A little of everything that a store can hold. Returns the session that is still open."""
    store = Store(repo)
    for text in ("Prices are floats", "Prices are cents"):
        store.save("Cents", note(text, where="README.md"), type="decision", topic_key="money")
    store.save("Tabs", note("Indent with tabs"), type="preference", scope="personal")
    store.delete(store.save("Deleted", note("Hidden")).memory.id)
    store.delete(store.save("Erased", note("Gone")).memory.id, hard=True)
    machine.cli("off", cwd=machine.repository("private"))

    ended = machine.session(repo, "ended")
    ended.start()
    ended.work()
    ended.summarise()
    ended.summarise(instructions="Never use floats", next_steps="1. Add the totals\n2. Añadir el IVA")
    ended.ask("Add discounts")
    ended.compact(COMPACTED)
    ended.end("prompt_input_exit")

    still_open = machine.session(repo, "open")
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
    write("surface.json", surface.describe(machine, repo))
    machine.close()
    machine, repo = fresh_machine()
    shutil.copy(use(machine, repo).transcript, folder / "open.jsonl")
    machine.cli("export", "--all", folder / "export.json")
    shutil.copy(machine.data / "memory.db", folder)
    shutil.rmtree(ROOT)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
