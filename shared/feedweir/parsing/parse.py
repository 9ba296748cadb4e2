"""The way in: any payload to a Document, or to a ParseError that says what the payload is."""

from collections.abc import Sequence

from feedweir.errors import Cause, ParseError
from feedweir.model.documents import Document
from feedweir.parsing import jsonfeed
from feedweir.parsing.charsets import decode
from feedweir.parsing.compressed import inflated
from feedweir.parsing.drafts import Draft, Span
from feedweir.parsing.normalising import Normaliser
from feedweir.parsing.sniffing import find_root
from feedweir.parsing.xml import reading
from feedweir.settings import Settings


def parse(
    body: bytes, settings: Settings, *, url: str | None = None, content_type: str | None = None, cut: bool = False
) -> Document:
    """`cut` says that the body is known to be only the start of what the server had."""
    plain, too_large = inflated(body, settings.max_body_bytes)
    decoded = decode(plain, content_type, settings.encoding)
    data = decoded.data
    root = find_root(data)
    draft = (
        jsonfeed.read(data, root.start, settings) if root.type == "json" else reading.read(data, root, url, settings)
    )
    cut = cut or too_large or not (draft.ended or draft.capped)
    if cut and not draft.items:
        raise ParseError(Cause.UNPARSABLE, "the feed is cut off before the end of its first item")
    warnings = list(draft.warnings)
    if draft.capped:
        warnings.append(f"truncated: only the first {settings.max_items} items were read (max_items)")
    elif cut:
        warnings.append("truncated: the feed is cut off, so only its whole items were read")
    if decoded.warning:
        warnings.append(decoded.warning)
    normaliser = Normaliser(draft, url, settings.redact_emails, len(data))
    places = _places(draft, data, body) if plain is body else [None] * len(draft.items)
    return Document(
        normaliser.channel,
        tuple(normaliser.item(item, place) for (item, _), place in zip(draft.items, places, strict=True)),
        normaliser.links,
        truncated=cut or draft.capped,
        capped=draft.capped and not cut,
        warnings=tuple(warnings),
    )


def _places(draft: Draft, data: bytes, body: bytes) -> Sequence[Span | None]:
    """The items' bytes in the payload, if that is UTF-8 or has one byte for each character."""
    spans = [span for _, span in draft.items]
    if data is body:
        return spans
    if len(data.decode(errors="replace")) != len(body):
        return [None] * len(spans)
    places, read, characters = [], 0, 0
    for start, end in spans:
        first = characters + len(data[read:start].decode())
        read, characters = end, first + len(data[start:end].decode())
        places.append((first, characters))
    return places
