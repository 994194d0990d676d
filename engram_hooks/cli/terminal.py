"""What the commands share: options, and ways of printing."""

import json
import os
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import click

from engram_hooks import hosts
from engram_hooks.briefing import memory_lines
from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json, decode
from engram_hooks.hosts.setup.reports import Folders
from engram_hooks.project import git
from engram_hooks.store.database import now
from engram_hooks.store.memories import Memory
from engram_hooks.text import limits, note_format
from engram_hooks.text.strings import age, day_and_time, fold, iso, printable, shorten

_DESCRIBED = (
    "id", "uid", "kind", "type", "scope", "topic_key", "title", "content", "revision", "session_id", "promoted_to",
)  # fmt: skip
_NARROWEST_COLUMN = 20
_YES = ("y", "yes", "s", "si")


def memory_id(text: str) -> int:
    if not text.lstrip("#").isdecimal():
        raise ValueError("it must be a memory's number, such as 12.")
    return int(text.lstrip("#"))


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
project_option = click.option("--project", metavar="NAME", help="Use this project, not the current folder's.")
all_option = click.option("--all", "everywhere", is_flag=True, help="Cover every project.")
since_option = click.option("--since", metavar="WHEN", help="From this day (2026-12-28, yesterday) or age (3d, 2w) on.")
until_option = click.option("--until", metavar="WHEN", help="Up to and including this day, or up to this age.")
yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")


def _type_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in (*note_format.TYPES, *note_format.OTHER_KINDS) if name.startswith(typed)]


type_option = click.option(
    "--type",
    help="A note's type, or instruction (a typed rule), summary, compaction or automatic.",
    shell_complete=_type_names,
)


def examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(
        f"  {line}" if "engram-hook" in line else f"  engram-hook {line}" for line in lines
    )


def an_agent_may_answer() -> bool:
    """Whether a yes here could be a model's."""
    return any(hosts.get(name).may_answer_for_the_person(sys.stdin.isatty()) for name in hosts.TITLES)


def confirm(question: str, yes: bool) -> None:
    if not (yes or asks(question)):
        raise click.ClickException("Nothing was changed.")


def asks(question: str) -> bool:
    try:
        agreed = click.prompt(f"{question} [y/N]", default="n", show_default=False, value_proc=_is_yes)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        click.echo()
        raise click.ClickException("Cancelled, since there is no terminal in which to answer.") from None
    return bool(agreed)


def _is_yes(answer: str) -> bool:
    word = fold(printable(answer)).strip()
    if word not in (*_YES, "n", "no", ""):
        raise click.UsageError("answer y or n.")
    return word in _YES


def check_output(path: str) -> None:
    """Refuse to write over a database: `export engram.db` is an easy slip for `import`."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if file.read(len(b"SQLite")) == b"SQLite":
                raise InvalidInput(f"{path} is a database, and was left as it is. Choose another name.")


def program() -> str:
    """How the user can run this command from any folder."""
    beside = shutil.which("engram-hook", path=os.path.dirname(sys.executable))
    if beside and not shutil.which("engram-hook"):
        return shlex.quote(beside)
    return "engram-hook"


def given_text(text: str | None) -> str:
    """The argument, or standard input when it is `-`, or missing and piped."""
    if text == "-" or (text is None and not sys.stdin.isatty()):
        return decode(sys.stdin.buffer.read(limits.MESSAGE_BYTES), "Standard input")
    return text or ""


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def described(memory: Memory) -> Json:
    times = {name: iso(getattr(memory, name)) for name in ("created_at", "updated_at", "deleted_at")}
    return {name: getattr(memory, name) for name in _DESCRIBED} | times


def warn(text: str) -> None:
    click.secho(f"Warning: {text}", fg="yellow", err=True)


def dim(text: str) -> str:
    return click.style(text, dim=True)


def heading(memory: Memory, project: str = "", at: float = 0) -> str:
    facts = [memory_lines.label(memory), project, day_and_time(at) if at else age(now() - memory.updated_at)]
    if memory.deleted_at:
        facts.append("deleted")
    id, title = click.style(f"#{memory.id}", fg="yellow"), click.style(printable(memory.title), bold=True)
    return f"{id} {title}  {dim(', '.join(filter(None, facts)))}"


def table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Aligned columns. In a terminal the last is cut to fit; in a pipe nothing is."""
    cells = [[printable(str(cell)) for cell in row] for row in [[header.upper() for header in headers], *rows]]
    widths = [max(len(row[column]) for row in cells) for column in range(len(headers) - 1)]
    if sys.stdout.isatty():
        room = max(_NARROWEST_COLUMN, shutil.get_terminal_size().columns - sum(widths) - 2 * len(widths))
        cells = [[*row[:-1], shorten(row[-1], room)] for row in cells]
    header, *lines = ("  ".join([*map(str.ljust, row, widths), row[-1]]).rstrip() for row in cells)
    click.echo("\n".join([dim(header), *lines]))


def tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in counts.most_common())


@contextmanager
def progress(total: int, label: str) -> Iterator[Callable[[int], None]]:
    bar = click.progressbar(
        length=total, label=label, file=sys.stderr, show_pos=True, update_min_steps=total // 200 + 1
    )
    with bar:
        yield bar.update


def folders() -> Folders:
    return Folders(current=os.getcwd(), repository=git.main_root(git.discover(".")))
