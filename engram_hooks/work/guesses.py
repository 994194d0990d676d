"""Which thread a handoff is on when `continues` does not say. These are the only guesses about open work.

Each gives every candidate one score, from the handoff and the facts before it. Git is not asked.
"""

import json
import os

from engram_hooks.project import git
from engram_hooks.protocol import likeness, lists, plans, record, replies
from engram_hooks.store import edits, links, memories, sessions, turns, unfinished
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.step_lists import StepList
from engram_hooks.values import Value
from engram_hooks.work import fold
from engram_hooks.work.fold import Folded, Member

_MOST_CANDIDATES = 30
_MOST_PLANNERS = 5
_MOST_COMPARED = 30  # of a list's lines
_OPENING = 80  # characters of a request
# For a record.
_ASKED_TO_CONTINUE, _SAME_FEATURE_BRANCH, _ENOUGH_SHARED_FILES = 4.0, 2.0, 0.4
# For a summary. The share of a thread's steps that it restates or reports counts as it is.
_SAME_GOAL, _RELATED_GOAL, _ENOUGH_FOR_A_SUMMARY = 1.0, 0.25, 0.5


class Candidate(Value):
    """A thread that a record may be on."""

    keys: list[str]
    subject: str  # its goal and steps, or its request and plan
    branch: str  # empty if it left neither steps nor edits: other work there must not end a plan or a cut-off turn
    files: set[str]
    was_briefed: bool = False


def for_record(db: Database, member: Member) -> list[str]:
    """The keys of the thread that the record is on, if it is on any."""
    files = {change.path for change in member.record.files}
    has_worked = bool(files or member.record.commits or fold.was_cut_off(member.record))
    if not (has_worked or member.session.briefed_on):
        return []

    def score(candidate: Candidate) -> float:
        shared = likeness.overlap(files, candidate.files)
        total = shared if shared >= _ENOUGH_SHARED_FILES else 0.0
        if has_worked and candidate.branch == member.session.branch and candidate.branch not in git.TRUNKS:
            total += _SAME_FEATURE_BRANCH
        if candidate.was_briefed and _asks_to_continue(member, candidate, has_worked):
            total += _ASKED_TO_CONTINUE
        return total

    candidates = _briefed(db, member)
    if has_worked:
        candidates += _with_steps(db, member) + _earlier_editors(db, member)
    best = max(candidates, key=score, default=None)
    return best.keys if best and score(best) else []


def for_summary_from_its_record(db: Database, member: Member, goal: str) -> list[str]:
    """The keys of the work with no steps that the session took up, if it was asked to or its goal is related.

    A branch or a file in common is enough to show a record with that work, but not for a summary to end it.
    """
    thread = fold.load(db, [member.memory.uid])
    others = [each for each in thread.members if each.session.id != member.session.id]
    if fold.open_steps(thread):
        return []
    was_asked = any(_asks_to_continue(member, each, has_worked=True) for each in _briefed(db, member))
    is_related = any(likeness.are_related(goal, _subject_of(each)) for each in others)
    if was_asked or is_related or source_of_plan(db, member):
        return [each.memory.uid for each in others]
    return []


def _subject_of(member: Member) -> str:
    found = member.record
    return f"{found.title} {found.piece or found.first} {found.plan}"


def _asks_to_continue(member: Member, candidate: Candidate, has_worked: bool) -> bool:
    """By a bare "go on", or by "continue with" and a word of the thread's. A slash command is work of its own."""
    found = member.record
    if found.first:
        names_it = str(member.session.briefed_on) in found.first.replace("#", " ").split()
        if not replies.speaks_of_continuing(found.first):
            return False
        subject = likeness.subject(replies.without_continuing(found.first))
        return names_it or not subject or bool(subject & likeness.subject(candidate.subject))
    requests = [*(exchange.asked for exchange in found.earlier), found.asked]
    if any(request.startswith("/") for request in requests):
        return False
    return has_worked or any(map(replies.speaks_of_continuing, requests))


def _briefed(db: Database, member: Member) -> list[Candidate]:
    """The thread that the session was told of first."""
    told = memories.with_ids(db, [member.session.briefed_on]).get(member.session.briefed_on)
    if told is None or told.session_id in (None, member.session.id):
        return []
    found = []
    theirs = memories.record_of(db, told.session_id or "")
    keys = [*links.keys_of(db, told.id), *(links.keys_of(db, theirs.id) if theirs else [])]
    if steps := fold.open_steps(fold.load(db, keys)):
        found.append(_of_list(db, steps[0].source))
    elif theirs and (other := fold.member_of(db, theirs)):
        found.append(_of_record(db, other, member))
    for candidate in found:
        candidate.was_briefed = True
    return found


def _with_steps(db: Database, member: Member) -> list[Candidate]:
    threads = with_open_steps(db, member.session.project_id, member.session.branch)
    current = (fold.open_steps(thread)[0].source for thread in threads)
    return [_of_list(db, each) for each in current if each.at < member.memory.updated_at]


