"""Deciding which known items a document shows to be removed. An item that has merely scrolled out is not one."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from zlib import crc32

from feedweir.identity.seen import Action, SeenItem, SeenSet, Step
from feedweir.identity.signals import Signals, signals_of
from feedweir.model.documents import Document, Tombstone
from feedweir.model.entries import Article

DOUBTED_FOR = timedelta(minutes=15)
"""A doubtful complete feed is believed once it has stayed so for this long."""


class Buried(NamedTuple):
    """What a document's tombstones say about the items that it does not list."""

    steps: list[Step]
    seeds: set[bytes]


def fingerprint(tombstone: Tombstone) -> int:
    return crc32(f"{tombstone.ref} {tombstone.when}".encode(errors="replace"))


def is_outdated(tombstone: Tombstone, article: Article, now: datetime) -> bool:
    """Whether the article was published again after it was deleted (RFC 6721 §3)."""
    when = tombstone.when
    return when is not None and any(when < date <= now for date in (article.published, article.updated) if date)


def dead_positions(document: Document) -> set[int]:
    """Return the items that the document both lists and deletes. The listing stands unless dates show it is older."""
    deleted = dict(sorted((each.ref, each.when) for each in document.tombstones if each.when))
    dead = set()
    for position, item in enumerate(document.items if deleted else ()):
        when, dates = deleted.get(item.native_id or ""), list(filter(None, (item.published, item.updated)))
        if when and dates and max(dates) <= when:
            dead.add(position)
    return dead


def bury(seen: SeenSet, document: Document, listed: Sequence[SeenItem], *, pushed: bool) -> Buried:
    """Return the steps for the document's tombstones. `listed` has the rows of its living items.

    Feeds repeat a tombstone for months, so a polled one counts only the first time.
    """
    buried = Buried([], set())
    if not document.tombstones:
        return buried
    heeded = set() if pushed else set(seen.tombstones)
    listed_ids, listed_seeds = {row.signals.id for row in listed}, {row.seed for row in listed}
    by_id = {row.signals.id: row for row in reversed(seen.rows)}  # Of the items that had one id, the latest counts.
    names_unknown_items = False
    for position, tombstone in enumerate(document.tombstones):
        if fingerprint(tombstone) in heeded:
            continue
        item_id = id_signal(tombstone.ref, document)
        if not item_id or item_id in listed_ids:
            continue
        if (known := by_id.get(item_id)) is None:
            names_unknown_items = True
        elif known.seed not in listed_seeds and not known.skipped:
            buried.steps.append(Step(Action.BURY, known.seed, position))
            buried.seeds.add(known.seed)
    if names_unknown_items and (seen.forgotten is not None or seen.archived):
        buried.steps.append(Step(Action.BURY_FORGOTTEN, b""))
    return buried


def id_signal(native_id: str | None, document: Document) -> int:
    return signals_of(Article(native_id=native_id), document.channel.site_url).id


def doubted_since(seen: SeenSet, document: Document, listed: Sequence[SeenItem], now: datetime) -> datetime | None:
    """Return since when a complete feed's lack of items has been in doubt, or None if it is to be believed.

    An empty one may be a failed build or query, and one whose own date has gone back may be a stale mirror's.
    """
    is_stale = document.built is not None and seen.built is not None and document.built < seen.built
    if document.items and not is_stale:
        return None
    since, seeds = seen.doubted_since or now, {row.seed for row in listed}
    lacks_items = any(row.seed not in seeds for row in seen.present)
    return since if lacks_items and now - since < DOUBTED_FOR else None


def unlisted(left: Sequence[SeenItem], before: SeenSet, listed: Sequence[SeenItem]) -> list[SeenItem]:
    """Return the items that have left a complete feed, but for those that may be there still in another guise."""
    known = {row.seed for row in before.rows}
    arrived = {mark for row in listed if row.seed not in known for mark in _marks(row.signals)}
    holders = Counter(mark for row in before.present for mark in _marks(row.signals))
    return [row for row in left if not any(mark in arrived and holders[mark] == 1 for mark in _marks(row.signals))]


def _marks(signals: Signals) -> list[tuple[str, int, int]]:
    """Return the values by which an item might be known again, though the rules called it new."""
    marks = [("id", signals.id, 0), ("link", signals.link, 0), ("words", signals.title, signals.text)]
    return [mark for mark in marks if any(mark[1:])]
