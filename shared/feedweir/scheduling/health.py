"""Tracks a feed's health, and decides how long to back off from a failing one."""

from datetime import datetime
from typing import NamedTuple

from feedweir.model.feeds import Health, PausedBy, State
from feedweir.model.time import DAY, HOUR, MINUTE, format_duration
from feedweir.model.values import replace
from feedweir.settings import Settings

_UNHEALTHY_AFTER, _MISSING_AFTER = 10, 3  # Failures in a row, and 404s in a row.
_GRACE_PERIOD = 12 * HOUR  # A deploy or a bad night can fail any number of polls.
_FIRST_CRASH_BACKOFF = 15 * MINUTE
_LONGEST_BACKOFF = 6 * HOUR
_STEADY = 5  # This many results of one kind in a row end a spell of flapping.
_ALERTED_RELAPSES = 2


class Wait(NamedTuple):
    seconds: int
    reason: str


def after_success(state: State) -> State:
    """Make the feed healthy at once, but keep `strain` for a while so that flapping does not reset the backoff."""
    marks = (state.failures, state.failing_since, state.missing, state.sick, state.strain, state.relapses, state.calm)
    if state.health is Health.HEALTHY and state.told is None and not any(marks):
        return state
    state = replace(state, failures=0, failing_since=None, missing=0, sick=0, calm=state.calm + 1)
    if not state.strain or state.calm >= _STEADY:
        state = replace(state, strain=0, relapses=0, calm=0)
    return _with_health(state, Health.HEALTHY)


def after_failure(state: State, status: int | None, settings: Settings, now: datetime) -> State:
    given_up = state.health is Health.UNHEALTHY and state.failures >= _MISSING_AFTER  # Crashes alone do not count.
    state = replace(_count_failure(state, now), missing=state.missing + 1 if status == 404 else 0)
    if status == 410 and state.health is not Health.PAUSED:
        return paused(state, "the publisher says that the feed is gone (HTTP 410)", PausedBy.GONE)
    if settings.disable_after and state.failures >= settings.disable_after and state.health is not Health.PAUSED:
        return paused(state, f"{state.failures} failures in a row (disable_after)", PausedBy.DISABLE_AFTER)
    often = state.failures >= _UNHEALTHY_AFTER or state.missing >= _MISSING_AFTER
    if given_up or (often and _failing_for(state, now) >= _GRACE_PERIOD):
        return _with_health(replace(state, sick=state.sick + 1), Health.UNHEALTHY)
    return _with_health(state, Health.DEGRADED)


def after_mismatch(state: State, now: datetime) -> State:
    """Record that a selector found nothing. The site answers and articles may still come, so it is only degraded."""
    return _with_health(replace(_count_failure(state, now), missing=0, sick=0), Health.DEGRADED)


def after_crashes(state: State) -> State:
    return replace(state, health=Health.UNHEALTHY, told=None, sick=state.sick + 1)


def crash_backoff(times: int) -> int:
    """Return the seconds to wait after being blamed for crashes so many times in a row. Once may be by chance."""
    return min(_FIRST_CRASH_BACKOFF << 2 * min(times - 1, 10), DAY)


def paused(state: State, reason: str, by: PausedBy = PausedBy.PERSON) -> State:
    return replace(state, health=Health.PAUSED, told=None, reason=reason, paused_by=by)


def paused_by(state: State) -> PausedBy | None:
    if state.health is not Health.PAUSED:
        return None
    return state.paused_by or _paused_by_in_old_reason(state.reason or "")


def _paused_by_in_old_reason(reason: str) -> PausedBy:
    """Read a pause that an earlier release stored. It has only a reason, in that release's words."""
    if reason == "the publisher says that the feed is gone (HTTP 410)":
        return PausedBy.GONE
    return PausedBy.DISABLE_AFTER if reason.endswith("failures in a row (disable_after)") else PausedBy.PERSON


def is_given_up(state: State) -> bool:
    """Whether a poll paused the feed, and nobody has resumed it or paused it by hand since."""
    return paused_by(state) in (PausedBy.GONE, PausedBy.DISABLE_AFTER)


def resumed(state: State, *, needs_proof: bool = False) -> State:
    """Resume the feed with the health that its last poll showed.

    If it has had none and `needs_proof`, the event waits for the first. Its failures are no longer counted, or
    `disable_after` would pause it again at the next one.
    """
    health = Health.DEGRADED if state.error else Health.HEALTHY
    told = Health.PAUSED if needs_proof and not (state.error or state.succeeded) else None
    return replace(without_failures(state), health=health, told=told, reason="resumed", paused_by=None)


def without_failures(state: State) -> State:
    return replace(state, failures=0, failing_since=None, missing=0, sick=0, strain=0, relapses=0, calm=0)


def backoff(state: State, settings: Settings, failed_at: datetime) -> Wait:
    """Return the wait after a failed poll."""
    failing_for, retry_after = _failing_for(state, failed_at), state.retry_after
    if state.health is Health.UNHEALTHY:
        # It is never tried less often, as a site that comes back after weeks may replace all its items within days.
        seconds, reason = DAY, "unhealthy, so tried daily"
    else:
        first, latest = (_doubled(settings.min_interval, state.strain - n) for n in (state.failures, 1))
        # On schedule the first two are equal. Failures that came sooner, as by hand, say less about the outage.
        seconds = round(min(latest, first + failing_for, _LONGEST_BACKOFF, settings.max_interval))
        flapping = f", {state.strain} lately" if state.strain > state.failures else ""
        reason = f"backing off after failures: {state.failures} in a row{flapping}"
    seconds = max(seconds, round(settings.min_interval))
    if retry_after and retry_after >= seconds:
        # A second is added, because the clock is read to the second and this must never fall short.
        return Wait(retry_after + 1, f"the server asked for a pause of {format_duration(retry_after)} (Retry-After)")
    return Wait(seconds, reason)


def is_stale(state: State, settings: Settings, now: datetime) -> bool:
    return state.grew is not None and (now - state.grew).total_seconds() > settings.stale_after


def _count_failure(state: State, now: datetime) -> State:
    relapses = state.relapses + (state.failures == 0)
    state = replace(state, failures=state.failures + 1, failing_since=min(state.failing_since or now, now))
    return replace(state, strain=state.strain + 1, relapses=relapses, calm=0)


def _failing_for(state: State, now: datetime) -> float:
    return max((now - state.failing_since).total_seconds(), 0) if state.failing_since else 0


def _doubled(seconds: float, times: int) -> float:
    return seconds * (1 << min(max(times, 0), 30))


def _with_health(state: State, health: Health) -> State:
    """Set the health. While a feed flaps between healthy and degraded, `told` holds back the event until it settles."""
    if state.health is Health.PAUSED:
        return state
    flapping = state.relapses > _ALERTED_RELAPSES and state.failures < _STEADY
    muted = flapping and Health.UNHEALTHY not in (health, state.announced) and health is not state.announced
    return replace(state, health=health, told=state.announced if muted else None)
