import json

import pytest

from feedweir.client import Login
from feedweir.directory import REINDEX, privacy, reindex, storage
from feedweir.directory.values import DirectoryFeed
from feedweir.model.jobs import Done, Job
from feedweir.store import feeds, jobs
from tests.support.api import Api
from tests.support.feeds import post, rss

OPML = """<opml><body><outline text="Cars">
<outline text="Motor & Co" description="Engines, reviewed" xmlUrl="https://motor.example.org/rss"/>
<outline text="Café Łódź" language="pl" xmlUrl="https://cafe.example/rss"/></outline>
<outline text="東京ニュース速報" description="Sometimes cars" xmlUrl="https://tokyo.example/rss"/></body></opml>"""


def seed(world, folder, rows=OPML):
    (path := folder / "list").write_text(rows if isinstance(rows, str) else json.dumps(rows), encoding="utf-8")
    return [result.status for result in world.client.directory.seed(path)]


def titles(world, query, **options):
    return [feed.title for feed in world.client.directory.search(query, **options).items]


def run(world):
    world.client.config.set("directory", "on")
    return reindex.run(world.ctx, Job(REINDEX, "directory"))


def test_seeding_is_idempotent_subscribes_to_nothing_and_shows_at_once(world, tmp_path):
    assert titles(world, "cars") == []
    assert seed(world, tmp_path) == ["added"] * 3
    stored = list(world.ctx.blobs.list("directory/"))
    assert seed(world, tmp_path) == ["exists"] * 3
    assert list(world.ctx.blobs.list("directory/")) == stored
    assert list(world.feeds.list()) == []
    assert titles(world, "car", tenant_id="anyone") == ["Café Łódź", "Motor & Co", "東京ニュース速報"]
    rows = [{"url": "http://cafe.example/rss/", "topics": ["Coffee"]}, {"url": "https://a:b@x.example/"}]
    assert seed(world, tmp_path, rows) == ["updated", "error"]
    assert world.client.directory.search("coffee").items[0].topics == ("Cars", "Coffee")
    assert len(list(world.ctx.blobs.list("directory/index/"))) == 1


def test_any_text_is_a_query(embedded, tmp_path):
    seed(embedded, tmp_path)
    for query in ("cafe lodz", "CAFÉ", "pl", '"cafe', "title:cafe NOT", "caf*"):
        assert titles(embedded, query) == ["Café Łódź"], query
    for query in ("engin", "https://www.motor.example.org/", "example.org", "NEAR(motor"):
        assert titles(embedded, query) == ["Motor & Co"], query
    assert titles(embedded, "ニュース") == titles(embedded, "京") == ["東京ニュース速報"]
    for query in ("", "*", '"', "\0", "\ud800", "AND", "🙂", "z " * 9999, "京東"):
        assert titles(embedded, query) == []


def test_a_first_poll_leads_to_a_row_merged_with_its_seed_for_its_tenant_alone(world, site, tmp_path):
    url = site.serve("/feed", rss(post(1, title="Quokkas abound"), title="Own"))
    feed = world.feeds.add(url, tenant_id="a")
    seed(world, tmp_path, [{"url": url, "title": "Listed", "category": "Wildlife"}])
    world.work()
    world.advance(1000)
    for query in ("quokka", "wildlife", "listed"):
        [found] = world.client.directory.search(query, tenant_id="a").items
        assert (found.feed_id, found.title, found.topics, found.seeded) == (feed.id, "Own", ("Wildlife",), True)
    assert storage.queued_feeds(world.ctx.table, 1) == []
    assert titles(world, "quokka") == titles(world, "quokka", tenant_id="0") == []
    assert titles(world, "wildlife", tenant_id="b") == ["Listed"]
    world.feeds.remove(feed.id)
    assert titles(world, "quokka", tenant_id="a") == []
    assert titles(world, "wildlife", tenant_id="a") == ["Listed"]


def test_it_costs_nothing_until_the_first_search_and_is_kept_up_from_then_on(world, site):
    first = world.feeds.add(site.serve("/first", rss(post(1), title="Quokka news")))
    world.advance(5)
    world.feeds.edit(first.id, add_tags=["wildlife"])
    assert (storage.queued_feeds(world.ctx.table, 1), jobs.read(world.ctx.table, REINDEX, "directory")) == ([], None)
    assert titles(world, "wildlife") == ["Quokka news"]
    world.feeds.add(site.serve("/second", rss(post(2), title="Quokka diary")))
    world.advance(5)
    world.advance(1000)
    assert sorted(titles(world, "quokka")) == ["Quokka diary", "Quokka news"]


def test_the_job_of_an_earlier_release_ends_if_nobody_has_searched(embedded):
    assert reindex.run(embedded.ctx, Job(REINDEX, "directory")) == Done()


def test_private_feeds_stay_out(world):
    shown = world.feeds.add("https://zoo.example/open", check=False)
    world.feeds.add("https://zoo.example/a", check=False, private=True)
    world.feeds.add("https://zoo.example/b", check=False, login=Login(basic="a:b"))
    world.feeds.add("https://zoo.example/c?token=1", check=False)
    run(world)
    assert [feed.url for feed in world.client.directory.search("zoo").items] == [shown.url]
    world.feeds.edit(shown.id, private=True)
    assert titles(world, "zoo") == []


