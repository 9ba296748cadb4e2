"""Validates a user's input for adding or editing a feed, and builds a new feed's profile and first poll from it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from feedweir import urls
from feedweir.errors import Cause, InvalidInput, PublisherError
from feedweir.feeds import identifiers, logins
from feedweir.feeds.logins import Login
from feedweir.fetching import budgets
from feedweir.jobs import timing
from feedweir.model.documents import Channel
from feedweir.model.feeds import Profile, SyncOwnership
from feedweir.model.jobs import POLL, Job
from feedweir.model.values import replace
from feedweir.ports import Clock, Context
from feedweir.seams import Registry, SourceKind
from feedweir.settings import FEED, SPECS, Scope, Settings, validate_settings
from feedweir.store import secrets

_FIRST_POLLS_PER_SECOND = 20  # First polls cost the most, and live feeds must not wait behind them.


@dataclass(frozen=True, slots=True, kw_only=True)
class FeedEdits:
    """What a user asks for a feed. A field of None is left as it is, and a setting of None gets the store's value."""

    url: str | None = None
    tags: Iterable[str] | None = None
    add_tags: Iterable[str] = ()
    remove_tags: Iterable[str] = ()
    login: Login | None = None
    settings: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class NewFeed:
    """A feed that is ready to be added. It is valid, but nothing of it is stored yet."""

    url: str
    tenant_id: str | None
    tags: tuple[str, ...]
    settings: Mapping[str, str] = field(repr=False)
    login: Login | None
    channel: Channel = field(default_factory=Channel)
    synced: SyncOwnership | None = None

    @property
    def place(self) -> tuple[str, str | None]:
        """The address and the tenant, which together identify a feed."""
        return self.url, self.tenant_id


class FirstPollPacer:
    """Spreads out the first polls of feeds that are added together."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._began = clock, clock.time()
        self.added = 0

    def delay(self) -> float:
        """Return the seconds that the next feed's first poll must wait."""
        return max(self._began + self.added / _FIRST_POLLS_PER_SECOND - self._clock.time(), 0)

    def take(self) -> float:
        """Return the next feed's delay, and count that feed."""
        delay = self.delay()
        self.added += 1
        return delay


def checked_new_feed(ctx: Context, edits: FeedEdits, tenant_id: str | None, defaults: Mapping[str, str]) -> NewFeed:
    url, login = checked_address(ctx, edits)
    tenant_id = identifiers.checked_tenant(tenant_id)
    tags = identifiers.checked_tags(edits.tags or ())
    return NewFeed(url, tenant_id, tags, merged_settings(ctx, defaults, edits.settings), login)


def create_profile(ctx: Context, new_feed: NewFeed) -> Profile:
    """Store the new feed's secrets, and return a profile that refers to them."""
    logins.check_login(new_feed.login)  # A refusal after the proxy is sealed would leave its secret behind.
    settings = secrets.seal_proxy(ctx.secrets, new_feed.settings)
    return Profile(
        new_feed.url,
        ctx.clock.now(),
        tenant_id=new_feed.tenant_id,
        tags=new_feed.tags,
        credentials=logins.store_login(ctx.secrets, new_feed.login, new_feed.url),
        settings=settings,
        channel=new_feed.channel,
        synced=new_feed.synced,
    )


def first_poll(ctx: Context, url: str, delay: float, *, directly: bool = False) -> Callable[[str], Job]:
    """Return a function that makes a new feed's poll job from its id. With `directly`, the caller queues the poll."""

    def job_for(feed_id: str) -> Job:
        now = ctx.clock.now()
        due_at = now + timedelta(seconds=int(delay))
        job = timing.schedule(Job(POLL, feed_id, host=budgets.host_of(url, ctx.rules)), due_at, now)
        return timing.mark_sent(job, now) if directly else job

    return job_for


def checked_address(ctx: Context, edits: FeedEdits) -> tuple[str, Login | None]:
    """Return the feed's address and login. A user and password in the address become the login."""
    typed, basic = urls.split_login(edits.url or "")
    url = urls.feed_address(typed)
    if objection := budgets.block_reason(url, ctx.rules, ctx.settings):
        raise PublisherError(Cause.BLOCKED, f"{url}: {objection}")
    if basic:
        return url, replace(edits.login or Login(), basic=basic if ":" in basic else f"{basic}:")
    return url, edits.login


def merged_settings(ctx: Context, own: Mapping[str, str], changes: Mapping[str, object]) -> dict[str, str]:
    """Apply `changes` to a feed's own settings and validate the result. A change to None removes a setting."""
    unset = {name for name, value in changes.items() if value is None}
    validate_settings({name: SPECS[name].default if name in SPECS else "" for name in unset}, Scope.FEED)
    if "interval" in unset and own.get("policy") == "fixed":  # Setting the interval set this policy.
        unset.add("policy")
    given = validate_settings({name: value for name, value in changes.items() if value is not None}, Scope.FEED)
    texts = {name: text for name, text in own.items() if name not in unset} | given
    settings = ctx.settings.given(texts)
    settings.check_bounds([*given, *(unset & own.keys())])
    check_source(settings, ctx.registry)
    return texts


def check_source(settings: Settings, registry: Registry) -> None:
    sources = registry.of(SourceKind)
    if settings.source not in sources:
        expected = " or ".join(["auto", *(name for name in sources if name != FEED)])
        raise InvalidInput(f"cannot use {settings.type[:100]!r}: expected {expected}", "type")
