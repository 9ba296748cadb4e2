import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from feedweir.errors import BackendError
from feedweir.model.values import replace
from feedweir.ports import FORMAT, MAX_RECORD_BYTES, Index, IndexItem, Key, KeyRange, Record

KEY = Key("feed#1", "state")
OTHER = Key("feed#2", "state")


@pytest.fixture
def table(backend):
    return backend.table


def put(table, record):
    return table.put([record])[0]


def get(table, key=KEY):
    return table.get([key])[0]


def test_a_record_comes_back_whole(table):
    indexes = {index: Key(f"in-{index}", f"at-{index}") for index in Index}
    record = Record(KEY, {"a": 1}, indexes=indexes, job={"kind": "poll"}, expires_at=2_000_000_000, format=FORMAT + 1)
    written = put(table, record)
    assert written.version
    assert get(table) == written == replace(record, version=written.version)


def test_values_keep_their_types(table):
    data = {
        "ints": [0, -1, 2**63 - 1, 10**40],
        "floats": [0.0, 1.0, -2.5, 0.1 + 0.2, 1e-7, 1e22, 1e300, 5e-324],
        "text": ["", "1", "naïve 新闻 🎉", "nul\x00"],
        "flags": [True, False, None],
        "nested": {"empty": {}, "none": None, "list": [[], [{"a.b": [1]}]]},
        "none": None,
        "empty": "",
    }
    put(table, Record(KEY, data, job=data))
    found = get(table)
    assert json.dumps([found.data, found.job], sort_keys=True) == json.dumps([data, data], sort_keys=True)


@pytest.mark.parametrize("data", [{}, {"set": bytes(range(256)), "none": b"", "text": "AAAA"}], ids=["empty", "bytes"])
def test_data_may_be_empty_or_hold_bytes(table, data):
    put(table, Record(KEY, data))
    assert get(table).data == data


def test_a_record_may_be_as_large_as_promised(table):
    data = {"text": "x" * (MAX_RECORD_BYTES - 20)}
    put(table, Record(KEY, data))
    assert get(table).data == data


def test_get_answers_in_the_order_asked_with_repeats_and_absences(table):
    stored = {
        record.key: record for record in table.put([Record(Key("p", str(n)), {"n": n}) for n in range(0, 230, 5)])
    }
    keys = [Key("p", str(n)) for n in (*range(229, -1, -1), 5, 5, 6)]
    assert table.get(keys) == [stored.get(key) for key in keys]


def test_nothing_asked_is_nothing_done(table):
    assert table.get([]) == table.put([]) == table.delete([]) == []


def test_only_the_first_of_two_creations_is_written(table):
    first, second = table.put([Record(KEY, {"n": 1}), Record(KEY, {"n": 2})])
    assert second is None
    assert get(table) == first


def test_every_write_makes_the_last_version_stale(table):
    first = put(table, Record(KEY, {"n": 1}))
    second = put(table, first)
    assert put(table, replace(first, data={"n": 2})) is None
    assert get(table) == second


def test_a_conflict_does_not_stop_the_other_writes(table):
    refused, written = table.put([Record(KEY, {}, version="stale"), Record(OTHER, {})])
    assert refused is None
    assert table.get([KEY, OTHER]) == [None, written]
    assert written


def test_a_put_replaces_the_whole_record(table):
    first = put(table, Record(KEY, {"a": b"1"}, indexes={Index.A: OTHER}, job={"b": 1}, expires_at=2_000_000_000))
    second = put(table, Record(KEY, {"c": 1}, first.version))
    assert get(table) == Record(KEY, {"c": 1}, second.version)


def test_of_racing_writers_exactly_one_wins(table):
    read = put(table, Record(KEY, {}))
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda n: put(table, replace(read, data={"n": n})), range(16)))
    assert [result for result in results if result] == [get(table)]


def test_delete_needs_the_stored_version(table):
    stale = put(table, Record(KEY, {}))
    current = put(table, stale)
    assert table.delete([stale, Record(KEY, {}), current, current]) == [False, False, True, False]
    assert get(table) is None


def test_deleting_what_was_rightly_thought_absent_succeeds(table):
    assert table.delete([Record(KEY, {})]) == [True]


