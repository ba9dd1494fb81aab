import errno
import os
import resource
from contextlib import contextmanager

import pytest

from waveport import writing
from waveport.writing import write_all, write_whole


@contextmanager
def files_of_at_most(size):
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))


def test_a_new_file_gets_its_folders_and_the_mode_asked_for(tmp_path):
    write_whole(tmp_path / "a/b/key", b"secret", mode=0o600)

    assert (tmp_path / "a/b/key").read_bytes() == b"secret"
    assert (tmp_path / "a/b/key").stat().st_mode & 0o777 == 0o600


def test_a_replaced_file_keeps_its_owner_its_mode_and_a_symbolic_link_to_it(tmp_path):
    file, link = tmp_path / "k.cu", tmp_path / "link.cu"
    file.write_bytes(b"old")
    file.chmod(0o751)
    link.symlink_to("k.cu")
    if os.geteuid() == 0:
        os.chown(file, 1234, 5678)
    before = file.stat()

    write_whole(link, b"new")

    after = file.stat()
    assert (link.is_symlink(), file.read_bytes()) == (True, b"new")
    assert (after.st_uid, after.st_gid) == (before.st_uid, before.st_gid)
    assert after.st_mode == before.st_mode


@pytest.mark.parametrize("content", [b"a", b"something longer"])
def test_a_hard_link_sees_the_new_content(tmp_path, content):
    (tmp_path / "k.cu").write_bytes(b"old text")
    (tmp_path / "same.cu").hardlink_to(tmp_path / "k.cu")

    write_whole(tmp_path / "k.cu", content)

    assert (tmp_path / "same.cu").read_bytes() == content
    assert sorted(os.listdir(tmp_path)) == ["k.cu", "same.cu"]  # noqa: PTH208


def test_a_hard_linked_file_is_restored_if_its_write_breaks_off(tmp_path, monkeypatch):
    (tmp_path / "k.cu").write_bytes(b"old text")
    (tmp_path / "same.cu").hardlink_to(tmp_path / "k.cu")
    in_place = writing._write_in_place

    def interrupted(file, content):
        if content == b"old text":
            return in_place(file, content)
        in_place(file, content[:2])
        raise KeyboardInterrupt

    monkeypatch.setattr(writing, "_write_in_place", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_whole(tmp_path / "k.cu", b"new text")

    assert (tmp_path / "same.cu").read_bytes() == b"old text"


def test_if_one_file_does_not_fit_none_is_changed(tmp_path):
    (tmp_path / "small").write_bytes(b"old")
    files = {tmp_path / "small": b"new", tmp_path / "large": b"x" * 2**21}

    with files_of_at_most(2**20), pytest.raises(OSError) as raised:
        write_all(files)

    assert (raised.value.errno, raised.value.filename) == (errno.EFBIG, str(tmp_path / "large"))
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"small": b"old"}


def test_a_folder_is_not_replaced_and_stops_the_other_writes(tmp_path):
    (tmp_path / "k.hip").mkdir()

    with pytest.raises(IsADirectoryError):
        write_all({tmp_path / "first": b"", tmp_path / "k.hip": b""})

    assert [path.name for path in tmp_path.iterdir()] == ["k.hip"]


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)

    write_whole(tmp_path / "pipe", b"through")

    assert os.read(reader, 100) == b"through"
    os.close(reader)
