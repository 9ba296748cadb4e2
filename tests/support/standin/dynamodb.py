"""One DynamoDB table, with its indexes and its stream."""

import heapq
from collections import defaultdict

from tests.support.standin.errors import refusal, require
from tests.support.standin.expressions import Expression, size_of

_MOST_BYTES, _PAGE_BYTES = 400 << 10, 1 << 20


class DynamoDB:
    """`lag()` gives the seconds until the indexes show a write. An item's writes reach them in order.

    `ttl_delay(key)` gives the seconds for which TTL leaves an expired item. While it is None, nothing is set to expire.
    """

    def __init__(self, clock):
        self._clock, self._indexes, self._unindexed = clock, {}, defaultdict(list)
        self._partitions = defaultdict(dict)  # by index (None for the table) and partition key, then by the item's key
        self.items, self.changes, self.lag = {}, [], lambda: 0
        self.ttl_delay, self._expiring = None, []

    def create_table(self, GlobalSecondaryIndexes, **_):
        for index in GlobalSecondaryIndexes:
            keys = [key["AttributeName"] for key in index["KeySchema"]]
            self._indexes[index["IndexName"]] = (*keys, "pk", "sk", *index["Projection"].get("NonKeyAttributes", ()))
        return {}

    def describe_table(self, TableName):
        return {"Table": {"LatestStreamArn": f"arn:aws:dynamodb:us-east-1:123456789012:table/{TableName}/stream/1"}}

    def get_item(self, Key, **_):
        return {"Item": item} if (item := self.items.get(_key(Key))) else {}

    def batch_get_item(self, RequestItems, **_):
        ((table, request),) = RequestItems.items()
        keys = list(map(_key, request["Keys"]))
        require(0 < len(set(keys)) == len(keys) <= 100, "1 to 100 different keys")
        return {"Responses": {table: [self.items[key] for key in keys if key in self.items]}, "UnprocessedKeys": {}}

    def put_item(self, Item, **params):
        return self._write(_key(Item), Item, params)

    def delete_item(self, Key, **params):
        return self._write(_key(Key), None, params)

    def update_item(self, Key, UpdateExpression, **params):
        new = Expression(UpdateExpression, params).applied_to(self.items.get(_key(Key), Key))
        return self._write(_key(Key), new, params) | {"Attributes": new}

    def query(self, KeyConditionExpression, IndexName=None, ScanIndexForward=True, Limit=None, **params):
        require(not (IndexName and params.get("ConsistentRead")), "an index cannot be read consistently")
        self._catch_up(list(self._unindexed))
        names = self._indexes[IndexName][:4] if IndexName else ("pk", "sk")

        def place(item):
            return [item[name]["S"] for name in names]

        condition, partition = Expression(KeyConditionExpression, params), params["ExpressionAttributeValues"][":0"]
        items = sorted(self._partitions[IndexName, partition["S"]].values(), key=place, reverse=not ScanIndexForward)
        if start := params.get("ExclusiveStartKey"):
            beyond = place(start).__lt__ if ScanIndexForward else place(start).__gt__
            items = [item for item in items if beyond(place(item))]
        page, load, more = [], 0, {}
        for item in filter(condition.holds, items):
            page.append(item)
            load += size_of(item)
            if len(page) == Limit or load >= _PAGE_BYTES:
                more = {"LastEvaluatedKey": {name: item[name] for name in names}}
                break
        scanned = len(page)
        if "FilterExpression" in params:
            page = list(filter(Expression(params["FilterExpression"], params).holds, page))
        shown = {} if params.get("Select") == "COUNT" else {"Items": page}
        return {**shown, "Count": len(page), "ScannedCount": scanned, **more}

    def scan(self, ExclusiveStartKey=None, **params):
        assert "FilterExpression" not in params
        keys = [key for key in sorted(self.items) if not ExclusiveStartKey or key > _key(ExclusiveStartKey)]
        page = [self.items[key] for key in keys[:100]]
        more = {"LastEvaluatedKey": {name: page[-1][name] for name in ("pk", "sk")}} if keys[100:] else {}
        return {"Items": page, "Count": len(page), "ScannedCount": len(page), **more}

    def expire(self):
        """Do what TTL does. It spares an item whose expiry has been changed, and its deletions reach the stream."""
        while self._expiring and self._expiring[0][0] <= self._clock.time():
            _, key, expiry = heapq.heappop(self._expiring)
            if self.items.get(key, {}).get("expires_at") == {"N": expiry}:
                self._write(key, None, {})

    def _write(self, key, new, params):
        old = self.items.get(key)
        require(size_of(new or {}) <= _MOST_BYTES, "Item size has exceeded the maximum allowed size")
        if (condition := params.get("ConditionExpression")) and not Expression(condition, params).holds(old or {}):
            raise refusal("ConditionalCheckFailedException")
        if new == old:
            return {}
        for held in (self.items, self._partitions[None, key[0]]):
            held.update({key: new}) if new else held.pop(key)
        self.changes.append((old, new))
        if self.ttl_delay and new and "expires_at" in new:
            expiry = new["expires_at"]["N"]
            heapq.heappush(self._expiring, (int(expiry) + self.ttl_delay(key), key, expiry))
        self._unindexed[key].append((self._clock.time() + self.lag(), old or {}, new or {}))
        self._catch_up([key])
        return {}

    def _catch_up(self, keys):
        for key in keys:
            writes = self._unindexed[key]
            while writes and writes[0][0] <= self._clock.time():
                _, old, new = writes.pop(0)
                for index, names in self._indexes.items():
                    if names[0] in old:
                        del self._partitions[index, old[names[0]]["S"]][key]
                    if names[0] in new:
                        self._partitions[index, new[names[0]]["S"]][key] = {n: new[n] for n in names if n in new}
            if not writes:
                del self._unindexed[key]


class Streams:
    def __init__(self, dynamodb):
        self._changes = dynamodb.changes

    def describe_stream(self, StreamArn):
        return {"StreamDescription": {"Shards": [{"ShardId": "shardId-00000000000000000000-00000000"}]}}

    def get_shard_iterator(self, **_):
        return {"ShardIterator": "0"}

    def get_records(self, ShardIterator):
        numbered = enumerate(self._changes[int(ShardIterator) :], int(ShardIterator))
        records = [_record(number, *change) for number, change in numbered]
        return {"Records": records, "NextShardIterator": str(len(self._changes))}


def _record(number, old, new):
    images = {name: image for name, image in (("OldImage", old), ("NewImage", new)) if image}
    return {
        "eventID": str(number),
        "eventName": "MODIFY" if old and new else "INSERT" if new else "REMOVE",
        "dynamodb": {"SequenceNumber": str(number), **images},
    }


def _key(item):
    pk, sk = item["pk"]["S"], item["sk"]["S"]
    require(0 < len(pk.encode()) <= 2048 and 0 < len(sk.encode()) <= 1024, "a key is empty or too long")
    return pk, sk
