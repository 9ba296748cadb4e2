"""A feed's profile and state records, and the claims that give each address at most one feed for each tenant."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import islice, pairwise
from typing import Any

from msgspec import Struct

from feedweir.model.feeds import Health, Profile, State
from feedweir.model.jobs import POLL, Job
from feedweir.model.time import rfc3339
from feedweir.model.values import replace
from feedweir.ports import Context, Index, Key, KeyRange, Record, Table
from feedweir.scheduling.health import is_given_up
from feedweir.store import catalogue, jobs, labels, parking, records

ALL = "feeds"
_GIVEN_UP = "feeds#given-up"
_LAST_CHARACTER = "\U0010ffff"
# DynamoDB counts a megabyte a call, so the ids, which are random and hexadecimal, are counted in parts side by side.
_ID_RANGES = [KeyRange(low, high) for low, high in pairwise([None, *"2468ace", None])]


class StoredFeed(Struct, frozen=True):
    """A feed's two records, and the versions at which they were read. The poll job is stored with the state."""

    id: str
    profile: Profile
    state: State
    job: Job
    profile_version: str | None = None
    state_version: str | None = None

    @property
    def removed(self) -> bool:
        return self.profile.removed_at is not None

    @property
    def health(self) -> Health:
        """The health that users see. A feed's state begins as healthy, but only a good answer can bear that out."""
        is_proven = not self.state.error and (self.state.succeeded or self.profile.checked_at or self.profile.push_only)
        return Health.PENDING if self.state.health is Health.HEALTHY and not is_proven else self.state.health


def partition(feed_id: str) -> str:
    return _state_key(feed_id).partition


def read(table: Table, feed_id: str) -> StoredFeed | None:
    """Return the feed, which may be a removed one that has not been purged yet."""
    # One query is billed as one read; two gets would be two.
    found = {record.key.sort: record for record in table.query(partition(feed_id), KeyRange("feed", "profile"))}
    return _from_records(feed_id, found.get("feed"), found.get("profile"))


def read_many(table: Table, feed_ids: Iterable[str]) -> Iterator[StoredFeed]:
    remaining = iter(feed_ids)
    while batch := list(islice(remaining, 50)):
        found = table.get([key for feed_id in batch for key in (_state_key(feed_id), _profile_key(feed_id))])
        yield from filter(None, map(_from_records, batch, found[::2], found[1::2]))


def read_profiles(table: Table, feed_ids: Sequence[str]) -> list[Profile | None]:
    """Return the profiles in the order asked, with None for a feed that has been purged."""
    found = table.get([_profile_key(feed_id) for feed_id in feed_ids])
    return [records.decode(Profile, record) if record else None for record in found]


def ids(table: Table, prefix: str = "", after: str | None = None) -> Iterator[str]:
    span = KeyRange(_key_after(after) or prefix or None, prefix + _LAST_CHARACTER)
    return (item.sort for item in table.lookup(Index.A, ALL, span))


def ids_by_health(table: Table, health: Health, after: str | None = None) -> Iterator[str]:
    """Yield the ids of feeds with this health. Healthy ones are not indexed, as that would enlarge every write."""
    return (item.sort for item in table.lookup(Index.B, _health_partition(health), KeyRange(_key_after(after))))


def count_feeds_by_health(table: Table) -> dict[Health, int]:
    """Count the feeds in the indexes, so that no write has to update a counter."""
    with ThreadPoolExecutor(len(_ID_RANGES)) as pool:
        total = sum(pool.map(lambda span: table.count(Index.A, ALL, span), _ID_RANGES))
    indexed: list[Health] = [health for health in Health if health is not Health.HEALTHY]
    others = {health: table.count(Index.B, _health_partition(health)) for health in indexed}
    return {Health.HEALTHY: max(total - sum(others.values()), 0), **others}


def sample_feeds(table: Table, size: int, health: Health | None = None) -> list[StoredFeed]:
    """Return a random sample of all feeds, or of those with one bad health. Ids are random, so the lowest serve."""
    index, listed_in = (Index.B, _health_partition(health)) if health else (Index.A, ALL)
    return list(read_many(table, [item.sort for item in table.lookup(index, listed_in, KeyRange(limit=size))]))


def sample_given_up(table: Table, size: int) -> list[StoredFeed]:
    """Return a sample of the feeds that a poll has paused. Those of earlier releases are listed only as paused."""
    listings = [(Index.A, _GIVEN_UP), (Index.B, _health_partition(Health.PAUSED))]
    listed = {item.sort for listing in listings for item in table.lookup(*listing, KeyRange(limit=size))}
    return [feed for feed in read_many(table, sorted(listed)) if is_given_up(feed.state) and not feed.removed][:size]


