import errno
import os

from tests.review.changes import SHUFFLE, kernel


def test_a_folder_that_cannot_be_read_is_no_clean_folder(waveport, monkeypatch):
    def scandir(folder, real=os.scandir):  # root may read any folder
        if os.fspath(folder).endswith("locked"):
            raise PermissionError(errno.EACCES, "Permission denied", "locked")
        return real(folder)

    monkeypatch.setattr(os, "scandir", scandir)
    files = {"locked/k.cu": kernel("k", SHUFFLE), "open/k.cu": "int x;\n"}

    outcome = waveport("scan", files=files)
    assert (outcome.status, outcome.err) == (2, "waveport: locked: Permission denied\n")
    assert waveport("scan", "open").status == 0
    assert waveport("scan", files={"waveport.toml": 'exclude = ["locked/**"]'}).status == 0


def test_a_project_that_the_repository_around_it_ignores(waveport, checkout, monkeypatch):
    script = "if(NOT USE_HIP)\n add_library(a src/k.cu)\nendif()\n"
    checkout.commit({".gitignore": "own/\n", "own/CMakeLists.txt": script, "own/src/k.cu": ""})
    monkeypatch.chdir("own")

    assert waveport("sources", "src").out.startswith("no ")
