"""Quoting a session. The lines are chosen in the order of their worth, and shown in the order of time.

1. The last request and its answer. If that turn was cut off: its last remarks and actions, its checks and open tasks.
   Then the files and the commits.
2. The first request, any plan, the person's answers in dialogs, the session's summary, and the turn before the last.
3. Earlier requests and answers, newest first and shorter with age. A compaction stands for the turns before it.

The first two may take all the room that the briefing has to spare. The third only fills a usual size.
"""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from engram_hooks.briefing import recurring, repository_lines, summary_lines
from engram_hooks.briefing.overview import WorkItem, id_of
from engram_hooks.journal import record_text
from engram_hooks.journal.record import Record
from engram_hooks.journal.rows import SHORTEST_REMARK
from engram_hooks.store import rules, turns
from engram_hooks.store.database import Database
from engram_hooks.store.facts import Fact, FactKind, Outcome
from engram_hooks.store.turns import Remark, TurnRow
from engram_hooks.text import conversation
from engram_hooks.text.strings import counted, escaped, joined_within, one_line, units
from engram_hooks.work.git_state import GitState

ROOM = 3000
_SHARE_FILLED = 0.7  # of that room, by earlier turns
# Characters. These shrink in proportion when there is less than `ROOM` in all.
_LAST_REQUEST, _LAST_ANSWER, _REMARK, _FIRST_REQUEST = 700, 1400, 450, 500
_EARLIER_TURNS = ((400, 600), (250, 300), (160, 160))  # a request and its answer. The last pair is for all older turns
_PLAN, _TASKS, _DIALOG = 700, 900, 700
_FILES, _FILES_BESIDE_AN_ANSWER = 1200, 300
_MOST_REMARKS, _MOST_ACTIONS, _CHECKS_BESIDE_AN_ANSWER, _TURNS_READ = 3, 3, 2, 40
_SAYS_MUCH, _MOST_TURNS_BACK = 450, 3  # the characters of such a turn, and how far back one is looked for
_AT_THE_END = float("inf")
_ROOM_FOR_GAPS = 50


class Line(NamedTuple):
    at: float
    text: str
    turn: int = 0  # the number of the turn whose request it is
    part: str = ""  # of that request, if it has only one sentence
    follows: "Line | None" = None  # the request without which an answer is not quoted
    action: Fact | None = None  # the actions that follow each other share a line


class Quotation(NamedTuple):
    lines: list[str]  # escaped
    is_cut: bool


def of(db: Database, item: WorkItem, git_state: GitState, usual: int, most: int) -> Quotation:
    """It has `most` characters at most, and about `usual` unless the session's ending needs more."""
    scale, record = min(1.0, most / ROOM), item.handoff.record
    chosen = _Chosen()
    if record is None:
        chosen.take(_summaries(db, item, git_state, scale), most)
        return chosen.in_order()
    found = _Candidates(item, record, git_state, scale)
    for lines in (
        found.ending(),
        found.beginning(),
        _summaries(db, item, git_state, scale),
        found.turn_before_the_last(),
    ):
        chosen.take(lines, most)
    for lines in found.earlier_turns():
        if not chosen.take(lines, min(usual * _SHARE_FILLED, most)):
            break
    chosen.take(found.prohibitions(), most)
    return chosen.in_order()


