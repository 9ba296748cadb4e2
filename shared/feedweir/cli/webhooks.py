"""Commands about webhooks."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from feedweir.cli import options
from feedweir.cli.output import cell, note
from feedweir.cli.session import Session, command, group
from feedweir.model.time import rfc3339

if TYPE_CHECKING:
    from feedweir.delivery.webhooks.values import SetAside, Webhook


@group
def webhook() -> None:
    """Post events to your own server, Slack or Discord."""


# The options that `edit --unset` takes, each with the argument and the value that take it off.
_UNSET: dict[str, tuple[str, object]] = {
    "label": ("label", ""),
    "type": ("types", ()),
    "feed": ("feeds", ()),
    "tag": ("tags", ()),
    "tenant": ("tenant_ids", ()),
    "watch": ("watches", ()),
    "include": ("include", ()),
    "header": ("headers", {}),
    "format": ("format", "json"),
    "digest": ("digest", "off"),
    "initial": ("initial", False),
    "per-story": ("per_story", False),
    "no-duplicates": ("no_duplicates", False),
}


def _shared_options() -> list[click.Option]:
    """Return the options of both `add` and `edit`."""
    from feedweir.delivery.format_seam import DeliveryFormat
    from feedweir.wiring.registry import REGISTRY

    def several(*names: str, metavar: str, help: str) -> click.Option:
        return click.Option(names, multiple=True, metavar=metavar, help=help)

    def flag(*names: str, help: str) -> click.Option:
        return click.Option(names, is_flag=True, default=None, help=help)

    formats = "|".join(REGISTRY.of(DeliveryFormat))
    return [
        click.Option(["--label"], metavar="TEXT", help="Tell it from other webhooks by these words."),
        click.Option(["--format"], metavar=formats, help="Post the events in this format."),
        several("--include", metavar="entry", help="Send the whole entry with its event."),
        several("--type", "types", metavar="TYPE", help="Send only this type of event, such as NewEntry."),
        several("--feed", "feeds", metavar="FEED", help="Send only this feed's events."),
        several("--tag", "tags", metavar="TAG", help="Send only the events of feeds with this tag."),
        several("--tenant", "tenant_ids", metavar="ID", help="Send only this tenant's events."),
        several("--watch", "watches", metavar="NAME", help="Send only the entries that this watch matches."),
        flag("--initial", help="Also send the entries that a feed already has when it is added."),
        flag("--per-story", help="Send only the first matching entry of each story."),
        flag("--no-duplicates", help="Send an article once, though several feeds have it."),
        click.Option(["--digest"], metavar="WHEN", help="Send the events together: 1h, or '08:00 Europe/Berlin'."),
    ]


@command("add", webhook, more_options=_shared_options)
@click.argument("url")
@options.header
def add_webhook(session: Session, url: str, **given: Any) -> None:
    """Post the events from now on to URL, and print the signing secret. Each filter can be repeated."""
    added = session.writer.webhooks.add(url, **_typed(given))
    shown = {"Id": added.id, "Address": added.url, "Secret": added.secret}
    session.out.record(added, shown | ({"First digest": added.next_digest_at} if added.digest else {}))
    note("The secret is not shown again.")
    if not session.client.is_polling():
        note('Nothing is delivering yet; "feedweir run" does.')


@command("edit", webhook, more_options=_shared_options)
@options.id_argument
@click.option("--url", metavar="URL", help="Post to this address.")
@options.header
@click.option("--unset", multiple=True, metavar="OPTION", help="Take an option off, such as digest. Repeatable.")
def edit_webhook(session: Session, name: str, unset: Sequence[str], **given: Any) -> None:
    """Change the webhook ID, which keeps its secret and its backlog. An option replaces all its earlier values."""
    if unknown := [each for each in unset if each not in _UNSET]:
        raise click.UsageError(f"--unset takes {', '.join(_UNSET)}, not {unknown[0]!r}.")
    changes: dict[str, Any] = dict(_UNSET[each] for each in unset) | _typed(given)
    if not changes:
        raise click.UsageError("Give an option to change.")
    _report(session, session.writer.webhooks.edit(name, **changes))


def _typed(given: dict[str, Any]) -> dict[str, Any]:
    """Return the options that were on the command line, as the client takes them."""
    typed = {name: value for name, value in given.items() if value not in (None, ())}
    return typed | ({"headers": options.parse_headers(typed["headers"])} if "headers" in typed else {})


@command("test", webhook)
@options.id_argument
def try_webhook(session: Session, name: str) -> None:
    """Send one test event to the webhook ID now. If the receiver accepts it, any back-off ends."""
    result = session.client.webhooks.test(name)
    if result.error:
        session.fail(result.error, id=result.id, delivered=False, status=result.status)
    else:
        session.out.line(result, result.id, "delivered", f"HTTP {result.status}")
        if session.client.webhooks.get(result.id).paused:
            note(f'It is still paused: "feedweir webhook resume {name}" goes on.')


@command("list", webhook)
@click.option("--tenant", "tenant_id", metavar="ID", help="List only those that were given this tenant.")
def list_webhooks(session: Session, tenant_id: str | None) -> None:
    """List the webhooks, with their backlogs and last errors."""

    def row(it: "Webhook") -> list[object]:
        is_current = it.consecutive_failures or it.paused or it.set_aside
        error = it.last_error and f"{it.last_error}{'' if is_current else ' (it answers now)'}"
        return [
            it.id[:8],
            _receiver(it),
            it.format,
            _backlog(it),
            it.skipped,
            it.last_success_at,
            error,
            _set_aside(it),
            _state(it),
            _gets(it),
        ]

    columns = ["Id", "Address", "Format", "Backlog", "Skipped", "Last success", "Last error", "Set aside", "State"]
    found = session.client.webhooks.list(tenant_id=tenant_id)
    session.out.table(found, [*columns, "Gets"], row, none="There are no webhooks.")


@command("set-aside", webhook)
@options.id_argument
def list_set_aside(session: Session, name: str) -> None:
    """List the events that were set aside because the receiver of the webhook ID refused them."""

    def row(it: "SetAside") -> list[object]:
        return [it.refused_at, it.error, it.event.type, it.event.detail["event_id"], it.event.detail.get("title")]

    columns = ["Refused", "Answer", "Type", "Event", "Title"]
    session.out.table(session.client.webhooks.set_aside(name), columns, row, none="No event is set aside.")


@command("retry", webhook)
@options.id_argument
def retry_webhook(session: Session, name: str) -> None:
    """Send the webhook ID its set-aside events and its backlog now."""
    tried = session.writer.webhooks.retry(name)
    _report(session, tried)
    if tried.paused or tried.consecutive_failures or tried.set_aside:
        session.failed = True
        note(f"not every event was taken: {tried.last_error}", error=True)


@command("skip", webhook)
@options.id_argument
@click.option("--backlog", is_flag=True, help="Skip every waiting event, and not only the next.")
@click.option("--set-aside", is_flag=True, help="Skip the events that were set aside, instead of the next one.")
@click.option("--event", metavar="EVENT_ID", help="Skip only this one of the events that were set aside.")
def skip_events(session: Session, name: str, backlog: bool, set_aside: bool, event: str | None) -> None:
    """Give up on the next event of the webhook ID, so that those behind it can be sent."""
    _report(session, session.writer.webhooks.skip(name, backlog=backlog, set_aside=set_aside, event=event))


@command("pause", webhook)
@options.id_argument
def pause_webhook(session: Session, name: str) -> None:
    """Stop posting to the webhook ID. It keeps its position in the event log."""
    _report(session, session.writer.webhooks.pause(name))


@command("resume", webhook)
@options.id_argument
def resume_webhook(session: Session, name: str) -> None:
    """Resume the webhook ID from where it was paused."""
    _report(session, session.writer.webhooks.resume(name))


@command("remove", webhook)
@options.id_argument
@options.yes
def remove_webhook(session: Session, name: str, yes: bool) -> None:
    """Remove the webhook ID, with its secret and its backlog."""
    webhooks = session.writer.webhooks
    options.confirm(f"Remove webhook {name}?", yes)
    removed = webhooks.remove(name)
    session.out.line(removed, removed.id, "removed", _receiver(removed))


def _report(session: Session, it: "Webhook") -> None:
    counts = f"{_backlog(it)} waiting, {_set_aside(it)} set aside, {it.skipped} skipped"
    session.out.line(it, it.id, _state(it), counts)


def _receiver(it: "Webhook") -> str:
    return f"{it.url} ({it.label})" if it.label else it.url


def _gets(it: "Webhook") -> str:
    wanted = it.filter
    filters = {"watch": wanted.watches, "tag": wanted.tags, "tenant": wanted.tenant_ids, "type": wanted.types}
    facts = [f"{name} {cell(values)}" for name, values in filters.items() if values]
    choices = {
        f"feed {cell([each[:8] for each in wanted.feed_ids])}": wanted.feed_ids,
        "page changes": wanted.page_changes,
        "per story": it.per_story,
        "no duplicates": it.no_duplicates,
        f"digest {it.digest}": it.digest,
    }
    return "; ".join([*facts, *(text for text, is_set in choices.items() if is_set)]) or "everything"


def _state(it: "Webhook") -> str:
    if it.paused:
        return "paused"
    if it.consecutive_failures:
        return "failing"
    if it.set_aside:
        return "refusing"
    return f"digest at {rfc3339(it.next_digest_at)}" if it.next_digest_at else "active"


def _backlog(it: "Webhook") -> str:
    return f"{it.backlog}+" if it.backlog_capped else str(it.backlog)


def _set_aside(it: "Webhook") -> str:
    return f"{it.set_aside}+" if it.set_aside_capped else str(it.set_aside)
