"""An old export goes through the old tables, and a bad one must get as clear an error as any other."""

import copy
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engram_hooks import InvalidInput
from engram_hooks.config import Config
from engram_hooks.store.connection import connect
from engram_hooks.transfer import importing
from tests.released.conftest import RELEASES, fixture_of

EXPORTS = [fixture_of(release, "export.json") for release in RELEASES.values()]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"title": 7}, "$.memories[1].title: must be string"),
        ({"updated_at": "soon"}, "$.memories[1]: updated_at is not a time"),
        ({"project": "nope"}, "$.memories[1]: its project is not in the file"),
        ({"content": "x" * 200_001}, "$.memories[1]: The content has 200,001"),
    ],
)
def test_one_bad_item_is_placed_and_nothing_is_imported(machine, release, change, message):
    document = fixture_of(release, "export.json")
    document["memories"][1] |= change
    (path := machine.root / "old.json").write_text(json.dumps(document))
    assert message in machine.cli("import", path, status=1).stderr
    assert machine.json("projects") == []


def test_a_private_block_is_hidden_whole_though_it_spans_sections(machine):
    document = fixture_of(RELEASES["0.1.0"], "export.json")
    summary = next(each for each in document["memories"] if each["type"] == "summary")
    summary["content"] = "## Goal\nLaunch <private>the\n## Next Steps\n- walrus</private>"
    (path := machine.root / "old.json").write_text(json.dumps(document))
    machine.cli("import", path)
    assert machine.files_holding("walrus") == []


def places(value):
    """Each container in a JSON value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@settings(max_examples=80)
@given(st.sampled_from(EXPORTS), st.randoms(), st.sampled_from([None, "", "x\ud800", 0, 1.0, 2**70, [], {}, KeyError]))
def test_any_damage_is_refused_or_imported(machine, export, random, value):
    document = copy.deepcopy(export)
    container, key = random.choice(list(places(document)))
    if value is KeyError:
        del container[key]
    else:
        container[key] = value
    (path := machine.root / "old.json").write_text(json.dumps(document))
    config = Config(home=str(machine.data))
    with suppress(InvalidInput), connect(config, dry_run=True) as db:
        lifted, _ = importing.read(str(path), config)
        outcomes = importing.load(db, lifted, advance=lambda _: None)
        assert outcomes.total() == len(document["memories"] or ())