class _Chosen:
    def __init__(self) -> None:
        self._lines: list[Line] = []
        self._used, self._is_cut = _ROOM_FOR_GAPS, False

    def take(self, lines: Iterator[Line], room: float) -> bool:
        """Each that is new, until one does not fit in `room`. Then any that are shorter, and it returns False."""
        all_fit = True
        for line in lines:
            if self._has(line) or (line.follows and not self._has(line.follows)):
                continue
            if self._used + units(line.text) + 1 <= room:
                self._used += units(line.text) + 1
                self._lines.append(line)
            else:
                all_fit = False
        self._is_cut |= not all_fit
        return all_fit

    def _has(self, line: Line) -> bool:
        """A request is quoted once, at whichever length came first. A part of it is added if that cut it out."""
        quoted = (each.text for each in self._lines if line.turn and each.turn == line.turn)
        return any(line.part in text for text in quoted)

    def in_order(self) -> Quotation:
        began = {0: 0.0} | {line.turn: line.at for line in self._lines if line.turn}
        gaps = [
            Line(at=began[later], text=f"[{counted(later - before - 1, 'turn')} left out]")
            for before, later in pairwise(sorted(began))
            if later - before > 1
        ]
        ordered, texts = sorted([*gaps, *self._lines], key=lambda line: line.at), []
        for are_actions, lines in groupby(ordered, key=lambda line: line.action is not None):
            if are_actions:
                texts.append(record_text.actions([line.action for line in lines if line.action]))
            else:
                texts += [line.text for line in lines if line.text]
        is_shortened = any("…" in text for text in texts)  # here, or when it was stored
        return Quotation(lines=list(map(escaped, texts)), is_cut=self._is_cut or is_shortened or bool(gaps))


def _summaries(db: Database, item: WorkItem, git_state: GitState, scale: float) -> Iterator[Line]:
    for part in (part for part in item.handoff.parts if part.kind != "automatic"):
        lines = summary_lines.of_part(db, part, git_state, scale)
        is_in_the_header = part.id == id_of(item) and part.kind == "summary"
        yield from (Line(at=part.updated_at, text=text) for text in (lines[1:] if is_in_the_header else lines))


