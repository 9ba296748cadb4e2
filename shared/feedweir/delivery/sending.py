"""Sending one webhook's next stretch of the log, in order."""

import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import cached_property

from feedweir.delivery import chat, retries
from feedweir.delivery.following import events_after
from feedweir.delivery.posting import is_chat, post
from feedweir.delivery.retries import Verdict
from feedweir.delivery.selection import wants
from feedweir.model.events import Event
from feedweir.model.webhooks import EXTRA_RETENTION, Attempt, Progress, SetAside
from feedweir.ports import Context
from feedweir.store import set_aside, turns, webhooks
from feedweir.store.webhooks import Endpoint, StoredWebhook

MOST_REPEATED = 5
"""Deliveries between writes of the cursor, and so the most that a crash repeats."""

_LEASE = 90  # seconds; longer than the longest turn and its last request

log = logging.getLogger(__name__)


def send(ctx: Context, webhook_id: str, is_over: Callable[[Progress], bool]) -> bool:
    """Send until the log ends, the webhook has to wait, or `is_over`, which is asked after each event.

    False if someone else is sending: two senders would repeat events and lose their order.
    """
    with turns.exclusive(ctx, f"webhook-{webhook_id}", _LEASE) as ours:
        if ours and (webhook := webhooks.read(ctx.table, webhook_id)):
            _Sender(ctx, webhook, is_over).send()
        return ours


class _Sender:
    def __init__(self, ctx: Context, webhook: StoredWebhook, is_over: Callable[[Progress], bool]) -> None:
        self._ctx, self._is_over = ctx, is_over
        self._saved, self._progress = webhook, webhook.progress
        self._overtaken = False  # the webhook has been removed, or moved on by hand

    def send(self) -> None:
        if self._can_send() and self._send_set_aside() and self._send_backlog():
            self._progress = retries.without_failures(self._progress)  # nothing is left to fail on
        self._save()

    def _send_set_aside(self) -> bool:
        """If `retry` has asked for them. Gives whether to go on."""
        if self._progress.resend_after is None:
            return True
        for refused in set_aside.listed(self._ctx.table, self._saved.id, self._progress.resend_after):
            self._resend(refused.event)
            if not self._goes_on():
                return False
        self._progress = replace(self._progress, resend_after=None)
        return True

    def _send_backlog(self) -> bool:
        """Gives whether it reached the end of the log."""
        for event in events_after(self._ctx.log, self._progress.cursor, self._note_gap):
            # A stack's log may hold an event several times, which must not look like a run of refusals.
            if wants(self._saved.filter, event) and event.detail["event_id"] not in self._progress.refused:
                self._deliver(event)
            else:
                self._progress = replace(self._progress, cursor=event.cursor)
            if not self._goes_on():
                return False
        return True

    def _deliver(self, event: Event) -> None:
        attempt, verdict = self._post(event)
        progress, now = self._progress, self._ctx.clock.now()
        match verdict:
            case Verdict.TAKEN:
                self._progress = retries.after_success(progress, event.cursor, now)
            case Verdict.REFUSED if retries.blames_receiver(progress):
                self._progress = retries.after_too_many_refusals(progress, attempt, now)
                if self._save():  # first, so that a crash leaves the events in both places and never in neither
                    set_aside.clear(self._ctx.table, self._saved.id, after=self._progress.cursor)
            case Verdict.REFUSED:
                self._set_aside(event, attempt)
                self._progress = retries.after_refusal(progress, attempt, event, now)
                self._save()
            case Verdict.GONE:
                self._progress = retries.after_gone(progress, attempt, now)
            case Verdict.FAILED:
                self._progress = retries.after_failure(progress, attempt, now)

    def _resend(self, event: Event) -> None:
        """A failure ends the resending, or an event that was set aside could hold up the backlog after all."""
        attempt, verdict = self._post(event)
        progress, now = replace(self._progress, resend_after=event.cursor), self._ctx.clock.now()
        match verdict:
            case Verdict.TAKEN:
                set_aside.delete(self._ctx.table, self._saved.id, event)
                self._progress = retries.after_success(progress, progress.cursor, now)
            case Verdict.REFUSED:
                self._set_aside(event, attempt)
                self._progress = retries.with_error(progress, attempt.error, now)
            case Verdict.GONE:
                self._progress = replace(retries.after_gone(progress, attempt, now), resend_after=None)
            case Verdict.FAILED:
                self._progress = replace(retries.after_failure(progress, attempt, now), resend_after=None)

    def _post(self, event: Event) -> tuple[Attempt, Verdict]:
        webhook = self._saved
        attempt = post(self._ctx, webhook, self._endpoint, event)
        self._ctx.clock.sleep(chat.PAUSE.get(webhook.format, 0))
        if attempt.error:
            log.warning("webhook %s: %s for event %s", webhook.id[:8], attempt.error, event.detail["event_id"])
        return attempt, retries.verdict(attempt, is_chat=is_chat(webhook.shown_url, webhook.format))

    @cached_property
    def _endpoint(self) -> Endpoint | None:
        """Read on first use, so that passing over unwanted events reads no secret."""
        return webhooks.endpoint_of(self._ctx.secrets, self._saved.id)

    def _set_aside(self, event: Event, attempt: Attempt) -> None:
        now, days = self._ctx.clock.now(), self._ctx.settings.retention_days
        expires_at = now + timedelta(days=days) + EXTRA_RETENTION if days else None
        set_aside.put(self._ctx.table, self._saved.id, SetAside(event, str(attempt.error), now), expires_at)

    def _note_gap(self, cursor: str) -> None:
        self._progress = retries.after_gap(self._progress, cursor, self._ctx.clock.now())
        log.warning("webhook %s: %s", self._saved.id[:8], self._progress.last_error)

    def _goes_on(self) -> bool:
        if self._progress.delivered - self._saved.progress.delivered >= MOST_REPEATED:
            self._save()
        return self._can_send() and not self._is_over(self._progress)

    def _can_send(self) -> bool:
        if self._overtaken or self._saved.paused_by_hand or self._progress.gone:
            return False
        return not retries.is_waiting(self._progress, self._ctx.clock.now())

    def _save(self) -> bool:
        """Gives whether the progress is stored. A pause meanwhile does not undo it, so resuming repeats nothing."""
        started_from = self._saved.progress
        if self._overtaken or self._progress == started_from:
            return not self._overtaken

        def advanced(stored: StoredWebhook) -> StoredWebhook:
            return replace(stored, progress=self._progress) if stored.progress == started_from else stored

        table = self._ctx.table
        written = webhooks.write(table, advanced(self._saved)) or webhooks.change(table, self._saved.id, advanced)
        if written and written.progress == self._progress:
            self._saved = written
        else:
            self._overtaken = True
        return not self._overtaken
