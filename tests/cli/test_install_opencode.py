import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram_hooks.errors import InvalidInput
from engram_hooks.hosts.opencode import jsonc

THEIRS = {
    "comments": '// Mine\n{\n  "theme": "ñ // /* ,}", // after\n  /* "mcp": {} */\n  "share": "disabled" // last\n}\n',
    "trailing commas": '{\n\t// Mine\n\t"mcp": {\n\t\t"docs": {"type": "local", "command": ["docs",],},\n\t},\n}',
    "one line": '/* Mine */ {"permission": {"*": "allow"}}',
    "empty objects": '{ // Mine\n"mcp": {}, "permission": { }\n}\n',
    "old line ends": '// Mine\r{"a": 1}\r',
    "only a comment": "// Mine",
}


@pytest.fixture
def path(machine):
    (folder := machine.home / ".config/opencode").mkdir(parents=True)
    return folder / "opencode.jsonc"


def run(machine, command, *flags, **options):
    return machine.cli(command, "--host", "opencode", *flags, **options)


def findings(machine, **options):
    found = machine.json("doctor", "--host", "opencode", **options)
    return " ".join(each["detail"] for each in found if each["status"] != "ok")


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("text", THEIRS.values(), ids=THEIRS)
def test_it_is_a_guest(machine, path, text, windows):
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig") if windows else text.encode())
    before = machine.snapshot(path.parent)
    run(machine, "install")
    settings = jsonc.parse(path.read_text("utf-8-sig"), "")
    assert settings["mcp"]["engram-hooks"]["command"][-1] == "mcp" and "Mine" in path.read_text()
    assert list(settings["permission"].items())[-1] == ("engram-hooks_mem_delete", "ask")
    assert "Already installed" in run(machine, "install").stdout
    run(machine, "uninstall")
    assert machine.snapshot(path.parent) == before


def test_what_the_person_changes_later_stays(machine, path):
    path.write_text(THEIRS["comments"])
    run(machine, "install")
    path.write_text(path.read_text().replace('"share"', '// Later\n  "model": "x",\n  "share"'))
    run(machine, "uninstall")
    assert path.read_text() == THEIRS["comments"].replace('"share"', '// Later\n  "model": "x",\n  "share"')


@pytest.mark.parametrize(("text", "message"), [('// a\n{"a" 1}', "line 2"), ("[]", "object"), ('{"mcp": 1}', "object")])
def test_a_file_that_does_not_parse_is_refused_untouched(machine, path, text, message):
    path.write_text(text)
    before = machine.snapshot(machine.root)
    error = run(machine, "install", status=1).stderr
    assert path.name in error and message in error and machine.snapshot(machine.root) == before


def test_dry_run_shows_the_plugin_and_the_server(machine):
    shown = run(machine, "install", "--dry-run").stdout
    assert "+export const EngramHooks" in shown and '"engram-hooks": {' in shown and not machine.snapshot()


def test_local_wiring_warns_of_git_and_shared_wiring_has_no_path(machine, repo):
    assert run(machine, "install", "--scope", "local", cwd=repo).stderr.count("Add it to .gitignore") == 2
    run(machine, "uninstall", "--scope", "local", cwd=repo)
    assert not (repo / ".opencode").exists()
    run(machine, "install", "--scope", "project", cwd=repo)
    assert json.loads((repo / "opencode.json").read_text())["mcp"]["engram-hooks"]["command"] == ["engram-hook", "mcp"]
    assert 'const COMMAND = ["engram-hook"]' in (repo / ".opencode/plugins/engram-hooks.js").read_text()


def test_doctor_finds_an_old_plugin_a_lost_python_and_denied_tools(machine, path):
    path.write_text("{}")
    run(machine, "install")
    assert findings(machine) == "no hook has run. Start a new session."
    plugin = path.parent / "plugins/engram-hooks.js"
    plugin.write_text(plugin.read_text() + "// old\n")
    assert "would write differs" in findings(machine)
    plugin.write_text(plugin.read_text().replace('const COMMAND = ["', 'const COMMAND = ["/gone'))
    assert "/gone" in findings(machine, status=1)
    path.write_text(path.read_text().replace('"ask"', '"ask", "engram-*": "deny"'))
    assert "cannot use any tool" in run(machine, "install").stderr
    assert "cannot use any tool" in findings(machine, status=1)


NAMES = st.sampled_from(["a", "b", "//", '"}'])
OBJECTS = st.dictionaries(NAMES, st.recursive(NAMES, lambda inner: st.dictionaries(NAMES, inner) | st.lists(inner)))


@given(OBJECTS, st.sampled_from([None, 2]), st.sampled_from([",", ", /* x, */", ", // x}\n"]))
def test_adding_and_removing_a_member_keeps_the_rest(document, indent, comma):
    text = json.dumps(document, indent=indent).replace(",", comma)
    added = jsonc.with_value(text, ["mcp", "ours"], [1])
    assert jsonc.parse(added, "") == document | {"mcp": {"ours": [1]}}
    removed = jsonc.without(added, ["mcp", "ours"])
    assert jsonc.parse(removed, "") == document and removed.count("x") == text.count("x")


@pytest.mark.parametrize("text", ["/* Mine", '{"theme": "dark"} /* Mine', "\v// Mine", '{"mcp": { ,}}', "\0{\0}"])
def test_what_only_looks_like_a_comment_a_space_or_a_trailing_comma_is_refused(text):
    with pytest.raises(InvalidInput, match=r"opencode\.jsonc, line 1"):
        jsonc.parse(text, "opencode.jsonc")
