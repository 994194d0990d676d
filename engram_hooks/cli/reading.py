"""The commands that show what is remembered."""

import click

from engram_hooks import config
from engram_hooks.briefing import memory_lines
from engram_hooks.cli import terminal
from engram_hooks.files import Json
from engram_hooks.journal import record_text
from engram_hooks.library import context, lookup, meaning_setup, projects
from engram_hooks.library.api import Memory, Store
from engram_hooks.project import drift
from engram_hooks.search import meaning
from engram_hooks.store.database import now
from engram_hooks.text import limits, note_format, periods
from engram_hooks.text.strings import age, iso, printable, units


@click.command("context", epilog=terminal.examples("context", "engram-hook context --json | jq .size"))
@terminal.json_option
def show_context(as_json: bool) -> None:
    """Show exactly what the next session here would be told."""
    project, brief = context.next_briefing()
    size, budget = units(brief.text), config.load().briefing_budget
    if as_json:
        terminal.print_json(
            {"project": project, "text": brief.text, "size": size, "budget": budget, "dropped": brief.dropped}
        )
    else:
        click.echo(brief.text)
        click.echo(terminal.dim(f"{size:,} of {budget:,} characters"), err=True)


@click.command(
    "search",
    epilog=terminal.examples(
        "search how did we fix the token rotation", "search --all --type bugfix timeout", "search --since 1w"
    ),
)
@click.argument("query", nargs=-1)
@terminal.type_option
@click.option("--scope", type=click.Choice(note_format.SCOPES), help="Only this scope.")
@click.option("-n", "--limit", type=int, help="The most results to show: 10, or 100 with no QUERY.")
@terminal.since_option
@terminal.until_option
@terminal.all_option
@terminal.project_option
@terminal.json_option
def run_search(
    query: tuple[str, ...],
    type: str | None,
    scope: str | None,
    limit: int | None,
    since: str | None,
    until: str | None,
    everywhere: bool,
    project: str | None,
    as_json: bool,
) -> None:
    """Search notes and past sessions.

    With --since or --until and no QUERY, it lists the sessions of that time, with their outcomes and commits.
    """
    if not (query or since or until):
        raise click.UsageError("Give a QUERY, or --since or --until.")
    if limit is None:
        limit = 10 if query else limits.RESULTS
    hits = Store(project=project).search(
        " ".join(query), type=type, scope=scope, all_projects=everywhere, limit=limit, since=since, until=until
    )
    if (fault := meaning.untold_fault()) and meaning_setup.is_news(fault):
        terminal.warn(fault)
    if as_json:
        terminal.print_json(
            [
                terminal.described(hit.memory) | {"snippet": hit.snippet, "project": hit.project, "turn": hit.turn}
                for hit in hits
            ]
        )
        return
    for hit in hits:
        click.echo(terminal.heading(hit.memory, hit.project if everywhere else "", hit.at))
        if hit.memory.promoted_to:
            click.echo(f"   Moved to {hit.memory.promoted_to}")
        else:
            click.echo("\n".join(f"   {line}" for line in hit.snippet.split("\n")))
    if not hits:
        wider = "" if everywhere else ", or --all for every project"
        other = "other words" if query and not (since or until) else "other dates"
        click.echo(f"No memories match. Try {other}{wider}.", err=True)


@click.command("list", epilog=terminal.examples("list", "list --type decision", "list --type instruction --json"))
@terminal.type_option
@click.option(
    "-n", "--limit", default=50, type=click.IntRange(min=1, max=10**6), show_default=True, help="The most to list."
)
@terminal.all_option
@terminal.project_option
@terminal.json_option
def list_memories(type: str | None, limit: int, everywhere: bool, project: str | None, as_json: bool) -> None:
    """List the rules in force, and then the notes, newest first."""
    store, names = Store(project=project), projects.names()
    found = store.latest(type=type, all_projects=everywhere, limit=limit + 1)
    if as_json:
        terminal.print_json([terminal.described(each) | {"project": names[each.project_id]} for each in found[:limit]])
        return
    rules = [] if type or everywhere else store.rules()
    if rules:
        click.echo("Rules (`engram-hook done ID` withdraws one):")
        click.echo("\n".join(map(terminal.heading, rules)))
    others = [memory for memory in found[:limit] if memory not in rules]
    if rules and others:
        click.echo("\nNotes:")
    for memory in others:
        moved = terminal.dim(f", moved to {memory.promoted_to}") if memory.promoted_to else ""
        click.echo(terminal.heading(memory, names[memory.project_id] if everywhere else "") + moved)
    if len(found) > limit:
        click.echo("There are more. --limit lists them.", err=True)
    elif not found:
        click.echo("Nothing to list. `engram-hook sessions` lists past sessions.", err=True)


