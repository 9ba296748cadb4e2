"""Commands about how the pipeline is doing."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import click

from feedweir.cli.options import Count
from feedweir.cli.output import cell, note
from feedweir.cli.session import Session, command, group
from feedweir.model.time import HOUR, format_duration, parse_duration

if TYPE_CHECKING:
    from feedweir.client.overview import Overview, TopHost
    from feedweir.client.results import Objective, Status

_BARS = "▁▂▃▄▅▆▇█"
_TOP = 5
_MAX_CELL = 100  # A chart has up to 96 bars.

_lane = click.option(
    "--lane", metavar="LANE", help="Select one queue: poll, slow, large, pages, media, chores or webhooks."
)


def hours(text: str) -> int:
    """Read a number of hours, or a span as `status` prints it, such as `24h`."""
    return math.ceil(parse_duration(text) / HOUR) if text.strip()[-1:].isalpha() else int(text)


@command()
@click.option("--hours", type=hours, default="24", show_default=True, help="Cover this many past hours, up to 720.")
def status(session: Session, hours: int) -> None:
    """Show whether the pipeline is keeping up. It exits 1 when something needs a person."""
    overview, found = session.client.overview(hours), session.client.status()
    if missing := session.missing_store:
        from feedweir.client.results import ProblemDetail
        from feedweir.model.values import replace

        found = replace(found, location="none", problems=(missing,), problem_details=(ProblemDetail("store", missing),))
    session.failed = bool(found.problems)
    if session.out.as_json:
        import msgspec

        session.out.json({**msgspec.to_builtins(found), "overview": overview})
        return
    session.out.record(found, _status_facts(found))
    _print_section(f"Last {hours}h", _activity(overview))
    _print_section("Objectives", [_verdict(objective) for objective in found.objectives])
    part = " (from a sample)" if overview.sampled else ""
    feeds = [(f"{feed.new_entries:,} new", feed.id[:8], feed.title or feed.url) for feed in overview.top_feeds]
    errors = [(_plural(each.feeds, "feed"), each.cause, each.url, each.error) for each in overview.top_errors]
    _print_section(f"Top feeds{part}", feeds[:_TOP])
    _print_section(f"Top errors{part}", errors[:_TOP])
    _print_section(f"Top hosts{part}", [(host.host, _troubles(host)) for host in overview.top_hosts[:_TOP]])
    heading = "Needs a person" if found.problems else "Nothing needs a person."
    click.secho(f"\n{heading}", fg="red" if found.problems else "green", bold=True)
    for advice, alike in groupby(found.problem_details, lambda problem: problem.advice):
        for problem in alike:
            click.echo(f"  {cell(problem.text)}")
        if advice:
            click.secho(f"    {advice}", dim=True)


@group
def dead_letters() -> None:
    """List or resend the queue messages that failed five times."""


@command("list", dead_letters)
@_lane
@click.option("--limit", type=Count(1), default=100, show_default=True, help="List at most this many.")
def list_dead_letters(session: Session, lane: str | None, limit: int) -> None:
    """List the messages that failed five times. The key of a poll is its feed's id."""
    letters = session.client.dead_letters.list(lane, limit=limit)
    session.out.table(
        letters, ["Key", "Kind", "Lane"], lambda it: [it.key or it.body[:200], it.kind, it.lane], "No dead letters."
    )
    if len(letters) == limit:
        note("There may be more; --limit shows them.")


@command("redrive", dead_letters)
@_lane
def redrive(session: Session, lane: str | None) -> None:
    """Send dead letters to their queues again. Do this once their cause is fixed."""
    done = session.writer.dead_letters.redrive(lane)
    session.out.line(done, f"{done.redriven:,} sent again")


def _status_facts(found: "Status") -> dict[str, object]:
    busy = {f"Queue {lane}": _counts(depth) for lane, depth in found.queues.items() if any(depth.values())}
    return {
        "Using": found.location,
        "Polling": "yes" if found.polling else "no",
        "Last dispatch": found.last_dispatch_at or "never",
        "Last run --once": found.last_run_at,
        "Feeds": _counts(found.feeds) or 'none yet; "feedweir add URL" adds one',
        "Paused webhooks": found.paused_webhooks or None,
        **(busy or {"Queues": "empty"}),
    }


def _activity(overview: "Overview") -> list[tuple[str, str]]:
    totals, points = overview.totals, overview.points
    delay = totals.detection_delay_sec
    polls = {"with news" if outcome == "new_entries" else outcome: count for outcome, count in totals.polls.items()}
    rows = [
        ("Polls", _counts(polls) or "none"),
        ("", _chart([sum(point.polls.values()) for point in points])),
        ("New entries", f"{totals.new_entries:,}"),
        ("", _chart([point.new_entries for point in points])),
        ("Detection delay", "" if delay is None else f"{format_duration(delay)} on average"),
        ("Saved by 304s", _size(totals.bytes_saved)),
    ]
    return [row for row in rows if row[1]]


def _verdict(objective: "Objective") -> tuple[str, ...]:
    if objective.value is None:
        return objective.name, "no data", "", objective.description
    if not objective.met:
        word = "MISSED"
    elif objective.value < objective.target:
        word = "too few to judge"
    else:
        word = "met"
    share = int(objective.value * 1000 + 1e-9) / 1000  # It is rounded down, so that a miss never reads as its target.
    return objective.name, word, f"{share:.1%}", objective.description


def _troubles(host: "TopHost") -> list[str]:
    troubles = {
        _plural(host.failing_feeds, "failing feed"): host.failing_feeds,
        f"{format_duration(host.backlog_sec)} behind": host.backlog_sec,
        f"paused until {cell(host.paused_until)}": host.paused_until,
    }
    return [trouble for trouble, holds in troubles.items() if holds]


def _print_section(heading: str, rows: Sequence[Sequence[object]]) -> None:
    if not rows:
        return
    texts = [[_clipped(cell(value)) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    click.secho(f"\n{heading}", bold=True)
    for row in texts:
        padded = (text.ljust(width) for text, width in zip(row, widths, strict=True) if width)
        click.echo("  " + "  ".join(padded).rstrip())


def _clipped(text: str) -> str:
    return text if len(text) <= _MAX_CELL else text[: _MAX_CELL - 1] + "…"


def _chart(values: Sequence[int]) -> str:
    """Draw a bar for each value. Only zero gets the lowest bar."""
    most = max(values)
    return "".join(_BARS[math.ceil(value * (len(_BARS) - 1) / most)] for value in values) if most else ""


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count)


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _size(count: int) -> str:
    units = {"GB": 10**9, "MB": 10**6, "KB": 10**3}
    sizes = (f"{count / size:,.1f} {unit}" for unit, size in units.items() if count >= size)
    return next(sizes, _plural(count, "byte"))
