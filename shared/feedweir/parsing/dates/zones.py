"""Finding a time zone by its abbreviation, its spelled-out name or its name in the tz database."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache, lru_cache

# The keys are hours east. Of an abbreviation's meanings, RFC 822's wins, and then the one with the most feeds.
_ABBREVIATIONS_BY_OFFSET = {
    -10: "hst",
    -9: "akst hdt",
    -8: "pst akdt",
    -7: "mst pdt",
    -6: "cst mdt",
    -5: "est cdt cot pet",
    -4: "edt ast clt vet",
    -3.5: "nst",
    -3: "adt art brt clst uyt",
    -2.5: "ndt",
    -2: "brst",
    0: "gmt ut utc z wet",
    1: "bst cet met mez seč hnec wat west",
    2: "cest cedt mest mesz selč haec eet oez sast cat",
    3: "eest oesz msk мск eat trt tsi idt",
    3.5: "irst",
    4: "msd gst",
    5: "pkt",
    5.5: "ist",
    5.75: "npt",
    7: "ict wib",
    8: "hkt sgt myt pht awst wita",
    9: "jst kst wit",
    9.5: "acst",
    10: "aest",
    10.5: "acdt",
    11: "aedt",
    12: "nzst",
    13: "nzdt",
}
_ABBREVIATIONS = {name: hours for hours, names in _ABBREVIATIONS_BY_OFFSET.items() for name in names.split()}
# In these countries an abbreviation means something else.
_LOCAL_MEANINGS: dict[str, dict[str, float]] = {
    **{country: {"cst": 8} for country in ("cn", "tw", "hk", "mo", "sg")},
    **{country: {"ast": 3} for country in ("sa", "iq", "kw", "qa", "bh", "ye", "jo")},
    "au": {"est": 10, "edt": 11, "cst": 9.5, "cdt": 10.5, "wst": 8},
    "bd": {"bst": 6},
    "cu": {"cst": -5, "cdt": -4},
    "ie": {"ist": 1},
    "il": {"ist": 2},
    "my": {"mst": 8},
    "ph": {"pst": 8},
    "pk": {"pst": 5},
}
# These come before "Standard Time", "Daylight Time", "Summer Time" or "Time". Each has its standard offset and zone.
_PLACES_BY_NAMES = {
    "hawaii|hawaiian": (-10, "Pacific/Honolulu"),
    "alaska|alaskan": (-9, "America/Anchorage"),
    "pacific": (-8, "America/Los_Angeles"),
    "mountain": (-7, "America/Denver"),
    "central": (-6, "America/Chicago"),
    "eastern": (-5, "America/New_York"),
    "colombia": (-5, "America/Bogota"),
    "atlantic": (-4, "America/Halifax"),
    "newfoundland": (-3.5, "America/St_Johns"),
    "argentina": (-3, "America/Argentina/Buenos_Aires"),
    "brasilia|brasília": (-3, "America/Sao_Paulo"),
    "british": (0, "Europe/London"),
    "western european": (0, "Europe/Lisbon"),
    "central european|central europe": (1, "Europe/Berlin"),
    "west africa": (1, "Africa/Lagos"),
    "eastern european": (2, "Europe/Athens"),
    "central africa": (2, "Africa/Maputo"),
    "south africa": (2, "Africa/Johannesburg"),
    "israel": (2, "Asia/Jerusalem"),
    "east africa": (3, "Africa/Nairobi"),
    "moscow": (3, "Europe/Moscow"),
    "turkey": (3, "Europe/Istanbul"),
    "arabia": (3, "Asia/Riyadh"),
    "iran": (3.5, "Asia/Tehran"),
    "gulf": (4, "Asia/Dubai"),
    "pakistan": (5, "Asia/Karachi"),
    "india|indian": (5.5, "Asia/Kolkata"),
    "nepal": (5.75, "Asia/Kathmandu"),
    "bangladesh": (6, "Asia/Dhaka"),
    "indochina": (7, "Asia/Bangkok"),
    "western indonesia": (7, "Asia/Jakarta"),
    "china|beijing": (8, "Asia/Shanghai"),
    "taipei": (8, "Asia/Taipei"),
    "hong kong": (8, "Asia/Hong_Kong"),
    "singapore": (8, "Asia/Singapore"),
    "malaysia": (8, "Asia/Kuala_Lumpur"),
    "philippine": (8, "Asia/Manila"),
    "australian western": (8, "Australia/Perth"),
    "japan|tokyo": (9, "Asia/Tokyo"),
    "korea|korean": (9, "Asia/Seoul"),
    "australian central": (9.5, "Australia/Adelaide"),
    "australian eastern": (10, "Australia/Sydney"),
    "new zealand": (12, "Pacific/Auckland"),
}
_PLACES = {name: place for names, place in _PLACES_BY_NAMES.items() for name in names.split("|")}
# These follow the clock all year. Windows calls its zones "Standard Time" in summer too, and so does Ireland's law.
_ALL_YEAR = {
    "et": "America/New_York",
    "ct": "America/Chicago",
    "mt": "America/Denver",
    "pt": "America/Los_Angeles",
    "gmt standard time": "Europe/London",
    "irish standard time": "Europe/Dublin",
    "w. europe standard time": "Europe/Berlin",
    "romance standard time": "Europe/Paris",
    "aus eastern standard time": "Australia/Sydney",
}
# This matches what may be a name in the tz database, such as "america/denver" or "etc/gmt+2".
_DATABASE_KEY = re.compile(r"\b[a-z]+(?:/[a-z][a-z_-]*(?:(?<=gmt)\+\d+|(?<=gmt-)\d+)?){1,2}")
_WORD = re.compile(r"[^\W\d_]+")


@lru_cache(maxsize=256)
def find_zone(text: str, country: str | None) -> tuple[tzinfo, str]:
    """Return the zone that a lower-case text names, or else UTC, and the text without that name."""
    if (match := _DATABASE_KEY.search(text)) and (key := _database_keys().get(match[0])):
        return _from_database(key), text.replace(match[0], " ")
    if match := _full_name_pattern().search(text):
        return _zone_for_full_name(match), text.replace(match[0], " ")
    meanings = _ABBREVIATIONS | _LOCAL_MEANINGS.get(country or "", {})
    hours = next((meanings[word] for word in _WORD.findall(text) if word in meanings), None)
    return UTC if hours is None else timezone(timedelta(hours=hours)), text


def _zone_for_full_name(match: re.Match[str]) -> tzinfo:
    if match["all_year"]:
        return _from_database(_ALL_YEAR[match["all_year"]])
    hours, key = _PLACES[match["place"]]
    if not match["season"]:
        return _from_database(key)
    return timezone(timedelta(hours=hours if match["season"] == "standard" else hours + 1))


@cache
def _full_name_pattern() -> re.Pattern[str]:
    all_year, places = ("|".join(map(re.escape, names)) for names in (_ALL_YEAR, _PLACES))
    # A bare "Pacific" or "ET" counts only at the end, since "et" is also a word.
    return re.compile(
        rf"\b(?:(?P<all_year>{all_year})(?=\W*$)"
        rf"|(?P<place>{places})(?: (?P<season>standard|daylight|summer)(?: savings?)?)?(?: time\b|(?=\W*$)))"
    )


@cache
def _database_keys() -> dict[str, str]:
    from zoneinfo import available_timezones  # Few feeds need the database.

    return {key.lower(): key for key in available_timezones()}


def _from_database(key: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    return ZoneInfo(key)
