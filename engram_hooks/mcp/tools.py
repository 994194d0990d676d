"""The tools: each calls the library and words the result."""

import os
import time

from engram_hooks import config, hosts, log, names
from engram_hooks.api import Saved, Store
from engram_hooks.briefing import entries
from engram_hooks.errors import EngramError, InvalidInput, MemoryOff
from engram_hooks.mcp.arguments import checked
from engram_hooks.privacy.redaction import MARK
from engram_hooks.project import drift
from engram_hooks.protocol.text import age, inert, printable
from engram_hooks.store import sessions
from engram_hooks.store.database import connect, new_uid
from engram_hooks.values import Json

_OWN_SESSION = f"mcp-{new_uid()[:12]}"  # for a client that has no hooks


def call(tool: Json, given: object) -> tuple[str, bool]:
    """The reply, and whether it is an error."""
    started = time.monotonic()
    failure = "Memory is unavailable." if tool["annotations"].get("readOnlyHint") else "Not saved."
    patterns: list[str] = []
    try:
        settings = config.load()
        patterns += settings.redact_patterns
        if settings.disable:
            raise MemoryOff("Memory is turned off in the user's settings.")
        try:
            return _run(tool, checked(tool, given)), False
        except InvalidInput as error:
            if tool["name"] == names.SUMMARY_TOOL:
                _note_arrival(settings, given)
            return names.REFUSAL + inert(str(error)), True
    except MemoryOff as reason:
        return f"{failure} {inert(str(reason))} Carry on without it.", True
    except Exception as fault:
        entry, spent = log.describe(fault, patterns), round((time.monotonic() - started) * 1000)
        log.append(config.data_home(), event=tool["name"], outcome="fault", ms=spent, **entry)
        remedy = "" if isinstance(fault, EngramError) else " The user can run `engram-hook doctor`."
        return printable(f"{failure} {entry['error']}{remedy}"), True


def _run(tool: Json, arguments: Json) -> str:
    session_id = _session_id(arguments.pop("session_id", None))
    if arguments.pop("agent_id", None) and tool["name"] == names.SUMMARY_TOOL:
        raise InvalidInput("Only the main agent sets the session's summary. Report to it, or use mem_save.")
    store = Store(
        hosts.get().project_folder() or os.getcwd(), project=arguments.pop("project", None), session_id=session_id
    )
    return str(_HANDLERS[tool["name"]](store, **arguments))


def _session_id(stamp: object) -> str:
    return stamp if stamp and isinstance(stamp, str) else hosts.get().spawning_session() or _OWN_SESSION


def _note_arrival(settings: config.Config, given: object) -> None:
    """A refused summary still shows that the tool works, so Stop may go on asking for one."""
    with connect(settings) as db:
        id = printable(_session_id(given.get("session_id") if isinstance(given, dict) else None))
        if session := sessions.find(db, id):
            sessions.update(db, session, tool_down=0)


def _saved(saved: Saved) -> str:
    memory = saved.memory
    key = f", key {memory.topic_key}" if memory.topic_key else ""
    revision = f", revision {memory.revision}" if memory.revision > 1 else ""
    outcome = "was already saved" if saved.outcome == "unchanged" else saved.outcome
    reply = f"#{memory.id} " + inert(f"{outcome} ({entries.label(memory)}{key}{revision}).")
    if MARK in memory.content:
        reply += f" Secrets and <private> text became {MARK}; an unclosed <private> takes all that follows."
    if saved.missing:
        reply += f' It is incomplete: call again with all of it, adding {", ".join(saved.missing)} ("None" counts).'
    if similar := saved.similar:
        key = f"key {similar.topic_key}" if similar.topic_key else "no key"
        reply += inert(
            f'\nIt resembles #{similar.id}, "{similar.title}" ({key}). If they are one topic, update that one.'
        )
    return reply


def _save(store: Store, **arguments: str) -> str:
    return _saved(store.save(**arguments))


def _summarise(store: Store, **arguments: str) -> str:
    return _saved(store.summarise(**arguments))


def _update(store: Store, id: int, **changes: str) -> str:
    return _saved(store.update(id, **changes))


def _search(
    store: Store, query: str, type: str = "", scope: str = "", all_projects: bool = False, limit: int = 10
) -> str:
    hits = store.search(query, type=type, scope=scope, all_projects=all_projects, limit=limit)
    if not hits:
        wider = " without type or scope," if type or scope else "" if all_projects else " all_projects,"
        return f"No memories match. Try other words,{wider} or mem_context for recent work."
    lines = []
    for hit in hits:
        lines.append(entries.line(hit.memory, project=hit.project if all_projects else ""))
        lines += [inert(f"  {hit.snippet}")] * bool(hit.snippet)
    return "\n".join(lines)


def _context(store: Store, scope: str = "") -> str:
    return store.context(scope=scope)


def _get(store: Store, id: int, include_history: bool = False) -> str:
    memory = store.get(id)
    lines = [entries.line(memory, 500)]
    if memory.topic_key:
        lines.append(inert(f"Key: {memory.topic_key}"))
    if include_history or not memory.promoted_to:
        lines += filter(None, [inert(store.moved_on(id)), inert(drift.mark(memory.content, store.drift(id)))])
    for old in store.history(id) if include_history else ():
        lines.append(
            inert(f"\nRevision {old.revision}, {age(time.time() - old.updated_at)}: {old.title}\n{old.content}")
        )
    return "\n".join(lines)


def _delete(store: Store, id: int, hard_delete: bool = False) -> str:
    store.delete(id, hard=hard_delete)
    return f"#{id} erased for good." if hard_delete else f"#{id} deleted. `engram-hook restore {id}` brings it back."


def _timeline(store: Store, observation_id: int, before: int = 5, after: int = 5) -> str:
    found = store.timeline(observation_id, before=before, after=after)
    return "\n".join(entries.line(memory) + " <- this one" * (memory.id == observation_id) for memory in found)


def _suggest(store: Store, **arguments: str) -> str:
    key, known = store.suggest_topic_key(**arguments)
    use = (
        f'\nIn use by #{known.id}, "{known.title}". Saving a {known.type} under it updates that note.' if known else ""
    )
    return inert(key + use)


_HANDLERS: Json = {
    "mem_save": _save,
    "mem_search": _search,
    "mem_context": _context,
    "mem_get_observation": _get,
    "mem_session_summary": _summarise,
    "mem_suggest_topic_key": _suggest,
    "mem_update": _update,
    "mem_delete": _delete,
    "mem_timeline": _timeline,
}
