"""Repositories that are set up for a runner. Their test is a stand-in, as there is no GPU."""

from tests.corpus import CHECKOUT

REVIEW, GPU, EMULATION = "waveport / review", "waveport / MI300X", "waveport / emulation"

CONFIG = """
runner = { workflow = "waveport-run.yml" }

[[command]]
name = "kernels"
run = ["python3", "stand_in_test.py"]
junit = "junit.xml"
benchmark_json = "benchmarks.json"
"""

STAND_IN_TEST = """
import json, pathlib, sys

broken = {bug!r} in pathlib.Path({path!r}).read_text()
failure = '<failure message="every second row is zero"/>' if broken else ""
cases = f'<testcase name="dense_rows"/><testcase name="sparse_rows">{{failure}}</testcase>'
pathlib.Path("junit.xml").write_text(f"<testsuite>{{cases}}</testsuite>")
timing = dict(name="gemv/4096", iterations=100, real_time=41.5, cpu_time=41.5, time_unit="us")
pathlib.Path("benchmarks.json").write_text(json.dumps(dict(benchmarks=[timing])))
sys.exit(broken)
"""


def repository_with_runner(github, source, path, bug):
    """Made from the folder `source`. Its test fails while `path` holds the text `bug`."""
    test = STAND_IN_TEST.format(path=path, bug=bug)
    files = {"waveport.toml": CONFIG, "stand_in_test.py": test}
    repository = github.create_repository(files, source=source)
    repository.install_workflow()
    return repository


def example_pull_request(github):
    """Adds the example's kernel, which has one wave-width bug."""
    example = CHECKOUT / "deploy" / "example"
    if not github.repositories:
        repository_with_runner(github, None, "quantize.cu", "largest, 0)")
        github.repository.commit({"gpu.h": (example / "gpu.h").read_bytes()})
    return github.open_pull_request({"quantize.cu": (example / "quantize.cu").read_bytes()})
