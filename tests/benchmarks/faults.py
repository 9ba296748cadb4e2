"""Runs the fault simulation, seed after seed, until it has injected enough faults.

Each seed draws from these:
- Habits: Warnings, forecasts, rates, vacancies and commits that repeat their words, also replaced all at once or in a
  feed of one item. Ids that churn or are recycled, session links, restamped dates and moves. Corrections, late
  rewrites, "UPDATED:" on top, titles that change the slug, and a new build date in every answer.
- Ways in: Polls, the slow lane, WebSub, push-only feeds, backfills, sitemaps, a scraped list and full text. One feed is
  never closed, and one begins empty. One removes items, as a complete feed or with tombstones.
- Tenants: Three follow one address at different intervals. One joins late, and the most eager pauses or leaves.
- At any call to AWS: A crash before or after the effect, a lost answer, a repeated call, throttling, or the failure of
  part of a batch. A delivery twice or out of order, a lagging index, a function short of time, or a second worker on
  the same feed.
- Lambda: The account has 10 concurrent executions, which long invocations use up, once for a whole hour. A throttled
  batch is retried, or comes back after its visibility timeout with one more receive counted. A throttled tick is
  dropped after a minute, the stream waits, and a push is refused. A quiet queue gathers a batch for 20 seconds.
- Outages: For minutes or up to three weeks, a site, its articles, one child of its sitemap or the webhook's receiver
  refuses connections, answers 404, 429 or 503, or redirects to a maintenance page. feedweir stops for up to 40 days,
  and its queues expire. For three hours, each worker that stores a payload dies.

When the faults have stopped, feedweir gets up to six days and no help. Then:
- each item that was served is an entry, announced once, from a payload that was stored first, and pruning and `reparse`
  have brought none back;
- that holds for each tenant that followed the address when the item was served, whoever asked for it, with a payload
  of its own, and no event crosses from one tenant to another;
- no news is `initial`, except beyond the newest 20 of a resync, and no history is news;
- each entry whose item is still listed has its last edit;
- the bus, the log and the webhook's receiver lack no event, but for those that the receiver refuses for good;
- in the three seeds of four that have watches and stories, each entry was ready once, with one story, and each watch
  that it matches was told once, also if only an edit made it match;
- no feed, page or full text is stranded;
- no message that had never run was moved to the large lane or became a dead letter.

`--replay N` runs one seed again and prints its calls.
"""

import argparse
import os
import sys
import time
from collections import Counter, deque
from concurrent.futures import ProcessPoolExecutor
from itertools import count

TARGET = 30_000


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.faults", description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--faults", type=int, default=TARGET, help="how many to inject, at least")
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--replay", type=int, metavar="N")
    options = parser.parse_args()
    os.environ.pop("AWS_PROFILE", None)  # no call leaves this process, but a client wants a region and a key
    os.environ.update(AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test", AWS_REGION="us-east-1")
    os.environ.update(AWS_DEFAULT_REGION="us-east-1", AWS_EC2_METADATA_DISABLED="true")
    from tests.faults.simulation.run import simulate

    if options.replay is not None:
        return report([(options.replay, simulate(options.replay, print))])
    return report(verdicts(simulate, options))


def verdicts(simulate, options):
    """In the order of their seeds, so that the number of processes changes no count."""
    seeds, running, faults = count(options.seed), deque(), 0
    with ProcessPoolExecutor(options.processes) as pool:
        while faults < options.faults:
            while len(running) < 2 * options.processes:
                seed = next(seeds)
                running.append((seed, pool.submit(simulate, seed)))
            seed, future = running.popleft()
            try:
                verdict = future.result()
            except Exception as problem:
                problem.add_note(f"in seed {seed}")
                raise
            faults += verdict.faults.total()
            yield seed, verdict
        pool.shutdown(cancel_futures=True)


def report(results):
    began, seeds = time.monotonic(), []
    faults, reached, breaches = Counter(), Counter(), Counter()
    for seed, verdict in results:
        for breach in verdict.breaches:
            print(f"seed {seed}: {breach}", flush=True)
        seeds.append(seed)
        faults += verdict.faults
        reached += verdict.reached
        breaches.update(breach.partition(":")[0] for breach in verdict.breaches)
    _table(f"faults in seeds {seeds[0]} to {seeds[-1]}, in {time.monotonic() - began:.0f} s", faults.total(), faults)
    _table("entries", reached.pop("entries", 0), reached)
    _table("breaches (target 0); replay a seed with --replay N", breaches.total(), breaches)
    return 1 if breaches else 0


def _table(heading, total, counts):
    print(f"{total:7,}  {heading}")
    for name, number in counts.most_common():
        print(f"{number:16,}  {name}")


if __name__ == "__main__":
    sys.exit(main())
