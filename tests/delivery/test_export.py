import gzip
import json
from itertools import count

import pytest

from feedweir.delivery import export
from feedweir.errors import InvalidInput
from feedweir.jobs import followers
from feedweir.model.jobs import Job
from feedweir.model.time import DAY, HOUR
from feedweir.model.values import replace
from feedweir.store import payloads
from tests.support.faults import Fuse, Killed
from tests.support.feeds import post, rss


def exported(world):
    """Titles, by date."""
    found = {}
    for key in world.ctx.blobs.list("export/entries/"):
        with world.ctx.blobs.open(key) as blob:
            found.setdefault(key.split("/")[2], []).extend(
                json.loads(line)["title"] for line in blob.read().splitlines()
            )
    return found


def test_the_schedule_exports_each_entry_once_by_date_and_follows_edits(world, site):
    feed = world.feeds.add(site.serve("/feed", rss(2, 1)), check=False, interval="1d").id
    world.feeds.poll(feed)
    world.events()
    world.client.config.set("export_every", "1h")
    world.advance(120)
    assert exported(world) == {"date=2026-12-23": ["Post 1", "Post 2"]}

    site.serve("/feed", rss(3, 2, post(1, title="Edited")))
    world.advance(DAY)
    world.events()
    world.ctx.log.append(list(world.client.events.read()))  # all delivered twice
    world.advance(2 * HOUR)
    assert exported(world) == {"date=2026-12-23": ["Edited", "Post 2"], "date=2026-12-24": ["Post 3"]}
    assert not list(world.ctx.blobs.list("export/raw/"))


def test_a_retry_after_dying_at_any_moment_neither_drops_nor_doubles_a_line(embedded, site):
    embedded.client.config.set("export_every", "1h")
    feed = embedded.feeds.add(site.origin + "/feed", check=False).id
    for moment in count(1):
        site.serve("/feed", rss(moment, moment - 1))
        embedded.feeds.poll(feed)
        fuse, job = Fuse(moment), Job("export", "entries")
        try:
            followers.run(
                replace(embedded.ctx, table=fuse.wrap(embedded.ctx.table), blobs=fuse.wrap(embedded.ctx.blobs)), job
            )
            break
        except Killed:
            embedded.clock.sleep(400)  # a dead run's lease lapses
            followers.run(embedded.ctx, job)
        assert exported(embedded) == {"date=2026-12-23": [f"Post {number}" for number in range(moment + 1)]}
    assert moment > 5


def test_a_folder_gets_entries_and_payloads_and_a_second_export_adds_nothing(world, site, tmp_path):
    [entry] = world.feeds.poll(world.feeds.add(site.serve("/feed", rss(1)), check=False).id).new_entries
    assert [world.entries.export(tmp_path / "out", raw=True) for _ in range(2)] == [1, 1]
    [line] = (tmp_path / "out/entries/date=2026-12-23/1000.ndjson").read_text().splitlines()
    assert (json.loads(line)["entry_uid"], json.loads(line)["first_seen"]) == (entry.entry_uid, "2026-12-23T10:00:00Z")
    assert gzip.decompress(
        (tmp_path / "out" / payloads.key_of(entry.raw_refs[0].fetch_id)).read_bytes()
    ).decode() == rss(1)


def test_a_second_run_at_the_same_time_loses_no_line(world, site):
    world.client.config.set("export_every", "1h")
    feed = world.feeds.add(site.serve("/feed", rss(1)), check=False).id
    world.feeds.poll(feed)
    world.events()
    blobs, job = world.ctx.blobs, Job("export", "entries")

    class Overtaken:
        open, list, storage = blobs.open, blobs.list, blobs.storage

        def put(self, key, body):
            site.serve("/feed", rss(2, 1))
            world.feeds.poll(feed)
            world.events()
            followers.run(world.ctx, job)
            blobs.put(key, body)
            raise Killed

    with pytest.raises(Killed):
        followers.run(replace(world.ctx, blobs=Overtaken()), job)
    followers.run(world.ctx, job)
    assert exported(world) == {"date=2026-12-23": ["Post 1", "Post 2"]}


def test_a_crowded_ten_minutes_makes_small_files_and_each_line_once(embedded, site, monkeypatch):
    monkeypatch.setattr(export, "FILE_BYTES", 5000)
    [one] = embedded.feeds.poll(embedded.feeds.add(site.serve("/feed", rss(1)), check=False).id).new_entries
    blobs = embedded.ctx.blobs
    long = [replace(one, entry_uid=f"u{n}", title=f"long {n}", text="x" * 1000) for n in range(40)]
    for moment in range(1, 30, 3):
        with pytest.raises(Killed):
            export.write_ndjson(long * 9, blobs, Fuse(moment).wrap(blobs), "export/", raw=False)
    export.write_ndjson(long, blobs, blobs, "export/", raw=False)
    for key in blobs.list("export/"):
        with blobs.open(key) as blob:
            assert len(blob.read()) < 8000
    short = [replace(entry, title=entry.entry_uid, text="") for entry in long]
    for entries in (short, short[::-1]):  # the full files have room again
        export.write_ndjson(entries, blobs, blobs, "export/", raw=False)
    assert sorted(exported(embedded)["date=2026-12-23"]) == sorted(entry.title for entry in short)


def test_a_damaged_file_is_named_and_left_alone(embedded, site, tmp_path):
    embedded.feeds.poll(embedded.feeds.add(site.serve("/feed", rss(1)), check=False).id)
    embedded.entries.export(tmp_path / "out")
    (file := tmp_path / "out/entries/date=2026-12-23/1000.ndjson").write_text("{cut")
    with pytest.raises(InvalidInput, match=r"1000\.ndjson has a line that is no entry"):
        embedded.entries.export(tmp_path / "out")
    assert file.read_text() == "{cut"
