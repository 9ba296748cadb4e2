"""Turning a stored feed into what users see: a `Feed` with its secrets masked."""

from dataclasses import asdict
from datetime import datetime

from feedweir import url_tokens, urls
from feedweir.client.feed_order import last_new_entry
from feedweir.client.results import CacheValidators, Feed, FeedSchedule, FeedStats
from feedweir.discovery.revival_state import Revival, Suggestion, Swap
from feedweir.model.documents import Links
from feedweir.model.feeds import Profile, unpack_recent_polls
from feedweir.model.values import replace
from feedweir.poll.feed_state import retry_after_ends
from feedweir.ports import Context
from feedweir.scheduling.decide import mean_gap
from feedweir.scheduling.health import is_stale, paused_by
from feedweir.scheduling.pattern import weekly_pattern
from feedweir.settings import FEED, mask_setting
from feedweir.store.feeds import StoredFeed
from feedweir.store.token_masks import mask_of
from feedweir.websub import poll_rule


def feed_view(ctx: Context, feed: StoredFeed, held_until: datetime | None = None) -> Feed:
    """Show a feed. A caller that has looked up its host's pause gives that as `held_until`."""
    profile, channel, state = feed.profile, feed.profile.channel, feed.state
    settings, pattern = ctx.for_feed(profile).settings, weekly_pattern(state.memory)
    mask, now = mask_of(profile), ctx.clock.now()
    push = poll_rule.push_report(feed, now)
    held_until = held_until or retry_after_ends(state)
    return Feed(
        id=feed.id,
        url=profile.url,
        former_urls=tuple(map(mask.message, profile.former_urls)),
        type=channel.type if settings.source == FEED else settings.source,
        title=channel.title,
        description=channel.description,
        site_url=channel.site_url,
        image_url=channel.image_url,
        authors=channel.authors,
        categories=channel.categories,
        language=channel.language,
        tags=profile.tags,
        tenant_id=profile.tenant_id,
        added_at=profile.added_at,
        health=feed.health,
        paused_by=paused_by(state),
        stale=is_stale(state, settings, now),
        settings={name: mask_setting(name, text) for name, text in profile.settings.items()},
        credentials=_credentials(profile),
        validators=CacheValidators(etag=state.etag, last_modified=state.modified),
        schedule=FeedSchedule(
            policy=settings.policy,
            next_poll_at=feed.job.due_at,
            interval_sec=state.interval,
            min_interval_sec=round(settings.min_interval),
            max_interval_sec=round(settings.max_interval),
            last_decision_at=state.fetched,
            reason=state.reason and mask.message(state.reason),
            retry_after_sec=state.retry_after,
            held_until=held_until if held_until and held_until > now else None,
        ),
        publisher_hints=channel.hints,
        links=_links(profile, mask),
        push=push and replace(push, **url_tokens.map_strings({"hub": push.hub, "detail": push.detail}, mask.message)),
        stats=FeedStats(
            last_fetch_at=state.fetched,
            last_success_at=state.succeeded,
            last_new_entry_at=last_new_entry(state),
            last_http_status=state.status,
            last_error=state.error and mask.message(state.error),
            last_error_cause=state.cause,
            last_error_polls=state.repeats + 1 if state.error else 0,
            last_warning=state.warning and mask.message(state.warning),
            truncated=state.truncated,
            consecutive_failures=state.failures,
            ewma_interarrival_sec=mean_gap(state.memory),
            new_entries_last_fetch=state.new,
            skipped_entries=state.skipped,
            filtered_entries=state.filtered,
            possible_gaps=state.gaps,
            latest_published=state.latest,
        ),
        recent_polls=unpack_recent_polls(state.recent),
        weekly_pattern=pattern and tuple(tuple([round(rate, 3) for rate in day]) for day in pattern),
    )


def revival_view(revival: Revival, profile: Profile) -> Revival:
    """Mask a revival. A suggested address must still work in `edit --url`, so only the feed's tokens are hidden."""
    mask = mask_of(profile)
    swaps = (Swap(it.at, *map(mask.message, (it.old_url, it.new_url, it.reason))) for it in revival.swaps)
    suggestions = (Suggestion(**url_tokens.map_strings(asdict(it), mask.hide)) for it in revival.suggestions)
    return replace(revival, swaps=tuple(swaps), suggestions=tuple(suggestions))


def _links(profile: Profile, mask: url_tokens.Mask) -> Links:
    """Mask the feed's links. Its owner may see its other addresses, but not a former address's token or the hub's."""
    links = profile.links
    if profile.former_urls:
        links = Links(**url_tokens.map_strings(asdict(links), url_tokens.Mask(profile.former_urls).hide))
    return replace(links, hub=mask.message(links.hub)) if links.hub else links


def _credentials(profile: Profile) -> tuple[str, ...]:
    if not (given := profile.credentials):
        return ()
    withheld = "" if urls.may_send_secrets(given.origin, profile.url) else f" (withheld: given for {given.origin})"
    return tuple(kind + withheld for kind in given.kinds)
