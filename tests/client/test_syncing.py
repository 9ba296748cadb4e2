import pytest

from feedweir.errors import InvalidInput
from feedweir.model.values import replace
from feedweir.parsing.lists.reader import parse_list
from tests.support.feeds import rss

A, B, C = (f"https://{name}.example/feed" for name in "abc")


def sync(world, *lines, **options):
    return list(world.feeds.sync_rows(parse_list("\n".join(lines).encode()), **options))


def statuses(rows):
    return [(row.url, row.status) for row in rows]


def paused(world):
    return {(feed.url, feed.tenant_id) for feed in world.feeds.list() if feed.health == "paused"}


def test_a_dropped_feed_is_paused_and_comes_back(world):
    assert statuses(sync(world, A, B)) == [(A, "added"), (B, "added")]
    assert statuses(sync(world, A)) == [(A, "exists"), (B, "paused")]
    assert paused(world) == {(B, None)}
    assert statuses(sync(world, A)) == [(A, "exists")]
    assert statuses(sync(world, A, B)) == [(A, "exists"), (B, "resumed")]
    assert paused(world) == set()


def test_a_feed_is_still_the_syncs_after_it_has_been_polled(embedded, site):
    first, second = (site.serve(f"/{name}", rss(1)) for name in "ab")
    sync(embedded, first, second)
    embedded.advance(60)
    assert len(embedded.events()) == 2
    assert statuses(sync(embedded, first))[-1] == (second, "paused")


def test_feeds_that_no_sync_added_are_never_paused(embedded):
    embedded.feeds.add(B, check=False)
    sync(embedded, A, B, C)
    embedded.feeds.remove(C)
    embedded.feeds.add(C, check=False)
    assert statuses(sync(embedded, A)) == [(A, "exists")]


def test_a_persons_pause_outlasts_the_list(embedded):
    sync(embedded, A, B, C)
    embedded.feeds.pause(B)
    sync(embedded, A)
    embedded.feeds.pause(C)
    assert {row.status for row in sync(embedded, A, B, C)} == {"exists"}
    assert paused(embedded) == {(B, None), (C, None)}


def test_a_row_can_say_paused(embedded):
    assert statuses(sync(embedded, "url,health", f"{A},paused")) == [(A, "added")]
    assert paused(embedded) == {(A, None)}
    assert statuses(sync(embedded, A)) == [(A, "resumed")]


def test_a_changed_row_takes_away_only_what_a_sync_gave(world):
    sync(world, "url,tags,interval,max_items", f"{A},old,2h,5")
    world.feeds.edit(A, add_tags=["mine"], patience=2)
    [row] = sync(world, "url,tags,max_items", f"{A},new,7")
    assert (row.status, set(row.changes)) == (
        "updated",
        {"tag new", "untag old", "set max_items=7", "unset interval", "unset policy"},
    )
    feed = world.feeds.get(A)
    assert (feed.tags, feed.settings) == (("mine", "new"), {"max_items": "7", "patience": "2"})


def test_a_dry_run_shows_what_the_sync_then_does(embedded):
    sync(embedded, "url,tags", f"{A},old", B, C)
    sync(embedded, "url,tags", f"{A},old", C)
    before, lines = list(embedded.feeds.list()), ("url,tags", f"{A},new", B, "d.example", "d.example,x")
    foreseen = sync(embedded, *lines, dry_run=True)
    assert [row.status for row in foreseen] == ["would_update", "would_resume", "would_add", "exists", "would_pause"]
    assert list(embedded.feeds.list()) == before
    done = sync(embedded, *lines)
    assert [row.status for row in done] == ["updated", "resumed", "added", "exists", "paused"]
    assert [replace(row, status="", feed_id="") for row in done] == [
        replace(row, status="", feed_id="") for row in foreseen
    ]


@pytest.mark.parametrize(("bad", "complete"), [("htp:/b,,", True), (f"{B},,many", True), ("", False)])
def test_a_list_that_was_not_all_read_takes_nothing_away(embedded, bad, complete):
    sync(embedded, "url,tags", f"{A},old", B, C)
    rows = sync(embedded, "url,tags,max_items", f"{A},new,", bad, complete=complete)
    assert (rows[0].tags, paused(embedded)) == (("old", "new"), set())
    assert sync(embedded, "url,tags", f"{A},new")[0].tags == ("new",)


def test_an_empty_list_is_refused(embedded):
    with pytest.raises(InvalidInput, match="no feeds"):
        embedded.feeds.sync_rows([])


def test_tenants_are_kept_apart(world):
    sync(world, A, B, source="list")
    sync(world, A, B, tenant_id="acme", source="list")
    sync(world, "url,tenant", f"{C},globex", source="other")
    assert paused(world) == set()
    sync(world, A, tenant_id="acme", source="list")
    assert paused(world) == {(B, "acme")}


def test_deleting_a_tenants_last_row_pauses_its_feed(world):
    sync(world, "url,tenant", f"{A},acme", f"{B},globex", source="list")
    sync(world, "url,tenant", f"{A},acme", source="list")
    assert paused(world) == {(B, "globex")}


def test_a_feeds_rows_are_taken_together_under_any_of_its_addresses(embedded):
    sync(embedded, A)
    embedded.feeds.edit(A, url=B)
    assert statuses(sync(embedded, A)) == [(B, "exists")]
    lines = ("url,tags,max_items", f"{A},x,", f"{B},y,5")
    sync(embedded, *lines, max_items=9)
    assert [(row.status, row.tags) for row in sync(embedded, *lines, max_items=9)] == [("exists", ("x", "y"))] * 2
    assert embedded.feeds.get(B).settings == {"max_items": "5"}
    assert "another value" in sync(embedded, *lines, f"{B},,6")[-1].error


def test_logins_are_changed_only_when_they_differ_and_are_never_shown(embedded):
    def row(password, proxy_login, max_items=5):
        line = f"https://me:{password}@a.example/feed,http://{proxy_login}proxy.example:3128,{max_items}"
        return sync(embedded, "url,proxy,max_items", line)[0]

    row("hunter1", "me:hunter1@")
    assert row("hunter1", "me:hunter1@").status == row("hunter1", "").status == "exists"
    assert row("hunter1", "me:hunter1@", 6).changes == ("set max_items=6",)
    changed = row("hunter2", "me:hunter2@", 6)
    assert changed.changes == ("set proxy=http://***@proxy.example:3128", "new login")
    assert row("hunter2", "me:hunter2@", 6).status == "exists"


def test_a_changed_title_is_applied_and_a_missing_one_changes_nothing(world):
    sync(world, "url,title", f"{A},Old")
    [row] = sync(world, "url,title", f"{A},New", dry_run=True)
    assert (row.status, row.title, world.feeds.get(A).title) == ("would_update", "New", "Old")
    row, _ = sync(world, "url,title", f"{A},", f"{A},New")
    assert (row.status, row.title, row.changes) == ("updated", "New", ("title New",))
    assert statuses(sync(world, "url,title", f"{A},New") + sync(world, A)) == [(A, "exists")] * 2
    assert world.feeds.get(A).title == "New"


def test_a_sync_and_the_polls_do_not_take_turns_at_renaming_a_feed(embedded, site):
    url = site.serve("/feed", rss(1, title="Theirs"))
    sync(embedded, "url,title", f"{url},Old")
    embedded.advance(60)
    [row] = sync(embedded, "url,title", f"{url},New")
    assert (row.status, row.title) == ("exists", "Theirs")
