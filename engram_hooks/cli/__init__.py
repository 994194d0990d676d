"""The door for people: click commands, by subject. Errors are caught here, once."""

import difflib
import io
import os
import pkgutil
import sys

import click

from engram_hooks import __version__
from engram_hooks.cli.events import excuse_missing_event
from engram_hooks.errors import EngramError
from engram_hooks.names import HOOKS
from engram_hooks.text.strings import printable

_UNLISTED = "Run by the agent"
# In the help, each of these is named on its neighbour's line.
FOLDED = {
    "uninstall": "install",
    "log": "doctor",
    "stats": "projects",
    "restore": "delete",
    "prune": "forget",
    "on": "off",
    "import": "export",
    "backup": "repair",
}
# The help's sections. Each command is given as MODULE:NAME in this package, and imported when it is needed.
SECTIONS = {
    "Start here": {
        "install": "setup:install",
        "uninstall": "setup:uninstall",
        "demo": "demo:demo",
        "context": "reading:show_context",
        "next": "open_work:list_open",
        "doctor": "setup:doctor",
        "log": "setup:show_log",
    },
    "Look inside": {
        "search": "reading:run_search",
        "list": "reading:list_memories",
        "show": "reading:show",
        "sessions": "reading:list_sessions",
        "view": "view:view",
    },
    "Write and correct": {
        "save": "saving:save",
        "summary": "saving:summary",
        "todo": "saving:todo",
        "done": "open_work:done",
        "edit": "saving:edit",
        "delete": "erasing:delete",
        "restore": "erasing:restore",
        "promote": "saving:promote",
        "forget": "erasing:forget",
        "prune": "erasing:prune",
    },
    "Projects and settings": {
        "projects": "projects:group",
        "stats": "projects:stats",
        "off": "projects:off",
        "on": "projects:on",
        "meaning": "meaning:group",
        "config": "setup:show_config",
    },
    "Move and mend": {
        "backfill": "transfers:run_backfill",
        "export": "transfers:export",
        "import": "transfers:run_import",
        "repair": "transfers:run_repair",
        "backup": "transfers:backup",
    },
    _UNLISTED: {name: f"events:{name.replace('-', '_')}" for name in (*HOOKS, "mcp")},
}
_COMMANDS = {name: place for section in SECTIONS.values() for name, place in section.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = pkgutil.resolve_name(f"{__name__}.{_COMMANDS[cmd_name]}")
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            message = f"No such command {args[0]!r}."
            if close := difflib.get_close_matches(args[0], list(_COMMANDS), n=1):
                message += f" Did you mean {close[0]}?"
            ctx.fail(message)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            if title != _UNLISTED:
                with formatter.section(title):
                    formatter.write_dl([(f"{name:<9}", self._line(ctx, name)) for name in names if name not in FOLDED])

    def _line(self, ctx: click.Context, name: str) -> str:
        command = self.get_command(ctx, name)
        line = command.get_short_help_str(limit=64) if command else ""
        if neighbours := [other for other, listed in FOLDED.items() if listed == name]:
            line += f" Also: {', '.join(neighbours)}."
        return line


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="engram-hooks %(version)s")
@click.pass_context
def cli(context: click.Context) -> None:
    """Continuity for coding agents: no session starts blind, however the last one ended."""
    if context.invoked_subcommand is None:
        excuse_missing_event()
        click.echo(context.get_help())


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        colour = False if os.environ.get("NO_COLOR") else None
        sys.exit(cli.main(prog_name="engram-hook", standalone_mode=False, color=colour))
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "engram-hook"
        problem = " ".join(error.format_message().split())
        if not problem.endswith((".", "?")):
            problem += "."
        message = f"{problem} See `{path} --help`."
    except (click.ClickException, EngramError) as error:
        message = str(error)
    except click.Abort:
        message = "Cancelled."
    except OSError as error:
        message = str(error)
        if error.filename:
            message = f"{error.filename}: {error.strerror}. Check the path."
    click.echo(f"engram-hook: {printable(message)}", err=True)
    sys.exit(1)  # never click's 2, which from a miswired hook would block the prompt
