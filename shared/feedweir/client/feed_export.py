"""Exporting feeds as an OPML list that can be imported again."""

from collections.abc import Iterable
from dataclasses import dataclass

from feedweir.client.feed_filter import FeedFilter
from feedweir.errors import InvalidInput
from feedweir.model.feeds import Health
from feedweir.parsing.lists.opml import write_opml
from feedweir.parsing.lists.rows import Listed
from feedweir.ports import Clock
from feedweir.settings import mask_setting
from feedweir.store.feeds import StoredFeed

_TOO_MANY = (
    "there are too many feeds to export in one request; export a part of them at a time, such as one tag's"
    '; "feedweir export opml" has no limit'
)


@dataclass(frozen=True, slots=True, kw_only=True)
class OpmlExport:
    """Feeds as an OPML document, and as the rows that it holds."""

    opml: str
    feeds: tuple[Listed, ...]
    logins_left_out: int  # This many feeds have credentials, or a proxy with a login.


def export_opml(candidates: Iterable[StoredFeed], chosen: FeedFilter, clock: Clock, within: float) -> OpmlExport:
    """Export the candidates that match. If time runs out it raises, since a part could be taken for the whole."""
    deadline = clock.time() + within
    rows, logins = [], 0
    for feed in candidates:
        if clock.time() > deadline:
            raise InvalidInput(_TOO_MANY)
        if feed.profile.push_only or not chosen.matches(feed):  # No reader could fetch a push-only feed.
            continue
        masked = {name: mask_setting(name, text) for name, text in feed.profile.settings.items()}
        settings = {name: text.replace("***@", "") if name == "proxy" else text for name, text in masked.items()}
        rows.append(_row(feed, settings))
        if feed.profile.credentials or settings != masked:
            logins += 1
    return OpmlExport(opml=write_opml(rows), feeds=tuple(rows), logins_left_out=logins)


def _row(feed: StoredFeed, settings: dict[str, str]) -> Listed:
    profile = feed.profile
    return Listed(
        url=profile.url,
        title=profile.channel.title,
        site_url=profile.channel.site_url,
        tags=profile.tags,
        tenant_id=profile.tenant_id,
        paused=feed.health is Health.PAUSED,
        settings=settings,
    )
