from datetime import UTC, datetime, timedelta
from random import Random
from unittest import mock

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from feedweir.identity.comparison import Evidence
from feedweir.identity.reconcile import ReconcileOptions, reconcile
from feedweir.identity.seen import Action, SeenSet
from feedweir.model.documents import Channel, Document, Item
from feedweir.model.entries import Enclosure
from feedweir.model.values import replace

START = datetime(2020, 1, 1, 9, tzinfo=UTC)
NOW = datetime(2060, 1, 1, tzinfo=UTC)


def prose(n):
    return " ".join("".join(Random(f"{n} {word}").choices("bcdfglmnprst", k=6)) for word in range(40))


def item(n):
    return Item(
        native_id=f"id-{n}",
        canonical_link=f"https://blog.example/posts/{n}",
        title=f"Post {n}",
        summary=f"<p>The text of post {n}: {prose(n)}.</p>",
        published=START + timedelta(days=n),
    )


# What a publisher may do to item n in build b, none of it an edit.
CHURN = {
    "new ids": lambda it, n, b: replace(it, native_id=f"{b}/{n}"),
    "no ids": lambda it, n, b: replace(it, native_id=None),
    "one id": lambda it, n, b: replace(it, native_id="the same"),
    "recycled ids": lambda it, n, b: replace(it, native_id=f"slot-{n % 7}"),
    "scheme": lambda it, n, b: replace(it, canonical_link=f"http{'s' * (b % 2)}://blog.example/posts/{n}"),
    "host": lambda it, n, b: replace(it, canonical_link=f"https://mirror{b}.example/posts/{n}"),
    "tracking": lambda it, n, b: replace(it, canonical_link=f"{it.canonical_link}?utm_campaign={b}"),
    "session": lambda it, n, b: replace(it, canonical_link=f"{it.canonical_link}?PHPSESSID={b}"),
    "one link": lambda it, n, b: replace(it, canonical_link="https://blog.example/show"),
    "restamped": lambda it, n, b: replace(it, published=START + timedelta(days=900, hours=b)),
    "no dates": lambda it, n, b: replace(it, published=None),
    "title counter": lambda it, n, b: replace(it, title=f"{it.title} ({b} comments)"),
    "text counter": lambda it, n, b: replace(it, summary=f"{it.summary}<p>Points: {b}</p><p>{b * 3} views</p>"),
    "ad markup": lambda it, n, b: replace(
        it, summary=f'{it.summary}<div class="x ad-slot">Buy {b}</div><img src="/{b}">'
    ),
    "enclosure token": lambda it, n, b: replace(it, enclosures=(Enclosure(f"https://cdn.example/{n}.mp3?token={b}"),)),
}


def is_anchored(kinds):
    """Whether an item keeps its id, or else its link and its date. Words alone are no evidence."""
    keeps_id = kinds.isdisjoint({"new ids", "no ids", "one id", "recycled ids"})
    return keeps_id or kinds.isdisjoint({"one link", "restamped", "no dates"})


class Follower:
    def __init__(self, limit=None):
        self.seen, self.limit = SeenSet(), limit

    def read(self, items, *actions, truncated=False):
        """The positions of the items that get those actions, or are added."""
        document = Document(Channel(), tuple(items), truncated=truncated)
        self.seen, self.steps = reconcile(
            self.seen, document, ReconcileOptions(now=NOW, followed=NOW, limit=self.limit)
        )
        return [step.position for step in self.steps if step.action in (actions or (Action.ADD, Action.ADD_INITIAL))]


@given(
    kinds=st.lists(st.sampled_from(sorted(CHURN)), max_size=2, unique=True),
    width=st.integers(3, 7),
    moves=st.lists(st.integers(-2, 4), min_size=2, max_size=10),
    random=st.randoms(use_true_random=False),
)
@pytest.mark.parametrize("always", CHURN)
def test_each_item_is_new_once_under_sliding_reordering_and_churn(always, kinds, width, moves, random):
    assume(is_anchored({always, *kinds}))
    follower, announced, start = Follower(), set(), 100
    for build, move in enumerate(moves):
        start += move
        numbers = random.sample(range(start, start + width), width)
        items = [item(n) for n in numbers]
        for kind in dict.fromkeys((always, *kinds)):
            items = [CHURN[kind](it, n, build) for it, n in zip(items, numbers, strict=True)]
        new = [numbers[position] for position in follower.read(items)]
        assert sorted(new) == sorted(set(numbers) - announced)
        assert not [step for step in follower.steps if step.action is Action.EDIT]
        announced.update(new)


