"""What a pull request costs: calls to GitHub, and the server's CPU time and memory.

    python -m tests.benchmarks.server_calls

The repository is DeepSpeed's source with a runner, and the server is a real process.
"""

import contextlib
import tempfile
import time
from pathlib import Path

from tests.benchmarks.server_load import cpu_seconds, machine, peak_megabytes
from tests.corpus import corpus
from tests.end_to_end.served import Served
from tests.fake_github.github import FakeGitHub
from tests.handlers.material import CLEAN, MI300X, NARROW_BALLOT, REVIEW, RUNNER, uploaded

BUG = NARROW_BALLOT.partition("\n")[2].encode()
HUGE_FILES = 3100  # GitHub lists 3,000 of them


class Meter:
    def __init__(self, github, server):
        self.github, self.server = github, server

    @contextlib.contextmanager
    def __call__(self, name):
        self.github.calls.clear()
        cpu, began = cpu_seconds(self.server), time.monotonic()
        yield
        self.drain("waveport_queue_depth")
        calls, writes = len(self.github.calls), len(self.github.writes)
        print(
            f"{name:<52}{calls:4} calls {writes:2} writes"
            f" {cpu_seconds(self.server) - cpu:6.2f} CPU s {time.monotonic() - began:6.1f} s"
            f" {peak_megabytes(self.server):4.0f} MB at most",
            flush=True,
        )

    def drain(self, gauge):
        deadline = time.monotonic() + 1200
        while self.github.flush() or self.server.metrics()[gauge]:
            assert time.monotonic() < deadline, f"{gauge} stays above 0"
            time.sleep(0.5)


def usual_reviews(meter, repository, kernels):
    def edited(take, bugs=0):
        texts = [text + b"// take %d\n" % take for text in kernels.values()]
        texts = [text + BUG for text in texts[:bugs]] + texts[bugs:]
        return dict(zip(kernels, texts, strict=True))

    with meter("five GPU files, one bug, cold cache"):
        repository.open_pull_request(edited(0, bugs=1))
    with meter("five GPU files, clean"):
        repository.open_pull_request(edited(1))
    with meter("five GPU files, one bug"):
        pr = repository.open_pull_request(edited(2, bugs=1))
    with meter("a push that adds four more"):
        pr.push(edited(3, bugs=5))
    with meter("a push that fixes one"):
        pr.push(edited(4, bugs=4))


def with_a_runner(meter, repository, kernels):
    repository.install_workflow()
    repository.commit({"waveport.toml": RUNNER})
    with meter("five GPU files, one bug, and a run to its end"):
        first = next(iter(kernels))
        edits = {path: text + b"// run\n" for path, text in kernels.items()}
        pr = repository.open_pull_request(edits | {first: kernels[first] + BUG})
        run = meter.server.dispatched(pr)
        meter.server.wait_until(lambda: pr.checks[MI300X].details_url)
        run.start()
        meter.server.wait_until(lambda: pr.checks[MI300X].status == "in_progress")
        run.finish(artifacts=uploaded(run))
        meter.drain("waveport_gpu_runs")
    with meter("no GPU file"):
        pr = repository.open_pull_request({"README.md": "words"})
    pr.comment("Looks good")
    with meter("no GPU file, a push after a discussion"):
        pr.push({"README.md": "other words"})
    repository.commit({"waveport.toml": None})


def huge(meter, repository, sources):
    """Copies of real kernels, each made distinct. A small pull request follows at once."""
    files = {
        f"vendor/{index:04}.cu": sources[index % len(sources)] + b"// copy %d\n" % index
        for index in range(HUGE_FILES)
    }
    with meter.github.holding():
        pr = repository.open_pull_request(files)
        pr.files()  # the fake's own work is not to be timed
    with meter(f"{HUGE_FILES:,} GPU files, {sum(map(len, files.values())) / 1e6:.0f} MB"):
        meter.server.wait_until(lambda: any(c.operation == "graphql" for c in meter.github.calls))
        began, small = time.monotonic(), repository.open_pull_request({"small.cu": CLEAN})
        meter.server.concluded(small, REVIEW)
        stage = pr.checks[REVIEW].status
        print(f"a small one took {time.monotonic() - began:.1f} s, with the huge one {stage}")
    check = pr.checks[REVIEW]
    print(f"{check.conclusion}: {check.title}; {len(pr.threads)} line comments. It ends:")
    print(check.summary[-500:])


def main():
    source = corpus("deepspeed")
    paths = sorted((source / "csrc").rglob("*.cu"))
    chosen = paths[:: len(paths) // 5][:5]
    kernels = {str(path.relative_to(source)): path.read_bytes() for path in chosen}
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        github = stack.enter_context(FakeGitHub(folder))
        repository = github.create_repository(source=source)
        server = stack.enter_context(contextlib.closing(Served(github, folder)))
        server.start()
        meter = Meter(github, server)
        usual_reviews(meter, repository, kernels)
        with_a_runner(meter, repository, kernels)
        huge(meter, repository, [path.read_bytes() for path in paths])
    print(machine())


if __name__ == "__main__":
    main()
