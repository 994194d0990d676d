import click

from engram_hooks.cli import terminal
from engram_hooks.operations import promotion
from engram_hooks.protocol.text import printable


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
