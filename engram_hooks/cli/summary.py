import click

from engram_hooks.api import Store
from engram_hooks.cli import terminal
from engram_hooks.cli.save import report
from engram_hooks.operations import browsing


@click.command(
    epilog=terminal.examples(
        'summary --goal "Add a cart" --accomplished "cart.py" --next-steps "Totals"',
        "summary --session 3f2a < handoff.md",
    )
)
@click.argument("content", required=False)
@click.option("--goal", help="What the work was for.")
@click.option("--instructions", help="How the work is to be done.")
@click.option("--discoveries", help="What was found out.")
@click.option("--accomplished", help="What is done.")
@click.option("--next-steps", help="What is left.")
@click.option("--relevant-files", help="Where to look.")
@click.option("--session", metavar="ID", help="Replace this session's summary, rather than start a new handoff.")
@terminal.json_option
def summary(content: str | None, session: str | None, as_json: bool, **sections: str | None) -> None:
    """Write a handoff for the next session yourself.

    Give its sections as options, or as Markdown in CONTENT or standard input.
    """
    given = {name: text for name, text in sections.items() if text}
    if not given:
        content = terminal.given_text(content)
    session_id = session and browsing.full_session_id(session)
    report(Store(session_id=session_id).summarise(content or "", **given), as_json)
