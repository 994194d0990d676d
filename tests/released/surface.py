"""The public surface of whichever engram-hooks is installed, as plain data."""

import inspect
import json
import sys

import click

import engram_hooks
from engram_hooks.cli import cli
from tests.support.machine import ROOT, SUMMARY, note

JSON_COMMANDS = [
    ["save", "Tax", note("Tax is 21%")],
    ["summary", "--goal", "Add the tax"],
    ["search", "cents"],
    ["show", "1"],
    ["delete", "1"],
    ["restore", "1"],
    ["sessions"],
    ["projects"],
    ["projects", "list"],
    ["context"],
    ["stats"],
    ["log"],
    ["config"],
    ["doctor"],
    ["list"],
    ["next"],
    ["next", "--all"],
    ["done", "{thread}.1"],
    ["done", "{thread}", "--undo"],
]
WIRING = {
    "user": ["home/.claude/settings.json", "home/.claude.json"],
    "local": ["shop/.claude/settings.local.json", "home/.claude.json"],
    "project": [
        "shop/.claude/settings.json",
        "shop/.mcp.json",
        "home/.claude.json",
        "home/.local/share/engram-hooks/bin/engram-hook",
    ],
}
CODEX_WIRING = ["home/.codex/hooks.json", "home/.codex/config.toml"]


def commands(group=cli, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield prefix + name
        for parameter in command.params:
            yield from (f"{prefix}{name} {spelling}" for spelling in parameter.opts)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")


def keys(value, path):
    """The path of every key in a JSON value."""
    if isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]")
    elif isinstance(value, dict):
        for name, item in value.items():
            yield f"{path}.{name}"
            yield from keys(item, f"{path}.{name}")


def json_keys(machine, repo, thread):
    for arguments in JSON_COMMANDS:
        name = " ".join(arguments[:2]) if arguments[0] == "projects" else arguments[0]
        yield from keys(machine.json(*(each.format(thread=thread) for each in arguments), cwd=repo), name)
    yield from keys(json.loads(machine.cli("export", "--all", "-").stdout), "export")


def tool_arguments(tools):
    for tool in tools:
        for name, rule in tool["inputSchema"]["properties"].items():
            yield f"{tool['name']} {name}: {rule['type']}"


def library(store):
    yield from engram_hooks.__all__
    for name, method in vars(engram_hooks.Store).items():
        if name == "__init__" or not name.startswith("_"):
            for place, parameter in enumerate(inspect.signature(method).parameters.values()):
                position = place if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else "by name"
                yield f"Store.{name} {parameter.replace(annotation=parameter.empty)} ({position})"
    saved = store.summarise(**SUMMARY)
    values = {"Saved": saved, "Memory": saved.memory, "Hit": store.search("cart")[0], "Revision": store.history(1)[0]}
    thread, record = store.next()[0], store.latest(type="automatic")[0]
    values |= {"Thread": thread, "NextStep": thread.steps[0], "Turn": store.turns(record.id)[0]}
    store.promote(1, "README.md", confirm=lambda proposal: values.update(Proposal=proposal))
    for name, value in values.items():
        yield from (f"{name}.{field}" for field in type(value).__annotations__ if hasattr(value, field))


def describe(machine, repo):
    machine.cli("install")
    store = engram_hooks.Store(repo)
    for text in ("Prices are floats", "Prices are cents"):
        store.save("Cents", note(text), topic_key="money")
    machine.session(repo).work()
    thread = (
        engram_hooks.Store(repo)
        .summarise(goal="Rate limiting", accomplished="The buckets", next_steps="Load test")
        .memory.id
    )
    server = machine.server(repo)
    tools = server.request("tools/list")["result"]["tools"]
    parts = {
        "commands": commands(),
        "json keys": json_keys(machine, repo, thread),
        "tool arguments": tool_arguments(tools),
        "required arguments": (f"{t['name']} {name}" for t in tools for name in t["inputSchema"].get("required", ())),
        "prompts": (prompt["name"] for prompt in server.request("prompts/list")["result"]["prompts"]),
        "settings": machine.json("config"),
        "library": library(store),
    }
    return {name: sorted(set(items)) for name, items in parts.items()}


def wiring(machine, repo, scope):
    return _installed(machine, repo, WIRING[scope], "--scope", scope)


def codex_wiring(machine):
    return _installed(machine, machine.home, CODEX_WIRING, "--host", "codex")


def _installed(machine, folder, names, *flags):
    """The files that `install` writes, by their paths in the scratch machine."""
    machine.cli("install", *flags, cwd=folder)
    texts = {name: (machine.root / name).read_text() for name in names}
    machine.cli("uninstall", *flags, cwd=folder)
    places = {sys.executable: "{python}", str(ROOT): "{package}", str(machine.root): "{root}"}
    for place, mark in places.items():
        texts = {name: text.replace(place, mark) for name, text in texts.items()}
    return texts
