import threading

from engram_hooks import Store
from engram_hooks.view import writing


def test_the_page_stands_alone_and_stored_text_opens_no_tag(written):
    html = written().read_text()
    assert "<img" not in html and "default-src 'none'" in html and "Add the totals" in html


def test_it_is_written_beside_active_sessions(repo):
    def work():
        for number in range(40):
            Store(repo).summarise(goal=f"Chore {number}", accomplished="Some", next_steps="More")

    (writer := threading.Thread(target=work)).start()
    counts = []
    while writer.is_alive():
        writing.write(None, None, lambda data: counts.append(len(data["sessions"])) or "")
    assert counts and counts == sorted(counts)
