import os
import tempfile
from collections.abc import Iterator

import click

from engram_hooks import config, log
from engram_hooks.cli import probes, terminal
from engram_hooks.cli.install import ALLOWED
from engram_hooks.cli.install import survey as take_survey
from engram_hooks.errors import EngramError
from engram_hooks.hosts.claude import names, payloads
from engram_hooks.hosts.claude.setup import client
from engram_hooks.hosts.claude.setup.survey import Survey
from engram_hooks.project import identity
from engram_hooks.protocol.text import age, counted, printable
from engram_hooks.store import health
from engram_hooks.store.database import connect, now, store_path
from engram_hooks.values import Json

OK, WARNING, FAILED = "ok", "warning", "failed"
Finding = tuple[str, str, str]  # status, subject, what was found and what to do

_INSTALL = "Run `engram-hook install`."


@click.command(epilog=terminal.examples("doctor", "doctor --json"))
@terminal.json_option
@click.pass_context
def doctor(context: click.Context, as_json: bool) -> None:
    """Check that everything works, and say how to fix what doesn't.

    It runs each wired command against a temporary store, and changes nothing. It exits 1 on any failure.
    """
    survey = take_survey()
    with tempfile.TemporaryDirectory(prefix="engram-doctor-") as scratch:
        findings = [*_client(survey), *_wiring(survey, scratch), *_store(), *_runs()]
    failures = sum(status == FAILED for status, _, _ in findings)
    if as_json:
        terminal.print_json([dict(zip(("status", "check", "detail"), finding, strict=True)) for finding in findings])
    else:
        for status, subject, detail in findings:
            mark = click.style(f"{status:<7}", fg={OK: "green", WARNING: "yellow", FAILED: "red"}[status])
            click.echo(f"{mark}  {subject:<13}  {printable(detail)}")
        click.echo(f"\n{counted(failures, 'check')} failed." if failures else "\nNo check failed.")
    context.exit(bool(failures))


def _client(survey: Survey) -> Iterator[Finding]:
    version = client.version()
    if version is None:
        yield WARNING, "client", "`claude` is not on PATH, so its version is unknown."
    elif complaint := client.complaint(version):
        yield FAILED, "client", complaint
    else:
        yield OK, "client", f"Claude Code {client.dotted(version)}"
    for problem in survey.problems:
        yield FAILED, "settings", f"{problem} Fix the file."
    if survey.hooks_disabled_in:
        yield FAILED, "settings", f"disableAllHooks is set in {survey.hooks_disabled_in}. Remove it."
    if survey.upstream:
        yield WARNING, "upstream", "Engram is active too, and the model may save to either. Import it, then remove it."


def _wiring(survey: Survey, scratch: str) -> Iterator[Finding]:
    if any(len(entries) > 1 for entries in survey.hooks.values()):
        yield (
            WARNING,
            "hooks",
            f"wired twice, by {' and '.join(survey.routes)}. Each event still counts once, but uninstall one.",
        )
    if not survey.plugin_ready:  # running it would start the fetch
        yield WARNING, "plugin", "its dependencies are not fetched yet. Start a Claude Code session, then check again."
    elif not survey.problems:
        yield from _hooks(survey, scratch)
        yield from dict.fromkeys(_server(survey, scratch))


def _scratch_settings(entry: Json, scratch: str) -> dict[str, str]:
    own = entry.get("env")
    return (own if isinstance(own, dict) else {}) | {"ENGRAM_HOOKS_HOME": scratch}


def _hooks(survey: Survey, scratch: str) -> Iterator[Finding]:
    problems: dict[str, list[str]] = {}
    for command, entries in survey.hooks.items():
        if not entries:
            problems.setdefault("not wired", []).append(command)
        for entry in entries:
            before = len(log.read(scratch))
            try:
                probes.hook(
                    entry, payloads.example(command, "doctor", scratch), os.getcwd(), _scratch_settings(entry, scratch)
                )
                # The log is the proof: shared settings exit 0 in silence when they cannot find the command.
                runs = log.read(scratch)[before:]
                if not runs or "error" in runs[0]:
                    raise EngramError(runs[0]["error"].rstrip(".") if runs else "engram-hook was not found")
            except EngramError as error:
                problems.setdefault(str(error), []).append(command)
    for problem, commands in problems.items():
        which = "" if len(commands) == len(names.EVENTS) else f"{', '.join(commands)}: "
        yield FAILED, "hooks", f"{which}{problem}. {_INSTALL}"
    if not problems:
        yield OK, "hooks", f"all {len(names.EVENTS)} are wired by {' and '.join(survey.routes)}, and each runs"


def _server(survey: Survey, scratch: str) -> Iterator[Finding]:
    if not survey.servers:
        yield FAILED, "server", f"not registered. {_INSTALL}"
    for entry in survey.servers:
        try:
            tools = probes.server(entry, "tools/list", {}, os.getcwd(), _scratch_settings(entry, scratch))["tools"]
            yield OK, "server", f"completed a handshake and offers {len(tools)} tools"
        except EngramError as error:
            yield FAILED, "server", f"{error}. {_INSTALL}"
    if missing := [tool for tool in ALLOWED if not survey.allows(tool)]:
        which = "any tool" if missing == ALLOWED else ", ".join(missing)
        yield FAILED, "permissions", f"no allow rule for {which}. {_INSTALL}"
    else:
        yield OK, "permissions", f"every tool but {names.DELETE_TOOL} runs without asking"


def _store() -> Iterator[Finding]:
    try:
        settings = config.load()
    except EngramError as error:
        yield FAILED, "config", str(error)
        settings = config.Config(home=config.data_home())
    if settings.disable:
        yield WARNING, "config", "everything is turned off. Unset `disable`; see `engram-hook config`."
    path = store_path(settings.home)
    if not os.path.exists(path):
        yield OK, "store", f"none yet; it will be {path}"
        return
    try:
        with connect(settings, patience=5, dry_run=True) as db:
            if not health.file_is_sound(db.connection):
                yield FAILED, "store", f"{path} is damaged. Run `engram-hook repair`."
            elif not health.index_is_sound(db):
                yield FAILED, "store", "the search index does not match the memories. Run `engram-hook repair`."
            elif db.flag("scrub"):
                yield FAILED, "store", "an erasure was interrupted. `engram-hook repair` finishes it."
            else:
                yield OK, "store", f"{path} is sound"
            if (project := identity.find(db, ".")) and project.off:
                yield WARNING, "project", f"memory is off for {project.name}. `engram-hook on` turns it on."
    except EngramError as error:
        yield FAILED, "store", str(error)


def _runs() -> Iterator[Finding]:
    runs = log.read(config.data_home())
    never = []
    for command in names.EVENTS:
        own = [run for run in runs if run["event"] == command]
        faults = [run for run in own if "error" in run]
        if not own:
            never.append(command)
        elif "error" in own[-1]:
            # What is still broken fails a check above. A rare hook's last fault may be long over.
            yield WARNING, command, f"failed {age(now() - own[-1]['at'])}: {own[-1]['error']}"
        else:
            last_fault = f"; last error {age(now() - faults[-1]['at'])}: {faults[-1]['error']}" if faults else ""
            yield OK, command, f"last ran {age(now() - own[-1]['at'])}{last_fault}"
    if never:
        yield (
            WARNING,
            "runs",
            "no hook has run. Start a new Claude Code session."
            if len(never) == len(names.EVENTS)
            else f"not run yet: {', '.join(never)}",
        )
