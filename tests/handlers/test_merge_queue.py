import pytest

from tests.action.in_process import Action
from tests.handlers.material import (
    CLEAN,
    FAILING,
    MI300X,
    NARROW_BALLOT,
    REVIEW,
    RUNNER,
    uploaded,
    with_runner,
)

GATED = f'fail_on = "high"\n{RUNNER}'
WIDTH = "#define LANES warpSize\n"
BY_WIDTH = '#include "width.h"\n' + (
    "__global__ void sum(float* x) {\n"
    "  float v = x[threadIdx.x];\n"
    "  for (int step = LANES / 2; step > 0; step /= 2) v += __shfl_down(v, step);\n"
    "  if (threadIdx.x % warpSize == 0) x[threadIdx.x / warpSize] = v;\n"
    "}\n"
)


@pytest.fixture(params=["App", "Action"])
def repository(request, github):
    if request.param == "Action":
        Action(github)
    repository = with_runner(github, GATED)
    repository.queue.required = [REVIEW, MI300X]
    return repository


def end_last_run(repository, conclusion="success", **changes):
    run = repository.runs[-1]
    run.finish(conclusion, uploaded(run, **changes))


def ready_to_queue(repository, files, **options):
    pr = repository.open_pull_request(files, **options)
    end_last_run(repository)
    return pr


def stages(group):
    return {name: run.conclusion or run.status for name, run in group.checks.items()}


def test_a_queued_pull_request_merges_once_its_group_has_both_checks(github, repository):
    pr = ready_to_queue(repository, {"k.cu": CLEAN})
    repository.commit({"README.md": "Kernels\n"})

    group = repository.queue.add(pr)
    repository.queue.merge_what_is_ready()
    assert (stages(group), pr.state) == ({REVIEW: "success", MI300X: "queued"}, "open")
    assert repository.runs[-1].inputs["sha"] == group.head_sha != pr.head_sha

    end_last_run(repository)
    repository.queue.merge_what_is_ready()
    assert (pr.state, repository.tip()) == ("closed", group.head_sha)
    assert stages(group) == {REVIEW: "success", MI300X: "success"}


def test_a_group_without_gpu_code_needs_no_run(repository):
    group = repository.queue.add(repository.open_pull_request({"README.md": "Kernels\n"}))

    assert (stages(group), repository.runs) == ({REVIEW: "success", MI300X: "skipped"}, [])


def test_a_fault_that_only_the_merge_has_fails_the_group_and_writes_no_comment(repository):
    repository.commit({"width.h": WIDTH})
    narrows = repository.open_pull_request({"width.h": WIDTH.replace("warpSize", "32")})
    if repository.runs:
        end_last_run(repository)
    uses = ready_to_queue(repository, {"sum.cu": BY_WIDTH})
    repository.queue.add(narrows)

    group = repository.queue.add(uses)

    assert group.checks[REVIEW].conclusion == "failure"
    assert "sum.cu" in group.checks[REVIEW].summary
    assert (uses.threads, uses.summary) == ([], None)


def test_a_failed_run_holds_the_group_back(repository):
    group = repository.queue.add(ready_to_queue(repository, {"k.cu": CLEAN}))

    end_last_run(repository, "failure", checks=(FAILING,))

    assert repository.queue.lacks(group) == [MI300X]


def test_what_was_dismissed_on_the_pull_request_stays_dismissed(repository):
    pr = ready_to_queue(repository, {"k.cu": NARROW_BALLOT})
    assert repository.queue.lacks(pr) == [REVIEW]
    pr.reply(pr.threads[0], "/port ignore only lanes below 32 vote")

    assert repository.queue.add(pr).checks[REVIEW].conclusion == "success"


def test_a_label_that_skips_the_pull_request_skips_its_group(repository):
    repository.commit({"waveport.toml": f'skip.labels = ["cuda-only"]\n{GATED}'})
    pr = repository.open_pull_request({"k.cu": NARROW_BALLOT}, labels=["cuda-only"])

    assert stages(repository.queue.add(pr)) == {REVIEW: "skipped", MI300X: "skipped"}


def test_leaving_the_queue_cancels_the_run(github):
    repository = with_runner(github)
    group = repository.queue.add(ready_to_queue(repository, {"k.cu": CLEAN}))

    repository.queue.remove(group)

    assert repository.runs[-1].conclusion == "cancelled"
    assert group.checks[MI300X].title == "Left the merge queue"


def test_a_run_without_a_result_says_to_queue_again_and_its_button_does_nothing(github):
    repository = with_runner(github)
    pr = ready_to_queue(repository, {"k.cu": CLEAN})
    group = repository.queue.add(pr)
    repository.runs[-1].finish("failure")

    pr.rerun(group.checks[MI300X])

    assert group.checks[MI300X].summary.endswith("to the merge queue again.")
    assert len(repository.runs) == 2


def test_a_queued_fork_runs_as_a_maintainer_queued_it(github):
    repository = with_runner(github)
    pr = repository.open_pull_request({"k.cu": CLEAN}, fork=True)
    assert repository.runs == []

    group = repository.queue.add(pr)

    assert [run.inputs["sha"] for run in repository.runs] == [group.head_sha]


def test_a_group_with_more_files_than_github_compares_is_read_whole(github):
    repository = github.create_repository({"waveport.toml": 'fail_on = "high"\n'})
    files = {f"docs/{number}.md": "Text\n" for number in range(300)} | {"z.cu": NARROW_BALLOT}

    group = repository.queue.add(repository.open_pull_request(files))

    assert group.checks[REVIEW].conclusion == "failure"


def test_a_repeated_delivery_writes_nothing(github):
    repository = with_runner(github)
    repository.queue.add(ready_to_queue(repository, {"k.cu": CLEAN}))
    written = len(github.writes)

    github.redeliver(next(sent for sent in github.deliveries if sent.event == "merge_group"))

    assert len(github.writes) == written
