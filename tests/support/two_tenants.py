"""A store in which two tenants, acme and zebra, each have one of everything. Some of their work is shared."""

from feedweir.delivery.webhooks import storage
from feedweir.store import feeds
from feedweir.tenants import known_tenants
from tests.support.feeds import post, rss
from tests.support.route_trials import MISSING
from tests.support.site import Page

TEXT = "The harbour bridge reopened on Monday after engineers replaced its cables, the council said. " * 8


def article(title):
    return f"<html><head><title>{title}</title></head><body><article><h1>{title}</h1><p>{TEXT}</p></article></body>"


def _furnish(world, site, name):
    """Add through the operator's client, so that a fault in the wall cannot spoil the set-up."""
    client, home = world.client, f"/{name}"
    sound = site.serve(f"{home}/1.mp3", Page(f"ID3 {name}".encode() * 20, headers={"Content-Type": "audio/mpeg"}))
    item = post(1, title=f"Harbour bridge reopens, says {name}", description=TEXT)
    document = rss(item, title=f"The {name} wire")
    document = document.replace("</item>", f'<enclosure url="{sound}" type="audio/mpeg"/></item>')
    url = site.serve(f"{home}/feed", rss(title=f"The {name} wire"))
    feed = client.feeds.add(url, tenant_id=name, tags=[f"{name}-tag", "news"], media="on", interval="1h")
    client.feeds.add(site.serve("/shared", rss(7)), tenant_id=name)
    watch = client.watches.add(f"{name}-watch", "harbour", tenant_id=name)
    world.work()
    site.serve(f"{home}/feed", document)
    pages = [site.serve(f"{home}/page", article(f"Page of {name}")), site.serve("/page", article("Shared page"))]
    *_, gone = client.frontier.add(*pages, site.serve(f"{home}/gone", Page(status=410)), feed=feed.id)
    hook = site.serve(f"{home}/hook", Page())
    return {
        "tenant": name,
        "tag": f"{name}-tag",
        "feed": feed.id,
        "address": url,
        "page": gone.id,
        "watch": watch.id,
        "watch_name": watch.name,
        "push": client.push.add(f"{name}-push", tenant_id=name).feed_id,
        "webhook": client.webhooks.add(hook, tenant_ids=[name], owner=name).id,
        "outlet": client.outlets.add(tag=f"{name}-tag", tenant_id=name).id,
        "search": client.discovery.discover(url, tenant_id=name).id,
        "key": client.keys.add(name).id,
    }


class TwoTenants:
    """`own` has acme's ids by their kind, and `other` has zebra's, which all have the word zebra about them."""

    def __init__(self, world, site):
        self.world, self.site, client = world, site, world.client
        client.config.set("stories", "on")
        client.blocks.add("zebra.example")
        self.other, self.own = _furnish(world, site, "zebra"), _furnish(world, site, "acme")
        self.operators_webhook = client.webhooks.add(site.serve("/zebra/audit", Page()), tenant_ids=["acme"]).id
        for seconds in (60, 3700, 60, 60, 60, 400):
            world.events()
            world.advance(seconds)
        for ids in (self.own, self.other):
            entry = next(each for each in client.entries.list(feed=ids["feed"]) if each.enclosures)
            ids |= {"entry": entry.entry_uid, "payload": entry.raw_refs[0].fetch_id, "story": entry.story_id}
        client.search("harbour")
        client.directory.search("wire")
        self.key, self.read_only_key = (client.keys.add("acme", read_only=flag).key for flag in (False, True))
        self.missing = MISSING | {"address": f"{site.origin}/nobody/feed"}

    def send(self, request, key=None):
        return request.send(self.world.client, key or self.key)

    def secrets(self):
        """The texts that acme must never be shown."""
        theirs = list(self.world.feeds.list(tenant_id="zebra"))
        uids = [entry.entry_uid for feed in theirs for entry in self.world.entries.list(feed=feed.id)]
        ids = [form for feed in theirs for form in (feed.id, feed.id.replace("-", ""))]
        return {*self.other.values(), *ids, *uids, self.operators_webhook}

    def records(self, *tenants):
        """What is stored for these tenants, and for the store as a whole."""
        client, table = self.world.client, self.world.ctx.table
        stored = [feed for feed in feeds.read_many(table, feeds.ids(table)) if feed.profile.tenant_id in tenants]
        ids = {feed.id for feed in stored}
        return {
            "feeds": [list(table.query(feeds.partition(feed.id))) for feed in stored],
            "entries": [entry for entry in client.entries.list() if entry.tenant_id in tenants],
            "pages": [page for page in client.frontier.list() if ids.issuperset(page.feed_ids)],
            "webhooks": [each for each in storage.list_all(table) if each.owner in (None, *tenants)],
            "outlets": [each for each in client.outlets.list() if each.tenant_id in tenants],
            "watches": [each for each in client.watches.list() if each.tenant_id in tenants],
            "quotas": [known_tenants.read_quotas(table, tenant_id) for tenant_id in tenants],
            "store": (client.config.list(), list(client.blocks.list()), list(client.keys.list())),
        }
