"""The Lambda handler that runs a batch of one lane's jobs. It is deployed once for each lane."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from aws_lambda_powertools.utilities.data_classes import SQSEvent, SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from feedweir.fetching import budgets
from feedweir.jobs import batches, deliveries, runner, tickets
from feedweir.model.jobs import Lane
from feedweir.model.metrics import Metric
from feedweir.ports import MAX_DELIVERIES, Context
from feedweir.settings import LONGEST_POLL
from feedweir_functions.runtime import flush, logger, stack

_RESERVE = LONGEST_POLL + 30  # Seconds. A feed may have its own poll_timeout, and storing takes time too.
_FULL_BATCH = 40  # A batch of this many messages, if it filled quickly, has more waiting behind it.


def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    ctx, lane = stack().context(), Lane(os.environ["FEEDWEIR_LANE"])
    failed = _Batch(ctx, lane, context, list(SQSEvent(event).records)).run()
    flush(ctx)
    return {"batchItemFailures": [{"itemIdentifier": record.message_id} for record in failed]}


class _Batch:
    """One invocation's messages. Its polls wait for their hosts, unless other batches are waiting for the worker."""

    def __init__(self, ctx: Context, lane: Lane, context: LambdaContext, records: Sequence[SQSRecord]) -> None:
        self._ctx, self._lane, self._context, self._records = ctx, lane, context, records
        self._hosts = [tickets.host_in(record.body) for record in records]
        self._is_full = len(records) >= _FULL_BATCH and batches.filled_quickly(_first_receives(records))
        self._wait_until = 0 if self._is_full else ctx.clock.time() + min(batches.MAX_WAIT, self._spare_seconds())

    def run(self) -> list[SQSRecord]:
        """Run every message, and return those that must come again."""
        # Powertools' BatchProcessor would take the records one by one. Leaving the block joins every thread.
        with ThreadPoolExecutor(self._ctx.settings.concurrency) as pool:
            failed = list(pool.map(self._run_in_order, batches.share_out(self._hosts, self._threads_for)))
        return [self._records[position] for positions in failed for position in positions]

    def _threads_for(self, host: str) -> int:
        """Return how many threads a host's polls may take. Those of a full batch do not queue behind one another."""
        if self._is_full:
            return len(self._records)
        return budgets.budget_of(host, self._ctx.rules, self._ctx.settings).concurrency

    def _run_in_order(self, positions: Sequence[int]) -> list[int]:
        """Run the messages at these positions, and return the positions of those that failed."""
        return [position for position in positions if not self._handle(self._records[position], self._hosts[position])]

    def _handle(self, record: SQSRecord, host: str | None) -> bool:
        """Run one message, and return whether it is done with."""
        try:
            if self._spare_seconds() < 0:  # One timeout would fail the whole batch.
                return runner.hand_back(self._ctx, record.body, redelivered=_receives(record) > 1)
            self._run_or_give_up(record, host)
        except Exception:
            logger.exception("a job failed and goes back to the queue", body=record.body[:300])
            self._ctx.metrics.record(Metric.JOB_FAILURES)
            return False
        return True

    def _run_or_give_up(self, record: SQSRecord, host: str | None) -> None:
        ctx, receives = self._ctx, _receives(record)
        redelivered = receives > 1
        failures = deliveries.record_run(ctx, record.message_id, receives) if redelivered else 0
        if failures >= MAX_DELIVERIES:
            logger.error("a job kept failing and is now a dead letter", body=record.body[:300])
            stack().sqs.give_up(self._lane, record.body)
            return
        try:
            runner.handle(
                ctx,
                self._lane,
                record.body,
                redelivered=redelivered,
                excused=not failures,
                short_timeouts=self._is_full and self._lane is Lane.POLL,
                shares_host=host is not None and self._hosts.count(host) > 1,
                wait_until=self._wait_until if host else 0,
            )
        except runner.NoTimeLeft:
            if redelivered:
                deliveries.forget_run(ctx, record.message_id, receives)
            raise

    def _spare_seconds(self) -> float:
        """Return for how much longer a job may begin."""
        return self._context.get_remaining_time_in_millis() / 1000 - _RESERVE


def _receives(record: SQSRecord) -> int:
    return int(record.attributes.approximate_receive_count)


def _first_receives(records: Sequence[SQSRecord]) -> list[float]:
    """Return when Lambda took each message from the queue. A redelivered one has only the time of an earlier batch."""
    fresh = (record["attributes"] for record in records if _receives(record) == 1)
    return [int(attributes.get("ApproximateFirstReceiveTimestamp", 0)) / 1000 for attributes in fresh]
