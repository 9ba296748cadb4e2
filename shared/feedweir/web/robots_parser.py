"""Parses robots.txt and says what it allows feedweir to fetch (RFC 9309)."""

import re
from functools import lru_cache

from protego import Protego

from feedweir.model.hosts import LONGEST_CRAWL_DELAY

AGENT = "feedweir"
MAX_BYTES = 512 * 1024  # §2.5 asks for at least 500 KiB.
_USER_AGENT_LINE = re.compile(r"(?i)^(\s*user[- ]?agent\s*:\s*)([a-z_-]+).*")
_SITEMAP = re.compile(r"(?i)\s*site[- ]?map")
_LETTER_M = re.compile(r"(?i)m|%[46]d")
_OTHER_CASE = {"m": "M", "M": "m", "%6D": "M", "%6d": "M", "%4D": "m", "%4d": "m"}


class Robots:
    """One robots.txt, as it applies to feedweir."""

    def __init__(self, text: str) -> None:
        lines = (_USER_AGENT_LINE.sub(_rewrite_agent, line) for line in text.splitlines())
        self._rules = Protego.parse("\n".join(map(_swap_m_case_in_rule, lines)))

    def allows(self, url: str) -> bool:
        return bool(self._rules.can_fetch(_swap_m_case(url), AGENT))

    @property
    def delay(self) -> float:
        """The Crawl-delay in seconds, up to a limit."""
        asked = float(self._rules.crawl_delay(AGENT) or 0)
        return min(asked, LONGEST_CRAWL_DELAY) if asked > 0 else 0

    @property
    def sitemaps(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._rules.sitemaps))


def _rewrite_agent(named: re.Match[str]) -> str:
    """Rewrite a User-agent line as ours or another's, since §2.2.1 compares whole product tokens.

    Protego would take "Feed" for us, and would not take "feedweir/1.0".
    """
    return named[1] + (AGENT if named[2].lower() == AGENT else "another")


def _swap_m_case_in_rule(line: str) -> str:
    return line if _SITEMAP.match(line) else _swap_m_case(line)


def _swap_m_case(text: str) -> str:
    """Swap the case of every "m" in the text.

    Protego takes `Allow: /index.html` to allow `/` too, which §2.2.2 does not. The swap hides that name from it, and as
    rules and addresses are swapped alike, every match and every rule's length stays as it was.
    """
    return _LETTER_M.sub(lambda letter: _OTHER_CASE[letter[0]], text)


@lru_cache(maxsize=64)
def parse_robots(body: bytes) -> Robots:
    wide = body.startswith((b"\xff\xfe", b"\xfe\xff"))  # As Notepad saves "Unicode".
    return Robots(body.decode("utf-16" if wide else "utf-8-sig", errors="replace"))
