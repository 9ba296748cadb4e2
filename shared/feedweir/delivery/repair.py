"""Rebuilds, from stored records, the events that a stack's stream failed to announce.

A record holds only its present state, so several lost changes of one record become one event.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import chain, islice

from feedweir import url_tokens
from feedweir.jobs.followers import events_after
from feedweir.model.event_log import Event
from feedweir.model.feeds import Health, Profile, State
from feedweir.model.time import rfc3339
from feedweir.ports import Context, Key, Record
from feedweir.store import cursors, entries, events, feeds, readiness, records
from feedweir.store.entries import StoredEntry
from feedweir.store.token_masks import Masks, mask_of

_CLOCK_SKEW = timedelta(hours=1)  # Between the clock that made a change and the one that logged it.
_STREAM_DELAY = timedelta(minutes=5)  # A change this recent may still be in the stream.
_BATCH = 50

log = logging.getLogger(__name__)


@dataclass
class _LogSummary:
    """What the log shows to have been announced."""

    complete_since: datetime  # The event of an earlier change may have been trimmed rather than lost.
    entry_event_ids: set[str] = field(default_factory=set)
    last_update: dict[str, Event] = field(default_factory=dict)  # By feed id.
    last_health: dict[str, Health] = field(default_factory=dict)

    def covers(self, moment: datetime | None) -> bool:
        return moment is not None and moment >= self.complete_since


def repair(ctx: Context, since: datetime) -> Iterator[Event]:
    """Announce the missing events and yield them. `since` limits only entries' events, as their records are dated."""
    logged = _read_log(ctx, since)
    if not logged.covers(since):
        since = logged.complete_since
        log.warning("the log cannot tell what was announced before %s, so the repair starts there", rfc3339(since))
    missing = chain(_missing_feed_events(ctx, logged), _missing_entry_events(ctx, logged, since))
    while batch := Masks(ctx.table).events(list(islice(missing, _BATCH))):
        ctx.bus.publish(batch)
        ctx.log.append(batch)
        yield from batch


def _read_log(ctx: Context, since: datetime) -> _LogSummary:
    trimmed = cursors.trimmed_before(ctx.table)
    logged = _LogSummary(trimmed + _CLOCK_SKEW if trimmed else datetime.min.replace(tzinfo=UTC))
    too_early = ctx.log.last_before(since - _CLOCK_SKEW) or ""
    for event in events_after(ctx.log, None):
        if event.type == "FeedUpdated":
            logged.last_update[event.detail["feed_id"]] = event
        elif event.type == "FeedHealthChanged":
            logged.last_health[event.detail["feed_id"]] = Health(event.detail["health"])
        elif str(event.cursor) > too_early:
            logged.entry_event_ids.add(event.detail["event_id"])
    return logged


def _missing_feed_events(ctx: Context, logged: _LogSummary) -> Iterator[Event]:
    for feed in feeds.read_many(ctx.table, feeds.ids(ctx.table)):
        if changed := _unannounced_changes(feed.id, feed.profile, logged):
            last_poll = max(filter(None, (feed.profile.added_at, feed.profile.moved_after, feed.profile.renamed_after)))
            at = _time_of_write(ctx, feed.id, "profile") or last_poll
            yield events.feed_updated(feed.id, feed.profile_version, feed.profile, changed, at)
        previous = logged.last_health.get(feed.id) or _health_at_start(feed.profile, feed.state, logged)
        if previous and previous is not feed.state.announced:
            about = feeds.event_fields(feed.profile)
            at = _time_of_write(ctx, feed.id, "feed") or feed.state.fetched or feed.profile.added_at
            yield events.health_changed(feed.id, feed.state_version, feed.state, previous, about, at)


def _time_of_write(ctx: Context, feed_id: str, sort: str) -> datetime | None:
    """Return when a feed's record made its event. A later write drops that time, and a poll's must stand in."""
    record = records.read(ctx.table, Key(feeds.partition(feed_id), sort))
    return events.changed_at(record) if record else None


def _unannounced_changes(feed_id: str, profile: Profile, logged: _LogSummary) -> list[str]:
    if last := logged.last_update.get(feed_id):
        # A feed's first title is not announced.
        was_renamed = last.detail["title"] is not None or profile.renamed_after is not None
        # The log may have either with its tokens masked.
        announced, actual = url_tokens.map_strings(
            [[last.detail["url"], last.detail["title"]], [profile.url, profile.channel.title]], mask_of(profile).message
        )
        differs = {"url": announced[0] != actual[0], "title": was_renamed and announced[1] != actual[1]}
    else:
        differs = {"url": logged.covers(profile.moved_after), "title": logged.covers(profile.renamed_after)}
    return [name for name in differs if differs[name]]


def _health_at_start(profile: Profile, state: State, logged: _LogSummary) -> Health | None:
    """Return the first health of a feed that has no health event, or None if its health may be older than the log."""
    began_after = state.fetched if state.health is Health.PAUSED else state.failing_since
    return Health.HEALTHY if logged.covers(profile.added_at) or logged.covers(began_after) else None


def _missing_entry_events(ctx: Context, logged: _LogSummary, since: datetime) -> Iterator[Event]:
    """Yield the entries' missing events. Every entry is read, oldest first, as one of any age may have been edited."""
    until = ctx.clock.now() - _STREAM_DELAY
    uids = reversed(list(entries.uids(ctx.table)))
    while keys := [key for uid in islice(uids, _BATCH) for key in (entries.key_of(uid), readiness.key_of(uid))]:
        for record in filter(None, ctx.table.get(keys)):
            rebuilt = _events_of(record, since, until)
            yield from (event for event in rebuilt if event.detail["event_id"] not in logged.entry_event_ids)


def _events_of(record: Record, since: datetime, until: datetime) -> Iterator[Event]:
    if record.key.sort == "ready":
        ready = records.decode(readiness.Readiness, record)
        if since <= ready.changed_at < until:
            yield events.entry_ready(ready)
        return
    entry = records.decode(StoredEntry, record)
    if not entry.restored_at and since <= entry.first_seen < until:
        yield events.new_entry(entry)
    if entry.removal and since <= entry.removal.at < until:
        yield events.entry_removed(entry, entry.removal)
    was_edited = (entry.changed or entry.restored_at) and not entry.was_just_removed
    if was_edited and since <= events.edited_at(entry) < until:
        yield events.entry_updated(entry, record.version)
