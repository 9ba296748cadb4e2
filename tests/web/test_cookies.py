import pytest

from tests.support.site import Page, Site
from tests.web.rig import get


def setting(cookie, location):
    return Page(status=302, headers={"Location": location, "Set-Cookie": cookie})


def test_a_redirects_cookie_lasts_for_that_fetch_and_is_not_recorded(web, site):
    gate = setting("seen=1; Path=/; Expires=Fri, 01 Jan 2100 00:00:00 GMT", "/")
    url = site.serve("/", lambda visit: "ok" if "cookie" in visit.headers else gate)
    for _ in range(2):
        response = web.fetch(get(url))
        assert response.body == b"ok"
        assert "cookie" not in response.request_headers
    assert [visit.headers.get("cookie") for visit in site.visits] == [None, "seen=1"] * 2


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2"])
def test_a_cookie_never_goes_to_another_site(web, site, host):
    with Site(host) as other:
        away = other.serve("/", setting("theirs=1", site.serve("/back", "ok")))
        web.fetch(get(site.serve("/", setting("ours=1", away))))
        assert "cookie" not in other.visits[0].headers
    assert site.visits[-1].headers["cookie"] == "ours=1"


def test_a_cookie_joins_the_feeds_own(web, site):
    url = site.serve("/", setting("seen=2", site.serve("/end", "ok")))
    web.fetch(get(url, secret_headers={"cookie": "login=a; seen=1"}))
    assert site.visits[-1].headers["cookie"] == "login=a; seen=2"
