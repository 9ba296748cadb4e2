"""Builds the directory's rows, and their search terms, from seeds and subscribed feeds. Pure."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from feedweir import urls
from feedweir.directory.tokenizer import name_term, words_in
from feedweir.directory.values import DirectoryFeed
from feedweir.model.feeds import Health
from feedweir.model.values import replace
from feedweir.store.feeds import StoredFeed

RECENT_TITLES = 5
_MAX_TOPICS = 20
_STALE_AFTER = timedelta(days=180)
_COMMENTS = re.compile(r"(?i)/comments/(?:feed|default)|feed=comments")
_HEALTH_PENALTIES = {
    None: 1,
    Health.HEALTHY: 0,
    Health.PENDING: 1,
    Health.DEGRADED: 2,
    Health.PAUSED: 3,
    Health.UNHEALTHY: 3,
}


@dataclass(frozen=True, slots=True)
class Row:
    feed: DirectoryFeed
    tenant_id: str | None = None
    titles: tuple[str, ...] = ()  # Of the feed's newest entries.
    grew: datetime | None = None  # When the feed last gained an entry. Until this changes, the titles are current.


def address_key(url: str) -> str:
    """Return a key that is the same for all spellings of one address."""
    return "".join(urls.normalise(url))


def one_line(text: str | None, length: int) -> str | None:
    """Put the text on one line and clip it. Lone surrogates, which JSON allows, are replaced so it can be stored."""
    return " ".join((text or "")[: length * 4].encode(errors="replace").decode().split())[:length] or None


def unique_topics(names: Iterable[str]) -> tuple[str, ...]:
    topics: dict[str, str] = {}
    for name in filter(None, (one_line(name, 60) for name in names)):
        topics.setdefault(name.casefold(), name)
    return tuple(topics.values())[:_MAX_TOPICS]


def is_canonical(url: str, self_url: str | None = None) -> bool:
    return not _COMMENTS.search(url) and address_key(self_url or url) == address_key(url)


def row_for_feed(stored: StoredFeed, titles: tuple[str, ...], now: datetime) -> Row:
    profile, state, channel = stored.profile, stored.state, stored.profile.channel
    last = state.latest or state.grew
    feed = DirectoryFeed(
        url=profile.url,
        title=one_line(channel.title, 200),
        site_url=channel.site_url,
        description=one_line(channel.description, 300),
        language=one_line(channel.language, 35),
        topics=unique_topics((*profile.tags, *channel.categories)),
        feed_id=stored.id,
        health=stored.health,
        canonical=is_canonical(profile.url, profile.links.self_url),
        stale=last is not None and now - last > _STALE_AFTER,
    )
    return Row(feed, profile.tenant_id, titles, state.grew)


def with_seed(feed: DirectoryFeed, seed: DirectoryFeed | None) -> DirectoryFeed:
    """Add the seed's topics to the feed, and fill in whatever else the feed lacks."""
    if seed is None:
        return feed
    return replace(
        feed,
        title=feed.title or seed.title,
        site_url=feed.site_url or seed.site_url,
        description=feed.description or seed.description,
        language=feed.language or seed.language,
        topics=unique_topics((*seed.topics, *feed.topics)),
        seeded=True,
    )


def tie_break_rank(feed: DirectoryFeed) -> int:
    """Rank equally relevant feeds, lowest first: canonical, then healthy, then not stale, then the shorter title."""
    penalty = (0 if feed.canonical else 8) + 2 * _HEALTH_PENALTIES[feed.health] + (1 if feed.stale else 0)
    return penalty * 256 + (len(feed.title) if feed.title else 255)


def terms_of(row: Row, seed: DirectoryFeed | None) -> tuple[str, ...]:
    """Return the search terms for the columns name, title, topics, domain, about and entries."""
    feed = with_seed(row.feed, seed)
    hosts = {urls.hostname(url).removeprefix("www.") for url in (feed.url, feed.site_url or "")} - {""}
    domains = hosts | {urls.host_key(f"//{host}") for host in hosts}
    titles = {feed.title, seed.title if seed else None}
    names = {*titles, *domains, *(domain.partition(".")[0] for domain in domains - hosts or hosts)}
    descriptions = {feed.description, seed.description if seed else None}
    about = {*descriptions, feed.language, feed.url.split("/", 3)[-1], feed.site_url}
    texts = (titles, feed.topics, hosts, about, row.titles)
    return (
        " ".join(name_term(words_in(name)) for name in names if name),
        *(" ".join(words_in(" ".join(sorted(filter(None, each))))) for each in texts),
    )
