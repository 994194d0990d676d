"""All that the model reads about the tools, which is paid for on every request, and the list of slash commands."""

from enum import Enum

from engram_hooks.files import Json
from engram_hooks.names import DELETE_TOOL
from engram_hooks.text import limits, note_format, summary_format

# Until its model looks for a tool, Codex shows only the first 245 characters. They hold the core of the protocol.
_OPENING = """\
Memory that carries work between sessions. Call mem_save at once, unasked, after a decision, fix or discovery; \
mem_search before a task that may have been done before; mem_session_summary after real work"""
_BEFORE_THE_ANSWER = ", before your final answer, so that the answer stays last."
_WITH_THE_ANSWER = """\
.

In a session that changes any file, or leaves anything for later, end your final reply with a mem_session_summary \
call: write your answer, then make that call in the same reply, as its only call, with end_turn true. It ends the \
turn. What you have not saved by then goes in its discoveries. Do it again whenever a turn commits or changes what is \
left to do, or the user signs off."""
_THE_REST = """

Keep unfinished work, decisions and rules here, not in memory files of your own. To finish briefed work, continue it \
with next_steps "None"; mem_done is for what the user calls off. "Remember that for later" is a summary of its own.

A rule is how the user wants work done beyond this task: mem_save it as type preference, unless already briefed. \
mem_promote moves lasting knowledge to the project's docs. Wrap what must not be stored in <private></private>. \
If memory fails, carry on."""


RECONNECT = (
    "engram-hooks has been upgraded or moved since this server started. "
    "The user can reconnect the server with /mcp, or start a new session."
)


def instructions(can_end_turn: bool) -> str:
    if can_end_turn:
        return _OPENING + _WITH_THE_ANSWER + _THE_REST
    return _OPENING + _BEFORE_THE_ANSWER + _THE_REST


_LONGEST_RESULT = 2 * limits.CONTENT
_TEXT: Json = {"type": "string"}
_FLAG: Json = {"type": "boolean"}
_SESSION = _TEXT | {"description": "Leave out"}
_END_TURN = {"end_turn": _FLAG | {"description": "After your answer"}}
_ID: Json = {"type": "integer", "minimum": 1}
_IDS: Json = {"type": "array", "items": {"type": ["integer", "string"]}}
_TYPE = _TEXT | {"description": ", ".join(note_format.TYPES)}
_SCOPE = _TEXT | {"description": "project (default), or personal: seen everywhere"}
_NOTE = {
    "title": _TEXT | {"description": "Short and searchable"},
    "content": _TEXT | {"description": note_format.FORM},
    "type": _TYPE,
    "scope": _SCOPE,
    "topic_key": _TEXT | {"description": "family/slug. A key in use updates that note"},
}
_CONTINUES = (
    "#ids of open work carried on, your own last summary too; [] for new work. "
    "next_steps replaces their steps. Omitted sections carry over"
)
_HINTS = {"reads": {"readOnlyHint": True}, "writes": {"destructiveHint": False}, "destroys": {"destructiveHint": True}}
_LOCAL = {"openWorldHint": False}  # without it, Codex asks before every save
_PROJECT = {"project": _TEXT | {"description": "Rarely needed"}}


def _count(*, default: int, least: int) -> Json:
    return {"type": "integer", "minimum": least, "maximum": limits.RESULTS, "default": default}


def _tool(
    name: str, description: str, properties: Json, required: str = "", *, effect: str, always: bool = False
) -> Json:
    schema: Json = {"type": "object", "properties": properties | {"session_id": _SESSION}}
    if required:
        schema["required"] = required.split()
    tool: Json = {"name": name, "description": description, "inputSchema": schema}
    tool["annotations"] = _HINTS[effect] | _LOCAL
    if always:  # else the tool is hidden until the model searches for it
        tool["_meta"] = {"anthropic/alwaysLoad": True}
    if name == "mem_get_observation":  # else a long memory reaches the model as a preview
        tool["_meta"]["anthropic/maxResultSizeChars"] = _LONGEST_RESULT
    return tool


