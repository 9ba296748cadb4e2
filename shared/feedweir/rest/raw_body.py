"""A request's body as it was sent, so far as an HTTP API's event still has it.

API Gateway gives Base64 for most media types. It decodes `text/*`, `application/xml` and `application/json` as UTF-8,
and bytes that are not UTF-8 are then gone: the event has no other copy, and an HTTP API has no `binaryMediaTypes`.
"""

import base64
from collections.abc import Mapping
from typing import Any, NamedTuple

ALTERED_ADVICE = (
    "Content-Type: API Gateway reads a body of this type as UTF-8, which altered this one, so nothing was stored; "
    'send the same bytes with "Content-Type: application/octet-stream"'
)


class RawBody(NamedTuple):
    data: bytes
    altered: bool  # These are not the bytes that were sent.


def read_body(event: Mapping[str, Any]) -> RawBody:
    """Return an event's body as bytes, and whether API Gateway has altered them."""
    text = event.get("body") or ""
    if event.get("isBase64Encoded"):
        return RawBody(base64.b64decode(text), altered=False)
    data = text.encode(errors="replace")
    # U+FFFD stands in for each lost byte, and takes three. So the length tells it from one that the sender wrote.
    if sent_length := event["headers"].get("content-length"):
        return RawBody(data, altered=sent_length.lstrip("0") != str(len(data)).lstrip("0"))
    return RawBody(data, altered="\ufffd" in text)
