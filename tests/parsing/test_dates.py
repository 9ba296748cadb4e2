from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedweir.model.time import rfc3339
from feedweir.parsing.dates.parse import parse_date


@pytest.mark.parametrize(
    "text",
    [
        "Tue, 03 Mar 2026 14:05:00 GMT",
        "Tue, 3 Mar 2026 09:05:00 EST",
        "Tuesday, 03 March 2026 15:05 CET",
        "Fri, 03 Mar 26 14:05:00 +0000",  # the wrong weekday
        "Tue,03 Mar 2026 19:35:00 +05:30",
        "03 Mar 2026 19:35:00 +530",
        "03 Mar 2026 19:35 IST",
        "03 Mar 2026 16:05:00 GMT+2",
        "03 Mar 2026 06:05:00 -0800 (PST)",
        "03 Mar 2026 14:05:00 +9999",
        "03 Mar 2026 14:05:00 XYZ",
        "03-Mar-2026 14:05:00 UT",
        "Tue Mar 03 2026 15:05:00 GMT+0100 (Central European Standard Time)",
        "Tue Mar  3 06:05:00 PST 2026",
        "Tue Mar 03 15:05:00 +0100 2026",
        "March 3rd, 2026 at 2:05 p.m.",
        "Tuesday, March 3, 2026 - 14:05",
        "2026-03-03T14:05:00Z",
        "2026-03-03t14:05:00.999z",
        "2026-03-03T15:05+01",
        "2026-03-03 15:05:00 +0100",
        "2026-03-03 15:05:00 +0100 CET",
        "2026-3-3T14:05:00",
        "2026-03-03T09:05:00-5:00",
        "2026-03-03T09:05:00−05:00",
        "2026-03-03T15:05:00 +01:00:00",
        "20260303T140500Z",
        "2026/03/03 23:05 JST",
        "3/3/2026 2:05:00 PM",
        "03.03.2026 15:05 Uhr MEZ",
        "3. března 2026 15:05 SEČ",
        "3 марта 2026, 17:05 МСК",
        "3.3.2026 klo 14.05",
        "Di, 03 Mär 2026 15:05:00 +0100",
        "mar., 03 mars 2026 15h05 +0100",
        "martes, 3 de marzo de 2026 14:05",
        "di, 03 mrt 2026 15:05:00 +0100",
        "Вт, 03 мар 2026 17:05:00 +0300",
        "3 марта 2026 г., 17:05 MSK",
        "2026. március 3. 14:05",
        "2026年3月3日 22:05 +0800",
        "2026년 3월 3일 오후 11:05 KST",
        "1772546700",
        "1772546700000",
    ],
)
def test_spellings_of_one_instant(text):
    assert rfc3339(parse_date(text)) == "2026-03-03T14:05:00Z"


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("mar, 14 dic 2026 10:00:00 GMT", "2026-12-14T10:00:00Z"),
        ("Mar, 14 Juil 2026 10:00:00 GMT", "2026-07-14T10:00:00Z"),
        ("1 Sept 2026 12:10 AM", "2026-09-01T00:10:00Z"),
        ("2026년 3월 3일 오전 12:30 KST", "2026-03-02T15:30:00Z"),
        ("2026/3/3 上午 12:30:00 +0800", "2026-03-02T16:30:00Z"),
        ("2026年3月3日 午前9:30 JST", "2026-03-03T00:30:00Z"),
        ("Oct 5, 2026 3pm EDT", "2026-10-05T19:00:00Z"),
        ("31 Dec 2026 24:00:00 GMT", "2027-01-01T00:00:00Z"),
        ("2016-12-31T23:59:60Z", "2016-12-31T23:59:59Z"),
        ("2026-04-05", "2026-04-05T00:00:00Z"),
        ("04/05/2026", "2026-04-05T00:00:00Z"),
        ("25/05/2026", "2026-05-25T00:00:00Z"),
        ("04.05.2026", "2026-05-04T00:00:00Z"),
        ("5 Oct 99 10:00 GMT", "1999-10-05T10:00:00Z"),
        ("9999-01-01T00:00:00Z", "9999-01-01T00:00:00Z"),
    ],
)
def test_awkward_dates(text, utc):
    assert rfc3339(parse_date(text)) == utc


@pytest.mark.parametrize(
    "text",
    [None, "", "soon", "10:30", "30 Feb 2026", "0001-01-01T00:00:00Z", "Thu, 01 Jan 1970 00:00:00 GMT", "9" * 500],
)
def test_what_is_no_date_gives_none(text):
    assert parse_date(text) is None


@given(st.integers(86400 * 2, 4 * 10**9), st.integers(-48, 56))
def test_both_standards_are_read_in_any_zone(epoch, quarter_hours):
    local = datetime.fromtimestamp(epoch, timezone(timedelta(minutes=15 * quarter_hours)))
    for text in (format_datetime(local), local.isoformat(), local.strftime("%A %d %B %Y, %I:%M:%S %p %z")):
        assert parse_date(text) == local


@given(st.text("0123456789 :-+/.,TZ²٣JanMPGMT年", max_size=40))
def test_any_text_gives_utc_or_none(text):
    assert (moment := parse_date(text)) is None or moment.tzinfo is UTC
