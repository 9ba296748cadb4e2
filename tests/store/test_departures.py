import random

import pytest

from feedweir.identity.seen import SeenItem, SeenSet
from feedweir.identity.signals import Signals
from feedweir.model.values import replace
from feedweir.store import feeds, seen


def known(number):
    return SeenItem(random.Random(number).randbytes(8), Signals(*[0] * len(Signals._fields)), number)


def left(*numbers):
    return SeenSet(departed=tuple(map(known, numbers)))


def records_of(ctx):
    return len(list(ctx.table.query(feeds.partition("f"))))


@pytest.fixture
def parted(embedded):
    """A seen-set whose departures, 200 down to 1, lie in a record of their own."""
    first = seen.write(embedded.ctx, "f", seen.read(embedded.ctx, "f"), left(*range(199, 0, -1)))
    stored = seen.write(embedded.ctx, "f", first, left(*range(200, 0, -1)))
    assert stored.older
    return stored


@pytest.mark.slow
def test_whatever_leaves_and_returns_is_read_back_and_no_record_is_left_over(embedded, parted):
    ctx, chance, numbers, newest = embedded.ctx, random.Random(1), list(range(200, 0, -1)), 200
    for _ in range(150):
        count = chance.choice([0, 1, 1, 1, 2, 2, 3, 30])
        numbers, newest = [*range(newest + count, newest, -1), *numbers][:200], newest + count
        if chance.random() < 0.1:
            numbers.remove(chance.choice(numbers))
        written = seen.write(ctx, "f", seen.read(ctx, "f"), left(*numbers))
        assert [each.seed for each in seen.read(ctx, "f").seen.departed] == [known(n).seed for n in numbers]
        assert records_of(ctx) == 1 + bool(written.older)


def test_a_writer_that_loses_leaves_the_winner_whole(embedded, parted):
    seen.write(embedded.ctx, "f", parted, left(*range(201, 1, -1)))
    assert seen.write(embedded.ctx, "f", parted, left(*range(200, 100, -1), *range(99, 0, -1))) is None
    assert seen.read(embedded.ctx, "f").seen.departed[0].details == 201
    assert records_of(embedded.ctx) == 2


def test_a_write_that_held_but_seemed_to_lose_keeps_its_departures(embedded, parted):
    class Misled:
        def __getattr__(self, name):
            return getattr(embedded.ctx.table, name)

        def put(self, records):
            return [None if each.key == seen.key_of("f") else each for each in embedded.ctx.table.put(records)]

    after_a_return = left(*range(200, 100, -1), *range(99, 0, -1))
    assert seen.write(replace(embedded.ctx, table=Misled()), "f", parted, after_a_return) is None
    assert len(seen.read(embedded.ctx, "f").seen.departed) == 199
