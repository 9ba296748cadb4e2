import pytest

from feedweir.errors import Cause, FetchError
from feedweir.fetching import robots
from feedweir.fetching.policy import HostBusy, RequestPolicy
from feedweir.fetching.requests import fetch
from feedweir.model.hosts import Crawler
from feedweir.model.values import replace
from feedweir.web.robots_parser import Robots
from tests.support.site import Page, Site


def get(world, url, **policy):
    return robots.fetch_page(world.ctx, url, RequestPolicy(**policy))


def cause(world, url):
    with pytest.raises(FetchError) as refused:
        get(world, url)
    return refused.value.cause


def test_the_rules_are_kept_for_a_day_and_hold_for_redirects_too(world, site):
    site.serve("/robots.txt", "\ufeffUser-agent: *\nDisallow: /\n\nUser-agent: feedweir\nDisallow: /private")
    assert get(world, site.serve("/open", "hello")).body == b"hello"
    assert cause(world, site.origin + "/private/a") is Cause.ROBOTS
    with Site() as other:
        away = other.serve("/away", Page(status=302, headers={"Location": site.origin + "/private/b"}))
        assert cause(world, away) is Cause.ROBOTS
    assert [visit.path for visit in site.visits] == ["/robots.txt", "/open"]

    site.serve("/robots.txt", Page(status=403))
    world.clock.sleep(86_401)
    assert get(world, site.serve("/private/a", "")).status == 200


def test_a_server_error_defers_every_page(embedded, site):
    site.serve("/robots.txt", Page(status=503))
    assert cause(embedded, page := site.serve("/page", "")) is Cause.NO_ROBOTS
    site.serve("/robots.txt", "")
    assert cause(embedded, page) is Cause.NO_ROBOTS
    embedded.clock.sleep(601)
    assert get(embedded, page).status == 200


def test_crawl_delay_spaces_the_pages(embedded, site):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 7")
    began, page = embedded.clock.time(), site.serve("/page", "")
    get(embedded, page, max_wait=60)
    get(embedded, page, max_wait=60)
    assert embedded.clock.time() - began == pytest.approx(14)
    with pytest.raises(HostBusy):
        get(embedded, page)


def test_a_burst_goes_at_once_and_is_paid_back(embedded, site):
    embedded.client.config.set("host_rps", 1)
    began, page = embedded.clock.time(), site.serve("/page", "")
    for _ in range(9):  # and robots.txt
        get(embedded, page, burst=10)
    assert embedded.clock.time() == began
    get(embedded, page, max_wait=60)
    assert embedded.clock.time() - began == pytest.approx(10)


def test_a_redirected_file_is_reached_on_a_host_too_slow_to_follow_it_at_once(embedded, site):
    embedded.client.config.set("host_rps", 0.02)
    site.serve(
        "/robots.txt", Page(status=301, headers={"Location": site.serve("/rules", "User-agent: *\nDisallow: /")})
    )
    with pytest.raises(HostBusy):
        get(embedded, site.origin + "/page")
    embedded.clock.sleep(50)
    assert cause(embedded, site.origin + "/page") is Cause.ROBOTS
    assert [visit.path for visit in site.visits] == ["/robots.txt", "/rules"]


def test_endless_redirects_of_the_file_end_on_a_slow_host_too(embedded, site):
    embedded.client.config.set("host_rps", 0.02)
    site.serve("/robots.txt", Page(status=302, headers={"Location": "/0"}))
    for number in range(10):
        site.serve(f"/{number}", Page(status=302, headers={"Location": f"/{number + 1}"}))
    page = site.serve("/page", "")
    for _ in range(6):
        with pytest.raises(HostBusy):
            get(embedded, page)
        embedded.clock.sleep(50)
    assert get(embedded, page).status == 200


@pytest.mark.parametrize(
    ("name", "is_ours"),
    [("FeedWeir", True), ("feedweir/1.0", True), ("feedweir # us", True), ("Feed", False), ("feedweir-x", False)],
)
def test_a_group_is_ours_by_its_whole_product_token(name, is_ours):
    rules = Robots(f"User-agent: *\rDisallow: /others\r\rUser-agent: {name}\rDisallow: /ours")
    assert (rules.allows("http://a.example/others"), rules.allows("http://a.example/ours")) == (is_ours, not is_ours)


@pytest.mark.parametrize(
    ("rules", "allowed", "disallowed"),
    [
        ("Disallow: /\nAllow: /index.html", ["/index.html", "/index.ht%6dl"], ["/", "/index.htMl"]),
        ("Disallow: /\nAllow: /maps/index.html", ["/maps/index.html?m=1"], ["/maps/", "/Maps/index.html"]),
        ("Disallow: /index.html?\nAllow: /index.html", ["/index.html", "/"], ["/index.html?page=2"]),
    ],
)
def test_allowing_an_index_page_allows_only_that_page(rules, allowed, disallowed):
    parsed = Robots(f"User-agent: *\n{rules}\nSitemap: http://a.example/sitemap.xml")
    assert [path for path in allowed + disallowed if parsed.allows(f"http://a.example{path}")] == allowed
    assert parsed.sitemaps == ("http://a.example/sitemap.xml",)


def test_a_429_on_the_file_pauses_the_host(world, site):
    site.serve("/robots.txt", Page(status=429, headers={"Retry-After": "1800"}))
    assert cause(world, site.origin + "/page") is Cause.NO_ROBOTS
    with pytest.raises(HostBusy) as busy:
        poll(world, site)
    assert (busy.value.until - world.clock.now()).total_seconds() == pytest.approx(1800, abs=2)


def poll(world, site):
    fetch(world.ctx, site.origin + "/feed", RequestPolicy())


def gets_a_slot(world, url, crawler):
    try:
        get(world, url, crawler=crawler, max_wait=0)
    except HostBusy:
        return False
    return True


def test_frequent_polls_neither_starve_pages_nor_wait_for_them(world, site):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 10")
    pages = 0
    for _ in range(12):
        poll(world, site)
        world.clock.sleep(3)
        pages += gets_a_slot(world, site.origin + "/page", Crawler.FRONTIER)
    assert pages == 2


@pytest.mark.parametrize("order", [list(Crawler), list(reversed(Crawler))])
def test_listings_and_pages_alternate_whoever_asks_first(embedded, site, order):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 10")
    served = []
    for _ in range(70):
        served += [crawler for crawler in order if gets_a_slot(embedded, site.origin + "/page", crawler)]
        embedded.clock.sleep(1)
    assert served == order * 3


def test_crawl_delay_runs_from_the_end_of_a_slow_request(embedded, site):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 5")
    overlapped = []

    def slowly(_):
        embedded.clock.sleep(20)
        overlapped.append(gets_a_slot(embedded, site.origin + "/page", Crawler.FRONTIER))
        return ""

    get(embedded, site.serve("/slow", slowly), max_wait=60)
    ended = embedded.clock.time()
    get(embedded, site.origin + "/page", max_wait=60, crawler=Crawler.FRONTIER)
    assert overlapped == [False]
    assert embedded.clock.time() - ended == pytest.approx(5)


def test_rules_that_came_through_a_proxy_bind_only_its_users(embedded, site):
    with Site() as proxy:
        proxy.serve(f"{site.origin}/robots.txt", Page("User-agent: *\nDisallow: /"))
        proxied = replace(embedded.ctx, settings=embedded.ctx.settings.given({"proxy": proxy.origin}))
        assert not robots.rules_for(proxied, site.origin, RequestPolicy()).allows(f"{site.origin}/page")
    assert get(embedded, site.serve("/page", Page("hello"))).body == b"hello"
