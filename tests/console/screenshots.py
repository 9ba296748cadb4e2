"""Pictures of every page of the console: empty, full, narrow and dark. The README's is full-feed.png.

python -m tests.console.screenshots FOLDER
"""

import logging
import sys
import tempfile
from pathlib import Path

from tests.console.fleet import fill
from tests.console.visiting import PAGES, detail_pages, settled
from tests.support.api import serving
from tests.support.browser import launched
from tests.support.command import Command
from tests.support.site import Site

WIDE, NARROW = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
DIALOGS = {  # the buttons that open one, by page
    "feeds": ("Add a feed", "Import"),
    "feed": ("Edit", "View"),
    "watches": ("Add a watch", "Preview"),
    "webhooks": ("Add a webhook",),
    "tenant": ("Remove",),
}


def shoot(browser, served, routes, prefix, **options):
    with browser.new_context(timezone_id="UTC", **options) as context:
        page = context.new_page()

        def save(title, full_page=False):
            settled(page)
            page.screenshot(path=f"{prefix}-{title}.png", full_page=full_page)

        page.goto(served.url)
        save("sign-in")
        page.goto(served.console)
        for title, route in routes.items():
            page.goto(f"{served.url}/#/{route}")
            save(title, full_page=title not in ("feed", "events", "settings"))
            for name in DIALOGS.get(title, ()):
                for button in page.get_by_role("button", name=name, exact=True).all()[:1]:
                    button.click()
                    page.get_by_role("dialog").wait_for()
                    save(f"{title}-{name.split()[0].lower()}")
                    page.keyboard.press("Escape")


def main(folder):
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch, Site() as site, launched() as browser:
        weir = Command(Path(scratch))
        with serving(weir) as served:
            shoot(browser, served, PAGES, folder / "empty", viewport=WIDE)
            fill(weir.store, site, hours=26)
            routes = PAGES | detail_pages(served)
            shoot(browser, served, routes, folder / "full", viewport=WIDE)
            shoot(browser, served, routes, folder / "narrow", viewport=NARROW, color_scheme="dark")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
