"""The commands that list and close open work."""

import textwrap
from itertools import groupby

import click

from engram_hooks.cli import terminal
from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json
from engram_hooks.hosts.setup.reports import Status
from engram_hooks.library import diagnosis, threads
from engram_hooks.library.api import Memory, Store, Thread
from engram_hooks.store import rules
from engram_hooks.store.database import now
from engram_hooks.text.strings import age, iso, one_line, printable

_LONGEST_FILES = 200


@click.command("next", epilog=terminal.examples("next", "next --all", "next --all-projects"))
@click.option("--all", "everything", is_flag=True, help="List what is set aside or replaced too, with the reasons.")
@click.option("--all-projects", is_flag=True, help="List the open work of every project.")
@terminal.project_option
@terminal.json_option
def list_open(everything: bool, all_projects: bool, project: str | None, as_json: bool) -> None:
    """List the open work and its next steps."""
    if all_projects and project:
        raise click.UsageError("Give either --project or --all-projects.")
    threads = Store(project=project).next(all=everything, all_projects=all_projects)
    for finding in [*diagnosis.of_git(), *diagnosis.of_a_lost_store()]:
        if finding.status is not Status.OK:
            terminal.warn(finding.detail)
    if as_json:
        terminal.print_json([_described(thread) for thread in threads])
    elif not threads:
        set_aside = "" if everything else " --all lists what is set aside."
        elsewhere = "" if all_projects else " --all-projects looks in the other projects too."
        click.echo(f"No work is open.{set_aside}{elsewhere}", err=True)
    elif all_projects:
        by_project = groupby(threads, key=lambda thread: thread.project)
        click.echo("\n\n".join(_under_its_project(name, list(own)) for name, own in by_project))
    else:
        click.echo("\n\n".join(map(_shown, threads)))


@click.command(epilog=terminal.examples("done 12", "done 12.2 15 17", "done 12.2 --undo"))
@click.argument("reference", metavar="ID[.STEP]...", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Bring it back, whether it was closed, set aside or withdrawn.")
@terminal.project_option
@terminal.json_option
def done(reference: tuple[str, ...], undo: bool, project: str | None, as_json: bool) -> None:
    """Close open work or single steps, or withdraw rules.

    If an id is wrong, the others are still closed. With several ids, --json prints a list.
    """
    store, problems = Store(project=project), []
    changed: dict[int, Thread | Memory] = {}
    for text in reference:
        try:
            id, step = threads.reference(text)
            is_a_rule = step is None and store.is_rule(id)
            result = store.withdraw(id, undo=undo) if is_a_rule else store.done(id, step, undo=undo)
            changed[result.id] = result
        except InvalidInput as error:
            problems.append(str(error))
    if changed and as_json:
        described = list(map(_described, changed.values()))
        terminal.print_json(described if len(reference) > 1 else described[0])
    elif changed:
        click.echo("\n\n".join(_shown(each) if isinstance(each, Thread) else _rule(each) for each in changed.values()))
    if problems:
        raise InvalidInput("\n".join(problems))


def _rule(rule: Memory) -> str:
    state = "is withdrawn. --undo brings it back" if rule.deleted_at else "is in force"
    return f'Rule #{rule.id}, "{printable(rules.text(rule))}", {state}.'


def _under_its_project(name: str, threads: list[Thread]) -> str:
    heading = click.style(printable(name), bold=True, underline=True)
    return f"{heading}\n" + textwrap.indent("\n".join(map(_shown, threads)), "  ")


def _described(item: Thread | Memory) -> Json:
    if isinstance(item, Memory):
        return terminal.described(item)
    return item._asdict() | {"active_at": iso(item.active_at), "steps": [step._asdict() for step in item.steps]}


def _status(state: str, reason: str) -> str:
    if state == "open":
        return reason
    return ": ".join(filter(None, [state, reason]))


def _shown(thread: Thread) -> str:
    facts = [thread.branch, age(now() - thread.active_at), _status(thread.state, thread.reason)]
    if thread.merged:
        facts.append(f"branch {thread.merged}")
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
    if thread.files and thread.state != "done":
        lines.append("  " + terminal.dim(one_line(printable(", ".join(thread.files)), _LONGEST_FILES)))
    return "\n".join(lines)
