"""The type of the options that take a count."""

from typing import Any

import click

from feedweir.model.numerals import ungrouped


class Count(click.IntRange):
    """A whole number in a range, which may be typed as it is printed: `10,000`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        plain: Any = ungrouped(str(value))
        return super().convert(plain, param, ctx)
