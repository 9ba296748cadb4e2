"""The pure decisions of a copy. A record or a blob that no rule here names is copied as it is."""

import json
from collections.abc import Container
from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from feedweir.ports import Key, Record
from feedweir.store import records

RECEIPTS = "copied"


class Group(IntEnum):
    """The records that one step of the copy writes."""

    FEED = auto()  # A feed's own partition, with its profile, its state and its seen-set.
    ENTRY = auto()
    PAGE = auto()
    POINTER = auto()  # A label or a duplicate claim, which means nothing without its feed.
    READER = auto()  # It holds a place in the event log, and each log has cursors of its own.
    JOB = auto()
    ERASURE = auto()  # An order to erase a tenant. Its progress tells of the source, so the target begins it anew.
    RECEIPT = auto()  # A receipt is only read, since it tells of the store that holds it.
    OTHER = auto()


# The keys are partitions, up to their first "#". None means that the records stay behind.
_GROUPS: dict[str, Group | None] = {
    "feed": Group.FEED,
    "entry": Group.ENTRY,
    "page": Group.PAGE,
    "webhooks": Group.READER,
    "set-aside": Group.READER,
    "digest": Group.READER,
    "cursors": Group.READER,
    "job": Group.JOB,
    "erasure": Group.ERASURE,
    RECEIPTS: Group.RECEIPT,
    "address": None,  # A feed claims its addresses anew, since the target may have given one to another feed.
    "log": None,  # Events are read through the Log port, and the target makes its own pointers to them.
    "tenant-list": None,  # The target lists each tenant's webhooks and outlets anew.
    "dispatcher": None,  # Its watermarks would make the target's dispatcher pass over jobs.
    "turns": None,  # These are leases of the source's workers.
    "share": None,  # The target's feeds share their next request anew.
    "message": None,  # These count the runs of the source's queue messages.
    "metrics": None,  # They would be added to the target's own.
    "request-rate": None,  # These count a minute's requests to the source.
    "doctor": None,  # A doctor that is running cleans up only where it runs.
    "search": None,  # The target builds its own index, which has its own entries too.
    "holds": None,  # These keep room in a quota for the source's requests.
    "census": None,  # It says that the source's own feeds have been searched for tenants.
    "erased": None,  # It is about events on their way to the source's log.
    "declared": None,  # The target would pause the feeds that its own declared list lacks.
}
_LEFT_BEHIND = frozenset(
    {
        Key("config", "settings"),  # Settings are merged one by one.
        Key("config", "declared"),
        Key("job#declare#feeds", "job"),
        Key("cursors", "search"),
        Key("cursors", "trim"),  # It is a time, and tells of the source's log.
    }
)
_BLOBS_LEFT_BEHIND = frozenset({"directory/catalogue"})  # It is a cache, which would hide the target's own feeds.


def group_of(record: Record, feed_ids: Container[str]) -> Group | None:
    """Return the record's group, or None if it is not copied."""
    kind = record.key.partition.partition("#")[0]
    if record.key in _LEFT_BEHIND or record.key.partition.startswith(("job#rewind#", "job#share#")):
        return None
    if kind in _GROUPS:
        return _GROUPS[kind]
    is_label = not record.data and record.key.sort in feed_ids
    is_claim = kind == "claim" and "feed_id" in record.data
    return Group.POINTER if is_label or is_claim else Group.OTHER


def is_blob_wanted(key: str, feed_ids: Container[str], chosen: Container[str]) -> bool:
    """Say whether to copy a blob. One in a feed's folder, such as `raw/FEED/`, goes only with its feed."""
    folder = key.partition("/")[2].partition("/")[0]
    if key.startswith(("search/", "spill/shared/")):
        return False
    return key not in _BLOBS_LEFT_BEHIND and (folder in chosen or folder not in feed_ids)


@dataclass(frozen=True, slots=True)
class Receipt:
    """The target's note that a copy has dealt with something, such as a feed, a setting or a record."""

    origin: str
    fingerprint: str | None = None  # Of what was taken. It is None if the target kept its own.


class Action(Enum):
    """What a copy does with one thing."""

    WRITE = auto()
    NOTHING = auto()  # The source has nothing new.
    KEEP = auto()  # They differ, and the target's own stands.


def decide(
    offered: str, present: str | None, *, origin: str, at_target: Receipt | None, at_source: Receipt | None
) -> Action:
    """Decide from the fingerprints of the source's and the target's versions of a thing, and both sides' receipts.

    The target's version is replaced only if it is just as an earlier copy, in either direction, left it.
    """
    if offered == present or (at_target and at_target.fingerprint == offered):
        return Action.NOTHING
    if present is None:
        return Action.KEEP if at_target else Action.WRITE  # A receipt shows that it was removed since.
    came_from_source = at_target == Receipt(origin, present)
    went_to_source = at_source is not None and at_source.fingerprint == present
    return Action.WRITE if came_from_source or went_to_source else Action.KEEP


def fingerprint(*values: object) -> str:
    return records.digest(json.dumps(values, sort_keys=True, default=repr))
