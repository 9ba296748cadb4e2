"""Search as a user meets it, on both back ends."""

from datetime import timedelta

import pytest

from feedweir.errors import BackendError, InvalidInput
from feedweir.jobs.followers import Follower
from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.search import edits, ranking
from feedweir.search.indexer import Indexer
from feedweir.search.manifest import StoredManifest
from feedweir.store import entries, work_leases
from tests.support.api import Api
from tests.support.feeds import post, rss
from tests.support.world import open_world


@pytest.fixture(autouse=True)
def small_files(monkeypatch):
    monkeypatch.setattr(edits, "SEGMENT_ROWS", 4)
    monkeypatch.setattr(edits, "RECENT_ROWS", 3)


def publish(world, site, *posts, path="/feed", **options):
    """Serve the posts, poll them a minute later, and let their events reach the log."""
    is_new = path not in site.pages
    url = site.serve(path, rss(*posts))
    if is_new:
        world.feeds.add(url, check=False, **options)
    world.clock.sleep(61)
    world.feeds.poll(url)
    world.events()
    world.clock.sleep(61)
    return url


def titles(world, query, **options):
    page = world.client.search(query, **options)
    assert page.incomplete is None
    return [hit.title for hit in page.items]


def posts(*numbers):
    return [f"Post {number}" for number in numbers]


def manifest(world):
    return StoredManifest(world.ctx).current


def index_bytes(world):
    return b"".join(piece for key in world.ctx.blobs.list("search/") for piece in world.ctx.blobs.stream(key))


def work_for(world, seconds):
    world.advance(seconds)
    world.advance(61)


def test_nothing_is_indexed_until_the_first_search_which_finds_all_that_is_stored(world, site):
    publish(world, site, *range(1, 11))
    work_for(world, 600)
    assert (manifest(world), index_bytes(world)) == (None, b"")
    assert titles(world, "happened") == [each.title for each in world.entries.list()] != []
    assert world.ctx.settings.search == "on"
    assert world.client.search("nothing").oldest == next(world.entries.list()).first_seen


def test_an_empty_store_finds_nothing_and_then_what_comes(world, site):
    assert (titles(world, "post"), world.client.search("post").oldest) == ([], None)
    publish(world, site, 1)
    assert titles(world, "post") == posts(1)


def test_workers_build_the_index_and_keep_it_up(world, site):
    publish(world, site, *range(1, 7))
    world.client.config.set("search", "on")
    work_for(world, 61)
    publish(world, site, *range(1, 12))
    work_for(world, 300)
    assert titles(world, "post", wait=0) == posts(*range(11, 0, -1))


def test_an_edit_is_found_by_its_new_words_only_before_and_after_the_merge(world, site):
    publish(world, site, post(1, description="A flaw in some router, says oldword."), *range(2, 9))
    assert titles(world, "oldword") == posts(1)
    publish(world, site, post(1, description="A flaw in some router, says Fortinet."), *range(2, 9))
    for _ in ("before", "after"):
        assert (titles(world, "fortinet"), titles(world, "oldword"), titles(world, "flaw")) == (posts(1), [], posts(1))
        work_for(world, DAY)
    assert manifest(world).recent is None
    assert b"oldword" not in index_bytes(world)


def test_pages_follow_one_another_while_entries_come(world, site):
    publish(world, site, *range(1, 11))
    for best, newest in ((False, 10), (True, 11)):
        page = world.client.search("post", limit=3, best=best)
        found = list(page.items)
        publish(world, site, *range(1, newest + 2))
        while page.next_cursor:
            page = world.client.search("post", limit=3, best=best, cursor=page.next_cursor)
            found += page.items
        assert [hit.title for hit in found] == posts(*range(newest, 0, -1))


def test_since_until_and_tenant_narrow_a_search(world, site):
    publish(world, site, *range(1, 6))
    publish(world, site, 6, 7, path="/acme", tenant_id="acme")
    between = next(world.entries.list()).first_seen
    assert titles(world, "post", since=between) == titles(world, "post", tenant_id="acme") == posts(7, 6)
    assert titles(world, "post", until=between) == posts(5, 4, 3, 2, 1)
    assert titles(world, "-nothing", tenant_id="other") == []
    assert world.client.search("post", tenant_id="acme").oldest == between


def test_a_purged_feed_leaves_pages_full_and_then_leaves_the_index(world, site):
    publish(world, site, 1, 2, 3)
    url = publish(world, site, *(post(n, description=f"zzsecret {n}") for n in range(10, 20)), path="/other")
    assert len(titles(world, "post")) == 13
    assert b"zzsecret" in index_bytes(world)
    world.feeds.remove(url, purge=True)
    assert titles(world, "post", limit=2) == titles(world, "post", limit=2, best=True) == posts(3, 2)
    work_for(world, 61)
    assert b"zzsecret" not in index_bytes(world)
    assert sum(segment.count for segment in manifest(world).segments) == 3


