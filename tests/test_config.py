import pytest

from engram_hooks import config
from engram_hooks.errors import ConfigError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_any_editor_will_do(machine, encoding):
    machine.configure("")
    (machine.data / "config.toml").write_bytes('stop = "off"\r\nexcluded_agents = ["revisión"]\r\n'.encode(encoding))
    assert (config.load().stop, config.load().excluded_agents) == ("off", ["revisión"])


def test_the_environment_wins(machine, monkeypatch):
    machine.configure('stop = "off"\nrecall = true')
    for name, value in {"STOP": "Always", "RECALL": "0", "EXCLUDED_AGENTS": "a, b", "BRIEFING_BUDGET": "2000"}.items():
        monkeypatch.setenv(f"ENGRAM_HOOKS_{name}", value)
    loaded = config.load()
    assert (loaded.stop, loaded.recall, loaded.excluded_agents, loaded.briefing_budget) == (
        "always",
        False,
        ["a", "b"],
        2000,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nstop = off", "line 2"),
        ('stop = "never"', "stop must be one of require, always, off"),
        ("briefing_budget = 20000", "from 1000 to 10000"),
        ('recal = "x"', "recal is not a setting"),
        ('redact_patterns = ["("]', "pattern 1, is not a regular expression"),
        ('redact_patterns = ["a*"]', "matches empty text"),
    ],
)
def test_a_bad_value_is_named(machine, text, message):
    machine.configure(text)
    with pytest.raises(ConfigError, match=message):
        config.load()


def test_the_default_home(machine, monkeypatch):
    monkeypatch.delenv("ENGRAM_HOOKS_HOME")
    monkeypatch.setattr("sys.platform", "linux")
    assert config.data_home() == str(machine.home / ".local/share/engram-hooks")
    monkeypatch.setenv("XDG_DATA_HOME", "/data")
    assert config.data_home() == "/data/engram-hooks"


def test_a_hook_keeps_no_copy_of_the_settings(machine, session):
    machine.configure('redact_patterns = ["walrus"]')
    session.start()
    (machine.data / "config.toml").unlink()
    assert machine.files_holding("walrus") == []
