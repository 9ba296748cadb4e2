"""Where a feed is from, as far as that decides how its dates are read."""

import re
from typing import NamedTuple

from feedweir import urls

# The country of a language's feeds, where that changes what a zone's abbreviation means.
_HOMES = {"zh": "cn", "he": "il", "iw": "il", "ga": "ie", "bn": "bd", "ar": "sa", "ms": "my", "fil": "ph", "tl": "ph"}
# Only those that nobody buys for their spelling, as they do .io or .tv.
_COUNTRY_DOMAINS = {
    "uk",
    "ie",
    "au",
    "nz",
    "za",
    "in",
    "pk",
    "bd",
    "sg",
    "my",
    "ph",
    "cn",
    "tw",
    "hk",
    "il",
    "sa",
    "cu",
}
_MONTH_FIRST_COUNTRIES = {"us", "ph"}
_YEAR_FIRST = {"ja", "ko", "hu", "lt", "mn"}
_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2}))?(?![a-z])")
_HAN, _KANA_OR_HANGUL = re.compile("[\u4e00-\u9fff]"), re.compile("[\u3041-\u30ff\uac00-\ud7a3]")


class Locale(NamedTuple):
    country: str | None = None
    day_first: bool | None = None  # None where the language leaves it open


def locale_of(language: str | None, site: str | None, titles: str) -> Locale:
    """From the language tag. Where that is silent, the site's domain and the script of the titles speak."""
    tag = _TAG.match((language or "").strip().lower())
    spoken, region = tag.groups() if tag and tag[1] not in ("und", "mul") else ("en", None)
    if spoken == "en" and _is_chinese(titles):  # many a blog keeps its software's default tag
        spoken, region = "zh", None
    domain = urls.hostname(site or "").rpartition(".")[2]
    country = region or (domain if domain in _COUNTRY_DOMAINS else _HOMES.get(spoken))
    if spoken == "zh":
        return Locale("cn")
    if country in _MONTH_FIRST_COUNTRIES:
        return Locale(country, day_first=False)
    is_open = country in (None, "ca") if spoken == "en" else spoken in _YEAR_FIRST
    return Locale(country, day_first=None if is_open else True)


def _is_chinese(text: str) -> bool:
    return 4 * len(_HAN.findall(text)) > len(text) and not _KANA_OR_HANGUL.search(text)
