"""Makes a virtual environment with this checkout in it, and only what one kind of use needs.

python deploy/install.py USE FOLDER [--editable]
"""

import argparse
import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

_SERVER = {"dbos", "litestar", "prometheus-client", "psycopg", "sqlalchemy", "uvicorn"}
_GITHUB = {"githubkit", "hishel", "pydantic-settings"}
_RUNNER = {"ml-dtypes", "msgpack", "numpy", "zstandard"}
# By what is left out, so that a new dependency is installed until someone knows better.
UNNEEDED = {
    "review": _SERVER | _RUNNER,  # the Action's modes `review` and `report`
    "local": _SERVER | _GITHUB,  # every command but `serve` and `doctor`
    "server": set(),
    "dev": set(),
}


def requirements(use: str) -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["dev"] * (use == "dev")
    return [each for each in wanted if re.split(r"[^\w-]", each)[0] not in UNNEEDED[use]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("use", choices=UNNEEDED)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--editable", action="store_true")
    options = parser.parse_args()
    # -I keeps the working directory, which may hold the code under test, off the import path.
    pip = [options.folder / "bin" / "python", "-I", "-m", "pip", "install", "--quiet"]
    # Compiling every module takes longer than the rest, and few of them are ever imported.
    pip += ["--disable-pip-version-check", "--no-compile", "--no-warn-conflicts"]
    steps = [
        [sys.executable, "-I", "-m", "venv", options.folder],
        [*pip, "--constraint", ROOT / "deploy" / "constraints.txt", *requirements(options.use)],
        [*pip, "--no-deps", *["--editable"] * options.editable, ROOT],
    ]
    return next(filter(None, (subprocess.call(step, stdout=sys.stderr) for step in steps)), 0)


if __name__ == "__main__":
    sys.exit(main())
