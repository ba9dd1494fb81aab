import hashlib
import shutil
from pathlib import Path

import pytest

from tests.corpus import unpack


def test_only_the_pinned_archive_is_unpacked(tmp_path):
    (tmp_path / "p-1").mkdir()
    (tmp_path / "p-1" / "k.cu").write_text("int x;")
    archive = Path(shutil.make_archive(tmp_path / "p", "gztar", tmp_path, "p-1"))
    folder = tmp_path / "cached"

    with pytest.raises(ValueError, match="not the pinned"):
        unpack(archive, "0" * 64, folder)
    assert not folder.exists()

    unpack(archive, hashlib.sha256(archive.read_bytes()).hexdigest(), folder)
    assert (folder / "k.cu").read_text() == "int x;"
