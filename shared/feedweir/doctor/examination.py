"""One run of the doctor: it sends a probe, follows it hop by hop, makes the other checks and cleans up."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from feedweir.doctor import DOCTOR, storage
from feedweir.doctor.deployment import Deployment
from feedweir.doctor.values import THIS_RELEASE, DoctorStep, Hop, Release, Report, noting_failure
from feedweir.doctor.verdicts import judge_versions
from feedweir.errors import BackendError, FeedweirError, InvalidInput, NotFound
from feedweir.jobs import tickets
from feedweir.model.jobs import Lane, Ticket
from feedweir.model.time import format_duration
from feedweir.ports import Context
from feedweir.store import feeds, payloads

_MAX_TIMEOUT = 1800  # Every wait of a probe then fits within its lifetime.
_PAUSE = 0.25  # Seconds between two looks.
_STRAGGLER_WAIT = 60  # The announcer serves the bus and the log together, so neither is far behind the other.
_ANNOUNCE_EVERY = 20  # A rule that was just deployed may miss an event, and EventBridge does not send it again.
_FINISH_WAIT = 10  # Cleaning up waits this many seconds for a fetcher that is still writing.
_CLEANUP_ADVICE = "Mend that, and run the doctor again: it also deletes what earlier runs left. No subscriber sees it."


def examine(
    ctx: Context, deployment: Deployment, timeout: float | None, on_step: Callable[[DoctorStep], None] | None
) -> tuple[DoctorStep, ...]:
    """Run the doctor, and return its steps. With no `timeout`, each hop gets the deployment's usual one."""
    if timeout is not None and not 0 < timeout <= _MAX_TIMEOUT:
        raise InvalidInput(f"expected more than 0 seconds, and at most {_MAX_TIMEOUT}", "timeout")
    steps: list[DoctorStep] = []

    def report(step: DoctorStep) -> None:
        steps.append(step)
        if on_step:
            on_step(step)

    Examination(ctx, deployment, timeout or deployment.timeout).run(report)
    return tuple(steps)


class HopFailed(Exception):
    """The probe got no further than this hop."""

    def __init__(self, hop: Hop, error: str) -> None:
        self.hop, self.error = hop, error


