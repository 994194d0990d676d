import click

from engram_hooks.api import Store
from engram_hooks.cli import terminal
from engram_hooks.project import drift
from engram_hooks.protocol.text import age, printable
from engram_hooks.store.database import now


@click.command(epilog=terminal.examples("show 12", "show 12 --history"))
@click.argument("id", type=terminal.memory_id)
@click.option("--history", is_flag=True, help="Show its earlier texts too.")
@terminal.json_option
def show(id: int, history: bool, as_json: bool) -> None:
    """Show one memory whole, and what has changed since."""
    store = Store()
    memory, drifted, earlier = store.get(id, deleted=True), store.drift(id), store.history(id)
    if as_json:
        revisions = [vars(old) | {"updated_at": terminal.iso(old.updated_at)} for old in earlier]
        terminal.print_json(terminal.described(memory) | {"drift": drifted, "history": revisions})
        return
    click.echo(terminal.heading(memory))
    remarks = [
        memory.topic_key and f"Key: {memory.topic_key}",
        memory.promoted_to and f"Moved to {memory.promoted_to}, which outranks the text below.",
        store.moved_on(id),
        f"Revision {memory.revision}; --history shows the earlier ones." if earlier and not history else "",
    ]
    for remark in filter(None, remarks):
        click.echo(terminal.dim(remark))
    click.echo("\n" + printable(drift.mark(memory.content, drifted)))
    for old in earlier if history else ():
        click.echo(terminal.dim(f"\nRevision {old.revision}, {age(now() - old.updated_at)}: {old.title}"))
        click.echo(printable(old.content))
