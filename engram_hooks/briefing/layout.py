"""Laying out the handoff that leads the briefing. Newer evidence comes before older claims."""

import os
from collections.abc import Sequence

from engram_hooks.briefing import entries
from engram_hooks.briefing.budget import Section, fit
from engram_hooks.project import drift
from engram_hooks.project.git import Checkout
from engram_hooks.protocol import record_text
from engram_hooks.protocol.record import Change
from engram_hooks.protocol.text import age, escaped, printable, shorten
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory, Standing
from engram_hooks.values import Value
from engram_hooks.work import handoff
from engram_hooks.work.evidence import Fate, Leftover
from engram_hooks.work.fold import Step
from engram_hooks.work.handoff import Handoff


class Allotment(Value):
    """How a section fares when the budget is short. The fields are those of `Section`."""

    priority: int
    share: float
    greedy: bool = False


_ASKED = Allotment(priority=1, share=0.2)
_STEPS = Allotment(priority=1, share=0.3, greedy=True)
_ENDING = Allotment(priority=2, share=0.25)
_CHECKS = Allotment(priority=2, share=0.2)
_DECISIONS = Allotment(priority=2, share=0.2)
_FILES = Allotment(priority=4, share=0.3)
_COMMITS = Allotment(priority=5, share=0.15)
_PLAN = Allotment(priority=6, share=0.15)
_EARLIER = Allotment(priority=6, share=0.12)
# The sections of a summary that are shown, in order. The rest are left to mem_get_observation.
_CLAIMS = {
    "Goal": Allotment(priority=3, share=0.1),
    "Current Work": Allotment(priority=5, share=0.1),
    "": Allotment(priority=4, share=0.2),
    "Accomplished": Allotment(priority=6, share=0.12),
    "Discoveries": Allotment(priority=8, share=0.1),
    "Relevant Files": Allotment(priority=8, share=0.06),
}
_LONGEST_ASKED, _LONGEST_SAID, _LONGEST_EARLIER = 700, 700, 150
_ROOM_WHEN_FINISHED, _LONGEST_WHEN_FINISHED = 1200, 400
_FATES = {
    Fate.UNCOMMITTED: "Uncommitted",
    Fate.STASHED: "Stashed",
    Fate.UNKNOWN: "Possibly uncommitted (git did not answer)",
    Fate.UNSEEN: "Changed",
}
_LINES_IN_THE_BUDGET = 5  # so a line takes at most a fifth of the budget


