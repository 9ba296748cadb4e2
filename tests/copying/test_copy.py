"""Copies between the back ends, on one clock. A stack is the AWS adapters on the stand-in."""

from contextlib import ExitStack
from itertools import count

import pytest

from feedweir.client import Client, Login
from feedweir.copying import steps
from feedweir.copying.rules import Action, Receipt, decide, group_of
from feedweir.errors import InvalidInput
from feedweir.model.values import replace
from feedweir.ports import Index, Key, Record
from feedweir.sources.website.watching import versions
from feedweir.store import config, cursors, entries, feeds, payloads, records, seen
from feedweir.wiring.aws import AwsBackend
from feedweir.wiring.embedded import EmbeddedBackend
from tests.support.aws import create_resources
from tests.support.faults import Fuse, Killed
from tests.support.feeds import post, rss
from tests.support.news import html
from tests.support.outlets import pages
from tests.support.receiver import Receiver, announce, only
from tests.support.site import Page
from tests.support.world import SETTINGS, EmbeddedWorld, open_world

DAY = 86_400


@pytest.fixture
def new_store(tmp_path):
    with ExitStack() as opened:
        numbers = count()

        def make(clock):
            world = EmbeddedWorld(EmbeddedBackend(tmp_path / f"store-{next(numbers)}", SETTINGS, clock), clock)
            opened.enter_context(world.client)
            return world

        yield make


@pytest.fixture(params=["store to store", "store to stack", "stack to store"])
def ends(request, tmp_path, new_store):
    with open_world("aws" if "stack" in request.param else "embedded", tmp_path) as world:
        other = new_store(world.clock)
        yield (other, world) if request.param == "store to stack" else (world, other)


def copy(source, target, report=lambda _: None):
    source.events()  # A stack's stream reaches its log.
    summary = steps.copy(source.backend, target.backend, report)
    target.backend.reload()
    return summary


def follow(world, site, path="/feed", posts=(1, 2), **options):
    feed = world.feeds.add(site.serve(path, rss(*posts)), check=False, **options)
    world.advance(60)
    return feed


def titles(world):
    return sorted(entry.title for entry in world.entries.list())


def test_the_target_lists_the_same_and_announces_only_what_is_new(ends, site):
    source, target = ends
    feed = follow(source, site, tags=["news"], login=Login(bearer="sesame"))
    source.client.config.set("retention_days", 400)
    source.client.blocks.add("blocked.example")
    later = Record(Key("later#feature", "x"), {"raw": b"\0"}, indexes={Index.D: Key("later", "1")})
    source.ctx.table.put([later])
    source.ctx.blobs.put("later/file", b"body")
    source.ctx.secrets.put("later", "value")
    target.advance(DAY)  # Its watermarks pass the time at which the source listed the poll.

    summary = copy(source, target)
    assert (summary.feeds, summary.entries, summary.payloads, summary.secrets, summary.problems) == (1, 2, 1, 2, ())
    assert list(target.feeds.list(tag="news")) == list(source.feeds.list())
    assert [each.id for each in target.feeds.list(q="example blog")] == [feed.id]
    assert target.feeds.get(site.origin + "/feed").id == feed.id
    listed = [[(each.entry_uid, each.first_seen, each.raw_refs) for each in end.entries.list()] for end in ends]
    assert listed[0] == listed[1]
    payload = payloads.get(target.ctx.blobs, listed[1][0][2][0].fetch_id)
    assert (payload.body, payload.fetch.body_ref.storage) == (rss(1, 2).encode(), target.ctx.blobs.storage)
    assert (target.ctx.settings.retention_days, list(target.ctx.rules.blocks)) == (400, ["blocked.example"])
    assert replace(records.read(target.ctx.table, later.key), version=None) == later
    assert (b"".join(target.ctx.blobs.stream("later/file")), target.ctx.secrets.get("later")) == (b"body", "value")
    assert feeds.read(target.ctx.table, feed.id).state.seen == seen.read(target.ctx, feed.id).version
    assert target.events() == []

    site.serve("/feed", rss(1, 2, 3))
    target.advance(65)  # This is too soon for a sweep.
    assert target.titles() == ["Post 3"]
    assert site.visits_to("/feed")[-1].headers["authorization"] == "Bearer sesame"
    target.clock.sleep(DAY)
    assert list(target.client.events.repair(feed.added_at)) == []


