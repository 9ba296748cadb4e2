"""The follower of every webhook. It adds digests to the sending of single events."""

from collections.abc import Callable
from datetime import datetime

from feedweir.delivery.digests import closing, outbox, schedule
from feedweir.delivery.webhooks import retries
from feedweir.delivery.webhooks.retries import Outcome
from feedweir.delivery.webhooks.sender import WebhookSender
from feedweir.jobs.followers import events_after
from feedweir.model.values import replace


class ScheduledSender(WebhookSender):
    """Sends a webhook's events as digests if it has a schedule, and otherwise one by one."""

    _holds_digest = False  # A digest that is due is kept back, while a round of `run --once` is still polling.

    def waits_until(self) -> datetime | None:
        """Return when there is next something to do. Between digests the job sleeps, and the log is not read."""
        is_idle = self.is_active() and self._saved.digest and not self.has_backlog()
        return self._progress.digest_due_at if is_idle else super().waits_until()

    def keep_up(self, stopping: Callable[[], bool]) -> str | None:
        """Leave a digest that is due until the round ends, so that it has what the round brings."""
        self._holds_digest = True
        return self.finish_round(stopping)

    def _has_events(self, up_to: str | None) -> bool:
        if self._progress.has_unsent_parts:
            return True
        return self._is_digest_due() if self._saved.digest else super()._has_events(up_to)

    def _send_events(self, is_over: Callable[[], bool]) -> bool:
        if not self._send_parts(is_over):  # They are sent even if the schedule has been taken off since.
            return False
        if not self._saved.digest:
            return super()._send_events(is_over)
        if not self._is_digest_due():
            return True
        self._close_digest()
        return self._save() and self._send_parts(is_over) and not self._is_digest_due()

    def _close_digest(self) -> None:
        unread = events_after(self.ctx.log, self.cursor, self.note_gap)
        closed = closing.close(self.ctx, replace(self._saved, progress=self._progress), unread)
        noted = self._progress  # Reading may have noted that events have expired.
        cursor = max(closed.cursor or "", noted.cursor or "") or None
        self._progress = replace(closed, cursor=cursor, last_error=noted.last_error, last_error_at=noted.last_error_at)

    def _send_parts(self, is_over: Callable[[], bool]) -> bool:
        """Send what is left of the digests that have been closed. Return whether all of it is dealt with."""
        if not self._progress.has_unsent_parts:
            return True
        for part in outbox.list_up_to(self.ctx.table, self.key, self._progress.digests):
            if not self.may_read() or is_over():
                return False
            if part.is_sent:  # A worker died before it could finish with this part.
                self._finish_part(part)
            else:
                self._send_part(part)
                self._save()
                self._pause()
        if not self.may_read():
            return False
        self._progress = replace(self._progress, has_unsent_parts=False)
        return True

    def _send_part(self, part: outbox.Part) -> None:
        attempt, outcome = self._post(part.event)
        progress, now = self._progress, self.ctx.clock.now()
        match outcome:
            case Outcome.TAKEN:
                # The mark is the first write after the answer, since a crash before it repeats the part.
                self._finish_part(outbox.mark_sent(self.ctx.table, part))
                self._progress = retries.after_success(progress, progress.cursor, now)
            case Outcome.REFUSED:
                self._set_aside(part.event, attempt)
                outbox.delete(self.ctx.table, part)
                self._progress = retries.with_error(progress, attempt.error, now)
            case Outcome.GONE:
                self._progress = retries.after_gone(progress, attempt, now)
            case Outcome.FAILED:
                self._progress = retries.after_failure(progress, attempt, now)

    def _finish_part(self, part: outbox.Part) -> None:
        self._remember(part.event)
        outbox.delete(self.ctx.table, part)

    def _is_digest_due(self) -> bool:
        when, due_at = self._saved.digest, self._progress.digest_due_at
        return when is not None and not self._holds_digest and schedule.is_due(when, due_at, self.ctx.clock.now())
