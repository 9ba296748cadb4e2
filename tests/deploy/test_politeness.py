"""The host budget among deployed functions."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.deploy.emulator import POLL_THREADS
from tests.deploy.tools import isolated, run
from tests.support.windows import CrowdedHost

SUBSCRIBE = """
import sys, feedweir
with feedweir.open(stack=sys.argv[1]) as client:
    print(*(client.feeds.add(url, check=False).id for url in sys.argv[2:]))
"""


def test_eight_workers_keep_to_one_hosts_budget(emulator, site):
    host, rps, cap = CrowdedHost(site, 100), 5, 3
    assert cap <= POLL_THREADS  # One worker alone can fill the host, so eight ask for far more than it allows.
    settings = {"host_rps": rps, "host_concurrency": cap, "concurrency": POLL_THREADS}
    stack = emulator.deploy("polite", validate=False, schedule="off", **settings)
    ids = run(sys.executable, "-c", SUBSCRIBE, stack.name, *host.urls, env=isolated(**stack.operator)).split()

    def work(feed_ids):
        tickets = [json.dumps({"kind": "poll", "key": feed_id, "revision": 0}) for feed_id in feed_ids]
        records = [
            {"messageId": body, "body": body, "attributes": {"ApproximateReceiveCount": "1"}} for body in tickets
        ]
        return stack.invoke("poll", {"Records": records})["batchItemFailures"]

    with ThreadPoolExecutor(8) as pool:
        # Empty batches start the workers, whose imports would otherwise starve the emulator and spread the polls out.
        assert list(pool.map(work, [[]] * 8)) == [[]] * 8
        # The worst case first: every feed is due, unpaced. The dispatcher then brings back those that were put off.
        assert list(pool.map(work, (ids[number::8] for number in range(8)))) == [[]] * 8
    stack.tick_until(host.all_polled, "every feed to be polled", 240)

    print(f"busiest ten seconds: {host.busiest(10)} requests; at once: {host.most_at_once}")
    assert host.busiest(10) <= 10 * rps + cap
    assert host.most_at_once <= cap
    assert stack.dead_letters() == {}
