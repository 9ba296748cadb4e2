"""Pages and a feed's items, which are the same article when they have the same link."""

from collections.abc import Iterable
from dataclasses import replace

from feedweir.identity.seen import Known, SeenSet, new_seed
from feedweir.identity.signals import signals_of
from feedweir.model.entries import Article


def has_announced(seen: SeenSet, links: Iterable[str], site_url: str | None) -> bool:
    pages = (signals_of(Article(canonical_link=link), site_url) for link in links)
    announced = {
        (known.signals.host, known.signals.link) for known in seen.present + seen.departed if not known.skipped
    }
    return any(page.link and (page.host, page.link) in announced for page in pages)


def with_page(seen: SeenSet, page: Article, site_url: str | None) -> SeenSet:
    """The seen-set, knowing an item with the page's link and title. Gives `seen` itself if it has the link."""
    signals = signals_of(Article(canonical_link=page.canonical_link, title=page.title), site_url)
    rows = seen.present + seen.departed
    if not signals.link or any((row.signals.host, row.signals.link) == (signals.host, signals.link) for row in rows):
        return seen
    # It is marked as skipped since the entry is the page's, which the item's shorter text must not replace.
    row = Known(new_seed(signals, {row.seed for row in rows}), signals, details=0, skipped=True)
    return replace(seen, departed=(row.departed(), *seen.departed))
