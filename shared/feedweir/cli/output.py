"""Printing results: JSON for programs, tables for terminals and plain text for pipes."""

import json
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import TypeVar

import click

from feedweir import url_tokens
from feedweir.model.time import rfc3339

T = TypeVar("T")

# Escape sequences and changes of direction would let a publisher rewrite the screen.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# These match, in UTF-8, the control characters that JSON lets through and the line separators. Looking for each first
# byte separately is much faster.
_UNESCAPED = {
    b"\x7f": re.compile(rb"\x7f"),
    b"\xc2": re.compile(rb"\xc2[\x80-\x9f]"),
    b"\xe2": re.compile(rb"\xe2(?:\x80[\xa8-\xae]|\x81[\xa6-\xa9])"),
}
_COLOURS = {"healthy": "green", "degraded": "yellow", "unhealthy": "red", "paused": "blue"}
_ROWS_PER_TABLE = 500


def replace_controls(text: str) -> str:
    """Replace the control characters in a publisher's text."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def cell(value: object) -> str:
    """Format a value as one line of text."""
    if isinstance(value, datetime):
        return rfc3339(value)
    if isinstance(value, tuple | list):
        return ", ".join(map(cell, value))
    return "" if value is None else replace_controls(" ".join(str(value).split()))


def note(message: str, *, error: bool = False) -> None:
    """Print a message for the user on stderr, with any tokens masked."""
    _to_stderr((click.style("error: ", fg="red") if error else "") + cell(url_tokens.mask_text(message)))


def aside(message: str) -> None:
    """Print a note that says nothing is wrong, only on a terminal or with --verbose. Cron mails whatever is printed."""
    context = click.get_current_context(silent=True)
    if sys.stderr.isatty() or (context and context.find_root().params["verbose"]):
        note(message)


def print_traceback(problem: BaseException) -> None:
    _to_stderr(replace_controls(url_tokens.mask_text("".join(traceback.format_exception(problem)).rstrip())))


def _to_stderr(text: str) -> None:
    with suppress(OSError):  # There is nowhere left to report it, and the work should go on.
        click.echo(text, err=True)


def start_logging(verbose: bool, *, as_json: bool = False) -> None:
    """Send the library's log to stderr, as notes or as JSON lines."""
    import logging

    class Lines(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            problem = record.exc_info and record.exc_info[1]
            note(f"{record.levelname.lower()}: {record.getMessage()}" + (f": {problem!r}" if problem else ""))
            if verbose and problem:
                print_traceback(problem)

    handler: logging.Handler = Lines()
    if as_json:  # These are the lines that Lambda writes, with the time that CloudWatch would add.
        from aws_lambda_powertools.logging.formatter import LambdaPowertoolsFormatter

        from feedweir.logs import json_line

        handler = logging.StreamHandler()
        handler.setFormatter(LambdaPowertoolsFormatter(json_line, utc=True, use_rfc3339=True, location=None))
    logging.getLogger().handlers = [logging.NullHandler()]  # What libraries log is raised as an error anyway.
    logger = logging.getLogger("feedweir")
    logger.handlers = [handler]
    logger.setLevel(logging.INFO if verbose or as_json else logging.WARNING)


class Output:
    """Writes results to stdout. Each method takes a value for --json, and what to show of it otherwise."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json

    def json(self, value: object) -> None:
        import msgspec

        sys.stdout.flush()
        # JSON is UTF-8 (RFC 8259 §8.1). Any other stream gets ASCII, which it can carry whatever its encoding.
        if (sys.stdout.encoding or "").lower() == "utf-8" and hasattr(sys.stdout, "buffer") and (line := _utf8(value)):
            sys.stdout.buffer.writelines((line, b"\n"))
        else:
            sys.stdout.write(json.dumps(msgspec.to_builtins(value)) + "\n")
        sys.stdout.flush()

    def line(self, value: object, *cells: object) -> None:
        """Print one of a stream of results on one line."""
        if self.as_json:
            self.json(value)
        elif sys.stdout.isatty():
            first, *rest = map(cell, cells)
            click.echo("  ".join([click.style(first, fg="cyan"), *filter(None, rest)]))
        else:
            click.echo("\t".join(map(cell, cells)))

    def record(self, value: object, facts: Mapping[str, object], body: str | None = None) -> None:
        """Print a single result, with a line for each fact."""
        if self.as_json:
            self.json(value)
            return
        width = max(map(len, facts))
        for name, fact in facts.items():
            if text := cell(fact):
                click.echo(f"{click.style(name.ljust(width), bold=True)}  {click.style(text, fg=_COLOURS.get(text))}")
        if body:
            click.echo(f"\n{replace_controls(body)}")

    def table(
        self, values: Iterable[T], columns: Sequence[str], row: Callable[[T], Sequence[object]], none: str
    ) -> None:
        """Print a row for each value, or the aside `none` if there are no values."""
        count = 0
        if self.as_json or not sys.stdout.isatty():
            for value in values:
                self.line(value, *(() if self.as_json else row(value)))
                count += 1
        else:
            count = _draw_table(columns, map(row, values))
        if not count and not self.as_json:
            aside(none)

    def progress(self, values: Sequence[T], label: str) -> Iterator[T]:
        """Yield the values, and draw a progress bar if there are many and stderr is a terminal."""
        hidden = len(values) < 50 or not sys.stderr.isatty()
        with click.progressbar(values, label=label, file=sys.stderr, hidden=hidden) as bar:
            yield from bar


def _utf8(value: object) -> bytes | None:
    """Encode a value as JSON with no raw control character, or return None if it has no form in UTF-8."""
    import msgspec

    try:
        line = msgspec.json.encode(value)
    except UnicodeEncodeError:  # A file's name can hold lone surrogates.
        return None
    for lead, control in _UNESCAPED.items():
        if lead in line:
            line = control.sub(lambda match: b"\\u%04x" % ord(match[0].decode()), line)
    return line


def _draw_table(columns: Sequence[str], rows: Iterator[Sequence[object]]) -> int:
    """Draw the rows as they come, a table at a time, and return their number."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    count = 0
    while page := [[cell(value) for value in row] for row in islice(rows, _ROWS_PER_TABLE)]:
        # The first column is what one copies into the next command, so it is never cut.
        headings = (Column(name, no_wrap=not number, overflow="fold") for number, name in enumerate(columns))
        table = Table(*headings, box=None, pad_edge=False)
        for row in page:
            table.add_row(*(Text(text, style=_COLOURS.get(text, "")) for text in row))
        Console().print(table)
        count += len(page)
    return count
