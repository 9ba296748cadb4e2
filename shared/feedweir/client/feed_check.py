"""Trying an address as a poll would, before a feed is added or changed. Nothing is stored."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from shlex import quote

from feedweir.discovery.results import ListedArticle, ListOffer
from feedweir.errors import Cause, PublisherError, ScraperMisfit
from feedweir.feeds import logins
from feedweir.feeds.feed_input import FeedEdits, checked_address, merged_settings
from feedweir.fetching.policy import INTERACTIVE, HostBusy, busy_error
from feedweir.model.feeds import Profile
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.store import secrets


@contextmanager
def trying_address(ctx: Context, profile: Profile, stored: Profile | None = None) -> Iterator[None]:
    """If the block fails, discard the secrets that `stored` does not use. A busy host becomes a `PublisherError`."""
    try:
        yield
    except BaseException as problem:
        secrets.discard_unused(ctx.secrets, profile, stored)
        if isinstance(problem, HostBusy):
            raise busy_error(profile.url, problem) from None
        raise


def check_source(ctx: Context, profile: Profile, within: float | None, stored: Profile | None = None) -> Profile:
    """Have the source try the address, and return the profile with the address that is to be followed."""
    with trying_address(ctx, profile, stored):
        ctx = ctx.for_feed(profile)
        timeout = min(ctx.settings.poll_timeout, within or math.inf)
        ctx = replace(ctx, settings=replace(ctx.settings, poll_timeout=timeout))
        policy = replace(INTERACTIVE, burst=10, max_wait=within / 4 if within else INTERACTIVE.max_wait)
        try:
            checked = ctx.source.source.load().check(ctx, profile, policy)
        except PublisherError as problem:
            raise PublisherError(problem.cause, f"{profile.url}: {problem}") from None
    return replace(checked, checked_at=ctx.clock.now())


def check_edits(ctx: Context, stored: Profile, edits: FeedEdits, within: float | None) -> None:
    """Try a feed's scraper as `add` does, if the edits give it one or move it to another address."""
    settings = merged_settings(ctx, stored.settings, edits.settings)
    url, login = checked_address(ctx, edits) if edits.url is not None else (stored.url, edits.login)
    is_affected = url != stored.url or "scraper" in edits.settings
    if not (is_affected and ctx.settings.given(settings).scraper) or stored.push_only:
        return
    if edits.settings.get("proxy") is not None:
        settings = secrets.seal_proxy(ctx.secrets, settings)
    credentials = logins.store_login(ctx.secrets, login, url) if login else stored.credentials
    edited = replace(stored, url=url, settings=settings, credentials=credentials)
    try:
        check_source(ctx, edited, within, stored)
    except ScraperMisfit as misfit:
        raise ScraperMisfit(misfit.problem, "saves") from None
    secrets.discard_unused(ctx.secrets, edited, stored)  # The edit stores its own.


def find_articles(ctx: Context, profile: Profile, until: float) -> ListOffer:
    """Return what an automatic list would find at the profile's address, which may be nothing."""
    from feedweir.discovery.candidates import DeadlineFetcher, OutOfTime
    from feedweir.sources.website.trial import Trial

    ctx = ctx.for_feed(profile)
    try:
        response = DeadlineFetcher(ctx, INTERACTIVE, profile.credentials, until).fetch_page(profile.url)
        links = Trial(ctx, profile, INTERACTIVE).find_articles(response)
    except OutOfTime:
        raise PublisherError(Cause.TIMEOUT, f"{profile.url}: the site is too slow or too busy just now") from None
    except PublisherError as problem:
        raise PublisherError(problem.cause, f"{profile.url}: {problem}") from None
    articles = tuple(ListedArticle(link.url, link.title, link.published) for link in links)
    tenant = f" --tenant {quote(profile.tenant_id)}" if profile.tenant_id else ""
    return ListOffer(profile.url, articles, f"feedweir add {quote(profile.url)} --scraper auto{tenant}")
