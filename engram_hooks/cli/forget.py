import shlex

import click

from engram_hooks.cli import terminal
from engram_hooks.errors import InvalidInput
from engram_hooks.operations import erasures
from engram_hooks.protocol.text import one_line, printable
from engram_hooks.store import erase

_LONGEST_SHOWN = 110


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
    was_interrupted = erasures.finish_interrupted()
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
    erased = erasures.carry_out(erasure)
    click.echo("Erased.")
    for id in erased.shared:
        click.echo(f"#{id} stays, as others wrote it. If they repeated that session's words, forget it too.")
    if erased.mentioning:
        ids = ", ".join(f"#{id}" for id in erased.mentioning)
        click.echo(f"Some of its words are still in {ids}. Look with `engram-hook show`, and `forget` what should go.")


def _erasure(id: int | None, session: str | None, project: str | None) -> erasures.Erasure:
    if id is not None:
        return erasures.of_memory(id)
    if session is not None:
        return erasures.of_session(session)
    return erasures.of_project(project or "")
