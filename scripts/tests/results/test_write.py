"""Files are written atomically, and no result is overwritten."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from streamgauge.errors import StreamgaugeError
from streamgauge.results import write


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.mark.parametrize("hard_links", [True, False])
def test_concurrent_writers_lose_no_file(tmp_path, monkeypatch, hard_links):
    if not hard_links:
        monkeypatch.setattr(os, "link", failing(errno.EPERM))
    contents = [str(n).encode() * 1000 for n in range(24)]
    with ThreadPoolExecutor(8) as pool:
        paths = list(pool.map(lambda data: write.create(tmp_path / "r.json", data), contents))
    assert [path.read_bytes() for path in paths] == contents
    assert sorted(tmp_path.iterdir()) == sorted(paths)
    assert {"r.json", "r_2.json", "r_24.json"} <= {path.name for path in paths}


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    path = write.create(tmp_path / "r.json", b"old")
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(StreamgaugeError, match=r"cannot write .*r.json: No space left"):
        write.replace(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_results_get_the_default_file_permissions(tmp_path):
    (tmp_path / "plain").touch()
    assert write.create(tmp_path / "r", b"").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_new_folder_never_reuses_an_existing_name(tmp_path):
    assert [write.create_folder(tmp_path / "a" / "b").name for _ in "12"] == ["b", "b_2"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("cuda:0", "cuda-0"), ("../../x", "x"), ("..", "unnamed"), ("a" * 300, "a" * 48)],
)
def test_a_slug_is_a_safe_file_name(name, expected):
    assert write.slug(name) == expected
