"""CPU per feed against PyPI's reader, both polling a folder's feeds on loopback into SQLite.

python -m tests.benchmarks.speed [FOLDER] [--rounds N]
"""

import argparse
import gc
import logging
import time
import warnings
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.benchmarks.speed.publisher import Publisher
from tests.benchmarks.speed.sides import Feedweir, Reader


class Poll(NamedTuple):
    status: int  # Every request must get it.
    target: float
    by_hand: bool = False


# They are in the order in which they happen.
POLLS = {
    "first poll": Poll(200, 4),
    "unchanged body": Poll(200, 16),
    "304": Poll(304, 2.5),
    "304 by `poll`": Poll(304, 2.5, by_hand=True),
}
SIDES = (Reader, Feedweir)


@contextmanager
def subscribed(kind, urls):
    with TemporaryDirectory() as folder, closing(kind(Path(folder), urls)) as side:
        yield side


def entries_read_by(kind, publisher, urls):
    """A trial, which also does the imports and fills the caches that a running program would have."""
    with subscribed(kind, urls) as side:
        publisher.expect(len(urls), 200)
        side.poll(publisher)
        return side.entries()


def measured(kind, publisher, urls, entries):
    """Milliseconds of CPU per feed, over all threads, for each of POLLS."""
    costs = {}
    with subscribed(kind, urls) as side:
        for poll, (status, _, by_hand) in POLLS.items():
            publisher.expect(len(urls), status)
            gc.collect()
            before = time.process_time()
            new = side.poll_by_hand() if by_hand else side.poll(publisher)
            costs[poll] = (time.process_time() - before) * 1000 / len(urls)
            require(f"{kind.name}, {poll}: answers", publisher.answered(), {status: len(urls)})
            if kind.name == "reader":  # it reports a repeated item twice, and stores it once
                new = min(new, entries)
            require(f"{kind.name}, {poll}: new entries", new, entries if poll == "first poll" else 0)
        stored = side.entries()
        require(f"{kind.name}: feeds and entries stored", (len(stored), sum(stored.values())), (len(urls), entries))
    return costs


def require(what, found, expected):
    if found != expected:
        raise SystemExit(f"{what}: expected {expected}, found {found}; the figures would not compare")


def compare(files, rounds):
    publisher = Publisher()
    with publisher.serving(files) as every_url:
        read = {kind: entries_read_by(kind, publisher, every_url) for kind in SIDES}
        if not (urls := [url for url in every_url if all(url in counts for counts in read.values())]):
            raise SystemExit("no file there is a feed that both programs read")
        entries = {kind: sum(read[kind][url] for url in urls) for kind in SIDES}
        print(f"{len(urls)} of {len(files)} files are feeds that both read")
        for kind in SIDES:
            print(f"{kind.name} reads {len(read[kind])}, and stores {entries[kind]:,} entries of those in common")
        if not entries[Reader] <= entries[Feedweir] <= 1.05 * entries[Reader]:  # reader drops items that have no id
            raise SystemExit("the two store different numbers of entries; the figures would not compare")
        return [{kind: measured(kind, publisher, urls, entries[kind]) for kind in SIDES} for _ in range(rounds)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("../shared/data/feeds"))
    parser.add_argument("--rounds", type=int, choices=range(1, 10), default=3)
    given = parser.parse_args()
    if not (files := sorted(path for path in given.folder.glob("*") if path.is_file())):
        parser.error(f"there are no files in {given.folder}; name a folder of feeds")
    logging.disable(logging.WARNING)
    warnings.filterwarnings("ignore", module="reader")
    rounds = compare(files, given.rounds)
    missed = False
    print(f"{'CPU per feed':16}{'reader':>10}{'feedweir':>11}{'ratio':>8}  target")
    for poll, (_, target, _) in POLLS.items():
        theirs, ours = (median(each[kind][poll] for each in rounds) for kind in SIDES)
        verdict = "met" if theirs / ours >= target else "MISSED"
        missed |= verdict != "met"
        print(f"{poll:16}{theirs:7.1f} ms{ours:8.2f} ms{theirs / ours:7.1f}x  {target}x {verdict}")
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
