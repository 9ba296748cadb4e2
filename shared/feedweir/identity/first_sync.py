"""Deciding which new items are `initial`: part of the feed's past, and not news.

Subscribers skip initial entries, so an item is news when in doubt.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from feedweir.identity.seen import SeenSet
from feedweir.model.documents import Document, Item

_MAX_LATE_POSTS = 20  # When no more old items than this turn up, they are late posts.
_LATE = timedelta(days=7)  # A post may reach its feed this long after its date.
_LONG_AGO = timedelta(days=365)


@dataclass(frozen=True, slots=True)
class Listing:
    """The dates of a document's items, and which positions hold new items and known ones."""

    dates: Sequence[datetime | None]
    new: Collection[int]
    known: Collection[int]
    truncated: bool

    @classmethod
    def of(cls, document: Document, new: Collection[int], known: Collection[int], now: datetime) -> "Listing":
        return cls([item.dated(now) for item in document.items], new, known, document.truncated)

    def new_before(self, moment: datetime) -> set[int]:
        return {at for at in self.new if (date := self.dates[at]) and date < moment}

    def new_after(self, moment: datetime) -> set[int]:
        return {at for at in self.new if (date := self.dates[at]) and date > moment}

    @property
    def known_dates(self) -> list[datetime]:
        return [date for at in self.known if (date := self.dates[at])]

    @property
    def stamped_at_once(self) -> bool:
        """Whether the dates are the time of the request or of the build, and say nothing about the items."""
        dates = list(filter(None, self.dates))
        return len(dates) > 1 and max(dates) - min(dates) < timedelta(minutes=1)


def oldest_first(items: Sequence[Item], positions: Collection[int], now: datetime) -> list[int]:
    """Sort positions by date. An undated item counts as old as the one above it, as most feeds list newest first."""
    dates = []
    date = now
    for item in items:
        date = item.dated(now) or date
        dates.append(date)
    return sorted(positions, key=lambda position: (dates[position], -position))


def listed_before_following(listing: Listing, seen: SeenSet, followed: datetime) -> set[int]:
    """Return the new items that the feed already had when it was added."""
    since = set() if listing.stamped_at_once else listing.new_after(followed)
    if seen.widest:
        old = _below_the_known(listing) if seen.synced else _below_the_cut(listing)
    else:
        old = _after_an_empty_start(listing, followed) if seen.synced else set(listing.new)
    return old - since


def left_before_the_first_sync(listing: Listing, seen: SeenSet, followed: datetime) -> set[int]:
    """For a first poll that another overtook, return the items that had left the feed before the other fetched it."""
    minutes = [known.signals.date for known in seen.rows if known.signals.date]
    if not minutes:
        return set()
    return listing.new_before(min(followed, datetime.fromtimestamp(60 * (min(minutes) + 1), UTC)))


def _after_an_empty_start(listing: Listing, followed: datetime) -> set[int]:
    """Return the old items of a feed that began empty. Many show that it was briefly broken, and a few are news."""
    return listing.new_before(followed) if len(listing.new_before(followed - _LATE)) > _MAX_LATE_POSTS else set()


def _below_the_known(listing: Listing) -> set[int]:
    """Return the old items that appeared because the feed has grown longer."""
    older = listing.new_before(min(listing.known_dates)) if listing.known_dates else set()
    return older if len(older) > _MAX_LATE_POSTS else set()


def _below_the_cut(listing: Listing) -> set[int]:
    """Return the old items of a feed that was cut short until now. One that is never closed may append its news."""
    end = max(listing.known, default=len(listing.dates))
    below = {at for at in listing.new if at > end}
    if not listing.truncated:
        return below
    return below & listing.new_before(max(listing.known_dates)) if listing.known_dates else set()


def before_horizon(listing: Listing, horizon: datetime, now: datetime) -> set[int]:
    """Return the new items at a feed's new address that predate `horizon`, when the old one was last up to date."""
    if not listing.known:
        return {at for at in listing.new if (date := listing.dates[at]) and date <= max(horizon, now - _LONG_AGO)}
    top = min(listing.known)
    undated = {at for at in listing.new if not listing.dates[at] and not listing.truncated}
    tied = {at for at in listing.new if listing.dates[at] == horizon}
    return listing.new_before(horizon) | {at for at in undated | tied if at > top}
