"""The commands that bring memories in, write them out, and mend the store."""

import os
import shlex
import sys

import click

from engram_hooks.cli import terminal
from engram_hooks.cli.terminal import folders
from engram_hooks.files import write_atomically
from engram_hooks.library import repairing, transfers, upkeep
from engram_hooks.store import rules
from engram_hooks.store.memories import Memory
from engram_hooks.text.strings import counted, printable

_MOST_NAMED = 20


@click.command("backfill", epilog=terminal.examples("backfill", "backfill --all"))
@click.option("--all", "everywhere", is_flag=True, help="Every project, wherever the hooks are installed.")
def run_backfill(everywhere: bool) -> None:
    """Build handoffs from the agents' past sessions.

    It covers every project that is not off. After an install in local or project scope, it covers only this
    project. Running it again reads only what is new.
    """
    report = transfers.read_past_sessions(
        lambda total: terminal.progress(total, "Reading transcripts"), folders(), everywhere
    )
    for problem in report.problems[:_MOST_NAMED]:
        terminal.warn(printable(problem))
    if len(report.problems) > _MOST_NAMED:
        terminal.warn(f"And {len(report.problems) - _MOST_NAMED} more.")
    if report.outcomes:
        tally = terminal.tally(report.outcomes)
        click.echo(f"Sessions: {tally}. `engram-hook context` shows what the next session gets.")
    else:
        click.echo("There are no transcripts to read. Nothing to do.")
    if report.kept_to:
        click.echo(f"The hooks are not installed for all projects, so this covered only {report.kept_to}.")
        click.echo("`engram-hook backfill --all` reads the others too.")


@click.command(epilog=terminal.examples("export --all memory.json", "export shop.md"))
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--format", type=click.Choice(["json", "markdown"]), help="[default: markdown for a .md FILE, else json]")
@terminal.all_option
@terminal.project_option
@terminal.yes_option
def export(file: str, format: str | None, everywhere: bool, project: str | None, yes: bool) -> None:
    """Write memories to a file: JSON to import, Markdown to read.

    A FILE of - is standard output. A file that is not an earlier export is replaced only on a yes.
    """
    terminal.check_output(file)
    as_markdown = format == "markdown" or (not format and file.lower().endswith((".md", ".markdown")))
    text, count = transfers.export(project, everywhere=everywhere, as_markdown=as_markdown)
    if file == "-":
        click.echo(text.encode(), nl=False)
    elif file.startswith(("/dev/std", "/dev/fd/")) or (os.path.exists(file) and not os.path.isfile(file)):  # a pipe
        with open(file, "ab") as stream:
            stream.write(text.encode())
    else:
        if transfers.holds_other_text(file):
            terminal.confirm(f"{file} is not an earlier export. Replace it?", yes)
        write_atomically(file, text.encode())
        click.echo(f"Wrote {counted(count, 'memory', 'memories')} to {file}.")


@click.command("import", epilog=terminal.examples("import memory.json", "import ~/.engram/engram.db", "import .engram"))
@click.argument("file", type=click.Path(exists=True))
@click.option("-y", "--yes", is_flag=True, help="Put the rules that it brings in force, as for an export of your own.")
def run_import(file: str, yes: bool) -> None:
    """Read an export, or upstream Engram's database, export or sync folder.

    FILE is only read. All of it is imported or none, and importing it again changes nothing. Its rules wait for a yes.
    """
    imported = transfers.import_file(file, lambda total: terminal.progress(total, "Importing"))
    click.echo(
        f"Done: {terminal.tally(imported.outcomes) or 'the file holds no memories'}. See `engram-hook projects`."
    )
    for rule in imported.out_of_force:
        click.echo(printable(f"It rewords or withdraws this rule, which was in force: #{rule.id} {rules.text(rule)}"))
    if not imported.waiting:
        return
    click.echo(f"\nIt brought {counted(len(imported.waiting), 'rule')}, which every session would be told to follow:")
    for rule, project in imported.waiting:
        place = "every project" if rule.scope == "personal" else project
        click.echo(printable(f"#{rule.id} {rules.text(rule)}  ({place})"))
    if yes or _is_agreed():
        transfers.put_in_force([rule for rule, _ in imported.waiting])
        click.echo("They are in force. `engram-hook done ID` withdraws one.")
    else:
        click.echo("They are stored, and wait. To put them in force, or just some of them, run:")
        click.echo("\n".join(_commands(imported.waiting)))


def _is_agreed() -> bool:
    is_the_person = sys.stdin.isatty() and not terminal.an_agent_may_answer()
    return is_the_person and terminal.asks("Put them in force?")


def _commands(waiting: list[tuple[Memory, str]]) -> list[str]:
    ids: dict[str, list[str]] = {}
    for rule, project in waiting:
        ids.setdefault(project, []).append(str(rule.id))
    commands = (["engram-hook", "done", *own, "--undo", f"--project={project}"] for project, own in ids.items())
    return [printable(f"  {shlex.join(command)}") for command in commands]


@click.command(epilog=terminal.examples("backup", "backup ~/memory-copy.db"))
@click.argument("file", type=click.Path(dir_okay=False), required=False)
def backup(file: str | None) -> None:
    """Make a consistent copy of the store.

    Without FILE it goes to the data folder, where repair finds it and the latest five are kept.
    """
    click.echo(f"Backed up to {upkeep.back_up(file)}")


@click.command("repair", epilog=terminal.examples("repair", "repair --backup ~/memory-copy.db"))
@click.option(
    "--backup", metavar="FILE", type=click.Path(exists=True, dir_okay=False), help="Go back to this backup instead."
)
def run_repair(backup: str | None) -> None:
    """Rebuild the index, or restore a damaged store from backup.

    A store that is replaced is set aside in the data folder, never deleted. If a repair is interrupted, run it again.
    """
    if backup:
        report = repairing.restore(backup)
    else:
        report = repairing.run()
    click.echo("\n".join(report))
