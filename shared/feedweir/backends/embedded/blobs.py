"""The Blobs port on files: a key is a path below the folder."""

import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from feedweir.backends.embedded.errors import translate_errors
from feedweir.backends.embedded.files import commit_draft, make_folder, write_draft
from feedweir.errors import InvalidInput, NotFound
from feedweir.model.time import DAY

# These are escaped: what Windows refuses or reads as a path, "%" itself, and a leading dot, which marks a non-blob.
_UNSAFE = re.compile(r'[\x00-\x1f<>:"\\|?*%]|^\.|[. ]\Z')
_INVALID_NAMES = frozenset({"", ".", ".."})
_NOT_FOUND = (FileNotFoundError, NotADirectoryError, IsADirectoryError)
_ATTEMPTS = 20
_PIECE_BYTES = 1 << 20


class FileBlobs:
    def __init__(self, folder: Path, *, is_export: bool = False) -> None:
        self._folder, self._is_export = folder.absolute(), is_export

    @property
    def storage(self) -> str:
        return self._folder.as_uri()

    def put(self, key: str, body: bytes) -> None:
        self.put_stream(key, [body])

    def put_stream(self, key: str, pieces: Iterable[bytes]) -> None:
        path = self._path(key)
        with translate_errors(path), write_draft(pieces, self._drafts) as draft:
            for _ in range(_ATTEMPTS - 1):
                with suppress(FileNotFoundError):  # A concurrent delete removed the empty folder.
                    return commit_draft(draft, path)
            return commit_draft(draft, path)

    def open(self, key: str) -> BinaryIO:
        path = self._path(key)
        with translate_errors(path):
            try:
                return path.open("rb")
            except _NOT_FOUND:
                raise NotFound(f"nothing is stored at {self.storage}/{key}") from None

    def stream(self, key: str, start: int = 0) -> Iterator[bytes]:
        with self.open(key) as file, translate_errors(self._path(key)):
            file.seek(start)
            while piece := file.read(_PIECE_BYTES):
                yield piece

    def read(self, key: str, start: int, length: int) -> bytes:
        with self.open(key) as file, translate_errors(self._path(key)):
            file.seek(start)
            return file.read(length)

    def list(self, prefix: str) -> Iterator[str]:
        *folders, start = prefix.split("/")
        if _INVALID_NAMES.isdisjoint(folders):
            with translate_errors(self._folder):
                folder = "/".join([str(self._folder), *map(_escape, folders)])
                yield from _list_keys(folder, prefix.removesuffix(start), start)

    def size(self, prefix: str) -> int:
        total = 0
        for path in map(self._path, self.list(prefix)):
            with translate_errors(path), suppress(*_NOT_FOUND):
                total += path.stat().st_size
        return total

    def link(self, key: str, *, filename: str, encoding: str) -> str | None:
        return None

    def delete(self, keys: Sequence[str]) -> None:
        paths = [self._path(key) for key in keys]
        for path in paths:
            with translate_errors(path), suppress(*_NOT_FOUND):
                path.unlink()
        for folder in {path.parent for path in paths}:
            self._remove_if_empty(folder)

    @cached_property
    def _drafts(self) -> Path:
        """The folder of unfinished writes. There is only one, so that those of killed writers are cheap to find."""
        if self._is_export:  # The folder is the user's, so none of ours is left in it.
            make_folder(self._folder)
            return self._folder
        drafts = self._folder / ".drafts"
        make_folder(drafts)
        for draft in drafts.iterdir():
            with suppress(FileNotFoundError):
                if draft.stat().st_mtime < time.time() - DAY:
                    draft.unlink()
        return drafts

    def _path(self, key: str) -> Path:
        names = key.split("/")
        if not _INVALID_NAMES.isdisjoint(names):
            raise InvalidInput(f"{key!r} is not a key: no part of one is empty, '.' or '..'")
        return self._folder.joinpath(*map(_escape, names))

    def _remove_if_empty(self, folder: Path) -> None:
        with suppress(OSError):
            while folder != self._folder:
                folder.rmdir()
                folder = folder.parent


def _escape(name: str) -> str:
    return _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", name)


def _list_keys(folder: str, key_prefix: str, start: str = "") -> Iterator[str]:
    try:
        with os.scandir(folder) as found:
            wanted = [child for child in found if unquote(child.name).startswith(start) and child.name[0] != "."]
    except _NOT_FOUND:
        return
    # With its slash, a folder sorts where its keys do.
    for name, path in sorted((unquote(child.name) + ("/" if child.is_dir() else ""), child.path) for child in wanted):
        if name.endswith("/"):
            yield from _list_keys(path, key_prefix + name)
        else:
            yield key_prefix + name
