"""Meter the reference workload through the real handlers, and price it. Nothing here runs on AWS.

python -m tests.benchmarks.cost [FOLDER of real feeds] [--units | --tenants]
"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.benchmarks.cost import bill, listings, tenants, workload
from tests.benchmarks.cost.arrivals import batch_at
from tests.benchmarks.cost.assumptions import BATCH
from tests.benchmarks.cost.publishers import publishing, real_texts
from tests.benchmarks.cost.rig import open_rig

# Dollars: the target, and a further aim.
GOALS = {"a million polls": (5.00, 3.50), "100 feeds, monitoring=basic": (4.00, 3.00), "10,000 feeds": (58, 40)}
FLEETS = (100, 10_000, 1_000_000)


def row(name, *cells):
    print(f"{name:<42}" + "".join(f"{cell:>11,.2f}" if not isinstance(cell, str) else f"{cell:>11}" for cell in cells))


def per_million(measured, with_units):
    units = measured.polling[BATCH] + measured.keeping
    row("Dollars a million polls, modelled", "feedweir", "naive", "floor")
    for line, parts in bill.by_line(units).items():
        row(line, 1e6 * bill.dollars(parts), *bill.NAIVE_AND_FLOOR[line])
        for (kind, unit), count in sorted(parts.items()) if with_units else ():
            if (cost := 1e6 * bill.dollars({(kind, unit): count})) >= 0.005:
                row(f"    {count:.3f} {unit}: {kind}"[:42], cost)
    row("Total", total := 1e6 * bill.dollars(units), *map(sum, zip(*bill.NAIVE_AND_FLOOR.values(), strict=True)))
    return total


def per_month(measured):
    """Gives the totals, by level of monitoring and by fleet."""
    bills = {fleet: bill.monthly(measured, fleet, batch_at(fleet)) for fleet in FLEETS}
    row("\nDollars a month, modelled, for feeds:".ljust(43), *(f"{fleet:,}" for fleet in FLEETS))
    row("(polls in a batch)", *(f"({batch_at(fleet)})" for fleet in FLEETS))
    for line in bills[FLEETS[0]]:
        row(line, *(each[line] for each in bills.values()))
    totals = {}
    for level in ("full", "basic", "off"):  # the last two also log less, which is left out
        saved = bill.monitoring("full") - bill.monitoring(level)
        totals[level] = {fleet: sum(each.values()) - saved for fleet, each in bills.items()}
        row(f"Total with monitoring={level}" if saved else "Total", *totals[level].values())
    return totals


def judge(*figures):
    """Gives the number of targets that were missed."""
    missed = 0
    for (name, (target, aim)), found in zip(GOALS.items(), figures, strict=True):
        verdict, further = "met" if found <= target else "MISSED", "reached" if found <= aim else "not reached"
        print(f"{name}: ${found:.2f}, target ${target:.2f}: {verdict}; further aim ${aim:.2f}: {further}")
        missed += found > target
    return missed


def for_tenants(texts):
    followers = tenants.draw()
    feeds = followers.total()
    print(f"{tenants.TENANTS:,} tenants each draw {tenants.FEEDS_EACH} of {tenants.ADDRESSES:,} addresses, evenly.")
    print(f"{len(followers):,} addresses have {min(followers.values())} to {max(followers.values())} followers.\n")
    with ProcessPoolExecutor(2) as pool:
        runs = [pool.submit(tenants.month, texts, feeds, shared=shared) for shared in (False, True)]
        listed = pool.submit(listings.measure)
    months = [run.result() for run in runs]
    row("A month, modelled, without pruning", "private", "shared")
    row("Millions of requests to publishers", *(month.requests / 1e6 for month in months))
    for line in months[0].dollars:
        row(line, *(month.dollars[line] for month in months))
    row("Total dollars", *(sum(month.dollars.values()) for month in months))
    small, large = listed.result()
    row("\nOne tenant's reads, in a store of tenants:", *map(str, listings.STORES))
    for name in small:
        row(name, small[name], large[name])
    grown = [name for name in small if large[name] > small[name]]
    print(f"\nlistings that grow with the store: {', '.join(grown) or 'none'}")
    return int(bool(grown))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("../shared/data/feeds"))
    parser.add_argument("--units", action="store_true", help="show what each line is made of, for one poll")
    parser.add_argument("--tenants", action="store_true", help="model many tenants, with and without shared fetches")
    options = parser.parse_args()
    if not all(texts := real_texts(options.folder)):
        parser.error(f"{options.folder} holds no feeds with articles; name a folder of real feeds")
    os.environ.update(AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test", AWS_REGION="us-east-1")
    os.environ.update(AWS_DEFAULT_REGION="us-east-1", AWS_EC2_METADATA_DISABLED="true")
    if options.tenants:
        return for_tenants(texts)
    batches = [batch_at(fleet) for fleet in FLEETS]
    with publishing(texts) as publishers, open_rig() as rig:
        measured = workload.measure(rig, publishers, batches)
    sizes = f"Documents of {measured.document_bytes / 1000:.1f} KB and entries of {measured.entry_bytes / 1000:.1f} KB"
    print(f"{sizes}, drawn from {sum(map(len, texts))} real articles\n")
    million, monthly = per_million(measured, options.units), per_month(measured)
    print()
    return int(judge(million, monthly["basic"][100], monthly["full"][10_000]) > 0)


if __name__ == "__main__":
    sys.exit(main())
