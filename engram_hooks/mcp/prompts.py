"""The slash commands. Each gives the model a short request in the person's name."""

from engram_hooks import config
from engram_hooks.briefing import memory_lines
from engram_hooks.errors import EngramError
from engram_hooks.files import Json
from engram_hooks.library.api import Thread
from engram_hooks.mcp import tools
from engram_hooks.store.database import now
from engram_hooks.text import note_format
from engram_hooks.text.note_format import in_one_line
from engram_hooks.text.strings import age, escaped, framed, one_line
from engram_hooks.work.open_work import State

_MOST_THREADS = 20
_MOST_NOTES, _NOTES_READ = 30, 500
_MOST_STEPS = 12
_LONGEST = 300
_ROOM_FOR_RULES = 20_000
_HANDOFF = (
    "Tell me in one line what this session leaves open, and save a handoff with mem_session_summary: continues, goal, "
    "instructions, accomplished and next_steps."
)
_NEXT = (
    "Show me this open work as a short list, with its #ids, and then any rules. Ask what to pick up. "
    "Start nothing yet. mem_context has the full briefing, and mem_done closes what I say is finished."
)
_TIDY = (
    "Go through this open work with me. Check each piece against the repository: its files, git log, and whether "
    "its branch was merged. mem_get_observation gives any #id whole. Then list each piece or step that looks "
    "finished or obsolete, with the evidence, and each rule that repeats or contradicts another or that the project's "
    "docs already hold. Ask me, and close those that I agree to in one call to mem_done. Change no file."
)
_PROMOTE = (
    "These rules and decisions wait in memory, and belong in this project's docs. Read those docs, and go through them "
    "with me. If the docs already say it, or say otherwise, quote the line and ask me whether to drop it from memory "
    "(mem_done for a rule, mem_delete for a note). If it only mattered to past work, pass it by. Otherwise word it as "
    "the docs are worded, in their language, and call mem_promote with that text, one at a time: its dialog asks me, "
    "so do not ask first. mem_get_observation gives any #id whole. Edit no file yourself."
)
_RECALL = (
    "Search memory with mem_search for {}. Read the best matches with mem_get_observation, and tell me what "
    "they say, each with its #id and age. If nothing matches, say so."
)


def text(name: str, arguments: Json, host: str) -> str:
    if name == "handoff":
        return _HANDOFF
    if name == "next":
        return _open_work(_NEXT, host, with_set_aside=False)
    if name == "tidy":
        return _open_work(_TIDY, host, with_set_aside=True)
    if name == "promote":
        return _waiting_knowledge(host)
    if words := one_line(str(arguments.get("words") or ""), _LONGEST):
        # Claude Code passes on only the first word, but shows the model them all.
        return _RECALL.format(f'all the words that I typed after the command, which begin with "{words}"')
    return _RECALL.format("what we are working on")


def _open_work(request: str, host: str, with_set_aside: bool) -> str:
    try:
        if config.load().disable:
            return "Tell me that memory is turned off in my settings."
        store = tools.store_for({}, host)
        threads, rules = store.next(all=with_set_aside), store.rules()
        threads = [thread for thread in threads if thread.state != State.DONE]
    except EngramError as error:
        return f"Tell me that the open work could not be read: {escaped(str(error))}"
    if not (threads or rules):
        return "Tell me that no work is open here, and that `engram-hook next --all` lists what was set aside."
    lines = [line for thread in threads[:_MOST_THREADS] for line in _lines(thread)]
    if len(threads) > _MOST_THREADS:
        lines.append(f"And {len(threads) - _MOST_THREADS} more, which `engram-hook next --all` lists.")
    lines = [*(lines or ["No work is open."]), *memory_lines.rule_lines(rules, room=_ROOM_FOR_RULES).lines]
    return f"{request}\n{framed(lines)}"


def _waiting_knowledge(host: str) -> str:
    try:
        if config.load().disable:
            return "Tell me that memory is turned off in my settings."
        store = tools.store_for({}, host)
        rules = [rule for rule in store.rules() if rule.scope == "project"]
        notes = [note for type in note_format.DECISION_TYPES for note in store.latest(type=type, limit=_NOTES_READ)]
    except EngramError as error:
        return f"Tell me that memory could not be read: {escaped(str(error))}"
    notes = [note for note in notes if note.scope == "project" and not (note.promoted_to or note.standing)]
    if not (rules or notes):
        return "Tell me that no rule or decision is waiting to be moved to the docs."
    lines = memory_lines.rule_lines(rules, room=_ROOM_FOR_RULES).lines
    if notes:
        lines.append("Decisions and conventions:")
    for note in sorted(notes, key=lambda note: -note.updated_at)[:_MOST_NOTES]:
        lines.append(
            memory_lines.line(note) + escaped(f"\n  {one_line(in_one_line(note.title, note.content), _LONGEST)}")
        )
    if len(notes) > _MOST_NOTES:
        lines.append("There are older ones, which `engram-hook list --type decision` shows.")
    return f"{_PROMOTE}\n{framed(lines)}"


def _lines(thread: Thread) -> list[str]:
    facts = [thread.branch, age(now() - thread.active_at), thread.reason]
    if thread.merged:
        facts.append(f"branch {thread.merged}")
    steps = thread.open_steps()
    lines = [f"#{thread.id} " + escaped(f"{thread.title} ({', '.join(filter(None, facts))})")]
    lines += [escaped(f"  {thread.id}.{step.number} {one_line(step.text, _LONGEST)}") for step in steps[:_MOST_STEPS]]
    if len(steps) > _MOST_STEPS:
        lines.append(f"  and {len(steps) - _MOST_STEPS} more steps")
    if thread.files:
        lines.append(escaped(f"  Not committed: {one_line(', '.join(thread.files), _LONGEST)}"))
    return lines
