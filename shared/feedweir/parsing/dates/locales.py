"""What a feed's language and country change about its dates: month names, weekday names and the order of the parts."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from feedweir import urls

# A language's usual country is listed only where that changes what a zone's abbreviation means.
_COUNTRY = {"zh": "cn", "he": "il", "iw": "il", "ga": "ie", "bn": "bd", "ar": "sa", "ms": "my", "fil": "ph", "tl": "ph"}
# Domains that people buy for their spelling, such as .io and .tv, say nothing of the country and are left out.
_COUNTRY_DOMAINS = re.compile("uk|ie|au|nz|za|in|pk|bd|sg|my|ph|cn|tw|hk|il|sa|cu")
_MONTH_FIRST_COUNTRIES = {"us", "ph"}
_YEAR_FIRST_LANGUAGES = {"ja", "ko", "hu", "lt", "mn"}
# This captures the language and the region of a tag such as "zh-hant-tw".
_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2}))?(?![a-z])")
_HAN, _KANA_OR_HANGUL = re.compile("[\u4e00-\u9fff]"), re.compile("[\u3041-\u30ff\uac00-\ud7a3]")

# Each line has one language's months in order, English first. A line with dashes only adds other spellings.
_MONTHS = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "jänner feber maerz - - - - - - - - -",
    "- - mrz - - - - - - - - -",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "gener febrer març abril maig juny juliol agost setembre octubre novembre desembre",
    "ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "- - mrt - - - - - - - - -",
    "januari februari marts april maj juni juli augusti september oktober november desember",
    "januari februari maret april mei juni juli agustus september oktober november desember",
    "január február március április május június július augusztus szeptember október november december",
    "tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta syyskuuta lokakuuta"
    " marraskuuta joulukuuta",
    "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
    "styczeń luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień październik listopad grudzień",
    "stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia",
    "leden únor březen duben květen červen červenec srpen září říjen listopad prosinec",
    "ledna února března dubna května června července srpna září října listopadu prosince",
    "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    "січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня",
    "ιανουαρίου φεβρουαρίου μαρτίου απριλίου μαΐου ιουνίου ιουλίου αυγούστου σεπτεμβρίου οκτωβρίου νοεμβρίου"
    " δεκεμβρίου",
    "يناير فبراير مارس أبريل مايو يونيو يوليو أغسطس سبتمبر أكتوبر نوفمبر ديسمبر",
)

_WEEKDAYS = (
    "monday tuesday wednesday thursday friday saturday sunday",
    "montag dienstag mittwoch donnerstag freitag samstag sonntag",
    "lundi mardi mercredi jeudi vendredi samedi dimanche",
    "lunes martes miércoles jueves viernes sábado domingo",
    "lunedì martedì mercoledì giovedì venerdì sabato domenica",
    "segunda terça quarta quinta sexta sábado domingo",
    "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
    "måndag tisdag onsdag torsdag fredag lördag söndag",
    "mandag tirsdag onsdag torsdag fredag lørdag søndag",
    "pazartesi salı çarşamba perşembe cuma cumartesi pazar",
    "poniedziałek wtorek środa czwartek piątek sobota niedziela",
    "pondělí úterý středa čtvrtek pátek sobota neděle",
    "понедельник вторник среда четверг пятница суббота воскресенье",
)


class Locale(NamedTuple):
    """Where a feed is from, as far as its dates depend on it."""

    country: str | None = None
    day_first: bool | None = None  # It is None where the language leaves it open.


def infer_locale(language: str | None, site: str | None, titles: str) -> Locale:
    """Infer a feed's locale from its language tag, or failing that from its domain and the script of its titles."""
    tag = _LANGUAGE_TAG.match((language or "").strip().lower())
    spoken, region = tag.groups() if tag and tag[1] not in ("und", "mul") else ("en", None)
    if spoken == "en" and _is_chinese(titles):  # Many a blog keeps its software's default tag.
        spoken, region = "zh", None
    domain = urls.hostname(site or "").rpartition(".")[2]
    country = region or (domain if _COUNTRY_DOMAINS.fullmatch(domain) else _COUNTRY.get(spoken))
    if spoken == "zh":
        return Locale("cn")
    if country in _MONTH_FIRST_COUNTRIES:
        return Locale(country, day_first=False)
    is_undecided = country in (None, "ca") if spoken == "en" else spoken in _YEAR_FIRST_LANGUAGES
    return Locale(country, day_first=None if is_undecided else True)


def _is_chinese(text: str) -> bool:
    return 4 * len(_HAN.findall(text)) > len(text) and not _KANA_OR_HANGUL.search(text)


@lru_cache(maxsize=512)
def month_number(word: str) -> int | None:
    """Return the month that a lower-case word names. January is 1, and English settles an ambiguous abbreviation."""
    return _look_up(word, _MONTH_NUMBERS) or _ENGLISH_ABBREVIATIONS.get(_strip_accents(word))


@lru_cache(maxsize=512)
def weekday_number(word: str) -> int | None:
    """Return the weekday that a lower-case word names. Monday is 0."""
    return _look_up(word, _WEEKDAY_NUMBERS)


def _look_up(word: str, numbers: dict[str, int]) -> int | None:
    """Match a whole name, or three or more of its first letters if they fit only one number."""
    word = _strip_accents(word)
    if len(word) < 3:
        return None
    if word in numbers:
        return numbers[word]
    fitting = {number for name, number in numbers.items() if name.startswith(word)}
    return fitting.pop() if len(fitting) == 1 else None


def _strip_accents(word: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))


_MONTH_NUMBERS = {_strip_accents(name): number for names in _MONTHS for number, name in enumerate(names.split(), 1)}
_WEEKDAY_NUMBERS = {_strip_accents(name): number for names in _WEEKDAYS for number, name in enumerate(names.split())}
_ENGLISH_ABBREVIATIONS = {name[:3]: number for number, name in enumerate(_MONTHS[0].split(), 1)}
