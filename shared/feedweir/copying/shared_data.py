"""Copies what belongs to no one feed: secrets, settings, blobs, and the records that no other step knows."""

from collections.abc import Iterator
from functools import partial

from feedweir.copying import receipts, rules
from feedweir.copying.receipts import Offer
from feedweir.copying.rules import Action, Group, fingerprint
from feedweir.copying.transfer import Transfer, batches, in_parallel
from feedweir.errors import NotFound
from feedweir.model.values import replace
from feedweir.ports import Key, Record
from feedweir.store import config
from feedweir.tracing import HEADERS_SECRET

_SECRET_PAUSE = 0.35  # In seconds. SSM takes about three writes a second.
_STORED = "stored"  # A secret's name never has another value, so no hash of the value need be kept.
_PUSH_KEY = Key("push", "key")


def copy_secrets(transfer: Transfer) -> None:
    source, target = transfer.source.secrets, transfer.target.secrets
    names = [name for name in source.names() if name != HEADERS_SECRET]  # Those are for the source's collector.
    for batch in batches(transfer.progress("secrets", names, len(names)), 10):
        offers = [Offer(f"secret {name}", _STORED, None if target.get(name) is None else _STORED) for name in batch]
        actions = receipts.decide(transfer, offers)
        for name, action in zip(batch, actions, strict=True):
            if action is Action.WRITE and (value := source.get(name)) is not None:
                if transfer.to_stack and transfer.counts["secrets"]:
                    transfer.target.clock.sleep(_SECRET_PAUSE)
                target.put(name, value)
                transfer.counts["secrets"] += 1
        receipts.write(transfer, zip(offers, actions, strict=True))


def copy_settings(transfer: Transfer, *, same_address: bool) -> None:
    """Merge the stored settings. `same_address` says whether the target could be served at the source's address."""
    offered, present = dict(config.read(transfer.source.table)), config.read(transfer.target.table)
    if not same_address and "public_url" in offered:
        del offered["public_url"]
        transfer.warnings.append("public_url is not copied, as it leads to the source")
    offers = [
        Offer(f"setting {name}", fingerprint(text), fingerprint(present[name]) if name in present else None)
        for name, text in offered.items()
    ]
    actions = dict(zip(offered, receipts.decide(transfer, offers), strict=True))
    if changes := {name: offered[name] for name, action in actions.items() if action is Action.WRITE}:
        config.write(transfer.target.table, changes)
        transfer.counts["settings"] += len(changes)
    if kept := [name for name, action in actions.items() if action is Action.KEEP]:
        transfer.warnings.append(f"the target keeps its own {', '.join(kept)}")
    receipts.write(transfer, zip(offers, actions.values(), strict=True))


def copy_blobs(transfer: Transfer) -> None:
    """Copy the blobs that the target lacks. One that it has is whole, since a blob is stored atomically."""
    wanted = (
        key for key in _missing_keys(transfer) if rules.is_blob_wanted(key, transfer.snapshot.feed_ids, transfer.chosen)
    )
    for key in transfer.progress("payloads and files", in_parallel(partial(copy_blob, transfer), wanted)):
        if key:
            transfer.counts["payloads" if key.startswith("raw/") else "files"] += 1


def copy_blob(transfer: Transfer, key: str) -> str | None:
    """Return the key, or None if the source has just deleted the blob."""
    try:
        transfer.target.blobs.put_stream(key, transfer.source.blobs.stream(key))
    except NotFound:
        return None
    return key


def _missing_keys(transfer: Transfer) -> Iterator[str]:
    """Walk both listings side by side, which are in order."""
    listed = transfer.target.blobs.list("")
    present = next(listed, None)
    for key in transfer.source.blobs.list(""):
        while present is not None and present < key:
            present = next(listed, None)
        if key != present:
            yield key


def copy_other_records(transfer: Transfer) -> None:
    for offered, _ in copy_group(transfer, Group.OTHER, "other records"):
        if offered.key == _PUSH_KEY:
            transfer.warnings.append(
                "the target has its own key for pushes, so push-only feeds get other addresses and secrets there"
            )


def copy_group(transfer: Transfer, group: Group, step: str) -> Iterator[tuple[Record, Record]]:
    """Copy records as they are. Where the target keeps its own, yield the source's and the target's."""
    found = transfer.progress(step, transfer.snapshot.group(group), transfer.snapshot.count(group))
    for batch in batches(filter(transfer.fits, found)):
        present = transfer.target.table.get([record.key for record in batch])
        offers = list(map(_offer, batch, present))
        actions = receipts.decide(transfer, offers)
        wanted = []
        for new, old, action in zip(batch, present, actions, strict=True):
            if action is Action.WRITE:
                wanted.append(replace(new, version=old.version if old else None))
            elif action is Action.KEEP and old:
                yield new, old
        transfer.counts["other_records"] += len(transfer.put(wanted))
        receipts.write(transfer, zip(offers, actions, strict=True))


def _offer(new: Record, old: Record | None) -> Offer:
    present = fingerprint(old.data, old.job) if old else None
    return Offer(f"record {new.key.partition} {new.key.sort}", fingerprint(new.data, new.job), present, new.expires_at)
