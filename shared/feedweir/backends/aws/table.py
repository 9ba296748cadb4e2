"""The Table port on DynamoDB.

A record that is deleted lazily leaves a husk: an item with no version, which counts as absent except in the indexes.
"""

import json
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from pynamodb.exceptions import PynamoDBException
from pynamodb.expressions.condition import Condition
from pynamodb.expressions.operand import Path
from pynamodb.expressions.update import Action
from pynamodb.pagination import ResultIterator

from feedweir.backends.aws.batches import retry_refused, split_batches
from feedweir.backends.aws.clients import LazyValue, error_code, share_model_loader, translate_errors
from feedweir.backends.aws.items import COUNTER_PREFIX, Item, listing_of, model_for, record_of
from feedweir.backends.aws.resources import index_name
from feedweir.model.values import replace
from feedweir.ports import EVERYTHING, FORMAT, Index, IndexItem, Key, KeyRange, Record, Tracer

_Raw = Mapping[str, Any]  # An item as DynamoDB sends it.
_measuring_model = LazyValue(lambda: model_for("never-connected"))


class DynamoTable:
    def __init__(self, table_name: str, tracer: Tracer | None = None) -> None:
        self._name, self._tracer = table_name, tracer or Tracer()
        self._where = f"DynamoDB table {table_name}"
        self._model = LazyValue(lambda: _connect(model_for(table_name)))

    def get(self, keys: Sequence[Key]) -> list[Record | None]:
        found: dict[Key, Record | None] = dict.fromkeys(keys)
        with translate_errors(self._where):
            for batch in split_batches(list(found), 100):
                items = self._get_one(batch[0]) if len(batch) == 1 else self._get_many(batch)
                found.update((record.key, record) for record in _records_in(items))
        return [found[key] for key in keys]

    def put(self, records: Sequence[Record]) -> list[Record | None]:
        # They go one by one, as BatchWriteItem takes no conditions. The stream then tends to keep the caller's order.
        with translate_errors(self._where):
            return [self._put(record) for record in records]

    def delete(self, records: Sequence[Record]) -> list[bool]:
        with translate_errors(self._where):
            return [_write_if(self._model()(*record.key).delete, _version_condition(record)) for record in records]

    def delete_lazily(self, records: Sequence[Record], now: int) -> list[bool]:
        # A husk keeps its index keys, so no index is written. TTL then deletes it from all of them for nothing.
        with translate_errors(self._where):
            return [_write_if(self._model().husk_of(each, now).save, _version_condition(each)) for each in records]

    def query(self, partition: str, span: KeyRange = EVERYTHING) -> Iterator[Record]:
        return _records_in(self._query_items(None, partition, span))

    def lookup(self, index: Index, partition: str, span: KeyRange = EVERYTHING) -> Iterator[IndexItem]:
        return (listing_of(raw, index) for raw in self._query_items(index, partition, span))

    def count(self, index: Index, partition: str, span: KeyRange = EVERYTHING) -> int:
        if _is_empty(KeyRange(span.low, span.high)):
            return 0
        with translate_errors(self._where):
            return self._model().count(
                partition, _range_condition(Path([f"{index}_sk"]), span), index_name=index_name(index)
            )

    def increment(self, key: Key, amounts: Mapping[str, int], expires_at: int | None = None) -> Mapping[str, int]:
        version = _new_version()
        actions: list[Action] = [
            *(Path([COUNTER_PREFIX + name]).add(amount) for name, amount in amounts.items()),
            Item.version.set(version),
            Item.format.set(Item.format | FORMAT),
            Item.announce.remove(),  # If an earlier put left it, this write would pass the stream's filter.
        ]
        if expires_at is not None:
            actions.append(Item.expires_at.set(expires_at))
        # This stops the SDK's retry from counting twice, unless another writer came between.
        not_yet_done = Item.version.does_not_exist() | (Item.version != version)
        with translate_errors(self._where):
            model = self._model()
            try:
                raw = model(*key).update(actions, not_yet_done)["Attributes"]
            except PynamoDBException as error:
                if not _is_conflict(error):
                    raise
                [raw] = self._get_one(key)
        return record_of(raw).data

    def scan(self) -> Iterator[Record]:
        with translate_errors(self._where):
            yield from _records_in(ResultIterator(self._model()._get_connection().scan, (), {"consistent_read": True}))

    def misfit(self, record: Record) -> str | None:
        return _measuring_model().from_record(record, _new_version()).misfit()

    def _get_one(self, key: Key) -> list[_Raw]:
        found = self._model()._get_connection().get_item(*key, consistent_read=True).get("Item")
        return [found] if found else []

    def _get_many(self, keys: Sequence[Key]) -> list[_Raw]:
        """Read a batch. PynamoDB's batch_get would ask again for unprocessed keys with no pause and no end."""
        model = self._model()
        items: list[_Raw] = []

        def fetch(wanted: Sequence[Any]) -> list[tuple[Any, str]]:
            while True:
                response = model._get_connection().batch_get_item(wanted, consistent_read=True)
                found = response["Responses"].get(self._name, ())
                items.extend(found)
                wanted = response.get("UnprocessedKeys", {}).get(self._name, {}).get("Keys", ())
                # A full response also leaves keys over. That is progress, and uses up no attempt.
                if not (found and wanted):
                    return [(key, "throttled") for key in wanted]

        retry_refused(self._where, [{"pk": key.partition, "sk": key.sort} for key in keys], fetch)
        return items

    def _put(self, record: Record) -> Record | None:
        version = _new_version()
        item = self._model().from_record(record, version, self._tracer.parent() if record.announce else None)
        # The SDK repeats a write whose response was lost. Finding our own token then is success, not a conflict.
        if _write_if(item.save, _version_condition(record) | (Item.version == version)):
            return replace(record, version=version, announce=False)
        return None

    def _query_items(self, index: Index | None, partition: str, span: KeyRange) -> Iterator[_Raw]:
        if _is_empty(span):
            return
        options = {
            "range_key_condition": _range_condition(Path([f"{index}_sk" if index else "sk"]), span),
            "filter_condition": _parked_filter(span.parked_until) if span.parked_until else None,
            "index_name": index_name(index) if index else None,
            "consistent_read": index is None,
            "scan_index_forward": not span.descending,
            # Most readers stop early, and a page that is left to fill is billed as a megabyte.
            "limit": span.limit or (None if index is Index.DUE else 250),
        }
        with translate_errors(self._where):
            yield from ResultIterator(self._model()._get_connection().query, (partition,), options, limit=span.limit)


