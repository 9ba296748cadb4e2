"""Commands that add, edit, pause and remove feeds."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import click

from feedweir import url_tokens, urls
from feedweir.cli import options
from feedweir.cli.discovery import RSSHUB_WARNING, accepts_offer, note_if_slow, warn_of_rsshub
from feedweir.cli.output import aside, note
from feedweir.cli.session import Session, command
from feedweir.errors import Cause, InvalidInput, NotFound, PublisherError, ScraperMisfit
from feedweir.model.time import format_duration, parse_duration

if TYPE_CHECKING:
    from feedweir.client.results import Feed

T = TypeVar("T")


@command(more_options=options.feed_settings)
@click.argument("url")
@click.option("--no-check", is_flag=True, help="Subscribe without fetching the address first.")
@options.labels
@options.login
def add(
    session: Session, url: str, no_check: bool, tags: Sequence[str], tenant_id: str | None, **settings: Any
) -> None:
    """Subscribe to the feed at URL, or to the feed of the site at URL.

    The address is checked, and a first poll is queued. Adding it again gives the same feed, unchanged.
    """
    from feedweir.discovery.results import NoFeed
    from feedweir.model.scrapers import SHORTHANDS

    login = options.take_login(settings)
    wanted = options.given(settings)
    warned = not no_check and warn_of_rsshub(session.writer, url, login, wanted)
    subscribe = partial(session.writer.feeds.subscribe, tags=tags, tenant_id=tenant_id, login=login, check=not no_check)
    try:
        try:
            with note_if_slow():
                added = subscribe(url, settings=wanted)
        except NoFeed as problem:
            if not (problem.offer and accepts_offer(session, problem.offer)):
                raise
            added = subscribe(problem.offer.url, settings={**wanted, "scraper": SHORTHANDS["auto"]})
    except PublisherError as problem:
        _report_failed_check(session, url, problem)
        return
    feed = added.feed
    if added.found and (best := added.found.best):
        others = sum(each.valid for each in added.found.candidates) - 1
        note(f"Found {best.url}" + (f', and {others} more that "feedweir discover" lists.' if others else ""))
    if not warned and session.client.discovery.is_on_public_rsshub(feed.url):
        note(RSSHUB_WARNING)
    print_feed(session, feed)
    _warn_of_surprises(feed)
    if "website" in (feed.type, feed.settings.get("type")) and "scraper" not in feed.settings:
        note("The page is watched as a whole. For an entry from each article that it lists, give it --scraper auto.")
    if not added.created:
        _note_already_subscribed(feed, tags, wanted, has_login=bool(login))
    warn_if_idle(session)


@command(more_options=options.feed_settings)
@click.argument("names", metavar="[FEED]...", nargs=-1)
@click.option(
    "--tag", "tags", metavar="TAG", multiple=True, help="Replace the named feeds' tags. With no FEED, select by it."
)
@options.other_filters
@options.everything
@click.option("--url", help="Move the feed to this address. The old one still names the feed.")
@click.option("--add-tag", "add_tags", metavar="TAG", multiple=True, help="Add this tag. Repeatable.")
@click.option("--remove-tag", "remove_tags", metavar="TAG", multiple=True, help="Remove this tag. Repeatable.")
@click.option("--unset", metavar="SETTING", multiple=True, help="Use the store's value of this setting. Repeatable.")
@options.login
@click.option("--no-credentials", is_flag=True, help="Remove the feeds' credentials.")
@click.option("--no-check", is_flag=True, help="Save a scraper without trying it first.")
def edit(
    session: Session,
    names: Sequence[str],
    tags: Sequence[str],
    unset: Sequence[str],
    no_credentials: bool,
    no_check: bool,
    **given: Any,
) -> None:
    """Change feeds' settings, tags, credentials or address."""
    selection = {name: given.pop(name) for name in ("everything", "health", "host", "tenant_id")}
    if not names and len(tags) > 1:
        raise click.UsageError("One --tag selects feeds; --add-tag gives them more.")
    login = options.take_login(given, or_empty=no_credentials)
    changes = {name: value for name, value in given.items() if value not in (None, ())}
    changes |= {name.replace("-", "_"): None for name in unset}
    changes |= options.given({"login": login, "tags": tags if names and tags else None})
    if not changes:
        raise click.UsageError("Give something to change.")
    chosen = options.selected(session, names, tag=tags[0] if tags and not names else None, **selection)
    if "url" in changes and len(chosen) > 1:
        raise click.UsageError("--url is for one feed.")
    for feed in for_each_feed(session, chosen, partial(session.writer.feeds.edit, check=not no_check, **changes)):
        print_feed(session, feed)
        _warn_of_surprises(feed)


