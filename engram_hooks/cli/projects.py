import click

from engram_hooks.cli import terminal
from engram_hooks.project import identity
from engram_hooks.protocol.text import counted
from engram_hooks.store import health, projects
from engram_hooks.values import Json


@click.group("projects", invoke_without_command=True, epilog=terminal.examples("projects", "projects merge api-2 api"))
@terminal.json_option
@click.pass_context
def group(context: click.Context, as_json: bool) -> None:
    """List, rename, merge and split projects."""
    if context.invoked_subcommand is None:
        context.invoke(list_projects, as_json=as_json)


@group.command("list", epilog=terminal.examples("projects list --json"))
@terminal.json_option
def list_projects(as_json: bool) -> None:
    """List the projects. A star marks the current folder's."""
    with terminal.store() as db:
        here = identity.find(db, ".")
        rows: list[Json] = []
        for row in health.counts(db):
            project = projects.get(db, row.pop("id"))
            folders = projects.folders(db, project.parent_id or project.id)
            folders = [f"{folder}/{project.subfolder}" for folder in folders] if project.subfolder else folders
            rows.append(row | {"off": bool(project.off), "current": project == here, "folders": folders})
    if as_json:
        terminal.print_json(rows)
    elif rows:
        lines = [
            [
                "*" * row["current"],
                row["name"] + " (off)" * row["off"],
                row["sessions"],
                row["notes"],
                ", ".join(row["folders"]) or "not opened here yet",
            ]
            for row in rows
        ]
        terminal.table(["", "project", "sessions", "notes", "folder"], lines)
    else:
        click.echo("No projects yet. One appears when Claude Code starts in its folder.", err=True)


@group.command(epilog=terminal.examples("projects rename api billing-api"))
@click.argument("old")
@click.argument("new")
def rename(old: str, new: str) -> None:
    """Give a project another name."""
    with terminal.store() as db:
        project = projects.named(db, old)
        projects.rename(db, project.id, new)
        click.echo(f"Renamed {project.name} to {projects.get(db, project.id).name}.")


@group.command(epilog=terminal.examples("projects merge api-2 api --dry-run"))
@click.argument("source")
@click.argument("target")
@click.option("--dry-run", is_flag=True, help="Show the preview and stop.")
@terminal.yes_option
def merge(source: str, target: str, dry_run: bool, yes: bool) -> None:
    """Move all of SOURCE into TARGET, after a preview."""
    with terminal.store() as db:
        old, new = projects.named(db, source), projects.named(db, target)
        size = next(row for row in health.counts(db) if row["id"] == old.id)
        moved = f"{counted(size['sessions'], 'session')} and {counted(size['notes'], 'note')}"
        click.echo(f"{moved} would move from {old.name} to {new.name}.")
        for folder in projects.folders(db, old.id):
            click.echo(f"{folder} would then belong to {new.name}.")
        if not dry_run:
            terminal.confirm("Merge them? This cannot be undone.", yes)
            projects.merge(db, old, new)
            click.echo("Merged.")


@group.command(epilog=terminal.examples("projects split packages/billing"))
@click.argument("folder", type=click.Path(exists=True, file_okay=False), default=".")
@click.option("--name", help="The new project's name.")
def split(folder: str, name: str | None) -> None:
    """Make a monorepo's subfolder, or a whole clone, its own project.

    Sessions that start in it from now on get a new memory, and so do clones that have the same
    origin. Merging it back undoes this.
    """
    with terminal.store() as db:
        click.echo(f"Sessions that start in {folder} now belong to {identity.split(db, folder, name).name}.")
