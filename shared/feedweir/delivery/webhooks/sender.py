"""The follower that posts a webhook's events, in order. Each webhook has a cursor and a job of its own."""

import logging
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property

from feedweir.delivery import DELIVER
from feedweir.delivery.digests import parts
from feedweir.delivery.webhooks import answers, leftovers, retries, set_aside, storage, told
from feedweir.delivery.webhooks.request import format_of, is_chat, post
from feedweir.delivery.webhooks.retries import Outcome
from feedweir.delivery.webhooks.storage import Endpoint, StoredWebhook
from feedweir.delivery.webhooks.values import Attempt, Progress, SetAside
from feedweir.jobs import changes
from feedweir.jobs.followers import Follower
from feedweir.model.event_log import EXTRA_RETENTION, Event
from feedweir.model.jobs import Job
from feedweir.model.time import rfc3339
from feedweir.model.values import replace
from feedweir.ports import Context

SAVE_EVERY = 5
"""The cursor is saved after this many deliveries, so a crash repeats no more than that."""

_LONG_SLICE = 48  # In seconds. It must end before a stack's next tick.
_PROMPT_START = timedelta(seconds=7)  # A job that starts within this time of being due has not waited.

log = logging.getLogger(__name__)


def edit_progress(ctx: Context, webhook_id: str, edit: Callable[[Progress], Progress]) -> None:
    """Change a webhook's progress, and wake its job, which may be sleeping through a back-off."""
    storage.change(ctx.table, webhook_id, lambda stored: replace(stored, progress=edit(stored.progress)))
    changes.wake(ctx, DELIVER, webhook_id)


