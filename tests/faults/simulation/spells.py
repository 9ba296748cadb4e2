"""Stretches of time, each with its own kind of trouble. Faults at calls to AWS go on through all but the calm."""

from feedweir.model.time import DAY, HOUR
from tests.faults.simulation.publishers import PagedFeed
from tests.faults.simulation.pushers import Pusher
from tests.faults.simulation.web import TROUBLES

_MINUTE = 60
_FIRST_DAY = (5 * _MINUTE, 30 * _MINUTE, 2 * HOUR, 6 * HOUR, 16 * HOUR)  # ticks grow sparse, or weeks would take hours
_CALM = (5 * _MINUTE, 30 * _MINUTE, 2 * HOUR, DAY) * 6


def storm(world, ticks=5):
    """Minutes in which sites and the receiver come and go."""
    random = world.random
    for _ in range(ticks):
        for site in (*world.publishers, world.receiver):
            if site.trouble and random.random() < 0.5:
                site.trouble = None
            elif random.random() < 0.03:
                _break(world, site)
        _live(world, random.choice([60, 120, 300]))
    _mend(world)


def ask_for_backfills(world):
    for publisher in world.publishers:
        if isinstance(publisher, PagedFeed):
            world.operate(lambda client, it=publisher: client.archives.backfill(it.feed_id))


def change_dispatchers(world):
    """A deploy changes their number. Any of them may then land in an environment that another has warmed."""
    world.aws.dispatchers = world.random.choice([number for number in (1, 2, 3) if number != world.aws.dispatchers])
    world.chaos.note("the dispatchers change", f"to {world.aws.dispatchers}")


def crash_loop(world):
    """Long enough for innocent feeds and pages to be set aside."""
    world.chaos.crash_loop = True
    for _ in range(6):
        _live(world, 31 * _MINUTE)
    world.chaos.crash_loop = False


def account_full(world):
    """For an hour after a tick no function can start, so its messages are received again and again without running."""
    _live(world, 5 * _MINUTE)
    world.clock.sleep(5 * _MINUTE)
    world.aws.tick()
    world.aws.account.fill(HOUR)
    for _ in range(13):
        _live(world, 5 * _MINUTE)


def sites_down(world, days=None):
    """The receiver and about half of the publishers fail for a day, for days or for weeks, and go on writing."""
    random = world.random
    for site in (*random.sample(world.publishers, (len(world.publishers) + 1) // 2), world.receiver):
        _break(world, site)
    later_days = (days or random.choice([1, 5, 21])) - 1
    for seconds in (*_FIRST_DAY, *[later_days * DAY // 4] * (4 if later_days else 0)):
        _live(world, seconds)
        for publisher in world.publishers:
            for _ in range(seconds // DAY if publisher.trouble else 0):
                publisher.newsroom.change()
    _mend(world)


def feedweir_down(world, days=None):
    """Nothing of ours runs for days or weeks. Work that was half done stays so, and publishers go on writing."""
    days = days or world.random.choice([4, 17, 40])
    world.chaos.note("feedweir is down", f"for {days} days")
    for _ in range(16):
        world.clock.sleep(days * DAY / 16)
        for publisher in world.publishers:
            if world.random.random() < (0.3 if isinstance(publisher, Pusher) else 1):
                publisher.newsroom.change()
    world.aws.come_back_after(days * DAY)


def calm(world):
    """All is well again, and nobody lends a hand. It ends once nothing is owed, or after six days."""
    world.chaos.rate, world.chaos.contested = 0, None
    world.end_pauses()
    for _ in range(2):
        for publisher in world.publishers:
            publisher.newsroom.publish(min(publisher.newsroom.habit.batches))
        for seconds in _CALM:
            world.pass_time(seconds)
            if not any(world.breaches()):
                break
        else:
            return
        world.pass_time(DAY)  # what was set aside is replayed, and must bring no repeats


LONG = (crash_loop, sites_down, feedweir_down)


def _live(world, seconds):
    world.move_tenants()
    for publisher in world.publishers:
        if world.random.random() < 0.3:
            publisher.newsroom.change()
        if world.random.random() < 0.05:
            world.meddle(publisher)
    world.pass_time(seconds)


def _break(world, site):
    site.trouble, site.broken = world.random.choice(TROUBLES), world.random.choice(site.parts)
    kind = "the receiver fails" if site is world.receiver else "a publisher fails"
    world.chaos.note(kind, f"{site.name}: {site.trouble} under {site.broken}")


def _mend(world):
    for site in (*world.publishers, world.receiver):
        site.trouble = None
