"""Laying out the handoff that leads the briefing.

The reader can run `git log` and `git diff`. What it cannot recover is what the person wanted and what the model had
found out, so those get the room. Newer evidence comes before older claims.
"""

import os
from collections.abc import Sequence

from engram_hooks.briefing import list_lines, memory_lines, recurring, requests
from engram_hooks.briefing.budget import Section, fit
from engram_hooks.project import drift
from engram_hooks.protocol import plans, record_text, replies
from engram_hooks.protocol.record import Change
from engram_hooks.protocol.text import age, escaped, joined_within, printable, shorten
from engram_hooks.store import rules
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Compaction, Memory
from engram_hooks.values import Value
from engram_hooks.work import constraints, handoff, threads
from engram_hooks.work.evidence import Evidence, Fate
from engram_hooks.work.handoff import Handoff
from engram_hooks.work.threads import Work


class Allotment(Value):
    """How a section fares when the budget is short. The fields are those of `Section`."""

    priority: int
    share: float
    greedy: bool = False


_ASKED = Allotment(priority=1, share=0.35)
_CONSTRAINTS = Allotment(priority=1, share=0.2)
_STEPS = Allotment(priority=1, share=0.3, greedy=True)
_ENDING = Allotment(priority=2, share=0.25)
_REMARKS = Allotment(priority=2, share=0.3)
_CHECKS = Allotment(priority=2, share=0.2)
_DECISIONS = Allotment(priority=2, share=0.2)
_FILES = Allotment(priority=4, share=0.3)
_COMMITS = Allotment(priority=5, share=0.15)
_PLAN = Allotment(priority=4, share=0.25)
_EARLIER = Allotment(priority=6, share=0.08)
# The sections of a summary that are shown, in order. The rest are left to mem_get_observation.
_CLAIMS = {
    "Goal": Allotment(priority=3, share=0.1),
    "Current Work": Allotment(priority=5, share=0.1),
    "": Allotment(priority=4, share=0.2),
    "Discoveries": Allotment(priority=3, share=0.25, greedy=True),
    "Accomplished": Allotment(priority=6, share=0.15),
    "Relevant Files": Allotment(priority=8, share=0.06),
    "Ideas": Allotment(priority=9, share=0.06),
}
_LONGEST_ASKED, _LONGEST_SAID, _LONGEST_REMARK, _LONGEST_EARLIER = 700, 700, 520, 150
_ROOM_WHEN_FINISHED, _LONGEST_WHEN_FINISHED = 1100, 360
_FATES = {
    Fate.UNCOMMITTED: "Uncommitted",
    Fate.STASHED: "Stashed",
    Fate.UNKNOWN: "Possibly uncommitted (git did not answer)",
    Fate.UNSEEN: "Changed",
    Fate.OUTDATED_STASH: "Stashed, and committed since",
}
_RECOGNISED_BY = 30  # characters
_LINES_IN_THE_BUDGET = 5  # so a line takes at most a fifth of the budget


