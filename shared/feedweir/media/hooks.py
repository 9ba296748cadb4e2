"""Marks an entry's enclosures as waiting to be copied, and wakes a media job for each."""

from collections.abc import Mapping, Sequence

from feedweir.entries.hooks import EntryHooks
from feedweir.fetching import budgets
from feedweir.jobs import changes
from feedweir.media import MEDIA
from feedweir.model.entries import Article, Copy
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.settings import Settings
from feedweir.store import enclosures
from feedweir.store.entries import StoredEntry
from feedweir.store.feeds import StoredFeed
from feedweir.web.targets import can_be_fetched


class MediaHooks(EntryHooks):
    def marked(self, entry: StoredEntry, settings: Settings) -> StoredEntry:
        return replace(entry, copies=_plan_copies(entry.article, Article(), {}, settings))

    def carried_over(self, old: StoredEntry, edited: StoredEntry, settings: Settings) -> StoredEntry:
        return replace(edited, copies=_plan_copies(edited.article, old.article, old.copies, settings))

    def start(self, ctx: Context, feed: StoredFeed, stored: Sequence[StoredEntry]) -> None:
        for entry in stored:
            for enclosure in entry.article.enclosures[: enclosures.MAX_COPIES]:
                name = enclosures.name_of(enclosure.url)
                if name in entry.copies and entry.copies[name].status == "pending":
                    host = budgets.host_of(enclosure.url, ctx.rules) if can_be_fetched(enclosure.url) else None
                    changes.wake(ctx, MEDIA, f"{entry.uid}.{name}", host=host)


HOOKS = MediaHooks()


def _plan_copies(article: Article, before: Article, copies: Mapping[str, Copy], settings: Settings) -> dict[str, Copy]:
    """Keep the copies of enclosures that remain, and add a pending one for each enclosure that is new."""
    names = [enclosures.name_of(each.url) for each in article.enclosures]
    known = {enclosures.name_of(each.url) for each in before.enclosures}
    new = {name: Copy("pending") for name in names[: enclosures.MAX_COPIES] if settings.media and name not in known}
    return new | {name: copies[name] for name in names if name in copies}
