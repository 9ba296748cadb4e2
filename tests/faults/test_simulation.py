"""A quick slice of `python -m tests.benchmarks.faults`, and proof that it can fail."""

from functools import partial
from types import SimpleNamespace
from unittest import mock

import pytest

from feedweir.enrichment import edits
from feedweir.entries import ingest
from feedweir.fetching import hosts
from feedweir.jobs import deliveries
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.poll import feed_source, gist
from feedweir.ports import MAX_DELIVERIES
from feedweir.sharing import storage as shares
from feedweir.store import feeds, seen
from tests.faults.simulation import deployment
from tests.faults.simulation.run import simulate
from tests.faults.simulation.spells import account_full, ask_for_backfills, crash_loop, feedweir_down, sites_down, storm

SLICE = {
    "habits": (
        ["feed.warnings-reissued", "slow.new-slugs", "feed.recycled-ids", "mirror", "backfill.vacancies"],
        [storm, ask_for_backfills, storm],
        {"polls in the slow lane", "archive pages", "events posted", "entries ready"},
    ),
    "pushes": (["websub.warnings", "push.forecast", "push.late-edits"], [storm] * 4, {"pushes"}),
    "alerts": (
        ["feed.blog", "feed.updated-on-top", "mirror", "push.blog", "full-text.articles"],
        [storm] * 3,
        {"entries ready", "alerts for edits"},
    ),
    "removals": (["complete.articles", "mirror", "tombstones.articles"], [storm] * 3, {"entries removed"}),
    "tenants": (
        ["tenant-pauses.blog", "tenant-leaves.warnings"],
        [storm] * 3,
        {"entries from a shared request", "tenants that left"},
    ),
    "rebuilt": (
        ["feed.late-edits.rebuilt", "websub.blog.rebuilt", "tombstones.articles.rebuilt", "tenant-pauses.blog.rebuilt"],
        [storm] * 3,
        {"pushes", "entries removed", "entries from a shared request"},
    ),
    "set aside": (["feed.blog", "website.articles"], [storm, crash_loop], {"feeds set aside"}),
    "throttled": (
        ["feed.blog", "mirror", "push.blog", "sitemap.articles"],
        [storm, account_full],
        {"invocations throttled", "ticks throttled"},
    ),
    "sites down": (["index.articles", "full-text.articles"], [storm, partial(sites_down, days=21)], {"entries"}),
    "feedweir down": (
        ["wide.busy", "sitemap.articles", "push.blog"],
        [storm, partial(feedweir_down, days=40), storm],
        {"entries pruned"},
    ),
}


@pytest.mark.parametrize(("names", "plot", "must_reach"), SLICE.values(), ids=SLICE)
def test_the_promises_hold_under_faults(names, plot, must_reach):
    verdict = simulate(0, names=names, plot=plot, rate=0.04)
    assert verdict.breaches == []
    assert verdict.faults.total() > 30
    assert must_reach <= verdict.reached.keys()


def test_a_seed_replays_call_for_call():
    first, second = [], []
    options = {"names": ["websub.blog", "website.articles"], "plot": [partial(storm, ticks=3)], "rate": 0.06}
    assert simulate(3, first.append, **options) == simulate(3, second.append, **options)
    assert first == second
    assert any("!!" in line for line in first)


def assert_is_caught(kind, monkeypatch, *names, plot=(storm,), rate=0, **options):
    """Some seed must show a breach of that kind, and show none at all once the product is right again."""
    run = partial(simulate, names=names, plot=plot, rate=rate, **options)
    caught = (seed for seed in range(6) if any(breach.startswith(f"{kind}:") for breach in run(seed).breaches))
    assert (seed := next(caught, None)) is not None
    monkeypatch.undo()
    assert run(seed).breaches == []


def misread(monkeypatch, change):
    """Pass the items of each document through `change` before they are matched."""
    take_in = ingest.ingest

    def changed(ctx, feed, payload, document, **options):
        return take_in(ctx, feed, payload, replace(document, items=tuple(change(document.items))), **options)

    monkeypatch.setattr(ingest, "ingest", changed)


def test_taking_equal_words_for_the_same_item_is_caught(monkeypatch):
    first_with = {}
    misread(monkeypatch, lambda items: (first_with.setdefault(item.title, item) for item in items))
    assert_is_caught("lost", monkeypatch, "feed.warnings-reissued")


