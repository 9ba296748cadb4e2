"""Reads a response's body, decompressing it as it arrives, up to a size limit.

Content-Encoding is only a hint, since servers get it wrong both ways. The decompressors give their output in small
pieces, however much a few bytes stand for.
"""

import io
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Literal, Protocol

import brotli

from feedweir.errors import Cause, FetchError
from feedweir.web.connections import Deadline

_MAX_LAYERS = 4
_MAX_WASTED_BYTES = 262_144
_GZIP_MAGIC = b"\x1f\x8b\x08"
_LARGEST_WINDOW = 1 << 24
_PIECE_BYTES = 65_536
_SAMPLE_BYTES = 1024
_MAX_TRIAL_BYTES = 262_144
_COMPRESSIONS = {"gzip", "x-gzip", "deflate", "br", "zstd", "compress"}
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*[<{].{15}", re.DOTALL)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")  # They are a tenth of compressed bytes, and rare in text.


class Codec(Protocol):
    name: str

    @property
    def finished(self) -> bool:
        """Say whether the data so far is a whole stream."""

    def feed(self, data: bytes) -> Iterator[bytes]:
        """Yield the decompressed pieces, or raise FetchError if the data is damaged."""


class RawDeflate:
    """Deflate without zlib's header, which some servers send as "deflate" against RFC 9110 §8.4.1.2."""

    name = "deflate"
    _window_bits = -zlib.MAX_WBITS

    def __init__(self) -> None:
        self._stream = zlib.decompressobj(self._window_bits)

    @property
    def finished(self) -> bool:
        return self._stream.eof

    def feed(self, data: bytes) -> Iterator[bytes]:
        while not self._stream.eof:
            before = self._stream.copy()
            try:
                piece = self._stream.decompress(data, _PIECE_BYTES)
            except zlib.error:
                # zlib discards the output of a call that fails: for a wrong checksum, that can be the whole feed.
                with suppress(zlib.error):
                    yield from (before.decompress(data[at : at + 1]) for at in range(len(data)))
                raise _damaged(self) from None
            yield piece
            data = self._stream.unconsumed_tail
            if not data and len(piece) < _PIECE_BYTES:
                return


class Zlib(RawDeflate):
    _window_bits = zlib.MAX_WBITS


