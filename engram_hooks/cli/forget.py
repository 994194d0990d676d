import click

from engram_hooks.cli import terminal
from engram_hooks.cli.summary import one_session
from engram_hooks.protocol.text import counted
from engram_hooks.store import erase, memories, projects


@click.command(epilog=terminal.examples("forget 12", "forget --session 3f2a", "forget --project shop --yes"))
@click.argument("id", type=terminal.memory_id, required=False)
@click.option("--session", metavar="ID", help="A session, with everything saved in it.")
@click.option("--project", metavar="NAME", help="A whole project.")
@terminal.yes_option
def forget(id: int | None, session: str | None, project: str | None, yes: bool) -> None:
    """Erase a memory, session or project for good.

    The text leaves the store, its index and its backups, and neither backfill nor import brings it back.
    Claude Code's own transcripts, and copies that you made elsewhere, are not touched.
    """
    if sum(choice is not None for choice in (id, session, project)) != 1:
        raise click.UsageError("Name one thing to forget: an ID, --session or --project.")
    with terminal.store() as db:
        if id is not None:
            memory = memories.get(db, id, deleted=True)
            terminal.confirm(f"Erase #{id}, {memory.title}, for good?", yes)
            erase.several(db, [memory])
        elif session is not None:
            found = one_session(db, session)
            terminal.confirm(f"Erase session {found.id} and all that it saved, for good?", yes)
            erase.session(db, found.id)
        else:
            whole = projects.named(db, project or "")
            size = counted(len(memories.of_project(db, whole.id)), "memory", "memories")
            terminal.confirm(f"Erase {whole.name} and its {size} for good?", yes)
            erase.project(db, whole.id)
        click.echo("Erased.")
        for path in erase.set_aside(db.config.home):
            click.secho(
                f"Warning: {path}, which repair set aside, may still hold it. Delete that file.", fg="yellow", err=True
            )
