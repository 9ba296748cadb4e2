"""Polling over real TLS on loopback, with an authority that is trusted through SSL_CERT_FILE."""

import ssl
from datetime import UTC, datetime

import pytest
import trustme

from tests.support.feeds import rss
from tests.support.site import Site

WRONG = {
    "mismatch": lambda authority: authority.issue_cert("other.example"),
    "expired": lambda authority: authority.issue_cert("127.0.0.1", not_after=datetime(2020, 1, 1, tzinfo=UTC)),
    "issuer": lambda _: trustme.CA().issue_cert("127.0.0.1"),
}


@pytest.fixture
def authority(weir, tmp_path):
    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(roots := tmp_path / "roots.pem")
    weir.env["SSL_CERT_FILE"] = str(roots)
    return trusted


def site_with(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return Site(tls=context)


def test_a_feed_is_polled_over_tls_while_its_authority_is_trusted(weir, authority):
    with site_with(authority.issue_cert("127.0.0.1")) as site:
        [feed] = weir.json("add", site.serve("/feed", rss(1)), "--no-check")
        [polled] = weir.json("poll", feed["id"])
        assert feed["url"].startswith("https://")
        assert [entry["title"] for entry in polled["new_entries"]] == ["Post 1"]

        del weir.env["SSL_CERT_FILE"]
        [polled] = weir.json("poll", feed["id"], status=1)
        assert "the TLS certificate was refused" in polled["error"]
        assert len(site.visits_to("/feed")) == 1


@pytest.mark.parametrize("fault", WRONG)
def test_a_wrong_certificate_fails_the_poll_before_any_request(weir, authority, fault):
    with site_with(WRONG[fault](authority)) as site:
        [feed] = weir.json("add", site.serve("/feed", rss(1)), "--no-check")
        [polled] = weir.json("poll", feed["id"], status=1)
    assert "the TLS certificate was refused" in polled["error"]
    assert fault in polled["error"]
    assert (polled["new_entries"], site.visits) == ([], [])
