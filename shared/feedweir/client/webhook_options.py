"""Checks the options of `webhooks.add` and `webhooks.edit`, and applies them to a webhook."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from itertools import islice
from typing import Any

from feedweir import url_tokens, urls
from feedweir.delivery.digests import schedule
from feedweir.delivery.format_seam import DeliveryFormat
from feedweir.delivery.webhooks.request import format_of, is_chat
from feedweir.delivery.webhooks.storage import Endpoint, StoredWebhook, bucket_of
from feedweir.delivery.webhooks.values import CHAT_TYPES, ENTRY_READY, EVENT_TYPES, Filter
from feedweir.errors import InvalidInput, NotFound
from feedweir.feeds import identifiers, logins
from feedweir.fetching import budgets
from feedweir.model.values import replace
from feedweir.ports import Context, Table
from feedweir.watches import watch_store

_MAX_VALUES = 200  # One filter can have this many values.
_MAX_NAMES_SHOWN = 20
_SIGNED_HEADERS = ("webhook-id", "webhook-timestamp", "webhook-signature")
_BEFORE_READY = ("NewEntry", "EntryUpdated", "EntryRemoved")  # These have no watches and no story.

Names = str | Iterable[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """What a user has asked for. None leaves an option as it is."""

    label: str | None
    format: str | None
    include: Names | None
    types: Names | None
    feeds: Names | None
    tags: Names | None
    tenant_ids: Names | None
    watches: Names | None
    initial: bool | None
    per_story: bool | None
    no_duplicates: bool | None
    digest: str | None

    def reusable(self) -> "Options":
        """Return the options with no iterator among them, so that they can be applied again after a conflict."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        lists: dict[str, Any] = {name: tuple(value) for name, value in values.items() if isinstance(value, Iterator)}
        return replace(self, **lists)


def configured(ctx: Context, old: StoredWebhook, given: Options, endpoint: Endpoint) -> StoredWebhook:
    """Return the webhook with these options and this endpoint, or raise InvalidInput."""
    new = _with_options(ctx, old, given)
    due_at, now = old.progress.digest_due_at, ctx.clock.now()
    if not new.digest:
        due_at = None
    elif due_at is None or (new.digest != old.digest and due_at > now):  # A digest that is late stays due.
        due_at = schedule.next_due(new.digest, now)
    return replace(
        new,
        shown_url=_masked_url(endpoint.url, format_of(ctx, new)),
        url_bucket=bucket_of(endpoint.url),
        header_names=tuple(endpoint.headers),
        progress=replace(old.progress, digest_due_at=due_at),
    )


def edited_endpoint(ctx: Context, old: Endpoint, url: str | None, headers: Mapping[str, str] | None) -> Endpoint:
    new = old if url is None else replace(old, url=checked_url(ctx, url))
    if headers is not None:
        return replace(new, headers=checked_headers(headers))
    if old.headers and urls.hostname(new.url) != urls.hostname(old.url):
        raise InvalidInput("its headers are secrets for another host; give them again, or take them off", "headers")
    return new


def checked_headers(headers: Mapping[str, str]) -> dict[str, str]:
    return logins.checked_headers(headers, reserved=_SIGNED_HEADERS)


def checked_url(ctx: Context, url: str) -> str:
    if urls.split_login(url)[1] is not None:
        raise InvalidInput("a webhook's address takes no user or password; send them in a header instead", "url")
    if url_tokens.STARS in url:  # This is how an address is shown, and storing it would replace the real one.
        raise InvalidInput(f"{url_tokens.STARS} only hides a part of the address; give the whole of it", "url")
    address = urls.feed_address(url)
    if objection := budgets.block_reason(address, ctx.rules, ctx.settings):
        raise InvalidInput(objection, "url")
    return address


def _with_options(ctx: Context, old: StoredWebhook, given: Options) -> StoredWebhook:
    formats = ctx.registry.of(DeliveryFormat)
    form = formats[_choices(old.format if given.format is None else given.format, tuple(formats), "format")[0]]
    new = replace(
        old,
        format=form.name,
        filter=_filter(ctx.table, old.filter, given),
        per_story=old.per_story if given.per_story is None else given.per_story,
        no_duplicates=old.no_duplicates if given.no_duplicates is None else given.no_duplicates,
    )
    if given.label is not None:
        new = replace(new, label=identifiers.checked_label(given.label, "label") if given.label.strip() else None)
    if given.include is not None:
        new = replace(new, include_entry=bool(_choices(given.include, ("entry",), "include")))
    if given.digest is not None:
        new = replace(new, digest=None if given.digest.strip().lower() == "off" else schedule.parse(given.digest))
    if new.include_entry and (form.is_chat or new.digest):
        raise InvalidInput(f"a {'chat message' if form.is_chat else 'digest'} cannot carry the entry", "include")
    if new.digest and not form.digest_pages:
        able = " or ".join(name for name, each in formats.items() if each.digest_pages)
        raise InvalidInput(f"the format {form.name} has no form for a digest; use {able}", "digest")
    types, page_changes = _types(old, new, form, given.types), _gets_page_changes(old, new, form, given.types)
    return replace(new, filter=replace(new.filter, types=types, page_changes=page_changes))


