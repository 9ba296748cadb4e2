"""The deployed functions follow the sections of one page."""

import json

from tests.support.changelog import OLD, sphinx


def test_a_changelogs_releases_arrive_once_over_two_polls(stack, site, tmp_path):
    scraper = tmp_path / "scraper.json"
    scraper.write_text(json.dumps({"sections": {"selector": "h2"}}))
    (feed,) = stack.cli("add", site.serve("/changes", sphinx(*OLD)), "--scraper", str(scraper), "--no-check")
    stack.cli("refetch", feed["id"])
    assert stack.tick_for_titles(feed, 2) == ["1.0.0 (2026-10-01)", "1.1.0 (2026-11-02)"]

    site.serve("/changes", sphinx(("1.2.0", "2026-12-01", "Fish may pass."), *OLD))
    stack.cli("refetch", feed["id"])
    assert stack.tick_for_titles(feed, 3)[2] == "1.2.0 (2026-12-01)"
    stack.settle()
    assert len(stack.received(feed)) == 3
    assert stack.dead_letters() == {}


def test_a_changelog_in_markdown_is_read(stack, site):
    url = site.serve("/CHANGELOG.md", "# Changelog\n\n## 1.1.0\n\n- Sluices\n\n## 1.0.0\n\n- Gates\n")
    (feed,) = stack.cli("add", url, "--type", "sections", "--no-check")
    stack.cli("refetch", feed["id"])
    assert stack.tick_for_titles(feed, 2) == ["1.0.0", "1.1.0"]