def test_a_version_from_before_a_deletion_never_matches_again(table):
    old = put(table, Record(KEY, {}))
    table.delete([old])
    assert put(table, old) is None
    put(table, Record(KEY, {}))
    assert put(table, old) is None


def test_an_expired_record_is_returned_until_it_is_deleted(table):
    put(table, Record(KEY, {}, expires_at=1))
    assert get(table).expires_at == 1


def test_only_marked_writes_that_succeed_are_announced(backend, table):
    first = put(table, Record(KEY, {"n": 1, "raw": b"\xff\x00"}, indexes={Index.DUE: OTHER}, job={}, announce=True))
    assert not first.announce
    assert not get(table).announce
    put(table, Record(KEY, {"n": 2}, announce=True))
    quiet = put(table, replace(first, data={"n": 3}))
    last = put(table, replace(quiet, data={"n": 4}, announce=True))
    table.increment(KEY, {"n": 1})
    table.delete([get(table)])
    assert backend.announced() == [(None, first), (quiet, last)]


@pytest.mark.parametrize("through", ["query", "lookup"])
def test_spans_select_by_utf8_order_with_both_ends_included(table, through):
    sorts = ["B", "a", "a#1", "b", "é", "\uffff", "🎉"]
    table.put([Record(Key(p, sort), {}, indexes={Index.A: Key(p, sort)}) for sort in sorts[::-1] for p in ("p", "p2")])
    expected = {
        KeyRange(): sorts,
        KeyRange(low=""): sorts,
        KeyRange(low="b"): sorts[3:],
        KeyRange(high="a#1"): sorts[:3],
        KeyRange("a", "b"): ["a", "a#1", "b"],
        KeyRange("a", "a"): ["a"],
        KeyRange("a", "b", descending=True): ["b", "a#1", "a"],
        KeyRange(limit=2): ["B", "a"],
        KeyRange(high="c", descending=True, limit=2): ["b", "a#1"],
        KeyRange("b", "a"): [],
        KeyRange(high=""): [],
        KeyRange(limit=0): [],
    }

    def walk(span):
        return table.query("p", span) if through == "query" else table.lookup(Index.A, "p", span)

    assert {span: [found.key.sort for found in walk(span)] for span in expected} == expected


def test_a_query_of_many_pages_survives_deleting_as_it_goes(table):
    written = table.put([Record(Key("p", f"{n:03}"), {"raw": bytes(6000)}) for n in range(210)])
    assert list(table.query("p", KeyRange(descending=True, limit=205))) == written[:4:-1]
    assert [record for record in table.query("p") if table.delete([record]) == [True]] == written
    assert list(table.query("p")) == []


def test_a_query_reads_later_pages_only_when_it_reaches_them(table):
    table.put([Record(Key("p", f"{n:03}"), {"raw": bytes(6000)}) for n in range(210)])
    walk = table.query("p")
    next(walk)
    late = put(table, Record(Key("p", "999"), {}))
    assert list(walk)[-1] == late


@pytest.mark.parametrize("descending", [False, True])
def test_an_index_lists_each_record_once_where_sort_keys_repeat(table, descending):
    keys = [Key(f"p{n % 7}", f"{n:03}") for n in range(210)]
    table.put(
        [
            Record(key, {}, indexes={Index.DUE: Key("shard", "noon")}, job=dict.fromkeys("abcdef", "x" * 1000))
            for key in keys
        ]
    )
    listed = table.lookup(Index.DUE, "shard", KeyRange("noon", "noon", descending))
    assert sorted(listing.key for listing in listed) == sorted(keys)


def test_only_the_due_index_carries_the_job(table):
    job = {"kind": "poll", "revision": 3}
    put(table, Record(KEY, {}, indexes={index: Key("p", f"at-{index}") for index in Index}, job=job))
    for index in Index:
        assert list(table.lookup(index, "p")) == [IndexItem(KEY, f"at-{index}", job if index == Index.DUE else None)]


def test_an_index_follows_its_records(table):
    moved, left, deleted = table.put([Record(Key("p", name), {}, indexes={Index.B: Key("x", "1")}) for name in "abc"])
    table.put([replace(moved, indexes={Index.B: Key("x", "2")}), replace(left, indexes={})])
    table.delete([deleted])
    assert list(table.lookup(Index.B, "x")) == [IndexItem(moved.key, "2", None)]
    assert list(table.lookup(Index.C, "x")) == []


