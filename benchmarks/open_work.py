"""Plays made-up months of work through the library, with a model that may forget `continues`.

    python benchmarks/open_work.py [--seeds N]

Each run is 100 sessions over 60 days: six interleaved pieces of work among chores, one of them abandoned
early and two left unfinished. Each summary rewords the steps that are left, sometimes omits one, and adds
optional ones. The briefing is checked after every session. A model wrote these texts, and no real model is run.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from collections import Counter
from unittest import mock

from engram_hooks import Store

SESSIONS, DAYS, IN_VIEW = 100, 60, 30
DAY = 86_400
# For each piece of work: its goals, and for each step two wordings and a report that it is done.
PIECES = {
    ("Rate limiting for the public API", "Continue API rate limiting", "Throttle API clients"): [
        ("Add the Retry-After header", "Send a Retry-After header on 429", "Added the Retry-After header"),
        ("Migrate the buckets table", "Finish the buckets table migration", "Buckets table migrated"),
        ("Exempt internal callers", "Let internal services bypass the limit", "Internal callers are exempt"),
        ("Document the quota settings", "Write docs for the quota settings", "Documented the quota settings"),
        ("Load test the limiter", "Run a load test against the limiter", "Ran the limiter under load"),
    ],
    ("CSV export of orders", "Orders CSV export", "Finish exporting orders"): [
        ("Stream rows instead of buffering", "Stream the rows", "Rows are now streamed"),
        ("Escape spreadsheet formulas", "Escape formulas in cells", "Escaped spreadsheet formulas"),
        ("Add the date range filter", "Filter by date range", "Added a date range filter"),
        ("Email the download link", "Send the download link by email", "The link goes out by email"),
        ("Expire old export files", "Clean up exports after a week", "Old export files expire"),
    ],
    ("Inicio de sesión con Google", "Seguir con el login de Google", "OAuth de Google"): [
        ("Guardar el refresh token", "Persistir el refresh token", "Guardé el refresh token"),
        ("Vincular cuentas existentes", "Vincular las cuentas que ya existen", "Cuentas existentes vinculadas"),
        ("Validar el parámetro state", "Comprobar el state del callback", "Validé el parámetro state"),
        (
            "Traducir la pantalla de consentimiento",
            "Traducir el consentimiento",
            "Pantalla de consentimiento traducida",
        ),
        (
            "Revocar el acceso al borrar la cuenta",
            "Revocar acceso en la baja",
            "Se revoca el acceso al borrar la cuenta",
        ),
    ],
    ("Move search to Postgres", "Postgres full-text search", "Replace Elasticsearch"): [
        ("Create the tsvector column", "Add a tsvector column", "Created the tsvector column"),
        ("Backfill existing products", "Backfill the product rows", "Backfilled existing products"),
        ("Port the synonym list", "Bring the synonyms over", "Ported the synonym list"),
        ("Compare ranking with the old engine", "Check ranking against Elasticsearch", "Ranking compared; it is level"),
        ("Remove the Elasticsearch client", "Delete the Elasticsearch client code", "Removed the Elasticsearch client"),
    ],
    ("Dark mode", "Dark theme for the dashboard", "Keep going on dark mode"): [
        ("Extract the colour tokens", "Move colours into tokens", "Extracted colour tokens"),
        ("Theme the chart axes", "Fix chart axes in the dark theme", "Chart axes are themed"),
        ("Persist the theme choice", "Save the theme choice in localStorage", "The theme choice persists"),
        ("Audit text contrast", "Check the contrast of text", "Audited text contrast"),
        ("Swap the logo", "Use the light logo on dark", "Swapped the logo"),
    ],
    ("Retry failed webhooks", "Webhook retries", "Reliable webhook delivery"): [
        ("Add exponential backoff", "Back off exponentially", "Added exponential backoff"),
        ("Store delivery attempts", "Record each delivery attempt", "Delivery attempts are stored"),
        ("Build the dead letter queue", "Add a dead letter queue", "Built the dead letter queue"),
        ("Sign the retried payloads", "Re-sign payloads on retry", "Retried payloads are signed"),
        ("Alert after five failures", "Page someone after five failures", "Alerts fire after five failures"),
    ],
}
STEPS_DONE = (5, 5, 5, 4, 3, 1)  # by each piece, in the end. The last is abandoned in the first days
OPTIONAL = ["Optionally add more tests", "Consider a cleanup of the code", "Update the changelog", "Open a PR"]
CHORES = ["Bump ruff", "Fix a README typo", "Pin the Node version", "Rename a CI job", "Tidy the imports"]
NOTHING_LEFT = ["None", "None.", "Nothing pending", "No further steps"]
# How often each model passes `continues`, and whether it closes the thread that a reply says it may have finished.
MODELS = {
    "always": (1, False),
    "half the time": (0.5, False),
    "never": (0, False),
    "never, but closes what the reply names": (0, True),
}


def schedule(rng):
    """For each session its piece, or None for a chore."""
    pieces = rng.sample(list(PIECES), len(PIECES))
    slots = [piece for piece, count in zip(pieces[:-1], STEPS_DONE, strict=False) for _ in range(count)]
    slots += [None] * (SESSIONS - len(slots) - 1)
    rng.shuffle(slots)
    slots.insert(rng.randrange(10), pieces[-1])
    return slots


def summary_of(rng, piece, done):
    left = [rng.choice(step[:2]) for step in PIECES[piece][done:]]
    if len(left) > 2 and rng.random() < 0.2:
        left.pop()
    if left:
        left += rng.sample(OPTIONAL, rng.randint(max(0, 2 - len(left)), min(2, 5 - len(left))))
    next_steps = "\n".join(f"- {step}" for step in left) or rng.choice(NOTHING_LEFT)
    return {"goal": rng.choice(piece), "accomplished": PIECES[piece][done - 1][2], "next_steps": next_steps}


def check(store, handoffs, done, touched, counts):
    briefing, threads = store.context(), store.next(all=True)
    for piece, ids in handoffs.items():
        own = [thread for thread in threads if thread.id in ids]
        shown = [thread for thread in own if thread.state == "open"]
        if done[piece] == len(PIECES[piece]):
            counts["finished"] += 1
            counts["finished but open"] += bool(shown)
        elif time.time() - touched[piece] < IN_VIEW * DAY:
            is_listed = any(f"#{thread.id} " in briefing for thread in shown)
            is_counted = bool(own) and "more open" in briefing
            counts["unfinished"] += 1
            counts["listed"] += is_listed
            counts["listed or counted"] += is_listed or is_counted
            counts["shown twice"] += len(shown) > 1
    return len(briefing)


def run(seed, remembers, heeds_replies, counts, sizes):
    rng, handoffs, done, touched = random.Random(seed), {}, Counter(), {}
    clock = [time.time() - DAYS * DAY]
    with tempfile.TemporaryDirectory() as scratch, mock.patch("time.time", lambda: clock[0]):
        os.environ.clear()
        os.environ.update(HOME=scratch, ENGRAM_HOOKS_HOME=f"{scratch}/data")
        for piece in schedule(rng):
            clock[0] += DAYS * DAY / SESSIONS
            store = Store(scratch)
            if piece is None:
                store.summarise(goal=rng.choice(CHORES), accomplished="Done", next_steps=rng.choice(NOTHING_LEFT))
            else:
                done[piece] += 1
                touched[piece] = clock[0]
                summary = summary_of(rng, piece, done[piece])
                earlier = handoffs.setdefault(piece, [])
                if earlier and rng.random() < remembers:
                    summary["continues"] = earlier[-1]
                saved = store.summarise(**summary)
                counts["joined wrongly"] += saved.joined not in (0, *earlier)
                if saved.similar and saved.similar.id in earlier and heeds_replies:
                    store.done(saved.similar.id)
                earlier.append(saved.memory.id)
            sizes.append(check(store, handoffs, done, touched, counts))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = parser.parse_args().seeds
    print(
        "| `continues` | Unfinished: listed, % | Listed or counted, % | Joined wrongly | Shown twice, % "
        "| Finished but shown as open, % | Median characters |\n|---|---|---|---|---|---|---|"
    )
    for name, (remembers, heeds_replies) in MODELS.items():
        counts, sizes = Counter(), []
        for seed in range(seeds):
            run(seed, remembers, heeds_replies, counts, sizes)
        listed, counted, twice = (
            f"{100 * counts[name] / counts['unfinished']:.1f}"
            for name in ("listed", "listed or counted", "shown twice")
        )
        stale = f"{100 * counts['finished but open'] / counts['finished']:.1f}"
        cells = [name, listed, counted, str(counts["joined wrongly"]), twice, stale, f"{statistics.median(sizes):,.0f}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
