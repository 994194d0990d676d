import os
import sys

import click

from engram_hooks import config
from engram_hooks.api import Memory, Store
from engram_hooks.cli import terminal
from engram_hooks.cli.save import report
from engram_hooks.errors import EngramError, InvalidInput
from engram_hooks.files import decode, private_folder, remove, write_atomically
from engram_hooks.operations import corrections
from engram_hooks.privacy.redaction import redact
from engram_hooks.store.folder import draft_path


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