@click.command(epilog=terminal.examples("show 12", "show 12 --history", "show 3f2a91c0"))
@click.argument("id")
@click.option("--history", is_flag=True, help="Show its earlier texts too.")
@terminal.json_option
def show(id: str, history: bool, as_json: bool) -> None:
    """Show a memory or a session whole.

    ID is a memory's number, or a session's id as `sessions` prints it. It also says what has changed since,
    and gives the command that resumes the session, while its transcript exists.
    """
    store, session = Store(), lookup.session_named(id)
    if session is None:
        memory = store.get(terminal.memory_id(id), deleted=True)
        if as_json:
            terminal.print_json(_described(store, memory))
        else:
            _print(store, memory, history)
            _print_how_to_resume(store, [memory])
    elif as_json:
        terminal.print_json({"session": session.id, "memories": [_described(store, each) for each in session.handoff]})
    else:
        click.echo(terminal.dim(printable(session.heading)))
        for memory in session.handoff:
            click.echo()
            _print(store, memory, history)
        _print_how_to_resume(store, session.handoff)


def _print_how_to_resume(store: Store, handoff: list[Memory]) -> None:
    if handoff and (command := store.resume_command(handoff[0].id)):
        click.echo(f"\n{terminal.dim('To resume this session:')} {printable(command)}")


def _described(store: Store, memory: Memory) -> Json:
    revisions = [
        {"revision": old.revision, "updated_at": iso(old.updated_at), "title": old.title, "content": old.content}
        for old in store.history(memory.id)
    ]
    turns = [turn._asdict() | {"at": iso(turn.at)} for turn in store.turns(memory.id)]
    more: Json = {"drift": store.drift(memory.id), "history": revisions, "turns": turns}
    more["resume"] = store.resume_command(memory.id) or None
    return terminal.described(memory) | more | {"carried_over": store.carried_over(memory.id)}


def _print(store: Store, memory: Memory, with_history: bool) -> None:
    id, earlier = memory.id, store.history(memory.id)
    click.echo(terminal.heading(memory))
    remarks = []
    if memory.topic_key:
        remarks.append(f"Key: {memory.topic_key}")
    if memory.promoted_to:
        remarks.append(f"Moved to {memory.promoted_to}, which outranks the text below.")
    remarks += filter(None, [store.moved_on(id), store.came_after(id)])
    if earlier and not with_history:
        remarks.append(f"Revision {memory.revision}; --history shows the earlier ones.")
    for remark in remarks:
        click.echo(terminal.dim(remark))
    click.echo("\n" + printable(drift.mark(memory.content, store.drift(id))))
    if carried := memory_lines.carried_over(store.carried_over(id)):
        click.echo("\n" + printable(carried))
    for turn in store.turns(id):
        click.echo("\n" + printable(record_text.whole_turn(turn)))
    if with_history:
        for old in earlier:
            click.echo(terminal.dim(f"\nRevision {old.revision}, {age(now() - old.updated_at)}: {old.title}"))
            click.echo(printable(old.content))


@click.command("sessions", epilog=terminal.examples("sessions", "sessions --all -n 50", "sessions --since 2026-12-28"))
@click.option(
    "-n", "--limit", default=20, type=click.IntRange(min=1, max=10**6), show_default=True, help="The most to list."
)
@terminal.since_option
@terminal.until_option
@terminal.all_option
@terminal.project_option
@terminal.json_option
def list_sessions(
    limit: int, since: str | None, until: str | None, everywhere: bool, project: str | None, as_json: bool
) -> None:
    """List recent sessions and what each left behind."""
    period = periods.between(since, until, now())
    rows = lookup.recent_sessions(project, everywhere=everywhere, limit=limit, period=period)
    if as_json:
        terminal.print_json(rows)
    elif rows:
        columns = ["id", "project", "host", "age", "branch", "ending", "memories", "title"]
        if not everywhere:
            columns.remove("project")
        shown = [r | {"id": r["short_id"], "memories": " ".join(f"#{id}" for id in r["memories"])} for r in rows]
        terminal.table(columns, [[row[column] for column in columns] for row in shown])
        if period and len(rows) == limit:
            click.echo(f"These are the latest {limit} of that time. -n lists more.", err=True)
    elif period:
        click.echo("No session was active in that time.", err=True)
    else:
        click.echo("No sessions yet. `engram-hook backfill` reads the sessions that you have already had.", err=True)