@pytest.mark.parametrize("has_own_webhook", [False, True])
def test_a_webhook_gets_its_backlog_once_and_the_targets_own_gets_none_of_it(ends, site, has_own_webhook):
    source, target = ends
    receiver, bystander = Receiver(site), Receiver(site, "/own")
    receiver.refuses = ["refused"]
    source.client.webhooks.add(receiver.url)
    announce(source, "refused", "sent")
    source.advance(60)
    announce(source, "waiting-1", "waiting-2")
    if has_own_webhook:
        target.client.webhooks.add(bystander.url)

    summary = copy(source, target)
    assert (summary.webhooks, summary.events) == (1, 2)
    assert copy(source, target).events == 0
    announce(target, "new")
    target.advance(60)
    assert receiver.taken == ["sent", "waiting-1", "waiting-2", "new"]
    assert bystander.taken == (["new"] if has_own_webhook else [])
    receiver.refuses = []
    target.client.webhooks.retry(only(source).id)
    assert receiver.taken[4:] == ["refused"]


def test_a_backlog_that_was_set_aside_outlasts_a_run_of_refusals(embedded, new_store, site):
    target, receiver = new_store(embedded.clock), Receiver(site)
    hook = embedded.client.webhooks.add(receiver.url)
    announce(embedded, "waiting")
    target.client.webhooks.add(Receiver(site, "/own").url)
    copy(embedded, target)
    receiver.answer = Page(status=400)
    announce(target, *(f"new-{number}" for number in range(30)))
    target.advance(60)
    receiver.answer = Page(status=200)
    target.client.webhooks.retry(hook.id)
    assert receiver.taken[0] == "waiting"


def test_a_backlog_that_was_set_aside_can_be_listed_page_by_page(ends, site):
    source, target = ends
    hook = source.client.webhooks.add(Receiver(site).url)
    announce(source, "waiting-1", "waiting-2")
    target.client.webhooks.add(Receiver(site, "/own").url)
    copy(source, target)
    first, second = target.client.webhooks.set_aside(hook.id)
    assert list(target.client.webhooks.set_aside(hook.id, first.event.cursor)) == [second]


def test_readers_of_the_log_go_on_from_where_they_were(ends, site):
    source, target = ends
    follow(source, site, posts=(1, 2, 3))
    source.events()
    first, second, _ = logged = list(source.client.events.read())
    cursors.write(source.ctx.table, "exec", first.cursor)
    cursors.write(source.ctx.table, "run", second.cursor)
    summary = copy(source, target)

    def waiting(reader):
        return [event.detail for event in target.client.events.read(cursors.read(target.ctx.table, reader) or None)]

    assert waiting("exec") == [event.detail for event in logged[1:]]
    if target.backend.has_own_bus:
        assert '"run" has a backlog of 1' in summary.warnings[0]
    else:
        assert waiting("run") == [logged[2].detail]


def test_a_rerun_puts_back_nothing_that_the_target_has_changed_or_removed(ends, site):
    source, target = ends
    edited, purged = follow(source, site), follow(source, site, "/other", posts=(7,))
    hook = source.client.webhooks.add(Receiver(site).url)
    source.client.config.set("retention_days", 400)
    source.client.blocks.add("blocked.example")
    copy(source, target)
    target.feeds.pause(edited.id)
    target.feeds.remove(purged.id, purge=True)
    target.client.webhooks.remove(hook.id)
    target.client.config.unset("retention_days")
    target.client.blocks.remove("blocked.example")
    target.advance(60)
    site.serve("/feed", rss(1, 2, 3))
    source.advance(DAY)

    summary = copy(source, target)
    assert (summary.feeds, summary.feeds_kept, summary.entries, summary.payloads) == (0, 2, 0, 0)
    assert [(feed.id, feed.health) for feed in target.feeds.list()] == [(edited.id, "paused")]
    assert titles(target) == ["Post 1", "Post 2"]
    assert [*target.client.webhooks.list(), *target.ctx.secrets.names(), *target.ctx.rules.blocks] == []
    assert config.read(target.ctx.table) == {}


