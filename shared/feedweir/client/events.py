"""`client.events`: reading, replaying and repairing the event log."""

import logging
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import islice, takewhile

from feedweir.client import paging
from feedweir.client.base import Api
from feedweir.client.results import Page
from feedweir.delivery.repair import repair
from feedweir.delivery.webhooks.request import with_entry
from feedweir.delivery.webhooks.values import Filter
from feedweir.errors import InvalidInput
from feedweir.model.event_log import Event
from feedweir.model.time import rfc3339
from feedweir.store import cursors
from feedweir.store.token_masks import Masks

_BATCH = 500
_FIRST_BATCH_BACK = 32  # Most who read backwards want only a few.

_Read = Callable[[str | None, int, str | None], list[Event]]  # The log's `read` or `read_back`.

log = logging.getLogger(__name__)


class EventsApi(Api):
    """The event log. Each event has a `cursor`, from which reading can continue."""

    def read(self, after: str | None = None, *, tenant_id: str | None = None) -> Iterator[Event]:
        """Yield the events that follow the cursor `after`, or all of them, up to the present end of the log."""
        return self._events(self._backend.base.log.read, after, tenant_id, _BATCH)

    def read_back(self, before: str | None = None, *, tenant_id: str | None = None) -> Iterator[Event]:
        """Yield the events that precede the cursor `before`, or all of them, newest first."""
        return self._events(self._backend.base.log.read_back, before, tenant_id, _FIRST_BATCH_BACK)

    def page(
        self,
        after: str | None = None,
        *,
        since: datetime | None = None,
        tag: str | None = None,
        tenant_id: str | None = None,
        limit: int = 100,
        with_entries: bool = False,
    ) -> Page[Event]:
        """Return one page of what `read` yields. With no cursor, it starts at the time `since`.

        With `with_entries`, each event also carries its `entry`.
        """
        if since and not after:
            after = self._backend.base.log.last_before(since)
        # Each of a tenant's events may cost a read, so it asks for no more than the page needs.
        batches = _batches(self._backend.base.log.read, after, tenant_id, limit + 1 if tenant_id else _BATCH)
        return paging.page_of(self._filtered(batches, tag, tenant_id, with_entries), limit)

    def page_back(
        self,
        before: str | None = None,
        *,
        tag: str | None = None,
        tenant_id: str | None = None,
        limit: int = 100,
        with_entries: bool = False,
    ) -> Page[Event]:
        """Return one page of what `read_back` yields. Its `next_cursor` is the `before` of the next, older page."""
        batches = _batches(self._backend.base.log.read_back, before, tenant_id, limit + 1)
        return paging.page_of(self._filtered(batches, tag, tenant_id, with_entries), limit)

    def follow(self, after: str | None = None, *, every: float = 0.5, tenant_id: str | None = None) -> Iterator[Event]:
        """Yield what `read` does, and then each new event, without end. It checks the log `every` so many seconds."""
        while True:
            head = self._backend.base.log.head() if tenant_id else None
            for event in self.read(after, tenant_id=tenant_id):
                after = event.cursor
                yield event
            if head:  # A quiet tenant keeps up with the log, or its cursor would expire.
                after = max(after or "", head)
            self._backend.base.clock.sleep(every)

    def head(self) -> str | None:
        """Return the cursor of the log's last event, after which `read` gives only what is logged from now on."""
        return self._backend.base.log.head()

    def between(
        self, since: datetime, until: datetime | None = None, *, tenant_id: str | None = None
    ) -> Iterator[Event]:
        """Yield the events that were logged at or after `since`, and before `until` or now."""
        since, until = since.astimezone(UTC), until and until.astimezone(UTC)  # A time with no zone is local.
        if until is not None and until < since:
            raise InvalidInput("it is before since", "until")
        source, trimmed = self._backend.base.log, cursors.trimmed_before(self._backend.base.table)
        if trimmed and since < trimmed:
            log.warning("the events from before %s have expired", rfc3339(trimmed))
        before, last = source.last_before(since), source.last_before(until) if until else source.head()
        return takewhile(lambda event: str(event.cursor) <= (last or ""), self.read(before, tenant_id=tenant_id))

    def replay(self, since: datetime, until: datetime | None = None) -> int:
        """Publish the events of a period to the bus again, with their original `event_id`s. Return how many."""
        events, count = self.between(since, until), 0
        while batch := list(islice(events, _BATCH)):
            self._backend.base.bus.publish(batch)
            count += len(batch)
        return count

    def repair(self, since: datetime) -> Iterator[Event]:
        """Announce the stored changes that have no event in the log, and yield the new events.

        A stack's stream keeps its records for a day, so a longer outage of the announcer loses events.
        """
        return repair(self._backend.base, since.astimezone(UTC))

    def _events(self, read: _Read, cursor: str | None, tenant_id: str | None, size: int) -> Iterator[Event]:
        for batch in _batches(read, cursor, tenant_id, size):
            wanted = [each for each in batch if not tenant_id or each.detail.get("tenant_id") == tenant_id]
            yield from self._shown(wanted)

    def _filtered(
        self, batches: Iterator[list[Event]], tag: str | None, tenant_id: str | None, with_entries: bool
    ) -> Iterator[tuple[str, Event | None]]:
        """Yield each event's cursor, with the event if it passes the filters."""
        chosen = Filter(tags=(tag,) if tag else (), tenant_ids=(tenant_id,) if tenant_id else (), initial=True)
        for batch in batches:
            # Masking reads each event's feed, so it is left until the others have been filtered out.
            shown = {event.cursor: event for event in self._shown([each for each in batch if chosen.matches(each)])}
            for cursor in (str(each.cursor) for each in batch):
                event = shown.get(cursor)
                yield cursor, with_entry(self._backend.base, event) if event and with_entries else event

    def _shown(self, events: list[Event]) -> list[Event]:
        """Leave out the events of erased tenants, and mask the tokens in the rest."""
        masks = Masks(self._backend.base.table)
        return masks.events(masks.without_erased(events))


def _batches(read: _Read, cursor: str | None, tenant_id: str | None, size: int) -> Iterator[list[Event]]:
    """Read on from a cursor to the log's end, in batches that grow from `size`."""
    while True:
        size = min(size, _BATCH)
        batch = read(cursor, size, tenant_id)
        yield batch
        if len(batch) < size:
            return
        cursor, size = batch[-1].cursor, size * 4
