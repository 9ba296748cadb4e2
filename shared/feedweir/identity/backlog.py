"""Telling a feed's past from its news. Subscribers skip the past, so doubt means news."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from feedweir.identity.seen import SeenSet
from feedweir.model.documents import Document, Item

_HANDFUL = 20  # up to so many old items turning up are late posts
_LATE = timedelta(days=7)  # a post may reach its feed this long after its date
_LONG_AGO = timedelta(days=365)


@dataclass(frozen=True, slots=True)
class Listing:
    """A document's items by their positions."""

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
    """An undated item is taken to be as old as the one above it, as feeds mostly list the newest first."""
    dates = []
    date = now
    for item in items:
        date = item.dated(now) or date
        dates.append(date)
    return sorted(positions, key=lambda position: (dates[position], -position))


def there_before(listing: Listing, seen: SeenSet, followed: datetime) -> set[int]:
    """The new items that the feed had before it was followed."""
    since = set() if listing.stamped_at_once else listing.new_after(followed)
    if not seen.widest:
        return (_in_place_of_nothing(listing, followed) if seen.synced else set(listing.new)) - since
    return (_below_the_known(listing) if seen.synced else _below_the_cut(listing)) - since


def left_before_the_first_sync(listing: Listing, seen: SeenSet, followed: datetime) -> set[int]:
    """In the payload of a first poll that another overtook: the items that had left the feed by the other's turn."""
    minutes = [known.signals.date for known in seen.present + seen.departed if known.signals.date]
    if not minutes:
        return set()
    return listing.new_before(min(followed, datetime.fromtimestamp(60 * (min(minutes) + 1), UTC)))


def _in_place_of_nothing(listing: Listing, followed: datetime) -> set[int]:
    """A feed that began empty is either new, and its first posts are news, or was having a bad moment."""
    return listing.new_before(followed) if len(listing.new_before(followed - _LATE)) > _HANDFUL else set()


def _below_the_known(listing: Listing) -> set[int]:
    """The feed has grown longer."""
    older = listing.new_before(min(listing.known_dates)) if listing.known_dates else set()
    return older if len(older) > _HANDFUL else set()


def _below_the_cut(listing: Listing) -> set[int]:
    """No whole document has been seen yet. One that is never closed may well get its news at the end."""
    end = max(listing.known, default=len(listing.dates))
    below = {at for at in listing.new if at > end}
    if not listing.truncated:
        return below
    return below & listing.new_before(max(listing.known_dates)) if listing.known_dates else set()


def behind(listing: Listing, horizon: datetime, now: datetime) -> set[int]:
    """The new items at a feed's new address that belong to the time before `horizon`, when it was last up to date."""
    if not listing.known:
        return {at for at in listing.new if (date := listing.dates[at]) and date <= max(horizon, now - _LONG_AGO)}
    top = min(listing.known)
    undated = {at for at in listing.new if not listing.dates[at] and not listing.truncated}
    tied = {at for at in listing.new if listing.dates[at] == horizon}
    return listing.new_before(horizon) | {at for at in undated | tied if at > top}
