"""The briefing: what SessionStart injects, and the text of `mem_context`."""

from engram_hooks.briefing import handoff, layout, loose_ends, neighbours, note_lines, review, standing, work_lines
from engram_hooks.briefing.budget import Section, fit
from engram_hooks.briefing.overview import Known, Overview, WorkItem
from engram_hooks.briefing.standing import Instruction
from engram_hooks.project import drift, git
from engram_hooks.project.changes import Asker
from engram_hooks.project.git import Checkout
from engram_hooks.protocol.text import counted, escaped, framed, one_line, units
from engram_hooks.store import memories, sessions
from engram_hooks.store.database import Database
from engram_hooks.store.projects import Project
from engram_hooks.store.sessions import Session
from engram_hooks.values import Value

_OPENING = "Dated notes on {}. They may be stale: check them against the repository, which outranks them."
_NEWS = "New since this conversation was last briefed. "
_NOTHING = (
    "Nothing recent is remembered for {}. Save decisions and fixes with mem_save as you go, "
    "and call mem_session_summary before you finish real work."
)
_BEHIND = "Some earlier sessions are still being read; mem_context will have more shortly."
_FETCHING = "mem_get_observation gives any #id whole; mem_search finds the rest."
_CLOSING = "mem_done closes finished work."
_FOOTER_ROOM = 200
_LONGEST_NAME = 80
_INSTRUCTIONS_SHARE = 0.25  # of a small budget


class Briefing(Value):
    text: str
    loaded: str  # for the user, in two lines at most; empty when there was nothing to tell
    dropped: list[str]
    behind: bool  # some transcripts are still unread
    thread: int = 0  # the `#id` of the work that it says to pick up


class Occasion(Value):
    """Who is to be briefed, and on what."""

    project: Project
    checkout: Checkout
    reader: str  # a session's id
    known: Known = Known()  # what is left out
    lead: str = ""  # the id of a session whose handoff is to lead
    scope: str | None = None
    behind: bool = False


def brief(db: Database, occasion: Occasion, asker: Asker) -> Briefing:
    project, known = occasion.project, occasion.known
    reader = sessions.find(db, occasion.reader)
    overview = _overview(db, occasion, reader)
    instructions = [each for each in standing.of_project(db, project.id, occasion.scope) if each.at > known.until]
    latest = _latest_notes(db, occasion)
    notes = note_lines.recent(latest, review.oldest_in_view(db))
    remarks = _own_drift(db, reader, occasion) + neighbours.work_from_above(db, project, occasion.checkout, known.until)
    offer = ""
    if project.id and not known.until:
        offer = neighbours.renamed_folder(db, project, occasion.checkout)
    if offer:
        remarks.append(offer)
    if not (overview or instructions or notes):
        return _nothing_to_tell(occasion, remarks, offer, has_older_notes=bool(latest))

    sections = []
    if overview:
        sections += _lead(db, overview, occasion, instructions, asker) + _other_work(db, overview, occasion)
    sections += _instructions(db, instructions)
    shown = note_lines.lines(notes, project.id, occasion.checkout)
    sections.append(Section(heading="\nNotes, newest first:", lines=shown, priority=7, share=0.2, source="note"))
    top = _top(occasion, remarks)
    lines, lost = fit(sections, db.config.briefing_budget - units(framed(top)) - _FOOTER_ROOM)
    picked = _work_to_pick_up(overview)
    footer = _footer(lost, overview, more_notes=len(latest) > len(notes), has_open_work=picked is not None)
    briefing = Briefing(
        text=framed([*top, *lines, footer]),
        loaded=offer or _notice(overview, instructions, len(notes)),
        behind=occasion.behind,
        dropped=[f"{counted(count, 'line')} of {_name_of(section)}" for section, count in lost],
    )
    if picked and picked.handoff.session.id != occasion.reader:
        briefing.thread = work_lines.id_of(picked)
    return briefing


def _overview(db: Database, occasion: Occasion, reader: Session | None) -> Overview | None:
    """None if there is no work to tell of."""
    if occasion.scope == "personal":
        return None
    branch = git.branch(occasion.checkout)
    overview = Overview(db, occasion.project.id, branch, reader, occasion.known, sessions.find(db, occasion.lead))
    if overview.lead or overview.others:
        return overview
    return None


def _work_to_pick_up(overview: Overview | None) -> WorkItem | None:
    if overview and overview.lead and work_lines.is_open(overview.lead):
        return overview.lead
    return None


def _top(occasion: Occasion, remarks: list[str]) -> list[str]:
    opening = _OPENING.format(_name(occasion.project))
    if occasion.known.until:
        opening = _NEWS + opening
    lines = [opening, *remarks]
    if occasion.behind:
        lines.append(_BEHIND)
    return lines


