"""Ending with a message and a true exit status when stdout or stderr is a full disk or a closed pipe."""

import errno
import io
import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from feedweir.cli.output import note

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

log = logging.getLogger(__name__)


def describe_lack_of_room(problem: BaseException) -> str | None:
    """Return a message if a write failed for lack of room. The store's own errors come with one already."""
    if isinstance(problem, OSError) and problem.errno in _NO_ROOM:
        return f"cannot write {problem.filename or 'the output'}: {problem.strerror}; free some disk space"
    return None


@contextmanager
def guarded() -> Iterator[None]:
    """Guard the whole process, including what no command sees: help, other threads, finalisers and the last flush."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # Not every terminal can show every script.
    if sys.stderr is None:
        sys.stderr = io.StringIO()
    if sys.stdout is None:  # Going on would count events as printed.
        note("standard output is closed", error=True)
        sys.exit(1)
    threading.excepthook = lambda failure: log.error("a thread failed", exc_info=failure.exc_value)
    sys.unraisablehook = lambda failure: log.error("cleaning up failed", exc_info=failure.exc_value)
    status: str | int | None = 0
    try:
        yield
    except SystemExit as ending:
        status = ending.code
    except OSError as problem:
        status = _report(problem)
    unwritten = _flush_or_discard(sys.stdout)
    if unwritten and not status:
        status = _report(unwritten)
    _flush_or_discard(sys.stderr)
    sys.exit(status)


def _report(problem: OSError) -> int:
    """Say why a write failed, and return the exit status."""
    if isinstance(problem, BrokenPipeError):  # `| head` has seen enough.
        return 0
    note(describe_lack_of_room(problem) or str(problem), error=True)
    return 1


def _flush_or_discard(stream: TextIO) -> OSError | None:
    """Flush the stream, or return why that failed. What is left is discarded, or Python would try again at exit."""
    try:
        stream.flush()
    except OSError as problem:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return problem
    return None
