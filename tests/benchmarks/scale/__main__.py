"""Large fleets: dispatchers at ten million feeds, the embedded workers at 100,000, hanging origins, and `status`.

python -m tests.benchmarks.scale [millions] [tick] [fleet] [hanging] [status]
"""

import sys
from importlib import import_module

PARTS = ("millions", "tick", "fleet", "hanging", "status")


def main(names):
    if unknown := set(names) - set(PARTS):
        sys.exit(f"no such measurement: {', '.join(sorted(unknown))}; there are {', '.join(PARTS)}")
    missed = False
    for name in names or PARTS:
        for figure, met in import_module(f"{__package__}.{name}").measure():
            print(f"{name}: {figure}{'' if met else '  MISSED'}", flush=True)
            missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
