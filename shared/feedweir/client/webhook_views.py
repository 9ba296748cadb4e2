"""What users are shown of a webhook."""

from itertools import islice

from feedweir.delivery.digests import outbox
from feedweir.delivery.format_seam import DeliveryFormat
from feedweir.delivery.webhooks import set_aside, told
from feedweir.delivery.webhooks.storage import StoredWebhook
from feedweir.delivery.webhooks.values import CHAT_TYPES, DEFAULT_TYPES, Webhook, WebhookFormat
from feedweir.jobs.followers import events_after
from feedweir.ports import Context

_MAX_BACKLOG_COUNTED = 10_000  # At most this many events are read to count a backlog.


def view_of(ctx: Context, webhook: StoredWebhook, secret: str | None = None) -> Webhook:
    progress = webhook.progress
    unread = events_after(ctx.log, progress.cursor, tenant_id=webhook.owner)
    wanted = filter(webhook.wants, islice(unread, _MAX_BACKLOG_COUNTED))
    backlog = sum(1 for _ in told.news(ctx.table, webhook, wanted))
    if progress.has_unsent_parts:
        backlog += sum(not part.is_sent for part in outbox.list_up_to(ctx.table, webhook.id, progress.digests))
    refused = set_aside.count(ctx.table, webhook.id)
    return Webhook(
        id=webhook.id,
        label=webhook.label,
        secret=secret,
        url=webhook.shown_url,
        format=webhook.format,
        include=("entry",) if webhook.include_entry else (),
        headers=webhook.header_names,
        filter=webhook.filter,
        per_story=webhook.per_story,
        no_duplicates=webhook.no_duplicates,
        digest=webhook.digest,
        next_digest_at=progress.digest_due_at,
        added_at=webhook.added_at,
        cursor=progress.cursor,
        backlog=backlog,
        backlog_capped=next(unread, None) is not None,
        delivered=progress.delivered,
        skipped=progress.skipped,
        set_aside=refused,
        set_aside_capped=refused == set_aside.MAX_COUNTED,
        paused=webhook.paused,
        paused_by=_paused_by(webhook),
        paused_reason=paused_reason(webhook),
        consecutive_failures=progress.failures,
        next_attempt_at=progress.retry_at if progress.failures and not webhook.paused else None,
        last_success_at=progress.last_success_at,
        last_error=progress.last_error,
        last_error_at=progress.last_error_at,
    )


def format_view(form: DeliveryFormat) -> WebhookFormat:
    usual = CHAT_TYPES if form.is_chat else DEFAULT_TYPES
    return WebhookFormat(form.name, form.label, form.is_chat, default_types=usual)


def _paused_by(webhook: StoredWebhook) -> str | None:
    if webhook.paused_by_hand:
        return "person"
    return "gone" if webhook.progress.gone else None


def paused_reason(webhook: StoredWebhook) -> str | None:
    if webhook.paused_by_hand:
        return "by hand"
    return f"its receiver is gone ({webhook.progress.last_error})" if webhook.progress.gone else None
