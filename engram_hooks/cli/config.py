import json
import os

import click

from engram_hooks import config
from engram_hooks.cli import terminal


@click.command("config", epilog=terminal.examples("config", "config stop", '$EDITOR "$(engram-hook config --path)"'))
@click.argument("name", type=click.Choice(list(config.MEANINGS)), required=False, metavar="[NAME]")
@click.option("--path", "only_path", is_flag=True, help="Print the path of config.toml.")
@terminal.json_option
def show_config(name: str | None, only_path: bool, as_json: bool) -> None:
    """Show the settings, and where each comes from."""
    path = config.config_path(config.data_home())
    if only_path:
        click.echo(path)
        return
    settings, in_file = config.load(), config.read_file(path)
    values = {each: getattr(settings, each) for each in config.MEANINGS}
    if name:
        click.echo(values[name] if isinstance(values[name], str) and not as_json else json.dumps(values[name]))
    elif as_json:
        terminal.print_json(values)
    else:
        rows = []
        for each, value in values.items():
            variable = config.variable(each)
            source = variable if os.environ.get(variable) else "config.toml" if each in in_file else "default"
            rows.append([each, json.dumps(value, ensure_ascii=False), source, config.MEANINGS[each]])
        terminal.table(["setting", "value", "from", "meaning"], rows)
        click.echo(terminal.dim(f"\nTo change one, edit {path}"))
