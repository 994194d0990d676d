"""The tools: each calls the library and words the result."""

import json
import os
import shlex
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from engram_hooks import config, hosts, installation, log, names
from engram_hooks.briefing import memory_lines
from engram_hooks.errors import EngramError, InvalidInput, MemoryOff, NameOfTheRemote, UnknownProject
from engram_hooks.files import Json
from engram_hooks.journal import record_text
from engram_hooks.library import lookup, promotion, summaries, threads
from engram_hooks.library.api import Proposal, Saved, Store, Thread, Turn
from engram_hooks.mcp.arguments import checked, left_out, only_reads, usable
from engram_hooks.mcp.definitions import RECONNECT, Answer
from engram_hooks.privacy.redaction import MARK
from engram_hooks.project import drift, git
from engram_hooks.search import meaning
from engram_hooks.store.database import new_uid
from engram_hooks.text import limits, summary_format
from engram_hooks.text.strings import age, escaped, iso, one_line, printable

_ROOM_FOR_TURNS = 30_000  # characters in one reply
_LONGEST_QUOTED, _LONGEST_STEP = 300, 120
_MOST_NAMED = 8
_HITS, _SESSIONS_LISTED = 10, 30
_OTHER_RULES = "These rules are in force too. If the new one replaces any, withdraw that with mem_done:"
_IN_THE_DOCS = (
    "These lines of the project's docs may be on its subject, and the docs outrank memory. If they already say it, "
    "drop it (mem_done for a rule, mem_delete for a note). If they say otherwise, tell the user:"
)
_ABOUT_THE_CALL = ("project", "session_id", "agent_id", "effect", "end_turn")
_OWN_SESSION = f"mcp-{new_uid()[:12]}"  # for a client that has no hooks

Ask = Callable[[Json], Answer]  # given the parameters of an elicitation

SHOWN_FIRST = "Nothing is written yet. The text is long, so the user was shown it first. Repeat the call to ask them."


@dataclass
class Reply:
    text: str
    is_error: bool = False
    may_end_turn: bool = False  # the model has asked for that, and the text holds nothing that it must act on


@git.time_limit(git.IN_THE_BACKGROUND)
def call(tool: Json, given: object, ask: Ask = lambda _: Answer.NONE, host: str = hosts.UNKNOWN) -> Reply:
    started = time.monotonic()
    if only_reads(tool):
        failure = "Memory is unavailable."
    else:
        failure = "Not saved."
    patterns: list[str] = []
    try:
        settings = config.load()
        patterns += settings.redact_patterns
        if settings.disable:
            raise MemoryOff("Memory is turned off in the user's settings.")
        return _answer(settings, tool, given, ask, host)
    except MemoryOff as reason:
        return Reply(text=f"{failure} {escaped(str(reason))} Carry on without it.", is_error=True)
    except Exception as fault:
        entry = log.describe(fault, patterns)
        log.append(config.data_home(), event=tool["name"], outcome="fault", ms=log.milliseconds_since(started), **entry)
        if installation.is_from_an_upgrade(fault):
            return Reply(text=f"{failure} {RECONNECT}", is_error=True)
        if isinstance(fault, EngramError):
            remedy = ""
        else:
            remedy = " The user can run `engram-hook doctor`."
        return Reply(text=printable(f"{failure} {entry['error']}{remedy}"), is_error=True)


def _answer(settings: config.Config, tool: Json, given: object, ask: Ask, host: str) -> Reply:
    remarks: list[str] = []
    try:
        arguments, remarks = usable(tool, given)
        arguments = checked(tool, arguments)
        try:
            reply = _run(tool, arguments, ask, host)
        except UnknownProject as reason:
            name = arguments.pop("project")
            if isinstance(reason, NameOfTheRemote):
                remarks.append(f"Took {one_line(name, limit=40)!r}, the remote's name, for the current project.")
            elif only_reads(tool):
                remarks.append(left_out("project", name, reason))
            else:
                raise
            reply = _run(tool, arguments, ask, host)
    except InvalidInput as error:
        if tool["name"] == names.SUMMARY_TOOL:
            summaries.summary_refused(settings, printable(_session_id(given, host)))
        reply = Reply(text=escaped(names.REFUSAL + str(error)), is_error=True)
    if tool["name"] == "mem_search" and (fault := meaning.untold_fault()):
        remarks.append(fault)
    reply.text = "\n".join([reply.text, *map(escaped, remarks)])
    return reply


