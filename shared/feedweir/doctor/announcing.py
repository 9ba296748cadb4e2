"""The announcer's part of a probe. The event has a type and a source of its own, and does not stay in the log."""

from feedweir.doctor import storage
from feedweir.doctor.storage import MarkedEntry
from feedweir.doctor.values import THIS_RELEASE, Hop, Report, noting_failure
from feedweir.model.event_log import DOCTOR_EVENT, Event
from feedweir.ports import Context, Record
from feedweir.store import events, records
from feedweir.store.token_masks import Masks


def announce(ctx: Context, record: Record) -> None:
    """Announce a marked entry, and leave a receipt. The log is tried even if the bus fails, so each is judged."""
    marked = records.decode(MarkedEntry, record)
    if storage.has_expired(ctx, marked.probe_id):
        return
    errors: dict[str, str] = {}
    with noting_failure(errors, Hop.STREAM):
        [news] = Masks(ctx.table).events([events.new_entry(marked.entry)])
        event = Event(DOCTOR_EVENT, {**news.detail, "probe_id": marked.probe_id, "deployment": marked.deployment})
        with noting_failure(errors, Hop.BUS):
            ctx.bus.publish([event])
        with noting_failure(errors, Hop.LOG):
            ctx.log.rehearse(event)
    storage.write_receipt(ctx.table, marked.probe_id, Report(THIS_RELEASE, errors))