class _Candidates:
    """The lines that a journal offers. Each method gives the best first."""

    def __init__(self, item: WorkItem, record: Record, git_state: GitState, scale: float) -> None:
        self._item, self._record, self._git_state, self._scale = item, record, git_state, scale
        self._latest = turns.latest(record.db, record.id, _TURNS_READ)
        self._last = self._latest[-1] if self._latest else record.last_turn
        # A transcript that ends on the model's words does not say whether those were its answer.
        self._is_at_work = bool(self._last.stopped) or conversation.announces_a_call(self._last.answer)
        compacted_at = max((part.updated_at for part in item.handoff.parts if part.kind == "compaction"), default=0)
        self._earlier = [turn for turn in self._latest[-2::-1] if max(turn.at, turn.answered_at) > compacted_at]

    def _limit(self, characters: int) -> int:
        return int(characters * self._scale)

    def _request(self, turn: TurnRow, limit: int, part: str = "") -> Line:
        text = turn.request and record_text.person(part or turn.request, self._limit(limit))
        return Line(at=turn.at, text=text, turn=turn.number, part=part)

    def _answer(self, turn: TurnRow, limit: int) -> Iterator[Line]:
        if turn.answer and not turn.stopped:  # else its last words were only a remark
            yield Line(
                at=turn.answered_at,
                text=record_text.model(turn.answer, self._limit(limit)),
                follows=self._request(turn, limit),
            )

    def ending(self) -> Iterator[Line]:
        last = self._last
        yield self._request(next((turn for turn in reversed(self._latest) if turn.request), last), _LAST_REQUEST)
        yield self._request(last, _LAST_REQUEST)
        yield Line(at=_AT_THE_END, text=record_text.how_it_stopped(last, self._item.running or self._item.is_own))
        yield from self._answer(last, _LAST_ANSWER)
        if self._is_at_work:
            yield from self._work_under_way()
        if tasks := self._record.open_tasks(self._item.handoff.summarised_at):
            named = joined_within(record_text.tasks(tasks), self._limit(_TASKS), separator="; ")
            if tasks.at > last.at:
                yield Line(at=_AT_THE_END, text=f"Open tasks: {named}")
            elif last.stopped or any(turn.at < tasks.at for turn in self._earlier[:2]):
                yield Line(at=tasks.at, text=f"Tasks that were open then: {named}")
        room = _FILES if self._is_at_work or len(last.answer) < _REMARK else _FILES_BESIDE_AN_ANSWER
        of_git = repository_lines.of_session(self._item, self._record, self._git_state, self._limit(room))
        yield from (Line(at=_AT_THE_END, text=text) for text in [*self._checks(), *of_git])

    def _work_under_way(self) -> Iterator[Line]:
        """A request in mid-turn, or after Esc, does not make what the model had found out any less needed."""
        answered = [place for place, turn in enumerate(self._latest) if not turn.stopped]
        cut_off = self._latest[answered[-1] + 1 :] if answered else self._latest
        said = [each for turn in cut_off for each in (*turn.remarks, Remark(at=turn.answered_at, text=turn.answer))]
        kept = [each for each in said if len(each.text) >= SHORTEST_REMARK][-_MOST_REMARKS:]
        kept += [each for each in said[-1:] if each.text and each not in kept]
        for remark in reversed(kept):  # each from its start, which is where a finding is stated
            yield Line(at=remark.at, text=f"Model: {one_line(remark.text, self._limit(_REMARK))}")
        actions = self._record.last_actions(_MOST_ACTIONS)
        for action in reversed([each for each in actions if cut_off and each.at > cut_off[0].at] or actions[-1:]):
            yield Line(at=action.at, text=record_text.actions([action]), action=action)

    def _checks(self) -> list[str]:
        """Newest first. An answer tells how things stand, so only the last few go beside it, and no outdated pass."""
        record = self._record
        checks = recurring.with_earlier_failures(record, self._item.handoff.session)[::-1]
        has_moved_on = bool(checks) and repository_lines.has_moved_on(self._item, record, self._git_state)
        if not self._is_at_work:
            failing = [check for check in checks if check.outcome == Outcome.FAILED]
            others = [check for check in checks if check not in failing and not has_moved_on]
            checks = [*failing, *others][:_CHECKS_BESIDE_AN_ANSWER]
        return ["\n".join(record_text.check(record, check, has_moved_on)) for check in checks]

    def beginning(self) -> Iterator[Line]:
        record = self._record
        for fact in reversed(record.dialogs):
            yield Line(at=fact.at, text=record_text.quoted(record_text.dialog(fact), self._limit(_DIALOG)))
        for rule in rules.withdrawn_from_session(record.db, self._item.handoff.session.id):
            yield Line(at=rule.created_at, text=f"[The rule that was set here, #{rule.id}, has since been withdrawn.]")
        if first := record.first_request():
            yield self._request(first, _FIRST_REQUEST)
        if plan := record.plan:
            text = conversation.plan_title(plan.text)
            if plan.at > max(record.last_at(FactKind.COMMIT), self._item.handoff.summarised_at):
                text = " / ".join(conversation.plan_gist(plan.text))
            if not conversation.is_short_plan(plan.text):
                text += " …"
            yield Line(at=plan.at, text=f"{record_text.plan_heading(plan)}: {one_line(text, self._limit(_PLAN))}")

    def _real_turns_back(self) -> int:
        """How many turns back lies the last that says much. "commit it" and "thanks" say nothing without it."""
        is_long = (len(turn.request) + len(turn.answer) > _SAYS_MUCH for turn in self._earlier[:_MOST_TURNS_BACK])
        return next((place for place, is_so in enumerate(is_long, start=1) if is_so), 1)

    def _turn(self, turn: TurnRow, age: int) -> Iterator[Line]:
        request, answer = _EARLIER_TURNS[min(age, len(_EARLIER_TURNS) - 1)]
        yield self._request(turn, request)
        yield from self._answer(turn, answer)

    def turn_before_the_last(self) -> Iterator[Line]:
        for turn in self._earlier[: self._real_turns_back()]:
            yield from self._turn(turn, age=0)

    def earlier_turns(self) -> Iterator[Iterator[Line]]:
        older = self._earlier[self._real_turns_back() :]
        return (self._turn(turn, age) for age, turn in enumerate(older, start=1))

    def prohibitions(self) -> Iterator[Line]:
        """What the person ruled out is kept, though the rest of that request be left out."""
        for turn in self._latest[-2::-1]:
            yield from (self._request(turn, _FIRST_REQUEST, each) for each in conversation.prohibitions(turn.request))
