import pytest

from engram_hooks import Store
from tests.support.machine import note
from tests.view.pages import NARROW, WIDE, settle, titles

pytestmark = pytest.mark.browser


def test_reloading_and_back_keep_the_controls_and_a_new_list_starts_at_the_top(machine, store, page, show):
    blog = Store(machine.repository("blog"))
    for number in range(20):
        store.save(f"Shop {number}", note(f"Shop {number}"))
        blog.save(f"Blog {number}", note(f"Blog {number}"))
    show()
    page.fill("#filter", "floats")
    page.evaluate("scrollTo(0, 900)")
    page.select_option("#project", "blog")
    assert page.evaluate("scrollY") == 0
    page.reload()
    assert (page.input_value("#project"), page.input_value("#filter")) == ("blog", "floats")
    assert titles(page, "notes")[0] == "Blog 19"
    page.go_back()
    assert page.input_value("#project") == "shop" and titles(page, "notes")[0] == "Shop 19"


def test_reloading_and_back_keep_the_open_card_the_scroll_position_and_the_theme(machine, store, page, show):
    Store(machine.repository("blog")).save("Blog", note())
    for number in range(60):
        store.save(f"Shop {number}", note(f"Shop {number}. " + "Long words. " * 150))
    show()
    page.fill("#filter", "floats")
    page.click("#notes .more")
    page.locator("#notes summary").nth(55).click()
    page.wait_for_selector("#notes .inside")
    top = page.evaluate("scrollY")

    def is_as_it_was():
        page.wait_for_timeout(300)
        assert page.locator("#notes details[open]").count() == 1 and page.evaluate("scrollY") == top > 0
        assert page.input_value("#filter") == "floats" and page.locator("html.dark").count() == 1

    page.select_option("#project", "blog")
    page.click("#theme")
    page.go_back()
    is_as_it_was()
    page.reload()
    is_as_it_was()
    link = page.locator("#notes .id").nth(58).evaluate("link => link.href")
    page.goto("about:blank")
    page.goto(link)
    page.wait_for_selector(".linked .inside")
    assert page.inner_text(".linked h3") == "Shop 1" and 0 < page.locator(".linked").bounding_box()["y"] < 720


def test_the_focus_is_visible_and_outlasts_a_redraw(machine, written, page):
    Store(machine.repository("blog")).save("Pistachio", note("Pistachio"))
    page.goto(written().as_uri())
    page.focus("#sessions summary")
    page.keyboard.press("Shift+Tab")
    for action in (lambda: page.keyboard.press("Enter"), page.go_back):
        action()
        page.wait_for_timeout(100)
        assert page.locator("#sessions .id:focus").evaluate("link => getComputedStyle(link).outlineStyle") == "solid"
    page.keyboard.press("/")
    page.keyboard.type("pistachio")
    assert page.locator("#filter:focus").count() == 1
    page.press("#hint button", "Enter")
    assert page.locator("#project:focus").input_value() == "blog"


@pytest.fixture(params=[WIDE, NARROW], ids=["wide", "narrow"])
def scrolled(request, machine, store, page, show):
    """How far down the page has been scrolled."""
    Store(machine.repository("wiki")).save("Wiki", note())
    for number in range(40):
        store.save(f"Shop {number}", note(f"Shop {number}"))
    page.set_viewport_size(request.param)
    show()
    if request.param is NARROW:
        page.click("nav >> text=Notes")
    page.evaluate("scrollTo(0, 2500)")
    return page.evaluate("scrollY")


def test_no_control_of_the_header_moves_the_page_when_it_gets_the_focus(scrolled, page):
    controls = page.locator("header :is(input, select, button):visible")
    for place, control in enumerate(controls.all()):
        page.keyboard.press("Tab" if place else "/")
        settle(page)
        assert control.evaluate("control => control === document.activeElement")
        assert page.evaluate("scrollY") == scrolled == 2500


def test_back_returns_to_the_place_from_which_the_project_was_switched_by_keys(scrolled, page):
    for key in ("/", "Tab", "ArrowDown"):
        page.keyboard.press(key)
        settle(page)
    assert titles(page, "notes") == ["Wiki"]
    page.go_back()
    page.wait_for_function("() => scrollY > 0")
    assert (page.input_value("#project"), page.evaluate("scrollY")) == ("shop", scrolled)


def test_tabbing_backwards_leaves_nothing_under_the_header(scrolled, page):
    page.locator("#notes .id").nth(25).focus()
    header = page.locator("header").bounding_box()
    for _ in range(20):
        page.keyboard.press("Shift+Tab")
        settle(page)
        assert page.locator(":focus").bounding_box()["y"] >= header["height"]


@pytest.mark.parametrize("window", [WIDE, NARROW], ids=["wide", "narrow"])
def test_back_returns_the_focus_to_the_link_that_was_followed(window, session, page, show):
    session.work()
    session.summarise(next_steps="Add the header")
    page.set_viewport_size(window)
    show()
    link = page.locator("#threads a", has_text="session")
    link.focus()
    page.keyboard.press("Enter")
    page.wait_for_selector("#sessions .linked")
    page.go_back()
    settle(page)
    assert link.evaluate("link => link === document.activeElement")
