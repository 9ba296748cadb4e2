"""Defines every setting once: its default, its parser, its description, and where it may be set."""

import json
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from enum import Enum
from typing import Any, Self, TypeVar

from feedweir import urls
from feedweir.errors import InvalidInput
from feedweir.model import filter_syntax, scrapers
from feedweir.model import setting_parsers as parsers
from feedweir.model.time import DAY, format_duration
from feedweir.model.values import replace
from feedweir.model.web import Limits, Network

T = TypeVar("T")
PREFIX = "FEEDWEIR_"
FEED = "feed"  # The kind of source that an ordinary feed is.
_FEED_ONLY = ("type", "scraper")
LONGEST_POLL = 120  # Seconds. The workers' timeouts on AWS allow for it.


class Scope(Enum):
    """The narrowest place where a setting can be given."""

    ENVIRONMENT = "environment"  # Whoever can only call the API must not be able to change it.
    STORE = "store"
    FEED = "feed"


@dataclass(frozen=True)
class Spec:
    """A setting's definition. Users see `help` in the CLI, the API and the manual, so it must stand alone."""

    default: str
    read: Callable[[str], Any]
    scope: Scope
    help: str


def _setting(default: str, read: Callable[[str], T], help: str, scope: Scope = Scope.FEED) -> T:
    return field(default=read(default), metadata={"spec": Spec(default, read, scope, help)})


def _switch(default: str, help: str, scope: Scope = Scope.FEED) -> bool:
    return _setting(default, parsers.switch, help, scope)


