"""Making the journal's rows from a transcript's entries.

A request opens a turn, and the model's words and the way that it stopped are written on that turn. Anything else is a
fact. So a read goes on from the last turn's row, and costs only what is new.

Text is redacted before it is shortened, since half a secret matches no rule.
"""

import time
from collections.abc import Callable

from engram_hooks import names
from engram_hooks.hosts.entries import RAN, Entry, Kind
from engram_hooks.journal.bookmark import Answering, Bookmark
from engram_hooks.journal.session_secrets import is_secret_answer
from engram_hooks.store import facts, turns
from engram_hooks.store.database import Database
from engram_hooks.store.facts import ACCEPTED, ACTIONS, DELETED, EditedFile, Fact, FactKind, Outcome, tasks_in
from engram_hooks.store.turns import Remark, Stopped, TurnRow
from engram_hooks.text.strings import FRAME, both_ends, digest, one_line, readable_part, without_blocks

# How many characters of each are kept.
_REQUEST, _ANSWER, _PLAN, _REMARK, _LINE, _ACTION = 2000, 8000, 16_000, 1200, 300, 160
_LONGEST_SIGN_OFF = 300
SHORTEST_REMARK = 90  # a shorter one only announces the next call
_MOST_REMARKS, _MOST_TASKS, _MOST_AWAITED = 3, 40, 64
_TICK = 1e-6
_NO_RESULT = "no result"
_ATTEMPTS = {
    "edited": "tried to edit",
    "deleted": "tried to delete",
    "read": "tried to read",
    "fetched": "tried to fetch",
}
_CLOSED_TASKS = ("completed", "deleted", "cancelled")


