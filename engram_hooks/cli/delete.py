import click

from engram_hooks.api import Store
from engram_hooks.cli import terminal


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
