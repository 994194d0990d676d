"""How many secrets redaction catches, how many look-alikes it spares, and how much real text it changes.

    python benchmarks/redaction.py CASES.json [TRANSCRIPT_FOLDER] [--misses]

CASES.json is {"secrets": [{"text", "secret", "length"}], "harmless": [text]}. A secret's text has SECRET_HERE
where a random value goes: `hex`, `base64url`, `upper`, `lower`, `uuid`, `words`, `word`, `symbols` (with an @ and a /),
`parts` (two, joined by _), or else letters and digits. Each secret is tried with many values. The transcripts may be
compressed with gzip.
"""

import argparse
import gzip
import json
import random
import string
import tempfile
import uuid
from pathlib import Path

from engram_hooks.hosts.claude.transcripts import Reader
from engram_hooks.hosts.entries import Kind
from engram_hooks.privacy.redaction import redact
from engram_hooks.text.strings import printable

VALUES = 200
TELLING = 6  # characters of a value; if this many in a row are left, it was not caught
ALPHABETS = {
    "hex": "0123456789abcdef",
    "base64url": string.ascii_letters + string.digits + "-_",
    "upper": string.ascii_uppercase + string.digits,
    "lower": string.ascii_lowercase + string.digits,
}
WORDS = "absorb bamboo cactus dolphin elbow fabric gadget harvest island jungle kitten lemon mango noodle oak pencil"
LONGER_WORDS = (
    "swordfish dragon sunshine butterfly pineapple trombone mariposa chocolate tortuga monkey kangaroo girasol"
)


def random_value(kind, length, generator):
    if kind == "uuid":
        return str(uuid.UUID(int=generator.getrandbits(128)))
    if kind == "words":
        return " ".join(generator.choices(WORDS.split(), k=length))
    if kind == "word":
        return generator.choice(LONGER_WORDS.split())
    if kind == "parts":
        return f"{random_value('', 8, generator)}_{random_value('', length, generator)}"
    if kind == "symbols":
        letters = list(random_value("", length, generator))
        for sign in "@/":
            letters.insert(generator.randrange(1, len(letters)), sign)
        return "".join(letters)
    return "".join(generator.choices(ALPHABETS.get(kind, string.ascii_letters + string.digits), k=length))


def share_caught(case, generator):
    caught = 0
    for _ in range(VALUES):
        value = random_value(case["secret"], case["length"], generator)
        cleaned = redact(case["text"].replace("SECRET_HERE", value))
        pieces = (value[start : start + TELLING] for start in range(len(value) - TELLING + 1))
        caught += not any(piece in cleaned and piece not in case["text"] for piece in pieces)
    return caught / VALUES


def entries_of(path):
    with tempfile.NamedTemporaryFile() as plain:
        plain.write(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
        plain.flush()
        return [entry for entry, _ in Reader(plain.name, {})]


def real_texts(folder):
    paths = sorted([*folder.rglob("*.jsonl"), *folder.rglob("*.jsonl.gz")])
    entries = [entry for path in paths for entry in entries_of(path)]
    return {
        "Real prompts": [printable(entry.text) for entry in entries if entry.kind is Kind.REQUEST],
        "Real answers": [printable(entry.text) for entry in entries if entry.kind is Kind.ANSWER],
        "Real commands, with their output": [
            printable(f"{entry.text}\n{entry.detail}") for entry in entries if entry.kind is Kind.COMMAND
        ],
    }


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
        groups |= real_texts(arguments.transcripts)
    for name, texts in groups.items():
        changed = [text for text in texts if redact(text) != text]
        print(f"{name} changed: {len(changed)} of {len(texts)}")
        misses += [line for text in changed for line in redact(text).split("\n") if line not in text]
    if arguments.misses:
        print(*misses, sep="\n")


if __name__ == "__main__":
    main()
