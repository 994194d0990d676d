"""Transcript records as the client writes them, and replies as it reads them, for the demo."""

import json
import os

from engram_hooks.values import Json


def _record(role: str, content: object) -> Json:
    return {"type": role, "uuid": os.urandom(8).hex(), "message": {"role": role, "content": content}}


def request(text: str) -> list[Json]:
    return [_record("user", text)]


def answer(text: str) -> list[Json]:
    return [_record("assistant", [{"type": "text", "text": text}])]


def write(path: str) -> list[Json]:
    call = {"type": "tool_use", "id": os.urandom(8).hex(), "name": "Write", "input": {"file_path": path}}
    return [_record("assistant", [call]), _record("user", [{"type": "tool_result", "tool_use_id": call["id"]}])]


def context_of(output: str) -> str:
    """What a hook's output tells the model, or else the user."""
    reply = json.loads(output or "{}")
    return str(reply.get("hookSpecificOutput", {}).get("additionalContext") or reply.get("systemMessage", ""))
