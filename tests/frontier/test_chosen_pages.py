"""Retrying and dismissing single pages by their ids."""

from tests.frontier.test_frontier import rows, subscribe
from tests.support.api import Api


def dead_pages(world, site, *paths, **options):
    feed = subscribe(world, site, options.get("tenant_id", "feed"), **options)
    pages = world.client.frontier.add(*(site.origin + path for path in paths), feed=feed)
    world.advance(60)
    return feed, [page.id for page in pages]


def test_only_the_pages_with_those_ids_are_retried_or_dismissed(world, site):
    api = Api(world.client)
    feed, (first, second, _) = dead_pages(world, site, "/a", "/b", "/c")
    for nothing in ({"ids": []}, {"ids": [first], "status": "failed"}, {"ids": [first], "host": "example.org"}):
        assert api("POST", "/frontier/retry", nothing).json["pages"] == 0
    assert api("POST", "/frontier/dismiss", {"ids": []}).json["items"] == []
    assert api("POST", "/frontier/retry", {"ids": ["a"]}, status=422).json["field"] == "ids"

    assert api("POST", "/frontier/retry", {"ids": [first, first]}).json == {"pages": 1, "next_cursor": None}
    assert len(api("POST", "/frontier/dismiss", {"ids": [second]}).json["items"]) == 1
    assert {path: (page.status, page.missed_by) for path, page in rows(world).items()} == {
        "/a": ("pending", ()),
        "/b": ("dead", ()),
        "/c": ("dead", (feed,)),
    }


def test_a_tenant_retries_only_its_own_pages_and_sees_only_its_own_misses(embedded, site):
    _, (theirs, _) = dead_pages(embedded, site, "/theirs", "/shared", tenant_id="zebra")
    feed, (own, _) = dead_pages(embedded, site, "/own", "/shared", tenant_id="acme")
    acme = embedded.client.for_tenant("acme").frontier
    assert {feed_id for page in acme.list() for feed_id in page.missed_by} == {feed}
    assert acme.retry_some(ids=[theirs, own]).pages == 1
    assert (rows(embedded)["/theirs"].status, rows(embedded)["/own"].status) == ("dead", "pending")
