"""Search times and costs: python -m tests.benchmarks.search [--size N] [--folder DIR] [--whole-store]

Entries have a title of 8 words and 50 to 950 words of text, about 270 on average. Words follow Zipf's law, so the
commonest are in nearly every entry. A timed search is `client.search` for a page of 20, with entries and snippets.
Texts are cut from one stream of three million words, so phrases recur more than they would in real text.
A store of a tenth of the size is measured too. With --folder, the stores are kept and used again.

Every entry is indexed. Storing them all takes longer than that, so unless --whole-store is given, the table has only
those that the searches read.

The stack's figures are modelled. Its reader runs on the same files, and each call to S3 or DynamoDB sleeps for as long
as the cost model assumes. Its dollars come from metering the real adapters on the stand-in.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from array import array
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from itertools import accumulate, chain
from pathlib import Path
from threading import Lock
from unittest import mock

from feedweir.client import Client
from feedweir.entries import views
from feedweir.model.entries import Article, Author, RawRef
from feedweir.model.time import DAY, rfc3339
from feedweir.model.values import replace
from feedweir.ports import Index
from feedweir.queries.fields import words_of
from feedweir.queries.tree import Field
from feedweir.search import FOLLOWER, edits
from feedweir.search.drafts import Row, draft_of
from feedweir.search.indexer import Indexer
from feedweir.search.manifest import Manifest, StoredManifest
from feedweir.store import cursors, entries
from feedweir.wiring.embedded import EmbeddedBackend
from tests.benchmarks.cost import assumptions as assumed

VOCABULARY, STREAM, RUN, FEEDS = 200_000, 3_000_000, 25, 1000
MONTH = timedelta(days=30)
START = datetime(2026, 11, 1, tzinfo=UTC)
S3_BYTES_A_SECOND, API_MEMORY_MB = 80e6, 1024
SETTINGS = {"search": "on", "retention_days": "0"}


@cache
def language():
    """Return the words by rank, a long text of them, and where its words start. Cutting is quicker than drawing."""
    chance, words = random.Random(1), {}
    letters, shares = "etaoinshrdlcumwfgypbvk", [13, 9, 8, 8, 7, 7, 6, 6, 6, 4, 4, 3, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1]
    while len(words) < VOCABULARY:
        length = chance.randint(2, 4) if len(words) < 100 else chance.randint(4, 10)
        word = "".join(chance.choices(letters, shares, k=length))
        if word not in ("and", "or"):
            words[word] = None
    ranked = list(words)
    zipf = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
    stream = chance.choices(ranked, cum_weights=zipf, k=STREAM)
    return ranked, " ".join(stream), array("I", accumulate((len(word) + 1 for word in stream), initial=0))


def run_of(chance, length):
    at = chance.randrange(STREAM - length)
    _, text, starts = language()
    return text[starts[at] : starts[at + length] - 1]


def make_entry(number, first_seen):
    """Return an entry and its text. One in twenty names an identifier that about three entries have."""
    chance, feed = random.Random(number), number % FEEDS
    runs = min(2 + int(chance.expovariate(1 / 9.5)), 38)
    text = " ".join(run_of(chance, RUN) for _ in range(runs))
    if chance.random() < 0.05:
        text += f" cve 2026 {10_000 + number // 60}"
    article = Article(
        title=run_of(chance, 8),
        content=f"<p>{text}</p>",
        canonical_link=f"https://site{feed}.example/{number}",
        authors=(Author(f"writer{feed}"),),
        language="en",
    )
    uid = f"{chance.getrandbits(96):024x}{number:08x}"
    known = {"content_hash": uid, "first_poll": 1, "raw_refs": (RawRef("none"),), "tenant_id": f"tenant{feed % 10}"}
    return entries.StoredEntry(uid=uid, feed_id=f"{feed:08x}", article=article, first_seen=first_seen, **known), text


def entry_of(size, number):
    return make_entry(number, (START + MONTH * min(number / size, 1)).replace(microsecond=0))


def store(ctx, stored):
    """Store entries with no events, and return their keys."""
    records = [entries._to_record(ctx.blobs, entry) for entry in stored]
    ctx.table.put(records)
    return [record.indexes[Index.A].sort for record in records]


def build_segment(folder, size, whole_store, first):
    """Index a segment's entries. Their text needs no splitting, which saves time."""
    with Client(backend := EmbeddedBackend(folder, SETTINGS)), draft_of(backend.base.blobs, None) as draft:
        of_feed, end = {}, min(first + edits.SEGMENT_ROWS, size)
        for start in range(first, end, 2000):
            made, rows = [entry_of(size, number) for number in range(start, min(start + 2000, end))], []
            for entry, text in made:
                if entry.feed_id not in of_feed:
                    of_feed[entry.feed_id] = words_of(entry)
                words = {**of_feed[entry.feed_id], Field.TITLE: entry.article.title, Field.TEXT: text}
                rows.append(Row(f"{rfc3339(entry.first_seen)}#{1:08x}{0:05x}#{entry.uid}", entry.tenant_id, words))
            stored = [entry for entry, _ in (made if whole_store else made[-1:])]
            assert (rows[-1].key, rows[-1].words) == (store(backend.base, stored)[-1], words_of(stored[-1]))
            draft.put(rows)
        return draft.save(draft.keys()[0] if first else "")


