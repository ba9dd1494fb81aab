"""CPU time of a port without its builds, against that of a scan of the same folder.

python -m tests.benchmarks.port
"""

import shutil
import tempfile
from pathlib import Path

from tests.benchmarks.scan import WAVEPORT, cost, scan
from tests.corpus import corpus

FOLDERS = {
    "causal-conv1d": "csrc",
    "deepspeed": "csrc",
    "exllamav2": "exllamav2/exllamav2_ext",
    "gsplat": "gsplat/cuda/csrc",
    "mamba-ssm": "csrc",
}


def main():
    for project, folder in FOLDERS.items():
        with tempfile.TemporaryDirectory() as root:  # the cache may lie in a repository
            shutil.copytree(corpus(project) / folder, Path(root, "source"))
            scanning = cost(*scan(root))[0]
            for style in ("--single-source", "--hip-files"):
                porting = cost([*WAVEPORT, "port", ".", style, "--no-verify", "--diff"], root)[0]
                print(f"{project:<16}{style:<18}{porting:6.1f} s {porting / scanning:5.2f} scans")


if __name__ == "__main__":
    main()
