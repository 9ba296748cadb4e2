"""Loads curated lists of feeds as seeds, and removes seeds. It makes no request and subscribes to nothing."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any

from feedweir import url_tokens, urls
from feedweir.directory import privacy, reindex, rows, storage
from feedweir.directory.index import open_current, publish_edit
from feedweir.directory.values import DirectoryFeed, SeedResult, SeedStatus
from feedweir.errors import InvalidInput
from feedweir.model.values import replace
from feedweir.parsing.lists import opml
from feedweir.parsing.lists.reader import decode_file, parse_list
from feedweir.parsing.lists.rows import Listed, row_from
from feedweir.ports import Context
from feedweir.settings import read_setting


def parse_seeds(body: bytes, name: str) -> tuple[list[DirectoryFeed | SeedResult], str | None]:
    """Return a seed or an error for each row of a list, and the name of the list's encoding if it was guessed."""
    listed = parse_list(body, name)
    text, guessed = decode_file(body, None)
    raw_fields = _raw_fields(text)
    results: list[DirectoryFeed | SeedResult] = []
    for row in listed:
        try:
            results.append(_checked_seed(row, raw_fields.get(row.url, {})))
        except InvalidInput as problem:
            error = rows.one_line(f"{name}, {row.where}: {problem}", 1000)
            title = rows.one_line(url_tokens.mask_text(row.title or ""), 200)  # A list may use the address as a title.
            results.append(SeedResult(url=None, title=title, status=SeedStatus.ERROR, error=error))
    return results, guessed


def seed(ctx: Context, given: Iterable[DirectoryFeed | SeedResult]) -> list[SeedResult]:
    """Store the given seeds and index them. A result among them is an earlier error, and is passed through."""
    reindex.index_new_seeds(ctx)  # An earlier run may have been cut short.
    changed: dict[str, DirectoryFeed] = {}
    results = []
    with closing(open_current(ctx)[0]) as index:
        for feed in given:
            if isinstance(feed, SeedResult):
                results.append(feed)
                continue
            address = rows.address_key(feed.url)
            old = changed.get(address) or index.seed_at(address)
            # The first list's values win, or two lists that differ would change the row at every seeding.
            new, status = feed, SeedStatus.ADDED
            if old:
                new = replace(rows.with_seed(old, feed), topics=rows.unique_topics(old.topics + feed.topics))
                status = SeedStatus.EXISTS if new == old else SeedStatus.UPDATED
            if new != old:
                changed[address] = new
            results.append(SeedResult(url=new.url, title=new.title, topics=new.topics, status=status))
    storage.put_seeds(ctx.blobs, list(changed.values()))
    reindex.index_new_seeds(ctx)
    return results


def remove(ctx: Context, addresses: Sequence[str]) -> list[SeedResult]:
    """Remove seeds from the stored lists, from which the file can be rebuilt, and then from the file."""
    reindex.index_new_seeds(ctx)
    wanted = {rows.address_key(url): url for url in addresses}
    for key in storage.seed_keys(ctx.blobs):
        seeds = storage.read_seeds(ctx.blobs, key)
        kept = [each for each in seeds if rows.address_key(each.url) not in wanted]
        if len(kept) < len(seeds):
            storage.replace_seeds(ctx.blobs, key, kept)
    removed: dict[str, DirectoryFeed | None] = {}
    publish_edit(ctx, lambda index, _: removed.update({address: index.drop_seed(address) for address in wanted}))
    return [_removal_result(url_tokens.mask_text(url), removed[address]) for address, url in wanted.items()]


def _removal_result(url: str, seed: DirectoryFeed | None) -> SeedResult:
    if seed is None:
        return SeedResult(url=url, status=SeedStatus.ERROR, error=f"{url} is not a seed")
    title = seed.title and url_tokens.mask_text(seed.title)
    return SeedResult(url=url, title=title, topics=seed.topics, status=SeedStatus.REMOVED)


def _checked_seed(row: Listed, fields: Mapping[str, Any]) -> DirectoryFeed:
    if row.error or not row.url:
        raise InvalidInput(row.error or "it has no address")
    typed, login = urls.split_login(row.url)
    url = urls.feed_address(typed)
    if login or privacy.may_hold_a_token(url) or row.tenant_id or _says_private(row):
        raise InvalidInput("it is private, a tenant's or has a secret in its address, and seeds are shown to all")
    texts = {name: value for name, value in fields.items() if isinstance(value, str)}
    site = urls.split_login(rows.one_line(row.site_url or texts.get("site"), urls.MAX_LENGTH) or "")[0]
    topics = row_from([("tags", fields.get("topics") or fields.get("topic"))], "").tags
    return DirectoryFeed(
        url=url,
        title=rows.one_line(row.title, 200),
        site_url=site if site.startswith(("http://", "https://")) and not url_tokens.has_token(site) else None,
        description=rows.one_line(texts.get("description"), 300),
        language=rows.one_line(texts.get("language"), 35),
        topics=rows.unique_topics(row.tags + topics),
        seeded=True,
        canonical=rows.is_canonical(url),
    )


def _says_private(row: Listed) -> bool:
    """Whether the row has `private` on. Raises InvalidInput for a value that is neither on nor off."""
    return bool(read_setting("private", str(row.settings.get("private", "off"))))


def _raw_fields(text: str) -> dict[str | None, Mapping[str, Any]]:
    """Return each row's raw fields, by address. The import's reader drops descriptions, which a seed needs."""
    found: dict[str | None, Mapping[str, Any]] = {}

    def keep(values: dict[str, Any]) -> dict[str, Any]:
        found.setdefault(row_from(values.items(), "").url, values)
        return values

    if text.lstrip("\ufeff \t\r\n").startswith(("[", "{")):
        for document in (text, *re.findall(r"(?m)^\{.*\}", text)):
            with suppress(ValueError, RecursionError):
                json.loads(document.lstrip("\ufeff"), object_hook=keep, strict=False)
    else:
        for outline in re.split(r"(?i)<outline(?=\s)", text)[1:]:
            keep(opml.parse_attributes(outline)[0])
    return found
