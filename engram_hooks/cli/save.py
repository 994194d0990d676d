import click

from engram_hooks.api import Saved, Store
from engram_hooks.cli import terminal
from engram_hooks.files import Json
from engram_hooks.protocol import notes
from engram_hooks.protocol.text import printable


@click.command(
    epilog=terminal.examples(
        'save "Cents for money" --what "Prices are integers" --why "Floats round" --where cart.py',
        'save "Cents for money" --type decision < note.md',
    )
)
@click.argument("title")
@click.argument("content", required=False)
@click.option("--what", help="One sentence.")
@click.option("--why", help="The reason.")
@click.option("--where", help="Files or paths.")
@click.option("--learned", help="Anything surprising.")
@click.option("--type", help=f"One of {', '.join(notes.TYPES)}.  [default: {notes.DEFAULT_TYPE}]")
@click.option("--scope", type=click.Choice(notes.SCOPES), help="A personal note is seen from every project.")
@click.option("--topic-key", metavar="KEY", help="Update the note that has this key, if one does.")
@terminal.project_option
@terminal.json_option
def save(
    title: str,
    content: str | None,
    type: str | None,
    scope: str | None,
    topic_key: str | None,
    project: str | None,
    as_json: bool,
    **parts: str | None,
) -> None:
    """Save a note.

    Give its parts as options, or as CONTENT or standard input with the labels What, Why and Where.
    """
    labelled = [f"**{name.title()}**: {parts[name]}" for name in ("what", "why", "where", "learned") if parts[name]]
    required = map(str.lower, notes.required_parts(notes.note_type(type)))
    missing = [f"--{name}" for name in required if not parts[name]]
    if labelled and missing and not content:
        raise click.UsageError(f"A note also needs {' and '.join(missing)}.")
    if labelled:
        text = "\n".join([content or "", *labelled])
    else:
        text = terminal.given_text(content)
    report(Store(project=project).save(title, text, type=type, scope=scope, topic_key=topic_key), as_json)


def report(saved: Saved, as_json: bool) -> None:
    if as_json:
        extra: Json = {
            "outcome": saved.outcome,
            "missing": saved.missing,
            "similar": saved.similar and saved.similar.id,
            "docs": saved.docs,
            "closed": saved.closed,
            "set_aside": saved.set_aside,
            "problems": saved.problems,
            "steps": saved.steps,
            "continued": saved.continued,
        }
        terminal.print_json(terminal.described(saved.memory) | extra)
        return
    click.echo(f"{saved.outcome.capitalize()} {terminal.heading(saved.memory)}")
    if saved.similar:
        click.echo(f"It resembles {terminal.heading(saved.similar)}")
        click.echo(f"If it replaces that note, run `engram-hook delete {saved.similar.id}`.")
    for line in saved.docs:
        click.echo(f"On this subject, {line}")
    for problem in saved.unread_docs:
        terminal.warn(printable(problem))
    if saved.memory.type == "preference" and saved.memory.scope == "project":
        click.echo(f"`engram-hook promote {saved.memory.id}` moves the rule to the project's docs.")
    for step in saved.steps:
        click.echo(f"  {step}")
    for id in saved.continued:
        click.echo(f"Continues: #{id}")
    for other in saved.beside:
        click.echo(f"Another session has continued that work too, so #{other.id} stays open beside this.")
    for closed in saved.closed:
        click.echo(f"Closed: {closed}")
    for step in saved.set_aside:
        click.echo(f"Replaced: {step}")
    for problem in saved.problems:
        terminal.warn(problem)
    if saved.missing:
        click.echo(f"It is incomplete without {', '.join(saved.missing)}.")
