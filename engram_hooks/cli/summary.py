import click

from engram_hooks.api import Saved, Store
from engram_hooks.cli import terminal
from engram_hooks.cli.save import report
from engram_hooks.operations import past_sessions
from engram_hooks.protocol import lists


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
    session_id = session and past_sessions.full_session_id(session)
    store = Store(session_id=session_id)
    if session_id and not content and list(given) == ["next_steps"] and not lists.steps(given["next_steps"]):
        thread = store.done(past_sessions.handoff_of(session_id))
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
