"""Telling a "<" in a sentence from the start of a tag."""

import re
from collections.abc import Callable

import nh3

_OTHER_ELEMENTS = """
    address applet audio base basefont big blink body button canvas dialog dir embed fieldset font form frame frameset
    head html iframe input label legend link main marquee math menu meta meter nobr noembed noframes noscript object
    optgroup option param picture progress script section select source style svg tfoot track video
"""
_ELEMENTS = nh3.ALLOWED_TAGS | set(_OTHER_ELEMENTS.split())
_LONGEST_SENTENCE = 500  # words
_NAME = re.compile(r"[a-z][a-z0-9_-]*+(?::[a-z][\w-]*+)?")
_ATTRIBUTE_FIRST = re.compile(r"[\s/]++[\w:-]++\s*+=")
_QUOTED_VALUE = re.compile(r"""\w=["']""")


def is_prose(name: str, rest: str, *, has_end: bool, is_closed: Callable[[str], bool]) -> bool:
    """Whether "<", a name and the rest are text, as in "0<r$", "a<b and c>d", "Vec<T>" or "<jo@example.org>".

    `has_end` says that a ">" follows, and `is_closed` whether the body has an end tag of some name.
    """
    if _QUOTED_VALUE.search(rest):
        return False
    if not _NAME.fullmatch(name):
        return True
    is_element, words = name in _ELEMENTS, len(rest.split())
    if _ATTRIBUTE_FIRST.match(rest):
        return not (has_end or is_element)
    if not has_end:
        # A summary that was cut short can end in half a tag.
        return not (is_element and len(name) > 1 and (words < 2 or name in ("script", "style")))
    if rest.endswith("/") or ":" in name or (words > _LONGEST_SENTENCE and ". " not in rest):
        return False
    if len(name) == 1 and is_element:  # also the usual names of variables
        return words > (1 if is_closed(name) else 0)
    return not (is_element or is_closed(name))
