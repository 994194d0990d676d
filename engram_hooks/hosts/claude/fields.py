"""Reading a transcript record's fields. The format is undocumented and changes often, so no type is trusted."""

from datetime import datetime

from engram_hooks.values import Json


def inner(source: object, name: str) -> Json:
    value = source.get(name) if isinstance(source, dict) else None
    return value if isinstance(value, dict) else {}


def string(source: object, name: str) -> str:
    value = source.get(name) if isinstance(source, dict) else None
    return value if isinstance(value, str) else ""


def moment(record: Json) -> float:
    try:
        return datetime.fromisoformat(string(record, "timestamp")).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0


def blocks(holder: object, name: str = "content") -> list[Json]:
    content = holder.get(name) if isinstance(holder, dict) else None
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return []


def text_of(holder: object) -> str:
    return "\n".join(string(block, "text") for block in blocks(holder) if block.get("type") == "text").strip()
