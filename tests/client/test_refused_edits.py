"""An edit or an addition that is refused leaves nothing behind."""

import pytest

from feedweir.client import Login
from feedweir.errors import InvalidInput
from tests.support.feeds import rss

GOOD_LOGIN = Login(bearer="token")
BAD_LOGIN = Login(basic="no colon")
GOOD_PROXY = "http://jo:password@127.0.0.1:1"
MASKED_PROXY = "http://***@127.0.0.1:1"
REFUSED = {
    "login": {"login": BAD_LOGIN, "proxy": GOOD_PROXY},
    "proxy": {"login": GOOD_LOGIN, "proxy": MASKED_PROXY},
}
ONE_TAG_TOO_MANY = {"login": GOOD_LOGIN, "add_tags": [f"tag {number}" for number in range(50)]}


@pytest.mark.parametrize("edits", [*REFUSED.values(), ONE_TAG_TOO_MANY], ids=[*REFUSED, "tags"])
def test_a_refused_edit_keeps_neither_its_address_nor_its_secrets(world, site, edits):
    feed = world.feeds.add(site.serve("/one", rss(1)), tags=["own"])
    other = site.serve("/other", rss(2))
    with pytest.raises(InvalidInput):
        world.feeds.edit(feed.id, url=other, **edits)
    assert world.feeds.add(other).url == other
    assert list(world.ctx.secrets.names()) == []


def test_an_edit_to_another_feeds_address_keeps_no_secret(world, site):
    feed = world.feeds.add(site.serve("/one", rss(1)))
    other = world.feeds.add(site.serve("/other", rss(2)))
    with pytest.raises(InvalidInput, match="another feed"):
        world.feeds.edit(feed.id, url=other.url, login=GOOD_LOGIN, proxy=GOOD_PROXY)
    assert list(world.ctx.secrets.names()) == []


@pytest.mark.parametrize("given", REFUSED.values(), ids=REFUSED)
def test_a_refused_addition_keeps_no_secret(world, site, given):
    with pytest.raises(InvalidInput):
        world.feeds.add(site.serve("/one", rss(1)), check=False, **given)
    assert list(world.ctx.secrets.names()) == []


@pytest.mark.parametrize("given", REFUSED.values(), ids=REFUSED)
def test_nor_does_an_edit_that_is_refused_before_its_scraper_is_tried(world, site, given):
    feed = world.feeds.add(site.serve("/one", rss(1)))
    with pytest.raises(InvalidInput):
        world.feeds.edit(feed.id, scraper={"mode": "direct"}, **given)
    assert list(world.ctx.secrets.names()) == []
