import json
import os

import click

from engram_hooks import config
from engram_hooks.cli import terminal
from engram_hooks.errors import InvalidInput


@click.command("config", epilog=terminal.examples("config", "config stop", '$EDITOR "$(engram-hook config --path)"'))
@click.argument("name", type=click.Choice(list(config.MEANINGS)), required=False, metavar="[NAME]")
@click.argument("value", required=False, metavar="")
@click.option("--path", "only_path", is_flag=True, help="Print the path of config.toml.")
@terminal.json_option
def show_config(name: str | None, value: str | None, only_path: bool, as_json: bool) -> None:
    """Show the settings, and where each comes from."""
    path = config.config_path(config.data_home())
    if value is not None:
        raise InvalidInput(f"Settings are changed in {path}. There, {name} takes {config.accepted(name or '')}.")
    if only_path:
        click.echo(path)
        return
    settings, in_file = config.load(), config.read_file(path)
    values = {each: getattr(settings, each) for each in config.MEANINGS}
    if name and isinstance(values[name], str) and not as_json:
        click.echo(values[name])
    elif name:
        click.echo(json.dumps(values[name]))
    elif as_json:
        terminal.print_json(values)
    else:
        rows = []
        for each, current in values.items():
            variable = config.variable(each)
            if os.environ.get(variable):
                source = variable
            elif each in in_file:
                source = "config.toml"
            else:
                source = "default"
            rows.append([each, json.dumps(current, ensure_ascii=False), source, config.accepted(each)])
        terminal.table(["setting", "value", "from", "takes"], rows)
        click.echo(terminal.dim(f"\nTo change one, edit {path}"))
