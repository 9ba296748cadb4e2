"""Reads one tenant's events from its pointers. It opens a page of the log only where there is no seal to go by."""

from collections.abc import Iterator
from itertools import islice

from feedweir.backends.aws import log_pointers
from feedweir.backends.aws.log_pages import Pages, Position, end_of, is_trimmed, number_of, unpack_back
from feedweir.model.event_log import Event
from feedweir.ports import Record, Table


class TenantRead:
    """One read of up to `limit` events. `newest` is the last page's seal, or the page itself if it has none yet."""

    def __init__(self, table: Table, pages: Pages, newest: Record, tenant_id: str, limit: int) -> None:
        self._table, self._pages, self._newest = table, pages, newest
        self._tenant_id, self._limit = tenant_id, limit
        self._indexed_from = log_pointers.indexed_from(newest)
        self._is_sealed = "events" not in newest.data

    def after(self, after: Position | None) -> list[Event]:
        if after and after.page >= self._indexed_from:
            found = list(islice(self._from_pointers(Position(after.page, after.line + 1)), self._limit))
            if self._is_confirmed_by_seal(after):
                return found
        found = list(islice(self._from_pages(after), self._limit))
        # A trim may have taken pointers meanwhile. It goes in order, so it has not if the first page is still there.
        if after and after.page < number_of(self._newest):
            following = self._pages.get(after.page + 1)
            if following is None or is_trimmed(following):
                raise self._pages.cursor_error(after)
        return found

    def before(self, before: Position) -> list[Event]:
        return list(islice(self._newest_first(before), self._limit))

    def _newest_first(self, before: Position) -> Iterator[Event]:
        """Go back through the newest page if it has no seal, then the pointers, then the pages that have none."""
        if not self._is_sealed:
            yield from filter(self._is_own, unpack_back(self._newest, before))
            before = min(before, Position(number_of(self._newest), 0))
        yield from log_pointers.events_before(self._table, self._tenant_id, before, self._indexed_from, self._limit + 1)
        if self._indexed_from > 1:
            yield from self._pages.events_before(min(before, Position(self._indexed_from, 0)))

    def _is_confirmed_by_seal(self, after: Position) -> bool:
        """Say whether a seal shows that this is a cursor, and that no trim has reached what follows it."""
        seal = log_pointers.seal_of(self._table, after.page)
        if seal is None:
            return False
        return after == end_of(seal) if is_trimmed(seal) else after <= end_of(seal)

    def _from_pages(self, after: Position | None) -> Iterator[Event]:
        """Read the pages that check the cursor or have no pointers, and go on by the pointers."""
        last = max(self._indexed_from - 1, after.page + 1 if after else 0)
        for page in self._pages.after(after, 2, last):
            events = self._pages.unpack(page, after)
            yield from events if number_of(page) < self._indexed_from else filter(self._is_own, events)
        yield from self._from_pointers(Position(last + 1, 0))

    def _from_pointers(self, start: Position) -> Iterator[Event]:
        newest = number_of(self._newest)
        last = newest if self._is_sealed else newest - 1
        yield from log_pointers.events_of(self._table, self._tenant_id, start, last, self._limit + 1)
        if not self._is_sealed and start.page <= newest:
            yield from filter(self._is_own, self._pages.unpack(self._newest, Position(start.page, start.line - 1)))

    def _is_own(self, event: Event) -> bool:
        return event.detail.get("tenant_id") == self._tenant_id
