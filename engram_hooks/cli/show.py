import click

from engram_hooks.api import Store
from engram_hooks.briefing import entries
from engram_hooks.cli import terminal
from engram_hooks.project import drift
from engram_hooks.protocol.text import age, iso, printable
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
        revisions = [entries.revision(old) | {"updated_at": iso(old.updated_at)} for old in earlier]
        turns = [vars(turn) | {"at": iso(turn.at)} for turn in store.turns(id)]
        terminal.print_json(terminal.described(memory) | {"drift": drifted, "history": revisions, "turns": turns})
        return
    click.echo(terminal.heading(memory))
    remarks = []
    if memory.topic_key:
        remarks.append(f"Key: {memory.topic_key}")
    if memory.promoted_to:
        remarks.append(f"Moved to {memory.promoted_to}, which outranks the text below.")
    remarks += filter(None, [store.moved_on(id), store.came_after(id)])
    if earlier and not history:
        remarks.append(f"Revision {memory.revision}; --history shows the earlier ones.")
    for remark in remarks:
        click.echo(terminal.dim(remark))
    click.echo("\n" + printable(drift.mark(memory.content, drifted)))
    for turn in store.turns(id):
        click.echo("\n" + printable(entries.turn(turn)))
    if history:
        for old in earlier:
            click.echo(terminal.dim(f"\nRevision {old.revision}, {age(now() - old.updated_at)}: {old.title}"))
            click.echo(printable(old.content))
