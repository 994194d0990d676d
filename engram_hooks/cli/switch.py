import click

from engram_hooks.cli import terminal
from engram_hooks.operations import organising


@click.command(epilog=terminal.examples("off", "off --project client-work"))
@terminal.project_option
def off(project: str | None) -> None:
    """Exclude this project: nothing is recorded or injected."""
    name = organising.switch(project, off=True)
    click.echo(f"Memory is off for {name}. What it has stays; `engram-hook forget` erases that.")


@click.command(epilog=terminal.examples("on"))
@terminal.project_option
def on(project: str | None) -> None:
    """Include this project again."""
    click.echo(f"Memory is on for {organising.switch(project, off=False)}.")
