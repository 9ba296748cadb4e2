"""A store with a history: made-up publishers on loopback, polled by the real pipeline on a clock that ends now."""

import random
import time
from datetime import UTC, datetime
from email.utils import format_datetime
from functools import partial

from feedweir.web.client import WebClient
from feedweir.wiring.embedded import EmbeddedBackend
from tests.support.feeds import post, rss
from tests.support.site import Page
from tests.support.world import SETTINGS, EmbeddedWorld, FakeClock

_HOUR, _STEP = 3600, 300
_PUBLISHERS = {  # posts a day, and a tag
    "Harbour Gazette": (60, "news"),
    "Valley Courier": (40, "news"),
    "Market Wire": (90, "finance"),
    "River Notes": (8, "nature"),
    "Compiler Weekly": (3, "software"),
    "Release Watch": (14, "software"),
    "Night Sky Log": (5, "science"),
    "Kitchen Garden": (2, "nature"),
}
_NEWS = (  # Each pair reports one event, in words that no other pair has.
    ("The weir gets a fish ladder", "Salmon climb the weir by its fish ladder"),
    ("A new bridge opens early", "Cyclists cross the new bridge as it opens"),
    ("Night ferry timetable under review", "Passengers question the night ferry timetable"),
    ("Winter barley prices rise", "Farmers welcome dearer winter barley prices"),
    ("Old observatory wins telescope funding", "Astronomers cheer observatory telescope funding"),
    ("Compiler version two is released", "What changed in compiler version two"),
)


def fill(store, site, hours):
    clock = FakeClock(time.time() - hours * _HOUR - _STEP)
    world = EmbeddedWorld(EmbeddedBackend(store, SETTINGS | {"autodiscover": "off"}, clock), clock)
    world.swap(web=WebClient(world.ctx.settings.allow_networks, resolve=lambda _: ["127.0.0.1"]))
    with world.client as client:
        client.config.set("stories", "on")
        _subscribe(client, site, clock)
        _watch(client, site)
        _admit_tenants(client, site, clock)
        (seeds := store.with_name("seeds.csv")).write_text(f"url,title,tags\n{site.origin}/coast,Coast News,news\n")
        client.directory.seed(seeds)
        while clock.time() < time.time() - _STEP:
            world.advance(_STEP)
        world.advance(max(time.time() - clock.time() - 2, 0))


def _address(site, name, path):
    return f"http://{name.lower().replace(' ', '-')}.example:{site.port}{path}"


def _subscribe(client, site, clock):
    at = partial(_address, site)
    for number, (name, (daily, tag)) in enumerate(_PUBLISHERS.items()):
        site.serve(f"/{number}.xml", _publisher(name, daily, clock, validators=number % 3))
        client.feeds.add(at(name, f"/{number}.xml"), check=False, tags=[tag])
    site.serve("/busy.xml", Page(status=503))
    client.feeds.add(at("Overloaded", "/busy.xml"), check=False)
    client.feeds.add(at("Moved Away", "/gone.xml"), check=False, tags=["news"])

    pages = [at("Town Hall", f"/notices/{number}") for number in range(8)]
    for number in range(6):
        site.serve(f"/notices/{number}", f"<title>Notice {number}</title><p>{f'Item {number} was agreed. ' * 30}")
    site.serve("/notices/6", Page(status=500))
    site.serve("/sitemap.xml", f"<urlset>{''.join(f'<url><loc>{page}</loc></url>' for page in pages)}</urlset>")
    client.feeds.add(at("Town Hall", "/sitemap.xml"), check=False, type="sitemap")

    client.webhooks.add(site.serve("/hook", Page(status=204)), tags=["nature"])
    client.webhooks.add(site.serve("/broken-hook", Page(status=502)), format="slack")
    client.blocks.add("private-papers.example", reason="The publisher asked us to stop")
    client.config.set("retention_days", 90)


def _watch(client, site):
    client.watches.add("crossings", 'bridge OR "night ferry"', preview=False)
    client.watches.add("harvest", "title:barley -review", preview=False)
    client.watches.add("releases", "tag:software version", preview=False)
    client.webhooks.add(site.serve("/alerts", Page(status=204)), watches=["crossings"], per_story=True)
    client.outlets.add(watch="crossings", title="Bridges and ferries")
    client.outlets.add(watch="harvest", title="Harvest news")

    refusals = iter([Page(status=422), Page(status=204), Page(status=422)])  # It sets two events aside.
    client.webhooks.add(
        site.serve("/choosy-hook", lambda _: next(refusals, Page(status=204))), initial=True, tags=["science"]
    )


def _admit_tenants(client, site, clock):
    client.tenants.set("acme", max_feeds=100, max_watches=1, min_interval="30m")
    for tenant, name in (("acme", "Trade Journal"), ("Globex Media", "Island Post")):
        path = f"/{name.split()[0].lower()}.xml"
        site.serve(path, _publisher(name, 12, clock, validators=True))
        client.feeds.add(_address(site, name, path), check=False, tenant_id=tenant)
    client.watches.add("funding", "funding", tenant_id="acme", preview=False)
    client.keys.add("acme")
    client.keys.add("acme", read_only=True)


def _publisher(name, daily, clock, validators):
    """It writes mostly by day, and less at weekends."""
    chance, times = random.Random(name), []
    for hour in range(int(clock.time()) // _HOUR - 21 * 24, int(time.time()) // _HOUR + 1):
        when = datetime.fromtimestamp(hour * _HOUR, UTC)
        rate = daily / 14 * (1 if 7 <= when.hour < 19 else 0.15) * (1 if when.weekday() < 5 else 0.4)
        times += sorted((hour + chance.random()) * _HOUR for _ in range(10) if chance.random() < rate / 10)

    def item(number):
        title = f"{_NEWS[number % 6][number // 6 % 2]} ({number})"
        date = format_datetime(datetime.fromtimestamp(times[number], UTC))
        link = f"https://{name.split()[0].lower()}.example/{number}"
        return post(number, title=title, link=link, pubDate=date, description=f"{title}.")

    def answer(visit):
        count = sum(at <= clock.time() for at in times)
        if visit.headers.get("if-none-match") == f'"{count}"':
            return Page(status=304)
        body = rss(*map(item, range(count)[:-61:-1]), title=name)
        return Page(body, headers={"ETag": f'"{count}"'} if validators else {})

    return answer
