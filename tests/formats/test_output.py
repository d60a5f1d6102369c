import errno
import os
import sys
import tempfile
from types import SimpleNamespace

import pytest

from clothsim.errors import ClothsimError
from clothsim.formats.output import check_writable, safe_output


def test_a_full_disk_is_reported_and_spares_the_old_file(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")
    with pytest.raises(ClothsimError, match="No space"), safe_output(path) as partial:
        partial.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["old"]


def test_what_a_killed_run_left_is_kept(tmp_path):
    (tmp_path / "a.partial.txt").write_text("rescued")
    with safe_output(tmp_path / "a.txt") as partial:
        partial.write_text("new")
    assert sorted(entry.read_text() for entry in tmp_path.iterdir()) == ["new", "rescued"]


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX links and permissions")
def test_links_and_permissions_survive(tmp_path):
    real, link = tmp_path / "real.txt", tmp_path / "link.txt"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    with safe_output(link) as partial:
        partial.write_text("new")
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o640)


def test_a_folder_or_a_path_through_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ClothsimError, match="is a folder"):
        check_writable(tmp_path)
    with pytest.raises(ClothsimError, match="no folder"):
        check_writable(tmp_path / "file" / "a.txt")


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX pipes")
def test_a_pipe_or_a_device_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ClothsimError, match="not an ordinary file"):
        check_writable(tmp_path / "pipe")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows limits the whole path")
def test_the_longest_name_can_be_written(tmp_path):
    path = tmp_path / ("布" * 83 + "ab.txt")
    with safe_output(path) as partial:
        partial.write_text("new")
    assert path.read_text() == "new"


def test_a_folder_that_denies_writes_is_tried_only_once(tmp_path, monkeypatch):
    tries = []

    def deny(path, *_):
        tries.append(path)
        assert len(tries) == 1
        raise PermissionError(errno.EACCES, "Permission denied")

    # Windows calls every folder writable, and there `tempfile` tries one name after another.
    with monkeypatch.context() as patch, pytest.raises(ClothsimError, match="Permission denied"):
        patch.setattr(tempfile, "_os", SimpleNamespace(**vars(os) | {"name": "nt", "open": deny}))
        patch.setattr(os, "open", deny)
        check_writable(tmp_path / "a.npz")
    assert check_writable(tmp_path / "a.npz") and not any(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows refuses these")
def test_what_windows_would_refuse_at_the_end_is_refused_at_the_start(tmp_path):
    for name in ("what?.npz", "take:1.npz"):
        with pytest.raises(ClothsimError, match="a name on Windows"):
            check_writable(tmp_path / name)
    with (tmp_path / "a.mp4").open("w"), pytest.raises(ClothsimError, match="has it open"):
        check_writable(tmp_path / "a.mp4")
    assert list(tmp_path.iterdir()) == [check_writable(tmp_path / "a.mp4")]
