"""Receipts, by which a later copy tells what the target never had from what it has changed or removed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from feedweir.copying import rules
from feedweir.copying.rules import Action, Receipt
from feedweir.copying.transfer import Transfer
from feedweir.ports import Key, Record
from feedweir.store import records


class Offer(NamedTuple):
    """Something that is copied whole or not at all, with the fingerprints of the source's and the target's."""

    name: str
    offered: str
    present: str | None
    expires_at: int | None = None


def decide(transfer: Transfer, offers: Sequence[Offer]) -> list[Action]:
    keys = [_key(offer) for offer in offers]
    return [
        rules.decide(
            offer.offered,
            offer.present,
            origin=transfer.source.blobs.storage,
            at_target=_decode(stored),
            at_source=_decode(transfer.snapshot.get(key)),
        )
        for offer, key, stored in zip(offers, keys, transfer.target.table.get(keys), strict=True)
    ]


def write(transfer: Transfer, decided: Iterable[tuple[Offer, Action]]) -> None:
    """Write the receipts. Call it after the writes that they vouch for."""
    origin, wanted = transfer.source.blobs.storage, []
    for offer, action in decided:
        is_taken = action is Action.WRITE or offer.offered == offer.present
        receipt = Receipt(origin, offer.offered if is_taken else None)
        wanted.append(Record(_key(offer), records.encode(receipt), expires_at=offer.expires_at))
    transfer.write(wanted, may_replace=lambda _, new: "fingerprint" in new.data)


def _key(offer: Offer) -> Key:
    return Key(f"{rules.RECEIPTS}#{records.digest(offer.name)}", "receipt")


def _decode(record: Record | None) -> Receipt | None:
    return records.decode(Receipt, record) if record else None
