"""Searching, and suggesting a topic key."""

from engram_hooks.journal import backlog, record_text
from engram_hooks.operations import open_threads
from engram_hooks.project import resolver
from engram_hooks.project.resolver import Workspace
from engram_hooks.protocol import notes, sections, terms
from engram_hooks.protocol.terms import Terms
from engram_hooks.search import ranking, snippets
from engram_hooks.search.ranking import Found
from engram_hooks.store import index, matches, memories, projects, rules, searched_text
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.values import Value


class Hit(Value):
    """One search result."""

    memory: Memory
    snippet: str  # the passage that matched
    project: str  # its name
    turn: int | None = None  # of an automatic record: the number of the turn that matched


def search(
    workspace: Workspace, query: str, type: str | None, scope: str | None, all_projects: bool, limit: int
) -> list[Hit]:
    db, asked = workspace.db, terms.analyse(query)
    where = matches.within(db, None if all_projects else workspace.project.id, scope, type)
    if all_projects:
        where = matches.without_projects(where, resolver.hidden(workspace, [each.id for each in projects.every(db)]))
    if workspace.session:  # so that its last stored turn is its current one
        backlog.read_if_grown(db, workspace.session, seconds=1)
    index.refresh(db)
    hits = []
    for found in ranking.find(db, query, asked, where, limit, asker=workspace.caller.session_id, by_session=not type):
        project = projects.get(db, found.memory.project_id).name
        turn = found.turn.number if found.turn else None
        memory = record_text.with_content(db, found.memory)
        hits.append(Hit(memory=memory, snippet=_snippet(db, found, asked), project=project, turn=turn))
    return hits


def latest(workspace: Workspace, type: str | None, all_projects: bool, limit: int) -> list[Memory]:
    db = workspace.db
    if all_projects:
        every = {project.id for project in projects.every(db)}
        ids = list(every - resolver.hidden(workspace, every))
    else:
        open_threads.catch_up(db, workspace.project.id)  # a record may be behind
        ids = [workspace.project.id]
    return [record_text.with_content(db, each) for each in memories.listed(db, ids, type, limit)]


def _snippet(db: Database, found: Found, asked: Terms) -> str:
    memory, turn = found.memory, found.turn
    if memory.promoted_to:
        return ""
    if turn is None:
        return snippets.around(searched_text.of_memory(db, vars(memory)), asked)
    outcome = f"{turn.answer}\n{searched_text.besides_the_exchange(db, memory.id, turn)}"
    exchange = filter(None, [snippets.around(turn.request, asked), snippets.around(outcome, asked)])
    return f"Turn {turn.number}: {' -> '.join(exchange)}"


def suggest_topic_key(workspace: Workspace, title: str, content: str, type: str | None) -> tuple[str, Memory | None]:
    db = workspace.db
    content = db.clean(content)
    title = db.clean(title).strip() or notes.parts(content).get("What") or content
    where = matches.within(db, workspace.project.id, type=type)
    known = ranking.resembling(db, title, sections.without_labels(content), where, keyed=True)
    if known and known.topic_key:
        return known.topic_key, known
    return notes.suggest_key(type or notes.DEFAULT_TYPE, title), None


def rules_in_force(workspace: Workspace) -> list[Memory]:
    open_threads.catch_up(workspace.db, workspace.project.id)  # a rewind may have withdrawn one
    return rules.in_force(workspace.db, workspace.project.id)