def test_an_untouched_copy_is_brought_up_to_date_in_either_direction(ends, site):
    source, target = ends
    follow(source, site)
    copy(source, target)
    site.serve("/feed", rss(1, 2, 3))
    source.advance(DAY)
    assert copy(source, target).entries == 1

    site.serve("/feed", rss(1, 2, 3, 4))
    target.advance(DAY)
    assert copy(target, source).entries == 1
    site.serve("/feed", rss(1, 2, 3, 4, 5))
    source.advance(DAY)
    assert titles(source) == [f"Post {number}" for number in range(1, 6)]
    assert (sorted(source.titles()), target.titles()) == (["Post 1", "Post 2", "Post 3", "Post 5"], ["Post 4"])


def test_a_feed_whose_address_is_taken_is_left_out_until_that_is_free(ends, site):
    source, target = ends
    taken, free, own = follow(source, site), follow(source, site, "/other", posts=(7,)), follow(target, site)
    source.client.config.set("retention_days", 400)
    target.client.config.set("retention_days", 500)

    summary = copy(source, target)
    assert "/feed is left out, as the target has another feed at that address" in summary.problems[0]
    assert "the target keeps its own retention_days" in summary.warnings
    assert {feed.id for feed in target.feeds.list()} == {free.id, own.id}
    assert titles(target) == ["Post 1", "Post 2", "Post 7"]
    target.feeds.remove(own.id)
    assert copy(source, target).problems == ()
    assert target.feeds.get(site.origin + "/feed").id == taken.id


@pytest.mark.slow
def test_after_a_kill_at_any_write_a_polling_target_repeats_nothing_and_a_rerun_finishes(embedded, new_store, site):
    receiver = Receiver(site)
    follow(embedded, site, login=Login(bearer="sesame"))
    embedded.client.webhooks.add(receiver.url)
    announce(embedded, "waiting")
    site.serve("/feed", rss(1, 2, 3))
    embedded.clock.sleep(DAY)

    class BeforeWrites(Fuse):
        def pass_moment(self):
            if self.calls[-1] in ("put", "put_stream", "append"):
                super().pass_moment()

    for moment in count(1):
        target, fuse = new_store(embedded.clock), BeforeWrites(moment)
        target.swap(**{port: fuse.wrap(getattr(target.ctx, port)) for port in ("table", "blobs", "log", "secrets")})
        try:
            copy(embedded, target)
        except Killed:
            fuse.at = None
        else:
            break
        receiver.taken.clear()
        target.advance(10)
        assert copy(embedded, target).problems == ()
        target.advance(120)
        target.advance(120)
        assert titles(target) == ["Post 1", "Post 2", "Post 3"], moment
        assert target.titles() == ["waiting", "Post 3"], moment
        assert (receiver.taken[0], len(receiver.taken)) == ("waiting", 2), moment
    assert moment > 20


def test_a_source_that_replaces_a_large_seen_set_meanwhile_loses_nothing(embedded, new_store, site):
    target = new_store(embedded.clock)
    feed = follow(embedded, site, posts=range(400), first_sync_limit=1)
    assert seen.read(embedded.ctx, feed.id).spilled
    total = sum(1 for _ in embedded.ctx.table.scan())

    def poll_once_the_feeds_are_read(progress):
        if (progress.step, progress.done) == ("reading feeds", total):
            site.serve("/feed", rss(*range(401)))
            embedded.advance(DAY)

    assert copy(embedded, target, poll_once_the_feeds_are_read).problems == ()
    site.serve("/feed", rss(*range(402)))
    target.advance(DAY)
    assert (titles(target), target.titles()) == (["Post 399", "Post 400", "Post 401"], ["Post 401"])


