"""Stores subscriptions and the root key. They are outside the feed's partition: unsubscribing may follow a purge."""

import secrets
from collections.abc import Callable

from feedweir.errors import BackendError
from feedweir.model.feeds import HubState
from feedweir.model.values import replace
from feedweir.ports import Context, Key, Record, Table
from feedweir.store import feeds, records
from feedweir.store.feeds import StoredFeed
from feedweir.websub import poll_rule
from feedweir.websub.values import Subscription

PUSH_KEY = "push-"  # The prefix of the root key's name in Secrets.
_ROOT = Key("push", "key")
_roots: dict[str, bytes] = {}  # A cache by name. A name's value never changes.


def read(table: Table, feed_id: str) -> Subscription | None:
    return records.read_value(table, _key(feed_id), Subscription)


def change(
    table: Table, feed_id: str, edit: Callable[[Subscription | None], Subscription | None]
) -> Subscription | None:
    """Apply `edit` to the stored subscription. Return what was written, or None if `edit` returned None."""

    def edited(record: Record) -> Record | None:
        wanted = edit(records.decode(Subscription, record) if record.data else None)
        return Record(record.key, records.encode(wanted), record.version) if wanted else None

    written = records.update(table, _key(feed_id), edited)
    return records.decode(Subscription, written) if written else None


def delete(table: Table, feed_id: str, nonce: str) -> None:
    while (record := records.read(table, _key(feed_id))) and record.data["nonce"] == nonce:
        table.delete([record])


def root_key(ctx: Context, *, create: bool = False) -> bytes | None:
    """Return the key from which all subscriptions' secrets are derived. SSM charges for each secret beyond 10,000."""
    record = records.read(ctx.table, _ROOT)
    if not record and create:
        # Secrets has no conditional write, so the table says which of two racing writers' keys counts.
        name = PUSH_KEY + secrets.token_hex(8)
        ctx.secrets.put(name, secrets.token_hex(32))
        [record] = ctx.table.put([Record(_ROOT, {"name": name})])
        if not record:
            ctx.secrets.delete(name)
            record = records.read(ctx.table, _ROOT)
    if not record:
        return None
    name = record.data["name"]
    if name not in _roots:
        if (value := ctx.secrets.get(name)) is None:
            raise BackendError(f"the secret {name}, which signs pushes, is gone; restore it")
        _roots[name] = value.encode()
    return _roots[name]


def _key(feed_id: str) -> Key:
    return Key(f"push#{feed_id}", "subscription")


def copy_to_feed(ctx: Context, feed_id: str) -> None:
    """Copy the subscription's status to the feed's record.

    When a lease begins the feed is polled to catch up. When one ends it is polled to get back to its usual pace.
    """

    def with_status(feed: StoredFeed) -> StoredFeed | None:
        if feed.removed:
            return None
        now, stored = ctx.clock.now(), read(ctx.table, feed_id)
        target = stored.wish if stored and not stored.leaving else None
        status = HubState(target.hub, stored.lease, stored.denied, stored.problem) if stored and target else None
        old_lease = feed.profile.push.lease if feed.profile.push else None
        lease = status.lease if status else None
        after = replace(feed, profile=replace(feed.profile, push=status))
        after = replace(after, state=replace(feed.state, hub=poll_rule.fingerprint(target)))
        begins = lease and lease > now and not (old_lease and old_lease > now)
        ends = feed.state.reason == poll_rule.SAFETY_CHECK and not (lease and lease > now)
        return poll_rule.poll_soon(after, now) if begins or ends else after

    if feed := feeds.read(ctx.table, feed_id):
        feeds.change(ctx, feed, with_status)
