"""Finding one's way about the console."""

from contextlib import contextmanager

from playwright.sync_api import expect

PAGES = {"overview": "", "directory": "directory?q=news"} | {
    name: name for name in ("feeds", "events", "frontier", "watches", "webhooks", "tenants", "blocked", "settings")
}


def detail_pages(served):
    """The routes of single things in a store that `fleet.fill` has filled."""

    def first(path, wanted=lambda _: True):
        return next(item["id"] for item in served("GET", path).json()["items"] if wanted(item))

    return {
        "feed": f"feeds/{first('/feeds?tag=finance')}",
        "dead-feed": f"feeds/{first('/feeds?q=gone.xml')}",
        "webhook": f"webhooks/{first('/webhooks', lambda webhook: webhook['set_aside'])}",
        "tenant": "tenants/acme",
    }


@contextmanager
def signed_in(browser, served):
    """A page of the console. A script's error, a breach of the CSP or a request to another origin fails the test."""
    faults = []
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        context.on("request", lambda it: it.url.startswith(f"{served.url}/") or faults.append(it.url))
        context.on("weberror", lambda it: faults.append(it.error))
        context.on("console", lambda it: "Content Security Policy" in it.text and faults.append(it.text))
        page = context.new_page()
        page.goto(served.console)
        yield page
    assert not faults


def settled(page):
    page.evaluate("new Promise(requestAnimationFrame)")  # a new address shows its page a moment later
    expect(page.locator("main > *").first).to_be_visible()  # A script that failed to load would leave it blank.
    expect(page.locator(".waiting, [aria-busy]")).to_have_count(0)


def go(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    settled(page)


def row(page, text):
    return page.get_by_role("row").filter(has_text=text)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def answer(page, button, **fields):
    """Fill in the open dialog, and send it."""
    dialog = page.get_by_role("dialog")
    for label, text in fields.items():
        dialog.get_by_label(label, exact=True).fill(text)
    press(dialog, button)
