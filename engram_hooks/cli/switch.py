import click

from engram_hooks.cli import terminal
from engram_hooks.project import identity
from engram_hooks.store import projects


@click.command(epilog=terminal.examples("off", "off --project client-work"))
@terminal.project_option
def off(project: str | None) -> None:
    """Exclude this project: nothing is recorded or injected."""
    click.echo(f"Memory is off for {_switch(project, off=True)}. What it has stays; `engram-hook forget` erases that.")


@click.command(epilog=terminal.examples("on"))
@terminal.project_option
def on(project: str | None) -> None:
    """Include this project again."""
    click.echo(f"Memory is on for {_switch(project, off=False)}.")


def _switch(name: str | None, off: bool) -> str:
    with terminal.store() as db:
        project = projects.named(db, name) if name else identity.resolve(db, ".")
        projects.set_off(db, project.id, off)
    return project.name
