"""The publishers of one run, each named for its role and its habit, such as "websub.warnings".

A feed whose name ends in ".rebuilt" has a new build date in every answer.
"""

from functools import partial

from feedweir.model.values import replace
from tests.faults.simulation.habits import BLOG, HABITS, KEEPING_IDS, Habit
from tests.faults.simulation.newsroom import Newsroom
from tests.faults.simulation.publishers import (
    SCRAPER,
    CompleteFeed,
    Feed,
    PagedFeed,
    SitemapIndex,
    TombstoneFeed,
    UnclosedFeed,
    UndatedSitemap,
    Website,
)
from tests.faults.simulation.pushers import HubFeed, Sender
from tests.faults.simulation.tenants import SharedFeed

_PLAIN = {"articles": Habit(batches=(1, 1, 2))}
_BUSY = {"busy": Habit(window=40, batches=(1, 1, 2))}  # an outage leaves it with more than a resync takes as news

_ROLES = {
    "feed": (Feed, HABITS),
    "slow": (partial(Feed, latency=4), HABITS),
    "websub": (partial(HubFeed, policy="forecast"), HABITS),
    "push": (Sender, {name: replace(habit, history=0) for name, habit in KEEPING_IDS.items()}),
    "backfill": (PagedFeed, {name: replace(habit, history=3 * habit.history) for name, habit in HABITS.items()}),
    "wide": (Feed, _BUSY),
    "unclosed": (UnclosedFeed, _BUSY),
    "empty": (Feed, {"at-first": Habit(window=30, history=0, batches=(22,), pause=5 * 86400)}),
    "full-text": (partial(Feed, full_text="on"), _PLAIN),
    "sitemap": (partial(UndatedSitemap, type="sitemap"), _PLAIN),
    "index": (partial(SitemapIndex, type="sitemap"), _PLAIN),
    "website": (partial(Website, scraper=SCRAPER), _PLAIN),
    "complete": (CompleteFeed, _PLAIN),
    "tombstones": (TombstoneFeed, _PLAIN),
    "tenant-pauses": (partial(SharedFeed, leaves=False), HABITS),
    "tenant-leaves": (partial(SharedFeed, leaves=True), HABITS),
    "long": (Feed, {"blog": replace(BLOG, window=400, history=400)}),  # its seen-set spills to S3
}


def draw(random):
    """The names for one run. A "mirror" carries the articles of the publisher before it, on the same host."""
    roles = ["feed", "feed", "slow", "websub", "push", "backfill", random.choice(["wide", "unclosed", "empty"])]
    roles += random.sample(["full-text", "sitemap", "index", "website"], 2)
    roles += [random.choice(["complete", "tombstones"]), random.choice(["tenant-pauses", "tenant-leaves"])]
    roles += ["long"] * (random.random() < 0.05)
    names = [f"{role}.{random.choice(list(_ROLES[role][1]))}" for role in roles]
    names = [name + ".rebuilt" * (random.random() < 0.4) for name in dict.fromkeys(names)]
    return [names[0], "mirror", *names[1:]]


def cast(names, clock, random):
    publishers = []
    for name in names:
        if name == "mirror":
            original = publishers[-1]
            publishers.append(Feed(name, original.newsroom, clock, base=f"{original.base}/mirror"))
        else:
            role, habit = name.removesuffix(".rebuilt").split(".")
            make, habits = _ROLES[role]
            site = f"https://{role}-{habit}.example"
            publishers.append(make(name, Newsroom(site, habits[habit], clock, random), clock))
            publishers[-1].is_rebuilt = name.endswith(".rebuilt")
    return publishers