TOOLS = [
    _tool(
        "mem_save",
        "Save a note for later sessions.",
        _NOTE | _PROJECT,
        "title content",
        effect="writes",
        always=True,
    ),
    _tool(
        "mem_search",
        "Search notes and past sessions. For what was done on some days: since and until (YYYY-MM-DD), no query.",
        {
            "query": _TEXT,
            "type": _TEXT,
            "scope": _TEXT,
            "all_projects": _FLAG,
            "limit": _ID | {"maximum": limits.RESULTS},
        }
        | {"since": _TEXT, "until": _TEXT}
        | _PROJECT,
        effect="reads",
        always=True,
    ),
    _tool(
        "mem_get_observation",
        "Read a memory whole. turn: a record's first turn to list.",
        {"id": _ID, "include_history": _FLAG, "turn": _ID},
        "id",
        effect="reads",
        always=True,
    ),
    _tool(
        "mem_session_summary",
        'Save a handoff: goal, accomplished and next_steps (all that is still owed, one a line, or just "None"; never '
        "committing, pushing or opening a PR, which git shows; your own suggestions go in ideas). instructions: the "
        "user's constraints on this task, worded to hold in a later session.",
        {"continues": _IDS | {"description": _CONTINUES}}
        | dict.fromkeys(summary_format.ARGUMENTS, _TEXT)
        | {"closes": _IDS | {"description": "#ids of other work now over"}}
        | {"content": _TEXT | {"description": "Or all as Markdown"}}
        | _END_TURN,
        "continues",
        effect="writes",
        always=True,
    ),
    _tool(
        "mem_done",
        'Close open work, or withdraw a rule. "12.2" is only step 2 of #12.',
        {"ids": _IDS, "id": _ID, "step": _ID} | _END_TURN,
        effect="writes",
        always=True,
    ),
    _tool(
        "mem_context",
        "The briefing: open work, rules and recent notes.",
        {"scope": _SCOPE} | _PROJECT,
        effect="reads",
    ),
    _tool(
        "mem_suggest_topic_key",
        "Suggest a topic_key for a note, preferring one already in use for the topic.",
        {"type": _TYPE, "title": _TEXT, "content": _TEXT} | _PROJECT,
        effect="reads",
    ),
    _tool(
        "mem_update",
        "Correct a memory. Pass only the fields to change; the earlier text is kept as a revision.",
        {"id": _ID} | _NOTE,
        "id",
        effect="writes",
    ),
    _tool(
        "mem_delete",
        "Delete a memory. The user can restore it, unless hard_delete erases it for good.",
        {"id": _ID, "hard_delete": _FLAG},
        "id",
        effect="destroys",
    ),
    _tool(
        "mem_promote",
        "Move a lasting note or rule into a file of the project. The user sees the text and decides.",
        {"id": _ID, "to": _TEXT | {"description": "A Markdown file. Default: the project's instructions file"}}
        | {"text": _TEXT | {"description": "What to write, worded for the docs. Default: the note as it is"}},
        "id",
        effect="writes",
    ),
    _tool(
        "mem_timeline",
        "List what was saved just before and after a memory, oldest first.",
        {"observation_id": _ID, "before": _count(default=5, least=0), "after": _count(default=5, least=0)},
        "observation_id",
        effect="reads",
    ),
]


ALLOWED = [tool["name"] for tool in TOOLS if tool["name"] != DELETE_TOOL]  # these run without asking the person

PROMPTS: list[Json] = [
    {"name": "handoff", "description": "Save a summary of this session now"},
    {"name": "next", "description": "Show the open work, its next steps and the rules"},
    {
        "name": "tidy",
        "description": "Check the open work and the rules, and propose what to close",
    },
    {"name": "promote", "description": "Move the rules and decisions that wait in memory to the project's docs"},
    {
        "name": "recall",
        "description": "Search memory",
        "arguments": [{"name": "words", "description": "What to look for"}],
    },
]


class Answer(Enum):
    """The person's, to a dialog."""

    YES = "yes"
    NO = "no"
    NONE = "none"  # there was no dialog, or it was dismissed
