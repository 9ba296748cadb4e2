"""Derives events from changes to records, so that none is lost between a write and its announcement.

An entry's record does not say what its feed's tokens are, so an event passes through `store.token_masks` first.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from hashlib import sha256
from typing import Any

import msgspec

from feedweir.model.event_log import SCHEMA_VERSION, Event
from feedweir.model.feeds import Health, Profile, State
from feedweir.parsing.html.text import html_to_text
from feedweir.ports import Record
from feedweir.store import entries, feeds, payloads, records
from feedweir.store.entries import Removal, StoredEntry
from feedweir.store.readiness import Readiness


def events_for(old: Record | None, new: Record) -> list[Event]:
    """Return the events of one write. The same change always gives the same events, `event_id` included."""
    feed_id = new.key.partition.removeprefix("feed#")
    match new.key.sort:
        case "entry" if old is None and "restored_at" not in new.data:
            return [new_entry(records.decode(StoredEntry, new))]
        case "entry":
            entry = records.decode(StoredEntry, new)
            if entry.removal and entry.was_just_removed:
                return [entry_removed(entry, entry.removal)]
            return [entry_updated(entry, new.version)]
        case "ready":
            return [entry_ready(records.decode(Readiness, new))]
        case "profile" if old:
            before, after = records.decode(Profile, old), records.decode(Profile, new)
            differs = {"url": before.url != after.url, "title": before.channel.title != after.channel.title}
            changed = [name for name in differs if differs[name]]
            return [feed_updated(feed_id, new.version, after, changed, changed_at(new))] if changed else []
        case "feed" if old:
            previous, state = records.decode(State, old).announced, records.decode(State, new)
            if state.announced != previous:
                return [health_changed(feed_id, new.version, state, previous, new.data["about"], changed_at(new))]
    return []


def changed_at(record: Record) -> datetime | None:
    """Return the time of a feed's write, if it was announced. One by an earlier release has none."""
    return msgspec.convert(record.data.get("changed_at"), datetime | None)


def new_entry(entry: StoredEntry) -> Event:
    return _event("NewEntry", entry.uid, occurred_at=entry.first_seen, **_entry_fields(entry))


def entry_ready(ready: Readiness) -> Event:
    uid = ready.entry.uid
    # An entry that was pruned and brought back has forgotten its watches, so the time is part of an edit's id.
    change_id = f"{uid}/{len(ready.all_watches)}/{ready.changed_at.timestamp()}" if ready.edited else uid
    # An edit is news even if its entry was not, and must pass the filters that keep out a feed's first entries.
    fields = _entry_fields(ready.entry) | {"initial": ready.entry.initial and not ready.edited}
    return _event(
        "EntryReady",
        change_id,
        occurred_at=ready.changed_at,
        **fields,
        language=ready.language,
        watches=ready.watches,
        story_id=ready.story_id,
        first_in_story=ready.first_in_story,
        edited=ready.edited,
    )


def _entry_fields(entry: StoredEntry) -> dict[str, Any]:
    article = entries.outline(entry.article)
    return {
        "feed_id": entry.feed_id,
        "tenant_id": entry.tenant_id,
        "tags": entry.tags,
        "entry_uid": entry.uid,
        "published": article.published,
        "canonical_link": article.canonical_link,
        "raw_refs": entry.raw_refs[:1],
        "ingested_at": entry.first_seen,
        "title": article.title,
        "excerpt": html_to_text(article.summary),
        "feed_title": entry.feed_title,
        "categories": article.categories,
        "initial": entry.initial,
        "duplicate_of": entry.duplicate_of,
        "full_text": entry.full_text,
    }


def entry_updated(entry: StoredEntry, version: str | None) -> Event:
    article = entries.outline(entry.article)
    return _event(
        "EntryUpdated",
        f"{entry.uid}/{version}",
        occurred_at=edited_at(entry),
        feed_id=entry.feed_id,
        tenant_id=entry.tenant_id,
        tags=entry.tags,
        entry_uid=entry.uid,
        changed=entry.changed,
        canonical_link=article.canonical_link,
        title=article.title,
        full_text=entry.full_text,
        initial=entry.initial,
        diff=entry.diff,
    )


def entry_removed(entry: StoredEntry, removal: Removal) -> Event:
    return _event(
        "EntryRemoved",
        f"{entry.uid}/{removal.id}",
        occurred_at=removal.at,
        feed_id=entry.feed_id,
        tenant_id=entry.tenant_id,
        tags=entry.tags,
        entry_uid=entry.uid,
        canonical_link=entry.article.canonical_link,
        initial=entry.initial,
        reason=removal.reason,
    )


def edited_at(entry: StoredEntry) -> datetime:
    """Return when the entry was edited. If no time was stored, the edit is no older than its latest payload."""
    return entry.changed_at or max([entry.first_seen, *(payloads.time_of(ref.fetch_id) for ref in entry.raw_refs)])


def feed_updated(
    feed_id: str, version: str | None, profile: Profile, changed: Sequence[str], at: datetime | None
) -> Event:
    detail = {"changed": changed, "title": profile.channel.title, **feeds.event_fields(profile)}
    return _event("FeedUpdated", f"{feed_id}/{version}", occurred_at=at, feed_id=feed_id, **detail)


def health_changed(
    feed_id: str, version: str | None, state: State, previous: Health, about: Mapping[str, Any], at: datetime | None
) -> Event:
    health = state.announced
    reason = (state.error if health in (Health.DEGRADED, Health.UNHEALTHY) else None) or state.reason
    if health is Health.HEALTHY and previous is not Health.PAUSED:
        reason = "it answers again"
    detail = {"health": health, "previous": previous, "reason": reason, **about}
    return _event("FeedHealthChanged", f"{feed_id}/{version}", occurred_at=at, feed_id=feed_id, **detail)


def _event(kind: str, change_id: str, **detail: Any) -> Event:
    event_id = sha256(f"{kind}/{change_id}".encode()).hexdigest()[:32]
    whole = {"event_id": event_id, "schema_version": SCHEMA_VERSION, **detail}
    return Event(kind, msgspec.json.decode(msgspec.json.encode(whole)))
