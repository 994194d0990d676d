"""How often the right line of a project's docs is quoted for a rule, and how often nothing is quoted for another rule.

    python benchmarks/docs.py FOLDER... [--misses]

Each folder has pairs of files: NAME.md is a real CLAUDE.md or AGENTS.md, and NAME.json is
{"rules": [{"rule": text, "lines": [numbers]}]}, with the lines that are on each rule's subject, if any are.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

from engram_hooks.briefing.note_lines import MOST_IN_A_REPLY
from engram_hooks.text import passages

RECOGNISED_BY = 30  # letters and digits


def overlaps(passage, line):
    """A passage can be a part of a line, or several lines joined."""
    quoted, written = (re.sub(r"\W|^\W*\d+", "", text) for text in (passage.text, line))
    return bool(quoted and written) and (quoted[-RECOGNISED_BY:] in written or written[-RECOGNISED_BY:] in quoted)


def scores(folder, show_misses):
    counts = Counter()
    for path in sorted(folder.glob("*.md")):
        text = path.read_text(encoding="utf-8")
        index, lines = passages.PassageIndex(passages.of(path.name, text)), text.split("\n")
        for item in json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))["rules"]:
            quoted = index.on_the_subject_of(item["rule"])[:MOST_IN_A_REPLY]
            wanted = [lines[number - 1] for number in item["lines"]]
            is_right = any(overlaps(each, line) for each in quoted for line in wanted) if wanted else not quoted
            counts[bool(wanted), is_right] += 1
            if show_misses and not is_right:
                print(f"{path.name}: {item['rule']}\n  wanted: {wanted!r:.200}")
                print(f"  got: {[each.text for each in quoted]!r:.200}")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--misses", action="store_true")
    arguments = parser.parse_args()
    results = {folder: scores(folder, arguments.misses) for folder in arguments.folders}
    print("| Set | Its line is quoted | Nothing is quoted for another rule |\n|---|---|---|")
    for folder, counts in results.items():
        cells = (f"{counts[kind, True]} of {counts[kind, True] + counts[kind, False]}" for kind in (True, False))
        print(f"| {folder.name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