def _run(tool: Json, arguments: Json, ask: Ask, host: str) -> Reply:
    store = store_for(arguments, host)
    if arguments.get("agent_id") and _sets_a_summary(store, tool["name"], arguments):
        raise InvalidInput("Only the main agent sets the session's summary. Report to it, or use mem_save.")
    own = {name: value for name, value in arguments.items() if name not in _ABOUT_THE_CALL}
    if tool["name"] == names.PROMOTE_TOOL:
        return Reply(text=SHOWN_FIRST if arguments.get("effect") else _promote(store, ask, **own))
    if tool["name"] in _CAN_END_A_TURN:
        reply = _CAN_END_A_TURN[tool["name"]](store, **own)
        reply.may_end_turn &= bool(arguments.get("end_turn")) and not arguments.get("agent_id")
        return reply
    return Reply(text=_HANDLERS[tool["name"]](store, **own))


def ending_flags(call: Json, arguments: object, host: str) -> Json:
    """What ends the turn, if the session's transcript shows that to be safe. A fault leaves the turn to go on."""
    ending = hosts.turn_ending_of(host)
    with suppress(EngramError):
        if ending and (transcript := lookup.transcript_of(_session_id(arguments, host))):
            return ending.flags(call, transcript)
    return {}


def store_for(arguments: Json, host: str = hosts.UNKNOWN) -> Store:
    folder = hosts.get(host).project_folder() or os.getcwd()
    return Store(folder, project=arguments.get("project"), session_id=_session_id(arguments, host), host=host)


def _sets_a_summary(store: Store, tool: str, arguments: Json) -> bool:
    if tool == "mem_update":
        memory = store.get(arguments["id"])
        return memory.kind == "summary" and memory.session_id == arguments.get("session_id")
    return tool == names.SUMMARY_TOOL


def _session_id(arguments: object, host: str) -> str:
    if isinstance(arguments, dict) and isinstance(stamp := arguments.get("session_id"), str) and stamp:
        return stamp
    return hosts.get(host).spawning_session() or _OWN_SESSION


def _saved(saved: Saved) -> str:
    memory = saved.memory
    facts = [memory_lines.label(memory)]
    if memory.topic_key:
        facts.append(f"key {memory.topic_key}")
    if memory.revision > 1:
        facts.append(f"revision {memory.revision}")
    if saved.outcome == "unchanged":
        outcome = "was already saved"
    else:
        outcome = saved.outcome
    reply = f"#{memory.id} " + escaped(f"{outcome} ({', '.join(facts)}).")
    if MARK in memory.content:
        reply += f" Secrets and <private> text became {MARK}; an unclosed <private> takes all that follows."
    if saved.missing:
        lacking = ", ".join(saved.missing)
        reply += f' It is incomplete: call again with {lacking}, and add {memory.id} to continues ("None" counts).'
    for problem in saved.problems:
        reply += escaped(f"\nError, though the rest is saved. {problem}")
    if saved.closed:
        reply += escaped(f"\nClosed: {'; '.join(saved.closed)}.")
    if memory.kind == "summary":
        reply += escaped("".join(f"\n{line}" for line in _of_a_summary(saved)))
    elif similar := saved.similar:
        key = f"key {similar.topic_key}" if similar.topic_key else "no key"
        reply += escaped(
            f'\nIt resembles #{similar.id}, "{similar.title}" ({key}). If it replaces that note, '
            f"call mem_delete with id {similar.id}. Next time, use mem_update or a topic_key."
        )
    if saved.docs:
        reply += escaped("\n".join(["", _IN_THE_DOCS, *saved.docs]))
    return reply + "".join(escaped(f"\nNot compared with the docs: {problem}") for problem in saved.unread_docs)


