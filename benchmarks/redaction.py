"""How many secrets redaction catches, how many look-alikes it spares, and how much real text it changes.

    python benchmarks/redaction.py CASES.json [TRANSCRIPT_FOLDER] [--misses]

CASES.json is {"secrets": [{"text", "secret", "length"}], "harmless": [text]}. A secret's text has SECRET_HERE
where a random value goes: `hex`, or else letters and digits. Each secret is tried with many values.
"""

import argparse
import json
import random
import string
from pathlib import Path

from engram_hooks.hosts.claude.transcripts import Reader
from engram_hooks.privacy.redaction import redact
from engram_hooks.protocol.text import printable
from engram_hooks.steps import Kind

VALUES = 200
TELLING = 6  # characters of a value; if this many in a row are left, it was not caught


def share_caught(case, generator):
    alphabet = "0123456789abcdef" if case["secret"] == "hex" else string.ascii_letters + string.digits
    caught = 0
    for _ in range(VALUES):
        value = "".join(generator.choices(alphabet, k=case["length"]))
        cleaned = redact(case["text"].replace("SECRET_HERE", value))
        caught += not any(value[start : start + TELLING] in cleaned for start in range(len(value) - TELLING + 1))
    return caught / VALUES


def real_texts(folder, kind):
    steps = (step for path in sorted(folder.rglob("*.jsonl")) for step, _ in Reader(str(path), {}))
    return [printable(step.text) for step in steps if step.kind is kind]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("transcripts", type=Path, nargs="?")
    parser.add_argument("--misses", action="store_true", help="print each text that redaction gets wrong")
    arguments = parser.parse_args()
    cases, generator = json.loads(arguments.cases.read_bytes()), random.Random(0)
    shares = {case["text"]: share_caught(case, generator) for case in cases["secrets"]}
    misses = [f"{share:.0%} caught: {text!r}" for text, share in shares.items() if share < 1]
    print(f"Secrets caught: {sum(shares.values()) / len(shares):.1%} of {len(shares)} lines, with {VALUES} values each")
    groups = {"Look-alikes": cases["harmless"]}
    if arguments.transcripts:
        groups["Real prompts"] = real_texts(arguments.transcripts, Kind.REQUEST)
        groups["Real answers"] = real_texts(arguments.transcripts, Kind.ANSWER)
    for name, texts in groups.items():
        changed = [text for text in texts if redact(text) != text]
        print(f"{name} changed: {len(changed)} of {len(texts)}")
        misses += [line for text in changed for line in redact(text).split("\n") if line not in text]
    if arguments.misses:
        print(*misses, sep="\n")


if __name__ == "__main__":
    main()
