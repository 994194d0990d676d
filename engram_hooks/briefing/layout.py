"""Laying out the handoff that leads the briefing. Newer evidence comes before older claims."""

from collections.abc import Sequence

from engram_hooks.briefing import entries, handoff, loose_ends
from engram_hooks.briefing.budget import Section
from engram_hooks.briefing.handoff import Handoff
from engram_hooks.project import drift
from engram_hooks.project.changes import Asker
from engram_hooks.project.git import Checkout
from engram_hooks.protocol import record_text
from engram_hooks.protocol.record import Change
from engram_hooks.protocol.text import age, escaped, shorten
from engram_hooks.store import next_steps, threads
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory, Standing
from engram_hooks.store.threads import State
from engram_hooks.values import Value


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
_LINES_IN_THE_BUDGET = 5  # so a line takes at most a fifth of the budget


class Lead:
    def __init__(self, db: Database, lead: Handoff, title: str, checkout: Checkout, asker: Asker) -> None:
        self._db, self._lead, self._checkout, self._asker = db, lead, checkout, asker
        self._title = title
        left_by_others = loose_ends.left_by_others(lead, asker)
        self._uncommitted = loose_ends.uncommitted(lead, asker) | {change.path for change in left_by_others}
        self._changes = sorted([*lead.record.files, *left_by_others], key=lambda change: change.at)
        self._longest_line = db.config.briefing_budget // _LINES_IN_THE_BUDGET

    def sections(self, steps: Sequence[str], shown_elsewhere: Sequence[str]) -> list[Section]:
        """`steps` are what is left to do. A decision that is among `shown_elsewhere` is not repeated."""
        lead, stored = self._lead, self._lead.record_memory
        claims = [part for part in lead.parts if part.kind != "automatic"]
        if stored and stored in lead.parts:
            sections = self._where_it_stopped(stored, follows_a_summary=bool(claims))
            sections += self._evidence(stored, [lead.record.asked, *shown_elsewhere])
            sections += [self._steps(steps, claims), *self._history(stored)]
        else:
            sections = [self._steps(steps, claims)]
            if stored:
                sections += self._evidence(stored, shown_elsewhere)
            if stored and self._uncommitted:
                sections.append(self._section(stored, _FILES, self._files(stored)[:1]))
        for part in reversed(claims):
            sections += self._claims(part)
        return sections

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
        return drift.mark(text, self._asker.drifted(part, self._checkout)).split("\n")

    def _where_it_stopped(self, stored: Memory, follows_a_summary: bool) -> list[Section]:
        found = self._lead.record
        heading = ""
        if follows_a_summary:
            heading = f"Latest, from the transcript (#{stored.id}):"
        asked = record_text.asked(found, min(_LONGEST_ASKED, self._longest_line))
        ending = record_text.ending(found, min(_LONGEST_SAID, self._longest_line))
        return [self._section(stored, _ASKED, asked, heading), self._section(stored, _ENDING, ending)]

    def _evidence(self, stored: Memory, shown_elsewhere: Sequence[str]) -> list[Section]:
        found = self._lead.record
        decisions = [text for text in found.decisions if not any(text.strip('"') in other for other in shown_elsewhere)]
        return [
            self._section(stored, _CHECKS, record_text.checks(found.checks, self._has_moved_on(stored))),
            self._section(stored, _DECISIONS, record_text.decisions(decisions)),
        ]

    def _has_moved_on(self, stored: Memory) -> bool:
        return bool(
            self._asker.drifted(stored, self._checkout) or drift.of_position(self._lead.session, self._checkout)
        )

    def _steps(self, steps: Sequence[str], claims: list[Memory]) -> Section:
        source = (claims or self._lead.parts)[0]
        heading = "Next Steps:"
        if self._has_worked_since_the_steps(claims):
            # Read as current, steps that later work has overtaken would have it all done again.
            heading = "Next Steps, from before the work above, which may have done some:"
        return self._section(source, _STEPS, self._marked(source, "\n".join(steps)), heading)

    def _has_worked_since_the_steps(self, claims: list[Memory]) -> bool:
        if claims:
            return any(handoff.is_overtaken(self._lead, part) for part in claims)
        lead = self._lead
        thread = threads.of_session(self._db, lead.session.id)
        if thread is None:
            return False
        left = (step for step in next_steps.of_threads(self._db, [thread.id]) if step.state == State.OPEN)
        inherited = (step for step in left if step.memory_id != lead.parts[0].id)  # and not its own tasks
        return any(step.changed_at < lead.record.worked_at for step in inherited)

    def _history(self, stored: Memory) -> list[Section]:
        found = self._lead.record
        return [
            self._section(stored, _PLAN, record_text.plan(found)),
            self._section(stored, _FILES, self._files(stored)),
            self._section(stored, _COMMITS, [f"Commit: {line}" for line in record_text.commits(found)]),
            self._section(stored, _EARLIER, record_text.earlier(found, _LONGEST_EARLIER)),
        ]

    def _files(self, stored: Memory) -> list[str]:
        """The uncommitted ones first, with those that the thread's other sessions have left."""
        newest: dict[str, Change] = {}
        for change in reversed(self._changes):
            newest.setdefault(change.path, change)
        groups: dict[str, list[Change]] = {"Uncommitted": [], "Changed": []}
        for change in newest.values():
            if change.path in self._uncommitted:
                groups["Uncommitted"].append(change)
            else:
                groups["Changed"].append(change)
        drifted = self._asker.drifted(stored, self._checkout)
        lines = []
        for label, changes in groups.items():
            if changes:
                remark = drift.remark({each.path: drifted[each.path] for each in changes if each.path in drifted})
                room = self._longest_line - len(f"{label}: {remark}")
                lines.append(f"{label}: {listed([record_text.file(change) for change in changes], room)}{remark}")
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
