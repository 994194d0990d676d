import click

from engram_hooks.api import Memory, Store
from engram_hooks.briefing import memory_lines
from engram_hooks.cli import terminal
from engram_hooks.files import Json
from engram_hooks.journal import whole_turns
from engram_hooks.operations import past_sessions
from engram_hooks.project import drift
from engram_hooks.protocol.text import age, iso, printable
from engram_hooks.store.database import now


@click.command(epilog=terminal.examples("show 12", "show 12 --history", "show 3f2a91c0"))
@click.argument("id")
@click.option("--history", is_flag=True, help="Show its earlier texts too.")
@terminal.json_option
def show(id: str, history: bool, as_json: bool) -> None:
    """Show a memory or a session whole.

    ID is a memory's number, or a session's id as `sessions` prints it. It also says what has changed since,
    and gives the command that resumes the session, while its transcript exists.
    """
    store, session = Store(), past_sessions.session_named(id)
    if session is None:
        memory = store.get(terminal.memory_id(id), deleted=True)
        if as_json:
            terminal.print_json(_described(store, memory))
        else:
            _print(store, memory, history)
            _print_how_to_resume(store, [memory])
    elif as_json:
        terminal.print_json({"session": session.id, "memories": [_described(store, each) for each in session.handoff]})
    else:
        click.echo(terminal.dim(printable(session.heading)))
        for memory in session.handoff:
            click.echo()
            _print(store, memory, history)
        _print_how_to_resume(store, session.handoff)


def _print_how_to_resume(store: Store, handoff: list[Memory]) -> None:
    if handoff and (command := store.resume_command(handoff[0].id)):
        click.echo(f"\n{terminal.dim('To resume this session:')} {printable(command)}")


def _described(store: Store, memory: Memory) -> Json:
    revisions = [
        {"revision": old.revision, "updated_at": iso(old.updated_at), "title": old.title, "content": old.content}
        for old in store.history(memory.id)
    ]
    turns = [turn._asdict() | {"at": iso(turn.at)} for turn in store.turns(memory.id)]
    more: Json = {"drift": store.drift(memory.id), "history": revisions, "turns": turns}
    more["resume"] = store.resume_command(memory.id) or None
    return terminal.described(memory) | more | {"carried_over": store.carried_over(memory.id)}


def _print(store: Store, memory: Memory, with_history: bool) -> None:
    id, earlier = memory.id, store.history(memory.id)
    click.echo(terminal.heading(memory))
    remarks = []
    if memory.topic_key:
        remarks.append(f"Key: {memory.topic_key}")
    if memory.promoted_to:
        remarks.append(f"Moved to {memory.promoted_to}, which outranks the text below.")
    remarks += filter(None, [store.moved_on(id), store.came_after(id)])
    if earlier and not with_history:
        remarks.append(f"Revision {memory.revision}; --history shows the earlier ones.")
    for remark in remarks:
        click.echo(terminal.dim(remark))
    click.echo("\n" + printable(drift.mark(memory.content, store.drift(id))))
    if carried := memory_lines.carried_over(store.carried_over(id)):
        click.echo("\n" + printable(carried))
    for turn in store.turns(id):
        click.echo("\n" + printable(whole_turns.worded(turn)))
    if with_history:
        for old in earlier:
            click.echo(terminal.dim(f"\nRevision {old.revision}, {age(now() - old.updated_at)}: {old.title}"))
            click.echo(printable(old.content))
