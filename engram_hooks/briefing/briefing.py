"""The briefing: what SessionStart injects, and the text of `mem_context`."""

import os
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from engram_hooks import hosts
from engram_hooks.briefing import (
    memory_lines,
    neighbours,
    note_lines,
    quotation,
    recurring,
    repository_lines,
    work_lines,
)
from engram_hooks.briefing.budget import Section, cost, fit
from engram_hooks.briefing.overview import Known, Overview, id_of, is_open
from engram_hooks.project import drift, git, missing
from engram_hooks.project.docs import Docs
from engram_hooks.project.git import Checkout
from engram_hooks.store import memories, profiles, projects, rules, sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.projects import Project
from engram_hooks.store.sessions import Session
from engram_hooks.text.passages import Passage
from engram_hooks.text.strings import DAY, counted, escaped, framed, how_many_fit, one_line, units
from engram_hooks.work import handoff
from engram_hooks.work.open_work import OpenWork

_OPENING = (
    "Dated notes on {}. Start on none of this unless asked. It may be stale: the repository and its docs outrank it."
)
_WHOLE = "There is nothing more to fetch of {}."
_NEWS = "New since this conversation was last briefed. "
_NOTHING = "Nothing recent is remembered for {}. Save decisions with mem_save, and a handoff with mem_session_summary."
_BEHIND = "Some earlier sessions are still being read; mem_context will have more shortly."
_NO_GIT = "Git did not answer, so uncommitted work may be missing here."
_FETCHING = "mem_get_observation gives any {}#id whole."
_CLOSING = "If you carry work on, pass its #id in your summary's continues."
_FOOTER_ROOM = 320
_SHARE_KEPT_FOR_OPEN_WORK, _LEAST_SHARE_QUOTED = 0.45, 0.3
_LONGEST_NAME = 80

_ROOM_FOR_AN_INDEX, _LONGEST_INDEX_LINE = 1000, 240
_MOST_OF_AN_INDEX = 100_000  # characters


class Briefing(NamedTuple):
    text: str
    notice: str  # for the user, in two lines at most; empty when there was nothing to tell
    dropped: list[str]
    behind: bool  # some transcripts are still unread
    beside: Sequence[tuple[Memory, list[Passage]]] = ()  # the docs' passages that it sets beside a rule or a decision
    quoted: Sequence[str] = ()  # the ids of the sessions that it quotes
    heard_rules: dict[str, int] | None = None  # what its reader now knows, as `Session.heard_rules`


class BriefingRequest(NamedTuple):
    """Who is to be briefed, and on what."""

    project: Project
    checkout: Checkout
    reader: str  # a session's id
    known: Known = Known()  # what is left out
    lead: str = ""  # the id of a session that is to be quoted as the last
    scope: str | None = None
    behind: bool = False


def brief(db: Database, request: BriefingRequest) -> Briefing:
    # First, so that a rule that changes meanwhile is told later.
    heard = rules.checksums(db, request.project.id)
    return _brief(db, request)._replace(heard_rules=heard)


def _brief(db: Database, request: BriefingRequest) -> Briefing:
    project, known = request.project, request.known
    reader = sessions.find(db, request.reader)
    open_work = OpenWork(db, project, request.checkout, request.reader)
    overview = _overview(db, request, open_work)
    in_force, withdrawn = rules.changes(db, project.id, known.heard_rules or {})
    in_force = [each for each in in_force if request.scope in (None, "", each.scope)]
    latest = _latest_notes(db, request)
    notes = note_lines.recent(latest, now() - db.config.note_days * DAY)
    remarks = _own_drift(db, reader, request) + memory_lines.withdrawn_rules(withdrawn)
    if open_work.git_state.is_incomplete:
        remarks.append(_NO_GIT)
    offer = ""
    if project.id and not known.until:
        offer = _offer_of_an_earlier_folder(db, project, request.checkout)
    if offer:
        remarks.append(offer)
    failing = recurring.commands(db, project.id) if overview else []
    elsewhere = []
    if reader and not (known.until or request.scope):
        elsewhere = _other_hosts_memory(db, reader.host, request.checkout)
    around = None if request.scope else neighbours.of_project(db, project, request.checkout, known.until)
    nearby = around.sections if around else []
    if not (overview or in_force or notes or elsewhere or nearby):
        return _nothing_to_tell(request, remarks, offer, has_older_notes=bool(latest))

    docs = Docs(db, project, request.checkout.root)
    beside = [(each, found) for each in [*in_force, *notes] if (found := note_lines.docs_gained_since(db, docs, each))]
    quoted = {memory.id: note_lines.docs_beside(found) for memory, found in beside}
    top, sections = _top(request, remarks), _rules(in_force, quoted)
    # The rules are outside the budget, but not outside what a host delivers.
    room = (
        min(db.config.briefing_budget + cost(sections), memory_lines.DELIVERED_WHOLE)
        - units(framed(top))
        - _FOOTER_ROOM
    )
    own_work = _work(db, overview, open_work, room - cost(sections)) if overview else []
    sections = [*own_work, *nearby, *sections]
    if failing and not known.until:
        sections.append(
            Section(heading="", lines=[f"\n{failing[0]}", *failing[1:]], priority=2, share=0.1, source="command")
        )
    shown = note_lines.lines(db, notes, project.id, open_work.git_state.here, _sessions_of(overview), quoted)
    sections.append(Section(heading="\nNotes, decisions first:", lines=shown, priority=7, share=0.2, source="note"))
    sections += elsewhere
    lines, lost = fit(sections, room)
    footer = _footer(sections, lost, overview, more_notes=len(latest) > len(notes))
    notice = offer or _notice(db, overview, in_force, len(notes), around.notice if around else "")
    if open_work.git_state.is_incomplete:
        first_line, newline, rest = notice.partition("\n")
        notice = f"{first_line} (git did not answer: see `engram-hook doctor`){newline}{rest}"
    return Briefing(
        text=framed([*top, *lines, footer]),
        notice=notice,
        quoted=[item.handoff.session.id for item in overview.quoted] if overview else [],
        behind=request.behind,
        beside=beside,
        dropped=[f"{counted(count, 'line')} of {_name_of(section)}" for section, count in lost],
    )


