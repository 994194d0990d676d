"""Writes docs/reference.md from the commands' help, the tool schemas, the settings and the API's docstrings."""

import inspect
import json
import re
from pathlib import Path

import click

from engram_hooks import Hit, Memory, NextStep, Proposal, Saved, Store, Thread, Turn, config
from engram_hooks.cli import SECTIONS, cli
from engram_hooks.hosts.hook_format import EVENTS
from engram_hooks.mcp.definitions import PROMPTS, TOOLS
from engram_hooks.store.memories import Revision

RESULTS = (Memory, Hit, Saved, Revision, Turn, Thread, NextStep, Proposal)
COMMON = {
    "Use this project, not the current folder's.": "--project NAME",
    "Cover every project.": "--all",
    "Print JSON.": "--json",
    "Do not ask first.": "-y|--yes",
}
PATH = Path(__file__).with_name("reference.md")


def _command(command, parent):
    context = click.Context(command, parent, info_name=command.name)
    options = [each for each in command.params if isinstance(each, click.Option)]
    arguments = [piece for piece in command.collect_usage_pieces(context) if piece not in ("", "[OPTIONS]")]
    common = [f"[{COMMON[option.help]}]" for option in options if option.help in COMMON]
    if isinstance(command, click.Group):
        arguments = []
    yield f"`{' '.join([context.command_path, *arguments, *common])}`\n"
    yield f"{' '.join(command.help.split())}\n"
    if own := [option.get_help_record(context) for option in options if option.help not in COMMON]:
        yield from (f"- `{names}`: {' '.join(text.split())}" for names, text in own)
        yield ""
    for inner in getattr(command, "commands", {}).values():
        yield from _command(inner, context)


def commands():
    root = click.Context(cli, info_name="engram-hook", help_option_names=[])
    yield "Each command's `--help` has examples. These options are shared, unless a command explains its own:\n"
    yield from (f"- `{names}`: {text}" for text, names in COMMON.items())
    yield ""
    for name in (name for names in SECTIONS.values() for name in names if name not in EVENTS):
        yield f"### {name}\n"
        yield from _command(cli.get_command(root, name), root)
    yield "### Event commands\n\n| Command | Event | Does |\n|---|---|---|"
    for name, event in EVENTS.items():
        yield f"| `{name}` | {event} | {cli.get_command(root, name).get_short_help_str(100)} |"
    yield "\nAll are like `stop`:\n"
    yield from _command(cli.get_command(root, "stop"), root)


def tools():
    yield "Every tool also takes an optional `session_id`, which the PreToolUse hook fills in.\n"
    for tool in TOOLS:
        schema = tool["inputSchema"]
        loaded = " Always loaded." if "_meta" in tool else ""
        yield f"### {tool['name']}\n\n{tool['description']}{loaded}\n"
        for name, rule in schema["properties"].items():
            facts = [rule["type"]]
            if name in schema.get("required", ()):
                facts.append("required")
            if "default" in rule:
                facts.append(f"default {rule['default']}, at most {rule['maximum']}")
            if name != "session_id":
                yield _item(name, ", ".join(facts), rule.get("description", "").replace("\n", "; "))
        yield ""


def _item(name, facts, description):
    return f"- `{name}` ({facts}): {description}".removesuffix(": ")


def slash_commands():
    yield "In Claude Code, type `/engram` and choose one from the menu.\n\n| Command | Does |\n|---|---|"
    for prompt in PROMPTS:
        arguments = "".join(f" {argument['name'].upper()}" for argument in prompt.get("arguments", ()))
        yield f"| `{prompt['name']}{arguments}` | {prompt['description']} |"
    yield ""


def settings():
    yield (
        "Settings go in `config.toml` in the [data folder](storage.md#the-data-folder). `ENGRAM_HOOKS_NAME` in the\n"
        "environment overrides `name`; there, lists are separated by commas, but patterns by newlines.\n"
        "`ENGRAM_HOOKS_HOME` moves the data folder, and `ENGRAM_HOOKS_PROJECT` [names the project](projects.md).\n"
        "\n| Setting | Default | Takes | Meaning |\n|---|---|---|---|"
    )
    for name, meaning in config.MEANINGS.items():
        default = json.dumps(config.Config._field_defaults[name])
        yield f"| `{name}` | `{default}` | {config.accepted(name)} | {meaning} |"
    yield ""


def _signature(method):
    return inspect.Signature([p.replace(annotation=p.empty) for p in inspect.signature(method).parameters.values()][1:])


def library():
    yield (
        '```python\nfrom engram_hooks import Store\n\nfor hit in Store("path/to/project").search("token rotation"):\n'
        "    print(hit.memory.id, hit.memory.title, hit.snippet)\n```\n"
    )
    yield f"`Store{_signature(Store.__init__)}`\n\n{inspect.getdoc(Store)}\n"
    yield "Every error is an `EngramError`, such as `InvalidInput` or `StoreError`.\n"
    yield "| Call | Does |\n|---|---|"
    for name, method in vars(Store).items():
        if not name.startswith("_"):
            yield f"| `{name}{_signature(method)}` | {' '.join(inspect.getdoc(method).split())} |"
    yield ""


def results():
    yield (
        "`Saved` is a dataclass, and each other result is a `NamedTuple`. They compare by their fields.\n"
        "Read those by name, since a later release may add some.\n"
    )
    for value in RESULTS:
        yield f"### {value.__name__}\n\n{inspect.getdoc(value)}\n"
        for name, type, comment in re.findall(
            r"(?m)^    (\w+): ([^=#\n]+)[^#\n]*(?:# (.*))?", inspect.getsource(value)
        ):
            yield _item(name, f"`{type.strip()}`", comment)
        yield ""


def reference():
    parts = {
        "Commands": commands,
        "Tools": tools,
        "Slash commands": slash_commands,
        "Settings": settings,
        "Python API": library,
        "Results": results,
    }
    contents = ", ".join(f"[{title}](#{title.lower().replace(' ', '-')})" for title in parts)
    lines = [f"# Reference\n\n{contents}. Generated by `python docs/generate.py`.\n"]
    for title, part in parts.items():
        lines += [f"## {title}\n", *part()]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PATH.write_text(reference(), encoding="utf-8")
