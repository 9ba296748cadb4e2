"""What a sitemap or a website remembers of its addresses, and of when it was followed and edited. Pure."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import blake2b
from typing import Any

from feedweir.errors import Cause
from feedweir.model.feeds import State
from feedweir.model.values import replace

MAX_KNOWN = 1_000_000
_HASH_BYTES = 8
_PROMPT_POLL = timedelta(minutes=2)  # A date between adding and so early a poll is more likely a restamp than news.
_LOOKED_PRECISION = timedelta(hours=12)  # The record is large, so it is not written at every poll.


@dataclass(frozen=True, slots=True)
class KnownAddresses:
    """The stored record of a source's addresses and of its latest `Sync`. Each set is joined hashes, oldest first."""

    taken: bytes = b""  # Addresses that were submitted, or left out by a limit.
    passed: bytes = b""  # Addresses that were older than the window when a sync read them.
    listings: bytes = b""  # Sitemaps that have been read since `began`.
    began: datetime | None = None  # When the latest sync began.
    basis: str = ""  # A hash of the settings that it began with.
    initial: int = 0  # Submissions that count against its first-sync limit.
    skipped: int = 0
    followed: datetime | None = None  # When following began, if that was before the latest sync.
    cut_off: datetime | None = None  # The last successful poll before that sync, or else `followed`.
    looked: datetime | None = None  # A recent poll that read the site, but failed because of a selector.
    resumed: datetime | None = None  # The end of an outage longer than `resync_after`, until all of it has been read.
    resumed_news: int = 0  # How many addresses from that outage were submitted as news.

    def clamp_times(self, now: datetime) -> "KnownAddresses":
        """Move times in the future back to now. After the clock is put back, news would be older than they are."""
        times = {name: getattr(self, name) for name in ("began", "followed", "cut_off", "looked", "resumed")}
        clamped: dict[str, Any] = {name: min(time, now) for name, time in times.items() if time}
        return replace(self, **clamped)

    def start_sync(self, basis: str, state: State, now: datetime) -> "KnownAddresses":
        known = self
        if self.began:
            known = replace(self, followed=self.followed or self.began, cut_off=self.last_success(state))
        return replace(known, began=now, basis=basis, listings=b"", initial=0)

    def note_outage(self, state: State, resync_after: float | None, now: datetime) -> "KnownAddresses":
        """Record that an outage ends now, if the site has not been read for `resync_after` seconds."""
        last_poll = state.fetched if state.cause is Cause.SELECTOR else None
        last_read = max(filter(None, (state.succeeded, last_poll, self.began, self.looked, self.resumed)), default=now)
        return replace(self, resumed=now, resumed_news=0) if _is_outage(now - last_read, resync_after) else self

    def note_selector_failure(self, now: datetime) -> "KnownAddresses":
        return self if self.looked and now - self.looked < _LOOKED_PRECISION else replace(self, looked=now)

    def last_success(self, state: State) -> datetime | None:
        return max(filter(None, (state.succeeded, self.cut_off or self.began)), default=None)


def before_first_poll(added: datetime, state: State, resync_after: float | None, now: datetime) -> KnownAddresses:
    """Return what a first poll begins with. If the poll comes late, what the site has published meanwhile is news."""
    since = state.succeeded or added  # It may have been polled as an ordinary feed.
    if now - since <= _PROMPT_POLL:
        return KnownAddresses()
    return KnownAddresses(followed=since, cut_off=since, resumed=now if _is_outage(now - since, resync_after) else None)


def short_hash(key: str) -> bytes:
    return blake2b(key.encode(), digest_size=_HASH_BYTES).digest()


def unpack_hashes(packed: bytes) -> set[bytes]:
    return {packed[at : at + _HASH_BYTES] for at in range(0, len(packed), _HASH_BYTES)}


def append_hashes(packed: bytes, unpacked: set[bytes], more: Iterable[bytes]) -> bytes:
    """Add the hashes that the set lacks, and drop the oldest beyond MAX_KNOWN."""
    return (packed + b"".join(key for key in dict.fromkeys(more) if key not in unpacked))[-MAX_KNOWN * _HASH_BYTES :]


def _is_outage(gap: timedelta, resync_after: float | None) -> bool:
    return resync_after is not None and gap.total_seconds() > resync_after