def _overview(db: Database, request: BriefingRequest, open_work: OpenWork) -> Overview | None:
    """None if there is no work to tell of."""
    if request.scope == "personal":
        return None
    overview = Overview(db, open_work, request.known, request.lead)
    if overview.last or overview.open or overview.earlier or overview.unlisted or overview.set_aside:
        return overview
    return None


def _top(request: BriefingRequest, remarks: list[str]) -> list[str]:
    opening = _OPENING.format(_name(request.project))
    if request.known.until:
        opening = _NEWS + opening
    lines = [opening, *remarks]
    if request.behind:
        lines.append(_BEHIND)
    return lines


def _name(project: Project) -> str:
    return escaped(one_line(project.name, _LONGEST_NAME))


def _name_of(section: Section) -> str:
    return section.heading.strip().rstrip(":") or section.source


def _notice(db: Database, overview: Overview | None, in_force: list[Memory], notes: int, of_neighbours: str) -> str:
    if overview:
        return work_lines.notice(db, overview)
    if of_neighbours:
        return of_neighbours
    counts = {"rule": len(in_force), "note": notes}
    loaded = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    return f"loaded {loaded}" if loaded else "loaded the index of Claude Code's memory"


def _latest_notes(db: Database, request: BriefingRequest) -> list[Memory]:
    scopes = [request.scope] if request.scope else ["project", "personal"]
    found = [
        note for each in scopes for note in memories.latest_notes(db, request.project.id, each, note_lines.MOST + 1)
    ]
    if request.scope != "personal":
        found += [note for note in rules.decisions(db, request.project.id, note_lines.MOST) if note not in found]
    known = request.known
    return [note for note in found if note.updated_at > known.until and note.session_id not in known.sessions]


def _nothing_to_tell(request: BriefingRequest, remarks: list[str], offer: str, has_older_notes: bool) -> Briefing:
    lines = remarks
    if not request.known.until:
        lines = [_NOTHING.format(_name(request.project)), *remarks]
        if has_older_notes:
            lines[0] += " Older notes are in mem_search."
        if request.behind:
            lines.append(_BEHIND)
    return Briefing(text=framed(lines) if lines else "", notice=offer, dropped=[], behind=request.behind)