def _of_a_summary(saved: Saved) -> list[str]:
    lines = []
    if saved.continued:
        lines.append(f"It continues {', '.join(f'#{id}' for id in saved.continued)}.")
    if saved.steps:
        lines.append(f"Open steps: {'; '.join(one_line(step, _LONGEST_STEP) for step in saved.steps)}")
    if saved.set_aside:
        lines.append(f"No longer listed: {'; '.join(one_line(step, _LONGEST_STEP) for step in saved.set_aside)}")
    if ideas := summary_format.ideas(json.loads(saved.memory.sections).get("Next Steps", "")):
        lines.append(f"Kept as ideas, which open no work: {one_line('; '.join(ideas), _LONGEST_QUOTED)}")
    for other in saved.beside:
        lines.append(f"Another session has also continued that work, so both lists stay. Its list is {_named(other)}")
    if saved.still_open:
        lines.append("You gave no continues, so this stays open. If you carried some on, call again with its #id:")
        lines += [f"- {_named(thread)}" for thread in saved.still_open[:_MOST_NAMED]]
    return lines


def _named(thread: Thread) -> str:
    left = "; ".join(thread.numbered_steps()) or thread.reason
    return one_line(f"#{thread.id} {thread.title}: {left}", _LONGEST_QUOTED)


def _save(store: Store, **arguments: str) -> str:
    saved = store.save(**arguments)
    others = [rule for rule in store.rules() if rule.id != saved.memory.id] if saved.memory.type == "preference" else []
    if not others:
        return _saved(saved)
    saved.similar = None
    return "\n".join([_saved(saved), _OTHER_RULES, *memory_lines.rule_lines(others).lines[1:]])


def _summarise(store: Store, **arguments: Any) -> Reply:
    saved = store.summarise(**arguments)
    needs_an_answer = saved.missing or saved.problems or saved.beside or (saved.still_open and not saved.continued)
    return Reply(text=_saved(saved), may_end_turn=not needs_an_answer)


def _done(store: Store, ids: object = (), id: int = 0, step: int = 0) -> Reply:
    references = threads.references(ids)
    if id:
        references.append(f"{id}.{step}" if step else id)
    if not references:
        raise InvalidInput('Give ids, such as [12] for a piece of work or a rule, or ["12.2"] for a step.')
    closed, problems = [], []
    for text in references:
        try:
            closed.append(_close(store, *threads.reference(text)))
        except InvalidInput as error:
            problems.append(str(error))
    if not closed:
        raise InvalidInput(" ".join(problems))
    text = "\n".join([*closed, *(escaped(f"Error: {problem}") for problem in problems)])
    return Reply(text=text, may_end_turn=not problems)


def _close(store: Store, id: int, step: int | None) -> str:
    if step is None and store.is_rule(id):
        store.withdraw(id)
        return f"Rule #{id} is withdrawn. `engram-hook done {id} --undo` brings it back."
    thread = store.done(id, step)
    if step is None:
        return f"#{thread.id} is closed. `engram-hook done {thread.id} --undo` opens it again."
    if thread.state == "done":
        return f"#{id}.{step} is done, and so is #{thread.id}."
    left = thread.numbered_steps()
    return f"#{id}.{step} is done. " + escaped(f"Still open: {'; '.join(left) or thread.reason}")


def _update(store: Store, id: int, **changes: str) -> str:
    return _saved(store.update(id, **changes))


def _search(
    store: Store,
    query: str = "",
    type: str = "",
    scope: str = "",
    all_projects: bool = False,
    limit: int = 0,
    offset: int = 0,
    since: str = "",
    until: str = "",
) -> str:
    is_a_list = not query.strip(" *")
    end = min(limits.RESULTS, offset + (limit or (_SESSIONS_LISTED if is_a_list else _HITS)))
    asked = min(limits.RESULTS, end + 1) if is_a_list else end  # one more shows that a list goes on
    hits = store.search(query, type=type, scope=scope, all_projects=all_projects, limit=asked, since=since, until=until)
    if 0 < len(hits) <= offset:
        return f"No more matches; there are {len(hits)}."
    lines = []
    for hit in hits[offset:end]:
        lines.append(memory_lines.line(hit.memory, project=hit.project if all_projects else "", at=hit.at))
        lines += [escaped(f"  {line}") for line in hit.snippet.splitlines()]
    if is_a_list and (len(hits) > end or len(hits) == limits.RESULTS):
        lines.append(f"There are earlier ones. Ask again, with until {iso(hits[end - 1].at)}.")
    elif is_a_list and lines and not all_projects:
        lines.append("That is this project alone. all_projects adds the others, such as those in folders below.")
    if lines:
        return "\n".join(lines)
    advice = ["other dates" if since or until else "other words"]
    if type or scope:
        advice.append("without type or scope")
    elif not all_projects:
        advice.append("all_projects")
    return f"No memories match. Try {', '.join(advice)}, or mem_context for recent work."


