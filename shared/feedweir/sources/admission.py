"""Decides which addresses of a scan are submitted, which of those are news, and what is remembered. Pure."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from feedweir.frontier.model import PageOrigin, is_recent
from feedweir.model.values import replace
from feedweir.sources.known_addresses import MAX_KNOWN, KnownAddresses, append_hashes, short_hash, unpack_hashes
from feedweir.sources.scan import Address, Guess, Scan, Sync
from feedweir.sources.sitemap.tree import MAX_LISTING_DELAY

MAX_PER_POLL = 2000  # The rest of a sitemap's submissions wait for the next poll.
_FLOOD = 100  # More old pages than this, appearing or modified at once, mean a rebuilt site and not news.
_TIME_ZONE_MARGIN = timedelta(days=1)  # A page's date may have no zone.


@dataclass(frozen=True, slots=True)
class Admission:
    """An address to submit. `Want` explains the other fields."""

    address: Address
    initial: bool = False
    news_since: datetime | None = None
    only_if_news: bool = False


@dataclass(frozen=True, slots=True)
class Admitted:
    """The addresses that one poll submits, and what is to be remembered once it has."""

    known: KnownAddresses
    new: tuple[Admission, ...]  # No first-sync limit applies to these.
    sampled: tuple[Admission, ...]  # The part of the site's past that the first-sync limit lets in.
    has_more: bool  # Some were left for the next poll.


class _Verdict(Enum):
    NEW = auto()
    PASSED = auto()  # It is remembered, and becomes an entry if it is ever modified.
    BACKLOG = auto()  # It shares one first-sync limit with the rest of its sync.
    HISTORY = auto()  # It came into view long after its date, and shares a limit with the rest of its poll.
    IGNORED = auto()  # It is remembered, and never becomes an entry.


def admit(
    known: KnownAddresses, scan: Scan, sync: Sync, hash_of: Callable[[str], bytes], limit: int | None
) -> Admitted:
    """Choose the addresses to submit. `limit` is the first-sync limit, and `hash_of` identifies an address."""
    taken, passed, read = unpack_hashes(known.taken), unpack_hashes(known.passed), unpack_hashes(known.listings)
    found: dict[bytes, Address] = {}
    for address in scan.addresses:
        key = hash_of(address.url)
        if key in taken or (key in found and _rank(found[key]) <= _rank(address)):
            continue
        is_read = address.guess is Guess.BACKLOG and short_hash(address.parent or "") in read
        found[key] = replace(address, guess=Guess.NEW) if is_read else address

    verdicts = {key: _judge(each, sync, was_passed=key in passed) for key, each in found.items()}
    verdicts |= _judge_floods({key: found[key] for key in found if verdicts[key] is _Verdict.NEW}, passed, sync)
    if len(taken) >= MAX_KNOWN:  # An address with no date may only have been forgotten.
        verdicts |= {key: _Verdict.BACKLOG for key, each in found.items() if not each.date}

    def keys_judged(verdict: _Verdict) -> list[bytes]:
        return sorted((key for key in found if verdicts[key] is verdict), key=lambda key: _rank(found[key]))

    new = {key: _admit_as_news(found[key], sync, was_passed=key in passed) for key in keys_judged(_Verdict.NEW)}
    resumed = known.resumed  # An outage ended then. An address with no date may be from it too.
    missed = [key for key in new if resumed and (found[key].date or resumed) <= resumed]
    missed = [key for key in missed if not new[key].only_if_news]
    outage_news, outage_rest = _split_at_limit(missed, limit, known.resumed_news)
    new |= {key: Admission(found[key], initial=True) for key in outage_rest}
    backlog, more_backlog = _split_at_limit(keys_judged(_Verdict.BACKLOG), limit, known.initial)
    history, more_history = _split_at_limit(keys_judged(_Verdict.HISTORY), limit, 0)
    sampled = {key: Admission(found[key], initial=True, news_since=sync.cut_off) for key in backlog}
    sampled |= {key: Admission(found[key], initial=True) for key in history}

    wanted, skipped = [*new, *sampled], [*more_backlog, *more_history]
    chosen = wanted[:MAX_PER_POLL] if wanted and found[wanted[0]].origin is PageOrigin.SITEMAP else wanted
    has_more = len(chosen) < len(wanted)
    known = replace(
        known,
        taken=append_hashes(known.taken, taken, [*keys_judged(_Verdict.IGNORED), *skipped, *chosen]),
        passed=append_hashes(known.passed, passed, keys_judged(_Verdict.PASSED)),
        listings=append_hashes(known.listings, read, () if has_more else map(short_hash, scan.sitemaps)),
        initial=known.initial + len(set(backlog).intersection(chosen)),
        resumed_news=known.resumed_news + len(set(outage_news).intersection(chosen)),
        skipped=known.skipped + len(skipped),
    )
    admissions = (*new.values(), *sampled.values())[: len(chosen)]
    return Admitted(known, admissions[: len(new)], admissions[len(new) :], has_more)


def _judge(address: Address, sync: Sync, *, was_passed: bool) -> _Verdict:
    date, cut_off, is_backlog = address.date, address.cut_off, address.guess is Guess.BACKLOG
    if address.guess is Guess.PAST:
        return _Verdict.IGNORED
    if not date or not cut_off:
        return _Verdict.BACKLOG if is_backlog or sync.is_first else _Verdict.NEW
    if (is_backlog or was_passed) and not is_recent(date, cut_off - sync.window):
        return _Verdict.PASSED
    if (sync.is_first and not sync.cut_off) or (is_backlog and date <= cut_off):
        return _Verdict.BACKLOG
    if was_passed and date < sync.followed - _TIME_ZONE_MARGIN:  # A wider window has brought it into view.
        return _Verdict.BACKLOG
    return _Verdict.NEW if is_recent(date, cut_off - max(sync.window, MAX_LISTING_DELAY)) else _Verdict.HISTORY


def _judge_floods(new: dict[bytes, Address], passed: set[bytes], sync: Sync) -> dict[bytes, _Verdict]:
    """Change the verdict on addresses that would each pass for news, but not in such numbers."""
    dates = {key: each.date for key, each in new.items() if each.date}
    modified = [key for key in new if key in passed]
    early = [key for key, date in dates.items() if not is_recent(date, sync.followed - sync.window)]
    # In a sitemap that is read for the first time, a rebuild shows only in that its pages share a date.
    hours = {key: date.timestamp() // 3600 for key, date in dates.items() if new[key].guess is Guess.BACKLOG}
    sharing = Counter(hours.values())
    floods = {key: _Verdict.BACKLOG for key, hour in hours.items() if sharing[hour] > _FLOOD}
    for keys, verdict in ((modified, _Verdict.BACKLOG), (early, _Verdict.HISTORY)):
        if len(keys) > _FLOOD:
            floods |= dict.fromkeys(keys, verdict)
    return floods


def _admit_as_news(address: Address, sync: Sync, *, was_passed: bool) -> Admission:
    """Admit an address that was judged new. Where its listing leaves a doubt, the page's own date is to settle it."""
    cut_off = address.cut_off or sync.last_success
    if was_passed or address.guess is Guess.BACKLOG:  # Its date may be that of an edit.
        return Admission(address, news_since=cut_off - sync.window)
    if address.guess is Guess.NEW:
        return Admission(address)
    if address.guess in (Guess.DOUBTFUL, Guess.UNDATED, Guess.NAMESAKE):
        since = max(sync.followed, cut_off - MAX_LISTING_DELAY)
        return Admission(address, initial=address.guess is not Guess.NAMESAKE, news_since=since, only_if_news=True)
    news_since = max(sync.followed - _TIME_ZONE_MARGIN, cut_off - MAX_LISTING_DELAY)
    return Admission(address, initial=address.guess is Guess.PROBABLY_OLD, news_since=news_since)


def _rank(address: Address) -> float:
    """Sort the newest first, and the undated last, in the order of their listing."""
    return -address.date.timestamp() if address.date else 0


def _split_at_limit(keys: list[bytes], limit: int | None, used: int) -> tuple[list[bytes], list[bytes]]:
    """Return the keys that the limit still has room for, and the rest."""
    room = len(keys) if limit is None else max(limit - used, 0)
    return keys[:room], keys[room:]
