"""Recall@5 and MRR of the product's search beside two baselines, and how often prompt-time recall speaks.

    python benchmarks/retrieval.py FILE...

A file is {"memories": [text], "queries": [{"query": text, "relevant": [index], "exclude": index?}]}.
A memory's first line, cut to 100 characters, is its title. With --recall, each file in turn is the
store and each file's queries are the prompts.
"""

import argparse
import json
import re
import sqlite3
import tempfile
from contextlib import nullcontext
from pathlib import Path

from engram_hooks import Store
from engram_hooks.config import Config
from engram_hooks.library import meaning_setup
from engram_hooks.project import identity
from engram_hooks.search import recall
from engram_hooks.store import memories
from engram_hooks.store.connection import connect
from engram_hooks.text.terms import STOP_WORDS

DEPTH = 10


def fill(home, texts):
    """Memory i gets the id i + 1. All have one date, so that recency cannot help or harm."""
    with connect(Config(home=home)) as db, db.write():
        project = identity.resolve(db, home)
        for text in texts:
            title = text.strip().partition("\n")[0][:100]
            memories.add(db, project.id, "note", title, text, type="discovery", updated_at=1e9)
    return project.id


def product(home):
    store = Store(home, home=home)
    return lambda query: [hit.memory.id - 1 for hit in store.search(query, limit=DEPTH + 1)]


def add_meaning(home, model):
    meaning_setup.install(Config(home=home), model)
    meaning_setup.embed_everything(Config(home=home), lambda total: nullcontext(lambda _: None))


def baseline(texts, tokenizer, expression):
    db = sqlite3.connect(":memory:")
    db.execute(f"CREATE VIRTUAL TABLE plain USING fts5(text, tokenize='{tokenizer}')")
    db.executemany("INSERT INTO plain (rowid, text) VALUES (?, ?)", enumerate(texts))
    sql = "SELECT rowid FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT ?"
    return lambda query: [row[0] for row in db.execute(sql, (expression(query) or '""', DEPTH + 1))]


def every_word(query):
    return " ".join('"' + word.replace('"', "") + '"' for word in query.split())


def any_word(query):
    return " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query.lower()) if word not in STOP_WORDS)


def score(find, queries):
    ranks = []
    for query in queries:
        found = [index for index in find(query["query"]) if index != query.get("exclude")][:DEPTH]
        ranks.append(next((rank for rank, index in enumerate(found, 1) if index in query["relevant"]), None))
    hits = [rank for rank in ranks if rank]
    return f"{100 * sum(rank <= 5 for rank in hits) / len(ranks):.1f} / {sum(1 / r for r in hits) / len(ranks):.3f}"


def recalled(db, project_id, query, cue, own):
    subject = recall.subject_of(cue + query["query"])
    hits = recall.related(db, project_id, subject, None) if subject else []
    return [hit.id - 1 for hit in hits if not own or hit.id - 1 != query.get("exclude")]


def report_recall(name, home, project_id, sets):
    with connect(Config(home=home)) as db:
        for other, data in sets.items():
            queries, own = data["queries"], other == name
            for cue in ("", "Remember: ") if own else ("",):
                found = [recalled(db, project_id, query, cue, own) for query in queries]
                right = sum(bool(set(ids) & set(q["relevant"])) for ids, q in zip(found, queries, strict=True))
                speaks = f"{100 * sum(map(bool, found)) / len(queries):.1f}"
                shows = f"{100 * right / len(queries):.1f}" if own else ""
                prompts = f"{other}, after a cue" if cue else other
                print(f"| {name} | {prompts} | {speaks} | {shows} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--recall", action="store_true", help="measure prompt-time recall instead of search")
    parser.add_argument(
        "--meaning", metavar="MODEL", help="also search by meaning: a hub name, or a folder's full path"
    )
    arguments = parser.parse_args()
    sets = {path.stem: json.loads(path.read_bytes()) for path in arguments.files}
    if arguments.recall:
        print("| Store | Prompts | Speaks, % | Shows the right one, % |\n|---|---|---|---|")
    else:
        print(f"recall@5 in percent / MRR@{DEPTH}\n")
        print("| Set | Queries | Every word required | Plain FTS5 | Words | With meaning |\n|---|---|---|---|---|---|")
    for name, data in sets.items():
        with tempfile.TemporaryDirectory() as home:
            texts, queries = data["memories"], data["queries"]
            project_id = fill(home, texts)
            if arguments.recall:
                report_recall(name, home, project_id, sets)
                continue
            finders = baseline(texts, "unicode61", every_word), baseline(texts, "porter", any_word), product(home)
            scores = [score(find, queries) for find in finders]
            if arguments.meaning:
                add_meaning(home, arguments.meaning)
                scores.append(score(product(home), queries))
            print(f"| {name} | {len(queries):,} | {' | '.join(scores)} |", flush=True)


if __name__ == "__main__":
    main()