def test_the_payload_of_a_poll_that_died_is_taken_in_by_the_target(embedded, new_store, site):
    target = new_store(embedded.clock)
    feed = follow(embedded, site)
    stored = payloads.get(embedded.ctx.blobs, next(payloads.ids(embedded.ctx.blobs, feed.id)))
    revision = feeds.read(embedded.ctx.table, feed.id).job.revision
    fetch_id = payloads.new_id(feed.id, revision, embedded.clock.now())
    payloads.copy(embedded.ctx.blobs, replace(stored, body=rss(1, 2, 3).encode()), fetch_id)
    copy(embedded, target)
    assert feeds.read(target.ctx.table, feed.id).state.dirty == (fetch_id,)
    target.advance(DAY)
    assert target.titles() == ["Post 3"]


def test_a_page_that_the_target_has_for_its_own_feed_still_reaches_the_copied_one(embedded, new_store, site):
    target = new_store(embedded.clock)
    page = site.serve("/page", "<title>Page</title><article><p>" + "The whole of the story. " * 50)
    follow(target, site, "/own", posts=[post(1, link=page)], full_text=True)
    target.advance(60)
    feed = embedded.feeds.add(site.serve("/feed", rss(post(1, link=page))), check=False, full_text=True)
    embedded.feeds.poll(feed.id)
    assert [entry.full_text for entry in embedded.entries.list()] == ["pending"]
    copy(embedded, target)
    target.advance(120)
    assert [entry.full_text for entry in target.entries.list(feed=feed.id)] == ["done"]


@pytest.mark.slow
def test_a_stack_gets_secrets_slowly_a_huge_entry_as_a_blob_and_no_job_before_its_settings(tmp_path, new_store, site):
    with open_world("aws", tmp_path) as target:
        source = new_store(target.clock)
        feed = follow(source, site, posts=(1,))
        (uid,) = entries.uids(source.ctx.table)
        authors = [{"name": "a"}] * 42_000

        def swollen(record):
            return replace(record, data={**record.data, "article": {**record.data["article"], "authors": authors}})

        records.update(source.ctx.table, entries.key_of(uid), swollen)
        source.ctx.table.put([Record(Key("later", "x" * 2000), {})])
        for number in range(10):
            source.ctx.secrets.put(f"secret-{number}", "value")
        source.client.config.set("retention_days", 0)
        source.client.config.set("public_url", "https://laptop.example")
        target.advance(DAY)
        began = target.clock.time()

        (problem,) = copy(source, target).problems
        assert "its key sk has 2,000 bytes, and DynamoDB takes 1 to 1,024" in problem
        assert target.clock.time() - began >= 3
        assert entries.read(target.ctx, [uid]) == entries.read(source.ctx, [uid])
        assert config.read(target.ctx.table) == {"retention_days": "0"}
        assert feeds.read(target.ctx.table, feed.id).job.listed_at.timestamp() >= began + target.backend.config_ttl


def test_a_stack_is_copied_to_another_but_not_onto_itself(aws, site):
    feed = follow(aws, site, login=Login(bearer="sesame"))
    with Client(other := AwsBackend(create_resources("other"), SETTINGS, aws.clock)) as client:
        summary = steps.copy(aws.backend, other, lambda _: None)
        assert (summary.feeds, summary.entries, summary.payloads, summary.secrets) == (1, 2, 1, 1)
        assert client.feeds.get(feed.id) == aws.feeds.get(feed.id)
    with pytest.raises(InvalidInput, match="onto itself"):
        steps.copy(aws.backend, aws.backend, lambda _: None)


