"""The rules of the `keep` and `drop` settings: `title:sponsored, "breaking news", link:/[?&]ad=/`."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

FIELDS = ("title", "text", "author", "category", "link")
MAX_LENGTH = 2000
_OTHER_COMMAS = ";；，、､،؛"
_RULE = re.compile(
    rf"""(?isx) \s*+ (?:({"|".join(FIELDS)}):\s*+)?+
    (?: /((?:\\.|[^/\\])++)/
      | "([^"]++)"
      | ([^,\n"/] (?:[^,\n{_OTHER_COMMAS}] | (?<=\btl);(?=dr\b))*+) )  # "tl;dr" is one word
    [ \t\r\u3000]*+ (?: (?:[,\n]|[{_OTHER_COMMAS}]++) [,\s]*+ | \Z )"""
)


class Rule(NamedTuple):
    fields: tuple[str, ...]
    finds: Callable[[str], object]
    on_folded: bool  # If true, `finds` takes the text as `words.fold` returns it.


@lru_cache(maxsize=256)
def parse_rules(text: str) -> tuple[Rule, ...]:
    """Parse a setting's text into rules, or raise ValueError."""
    if not text:
        return ()
    from feedweir.model import words  # Its patterns are slow to compile, and most feeds have no rules.

    if len(text) > MAX_LENGTH:
        raise ValueError(f"expected at most {MAX_LENGTH} characters")
    found, position = [], 0
    while position < len(text):
        if not (match := _RULE.match(text, position)):
            raise ValueError(f'expected words, "quoted words" or a /pattern/ at {text[position:].strip()[:30]!r}')
        field, pattern, quoted, bare = match.groups()
        finds = compile_pattern(pattern) if pattern else words.phrase_finder(quoted or bare)
        found.append(Rule((field.lower(),) if field else ("title", "text"), finds, on_folded=not pattern))
        position = match.end()
    return tuple(found)


def compile_pattern(text: str) -> Callable[[str], object]:
    """Compile a user's regular expression with RE2, which never backtracks, so no pattern can hang a worker."""
    import re2

    options = re2.Options()
    options.case_sensitive, options.log_errors, options.never_capture, options.max_mem = False, False, True, 1 << 18
    try:
        finds: Callable[[str], object] = re2.compile(text, options).search
    except re2.error as problem:
        why = problem.args[0].decode(errors="replace") if isinstance(problem.args[0], bytes) else problem
        raise ValueError(f"/{text[:60]}/ is not a pattern that RE2 takes ({why})") from None
    return finds
