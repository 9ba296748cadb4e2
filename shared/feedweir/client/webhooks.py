"""`client.webhooks`: adding webhooks, and dealing with receivers that fail."""

import logging
import math
import re
import secrets
import uuid
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from feedweir.client import webhook_options, webhook_skipping
from feedweir.client.base import Api
from feedweir.client.config import ConfigApi
from feedweir.client.events import EventsApi
from feedweir.client.tenant_room import room_for_webhook
from feedweir.client.webhook_options import Names, Options
from feedweir.client.webhook_views import format_view, view_of
from feedweir.client.webhook_warnings import every_tenant, same_address
from feedweir.delivery import DELIVER
from feedweir.delivery.digests.sender import ScheduledSender
from feedweir.delivery.format_seam import DeliveryFormat
from feedweir.delivery.webhooks import leftovers, retries, set_aside, storage, told
from feedweir.delivery.webhooks.request import format_of, new_secret, post
from feedweir.delivery.webhooks.sender import edit_progress
from feedweir.delivery.webhooks.storage import Endpoint, StoredWebhook
from feedweir.delivery.webhooks.values import ENTRY_READY, Progress, SetAside, Webhook, WebhookFormat, WebhookTestResult
from feedweir.enrichment import switch
from feedweir.errors import Cause, InvalidInput, NotFound, PublisherError
from feedweir.feeds import identifiers
from feedweir.jobs import changes
from feedweir.model.event_log import SCHEMA_VERSION, Event
from feedweir.model.values import replace
from feedweir.store import config
from feedweir.store.token_masks import Masks

_ID = re.compile(r"[\w-]{1,36}", re.ASCII)
_SET_ASIDE_CURSOR = re.compile(r"[0-9.-]{1,200}")  # Each `copy` puts a prefix before the cursor that the log gave.

log = logging.getLogger(__name__)


