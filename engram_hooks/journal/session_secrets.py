"""What redaction has hidden once in a session stays hidden in all that the session stores.

Neither the value nor a hash of it may be stored. So the bookmark notes where in the transcript the value stands, and
whoever writes for that session reads it from there.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from engram_hooks import hosts
from engram_hooks.hosts.entries import RAN, Entry, Kind, is_settings_file
from engram_hooks.journal.bookmark import Bookmark
from engram_hooks.privacy import redaction
from engram_hooks.store import sessions
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Session
from engram_hooks.text.strings import fold, readable_part

_MARK = "[REDACTED]"
_ASKS_FOR_A_SECRET = ("password", "passphrase", "secret", "token", "api key", "contrasena", "clave")
_MOST_HANDOVERS = 10


@contextmanager
def of_session(db: Database, session: Session | None) -> Iterator[None]:
    """Meanwhile `db.clean` hides them."""
    before = db.hidden
    db.hidden = frozenset(_values(db, session))
    try:
        yield
    finally:
        db.hidden = before


def _values(db: Database, session: Session | None) -> list[str]:
    """A plan that one session hands to the next can repeat the first session's secrets."""
    found: list[str] = []
    for _ in range(_MOST_HANDOVERS):
        if session is None:
            break
        mark, transcripts = Bookmark(session.bookmark), hosts.transcripts(session.host)
        for place in mark.secrets_at:
            if path := transcripts.locate(place.get("subagent", session.transcript)):
                found += filter(None, [transcripts.text_at(path, place)])
        session = sessions.find(db, mark.handed_by) if mark.handed_by else None
    return [spelling for value in found for spelling in _spellings(value)]


def note(db: Database, session: Session, mark: Bookmark, entry: Entry, path: str, by_subagent: bool = False) -> None:
    """For each entry of the transcript at `path`, while `of_session` is in force."""
    if entry.handed_by:
        mark.handed_by = entry.handed_by
        db.hidden |= frozenset(_values(db, sessions.find(db, entry.handed_by)))
    for value in learn(db, entry, session.root):
        if place := hosts.transcripts(session.host).place_of(path, value):
            mark.secrets_at = [*mark.secrets_at, place | {"subagent": path} if by_subagent else place]


def add(db: Database, session: Session, texts: list[str]) -> None:
    """Hide these too from now on, if they are in the session's transcript."""
    transcripts = hosts.transcripts(session.host)
    with suppress(OSError):  # then nothing more is read from it either
        if path := transcripts.locate(session.transcript):
            places = [place for text in dict.fromkeys(texts) if (place := transcripts.place_of(path, text))]
            with db.write():
                sessions.refresh(db, session)
                mark = Bookmark(session.bookmark)
                mark.secrets_at = [*mark.secrets_at, *places]
                sessions.read(db, session, session.transcript, mark.dump())


def learn(db: Database, entry: Entry, folder: str) -> list[str]:
    """Have `db.clean` hide the entry's secrets too, and return those that are new.

    A password that is part of the folder's own path is no secret, and hiding it would spoil every path.
    """
    new = [value for value in _values_in(db, entry) if value not in db.hidden and value.lower() not in folder.lower()]
    if new:
        db.hidden |= {spelling for value in new for spelling in _spellings(value)}
    return new


def is_secret_answer(question: str, answer: str) -> bool:
    """In a dialog."""
    return any(word in fold(question) for word in _ASKS_FOR_A_SECRET) and " " not in answer and not answer.isalpha()


def _values_in(db: Database, entry: Entry) -> list[str]:
    text = readable_part(_said(entry))
    if entry.kind is Kind.DIALOG and is_secret_answer(entry.text, text):
        text = f"<private>{text}</private>"
    if _MARK not in db.clean(text):
        return []

    return redaction.values_in(text, db.config.redact_patterns)


def _said(entry: Entry) -> str:
    """The person's words or the model's, a shell command, or a file of settings that was shown."""
    if entry.kind in (Kind.COMMAND, Kind.OUTPUT):
        return entry.detail if is_settings_file(entry.text or entry.path) else ""
    if entry.kind in (Kind.REQUEST, Kind.REFUSAL, Kind.ANSWER):
        return entry.with_pastes or entry.text
    if entry.kind is Kind.DIALOG or (entry.kind is Kind.CALL and entry.text == RAN):
        return entry.detail
    return str(entry.arguments or "") if entry.kind is Kind.NOTICE else ""


def _spellings(value: str) -> set[str]:
    """As it is, in or out of a URL, and escaped for a shell."""
    if value.isascii() and value.isalnum():
        return {value}
    from urllib.parse import quote, unquote

    escaped = "".join(f"\\{sign}" if sign in '$!`"\\' else sign for sign in value)
    return {value, quote(value, safe="", errors="replace"), unquote(value), escaped}
