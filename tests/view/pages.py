"""What the tests of the page share."""

HOSTILE = "</script><img src=x onerror=document.title='pwned'><!-- {{js}}"
WIDE, NARROW = {"width": 1280, "height": 720}, {"width": 375, "height": 667}


def titles(page, name):
    return page.locator(f"#{name} h3").all_inner_texts()


def type_filter(page, text):
    page.focus("#filter")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text)


def settle(page):
    """Until the browser has drawn twice, by when any scrolling that a key set off has begun."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