def _name(project: Project) -> str:
    return escaped(one_line(project.name, _LONGEST_NAME))


def _name_of(section: Section) -> str:
    return section.heading.strip().rstrip(":") or section.source


def _notice(overview: Overview | None, instructions: list[Instruction], notes: int) -> str:
    if overview:
        return work_lines.notice(overview)
    counts = {"instruction": len(instructions), "note": notes}
    return "loaded " + " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def _latest_notes(db: Database, occasion: Occasion) -> list[memories.Memory]:
    scopes = [occasion.scope] if occasion.scope else ["project", "personal"]
    found = [
        note for each in scopes for note in memories.latest_notes(db, occasion.project.id, each, note_lines.MOST + 1)
    ]
    known = occasion.known
    return [note for note in found if note.updated_at > known.until and note.session_id not in known.sessions]


def _nothing_to_tell(occasion: Occasion, remarks: list[str], offer: str, has_older_notes: bool) -> Briefing:
    lines = remarks
    if not occasion.known.until:
        lines = [_NOTHING.format(_name(occasion.project)), *remarks]
        if has_older_notes:
            lines[0] += " Older notes are in mem_search."
        if occasion.behind:
            lines.append(_BEHIND)
    return Briefing(text=framed(lines) if lines else "", loaded=offer, dropped=[], behind=occasion.behind)


def _lead(
    db: Database, overview: Overview, occasion: Occasion, instructions: list[Instruction], asker: Asker
) -> list[Section]:
    lead = overview.lead
    if lead is None:
        return []
    header = [f"\n{work_lines.header(lead, occasion.reader)}"]
    if moved := drift.of_position(lead.handoff.session, occasion.checkout):
        header.append(escaped(moved))
    if (root := lead.handoff.session.root) != occasion.checkout.root and loose_ends.uncommitted(lead.handoff, asker):
        header.append(escaped(f"Its uncommitted files are in another work tree, {root}."))
    body = layout.Lead(db, lead.handoff, work_lines.title(lead), occasion.checkout, asker)
    not_repeated = [each.text for each in instructions]
    if lead.handoff.record.decisions:
        not_repeated += standing.retired(db, occasion.project.id)
    sections = body.sections(work_lines.steps(db, lead), shown_elsewhere=not_repeated)
    return [Section(heading="", lines=header, priority=0, share=1), *sections]


def _other_work(db: Database, overview: Overview, occasion: Occasion) -> list[Section]:
    others = [work_lines.line(db, work) for work in overview.others]
    rest = []
    if overview.latest:
        rest.append(f"Last session: {work_lines.line(db, overview.latest)}")
    if not occasion.known.until:
        rest += work_lines.set_aside(db, occasion.project.id, review.oldest_in_view(db))
    rest += work_lines.done_lately(overview)
    if rest:
        rest[0] = f"\n{rest[0]}"
    return [
        Section(heading="\nAlso open:", lines=others, priority=3, share=0.25, source="thread"),
        Section(heading="", lines=rest, priority=3, share=0.1, source="recent sessions"),
    ]


def _instructions(db: Database, instructions: list[Instruction]) -> list[Section]:
    if not instructions:
        return []
    reminder = standing.lapsing(db, instructions)
    room = min(standing.ROOM, int(db.config.briefing_budget * _INSTRUCTIONS_SHARE))
    heading, *lines = standing.lines(instructions, room - units("".join(reminder)) - len(reminder))
    return [Section(heading=f"\n{heading}", lines=lines + reminder, priority=1, share=1, source="instruction")]


def _own_drift(db: Database, reader: Session | None, occasion: Occasion) -> list[str]:
    """For a resumed session: how the repository has changed since it last worked."""
    if not (reader and occasion.known.until and (found := handoff.load(db, reader))):
        return []
    checkout = occasion.checkout
    changes = drift.of_position(reader, checkout) + drift.remark(drift.of_files(found.parts[-1], checkout))
    if not changes:
        return []
    return [escaped(f"The repository is not as this session left it. {changes.strip()}")]


def _footer(lost: list[tuple[Section, int]], overview: Overview | None, more_notes: bool, has_open_work: bool) -> str:
    parts = dict.fromkeys(section.source for section, _ in lost if section.source.startswith("#"))
    left = []
    if parts:
        left.append(f"parts of {', '.join(parts)}")
    threads = sum(count for section, count in lost if section.source == "thread")
    if overview and (threads := threads + overview.unlisted):
        left.append(f"{counted(threads, 'more open thread')} (`engram-hook next`)")
    if more_notes or any(section.source == "note" for section, _ in lost):
        left.append("more notes")
    sentences = [_FETCHING]
    if left:
        sentences.insert(0, f"Left out: {'; '.join(left)}.")
    if has_open_work:
        sentences.append(_CLOSING)
    return "\n" + " ".join(sentences)
