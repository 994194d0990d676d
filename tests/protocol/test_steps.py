import pytest

from engram_hooks.protocol import likeness, lists


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("1. **Fix** cart\n2) Release", ["Fix cart", "Release"]),
        ("1. Fix cart 2. Release v1.2. Then rest", ["Fix cart", "Release v1.2. Then rest"]),
        *[(text, [text]) for text in ("Raise 2**10 to 2**20", "Lint src/**/*.py", "Pass f(**args, **kwargs) on")],
        ("Fix cart; release", ["Fix cart", "release"]),
        ("Remaining:\n- Migrate:\n  - users\n  - orders\n- [x] Done\n- [ ] Ship", ["Migrate: users; orders", "Ship"]),
        ("None of the tests pass yet", ["None of the tests pass yet"]),
        ("None, except rotating the key", ["None, except rotating the key"]),
        ("Done: parser. Still to do: the writer", ["Done: parser. Still to do: the writer"]),
        ("Complete the migration", ["Complete the migration"]),
        ("1. Bump to Python 3. Then test", ["Bump to Python 3. Then test"]),
        ("Nothing pending; deploy on Friday", ["deploy on Friday"]),
        *[(text, [text]) for text in ("Work complete. Next, add the header", "Done. Deploy to staging")],
        ("Complete the remaining work", ["Complete the remaining work"]),
        *[(text, []) for text in ("None. No next steps needed.", "None, the PR is merged", "Done. Deploy was fine")],
        *[(text, []) for text in ("Task complete.", "No follow-up needed.", "No quedan tareas pendientes.")],
        *[(text, []) for text in ("None identified", "Awaiting further instructions from the user.")],
        *[(text, []) for text in ("None", "- none.", "N/A", "Nothing left; all merged", "Ninguno", "(None)")],
        *[(text, []) for text in ("**None** - the work is complete", "No hay tareas pendientes.", "No further steps")],
    ],
)
def test_items(text, items):
    assert lists.steps(text) == items


@pytest.mark.parametrize(
    ("new", "old", "same"),
    [
        ("Send a Retry-After header on 429", "Add the Retry-After header", True),
        ("Migrar la tabla de buckets", "Terminar de migrar la tabla buckets", True),
        ("Write the migration for the users table", "Write the migration for the orders table", False),
        ("Add tests for the Retry-After header", "Add the Retry-After header", False),
        ("Ship phase 2 of the import", "Ship phase 1 of the import", False),
        ("Run the tests", "Run the tests", False),
    ],
)
def test_restating(new, old, same):
    assert likeness.restates(new, old) is same


@pytest.mark.parametrize(
    ("line", "step", "done"),
    [
        ("feat(api): add Retry-After header to 429s", "Add the Retry-After header", True),
        ("Started on the Retry-After header", "Add the Retry-After header", False),
        ("Add the Retry-After header", "Test the Retry-After header", False),
        ("Couldn't add the Retry-After header (the proxy strips it)", "Add the Retry-After header", False),
        ("No pude migrar la tabla de usuarios", "Migrar la tabla de usuarios", False),
        ("Skipped the flaky login test", "Fix the flaky login test", False),
        ("Fix a typo in the header", "Add the Retry-After header", False),
    ],
)
def test_reporting_done(line, step, done):
    assert likeness.reports_done(line, step) is done
