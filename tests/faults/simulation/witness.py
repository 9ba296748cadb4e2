"""Sees each write as it is made, since pruning and a payload stored only afterwards would hide things at the end."""

import gzip
import re
from collections import Counter, defaultdict

from feedweir.backends.aws.items import record_of
from feedweir.backends.aws.table import previous_record
from feedweir.store import payloads
from feedweir.store.events import events_for
from tests.faults.simulation import documents
from tests.faults.simulation.alerts import Alerts
from tests.faults.simulation.chaos import stores_a_payload, stores_a_shared_body
from tests.faults.simulation.web import REQUEST_ID

_REQUEST = re.compile(rf'"{REQUEST_ID}": "(\d+)"'.encode())  # in a payload's gzip comment


class Witness:
    """`entries` has each NewEntry's detail, by its feed's id and its item's number. `truths` are by feed id too."""

    def __init__(self, cloud, chaos, truths, trace):
        self._cloud, self._chaos, self._truths, self._trace = cloud, chaos, truths, trace
        self.events, self.entries, self.untraceable, self.counts = {}, defaultdict(list), [], Counter()
        self._read, around = 0, cloud.around
        self.alerts, self._first_feed_of = Alerts(), {}
        cloud.around = lambda call, proceed: around(call, lambda: self._after(call, proceed()))

    def _after(self, call, answer):
        if self._chaos.running and (stores_a_payload(call) or stores_a_shared_body(call)):
            self._chaos.running[-1].holding = None
        changes = self._cloud.dynamodb.changes
        for old, new in changes[self._read :]:
            if new and "announce" in new:
                self._announced(previous_record({"OldImage": old}), record_of(new))
            elif old and old["sk"]["S"] == "entry" and "version" in old and "version" not in (new or {}):
                self.counts["entries pruned"] += 1
                self.alerts.note_pruned(record_of(old).data["uid"])
        self._read = len(changes)
        return answer

    def _announced(self, old, new):
        for event in events_for(old, new):
            self.events[event.detail["event_id"]] = event
            if new.key.sort == "entry":
                self.alerts.note_entry(new.data, is_new=event.type == "NewEntry")
            if event.type == "NewEntry":
                self._entered(event.detail, new.data["article"].get("comments_url"))
            elif event.type == "EntryReady":
                self.alerts.note_ready(event.detail)
                self.counts["alerts for edits" if event.detail["edited"] else "entries ready"] += 1
            elif event.type == "EntryRemoved":
                self.counts["entries removed"] += 1
            elif event.type == "FeedHealthChanged" and "killing" in (event.detail["reason"] or ""):
                self.counts["feeds set aside"] += 1

    def _entered(self, entry, comments_url):
        number = documents.number_in(comments_url or entry["canonical_link"])
        self.entries[entry["feed_id"], number].append(entry)
        truth = self._truths[entry["feed_id"]]
        truth.note_following()
        self._trace(f">> {truth.publisher.name} has item {number} as {'initial' if entry['initial'] else 'news'}")
        key = payloads.key_of(entry["raw_refs"][0]["fetch_id"])
        stored = self._cloud.s3.objects.get(key) if key.startswith(payloads.folder(entry["feed_id"])) else None
        # An entry that is made from a listing's row comes from the link alone.
        traces = documents.mark(number), f'<h2><a href="{entry["canonical_link"]}">'
        if stored is None or not any(trace.encode() in gzip.decompress(stored) for trace in traces):
            self.untraceable.append((entry["feed_id"], number))
        elif entry["tenant_id"] and not entry["initial"]:
            request = _REQUEST.search(stored)[1]
            if self._first_feed_of.setdefault(request, entry["feed_id"]) != entry["feed_id"]:
                self.counts["entries from a shared request"] += 1
