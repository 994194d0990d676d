import click

from engram_hooks.api import Store, Thread
from engram_hooks.cli import terminal
from engram_hooks.operations import closing
from engram_hooks.protocol.text import age, iso, printable
from engram_hooks.store.database import now
from engram_hooks.values import Json


@click.command("next", epilog=terminal.examples("next", "next --all"))
@click.option("--all", "everything", is_flag=True, help="List what is set aside too, with the reasons.")
@terminal.project_option
@terminal.json_option
def list_open(everything: bool, project: str | None, as_json: bool) -> None:
    """List the open work and its next steps."""
    threads = Store(project=project).next(all=everything)
    if as_json:
        terminal.print_json([_described(thread) for thread in threads])
    elif threads:
        click.echo("\n\n".join(map(_shown, threads)))
    elif everything:
        click.echo("No work is open.", err=True)
    else:
        click.echo("No work is open. --all lists what is set aside.", err=True)


@click.command(epilog=terminal.examples("done 12", "done 12.2", "done 12.2 --undo"))
@click.argument("reference", metavar="ID[.STEP]")
@click.option("--undo", is_flag=True, help="Open it again, whether it was closed or set aside.")
@terminal.project_option
@terminal.json_option
def done(reference: str, undo: bool, project: str | None, as_json: bool) -> None:
    """Close a thread of open work, or one of its steps."""
    thread = Store(project=project).done(*closing.reference(reference), undo=undo)
    if as_json:
        terminal.print_json(_described(thread))
    else:
        click.echo(_shown(thread))


def _described(thread: Thread) -> Json:
    return vars(thread) | {"active_at": iso(thread.active_at), "steps": [vars(step) for step in thread.steps]}


def _status(state: str, reason: str) -> str:
    if state == "open":
        return reason
    return ": ".join(filter(None, [state, reason]))


def _shown(thread: Thread) -> str:
    facts = [thread.branch, age(now() - thread.active_at), _status(thread.state, thread.reason)]
    if thread.scripted:
        facts.append("scripted run")
    if thread.running:
        facts.append("running now")
    id, title = click.style(f"#{thread.id}", fg="yellow"), click.style(printable(thread.title), bold=True)
    lines = [f"{id} {title}  {terminal.dim(printable(', '.join(filter(None, facts))))}"]
    for step in thread.steps:
        if thread.state == "done" and step.state == "open":
            continue
        status = _status(step.state, step.reason)
        line = f"  {thread.id}.{step.number} {printable(step.text)}"
        if status:
            line += "  " + terminal.dim(f"({status})")
        lines.append(line)
    return "\n".join(lines)