def _earlier_editors(db: Database, member: Member) -> list[Candidate]:
    """The sessions that last edited its files, with no commit since."""
    session, own = member.session, edits.of_record(db, member.memory.id)
    paths, heads = {edit.path for edit in own}, {edit.head for edit in own}
    earlier = edits.last_of(db, session.project_id, session.root, paths, before=session.started_at)
    newest_first = sorted(earlier, key=lambda edit: -edit.at)
    ids = dict.fromkeys(edit.memory_id for edit in newest_first if edit.head and edit.head in heads)
    others = filter(None, (fold.member_of(db, memories.get(db, id)) for id in ids if id != member.memory.id))
    return [_of_record(db, other, member) for other in others]


def _of_list(db: Database, listed: StepList) -> Candidate:
    subject = " ".join([listed.goal, *(listed.steps or {}).values()])
    files = files_behind(db, memories.get(db, listed.memory_id), until=listed.at)
    return Candidate(keys=listed.keys, subject=subject, branch=listed.branch, files=files)


def _of_record(db: Database, other: Member, member: Member) -> Candidate:
    found = other.record
    files = {edit.path for edit in edits.of_record(db, other.memory.id) if edit.at < member.session.started_at}
    branch = other.session.branch if any(change.uncommitted for change in found.files) else ""
    if record.has_unstarted_plan(found):
        files |= {change.path for change in member.record.files if os.path.basename(change.path) in found.plan}
    return Candidate(keys=[other.memory.uid], subject=_subject_of(other), branch=branch, files=files)


def files_behind(db: Database, summary: Memory, since: float = 0, until: float = float("inf")) -> set[str]:
    """Those that the summary names, and that its session edited between these times."""
    stored = memories.record_of(db, summary.session_id or "")
    edited = edits.of_record(db, stored.id) if stored else []
    return {*json.loads(summary.files), *(edit.path for edit in edited if since < edit.at <= until)}


def source_of_plan(db: Database, member: Member) -> str:
    """The key of the session whose plan this one was handed: its first request has the plan's title. Empty for none."""
    request = " ".join((turns.first_request(db, member.memory.id) or member.record.first).split())
    if "plan" not in request[:_OPENING].lower():
        return ""
    for session in sessions.begun_before(db, member.session, _MOST_PLANNERS):
        stored = memories.record_of(db, session.id)
        plan = record.load(stored.sections).plan if stored else ""
        if stored and plan and plans.title(plan).removesuffix("…") in request:
            return stored.uid
    return ""


def with_open_steps(db: Database, project_id: int, branch: str) -> list[Folded]:
    """The newest few, this branch's first."""
    keys = unfinished.newest(db, project_id, _MOST_CANDIDATES, lasts=True, branch=branch)
    keys += unfinished.newest(db, project_id, _MOST_CANDIDATES, lasts=True)
    threads = (fold.load(db, [key]) for key in dict.fromkeys(keys))
    return [thread for thread in threads if fold.open_steps(thread)]


def for_summary(db: Database, summary: Memory, new: StepList) -> Folded | None:
    """Another session's thread whose goal the summary shares, or whose steps it restates."""
    lines = _lines(summary, new)

    def score(thread: Folded) -> float:
        steps = fold.open_steps(thread)
        goal, total = steps[0].source.goal, _share_restated([step.text for step in steps], lines)
        if likeness.share_a_goal(new.goal, goal):
            return total + _SAME_GOAL
        if likeness.are_related(new.goal, goal) and not likeness.swaps_a_word(new.goal, goal):
            return total + _RELATED_GOAL
        return total

    threads = with_open_steps(db, summary.project_id, new.branch)
    others = [thread for thread in threads if fold.open_steps(thread)[0].source.memory_id != summary.id]
    best = max(others, key=score, default=None)
    return best if best and score(best) >= _ENOUGH_FOR_A_SUMMARY else None


def shares_files(db: Database, summary: Memory, earlier_files: set[str], since: float) -> bool:
    return bool(earlier_files & files_behind(db, summary, since=since))


def follows(summary: Memory, new: StepList, earlier: StepList) -> bool:
    """Whether a summary shares a goal or a step with a list that it is known to come after."""
    if not (likeness.subject(new.goal) and likeness.subject(earlier.goal)):
        return True
    steps = list((earlier.steps or {}).values())
    if set(steps) & set((new.steps or {}).values()) or likeness.are_related(new.goal, earlier.goal):
        return True
    return _share_restated(steps, [new.goal, *_lines(summary, new)]) > 0


def _lines(summary: Memory, new: StepList) -> list[str]:
    """What the summary says is left, and what it says is done."""
    accomplished = lists.achievements(json.loads(summary.sections).get("Accomplished", ""))
    return [*list((new.steps or {}).values())[:_MOST_COMPARED], *accomplished[:_MOST_COMPARED]]


def _share_restated(steps: list[str], lines: list[str]) -> float:
    """A step that any piece of work may have, such as "open a PR", is no evidence."""
    particular = [step for step in steps[:_MOST_COMPARED] if not likeness.is_commonplace(step)]
    restated = [step for step in particular if any(likeness.restates(line, step) for line in lines)]
    return len(restated) / max(1, len(particular))
