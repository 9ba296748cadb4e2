import json
import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from feedweir.backends.embedded.blobs import FileBlobs
from feedweir.backends.embedded.database import Database
from feedweir.backends.embedded.secrets import FileSecrets
from feedweir.errors import BackendError, InvalidInput


@pytest.fixture
def blobs(tmp_path):
    return FileBlobs(tmp_path / "raw")


@pytest.mark.parametrize("spelling", ["../outside", "a/../../outside", "{folder}/outside", ""])
def test_keys_cannot_leave_the_folder(blobs, tmp_path, spelling):
    (tmp_path / "outside").write_text("private")
    blobs.put("a/b", b"")
    key = spelling.format(folder=tmp_path.as_posix())
    for call in (lambda: blobs.put(key, b""), lambda: blobs.open(key), lambda: blobs.delete([key])):
        with pytest.raises(InvalidInput):
            call()
    assert set(blobs.list(key)) <= {"a/b"}
    assert (tmp_path / "outside").read_text() == "private"


def test_listing_reads_only_the_folders_under_its_prefix(blobs, monkeypatch):
    for key in ("feeds/a1/x", "feeds/b1/x", "other/x"):
        blobs.put(key, b"")
    read, scandir = [], os.scandir
    with monkeypatch.context() as watching:
        watching.setattr(os, "scandir", lambda folder: read.append(Path(folder).name) or scandir(folder))
        assert list(blobs.list("feeds/a")) == ["feeds/a1/x"]
    assert read == ["feeds", "a1"]


def test_emptied_folders_go_without_upsetting_a_writer(blobs, tmp_path):
    def churn(key):
        for _ in range(100):
            blobs.put(key, b"")
            blobs.delete([key])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(churn, [f"feed/day/{n}" for n in range(4)]))
    assert not (tmp_path / "raw/feed").exists()


def test_a_failed_put_leaves_no_draft(blobs, tmp_path):
    blobs.put("a", b"")
    with pytest.raises(BackendError, match="in the way"):
        blobs.put("a/b", b"")
    assert list((tmp_path / "raw/.drafts").iterdir()) == []


def test_a_killed_writers_draft_is_never_listed_and_goes_when_old(blobs, tmp_path):
    drafts = tmp_path / "raw/.drafts"
    drafts.mkdir(parents=True)
    for name in ("old", "recent"):
        (drafts / name).touch()
    os.utime(drafts / "old", (0, 0))
    blobs.put("a", b"")
    assert list(blobs.list("")) == ["a"]
    assert [draft.name for draft in drafts.iterdir()] == ["recent"]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no modes")
def test_the_folder_and_the_secrets_are_for_their_owner_only(tmp_path):
    folder = tmp_path / "store"
    Database(folder).close()
    FileSecrets(folder / "secrets.json").put("a", "hidden")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, folder / "secrets.json")] == [0o700, 0o600]


def test_a_new_secret_is_added_without_writing_the_others_again(tmp_path):
    (path := tmp_path / "secrets.json").write_text('{"a":"old"}')
    vault, rival = FileSecrets(path), FileSecrets(path)
    with path.open("rb") as same_file:
        for number in range(4):
            (rival if number == 2 else vault).put(str(number), 'a "new"\nline')
        assert json.load(same_file) == {"a": "old"} | dict.fromkeys("0123", 'a "new"\nline')
    rival.delete("a")
    assert (vault.get("a"), "old" in path.read_text()) == (None, False)


def test_a_secret_that_was_added_only_in_part_harms_no_other(tmp_path):
    path = tmp_path / "secrets.json"
    for name in "abc":
        FileSecrets(path).put(name, "hidden}")
    whole = path.read_bytes()
    for length in range(whole.rindex(b"\n") + 1, len(whole)):
        path.write_bytes(whole[:length])
        FileSecrets(path).put("d", "later")
        assert json.loads(path.read_text()) == {"a": "hidden}", "b": "hidden}", "d": "later"}


def test_damaged_secrets_are_reported_and_not_overwritten(tmp_path):
    (path := tmp_path / "secrets.json").write_text('{"a": "hidden"')
    with pytest.raises(BackendError, match="repair"):
        FileSecrets(path).put("b", "other")
    assert path.read_text() == '{"a": "hidden"'
