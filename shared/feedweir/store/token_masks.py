"""Masks a feed's tokens in its events and entries. Only the feed's profile says what those tokens are."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

import msgspec

from feedweir import url_tokens
from feedweir.model.entries import Entry
from feedweir.model.event_log import Event
from feedweir.model.feeds import Profile
from feedweir.model.values import replace
from feedweir.ports import Table
from feedweir.store import departures, feeds

E = TypeVar("E", bound=Entry)

# Programs match on these fields, and none of them comes from a publisher.
_NEVER_MASKED = frozenset(
    {"event_id", "feed_id", "entry_uid", "tenant_id", "tags", "raw_refs", "duplicate_of", "content_hash", "changed"}
    | {"watches", "story_id"}
)
_PROSE = ("title", "excerpt", "feed_title", "reason")
_ABOUT_THE_FEED = ("url", "reason")


def mask_of(profile: Profile) -> url_tokens.Mask:
    return url_tokens.Mask(_addresses(profile))


class Masks:
    """Masks for any feeds. It caches each feed's profile, so make a new one for each batch of work."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._profiles: dict[str, Profile | None] = {}
        self._hiders: dict[str | None, Callable[[str], str]] = {}

    def events(self, events: Sequence[Event]) -> list[Event]:
        self._read(event.detail.get("feed_id") for event in events)
        return [self.event(event) for event in events]

    def without_erased(self, events: Sequence[Event]) -> list[Event]:
        """Leave out the events of tenants that have left. Only a tenant's removed or purged feed costs a read."""
        self._read(event.detail.get("feed_id") for event in events)
        left_at = cache(lambda tenant_id: departures.left_at(self._table, tenant_id))

        def is_erased(event: Event) -> bool:
            tenant_id, profile = event.detail.get("tenant_id"), self._profiles.get(event.detail.get("feed_id", ""))
            if not tenant_id or (profile and not profile.removed_at):
                return False
            left = left_at(tenant_id)
            return left is not None and departures.is_from_before(left, event, profile)

        return [event for event in events if not is_erased(event)]

    def event(self, event: Event) -> Event:
        feed_id = event.detail.get("feed_id")
        if feed_id not in self._hiders:
            self._hiders[feed_id] = self.hider([feed_id])
        detail = _hide_in_fields(event.detail, self._hiders[feed_id])
        if feed_id and not self._profiles[feed_id]:
            detail |= {name: url_tokens.without_random_words(detail[name]) for name in _PROSE if detail.get(name)}
        detail |= {name: url_tokens.mask_text(detail[name]) for name in _ABOUT_THE_FEED if detail.get(name)}
        return replace(event, detail=detail)

    def entry(self, entry: E) -> E:
        """Mask an entry that is sent with an event."""
        fields = msgspec.to_builtins(entry, builtin_types=[datetime])
        return msgspec.convert(_hide_in_fields(fields, self.hider([entry.feed_id])), type(entry))

    def hider(self, feed_ids: Sequence[str | None]) -> Callable[[str], str]:
        """Return a function that hides these feeds' tokens in a text."""
        self._read(feed_ids)
        profiles = [self._profiles.get(feed_id or "") for feed_id in feed_ids]
        if not all(profiles):  # A purged feed's tokens are forgotten, so whatever looks like one is hidden.
            return url_tokens.mask_text
        mask = url_tokens.Mask(url for profile in profiles if profile for url in _addresses(profile))
        if mask.has_tokens or any(profile and profile.credentials for profile in profiles):
            return mask.links
        return url_tokens.without_logins

    def _read(self, feed_ids: Iterable[str | None]) -> None:
        if new := list({feed_id for feed_id in feed_ids if feed_id and feed_id not in self._profiles}):
            self._profiles.update(zip(new, feeds.read_profiles(self._table, new), strict=True))


def _addresses(profile: Profile) -> tuple[str, ...]:
    return profile.url, *profile.former_urls


def _hide_in_fields(fields: Mapping[str, Any], hide: Callable[[str], str]) -> dict[str, Any]:
    return {
        name: url_tokens.map_strings(value, hide) if value and name not in _NEVER_MASKED else value
        for name, value in fields.items()
    }
