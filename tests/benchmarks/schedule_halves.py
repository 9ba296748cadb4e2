"""Judge the scheduler on each half of the traces: `python -m tests.benchmarks.schedule_halves CHECKS [--lag 600]`.

The scheduler's constants are chosen on the first, third, fifth trace and so on. The others are only for reporting, so
use `--half tuning` while trying constants.
"""

import argparse
import runpy
from pathlib import Path

from tests.benchmarks.schedule_policy import make_policy

HALVES = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", type=Path, help="the folder that holds schedule.py")
    parser.add_argument("--traces", type=Path, help="by default, those that schedule.py uses")
    parser.add_argument("--half", choices=HALVES)
    parser.add_argument("--lag", type=float, default=0, help="most seconds from stated time to visible")
    args = parser.parse_args()
    check = runpy.run_path(str(args.checks / "schedule.py"))
    traces = check["load"](args.traces or args.checks.resolve().parent / "data/traces.jsonl")
    for name in [args.half] if args.half else HALVES:
        print(f"{name}: ", end="")
        check["judge"](traces[HALVES[name]], make_policy, args.lag, target=0, per_feed=0)


if __name__ == "__main__":
    main()
