"""The pure decisions of a walk, which goes down an API's pages from the newest until it meets known items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import blake2b

from feedweir.identity import matching
from feedweir.identity.first_sync import Listing
from feedweir.identity.seen import Action
from feedweir.identity.signals import Signals, signals_of
from feedweir.model.documents import Document
from feedweir.model.values import replace
from feedweir.sources.json.pages import Page

MAX_PAGES = 2000
_MAX_REPEATS = 3  # A repeat or two is no loop, as a page's worth of new items shifts every page by one.
_LATE = timedelta(days=7)  # An item may be listed this long after its date.

Actions = Mapping[int, Action | None]  # These are keyed by position. An item with None is only marked as seen.


@dataclass(frozen=True, slots=True, kw_only=True)
class Walk:
    """How far a walk has come. One that a poll cannot finish is stored, and the next poll goes on with it."""

    url: str | None = None  # This is the page to read next. None is the feed's own address.
    # What was known when it began. The seen-set cannot say, as new items push the walk's own on to later pages.
    known: tuple[Signals, ...] = ()
    is_first_sync: bool = False  # It has nothing to meet, so only dates can show that an item is news.
    since: datetime  # In a first sync, what is dated after this is news.
    initial_left: int | None = 0  # A first sync may take so many more old items. None is no limit.
    news_left: int | None = None  # After a long outage, what is beyond this is `initial`.
    counted: frozenset[bytes] = frozenset()  # A first sync has counted these items against its limit.
    visited: frozenset[bytes] = frozenset()  # These are digests of the addresses that it has read.
    contents: tuple[bytes, ...] = ()  # These are digests of those pages' items.
    repeats: int = 0  # So many pages in a row were empty, or had the items of an earlier one.
    failures: int = 0

    def resumed(self) -> "Walk":
        """Return the walk for a new poll. The pages may have shifted, so only the latest can show a repeat."""
        return replace(self, contents=self.contents[-1:])

    def restarted(self) -> "Walk":
        """Return the walk sent back to the first page. It still ends at the items that it was looking for."""
        return replace(self, url=None, visited=frozenset(), contents=(), repeats=0)


@dataclass(frozen=True, slots=True, kw_only=True)
class Rules:
    """The time and the settings by which one poll's walks are decided."""

    now: datetime
    identity: str
    max_pages: int


def digest(value: object) -> bytes:
    return blake2b(repr(value).encode(), digest_size=8).digest()


def known_items(document: Document, known: Sequence[Signals], identity: str) -> dict[int, tuple[Signals, Signals]]:
    """Map the position of each known item to its signals as they were and as they are."""
    listed = [signals_of(item, document.channel.site_url) for item in document.items]
    pairs = matching.pair(listed, known, matching.MatchOptions(identity=identity))
    return {position: (known[other], listed[position]) for position, other in pairs.items()}


def lasting_signal(documents: Sequence[Document], known: Sequence[Signals]) -> str:
    """Return the signal to trust if the pages' known items all have new ids, and otherwise "auto".

    The rules see that ids were regenerated only among several items, and a page may have just one that is known.
    """
    if len(documents) < 2:
        return "auto"
    pairs = [pair for document in documents for pair in known_items(document, known, "auto").values()]
    if len(pairs) < 2 or any(old.id == new.id for old, new in pairs):
        return "auto"
    listed = {signals_of(item, None) for document in documents for item in document.items}
    for signal in ("link", "title"):
        is_unique = len({getattr(each, signal) for each in listed} - {0}) == len(listed)
        if is_unique and all(getattr(old, signal) == getattr(new, signal) for old, new in pairs):
            return signal
    return "auto"


def take(walk: Walk, page: Page, rules: Rules) -> tuple[Actions, Walk | None]:
    """Decide what the page's unknown items become. Also return the walk after it, or None if that is over."""
    known = known_items(page.document, walk.known, rules.identity)
    new = [position for position in range(len(page.document.items)) if position not in known]
    listing = Listing.of(page.document, new, known, rules.now)
    if walk.is_first_sync:
        actions, walk, is_over = _take_first_sync(walk, page.document, listing, rules)
    else:
        actions, walk, is_over = _take_news(walk, listing)
    return actions, None if is_over else _turn_page(walk, page)


def _take_first_sync(walk: Walk, document: Document, listing: Listing, rules: Rules) -> tuple[Actions, Walk, bool]:
    news = set() if listing.stamped_at_once else listing.new_after(walk.since)
    keys = [digest((item.native_id, item.canonical_link, item.title)) for item in document.items]
    # On a page that is read again, what stands above the items already taken has come since.
    top = next((position for position, key in enumerate(keys) if key in walk.counted), 0)
    news |= {position for position in listing.new if position < top}
    actions: dict[int, Action | None] = dict.fromkeys(listing.new) | dict.fromkeys(news, Action.ADD)
    counted, left = set(walk.counted), walk.initial_left
    for position in sorted(set(listing.new) - news):
        key = keys[position]
        if key not in counted and left != 0:
            counted.add(key)
            left = _one_fewer(left)
        if key in counted:
            actions[position] = Action.ADD_INITIAL
    has_enough = left == 0 or len(walk.visited) + 1 >= rules.max_pages
    is_over = has_enough and len(document.items) - 1 not in news
    return actions, replace(walk, counted=frozenset(counted), initial_left=left), is_over


def _take_news(walk: Walk, listing: Listing) -> tuple[Actions, Walk, bool]:
    count, lowest = len(listing.dates), max(listing.known, default=-1)
    has_met = lowest >= count // 2  # A known item higher up may be pinned.
    actions: dict[int, Action | None] = {}
    left = walk.news_left
    news_since = min(walk.since, listing.dates[lowest] or walk.since) if listing.known else walk.since
    for position in listing.new:
        date = listing.dates[position]
        if has_met and position > lowest and not (date and date > news_since):
            actions[position] = None  # It has moved up from a page that the first sync did not reach.
        elif left == 0 or (position > lowest and _is_older_than_all(date, walk)):
            actions[position] = Action.ADD_INITIAL
        else:
            actions[position] = Action.ADD
            left = _one_fewer(left)
    is_in_the_past = bool(count) and _is_older_than_all(listing.dates[-1], walk)
    return actions, replace(walk, news_left=left), has_met or is_in_the_past


def _one_fewer(left: int | None) -> int | None:
    return None if left is None else left - 1


def _is_older_than_all(date: datetime | None, walk: Walk) -> bool:
    """Whether the date is before those of all the known items, and well before the feed was followed.

    This ends a walk whose known items have been deleted, which would take the API's whole past for news.
    """
    if date is None or date >= walk.since - _LATE:
        return False
    return all(date.timestamp() // 60 < known.date for known in walk.known if known.date)


def _turn_page(walk: Walk, page: Page) -> Walk | None:
    """Return the walk moved on to the next page, or None if there is none or the pages loop."""
    items = page.document.items
    visited = walk.visited | {digest(walk.url)}
    contents = digest([(item.native_id, item.canonical_link, item.title) for item in items])
    # A filter may leave a page empty, but several running are past the end.
    repeats = walk.repeats + 1 if contents in walk.contents or not items else 0
    is_loop = digest(page.next) in visited or repeats >= _MAX_REPEATS or len(visited) >= MAX_PAGES
    if not page.next or is_loop:
        return None
    return replace(walk, url=page.next, visited=visited, contents=(*walk.contents, contents), repeats=repeats)