class Examination:
    """One probe, and what the doctor has learnt of it so far."""

    def __init__(self, ctx: Context, deployment: Deployment, timeout: float) -> None:
        self._ctx, self._deployment, self._timeout = ctx, deployment, timeout
        self._id = payloads.new_id(storage.FEED_ID, 0, ctx.clock.now())
        self._message = tickets.message(Ticket(DOCTOR, self._id, revision=0))
        self._releases: dict[str, Release | None] = {"the stack": deployment.release}
        self._fetcher_report: Report | None = None
        self._receipt: Report | None = None
        self._delivered = False
        self._subscriber_error: str | None = None

    def run(self, report: Callable[[DoctorStep], None]) -> None:
        """Report each step as it ends. The hops that the entry did not reach are left out."""
        cleanup = None
        # A function that cannot read the probe would make a dead letter of it.
        if self._deployment.release and self._deployment.release.format == THIS_RELEASE.format:
            try:
                for step in self._follow_probe():
                    report(step)
            finally:
                cleanup = self._clean_up()
        report(self._check_versions())
        report(self._deployment.check_quotas())
        report(self._check_schedule())
        if cleanup:
            report(cleanup)

    def _follow_probe(self) -> Iterator[DoctorStep]:
        try:
            self._send()
            yield DoctorStep(Hop.QUEUE.value, True)
            fetched = self._await_fetcher()
            for hop in (Hop.FETCHER, Hop.BUCKET, Hop.TABLE):
                yield self._require_passed(hop, fetched)
            self._await_announcer()
            yield self._require_passed(Hop.STREAM, self._receipt)
            self._await_bus_and_log()
            yield self._judge_bus()
            yield self._judge(Hop.LOG, self._log_error())
        except HopFailed as failure:
            yield self._judge(failure.hop, failure.error)
        except FeedweirError as problem:  # Any other call that the doctor makes is to the table.
            yield self._judge(Hop.TABLE, str(problem))

    def _send(self) -> None:
        storage.create(self._ctx, self._id, self._deployment.name)
        try:
            self._ctx.queue.send(Lane.POLL, [self._message])
        except BackendError as problem:
            raise HopFailed(Hop.QUEUE, str(problem)) from problem

    def _await_fetcher(self) -> Report:
        def has_reported() -> bool:
            self._advance(Hop.FETCHER)
            return self._read_fetcher_report()

        self._wait(has_reported)
        if self._fetcher_report is None:
            raise HopFailed(Hop.FETCHER, self._explain_silent_fetcher())
        self._releases["the fetcher"] = self._fetcher_report.release
        return self._fetcher_report

    def _read_fetcher_report(self) -> bool:
        self._fetcher_report = self._fetcher_report or storage.read_fetcher_report(self._ctx.table, self._id)
        if self._fetcher_report is None:
            with suppress(NotFound, BackendError):  # If the bucket is what fails, the report in the table says so.
                self._fetcher_report = storage.read_spilled_report(self._ctx, self._id)
        return self._fetcher_report is not None

    def _explain_silent_fetcher(self) -> str:
        probe = storage.read(self._ctx.table, self._id)
        if probe and probe.started:
            return f"the fetcher began the job, and did not finish it in {self._waited}"
        error = f"no fetcher began the job in {self._waited}"
        with suppress(BackendError):
            depth = self._ctx.queue.depth(Lane.POLL)
            error += f"; the poll queue has {depth.ready} waiting and {depth.in_flight} taken but not finished"
        return error

    def _await_announcer(self) -> None:
        """Wait for either trace of the announcer, since the bus or the log may be what fails."""

        def has_announced() -> bool:
            self._advance(Hop.STREAM)
            self._look_for_event()
            return self._delivered or self._receipt is not None

        if not self._wait(has_announced):
            raise HopFailed(Hop.STREAM, f"the entry is stored, and the announcer gave no sign of it in {self._waited}")

    def _await_bus_and_log(self) -> None:
        announced_at = self._ctx.clock.time()

        def is_settled() -> bool:
            nonlocal announced_at
            self._look_for_event()
            cannot_come = self._subscriber_error or self._deployment.no_subscriber
            if self._receipt and (self._delivered or cannot_come or Hop.BUS in self._receipt.errors):
                return True
            if self._ctx.clock.time() - announced_at >= _ANNOUNCE_EVERY:
                storage.announce_again(self._ctx.table, self._id)
                announced_at = self._ctx.clock.time()
            return False

        self._wait(is_settled, _STRAGGLER_WAIT)

    def _look_for_event(self) -> None:
        self._receipt = storage.read_receipt(self._ctx.table, self._id)
        if self._receipt:
            self._releases["the announcer"] = self._receipt.release
        try:
            self._delivered = self._delivered or self._deployment.was_delivered(self._id)
            self._subscriber_error = None
        except BackendError as problem:
            self._subscriber_error = f"the doctor cannot read its own subscriber's queue: {problem}"

    def _judge_bus(self) -> DoctorStep:
        if self._delivered:
            return self._judge(Hop.BUS, None)
        if self._receipt and Hop.BUS in self._receipt.errors:
            return self._judge(Hop.BUS, self._receipt.errors[Hop.BUS])
        if self._deployment.no_subscriber:
            return DoctorStep(Hop.BUS.value, True, advice=self._deployment.no_subscriber)
        return self._judge(Hop.BUS, self._subscriber_error or "the bus accepted the event, and did not deliver it")

    def _log_error(self) -> str | None:
        if self._receipt is None:
            return "the announcer published the event, and wrote nothing to the log's part of the table"
        if Hop.LOG in self._receipt.errors:
            return self._receipt.errors[Hop.LOG]
        try:
            self._ctx.log.read(self._ctx.log.head(), 1)
        except FeedweirError as problem:
            return str(problem)
        return None

    def _check_versions(self) -> DoctorStep:
        stored_format = 0
        with suppress(BackendError):  # The table's own step says why it cannot be read.
            stored_format = self._stored_format()
        return judge_versions(THIS_RELEASE, self._releases, stored_format, self._deployment.upgrade_advice)

    def _stored_format(self) -> int:
        """Find the latest format among the dispatcher's records, which each tick rewrites, and those of one feed."""
        table = self._ctx.table
        partitions = ["dispatcher", *map(feeds.partition, islice(feeds.ids(table), 1))]
        return max((record.format for each in partitions for record in islice(table.query(each), 10)), default=0)

    def _check_schedule(self) -> DoctorStep:
        try:
            return self._deployment.check_schedule(self._wait)
        except FeedweirError as problem:
            advice = "The dispatcher's record cannot be read. Mend the table or the versions first."
            return DoctorStep("schedule", False, str(problem), advice)

    def _clean_up(self) -> DoctorStep:
        """Delete what the probe left. Each part is tried even if another fails."""
        errors: dict[str, str] = {}
        with suppress(FeedweirError):  # Deleting the records meets the same fault, and reports it.
            if not storage.withdraw(self._ctx.table, self._id):
                self._wait(self._read_fetcher_report, _FINISH_WAIT)
        with noting_failure(errors, "records"):
            storage.delete_records(self._ctx, self._id)
        with noting_failure(errors, "blobs"):
            storage.delete_blobs(self._ctx, self._id)
        with suppress(FeedweirError):  # A message that stays does nothing, now that its job has gone.
            self._deployment.discard_messages(self._id, self._message.body)
        if errors:
            return DoctorStep("cleanup", False, "; ".join(errors.values()), _CLEANUP_ADVICE)
        return DoctorStep("cleanup", True)

    def _advance(self, hop: Hop) -> None:
        try:
            self._deployment.advance(self._id, self._message.body)
        except FeedweirError as problem:
            raise HopFailed(hop, str(problem)) from problem

    def _require_passed(self, hop: Hop, report: Report | None) -> DoctorStep:
        if report and hop in report.errors:
            raise HopFailed(hop, report.errors[hop])
        return DoctorStep(hop.value, True)

    def _judge(self, hop: Hop, error: str | None) -> DoctorStep:
        return DoctorStep(hop.value, error is None, error, self._deployment.advice[hop] if error else None)

    def _wait(self, condition: Callable[[], bool], at_most: float | None = None) -> bool:
        clock = self._ctx.clock
        deadline = clock.time() + min(self._timeout, at_most or self._timeout)
        while not condition():
            if clock.time() >= deadline:
                return False
            clock.sleep(_PAUSE)
        return True

    @property
    def _waited(self) -> str:
        return format_duration(self._timeout)