@dataclass(frozen=True)
class Settings:
    """The value of every setting. Durations are in seconds."""

    allow_networks: tuple[Network, ...] = _setting(
        "",
        parsers.networks,
        "Private networks that feedweir may fetch from, as comma-separated CIDRs. It refuses all others.",
        Scope.ENVIRONMENT,
    )
    host_rps: float = _setting(
        "1",
        parsers.number(0.001),
        "The most requests a second to one host. A domain and its subdomains count as one host.",
        Scope.STORE,
    )
    host_concurrency: int | None = _setting(
        "auto",
        parsers.unless("auto", parsers.whole(1, 1000)),
        "The most requests at once to one host. 'auto' is twice the host's rate, and at least 2.",
        Scope.STORE,
    )
    allow_domains: tuple[str, ...] | None = _setting(
        "all",
        parsers.unless("all", parsers.domains),
        "The only domains that may be fetched, separated by commas, or 'all'.",
        Scope.STORE,
    )
    # A batch of 50 then takes three rounds. With 16, Lambda would bill a fourth for the last two polls.
    concurrency: int = _setting(
        "17",
        parsers.whole(1, 256),
        "How many polls one worker runs at once. In an embedded store, polls that have taken 2 seconds stop counting,"
        " up to four times this many in all.",
        Scope.STORE,
    )
    policy: str = _setting(
        "forecast",
        parsers.one_of("forecast", "classic", "fixed"),
        "How polls are timed. 'forecast' polls when the feed is likely to have news, 'classic' speeds up after news "
        "and slows down without it, and 'fixed' polls every interval.",
    )
    patience: float = _setting(
        "1",
        parsers.number(0.05, 50),
        "How the forecast policy trades delay for polls. At 2 it makes about half the polls with twice the delay, and"
        " at 0.5 the reverse.",
    )
    interval: float = _setting(
        "1h",
        parsers.duration(1),
        "The time between polls under the fixed policy. Setting it for a feed also selects that policy.",
    )
    min_interval: float = _setting("5m", parsers.duration(1), "The shortest time between two polls of a feed.")
    max_interval: float = _setting("24h", parsers.duration(1), "The longest time between two polls of a healthy feed.")
    classic_start: float = _setting("15m", parsers.duration(1), "The classic policy's first interval.")
    classic_faster: float = _setting(
        "0.75",
        parsers.number(0.01, 1),
        "The classic policy multiplies its interval by this after a poll that finds new entries.",
    )
    classic_slower: float = _setting(
        "1.25",
        parsers.number(1, 100),
        "The classic policy multiplies its interval by this after a poll that finds nothing new.",
    )
    classic_blend: float = _setting(
        "0.5",
        parsers.number(0, 1),
        "The share of the classic policy's interval that comes from the mean gap between entries.",
    )
    classic_alpha: float = _setting(
        "0.3",
        parsers.number(0.01, 1),
        "The weight of the latest gap between entries in the classic policy's moving mean.",
    )
    classic_gaps: int = _setting(
        "20", parsers.whole(1, 20), "How many gaps between entries the classic policy's mean covers, up to 20."
    )
    classic_jitter: float = _setting(
        "0.15",
        parsers.number(0, 0.9),
        "The fraction by which the classic policy may randomly lengthen or shorten each wait.",
    )
    disable_after: int | None = _setting(
        "off",
        parsers.unless("off", parsers.whole(1, 100_000)),
        "Pause a feed after this many failed polls in a row. With 'off', a failing feed keeps being tried.",
    )
    stale_after: float = _setting(
        "90d",
        parsers.duration(1, 3650 * DAY),
        "Report a feed as stale when it has had no new entry for this long. It is still polled as before.",
    )
    request_timeout: float = _setting(
        "10s",
        parsers.duration(0.1, LONGEST_POLL),
        "The time allowed for connecting to a server and for each read, up to 120 seconds.",
    )
    poll_timeout: float = _setting(
        "60s",
        parsers.duration(0.1, LONGEST_POLL),
        "The time allowed for a whole fetch, redirects included, up to 120 seconds.",
    )
    max_body_bytes: int = _setting(
        "50MB", parsers.size, "The most bytes that are read from one response, measured after decompression."
    )
    max_items: int = _setting(
        "10000",
        parsers.whole(1, 100_000),
        "The most items that are read from one feed document. Later ones are left out.",
    )
    max_xml_depth: int = _setting(
        "256",
        parsers.whole(8, 256),
        "The deepest nesting allowed in an XML or JSON feed. A deeper document is refused.",
    )
    max_redirects: int = _setting("5", parsers.whole(0, 20), "The most redirects that one fetch follows.")
    encoding: str | None = _setting(
        "auto",
        parsers.unless("auto", parsers.encoding),
        "The character encoding of a feed and its pages when they are not UTF-8, such as windows-1251. With 'auto', "
        "their labels or a guess decide.",
    )
    first_sync_limit: int | None = _setting(
        "20",
        parsers.unless("all", parsers.whole(0, 100_000)),
        "How many of a feed's newest items its first poll takes: a number, or 'all'.",
    )
    resync_after: float | None = _setting(
        "15d",
        parsers.unless("off", parsers.duration(1)),
        "After this long without a successful poll, only the newest first_sync_limit new items count as news, and the"
        " rest are marked initial. 'off' makes them all news.",
    )
    identity: str = _setting(
        "auto",
        parsers.one_of("auto", "id", "link", "title"),
        "What tells one item from another. 'auto' weighs all the evidence; 'id', 'link' or 'title' uses that field "
        "alone.",
    )
    keep: tuple[filter_syntax.Rule, ...] = _setting(
        "",
        filter_syntax.parse_rules,
        "Take only the items that match one of these comma-separated rules, such as python or category:security.",
    )
    drop: tuple[filter_syntax.Rule, ...] = _setting(
        "",
        filter_syntax.parse_rules,
        "Leave out the items that match one of these comma-separated rules, such as title:sponsored.",
    )
    cross_feed_duplicates: str = _setting(
        "mark",
        parsers.one_of("mark", "drop"),
        "What to do with an article that another feed had first: 'mark' it with duplicate_of, or 'drop' it.",
    )
    autodiscover: bool = _switch(
        "on", "Look for a feed when the address is a web page, and for a replacement when a feed has died."
    )
    rsshub_url: str | None = _setting(
        "https://rsshub.app",
        parsers.unless("off", parsers.base_url),
        "The RSSHub server that supplies feeds for platforms that have none, such as Telegram, or 'off'.",
        Scope.STORE,
    )
    search: str = _setting(
        "auto",
        parsers.one_of("auto", "on", "off"),
        "When to keep the search index: 'on' always does, 'auto' starts at the first search, and 'off' deletes it.",
        Scope.STORE,
    )
    directory: str = _setting(
        "auto",
        parsers.one_of("auto", "on"),
        "When to keep the feed directory up to date: 'on' always does, and 'auto' starts at the first search or seed.",
        Scope.STORE,
    )
    private: bool = _switch("off", "Keep the feed out of the directory, and its address out of outlets.")
    websub: bool = _switch(
        "on", "Subscribe to the feed's WebSub hub, so that new entries are pushed. This needs public_url."
    )
    backfill: bool = _switch("off", "After the first poll, also take the feed's older entries from its archives.")
    backfill_pages: int = _setting("100", parsers.whole(0, 10_000), "The most archive pages that a backfill reads.")
    type: str = _setting(
        "auto",
        str.lower,
        "The kind of source at the address, such as 'feed', 'sitemap' or 'website'. 'auto' works it out.",
    )
    scraper: scrapers.Scraper | None = _setting(
        "",
        parsers.unless("off", scrapers.parse_scraper),
        "The selectors and rules for reading a website that has no feed. On the command line, give a file.",
    )
    sitemap_window: float = _setting(
        "48h",
        parsers.duration(60, 3650 * DAY),
        "A sitemap's first poll skips the addresses that were last modified longer ago than this.",
    )
    priority: int = _setting(
        "5",
        parsers.whole(1, 10),
        "The base priority of the feed's pages among those waiting to be fetched, from 1 to 10 (first).",
    )
    trailing_slash: bool = _switch("off", "Treat /a and /a/ as different pages.")
    full_text: bool = _switch("off", "Fetch each new entry's page and extract the whole article from it.")
    media: bool = _switch("off", "Download a copy of each new entry's enclosures, such as a podcast's audio.")
    max_media_bytes: int = _setting(
        "500MB", parsers.size, "The size of the largest enclosure that is copied when media is on."
    )
    media_types: str = _setting(
        "audio/*,video/*,image/*",
        parsers.header_text,
        "The content types that are copied when media is on, separated by commas.",
    )
    redact_emails: bool = _switch("off", "Leave e-mail addresses out of entries' authors and extensions.")
    stories: bool = _switch("off", "Group the new entries that report one event into stories.", Scope.STORE)
    entry_ready: str = _setting(
        "auto",
        parsers.one_of("auto", "on"),
        "When to make EntryReady events: 'on' always does, and 'auto' does while a watch, a webhook or stories need "
        "them.",
        Scope.STORE,
    )
    retention_days: int = _setting(
        "30",
        parsers.whole(0, 36_500),
        "How many days to keep entries, payloads and events after they are first seen. 0 keeps everything.",
    )
    export_every: float | None = _setting(
        "off",
        parsers.unless("off", parsers.duration(60, DAY)),
        "How often to export new entries to NDJSON files, or 'off'.",
        Scope.STORE,
    )
    export_raw: bool = _switch("off", "Include the raw payloads in NDJSON exports.", Scope.STORE)
    public_url: str | None = _setting(
        "off",
        parsers.unless("off", parsers.base_url),
        "The address at which the internet reaches the API's public routes. WebSub needs it, and the addresses of "
        "push endpoints and outlets begin with it.",
        Scope.STORE,
    )
    user_agent: str | None = _setting(
        "default",
        parsers.unless("default", parsers.header_text),
        "The User-Agent header to send in place of feedweir's own.",
    )
    proxy: str | None = _setting(
        "off",
        parsers.unless("off", parsers.proxy),
        "The HTTP proxy to fetch through, such as http://user:password@proxy.example:3128, or 'off'.",
    )
    tracing: str | None = _setting(
        "off",
        parsers.unless("off", parsers.base_url),
        "The address of an OpenTelemetry collector to send traces to, or 'off'.",
        Scope.ENVIRONMENT,
    )

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Self:
        return cls().given(read_environment(environ))

    def given(self, texts: Mapping[str, str]) -> Self:
        """Return these settings overridden by `texts`. Unknown names are ignored, as a later release may store them."""
        known = {name: read_setting(name, text) for name, text in texts.items() if name in SPECS}
        return replace(self, **known) if known else self

    def expired_before(self, now: datetime) -> datetime | None:
        """Return the time before which stored things have expired, or None if everything is kept."""
        return now - timedelta(days=self.retention_days) if self.retention_days else None

    def check_bounds(self, changed: Container[str]) -> None:
        """Raise InvalidInput if one of the `changed` settings has put min_interval above max_interval."""
        if self.min_interval <= self.max_interval:
            return
        least, most = format_duration(self.min_interval), format_duration(self.max_interval)
        if "min_interval" in changed:
            raise InvalidInput(f"it would be {least}, which is longer than max_interval ({most})", "min_interval")
        if "max_interval" in changed:
            raise InvalidInput(f"it would be {most}, which is shorter than min_interval ({least})", "max_interval")

    @property
    def source(self) -> str:
        """The name of the kind of source that is followed."""
        if self.scraper and self.type in ("auto", "website"):
            return self.scraper.source
        return FEED if self.type == "auto" else self.type

    @property
    def limits(self) -> Limits:
        return Limits(self.request_timeout, self.poll_timeout, self.max_body_bytes, self.max_redirects)


