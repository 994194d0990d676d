"""Laying a handoff out for the briefing: in full, in short, or in a line."""

from engram_hooks.briefing import handoff
from engram_hooks.briefing.budget import Section
from engram_hooks.briefing.handoff import Handoff
from engram_hooks.project import drift
from engram_hooks.project.git import Checkout
from engram_hooks.protocol.text import age, escaped, one_line, shorten
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Session

# Section, priority and share of the budget. These lead, the newest part's first:
_LEADING = {"Open tasks": (1, 0.15), "Next Steps": (1, 0.3), "Pending Tasks": (2, 0.12)}
# and these follow, part by part. Sections that are not listed are left to mem_get_observation.
_FOLLOWING = {
    "Goal": (3, 0.1), "Current Work": (5, 0.12), "": (4, 0.3), "Accomplished": (6, 0.12), "Discoveries": (8, 0.1),
    "Relevant Files": (8, 0.08), "First request": (3, 0.08), "Latest requests": (3, 0.2), "Stopped": (3, 0.05),
    "Last command failed": (4, 0.1), "Last answer": (5, 0.2), "Answer to an earlier request": (9, 0.08),
    "Files changed": (4, 0.1), "Commits": (6, 0.06), "Plan": (6, 0.15),
}  # fmt: skip


def _facts(session: Session, reader: str) -> str:
    kind = "this session" if session.id == reader else "" if session.attended else "scripted run"
    branch = session.branch and f"branch {one_line(session.branch, 60)}"
    return escaped(", ".join(filter(None, [kind, branch, age(now() - session.active_at)])))


def in_full(db: Database, lead: Handoff, checkout: Checkout, reader: str) -> list[Section]:
    session = lead.session
    state = "" if session.id == reader else f"; {escaped(handoff.ending(session))}"
    header = [
        f"#{part.id} {handoff.NAMES[part.kind]}"
        + (", read from the transcript" if part.kind == "automatic" else "")
        + (", of what came after" if number and part.kind == "automatic" else "")
        + (", perhaps a subagent's" if part.standing == "unconfirmed" else "")
        + f" ({age(now() - part.updated_at)})"
        for number, part in enumerate(lead.parts)
    ]
    header += filter(None, [escaped(drift.of_position(session, checkout))])
    sections = [Section(heading=f"\nHandoff ({_facts(session, reader)}{state}):", lines=header, priority=0, share=1)]
    texts = {part.id: handoff.sections_of(db, part) for part in lead.parts}
    drifted = {part.id: drift.of_files(part, checkout) for part in lead.parts}
    newest = lead.parts[-1]
    worked = newest.kind == "compaction" or texts[newest.id].keys() & {"Files changed", "Commits"}

    def add(part: Memory, name: str, priority: int, share: float) -> None:
        if lines := _lines(db, texts[part.id].get(name, ""), drifted[part.id]):
            # Read as current, next steps that later work has overtaken would have it all done again.
            stale = f", from before the work in #{newest.id}" if name in _LEADING and part != newest and worked else ""
            heading = f"\n{name or 'Summary'}" + (f" (#{part.id}{stale}):" if len(lead.parts) > 1 else ":")
            source, greedy = f"#{part.id}", name != "Answer to an earlier request"
            sections.append(
                Section(heading=heading, lines=lines, priority=priority, share=share, source=source, greedy=greedy)
            )

    for part in reversed(lead.parts):
        for name, rank in _LEADING.items():
            add(part, name, *rank)
    for part in reversed(lead.parts):
        add(part, "Instructions", 2, 0.15)
    for part in lead.parts:
        for name, rank in _FOLLOWING.items():
            add(part, name, *rank)
    return sections


def in_short(db: Database, earlier: Handoff, checkout: Checkout) -> list[Section]:
    part = earlier.parts[0]
    texts = {
        "Next Steps": handoff.next_steps(db, earlier),
        "Instructions": handoff.sections_of(db, part).get("Instructions", ""),
    }
    title = f"#{part.id} {handoff.NAMES[part.kind]}: {escaped(part.title)}"
    sections = [
        Section(heading=f"\nAnother session ({_facts(earlier.session, '')}):", lines=[title], priority=2, share=1)
    ]
    for name, text in texts.items():
        lines = _lines(db, text, drift.of_files(part, checkout))
        sections.append(Section(heading=f"Its {name}:", lines=lines, priority=4, share=0.12, source=f"#{part.id}"))
    return sections


def _lines(db: Database, text: str, drifted: dict[str, str]) -> list[str]:
    shown = "\n".join(shorten(line, db.config.briefing_budget // 6) for line in text.split("\n") if line.strip())
    return escaped(drift.mark(shown, drifted)).splitlines()


def in_a_line(db: Database, other: Handoff, reader: str) -> str:
    part = other.parts[0]
    upcoming = handoff.next_steps(db, other).partition("\n")[0].lstrip("-* ")
    text = one_line(part.title, 100) + (f" | Next: {one_line(upcoming, 110)}" if upcoming else "")
    later = "".join(f" | Later work: #{later.id}" for later in other.parts[1:])
    return f"#{part.id} [{handoff.NAMES[part.kind]}, {_facts(other.session, reader)}] {escaped(text)}{later}"
