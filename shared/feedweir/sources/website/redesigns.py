"""Tells an automatic list's news from what a redesign has brought into view. Pure.

No selector breaks when such a list changes, so each reading is compared with what earlier ones showed.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from feedweir.frontier.model import is_recent
from feedweir.sources.scan import MAX_PROBABLY_NEW, Guess
from feedweir.sources.website.listings import Link, SeenRow

_MAX_REMEMBERED = 500
_FEW = 2  # So many rows may turn up out of place on a page that has not been redesigned.
_DATE_DRIFT = timedelta(days=2)  # A row's date may be relative, or be shown in another zone.


@dataclass(frozen=True, slots=True)
class Reading:
    """What one listing page suggests about the age of each of its rows."""

    guesses: list[Guess]
    is_last: bool  # No news lies on the pages beyond this one.


def find_moved(links: Sequence[Link], known: Sequence[bool], seen: Sequence[SeenRow]) -> set[int]:
    """Return the places of the rows that are known articles at new addresses."""
    shown, departed = {link.url for link in links}, defaultdict[str, list[SeenRow]](list)
    for row in seen:
        if row.title and row.url not in shown:
            departed[_headline(row.title)].append(row)
    moved: dict[int, SeenRow] = {}
    for place in reversed(range(len(links))):  # Of two rows with one headline, the lower is the old one.
        link = links[place]
        namesakes = [] if known[place] else departed.get(_headline(link.title), [])
        if match := next((row for row in namesakes if not _is_later(link.published, row.published)), None):
            namesakes.remove(match)
            moved[place] = match
    # A headline may recur, as "Weekly notes" does. So it takes the same date, or a move of most of the list.
    if len({row.title for row in moved.values()}) > max(sum(known), 1):
        return set(moved)
    return {place for place, row in moved.items() if row.published and row.published == links[place].published}


def judge(
    links: Sequence[Link], known: Sequence[bool], seen: Sequence[SeenRow], followed: datetime, limit: int | None
) -> Reading:
    """Guess the age of each row.

    `known` counts moved articles too, `followed` is when the feed began, and `limit` is its first-sync limit.
    """
    if seen and not any(known) and not _is_same_kind(links, seen):
        return Reading(_doubted(links, range(len(links)), followed), is_last=True)
    end = _end_of_known(links, known, seen)
    newest = max((row.published for row in seen if row.published), default=None)
    old = [
        place
        for place, link in enumerate(links)
        if not known[place] and not is_recent(link.published, min(followed, newest or followed)) and newest
    ]
    below = range(len(links) if end is None else end + 1, len(links))
    guesses = _doubted(links, below, followed)
    if len(below) <= _FEW:  # They may be news on a list that grows at its foot, so they are never left out.
        guesses = [Guess.PROBABLY_OLD if guess is Guess.DOUBTFUL else guess for guess in guesses]
    headlines = {_headline(row.title) for row in seen} - {""}
    undated = [place for place, link in enumerate(links) if not known[place] and not link.published]
    namesakes = {place for place in undated if _headline(links[place].title) in headlines}
    for place in [place for place in undated if place in below and place not in namesakes][:limit]:
        if guesses[place] is Guess.DOUBTFUL:
            guesses[place] = Guess.UNDATED  # Its page may have no date either, and it may be new all the same.
    for place in namesakes:
        if guesses[place] in (Guess.NEW, Guess.PROBABLY_OLD):
            guesses[place] = Guess.NAMESAKE
    for place in old if len(old) > _FEW else ():
        guesses[place] = Guess.PAST
    return Reading(guesses, is_last=end is not None or len(old) > _FEW)


def remember(seen: Sequence[SeenRow], links: Sequence[Link]) -> tuple[SeenRow, ...]:
    """Return the rows to remember after a page has been read, the latest first."""
    half, shown = len(links) // 2, {link.url for link in links}
    rows = [SeenRow(link.url, link.title, link.published, place >= half) for place, link in enumerate(links)]
    return (*rows, *(row for row in seen if row.url not in shown))[: max(_MAX_REMEMBERED, len(rows))]


def _end_of_known(links: Sequence[Link], known: Sequence[bool], seen: Sequence[SeenRow]) -> int | None:
    """Return the place of the last known row, below which the list's past lies, unless it may only be pinned."""
    places = [place for place, is_known in enumerate(known) if is_known]
    if len(places) < min(2, len(seen)) or not places:
        return None
    last = links[places[-1]]
    same = (row for row in seen if row.url == last.url)
    namesakes = (row for row in seen if row.title and _headline(row.title) == _headline(last.title))
    before = next(same, None) or next(namesakes, None)
    return places[-1] if before is None or before.was_low else None


def _doubted(links: Sequence[Link], places: range, followed: datetime) -> list[Guess]:
    """Return guesses by which the rows at these places are news only if a date says so.

    The first few rows that have no date get their pages fetched, to find one.
    """
    guesses = [Guess.NEW] * len(links)
    for count, place in enumerate(places):
        date = links[place].published
        may_be_news = is_recent(date, followed) if date else count < MAX_PROBABLY_NEW
        guesses[place] = Guess.DOUBTFUL if may_be_news else Guess.PAST
    return guesses


def _is_same_kind(links: Sequence[Link], seen: Sequence[SeenRow]) -> bool:
    """Whether most of the addresses lie where the list's have, as when a busy day has replaced every row."""
    folders = {_folder(row.url) for row in seen}
    return 2 * sum(_folder(link.url) in folders for link in links) >= len(links)


def _folder(url: str) -> tuple[str, str]:
    """Return the host and the first folder, whatever its digits are."""
    parts = urlsplit(url)
    first, _, rest = parts.path.strip("/").partition("/")
    return parts.netloc, re.sub(r"\d+", "0", first) if rest else ""


def _is_later(date: datetime | None, than: datetime | None) -> bool:
    return bool(date and than and date - than > _DATE_DRIFT)


def _headline(title: str | None) -> str:
    return " ".join(re.findall(r"\w+", (title or "").casefold()))
