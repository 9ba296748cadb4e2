"""The `show` command, which explains one feed."""

from collections.abc import Iterator, Sequence

import click

from feedweir.cli.output import cell
from feedweir.cli.session import Session, command
from feedweir.errors import NotFound
from feedweir.model.time import format_duration

_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_SHADES = "·░▒▓█"


@command()
@click.argument("name", metavar="FEED")
def show(session: Session, name: str) -> None:
    """Explain one feed: its health, its recent polls, when it publishes, and why it is polled when it is."""
    feed = session.client.feeds.get(name)
    schedule, stats, hints = feed.schedule, feed.stats, feed.publisher_hints
    has_other_errors = stats.consecutive_failures > stats.last_error_polls
    hinted = {
        "ttl": hints.ttl_minutes and f"{hints.ttl_minutes}m",
        "skip hours": hints.skip_hours,
        "skip": hints.skip_days,
    }
    facts = {
        "Title": feed.title,
        "Id": feed.id,
        "Address": feed.url,
        "Formerly": feed.former_urls,
        "Site": feed.site_url,
        "Type": feed.type,
        "Tags": feed.tags,
        "Tenant": feed.tenant_id,
        "Settings": [f"{name}={value}" for name, value in feed.settings.items()],
        "Credentials": feed.credentials,
        "Health": feed.health,
        "Stale": "nothing new for a long time (stale_after)" if feed.stale else None,
        "Error": stats.last_error and f"{stats.last_error} ({stats.last_error_polls} in a row)",
        "Failures": f"{stats.consecutive_failures} in a row" if has_other_errors else None,
        "Warning": stats.last_warning,
        "Last success": stats.last_success_at or "never",
        "Last good payload": _last_good_payload(session, feed.id) if stats.last_error else None,
        "Latest entry": stats.latest_published,
        "Usual gap": stats.ewma_interarrival_sec and format_duration(stats.ewma_interarrival_sec),
        "Skipped": f"{stats.skipped_entries} older items (first_sync_limit)" if stats.skipped_entries else None,
        "Filtered out": f"{stats.filtered_entries} items (keep and drop)" if stats.filtered_entries else None,
        "Possible gaps": f"{stats.possible_gaps}: every item was new" if stats.possible_gaps else None,
        "It asks for": "; ".join(f"{name} {cell(value)}" for name, value in hinted.items() if value),
        "Push": feed.push and ": ".join(filter(None, [feed.push.state, feed.push.detail])),
        "Hub": feed.push and feed.push.hub,
        "Lease ends": feed.push and feed.push.lease_ends_at,
        "Last push": feed.push and feed.push.last_push_at,
        "Policy": schedule.policy,
        "Next poll": schedule.next_poll_at,
        "Interval": schedule.next_poll_at and schedule.interval_sec and format_duration(schedule.interval_sec),
        "Why": schedule.reason,
    }
    polls = [
        f"  {cell(poll.at)}  {poll.http_status or '---'}  {poll.outcome}"
        + (f" ({poll.new_entries})" if poll.new_entries else "")
        for poll in feed.recent_polls
    ]
    revival = session.client.feeds.revival(feed.id)
    successors = [f"  {cell(it.at)}  moved from {cell(it.old_url)}: {it.reason}" for it in revival.swaps]
    if feed.health != "healthy":
        successors += [f'  {cell(it.url)}  "edit --url" takes it, but {it.doubt}' for it in revival.suggestions]
    sections = [
        ["Revival", *successors] if successors else [],
        ["Recent polls", *polls] if polls else [],
        list(_weekly_chart(feed.weekly_pattern)),
    ]
    session.out.record(feed, facts, "\n\n".join("\n".join(lines) for lines in sections if lines))


def _last_good_payload(session: Session, feed_id: str) -> str | None:
    try:
        fetch = session.client.entries.last_good_fetch(feed_id)
    except NotFound:
        return None
    return f'{cell(fetch.fetched_at)}, "feedweir raw {fetch.fetch_id}"'


def _weekly_chart(pattern: Sequence[Sequence[float]] | None) -> Iterator[str]:
    if not pattern or not (busiest := max(map(max, pattern))):
        return
    yield f"When it publishes (UTC), about {sum(map(sum, pattern)):.1f} entries a week"
    yield "       " + "".join(f"{hour:<6}" for hour in range(0, 24, 3)).rstrip()
    for day, hours in zip(_DAYS, pattern, strict=True):
        yield f"  {day}  " + "".join(_SHADES[round(rate / busiest * (len(_SHADES) - 1))] * 2 for rate in hours)
