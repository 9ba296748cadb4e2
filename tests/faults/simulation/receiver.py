"""A webhook's receiver, which has its bad days and will never take certain events."""

import json

from tests.faults.simulation.publishers import Page

_REFUSALS = (400, 413, 422)
_ONE_IN = 40  # events is refused for good


class Receiver:
    name, base, latency = "the receiver", "https://receiver.example", 0
    parts, broken = ("/",), "/"

    def __init__(self):
        self.trouble, self.taken, self.refused = None, set(), set()
        self._took_the_last = True  # one that refused several in a row would be failing, and be waited for

    def take_request(self, body):
        event_id = json.loads(body)["detail"]["event_id"]
        lot = int(event_id, 16)
        if event_id not in self.taken and event_id not in self.refused:
            self._took_the_last = lot % _ONE_IN != 0 or not self._took_the_last
            (self.taken if self._took_the_last else self.refused).add(event_id)
        return Page(status=204 if event_id in self.taken else _REFUSALS[lot % len(_REFUSALS)])
