import os

from waveport.findings import Skipped
from waveport.trees.folder import FolderTree
from waveport.trees.tree import MAX_FILE_BYTES, TOO_LARGE


def test_links_pipes_hidden_folders_and_environments_are_not_listed(tmp_path):
    for name in ("a/k.cu", ".git/x.cu", "env/pyvenv.cfg", "env/lib/y.cu", ".hidden.cu"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a/loop").symlink_to(tmp_path)
    (tmp_path / "link.cu").symlink_to("a/k.cu")
    os.mkfifo(tmp_path / "pipe.cu")
    assert list(FolderTree(tmp_path).paths()) == [".hidden.cu", "a/k.cu"]


def test_what_cannot_be_read_maps_to_its_reason(tmp_path):
    (tmp_path / "k.cu").write_bytes(b"\xe9\r\n")
    (tmp_path / "huge.cu").write_bytes(b" " * (MAX_FILE_BYTES + 1))
    assert FolderTree(tmp_path).read(["k.cu", "huge.cu", "gone.cu"]) == {
        "k.cu": b"\xe9\r\n",
        "huge.cu": Skipped("huge.cu", TOO_LARGE),
        "gone.cu": Skipped("gone.cu", "no such file"),
    }
