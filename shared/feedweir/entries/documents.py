"""Parsing payloads and responses into documents, with the parser of the feed's source."""

import threading
from contextlib import suppress

from feedweir.errors import NotFound, ParseError
from feedweir.fetching.responses import response_error, with_advice
from feedweir.model.documents import Channel, Document
from feedweir.model.entries import Payload
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.parsing.plain_text import clip
from feedweir.ports import Context
from feedweir.store import payloads

_PARSE_LOCK = threading.Lock()  # A tree takes many times its payload's memory, and threads would not speed up parsing.


def read(ctx: Context, payload: Payload) -> Document:
    """Parse a stored payload. Raises ParseError."""
    fetch, parse = payload.fetch, ctx.source.parse.load()
    with _PARSE_LOCK, ctx.tracer.span("parse", fetch_id=fetch.fetch_id):
        return parse(payload.body, ctx.settings, url=fetch.url, content_type=fetch.content_type, cut=fetch.truncated)


def reread(ctx: Context, fetch_id: str) -> tuple[Payload, Document] | None:
    """Load a payload and parse it. Returns None if it is gone, is an error page or is not a feed."""
    with suppress(NotFound, ParseError):
        payload = payloads.get(ctx.blobs, fetch_id)
        if 200 <= payload.fetch.http_status < 300:
            return payload, read(ctx, payload)
    return None


def clip_channel(channel: Channel) -> Channel:
    """Limit the size of a channel's fields, since every poll reads the profile and every entry repeats its title."""
    return replace(
        channel,
        title=channel.title and clip(channel.title, 300),
        description=channel.description and clip(channel.description, 1000),
        language=channel.language and channel.language[:35],
        authors=tuple(author for author in channel.authors[:10] if len(repr(author)) < 1000),
        categories=tuple(clip(category, 100) for category in channel.categories[:20]),
    )


def parse_response(ctx: Context, response: Response) -> Document:
    """Parse a response to see whether it is a feed, storing nothing. Raises PublisherError."""
    if error := response_error(response):
        raise error
    parse, content_type = ctx.source.parse.load(), response.headers.get("content-type")
    try:
        return parse(response.body, ctx.settings, url=response.url, content_type=content_type, cut=bool(response.cut))
    except ParseError as problem:
        raise with_advice(problem) from None
