"""Copies the readers of the event log (webhooks, the export, `run`), each with the events that it has yet to get.

The log itself is not copied. The readers' backlog is appended to the target's log only if nobody else reads that, since
they would take it for news. Otherwise a webhook's backlog goes with its set-aside events, and is sent from there.
"""

from collections.abc import Iterator, Mapping
from itertools import islice, takewhile

import msgspec

from feedweir.copying import receipts
from feedweir.copying.receipts import Offer
from feedweir.copying.rules import RECEIPTS, Action, fingerprint
from feedweir.copying.transfer import Transfer, batches
from feedweir.delivery.digests import closing, outbox
from feedweir.delivery.webhooks import set_aside, storage, told
from feedweir.delivery.webhooks.storage import StoredWebhook
from feedweir.delivery.webhooks.values import Progress, SetAside
from feedweir.jobs import followers
from feedweir.model.event_log import Event
from feedweir.model.values import replace
from feedweir.ports import Key, Record
from feedweir.store import cursors, records
from feedweir.store.token_masks import Masks

_RUN = "run"
_APPENDING = Key(RECEIPTS, "log")  # It says where in the target's log an unfinished copy began to append.
# These go before the cursor of a set-aside event, so that it sorts before any cursor of the target's own.
_REFUSED, _WAITING = "0-", "0."


def copy_readers(transfer: Transfer, *, target_is_running: bool) -> None:
    source, target = transfer.source, transfer.target
    webhooks = [records.decode(StoredWebhook, record) for record in transfer.snapshot.partition("webhooks")]
    offers = [_offer(webhook, storage.read(target.table, webhook.id)) for webhook in webhooks]
    actions = receipts.decide(transfer, offers)
    wanted = [webhook for webhook, action in zip(webhooks, actions, strict=True) if action is Action.WRITE]
    positions = _source_cursors(transfer)
    new = {name: position for name, position in positions.items() if cursors.read(target.table, name) is None}
    if transfer.to_stack:  # There `run` always starts from now.
        new.pop(_RUN, None)

    head = source.log.head() or ""
    needed = {*new.values(), *(webhook.progress.cursor or "" for webhook in wanted)}
    moved = _append_backlog(transfer, needed, head, target_is_running=target_is_running)
    end = target.log.head() or ""
    for name, position in new.items():
        if moved or name != _RUN:  # Left with no cursor, `run` still prints the target's own events.
            cursors.create(target.table, name, moved[position] if moved else end)
    if moved and not transfer.to_stack:  # With no cursor, `run` would print all that was just appended.
        cursors.create(target.table, _RUN, moved[head])
    for webhook in wanted:
        _write_webhook(transfer, webhook, head, moved[webhook.progress.cursor or ""] if moved else end, bool(moved))
    receipts.write(transfer, zip(offers, actions, strict=True))
    if mark := records.read(target.table, _APPENDING):
        target.table.delete([mark])

    if transfer.chosen:
        for name, position in positions.items():
            if not (moved and name in new):
                _warn_of_backlog(transfer, f'"{name}"', _backlog(transfer, position, head))
        for webhook in webhooks:
            if webhook not in wanted:
                _warn_of_backlog(transfer, f"webhook {webhook.id[:8]}", _webhook_backlog(transfer, webhook, head))


def _source_cursors(transfer: Transfer) -> dict[str, str]:
    stored = {record.key.sort: record.data["cursor"] for record in transfer.snapshot.partition("cursors")}
    kinds = followers.enabled_kinds(transfer.source)
    return {kind.name: "" for kind in kinds if kind.recurring and kind.from_start} | stored


def _append_backlog(
    transfer: Transfer, needed: set[str], head: str, *, target_is_running: bool
) -> Mapping[str, str] | None:
    """Append the events after the oldest needed cursor, and return the target's cursor for each of those and `head`.

    Returns None if there are no such events, or if the target's log has other readers.
    """
    target, oldest = transfer.target, min(needed, default=head)
    mark = records.read(target.table, _APPENDING)
    if mark and mark.data["origin"] == transfer.source.blobs.storage and not _has_own_webhooks(transfer):
        start: str = mark.data["after"]
    elif oldest < head and not _has_readers(transfer, target_is_running):
        start = target.log.head() or ""
        transfer.overwrite(Record(_APPENDING, {"origin": transfer.source.blobs.storage, "after": start}))
    else:
        return None
    missing = (event for event, cursor in _paired(transfer, oldest, head, start) if cursor is None)
    for batch in batches(transfer.progress("waiting events", missing)):
        target.log.append(Masks(transfer.source.table).events(batch))
        transfer.counts["events"] += len(batch)
    moved = dict.fromkeys([*needed, head], start)
    for event, cursor in _paired(transfer, oldest, head, start):
        if cursor:
            moved |= {position: cursor for position in moved if str(event.cursor) <= position}
    return moved