def store_what_is_shown(client, size, asked):
    """Run the searches once, untimed, and store each entry just before it is read."""
    read = views.read

    def storing_first(ctx, uids):
        store(ctx, [entry_of(size, int(uid[-8:], 16))[0] for uid in uids])
        return read(ctx, uids)

    with mock.patch.object(views, "read", storing_first):
        for query, options in asked:
            client.search(query, **options)


def build(folder, size, whole_store):
    with Client(backend := EmbeddedBackend(folder, SETTINGS)) as client:
        ctx, began = backend.context(), time.perf_counter()
        if StoredManifest(ctx).current:
            return
        # Entries are over a second apart at these sizes, so the segments do not overlap.
        with ProcessPoolExecutor(2) as pool:
            segments = pool.map(partial(build_segment, folder, size, whole_store), range(0, size, edits.SEGMENT_ROWS))
            StoredManifest(ctx).publish(Manifest(ctx.clock.now(), segments=tuple(segments), unbuilt=""))
        cursors.write(ctx.table, FOLLOWER, "")
        entries.add(ctx, [entry_of(size, size + number)[0] for number in range(edits.RECENT_ROWS // 2)])
        client.search("0", wait=600)
        if not whole_store:
            apart = [(query, {}) for query in hard().values()]
            store_what_is_shown(client, size, chain(*queries(size).values(), apart))
        print(f"{size:,} entries built in {time.perf_counter() - began:.0f} s")


def queries(size):
    """Return each kind's queries, with their options. Any word's rank is as likely to be 1 to 10 as 100 to 1,000."""
    chance, ranked = random.Random(2), language()[0]

    def word(low=1, high=VOCABULARY):
        return ranked[int(low * (high / low) ** chance.random()) - 1]

    kinds = {
        "rare": lambda: (word(20_000), {}),
        "identifier": lambda: (f"CVE-2026-{10_000 + chance.randrange(size // 60)}", {}),
        "common": lambda: (word(1, 100), {}),
        "several words": lambda: (" ".join(word() for _ in range(chance.randint(2, 3))), {}),
        "either": lambda: (f"{word()} OR {word()}", {}),
        "phrase": lambda: (f'"{run_of(chance, chance.randint(2, 3))}"', {}),
        "prefix": lambda: (word(100)[: chance.randint(2, 5)] + "*", {}),
        "negated": lambda: (f"{word()} -{word()}", {}),
        "field": lambda: (chance.choice([f"title:{word()}", f"site:site{chance.randrange(FEEDS)} {word()}"]), {}),
        "tenant, until": lambda: (word(), {"tenant_id": "tenant3", "until": START + MONTH * chance.random()}),
        "best": lambda: (" ".join(word() for _ in range(chance.randint(1, 2))), {"best": True}),
    }
    return {kind: [make() for _ in range(30)] for kind, make in kinds.items()}


def hard():
    """Return queries that must read much of every segment."""
    ranked = language()[0]
    return {
        "the commonest word, but not the next three": f"{ranked[0]} -{ranked[1]} -{ranked[2]} -{ranked[3]}",
        "a phrase of common words that no entry has": '"' + " ".join(ranked[:6]) + '"',
        "a two-letter prefix and a word that no entry has": "te* zzz",
    }


def timed(client, query, options):
    began = time.perf_counter()
    page = client.search(query, **options)
    assert page.incomplete is None
    return (time.perf_counter() - began) * 1000


def p95(times):
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def embedded(folder, size):
    with Client(backend := EmbeddedBackend(folder, SETTINGS)) as client:
        segments = StoredManifest(backend.context()).current.segments
        index_bytes = sum(segment.size for segment in segments)
        print(f"\nEmbedded, {size:,} entries: {len(segments)} segments, {index_bytes / 1e6:,.0f} MB")
        timed(client, "0", {})
        times = {kind: [timed(client, *each) for each in asked] for kind, asked in queries(size).items()}
        times["all"] = [each for of_kind in times.values() for each in of_kind]
        for kind, ms in times.items():
            print(f"  {kind:14} median {statistics.median(ms):6.1f} ms, p95 {p95(ms):6.1f}, slowest {max(ms):6.1f}")
        for name, query in hard().items():
            print(f"  apart from the mix, {name}: {timed(client, query, {}):.0f} ms")
    return p95(times["all"]), index_bytes


class Remote:
    """A port whose calls take as long as they would on AWS."""

    storage = "s3://modelled"

    def __init__(self, port, service):
        self._port, self._seconds, self._lock = port, assumed.CALL_SECONDS[service], Lock()
        self.calls = self.bytes = 0

    def __getattr__(self, name):
        def call(*args):
            answer = getattr(self._port, name)(*args)
            size = len(answer) if isinstance(answer, bytes) else 0
            with self._lock:
                self.calls, self.bytes = self.calls + 1, self.bytes + size
            time.sleep(self._seconds + size / S3_BYTES_A_SECOND)
            return answer

        return call


def stack(folder, size):
    print(f"\nA stack, modelled, {size:,} entries. Cold has nothing cached; warm has done one other search of the kind")
    for kind, asked in queries(size).items():
        backend = EmbeddedBackend(folder, SETTINGS)
        base, blobs = backend.base, Remote(backend.base.blobs, "s3")
        backend.base = replace(
            base, blobs=blobs, table=Remote(base.table, "dynamodb"), log=Remote(base.log, "dynamodb")
        )
        line = f"  {kind:14}"
        with Client(backend) as client:
            for state, each in zip(("cold", "warm"), asked[:2], strict=True):
                blobs.calls, blobs.bytes, cpu = 0, 0, time.process_time()
                seconds = timed(client, *each) / 1000
                cpu = time.process_time() - cpu
                cpu_there = (cpu + blobs.calls * assumed.CALL_CPU) * assumed.FULL_VCPU_MB / API_MEMORY_MB
                line += (
                    f" {state} {blobs.bytes / 1e6:5.1f} MB, {blobs.calls:3} GETs, {seconds - cpu + cpu_there:4.1f} s;"
                )
        print(line.rstrip(";"))


def dollars(folder, size, index_bytes):
    """Price a month in which a million entries come and a million are pruned, with no edits and no searches."""
    from feedweir.store.events import new_entry
    from feedweir.wiring.aws import AwsBackend
    from tests.support.aws import create_resources
    from tests.support.meter import metered
    from tests.support.world import FakeClock

    clock = FakeClock()
    with metered(clock) as meter, Client(backend := AwsBackend(create_resources(), SETTINGS, clock)):
        ctx = backend.context()
        indexer = Indexer(ctx)
        indexer.advance(lambda: False)
        runs = MONTH.total_seconds() / indexer.interval
        each_run, units, seconds = round(1e6 / runs), Counter(), 0.0
        sampled = edits.RECENT_ROWS // each_run + 1  # These fill the recent file once, and merge it.
        for run in range(sampled):
            clock.sleep(indexer.interval)
            added = [make_entry(run * each_run + number, clock.now())[0] for number in range(each_run)]
            ctx.log.append([new_entry(entry) for entry in entries.add(ctx, added)])
            with meter.reading() as reading:
                Indexer(ctx).advance(lambda: False)
            for (_, unit), count in reading.units.items():
                units[unit] += count * runs / sampled
            waiting = sum(count * assumed.CALL_SECONDS[service] for (service, _), count in reading.calls.items())
            seconds += (waiting + reading.cpu * assumed.FULL_VCPU_MB / assumed.MEMORY_MB) * runs / sampled
    units.update({"invocations": runs, "sqs calls": 3 * runs, "writes": 2 * runs, "index writes": 2 * runs})
    with Client(backend := EmbeddedBackend(folder, SETTINGS)):
        segment, cpu = StoredManifest(backend.context()).current.segments[0], time.process_time()
        with draft_of(backend.base.blobs, segment) as draft:
            draft.remove(draft.keys()[::5])
            backend.base.blobs.delete([draft.save().file])
        cpu = time.process_time() - cpu
    # Each merge rewrites the newest segment, here taken to be full. Pruning touches six days' segments each day.
    rewrites = 1e6 / edits.RECENT_ROWS + 30 * (6 * DAY / MONTH.total_seconds()) * 1e6 / edits.SEGMENT_ROWS
    seconds += rewrites * (cpu * assumed.FULL_VCPU_MB / assumed.MEMORY_MB + 2 * segment.size / S3_BYTES_A_SECOND)
    seconds += 30 * 1e6 * 30e-6 * assumed.FULL_VCPU_MB / assumed.MEMORY_MB  # The daily listing, at 30 µs a key.
    units.update({"s3 puts": rewrites * (2 + segment.size // (8 << 20) + 1), "reads": 30 * 1e6 * 250 / 4096 / 2})
    units.update({"GB-seconds": seconds * assumed.MEMORY_MB / 1024, "s3 byte-months": index_bytes * 1e6 / size})
    costs = {unit: count * assumed.PRICES[unit] for unit, count in units.items()}
    lines = ", ".join(f"{unit} {cost:.2f}" for unit, cost in costs.items() if cost >= 0.005)
    print(f"\nAdded dollars for a million entries in a month, modelled: {sum(costs.values()):.2f} ({lines})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--whole-store", action="store_true")
    given = parser.parse_args()
    language()
    with tempfile.TemporaryDirectory() as temporary:
        root, results = given.folder or Path(temporary), []
        for size in (given.size // 10, given.size):
            build(root / str(size), size, given.whole_store)
            results.append(embedded(root / str(size), size))
        (small, _), (large, index_bytes) = results
        print(f"\nWith ten times the entries, p95 goes from {small:.1f} to {large:.1f} ms ({large / small:.1f} times)")
        stack(root / str(given.size), given.size)
        dollars(root / str(given.size), given.size, index_bytes)
    return large < 100


if __name__ == "__main__":
    sys.exit(not main())
