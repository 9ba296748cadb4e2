"""Stores the frontier's rows, indexed by each host's order of work and by status and host.

A tenant's feed also has a list of its pages, whose records are called pointers here. They expire with their rows.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime

from feedweir.frontier import page_states
from feedweir.frontier.model import PageStatus, Row
from feedweir.model.time import DAY, rfc3339
from feedweir.model.values import replace
from feedweir.ports import Context, Index, Key, KeyRange, Record, Table
from feedweir.store import page_lists, records

_RETENTION = 30 * DAY  # A finished row is kept for so long.
_READY, _WAITING, _LAST = "ready#", "waiting#", "~"
_GIVEN_UP = "pages#given-up"


def read(table: Table, keys: Sequence[str]) -> list[Row | None]:
    return [records.decode(Row, record) if record else None for record in table.get([_key(key) for key in keys])]


def change(
    ctx: Context, key: str, edit: Callable[[Row | None], Row | None], list_for: Collection[str] = ()
) -> Row | None:
    """Write what `edit` makes of the row, unless that is None or no change. Returns the edited row.

    Those of its feeds that are in `list_for` get the page in their lists.
    """
    result = None
    pointers: list[Record] = []

    def edited(record: Record) -> Record | None:
        nonlocal result, pointers
        old = records.decode(Row, record) if record.version else None
        result = edit(old)
        if result:
            listed = {*result.listed_for, *list_for}
            result = replace(result, listed_for=tuple(each for each in result.feed_ids if each in listed))
        if not result or result == old:
            return None
        pointers = _prepare_pointers(ctx.table, old, result)
        return _record(result, record.version, ctx.clock.time())

    written = records.update(ctx.table, _key(key), edited)
    if written and written.expires_at:
        page_lists.expire(ctx.table, pointers, written.expires_at)
    return result


def _prepare_pointers(table: Table, old: Row | None, new: Row) -> list[Record]:
    """Make the pointers outlast the row that is about to be written. Return those that may then get its expiry."""
    lasting = set(old.listed_for if old and _has_work(old) else ()).intersection(new.listed_for)
    others = page_lists.read(table, ((feed_id, new.key) for feed_id in new.listed_for if feed_id not in lasting))
    held = page_lists.hold(table, others)
    return [] if _has_work(new) else [*held, *page_lists.read(table, ((feed_id, new.key) for feed_id in lasting))]


def restore_pointers(table: Table, keys: Sequence[str], feed_ids: Collection[str]) -> bool:
    """Write these feeds' pointers where they are missing or expire before their rows. Return whether any was."""
    stored = {record.data["key"]: record for record in table.get([_key(key) for key in keys]) if record}
    rows = (records.decode(Row, record) for record in stored.values())
    pairs = ((feed_id, row.key) for row in rows for feed_id in row.listed_for if feed_id in feed_ids)
    restored = False
    for pointer in page_lists.read(table, pairs):
        needed = stored[pointer.key.sort].expires_at
        is_short_lived = pointer.expires_at is not None and (needed is None or pointer.expires_at < needed)
        if not pointer.version or is_short_lived:
            page_lists.expire(table, [pointer], needed)
            restored = True
    return restored


def delete_if(table: Table, key: str, is_unwanted: Callable[[Row], bool]) -> bool:
    """Delete the row if it is unwanted, and has not changed meanwhile. Return whether it was deleted."""
    record = records.read(table, _key(key))
    return record is not None and is_unwanted(records.decode(Row, record)) and table.delete([record])[0]


def ready(table: Table, host: str, now: datetime, limit: int) -> list[str]:
    """Return the keys of ready rows, by priority and then by age. Rows whose wait is over are among them."""
    spans = (
        KeyRange(_READY, _READY + _LAST, limit=limit),
        KeyRange(_WAITING, f"{_WAITING}{rfc3339(now)}{_LAST}", limit=limit),
    )
    places = (each.sort.split("#")[-3:] for span in spans for each in table.lookup(Index.C, f"frontier#{host}", span))
    return [key for _, _, key in sorted(places)]


def waiting(table: Table, host: str, limit: int | None) -> list[tuple[datetime, str]]:
    """Return when each waiting row's wait ends, with its key, soonest first."""
    listings = table.lookup(Index.C, f"frontier#{host}", KeyRange(_WAITING, _WAITING + _LAST, limit=limit))
    return [(datetime.fromisoformat(parts[1]), parts[-1]) for parts in (each.sort.split("#") for each in listings)]


def list_by_status(
    table: Table, status: PageStatus, host: str | None = None, after: str | None = None
) -> Iterator[str]:
    """Yield HOST#KEY for each row of this status."""
    low, high = max(f"{host}#" if host else "", after or ""), f"{host}#{_LAST}" if host else None
    if high and low > high:
        return iter(())
    listings = table.lookup(Index.D, f"pages#{status}", KeyRange(low or None, high))
    return (listing.sort for listing in listings if listing.sort != after)


def list_given_up(table: Table) -> Iterator[str]:
    """Yield the key of each row that has left a feed without its entry."""
    return (listing.sort for listing in table.lookup(Index.B, _GIVEN_UP, KeyRange()))


def claim_text(ctx: Context, owner: str | None, url: str, text: str) -> str:
    """Claim the text for this page, and return the address of the page that claimed it first."""
    digest = records.digest(f"{owner or ''}\n{text}")
    claim = Record(Key(f"claim#{digest}", "page-text"), {"url": url}, expires_at=int(ctx.clock.time()) + _RETENTION)
    held = ctx.table.put([claim])[0] or records.read(ctx.table, claim.key) or claim
    return str(held.data["url"])


def _key(key: str) -> Key:
    return Key(f"page#{key}", "page")


def _has_work(row: Row) -> bool:
    return bool(row.wants or row.revive_at)


def _record(row: Row, version: str | None, now: float) -> Record:
    indexes = {Index.D: Key(f"pages#{row.status}", f"{row.host}#{row.key}")}
    if page_states.left_without_entry(row):
        indexes[Index.B] = Key(_GIVEN_UP, row.key)
    has_work = _has_work(row)
    if has_work:
        until = row.not_before if row.wants else row.revive_at
        when = f"{_WAITING}{rfc3339(until)}#" if until else _READY
        indexes[Index.C] = Key(f"frontier#{row.host}", f"{when}{10 - row.priority}#{rfc3339(row.found_at)}#{row.key}")
    return Record(
        _key(row.key), records.encode(row), version, indexes, expires_at=None if has_work else int(now) + _RETENTION
    )