def _paired(transfer: Transfer, after: str, head: str, start: str) -> Iterator[tuple[Event, str | None]]:
    """Yield the source's events, each with its cursor at the target if it is there. Others may lie between."""
    landed = followers.events_after(transfer.target.log, start or None)
    for event in _backlog(transfer, after, head):
        yield event, next((each.cursor for each in landed if each.detail["event_id"] == event.detail["event_id"]), None)


def _has_readers(transfer: Transfer, target_is_running: bool) -> bool:
    table = transfer.target.table
    if not transfer.to_stack and (target_is_running or transfer.target.log.head()):
        return True  # A store's `run` reads from the start of the log, even before it has a cursor.
    return any(storage.list_all(table)) or any(record.key.sort != "trim" for record in table.query("cursors"))


def _has_own_webhooks(transfer: Transfer) -> bool:
    return any(not transfer.snapshot.get(record.key) for record in transfer.target.table.query("webhooks"))


def _write_webhook(transfer: Transfer, webhook: StoredWebhook, head: str, cursor: str, backlog_is_logged: bool) -> None:
    table, progress = transfer.target.table, webhook.progress
    for record in transfer.snapshot.partition(f"set-aside#{webhook.id}"):
        refused = msgspec.json.decode(record.data["json"], type=SetAside)
        event = replace(refused.event, cursor=f"{_REFUSED}{refused.event.cursor}")
        data = {"json": msgspec.json.encode(replace(refused, event=event)).decode()}
        transfer.overwrite(replace(record, key=Key(record.key.partition, str(event.cursor)), data=data))
    resend_after = progress.resend_after and f"{_REFUSED}{progress.resend_after}"
    outbox.clear(table, webhook.id)  # The source may have sent the parts that an earlier copy brought.
    for record in transfer.snapshot.partition(outbox.partition(webhook.id)):
        transfer.overwrite(record)
    if not backlog_is_logged and webhook.digest:
        progress = _digest_backlog(transfer, webhook, head)
    elif not backlog_is_logged and (count := _set_backlog_aside(transfer, webhook, head)):
        resend_after = _WAITING if resend_after is None else resend_after
        transfer.counts["events"] += count
        transfer.warnings.append(
            f"webhook {webhook.id[:8]} has its backlog of {count:,} among its set-aside events, which are sent first;"
            ' if its receiver is down then, use "webhook retry"'
        )
    progress = replace(progress, cursor=cursor or None, resend_after=resend_after, refused=(), before_refusals=None)
    present = storage.read(table, webhook.id)
    if storage.write(table, replace(webhook, progress=progress, version=present.version if present else None)):
        transfer.counts["webhooks"] += 1


def _digest_backlog(transfer: Transfer, webhook: StoredWebhook, head: str) -> Progress:
    """Close the digest that was waiting, since the target's log cannot hold its events until it is due."""
    waiting = told.news(transfer.source.table, webhook, _webhook_backlog(transfer, webhook, head))
    while events := list(islice(waiting, closing.MAX_EVENTS)):
        masked = Masks(transfer.source.table).events(events)
        webhook = replace(webhook, progress=closing.store(transfer.target, webhook, masked))
        transfer.counts["events"] += len(events)
        transfer.warnings.append(f"webhook {webhook.id[:8]} sends {len(events):,} waiting events in an early digest")
    return webhook.progress


def _set_backlog_aside(transfer: Transfer, webhook: StoredWebhook, head: str) -> int:
    count, now = 0, transfer.target.clock.now()
    for event in transfer.progress("waiting events", _webhook_backlog(transfer, webhook, head)):
        waiting = SetAside(replace(event, cursor=f"{_WAITING}{event.cursor}"), "it was waiting at the copy", now)
        set_aside.put(transfer.target.table, webhook.id, waiting, expires_at=None)
        count += 1
    return count


def _backlog(transfer: Transfer, after: str, head: str) -> Iterator[Event]:
    events = followers.events_after(transfer.source.log, after or None)
    return takewhile(lambda event: str(event.cursor) <= head, events)


def _webhook_backlog(transfer: Transfer, webhook: StoredWebhook, head: str) -> Iterator[Event]:
    return filter(webhook.wants, _backlog(transfer, webhook.progress.cursor or "", head))


def _warn_of_backlog(transfer: Transfer, reader: str, events: Iterator[Event]) -> None:
    if count := sum(1 for _ in events):
        transfer.warnings.append(
            f"{reader} has a backlog of {count:,} at the source, which only the source can give it"
        )


def _offer(webhook: StoredWebhook, present: StoredWebhook | None) -> Offer:
    return Offer(f"webhook {webhook.id}", _fingerprint(webhook), _fingerprint(present) if present else None)


def _fingerprint(webhook: StoredWebhook) -> str:
    """Hash what a user or a delivery changes, without the cursors, which a copy translates."""
    progress = webhook.progress
    # A webhook that has neither must hash as it did before they existed, since receipts keep such hashes.
    later = filter(None, (webhook.edited_at, progress.digests))
    return fingerprint(webhook.paused, records.encode(webhook.filter), progress.delivered, progress.skipped, *later)
