"""Stores payloads: the responses that entries are read from, as they were served.

Each is one gzip file: `gunzip` gives the body as served, and the file's comment holds the rest of the RawFetch as JSON.
S3's own metadata ends at 2 KB, and a second object would double the largest line of the bill.
"""

import gzip
import json
import re
import secrets
import uuid
import zlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from hashlib import sha256

import msgspec

from feedweir import url_tokens
from feedweir.errors import NotFound
from feedweir.model.entries import BodyRef, Payload, RawFetch
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.ports import FORMAT, Blobs
from feedweir.store import records

ID = re.compile(r"([0-9a-f]{32})-([0-9]{1,10})-([0-9]{8}T[0-9]{6}-[0-9a-f]{6}p?)")
_STAMP = "%Y%m%dT%H%M%S"
_HEADER_BYTES = 10
_FLAGS, _HAS_COMMENT = 3, 0x10  # RFC 1952 §2.3.1.
_SECRET_HEADERS = {"authorization", "proxy-authorization", "cookie", "set-cookie"}


def new_id(feed_id: str, revision: int, now: datetime, digest: str | None = None) -> str:
    """Make a payload's id. It spells out the blob key, so finding a payload takes no record.

    Given a hexadecimal `digest`, it is the same on every try.
    """
    suffix = digest[:6] if digest else secrets.token_hex(3)
    return f"{uuid.UUID(feed_id).hex}-{revision}-{now.strftime(_STAMP)}-{suffix}"


def new_archive_id(feed_id: str, now: datetime) -> str:
    """Make the id of an archive page's payload, which ends in "p" for the past.

    It sorts before the live payloads, so it is never taken for the feed's latest.
    """
    return f"{new_id(feed_id, 0, now)}p"


def is_archive(fetch_id: str) -> bool:
    return fetch_id.endswith("p")


def was_polled(fetch: RawFetch) -> bool:
    """Say whether the payload was fetched rather than pushed. A push has no request headers of ours."""
    return bool(fetch.request_headers)


def time_of(fetch_id: str) -> datetime:
    return datetime.fromisoformat(fetch_id.split("-")[2]).replace(tzinfo=UTC)


def order_of(fetch_id: str) -> tuple[int, str]:
    """Return the payload's revision and timestamp, by which a feed's payloads are ordered."""
    _, revision, stamp, _ = fetch_id.split("-")
    return int(revision), stamp


def folder(feed_id: str) -> str:
    return f"raw/{feed_id}/"


def put(blobs: Blobs, fetch_id: str, feed_id: str, response: Response) -> Payload:
    fetch = RawFetch(
        fetch_id=fetch_id,
        feed_id=feed_id,
        fetched_at=time_of(fetch_id),
        url=response.url,
        http_status=response.status,
        request_headers={
            name: value for name, value in response.request_headers.items() if name not in _SECRET_HEADERS
        },
        response_headers={name: value for name, value in response.headers.items() if name not in _SECRET_HEADERS},
        body_ref=BodyRef(blobs.storage, key_of(fetch_id)),
        body_sha256=sha256(response.body).hexdigest(),
        content_type=response.headers.get("content-type"),
        content_length=len(response.body),
        truncated=response.cut is not None,
    )
    return _write(blobs, fetch, response.body)


def copy(blobs: Blobs, payload: Payload, fetch_id: str) -> Payload:
    fetch = replace(payload.fetch, fetch_id=fetch_id, body_ref=BodyRef(blobs.storage, key_of(fetch_id)))
    return _write(blobs, fetch, payload.body)


def _write(blobs: Blobs, fetch: RawFetch, body: bytes) -> Payload:
    packed = gzip.compress(body, compresslevel=1, mtime=0)
    blobs.put(fetch.body_ref.key, _gzip_file(packed[:_HEADER_BYTES], fetch, packed[_HEADER_BYTES:]))
    return Payload(fetch, body)


def export_file(blobs: Blobs, fetch_id: str) -> bytes:
    """Return the payload's file with the tokens in its comment masked. The body stays as it was served."""
    fetch, packed = _read(blobs, fetch_id)
    rest = packed[packed.index(b"\0", _HEADER_BYTES) + 1 :]
    return _gzip_file(packed[:_HEADER_BYTES], mask_metadata(fetch), rest)


def mask_metadata(fetch: RawFetch) -> RawFetch:
    """Mask the metadata for users. The stored copy has the true address, against which links are resolved."""
    texts = {"url": fetch.url, "request_headers": fetch.request_headers, "response_headers": fetch.response_headers}
    return replace(fetch, **url_tokens.map_strings(texts, url_tokens.Mask([fetch.url]).message))


def _gzip_file(gzip_header: bytes, fetch: RawFetch, rest: bytes) -> bytes:
    header = bytearray(gzip_header)
    header[_FLAGS] |= _HAS_COMMENT
    comment = json.dumps({"format": FORMAT, **msgspec.to_builtins(fetch)}).encode("ascii")
    return b"".join([header, comment, b"\0", rest])


def get(blobs: Blobs, fetch_id: str) -> Payload:
    fetch, packed = _read(blobs, fetch_id)
    return Payload(fetch, zlib.decompress(packed, wbits=31))


def read_metadata(blobs: Blobs, fetch_id: str) -> RawFetch | None:
    try:
        return _read(blobs, fetch_id)[0]
    except NotFound:
        return None


def download_url(blobs: Blobs, fetch_id: str) -> str | None:
    return blobs.link(key_of(fetch_id), filename=fetch_id, encoding="gzip")


def _read(blobs: Blobs, fetch_id: str) -> tuple[RawFetch, bytes]:
    key = key_of(fetch_id)
    try:
        with blobs.open(key) as blob:
            packed = blob.read()
    except NotFound:
        raise NotFound(f"no payload {fetch_id}; it may have expired (retention_days)") from None
    metadata = json.loads(packed[_HEADER_BYTES : packed.index(b"\0", _HEADER_BYTES)])
    records.check_format(metadata["format"])
    metadata["body_ref"] = {"storage": blobs.storage, "key": key}  # The store may have been moved.
    return msgspec.convert(metadata, RawFetch), packed


def delete(blobs: Blobs, fetch_ids: Sequence[str]) -> None:
    blobs.delete([key_of(fetch_id) for fetch_id in fetch_ids])


def ids(blobs: Blobs, feed_id: str, revision: int | None = None) -> Iterator[str]:
    """Yield the ids of a feed's payloads, or of one revision's, oldest first."""
    for key in blobs.list(folder(feed_id) + ("" if revision is None else f"{revision:010}-")):
        number, _, rest = key.rpartition("/")[2].removesuffix(".gz").partition("-")
        yield f"{uuid.UUID(feed_id).hex}-{int(number)}-{rest}"


def key_of(fetch_id: str) -> str:
    if not (match := ID.fullmatch(fetch_id)):
        raise NotFound(f"{fetch_id!r} is not the id of a payload; an entry's raw_refs give those")
    return f"{folder(str(uuid.UUID(match[1])))}{int(match[2]):010}-{match[3]}.gz"
