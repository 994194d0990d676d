"""The commands that save, correct and promote a memory."""

import os
import sys

import click

from engram_hooks import config
from engram_hooks.cli import terminal
from engram_hooks.errors import EngramError, InvalidInput
from engram_hooks.files import Json, decode, private_folder, remove, write_atomically
from engram_hooks.library import corrections, lookup, promotion
from engram_hooks.library.api import Memory, Saved, Store
from engram_hooks.privacy.redaction import redact
from engram_hooks.store.folder import draft_path
from engram_hooks.text import note_format, summary_format
from engram_hooks.text.strings import printable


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
@click.option("--type", help=f"One of {', '.join(note_format.TYPES)}.  [default: {note_format.DEFAULT_TYPE}]")
@click.option("--scope", type=click.Choice(note_format.SCOPES), help="A personal note is seen from every project.")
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
    required = map(str.lower, note_format.required_parts(note_format.note_type(type)))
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


@click.command(
    epilog=terminal.examples(
        'summary --goal "Add a cart" --accomplished "cart.py" --next-steps "Totals"',
        "summary --session 3f2a < handoff.md",
    )
)
@click.argument("content", required=False)
@click.option("--goal", help="What the work was for.")
@click.option("--instructions", help="The constraints on this task.")
@click.option("--discoveries", help="What was found out.")
@click.option("--accomplished", help="What is done.")
@click.option("--next-steps", help="What is left.")
@click.option("--ideas", help="Suggestions, which open no work.")
@click.option("--relevant-files", help="Where to look.")
@click.option("--session", metavar="ID", help="Add it to this session, and continue its last summary.")
@click.option("--continues", metavar="ID", multiple=True, help="Open work that this carries on, or none.")
@click.option("--closes", metavar="ID", multiple=True, help="Other work, or a step, that is over.")
@terminal.json_option
def summary(
    content: str | None,
    session: str | None,
    continues: tuple[str, ...],
    closes: tuple[str, ...],
    as_json: bool,
    **sections: str | None,
) -> None:
    """Write a handoff for the next session yourself.

    Give its sections as options, or as Markdown in CONTENT or standard input.
    With --session, `--next-steps None` alone closes that session's work and changes nothing else.
    """
    given = {name: text for name, text in sections.items() if text}
    if not given:
        content = terminal.given_text(content)
    session_id = session and lookup.full_session_id(session)
    store = Store(session_id=session_id)
    if session_id and not content and list(given) == ["next_steps"] and not summary_format.steps(given["next_steps"]):
        thread = store.done(lookup.handoff_of(session_id))
        report(Saved(memory=store.get(thread.id), outcome="closed"), as_json)
    else:
        carried_on = [id for id in continues if id != "none"] if continues else None
        report(store.summarise(content or "", continues=carried_on, closes=closes, **given), as_json)


@click.command(epilog=terminal.examples('todo "Support trio"'))
@click.argument("text", nargs=-1, required=True)
@terminal.project_option
@terminal.json_option
def todo(text: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Note something for later, as a piece of open work."""
    report(Store(project=project).todo(" ".join(text)), as_json)


@click.command(epilog=terminal.examples("edit 12"))
@click.argument("id", type=terminal.memory_id)
@terminal.json_option
def edit(id: int, as_json: bool) -> None:
    """Correct a memory in your editor.

    It opens $VISUAL or $EDITOR. A note's first line is its title. The earlier text is kept as a revision.
    If the new text is refused, it is kept, and editing the memory again goes on from there.
    """
    store, settings = Store(), config.load()
    memory = store.get(id)
    corrections.refuse_unchangeable(memory)
    if not (sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise InvalidInput("There is no terminal for an editor. Run this in one, or ask the model to correct it.")
    path = _draft(settings.home, memory)
    try:
        click.edit(filename=path)
        with open(path, "rb") as file:
            text = redact(decode(file.read(), "The text"), settings.redact_patterns).strip()
        write_atomically(path, f"{text}\n".encode())  # what stays, if it is refused, has no secret
        if text in ("", _as_text(memory)):
            click.echo("Nothing was changed.", err=as_json)
        elif _as_text(store.get(id)) != _as_text(memory):
            raise InvalidInput(f"#{id} changed while you were editing it. `engram-hook show {id}` has the new text")
        else:
            report(store.update(id, **_changes(memory, text)), as_json)
    except (EngramError, click.ClickException) as error:
        reason = str(error).rstrip(".")
        raise InvalidInput(f"{reason}. Your text is kept in {path}; `engram-hook edit {id}` opens it again.") from None
    remove(path)


def _draft(home: str, memory: Memory) -> str:
    path = draft_path(home, memory.id)
    private_folder(os.path.dirname(path))
    if os.path.exists(path) and os.path.getmtime(path) < memory.updated_at:  # it would undo a later change
        older = f"{path}.{int(os.path.getmtime(path))}"
        os.replace(path, older)
        terminal.warn(f"#{memory.id} has changed since your last draft, which is now {older}.")
    if not os.path.exists(path):
        write_atomically(path, f"{_as_text(memory)}\n".encode())
    return path


def _as_text(memory: Memory) -> str:
    if memory.kind == "note":
        return f"# {memory.title}\n\n{memory.content}"
    return memory.content


def _changes(memory: Memory, text: str) -> dict[str, str]:
    first, _, rest = text.partition("\n")
    if memory.kind == "note" and first.startswith("# "):
        return {"title": first.removeprefix("# "), "content": rest.strip()}
    return {"content": text}


@click.command(epilog=terminal.examples("promote 14", "promote 12 --to docs/decisions.md"))
@click.argument("id", type=terminal.memory_id)
@click.option(
    "--to",
    "path",
    type=click.Path(dir_okay=False),
    help="The Markdown file to append to.  [default: the project's CLAUDE.md or AGENTS.md]",
)
def promote(id: int, path: str | None) -> None:
    """Move lasting knowledge into a versioned file.

    It shows the text and waits for your yes; no flag skips that. From then on the memory points to the file.
    Inside Claude Code, ask the model instead: it shows you a dialog.
    """
    proposal = promotion.propose_anywhere(id, path)
    if terminal.an_agent_may_answer():
        raise click.ClickException(
            "Nothing was written: the yes must be the person's, and in an agent's shell it could be the model's. "
            f'Ask the model to "promote #{id} to {path or proposal.name}", and mem_promote shows you a dialog. '
            "Or run this command in a terminal of your own."
        )
    click.echo(proposal.text)
    for line in proposal.docs:
        click.echo(printable(f"On this subject, {line}"))
    for warning in proposal.warnings:
        terminal.warn(warning)
    terminal.confirm(f"Append this to {path or proposal.name}?", yes=False)
    promotion.accept(proposal)
    click.echo(f"Appended. #{id} now points to {proposal.name}; commit that file.")
