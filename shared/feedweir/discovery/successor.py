"""Decides whether a feed that was found is clearly the same publication as one that was lost. Pure."""

import re
from datetime import datetime
from typing import NamedTuple

from feedweir import url_tokens, urls
from feedweir.identity import matching
from feedweir.identity.seen import SeenSet
from feedweir.identity.signals import signals_of
from feedweir.model.documents import Document
from feedweir.store.feeds import StoredFeed

_MAX_COMPARED = 10  # Only the newest items from the lost feed's time are compared.
_MIN_EVIDENCE = 3  # This many unknown items from that time, with no known one, mean a different feed.
_GENERIC_TITLES = {"", "blog", "news", "home", "feed", "rss", "atom", "rss feed", "posts", "untitled"}
_COMMENTS = re.compile(r"(?i)\b(?:comments?|commentaires|kommentare|comentarios)\b")


class Verdict(NamedTuple):
    same: bool
    reason: str


def judge_successor(
    lost: StoredFeed, seen: SeenSet, url: str, document: Document, now: datetime, *, private: bool
) -> Verdict:
    old, title = lost.profile, document.channel.title
    if not document.items:
        return Verdict(False, "it has no items, like a parked domain's feed")
    if _is_about_comments(url, title) and not _is_about_comments(old.url, old.channel.title):
        return Verdict(False, "it looks like a feed of comments")
    if old.credentials or private or url_tokens.has_token(old.url):
        return Verdict(False, "the old address was private or had credentials, and this may be a lesser, public feed")
    known, compared, has_latest = _overlap(seen, lost.state.latest, document, now)
    # Without dates, items that are all unknown may simply be newer.
    if (known or (lost.state.latest and compared >= _MIN_EVIDENCE)) and known * 2 < compared:
        return Verdict(
            False, f"only {known} of its {compared} items from that time are known, so it may be a wider feed"
        )
    if _words(title) == _words(old.channel.title) and _is_distinctive(title, old.url):
        if known:
            return Verdict(True, f"it has the same title, and {known} of the same items")
        if urls.normalise(url).host in {urls.normalise(each).host for each in (old.url, old.channel.site_url or "")}:
            return Verdict(True, "it has the same title, on the same site")
        return Verdict(False, "it has the same title, but is on another site and has no known item")
    if has_latest and known >= max(2, 0.8 * compared):
        return Verdict(True, f"it has the same {known} latest items")
    return Verdict(False, "neither its title nor its items show it to be the same")


def _overlap(seen: SeenSet, latest: datetime | None, document: Document, now: datetime) -> tuple[int, int, bool]:
    """Compare the newest items from the lost feed's time. Return (known, compared, whether its last item is there)."""
    items, before = document.items, seen.present + seen.departed
    signals = [signals_of(item, document.channel.site_url) for item in items]
    matched = matching.pair(signals, [known.signals for known in before], matching.MatchOptions())
    if latest is None:
        positions = list(range(min(matched, default=0), len(items)))
    else:
        dated = [(date, index) for index, item in enumerate(items) if (date := item.dated(now)) and date <= latest]
        # A migration may give every item a new date. Then the matched items are compared.
        positions = [index for _, index in sorted(dated, reverse=True)] or sorted(matched)
    compared = positions[: min(len(seen.present), _MAX_COMPARED)]
    return sum(index in matched for index in compared), len(compared), 0 in matched.values()


def _is_about_comments(url: str, title: str | None) -> bool:
    return bool(_COMMENTS.search(f"{urls.normalise(url).rest} {title or ''}"))


def _is_distinctive(title: str | None, url: str) -> bool:
    """Whether the title identifies a publication. A domain's name does not, as parked domains are titled with it."""
    return _words(title) not in (*_GENERIC_TITLES, _words(urls.normalise(url).host), _words(urls.hostname(url)))


def _words(title: str | None) -> str:
    return " ".join(re.findall(r"\w+", (title or "").casefold()))
