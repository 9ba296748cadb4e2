from datetime import timedelta

from feedweir.model.event_log import Event
from feedweir.model.jobs import Job
from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.retention import prune


def test_a_trim_that_runs_out_of_time_goes_on_in_another_run(world, monkeypatch):
    monkeypatch.setattr(prune, "STEP", 2)
    world.client.config.set("retention_days", "1")
    log = world.ctx.log
    for number in range(6):
        log.append([Event("NewEntry", {"n": number})])
    world.clock.sleep(2 * DAY)

    class Slow:
        last_before = log.last_before

        def trim(self, *args):
            world.clock.sleep(70)
            return log.trim(*args)

    for left, wait in [(2, timedelta(0)), (0, timedelta(days=1))]:
        again = prune.run_trim(replace(world.ctx, log=Slow()), Job("trim", "log"))
        assert (len(log.read(None, 10)), again.at - world.clock.now()) == (left, wait)
