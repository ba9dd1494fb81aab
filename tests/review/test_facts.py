from tests.review.changes import SHUFFLE, kernel, reviewed
from waveport.review.facts import Mention
from waveport.review.loosened import Loosened

HOST = """\
#include <cublas_v2.h>
/* cudaFree(x) is
   only a comment */
void spread(float* x, ncclComm_t comm) {
  cudaMemset(x, 0, 4);
#ifndef __HIP_PLATFORM_AMD__
  cudaProfilerStart();
#endif
  ncclAllGather(x, x, 1, ncclFloat, comm, 0);
}
"""
IGNORE = "waveport: ignore[sync-mask-32bit]"


def test_only_touched_kernels_and_written_lines_count():
    untouched = kernel("untouched", "atomicAdd(x, v);")
    base = untouched + kernel("edited", "v = 1;") + kernel("shortened", "v = 2;")
    facts = reviewed(base, untouched + kernel("edited", SHUFFLE) + kernel("shortened")).facts
    assert (facts.kernels, facts.apis) == (("edited", "shortened"), ("__shfl_xor_sync",))
    assert (facts.files, facts.lines_added, facts.lines_removed) == (1, 1, 2)


def test_apis_libraries_and_sharding_come_from_code_that_amd_compiles():
    facts = reviewed({}, HOST).facts
    assert facts.apis == ("cudaMemset", "ncclAllGather")
    assert {library.counterpart for library in facts.libraries} == {"hipBLAS", "RCCL"}
    assert facts.sharding == (Mention("k.cu", 9, "ncclAllGather"),)


def test_complexity_runs_from_1_to_10():
    intricate = SHUFFLE, "__syncthreads();", "atomicAdd(x, v);", 'asm("");', *["v++;"] * 80
    large = "".join(kernel(f"k{n}", *intricate) for n in range(6))
    assert [reviewed({}, code).facts.complexity for code in (kernel("k"), large)] == [1, 10]


def test_difficulty_gives_its_reason():
    ptx = kernel("k", 'asm("ex2.approx.f32 %0, %0; bar.sync 1, 64;" : "+f"(v));')
    facts = reviewed({}, ptx).facts
    assert (facts.difficulty, facts.difficulty_reason) == ("high", "inline PTX has to be rewritten")
    assert reviewed({}, kernel("k")).facts.difficulty == "none"


def test_an_all_reduce_is_no_sharding_and_cuda_calls_are_some_work():
    facts = reviewed(
        {}, "void sum(float* x) { cudaIpcOpenMemHandle(x); ncclAllReduce(x); }\n"
    ).facts
    assert (facts.sharding, facts.difficulty) == ((), "low")


def test_a_new_ignore_comment_is_listed_and_a_moved_one_is_not():
    silenced = kernel("k", f"{SHUFFLE} // {IGNORE}")
    review = reviewed({}, silenced)
    assert (review.problems, review.needs_summary) == ((), True)
    assert review.facts.new_ignores == (Mention("k.cu", 3, IGNORE),)
    assert not reviewed({"a.cu": silenced}, {"b.cu": silenced}).needs_summary


def test_deleting_the_configuration_removes_its_checks():
    review = reviewed({"waveport.toml": "[[command]]\nname = 'unit'\nrun = ['x']\n"}, {})
    assert (review.facts.loosened, review.needs_summary) == ((Loosened("unit", "removed"),), True)


def test_a_first_configuration_can_switch_the_build_off():
    review = reviewed({}, {"waveport.toml": "build.enabled = false\n"})
    assert review.facts.loosened == (Loosened("build", "switched off"),)


def test_a_plain_header_counts_only_if_gpu_code_includes_it():
    base = {"k.cu": '#include "size.h"\n' + kernel("k"), "size.h": "#define N 1\n", "host.h": "\n"}
    edited = reviewed(base, base | {"size.h": "#define N 2\n", "host.h": "int x;\n"}).facts
    assert (edited.files, edited.lines_added, edited.lines_removed) == (1, 1, 1)
    deleted = reviewed(base, {"k.cu": base["k.cu"]}).facts
    assert (deleted.files, deleted.lines_added, deleted.lines_removed) == (1, 0, 1)


def test_a_skipped_file_is_not_called_easy_to_port():
    assert reviewed({}, b"\0\1").facts.difficulty == "unknown"
