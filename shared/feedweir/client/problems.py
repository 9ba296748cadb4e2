"""The feeds, webhooks and jobs that need a person, as `status` names them."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from feedweir.client import run_records
from feedweir.client.results import Host, ProblemDetail
from feedweir.client.webhook_views import paused_reason
from feedweir.delivery.webhooks import set_aside, storage
from feedweir.delivery.webhooks.storage import StoredWebhook
from feedweir.errors import Cause
from feedweir.frontier import given_up
from feedweir.jobs import followers
from feedweir.model.feeds import Health
from feedweir.model.time import format_duration
from feedweir.ports import Context
from feedweir.seams import FollowerKind, JobKind
from feedweir.store import dispatcher_state, jobs
from feedweir.store.feeds import StoredFeed, sample_feeds, sample_given_up
from feedweir.store.token_masks import mask_of

_MAX_DEGRADED, _MAX_GIVEN_UP = 400, 200  # At most this many feeds are read.
_MAX_NAMED = 10
_FAILURES_TO_REPORT = 3
_LEAVE_PAUSED = "Give it another address, resume it or remove it. Pausing it by hand accepts that it stays paused."


def of_feeds(ctx: Context, counts: Mapping[Health, int]) -> Iterator[ProblemDetail]:
    if unhealthy := counts[Health.UNHEALTHY]:
        yield ProblemDetail("unhealthy_feeds", f"unhealthy feeds: {unhealthy}", "Mend, pause or remove them.")
    if counts[Health.PAUSED]:
        stopped = sample_given_up(ctx.table, _MAX_GIVEN_UP)
        yield from _named("feed_given_up", stopped, _describe_pause, "that are no longer polled", _LEAVE_PAUSED)
    if counts[Health.DEGRADED]:
        # A feed whose scraper no longer fits never becomes unhealthy, and waiting does not mend it.
        degraded = sample_feeds(ctx.table, _MAX_DEGRADED, Health.DEGRADED)
        broken = [feed for feed in degraded if feed.state.cause is Cause.SELECTOR]
        yield from _named("scraper", broken, _describe_scraper, "whose scrapers need mending")
    for feed_id, text in given_up.problems(ctx):
        yield ProblemDetail("pages", text, subject=feed_id)


def of_host(host: Host) -> ProblemDetail:
    text = (
        f"{host.domain} cannot carry its feeds at {host.current_rps:g} requests a second, {host.concurrency} at once: "
        f"it is {format_duration(host.backlog_sec)} behind, and the likeliest to have changed go first"
    )
    return ProblemDetail("crowded_host", text, subject=host.domain)


def of_readers(ctx: Context) -> Iterator[ProblemDetail]:
    """Name the readers of the event log that are stuck: webhooks, other followers, and the command of `run --exec`."""
    for webhook in storage.list_all(ctx.table):
        for trouble, advice in _troubles_of(ctx, webhook):
            yield ProblemDetail("webhook", f"{webhook.name} {trouble}", advice, webhook.id)
    for text in followers.problems(ctx):
        yield ProblemDetail("job", text)
    failure = run_records.read_command_failure(ctx.table)
    # After that, nobody runs the command any more.
    if failure and ctx.clock.now() - failure.at <= run_records.LONGEST_GAP:
        advice = "Later events wait until it exits 0 for that one."
        yield ProblemDetail("command", f'"run --exec" is stuck: {failure.error}', advice)


def of_chores(ctx: Context) -> Iterator[ProblemDetail]:
    """Name the store's own recurring jobs that keep failing. Each retry is on time, so none of them is ever late."""
    if any(progress.failing for progress in dispatcher_state.read_all(ctx.table)):
        yield ProblemDetail("job", "the dispatcher's last tick failed; its log says why")
    for kind in ctx.registry.of(JobKind).values():
        if kind.recurring and kind.recurring.key and not isinstance(kind, FollowerKind):
            job = jobs.read(ctx.table, kind.name, kind.recurring.key)
            if job and job.due_at and job.attempts >= _FAILURES_TO_REPORT:
                text = f"the {kind.name} job has failed {job.attempts} times in a row; the workers' log says why"
                yield ProblemDetail("job", text)


def _troubles_of(ctx: Context, webhook: StoredWebhook) -> Iterator[tuple[str, str]]:
    """Say what is wrong with a webhook, and what to do. That a user has paused it is not a problem."""
    progress = webhook.progress
    if progress.gone and not webhook.paused_by_hand:
        yield f"is paused: {paused_reason(webhook)}", "Resume it once its receiver is back, or remove it."
    if progress.failures and not webhook.paused:
        yield f"is failing: {progress.last_error}", "Mend its receiver, or pause it. Its events wait meanwhile."
    if refused := set_aside.count(ctx.table, webhook.id):
        count = f"{refused}{'+' if refused == set_aside.MAX_COUNTED else ''}"
        yield f"has events set aside: {count}", "Its receiver refused them. Retry them once it is mended, or skip them."


def _named(
    kind: str, feeds: Sequence[StoredFeed], describe: Callable[[StoredFeed], str], rest: str, advice: str | None = None
) -> Iterator[ProblemDetail]:
    """Name the first few feeds, and count the rest."""
    for feed in feeds[:_MAX_NAMED]:
        yield ProblemDetail(kind, mask_of(feed.profile).message(describe(feed)), advice, feed.id)
    if len(feeds) > _MAX_NAMED:
        yield ProblemDetail(kind, f"further feeds {rest}: at least {len(feeds) - _MAX_NAMED}", advice)


def _describe_pause(feed: StoredFeed) -> str:
    return f"feed {feed.id[:8]} is no longer polled: {feed.profile.url}: {feed.state.reason}"


def _describe_scraper(feed: StoredFeed) -> str:
    return f"the scraper of feed {feed.id[:8]} needs mending: {feed.profile.url}: {feed.state.error}"
