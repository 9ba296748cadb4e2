"""A store is copied while a tenant is being erased, and the erasure goes on in the copy."""

import pytest

from feedweir.copying import steps
from feedweir.store import entries
from tests.support.world import open_world
from tests.tenants.test_leaving import GONE, MARKER, STAYS, belongings, follow, let_the_workers_finish, move_in, traces


@pytest.fixture
def other(tmp_path):
    with open_world("embedded", tmp_path / "other") as opened:
        yield opened


def copy(source, target):
    return steps.copy(source.backend, target.backend, lambda _: None)


def test_a_first_pass_is_finished_in_the_copy(other, world, site):
    move_in(other, site, STAYS, "marimba")
    feed_ids = move_in(other, site, GONE, MARKER)
    assert not other.client.tenants.remove(GONE, within=-1).finished

    assert any("erased at the target too" in warning for warning in copy(other, world).warnings)

    assert not any(belongings(world, GONE))
    let_the_workers_finish(world)
    assert traces(world, GONE, MARKER, *feed_ids) == {}
    assert belongings(world, STAYS)[:2] == belongings(other, STAYS)[:2]


def test_a_second_pass_takes_late_writes_and_spares_a_later_tenant(world, other, site):
    feed_id = follow(world, site, GONE, "/feed", MARKER)
    copy(world, other)
    late = entries.read(world.ctx, list(entries.uids(world.ctx.table, feed_id)))
    world.client.tenants.remove(GONE)
    entries.add(world.ctx, late)
    key = world.client.keys.add(GONE).key

    copy(world, other)

    let_the_workers_finish(other)
    assert traces(other, MARKER, feed_id) == {}
    assert other.client.keys.check(key)


def test_copying_again_spares_a_tenant_that_has_the_id_in_the_target_since(embedded, other, site):
    follow(embedded, site, GONE, "/old", MARKER)
    embedded.client.tenants.remove(GONE, within=-1)
    copy(embedded, other)
    other.clock.sleep(5)
    later = follow(other, site, GONE, "/new", "marimba")

    copy(embedded, other)

    let_the_workers_finish(other)
    assert ([feed.id for feed in other.feeds.list()], traces(other, MARKER)) == ([later], {})
