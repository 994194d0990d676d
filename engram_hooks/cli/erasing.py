"""The commands that hide a memory, bring it back, or erase for good."""

import shlex

import click

from engram_hooks.cli import terminal
from engram_hooks.errors import InvalidInput
from engram_hooks.library import erasing
from engram_hooks.library.api import Store
from engram_hooks.store import erase
from engram_hooks.text import periods
from engram_hooks.text.strings import counted, one_line, printable

_LONGEST_SHOWN = 110


@click.command(epilog=terminal.examples("delete 12"))
@click.argument("id", type=terminal.memory_id)
@terminal.json_option
def delete(id: int, as_json: bool) -> None:
    """Hide a memory until it is restored.

    To erase its text from the disk, use forget.
    """
    store = Store()
    store.delete(id)
    memory = store.get(id, deleted=True)
    if as_json:
        terminal.print_json(terminal.described(memory))
    else:
        click.echo(f"Deleted #{id}, {memory.title}. `engram-hook restore {id}` brings it back.")


@click.command(epilog=terminal.examples("restore 12"))
@click.argument("id", type=terminal.memory_id)
@terminal.json_option
def restore(id: int, as_json: bool) -> None:
    """Bring back a deleted memory."""
    memory = Store().restore(id)
    if as_json:
        terminal.print_json(terminal.described(memory))
    else:
        click.echo(f"Restored {terminal.heading(memory)}")


@click.command(epilog=terminal.examples("forget 12", "forget --session 3f2a", "forget --project shop --yes"))
@click.argument("id", type=terminal.memory_id, required=False)
@click.option("--session", metavar="ID", help="A session, with everything saved in it.")
@click.option("--project", metavar="NAME", help="A whole project.")
@terminal.yes_option
def forget(id: int | None, session: str | None, project: str | None, yes: bool) -> None:
    """Erase a memory, session or project for good.

    The text leaves the store, its index and its backups, and neither backfill nor import brings it back.
    A note's words also leave the session that it came from, and wherever they were quoted. You see those first.
    The agent's own transcripts, and copies that you made elsewhere, are not touched.
    """
    if sum(choice is not None for choice in (id, session, project)) != 1:
        raise click.UsageError("Name one thing to forget: an ID, --session or --project.")
    was_interrupted = erasing.finish_interrupted()
    if was_interrupted:
        click.echo(erase.FINISHED)
    try:
        erasure = _erasure(id, session, project)
    except InvalidInput:
        if was_interrupted:  # the same command again, and its subject is gone
            return
        raise
    for part in erasure.spared:
        click.echo(
            f"{part} was split from it, and stays. `engram-hook forget --project {shlex.quote(part)}` erases it."
        )
    for holder, passages in (erasure.copies or {}).items():
        click.echo(f"These words would also go from #{holder}:")
        for passage in passages:
            click.echo(f"  {one_line(printable(passage), _LONGEST_SHOWN)}")
    for path in erasure.old_stores:
        click.echo(f"{path}, which was set aside, holds it too, and would be deleted with all else that it holds.")
    terminal.confirm(f"Erase {erasure.subject} for good?", yes)
    erased = erasing.carry_out(erasure)
    click.echo("Erased.")
    for id in erased.shared:
        click.echo(f"#{id} stays, as others wrote it. If they repeated that session's words, forget it too.")
    if erased.mentioning:
        ids = ", ".join(f"#{id}" for id in erased.mentioning)
        click.echo(f"Some of its words are still in {ids}. Look with `engram-hook show`, and `forget` what should go.")


def _erasure(id: int | None, session: str | None, project: str | None) -> erasing.Erasure:
    if id is not None:
        return erasing.of_memory(id)
    if session is not None:
        return erasing.of_session(session)
    return erasing.of_project(project or "")


@click.command(epilog=terminal.examples("prune --older-than 90d", "prune --older-than 6m --project shop --yes"))
@click.option("--older-than", required=True, metavar="AGE", help="A number and h, d, w, m (months) or y; days if bare.")
@click.option("--project", metavar="NAME", help="Only this project, not all of them.")
@terminal.yes_option
def prune(older_than: str, project: str | None, yes: bool) -> None:
    """Erase old automatic records.

    Open work, rules, notes, summaries and compaction summaries stay.
    """
    seconds = periods.seconds_in(f"{older_than.strip()}d" if older_than.strip().isdecimal() else older_than)
    if seconds is None:
        raise click.BadParameter("use an age such as 90d, 12w or 1y.", param_hint="--older-than")
    if erasing.finish_interrupted():
        click.echo(erase.FINISHED)
    pruning = erasing.of_old_records(seconds, project)
    if erasure := pruning.erasure:
        terminal.confirm(f"Erase {erasure.subject} for good?", yes)
        erasing.carry_out(erasure)
        click.echo(f"Erased {erasure.subject}.")
    elif pruning.open_records:
        click.echo("Nothing was erased.")
    else:
        click.echo("No automatic record is that old.")
    if pruning.open_records:
        spared = counted(pruning.open_records, "record")
        click.echo(f"Spared {spared} of open work, which `engram-hook next --all-projects` lists.")
    if pruning.rules:
        click.echo(f"Spared {counted(pruning.rules, 'rule')}, which `engram-hook list` shows.")
