"""Tells an article from a wall: a paywall, consent or sign-in page that is served in its place. Pure.

Real articles come with cookie banners, login boxes and offers too. So a sign counts only if the text is short or is
not about the item, and most signs count only beside that text.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from lxml.html import HtmlElement

from feedweir.full_text.merge import body_text, count_letters
from feedweir.model.entries import Article
from feedweir.model.words import fold, split_words
from feedweir.parsing.sniffing import is_challenge

_SHORT = 1500  # A teaser with its offer has fewer letters.
_NOTICE = 300  # A mere notice has fewer letters.
_LONGEST_WALL = 6000  # A consent page that lists all its purposes may have so many letters.
_MIN_SHARED_WITH_ITEM = 0.2  # An article has at least this share of its item's terms.
_MIN_SHARED_WITH_OLD = 0.4  # At least this share of an edited article's terms were there before.
_MUCH_SHORTER = 0.75
_ENOUGH_TERMS = 8  # With so many terms in an item, their absence alone marks a notice.
_BOILERPLATE = ("nav", "header", "footer", "aside", "script", "style", "template", "dialog")
_ELLIPSES = ("…", "...", "[…]", "[...]", "(…)", "(...)")

_NOT_FREE = re.compile(r"""(?i)isAccessibleForFree["']?\s{0,9}:\s{0,9}["']?(?:https?://schema\.org/)?false""")
_PAYWALL_NAME = re.compile(
    r"(?i)(?<!no-)(?<!no_)(?<!no)(?:pay|reg|login)[-_]?wall|(?:subscribers?|members?|premium)[-_]?only"
    r"|(?:content|article)[-_]?(?:gate|locked|barrier)\b|(?:locked|gated|restricted)[-_]?(?:content|article)"
)
_CONSENT_NAME = re.compile(r"(?i)consent|gdpr|cookie[-_]?(?:wall|banner|notice|law|polic)|\bcmp\b|onetrust|didomi")
_COOKIES = re.compile(r"(?i)cookie|куки|クッキー|쿠키|çerez|eväste|ciasteczk")  # Most languages borrow the word.
_SIGN_UP_ADDRESS = re.compile(
    r"(?i)(?:^|[/._-])(?:subscri(?:be|ptions?)|abos?|abonn?e\w{0,8}|abbona\w{0,6}|suscri\w{1,9}|assin(?:e|ar|atura)"
    r"|prenumer\w{1,5}|log-?in|sign[-_]?(?:in|up)|register|anmelden|connexion|checkout|paywall|membership|plans)"
    r"(?:$|[/.?#_-])"
)
# Matched against folded text. These help where the markup gives nothing away.
_OFFER = re.compile(
    r"(?:subscribers?|members?)[ -]only|only (?:available )?(?:for|to) (?:\w+ )?(?:subscribers|members)"
    r"|(?:subscribe|sign in|log in|register)\b.{0,40} to (?:continue|read|keep reading|unlock)"
    r"|(?:continue|keep) reading\b.{0,40}(?:subscri|sign in|log in)|already a (?:subscriber|member)"
    r"|is for (?:paid|paying) (?:subscribers|members)|(?:nur|exklusiv) fur abonnent|bereits abonnent"
    r"|reservee? aux abonnes|deja abonne|(?:solo|exclusivo) para (?:suscriptores|assinantes)|riservat. agli abbonati"
    r"|alleen voor abonnees|tylko dla (?:prenumerator|subskrybent)|только (?:для )?подписчик"
    r"|会員限定|有料会員|有料記事|付费(?:会员|用户|阅读)|订阅后|訂閱後|(?:유료|구독자) ?(?:회원|전용)"
)


def detect_wall(tree: HtmlElement, page: Article, from_feed: Article) -> str | None:
    """Name the wall that stands in the article's place, if there is one. `page` was extracted from `tree`."""
    text, teaser = body_text(page), body_text(from_feed)
    length = count_letters(text)
    if length > _LONGEST_WALL:
        return None
    text = text[: 3 * _LONGEST_WALL]  # Only a flood of punctuation would be longer.
    if _has_offer(text.splitlines()[-3:]) and (length <= _SHORT or _declares_paywall(tree)):
        return "a paywall"
    terms = _terms(f"{from_feed.title or ''}\n{teaser}")
    is_on_topic = len(terms & _terms(text)) >= _MIN_SHARED_WITH_ITEM * len(terms)
    if length > _SHORT and (is_on_topic or (page.published and not _is_in_consent_box(tree, text))):
        return None
    beside = list(_elements_beside(tree, text))
    adds_little = length - count_letters(teaser) < _NOTICE
    has_password_box = any(each.tag == "input" and each.get("type", "").lower() == "password" for each in beside)
    if (adds_little or not is_on_topic) and has_password_box:
        return "a sign-in page"
    if not is_on_topic and (
        _COOKIES.search(text) or _is_in_consent_box(tree, text) or any(map(_is_consent_form, beside))
    ):
        return "a consent or sign-in page"
    if length > _SHORT:
        return None
    # The extractor often drops an offer, as it does any box of links.
    dropped = (line for each in beside if (line := " ".join((each.text or "").split())) not in text)
    if _declares_paywall(tree) or _has_offer(dropped) or _stops_where_the_feed_does(text, teaser):
        return "a paywall"
    is_cut = any(line.endswith(_ELLIPSES) for line in text.splitlines()[-3:])
    if (adds_little or is_cut or not is_on_topic) and any(map(_leads_to_sign_up, beside)):
        return "a paywall or a sign-in page"
    if not is_on_topic and is_challenge(f"<title>{page.title}</title>{text}".encode(errors="replace")):
        return "a check for bots"
    if len(terms) >= _ENOUGH_TERMS and not is_on_topic and length < _NOTICE:
        return "a notice"
    return None


def is_worse(page: Article, current: Article, from_feed: Article) -> bool:
    """Whether a page has lost the article that it once gave. A title proves nothing: a notice often keeps it."""
    text, before = body_text(page), body_text(current)
    length, length_before = count_letters(text), count_letters(before)
    if length < min(length_before / 2, _SHORT) or length < length_before / 3:
        return True
    terms, terms_before = (_terms(each.replace(from_feed.title or "", "")) for each in (text, before))
    if len(terms & terms_before) >= _MIN_SHARED_WITH_OLD * len(terms):
        return False
    subject = _terms(f"{from_feed.title or ''}\n{body_text(from_feed)}")
    is_off_the_subject = len(subject & terms) < len(subject & terms_before) / 2
    return length < _MUCH_SHORTER * length_before or (is_off_the_subject and length <= _SHORT)


def _terms(text: str) -> set[str]:
    """Return what texts on one subject share: stems of longer words, and pairs of characters in unspaced scripts."""
    words = split_words(text)
    pairs = {first + second for first, second in pairwise(words) if len(first + second) == 2 and not first.isascii()}
    return pairs | {word[:6] for word in words if len(word) > 3}


def _element_holding(tree: HtmlElement, text: str) -> HtmlElement | None:
    """Find the element in which the text's longest line begins."""
    opening = "".join(max(text.splitlines(), key=len).split())[:60]
    for element in tree.iterfind("body//*"):
        if element.tag in ("script", "style"):
            continue
        for piece in (element.text, *(child.tail for child in element)):
            start = "".join((piece or "").split())[:60]
            if len(start) >= min(len(opening), 15) and opening.startswith(start):
                return element
    return None


def _elements_beside(tree: HtmlElement, text: str) -> Iterator[HtmlElement]:
    """Yield the elements of the article, or else the main content, that has the text. Boilerplate is left out."""
    holder = _element_holding(tree, text)
    around = [] if holder is None else [holder, *holder.iterancestors()]
    waiting = [next((each for each in around if each.tag in ("article", "main")), tree)]
    while waiting:
        element = waiting.pop()
        yield element
        waiting += (child for child in element if child in around or not _is_boilerplate(child))


def _is_boilerplate(element: HtmlElement) -> bool:
    if element.tag in _BOILERPLATE or element.get("hidden") is not None:
        return True
    return any(name in _names_of(element).lower() for name in ("comment", "newsletter", "sidebar", "navbar", "menu"))


def _names_of(element: HtmlElement) -> str:
    return f"{element.get('id', '')} {element.get('class', '')}"


def _is_consent_form(element: HtmlElement) -> bool:
    """Whether it is a form that only asks to agree."""
    if element.tag != "form" or next(element.iterancestors("form"), None) is not None:
        return False
    kinds = [each.get("type", "text").lower() for each in element.iter("input")]
    has_button = "submit" in kinds or element.find(".//button") is not None
    takes_text = element.find(".//textarea") is not None or bool({"text", "search", "email"}.intersection(kinds))
    return has_button and not takes_text


def _is_in_consent_box(tree: HtmlElement, text: str) -> bool:
    holder = _element_holding(tree, text)
    boxes = () if holder is None else (holder, *holder.iterancestors("div", "section", "form", "main", "dialog"))
    return any(_CONSENT_NAME.search(_names_of(box)) for box in boxes)


def _leads_to_sign_up(element: HtmlElement) -> bool:
    """Whether it is a link or a form for subscribing or signing in."""
    address = element.get("href") if element.tag == "a" else element.get("action")
    return bool(address and _SIGN_UP_ADDRESS.search(address[:300]))


def _declares_paywall(tree: HtmlElement) -> bool:
    """Whether the page tells search engines that it has a paywall, or names a box after one."""
    for meta in tree.iter("meta"):
        name = meta.get("property") or meta.get("itemprop") or meta.get("name") or ""
        stated = (name.lower(), meta.get("content", "").lower())
        if stated in (("article:content_tier", "locked"), ("isaccessibleforfree", "false")):
            return True
    if any(_NOT_FREE.search(script.text or "") for script in tree.iter("script") if "json" in script.get("type", "")):
        return True
    boxes = (box for box in tree.iter("div", "section", "p", "aside") if _PAYWALL_NAME.search(_names_of(box)))
    return any(box.get("hidden") is None and (len(box) or (box.text or "").strip()) for box in boxes)


def _has_offer(lines: Iterable[str]) -> bool:
    return any(len(line) <= _NOTICE and _OFFER.search(fold(line)) for line in lines)


def _stops_where_the_feed_does(text: str, teaser: str) -> bool:
    """Whether the page has the feed's teaser, ellipsis and all, and then no more than a notice."""
    _, found, after = " ".join(text.split()).rpartition(" ".join(teaser.split())[-40:] or "\n")
    is_cut = teaser.endswith(_ELLIPSES) or after.lstrip().startswith(_ELLIPSES)
    return bool(found) and is_cut and count_letters(after) < _NOTICE
