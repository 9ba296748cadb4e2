"""Pure functions that give a feed its next state, health and poll time, after a poll, an edit or a move."""

from datetime import datetime, timedelta

from feedweir.entries.documents import clip_channel
from feedweir.errors import Cause
from feedweir.fetching import budgets
from feedweir.fetching.policy import LARGE_BODY
from feedweir.fetching.responses import body_hash, safe_validator
from feedweir.jobs import timing
from feedweir.model.documents import Links
from feedweir.model.feeds import Health, Profile, RecentPoll, ShareCursor, State, add_recent_poll
from feedweir.model.hosts import HostRules
from feedweir.model.jobs import Job
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.parsing.links import parse_link_header, resolve
from feedweir.parsing.plain_text import clip
from feedweir.poll.rules import rules_for
from feedweir.poll.source import MAX_MESSAGE_LENGTH, Findings
from feedweir.scheduling import health
from feedweir.scheduling.decide import Decision, PollObservation, decide, timing_checksum
from feedweir.seams import Registry
from feedweir.settings import Settings
from feedweir.store.feeds import StoredFeed
from feedweir.web import wait_headers

_MAX_FORMER_URLS = 10
_SHARE_TAG = 10  # The job has this much of the share key, since every character is billed in the due index too.


def apply_findings(
    feed: StoredFeed,
    started: Job,
    findings: Findings,
    settings: Settings,
    rules: HostRules,
    registry: Registry,
    now: datetime,
) -> StoredFeed:
    """Return the feed as the poll should commit it. `started` is the feed's job as it was when the poll began."""
    if feed.profile.push_only:  # A resume or a refetch woke it, but it has no address to fetch.
        return replace(feed, job=timing.suspend(timing.finish(feed.job, started, None, now)))
    profile, response = _update_profile(feed.profile, findings), findings.response
    large = len(response.body) > LARGE_BODY if response and findings.status == 200 else feed.job.large
    large = large or bool(feed.state.set_aside)  # Retrying quarantined payloads must not put a batch at risk.
    state = _with_outcome(_with_caches(feed.state, findings), findings, now)
    feed = _reschedule_after_poll(
        replace(feed, profile=profile, state=state), started, findings, settings, registry, now
    )
    feed = replace(feed, job=replace(feed.job, host=budgets.host_of(profile.url, rules), large=large))
    feed = _advance_share(feed, findings.share, now)
    if not (findings.move and findings.move.due):
        return feed
    return relocate(feed, findings.move.url, rules, same_server=bool(response and response.redirects))


def relocate(feed: StoredFeed, url: str, rules: HostRules, *, same_server: bool) -> StoredFeed:
    """Return the feed at a new address. Its validators are dropped unless the same server will answer."""
    former = tuple(each for each in dict.fromkeys((*feed.profile.former_urls, feed.profile.url)) if each != url)
    state = feed.state if same_server else replace(feed.state, etag=None, modified=None)
    return replace(
        feed,
        profile=replace(feed.profile, url=url, former_urls=former[-_MAX_FORMER_URLS:]),
        state=replace(state, move=None),
        job=replace(feed.job, host=budgets.host_of(url, rules)),
    )


def set_horizon(feed: StoredFeed) -> StoredFeed:
    """Prepare the feed for an address that may list other items: those older than its latest one are not news."""
    state = feed.state
    horizon = state.horizon or state.latest or state.succeeded
    return without_validators(replace(feed, state=replace(state, horizon=horizon)))


def without_validators(feed: StoredFeed) -> StoredFeed:
    """Make the next poll read the whole document, even if it is as before."""
    return replace(feed, state=replace(feed.state, hash=None, etag=None, modified=None))


def with_share(feed: StoredFeed, cursor: ShareCursor | None) -> StoredFeed:
    """Return the feed with that cursor, and with its job marked for the dispatcher while it shares a request."""
    tag = cursor.key[:_SHARE_TAG] if cursor and cursor.taken else None
    return replace(feed, state=replace(feed.state, share=cursor), job=replace(feed.job, share=tag))


def bring_poll_forward(feed: StoredFeed, now: datetime) -> StoredFeed:
    """Make the feed due as soon as its tenant's quota allows, since a shared request has a body for it."""
    shortest = timedelta(seconds=feed.profile.shortest_interval or 0)
    at = max(now, feed.state.fetched + shortest) if feed.state.fetched else now
    if feed.job.due_at is None or feed.job.due_at <= at:
        return feed
    return replace(feed, job=timing.schedule(feed.job, at, now))


def _advance_share(feed: StoredFeed, reached: ShareCursor | None, now: datetime) -> StoredFeed:
    """Move the cursor to where the poll reached, keeping what another feed's poll has written there meanwhile."""
    stored = feed.state.share
    if reached is None or feed.job.due_at is None:
        return with_share(feed, None) if stored else feed
    if stored and stored.key == reached.key:
        taken = max(reached.taken, stored.taken)
        reached = replace(reached, taken=taken, owed=stored.owed if stored.owed > taken else 0)
    if reached.owed:
        feed = bring_poll_forward(feed, now)
    return with_share(feed, reached)


