"""The options and arguments that several commands share, and the functions that read their values."""

import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, TypeVar

import click

from feedweir.cli.output import cell
from feedweir.cli.session import Session
from feedweir.errors import InvalidInput, NotFound
from feedweir.model.numerals import ungrouped
from feedweir.model.time import parse_moment

if TYPE_CHECKING:
    from feedweir.client import Login
    from feedweir.client.results import Feed
    from feedweir.settings import Spec

F = TypeVar("F", bound=Callable[..., Any])
_FLAGS = ("backfill", "private", "full_text", "media")


class Count(click.IntRange):
    """A whole number in a range, which may be typed as it is printed: `10,000`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        plain: Any = ungrouped(str(value))
        return super().convert(plain, param, ctx)


def _all_of(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def feed_settings() -> list[click.Option]:
    """Make an option for each per-feed setting."""
    from feedweir.settings import SPECS, Scope

    return [_option_for(name, spec) for name, spec in SPECS.items() if spec.scope is Scope.FEED]


def _option_for(name: str, spec: "Spec") -> click.Option:
    flag, help = name.replace("_", "-"), f"{spec.help}  [default: {spec.default or 'none'}]"
    if name in _FLAGS:
        return click.Option([f"--{flag}/--no-{flag}"], default=None, help=help, callback=_on_or_off)
    if name == "scraper":
        return click.Option(["--scraper"], **_SCRAPER)
    return click.Option([f"--{flag}"], metavar="VALUE", help=help)


def _on_or_off(context: click.Context, parameter: click.Parameter, value: bool | None) -> str | None:
    if value is None:
        return None
    return "on" if value else "off"


def _scraper_text(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    if name is None or name == "off":
        return name
    from feedweir.cli.scraper_files import read_scraper

    try:
        return read_scraper(name)
    except ValueError as problem:
        raise click.BadParameter(cell(f"{name[:200]}: {problem}")) from None


_SCRAPER: dict[str, Any] = {
    "metavar": "FILE",
    "callback": _scraper_text,
    "help": "Read a website as this JSON or TOML file describes. It also takes JSON, auto, sections or off.",
}
scraper = click.option("--scraper", **_SCRAPER)
_HEALTH = click.Choice(["healthy", "degraded", "unhealthy", "paused", "pending"])
other_filters = _all_of(
    click.option("--health", type=_HEALTH, help="Select the feeds with this health."),
    click.option("--host", metavar="DOMAIN", help="Select the feeds on this domain or its subdomains."),
    click.option("--tenant", "tenant_id", metavar="ID", help="Select this tenant's feeds."),
)
filters = _all_of(click.option("--tag", metavar="TAG", help="Select the feeds with this tag."), other_filters)
everything = click.option("--all", "everything", is_flag=True, help="Select every feed.")
yes = click.option("-y", "--yes", is_flag=True, help="Do not ask for confirmation.")
selection = _all_of(click.argument("names", metavar="[FEED]...", nargs=-1), filters, everything)
_HEADER_HELP = "Send this header, which is stored as a secret. Give - to be prompted. Repeatable."
header = click.option("--header", "headers", metavar="'NAME: VALUE'", multiple=True, help=_HEADER_HELP)
login = _all_of(
    click.option("--basic", metavar="USER:PASSWORD", help="Send these Basic credentials. Give - to be prompted."),
    click.option("--bearer", metavar="TOKEN", help="Send this bearer token. Give - to be prompted."),
    header,
)
labels = _all_of(
    click.option("--tag", "tags", metavar="TAG", multiple=True, help="Tag the feed and its events. Repeatable."),
    click.option("--tenant", "tenant_id", metavar="ID", help="Add the feed for this tenant."),
)
id_argument = click.argument("name", metavar="ID")


def take_login(options: dict[str, Any], *, or_empty: bool = False) -> "Login | None":
    """Remove the credential options from `options`, and return them as a Login."""
    from feedweir.client import Login

    basic = _value_or_prompt(options.pop("basic"), "USER:PASSWORD")
    bearer = _value_or_prompt(options.pop("bearer"), "Token")
    wanted = Login(basic=basic, bearer=bearer, headers=parse_headers(options.pop("headers")))
    return wanted if or_empty or wanted != Login() else None


def parse_headers(lines: Sequence[str]) -> dict[str, str]:
    """Parse the values of --header."""
    pairs = [_value_or_prompt(line, "NAME: VALUE").partition(":") for line in lines]
    if not all(colon for _, colon, _ in pairs):
        raise click.UsageError("--header takes 'NAME: VALUE'.")
    return {name: value for name, _, value in pairs}


def _value_or_prompt(value: str | None, what: str) -> Any:
    """Return the value, or ask for it if it is a dash, which keeps a secret out of the shell's history."""
    if value != "-":
        return value
    return click.prompt(what, hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")


def confirm(question: str, yes: bool) -> None:
    """Abort unless the user agrees, or has passed --yes."""
    try:
        agreed = yes or click.confirm(question, err=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        raise InvalidInput("nobody is there to answer; pass --yes") from None
    if not agreed:
        raise click.Abort


def given(options: Mapping[str, object]) -> dict[str, Any]:
    """Return the options that the user gave."""
    return {name: value for name, value in options.items() if value is not None}


def selected(
    session: Session,
    names: Sequence[str],
    everything: bool,
    only: Callable[["Feed"], bool] = lambda feed: True,
    **filters: str | None,
) -> Sequence[str]:
    """Return the names or ids of the feeds that the `selection` options chose. `only` narrows all but named feeds."""
    chosen = given({**filters, "tenant_id": None} if names else filters)  # With names, --tenant selects nothing.
    if bool(names) == bool(chosen or everything):
        raise click.UsageError("Name feeds, or choose them with --tag, --health, --host, --tenant or --all.")
    if names:
        return names
    ids = [feed.id for feed in session.client.feeds.list(**chosen) if only(feed)]
    if not ids and not everything:
        raise NotFound('no feed matches; "feedweir feeds" lists them')
    return ids


def parse_time(context: click.Context, parameter: click.Parameter, text: str | None) -> datetime | None:
    """Parse a TIME, which is a date, a time or an age."""
    if text is None:
        return None
    try:
        return parse_moment(text, datetime.now(UTC))
    except ValueError as problem:
        raise click.BadParameter(str(problem)) from None


entry_filters = _all_of(
    click.option("--feed", metavar="FEED", help="Include only this feed's entries."),
    click.option("--tenant", "tenant_id", metavar="ID", help="Include only this tenant's entries."),
    click.option(
        "--since", metavar="TIME", callback=parse_time, help="Include only entries first seen since this time."
    ),
)
