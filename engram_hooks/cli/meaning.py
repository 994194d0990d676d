"""The commands that turn search by meaning on and off."""

import os

import click

from engram_hooks import config
from engram_hooks.cli import terminal
from engram_hooks.config import DEFAULT_MEANING_MODEL
from engram_hooks.library import meaning_setup
from engram_hooks.text.strings import counted


@click.group("meaning", invoke_without_command=True, epilog=terminal.examples("meaning on", "meaning off"))
@click.pass_context
def group(context: click.Context) -> None:
    """Search by meaning as well as by words.

    It needs the extra: pip install "/path/to/engram-hooks[meaning]"
    """
    if context.invoked_subcommand is None:
        findings = [finding.detail for finding in meaning_setup.check(config.load())]
        click.echo(f"Meaning: {findings[0]}" if findings else "Meaning: off. `engram-hook meaning on` turns it on.")


@group.command(epilog=terminal.examples("meaning on", "meaning on --yes --folder ~/models/all-MiniLM-L6-v2"))
@click.option("--folder", type=click.Path(exists=True, file_okay=False), help="Take the model from here, not the hub.")
@terminal.yes_option
def on(folder: str | None, yes: bool) -> None:
    """Fetch a small model, and embed what is stored.

    No other command uses the network. Running it again mends a damaged model, or follows a change of meaning_model.
    """
    meaning_setup.require_extra()
    settings = config.load()
    source = meaning_setup.source(settings, folder)
    if os.path.isabs(source) or meaning_setup.installed_from(settings) != source:
        click.echo(_costs(source))
        terminal.confirm("Go on?", yes)
        meaning_setup.install(settings, source)
    count = meaning_setup.embed_everything(settings, lambda total: terminal.progress(total, "Embedding"))
    click.echo(f"Search by meaning is on. Embedded {counted(count, 'text')}.")


def _costs(source: str) -> str:
    if os.path.isabs(source):
        first = f"This copies the model in {source} to the data folder."
    elif source == DEFAULT_MEANING_MODEL:
        first = f"This downloads {source} (23 MB) from Hugging Face, once. Nothing of yours is sent."
    else:
        first = f"This downloads {source} from Hugging Face, once. Nothing of yours is sent."
    return (
        f"{first}\nWith the default model, each session then takes about 100 MB more memory, "
        "and what is stored is embedded at about 50 texts a second. Hooks take no longer."
    )


@group.command(epilog=terminal.examples("meaning off"))
def off() -> None:
    """Remove the model and the vectors."""
    if meaning_setup.turn_off():
        click.echo("Search by meaning is off, and its model and vectors are removed.")
    else:
        click.echo("Search by meaning was not on.")
