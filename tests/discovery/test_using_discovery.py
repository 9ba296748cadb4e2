import threading

import pytest

from feedweir.client import Login
from feedweir.discovery import platforms
from feedweir.discovery.search import discover
from feedweir.errors import PublisherError
from feedweir.fetching.policy import RequestPolicy
from feedweir.model.values import replace
from feedweir.rest import discovery, feeds
from tests.discovery.sites import RSS, html, link
from tests.support.api import Api
from tests.support.site import Site


@pytest.fixture
def blog(site):
    site.pages |= {"/": html(link("/posts.xml") + '<link rel="shortcut icon" href="i.png">'), "/posts.xml": RSS}
    return site


def test_adding_a_page_subscribes_to_its_feed_once(world, blog):
    feed = world.feeds.add(blog.origin)
    blog.visits.clear()
    assert (feed.url, world.feeds.add(blog.origin).id, blog.visits) == (blog.origin + "/posts.xml", feed.id, [])
    assert world.feeds.add(blog.origin, tenant_id="other").id != feed.id


def test_a_bare_host_is_searched_and_stored(world, blog):
    api = Api(world.client)
    reply = api("POST", "/discover", {"url": f"127.0.0.1:{blog.port}"})
    assert api("GET", reply.headers["Location"]).json == reply.json
    assert [reply.json[name] for name in ("canonical", "title", "favicon")] == [
        blog.origin + "/posts.xml",
        "A site",
        blog.origin + "/i.png",
    ]
    api("GET", "/discover/nothing", status=404)


def test_without_autodiscover_only_a_feed_is_taken(embedded, blog):
    with pytest.raises(PublisherError, match="HTML page"):
        embedded.feeds.add(blog.origin, autodiscover="off")
    assert len(blog.visits) == 1


def test_with_no_feed_the_sitemap_and_scraping_are_offered(embedded, site):
    site.pages |= {"/": html(), "/robots.txt": f"Sitemap: {site.origin}/map.xml"}
    with pytest.raises(PublisherError, match=r"no feed.*--type sitemap http\S+/map.xml.*--scraper FILE"):
        embedded.feeds.add(site.origin)


@pytest.mark.parametrize("path", ["/discover", "/feeds"])
def test_a_slow_site_is_finished_by_the_workers(world, blog, monkeypatch, path):
    monkeypatch.setattr(discovery, "SECONDS", 0.3)
    monkeypatch.setattr(feeds, "SECONDS", 0.3)
    given_up = threading.Event()
    blog.serve("/posts.xml", lambda _: given_up.wait(60) and RSS)
    api = Api(world.client)
    place = api("POST", path, {"url": blog.origin, "credentials": {"bearer": "key"}}, status=202).headers["Location"]
    given_up.set()
    assert not api("GET", place, status=202).json["finished"]
    blog.serve("/posts.xml", lambda visit: RSS if visit.headers.get("authorization") == "Bearer key" else "no")
    world.advance(60)
    found = api("GET", place).json
    assert found["canonical"] == blog.origin + "/posts.xml"
    assert [feed.id for feed in world.feeds.list()] == ([found["feed_id"]] if path == "/feeds" else [])
    world.advance(60)
    assert len(world.titles()) == (2 if path == "/feeds" else 0)


def test_credentials_stay_with_their_origin(embedded, site):
    with Site("127.0.0.2") as other:
        site.serve("/", html(link(other.serve("/a", "no")), f'<a href="{other.serve("/feed", RSS)}">RSS</a>'))
        embedded.client.discovery.discover(site.origin, login=Login(bearer="key"))
    assert [("authorization" in visit.headers) for visit in other.visits] == [False] * 3
    assert site.visits_to("/feed")[0].headers["authorization"] == "Bearer key"


def on_loopback(name):
    return [replace(rule, host=r"127\.0\.0\.1") for rule in platforms.RULES if rule.name == name]


@pytest.mark.parametrize(
    ("name", "page", "feed"),
    [
        ("YouTube", "/channel/UC1/videos", "/feeds/videos.xml?channel_id=UC1"),
        ("Reddit", "/r/python/", "/r/python/.rss"),
        ("GitHub", "/ada/engine", "/ada/engine/releases.atom"),
        ("Bluesky", "/profile/ada.example", "/profile/ada.example/rss"),
        ("Substack", "/p/a-post", "/feed"),
        ("Medium", "/@ada/a-post-1f", "/feed/@ada"),
    ],
)
def test_a_platforms_feed_is_found_though_its_page_is_not_served(embedded, site, monkeypatch, name, page, feed):
    monkeypatch.setattr(platforms, "RULES", on_loopback(name))
    wanted = site.serve(feed, RSS)
    assert discover(embedded.ctx, site.origin + page, RequestPolicy()).canonical == wanted


def test_rsshub_hears_only_of_public_accounts(embedded, site, monkeypatch):
    monkeypatch.setattr(platforms, "RULES", on_loopback("Telegram"))
    with Site("127.0.0.2") as hub:
        route, search = hub.serve("/telegram/channel/news", RSS), embedded.client.discovery.discover
        assert search(site.origin + "/news").canonical is None  # it is off
        ctx = replace(embedded.ctx, settings=replace(embedded.ctx.settings, rsshub_url=hub.origin))
        monkeypatch.setattr(embedded.backend, "context", lambda: ctx)
        for path, login in [("/+invitation", None), ("/news?key=1", None), ("/news", Login(bearer="key"))]:
            search(site.origin + path, login=login)
        assert hub.visits == []
        assert search(site.origin + "/news").canonical == route
