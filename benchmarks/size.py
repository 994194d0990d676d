"""The size of a store that `backfill` has made of real histories, beside the size of its text.

    python benchmarks/size.py HISTORIES

The text is what an export holds: each memory's title and content, each turn's request and answer, and each
fact's text and result.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path


def main(histories):
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        for packed in histories.glob("*/sessions/*.jsonl.gz"):
            (project := Path(scratch, packed.parts[-3])).mkdir(exist_ok=True)
            (folder := home / ".claude/projects" / project.name).mkdir(parents=True, exist_ok=True)
            (folder / packed.stem).write_bytes(
                gzip.decompress(packed.read_bytes()).replace(b"/PROJECT", bytes(project))
            )

        def run(*arguments):
            command = [sys.executable, "-I", "-m", "engram_hooks", *arguments]
            return subprocess.check_output(command, env={"HOME": str(home), "PATH": "/usr/bin:/bin"}, cwd=home)

        run("backfill")
        size, memories = (
            json.loads(run("stats", "--json"))["bytes"],
            json.loads(run("export", "--all", "-"))["memories"],
        )
    texts = [each["title"] + each["content"] for each in memories]
    texts += [turn["request"] + turn["answer"] for each in memories for turn in each.get("turns", ())]
    texts += [fact.get("text", "") + fact.get("result", "") for each in memories for fact in each.get("facts", ())]
    text = len("".join(texts).encode())
    print(f"{text / 1e6:.2f} MB of text make a store of {size / 1e6:.2f} MB, {size / text:.1f} times as much.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
