"""Folding the conversation in a transcript into the automatic record, with no model.

Text is redacted before it is shortened, since half a secret matches no rule. Most actions and answers
are soon replaced by later ones, so those two stay raw until `finish`.
"""

import time
from collections.abc import Callable

from engram_hooks import names
from engram_hooks.entries import Entry, Kind
from engram_hooks.journal.bookmark import Bookmark
from engram_hooks.protocol import replies, sentences
from engram_hooks.protocol.record import (
    Action,
    Change,
    Exchange,
    Outcome,
    PlanState,
    Record,
    Remark,
    Stopped,
    Task,
    Timing,
    last_finished_at,
    open_tasks,
)
from engram_hooks.protocol.text import FRAME, both_ends, digest, fold, one_line, without_blocks, without_bold
from engram_hooks.store.sessions import Activity
from engram_hooks.store.turns import Turn
from engram_hooks.values import Value

# How many of each the record keeps.
_EXCHANGES, _ACTIONS, _DECISIONS, _TASKS, _REMARKS = 5, 3, 12, 40, 3
# How many characters of each.
_REQUEST, _ANSWER, _PLAN, _EXCHANGE, _ACTION, _LINE, _REMARK = 2000, 2400, 16_000, 240, 160, 300, 1200
_SHORTEST_REMARK = 90  # a shorter one only announces the next call
_MOST_READ = 100_000
_TICK = 1e-6
_NO_RESULT = "no result"
_ATTEMPTS = {
    "edited": "tried to edit",
    "deleted": "tried to delete",
    "ran": "tried to run",
    "read": "tried to read",
    "fetched": "tried to fetch",
}
_SECRETS = ("password", "passphrase", "secret", "token", "api key", "contrasena", "clave")  # that a dialog asks for
_CLOSED_TASKS = ("completed", "deleted", "cancelled")


class HandedPlan(Value):
    text: str
    session_id: str  # that the prompt names as its source
    at: float