def _work(db: Database, overview: Overview, open_work: OpenWork, room: int) -> list[Section]:
    """The sessions that are quoted share what the open work leaves of `room`."""
    listed = work_lines.open_work_sections(db, overview, open_work.git_state)
    spare = max(room - min(cost(listed), room * _SHARE_KEPT_FOR_OPEN_WORK), room * _LEAST_SHARE_QUOTED)
    quoted: list[Section] = []
    for place, item in enumerate(reversed(overview.quoted)):
        sharing = len(overview.quoted) - place
        header = [f"\n{work_lines.header(item, overview)}"]
        if item.work and is_open(item):
            header += map(escaped, repository_lines.committed_since(db, item, item.work, open_work.git_state))
        most = int(spare / sharing) - sum(map(units, header)) - len(header)
        found = quotation.of(db, item, open_work.git_state, quotation.ROOM // len(overview.quoted), most)
        lines = [header[0], *found.lines, *header[1:]]
        section = Section(heading="", lines=lines, priority=0, share=1, source=f"#{id_of(item)}", is_cut=found.is_cut)
        quoted, spare = [section, *quoted], spare - cost([section])
    earlier = [work_lines.dated(item, open_work.branch, open_work.git_state) for item in overview.earlier]
    return [*quoted, *listed, Section(heading="\nEarlier sessions:", lines=earlier, priority=4, share=0.12)]


def _rules(in_force: list[Memory], beside: dict[int, list[str]]) -> list[Section]:
    if not in_force:
        return []
    heading, *lines = memory_lines.rule_lines(in_force, beside).lines
    return [Section(heading=f"\n{heading}", lines=lines, priority=-1, share=1, source="rule")]


def _own_drift(db: Database, reader: Session | None, request: BriefingRequest) -> list[str]:
    """For a resumed session: how the repository has changed since it last worked."""
    if not (reader and request.known.until and (found := handoff.load(db, reader))):
        return []
    checkout = request.checkout
    changes = drift.of_position(reader, checkout) + drift.remark(drift.of_files(found.parts[-1], checkout))
    if not changes:
        return []
    return [escaped(f"The repository is not as this session left it. {changes.strip()}")]


def _footer(
    sections: list[Section], lost: list[tuple[Section, int]], overview: Overview | None, more_notes: bool
) -> str:
    """It says what is whole, since a model otherwise fetches what it has just been shown."""
    shortened = [*(section for section, _ in lost), *(section for section in sections if section.is_cut)]
    cut = list(dict.fromkeys(section.source for section in shortened if section.source.startswith("#")))
    sentences, left = [], []
    shown = dict.fromkeys(section.source for section in sections if section.source.startswith("#"))
    whole = [id for id in shown if id not in cut]
    if whole:
        sentences.append(_WHOLE.format(", ".join(whole)))
    if cut:
        left.append(f"parts of {', '.join(cut)}")
    threads = sum(count for section, count in lost if section.source == "thread")
    if overview and (threads := threads + overview.unlisted):
        left.append(f"{threads:,} more open (`engram-hook next`)")
    if overview and overview.set_aside:
        left.append(f"{overview.set_aside:,} set aside (`engram-hook next --all`)")
    if overview and overview.has_older_sessions:
        left.append("older sessions (mem_search by date)")
    if more_notes or any(section.source == "note" for section, _ in lost):
        left.append("more notes")
    if left:
        sentences.append(f"Left out: {'; '.join(left)}.")
    sentences.append(_FETCHING.format("other " if whole else ""))
    if overview and overview.open:
        sentences.append(_CLOSING)
    return "\n" + " ".join(sentences)


def _sessions_of(overview: Overview | None) -> set[str]:
    """That of the open work that leads."""
    if overview and overview.first:
        return {overview.first.handoff.session.id}
    return set()


def _offer_of_an_earlier_folder(db: Database, project: Project, checkout: Checkout) -> str:
    """Empty unless this folder may be that of a project whose own has gone."""
    if checkout.git_dir or projects.has_memories(db, project.id):
        return ""

    orphan = missing.orphan_for(db, checkout.root)
    if orphan is None or profiles.is_anothers(db, orphan.id):
        return ""
    command = shlex.join(["engram-hook", "projects", "merge", orphan.name, project.name])
    if checkout.root in projects.folders(db, orphan.id):
        return escaped(
            f"This folder has none of the files that {orphan.name} had here. `{command}` brings that memory over."
        )
    return escaped(f"If this folder used to be {orphan.name}, `{command}` brings its memory here.")


def _other_hosts_memory(db: Database, host: str, checkout: Checkout) -> list[Section]:
    """`host` is the reader's."""
    index = hosts.memory_hidden_from(host, checkout.root, git.main_root(checkout) if checkout.git_dir else "")
    if not os.path.isfile(index):
        return []
    try:
        with open(index, encoding="utf-8-sig", errors="replace") as file:
            lines = _index_lines(db.clean(file.read(_MOST_OF_AN_INDEX)))
    except OSError as error:
        lines = [f"It cannot be read: {error.strerror}."]
    heading = escaped(
        f"\nClaude Code's own memory has this index, in {one_line(db.clean(index), _LONGEST_INDEX_LINE)}:"
    )
    return [Section(heading=heading, lines=lines, priority=6, share=0.2, source="Claude Code's index")] if lines else []


def _index_lines(text: str) -> list[str]:
    lines = [line for line in text.split("\n") if line.strip()]
    count = how_many_fit(map(_index_line, lines), _ROOM_FOR_AN_INDEX)
    shown = list(map(_index_line, lines[:count]))
    if count < len(lines):
        return [*shown, "The file has more."]
    return shown


def _index_line(line: str) -> str:
    return escaped(f"> {one_line(line, _LONGEST_INDEX_LINE)}")
