"""The names of months and weekdays."""

import unicodedata
from functools import lru_cache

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


@lru_cache(maxsize=512)
def month_named(word: str) -> int | None:
    """From a lower-case name, or three or more of its first letters if they fit only one month."""
    if len(word := _unaccented(word)) < 3:
        return None
    if word in _NUMBERS:
        return _NUMBERS[word]
    fitting = {number for name, number in _NUMBERS.items() if name.startswith(word)}
    return fitting.pop() if len(fitting) == 1 else _ENGLISH.get(word)


@lru_cache(maxsize=512)
def weekday_named(word: str) -> int | None:
    """Monday is 0. From a lower-case name, or three or more of its first letters if they fit only one day."""
    if len(word := _unaccented(word)) < 3:
        return None
    if word in _DAYS:
        return _DAYS[word]
    fitting = {number for name, number in _DAYS.items() if name.startswith(word)}
    return fitting.pop() if len(fitting) == 1 else None


def _unaccented(word: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))


_NUMBERS = {_unaccented(name): number for names in _MONTHS for number, name in enumerate(names.split(), 1)}
_DAYS = {_unaccented(name): number for names in _WEEKDAYS for number, name in enumerate(names.split())}
_ENGLISH = {name[:3]: number for number, name in enumerate(_MONTHS[0].split(), 1)}