@command()
@options.selection
def pause(session: Session, **selection: Any) -> None:
    """Stop polling feeds until they are resumed."""
    for feed in for_each_feed(session, options.selected(session, **selection), session.writer.feeds.pause):
        print_feed(session, feed)


@command()
@options.selection
def resume(session: Session, **selection: Any) -> None:
    """Poll paused feeds again, starting now."""
    for feed in for_each_feed(session, options.selected(session, **selection), session.writer.feeds.resume):
        print_feed(session, feed)


@command()
@options.selection
@click.option("--purge", is_flag=True, help="Delete the feeds' entries and payloads too.")
@options.yes
def remove(session: Session, purge: bool, yes: bool, **selection: Any) -> None:
    """Unsubscribe from feeds.

    Their entries and payloads stay until they expire, unless you purge them, now or later by the feed's full id. Adding
    the address again makes a new feed.
    """
    names, feeds = options.selected(session, **selection), session.writer.feeds
    if names:
        what = f"Remove {url_tokens.mask_text(names[0]) if len(names) == 1 else f'{len(names)} feeds'}"
        options.confirm(f"{what} and delete the entries and payloads?" if purge else f"{what}?", yes)
    for feed in for_each_feed(session, names, lambda name: feeds.remove(name, purge=purge)):
        session.out.line(feed, feed.id, "purged" if purge else "removed", *_title_and_url(feed))


def for_each_feed(session: Session, names: Sequence[str], act: Callable[[str], T], **failure: object) -> Iterator[T]:
    """Yield the result of `act` for each feed. A failure for one feed is reported, and does not stop the others."""
    from feedweir.tenants.values import QuotaExceeded

    for name in names:
        try:
            yield act(session.feed(name))
        except (NotFound, InvalidInput, PublisherError) as problem:
            is_about_all = isinstance(problem, InvalidInput) and problem.field != "feed"
            # The next feed's tenant may have room, and its page may fit the scraper.
            if is_about_all and not isinstance(problem, QuotaExceeded | ScraperMisfit):
                raise
            session.fail(str(problem), feed=None, **failure)


def print_feed(session: Session, feed: "Feed") -> None:
    session.out.line(feed, feed.id, feed.health, *_title_and_url(feed))


def _title_and_url(feed: "Feed") -> list[str | None]:
    """Return the feed's title and address with tokens masked, since the line may end up in a script's log."""
    mask = url_tokens.Mask([feed.url])
    return [feed.title and mask.hide(feed.title), mask.message(feed.url)]


def _report_failed_check(session: Session, url: str, problem: PublisherError) -> None:
    import msgspec

    from feedweir.discovery.results import NoFeed

    result: dict[str, object] = {"url": urls.split_login(url)[0]}
    if isinstance(problem, NoFeed) and problem.offer:
        result["offer"] = msgspec.to_builtins(problem.offer.masked())
    advice = "" if problem.cause is Cause.BLOCKED else "; --no-check subscribes anyway"
    session.fail(f"{problem}. Nothing was added{advice}.", **result)


def _note_already_subscribed(feed: "Feed", tags: Sequence[str], wanted: Mapping[str, str], *, has_login: bool) -> None:
    from feedweir.settings import mask_setting

    note(f"Already subscribed as {feed.url}.")
    new_tags = [word for tag in tags if tag not in feed.tags for word in ("--add-tag", tag)]
    if new_tags:
        note(f"The tags were not applied. To add them: {shlex.join(['feedweir', 'edit', feed.id[:8], *new_tags])}")
    has_settings = all(mask_setting(name, text.strip()) == feed.settings.get(name) for name, text in wanted.items())
    if not has_settings or (has_login and not feed.credentials):
        note(f'Its settings and login stay as they were; "feedweir edit {feed.id[:8]}" changes them.')


def _warn_of_surprises(feed: "Feed") -> None:
    least, most = feed.schedule.min_interval_sec, feed.schedule.max_interval_sec
    if "interval" in feed.settings and not least <= parse_duration(feed.settings["interval"]) <= most:
        note(f"--min-interval and --max-interval keep it between {format_duration(least)} and {format_duration(most)}.")
    if any("withheld" in kind for kind in feed.credentials):
        note("Its credentials were given for another server. Give them again if this one should have them.")


def warn_if_idle(session: Session) -> None:
    if session.client.is_polling():
        return
    if session.is_on_stack:
        aside("Nothing is polling this stack: its schedule has not ticked in five minutes.")
    else:
        aside('Nothing is polling this store: start "feedweir run".')