@pytest.mark.parametrize("partition", ["metrics#minute", "message#1", "doctor#1", "log#doctor"])
def test_what_tells_only_of_the_sources_own_workers_stays_behind(partition):
    assert group_of(Record(Key(partition, "1"), {"count": 1}), ()) is None


def test_a_mistyped_source_is_not_called_copied(embedded, new_store):
    with pytest.raises(InvalidInput, match="is empty"):
        copy(new_store(embedded.clock), embedded)


def test_a_store_is_not_copied_onto_itself(tmp_path):
    with Client.open(tmp_path / "store", stack=None, settings={}) as client:
        (tmp_path / "link").symlink_to(tmp_path / "store")
        with pytest.raises(InvalidInput, match="onto itself"):
            client.copy(to_store=tmp_path / "link")
        with pytest.raises(InvalidInput, match="either to_store or to_stack"):
            client.copy()


def test_a_third_stores_version_does_not_replace_what_came_from_another():
    receipt = Receipt("b", "newer")
    assert decide("older", "newer", origin="a", at_target=receipt, at_source=None) is Action.KEEP
    assert decide("newest", "newer", origin="b", at_target=receipt, at_source=None) is Action.WRITE


def test_the_command_shows_progress_and_a_summary_and_fails_if_a_feed_is_left_out(weir, site, tmp_path):
    weir("add", url := site.serve("/feed", rss(1, 2)))
    weir("run", "--once")
    assert "entries: 2 of 2" in weir("-v", "copy", "--to-store", tmp_path / "new").stderr
    (again,) = weir.json("copy", "--to-store", tmp_path / "new")
    assert (again["feeds"], again["feeds_kept"], again["other_records"]) == (0, 1, 0)
    assert weir("--store", tmp_path / "new", "run", "--once", url).stdout == ""

    weir("--store", tmp_path / "busy", "add", url)
    (refused,) = weir.json("copy", "--to-store", tmp_path / "busy", status=1)
    assert "another feed at that address" in refused["problems"][0]
    assert "either --to-store or --to-stack" in weir("copy", status=2).stderr


def test_a_copy_makes_no_entry_ready_again_and_goes_on_with_the_next(ends, site):
    source, target = ends

    def ready_titles(world):
        for _ in range(2):
            world.events()
            world.advance(70)
        return [detail["title"] for detail in world.events("EntryReady")]

    source.client.watches.add("posts", "post")
    feed = follow(source, site, posts=(1,))
    assert ready_titles(source) == ready_titles(source) == ["Post 1"]
    copy(source, target)
    site.serve("/feed", rss(2, post(1, title="Post 1, mended")))
    target.feeds.poll(feed.id)
    assert ready_titles(target) == ["Post 2"]


def test_watches_and_their_outlets_keep_their_matches_and_go_on_matching(ends, site):
    source, target = ends

    def publish(world, path, *posts):
        follow(world, site, path, posts)
        for _ in range(3):
            world.events()
            world.advance(5)

    source.client.watches.add("products", "tomcat")
    source.client.watches.add("products", "nginx", tenant_id="acme")
    outlet = source.client.outlets.add(watch="products")
    publish(source, "/old", post(1, title="Tomcat 1"), post(2, title="Nginx"))

    assert copy(source, target).problems == ()
    assert list(target.client.watches.list()) == list(source.client.watches.list())
    assert pages(target, outlet) == [["Tomcat 1"]]
    publish(target, "/new", post(3, title="Tomcat 2"))
    assert pages(target, outlet) == [["Tomcat 2", "Tomcat 1"]]


def test_a_watched_pages_last_version_is_copied(ends, site):
    source, target = ends
    feed = source.feeds.add(site.serve("/", html("<p>Open</p>")), check=False, type="website")
    source.feeds.poll(feed.id, force=True)
    [entry] = source.entries.list()
    copy(source, target)
    assert b"Open" in versions.read(target.ctx.blobs, feed.id, entry.entry_uid).body
