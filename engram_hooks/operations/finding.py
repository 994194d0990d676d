"""Searching, and suggesting a topic key."""

from engram_hooks.project.resolver import Workspace
from engram_hooks.protocol import handoffs, notes, sections, terms
from engram_hooks.search import ranking, snippets
from engram_hooks.store import index, matches, projects
from engram_hooks.store.memories import Memory
from engram_hooks.values import Value


class Hit(Value):
    """One search result."""

    memory: Memory
    snippet: str  # the passage that matched
    project: str  # its name


def search(
    workspace: Workspace, query: str, type: str | None, scope: str | None, all_projects: bool, limit: int
) -> list[Hit]:
    db, asked = workspace.db, terms.analyse(query)
    index.refresh(db)
    where = matches.within(None if all_projects else workspace.project.id, scope, type)
    hits = []
    for memory in ranking.find(db, query, asked, where, limit):
        text = "" if memory.promoted_to else handoffs.plain_text(memory.kind, memory.content, memory.sections)
        project = projects.get(db, memory.project_id)
        hits.append(Hit(memory=memory, snippet=snippets.around(text, asked), project=project.name))
    return hits


def suggest_topic_key(workspace: Workspace, title: str, content: str, type: str | None) -> tuple[str, Memory | None]:
    db = workspace.db
    content = db.clean(content)
    title = db.clean(title).strip() or notes.parts(content).get("What") or content
    where = matches.within(workspace.project.id, type=type)
    known = ranking.resembling(db, title, sections.without_labels(content), where, keyed=True)
    if known and known.topic_key:
        return known.topic_key, known
    return notes.suggest_key(type or notes.DEFAULT_TYPE, title), None