class WebhookSender(Follower):
    """Sends one webhook's events. Its cursor and back-off are in its record, where the user can see and change them."""

    batch_size = 1
    lease_seconds = 90

    def __init__(self, ctx: Context, name: str, key: str) -> None:
        super().__init__(ctx, name, key)
        self.reader = f"webhook-{key}"

    @classmethod
    def keys(cls, ctx: Context) -> Iterable[str]:
        return [webhook.id for webhook in storage.list_all(ctx.table)]

    @property
    def cursor(self) -> str | None:
        return self._progress.cursor

    @property
    def needs_log_after(self) -> str | None:
        return self._progress.needs_log_after

    def load(self) -> None:
        webhook = storage.read(self.ctx.table, self.key)
        self._superseded = webhook is None  # The webhook has been removed, or moved on by hand.
        self._progress = webhook.progress if webhook else Progress()
        if webhook:
            self._saved = webhook

    def move(self, cursor: str) -> None:
        self._progress = replace(self._progress, cursor=cursor)
        self._save_if_due()

    def note_gap(self, cursor: str) -> None:
        error = f"events up to cursor {cursor} expired from the log before they were sent"
        self._progress = replace(retries.with_error(self._progress, error, self.ctx.clock.now()), cursor=cursor)
        log.warning("webhook %s: %s", self.key[:8], error)

    def is_active(self) -> bool:
        return not (self._superseded or self._saved.paused_by_hand or self._progress.gone)

    def waits_until(self) -> datetime | None:
        return self._progress.retry_at if self._is_backing_off() else None

    def error(self) -> str | None:
        progress = self._progress
        if progress.gone:
            return f"its receiver is gone ({progress.last_error}); resume, pause or remove it"
        asked = f", and it asked for a pause until {rfc3339(progress.retry_after)}" if progress.retry_after else ""
        return f"{progress.last_error}{asked}" if self._is_backing_off() else None

    def has_backlog(self, up_to: str | None = None) -> bool:
        # The job runs for failures alone too, so that they are forgotten once nothing is left to fail on.
        has_failures = up_to is None and self._progress.failures > 0
        return self._progress.resend_after is not None or has_failures or self._has_events(up_to)

    def time_slice(self, job: Job | None) -> Callable[[], bool]:
        """Start a time slice, and return the test of whether it is over.

        A healthy webhook that has waited for its worker may go on past the usual slice. All such webhooks divide one
        long slice among them, which leaves the other workers to everyone else.
        """
        if job is None:
            return super().time_slice(job)
        clock = self.ctx.clock
        began = last_check = clock.time()
        share: float | None = None
        # Where jobs run promptly, as in a store, a long slice gains nothing and makes stopping slow.
        waited = job.due_at is not None and clock.now() - job.due_at > _PROMPT_START

        def is_over() -> bool:
            nonlocal last_check, share
            now = clock.time()
            last_step, last_check = now - last_check, now
            if now - began < self.slice_seconds:
                return False
            share = share or _LONG_SLICE / storage.record_busy(self.ctx.table, self.key, now)
            return self._progress.failures > 0 or not waited or now + last_step - began > share

        return is_over

    def finish_round(self, stopping: Callable[[], bool]) -> str | None:
        """Try the webhook whatever its back-off. One that is paused by hand is no failure."""
        self.load()
        if self._superseded or self._saved.paused_by_hand:
            return None
        if self._progress.failures and not stopping():
            edit_progress(self.ctx, self.key, retries.due_when_allowed)
        return self.catch_up(stopping)

    def read(self, is_over: Callable[[], bool]) -> bool:
        ended = self._send_set_aside(is_over) and self._send_events(is_over)
        if ended:
            self._progress = retries.without_failures(self._progress)
        self._save()
        return ended

    def handle(self, events: Sequence[Event]) -> int:
        [event] = events
        # A stack's log may hold an event several times, which must not look like a run of refusals.
        if not self._saved.wants(event) or event.detail["event_id"] in self._progress.refused:
            return 1
        if told.is_repeat(self.ctx.table, self._saved, event):
            return 1
        self._deliver(event)
        self._pause()
        return 1 if self.cursor == event.cursor else 0

    def _has_events(self, up_to: str | None) -> bool:
        return super().has_backlog(up_to)

    def _send_events(self, is_over: Callable[[], bool]) -> bool:
        return super().read(is_over)

    def _send_set_aside(self, is_over: Callable[[], bool]) -> bool:
        """Send the refused events again, if `retry` has asked for that. Return whether to go on to the backlog."""
        if self._progress.resend_after is None:
            return True
        for refused in set_aside.list_after(self.ctx.table, self.key, self._progress.resend_after):
            if told.is_repeat(self.ctx.table, self._saved, refused.event):
                set_aside.delete(self.ctx.table, self.key, refused.event)
            else:
                self._resend(refused.event)
                self._pause()
            self._save_if_due()
            if not self.may_read() or is_over():
                return False
        self._progress = replace(self._progress, resend_after=None)
        return True

    def _deliver(self, event: Event) -> None:
        attempt, outcome = self._post(event)
        progress, now = self._progress, self.ctx.clock.now()
        match outcome:
            case Outcome.TAKEN:
                self._remember(event)
                self._progress = retries.after_success(progress, event.cursor, now)
            case Outcome.REFUSED if retries.blames_receiver(progress):
                self._progress = retries.after_too_many_refusals(progress, attempt, now)
                if self._save():  # Saving comes first, so a crash leaves the events in both places, not neither.
                    # The events that a copy brought sort before "00", and are in no log to come back from.
                    set_aside.clear(self.ctx.table, self.key, after=self._progress.cursor or "00")
            case Outcome.REFUSED:
                self._set_aside(event, attempt)
                self._progress = retries.after_refusal(progress, attempt, event, now)
                self._save()
            case Outcome.GONE:
                self._progress = retries.after_gone(progress, attempt, now)
            case Outcome.FAILED:
                self._progress = retries.after_failure(progress, attempt, now)

    def _resend(self, event: Event) -> None:
        """Send a set-aside event again. A failure ends the resending, so that such events never hold up the backlog."""
        attempt, outcome = self._post(event)
        progress, now = replace(self._progress, resend_after=event.cursor), self.ctx.clock.now()
        match outcome:
            case Outcome.TAKEN:
                self._remember(event)
                set_aside.delete(self.ctx.table, self.key, event)
                self._progress = retries.after_success(progress, progress.cursor, now)
            case Outcome.REFUSED:
                self._set_aside(event, attempt)
                self._progress = retries.with_error(progress, attempt.error, now)
            case Outcome.GONE:
                self._progress = replace(retries.after_gone(progress, attempt, now), resend_after=None)
            case Outcome.FAILED:
                self._progress = replace(retries.after_failure(progress, attempt, now), resend_after=None)

    def _post(self, event: Event) -> tuple[Attempt, Outcome]:
        webhook, form = self._saved, format_of(self.ctx, self._saved)
        attempt = post(self.ctx, webhook, self._endpoint, event)
        if attempt.error:
            error = answers.without_answer(attempt.error)  # A log has more readers, and erasing cannot reach it.
            log.warning("webhook %s: %s for event %s", webhook.id[:8], error, event.detail["event_id"])
        return attempt, retries.classify(attempt, is_chat=is_chat(webhook.shown_url, form))

    def _pause(self) -> None:
        """Keep to the receiver's pace. It comes after a request's result is recorded, which a crash would lose."""
        self.ctx.clock.sleep(format_of(self.ctx, self._saved).pause)

    def _remember(self, event: Event) -> None:
        told.remember(self.ctx.table, self._saved, parts.events_in(event), self.ctx.clock.now())

    def _is_backing_off(self) -> bool:
        return retries.is_waiting(self._progress, self.ctx.clock.now())

    @cached_property
    def _endpoint(self) -> Endpoint | None:
        """The webhook's secrets. They are read on first use, so that skipping unwanted events reads none."""
        return storage.read_endpoint(self.ctx.secrets, self.key)

    def _set_aside(self, event: Event, attempt: Attempt) -> None:
        now, days = self.ctx.clock.now(), self.ctx.settings.retention_days
        expires_at = now + timedelta(days=days) + EXTRA_RETENTION if days else None
        set_aside.put(self.ctx.table, self.key, SetAside(event, str(attempt.error), now), expires_at)

    def _save_if_due(self) -> None:
        if self._progress.delivered - self._saved.progress.delivered >= SAVE_EVERY:
            self._save()

    def _save(self) -> bool:
        """Store the progress, and return False if the webhook has been removed or moved on by hand meanwhile.

        A pause or an edit of its options does not prevent it, so resuming repeats nothing.
        """
        started_from = self._saved.progress
        if self._superseded or self._progress == started_from:
            return not self._superseded

        def advanced(stored: StoredWebhook) -> StoredWebhook:
            return replace(stored, progress=self._progress) if stored.progress == started_from else stored

        table = self.ctx.table
        written = storage.write(table, advanced(self._saved)) or storage.change(table, self.key, advanced)
        if written is None:  # It was removed during this run, which may have stored events for it since.
            leftovers.clear(table, self.key)
        if written and written.progress == self._progress:
            self._saved = written
        else:
            self._superseded = True
        return not self._superseded
