"""Quoting a session. The lines are chosen in the order of their worth, and shown in the order of time.

1. The last request and its answer. If that turn was cut off: its last remarks and actions, its checks and open tasks.
   Then the files and the commits.
2. The first request, any plan, the person's answers in dialogs, and the session's summary.
3. Earlier requests and answers, newest first and shorter with age. A compaction stands for the turns before it.

The first two may take all the room that the briefing has to spare. The third only fills what is left of `room`.
"""

from itertools import groupby, pairwise

from engram_hooks.briefing import recurring, repository_lines, summary_lines
from engram_hooks.briefing.overview import WorkItem, id_of
from engram_hooks.journal import record_text
from engram_hooks.journal.record import Record
from engram_hooks.journal.rows import SHORTEST_REMARK
from engram_hooks.protocol import plans, replies, sentences
from engram_hooks.protocol.journal import Fact, FactKind, Outcome, Remark, TurnRow
from engram_hooks.protocol.text import counted, escaped, joined_within, one_line, units
from engram_hooks.store import rules, turns
from engram_hooks.store.database import Database
from engram_hooks.values import Value
from engram_hooks.work.evidence import Evidence

ROOM = 3000
_SHARE_FILLED = 0.7  # of `room`, by lines that are only spare
# Characters. These shrink in proportion when there is less than `ROOM` in all.
_LAST_REQUEST, _LAST_ANSWER, _REMARK, _FIRST_REQUEST = 700, 1400, 450, 500
_EARLIER_TURNS = ((400, 600), (250, 300), (160, 160))  # a request and its answer. The last pair is for all older turns
_PLAN, _TASKS, _DIALOG = 700, 900, 700
_FILES, _FEWEST_FILES = 1200, 300
_MOST_REMARKS, _MOST_ACTIONS, _TURNS_READ = 3, 3, 40
_AT_THE_END = float("inf")
_ROOM_FOR_GAPS = 50


class Line(Value):
    at: float
    text: str
    action: Fact | None = None  # the actions that follow each other share a line


