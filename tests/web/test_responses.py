import gzip
import itertools
import random
from contextlib import suppress

import pytest

from feedweir.errors import Cause, FetchError
from tests.support.site import Page
from tests.web.rig import FEED, OK, answering, failure, get

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


@pytest.mark.parametrize(
    "answer",
    [
        CHUNKED + b"1\r\no\r\n1;note\r\nk\r\n0\r\nTrailer: x\r\n\r\n",
        b"HTTP/1.0 200\n\nok",
        b"\r\n" + OK,
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK,
        b"HTTP/1.1 200 OK\r\nPHP Warning: oops\r\nTransfer-Encoding: chunked \r\n\r\n2\r\nok\r\n0\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: soon\r\n\r\nok",
        b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 2\r\n\r\nok",
    ],
)
def test_untidy_http_is_read(web, raw, answer):
    response = web.fetch(get(raw(answer).url))
    assert (response.status, response.body, response.cut) == (200, b"ok", None)


def test_a_folded_header_is_one_line(web, raw):
    answer = b"HTTP/1.1 304 Not Modified\r\n stray\r\nLink: a,\r\n\t b \r\nETag:\r\n c\0d\r\n\r\n"
    assert web.fetch(get(raw(answer).url)).headers == {"link": "a, b", "etag": "c d"}


def test_too_many_headers_are_refused(web, raw):
    answer = b"HTTP/1.1 200 OK\r\n" + b"A: b\r\n" * 101 + b"\r\n"
    assert "more than 100 headers" in str(failure(web, get(raw(answer).url)))


def test_repeated_headers_are_joined(web, raw):
    assert web.fetch(get(raw(b"HTTP/1.1 200 OK\r\nLink: a\r\nLINK: b\r\n\r\n").url)).headers == {"link": "a, b"}


@pytest.mark.parametrize("answer", [b"", b"SSH-2.0\r\n", b"HTTP/1.1 200 OK\r\nETag: ", b"HTTP/7 200 OK\r\n\r\n"])
def test_what_is_not_a_response_is_a_connection_error(web, raw, answer):
    assert failure(web, get(raw(answer).url)).cause is Cause.CONNECTION


@pytest.mark.parametrize("filler", [b"x", b"A: b\r\n", b"\r\nHTTP/1.1 100 Continue\r\n"])
def test_endless_headers_are_ended(web, raw, filler):
    server = raw(answering(b"HTTP/1.1 100 Continue\r\n", lambda peer: peer.drip(filler * 50_000)))
    assert "headers run past" in str(failure(web, get(server.url)))


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.1 200 OK\r\nContent-Length: 999999999999\r\n\r\n<rss>",
        b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n" + gzip.compress(b"<rss>", mtime=0)[:-8],
        CHUNKED + b"9\r\n<rss>",
        CHUNKED + b"5\r\n<rss>\r\n",
        CHUNKED + b"5\r\n<rss>\r\nnonsense\r\n",
    ],
)
def test_a_body_that_breaks_off_keeps_what_arrived(web, raw, answer):
    response = web.fetch(get(raw(answer).url))
    assert (response.body, response.cut.cause) == (b"<rss>", Cause.CUT_OFF)


def test_an_endless_body_is_cut_at_the_cap(web, site):
    response = web.fetch(get(site.serve("/", Page(itertools.repeat(FEED))), cap=5000))
    assert (response.body, response.cut.cause) == (FEED[:5000], Cause.TOO_LARGE)


def test_media_is_refused_without_waiting_for_it(web, raw):
    response = web.fetch(get(raw(answering(b"HTTP/1.1 200 OK\r\nContent-Type: Audio/MPEG\r\n\r\n")).url))
    assert (response.body, response.cut.cause) == (b"", Cause.MEDIA)


def test_media_that_comes_with_an_error_is_read(web, site):
    response = web.fetch(get(site.serve("/", Page(b"GIF89a\0\1", 404, {"Content-Type": "image/gif"}))))
    assert (response.body, response.cut) == (b"GIF89a\0\1", None)


@pytest.mark.parametrize("framing", [b"Content-Length: 50", b"Transfer-Encoding: chunked"])
@pytest.mark.parametrize(("method", "status"), [("GET", 304), ("GET", 204), ("HEAD", 200)])
def test_some_responses_have_no_body_whatever_their_labels(web, raw, method, status, framing):
    head = b"HTTP/1.1 %d X\r\nContent-Encoding: gzip\r\nContent-Type: image/png\r\n%s\r\n\r\n" % (status, framing)
    response = web.fetch(get(raw(answering(head)).url, method=method))
    assert (response.status, response.body, response.cut) == (status, b"", None)


def test_no_mangled_answer_raises_anything_but_a_fetch_error(web, raw):
    dice, packed = random.Random(3), gzip.compress(FEED[:300], mtime=0)
    seeds = [
        b"HTTP/1.1 200 OK\r\nContent-Encoding: br, gzip\r\nContent-Length: %d\r\n\r\n%s" % (len(packed), packed),
        CHUNKED + b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed), packed),
        b"HTTP/1.1 301 Moved\r\nContent-Type: multipart/mixed; boundary=a\r\nLocation: http://a.example:1/b\r\n\r\n",
    ]
    answer = bytearray()
    server = raw(lambda peer: (peer.request(), peer.send(bytes(answer))))
    outcomes = set()
    for _ in range(400):
        answer[:] = dice.choice(seeds)
        for _ in range(dice.randint(1, 3)):
            at = dice.randrange(len(answer))
            answer[at : at + dice.randrange(3)] = dice.choice([b"\r", b"\n", b"-", b"[", b"9" * 30, dice.randbytes(1)])
        with suppress(FetchError):
            cut = web.fetch(get(server.url, redirects=0)).cut
            outcomes.add(cut and cut.cause)
    assert outcomes == {None, Cause.CUT_OFF, Cause.COMPRESSION}
