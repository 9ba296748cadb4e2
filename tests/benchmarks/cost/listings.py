"""What one tenant's listings read, before and after the store grows tenfold around it."""

from feedweir.client import Client
from feedweir.model.jobs import Lane
from feedweir.model.time import MINUTE
from tests.benchmarks.cost import assumptions as assumed
from tests.benchmarks.cost.rig import open_rig
from tests.support.feeds import post, rss
from tests.support.site import Site

STORES = (3, 30)  # tenants, each with as much as the one that is measured
_FEEDS, _ENTRIES = 2, 3  # of each tenant, and of each feed
_PAGE = "<html><title>A page</title><body><p>It was queued by hand.</p></body></html>"
_LISTINGS = {
    "feeds": lambda client: client.feeds.page().items,
    "entries": lambda client: client.entries.page().items,
    "webhooks": lambda client: list(client.webhooks.list()),
    "watches": lambda client: list(client.watches.list()),
    "stories": lambda client: client.stories.page().items,
    "events": lambda client: client.events.page().items,
    "frontier": lambda client: client.frontier.page().items,
    "frontier counts": lambda client: client.frontier.counts().counts,
}


def measure():
    """For each size of store, each listing's read units and requests to S3."""
    with Site() as site, open_rig() as rig:
        client, tenants, found = Client(rig.stack), 0, []
        client.config.set("stories", "on")
        for size in STORES:
            for number in range(tenants, size):
                _add_tenant(client, site, f"tenant-{number}")
            tenants = size
            _settle(rig)
            found.append({name: _reads(rig, name, client.for_tenant("tenant-0")) for name in _LISTINGS})
        return found


def _add_tenant(client, site, tenant_id):
    own = client.for_tenant(tenant_id)
    own.watches.add("posts", "post", preview=False)
    own.webhooks.add(site.serve(f"/{tenant_id}/hook", "ok"))
    for feed in range(_FEEDS):
        path = f"/{tenant_id}/{feed}"
        posts = (post(number, link=f"{site.origin}{path}/{number}") for number in range(_ENTRIES))
        url = site.serve(f"{path}.xml", rss(*posts))
        client.feeds.add(url, tenant_id=tenant_id, check=False, interval="24h")
        own.frontier.add(site.serve(f"{path}/page", _PAGE), feed=url)


def _settle(rig):
    for _ in range(4):
        rig.clock.sleep(MINUTE)
        rig.tick()
        for lane in (Lane.POLL, Lane.SLOW, Lane.WEBHOOKS, Lane.CHORES):
            rig.work(lane, assumed.BATCH if lane is Lane.POLL else 1)


def _reads(rig, name, client):
    if not _LISTINGS[name](client):  # This also warms the caches of settings, which expire with time.
        raise RuntimeError(f"the tenant has no {name} to list")
    with rig.meter.reading() as reading:
        _LISTINGS[name](client)
    return sum(count for (_, unit), count in reading.units.items() if unit in ("reads", "s3 gets", "s3 lists"))
