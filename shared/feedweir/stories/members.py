"""Reads which entries each story has.

A story has no record. Each of its entries has index keys that name it, which `store/readiness.py` writes, so a story
shrinks and ends as its entries are pruned or purged. Only a merge is stored, and it is listed in the same indexes.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from feedweir.model.time import DAY, from_epoch, rfc3339
from feedweir.ports import Context, Index, IndexItem, Key, KeyRange, Record, Table
from feedweir.store import readiness, records
from feedweir.stories.merges import Merge, survivor_of
from feedweir.stories.values import MAX_SPAN

MAX_LISTED = 50_000  # A list of stories is made from at most this many of the newest entries that it covers.
_MERGE = "merge"


class Member(NamedTuple):
    """An entry of a story, as its index keys show it."""

    first_seen: datetime
    uid: str
    story_id: str  # It is the one that was announced, which may since have been merged into another.
    feed_id: str
    tenant_id: str | None


def record_merges(ctx: Context, merges: Iterable[tuple[str | None, Merge]]) -> None:
    """Store each tenant's merges once. If one expires before its entries, they are two stories again."""
    now, days = ctx.clock.now(), ctx.settings.retention_days
    expires_at = int(now.timestamp()) + days * DAY + 2 * MAX_SPAN if days else None
    wanted = []
    for tenant_id, (absorbed, into) in merges:
        sort = f"{rfc3339(now)}#{absorbed}#{into}"
        indexes = {Index.C: Key(_partition(into), sort), **readiness.timeline_keys(tenant_id, sort)}
        wanted.append(Record(Key(_partition(absorbed), _MERGE), {"into": into}, indexes=indexes, expires_at=expires_at))
    ctx.table.put(wanted)


def delete_merges(table: Table, tenant_id: str) -> None:
    keys = [item.key for item in table.lookup(*readiness.timeline(tenant_id)) if item.key.sort == _MERGE]
    table.delete([record for record in table.get(keys) if record])


def resolve(table: Table, story_id: str) -> str:
    """Return the id that the story has now, after any merges."""
    while merge := records.read(table, Key(_partition(story_id), _MERGE)):
        story_id = merge.data["into"]
    return story_id


def story_ids(table: Table, uids: Sequence[str]) -> Mapping[str, str]:
    """Return the present story of each of these entries that is in one. Entries and merges are read in batches."""
    found = map(readiness.from_record, table.get([readiness.key_of(uid) for uid in uids]))
    announced = {ready.entry.uid: ready.story_id for ready in found if ready and ready.story_id}
    merged: dict[str, str] = {}
    unread = set(announced.values())
    while unread:
        asked = sorted(unread)
        merges = table.get([Key(_partition(story_id), _MERGE) for story_id in asked])
        merged |= {story_id: merge.data["into"] for story_id, merge in zip(asked, merges, strict=True) if merge}
        unread = {merged[story_id] for story_id in asked if story_id in merged}
    return {uid: survivor_of(story_id, merged) for uid, story_id in announced.items()}


def of_story(table: Table, story_id: str) -> list[Member]:
    """Return the members of a story and of all that it has absorbed, oldest first."""
    found, unread = set(), [story_id]
    while unread:
        for item in table.lookup(Index.C, _partition(unread.pop())):
            if item.key.sort == _MERGE:
                unread.append(_merge_at(item).absorbed)
            else:
                found.add(_member_at(item))
    # The index may lag behind the event that announced a new story, but its first entry can be read directly.
    first = None if found else readiness.from_record(records.read(table, readiness.key_of(story_id)))
    if first and first.story_id == story_id and not first.entry.removal:
        return [Member(first.entry.first_seen, story_id, story_id, first.entry.feed_id, first.entry.tenant_id)]
    return _oldest_first(found, story_id)


def by_story(table: Table, since: datetime | None, tenant_id: str | None) -> Mapping[str, list[Member]]:
    """Return the members, oldest first, of each story that has had an entry since that time."""
    # A story's earlier entries count towards its size too.
    start = rfc3339(from_epoch(max(since.timestamp() - MAX_SPAN, 0))) if since else None
    merged: dict[str, str] = {}
    found = []
    for item in islice(table.lookup(*readiness.timeline(tenant_id), KeyRange(start, descending=True)), MAX_LISTED):
        if item.key.sort == _MERGE:
            merged.update([_merge_at(item)])
        else:
            found.append(_member_at(item))
    stories: dict[str, list[Member]] = {}
    for member in found:
        stories.setdefault(survivor_of(member.story_id, merged), []).append(member)
    ordered = {story_id: _oldest_first(members, story_id) for story_id, members in stories.items()}
    return {story_id: members for story_id, members in ordered.items() if not since or members[-1].first_seen >= since}


def _oldest_first(members: Iterable[Member], story_id: str) -> list[Member]:
    return sorted(members, key=lambda member: (member.first_seen, member.uid != story_id, member.uid))


def _partition(story_id: str) -> str:
    return f"story#{story_id}"


def _merge_at(item: IndexItem) -> Merge:
    _, absorbed, into = item.sort.split("#")
    return Merge(absorbed, into)


def _member_at(item: IndexItem) -> Member:
    first_seen, story_id, feed_id, tenant_id = item.sort.split("#", 3)
    uid = item.key.partition.partition("#")[2]
    return Member(datetime.fromisoformat(first_seen), uid, story_id, feed_id, tenant_id or None)
