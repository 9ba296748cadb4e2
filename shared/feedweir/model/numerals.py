"""Reads numbers as the console and the command line print them."""

import re

# A comma anywhere else may be a decimal one, so "1,5" and "0,500" are left for the caller to refuse.
_GROUPED = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4}(?![0-9,])")


def ungrouped(text: str) -> str:
    """Take the commas out of each number that has them between its thousands, such as `10,000`."""
    return _GROUPED.sub(lambda number: number[0].replace(",", ""), text)
