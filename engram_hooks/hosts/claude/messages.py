"""What the words in a transcript record mean. A record that does not have the expected shape means nothing."""

from engram_hooks.entries import Entry, Kind
from engram_hooks.files import Json
from engram_hooks.hosts.claude import prompts
from engram_hooks.hosts.claude.compactions import compacted_text
from engram_hooks.hosts.json_lines import blocks, inner, string, text_of
from engram_hooks.names import HOLD_OPENING
from engram_hooks.protocol import plans

_PERSON = ("", "human", "channel")  # the kinds of origin; older clients give none
_TITLES = {"ai-title": "aiTitle", "custom-title": "customTitle"}
_LONGEST_INTERRUPTION = 60


def of_record(record: Json, is_local: bool) -> Entry | None:
    """For any record but a tool's result. `is_local`: the next record is the output of a command run in the client."""
    kind = string(record, "type")
    if kind == "assistant":
        return _of_assistant(record)
    if kind == "user":
        return _of_user(record, is_local)
    if kind == "attachment":
        return _of_attachment(record)
    if kind == "system" and "<command-name>/cd</command-name>" in string(record, "content"):
        return Entry(kind=Kind.MOVE)
    if kind in _TITLES:
        return Entry(kind=Kind.TITLE, text=string(record, _TITLES[kind]))
    return None


def _of_assistant(record: Json) -> Entry | None:
    message = record.get("message")
    text = text_of(message)
    if text and record.get("isApiErrorMessage"):
        return Entry(kind=Kind.API_ERROR, text=text)
    if text and string(message, "model") != "<synthetic>":
        return Entry(kind=Kind.ANSWER, text=text)
    return None


def _of_user(record: Json, is_local: bool = False) -> Entry | None:
    """Few of these are a person."""
    text, origin = text_of(record.get("message")), string(record.get("origin"), "kind")
    if record.get("isCompactSummary"):
        return Entry(kind=Kind.COMPACTION, text=compacted_text(text), id=string(record, "uuid"))
    if prompts.is_our_command(text):  # asking about memory is no part of the work
        return Entry(kind=Kind.NOTICE)
    by_person = origin == "human" and not record.get("isMeta")
    if not by_person and (entry := _of_client(record, text, origin)):
        return entry
    if record.get("isMeta") and not prompts.is_wrapped_in(text, ("channel",)):
        return None
    if not text and any(block.get("type") == "image" for block in blocks(record.get("message"))):
        text = "[image]"
    request = prompts.typed_text(text, by_person)
    if not request or (is_local and not request.startswith("/goal ")):  # /goal also sets the model to work
        return None
    shown, typed = prompts.without_pastes(request)
    return Entry(
        kind=Kind.REQUEST,
        text=shown,
        detail=typed,
        with_pastes=request,
        id=string(record, "uuid"),
        parent=_parent(record),
        handed_by=prompts.session_named(text) if prompts.handed_plan(text) else "",
    )


def _of_client(record: Json, text: str, origin: str) -> Entry | None:
    if text.startswith("Stop hook feedback:") and (record.get("isMeta") or text.startswith("Stop hook feedback:\n")):
        return _hold(text)
    if text.startswith("[Request interrupted") and text.endswith("]") and len(text) < _LONGEST_INTERRUPTION:
        return Entry(kind=Kind.INTERRUPT)
    if prompts.is_wrapped_in(text, prompts.REPORTS) or origin in prompts.REPORTS:
        return Entry(kind=Kind.REPORT)
    if prompts.is_wrapped_in(text, ("channel",)):
        return None
    if prompts.is_wrapped_in(text, ("bash-input",)):
        return Entry(kind=Kind.NOTICE, arguments=prompts.between(text, "bash-input"))
    if prompts.is_wrapped_in(text, ("bash-stdout", "bash-stderr")):
        return Entry(kind=Kind.NOTICE, detail=text)
    is_scheduled = record.get("promptSource") == "system"
    is_message = text.startswith(prompts.TEAMMATE) or prompts.is_wrapped_in(text, prompts.NOTICES)
    if is_scheduled or is_message or origin not in _PERSON:
        return Entry(kind=Kind.NOTICE)
    return None


def _parent(record: Json) -> str:
    is_first = inner(record, "turnPosition").get("promptIndex") == 1
    return string(record, "parentUuid") or ("start" if is_first else "")


def _hold(text: str) -> Entry:
    return Entry(kind=Kind.OUR_HOLD if HOLD_OPENING in text else Kind.OTHER_HOLD)


def _of_attachment(record: Json) -> Entry | None:
    attachment = inner(record, "attachment")
    kind = attachment.get("type")
    if kind == "hook_additional_context" and "Stop" in (attachment.get("hookEvent"), attachment.get("hookName")):
        return _hold(str(attachment.get("content")))
    if kind == "deferred_tools_delta":
        from engram_hooks.hosts.claude import offered  # few reads meet one

        return Entry(kind=Kind.RECONNECTED) if offered.has_come_back(attachment) else None
    if kind == "queued_command" and attachment.get("commandMode") in (None, "prompt"):
        return of_queued(attachment | {"uuid": record.get("uuid")}, attachment.get("prompt"))
    return None


def of_handed_plan(record: Json) -> list[Entry]:
    """For a request. A plan that was approved with a cleared context opens the next session, and names it."""
    text = text_of(record.get("message"))
    plan = prompts.handed_plan(text)
    if not plan:
        return []
    handed = Entry(kind=Kind.PLAN, text=plan, accepted=True, id=prompts.session_named(text))
    return [handed, Entry(kind=Kind.TITLE, text=plans.title(plan))]


def is_typed(content: object) -> bool:
    """For what was queued. A slash command waits for the end of the turn, and may never become a request."""
    entry = of_queued({}, content)
    return entry is not None and not entry.text.startswith("/")


def of_queued(record: Json, content: object) -> Entry | None:
    """For what was typed while the model was working, and so never became a `user` record."""
    entry = _of_user(record | {"message": {"content": content}})
    return entry if entry and entry.kind is Kind.REQUEST else None
