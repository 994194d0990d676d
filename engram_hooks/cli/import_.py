import shlex
import sys

import click

from engram_hooks.cli import terminal
from engram_hooks.operations import transfers
from engram_hooks.protocol.text import counted, printable
from engram_hooks.store import rules
from engram_hooks.store.memories import Memory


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
