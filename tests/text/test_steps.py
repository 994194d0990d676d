import pytest

from engram_hooks.text import summary_format


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("1. **Fix** cart\n2) Release", ["Fix cart", "Release"]),
        ("1. Fix cart 2. Release v1.2. Then rest", ["Fix cart", "Release v1.2. Then rest"]),
        *[(text, [text]) for text in ("Raise 2**10 to 2**20", "Lint src/**/*.py", "Pass f(**args, **kwargs) on")],
        ("Fix cart; release", ["Fix cart", "release"]),
        ("Remaining:\n- Migrate:\n  - users\n  - orders\n- [x] Done\n- [ ] Ship", ["Migrate: users; orders", "Ship"]),
        ("1. Run:\n   ```sh\n   cd out  # old\n   make\n   ```\n2. Tag", ["Run: `cd out # old`; `make`", "Tag"]),
        ("- Retry\n\n```\npytest -q \\\n  --lf\necho `date`\n```", ["Retry; `pytest -q --lf`; `` echo `date` ``"]),
        ("Left:\n```\n1. Fix cart\n2. Release\n```", ["Fix cart", "Release"]),
        ("None of the tests pass yet", ["None of the tests pass yet"]),
        ("None, except rotating the key", ["None, except rotating the key"]),
        ("Done: parser. Still to do: the writer", ["Done: parser. Still to do: the writer"]),
        ("Complete the migration", ["Complete the migration"]),
        ("1. Bump to Python 3. Then test", ["Bump to Python 3. Then test"]),
        ("Nothing pending; deploy on Friday", ["deploy on Friday"]),
        *[(text, [text]) for text in ("Work complete. Next, add the header", "Done. Deploy to staging")],
        *[(text, []) for text in ("None required. Optionally pin ruff", "None (maybe a cache)", "None blocking")],
        ("- None\n- Deploy", ["Deploy"]),
        ("1. Ninguno.\n2. Probar", ["Probar"]),
        *[(text, [text]) for text in ("Consider a cache. Rotate the key", "Done. Deploy was fine")],
        *[(text, [text]) for text in ("Completa el trabajo pendiente", "Maybe-null check must be fixed")],
        *[(text, []) for text in ("Consider pinning ruff", "Optionally, add tests", "(Optional) Lint", "Opcional: x")],
        ("- Ship\n- Consider a cache\n- Optional fields need a default", ["Ship", "Optional fields need a default"]),
        ("Complete the remaining work", ["Complete the remaining work"]),
        *[(text, []) for text in ("None. No next steps needed.", "None, the PR is merged")],
        *[(text, []) for text in ("Task complete.", "No follow-up needed.", "No quedan tareas pendientes.")],
        *[(text, []) for text in ("None identified", "Awaiting further instructions from the user.")],
        *[(text, []) for text in ("None", "- none.", "N/A", "Nothing left; all merged", "Ninguno", "(None)")],
        *[(text, []) for text in ("**None** - the work is complete", "No hay tareas pendientes.", "No further steps")],
    ],
)
def test_items(text, items):
    assert summary_format.steps(text) == items