def _masked_url(url: str, form: DeliveryFormat) -> str:
    """Mask an address. Anyone who has a chat's address can post there, whatever format the webhook was given."""
    return urls.origin(url) if is_chat(url, form) else url_tokens.mask_strictly(url)


def _filter(table: Table, chosen: Filter, given: Options) -> Filter:
    if given.tags is not None:
        chosen = replace(chosen, tags=identifiers.checked_tags(given.tags))
    if given.tenant_ids is not None:
        labels = (identifiers.checked_label(name, "tenant_ids") for name in _distinct(given.tenant_ids, "tenant_ids"))
        chosen = replace(chosen, tenant_ids=tuple(labels))
    if given.feeds is not None:
        ids = (each for name in _distinct(given.feeds, "feeds") for each in _feed_ids(table, name, chosen.tenant_ids))
        chosen = replace(chosen, feed_ids=_distinct(ids, "feeds"))
    if given.initial is not None:
        chosen = replace(chosen, initial=given.initial)
    if given.watches is not None or given.tenant_ids is not None:  # In another tenant, a name is another watch.
        names = _distinct(chosen.watches if given.watches is None else given.watches, "watches")
        spellings = (each for name in names for each in _watch_names(table, name, chosen.tenant_ids))
        chosen = replace(chosen, watches=tuple(dict.fromkeys(spellings)))
    return chosen


def _feed_ids(table: Table, name: str, tenant_ids: tuple[str, ...]) -> list[str]:
    """Return the feed that the name means to each of the tenants that have one."""
    found, missing = [], []
    for tenant_id in tenant_ids or (None,):
        try:
            found.append(identifiers.find_feed(table, name, tenant_id=tenant_id).id)
        except NotFound as problem:
            missing.append(problem)
    if not found:
        raise missing[0]
    return found


def _watch_names(table: Table, name: str, tenant_ids: tuple[str, ...]) -> list[str]:
    """Return a watch's name as each of the tenants that have it spells it, which is how events have it."""
    tenants = tenant_ids or (None,)
    if found := [watch.name for tenant_id in tenants if (watch := watch_store.read(table, name, tenant_id))]:
        return found
    theirs = (watch.name for tenant_id in tenants for watch in watch_store.of_tenant(table, tenant_id))
    known = list(islice(theirs, _MAX_NAMES_SHOWN + 1))
    listed = ", ".join(sorted(known[:_MAX_NAMES_SHOWN])) + (" and more" if len(known) > _MAX_NAMES_SHOWN else "")
    whose = f"of tenant {' or '.join(tenant_ids)}" if tenant_ids else "without a tenant"
    advice = f"those {whose} are {listed}" if known else f'there is none {whose}, and "feedweir watch add" adds one'
    raise InvalidInput(f"no watch {name[:200]!r}; {advice}", "watches")


def _types(old: StoredWebhook, new: StoredWebhook, form: DeliveryFormat, given: Names | None) -> tuple[str, ...]:
    """Choose the types of event. Only EntryReady has watches and a story, so the options that need those imply it."""
    types = old.filter.types if given is None else _choices(given, EVENT_TYPES, "types")
    needs_ready = new.filter.watches or new.per_story
    early = [name for name in types if name in _BEFORE_READY]
    if given is not None and needs_ready and early:
        raise InvalidInput(f"{early[0]} has no watches and no story; use {ENTRY_READY}, which is implied", "types")
    begins_digests = new.digest and (not types or (given is None and not old.digest))
    if needs_ready or begins_digests:
        return tuple(dict.fromkeys([*(name for name in types if name not in _BEFORE_READY), ENTRY_READY]))
    return types or (CHAT_TYPES if form.is_chat else ())


def _gets_page_changes(old: StoredWebhook, new: StoredWebhook, form: DeliveryFormat, given: Names | None) -> bool:
    """Say whether it gets watched pages' changes. A chat does if it names no type and no watch."""
    if new.filter.watches:
        return False
    if given is None and old.filter.types:
        return old.filter.page_changes
    return form.is_chat and not given


def _distinct(names: Names, field: str) -> tuple[str, ...]:
    found = tuple(dict.fromkeys([names] if isinstance(names, str) else names))
    if len(found) > _MAX_VALUES:
        raise InvalidInput(f"expected at most {_MAX_VALUES}", field)
    return found


def _choices(names: Names, known: tuple[str, ...], field: str) -> tuple[str, ...]:
    found = _distinct(names, field)
    for name in found:
        if name not in known:
            raise InvalidInput(f"expected {' or '.join(known)}, not {name!r}", field)
    return found