class LeadLayout:
    def __init__(self, db: Database, lead: Handoff, work: Work | None, evidence: Evidence, *, in_full: bool) -> None:
        """Finished work gets a few lines, not `in_full`."""
        self._db, self._lead, self._work, self._evidence = db, lead, work, evidence
        self._checkout = evidence.here.checkout
        self._title = work.thread.title if work and threads.is_open(work) else handoff.title(lead)
        self._summary = next((part for part in lead.parts if part.kind == "summary"), None)
        self._leftovers = work.leftovers if work else []
        parts = filter(None, [*lead.parts, lead.record_memory])
        self._drifts = {part.id: drift.of_files_anywhere(db, part, evidence.here) for part in parts}
        self._longest_line = db.config.briefing_budget // _LINES_IN_THE_BUDGET
        if not in_full:
            self._longest_line = min(self._longest_line, _LONGEST_WHEN_FINISHED)
        self._is_in_full = in_full
        self._former_rules = rules.taken_back(db, lead.session.project_id)

    def sections(self, shown_elsewhere: Sequence[str]) -> list[Section]:
        """A decision that is among `shown_elsewhere` is not repeated."""
        sections = self._every_section(shown_elsewhere)
        if self._is_in_full:
            return sections
        lines, lost = fit(sections, _ROOM_WHEN_FINISHED)
        is_cut = bool(lost) or any(section.is_cut for section in sections)
        source = f"#{self._lead.parts[0].id}"
        return [Section(heading="", lines=lines, priority=2, share=0.5, source=source, is_cut=is_cut)]

    def _every_section(self, shown_elsewhere: Sequence[str]) -> list[Section]:
        lead, stored = self._lead, self._lead.record_memory
        claims = [part for part in lead.parts if part.kind != "automatic"]
        asked = self._requests(is_covered=stored not in lead.parts)
        if stored and stored in lead.parts:
            heading = f"Latest, from the transcript (#{stored.id}):" if claims else ""
            sections = [self._section(stored, _ASKED, asked, heading), *self._where_it_stopped(stored)]
            sections += self._results(stored, [*asked, lead.record.asked, *shown_elsewhere])
            sections += [*self._what_is_left(), *self._history(stored, asked)]
        else:
            sections = [self._section(stored or claims[0], _ASKED, asked), *self._what_is_left()]
            if stored:
                sections += self._results(stored, [*asked, *shown_elsewhere])
            sections.append(self._section(stored or claims[0], _FILES, self._files(with_committed=False)))
        sections += self._constraints(shown_elsewhere)
        for part in reversed(claims):
            sections += self._claims(part)
        return sections

    def _section(self, part: Memory, rank: Allotment, lines: Sequence[str], heading: str = "") -> Section:
        shown = [escaped(self._with_withdrawals(shorten(line, self._longest_line))) for line in lines if line.strip()]
        return Section(
            heading=heading,
            lines=shown,
            source=f"#{part.id}",
            priority=rank.priority,
            share=rank.share,
            greedy=rank.greedy,
            is_cut=any("…" in line for line in shown),  # the mark of whatever was shortened, here or when it was stored
        )

    def _with_withdrawals(self, line: str) -> str:
        """A request is quoted as it was typed, and so may still set a rule that is no longer in force."""
        if any(sentence in line for sentence in self._former_rules):
            return f"{line} [that rule has since been withdrawn]"
        return line

    def _marked(self, part: Memory, text: str) -> list[str]:
        return drift.mark(text, self._drifts[part.id]).split("\n")

    def _requests(self, is_covered: bool) -> list[str]:
        """The person's own words are quoted even beside a summary, which may have lost a constraint."""
        found, room = self._lead.record, self._longest_line - len('In reply to: ""')
        latest = "" if is_covered else found.asked
        lines = requests.before_the_latest(self._db, self._lead, latest, room) if self._is_in_full else []
        if is_covered:
            return lines
        return lines + record_text.asked(found, min(_LONGEST_ASKED, room), label="Then asked" if lines else "Asked")

    def _constraints(self, shown_elsewhere: Sequence[str]) -> list[Section]:
        if self._summary is None:
            return []
        items = [item for item in constraints.of(self._db, self._summary) if item not in shown_elsewhere]
        return [self._section(self._summary, _CONSTRAINTS, [f"{list_lines.CONSTRAINTS}: {item}" for item in items])]

    def _where_it_stopped(self, stored: Memory) -> list[Section]:
        found, room = self._lead.record, self._longest_line - len('Said before that request: ""')
        return [
            self._section(stored, _REMARKS, record_text.remarks(found, min(_LONGEST_REMARK, room))),
            self._section(stored, _ENDING, record_text.ending(found, min(_LONGEST_SAID, room))),
        ]

    def _results(self, stored: Memory, shown_elsewhere: Sequence[str]) -> list[Section]:
        found = self._lead.record
        recurring.mark_what_was_already_failing(self._db, self._lead)
        decisions = [text for text in found.decisions if not any(text.strip('"') in other for other in shown_elsewhere)]
        return [
            self._section(stored, _CHECKS, record_text.checks(found.checks, self._has_moved_on(stored))),
            self._section(stored, _DECISIONS, [f"Decided: {text}" for text in reversed(decisions)]),
        ]

    def _has_moved_on(self, stored: Memory) -> bool:
        return bool(self._drifts[stored.id] or drift.of_position(self._lead.session, self._checkout))

    def _what_is_left(self) -> list[Section]:
        if not self._is_in_full:
            return []
        lead, heading = self._lead, "Next Steps:"
        steps = threads.numbered(self._work.thread) if self._work and threads.is_open(self._work) else []
        named = list_lines.plan(self._db, self._summary) if self._summary and steps else []
        plan = self._section(lead.parts[0], _CONSTRAINTS, named)
        plan.is_cut = bool(named)
        if lead.record_memory in lead.parts:
            heading = "Next Steps, from before the turns above:"
        return [
            self._section(lead.parts[0], _STEPS, steps, heading),
            plan,
            self._section(
                lead.parts[-1], _STEPS, [f"- {task}" for task in handoff.tasks(self._db, lead)], "Open tasks:"
            ),
        ]

    def _history(self, stored: Memory, asked: list[str]) -> list[Section]:
        """Requests from before this piece of work are told with their outcomes."""
        found = self._lead.record
        earlier = [each for each in found.earlier if not any(each.asked[:_RECOGNISED_BY] in line for line in asked)]
        earlier = [each for each in earlier if not replies.names_no_work(each.asked.partition(" [in reply")[0])]
        plan = self._section(stored, _PLAN, record_text.plan(found, whole_in=stored.id))
        plan.is_cut |= not plans.is_short(found.plan)
        return [
            plan,
            self._section(stored, _FILES, self._files(with_committed=True)),
            self._section(stored, _COMMITS, [f"Commit: {line}" for line in record_text.commits(found)]),
            self._section(stored, _EARLIER, record_text.earlier(earlier, _LONGEST_EARLIER)),
        ]

    def _files(self, with_committed: bool) -> list[str]:
        """Those that are not committed first, with what the sessions that it continues have left."""
        groups: dict[str, dict[str, Change]] = {label: {} for label in _FATES.values()}
        for each in self._leftovers:
            path = each.edit.path
            if each.edit.root.startswith(os.path.join(self._lead.session.root, "")):  # in a submodule
                path = printable(os.path.relpath(os.path.join(each.edit.root, path), self._lead.session.root))
            groups[_FATES[each.fate]].setdefault(path, Change(path=path, deleted=each.edit.deleted))
        listed_above = {path for changes in groups.values() for path in changes}
        stored = self._lead.record_memory
        if stored and with_committed:
            others = [each for each in reversed(self._lead.record.files) if each.path not in listed_above]
            undone = self._evidence.undone(stored.id, [each.path for each in others if each.uncommitted])
            groups["Changed"] |= {each.path: each for each in others if each.path not in undone}
        drifted = self._drifts[stored.id] if stored else {}
        lines = []
        for label, changes in groups.items():
            if changes:
                remark = ""
                if not label.startswith(_FATES[Fate.STASHED]):
                    remark = drift.remark({path: drifted[path] for path in changes if path in drifted})
                room = self._longest_line - len(f"{label}: {remark}")
                lines.append(f"{label}: {joined_within(list(map(record_text.file, changes.values())), room)}{remark}")
        return lines

    def _claims(self, part: Memory) -> list[Section]:
        texts = handoff.sections_of(self._db, part)
        sections = self._texts(part, texts)
        if sections and part.kind == "compaction":
            sections[0].is_cut = True
        if sections and (len(self._lead.parts) > 1 or part.kind == "compaction"):
            facts = [f"#{part.id}", age(now() - part.updated_at)]
            if part.standing == Compaction.UNCONFIRMED:
                facts.append("perhaps a subagent's")
            if handoff.is_overtaken(self._lead, part):
                facts.append("from before the work above")
            line = f"{memory_lines.NAMES[part.kind].capitalize()} ({', '.join(facts)}):"
            sections.insert(0, Section(heading="", lines=[line], priority=3, share=1))
        return sections

    def _texts(self, part: Memory, texts: dict[str, str]) -> list[Section]:
        sections = []
        for name, rank in _CLAIMS.items():
            text = texts.get(name, "")
            if not text or (name == "Goal" and text == self._title):
                continue
            if name == "Ideas" and not self._is_in_full:
                continue
            if name == "Current Work" and handoff.is_overtaken(self._lead, part):
                continue
            lines = self._marked(part, text)
            if name and len(lines) == 1:
                sections.append(self._section(part, rank, [f"{name}: {lines[0].removeprefix('- ')}"]))
            else:
                sections.append(self._section(part, rank, lines, heading=name and f"{name}:"))
        return sections
