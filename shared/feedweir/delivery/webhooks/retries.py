"""The webhooks' retry policy: what a receiver's answer means, and the webhook's progress after it. Pure."""

from datetime import datetime, timedelta
from enum import Enum, auto

from feedweir.delivery.webhooks.values import Attempt, Progress
from feedweir.jobs import timing
from feedweir.model.event_log import Event
from feedweir.model.time import DAY
from feedweir.model.values import replace

REFUSALS = (400, 413, 422)
"""The statuses with which a receiver objects to the event itself."""

FAILING_AFTER = 3
"""After this many refusals in a row, the receiver is blamed instead of the events."""

_CLOCK_SKEW = timedelta(minutes=1)


class Outcome(Enum):
    """What an attempt says about the event and the receiver."""

    TAKEN = auto()
    REFUSED = auto()  # This event will never be taken.
    GONE = auto()  # No event will ever be taken.
    FAILED = auto()  # This event may be taken later.


def classify(attempt: Attempt, *, is_chat: bool) -> Outcome:
    if attempt.error is None:
        return Outcome.TAKEN
    if attempt.status in REFUSALS:
        return Outcome.REFUSED
    # Slack and Discord answer 404 for a deleted webhook. Other servers do so during a deploy.
    if attempt.status == 410 or (is_chat and attempt.status == 404):
        return Outcome.GONE
    return Outcome.FAILED


def is_waiting(progress: Progress, now: datetime) -> bool:
    """Whether it is backing off. A failure dated in the future was timed by a clock that has since been put back."""
    if progress.last_error_at and progress.last_error_at > now + _CLOCK_SKEW:
        return False
    return progress.retry_at is not None and progress.retry_at > now


def blames_receiver(progress: Progress) -> bool:
    """Whether one more refusal would be too many in a row."""
    return len(progress.refused) + 1 >= FAILING_AFTER


def after_success(progress: Progress, cursor: str | None, now: datetime) -> Progress:
    return replace(_with_clean_record(progress), cursor=cursor, delivered=progress.delivered + 1, last_success_at=now)


def after_failure(progress: Progress, attempt: Attempt, now: datetime) -> Progress:
    failures = progress.failures + 1
    asked = now + timedelta(seconds=min(attempt.retry_after_sec, DAY)) if attempt.retry_after_sec else None
    retry_at = max(now + timing.backoff(failures), asked or now)
    return replace(with_error(progress, attempt.error, now), failures=failures, retry_at=retry_at, retry_after=asked)


def after_refusal(progress: Progress, attempt: Attempt, event: Event, now: datetime) -> Progress:
    """Move past an event that has been set aside."""
    noted = with_error(progress, attempt.error, now)
    refused = (*progress.refused, event.detail["event_id"])
    return replace(noted, cursor=event.cursor, refused=refused, before_refusals=progress.needs_log_after)


def after_too_many_refusals(progress: Progress, attempt: Attempt, now: datetime) -> Progress:
    """Return the whole run of refused events to the backlog, to be sent in order when the receiver works again."""
    rewound = replace(progress, cursor=progress.needs_log_after, refused=(), before_refusals=None)
    return after_failure(rewound, replace(attempt, error=f"{attempt.error} for {FAILING_AFTER} events in a row"), now)


def after_edit(progress: Progress) -> Progress:
    """Give a new address, format or header a try at once, whatever the receiver made of the old one."""
    return replace(without_failures(progress), gone=False)


def after_gone(progress: Progress, attempt: Attempt, now: datetime) -> Progress:
    return replace(with_error(due_now(progress), attempt.error, now), gone=True)


def after_skip(progress: Progress, cursor: str | None, count: int) -> Progress:
    return replace(_with_clean_record(progress), cursor=cursor, skipped=progress.skipped + count)


def with_error(progress: Progress, error: str | None, now: datetime) -> Progress:
    return replace(progress, last_error=error, last_error_at=now)


def _with_clean_record(progress: Progress) -> Progress:
    """Forget the receiver's failures and refusals."""
    return replace(without_failures(progress), refused=(), before_refusals=None)


def without_failures(progress: Progress) -> Progress:
    return replace(due_now(progress), failures=0)


def due_now(progress: Progress) -> Progress:
    return replace(progress, retry_at=None, retry_after=None)


def due_when_allowed(progress: Progress) -> Progress:
    """Drop our own back-off. A wait that the receiver asked for still holds."""
    return replace(progress, retry_at=progress.retry_after)
