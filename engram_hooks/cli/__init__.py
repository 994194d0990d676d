"""The door for people: click commands, a file each. Errors are caught here, once."""

import importlib
import io
import os
import sys

import click

from engram_hooks import __version__
from engram_hooks.errors import EngramError
from engram_hooks.names import HOOKS
from engram_hooks.protocol.text import printable

SECTIONS = {
    "Start here": ("install", "demo", "context", "doctor"),
    "Look inside": ("search", "show", "sessions", "view", "stats", "log"),
    "Write and correct": ("save", "summary", "delete", "restore", "promote", "forget", "prune"),
    "Projects and settings": ("projects", "off", "on", "config", "uninstall"),
    "Move and mend": ("backfill", "export", "import", "backup", "repair"),
    "Run by Claude Code": (*HOOKS, "mcp"),
}
_SHARED_MODULES = {"uninstall": "install", "off": "switch", "on": "switch", "restore": "delete", "import": "import_"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in SECTIONS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = "events" if cmd_name in SECTIONS["Run by Claude Code"] else _SHARED_MODULES.get(cmd_name, cmd_name)
        members = vars(importlib.import_module(f"engram_hooks.cli.{module}")).values()
        candidates = (c for member in members for c in (member if isinstance(member, list) else [member]))
        return next(c for c in candidates if isinstance(c, click.Command) and c.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.list_commands(ctx) and not args[0].startswith("-") and not ctx.resilient_parsing:
            import difflib

            from engram_hooks.cli.events import excuse_unknown_event

            excuse_unknown_event(args[0])
            close = difflib.get_close_matches(args[0], self.list_commands(ctx), 1)
            ctx.fail(f"No such command {args[0]!r}." + (f" Did you mean {close[0]}?" if close else ""))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(f"{command.name:<13}", command.get_short_help_str(64)) for command in commands])


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="engram-hooks %(version)s")
@click.pass_context
def cli(context: click.Context) -> None:
    """Continuity for Claude Code: no session starts blind, however the last one ended."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        sys.exit(
            cli.main(
                prog_name="engram-hook", standalone_mode=False, color=False if os.environ.get("NO_COLOR") else None
            )
        )
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "engram-hook"
        problem = " ".join(error.format_message().split())
        message = f"{problem}{'' if problem.endswith(('.', '?')) else '.'} See `{path} --help`."
    except (click.ClickException, EngramError) as error:
        message = str(error)
    except click.Abort:
        message = "Cancelled."
    except OSError as error:
        message = f"{error.filename}: {error.strerror}. Check the path." if error.filename else str(error)
    click.echo(f"engram-hook: {printable(message)}", err=True)
    sys.exit(1)  # never click's 2, which from a miswired hook would block the prompt
