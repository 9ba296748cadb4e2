"""Chooses the lane, and so the queue, that a job is sent to."""

from feedweir.model.jobs import POLL, Job, Lane
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.seams import JobKind


def is_known_kind(ctx: Context, kind: str) -> bool:
    """Whether this release can run such a job. During a deploy, a newer worker may write kinds that it cannot."""
    return kind == POLL or kind in ctx.registry.of(JobKind)


def lane_of(ctx: Context, job: Job) -> Lane:
    if job.kind != POLL:
        return ctx.registry.of(JobKind)[job.kind].lane
    if job.pages:
        return Lane.PAGES
    if job.large or job.attempts:  # A poll that may have killed a worker runs alone.
        return Lane.LARGE
    return Lane.SLOW if job.slow else Lane.POLL


def mark_for_lane(lane: Lane, job: Job) -> Job:
    """Set the flag on a poll job that makes `lane_of` choose that lane."""
    return replace(
        job,
        slow=job.slow or lane is Lane.SLOW,
        large=job.large or lane is Lane.LARGE,
        pages=job.pages or lane is Lane.PAGES,
    )
