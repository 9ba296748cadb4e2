"""The meter, against DynamoDB's published rules."""

import pytest

from feedweir.backends.aws.table import DynamoTable
from feedweir.model.values import replace
from feedweir.ports import Clock, Index, Key, Record
from tests.support.aws import create_resources
from tests.support.meter import metered

LARGE = Record(Key("p", "s"), {"raw": bytes(4500)})


@pytest.fixture
def billed():
    with metered(Clock()) as meter:
        table = DynamoTable(create_resources().table)

        def billed(method, *arguments):
            with meter.reading() as reading:
                answer = list(getattr(table, method)(*arguments))
            return answer, {unit: count for (_, unit), count in reading.units.items()}

        yield billed


def test_a_write_is_billed_on_the_whole_item_even_if_it_is_refused(billed):
    assert billed("put", [LARGE])[1] == {"writes": 5}
    assert billed("put", [replace(LARGE, data={})]) == ([None], {"writes": 5})
    assert billed("increment", LARGE.key, {"n": 1})[1] == {"writes": 5}


def test_an_index_is_billed_only_for_what_changes_in_it(billed):
    [record], units = billed("put", [Record(Key("p", "s"), {}, indexes={Index.A: Key("a", "1")})])
    assert units == {"writes": 1, "index writes": 1}
    [record], units = billed("put", [replace(record, data={"n": 1})])
    assert units == {"writes": 1}
    assert billed("put", [replace(record, indexes={Index.A: Key("a", "2")})])[1] == {"writes": 1, "index writes": 2}


def test_a_query_is_rounded_once_and_gets_one_by_one(billed):
    billed("put", [LARGE, Record(Key("p", "t"), {})])
    assert billed("query", "p")[1] == {"reads": 2}
    assert billed("get", [LARGE.key, Key("p", "t"), Key("p", "absent")])[1] == {"reads": 4}
    assert billed("lookup", Index.A, "empty")[1] == {"reads": 0.5}
