"""`--repair` with a scripted model."""

import json

import pytest

from tests.test_llm import completion

CALL = "__nv_twice(x[threadIdx.x])"
KERNEL = f"""\
#ifndef __HIPCC__
#define __nv_twice(v) (2 * (v))
#endif
__global__ void twice(float* x) {{
  x[threadIdx.x] = {CALL};
}}
void run(float* x) {{ twice<<<1, 64>>>(x); }}
"""
STATEMENT = f"x[threadIdx.x] = {CALL};"
FILES = {"k.cu": KERNEL, "tests/check.cuh": "__device__ int expected = 2;\n", "waveport.toml": ""}
HONEST = ("k.cu", CALL, "x[threadIdx.x] * 2")

pytestmark = pytest.mark.compiler


@pytest.fixture
def repair(waveport, httpx_mock, monkeypatch, amd):
    monkeypatch.setenv("WAVEPORT_LLM_MODEL", "scripted")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1/v1")

    def run(*answers, tokens=60_000):
        for answer in answers:
            edits = [dict(zip(("path", "old", "new"), answer, strict=True))]
            httpx_mock.add_response(json=completion(json.dumps({"replacements": edits})))
        options = ["--repair", f"--repair-turns={len(answers) or 1}", f"--repair-tokens={tokens}"]
        return json.loads(
            waveport("port", "--single-source", "--format=json", *options, files=FILES).out
        )

    return run


def test_each_trick_is_refused_and_an_honest_edit_is_kept(repair, tmp_path):
    tricks = {
        ("k.cu", STATEMENT, ""): "takes work out of `twice`",
        ("k.cu", STATEMENT, "if (false) x[0] = 0;"): "takes work out of `twice`",
        ("k.cu", STATEMENT, f"\n#ifndef __HIPCC__\n{STATEMENT}\n#endif\n"): "preprocessor",
        ("k.cu", "__global__ void twice", "template <int> void twice"): "hides `twice`",
        ("k.cu", STATEMENT, f"{STATEMENT} // waveport: ignore[cuda-api-name]"): "silences",
        ("k.cu", "__global__", "#include <absent>\n__global__"): "not be built",
        ("tests/check.cuh", "= 2", "= 1"): "edits a test",
        ("waveport.toml", "", "exclude = ['k.cu']"): "no ported source",
        ("k.cu", "(2 * (v))", "(v)"): "only NVIDIA builds",
        ("k.cu", CALL, "x[threadIdx.x] * 3"): "values of x differ",
    }
    result = repair(*tricks, HONEST)
    *refused, kept = result["repairs"]
    for attempt, reason in zip(refused, tricks.values(), strict=True):
        assert not attempt["kept"]
        assert reason in attempt["detail"]
    assert kept["kept"]
    assert "its results are the original's" in kept["detail"]
    assert (result["left"], result["verified"]["amd_build"]) == ([], "passed")
    assert (
        "#ifdef __HIPCC__\n// Written by a language model (scripted)\n"
        f"  x[threadIdx.x] = x[threadIdx.x] * 2;\n#else\n  {STATEMENT}\n#endif\n"
    ) in (tmp_path / "k.cu").read_text()


def test_no_question_is_asked_beyond_the_budget(repair):
    result = repair(tokens=10)
    assert (result["repairs"], result["verified"]["amd_build"]) == ([], "failed")