class Recorder:
    def __init__(self, bookmark: Bookmark, record: Record, activity: Activity, redact: Callable[[str], str]) -> None:
        self.bookmark, self.record, self.activity, self.redact = bookmark, record, activity, redact
        self.turns: dict[int, Turn] = {}  # that this read has opened or answered, by number
        self.rules: list[tuple[str, float]] = []  # that the person has typed, with their times
        self.handed_plan: HandedPlan | None = None
        self.edited_paths: dict[str, Change] = {}  # by the path as it was given, before redaction
        self.declined = False  # the person pressed Esc on a request for a summary
        self.call_failed: bool | None = None  # the last call to a mem_* tool, if this read saw one
        self.summarised_at = 0.0  # if this read passed the summary
        self.at = bookmark.last_at  # of the latest entry. It never goes back, though a transcript's times can
        self._said_is_raw = False
        self._may_go_on = True  # an answer in the transcript can be a remark whose tool call is not written yet

    def clean(self, text: str) -> str:
        return self.redact(_readable(without_blocks(text, FRAME))).strip()

    def take(self, entry: Entry, at: float) -> None:
        """An entry of the main conversation. Edits and commands go through `recorded_work` too."""
        if entry.kind is not Kind.TITLE:  # a host repeats the title when nothing has happened
            self.bookmark.entries += 1
        self.at = max(self.at + _TICK, min(at or time.time(), time.time()))
        if handler := _HANDLERS.get(entry.kind):
            handler(self, entry)

    def _request(self, entry: Entry) -> None:
        mark = self.bookmark
        asked = both_ends(self.clean(entry.text), _REQUEST)
        is_repeat = asked == self.record.asked and not self.record.said and self.record.stopped != Stopped.INTERRUPTED
        mark.turn_began = self.at
        if mark.early_prompt or (is_repeat and not entry.parent and self.record.stopped):  # known by another route
            mark.early_prompt = False
            if asked == self.record.asked:
                return
        self._close_turn()
        answering = replies.replied_to(asked, self.record.said)
        self._carry_over_remarks()
        self._retire_request(asked)
        record = self.record
        names_work = not replies.names_no_work(asked) and sentences.rules(asked) != [asked]
        if record.is_committed and names_work and not (record.stopped or answering):
            record.piece_began, record.piece, record.is_committed = mark.turns + 1, one_line(asked, _EXCHANGE), False
        record.asked, record.answering, record.said = asked, answering, ""
        record.stopped, record.error = Stopped.UNANSWERED, ""
        if names_work and not record.first:
            record.first = one_line(asked, _EXCHANGE)
        mark.turns += 1
        mark.held = mark.held_by_another = mark.aside = False
        self.turns[mark.turns] = Turn(number=mark.turns, at=self.at, request=asked, answer="")
        self.activity.prompts += 1
        if entry.detail == entry.text == asked:  # most prompts, which need no second cleaning
            typed = asked
        else:
            typed = self.clean(entry.detail)
        self._note_rules(typed)
        for prohibition in sentences.prohibitions(typed):
            self._decided(f'"{prohibition}"')

    def _carry_over_remarks(self) -> None:
        """A request in mid-turn, or after Esc, does not make what the model had found out any less needed."""
        if self.record.stopped:
            self._keep_as_a_remark()
            self.record.remarks = [Remark(text=each.text, is_earlier=True) for each in self.record.remarks]
        else:
            self.record.remarks = ()

    def _keep_as_a_remark(self) -> None:
        """What was said last is about to be replaced."""
        record = self.record
        if len(record.said) >= _SHORTEST_REMARK:
            record.remarks = [*record.remarks, Remark(text=record.said)][-_REMARKS:]

    def _note_rules(self, typed: str) -> None:
        self.rules += [(rule, self.at) for rule in sentences.rules(typed)]

    def _retire_request(self, next_request: str) -> None:
        """The latest request becomes an earlier one."""
        record = self.record
        if record.summarised:
            self._start_again()
            self.record.actions = ()
            return
        record.tasks_are_current, record.tasks_are_earlier = bool(open_tasks(record)), True
        record.finished_at = last_finished_at(record)
        if record.asked:
            asked = record.asked
            if record.answering:
                asked += f" [in reply to: {replies.closing_question(record.answering) or record.answering}]"
            outcome = record.stopped or one_line(without_bold(record.said), _EXCHANGE)
            exchanges = [
                *record.earlier,
                Exchange(asked=both_ends(" ".join(asked.split()), _EXCHANGE), outcome=outcome),
            ]
            record.earlier = exchanges[:1] + exchanges[1:][1 - _EXCHANGES :]  # the first says what the session was for
        record.actions = [action for action in record.actions if action.order != Timing.BEFORE_ASKED]
        for action in record.actions:
            action.order = Timing.BEFORE_ASKED
        is_over = record.plan_state == PlanState.STARTED and not (record.stopped or open_tasks(record))
        if is_over and not replies.names_no_work(next_request):
            record.plan_state = PlanState.EARLIER

    def _answer(self, entry: Entry) -> None:
        mark, record = self.bookmark, self.record
        mark.held_by_another = False
        if mark.aside:
            return
        if mark.unclear_check_at:
            self._explain_unclear_check(entry.text)
        record.stopped, record.error = Stopped.ANSWERED, ""
        if not mark.held:
            if entry.text.strip()[:_SHORTEST_REMARK] != record.said.strip()[:_SHORTEST_REMARK]:  # a payload repeats it
                self._keep_as_a_remark()
            record.said, record.said_at, self._said_is_raw = entry.text, self.at, True
            for action in record.actions:
                if action.order == Timing.LAST:
                    action.order = Timing.BEFORE_SAID

    def answered_in_a_payload(self, text: str) -> None:
        """Another Stop hook's hold can be in the transcript already, and it came after this answer."""
        held_by_another = self.bookmark.held_by_another
        self.take(Entry(kind=Kind.ANSWER, text=text), self.at)
        self.bookmark.held_by_another, self._may_go_on = held_by_another, False

    def _explain_unclear_check(self, text: str) -> None:
        is_an_announcement = len(text) < _SHORTEST_REMARK and text.rstrip().endswith(":")
        for check in self.record.checks:
            if (
                check.outcome == Outcome.UNCLEAR
                and check.at == self.bookmark.unclear_check_at
                and not is_an_announcement
            ):
                check.lines = [one_line(self.clean(text), _ACTION)]
        self.bookmark.unclear_check_at = 0.0

    def _close_turn(self) -> None:
        """Keep what the model has said last as the turn's answer."""
        if self._said_is_raw:
            self.record.said, self._said_is_raw = both_ends(self.clean(self.record.said), _ANSWER), False
            if number := self.bookmark.turns:
                turn = self.turns.setdefault(number, Turn(number=number, at=self.at, request="", answer=""))
                turn.answer = self.record.said

    def _call(self, entry: Entry) -> None:
        self.activity.calls += 1
        self.bookmark.aside, self.bookmark.unclear_check_at = False, 0.0
        if entry.text:
            self._start_again()
            text = f"{entry.text} {entry.path or entry.detail}".strip()
            action = Action(id=_key(entry.id), text=text, result=_NO_RESULT if entry.awaited else "")
            self.record.actions = [*self.record.actions, action][-_ACTIONS:]
        self._busy(entry)

    def _busy(self, entry: Entry) -> None:
        self.record.stopped, self.record.error = Stopped.MID_TURN, ""

    def _action(self, id: str) -> Action:
        """The call's action. If it is no longer among the last few, a stand-in."""
        return next((action for action in self.record.actions if action.id == _key(id)), Action(text="a tool call"))

    def returned(self, id: str, result: str) -> None:
        """`result` is already redacted."""
        self._action(id).result = one_line(result, _LINE)

    def _result(self, entry: Entry) -> None:
        text = one_line(self.clean(entry.text), _ACTION) if entry.text else ""
        if entry.failed:
            self._reworded_as_an_attempt(entry.id)
            text = f"failed: {text}"
        self.returned(entry.id, text)

    def _reworded_as_an_attempt(self, id: str) -> Action:
        """The call's action, reworded as something that did not happen."""
        action = self._action(id)
        verb, space, rest = action.text.partition(" ")
        action.text = _ATTEMPTS.get(verb, verb) + space + rest
        return action

    def _refusal(self, entry: Entry) -> None:
        action = self._reworded_as_an_attempt(entry.id)
        action.result = "refused by the person"
        if reason := self.clean(entry.text):
            self._decided(f'Refused ({self._worded(action)}): "{both_ends(reason, 2 * _LINE)}"')
            self._note_rules(self.clean(entry.detail))

    def _decision(self, entry: Entry) -> None:
        question, answer = one_line(self.clean(entry.text), _LINE), both_ends(self.clean(entry.detail), 2 * _LINE)
        if any(word in fold(question) for word in _SECRETS) and " " not in answer and not answer.isalpha():
            answer = "[REDACTED]"
        self.record.decisions = [old for old in self.record.decisions if not old.startswith(f'{question} "')]
        self._decided(f'{question} "{answer}"')

    def _decided(self, text: str) -> None:
        text = " ".join(text.split())
        self.record.decisions = [*(old for old in self.record.decisions if old != text), text][-_DECISIONS:]

    def _plan(self, entry: Entry) -> None:
        if entry.text or entry.detail != PlanState.DRAFTED:
            self._start_again()
            self.record.plan = both_ends(self.clean(entry.text), _PLAN) or self.record.plan
            self.record.plan_state, self.record.planned_at = entry.detail, self.at
            self.activity.plans += 1
        if entry.id:
            self.handed_plan = HandedPlan(text=self.record.plan, session_id=entry.id, at=self.at)

    def _tasks(self, entry: Entry) -> None:
        self._start_again()
        record = self.record
        tasks = {task.id: task for task in record.tasks if entry.kind is Kind.TASK}
        for update in entry.tasks if entry.kind is Kind.TASKS else [entry]:
            if update.detail in _CLOSED_TASKS:
                tasks.pop(update.id, None)
            elif update.id in tasks or (update.text and len(tasks) < _TASKS):
                task = tasks.setdefault(update.id, Task(id=update.id))
                task.text = one_line(self.clean(update.text), _LINE) or task.text
                if update.detail:
                    task.started = update.detail == "in_progress"
        if record.tasks and not tasks and record.plan_state == PlanState.STARTED:
            record.plan_state = PlanState.FINISHED
        record.tasks, record.tasks_are_current = list(tasks.values()), True
        record.tasks_are_earlier = False

    def _memory_call(self, entry: Entry) -> None:
        self.call_failed = entry.failed and names.REFUSAL not in entry.detail
        if self.bookmark.summary_unread and entry.text == names.SUMMARY_TOOL and not entry.failed:
            # The transcript lagged the server, so what was just read came before the summary.
            self.summarised()
            self.bookmark.summary_unread = False

    def _reconnected(self, entry: Entry) -> None:
        self.call_failed = False

    def _hold(self, entry: Entry) -> None:
        """When several hooks continue one Stop, the model's reply is more than a reply to ours."""
        mark = self.bookmark
        mark.held_by_another |= entry.kind is Kind.OTHER_HOLD
        mark.held = not mark.held_by_another

    def _notice(self, entry: Entry) -> None:
        self.bookmark.held = False
        self.bookmark.aside = entry.kind is Kind.NOTICE and self.record.stopped != Stopped.MID_TURN

    def _interrupt(self, entry: Entry) -> None:
        if self.bookmark.held:
            self.activity, self.declined = Activity(), True
        elif not self.bookmark.aside:
            self.record.stopped = Stopped.INTERRUPTED

    def _api_error(self, entry: Entry) -> None:
        """In a reply to a hook or a notice, it leaves the session stuck but the person's turn whole."""
        self.record.error = one_line(self.clean(entry.text), _LINE)
        if not (self.bookmark.held or self.bookmark.aside):
            self.record.stopped = Stopped.API_ERROR

    def _title(self, entry: Entry) -> None:
        if any(map(str.isalpha, entry.text)) and not self.bookmark.title_is_outdated:
            self.record.title = one_line(self.clean(entry.text), _LINE)

    def worked(self, at: float) -> None:
        self._start_again()
        self.record.worked_at = max(self.record.worked_at, at)

    def summarised(self) -> None:
        """A complete summary covers the record, which stays as it is until something else happens."""
        self.record.summarised, self.activity, self.summarised_at = True, Activity(), self.at
        self.bookmark.early_prompt, self.bookmark.title_is_outdated = False, True
        self.bookmark.unsettled = ()

    def _start_again(self) -> None:
        """After a summary. What still holds is kept: the turn under way, checks, decisions, and unshown tasks."""
        old = self.record
        if old.summarised:
            self.record = Record(
                asked=old.asked, answering=old.answering, checks=old.checks, decisions=old.decisions, tasks=old.tasks
            )
            for name in ("said", "stopped", "attempts", "piece_began", "piece", "is_committed"):
                setattr(self.record, name, getattr(old, name))

    def finish(self) -> None:
        """Leave no raw text."""
        self._close_turn()
        for action in self.record.actions:
            action.text = self._worded(action)
        if not (self.record.stopped or self._may_go_on):
            self.record.remarks = ()
        for remark in self.record.remarks:
            remark.text = one_line(self.clean(remark.text), _REMARK)

    def _worded(self, action: Action) -> str:
        return one_line(self.clean(action.text), _ACTION)