def find_by_address(table: Table, url: str, tenant_id: str | None) -> StoredFeed | None:
    _, feed = _read_claim(table, _claim_key(url, tenant_id))
    return feed if feed and not feed.removed else None


def find_by_addresses(
    table: Table, addresses: Sequence[tuple[str, str | None]]
) -> dict[tuple[str, str | None], StoredFeed]:
    """Find the feeds for many pairs of address and tenant. Pairs with no feed are left out."""
    claims = table.get([_claim_key(*address) for address in addresses])
    claimed = {address: claim.data["feed_id"] for address, claim in zip(addresses, claims, strict=True) if claim}
    found = {feed.id: feed for feed in read_many(table, claimed.values()) if not feed.removed}
    return {address: found[feed_id] for address, feed_id in claimed.items() if feed_id in found}


def ids_by_address(table: Table, url: str) -> list[str]:
    """Return the ids of every tenant's feed at the address."""
    return [claim.data["feed_id"] for claim in table.query(_claim_key(url, None).partition)]


def create(table: Table, profile: Profile, job_for: Callable[[str], Job]) -> tuple[StoredFeed, bool]:
    """Return the feed at the profile's address, creating it if need be, and whether this call created it.

    The claim is written first and names the id, so a racing or repeated call finishes the same feed.
    """
    key = _claim_key(profile.url, profile.tenant_id)
    for _ in range(records.ATTEMPTS):
        claim, feed = _read_claim(table, key)
        if feed and not feed.removed:
            return feed, False
        if feed or not claim:
            [claim] = table.put([Record(key, {"feed_id": str(uuid.uuid4())}, claim.version if claim else None)])
        if claim:
            feed_id = claim.data["feed_id"]
            feed = StoredFeed(feed_id, profile, State(), job_for(feed_id))
            labels.put(table, labels.keys_of(feed_id, profile))
            table.put([_profile_record(feed)])
            if table.put([_state_record(feed)])[0] and (feed := read(table, feed_id)):
                return feed, True
    raise records.contention_error(key)


def create_many(table: Table, wanted: Sequence[tuple[Profile, Callable[[str], Job]]]) -> list[tuple[StoredFeed, bool]]:
    """Create many feeds with the same writes as `create`, each as a batch. A conflict falls back to `create`."""
    keys = [_claim_key(profile.url, profile.tenant_id) for profile, _ in wanted]
    claims = table.put([Record(key, {"feed_id": str(uuid.uuid4())}) for key in keys])
    ids = {at: claim.data["feed_id"] for at, claim in enumerate(claims) if claim}
    new = {at: StoredFeed(feed_id, wanted[at][0], State(), wanted[at][1](feed_id)) for at, feed_id in ids.items()}
    labels.put(table, (key for feed in new.values() for key in labels.keys_of(feed.id, feed.profile)))
    profiles = table.put([_profile_record(feed) for feed in new.values()])
    states = table.put([_state_record(feed) for feed in new.values()])
    made: dict[int, StoredFeed] = {}
    for (at, feed), profile, state in zip(new.items(), profiles, states, strict=True):
        if profile and state:
            made[at] = replace(feed, profile_version=profile.version, state_version=state.version)
    return [(made[at], True) if at in made else create(table, *each) for at, each in enumerate(wanted)]


def claim_address(table: Table, feed: StoredFeed, url: str) -> bool:
    """Make `url` find the feed too. Return False if the address belongs to another feed."""
    key = _claim_key(url, feed.profile.tenant_id)
    claim, holder = _read_claim(table, key)
    if holder and not holder.removed:
        return holder.id == feed.id
    return table.put([Record(key, {"feed_id": feed.id}, claim.version if claim else None)])[0] is not None


def release_addresses(table: Table, feed: StoredFeed) -> None:
    """Let its addresses be added again, as a new feed."""
    profile = feed.profile
    claims = table.get([_claim_key(url, profile.tenant_id) for url in (profile.url, *profile.former_urls)])
    table.delete([claim for claim in claims if claim and claim.data["feed_id"] == feed.id])


def change(ctx: Context, feed: StoredFeed, edit: Callable[[StoredFeed], StoredFeed | None]) -> StoredFeed | None:
    """Store the result of `edit`, calling it again if someone else wrote first.

    Returns None if `edit` did, or if the feed was purged. The profile is written before the state, so a repeated `edit`
    may meet its own change to the profile.
    """
    current: StoredFeed | None = feed
    for _ in range(records.ATTEMPTS):
        if current is None or (wanted := edit(current)) is None:
            return None
        if ctx.lookaheads is not None and wanted.job != current.job:
            wanted = replace(wanted, job=parking.placed(ctx, wanted.job))
        if written := _write(ctx.table, current, wanted, ctx.clock.now()):
            return written
        current = read(ctx.table, feed.id)
    raise records.contention_error(_state_key(feed.id))