SPECS: Mapping[str, Spec] = {each.name: each.metadata["spec"] for each in fields(Settings)}


def read_setting(name: str, text: str) -> Any:
    try:
        return SPECS[name].read(text.strip())
    except ValueError as problem:
        raise InvalidInput(f"cannot use {mask_setting(name, text)!r}: {problem}", name) from None


def mask_setting(name: str, text: str) -> str:
    return urls.without_password(text) if name in ("proxy", "tracing") else text


def read_environment(environ: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name in SPECS if (text := environ.get(PREFIX + name.upper()))}


def validate_settings(given: Mapping[str, object], scope: Scope) -> dict[str, str]:
    """Check that each value is valid and may be set at `scope`, and return them as the texts to store."""
    scopes = list(Scope)
    texts = {}
    for name, value in given.items():
        if name not in SPECS:
            raise InvalidInput(f"no such setting; there are {', '.join(SPECS)}", name)
        if scopes.index(SPECS[name].scope) < scopes.index(scope):
            where = "for a single feed" if SPECS[name].scope is Scope.STORE else f"here; use {PREFIX}{name.upper()}"
            raise InvalidInput(f"cannot be set {where}", name)
        texts[name] = _as_text(value)
        parsed = read_setting(name, texts[name])
        if name in _FEED_ONLY and scope is not Scope.FEED and texts[name] != SPECS[name].default:
            raise InvalidInput("can be set only for a single feed", name)
        if isinstance(parsed, scrapers.Scraper):
            try:
                scrapers.check(parsed)
            except ValueError as problem:
                raise InvalidInput(str(problem), name) from None
    return {"policy": "fixed", **texts} if scope is Scope.FEED and "interval" in texts else texts


def _as_text(value: object) -> str:
    if isinstance(value, Mapping):
        return json.dumps(value, default=str, ensure_ascii=False, separators=(",", ":"))
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return str(value).strip()
