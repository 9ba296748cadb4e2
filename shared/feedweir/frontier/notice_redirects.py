"""Detects detours: redirects that end at a notice, such as a maintenance or sign-in page. Pure."""

import re
from datetime import datetime
from urllib.parse import parse_qsl, urlsplit

from feedweir import urls
from feedweir.errors import Cause, FetchError, ParseError
from feedweir.frontier.model import Row
from feedweir.frontier.page_states import FULL_TEXT_ATTEMPTS
from feedweir.identity import wording
from feedweir.model.scrapers import Selectors
from feedweir.model.web import Response
from feedweir.parsing.articles.extract import extract
from feedweir.parsing.sniffing import is_challenge

_ARTICLE_LENGTH = 400  # Few notices run to so many letters.
_BRIEF_LENGTH = 150  # So many are enough for a page that calls itself an article.
_LAST_COMMON_ATTEMPT = FULL_TEXT_ATTEMPTS - 1  # Every page gets this one, after about two days.
_NOTICE_NAME = re.compile(
    r"(?i)(?:(?:site|wp|under|down.for|scheduled|service|temporarily|user)[-_])?"
    r"(?:maintenance|maint|wartung|wartungsarbeiten|mantenimiento|manutenzione|onderhoud|offline|unavailable|outage"
    r"|error|50[023]|sorry|construction|coming.?soon|back.?soon|waiting.?room|captcha|challenge|consent|paywall"
    r"|log.?[io]n|sign.?[io]n|sso|o?auth|authorize|anmelden|anmeldung|connexion|subscribe)"
    r"(?:[-_](?:mode|page))?(?:\.\w{2,5})?"
)
_NOTICE_WORDS = re.compile(
    r"(?i)\b(?:maintenance|wartung\w*|mantenimiento|manutenzione|onderhoud|unavailable|offline|(?:be|right) back"
    r"|back (?:soon|shortly)|try again|waiting room|access denied|before you continue|log.?in|sign.?in|anmeld\w+)\b"
)
_NOTICE_MARKUP = re.compile(rb"""(?i)<input\b[^<>]{0,300}type=["']?password|<meta\b[^<>]{0,300}noindex""")
_ARTICLE_MARKUP = re.compile(rb"""(?i)<article\b|<meta\b[^<>]{0,300}content=["']?article\b""")


class Detour(FetchError):
    """A request that ended at a notice. It counts as the server's own trouble, which is worth waiting out."""

    def __init__(self, response: Response) -> None:
        super().__init__(Cause.SERVER, f"redirected to {response.url[:200]}, which is a notice and not the page")


def is_temporary(response: Response) -> bool:
    return not all(redirect.is_permanent for redirect in response.redirects)


def names_a_notice(requested: str, landed: str) -> bool:
    """Whether a folder, file or subdomain that the redirect has added has a name typical of notices."""
    return any(_NOTICE_NAME.fullmatch(name) for name in _name_parts(landed) - _name_parts(requested))


def is_detour(requested: str, response: Response, selectors: Selectors, now: datetime, row: Row | None = None) -> bool:
    """Whether the answer to a request for an article is a notice. `row` is the page's, if it is in the frontier."""
    landed = response.url
    temporary = is_temporary(response) or bool(row and row.resumed)  # The earlier hops' statuses are not kept.
    if urls.normalise(requested) == urls.normalise(landed):
        return False
    is_front = temporary and not urls.normalise(landed).rest and bool(urls.normalise(requested).rest)
    is_suspect = is_front or names_a_notice(requested, landed) or (temporary and _has_return_address(requested, landed))
    if not is_suspect and (not temporary or _keeps_slug(requested, landed)):
        return False
    try:
        content_type = response.headers.get("content-type")
        item = extract(response.body, url=landed, content_type=content_type, selectors=selectors, now=now).item
    except ParseError:
        return True
    if row and item.title and any(want.title == item.title for want in row.wants):  # A listing called it so.
        return False
    text = wording.of_markup(item.content)
    letters = len(wording.unspaced(text))
    is_long = letters >= _ARTICLE_LENGTH
    has_notice_title = temporary and bool(_NOTICE_WORDS.search(item.title or ""))
    if is_suspect:
        return is_front or has_notice_title or not (item.published and is_long)
    if item.published:
        return has_notice_title and not is_long
    if has_notice_title or _NOTICE_MARKUP.search(response.body) or is_challenge(response.body):
        return True
    is_brief = letters >= _BRIEF_LENGTH and _ARTICLE_MARKUP.search(response.body) and not _NOTICE_WORDS.search(text)
    has_lasted = row and row.attempts >= _LAST_COMMON_ATTEMPT  # After days, being short no longer makes it a notice.
    return not (is_long or is_brief or has_lasted)


def _name_parts(url: str) -> set[str]:
    parts = urlsplit(url)
    return {*(parts.hostname or "").split(".")[:-2], *parts.path.split("/")}


def _has_return_address(requested: str, landed: str) -> bool:
    """Whether the query names the requested page, as when a sign-in page is told where to send its visitor next."""
    path = urlsplit(requested).path
    return len(path) > 1 and any(path in value for _, value in parse_qsl(urlsplit(landed).query))


def _keeps_slug(requested: str, landed: str) -> bool:
    slug = urlsplit(requested).path.rstrip("/").rpartition("/")[2]
    return bool(slug) and slug in urlsplit(landed).path.split("/")