_HANDLERS: dict[Kind, Callable[[Recorder, Entry], None]] = {
    Kind.REQUEST: Recorder._request,
    Kind.ANSWER: Recorder._answer,
    Kind.CALL: Recorder._call,
    Kind.BUSY: Recorder._busy,
    Kind.RESULT: Recorder._result,
    Kind.REFUSAL: Recorder._refusal,
    Kind.DECISION: Recorder._decision,
    Kind.PLAN: Recorder._plan,
    Kind.TASK: Recorder._tasks,
    Kind.TASKS: Recorder._tasks,
    Kind.MEMORY_CALL: Recorder._memory_call,
    Kind.RECONNECTED: Recorder._reconnected,
    Kind.OUR_HOLD: Recorder._hold,
    Kind.OTHER_HOLD: Recorder._hold,
    Kind.NOTICE: Recorder._notice,
    Kind.REPORT: Recorder._notice,
    Kind.INTERRUPT: Recorder._interrupt,
    Kind.API_ERROR: Recorder._api_error,
    Kind.TITLE: Recorder._title,
}


def _key(call_id: str) -> str:
    """The id itself could be taken for a token, and be redacted when the record is stored."""
    return f"{digest(call_id):08x}"


def _readable(text: str) -> str:
    """As much of a huge text as is worth redacting. It is cut between words, so no secret is cut in two."""
    if len(text) <= _MOST_READ:
        return text
    opening = "".join(text[: _MOST_READ // 2].rsplit(maxsplit=1)[:-1])
    if "private" in text.lower():  # a block or a key may have opened in the part that is left out
        return f"{opening} …"
    return f"{opening} … " + "".join(text[-_MOST_READ // 2 :].split(maxsplit=1)[1:])