@pytest.mark.parametrize(
    ("rest", "secret"),
    [
        ("rss?api_key=1", True),
        ("rss?u=9f8e7d6c5b4a39281706", True),
        ("feed/Zk3xQ9pLm2Vt7Rw/rss", True),
        ("0b5f3c1e-1111-4222-8333-444455556666.xml", True),
        ("videos.xml?channel_id=UCsBjURrPoezykLs9EqgamOA", False),
        ("2024/top-10-web3-stories/feed?author=ann&keyword=x", False),
        ("TheHackersNews", False),
    ],
)
def test_tokens_are_told_from_words(rest, secret):
    assert privacy.may_hold_a_token(f"https://example.org/{rest}") is secret


def test_equal_matches_go_by_canonical_then_health(embedded):
    paths = ("z/feed", "paused/feed", "comments/feed")
    added = [embedded.feeds.add(f"https://zoo.example/{path}", check=False) for path in paths]
    embedded.feeds.pause(added[1].id)
    assert [feed.feed_id for feed in embedded.client.directory.search("zoo").items] == [feed.id for feed in added]


def test_the_job_resumes_and_then_reads_a_share_a_day(embedded, monkeypatch):
    list(embedded.feeds.add_many(f"https://zoo.example/{number}" for number in range(140)))
    read, real = [], feeds.read_many

    def slowly(table, ids):
        read.extend(ids)
        embedded.clock.sleep(reindex.SECONDS + 1)
        return real(table, ids)

    monkeypatch.setattr(feeds, "read_many", slowly)
    monkeypatch.setattr(reindex, "MIN_FEEDS_PER_DAY", 1)
    assert run(embedded).at == embedded.clock.now()
    assert len(read) == 50
    while run(embedded).at == embedded.clock.now():
        pass
    assert len(set(read)) == 140
    read.clear()
    for _ in range(2):
        embedded.clock.sleep(86_400)
        run(embedded)
    assert len(read) == len(set(read)) == 42


def test_a_lost_file_is_made_again(world, tmp_path):
    seed(world, tmp_path)
    world.ctx.blobs.delete(list(world.ctx.blobs.list("directory/index/")))
    run(world)
    assert titles(world, "motor") == ["Motor & Co"]


def test_the_route_pages(world, tmp_path):
    seed(world, tmp_path)
    api = Api(world.client)
    assert [item["title"] for item in api.all("/directory", q="cars", limit=2)] == titles(world, "cars")
    api("GET", "/directory", q="cars", cursor="nonsense", status=422)


def test_seeding_is_suggested_only_until_it_is_done(weir, tmp_path):
    assert "directory seed" in weir("-v", "directory", "search", "absent").stderr
    (path := tmp_path / "list").write_text(OPML, encoding="utf-8")
    weir("directory", "seed", path)
    assert weir("-v", "directory", "search", "absent").stderr.strip() == "Nothing matches."


def test_the_commands_need_no_daemon(weir, site, tmp_path):
    (path := tmp_path / "list.opml").write_text(OPML, encoding="utf-8")
    weir("directory", "seed", path, tmp_path / "absent", status=1)
    weir("add", site.serve("/feed", rss(1, title="Motor")))
    assert [row["title"] for row in weir.json("directory", "search", "motor")] == ["Motor", "Motor & Co"]


def test_a_seed_with_a_token_is_refused_and_one_stored_earlier_is_not_shown(embedded, tmp_path):
    private = "https://members.example/feeds/k3Xv9QpL7mZr2TbW8nYc4HdJ"
    assert seed(embedded, tmp_path, [{"url": private, "title": "Gardening"}]) == ["error"]
    storage.put_seeds(embedded.ctx.blobs, [DirectoryFeed(url=private, title="Gardening", seeded=True)])
    assert titles(embedded, "gardening") == []
    assert [result.status for result in embedded.client.directory.remove(private)] == ["removed"]


def test_a_removed_seed_stays_away_when_the_file_is_made_again_and_can_be_seeded_again(world, tmp_path):
    seed(world, tmp_path)
    world.feeds.add("https://cafe.example/rss", check=False, tenant_id="0", tags=["coffee"])
    run(world)
    results = world.client.directory.remove("http://cafe.example/rss/", "https://other.example/rss")
    assert [result.status for result in results] == ["removed", "error"]
    assert titles(world, "cars", tenant_id="0") == ["Motor & Co", "東京ニュース速報"]
    assert [titles(world, "coffee", tenant_id=tenant) for tenant in ("0", "1", None)] == [[None], [], []]
    world.ctx.blobs.delete(list(world.ctx.blobs.list("directory/index/")))
    run(world)
    assert titles(world, "cars") == ["Motor & Co", "東京ニュース速報"]
    assert seed(world, tmp_path) == ["exists", "added", "exists"]


def test_a_guessed_encoding_is_named_once_a_file(weir, tmp_path):
    (plain := tmp_path / "plain.opml").write_text(OPML, encoding="utf-8")
    (legacy := tmp_path / "legacy.csv").write_text("url,title\na.example,Новости дня\nb.example,Погода", "cp1251")
    said = weir("directory", "seed", plain, legacy).stderr
    assert said.count("read as") == 1
    assert f"{legacy}: read as Windows-1251" in said
    assert [len(row["warnings"]) for row in weir.json("directory", "seed", plain, legacy)] == [0, 0, 0, 1, 0]


def test_a_private_row_is_no_seed_however_that_is_spelled(embedded, tmp_path):
    refused, taken = ["on", "TRUE", "Yes", "1", "perhaps"], ["off", "FALSE", "0", ""]
    rows = [f"https://site{number}.example/rss,{word}" for number, word in enumerate(refused + taken)]
    assert seed(embedded, tmp_path, "\n".join(["url,private", *rows])) == ["error"] * 5 + ["added"] * 4
    assert seed(embedded, tmp_path, [{"url": "https://json.example/rss", "private": True}]) == ["error"]
