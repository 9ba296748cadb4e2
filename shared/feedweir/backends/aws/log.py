"""The Log port on DynamoDB. Events are stored in numbered pages, one table record each.

Page n + 1 is put only if it is absent, so a consistent read has no gaps. Tenants read from `log_pointers` instead.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice

from feedweir.backends import invalid_cursor
from feedweir.backends.aws import log_pointers
from feedweir.backends.aws.batches import attempts_with_backoff, split_batches
from feedweir.backends.aws.log_pages import (
    END,
    PAGES,
    Pages,
    Position,
    decode,
    encode,
    end_of,
    is_trimmed,
    number_of,
    page_key,
    parse_cursor,
)
from feedweir.backends.aws.log_tenants import TenantRead
from feedweir.errors import BackendError
from feedweir.model.event_log import Event
from feedweir.model.values import replace
from feedweir.ports import Clock, KeyRange, Record, Table

_PAGE_EVENTS = 1000
_PAGE_BYTES = 100_000  # This is well under an item's limit, as a reader resuming in a page pays for all of it.
_NEWEST_PAGE_TTL = 3600  # seconds


class DynamoLog:
    def __init__(self, table: Table, clock: Clock | None = None) -> None:
        self._table, self._clock, self._pages = table, clock or Clock(), Pages(table)
        self._append_lock = threading.Lock()
        self._newest_page: Record | None = None  # If this is stale, the put is refused and it is read again.
        self._appended_at = 0.0
        self._has_seals = False  # Until one is seen, only a tenant's read looks for them.

    def append(self, events: Sequence[Event]) -> None:
        lines = [encode(event) for event in events]
        has_tenants = any(event.detail.get("tenant_id") for event in events)
        with self._append_lock:
            for batch in split_batches(lines, _PAGE_EVENTS, _PAGE_BYTES, len):
                page = self._add_page([line.decode() for line in batch], has_tenants)
                # The events are logged, and a retry would log them twice. The next append seals the page if this fails.
                with suppress(BackendError):
                    log_pointers.seal(self._table, page)
                    self._newest_page = page

    def rehearse(self, event: Event) -> None:
        """Put the next page on a condition that cannot hold. DynamoDB checks the caller's permission before that."""
        last = self._pages.last()
        key = page_key(number_of(last) + 1 if last else 1)
        data = {"events": [encode(event).decode()], "at": int(self._clock.time())}
        self._table.put([Record(key, data, version="never written")])

    def read(self, after: str | None, limit: int, tenant_id: str | None = None) -> list[Event]:
        position = None if after is None else parse_cursor(after)
        limit = max(limit, 0)
        if tenant_id and limit:
            newest = self._newest(by_seal=True)
            if position and not newest:
                raise invalid_cursor(position.cursor)
            return TenantRead(self._table, self._pages, newest, tenant_id, limit).after(position) if newest else []
        pages = self._pages.after(position, limit + 2)
        return list(islice((event for page in pages for event in self._pages.unpack(page, position)), limit))

    def read_back(self, before: str | None, limit: int, tenant_id: str | None = None) -> list[Event]:
        position = END if before is None else parse_cursor(before)
        limit = max(limit, 0)
        newest = self._newest(by_seal=bool(tenant_id) or self._has_seals)
        if before and not (newest and position <= end_of(newest)):
            raise invalid_cursor(before)
        if tenant_id and newest:
            return TenantRead(self._table, self._pages, newest, tenant_id, limit).before(position)
        return list(islice(self._pages.events_before(position), limit)) if newest else []

    def head(self) -> str | None:
        newest = self._newest(by_seal=self._has_seals)
        return end_of(newest).cursor if newest else None

    def last_before(self, moment: datetime) -> str | None:
        """Find the cursor by binary search, since the pages are in order of time."""
        newest, found = self._newest(by_seal=self._has_seals), None
        low, high = 1, number_of(newest) if newest else 0
        while low <= high:
            middle = (low + high) // 2
            seal = log_pointers.seal_of(self._table, middle) if self._has_seals else None
            page = seal or self._pages.get(middle)
            if page and page.data["at"] >= moment.timestamp():
                high = middle - 1
            else:
                found, low = page or found, middle + 1
        return end_of(found).cursor if found else None

    def trim(self, moment: datetime, most: int) -> bool:
        """Delete old pages. The last stays as an empty marker, which keeps the numbering and shows readers the gap."""
        last = self.last_before(moment)
        if not last:
            return True
        goal = parse_cursor(last).page
        oldest = next(self._table.query(PAGES, KeyRange(limit=1)))
        first = number_of(oldest) + 1 if is_trimmed(oldest) else number_of(oldest)
        end = min(goal, first + most - 1)
        page = self._pages.get(end)
        if not page:
            return False  # Another trim is under way.
        # A tenant's reader does not see the marker, so the page's pointers must be whole until its seal says otherwise.
        self._seal_if_newest(page)
        emptied = {name: value for name, value in page.data.items() if name != "pointers"}
        emptied.update(events=[], trimmed=end_of(page).line + 1)
        # The marker lists the page's pointers until they are cleared, so that a crash leaves none behind for good.
        pointers = sorted(key.sort for key in log_pointers.keys_for(page))
        [marker] = self._table.put([replace(page, data={**emptied, "pointers": pointers} if pointers else emptied)])
        if not marker:
            return False
        for earlier in self._table.query(PAGES, KeyRange(high=page_key(end - 1).sort)):
            log_pointers.delete(self._table, earlier)
            if not self._table.delete([earlier])[0]:
                return False  # It has changed, and readers count on the pages going in order.
        log_pointers.clear(self._table, marker, self._clock.time())
        if pointers:
            self._table.put([replace(marker, data=emptied)])
        return end == goal

    def erase(self, after: str | None, most: int, chosen: Callable[[Event], bool]) -> str | None:
        """Blank the events' lines, so that the others keep their cursors."""
        position = parse_cursor(after) if after else Position(0, 0)
        pages = list(self._table.query(PAGES, KeyRange(page_key(position.page + 1).sort, limit=most)))
        for page in pages:
            self._erase_in(page, chosen)
        return end_of(pages[-1]).cursor if len(pages) == most else None

    def _erase_in(self, page: Record | None, chosen: Callable[[Event], bool]) -> None:
        while page:
            blanked = _blanked(page, chosen)
            if blanked == page:
                return
            self._seal_if_newest(page)
            # The pointers go first, since nothing leads to them afterwards.
            log_pointers.erase(self._table, page, blanked, self._clock.time())
            if self._table.put([blanked])[0]:
                return
            [page] = self._table.get([page.key])  # It has changed meanwhile, or a trim has deleted it.

    def _seal_if_newest(self, page: Record) -> None:
        """Finish what a crash may have left. An older page is sealed already, unless a trim is deleting it."""
        if log_pointers.needs_seal(page) and not self._pages.last(beyond=page):
            log_pointers.seal(self._table, page)

    def _add_page(self, lines: list[str], has_tenants: bool) -> Record:
        for _ in attempts_with_backoff(20):
            # After a long idle, the next page may have been written and trimmed, and would take a put again.
            idle = self._clock.time() - self._appended_at
            self._appended_at = self._clock.time()
            last, self._newest_page = self._newest_page, None
            if last is None or idle > _NEWEST_PAGE_TTL:
                last = self._pages.last()
                if last:
                    log_pointers.seal(self._table, last)
            data = {"events": lines, "at": int(self._clock.time()), "indexed_from": log_pointers.indexed_from(last)}
            if has_tenants or log_pointers.needs_seal(last):
                data["needs_seal"] = True
            page = Record(page_key(number_of(last) + 1 if last else 1), data)
            if self._table.put([page])[0]:
                return page
        raise BackendError("the event log: other writers kept taking the next page; try again")

    def _newest(self, *, by_seal: bool) -> Record | None:
        """Return the last page, or with `by_seal` its seal if it has one, which costs less to read."""
        seal = log_pointers.last_seal(self._table) if by_seal else None
        page = self._pages.last(beyond=seal)
        self._has_seals = seal is not None or log_pointers.needs_seal(page)
        return page or seal


def _blanked(page: Record, chosen: Callable[[Event], bool]) -> Record:
    number, lines = number_of(page), page.data["events"]
    kept = ["" if text and chosen(decode(text, Position(number, line))) else text for line, text in enumerate(lines)]
    return replace(page, data={**page.data, "events": kept})