def mark_dirty(ctx: Context, feed: StoredFeed, fetch_id: str) -> None:
    """Have the next poll replay a payload. Call it before storing one that no queue message would bring us back to."""

    def marked(current: StoredFeed) -> StoredFeed:
        return replace(current, state=replace(current.state, dirty=(*current.state.dirty, fetch_id)))

    change(ctx, feed, marked)


def event_fields(profile: Profile) -> dict[str, Any]:
    """Return the fields that every event about a feed has."""
    return {"url": profile.url, "tags": list(profile.tags), "tenant_id": profile.tenant_id}


def _read_claim(table: Table, key: Key) -> tuple[Record | None, StoredFeed | None]:
    """Return an address's claim and the feed that it names, which may be removed or not yet written."""
    claim = records.read(table, key)
    return claim, read(table, claim.data["feed_id"]) if claim else None


def _write(table: Table, old: StoredFeed, new: StoredFeed, now: datetime) -> StoredFeed | None:
    """Write the records that have changed. Returns the feed with their new versions, or None on a conflict."""
    written = new if new.profile == old.profile else _write_profile(table, old, new, now)
    if written is None or (new.state, new.job) == (old.state, old.job):
        return written
    return _write_state(table, old, written, now)


def _write_profile(table: Table, old: StoredFeed, new: StoredFeed, now: datetime) -> StoredFeed | None:
    was = old.profile.channel  # Until a document has been read, its title is only a list's name for it.
    renamed = was.type != "unknown" and was.title not in (None, new.profile.channel.title)
    moved = new.profile.url != old.profile.url
    # From these times `repair` can tell that a FeedUpdated is missing.
    last_poll = new.state.fetched or old.state.fetched or old.profile.added_at
    moved_after = last_poll if moved else old.profile.moved_after
    renamed_after = last_poll if renamed else old.profile.renamed_after
    new = replace(new, profile=replace(new.profile, moved_after=moved_after, renamed_after=renamed_after))
    record = _announcing(_profile_record(new), now) if renamed or moved else _profile_record(new)
    had, has = labels.keys_of(old.id, old.profile), labels.keys_of(new.id, new.profile)
    labels.put(table, has - had)
    lost = [label for label in table.get(list(had - has)) if label] if had - has else []
    [written] = table.put([record])
    if written is None:
        return None
    if lost:
        table.delete(lost)
    return replace(new, profile_version=written.version)


def _write_state(table: Table, old: StoredFeed, new: StoredFeed, now: datetime) -> StoredFeed | None:
    record = _state_record(new)
    if new.state.announced != old.state.announced:
        # The stream shows one record, so what the event needs from the profile rides on this write.
        record = _announcing(record, now, about=event_fields(new.profile))
    [written] = table.put([record])
    return replace(new, state_version=written.version) if written else None


def _announcing(record: Record, now: datetime, **for_the_event: object) -> Record:
    return replace(record, data={**record.data, **for_the_event, "changed_at": rfc3339(now)}, announce=True)


def _from_records(feed_id: str, state: Record | None, profile: Record | None) -> StoredFeed | None:
    if not state or not profile or not (job := jobs.from_record(state)):
        return None
    return StoredFeed(
        feed_id, records.decode(Profile, profile), records.decode(State, state), job, profile.version, state.version
    )


def _state_record(feed: StoredFeed) -> Record:
    data = {name: value for name, value in records.encode(feed.state).items() if value}
    indexes = {}
    if feed.health is not Health.HEALTHY and not feed.removed:
        indexes[Index.B] = Key(_health_partition(feed.health), feed.id)
        if is_given_up(feed.state):
            indexes[Index.A] = Key(_GIVEN_UP, feed.id)
    return jobs.with_job(Record(_state_key(feed.id), data, feed.state_version, indexes), feed.job)


def _profile_record(feed: StoredFeed) -> Record:
    indexes = {} if feed.profile.removed_at else {Index.A: Key(ALL, feed.id)}
    indexes[Index.C] = catalogue.index_key(feed.profile)
    return Record(_profile_key(feed.id), records.encode(feed.profile), feed.profile_version, indexes)


def _health_partition(health: Health) -> str:
    return f"health#{health}"


def _key_after(feed_id: str | None) -> str | None:
    """Return a sort key between this id and the next, since a KeyRange includes its ends."""
    return feed_id and f"{feed_id}!"


def _state_key(feed_id: str) -> Key:
    return jobs.key_of(POLL, feed_id)


def _profile_key(feed_id: str) -> Key:
    return Key(partition(feed_id), "profile")


def _claim_key(url: str, tenant_id: str | None) -> Key:
    return Key(f"address#{records.digest(url)}", f"tenant#{tenant_id or ''}")
