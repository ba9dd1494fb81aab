"""Small projects for `waveport run`, and a stand-in for a machine with an MI300X."""

import json
import shutil
from pathlib import Path

import pytest

from tests.review.checkout import write
from tests.runner.standins import hide_real_gpus, install_amd_smi
from waveport.cli import main

needs_gxx = pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")

# g++, which takes the HIP compiler's command line and finds the stand-in runtime.
_COMPILER = """#!/bin/sh
for word; do
  shift
  case $word in
    --rocm-path=* | --offload-arch=* | -lamdhip64 | -O3) ;;
    hip) set -- "$@" c++ ;;
    *) set -- "$@" "$word" ;;
  esac
done
echo "$1" >> "$ROCM_PATH/calls"
exec g++ "$@"
"""


class Project:
    def __init__(self, folder, monkeypatch, capsys):
        self.root, self.machine = folder / "project", folder / "machine"
        self._monkeypatch, self._capsys = monkeypatch, capsys
        self.root.mkdir()
        monkeypatch.chdir(self.root)
        hide_real_gpus(self.machine / "bin", monkeypatch)

    def attach_stand_in_gpu(self):
        runtime = Path(__file__).with_name("stand_in_runtime.h").read_text()
        write(self.machine, {"rocm/include/hip/hip_runtime.h": runtime, "hipcxx": _COMPILER})
        (self.machine / "hipcxx").chmod(0o755)
        install_amd_smi(self.machine / "bin")
        self._monkeypatch.setenv("HIPCXX", str(self.machine / "hipcxx"))
        self._monkeypatch.setenv("WAVEPORT_CACHE_DIR", str(self.machine / "cache"))

    @property
    def builds(self):
        calls = (self.machine / "rocm/calls").read_text().splitlines()
        return len(calls) - calls.count("--version")

    def write(self, files):
        write(self.root, files)

    def waveport(self, *arguments):
        self.status = main(list(arguments))
        self.out, self.err = self._capsys.readouterr()
        return self.out

    def run(self, *flags):
        """The entries by name."""
        self.result = json.loads(self.waveport("run", "--format=json", "--no-build", *flags))
        return {entry["name"]: entry for entry in self.result["checks"]}


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    return Project(tmp_path, monkeypatch, capsys)
