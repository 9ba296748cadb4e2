"""Every event comes from a stored change, so none is lost between a write and its announcement."""

from hashlib import sha256
from typing import Any

import msgspec

from feedweir.model.events import SCHEMA_VERSION, Event
from feedweir.model.feeds import Health, Profile, State
from feedweir.parsing.text import text_of
from feedweir.ports import Record
from feedweir.store import entries, records
from feedweir.store.entries import StoredEntry


def events_for(old: Record | None, new: Record) -> list[Event]:
    """The same change always gives the same events, `event_id` included."""
    match new.key.sort:
        case "entry" if old is None and "restored_at" not in new.data:
            return [new_entry(records.decode(StoredEntry, new))]
        case "entry":
            return [_entry_updated(records.decode(StoredEntry, new), new.version)]
        case "profile" if old:
            return _feed_updated(old, new)
        case "feed" if old:
            return _health_changed(old, new)
    return []


def new_entry(entry: StoredEntry) -> Event:
    article = entries.outline(entry.article)
    return _event(
        "NewEntry",
        entry.uid,
        feed_id=entry.feed_id,
        tenant_id=entry.tenant_id,
        tags=entry.tags,
        entry_uid=entry.uid,
        published=article.published,
        canonical_link=article.canonical_link,
        raw_refs=entry.raw_refs[:1],
        ingested_at=entry.first_seen,
        title=article.title,
        excerpt=text_of(article.summary),
        feed_title=entry.feed_title,
        categories=article.categories,
        initial=entry.initial,
        duplicate_of=entry.duplicate_of,
        full_text=entry.full_text,
    )


def _entry_updated(entry: StoredEntry, version: str | None) -> Event:
    article = entries.outline(entry.article)
    return _event(
        "EntryUpdated",
        f"{entry.uid}/{version}",
        feed_id=entry.feed_id,
        tenant_id=entry.tenant_id,
        tags=entry.tags,
        entry_uid=entry.uid,
        changed=entry.changed,
        canonical_link=article.canonical_link,
        title=article.title,
        full_text=entry.full_text,
    )


def _feed_updated(old: Record, new: Record) -> list[Event]:
    before, after = records.decode(Profile, old), records.decode(Profile, new)
    differs = {"url": before.url != after.url, "title": before.channel.title != after.channel.title}
    if not (changed := [name for name in differs if differs[name]]):
        return []
    about = {"url": after.url, "tags": after.tags, "tenant_id": after.tenant_id}
    return [_feed_event("FeedUpdated", new, changed=changed, title=after.channel.title, **about)]


def _health_changed(old: Record, new: Record) -> list[Event]:
    before, after = records.decode(State, old), records.decode(State, new)
    if before.announced == after.announced:
        return []
    failing = after.health in (Health.DEGRADED, Health.UNHEALTHY)
    reason = (after.error if failing else None) or after.reason
    if after.health is Health.HEALTHY and before.health is not Health.PAUSED:
        reason = "it answers again"
    change = {"health": after.health, "previous": before.announced, "reason": reason}
    return [_feed_event("FeedHealthChanged", new, **change, **new.data["about"])]


def _feed_event(kind: str, record: Record, **detail: Any) -> Event:
    feed_id = record.key.partition.removeprefix("feed#")
    return _event(kind, f"{feed_id}/{record.version}", feed_id=feed_id, **detail)


def _event(kind: str, occasion: str, **detail: Any) -> Event:
    event_id = sha256(f"{kind}/{occasion}".encode()).hexdigest()[:32]
    whole = {"event_id": event_id, "schema_version": SCHEMA_VERSION, **detail}
    return Event(kind, msgspec.json.decode(msgspec.json.encode(whole)))
