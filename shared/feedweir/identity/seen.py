"""The seen-set: the items that a feed has listed. It is kept apart from the entries, so that it outlives them."""

import struct
from collections.abc import Container
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from hashlib import blake2b
from itertools import count
from typing import NamedTuple

from msgspec import Struct

from feedweir.identity.signals import Signals

PARSER_VERSION = 4
"""Raise it when the parser comes to read some payloads differently, so that the difference is not taken for edits."""
DEPARTED_KEPT = 200


class Churn(NamedTuple):
    """How an item has been changing, from which identity.edits tells an edit from noise."""

    title: int = 0  # The title has changed in this many documents in a row, and likewise the body.
    body: int = 0
    unsaved: bool = False  # An edit was deferred, so the entry lags behind the item.


class SeenItem(NamedTuple):
    """One row of the seen-set."""

    seed: bytes  # The entry's uid is made from this.
    signals: Signals
    details: int  # See `signals.details_of`.
    churn: Churn = Churn()
    skipped: bool = False  # The first-sync limit or a filter left it out, so it has no entry.

    def departed(self) -> "SeenItem":
        return self._replace(signals=self.signals._replace(sketch=0), churn=Churn())


class Action(IntEnum):
    """What a step does to an item's entry. The numbers are stored."""

    ADD = 0
    ADD_INITIAL = 1
    LEAVE = 2
    RETURN = 3
    EDIT = 4
    SAVE_LAST = 5  # This saves the deferred edit of an item that is no longer listed.
    EDIT_OR_RESTORE = 6  # This edit brings its entry back if that has been pruned.
    BURY = 7  # A tombstone names the item. The step's position is the tombstone's.
    UNLIST = 8  # The item has left a complete feed.
    BURY_FORGOTTEN = 9  # Some tombstones name no item of the seen-set, which has not kept them all.


class Step(NamedTuple):
    action: Action
    seed: bytes
    position: int = 0  # This is the item's index in its document.


@dataclass(frozen=True, slots=True)
class Pending:
    """The steps that follow from a change to the seen-set. They are stored with it, so that a crash loses none."""

    fetch_id: str
    poll: int  # This counts the feed's successful polls.
    previous_poll_at: datetime | None
    steps: tuple[Step, ...]
    unsaved_in: str | None = None  # SAVE_LAST reads this payload.


class SeenSet(Struct, frozen=True):
    """The items that a feed lists now, and the latest of those that have left it."""

    present: tuple[SeenItem, ...] = ()
    departed: tuple[SeenItem, ...] = ()  # The latest to leave comes first.
    widest: int = 0  # This is the most items that one document has listed.
    synced: bool = False  # A whole document has been seen.
    skipped: int = 0
    filtered: int = 0  # This counts the items that `keep` or `drop` left out.
    pending: Pending | None = None
    archived: bool = False  # A backfill has a ledger of items that this set does not list.
    forgotten: int | None = None  # This is the earliest date (as in Signals) of the announced items that it dropped.
    unsaved_in: str | None = None  # This payload has the deferred edits.
    outdated: bool = False  # It was written in format 1.
    parser: int = PARSER_VERSION  # This parser read its rows: see identity.parser_upgrade.
    first_revision: int | None = None  # The poll that began the set had this revision. Two workers may have run it.
    tombstones: tuple[int, ...] = ()  # These are the fingerprints of the last polled document's.
    built: datetime | None = None  # This is the date of the last complete document that was believed.
    doubted_since: datetime | None = None  # A complete feed has been empty or older than that since then.

    @property
    def rows(self) -> tuple[SeenItem, ...]:
        return self.present + self.departed

    @property
    def unsettled(self) -> bool:
        """Whether an edit or a removal is deferred until a later document confirms it."""
        return self.doubted_since is not None or any(known.churn.unsaved for known in self.present)


def new_seed(signals: Signals, taken: Container[bytes]) -> bytes:
    """Make a seed from the item as first seen, so that the conditional put stops one that the seen-set forgot."""
    seeds = (blake2b(struct.pack("<8Q", *signals[:7], salt), digest_size=8).digest() for salt in count())
    return next(seed for seed in seeds if seed not in taken)


def seed_of_id(native_id: str, taken: Container[bytes]) -> bytes | None:
    """Make a seed from a trusted id, so that the id finds its entry even after the seen-set has forgotten it."""
    seed = blake2b(native_id.encode(errors="replace"), digest_size=8).digest()
    return None if seed in taken else seed


def entry_uid(feed_id: str, seed: bytes) -> str:
    return blake2b(feed_id.encode() + seed, digest_size=12).hexdigest()


def has_turned_over(before: SeenSet, after: SeenSet) -> bool:
    """Whether nothing seen before is listed now. A feed of one item always turns over, so that does not count."""
    known = {each.seed for each in before.rows}
    return bool(before.present) and len(after.present) > 1 and known.isdisjoint(each.seed for each in after.present)
