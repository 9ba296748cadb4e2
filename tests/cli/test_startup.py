import subprocess
import sys

LISTING = """
import sys
from feedweir.cli import feedweir
feedweir(["--help"], standalone_mode=False)
heavy = {"feedweir.settings", "feedweir.client", "msgspec", "rich", "lxml", "urllib3", "botocore", "sqlite3"}
print(sorted(heavy & set(sys.modules)))
"""


def test_listing_the_commands_imports_nothing_heavy():
    *listing, heavy = subprocess.check_output([sys.executable, "-c", LISTING], text=True).splitlines()
    assert "Commands:" in listing
    assert heavy == "[]"


def test_a_poll_imports_nothing_for_filters_webhooks_or_consumers_that_it_does_not_have():
    program = "import sys, feedweir.wiring.registry, feedweir.poll.poll, feedweir.poll.feed_source; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "feedweir.entries.filters" in imported
    assert imported.isdisjoint({"feedweir.model.words", "feedweir.delivery.webhooks.values", "feedweir.events"})
