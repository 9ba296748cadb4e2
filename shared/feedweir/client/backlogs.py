"""The webhooks' share of one round."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from feedweir.delivery import retries
from feedweir.delivery.catching_up import catch_up, steer
from feedweir.errors import FeedweirError
from feedweir.ports import Context
from feedweir.store import webhooks
from feedweir.store.webhooks import StoredWebhook

log = logging.getLogger(__name__)


class Backlogs:
    """Each webhook is tried whatever its back-off, and left alone for the rest of the round once it has failed."""

    def __init__(self) -> None:
        self.failures: dict[str, str] = {}  # by the webhook's id

    def send(self, ctx: Context, stopping: Callable[[], bool]) -> None:
        """The events that have been logged so far."""
        untried = (each for each in webhooks.every(ctx.table) if each.id not in self.failures)
        active = [each for each in untried if not each.paused_by_hand]  # one whose receiver is gone is a failure
        with ThreadPoolExecutor(ctx.settings.concurrency) as pool:
            errors = pool.map(lambda webhook: _try(ctx, webhook, stopping), active)
            self.failures |= {webhook.id: error for webhook, error in zip(active, errors, strict=True) if error}


def _try(ctx: Context, webhook: StoredWebhook, stopping: Callable[[], bool]) -> str | None:
    try:
        if webhook.progress.failures and not stopping():
            steer(ctx, webhook.id, retries.due_when_allowed)
        return catch_up(ctx, webhook.id, stopping)
    except Exception as problem:  # one webhook's trouble must not end the round
        log.error("webhook %s: %s", webhook.id[:8], problem, exc_info=not isinstance(problem, FeedweirError))
        return str(problem)