def previous_record(change: Mapping[str, Any]) -> Record | None:
    """Return the record that a change in the stream replaced, if there was one."""
    image = change.get("OldImage") or {}
    return record_of(image) if "version" in image else None


def _new_version() -> str:
    """Make a record's version. It is random, so a deleted and recreated record never matches a stale read."""
    return secrets.token_urlsafe(6)


def _records_in(items: Iterable[_Raw]) -> Iterator[Record]:
    return (record_of(raw) for raw in items if "version" in raw)


def _connect(model: type[Item]) -> type[Item]:
    """Create the model's client. PynamoDB would do so on first use, with no lock, once for each thread of a batch."""
    connection = model._get_connection().connection
    share_model_loader(connection.session)
    connection.client.meta.events.register("before-parse.dynamodb", _parse_as_json)
    return model


def _parse_as_json(response_dict: dict[str, Any], customized_response_dict: dict[str, Any], **_: object) -> None:
    """Skip botocore's parser, which is an eighth of a poll's CPU and only decodes binaries, as PlainMap does too."""
    if response_dict["status_code"] == 200 and response_dict["body"]:
        customized_response_dict.update(json.loads(response_dict["body"]))
        response_dict["body"] = b"{}"


def _version_condition(record: Record) -> Condition:
    return Item.version.does_not_exist() if record.version is None else Item.version == record.version


def _write_if(write: Callable[[Condition], object], condition: Condition) -> bool:
    """Make a conditional write, and return whether the condition held."""
    try:
        write(condition)
    except PynamoDBException as error:
        if _is_conflict(error):
            return False
        raise
    return True


def _is_conflict(error: PynamoDBException) -> bool:
    # PynamoDB's own `cause_response_code` breaks on a timeout, whose response is None.
    return error_code(error.cause) == "ConditionalCheckFailedException"


def _is_empty(span: KeyRange) -> bool:
    """Say whether the span can hold no key. DynamoDB refuses such a query rather than answering with nothing."""
    if span.limit is not None and span.limit <= 0:
        return True
    return span.high is not None and (not span.high or span.high < (span.low or ""))


def _parked_filter(until: str) -> Condition:
    """Have DynamoDB leave out the later parked jobs, since parsing them would be most of a dispatcher's work."""
    wanted: Condition = Path(["job", "parked"]).does_not_exist() | (Path(["job", "listed_at"]) <= until)
    return wanted


def _range_condition(sort: Path, span: KeyRange) -> Condition | None:
    if span.low and span.high:
        return sort.between(span.low, span.high)
    if span.low:
        return sort >= span.low
    return sort <= span.high if span.high else None
