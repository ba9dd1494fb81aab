from pathlib import Path

import pytest

from tests.review.checkout import Checkout, write
from waveport.emulate import workspace
from waveport.emulate.proposal import propose_command
from waveport.emulate.workspace import Contents, TooLargeError, claim_slot
from waveport.trees.tree import MemoryTree


def copied(root):
    copy = root.parent / "copy"
    Contents.of(root, [root / "cache"]).copy_to(copy, Path("/kit"))
    return copy


def test_nothing_in_the_copy_leads_back_into_the_project(tmp_path):
    root = tmp_path / "project"
    makefile = f"OUT = {root}/out\r\n\t/usr/local/cuda-12.4/bin/nvcc -L/opt/rocm/lib # caf\xe9\r\n"
    write(root, {"src/k.cu": "", "cache/big": "", ".venv/pyvenv.cfg": "", "b/CMakeCache.txt": ""})
    (root / "Makefile").write_bytes(makefile.encode("latin-1"))
    (root / "absolute").symlink_to(root / "src")
    (root / "outside").symlink_to("../data")

    copy = copied(root)

    expected = f"OUT = {copy}/out\r\n\t/kit/bin/nvcc -L/kit/lib # caf\xe9\r\n"
    assert (copy / "Makefile").read_bytes() == expected.encode("latin-1")
    assert (copy / "absolute").resolve() == copy / "src"
    assert (copy / "outside").readlink() == tmp_path / "data"
    assert (copy / ".venv").readlink() == root / ".venv"
    assert not (copy / "cache").exists() and not list((copy / "b").iterdir())


def test_a_project_too_large_to_copy_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "MAX_BYTES", 3)
    write(tmp_path, {"weights": "1234"})

    with pytest.raises(TooLargeError, match="too much to copy"):
        Contents.of(tmp_path, ())


def test_what_git_ignores_is_left_out_only_if_it_is_large(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "MAX_IGNORED_BYTES", 10_000)
    (root := tmp_path / "project").mkdir()
    large = "x" * 10_001
    Checkout(root).commit({".gitignore": "data/\n*.h\n.venv", "tracked": large})
    write(root, {"data/a/b": large, "config.h": "", ".venv/pyvenv.cfg": large})

    names = {path.name for path in copied(root).iterdir()}

    assert names == {".git", ".gitignore", ".venv", "config.h", "tracked"}
    assert "lacks data," in Contents.of(root, ()).left_out[0]


def test_runs_at_one_time_get_a_folder_each_and_later_ones_reuse_them(tmp_path):
    with claim_slot(str(tmp_path)) as first, claim_slot(str(tmp_path)) as second:
        (first / "locked").mkdir(parents=True, mode=0o500)
        assert first != second
    with claim_slot(str(tmp_path)) as third:
        assert third == first and not third.exists()


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"setup.py": "CUDAExtension", "tests/test_a.py": ""}, "python3 -m pytest tests"),
        ({"ops/jit.py": "cpp_extension.load", "ops/a_test.py": ""}, "python3 -m pytest"),
        (
            {"CMakeLists.txt": 'project(a CUDA)\noption(A_TESTS "" OFF)\n  enable_testing()'},
            "sh -c cmake -B build -DA_TESTS=ON && cmake --build build && ctest --test-dir build",
        ),
        ({"Makefile": "run: a\r\ncheck: a\r\n\tnvcc a.cu"}, "make check"),
        ({"Makefile": "a:\n\tnvcc a.cu\nrun:\n\t./a.out"}, "sh -c make && make run"),
        ({"Makefile": "test := 1\nall:\n\tnvcc a.cu"}, ""),
        ({"CMakeLists.txt": "project(a CUDA)\n# enable_testing()"}, ""),
        ({"setup.py": "setup()", "tests/test_a.py": ""}, ""),
    ],
)
def test_the_test_command_is_proposed_only_where_the_project_shows_one(files, command):
    tree = MemoryTree({f"in/{name}": text.encode() for name, text in files.items()})

    assert " ".join(propose_command(tree, "in/") or ()) == command
