"""Reads and checks the construct's `feeds` property at synth, and makes an asset of the result."""

import os
import re
import warnings
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path

import msgspec
from aws_cdk import Stage, Token
from aws_cdk import aws_s3_assets as assets
from constructs import Construct

from feedweir import urls
from feedweir.client.files import read_list
from feedweir.errors import InvalidInput, NotFound
from feedweir.feeds import identifiers
from feedweir.feeds.declared_state import DeclaredFeed, FeedKey
from feedweir.feeds.feed_input import check_source
from feedweir.model.values import replace
from feedweir.parsing.lists.rows import EmptyList, Listed, is_address
from feedweir.settings import Scope, Settings, validate_settings
from feedweir.wiring.registry import REGISTRY

FeedList = str | os.PathLike[str] | Sequence[str | Mapping[str, object]]
_MAX_PROBLEMS_SHOWN = 10
_SECRET_ADVICE = 'would be readable in the CDK assets bucket; leave it out, and set it with "feedweir edit"'


def read_declared_feeds(feeds: FeedList, defaults: Settings) -> list[DeclaredFeed]:
    """Return one row for each address and tenant, or raise an InvalidInput that names the bad rows."""
    rows: dict[FeedKey, DeclaredFeed] = {}
    problems = []
    for listed in _read_rows(feeds):
        try:
            row = _check_row(listed, defaults)
            rows[row.place] = _merge_duplicates(rows[row.place], row) if row.place in rows else row
        except InvalidInput as problem:
            problems.append(f"{listed.where}: {problem}")
    if problems:
        more = [f"and {len(problems) - _MAX_PROBLEMS_SHOWN} more"] if len(problems) > _MAX_PROBLEMS_SHOWN else []
        raise InvalidInput("\n  ".join([*problems[:_MAX_PROBLEMS_SHOWN], *more]), "feeds")
    return list(rows.values())


def _read_rows(feeds: FeedList) -> list[Listed]:
    if isinstance(feeds, str | os.PathLike):
        return _read_file(feeds)
    if not isinstance(feeds, Sequence):
        raise InvalidInput(f"expected a list or a file's path, not {type(feeds).__name__}", "feeds")
    return [_read_item(item, f"item {number}") for number, item in enumerate(feeds, 1)]


def _read_file(path: str | os.PathLike[str]) -> list[Listed]:
    if "://" in os.fspath(path):
        raise InvalidInput("a string is a file's path; put addresses in a list", "feeds")
    try:
        rows = read_list(path)
    except EmptyList:  # Its last feed has been dropped.
        return []
    except (InvalidInput, NotFound) as problem:
        raise InvalidInput(str(problem), "feeds") from None
    if guess := rows[0].guessed_encoding:
        warnings.warn(f"{path} is read as {guess}; if its titles or tags look wrong, save it as UTF-8", stacklevel=2)
    return rows


def _read_item(item: object, where: str) -> Listed:
    """Read one item of a list. An unknown key is kept and refused later, unlike a file's spare columns."""
    match {"url": item} if isinstance(item, str) else item:
        case {"url": str(url), **rest}:
            tags, tenant_id = rest.pop("tags", None) or (), rest.pop("tenant_id", None)
            title, paused = rest.pop("title", None), rest.pop("paused", False)
        case _:
            return Listed(url=None, where=where, error='expected an address, or a mapping with a "url"')
    tags = tags.split(",") if isinstance(tags, str) else tags
    if not isinstance(tags, list | tuple) or not all(isinstance(tag, str) for tag in tags):
        return Listed(url=url, where=where, error="tags: expected a list of strings")
    if not (isinstance(tenant_id, str | None) and isinstance(title, str | None) and isinstance(paused, bool)):
        return Listed(url=url, where=where, error="tenant_id and title must be strings, and paused true or false")
    settings = {str(name): value for name, value in rest.items() if value is not None}
    if Token.is_unresolved(f"{url} {tags} {tenant_id} {title} {settings}"):
        return Listed(url=url, where=where, error="it holds a value that is not known until the deploy")
    return Listed(
        url=url, title=title, tags=tuple(tags), tenant_id=tenant_id, paused=paused, settings=settings, where=where
    )


def _check_row(listed: Listed, defaults: Settings) -> DeclaredFeed:
    if listed.error:
        raise InvalidInput(listed.error)
    typed, login = urls.split_login(listed.url or "")
    if login is not None:
        raise InvalidInput(f"its login {_SECRET_ADVICE}", "url")
    if "@" in str(listed.settings.get("proxy", "")):
        raise InvalidInput(f"its password {_SECRET_ADVICE}", "proxy")
    url = urls.feed_address(typed)
    if not is_address(typed):
        raise InvalidInput(f"{urls.without_password(typed)[:200]!r} is not an address", "url")
    settings = validate_settings(listed.settings, Scope.FEED)
    check_source(Settings().given(settings), REGISTRY)
    defaults.given(settings).check_bounds(settings)
    return DeclaredFeed(
        url,
        tenant_id=identifiers.checked_tenant(listed.tenant_id),
        title=re.sub(r"[\s\ud800-\udfff]+", " ", listed.title or "").strip() or None,
        tags=identifiers.checked_tags(listed.tags),
        settings=settings,
        paused=listed.paused,
    )


def _merge_duplicates(first: DeclaredFeed, again: DeclaredFeed) -> DeclaredFeed:
    """Combine two rows for one feed. OPML lists a feed once in each of its folders."""
    for name, text in again.settings.items():
        if first.settings.get(name, text) != text:
            raise InvalidInput(f"{first.url} is listed earlier with another value", name)
    tags = identifiers.checked_tags((*first.tags, *again.tags))
    return replace(first, tags=tags, settings={**first.settings, **again.settings}, paused=first.paused or again.paused)


def make_feed_list_asset(scope: Construct, rows: Sequence[DeclaredFeed]) -> assets.Asset:
    """Make the asset that holds the rows. The pipeline applies it after the deploy, which never waits for that."""
    body = msgspec.json.encode(rows, order="deterministic")
    stage = Stage.of(scope)
    assert stage
    # It cannot be a temporary file: with --no-staging, CDK reads it from here after the app has ended.
    path = Path(stage.outdir, f"feeds.{sha256(body).hexdigest()[:16]}.json").absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(body)
    return assets.Asset(scope, "DeclaredFeeds", path=str(path))
