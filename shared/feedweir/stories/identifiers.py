"""Finds the identifiers that tell alike reports apart: advisories' ids and products' versions."""

import re
import unicodedata
from itertools import filterfalse

from feedweir.stories.stop_words import STOP_WORDS
from feedweir.stories.terms import term_of

VERSION = "version"  # A version's kind begins with it. An advisory's kind is its scheme, such as "CVE".
MAX_OF_A_KIND = 30

_HYPHENS = re.compile("[\u2010-\u2015\u2212]")
_ADVISORY = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        (?i:(ghsa)((?:-[a-z0-9]{4}){3}))
      | (?i:(cisco-sa)(-[a-z0-9-]{3,60}))
      | (?i:(cve|usn|dsa|dla|mfsa)[- ]?(\d{4}-\d{1,8}))
      | (VU|KB|JVN|JVNVU)[#-]?(\d{6,8})
      | ([A-Z]{2,10}(?:-[A-Za-z]{2,8}){0,2})-?((?=[\d:-]{6})\d{2,8}(?:[-:]\d{1,8}[A-Za-z]?){1,3})
    )(?![A-Za-z0-9])""",
    re.VERBOSE,
)
_YEARS = re.compile(r"20\d\d-(?:20)?[2-9]\d")  # FY2025-26 names no advisory.
_NUMBER = re.compile(
    r"(?:(?<![A-Za-z])(?P<name>[A-Za-z][A-Za-z+#]{0,30})[ -])?(?<![A-Za-z0-9.,$€£])(?P<v>[vV])?"
    r"(?P<number>\d{1,8}(?:\.\d{1,8}){0,4})"
    r"(?P<stage>(?i:[ .-]?(?:alpha|beta|rc)[ .-]?\d{1,3}|[abp]\d{1,3}))?(?![A-Za-z0-9]|[.,:]\d)"
)
_DIGIT = re.compile("[0-9]")
_DATE = re.compile(r"(?:\d\d?\.\d\d?\.)?20\d\d")
_QUANTITY = re.compile(
    r"(?i)\s?%|[ -](?:per ?cent|pct|[mb]illion|trillion|magnitude|(?:earth)?quake|inch|years?|points?|people|dead)\b"
)
_SPEAKS_OF_RELEASE = re.compile(
    r"(?i)\b(?:releas|announcing|available|version|changelog|updat|upgrad|patch|beta|stable|is out|is here|ships"
    r"|arrives|lands|rolls out|what.s new)"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s")
_LOOKS_BACK = re.compile(r"(?i)\b(?:ago|earlier|older|previous|recall|similar|last (?:week|month|year))")
_FURTHER = re.compile(r"(?i)\b(?:another|second|third|fourth|fifth)\b")
_UNASSIGNED = re.compile(r"(?i)\b(?:no|without an?|not(?: \w+){1,3} an?) CVE\b(?!-)")
_NOT_PRODUCTS = STOP_WORDS | frozenset(
    "january february march april june july august september october november december jan feb mar apr jun jul aug "  # noqa: SIM905
    "sep sept oct nov dec magnitude top least kills killed injures fixes patches releases adds".split()
)


def find_identifiers(title: str, lead: str, text: str) -> dict[str, set[str]]:
    """Return the identifiers that a report is about, by kind.

    Each kind is taken from the first of the title, the lead and the text to have any, since an article goes on to
    mention earlier flaws and releases.
    """
    title, lead = _plain(title), _plain(lead)
    # Plain words are dropped first, which is much quicker than searching them.
    rest = _plain(" ".join(filterfalse(str.isalpha, text.split()))) if len(text) > len(lead) else ""
    found = _advisories(rest) | _advisories(lead)
    if len(found.get("CVE", ())) > 1:
        found["CVE"] -= _cves_in_passing(lead)
    found |= _advisories(title)
    versions = _versions_in_title(title)
    if VERSION not in versions and not found:  # Reports of one advisory each list the affected versions in their way.
        in_lead = {_version_of(match) for match in _numbers(lead) if match["number"].count(".") > 1}
        versions |= {VERSION: in_lead} if in_lead else {}
    return {kind: set(sorted(values)[:MAX_OF_A_KIND]) for kind, values in (found | versions).items()}


def tells_of_another(title: str, lead: str) -> bool:
    """Say whether a report calls its subject a further one, or says that it has no id yet."""
    return bool(_FURTHER.search(title) or ("CVE" in lead and _UNASSIGNED.search(lead)))


def _cves_in_passing(lead: str) -> set[str]:
    """Return the older CVEs that a lead looks back on, after a sentence that names just one."""
    sentences = [(each, cves) for each in _SENTENCE_END.split(lead) if (cves := _advisories(each).get("CVE"))]
    if not sentences or len(sentences[0][1]) > 1:
        return set()
    subject = _year_and_number(min(sentences[0][1]))
    return {
        cve
        for sentence, cves in sentences[1:]
        for cve in cves
        if _year_and_number(cve) < (subject if _LOOKS_BACK.search(sentence) else subject[:1])
    }


def _year_and_number(cve: str) -> tuple[int, ...]:
    return tuple(map(int, cve.split("-")))


def _plain(text: str) -> str:
    """Put typographers' hyphens and full-width digits in their usual form."""
    if text.isascii():
        return text
    text = re.sub("[\uff01-\uff5e\u00a0]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    return _HYPHENS.sub("-", text)


def _advisories(text: str) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for match in _ADVISORY.finditer(text):
        scheme, number = (part.upper() for part in match.groups() if part)
        if not _YEARS.fullmatch(number):
            found.setdefault(scheme, set()).add(number)
    return found


def _versions_in_title(title: str) -> dict[str, set[str]]:
    """Return the title's versions. A number after a name may not be one, so it counts only against that same name."""
    found: dict[str, set[str]] = {}
    for match in _numbers(title):
        if _is_version(match):
            found.setdefault(VERSION, set()).add(_version_of(match))
        if _follows_a_name(match) and not match["name"].islower():
            found.setdefault(f"{VERSION} {term_of(match['name'].lower())}", set()).add(_version_of(match))
    return found


def _numbers(text: str) -> list[re.Match[str]]:
    """Return the numbers that are not plainly amounts or dates. Reports of one event often disagree about those."""
    matches = _NUMBER.finditer(text) if _DIGIT.search(text) else ()
    return [each for each in matches if not _QUANTITY.match(text, each.end()) and not _DATE.fullmatch(each["number"])]


def _is_version(match: re.Match[str]) -> bool:
    dots = match["number"].count(".")
    if match["v"] or match["stage"] or dots > 1:
        return True
    if not dots:
        return False
    is_named = _follows_a_name(match) and (match.start() == 0 or not match["name"].islower())
    return is_named or bool(_SPEAKS_OF_RELEASE.search(match.string))


def _follows_a_name(match: re.Match[str]) -> bool:
    return bool(match["name"]) and match["name"].lower() not in _NOT_PRODUCTS


def _version_of(match: re.Match[str]) -> str:
    """Spell a version so that 2.0-RC1 and 2.0.0rc1 are one."""
    return re.sub(r"(?:\.0)+$", "", match["number"]) + re.sub(r"[ .-]", "", match["stage"] or "").lower()