class Quotation:
    def __init__(self, db: Database, item: WorkItem, evidence: Evidence, room: int, most: int) -> None:
        self._db, self._item, self._evidence = db, item, evidence
        self._room, self._most, self._used = min(room * _SHARE_FILLED, most), most, _ROOM_FOR_GAPS
        self._scale = min(1.0, most / ROOM)
        self._lines: list[Line] = []
        self._requests: dict[int, TurnRow] = {}  # those that are quoted, by number
        self._former_rules = rules.taken_back(db, item.handoff.session.project_id)
        self.is_cut = False

    def lines(self) -> list[str]:
        """Escaped."""
        record = self._item.handoff.record
        latest = turns.latest(self._db, record.id, _TURNS_READ) if record else []
        if record:
            self._ending(record, latest)
            self._beginning(record)
        self._summaries()
        if record:
            self._earlier_turns(record, latest[:-1])
        return list(map(escaped, self._in_order()))

    def _limit(self, characters: int) -> int:
        return int(characters * self._scale)

    def _add(self, at: float, *texts: str, is_spare: bool = False, action: Fact | None = None) -> bool:
        """All of the lines or none. `is_spare`: only if they fit in `room`."""
        cost = sum(units(text) + 1 for text in texts)
        if self._used + cost > (self._room if is_spare else self._most):
            self.is_cut = True
            return False
        self._used += cost
        self._lines += [Line(at=at, text=text, action=action) for text in texts]
        self.is_cut |= any("…" in text for text in texts)  # the mark of whatever was shortened, here or in the store
        return True

    def _request(self, turn: TurnRow, limit: int, is_spare: bool = False) -> bool:
        if turn.number in self._requests or not turn.request:
            return True
        if not self._add(turn.at, self._as_typed(turn.request, limit), is_spare=is_spare):
            return False
        self._requests[turn.number] = turn
        return True

    def _as_typed(self, text: str, limit: int) -> str:
        """A request may set a rule that is no longer in force."""
        line = record_text.person(text, self._limit(limit))
        if any(sentence in line for sentence in self._former_rules):
            return f"{line} [that rule has since been withdrawn]"
        return line

    def _ending(self, record: Record, latest: list[TurnRow]) -> None:
        last = record.last_turn
        is_at_work = _may_be_at_work(last)
        self._request(last, _LAST_REQUEST)
        if stop := record_text.how_it_stopped(last, self._item.running):
            self._add(_AT_THE_END, stop)
        if last.stopped:
            self._cut_off_work(record, latest)
        elif last.answer:
            self._add(last.answered_at, record_text.model(last.answer, self._limit(_LAST_ANSWER)))
            for action in record.last_actions(1) if is_at_work else ():
                self._add(action.at, record_text.actions([action]), action=action)
        if (tasks := record.open_tasks(self._item.handoff.summarised_at)) and (last.stopped or tasks.at > last.at):
            self._add(_AT_THE_END if tasks.at > last.at else tasks.at, self._tasks(tasks, last))
        for check in reversed(recurring.with_earlier_failures(record, self._item.handoff.session)):
            if is_at_work or check.outcome == Outcome.FAILED:
                self._add(_AT_THE_END, *record_text.check(record, check, self._has_moved_on(record)))
        room = self._limit(_FILES if is_at_work or len(last.answer) < _REMARK else _FEWEST_FILES)
        for line in repository_lines.of_session(self._item, record, self._evidence, room):
            self._add(_AT_THE_END, line)

    def _cut_off_work(self, record: Record, latest: list[TurnRow]) -> None:
        """A request in mid-turn, or after Esc, does not make what the model had found out any less needed."""
        answered = [place for place, turn in enumerate(latest) if not turn.stopped]
        cut_off = latest[answered[-1] + 1 :] if answered else latest
        said = [each for turn in cut_off for each in (*turn.remarks, Remark(at=turn.answered_at, text=turn.answer))]
        kept = [each for each in said if len(each.text) >= SHORTEST_REMARK][-_MOST_REMARKS:]
        kept += [each for each in said[-1:] if each.text and each not in kept]
        for remark in reversed(kept):  # each from its start, which is where a finding is stated
            self._add(remark.at, f"Model: {one_line(remark.text, self._limit(_REMARK))}")
        actions = record.last_actions(_MOST_ACTIONS)
        for action in reversed([each for each in actions if each.at > cut_off[0].at] or actions[-1:]):
            self._add(action.at, record_text.actions([action]), action=action)

    def _tasks(self, fact: Fact, last: TurnRow) -> str:
        label = "Open tasks" if fact.at > last.at else "Tasks that were open then"
        return f"{label}: {joined_within(record_text.tasks(fact), self._limit(_TASKS), separator='; ')}"

    def _has_moved_on(self, record: Record) -> bool:
        return repository_lines.has_moved_on(self._item, record, self._evidence)

    def _beginning(self, record: Record) -> None:
        for fact in reversed(record.dialogs):
            self._add(fact.at, record_text.quoted(record_text.dialog(fact), self._limit(_DIALOG)))
        if first := record.first_request():
            self._request(first, _FIRST_REQUEST)
        if plan := record.plan:
            text = plans.title(plan.text)
            if plan.at > max(record.last_at(FactKind.COMMIT), self._item.handoff.summarised_at):
                text = " / ".join(plans.gist(plan.text))
            if len(text) < len(plan.text) and not plans.is_short(plan.text):
                text += " …"
            self._add(plan.at, f"{record_text.plan_heading(plan)}: {one_line(text, self._limit(_PLAN))}")

    def _summaries(self) -> None:
        for part in self._item.handoff.parts:
            if part.kind != "automatic":
                lines = summary_lines.of_part(self._db, part, self._evidence, self._scale)
                is_in_the_header = part.id == id_of(self._item) and part.kind == "summary"
                for line in lines[1:] if is_in_the_header else lines:
                    self._add(part.updated_at, line)

    def _earlier_turns(self, record: Record, earlier: list[TurnRow]) -> None:
        parts = self._item.handoff.parts
        compacted_at = max((part.updated_at for part in parts if part.kind == "compaction"), default=0)
        newest_first = [turn for turn in reversed(earlier) if max(turn.at, turn.answered_at) > compacted_at]
        if newest_first:  # "commit it" and "thanks" say nothing without the turn before
            self._earlier_turn(newest_first[0], *_EARLIER_TURNS[0], is_spare=False)
        last, tasks = record.last_turn, record.open_tasks(self._item.handoff.summarised_at)
        if tasks and tasks.at <= last.at and not last.stopped:
            self._add(tasks.at, self._tasks(tasks, last), is_spare=True)
        if len(last.answer) < SHORTEST_REMARK and not last.stopped:  # such as "Saved.", after the real answer
            for remark in last.remarks[-1:]:
                self._add(remark.at, record_text.model(remark.text, self._limit(_REMARK)), is_spare=True)
        for check in reversed(record.checks):
            if not _may_be_at_work(last) and check.outcome != Outcome.FAILED:
                self._add(_AT_THE_END, *record_text.check(record, check, self._has_moved_on(record)), is_spare=True)
        prohibitions = self._reserved_prohibitions(earlier)
        for age, turn in enumerate(newest_first[1:], start=1):
            if not self._earlier_turn(turn, *_EARLIER_TURNS[min(age, len(_EARLIER_TURNS) - 1)], is_spare=True):
                break
        self._lines += [line for number, line in prohibitions if not self._is_quoted(number, line)]

    def _earlier_turn(self, turn: TurnRow, request: int, answer: int, is_spare: bool) -> bool:
        if not self._request(turn, request, is_spare):
            return False
        if turn.stopped or not turn.answer:  # its last words were only a remark
            return True
        return self._add(turn.answered_at, record_text.model(turn.answer, self._limit(answer)), is_spare=is_spare)

    def _reserved_prohibitions(self, earlier: list[TurnRow]) -> list[tuple[int, Line]]:
        """What the person ruled out keeps its room, though the rest of that request be left out."""
        found = []
        for turn in reversed(earlier):
            for sentence in sentences.prohibitions(turn.request):
                line = Line(at=turn.at, text=self._as_typed(sentence, _FIRST_REQUEST))
                if not self._is_quoted(turn.number, line) and self._add(turn.at, line.text):
                    found.append((turn.number, self._lines.pop()))
        return found

    def _is_quoted(self, number: int, line: Line) -> bool:
        sentence = line.text.removeprefix("Person: ")
        return number in self._requests and any(each.at == line.at and sentence in each.text for each in self._lines)

    def _in_order(self) -> list[str]:
        quoted = [TurnRow(at=0.0), *(self._requests[number] for number in sorted(self._requests))]
        gaps = [
            Line(at=later.at, text=f"[{counted(later.number - before.number - 1, 'turn')} left out]")
            for before, later in pairwise(quoted)
            if later.number - before.number > 1
        ]
        self.is_cut |= bool(gaps)
        ordered = sorted([*gaps, *self._lines], key=lambda line: line.at)
        texts = []
        for are_actions, lines in groupby(ordered, key=lambda line: line.action is not None):
            if are_actions:
                texts.append(record_text.actions([line.action for line in lines if line.action]))
            else:
                texts += [line.text for line in lines]
        return texts


def _may_be_at_work(turn: TurnRow) -> bool:
    """A transcript that ends on the model's words does not say whether those were its answer."""
    return bool(turn.stopped) or replies.announces_a_call(turn.answer)