def _update_profile(profile: Profile, findings: Findings) -> Profile:
    if findings.addresses:
        return replace(profile, channel=clip_channel(findings.addresses.channel), links=Links())
    if document := findings.document:
        # The addresses of further pages change with every entry, and the profile should not.
        links = replace(document.links, next=None, prev_archive=None)
        profile = replace(profile, channel=clip_channel(document.channel), links=links)
    if findings.response and not findings.error and "link" in findings.response.headers:
        profile = replace(profile, links=_with_link_header(profile.links, findings.response))
    return profile


def _with_caches(state: State, findings: Findings) -> State:
    """Update what lets the next poll skip work."""
    state = _with_validators(state, findings)
    if state.dirty:
        state = replace(state, dirty=tuple(mark for mark in state.dirty if mark not in findings.settled))
    if not findings.document:
        # A replay may have changed the seen-set since the last document.
        return replace(state, gist=None) if findings.settled else state
    is_whole = findings.document.items and not findings.document.truncated
    return replace(
        state,
        seen=findings.seen_version,
        skipped=findings.skipped,
        filtered=max(state.filtered, findings.filtered),
        gist=findings.gist,
        horizon=None if is_whole else state.horizon,
    )


def _with_validators(state: State, findings: Findings) -> State:
    """Take the response's validators. A failure keeps the old ones, so the body is asked for again."""
    response = findings.response
    if findings.error or response is None:
        return state
    etag, modified = safe_validator(response.headers.get("etag")), safe_validator(response.headers.get("last-modified"))
    if response.status == 304:
        # A 304 may omit the validators; the stored ones still hold (RFC 9111 §4.3.4).
        return replace(state, etag=etag or state.etag, modified=modified or state.modified)
    if findings.unsettled:  # Only another fetch can show that a deferred edit has stopped changing.
        return replace(state, etag=None, modified=None, hash=None)
    if findings.broke_off:  # With these validators, the server would never send the rest.
        etag = modified = None
    size = len(response.body) if etag or modified else 0
    return replace(state, etag=etag, modified=modified, hash=body_hash(response.body), size=size)


def _with_outcome(state: State, findings: Findings, now: datetime) -> State:
    """Update what users are shown of the latest polls."""
    new, latest = findings.new, state.latest
    recent = add_recent_poll(state.recent, RecentPoll(now, findings.outcome, findings.status, new))
    state = replace(state, fetched=now, status=findings.status, new=new, recent=recent, move=findings.move)
    if document := findings.document:
        latest = max((date for item in document.items if (date := item.dated(now))), default=latest)
        gaps = state.gaps + 1 if findings.turned_over else state.gaps
        state = replace(state, gaps=gaps, truncated=document.truncated, empty=not document.items)
    if addresses := findings.addresses:
        latest = max(filter(None, (latest, *addresses.dates[:1])), default=None)
        state = replace(state, skipped=findings.skipped)
    if document or addresses:
        state = replace(state, latest=latest, grew=_last_growth(state, latest, new, now), warning=findings.warning)
    if error := findings.error:
        message = clip(str(error), MAX_MESSAGE_LENGTH)
        repeats = state.repeats + 1 if message == state.error else 0
        return replace(state, error=message, cause=error.cause, repeats=repeats)
    return replace(state, error=None, cause=None, repeats=0, succeeded=now, successes=state.successes + 1)


def _last_growth(state: State, latest: datetime | None, new: int, now: datetime) -> datetime:
    """Return when the feed last gained an item. Everything is new to a first poll, so that uses the latest date."""
    if state.grew is None:
        return latest or now
    return now if new else state.grew


def _with_link_header(links: Links, response: Response) -> Links:
    """Apply the Link header, which takes precedence over the document's own links (WebSub §4)."""
    found: dict[str, str | None] = {}
    for link in parse_link_header(response.headers["link"]):
        for relation in link.get("rel", "").lower().split():
            found[relation] = found.get(relation) or resolve(link["href"], response.url)
    return replace(links, hub=found.get("hub") or links.hub, self_url=found.get("self") or links.self_url)


