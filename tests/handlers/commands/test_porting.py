from functools import partial

import pytest

from tests.handlers.commands.talk import CUDA, ask, branches, patched
from tests.handlers.material import (
    CLEAN,
    INLINE_PTX,
    MI300X,
    NARROW_BALLOT,
    REVIEW,
    WIDE_BALLOT,
    uploaded,
)
from waveport.handlers.commands import porting

AS_SAVED = b"// Gr\xfc\xdfe\r\n" + NARROW_BALLOT.replace("\n", "\r\n").encode()


@pytest.mark.slow
def test_port_opens_a_follow_up_that_runs_and_a_second_call_updates_it(github, repository):
    no_counterpart = INLINE_PTX.replace("%%laneid", "%%envreg3")
    files = {"k.cu": CUDA, "ptx.cu": no_counterpart, "a.cpp": "CUstream s;"}
    pr = repository.open_pull_request(files)
    reply = ask(pr, "/port")
    follow_up = repository.pull_requests[2]
    assert "#2" in reply
    assert (follow_up.base, follow_up.read("k.cu")) == (pr.branch, CUDA)
    assert "<hip/hip_runtime.h>" in follow_up.read("k.hip")
    assert 'source = "k.hip"' in follow_up.read("waveport.toml")
    assert "`ptx.hip`, line " in follow_up.body.partition("Still needs a person")[2]
    assert "`a.cpp`: host code that uses CUDA" in reply.partition("Not ported")[2]
    (run,) = [run for run in repository.runs if run.inputs["sha"] == follow_up.head_sha]
    run.finish(artifacts=uploaded(run))
    assert follow_up.checks[MI300X].conclusion == "success"
    (evidence,) = [each.body for each in follow_up.comments if "runner's result for" in each.body]
    assert "**AMD build:** not checked.\n" in evidence
    assert "**Tests:** 1 of 1 passed, on a GPU." in evidence

    ask(pr, "/port")
    assert (len(follow_up.heads), len(repository.runs)) == (1, 2)

    pr.push({"ptx.cu": None})
    ask(pr, "/port")
    assert repository.git.parents(follow_up.head_sha) == [pr.head_sha]
    assert "ptx" not in follow_up.body
    assert (len(repository.pull_requests), repository.runs[-1].inputs["sha"]) == (
        2,
        follow_up.head_sha,
    )

    pr.push({"README.md": "words"})
    github.before("git/create-commit", lambda: follow_up.push({"k.hip": CLEAN}))
    for _ in ("pushed meanwhile", "pushed before"):
        assert "holds someone's own work" in ask(pr, "/port")
        assert follow_up.read("k.hip") == CLEAN


@pytest.mark.parametrize(
    ("config", "command"), [("", "/port single-source"), ('port.style = "single-source"', "/port")]
)
def test_a_single_source_port_brings_its_header_and_its_build(github, config, command):
    makefile = "app: k.cu\n\tnvcc -arch=sm_80 k.cu\n"
    repository = github.create_repository({"waveport.toml": config, "Makefile": makefile})
    ask(repository.open_pull_request({"k.cu": CUDA}), command)
    follow_up = repository.pull_requests[2]
    assert '#include "hip_compat.h"' in follow_up.read("k.cu")
    assert "<hip/hip_runtime.h>" in follow_up.read("hip_compat.h")
    assert "ifeq ($(GPU),amd)" in follow_up.read("Makefile")
    assert "make -B GPU=amd" in follow_up.body


def test_a_mask_gets_a_suggestion_and_a_cache_hint_the_header(github):
    kernel = "__global__ void k(int* x) {{\n  x[threadIdx.x] = {};\n}}\n"
    shuffle = kernel.format("__shfl_down_sync(0xffffffff, x[threadIdx.x], 1)")
    pr = github.open_pull_request({"a.cu": shuffle, "b.cu": kernel.format("__ldcs(x + 64)")})
    pr.apply_suggestion(next(thread for thread in pr.threads if thread.path == "a.cu"))
    assert "#ifdef __HIPCC__\n  x[threadIdx.x] = __shfl_down(x[threadIdx.x], 1, 32);" in pr.read(
        "a.cu"
    )
    assert "Committed" in ask(pr, "/port fix")
    assert "#define __ldcs ported_load" in pr.read("hip_compat.h")
    assert all(thread.resolved for thread in pr.threads)


def test_a_port_whose_writes_went_unanswered_is_made_once(github):
    pr = github.open_pull_request({"k.cu": CUDA})
    github.fail("git/create-ref", after_write=True)
    github.fail("pulls/create", after_write=True)
    assert "has not been built or run" in ask(pr, "/port")
    assert [len(each.heads) for each in pr.repository.pull_requests.values()] == [1, 1]