class Gzip(RawDeflate):
    """Gzip with any number of members. What follows the last is ignored, because caching plug-ins append comments."""

    name = "gzip"
    _window_bits = 16 + zlib.MAX_WBITS
    _after_member = b""

    def feed(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._stream.eof:
                data = self._after_member + data
                if not data.startswith(_GZIP_MAGIC):
                    self._after_member = data[: len(_GZIP_MAGIC)]  # The next chunk may complete it.
                    return
                self._stream, self._after_member = zlib.decompressobj(self._window_bits), b""
            yield from super().feed(data)
            data = self._stream.unused_data


class Brotli:
    name = "br"

    def __init__(self) -> None:
        self._stream = brotli.Decompressor()

    @property
    def finished(self) -> bool:
        return bool(self._stream.is_finished())

    def feed(self, data: bytes) -> Iterator[bytes]:
        while not self.finished:
            try:
                piece = self._stream.process(data, output_buffer_limit=_PIECE_BYTES)
            except brotli.error:
                raise _damaged(self) from None
            if not piece and self._stream.can_accept_more_data():
                return
            yield piece
            data = b""


def read_body(
    chunks: Iterator[bytes], content_encoding: str, cap: int, deadline: Deadline
) -> tuple[bytes, FetchError | None]:
    """Return what arrived, however the body ended, and the reason if that is not all of it."""
    body = io.BytesIO()
    try:
        for piece in _decode_layers(chunks, _labels_in(content_encoding), deadline):
            room = cap - body.tell()
            body.write(piece[:room])
            if len(piece) > room:
                raise FetchError(Cause.TOO_LARGE, f"the body is larger than max_body_bytes ({cap:,} bytes)")
    except FetchError as cut:
        # The error is copied, because its traceback would keep every decompressor's buffers alive.
        return body.getvalue(), FetchError(cut.cause, str(cut))
    return body.getvalue(), None


def stream_body(chunks: Iterator[bytes], headers: Mapping[str, str], cap: int, deadline: Deadline) -> Iterator[bytes]:
    """Yield the body in pieces. Only a labelled compression is undone, as a file may be a gzip in its own right."""
    too_large = FetchError(Cause.TOO_LARGE, f"the body is larger than {cap:,} bytes")
    length = headers.get("content-length", "")
    if length.isdecimal() and float(length) > cap:
        raise too_large
    for label in _labels_in(headers.get("content-encoding", ""))[:_MAX_LAYERS]:
        sample, chunks = _peek(chunks)
        if codec := _codec_for(sample, label):
            chunks = _decompress(chunks, codec, deadline)
    room = cap
    for piece in chunks:
        room -= len(piece)
        if room < 0:
            raise too_large
        yield piece


def _decode_layers(
    chunks: Iterator[bytes], labels: Sequence[str], deadline: Deadline, depth: int = 0, room: int = _LARGEST_WINDOW
) -> Iterator[bytes]:
    """Undo each layer of compression.

    The layers share `room` for brotli's windows, since with one each a batch of bombs would outgrow its function's
    memory.
    """
    sample, chunks = _peek(chunks)
    label = labels[depth] if depth < len(labels) else None
    window = _brotli_window(sample)
    if codec := _codec_for(sample, label, allow_brotli=window <= room):
        if depth == _MAX_LAYERS:
            raise FetchError(Cause.COMPRESSION, f"the body is compressed more than {_MAX_LAYERS} times over")
        room -= window if isinstance(codec, Brotli) else 0
        yield from _decode_layers(_decompress(chunks, codec, deadline), labels, deadline, depth + 1, room)
    elif label == "br" and window > room and not _is_legible(sample):
        raise FetchError(Cause.COMPRESSION, f"the body's layers of br need over {_LARGEST_WINDOW >> 20} MB to undo")
    else:
        yield from chunks
        if label and not _is_legible(sample):
            raise FetchError(Cause.COMPRESSION, f"the body is labelled {label}, but cannot be decompressed")


def _decompress(chunks: Iterator[bytes], codec: Codec, deadline: Deadline) -> Iterator[bytes]:
    taken = given = 0
    for chunk in chunks:
        for piece in codec.feed(chunk):
            given += len(piece)
            yield piece
        deadline.check()  # An inner layer can keep busy for long without a read.
        taken += len(chunk)
        if taken > 2 * given + _MAX_WASTED_BYTES:  # The cap alone would never end such a stream.
            raise FetchError(Cause.COMPRESSION, f"the body's {codec.name} data goes on and on, but holds nothing")
    if not codec.finished:
        raise FetchError(Cause.COMPRESSION, f"the body's {codec.name} data ends too soon")


def _peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Return the first bytes and the whole stream. A failure is raised only after the bytes that came before it."""
    head = b""
    try:
        while len(head) < _SAMPLE_BYTES and (chunk := next(chunks, None)) is not None:
            head += chunk
    except FetchError as cut:
        chunks = _raise_on_read(cut)
    return head[:_SAMPLE_BYTES], chain([head], chunks)


def _raise_on_read(cut: FetchError) -> Iterator[bytes]:
    yield from ()
    raise cut


def _brotli_window(start: bytes) -> int:
    """Return the most memory that a stream with this start can make its decoder fill (RFC 7932 §9.1)."""
    return 1 << (17 + (start[0] >> 1 & 7) if start and start[0] & 1 else 16)


def _damaged(codec: Codec) -> FetchError:
    return FetchError(Cause.COMPRESSION, f"the body's {codec.name} compression is damaged")


def _labels_in(content_encoding: str) -> list[str]:
    """Return the compressions in the header, outermost first, without the likes of "identity" and "UTF-8"."""
    labels = (label.strip() for label in reversed(content_encoding.lower().split(",")))
    return [label for label in labels if label in _COMPRESSIONS]


def _codec_for(sample: bytes, label: str | None, *, allow_brotli: bool = True) -> Codec | None:
    """Return a decompressor for a body that starts with `sample`, or None if it does not seem compressed."""
    if sample.startswith(_GZIP_MAGIC):
        return Gzip()
    if label is None and _is_text(sample):
        return None
    # The rest have no magic number, so they are tried. One can pass for another for a while: the output decides.
    kinds: list[type[Codec]] = [Zlib, Brotli, RawDeflate] if allow_brotli else [Zlib, RawDeflate]
    possible: type[Codec] | None = None
    for kind in sorted(kinds, key=lambda kind: kind.name != label):
        if (output := _decompress_sample(kind, sample)) is None:
            continue
        if (kind is Zlib and output) or (_MARKUP.match(output) and _is_legible(output) and output not in sample):
            return kind()
        if kind.name == label:
            possible = kind
    return possible() if possible else None


def _is_legible(sample: bytes) -> bool:
    """Say whether the sample is text, allowing UTF-16 and a few stray control characters."""
    if sample.startswith((b"\xff\xfe", b"\xfe\xff", b"<\0", b"\0<")):
        return True
    return len(_CONTROL.findall(sample)) * 25 <= len(sample)


def _decompress_sample(kind: type[Codec], sample: bytes) -> bytes | None:
    """Return the decompressed sample, or None if it cannot be in this compression."""
    output, state = _try_codec(kind, sample)
    if _is_text(sample):
        # A short stream can look like text by chance; text that passes for a stream will not end on its last byte.
        fits = state == "finished" and _try_codec(kind, sample[:-1])[1] == "open"
    else:
        # zlib's header has a checksum, so any damage beyond it is real.
        fits = state != "damaged" or (kind is Zlib and bool(output))
    return output if fits else None


def _try_codec(kind: type[Codec], sample: bytes) -> tuple[bytes, Literal["open", "finished", "damaged"]]:
    codec, output = kind(), b""
    try:
        for piece in codec.feed(sample):
            output += piece
            if len(output) > _MAX_TRIAL_BYTES:
                break
    except FetchError:
        return output, "damaged"
    return output, "finished" if codec.finished else "open"


def _is_text(sample: bytes) -> bool:
    return not _CONTROL.search(sample)
