import pytest

from engram_hooks import Store
from tests.support.machine import note
from tests.view.pages import NARROW, WIDE, titles, type_filter

pytestmark = pytest.mark.browser


def test_the_filter_finds_what_search_would_and_shows_where(machine, session, store, page, show):
    store.save("Token rotates daily", note("Session cookies last a day"))
    store.save("Cents", note("See #1, which has cookies and a day of sessions"))
    Store(machine.repository("blog")).save("Pistachio", note("Pistachio"))
    session.work("Add a cart", answer="The narwhal approves.")
    session.work("Add the totals")
    show()
    for query, expected in {
        "cookies pistachio": ["Cents", "Token rotates daily"],
        '"session cookies"': ["Token rotates daily"],
        "the tokens rotation": ["Token rotates daily"],
        "#1": ["Token rotates daily"],
    }.items():
        page.fill("#filter", query)
        assert titles(page, "notes") == expected
    assert page.inner_text("#notes .count") == "1 of 2"
    page.fill("#filter", "narwhal")
    assert page.locator("#sessions mark").first.inner_text() == "narwhal"
    page.fill("#filter", "pistachio")
    page.click("#hint >> text=blog (1)")
    assert titles(page, "notes") == ["Pistachio"]


def test_the_filter_finds_plain_spellings_and_a_threads_earlier_id(repo, store, page, show):
    first = Store(repo).summarise(goal="Cart", accomplished="Some", next_steps="More").memory.id
    Store(repo).summarise(goal="Cart", accomplished="More", next_steps="The rest", continues=first)
    store.save("Straße, Łódź and København", note())
    show()
    for query, word in {"lodz": "Łódź", "kobenhavn": "København", "strasse": "Straße"}.items():
        page.fill("#filter", query)
        assert page.inner_text("#notes mark") == word
    page.fill("#filter", "odz")
    assert titles(page, "notes") == []
    page.fill("#filter", f"#{first}")
    assert titles(page, "threads") == ["Cart"]


def test_a_word_is_found_where_one_begins_and_with_another_ending(store, page, show):
    names = ["parseJson", "HTTPServer", "read_yaml", "Redirects", "Strategy", "File", "Running", "Caché", "缓存策略"]
    for name in names:
        store.save(name, note("Zzz", "Zzz", "z"))
    show()
    for query, marked in {
        "json": ["Json"],
        "parsejson": ["parseJson"],
        "server": ["Server"],
        "http": ["HTTP"],
        "yaml": ["yaml"],
        "redis": [],
        "redi": ["Redirects"],
        "redirecting": ["Redirects"],
        "rate": [],
        "directs": [],
        "strategies": ["Strategy"],
        "files": ["File"],
        "runs": ["Running"],
        "caching": ["Caché"],
        "策略": ["策略"],
        '"direct"': ["direct"],
    }.items():
        type_filter(page, query)
        assert page.locator("#notes h3 mark").all_inner_texts() == marked, query
        assert len(titles(page, "notes")) == len(marked), query


def test_a_phrase_is_found_across_the_marks_that_are_not_shown(store, page, show):
    store.save("Loader", note("Call `load()` **once** only"))
    show()
    type_filter(page, '"call load() once only"')
    assert titles(page, "notes") == ["Loader"]


def test_a_match_inside_a_turns_fold_is_opened(session, page, show):
    session.ask("Add a cart")
    session.bash("make narwhal")
    session.stop()
    session.work("Add the totals")
    show()
    type_filter(page, "narwhal")
    assert "make narwhal" in page.inner_text("#sessions .passage")
    page.press("#sessions summary", "Enter")
    assert page.wait_for_selector("#sessions .action mark").inner_text() == "narwhal"


def test_a_narrow_window_points_to_the_tab_that_has_the_match(machine, repo, store, page, show):
    store.summarise(goal="Cart", accomplished="Some", next_steps="More")
    store.save("Pistachio", note("Pistachio"))
    machine.cli("done", store.save("Walnut", note("Use walnut"), type="preference").memory.id, cwd=repo)
    page.set_viewport_size(NARROW)
    show()
    for word, tab, name in (("pistachio", "Notes", "notes"), ("walnut", "Rules", "former")):
        type_filter(page, word)
        assert page.inner_text("#hint") == f"Other lists have matches: {tab} (1)"
        assert page.get_attribute(f"nav >> text={tab}", "data-count") == "1"
        page.press("#hint button", "Enter")
        assert page.locator(f"#{name} .card").is_visible() and page.inner_text("#hint") == ""
    page.set_viewport_size(WIDE)
    type_filter(page, "pistachio")
    assert page.inner_text("#hint") == ""


def test_it_points_to_a_match_on_another_branch(machine, repo, page, show):
    Store(repo).summarise(goal="Cart", accomplished="Some", next_steps="More")
    machine.git(repo, "switch", "-qc", "tax")
    machine.session(repo).work("Add the tax")
    show()
    page.select_option("#branch", "tax")
    type_filter(page, "more")
    page.press("#hint >> text=All branches (2)", "Enter")
    assert titles(page, "threads") == titles(page, "sessions") == ["Cart"]
