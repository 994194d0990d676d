"""The commands about whole projects."""

import click

from engram_hooks.cli import terminal
from engram_hooks.files import Json
from engram_hooks.library import projects, upkeep
from engram_hooks.text.strings import counted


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
    rows = projects.listing()
    if as_json:
        terminal.print_json(rows)
    elif rows:
        terminal.table(["", "project", "sessions", "notes", "folder"], [_line(row) for row in rows])
    else:
        click.echo("No projects yet. A project appears when a session starts in its folder.", err=True)


def _line(row: Json) -> list[object]:
    star = "*" if row["current"] else ""
    name = f"{row['name']} (off)" if row["off"] else row["name"]
    return [star, name, row["sessions"], row["notes"], ", ".join(row["folders"]) or "not opened here yet"]


@group.command(epilog=terminal.examples("projects rename api billing-api"))
@click.argument("old")
@click.argument("new")
def rename(old: str, new: str) -> None:
    """Give a project another name."""
    old, new = projects.rename(old, new)
    click.echo(f"Renamed {old} to {new}.")


@group.command(epilog=terminal.examples("projects merge api-2 api --dry-run"))
@click.argument("source")
@click.argument("target")
@click.option("--dry-run", is_flag=True, help="Show the preview and stop.")
@terminal.yes_option
def merge(source: str, target: str, dry_run: bool, yes: bool) -> None:
    """Move all of SOURCE into TARGET, after a preview."""
    old, new = projects.describe(source), projects.describe(target)
    moved = f"{counted(old['sessions'], 'session')} and {counted(old['notes'], 'note')}"
    click.echo(f"{moved} would move from {old['name']} to {new['name']}.")
    for folder in old["folders"]:
        click.echo(f"{folder} would then belong to {new['name']}.")
    if old["off"] and not new["off"]:
        click.echo(f"Memory is off for {old['name']}, and would then be off for {new['name']}, until `engram-hook on`.")
    if not dry_run:
        terminal.confirm("Merge them? This cannot be undone.", yes)
        projects.merge(source, target)
        click.echo("Merged.")


@group.command(epilog=terminal.examples("projects split packages/billing"))
@click.argument("folder", type=click.Path(exists=True, file_okay=False), default=".")
@click.option("--name", help="The new project's name.")
def split(folder: str, name: str | None) -> None:
    """Make a monorepo's subfolder, or a whole clone, its own project.

    Sessions that start in it from now on get a new memory, and so do clones of an origin that
    it alone has. Merging it back undoes this.
    """
    click.echo(f"Sessions that start in {folder} now belong to {projects.split(folder, name)}.")


@click.command(epilog=terminal.examples("stats", "stats --json"))
@terminal.json_option
def stats(as_json: bool) -> None:
    """Count what is stored, by project."""
    counts = upkeep.statistics()
    if as_json:
        terminal.print_json(counts)
        return
    rows = counts["projects"]
    if len(rows) != 1:
        rows.append(counts | {"name": "(all)"})
    terminal.table(["project", *upkeep.COUNTED], [[row[name] for name in ("name", *upkeep.COUNTED)] for row in rows])
    click.echo(
        terminal.dim(f"\n{counts['path']}, {counts['bytes'] / 1e6:.1f} MB, {counted(counts['backups'], 'backup')}")
    )


@click.command(epilog=terminal.examples("off", "off --project client-work"))
@terminal.project_option
def off(project: str | None) -> None:
    """Exclude this project and the folders below it.

    Nothing is recorded or injected, and what is said meanwhile is never read later.
    """
    switched = projects.switch(project, off=True)
    click.echo(f"Memory is off for {switched.name}. What it has stays; `engram-hook forget` erases that.")
    if switched.is_above:
        click.echo("That is the whole project. For this folder alone, run `on`, then `projects split`, then `off`.")
    if switched.is_home:
        click.echo("This is your home folder, so the projects below it stay on. `disable = true` turns off everything.")


@click.command(epilog=terminal.examples("on"))
@terminal.project_option
def on(project: str | None) -> None:
    """Include this project again."""
    switched = projects.switch(project, off=False)
    if switched.still_off:
        click.echo(f"Memory stays off for {switched.name}. {switched.still_off}")
    else:
        click.echo(f"Memory is on for {switched.name}.")
