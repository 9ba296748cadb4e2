"""The ways in which a newsroom's items are offered: feeds, archives, sitemaps and list pages."""

from dataclasses import dataclass

from feedweir.model.values import replace
from tests.faults.simulation import documents

SCRAPER = {"mode": "list", "list": {"article_selector": "h2"}}


@dataclass(frozen=True)
class Page:
    text: str = ""
    status: int = 200
    items: list | None = None  # those that it lists, if it is a listing
    is_archive: bool = False
    location: str | None = None


class Publisher:
    """What is under one address. `trouble` is what it answers instead, to requests whose path starts with `broken`."""

    path = "/feed.xml"
    parts = ("/",)  # each can break by itself
    in_parts = False  # its items are read outside the whole feed too
    keeps_everything = False  # so all that it has published is owed, whether or not we asked for it
    tenant_id = None

    def __init__(self, name, newsroom, clock, *, base=None, latency=0, **settings):
        self.name, self.newsroom, self._clock = name, newsroom, clock
        self.base, self.latency, self.settings = base or newsroom.site, latency, settings
        self.url, self.feed_id = self.base + self.path, None
        self.trouble, self.broken = None, "/"

    @property
    def subscriptions(self):
        """The feeds that have been added for it. One that is followed once stands for its own feed."""
        return [self]

    @property
    def audience(self):
        """Those of its subscriptions that are owed what it serves now."""
        return [self]

    def follow(self, client):
        self.feed_id = client.feeds.add(self.url, check=False, **self.settings).id

    def answer(self, path):
        if path == self.path:
            return self.listing()
        versions = self.newsroom.versions.get(documents.number_in(path))
        return Page(documents.article(versions[-1])) if versions else Page(status=404)

    def listing(self):
        raise NotImplementedError


class Feed(Publisher):
    is_rebuilt = False  # each answer has the time of its request as its build date
    _requests = 0

    def listing(self):
        items = self.newsroom.listed()
        return Page(self.rss(items), items=items)

    def links(self):
        return {}

    def rss(self, items, links=None):
        self._requests += 1
        now, newsroom = int(self._clock.time()), self.newsroom
        dressed = [newsroom.habit.dress(item, newsroom.count - item.number, self._requests, now) for item in items]
        links = self.links() if links is None else links
        return documents.rss(newsroom.site, dressed, links, built=now if self.is_rebuilt else None)


class UnclosedFeed(Feed):
    """A script appends each item, and never writes the closing tags."""

    def rss(self, items, links=None):
        return super().rss(items[::-1], links).removesuffix("</channel></rss>")


class RemovingFeed(Feed):
    """It says that some of the items which have left it are deleted."""

    def removed(self):
        return range(1, self.newsroom.count - self.newsroom.habit.window + 1)

    def evidence(self):
        raise NotImplementedError

    def rss(self, items, links=None):
        return super().rss(items, links).replace("</channel>", f"{self.evidence()}</channel>")


class CompleteFeed(RemovingFeed):
    def evidence(self):
        return documents.COMPLETE


class TombstoneFeed(RemovingFeed):
    """Every other item that leaves is deleted, and the rest only scroll out."""

    def removed(self):
        return super().removed()[::2]

    def evidence(self):
        return "".join(documents.tombstone(self.newsroom.versions[number][-1]) for number in self.removed())


class PagedFeed(Feed):
    """Its later pages (RFC 5005) shift as items come out, and each begins with the last item of the one before."""

    in_parts = True

    def links(self):
        return {"next": f"{self.base}/page/1"}

    def answer(self, path):
        if not path.startswith("/page/"):
            return super().answer(path)
        number, size = int(path.removeprefix("/page/")), self.newsroom.habit.window
        items = self.newsroom.newest(size + 1, skip=number * size - 1)
        return Page(self.rss(items, {"next": f"{self.base}/page/{number + 1}"}), items=items, is_archive=True)


class Website(Publisher):
    path = "/news"
    parts = ("/", "/story/")

    def listing(self):
        items = self.newsroom.listed()
        return Page(documents.front_page(items), items=items)


class UndatedSitemap(Publisher):
    path = "/sitemap.xml"
    parts = ("/", "/story/")

    def listing(self):
        items = self.newsroom.listed()
        return Page(documents.urlset(replace(item, date=None) for item in items), items=items)


class SitemapIndex(Publisher):
    """Its two children list the even and the odd stories, for ever."""

    path = "/sitemap.xml"
    parts = ("/", "/story/", "/child/1")
    keeps_everything = True

    def listing(self):
        children = {f"{self.base}/child/{child}": self._items_of(child)[0].date for child in (0, 1)}
        return Page(documents.sitemap_index(children), items=[])

    def answer(self, path):
        if not path.startswith("/child/"):
            return super().answer(path)
        items = self._items_of(int(path.removeprefix("/child/")))
        return Page(documents.urlset(items), items=items)

    def _items_of(self, child):
        return [item for item in self.newsroom.newest(self.newsroom.count) if item.number % 2 == child]