@pytest.mark.parametrize("kind", CHURN)
def test_churn_alone_is_not_worth_a_write(kind):
    follower = Follower()
    follower.read(CHURN[kind](item(n), n, 0) for n in range(5))
    before = follower.seen
    follower.read(CHURN[kind](item(n), n, 1) for n in reversed(range(5)))
    assert follower.seen is before


@pytest.mark.parametrize(("ids", "most_new"), [("slot-{place}", 3), ("{build}/{n}", 2)], ids=["recycled", "churning"])
def test_undated_items_are_known_by_their_links_while_the_rest_turn_over(ids, most_new):
    def build(newest):
        for place, n in enumerate(range(newest, newest - 4, -1)):
            yield replace(item(n), native_id=ids.format(place=place, build=newest, n=n), published=None)

    for new in range(1, most_new + 1):
        follower = Follower()
        follower.read(build(10))
        assert sorted(follower.read(build(10 + new))) == list(range(new))


def test_unrecognised_churn_is_no_edit_but_a_new_title_still_is():
    def build(number, title="Post 0"):
        items = [replace(item(n), summary=f"Post {n}. Try product {number}!") for n in range(4)]
        return [replace(items[0], title=title), *items[1:]]

    follower = Follower()
    assert [follower.read(build(number), Action.EDIT) for number in range(4)] == [[]] * 4
    assert follower.read(build(4, "Corrected"), Action.EDIT) == [0]


def test_an_item_that_keeps_changing_is_saved_now_and_then_and_when_it_rests():
    follower = Follower()
    versions = [*range(20), 19, 19]
    saved = [
        at for at, v in enumerate(versions) if follower.read([replace(item(0), summary=f"v{v}"), item(1)], Action.EDIT)
    ]
    assert saved == [1, 2, 16, 20]


def test_a_long_feed_served_short_for_a_while_does_not_come_back_as_news():
    follower = Follower(limit=20)
    follower.read(item(n) for n in range(1000, 0, -1))
    follower.read(item(n) for n in (1001, 1000))
    assert follower.read(item(n) for n in range(1002, 0, -1)) == [0]


def test_a_window_that_grows_into_the_past_is_a_first_sync_of_that_past():
    follower = Follower(limit=5)
    follower.read(item(n) for n in (100, 99))
    assert follower.read((item(n) for n in range(101, 0, -1)), Action.ADD) == [0]
    assert [step.position for step in follower.steps if step.action is Action.ADD_INITIAL] == [7, 6, 5, 4, 3]


def test_what_a_cut_off_first_document_hid_is_no_news_even_without_dates():
    follower = Follower(limit=2)
    items = [replace(item(n), published=None) for n in range(30, 0, -1)]
    follower.read(items[1:3], truncated=True)
    assert follower.read(items, Action.ADD) == [0]
    assert len(follower.steps) == 3


@pytest.mark.slow
def test_a_feed_that_is_always_cut_off_keeps_a_bounded_seen_set():
    follower = Follower()
    for start in range(0, 1500, 50):
        assert len(follower.read((item(n) for n in range(start + 60, start, -1)), truncated=True)) in (50, 60)
    assert len(follower.seen.present) + len(follower.seen.departed) <= 460


@pytest.mark.slow
@pytest.mark.parametrize("kinds", [("new ids", "no dates"), ("one id", "restamped"), ("new ids", "one link")])
def test_comparisons_grow_with_the_items_and_not_with_their_square(kinds):
    def build(number):
        for n in range(2000):
            it = item(n)
            for kind in kinds:
                it = CHURN[kind](it, n, number)
            yield it

    follower = Follower()
    follower.read(build(0))
    with mock.patch.object(Evidence, "between", wraps=Evidence.between) as compared:
        assert follower.read(build(1)) == []
    assert 0 < compared.call_count <= 2000
