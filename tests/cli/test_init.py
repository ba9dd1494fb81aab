import resource
import tomllib
from pathlib import Path

import pytest

from tests.review.changes import SHUFFLE, kernel
from waveport.config import parse_config

WORKFLOWS = Path(__file__).parents[2] / "deploy" / "workflows"
BUGGY = kernel("k", SHUFFLE)
GEMM = "#include <cutlass/cutlass.h>\n"


def written(root):
    return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}


@pytest.mark.parametrize(
    ("options", "workflows"),
    [((), ["run"])]
    + [(("--setup", name), [name, "commands"]) for name in ("review", "emulator", "mi300x")],
)
def test_it_writes_a_valid_configuration_and_the_workflows(waveport, tmp_path, options, workflows):
    assert waveport("init", *options).status == 0
    names = [f"waveport-{name}.yml" for name in workflows]
    assert written(tmp_path / ".github/workflows") == {n: written(WORKFLOWS)[n] for n in names}
    runners = {"run": b"", "mi300x": b'runner.backend = "hip"'}
    runner = runners.get(workflows[0], b'runner.backend = "emulator"')
    expected = parse_config(b'port.style = "single-source"\n' + runner)
    assert parse_config((tmp_path / "waveport.toml").read_bytes()) == expected


def test_vendored_code_is_excluded_and_cuda_only_code_proposed(waveport, tmp_path):
    files = {"src/k.cu": BUGGY, 'lib "[é]/third_party/x/k.cu': BUGGY, "src/one.cu": GEMM}
    waveport("init", files=files | {"src/gemm/a.cu": GEMM, "src/gemm/sm90/b.cu": GEMM})
    content = (tmp_path / "waveport.toml").read_text("utf-8")
    assert '# "src/gemm/**",  # 2 files' in content
    assert '# "src/one.cu",' in content
    assert "needs CUTLASS" in content
    paths = {path for path, _ in waveport("scan", "--format", "json").places}
    assert "src/k.cu" in paths
    assert not any("third_party" in path for path in paths)


def test_a_proposal_for_a_file_at_the_top_spares_its_namesakes(waveport, tmp_path):
    waveport("init", files={"k.cu": GEMM + BUGGY, "src/k.cu": BUGGY})
    accepted = (tmp_path / "waveport.toml").read_text().replace('  # "', '  "')
    assert "Scanned 1 file: 1 critical" in waveport("scan", files={"waveport.toml": accepted}).err


def test_it_never_excludes_all_the_gpu_code(waveport, tmp_path):
    waveport("init", files={"vendor/ggml/k.cu": BUGGY})
    assert parse_config((tmp_path / "waveport.toml").read_bytes()).exclude == []


def test_nothing_is_overwritten(waveport, tmp_path):
    waveport("init")
    mine = dict.fromkeys(written(tmp_path), b"mine")
    outcome = waveport("init", files=mine)
    assert (outcome.status, written(tmp_path)) == (0, mine)
    assert "Kept waveport.toml" in outcome.out


def test_it_proposes_the_test_command_ready_to_uncomment(waveport, tmp_path):
    outcome = waveport("init", files={"Makefile": "test: k.cu\n\tnvcc -run k.cu\n", "k.cu": ""})

    assert "waveport emulate -- make test" in outcome.out
    proposed = (tmp_path / "waveport.toml").read_text().partition("# [[command]]")[2]
    table = tomllib.loads(proposed.replace("# ", ""))
    assert table == {"name": "tests", "run": ["make", "test"], "emulate": True}


def test_the_folders_that_call_or_test_the_gpu_code_start_a_run(waveport, tmp_path):
    files = {
        "setup.py": 'CUDAExtension("lib._ops", ["k.cu"])\n',
        "k.cu": BUGGY,
        "lib/api.py": "from . import _ops\n",
        "other/plain.py": "import os\n",
        "tests/test_api.py": "import lib\n",
    }
    waveport("init", "--setup", "emulator", files=files)

    runner = parse_config((tmp_path / "waveport.toml").read_bytes()).runner
    assert runner.paths == ["lib/**", "tests/**"]


def test_a_write_that_fails_leaves_no_file(waveport, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1024, limits[1]))
    try:
        status = waveport("init").status
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert (status, written(tmp_path)) == (2, {})
