"""Where data lives, and every setting: `config.toml` there, overridden by `ENGRAM_HOOKS_*`."""

import os
import re
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from engram_hooks.errors import ConfigError, InvalidInput
from engram_hooks.files import Json, decode

DEFAULT_MEANING_MODEL = "Xenova/all-MiniLM-L6-v2"


class Config(NamedTuple):
    home: str
    disable: bool = False
    stop: str = "require"
    recall: bool = True
    briefing_budget: int = 6000
    note_days: int = 30
    docs: Sequence[str] = ()
    excluded_agents: Sequence[str] = ("*verif*",)
    redact_patterns: Sequence[str] = ()
    journal: str = "auto"
    meaning_model: str = DEFAULT_MEANING_MODEL


MEANINGS = {
    "disable": "Turn off every hook and tool.",
    "stop": "When Stop holds for a summary: after real work, whenever anything is new, or never.",
    "recall": "Show strong matches from memory when a prompt is submitted.",
    "briefing_budget": "The briefing's size in UTF-16 units, apart from the rules. With them, it has 10,000 at most.",
    "note_days": "Days that an untouched note is briefed. Open work is set aside after these and ten sessions.",
    "docs": "Files, folders or globs in a project that are quoted beside rules, as CLAUDE.md and AGENTS.md are.",
    "excluded_agents": "Agent types that get no briefing, recall or tools. `*` and `?` are wildcards; `[]` is nobody.",
    "redact_patterns": "Further regular expressions whose matches are never stored.",
    "journal": "SQLite's journal mode. `auto` is WAL, except on a network file system.",
    "meaning_model": "What `meaning on` installs: an ONNX sentence model's name on Hugging Face, or a folder.",
}
_CHOICES = {"stop": ("require", "always", "off"), "journal": ("auto", "wal", "delete")}
_RANGES = {"briefing_budget": (1000, 10_000), "note_days": (1, 36_500)}
_FLAGS = ("disable", "recall")
_TEXTS = ("meaning_model",)
_SEPARATORS = {"docs": ",", "excluded_agents": ",", "redact_patterns": "\n"}  # a pattern can hold a comma
_LONGEST_NAME = 80
_MOST_DIGITS = 9
_SWITCHES = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}


def data_home() -> str:
    if chosen := os.environ.get("ENGRAM_HOOKS_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    base = os.environ.get("XDG_DATA_HOME", "")
    if not os.path.isabs(base):
        usual = {"darwin": "~/Library/Application Support", "win32": os.environ.get("LOCALAPPDATA", "~/AppData/Local")}
        base = os.path.expanduser(usual.get(sys.platform, "~/.local/share"))
    return os.path.join(base, "engram-hooks")


def fixed_home() -> str:
    """For what says that memory is off. No variable moves it, so a shell and the hooks cannot disagree on it."""
    return os.path.expanduser(os.path.join("~", ".local", "share", "engram-hooks"))


def config_path(home: str) -> str:
    return os.path.join(home, "config.toml")


def variable(name: str) -> str:
    return f"ENGRAM_HOOKS_{name.upper()}"


def project_name() -> str:
    """It stands in for the folder, where one path holds unrelated projects in turn. Only the environment can say."""
    return os.environ.get(variable("project"), "").strip()[:_LONGEST_NAME]


def switched_off() -> bool:
    """Whether the environment turns everything off, which must work even with a broken `config.toml`."""
    return is_true(os.environ.get(variable("disable"), ""))


def is_true(text: str) -> bool:
    return _SWITCHES.get(text.strip().lower(), False)


def excludes(settings: Config, agent_type: str) -> bool:
    if not agent_type:
        return False

    patterns = settings.excluded_agents
    return agent_type in patterns or any(fnmatchcase(agent_type.lower(), pattern.lower()) for pattern in patterns)


def load(home: str | None = None) -> Config:
    home = home or data_home()
    path = config_path(home)
    values: Json = {name: _checked(name, value, f"{path}: {name}") for name, value in read_file(path).items()}
    for name in MEANINGS:
        if override := os.environ.get(variable(name), "").strip():
            values[name] = _checked(name, _from_text(name, override), variable(name))
    return Config(home=home, **values)


def read_file(path: str) -> Json:
    return _parsed(_read_text(path), path)


def _read_text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return decode(file.read(), path)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. Fix its permissions or remove it.") from None
    except InvalidInput as error:
        raise ConfigError(str(error)) from None


def _parsed(text: str, path: str) -> Json:
    if not text:
        return {}
    import tomllib  # a quarter of a hook's imports, and most people have no settings

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(
            f"{path} is not valid TOML: {error}. Text needs quotes. Nothing is saved until it is fixed."
        ) from None


def accepted(name: str) -> str:
    """The values that a setting takes, in words."""
    if name in _CHOICES:
        return "one of " + ", ".join(_CHOICES[name])
    if name in _RANGES:
        return "a whole number from {} to {}".format(*_RANGES[name])
    if name in _FLAGS:
        return "true or false"
    if name in _TEXTS:
        return "a string"
    return "a list of strings"


def _from_text(name: str, text: str) -> object:
    if name in _CHOICES:
        return text.lower()
    if name in _RANGES:
        if text.isdecimal() and len(text) <= _MOST_DIGITS:
            return int(text)
        return text
    if name in _FLAGS:
        return _SWITCHES.get(text.lower(), text)
    if name in _TEXTS:
        return text
    if text == "[]":
        return []
    return [part.strip() for part in text.split(_SEPARATORS[name]) if part.strip()]


def _checked(name: str, value: object, source: str) -> object:
    if name not in MEANINGS:
        raise ConfigError(f"{source} is not a setting. The settings are {', '.join(MEANINGS)}.")
    if name in _CHOICES:
        valid = value in _CHOICES[name]
    elif name in _RANGES:
        valid = type(value) is int and _RANGES[name][0] <= value <= _RANGES[name][1]
    elif name in _FLAGS:
        valid = isinstance(value, bool)
    elif name in _TEXTS:
        valid = isinstance(value, str) and bool(value.strip())
    else:
        valid = isinstance(value, list) and all(isinstance(item, str) for item in value)
    if not valid:
        raise ConfigError(f"{source} must be {accepted(name)}.")
    if name == "redact_patterns" and isinstance(value, list):
        for number, pattern in enumerate(value, 1):
            _check_pattern(pattern, f"{source}, pattern {number},")
    return value


def _check_pattern(pattern: str, source: str) -> None:
    try:
        if re.match(pattern, ""):
            raise ConfigError(f"{source} matches empty text. Make it match at least one character.")
    except (re.error, OverflowError) as error:
        raise ConfigError(f"{source} is not a regular expression ({error}). Fix it or remove it.") from None