class Rows:
    """Those that one read adds or changes. `record_id` is 0 if the session has no record yet."""

    def __init__(self, db: Database, record_id: int, bookmark: Bookmark) -> None:
        self._db, self.record_id, self.bookmark = db, record_id, bookmark
        self.turns: list[TurnRow] = []
        self.facts: list[Fact] = []
        self.at = min(bookmark.last_at, time.time())  # of the latest entry. It never goes back, though times can
        last = turns.last_written(db, record_id)
        self.turn = last if last and not last.rewound else None  # that is under way
        # What the store keeps elsewhere.
        self.edited_paths: dict[str, list[EditedFile]] = {}  # by the path as it was given, before redaction
        self.handed_by = ""  # the session that has handed a plan to this one
        self.declined_at = 0.0  # the person pressed Esc on a request for a summary
        self.call_failed: bool | None = None  # the last call to a mem_* tool, if this read saw one
        self._said: list[Remark] = []  # in this turn, and not redacted yet, since most of it will not be kept
        self._calls: dict[str, Fact] = {}
        self._previous_at = 0.0
        self._rewound_since = float("inf")  # the store has yet to take back its facts from then on

    def clean(self, text: str) -> str:
        return self._db.clean(readable_part(without_blocks(text, FRAME))).strip()

    def take(self, entry: Entry, at: float) -> None:
        """An entry of the main conversation. Edits and the results of commands come by `edited` and `commands.py`."""
        if entry.kind is not Kind.TITLE:  # which has no time, and is repeated when nothing has happened
            self._previous_at = self.at
            self.at = round(max(self.at + _TICK, min(at or time.time(), time.time())), 6)
            self.bookmark.last_at = max(self.bookmark.last_at, self.at, at)
        if handler := _HANDLERS.get(entry.kind):
            handler(self, entry)

    def _add(self, kind: FactKind, text: str = "", result: str = "") -> None:
        self.facts.append(Fact(kind=kind, at=self.at, text=text, result=result))

    def last(self, kind: FactKind, with_text: bool = False) -> Fact | None:
        """From this read, or else from the store."""
        new = (fact for fact in reversed(self.facts) if fact.kind == kind and (fact.text or not with_text))
        return next(new, None) or facts.last(self._db, self.record_id, kind, with_text, before=self._rewound_since)

    def _current(self) -> TurnRow:
        """The turn that is under way, which is about to change. What a notice sets off leaves the last answer alone."""
        if self.bookmark.answering in (Answering.NOTICE, Answering.REPORT):
            self.finish()
            self.turn, self.bookmark.answering = None, Answering.PERSON
        self.turn = self.turn or TurnRow(at=self.at)
        if not self.turns or self.turns[-1] is not self.turn:
            self.turns.append(self.turn)
        return self.turn

    def _set_turn(self, turn: TurnRow) -> None:
        """In place of the one that `_current` gave."""
        self.turn = self.turns[-1] = turn

    def _stop(self, stopped: Stopped) -> None:
        self._set_turn(self._current()._replace(stopped=stopped, error=""))

    def _request(self, entry: Entry) -> None:
        request = both_ends(self.clean(entry.text), _REQUEST)
        self.bookmark.answering = Answering.PERSON
        if self._is_known_by_another_route(request, entry):
            self._mark(entry)
            return
        self.finish()
        self._follow(entry.parent)
        if self.turn and self.turn.remarks and not self.turn.stopped:  # its answer says it all
            self._set_turn(self._current()._replace(remarks=()))
        self.turn = TurnRow(at=self.at, key=entry.id, parent=entry.parent, request=request)
        self.turns.append(self.turn)

    def _follow(self, parent: str) -> None:
        """If a request has followed this point before, what has happened since is rewound, and not built on."""
        new = (turn.at for turn in self.turns if turn.parent == parent)
        if parent and (began := turns.first_following(self._db, self.record_id, parent) or next(new, 0.0)):
            self.facts = [fact for fact in self.facts if fact.at < began or fact.kind == FactKind.MARK]
            self._rewound_since = min(began, self._rewound_since)

    def _is_known_by_another_route(self, request: str, entry: Entry) -> bool:
        """A prompt that is typed in mid-turn can be in the transcript twice, once with no place in the conversation."""
        turn = self.turn
        if turn is None or turn.request != request or turn.answer or self._said:
            return False
        return turn.stopped in (Stopped.UNANSWERED, Stopped.MID_TURN) and not (entry.parent and turn.key)

    def _mark(self, entry: Entry) -> None:
        if entry.id:
            self.facts.append(Fact(kind=FactKind.MARK, at=self.at, key=entry.id))

    def _rewind(self, entry: Entry) -> None:
        """It stands where the next request would."""
        self.finish()
        self._follow(entry.parent)
        self.turns.append(TurnRow(at=self.at, key=entry.id, parent=entry.parent, rewound=True))
        self.turn = None

    def _answer(self, entry: Entry) -> None:
        answering, text, before = self.bookmark.answering, entry.text, self._last_words()
        if answering == Answering.NOTICE or before.endswith(text):  # a payload repeats what the transcript says
            return
        self._stop(Stopped.ANSWERED)
        if answering == Answering.OUR_TOOL and len(text) < min(len(before), _LONGEST_SIGN_OFF):  # such as "Saved."
            text = f"{before}\n\n{text}"
        if answering != Answering.OUR_HOLD:
            self.bookmark.answering = Answering.PERSON
            self._said.append(Remark(at=self.at, text=text))
            self._explain_unclear_check(text)

    def _last_words(self) -> str:
        """Empty if the model has done anything since."""
        if self.turn is None or self.turn.stopped:
            return ""
        return self._said[-1].text if self._said else self.turn.answer

    def answered_in_a_payload(self, text: str) -> None:
        """Another Stop hook's hold can be in the transcript already, and it came after this answer."""
        answering = self.bookmark.answering
        self.take(Entry(kind=Kind.ANSWER, text=text), self.at)
        if answering == Answering.OTHER_HOLD:
            self.bookmark.answering = answering

    def _explain_unclear_check(self, text: str) -> None:
        """The words that come straight after a check whose result cannot be read often tell that result."""
        check = self.facts[-1] if self.facts else self.last(FactKind.CHECK)
        if not (check and check.details and check.result == Outcome.UNCLEAR and check.at == self._previous_at):
            return
        if len(text) >= SHORTEST_REMARK or not text.rstrip().endswith(":"):  # which only announces a call
            self.facts[-1:] = [check._replace(details=check.details | {"lines": [one_line(self.clean(text), _ACTION)]})]

    def finish(self) -> None:
        """Write what the model has said on its turn: the last words as the answer, after a few remarks."""
        if not (self._said and self.turn):
            return
        turn = self.turn
        earlier, last = [*turn.remarks, Remark(at=turn.answered_at, text=turn.answer), *self._said[:-1]], self._said[-1]
        # A payload repeats what the transcript says, before or after it.
        by_opening = {each.text.strip()[:SHORTEST_REMARK]: each for each in earlier}
        by_opening.pop(last.text.strip()[:SHORTEST_REMARK], None)
        kept = [each for each in by_opening.values() if len(each.text) >= SHORTEST_REMARK][-_MOST_REMARKS:]
        remarks = [Remark(at=each.at, text=one_line(self.clean(each.text), _REMARK)) for each in kept]
        answer = both_ends(self.clean(last.text), _ANSWER)
        self._set_turn(turn._replace(answer=answer, answered_at=last.at, remarks=remarks))
        self._said = []

    def _call(self, entry: Entry) -> None:
        self._stop(Stopped.MID_TURN)
        self.called(entry, self.at, by_subagent=False)

    def called(self, entry: Entry, at: float, by_subagent: bool) -> None:
        """A subagent's other calls are only counted."""
        fact = Fact(kind=FactKind.CALL, at=at, by_subagent=by_subagent)
        if entry.text == RAN:
            first, newline, _ = self.clean(entry.detail).replace("\\\n", " ").partition("\n")
            fact = fact._replace(kind=FactKind.COMMAND, text=one_line(f"{first} …" if newline else first, _LINE))
            if newline and entry.description:  # the first line of a script seldom says what it is for
                fact = fact._replace(details={"description": one_line(self.clean(entry.description), _ACTION)})
        elif entry.text and not by_subagent:
            fact = fact._replace(text=one_line(f"{entry.text} {self.clean(entry.path or entry.detail)}", _ACTION))
        if fact.text and not by_subagent:
            fact = fact._replace(key=_key(entry.id), result=_NO_RESULT if entry.awaited else "")
            self._calls[fact.key] = fact
        self.facts.append(fact)

    def _busy(self, entry: Entry) -> None:
        self._stop(Stopped.MID_TURN)

    def _answered_call(self, id: str) -> Fact:
        """From this read or an earlier one. A stand-in if it is not known."""
        key = _key(id)
        if key not in self._calls:
            stored = facts.latest(self._db, self.record_id, ACTIONS, _MOST_AWAITED, own=True)
            self._calls[key] = next((fact for fact in stored if fact.key == key), Fact(kind=FactKind.CALL, at=self.at))
            if self._calls[key].id:
                self.facts.append(self._calls[key])
        return self._calls[key]

    def _set_call(self, id: str, changed: Fact) -> None:
        """In place of the one that `_answered_call` gave. It is seldom far from the end."""
        old, self._calls[_key(id)] = self._calls[_key(id)], changed
        if not (old.key or old.id):  # a stand-in
            return
        for place in reversed(range(len(self.facts))):
            if self.facts[place] is old:
                self.facts[place] = changed
                return

    def returned(self, id: str, result: str) -> None:
        """`result` is already redacted."""
        self._set_call(id, self._answered_call(id)._replace(result=one_line(result, _LINE)))

    def _result(self, entry: Entry) -> None:
        text = one_line(self.clean(entry.text), _ACTION) if entry.text else ""
        if entry.failed:
            self._only_tried(entry.id)
            text = f"failed: {text}"
        self.returned(entry.id, text)

    def _only_tried(self, id: str) -> None:
        """Reword the call as something that did not happen."""
        call = self._answered_call(id)
        if call.kind == FactKind.COMMAND:
            call = call._replace(kind=FactKind.CALL, text=one_line(f"tried to run {call.text}", _ACTION))
        else:
            verb, space, rest = call.text.partition(" ")
            call = call._replace(text=_ATTEMPTS.get(verb, verb) + space + rest)
        self._set_call(id, call)

    def _refusal(self, entry: Entry) -> None:
        self._only_tried(entry.id)
        self.returned(entry.id, "stopped by the person")
        if reason := self.clean(entry.text):
            self._add(
                FactKind.REFUSAL, self._answered_call(entry.id).text or "a tool call", both_ends(reason, 2 * _LINE)
            )

    def _dialog(self, entry: Entry) -> None:
        question, answer = one_line(self.clean(entry.text), _LINE), both_ends(self.clean(entry.detail), 2 * _LINE)
        if is_secret_answer(question, answer):
            answer = "[REDACTED]"
        self._add(FactKind.DIALOG, question, answer)

    def _plan(self, entry: Entry) -> None:
        text, last = both_ends(self.clean(entry.text), _PLAN), self.last(FactKind.PLAN, with_text=True)
        if text or last:
            self._add(FactKind.PLAN, "" if last and last.text == text else text, ACCEPTED if entry.accepted else "")
        self.handed_by = entry.id or self.handed_by

    def _tasks(self, entry: Entry) -> None:
        """A turn keeps only the list as it last stood."""
        last = self.last(FactKind.TASKS)
        tasks = {task["id"]: dict(task) for task in tasks_in(last)} if last and entry.kind is Kind.TASK else {}
        for update in entry.tasks if entry.kind is Kind.TASKS else [entry]:
            if update.detail in _CLOSED_TASKS:
                tasks.pop(update.id, None)
            elif update.id in tasks or (update.text and len(tasks) < _MOST_TASKS):
                task = tasks.setdefault(update.id, {"id": update.id, "text": "", "started": False})
                task["text"] = one_line(self.clean(update.text), _LINE) or task["text"]
                if update.detail:
                    task["started"] = update.detail == "in_progress"
        new = Fact(kind=FactKind.TASKS, at=self.at, details={"tasks": list(tasks.values())})
        if last and self.turn and last.at >= self.turn.at:
            new, self.facts = new._replace(id=last.id), [fact for fact in self.facts if fact is not last]
        self.facts.append(new)

    def edited(self, change: EditedFile, by_subagent: bool = False) -> None:
        self.edited_paths.setdefault(change.path, []).append(change)
        path, result = one_line(self._db.clean(change.path), _LINE), DELETED if change.deleted else ""
        self.facts.append(Fact(kind=FactKind.EDIT, at=change.at, text=path, result=result, by_subagent=by_subagent))

    def _memory_call(self, entry: Entry) -> None:
        self.call_failed = entry.failed and names.REFUSAL not in entry.detail
        if self.bookmark.answering == Answering.PERSON and self._last_words():
            self.bookmark.answering = Answering.OUR_TOOL

    def _reconnected(self, entry: Entry) -> None:
        self.call_failed = False

    def _hold(self, entry: Entry) -> None:
        """When several hooks continue one Stop, the model's reply is more than a reply to ours."""
        if entry.kind is Kind.OTHER_HOLD:
            self.bookmark.answering = Answering.OTHER_HOLD
        elif self.bookmark.answering != Answering.OTHER_HOLD:
            self.bookmark.answering = Answering.OUR_HOLD

    def _notice(self, entry: Entry) -> None:
        if self.turn and self.turn.stopped in (Stopped.MID_TURN, Stopped.UNANSWERED):  # that turn goes on
            self.bookmark.answering = Answering.PERSON
        else:
            self.bookmark.answering = Answering.NOTICE if entry.kind is Kind.NOTICE else Answering.REPORT

    def _interrupt(self, entry: Entry) -> None:
        if self.bookmark.answering == Answering.OUR_HOLD:
            self.declined_at = self.at
        elif self.turn and self.bookmark.answering not in (Answering.NOTICE, Answering.REPORT):
            self._stop(Stopped.INTERRUPTED)

    def _api_error(self, entry: Entry) -> None:
        """In a reply to a hook or a notice, it leaves the session stuck but the person's turn whole."""
        if self.bookmark.answering == Answering.NOTICE:
            self.bookmark.answering = Answering.PERSON
        elif self.bookmark.answering != Answering.OUR_HOLD:
            self._stop(Stopped.API_ERROR)
        self._set_turn(self._current()._replace(error=one_line(self.clean(entry.text), _LINE)))

    def _title(self, entry: Entry) -> None:
        title, last = one_line(self.clean(entry.text), _LINE), self.last(FactKind.TITLE)
        if any(map(str.isalpha, title)) and not (last and last.text == title):
            self._add(FactKind.TITLE, title)


_HANDLERS: dict[Kind, Callable[[Rows, Entry], None]] = {
    Kind.REQUEST: Rows._request,
    Kind.COMPACTION: Rows._mark,
    Kind.REWIND: Rows._rewind,
    Kind.ANSWER: Rows._answer,
    Kind.CALL: Rows._call,
    Kind.BUSY: Rows._busy,
    Kind.RESULT: Rows._result,
    Kind.REFUSAL: Rows._refusal,
    Kind.DIALOG: Rows._dialog,
    Kind.PLAN: Rows._plan,
    Kind.TASK: Rows._tasks,
    Kind.TASKS: Rows._tasks,
    Kind.MEMORY_CALL: Rows._memory_call,
    Kind.RECONNECTED: Rows._reconnected,
    Kind.OUR_HOLD: Rows._hold,
    Kind.OTHER_HOLD: Rows._hold,
    Kind.NOTICE: Rows._notice,
    Kind.REPORT: Rows._notice,
    Kind.INTERRUPT: Rows._interrupt,
    Kind.API_ERROR: Rows._api_error,
    Kind.TITLE: Rows._title,
}


def _key(call_id: str) -> str:
    return f"{digest(call_id):08x}"