def test_pruned_entries_leave_the_index_and_small_segments_are_joined(world, site):
    publish(world, site, *range(1, 11))
    world.client.search("post")
    world.clock.sleep(31 * DAY)
    publish(world, site, 11)
    for _ in range(3):
        work_for(world, DAY)
    assert titles(world, "post") == posts(11)
    assert [segment.count for segment in manifest(world).segments] == [1]
    assert set(world.ctx.blobs.list("search/")) == manifest(world).files


def test_off_deletes_the_index_and_on_builds_it_again(world, site):
    publish(world, site, 1)
    world.client.search("post")
    world.client.config.set("search", "off")
    work_for(world, 61)
    assert index_bytes(world) == b""
    with pytest.raises(InvalidInput, match="search is off"):
        world.client.search("post")
    publish(world, site, 1, 2)
    world.client.config.set("search", "on")
    assert titles(world, "post") == posts(2, 1)


def test_a_gap_in_the_log_loses_nothing(world, site):
    publish(world, site, 1)
    world.client.search("post")
    publish(world, site, 1, 2)
    world.ctx.log.trim(world.clock.now(), 100)
    assert titles(world, "post") == posts(2, 1)


@pytest.mark.parametrize("damage", ["delete", "cut", "scramble"])
def test_a_damaged_file_is_built_again(world, site, damage):
    publish(world, site, *range(1, 7))
    world.client.search("post")
    segment = manifest(world).segments[0]
    if damage == "delete":
        world.ctx.blobs.delete([segment.file])
    else:
        world.ctx.blobs.put(segment.file, b"x" * (segment.size if damage == "scramble" else 10))
    vars(world.client).pop("_searcher")  # It would still have the file's blocks.
    assert titles(world, "post") == posts(6, 5, 4, 3, 2, 1)


@pytest.mark.parametrize("step", range(1, 9))
def test_a_crash_at_any_step_loses_nothing(embedded, site, monkeypatch, step):
    publish(embedded, site, *range(1, 7))
    steps = iter(range(1, 1000))

    def crashing(real):
        def call(*args, **kwargs):
            if next(steps) == step:
                raise BackendError("it died")
            return real(*args, **kwargs)

        return call

    monkeypatch.setattr(StoredManifest, "publish", crashing(StoredManifest.publish))
    monkeypatch.setattr(Follower, "move", crashing(Follower.move))
    with pytest.raises(BackendError, match="it died"):
        for last in (6, 11, 12):
            publish(embedded, site, *range(1, last + 1))
            embedded.client.search("post")
    publish(embedded, site, *range(1, 13))
    assert titles(embedded, "post") == posts(*range(12, 0, -1))
    work_for(embedded, DAY)
    assert set(embedded.ctx.blobs.list("search/")) == manifest(embedded).files


def test_a_worker_whose_lease_has_lapsed_cannot_undo_anothers_work(world, site):
    publish(world, site, 1)
    world.client.search("post")
    publish(world, site, 1, 2)
    late = Indexer(world.ctx)
    late.load()
    world.client.search("post")
    with pytest.raises(BackendError, match="another worker"):
        late.read(lambda: False)
    assert titles(world, "post", wait=0) == posts(2, 1)


def test_a_search_says_when_the_index_is_unfinished_or_behind(world, site):
    publish(world, site, *range(1, 7))
    assert "yet to be built" in world.client.search("post", wait=0).incomplete
    Indexer(world.ctx).advance(lambda: True)
    page = world.client.search("post", wait=0)
    assert ([hit.title for hit in page.items], "goes back only to 2026-12-23" in page.incomplete) == (posts(6), True)
    publish(world, site, post(1, description="What happened in post 1, and since."), *range(2, 10))
    assert (len(titles(world, "post")), titles(world, "since")) == (9, posts(1))
    publish(world, site, *range(2, 11))
    with work_leases.try_exclusive(world.ctx, "search", 360):
        assert "latest entries" in world.client.search("post", wait=1).incomplete


def test_a_search_that_runs_out_of_time_goes_on_from_its_cursor(embedded, site, monkeypatch):
    publish(embedded, site, *range(1, 11))
    monkeypatch.setattr("feedweir.client.search_page._SECONDS", -1)
    pages = [embedded.client.search("2 OR 9")]
    while pages[-1].next_cursor:
        assert pages[-1].out_of_time and pages[-1].incomplete
        pages.append(embedded.client.search("2 OR 9", cursor=pages[-1].next_cursor))
    assert [hit.title for page in pages for hit in page.items] == posts(9, 2)


def test_a_query_that_takes_too_long_within_one_file_is_refused(embedded, site, monkeypatch):
    publish(embedded, site, 1)
    embedded.client.search("post")
    monkeypatch.setattr("feedweir.client.search._LONGEST_SEARCH", -1)
    with pytest.raises(InvalidInput, match="takes too long"):
        embedded.client.search(" ".join(f"w{number}*" for number in range(250)))
    assert manifest(embedded).segments