def test_a_project_that_translates_at_build_time_keeps_its_cuda(github):
    cuda = NARROW_BALLOT.replace("hip/hip_runtime.h", "cuda_runtime.h")
    cuda = cuda.replace("__ballot(", "__ballot_sync(__activemask(), ")
    pr = github.open_pull_request({"k.cu": cuda}, {"waveport.toml": "port.translate = false"})
    ask(pr, "/port")
    follow_up = pr.repository.pull_requests[2]
    assert list(follow_up.files()) == ["k.cu"]
    assert "<cuda_runtime.h>" in follow_up.read("k.cu")


def test_a_fork_gets_a_patch_and_none_of_its_code_is_written(github, repository, tmp_path):
    pr = repository.open_pull_request({"k.cu": NARROW_BALLOT}, fork=True)
    ask(pr, "/port review")
    pr.push({"k.cu": AS_SAVED})
    for command, path in (("port", "k.hip"), ("port fix", "k.cu")):
        (folder := tmp_path / command).mkdir()
        checkout = patched(pr, ask(pr, f"/{command}"), folder)
        assert b"__popcll" in (checkout / path).read_bytes()
        assert f'source = "{path}"' in (checkout / "waveport.toml").read_text()
    assert not [call for call in github.writes if call.operation.startswith("git/")]


def test_where_github_refuses_there_is_a_patch(github, tmp_path_factory):
    pr = github.open_pull_request({"k.hip": NARROW_BALLOT})
    for command, refused, reason in (
        ("/port", "git/create-ref", "branch could not be written"),
        ("/port", "pulls/create", "is on the branch `waveport/port-1`"),
        ("/port fix", "git/update-ref", "branch could not be written"),
    ):
        github.fail(refused, status=403, message="Not for you")
        reply = ask(pr, command)
        assert reason in reply
        assert "contents: write" not in reply
        checkout = patched(pr, reply, tmp_path_factory.mktemp("patched"))
        assert "__popcll" in (checkout / "k.hip").read_text()


def test_with_nothing_to_do_or_too_much_nothing_is_written(github, monkeypatch):
    monkeypatch.setattr(porting, "MAX_PORTED_FILES", 1)
    pr = github.open_pull_request({"README.md": "words"})
    assert "no CUDA or HIP file" in ask(pr, "/port")
    pr.push({"k.hip": WIDE_BALLOT})
    assert "changes nothing" in ask(pr, "/port")
    pr.push({"ptx.cu": INLINE_PTX})
    assert "takes at most 1" in ask(pr, "/port")
    assert "The one finding has no safe fix" in ask(pr, "/port fix")
    pr.repository.commit({"waveport.toml": "exclud = []"})
    assert "exclud: unknown key" in ask(pr, "/port")
    assert len(branches(pr.repository)) == 2


def test_fix_commits_once_keeps_every_other_byte_and_settles_the_thread(github, repository):
    repository.commit({"old.cu": NARROW_BALLOT.replace("count_positive", "old")})
    pr = repository.open_pull_request({"k.cu": AS_SAVED})
    github.fail("git/update-ref", after_write=True)
    assert "Committed the safe fixes" in ask(pr, "/port fix")
    before, after = pr.heads
    assert list(repository.diff(before, after)) == ["k.cu"]
    fixed = repository.git.file(after, "k.cu")
    assert fixed.startswith(b"// Gr\xfc\xdfe\r\n")
    assert (fixed.count(b"\r\n"), b"__popcll" in fixed) == (AS_SAVED.count(b"\n"), True)
    assert (pr.threads[0].resolved, pr.checks[REVIEW].conclusion) == (True, "success")
    assert [(run.inputs["sha"], run.conclusion) for run in repository.runs] == [
        (before, "cancelled"),
        (after, None),
    ]


def test_fix_leaves_a_branch_that_has_moved(github):
    pr = github.open_pull_request({"k.cu": NARROW_BALLOT})
    for moment in ("pulls/get", "pulls/list-files", "git/update-ref"):
        github.before(moment, partial(pr.push, {"README.md": moment}))
        assert "has moved" in ask(pr, "/port fix")
    assert (len(pr.heads), pr.read("k.cu")) == (4, NARROW_BALLOT)


def test_fix_writes_to_a_branch_of_any_name(github):
    repository, branch = github.repository, "größe/#7+100%/applications/llm/tokenizer/installation"
    head = repository.commit({"k.cu": NARROW_BALLOT}, branch)
    pr = repository.add_pull_request(head, "Odd name", "main", branch=branch)
    assert "Committed" in ask(pr, "/port fix")
    assert "__popcll" in pr.read("k.cu")


def test_the_guarded_suggestion_also_mends_the_width_on_its_line(github):
    line = "  x[threadIdx.x] = __shfl_sync(0xffffffff, x[threadIdx.x], 0) + threadIdx.x % 32;\n"
    pr = github.open_pull_request({"k.cu": f"__global__ void k(int* x) {{\n{line}}}\n"})
    (thread,) = pr.threads
    pr.apply_suggestion(thread)
    assert "__shfl(x[threadIdx.x], 0, 32) + threadIdx.x % 32;\n#else\n" + line in pr.read("k.cu")
    assert [thread.resolved for thread in pr.threads] == [True]