class WebhooksApi(Api):
    """The webhooks, which post events to your servers or chats. A `name` is an id, or a unique prefix of one."""

    def add(
        self,
        url: str,
        *,
        label: str | None = None,
        format: str = "json",
        include: Names = (),
        types: Names = (),
        feeds: Names = (),
        tags: Names = (),
        tenant_ids: Names = (),
        watches: Names = (),
        initial: bool = False,
        per_story: bool = False,
        no_duplicates: bool = False,
        digest: str | None = None,
        headers: Mapping[str, str] | None = None,
        owner: str | None = None,
    ) -> Webhook:
        """Post the events from now on to `url`. Only this result has the signing secret. See its `warnings` too.

        `label` is a few words that tell it from other webhooks, in lists and in `status`.
        `types`, `feeds`, `tags`, `tenant_ids` and `watches` filter the events. With no `types`, a chat gets NewEntry
        and the changes of watched pages.
        `initial` also sends the entries that a feed had when it was added, and `include="entry"` sends whole entries.
        `per_story` sends one entry of each story, and `no_duplicates` one copy of each article. `digest` gathers the
        events on a schedule such as "1h" or "08:00 Europe/Berlin". `per_story` and `digest` turn `stories` on.
        `headers` go with every request, and their values are stored as a secret.
        With `owner`, it is that tenant's own, and never gets another's events.
        """
        ctx = self._backend.context()
        url = webhook_options.checked_url(ctx, url)
        given = Options(
            label=label,
            format=format,
            include=include,
            types=types,
            feeds=feeds,
            tags=tags,
            tenant_ids=tenant_ids,
            watches=watches,
            initial=initial,
            per_story=per_story,
            no_duplicates=no_duplicates,
            digest=digest,
        )
        endpoint = Endpoint(url, new_secret(), webhook_options.checked_headers(headers or {}))
        progress = Progress(cursor=ctx.log.head())
        blank = StoredWebhook(
            id=str(uuid.uuid4()), owner=owner, shown_url="", added_at=ctx.clock.now(), progress=progress
        )
        webhook = webhook_options.configured(ctx, blank, given, endpoint)
        # Nothing that can be read first is left until the webhook exists, when a failure would lose its secret.
        warnings = [*same_address(ctx, webhook, url), *every_tenant(ctx, webhook)]
        with room_for_webhook(ctx, webhook):
            storage.put_endpoint(ctx.secrets, webhook.id, endpoint)
            warnings += self._turn_stories_on_for(webhook)
            storage.write(ctx.table, webhook)
        self._start(webhook)
        return _with_warnings(self._view(webhook, endpoint.secret), warnings)

    def edit(
        self,
        name: str,
        *,
        url: str | None = None,
        label: str | None = None,
        format: str | None = None,
        include: Names | None = None,
        types: Names | None = None,
        feeds: Names | None = None,
        tags: Names | None = None,
        tenant_ids: Names | None = None,
        watches: Names | None = None,
        initial: bool | None = None,
        per_story: bool | None = None,
        no_duplicates: bool | None = None,
        digest: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Webhook:
        """Change the options that are given, which are those of `add`. The id, the secret and the cursor stay.

        A list replaces the old one, and so do `headers`. An empty one takes the option off, as does `digest="off"`.
        The backlog is sent under the new options.
        """
        ctx, old = self._backend.context(), self._find(name)
        given = Options(
            label=label,
            format=format,
            include=include,
            types=types,
            feeds=feeds,
            tags=tags,
            tenant_ids=tenant_ids,
            watches=watches,
            initial=initial,
            per_story=per_story,
            no_duplicates=no_duplicates,
            digest=digest,
        ).reusable()
        old_endpoint = storage.read_endpoint(ctx.secrets, old.id)
        if old_endpoint is None:
            raise InvalidInput("its secret is gone; remove the webhook and add it again")
        endpoint = webhook_options.edited_endpoint(ctx, old_endpoint, url, headers)

        def edited(stored: StoredWebhook) -> StoredWebhook:
            new = replace(webhook_options.configured(ctx, stored, given, endpoint), edited_at=ctx.clock.now())
            is_another_request = endpoint != old_endpoint or new.format != stored.format
            return replace(new, progress=retries.after_edit(new.progress)) if is_another_request else new

        wanted = edited(old)  # Every option is checked before anything is written.
        warnings = same_address(ctx, wanted, endpoint.url) if endpoint.url != old_endpoint.url else []
        if not every_tenant(ctx, old):
            warnings += every_tenant(ctx, wanted)
        with room_for_webhook(ctx, wanted):
            if endpoint != old_endpoint:
                storage.put_endpoint(ctx.secrets, old.id, endpoint)
            warnings += self._turn_stories_on_for(wanted)
            changed = storage.change(ctx.table, old.id, edited)
        self._start(changed or wanted)
        shown = self.get(old.id)
        passed_over = self._view(old).backlog - shown.backlog if wanted.filter != old.filter else 0
        if passed_over > 0:
            warnings.append(f"{passed_over} of the waiting events no longer match, and will not be sent")
        return _with_warnings(shown, warnings)

    def formats(self) -> tuple[WebhookFormat, ...]:
        """Return the formats that `add` accepts."""
        return tuple(map(format_view, self._backend.base.registry.of(DeliveryFormat).values()))

    def list(self, *, tenant_id: str | None = None) -> Iterator[Webhook]:
        """Yield every webhook, or those whose filter names a tenant, with its backlog and its last error."""
        table, tenant_id = self._backend.base.table, identifiers.checked_tenant(tenant_id)
        return map(self._view, storage.of_tenant(table, tenant_id) if tenant_id else storage.list_all(table))

    def get(self, name: str) -> Webhook:
        """Return one webhook, or raise `NotFound`."""
        return self._view(self._find(name))

    def test(self, name: str) -> WebhookTestResult:
        """Post one `WebhookTest` event now, from this process. If the receiver accepts it, any back-off ends."""
        ctx, webhook = self._backend.context(), self._find(name)
        detail = {"event_id": secrets.token_hex(16), "schema_version": SCHEMA_VERSION, "title": "This is a test"}
        event = Event("WebhookTest", {**detail, "feed_id": None, "tenant_id": None, "tags": []})
        attempt = post(ctx, webhook, storage.read_endpoint(ctx.secrets, webhook.id), event)
        if attempt.error is None and webhook.progress.failures:
            edit_progress(ctx, webhook.id, retries.without_failures)
        return WebhookTestResult(webhook.id, attempt.error is None, attempt.status, attempt.error)

    def retry(self, name: str, *, seconds: float = math.inf) -> Webhook:
        """Send the events that were set aside and then the backlog, now, from this process.

        After `seconds`, the workers send the rest. A receiver that said it was gone is tried too.
        """
        ctx, webhook = self._backend.context(), self._find(name)
        if webhook.paused_by_hand:
            raise InvalidInput(f'{webhook.name} is paused; "feedweir webhook resume" goes on with it')
        edit_progress(ctx, webhook.id, lambda progress: replace(retries.due_now(progress), gone=False, resend_after=""))
        deadline = ctx.clock.time() + seconds
        ScheduledSender(ctx, DELIVER, webhook.id).catch_up(lambda: ctx.clock.time() >= deadline)
        return self.get(webhook.id)

    def skip(self, name: str, *, backlog: bool = False, set_aside: bool = False, event: str | None = None) -> Webhook:
        """Give up on the next event, or instead on the whole `backlog`, the events that were `set_aside`, or both.

        With `event`, it gives up only the set-aside event that has this `event_id`.
        """
        ctx, webhook = self._backend.context(), self._find(name)
        if event is not None:
            if backlog:
                raise InvalidInput("it names one set-aside event, so it cannot go with the backlog", "event")
            webhook_skipping.skip_one_set_aside(ctx, webhook, event.strip())
        elif set_aside or backlog:
            if set_aside:
                webhook_skipping.skip_all_set_aside(ctx, webhook)
            if backlog:
                webhook_skipping.skip_backlog(ctx, webhook)
        elif skipped := webhook_skipping.skip_next(ctx, webhook):
            shown = Masks(ctx.table).event(skipped)
            log.warning("giving up %s %s (%s)", shown.type, shown.detail["event_id"], shown.detail.get("title"))
        else:
            log.warning("no event is waiting; --set-aside gives up those that were refused")
        return self.get(webhook.id)

    def pause(self, name: str) -> Webhook:
        """Send nothing until the webhook is resumed. It keeps its position in the log."""
        webhook = self._find(name)
        storage.change(self._backend.base.table, webhook.id, lambda stored: replace(stored, paused_by_hand=True))
        return self.get(webhook.id)

    def resume(self, name: str) -> Webhook:
        """Continue from the webhook's position, whether a user paused it or its receiver was gone."""
        ctx, webhook = self._backend.context(), self._find(name)
        storage.change(ctx.table, webhook.id, lambda stored: replace(stored, paused_by_hand=False))
        edit_progress(ctx, webhook.id, lambda progress: replace(retries.due_now(progress), gone=False))
        return self.get(webhook.id)

    def set_aside(self, name: str, after: str | None = None) -> Iterator[SetAside]:
        """Yield the events that the receiver refused, oldest first, starting after the cursor `after`."""
        if after and not _SET_ASIDE_CURSOR.fullmatch(after):
            raise InvalidInput("expected the cursor of an event", "cursor")
        table = self._backend.base.table
        masks, refused = Masks(table), set_aside.list_after(table, self._find(name).id, after)
        return (replace(each, event=masks.event(each.event)) for each in refused)

    def replay(self, name: str, since: datetime, until: datetime | None = None) -> int:
        """Post the events of a period again, from this process, with their original ids. Return how many.

        It raises `PublisherError` at the first event that the receiver does not accept.
        """
        ctx, webhook = self._backend.context(), self._find(name)
        endpoint, count = storage.read_endpoint(ctx.secrets, webhook.id), 0
        wanted = filter(webhook.wants, EventsApi(self._backend).between(since, until))
        for event in told.news(None, webhook, wanted):
            if error := post(ctx, webhook, endpoint, event).error:
                raise PublisherError(Cause.HTTP, f"{webhook.shown_url}: {error}; it took {count} events before that")
            count += 1
            ctx.clock.sleep(format_of(ctx, webhook).pause)
        return count

    def remove(self, name: str) -> Webhook:
        """Remove the webhook, with its secret and its backlog. Its job ends when it finds the webhook gone."""
        ctx, webhook = self._backend.base, self._view(self._find(name))
        storage.delete_endpoint(ctx.secrets, webhook.id)  # The secret goes first, or a failure could orphan it.
        storage.delete(ctx.table, webhook.id)
        leftovers.clear(ctx.table, webhook.id)
        if ENTRY_READY in webhook.filter.types:
            switch.reconsider(self._backend.context())
        return webhook

    def _turn_stories_on_for(self, webhook: StoredWebhook) -> Sequence[str]:
        """Turn `stories` on if the webhook needs it, and return a warning if that was a change."""
        uses_stories = ENTRY_READY in webhook.filter.types and (webhook.per_story or webhook.digest)
        if not uses_stories or config.read(self._backend.base.table).get("stories") == "on":
            return []
        ConfigApi(self._backend).set("stories", "on")
        return ["stories are now turned on, as this webhook needs them"]

    def _start(self, webhook: StoredWebhook) -> None:
        ctx = self._backend.context()
        switch.reconsider(ctx)
        changes.wake(ctx, DELIVER, webhook.id)

    def _find(self, name: str) -> StoredWebhook:
        prefix = name.strip().lower()
        found = [*storage.beginning_with(self._backend.base.table, prefix)] if _ID.fullmatch(prefix) else []
        if not found:
            raise NotFound(f'no webhook {name!r}; "feedweir webhook list" shows their ids')
        if len(found) > 1:
            raise identifiers.ambiguity_error(name, [each.id for each in found], "id")
        return found[0]

    def _view(self, webhook: StoredWebhook, secret: str | None = None) -> Webhook:
        return view_of(self._backend.base, webhook, secret)


def _with_warnings(webhook: Webhook, warnings: Sequence[str]) -> Webhook:
    for warning in warnings:
        log.warning("%s", warning)
    return replace(webhook, warnings=tuple(warnings))
