"""One seed's run: spells of faults, a calm, and the verdict."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from random import Random
from unittest import mock

from feedweir.model.jobs import Lane
from feedweir.store import jobs, parking
from tests.faults.simulation import cast, spells
from tests.faults.simulation.repeatable import repeatable
from tests.faults.simulation.tenants import Stage
from tests.faults.simulation.world import World
from tests.support.standin import standing_in
from tests.support.world import FakeClock

_LOOKAHEAD = timedelta(seconds=150)  # with the real one, feeds that are polled every five minutes would never be parked


@dataclass(frozen=True)
class Verdict:
    faults: Counter
    reached: Counter  # how much of each thing the run has met, which shows that its checks had something to judge
    breaches: list


def simulate(seed, trace=lambda line: None, *, names=None, plot=None, rate=None, contested=None):
    """The seed draws what is not given: the publishers' `names`, the spells of the `plot`, and the `rate` of faults.

    Three seeds in four have watches and stories on. A second worker cuts in at every put of the sort key `contested`.
    """
    clock, random = FakeClock(), Random(seed)
    with repeatable(seed, clock), standing_in(clock) as cloud, mock.patch.object(parking, "LOOKAHEAD", _LOOKAHEAD):
        names = names or cast.draw(random)
        world = World(
            cloud,
            clock,
            random,
            lambda line: trace(f"{clock.now():%m-%d %H:%M:%S} {line}"),
            names,
            enriched=seed % 4 != 3,
        )
        world.chaos.rate = random.choice([0.01, 0.03, 0.06]) if rate is None else rate
        world.chaos.contested = contested
        for spell in plot or _draw_plot(random):
            spell(world)
        spells.calm(world)
        breaches = list(world.breaches())
        return Verdict(world.chaos.counts, _reached(world, cloud), breaches or world.repeats_after_reparsing())


def _draw_plot(random):
    first, second = random.sample(spells.LONG, 2)
    storm = [spells.change_dispatchers, spells.storm]
    return [spells.storm, spells.ask_for_backfills, first, *storm, second, *storm, spells.account_full]


def _reached(world, cloud):
    truths = world.truths.values()
    servings = [serving for truth in truths for serving in truth.servings]
    stages = Counter(each.stage for each in world.subscriptions if each.tenant_id)
    return world.witness.counts + Counter(
        {
            "entries": len(world.witness.entries),
            "items lost in flight": sum(len(truth.lost_in_flight()) for truth in truths),
            "repeats that no rule could avoid": sum(len(each) - 1 for each in world.witness.entries.values()),
            "tenants that left": stages[Stage.LEFT],
            "pushes": sum(serving.process.name == "api" for serving in servings),
            "archive pages": sum(serving.page.is_archive for serving in servings),
            "polls parked": sum(new.get("due_sk") == {"S": jobs.PARKED} for _, new in cloud.dynamodb.changes if new),
            "polls in the slow lane": world.aws.batches[Lane.SLOW],
            "polls in the large lane": world.aws.batches[Lane.LARGE],
            "invocations throttled": world.aws.account.throttled.total(),
            "ticks throttled": world.aws.account.throttled["dispatcher"],
            "announcers throttled": world.aws.account.throttled["announcer"],
            "events posted": len(world.receiver.taken),
            "events refused": len(world.receiver.refused),
        }
    )
