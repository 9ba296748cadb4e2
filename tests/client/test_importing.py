from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from feedweir.client import Login
from feedweir.errors import InvalidInput
from feedweir.parsing.lists.opml import write_opml
from feedweir.parsing.lists.reader import parse_list
from feedweir.parsing.lists.rows import Listed
from tests.support.feeds import rss

A, B = "https://a.example/feed", "https://b.example/rss"


def load(world, text, **options):
    return list(world.feeds.import_rows(parse_list(text.encode()), **options))


def described(world):
    return {
        (feed.url, feed.tenant_id): (feed.title, feed.tags, feed.settings, feed.health) for feed in world.feeds.list()
    }


def test_importing_again_adds_missing_tags_and_changes_nothing_else(world):
    first = load(world, f"url,title,tags\n{A},Old,x\na.example/feed,Other,y")
    assert [(row.status, row.tags) for row in first] == [("added", ("x",)), ("updated", ("x", "y"))]
    [before] = world.feeds.list()
    world.clock.sleep(60)
    again = load(world, f"url,title,tags,interval\n{A},New,y,2h\n{A},New,z,2h")
    assert [row.status for row in again] == ["exists", "updated"]
    [after] = world.feeds.list()
    assert (after.title, after.tags, after.settings, after.schedule) == ("Old", ("x", "y", "z"), {}, before.schedule)


def test_a_rows_own_values_win_and_a_bad_row_stops_no_other(world):
    text = f"url,Max Items,tenant\nftp://c.example,,\n{A},5,own\nhttps://me:hunter2@d.example,many,\n{B},,"
    rows = load(world, text, tags=["all"], tenant_id="given", max_items=9)
    assert [row.status for row in rows] == ["error", "added", "error", "added"]
    assert rows[2].error.startswith("line 4: max_items")
    assert "hunter2" not in repr(rows)
    assert described(world) == {
        (A, "own"): (None, ("all",), {"max_items": "5"}, "pending"),
        (B, "given"): (None, ("all",), {"max_items": "9"}, "pending"),
    }


def test_a_bad_setting_for_every_row_is_refused_at_once(embedded):
    with pytest.raises(InvalidInput, match="interval"):
        embedded.feeds.import_rows([Listed(url=A)], interval="often")


def test_a_dry_run_foresees_each_result_and_stores_nothing(embedded):
    embedded.feeds.add(B, check=False)
    before = described(embedded)
    rows = load(embedded, f"url,tags\n{A},x\n{A},y\n{A},x\n{B},\n{B},z", dry_run=True)
    assert [row.status for row in rows] == ["would_add", "would_update", "exists", "exists", "would_update"]
    assert described(embedded) == before


def test_a_listed_title_shows_until_the_first_poll_which_is_no_renaming(world, site):
    [row] = load(world, f"url,title\n{site.serve('/feed', rss(1))},Mine")
    assert (world.feeds.get(row.feed_id).title, site.visits_to("/feed")) == ("Mine", [])
    world.advance(60)
    assert world.feeds.get(row.feed_id).title == "Example blog"
    assert [detail["feed_title"] for detail in world.events()] == ["Example blog"]
    assert world.events("FeedUpdated") == []


def test_first_polls_are_spread_out(embedded):
    load(embedded, "\n".join(f"site{number}.example/feed" for number in range(201)))
    times = [feed.schedule.next_poll_at for feed in embedded.feeds.list()]
    assert (max(times) - min(times)).total_seconds() == 10


def test_racing_imports_make_each_feed_once_with_all_their_tags(embedded):
    text = "\n".join(f"site{number}.example/feed" for number in range(120))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda tag: load(embedded, text, tags=[tag]), "abcd"))
    assert len({row.feed_id for rows in results for row in rows}) == 120
    assert [sorted(feed.tags) for feed in embedded.feeds.list()] == [list("abcd")] * 120


def test_export_then_import_loses_nothing(world):
    rows = [
        Listed(url=f"{A}?a=1&copy=2", title='<Q&A> "é"', tags=("a, b", "c/d", "e"), settings={"interval": "2h"}),
        Listed(url=B, tenant_id="ours", paused=True, settings={"user_agent": 'It\'s "me", &amp; <you>'}),
        Listed(url=B, tags=("e",)),
    ]
    ids = [row.feed_id for row in world.feeds.import_rows(rows)]
    before, opml = described(world), world.feeds.export_opml().opml
    assert before[B, "ours"][-1] == "paused"
    assert sorted(each.get("xmlUrl") for each in ElementTree.fromstring(opml).iterfind(".//*[@xmlUrl]")) == [
        row.url for row in rows
    ]
    for feed_id in ids:
        world.feeds.remove(feed_id)
    assert [row.status for row in load(world, opml)] == ["added"] * 3
    assert described(world) == before


def test_a_setting_of_any_text_survives_opml():
    settings = {"free_text": 'a "b", c\r\n\t<!-- \\d+ &amp; \x01 \uffff <outline x="y"/>', "blank": ""}
    opml = write_opml([Listed(url=A, settings=settings)]).encode()
    assert len(ElementTree.fromstring(opml).find("body")) == 1
    assert [row.settings for row in parse_list(opml)] == [settings]


def test_an_export_holds_no_login_and_no_secrets_name(world):
    world.feeds.add(A, check=False, login=Login(bearer="hunter2"))
    load(world, "url,proxy\nhttps://me:hunter2@b.example/rss,http://me:hunter2@proxy.example:3128")
    exported = world.feeds.export_opml()
    assert exported.logins_left_out == 2
    assert [row.settings for row in parse_list(exported.opml.encode())] == [{}, {"proxy": "http://proxy.example:3128"}]
    assert "hunter2" not in exported.opml
    assert "secret" not in exported.opml


@pytest.mark.parametrize("most_read", [1000, 0], ids=["small store", "large store"])
def test_tags_and_tenants_that_differ_only_in_case_are_named_once(world, monkeypatch, most_read):
    monkeypatch.setattr("feedweir.feeds.label_case.MAX_FEEDS_READ", most_read)
    world.feeds.add("c.example", check=False, tags=["News"], tenant_id="acme")
    rows = load(world, f"url,tenant,tags\n{A},ACME,iOS\n{B},ACME,IOs\n{B},acme,news\n{A},acme,news")
    assert [row.tenant_id for row in rows] == ["ACME", "ACME", "acme", "acme"]
    assert [[warning.partition(" differ")[0] for warning in row.warnings] for row in rows] == [
        ["the tenants 'ACME' and 'acme'"],
        ["the tags 'IOs' and 'iOS'"],
        ["the tags 'news' and 'News'"],
        [],
    ]
