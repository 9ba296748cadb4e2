"""Kills real processes and fills their disk, then checks the promises. It exits with 1 on any breach."""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from tests.benchmarks.kills.trial import STREAK, Trial
from tests.support.site import Site

parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.kills", description=__doc__)
parser.add_argument("--stores", type=int, default=16, help=f"each meets {STREAK} faults in a row")
parser.add_argument("--seed", type=int, default=0, help="of the first")
args = parser.parse_args()

counts, failed = Counter(), 0
for seed in range(args.seed, args.seed + args.stores):
    with tempfile.TemporaryDirectory() as folder, Site() as site:
        trial, random = Trial(Path(folder), site, seed), Random(f"faults {seed}")
        for _ in range(STREAK):
            if random.random() < 0.15:
                trial.fill_disk(once=random.random() < 0.5)
            else:
                trial.kill()
        trial.settle()
        counts += trial.counts
        if breaches := trial.breaches():
            failed += 1
            print(f"seed {seed}: {breaches}", flush=True)
set_aside = counts.pop("feeds set aside", 0)
print(f"{args.stores} stores:", ", ".join(f"{count:,} {name}" for name, count in counts.items()))
print(f"stores with a breach: {failed} (target: 0)")
print(f"innocent feeds set aside: {set_aside} (target: 0)")
sys.exit(bool(failed or set_aside) or not counts["left work half done"])
