"""What a person should know about a list that was read without error. Pure."""

from collections.abc import Sequence
from difflib import get_close_matches

from feedweir.parsing.lists.rows import SETTINGS, Listed, plain_name

_MOST_NAMED = 20
_LONGEST_NAME = 60


def remarks_on(rows: Sequence[Listed]) -> list[str]:
    """For the rows of one file."""
    remarks = [
        f"read as {encoding}; if the titles look wrong, give its --encoding"
        for encoding in {row.guessed_encoding for row in rows}
        if encoding
    ]
    if names := list(dict.fromkeys(name for row in rows for name in row.ignored)):
        named = ", ".join(_with_hint(name[:_LONGEST_NAME]) for name in names[:_MOST_NAMED])
        more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
        remarks.append(f"ignoring the unknown column(s) {named}{more}")
    if left_out := [line for row in rows for line in row.left_out]:
        more = f" and {len(left_out) - _MOST_NAMED} more" if left_out[_MOST_NAMED:] else ""
        named = ", ".join(left_out[:_MOST_NAMED])
        remarks.append(f"leaving out {named}{more}: Newsboat's searches and programs are no feeds to fetch")
    return remarks


def _with_hint(name: str) -> str:
    close = get_close_matches(plain_name(name), SETTINGS, n=1, cutoff=0.8)
    return f"{name!r} (did you mean {SETTINGS[close[0]]}?)" if close else repr(name)