def _context(store: Store, scope: str = "") -> str:
    return store.context(scope=scope)


def _get(store: Store, id: int, include_history: bool = False, turn: int = 0) -> str:
    memory = store.get(id)
    lines = [memory_lines.line(memory, width=limits.TITLE)]
    if turn:
        turns = [each for each in store.turns(id) if each.number >= turn]
        if not turns:
            raise InvalidInput(f"#{id} has no turn {turn}. Leave turn out to see what it has.")
        return "\n".join([*lines, *_turns(turns)])
    if memory.topic_key:
        lines.append(escaped(f"Key: {memory.topic_key}"))
    if include_history or not memory.promoted_to:
        texts = [store.moved_on(id), store.came_after(id), drift.mark(memory.content, store.drift(id))]
        texts.append(memory_lines.carried_over(store.carried_over(id)))
        lines += [*map(escaped, filter(None, texts)), *_turns(store.turns(id))]
    if include_history:
        for old in store.history(id):
            heading = f"Revision {old.revision}, {age(time.time() - old.updated_at)}: {old.title}"
            lines.append(escaped(f"\n{heading}\n{old.content}"))
    return "\n".join(lines)


def _turns(turns: list[Turn]) -> list[str]:
    lines: list[str] = []
    room = _ROOM_FOR_TURNS
    for turn in turns:
        text = escaped(f"\n{record_text.whole_turn(turn)}")
        room -= len(text)
        if room < 0:
            return [*lines, f"\nThere are {turns[-1].number} turns. Pass turn={turn.number} for more."]
        lines.append(text)
    return lines


def _delete(store: Store, id: int, hard_delete: bool = False) -> str:
    store.delete(id, hard=hard_delete)
    if hard_delete:
        return f"#{id} erased for good."
    return f"#{id} deleted. `engram-hook restore {id}` brings it back."


def _timeline(store: Store, observation_id: int, before: int = 5, after: int = 5) -> str:
    lines = []
    for memory in store.timeline(observation_id, before=before, after=after):
        lines.append(memory_lines.line(memory))
        if memory.id == observation_id:
            lines[-1] += " <- this one"
    return "\n".join(lines)


def _suggest(store: Store, **arguments: str) -> str:
    key, known = store.suggest_topic_key(**arguments)
    if known:
        key += f'\nIn use by #{known.id}, "{known.title}". Saving a {known.type} under it updates that note.'
    return escaped(key)


_CAN_END_A_TURN: dict[str, Callable[..., Reply]] = {names.SUMMARY_TOOL: _summarise, names.DONE_TOOL: _done}
_HANDLERS: dict[str, Callable[..., str]] = {
    "mem_save": _save,
    "mem_search": _search,
    "mem_context": _context,
    "mem_get_observation": _get,
    "mem_suggest_topic_key": _suggest,
    "mem_update": _update,
    "mem_delete": _delete,
    "mem_timeline": _timeline,
}


def _promote(store: Store, ask: Ask, id: int, to: str | None = None, text: str = "") -> str:
    refusal = ""

    def confirm(proposal: Proposal) -> bool:
        nonlocal refusal
        command = shlex.join(["engram-hook", "promote", str(id), "--to", proposal.path])
        if len(proposal.text) > promotion.LONGEST_SHOWN:
            refusal = f"It is too long to show here, so nothing was written. The user can run `{command}`."
            return False
        answer = ask(_dialog(proposal))
        if answer is Answer.NO:
            refusal = f"The user declined, so nothing was written. If they change their mind, they can run `{command}`."
        else:
            refusal = f"No dialog was answered, so nothing was written. The user can run `{command}` in a terminal."
        return answer is Answer.YES

    if memory := store.promote(id, to, text=text, confirm=confirm):
        return f"#{id} " + escaped(f"was appended to {memory.promoted_to}, and now points there. It is not committed.")
    return escaped(refusal)


def _dialog(proposal: Proposal) -> Json:
    """A plain yes or no. If the host would cut its message, PreToolUse has put the text on the screen already."""
    return {"message": promotion.question(proposal), "requestedSchema": {"type": "object", "properties": {}}}
