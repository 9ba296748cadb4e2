"""Reading JSON as people edit it, with comments and trailing commas. The json5 library does the parsing."""

import re
from collections.abc import Callable, Iterable

MAX_LENGTH = 1 << 20  # It counts characters, of which json5 reads about 60,000 a second.
_ESCAPE = re.compile(r"(?s)\\(.)")
_JSON_ESCAPES = "\"'\\/bfnrtu\n"
_FORBIDDEN_ESCAPE = "\\1"

Pairs = Iterable[tuple[str, object]]


class JsonSyntaxError(ValueError):
    """The text has a fault at a known place."""

    def __init__(self, line: int, column: int, what: str) -> None:
        super().__init__(f"line {line}, column {column}: {what}")
        self.column, self.what = column, what


def loads(text: str, object_from: Callable[[Pairs], object] = dict) -> object:
    """Parse the text, building each object with `object_from`. Raise a ValueError that says what is wrong."""
    import json5

    if len(text) > MAX_LENGTH:
        raise ValueError(f"comments and trailing commas are allowed only in files of up to {MAX_LENGTH >> 20} MB")
    # JSON5 reads a pattern's \d as d. An escape that it forbids makes that an error in a string, but not in a comment.
    guarded = _ESCAPE.sub(lambda escape: escape[0] if escape[1] in _JSON_ESCAPES else _FORBIDDEN_ESCAPE, text)
    try:
        value, error, at = json5.parse(guarded, strict=False, object_pairs_hook=object_from)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if error:
        raise _error_for(text, guarded, error, at)
    return value


def _error_for(text: str, guarded: str, error: str, at: int) -> ValueError:
    if not error.startswith("<string>"):  # `object_from` raised it, since json5 begins its own errors with that name.
        return ValueError(error)
    line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
    if guarded.startswith(_FORBIDDEN_ESCAPE, max(at - 1, 0)):
        what = f"unknown escape \\{text[at]}; between quotes, write each backslash twice"
    else:
        what = f"unexpected {text[at]!r}" if at < len(text) else "unexpected end"
    return JsonSyntaxError(line, column, what)
