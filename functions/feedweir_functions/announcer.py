"""The Lambda handler that turns the table's stream into events, on the bus and in the log."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from aws_lambda_powertools.utilities.data_classes.dynamo_db_stream_event import DynamoDBRecord, DynamoDBStreamEvent
from aws_lambda_powertools.utilities.typing import LambdaContext

from feedweir.backends.aws.items import record_of
from feedweir.backends.aws.table import previous_record
from feedweir.doctor import MARKED_ENTRY
from feedweir.model.event_log import Event
from feedweir.model.metrics import Metric
from feedweir.ports import Context
from feedweir.store.events import events_for
from feedweir.store.token_masks import Masks
from feedweir_functions.runtime import flush, logger, stack

_CHUNK_RECORDS = 100  # These are announced together, so a failure repeats no more than this many.


def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    ctx = stack().base  # This function's role may not read the stored settings.
    records = list(DynamoDBStreamEvent(event).records)
    done = 0
    _announce_probes(ctx, records)
    try:
        while done < len(records):
            done += _announce(ctx, records[done : done + _CHUNK_RECORDS])
    except Exception:
        logger.exception("announcing failed, and resumes from this record", event_id=records[done].event_id)
        ctx.metrics.record(Metric.ANNOUNCEMENT_FAILURES)
    flush(ctx)
    unfinished = records[done : done + 1]
    return {"batchItemFailures": [{"itemIdentifier": record["dynamodb"]["SequenceNumber"]} for record in unfinished]}


def _announce_probes(ctx: Context, records: Sequence[DynamoDBRecord]) -> None:
    """Announce the doctor's marked entries, which make no ordinary event.

    They go first, so that the doctor can name a fault that stops the others, and their failures hold nothing up.
    """
    for record in records:
        image = record["dynamodb"].get("NewImage") or {}
        if "announce" in image and image.get("sk") == {"S": MARKED_ENTRY}:
            from feedweir.doctor.announcing import announce  # A stack that nobody examines never loads it.

            try:
                announce(ctx, record_of(image))
            except Exception:
                logger.exception("the doctor's entry could not be announced", event_id=record.event_id)


def _announce(ctx: Context, records: Sequence[DynamoDBRecord]) -> int:
    """Announce the records up to the first unreadable one, which must not hold them up. Return their number."""
    events: list[Event] = []
    count = 0
    for record in records:
        try:
            events += _events_in(record)
        except Exception:
            if not count:
                raise
            break
        count += 1
    masks = Masks(ctx.table)
    events = masks.events(masks.without_erased(events))
    images = (record["dynamodb"].get("NewImage") or {} for record in records[:count])
    with ExitStack() as spans:  # There is one in the trace of each poll whose writes are in the batch.
        for parent in {image["trace"]["S"] for image in images if "trace" in image}:
            spans.enter_context(ctx.tracer.begin("announce", parent))
        # The bus goes first: its consumers must expect repeats anyway, and the log then has fewer.
        ctx.bus.publish(events)
        ctx.log.append(events)
    ctx.metrics.record(Metric.EVENTS_ANNOUNCED, len(events))
    return count


def _events_in(record: DynamoDBRecord) -> list[Event]:
    new = record["dynamodb"].get("NewImage")
    if not new or "announce" not in new:
        return []
    return events_for(previous_record(record["dynamodb"]), record_of(new))