class Lead:
    def __init__(self, db: Database, lead: Handoff, title: str, checkout: Checkout, leftovers: list[Leftover]) -> None:
        """`leftovers` are the edits of its thread that are not committed, newest first."""
        self._db, self._lead, self._title, self._checkout, self._leftovers = db, lead, title, checkout, leftovers
        self._drifts = {
            part.id: drift.of_files(part, checkout) for part in filter(None, [*lead.parts, lead.record_memory])
        }
        self._longest_line = db.config.briefing_budget // _LINES_IN_THE_BUDGET

    def in_full(self, steps: Sequence[Step], tasks: Sequence[str], shown_elsewhere: Sequence[str]) -> list[Section]:
        """`steps` and `tasks` are what is left to do. A decision that is among `shown_elsewhere` is not repeated."""
        lead, stored = self._lead, self._lead.record_memory
        claims = [part for part in lead.parts if part.kind != "automatic"]
        if stored and stored in lead.parts:
            sections = self._where_it_stopped(stored, follows_a_summary=bool(claims))
            sections += self._evidence(stored, [lead.record.asked, *shown_elsewhere])
            sections += [*self._steps(steps, tasks), *self._history(stored)]
        else:
            sections = self._steps(steps, tasks)
            if stored:
                sections += self._evidence(stored, shown_elsewhere)
            sections.append(self._section(stored or lead.parts[0], _FILES, self._files(with_committed=False)))
        for part in reversed(claims):
            sections += self._claims(part)
        return sections

    def in_a_few_lines(self, shown_elsewhere: Sequence[str]) -> list[Section]:
        """For finished work."""
        self._longest_line = min(self._longest_line, _LONGEST_WHEN_FINISHED)
        lines, _ = fit(self.in_full(steps=(), tasks=(), shown_elsewhere=shown_elsewhere), _ROOM_WHEN_FINISHED)
        return [Section(heading="", lines=lines, priority=2, share=0.5, source=f"#{self._lead.parts[0].id}")]

    def _section(self, part: Memory, rank: Allotment, lines: Sequence[str], heading: str = "") -> Section:
        shown = [escaped(shorten(line, self._longest_line)) for line in lines if line.strip()]
        return Section(
            heading=heading,
            lines=shown,
            source=f"#{part.id}",
            priority=rank.priority,
            share=rank.share,
            greedy=rank.greedy,
        )

    def _marked(self, part: Memory, text: str) -> list[str]:
        return drift.mark(text, self._drifts[part.id]).split("\n")

    def _where_it_stopped(self, stored: Memory, follows_a_summary: bool) -> list[Section]:
        found = self._lead.record
        heading = ""
        if follows_a_summary:
            heading = f"Latest, from the transcript (#{stored.id}):"
        room = self._longest_line - len('In reply to: ""')
        asked = record_text.asked(found, min(_LONGEST_ASKED, room))
        ending = record_text.ending(found, min(_LONGEST_SAID, room))
        return [self._section(stored, _ASKED, asked, heading), self._section(stored, _ENDING, ending)]

    def _evidence(self, stored: Memory, shown_elsewhere: Sequence[str]) -> list[Section]:
        found = self._lead.record
        decisions = [text for text in found.decisions if not any(text.strip('"') in other for other in shown_elsewhere)]
        return [
            self._section(stored, _CHECKS, record_text.checks(found.checks, self._has_moved_on(stored))),
            self._section(stored, _DECISIONS, record_text.decisions(decisions)),
        ]

    def _has_moved_on(self, stored: Memory) -> bool:
        return bool(self._drifts[stored.id] or drift.of_position(self._lead.session, self._checkout))

    def _steps(self, steps: Sequence[Step], tasks: Sequence[str]) -> list[Section]:
        lead, heading = self._lead, "Next Steps:"
        if any(step.source.at < lead.record.worked_at for step in steps):
            # Read as current, steps that later work has overtaken would have it all done again.
            heading = "Next Steps, from before the work above, which may have done some:"
        numbered = "\n".join(f"{step.number}. {step.text}" for step in steps)
        return [
            self._section(lead.parts[0], _STEPS, self._marked(lead.parts[0], numbered), heading),
            self._section(lead.parts[-1], _STEPS, [f"- {task}" for task in tasks], "Open tasks:"),
        ]

    def _history(self, stored: Memory) -> list[Section]:
        found = self._lead.record
        return [
            self._section(stored, _PLAN, record_text.plan(found)),
            self._section(stored, _FILES, self._files(with_committed=True)),
            self._section(stored, _COMMITS, [f"Commit: {line}" for line in record_text.commits(found)]),
            self._section(stored, _EARLIER, record_text.earlier(found, _LONGEST_EARLIER)),
        ]

    def _files(self, with_committed: bool) -> list[str]:
        """Those that are not committed first, with what the thread's other sessions have left."""
        groups: dict[str, dict[str, Change]] = {label: {} for label in _FATES.values()}
        for each in self._leftovers:
            path = each.edit.path
            if each.edit.root.startswith(os.path.join(self._lead.session.root, "")):  # in a submodule
                path = printable(os.path.relpath(os.path.join(each.edit.root, path), self._lead.session.root))
            groups[_FATES[each.fate]].setdefault(path, Change(path=path, deleted=each.edit.deleted))
        listed_above = {path for changes in groups.values() for path in changes}
        if with_committed:
            groups["Changed"] |= {
                each.path: each for each in self._lead.record.files[::-1] if each.path not in listed_above
            }
        stored = self._lead.record_memory
        drifted = self._drifts[stored.id] if stored else {}
        lines = []
        for label, changes in groups.items():
            if changes:
                remark = ""
                if label != _FATES[Fate.STASHED]:
                    remark = drift.remark({path: drifted[path] for path in changes if path in drifted})
                room = self._longest_line - len(f"{label}: {remark}")
                lines.append(f"{label}: {listed(list(map(record_text.file, changes.values())), room)}{remark}")
        return lines

    def _claims(self, part: Memory) -> list[Section]:
        texts = handoff.sections_of(self._db, part)
        sections = self._texts(part, texts)
        if sections and (len(self._lead.parts) > 1 or part.kind == "compaction"):
            facts = [f"#{part.id}", age(now() - part.updated_at)]
            if part.standing == Standing.UNCONFIRMED:
                facts.append("perhaps a subagent's")
            if handoff.is_overtaken(self._lead, part):
                facts.append("from before the work above")
            line = f"{entries.NAMES[part.kind].capitalize()} ({', '.join(facts)}):"
            sections.insert(0, Section(heading="", lines=[line], priority=3, share=1))
        return sections

    def _texts(self, part: Memory, texts: dict[str, str]) -> list[Section]:
        sections = []
        for name, rank in _CLAIMS.items():
            text = texts.get(name, "")
            if not text or (name == "Goal" and text == self._title):
                continue
            if name == "Current Work" and handoff.is_overtaken(self._lead, part):
                continue
            lines = self._marked(part, text)
            if name and len(lines) == 1:
                sections.append(self._section(part, rank, [f"{name}: {lines[0].removeprefix('- ')}"]))
            else:
                sections.append(self._section(part, rank, lines, heading=name and f"{name}:"))
        return sections


def listed(items: Sequence[str], room: int, separator: str = ", ") -> str:
    """As many as fit in about `room` characters, and a count of the rest."""
    room -= len(f"{separator}{len(items)} more")
    kept: list[str] = []
    for item in items:
        room -= len(item) + len(separator)
        if room < 0 and kept:
            return separator.join([*kept, f"{len(items) - len(kept)} more"])
        kept.append(item)
    return separator.join(kept)
