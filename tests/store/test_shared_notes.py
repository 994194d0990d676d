"""Erasing a session that only touched another's note."""

from engram_hooks import Store
from tests.support.machine import note


def test_saving_the_same_note_again_does_not_make_it_yours(machine, repo):
    for session in "ab":
        id = Store(repo, session_id=session).save("Cents", note()).memory.id
    machine.cli("forget", "--session", "b", "--yes")
    assert Store(repo).get(id).session_id == "a"


def test_a_topic_key_goes_with_the_session_that_set_it(machine, repo):
    id = Store(repo, session_id="a").save("Cents", note()).memory.id
    (other := Store(repo, session_id="b")).save("Tax", note("Tax is 21%"))
    other.update(id, topic_key="walrus")
    machine.cli("forget", "--session", "b", "--yes")
    assert Store(repo).get(id).topic_key is None and machine.files_holding("walrus") == []


def test_a_forgotten_project_takes_its_words_out_of_a_personal_note(machine, repo):
    id = Store(repo, session_id="a").save("Cents", note(), scope="personal").memory.id
    (other := Store(machine.repository("blog"), session_id="b")).save("Tax", note("Tax is 21%"))
    other.update(id, content=note("Walrus"))
    machine.cli("forget", "--project", "blog", "--yes")
    assert Store(repo).get(id).content == note() and machine.files_holding("walrus") == []