def _reschedule_after_poll(
    feed: StoredFeed, started: Job, findings: Findings, settings: Settings, registry: Registry, now: datetime
) -> StoredFeed:
    """Update the feed's health and book its next poll: by the back-off after a failure, or else by the scheduler."""
    if findings.error:
        if findings.error.cause is Cause.SELECTOR:
            state = replace(health.after_mismatch(feed.state, now), retry_after=None)
        else:
            asked = wait_headers.retry_after(findings.response, now)
            state = replace(health.after_failure(feed.state, findings.status, settings, now), retry_after=asked)
        wait, reason = _backoff(state, settings, now)
        doubt = 100
    else:
        observation = _observe(feed, findings, now)
        decision = decide(feed.id, feed.state.memory, observation, settings, now)
        state = health.after_success(feed.state)
        state = replace(state, retry_after=None, fresh=observation.fresh_for, memory=decision.memory)
        wait, reason = decision.wait, decision.reason
        if applying := rules_for(feed, settings, registry):
            for rule in applying:
                state = rule.state(replace(feed, state=state), started, findings, now)
            wait, reason = _apply_pace_rules(replace(feed, state=state), decision, settings, registry, now)
        if findings.addresses and findings.addresses.more:
            wait, reason = min(wait, round(settings.min_interval)), "soon, as some of it is still to be read"
        doubt = round(100 * (1 - decision.chance))
    job = replace(feed.job, doubt=doubt)
    if state.health is Health.PAUSED or feed.removed:
        return replace(feed, state=state, job=timing.suspend(timing.finish(job, started, None, now)))
    state = replace(state, interval=wait, reason=reason, plan=timing_checksum(settings))
    return replace(feed, state=state, job=timing.finish(job, started, now + timedelta(seconds=wait), now))


def reschedule_after_edit(feed: StoredFeed, settings: Settings, registry: Registry, now: datetime) -> StoredFeed:
    """Replan an edited feed. A failing feed is polled at once, since the edit may have mended it."""
    feed = replan_feed(feed, settings, registry, now)
    state = feed.state
    failing = state.failures or state.cause is Cause.CRASH
    if not failing or state.health is Health.PAUSED or (retry_after_ends(state) or now) > now:
        return feed
    return replace(feed, state=replace(state, reason="edited"), job=timing.wake(feed.job, now, now))


def replan_feed(feed: StoredFeed, settings: Settings, registry: Registry, now: datetime) -> StoredFeed:
    """Take the last poll's decision again, if the settings that time polls have changed since."""
    job = feed.job
    if job.due_at is None or feed.state.plan == timing_checksum(settings):
        return feed
    # Even with nothing to plan, the write makes a poll that is under way read the feed again before it commits.
    state = replace(feed.state, plan=timing_checksum(settings))
    if state.fetched is None or state.cause is Cause.CRASH:
        return replace(feed, state=state)
    if state.failures:
        wait, reason = _backoff(state, settings, state.fetched)
    else:
        has_validators, hints = bool(state.etag or state.modified), feed.profile.channel.hints
        observation = PollObservation(has_validators=has_validators, hints=hints, fresh_for=state.fresh)
        decision = decide(feed.id, state.memory, observation, settings, state.fetched)
        wait, reason = _apply_pace_rules(feed, decision, settings, registry, now)
    # A refetch or a hub asked for this poll, or its host held it up, so it keeps its time.
    keeps_its_time = job.due_at <= now or job.wakes or job.waiting_since
    if not keeps_its_time:
        job = timing.schedule(job, max(state.fetched + timedelta(seconds=wait), now), now)
    return replace(feed, state=replace(state, interval=wait, reason=reason), job=job)


def retry_after_ends(state: State) -> datetime | None:
    """Return when the publisher's last Retry-After ends, if it sent one."""
    return state.fetched + timedelta(seconds=state.retry_after + 1) if state.fetched and state.retry_after else None


def _apply_pace_rules(
    feed: StoredFeed, decision: Decision, settings: Settings, registry: Registry, now: datetime
) -> health.Wait:
    """Return the scheduler's wait, as the after-poll rules adjust it."""
    wait = health.Wait(decision.wait, decision.reason)
    for rule in rules_for(feed, settings, registry):
        wait = rule.pace(feed, wait, settings, now)
    return wait


def _backoff(state: State, settings: Settings, failed_at: datetime) -> health.Wait:
    if state.cause is Cause.SELECTOR:  # The site answers and articles may still come, so it keeps its usual pace.
        settings = replace(settings, max_interval=settings.interval)
    return health.backoff(state, settings, failed_at)


def _observe(feed: StoredFeed, findings: Findings, now: datetime) -> PollObservation:
    """Reduce the findings to what the scheduler learns from."""
    document, response = findings.document, findings.response
    first = document is not None and feed.state.memory is None
    articles = document.items if document and first else [entry.article for entry in findings.added]
    new = [article.published or article.updated for article in articles]
    if addresses := findings.addresses:
        new += addresses.dates if feed.state.memory is None and addresses.dates else addresses.new
    return PollObservation(
        new=new,
        window=len(document.items) if document else None,
        turned_over=findings.turned_over,
        has_validators=findings.status == 304 or bool(response and {"etag", "last-modified"} & response.headers.keys()),
        hints=feed.profile.channel.hints,
        fresh_for=wait_headers.fresh_for(response, now),
    )