def test_increment_creates_counters_and_gives_them_all(table):
    assert table.increment(KEY, {"polls": 2, "a.b c": 1}, expires_at=2_000_000_000) == {"polls": 2, "a.b c": 1}
    assert table.increment(KEY, {"polls": -3, "version": 0}) == {"polls": -1, "a.b c": 1, "version": 0}
    (record,) = table.query(KEY.partition)
    assert record == get(table)
    assert record == Record(KEY, {"polls": -1, "a.b c": 1, "version": 0}, record.version, expires_at=2_000_000_000)


def test_counters_and_conditional_writes_see_each_other(table):
    table.increment(KEY, {"n": 1})
    stale = get(table)
    table.increment(KEY, {"n": 1})
    assert table.put([stale, Record(KEY, {})]) == [None, None]
    put(table, replace(get(table), data={"n": 10}))
    assert table.increment(KEY, {"n": 1}) == {"n": 11}


def test_racing_increments_each_get_their_own_count(table):
    with ThreadPoolExecutor(8) as pool:
        counts = pool.map(lambda _: table.increment(KEY, {"n": 1})["n"], range(40))
    assert sorted(counts) == list(range(1, 41))


@pytest.mark.parametrize(
    ("span", "expected"),
    [(KeyRange(), 3), (KeyRange("b"), 2), (KeyRange(high="b"), 2), (KeyRange("b", "b"), 1), (KeyRange("c", "a"), 0)],
)
def test_an_index_is_counted_within_a_span(table, span, expected):
    places = [Key("here", "a"), Key("here", "b"), Key("here", "c"), Key("elsewhere", "b")]
    table.put([Record(Key(f"feed#{n}", "state"), {}, indexes={Index.A: place}) for n, place in enumerate(places)])
    assert table.count(Index.A, "here", span) == expected


def test_a_scan_gives_every_record_once(backend):
    assert list(backend.table.scan()) == []
    wanted = [Record(Key(f"p{number % 7}", f"{number:03}"), {"n": number, "raw": b"\0"}) for number in range(205)]
    written = backend.table.put(wanted)
    assert sorted(backend.table.scan(), key=lambda record: record.key) == sorted(written, key=lambda record: record.key)


def test_a_table_takes_what_it_says_fits(backend):
    key = Key("p", "s")
    fitting = Record(key, {"raw": bytes(390_000)})
    assert backend.table.misfit(fitting) is None
    assert backend.table.put([fitting])[0]
    for record in (Record(key, {"raw": bytes(410_000)}), Record(Key("p", "é" * 513), {})):
        if backend.table.misfit(record):
            with pytest.raises(BackendError):
                backend.table.put([record])
        else:
            backend.table.put([record])


def test_a_record_that_is_deleted_lazily_is_absent_at_once(table):
    record = put(table, Record(KEY, {"a": 1}, indexes={Index.A: OTHER}))
    assert table.delete_lazily([replace(record, version="stale"), record], 2_000_000_000) == [False, True]
    assert table.get([KEY, OTHER]) == [get(table), None] == [None, None]
    assert list(table.query(KEY.partition)) == list(table.scan()) == []
    assert put(table, record) is None
    assert put(table, Record(KEY, {"a": 2})) == get(table)
    assert (get(table).data, get(table).expires_at) == ({"a": 2}, None)


def test_deleting_again_takes_a_key_out_of_the_indexes_and_spares_a_record_that_is_back(table):
    gone, back = table.put([Record(key, {}, indexes={Index.A: Key("all", key.partition)}) for key in (KEY, OTHER)])
    table.delete_lazily([gone, back], 2_000_000_000)
    put(table, replace(back, version=None))
    assert table.delete([Record(KEY, {}), Record(OTHER, {})]) == [True, False]
    assert [item.key for item in table.lookup(Index.A, "all")] == [OTHER]


def test_a_map_with_much_text_keeps_its_values(table):
    inner = {"text": "naïve 新闻 " * 200, "numbers": [1.0, 10**40, 5e-324, True, None], "empty": {}}
    put(table, Record(KEY, {"inner": inner}))
    assert json.dumps(get(table).data["inner"], sort_keys=True) == json.dumps(inner, sort_keys=True)