def test_dropping_edits_is_caught(monkeypatch):
    first_at = {}
    misread(monkeypatch, lambda items: (first_at.setdefault((item.comments_url, item.title), item) for item in items))
    assert_is_caught("stale", monkeypatch, "feed.late-edits", plot=(storm,) * 3)


def test_taking_new_items_for_build_stamps_is_caught(monkeypatch):
    monkeypatch.setattr(gist, "blank_build_stamps", lambda body: body.partition(b"<lastBuildDate>")[0])
    assert_is_caught("lost", monkeypatch, "feed.blog.rebuilt")


def test_matching_watches_only_when_an_entry_is_new_is_caught(monkeypatch):
    monkeypatch.setattr(edits, "newly_matched", lambda *_: ())
    assert_is_caught("unwatched", monkeypatch, "push.blog", plot=(storm,) * 2)


def test_forgetting_what_was_seen_is_caught(monkeypatch):
    read = seen.read

    def as_if_new(ctx, feed_id, *which):
        return replace(read(ctx, feed_id, *which), seen=read(ctx, "no feed").seen)

    monkeypatch.setattr(seen, "read", as_if_new)
    assert_is_caught("initial", monkeypatch, "feed.builds")


def test_dropping_what_a_failing_receiver_missed_is_caught(monkeypatch):
    request = hosts.send

    def never_failing(ctx, wanted, *args):
        response = request(ctx, wanted, *args)
        return Response(wanted.url, 204, {}, {}, b"") if wanted.method == "POST" else response

    monkeypatch.setattr(hosts, "send", never_failing)
    assert_is_caught("webhook", monkeypatch, "feed.blog", "push.blog", plot=(storm, sites_down))


def test_taking_every_receive_for_a_failed_run_is_caught(monkeypatch):
    monkeypatch.setattr(deliveries, "record_run", lambda ctx, message_id, receives: min(receives - 1, 1))
    assert_is_caught("blamed", monkeypatch, "feed.blog", plot=(account_full,))


def test_leaving_dead_letters_to_the_count_of_receives_is_caught(monkeypatch):
    monkeypatch.setattr(deployment, "MAX_RECEIVES", MAX_DELIVERIES)
    assert_is_caught("blamed", monkeypatch, "feed.blog", plot=(account_full,))


def test_putting_entries_before_the_seen_set_is_caught(monkeypatch):
    write = seen.write

    def entries_first(ctx, feed_id, old, new, *which):
        ingest.finish_pending(ctx, feeds.read(ctx.table, feed_id), seen.StoredSeenSet(new, "unwritten"))
        return write(ctx, feed_id, old, new, *which)

    monkeypatch.setattr(seen, "write", entries_first)
    assert_is_caught("repeated", monkeypatch, "feed.churning-ids", "feed.session-links", contested=seen.LIVE)


def test_storing_the_payload_after_its_entries_is_caught(monkeypatch):
    take_in = ingest.ingest
    put, held = feed_source.payloads.put, []

    def put_later(blobs, *about):
        return put(SimpleNamespace(storage=blobs.storage, put=lambda *blob: held.append(blob)), *about)

    def entries_first(ctx, *args, **kwargs):
        done = take_in(ctx, *args, **kwargs)
        while held:
            ctx.blobs.put(*held.pop())
        return done

    monkeypatch.setattr(feed_source, "payloads", SimpleNamespace(**vars(feed_source.payloads) | {"put": put_later}))
    monkeypatch.setattr(ingest, "ingest", entries_first)
    assert_is_caught("untraceable", monkeypatch, "feed.blog")


def test_storing_a_shared_body_after_the_askers_own_payload_is_caught(monkeypatch):
    read, put_body = feed_source.FeedSource.read, shares.put_body

    def own_payload_first(*args):
        held = []
        with mock.patch.object(shares, "put_body", lambda *body: held.append(body)):
            findings = read(*args)
        for body in held:
            put_body(*body)
        return findings

    monkeypatch.setattr(feed_source.FeedSource, "read", own_payload_first)
    assert_is_caught("lost", monkeypatch, "tenant-pauses.warnings-reissued", plot=(partial(storm, ticks=3), crash_loop))
