"""Size limits. What exceeds one is refused, never cut."""

from engram_hooks.errors import InvalidInput

CONTENT = 200_000
TITLE = 500
QUERY = 4_000
RESULTS = 100
SESSION_ID = 200
MESSAGE_BYTES = 32 * 1024 * 1024


def within(limit: int, name: str, text: str) -> str:
    if len(text) > limit:
        raise InvalidInput(f"The {name} has {len(text):,} characters, and the limit is {limit:,}. Shorten it.")
    return text


def checked_session_id(id: str) -> str:
    if not (0 < len(id) <= SESSION_ID and id.isprintable()):
        raise InvalidInput(f"The session_id must be 1 to {SESSION_ID} printable characters.")
    return id
