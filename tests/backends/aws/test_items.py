import pytest

from feedweir.backends.aws.items import record_of
from feedweir.backends.aws.log import DynamoLog
from feedweir.backends.aws.table import DynamoTable
from feedweir.model.event_log import Event
from feedweir.model.values import replace
from feedweir.ports import FORMAT, Index, Key, Record

KEY = Key("p", "s")


@pytest.fixture
def table(resources, wire):
    return DynamoTable(resources.table)


def test_items_are_plain_attributes_and_leave_out_what_is_absent(table, wire):
    full = Record(
        Key("p", "full"),
        {"title": "a", "n": 1, "half": 0.5, "whole": 2.0, "raw": b"\xff"},
        indexes={Index.DUE: Key("shard", "noon")},
        job={"kind": "poll"},
        expires_at=5,
        announce=True,
    )
    written = table.put([Record(KEY, {}), full])
    bare, everything = (call["Item"] for call in wire.sent("PutItem"))
    assert bare == {
        "pk": {"S": "p"},
        "sk": {"S": "s"},
        "version": {"S": written[0].version},
        "format": {"N": str(FORMAT)},
    }
    assert {name: value for name, value in everything.items() if name not in bare} == {
        "data": {
            "M": {
                "title": {"S": "a"},
                "n": {"N": "1"},
                "half": {"N": "0.5"},
                "whole": {"SS": ["2.0"]},
                "raw": {"B": "/w=="},
            }
        },
        "due_pk": {"S": "shard"},
        "due_sk": {"S": "noon"},
        "job": {"M": {"kind": {"S": "poll"}}},
        "expires_at": {"N": "5"},
        "announce": {"S": "yes"},
    }
    assert record_of(everything) == written[1]


def test_each_method_is_one_call_and_reads_are_consistent(table, wire):
    table.get([KEY, KEY])
    table.get([KEY, Key("p", "t")])
    list(table.query("p"))
    table.increment(KEY, {"n": 1})
    assert wire.operations() == ["GetItem", "BatchGetItem", "Query", "UpdateItem"]
    (batch,) = wire.sent("BatchGetItem")[0]["RequestItems"].values()
    assert all(call["ConsistentRead"] for call in (*wire.sent("GetItem"), batch, *wire.sent("Query")))


def test_a_put_that_the_sdk_repeats_is_no_conflict(table, wire):
    wire.lose_answer_to("PutItem")
    (created,) = table.put([Record(KEY, {"n": 1})])
    wire.lose_answer_to("PutItem")
    (changed,) = table.put([replace(created, data={"n": 2})])
    assert changed
    assert table.get([KEY]) == [changed]


def test_an_increment_that_the_sdk_repeats_counts_once(table, wire):
    wire.lose_answer_to("UpdateItem")
    assert table.increment(KEY, {"n": 1}) == {"n": 1}
    assert wire.operations() == ["UpdateItem", "GetItem"]


def test_the_log_looks_for_its_head_only_at_first_and_after_losing_a_page(table, wire):
    ours, theirs = DynamoLog(table), DynamoLog(table)
    ours.append([Event("A", {})])
    ours.append([Event("B", {})])
    assert wire.operations() == ["Query", "PutItem", "PutItem"]
    theirs.append([Event("C", {})])
    theirs.append([Event("D", {})])
    wire.calls.clear()
    ours.append([Event("E", {})])
    assert wire.operations() == ["PutItem", "Query", "PutItem"]
    assert [int(page.key.sort) for page in table.query("log")] == [1, 2, 3, 4, 5]
    assert [event.type for event in ours.read(None, 10)] == list("ABCDE")


def test_a_follower_of_the_log_does_not_pay_for_its_last_page_again(table, wire):
    log = DynamoLog(table)
    log.append([Event("A", {})])
    (event,) = log.read(None, 10)
    assert log.read(event.cursor, 10) == []
    assert {"S": "000000000002"} in wire.sent("Query")[-1]["ExpressionAttributeValues"].values()


def test_long_texts_are_deflated_and_come_back_from_the_table_and_the_stream(table, wire):
    data = {"article": {"title": "Plain", "content": "Größe \U0001f600 " * 500}, "lines": ["a line"] * 500}
    data["short"] = {"title": "Plain"}
    table.put([Record(KEY, data)])
    (item,) = (call["Item"] for call in wire.sent("PutItem"))
    assert item["data"]["M"]["short"]["M"]["title"] == {"S": "Plain"}
    assert len(str(item)) < 600
    assert table.get([KEY])[0].data == record_of(item).data == data
