import click

from engram_hooks.cli import terminal
from engram_hooks.operations import project_admin


@click.command(epilog=terminal.examples("off", "off --project client-work"))
@terminal.project_option
def off(project: str | None) -> None:
    """Exclude this project and the folders below it.

    Nothing is recorded or injected, and what is said meanwhile is never read later.
    """
    switched = project_admin.switch(project, off=True)
    click.echo(f"Memory is off for {switched.name}. What it has stays; `engram-hook forget` erases that.")
    if switched.is_above:
        click.echo("That is the whole project. For this folder alone, run `on`, then `projects split`, then `off`.")
    if switched.is_home:
        click.echo("This is your home folder, so the projects below it stay on. `disable = true` turns off everything.")


@click.command(epilog=terminal.examples("on"))
@terminal.project_option
def on(project: str | None) -> None:
    """Include this project again."""
    switched = project_admin.switch(project, off=False)
    if switched.still_off:
        click.echo(f"Memory stays off for {switched.name}. {switched.still_off}")
    else:
        click.echo(f"Memory is on for {switched.name}.")
