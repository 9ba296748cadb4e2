"""The deployed functions follow sites that have no feed."""

import json

from tests.support.news import LIST, listing, serve_stories


def test_a_sitemaps_pages_arrive_once_and_robots_txt_is_obeyed(stack, site):
    serve_stories(site, [1, 2, 3])
    site.serve("/robots.txt", "User-agent: *\nDisallow: /story/3")
    rows = "".join(f"<url><loc>{site.origin}/story/{number}</loc></url>" for number in (1, 2, 3))
    url = site.serve("/sitemap.xml", f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{rows}</urlset>')
    (feed,) = stack.cli("add", url, "--type", "sitemap", "--no-check")
    stack.cli("refetch", feed["id"])

    assert stack.tick_for_titles(feed, 2) == ["Story 1", "Story 2"]
    stack.settle()
    assert [len(site.visits_to(f"/story/{number}")) for number in (1, 2, 3)] == [1, 1, 0]
    assert stack.dead_letters() == {}


def test_a_lists_articles_arrive_once_over_two_polls(stack, site, tmp_path):
    serve_stories(site, [11, 12, 13])
    site.serve("/2", listing(11))
    (scraper := tmp_path / "scraper.json").write_text(json.dumps(LIST))
    (feed,) = stack.cli("add", site.serve("/", listing(12, older="/2")), "--scraper", str(scraper), "--no-check")
    stack.cli("refetch", feed["id"])
    assert stack.tick_for_titles(feed, 2) == ["Story 11", "Story 12"]

    site.serve("/", listing(13, 12, older="/2"))
    stack.cli("refetch", feed["id"])
    assert stack.tick_for_titles(feed, 3) == ["Story 11", "Story 12", "Story 13"]
    stack.settle()
    assert [len(site.visits_to(f"/story/{number}")) for number in (11, 12, 13)] == [1, 1, 1]
    assert stack.dead_letters() == {}
