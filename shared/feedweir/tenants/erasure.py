"""The job that erases a tenant, as a list of steps whose progress is stored.

The first pass erases everything. A second, once the work in flight has ended, erases what it wrote meanwhile. It goes
by the feeds and webhooks that the first pass listed, so a later tenant of the same id is left alone.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from feedweir.jobs import changes
from feedweir.model.event_log import Event
from feedweir.model.jobs import Again, Done, Job
from feedweir.model.values import replace
from feedweir.ports import Context, Key, Record
from feedweir.store import departures, labels, records
from feedweir.store.departures import LATE_WRITE_WINDOW, Departure
from feedweir.tenants import holdings
from feedweir.tenants.eraser_seam import ERASE_TENANT, Eraser, Stage

SECONDS = 120  # One run must stay within a Lambda's timeout.
_LOG_STEP = 200
_FEED, _PROGRESS = "feed", "progress"
_LIST_FEEDS, _EVENTS = "list feeds", "events"

_Step = Callable[[Context, Departure], Iterable[str] | None]


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    """The order to erase a tenant, and how far it has been carried out."""

    tenant_id: str
    begun_at: datetime | None = None
    head: str | None = None  # The end of the log when the tenant left.
    done: tuple[str, ...] = ()  # The steps of this pass, by name, since a release may add one.
    resume_after: str | None = None
    second_pass_at: datetime | None = None


def begin(ctx: Context, tenant_id: str) -> None:
    """Store the order to erase a tenant. From here on the job finishes it, whatever becomes of this process."""
    _order(ctx, Progress(tenant_id=tenant_id, begun_at=ctx.clock.now(), head=ctx.log.head()))


def begin_second_pass(ctx: Context, tenant_id: str) -> None:
    """Order the erasure of only what is listed, from the whole log. A first pass that is under way includes that."""
    present = records.read_value(ctx.table, _progress_key(records.digest(tenant_id)), Progress)
    if present is None or present.second_pass_at:
        _order(ctx, Progress(tenant_id=tenant_id, second_pass_at=ctx.clock.now() + LATE_WRITE_WINDOW))


def progress_in(record: Record) -> Progress | None:
    """Decode a record of an erasure's partition, unless it is an item of a list."""
    return records.decode(Progress, record) if record.key.sort == _PROGRESS else None


def _order(ctx: Context, progress: Progress) -> None:
    key, now = records.digest(progress.tenant_id), ctx.clock.now()
    # The first wake covers a death after the write. The second covers a run that came before it, and found no order.
    changes.wake(ctx, ERASE_TENANT, key, at=now + timedelta(seconds=5))
    records.overwrite(ctx.table, _progress_key(key), progress)
    changes.wake(ctx, ERASE_TENANT, key)


def erase_now(ctx: Context, tenant_id: str, until: float) -> bool:
    """Work on the first pass in this process. Return whether it is finished."""
    return _advance(ctx, records.digest(tenant_id), until) is not None


def run(ctx: Context, job: Job) -> Again | Done:
    return _advance(ctx, job.key, ctx.clock.time() + SECONDS) or Again(ctx.clock.now())


def _advance(ctx: Context, key: str, until: float) -> Again | Done | None:
    """Take steps until a pass ends. Return None if the time ends first."""
    while record := records.read(ctx.table, _progress_key(key)):
        progress = records.decode(Progress, record)
        if progress.second_pass_at and progress.second_pass_at > ctx.clock.now():
            return Again(progress.second_pass_at)
        if ctx.clock.time() > until:
            return None
        if after := _take_step(ctx, progress, until):
            # If another worker has moved on, or the order was given again, this write is refused.
            ctx.table.put([replace(record, data=records.encode(after))])
        elif records.read(ctx.table, record.key) == record:
            ctx.table.delete([each for each in ctx.table.query(record.key.partition) if each.key != record.key])
            ctx.table.delete([record])
    return Done()


def _take_step(ctx: Context, progress: Progress, until: float) -> Progress | None:
    """Run the next step and return the progress after it, or None if the second pass has none left."""
    for name, step in _steps(ctx, progress):
        if name not in progress.done:
            return _run_step(ctx, progress, name, step, until)
    if progress.second_pass_at:
        return None
    return replace(progress, done=(), second_pass_at=ctx.clock.now() + LATE_WRITE_WINDOW)


def _run_step(ctx: Context, progress: Progress, name: str, step: _Step, until: float) -> Progress:
    """Run a step to its end, or to the first position that it yields after `until`."""
    feed_ids = departures.listed(ctx.table, progress.tenant_id, _FEED)
    labelled = labels.ids_labelled(ctx.table, "tenant", progress.tenant_id)
    is_second_pass = progress.second_pass_at is not None
    is_listed = is_second_pass or _LIST_FEEDS in progress.done
    has_successor = is_listed and any(feed_id not in feed_ids for feed_id in labelled)
    departure = Departure(progress.tenant_id, feed_ids, has_successor, is_second_pass, progress.resume_after)
    for position in step(ctx, departure) or ():
        if ctx.clock.time() > until:
            return replace(progress, resume_after=position)
    return replace(progress, done=(*progress.done, name), resume_after=None)


def _steps(ctx: Context, progress: Progress) -> Iterator[tuple[str, _Step]]:
    def of(stage: Stage) -> Iterator[tuple[str, _Step]]:
        return ((each.name, each.erase.load()) for each in ctx.registry.of(Eraser).values() if each.stage is stage)

    if not progress.second_pass_at:
        yield from of(Stage.ACCESS)
        yield _LIST_FEEDS, _list_feeds
    yield from of(Stage.FEEDS)
    yield _EVENTS, lambda ctx, departure: _erase_events(ctx, departure, progress)
    yield from of(Stage.TRACES)


def _list_feeds(ctx: Context, departure: Departure) -> None:
    found = holdings.all_feeds(ctx.table, departure.tenant_id)
    # A label may name a feed whose adding was cut short.
    labelled = labels.ids_labelled(ctx.table, "tenant", departure.tenant_id)
    feed_ids = {feed.id for feed in found}.union(labelled) - departure.feed_ids
    departures.add_to_list(ctx.table, departure.tenant_id, _FEED, feed_ids)
    departures.mark(ctx.table, departure.tenant_id, ctx.clock.now())


def _erase_events(ctx: Context, departure: Departure, progress: Progress) -> Iterator[str]:
    def is_theirs(event: Event) -> bool:
        if event.detail.get("feed_id") in departure.feed_ids:
            return True
        # This finds the events of feeds that were purged earlier.
        may_have_returned = departure.has_successor or departure.is_second_pass
        is_certain = not may_have_returned or str(event.cursor) <= (progress.head or "")
        return is_certain and event.detail.get("tenant_id") == departure.tenant_id

    after = departure.resume_after or (progress.head if progress.second_pass_at else None)
    while after := ctx.log.erase(after, _LOG_STEP, is_theirs):
        yield after


def _progress_key(key: str) -> Key:
    return Key(departures.partition(key), _PROGRESS)
