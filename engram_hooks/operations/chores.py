"""The summary of a small chore, which the Stop hook writes so that the person need not wait for the model's."""

from engram_hooks.capture import checkpoint
from engram_hooks.operations import open_threads, summary_saving
from engram_hooks.operations.summary_saving import References
from engram_hooks.project.resolver import Workspace
from engram_hooks.protocol import record, record_text
from engram_hooks.protocol.text import one_line
from engram_hooks.store import memories, sessions
from engram_hooks.store.closings import State
from engram_hooks.store.sessions import Session

_LONGEST = 600


def summarise(workspace: Workspace, session: Session) -> bool:
    """For work that is `gate.is_small`. False if it has joined open work, or git does not show it as committed."""
    db = workspace.db
    open_work = open_threads.up_to_date(workspace, seconds=0.2)
    work = open_work.of_session(session.id)
    if work is None or work.thread.state == State.OPEN or work.leftovers:
        return False
    if work.folded.lists or any(each.session.id != session.id for each in work.folded.members):
        return False
    found = record.load(memories.record_fields(db, session.id))
    done = [f"- Committed {commit}" for commit in record_text.commits(found)]
    if found.said:
        done.append(f"- Answered: {one_line(found.said, _LONGEST)}")
    sections = {"goal": one_line(found.asked, _LONGEST), "accomplished": "\n".join(done), "next_steps": "None"}
    sections["relevant_files"] = ", ".join(change.path for change in found.files)
    summary_saving.save_summary(workspace, "", sections, References(continues=[], closes=[]))
    checkpoint.expect_no_call(db, session)
    sessions.chore_summarised(db, session)
    return True
