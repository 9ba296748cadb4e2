"""Turns the errors of SQLite and the file system into BackendError, with advice on what to do."""

import errno
import sqlite3
from pathlib import Path

from feedweir.errors import BackendError

_FREE_SPACE = "free some disk space"
_CHECK_DISK = "check the free disk space and any quota, then the disk itself"
_RAISE_LIMIT = "raise the limit on disk space or file size"
_GET_ACCESS = "check that you may write there, or choose another folder"
_MOVE_FILE = "a file is in the way of a folder; move it"
_RESTORE = "restore it from a backup, or choose another folder"

_SQLITE_ADVICE = {
    sqlite3.SQLITE_FULL: _FREE_SPACE,
    sqlite3.SQLITE_IOERR: _CHECK_DISK,  # A quota gives this too, as does having no room for the WAL's index.
    sqlite3.SQLITE_READONLY: _GET_ACCESS,
    sqlite3.SQLITE_CANTOPEN: _GET_ACCESS,
    sqlite3.SQLITE_NOTADB: _RESTORE,
    sqlite3.SQLITE_CORRUPT: _RESTORE,
    sqlite3.SQLITE_BUSY: "another process is holding it; try again",
}
_SYSTEM_ADVICE: dict[int | None, str] = {
    errno.ENOSPC: _FREE_SPACE,
    errno.EDQUOT: _RAISE_LIMIT,
    errno.EFBIG: _RAISE_LIMIT,
    errno.EACCES: _GET_ACCESS,
    errno.EROFS: _GET_ACCESS,
    errno.EEXIST: _MOVE_FILE,
    errno.ENOTDIR: _MOVE_FILE,
}


class translate_errors:  # noqa: N801
    """Turns the block's errors into a BackendError that names `path`.

    It is a class because `contextmanager` would cost as much as a short SQL statement.
    """

    def __init__(self, path: Path) -> None:
        self._path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, sqlite3.Error):
            raise _make_error(self._path, str(error), _SQLITE_ADVICE.get(_primary_code(error))) from error
        if isinstance(error, OSError):
            raise _make_error(self._path, error.strerror or str(error), _SYSTEM_ADVICE.get(error.errno)) from error


def is_busy(error: sqlite3.Error) -> bool:
    return _primary_code(error) == sqlite3.SQLITE_BUSY


def _primary_code(error: sqlite3.Error) -> int:
    # Errors raised by the Python module itself have no code.
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _make_error(path: Path, what: str, advice: str | None) -> BackendError:
    return BackendError(f"{path}: {what}" + (f"; {advice}" if advice else ""))