@pytest.mark.parametrize("reads", range(6))
def test_a_file_that_is_replaced_during_a_search_costs_no_rebuild(tmp_path, site, monkeypatch, reads):
    monkeypatch.setattr("feedweir.search.files.BLOCK_BYTES", 16384)
    with open_world("aws", tmp_path) as world:
        publish(world, site, 1)
        Indexer(world.ctx).advance(lambda: False)
        publish(world, site, 1, 2)
        began, read, count = manifest(world).began, world.ctx.blobs.read, iter(range(1000))

        def merging_meanwhile(*args):
            if next(count) == reads:
                merger = Indexer(world.ctx)
                merger.load()
                assert merger.merge_and_check(lambda: False)
            return read(*args)

        monkeypatch.setattr(world.ctx.blobs, "read", merging_meanwhile)
        assert titles(world, "post") == posts(2, 1)
        assert (manifest(world).began, manifest(world).recent) == (began, None)


def test_a_copy_is_found_beside_the_targets_own_entries(embedded, site, tmp_path):
    publish(embedded, site, 1, 2)
    embedded.client.search("post")
    with open_world("embedded", tmp_path / "target") as target:
        target.clock.sleep(DAY)
        publish(target, site, 3, path="/own")
        assert titles(target, "post") == posts(3)
        embedded.client.copy(to_store=tmp_path / "target" / "store")
        assert titles(target, "post") == posts(3, 2, 1)


def test_best_prefers_titles_and_rare_words_and_says_what_it_did_not_rank(world, site, monkeypatch):
    filler = " and some other words" * 5
    publish(
        world,
        site,
        post(1, title="Zebra escapes", description="The zebra is out."),
        post(2, description="A zebra" + filler),
        *(post(number, description=f"A horse {number}" + filler) for number in range(3, 9)),
    )
    assert titles(world, "horse OR zebra", best=True, limit=3) == ["Zebra escapes", *posts(2, 8)]
    assert world.client.search("horse", best=True).ranked_since is None
    monkeypatch.setattr(ranking, "MAX_RANKED", 3)
    assert world.client.search("horse", best=True).ranked_since


@pytest.mark.parametrize(
    ("query", "shown", "filler"),
    [
        ("cafe", "Café <b>", " words go on"),
        ("cve-2026-12*", "CVE-2026-1234", " words"),
        ("地震", "で地震が", "今日は晴れ"),
    ],
)
def test_a_snippet_is_the_plain_text_around_the_match(embedded, site, query, shown, filler):
    body = f"<p>{filler * 90} {shown.replace('<', '&lt;')} {filler * 90}</p>"
    publish(embedded, site, post(1, description=body))
    [hit] = embedded.client.search(query, markdown=True).items
    assert shown in hit.snippet and len(hit.snippet) < 240
    assert hit.snippet[0] == hit.snippet[-1] == "…"
    assert hit.markdown


def test_full_text_is_found_once_it_is_stored(world, site):
    publish(world, site, 1)
    assert titles(world, "zebra") == []

    def filled(entry):
        return replace(entry, article=replace(entry.article, content="<p>A zebra.</p>" + "<p>More.</p>" * 40_000))

    entries.change(world.ctx, next(world.entries.list()).entry_uid, filled)
    world.events()
    assert titles(world, "zebra") == titles(world, "happened") == posts(1)
    assert world.client.search("happened").items[0].snippet == "What happened in post 1."


def test_bad_arguments_are_refused_before_search_is_turned_on(embedded):
    now = embedded.clock.now()
    for field, arguments in {
        "query": {"query": '"open'},
        "cursor": {"cursor": "nonsense"},
        "limit": {"limit": 0},
        "since": {"since": "2h"},
        "until": {"since": now, "until": now - timedelta(days=1)},
        "wait": {"wait": -1},
    }.items():
        with pytest.raises(InvalidInput) as refusal:
            embedded.client.search(**{"query": "post"} | arguments)
        assert refusal.value.field == field
    assert embedded.ctx.settings.search == "auto"


def test_the_route_pages_and_names_a_bad_parameter(world, site):
    publish(world, site, 1, 2, 3)
    api = Api(world.client)
    assert [hit["snippet"] for hit in api.all("/search", q="happened -2", limit=1)] == [
        "What happened in post 3.",
        "What happened in post 1.",
    ]
    assert api("GET", "/search", q="post", best="true", include="markdown").json["items"][0]["markdown"]
    assert "q: at character 1" in api("GET", "/search", q="(post", status=422).body.decode()


def test_the_command_finds_what_was_just_polled_with_no_daemon(weir, site):
    url = site.serve("/feed", rss(1, 2))
    weir("add", url)
    weir("run", "--once")
    assert [hit["title"] for hit in weir.json("search", "post", "--since", "1h")] == posts(2, 1)
    site.serve("/feed", rss(1, 2, 3))
    weir("poll", url)
    done = weir("search", "happened", "--limit", "1")
    assert "What happened in post 3." in done.stdout
    assert "more matches" in done.stderr and "The store goes back to" in done.stderr
    assert "Post 1" in weir("search", "1", "--markdown", "--best").stdout
    assert "never closed" in weir("search", '"post', status=2).stderr
    site.serve("/feed", rss(1, 2, 3, 4))
    weir("poll", url)
    assert "may be missing" in weir("search", "post", "--wait", "0", status=1).stderr
