"""`feedweir --stack NAME serve` in headless Chromium, for a user who has `grant_cli` and nothing else."""

import pytest
from playwright.sync_api import expect

from tests.console.journey import add_watch_and_remove_a_feed
from tests.console.visiting import signed_in
from tests.deploy.tools import isolated
from tests.support.api import serving
from tests.support.browser import NO_BROWSER, chromium, launched


@pytest.mark.skipif(not chromium(), reason=NO_BROWSER)
def test_the_console_runs_a_stack_from_a_browser(stack, site, weir):
    weir.env = isolated(**stack.operator)
    with serving(weir, "--stack", stack.name) as served, launched() as browser, signed_in(browser, served) as page:
        expect(page.get_by_role("main")).to_contain_text(f"stack {stack.name}")
        add_watch_and_remove_a_feed(page, served, site)
