"""Searching by words and by date, and suggesting a topic key."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from engram_hooks.journal import catch_up, record_text
from engram_hooks.project import resolver
from engram_hooks.project.resolver import Workspace
from engram_hooks.search import ranking
from engram_hooks.search.ranking import Found
from engram_hooks.store import index, matches, memories, projects, rules
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Importance
from engram_hooks.text import note_format, sections, terms
from engram_hooks.text.periods import Period
from engram_hooks.text.strings import one_line, printable
from engram_hooks.text.terms import Terms
from engram_hooks.work import outcomes

_LONGEST_GIST = 200


class Hit(NamedTuple):
    """One search result."""

    memory: Memory
    snippet: str  # the passage that matched. With no query, a few lines on what the session did
    project: str  # its name
    turn: int | None = None  # of an automatic record: the number of the turn that matched
    at: float = 0.0  # in a search by date: when, within that time


class Wanted(NamedTuple):
    type: str | None
    scope: str | None
    all_projects: bool
    limit: int

    def admits(self, memory: Memory) -> bool:
        """By its type and scope."""
        return self.type in (None, "", memory.type) and self.scope in (None, "", memory.scope)


def search(workspace: Workspace, query: str, period: Period | None, wanted: Wanted) -> list[Hit]:
    db, asked = workspace.db, terms.analyse(query)
    project_id = None if wanted.all_projects else workspace.project.id
    where = matches.within(db, project_id, wanted.scope, wanted.type)
    if wanted.all_projects:
        where = matches.without_projects(where, _hidden(workspace))
    if workspace.session:  # so that its last stored turn is its current one
        catch_up.read_if_grown(db, workspace.session, seconds=1)
    index.refresh(db)
    rows = ranking.Rows(where=where, among=matches.rows_in(db, period, project_id) if period else None)
    asker, hits = workspace.caller.session_id, []
    keyed = {} if period else {note.id: Found(memory=note, turn=None) for note in _with_key(workspace, query, wanted)}
    ranked = ranking.find(db, query, asked, rows, wanted.limit, asker=asker, by_session=not wanted.type)
    for found in [*keyed.values(), *(each for each in ranked if each.memory.id not in keyed)][: wanted.limit]:
        at = 0.0
        if period:
            at = found.turn.at if found.turn else matches.saved_at(found.memory)
        hit = _hit(db, found.memory, _snippet(db, found, asked), at)
        hits.append(hit._replace(turn=found.turn.number) if found.turn else hit)
    return hits


def _with_key(workspace: Workspace, query: str, wanted: Wanted) -> list[Memory]:
    """The notes whose topic key is the whole query, this project's first. Skills written for Engram fetch by key."""
    found = memories.with_key_in_any_project(workspace.db, " ".join(printable(query).lower().split()))
    found = list(filter(wanted.admits, found))
    own = [note for note in found if note.project_id == workspace.project.id]
    others = [note for note in found if note.project_id != workspace.project.id]
    hidden = resolver.hidden(workspace, {note.project_id for note in others if note.scope != "personal"})
    return own + [
        note for note in others if note.scope == "personal" or (wanted.all_projects and note.project_id not in hidden)
    ]


def by_date_alone(workspace: Workspace, period: Period, wanted: Wanted) -> list[Hit]:
    """Sessions, unless a type or the personal scope asks for what was saved."""
    db, hidden = workspace.db, _hidden(workspace)
    project_id = None if wanted.all_projects else workspace.project.id
    if wanted.all_projects:
        catch_up.everywhere(db)
    else:
        catch_up.before_open_work(db, workspace.project.id)
    if wanted.type in (None, "", "automatic") and wanted.scope != "personal":
        hits = _sessions_in(workspace, period, project_id)
    else:
        chosen = filter(wanted.admits, matches.saved_in(db, period, project_id))
        hits = (
            _hit(db, each, one_line(note_format.gist("", each.content), _LONGEST_GIST), matches.saved_at(each))
            for each in chosen
        )
    return list(islice((hit for hit in hits if hit.memory.project_id not in hidden), wanted.limit))


def _sessions_in(workspace: Workspace, period: Period, project_id: int | None) -> Iterator[Hit]:
    """The asker's own session counts once it has done more than ask."""
    db, asker = workspace.db, workspace.session
    for id in matches.sessions_in(db, period, project_id):
        is_only_asking = asker is not None and id == asker.id and asker.importance is not Importance.WORK
        if not is_only_asking and (outcome := outcomes.of_session(db, id, period)):
            yield _hit(db, outcome.memory, "\n".join(outcomes.lines(outcome)), outcome.at)


def _hit(db: Database, memory: Memory, snippet: str, at: float = 0.0) -> Hit:
    project = projects.get(db, memory.project_id).name
    return Hit(memory=record_text.with_content(db, memory), snippet=snippet, project=project, at=at)


def _hidden(workspace: Workspace) -> set[int]:
    return resolver.hidden(workspace, [each.id for each in projects.every(workspace.db)])


def latest(workspace: Workspace, type: str | None, all_projects: bool, limit: int) -> list[Memory]:
    db = workspace.db
    if all_projects:
        every = {project.id for project in projects.every(db)}
        ids = list(every - resolver.hidden(workspace, every))
    else:
        catch_up.before_open_work(db, workspace.project.id)  # a record may be behind
        ids = [workspace.project.id]
    return [record_text.with_content(db, each) for each in memories.listed(db, ids, type, limit)]


def _snippet(db: Database, found: Found, asked: Terms) -> str:
    memory, turn = found.memory, found.turn
    if memory.promoted_to:
        return ""
    if turn is None:
        return ranking.snippet(index.text_of_memory(db, memory._asdict()), asked)
    outcome = f"{turn.answer}\n{index.besides_the_exchange(db, memory.id, turn)}"
    exchange = filter(None, [ranking.snippet(turn.request, asked), ranking.snippet(outcome, asked)])
    return f"Turn {turn.number}: {' -> '.join(exchange)}"


def suggest_topic_key(workspace: Workspace, title: str, content: str, type: str | None) -> tuple[str, Memory | None]:
    db = workspace.db
    content = db.clean(content)
    title = db.clean(title).strip() or note_format.parts(content).get("What") or content
    where = matches.within(db, workspace.project.id, type=type)
    known = ranking.resembling(db, title, sections.without_labels(content), where, keyed=True)
    if known and known.topic_key:
        return known.topic_key, known
    return note_format.suggest_key(type or note_format.DEFAULT_TYPE, title), None


def rules_in_force(workspace: Workspace) -> list[Memory]:
    catch_up.before_open_work(workspace.db, workspace.project.id)  # a rewind may have withdrawn one
    return rules.in_force(workspace.db, workspace.project.id)
