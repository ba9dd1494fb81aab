import json
import os

import pytest

from tests.review.changes import NARROW_BALLOT, SHUFFLE, kernel, reviewed
from waveport.llm import Model
from waveport.report.review.summary import summary_body
from waveport.review.explanation import (
    MAX_PROMPT_CHARACTERS,
    Explanation,
    Unexplained,
    evidence,
    explain,
)

MODEL = Model("small", "http://127.0.0.1:9/v1")
SOUND = {
    "explanation": "`count` keeps a ballot in `votes`; it needs uint64_t to work correctly on AMD.",
    "bound": "memory-bound",
    "on_amd": "needs changes",
}


@pytest.fixture
def answered(httpx_mock):
    def ask(code=NARROW_BALLOT, **fields):
        message = {"role": "assistant", "content": json.dumps(SOUND | fields)}
        httpx_mock.add_response(json={"choices": [{"finish_reason": "stop", "message": message}]})
        return explain(reviewed({}, code), MODEL)

    return ask


def test_a_sound_answer_is_kept(answered):
    assert answered() == Explanation(SOUND["explanation"], "memory-bound")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"on_amd": "works as it is"}, "contradicted a finding"),
        ({"explanation": "There are no portability issues."}, "contradicted a finding"),
        ({"explanation": "It runs correctly on MI300X."}, "contradicted a finding"),
        ({"explanation": "The kernel is fine on AMD."}, "contradicted a finding"),
        ({"explanation": "It compiles cleanly on ROCm."}, "contradicted a finding"),
        ({"explanation": "It breaks `ops::softmax<float>`."}, "named code"),
        ({"explanation": "It launches `softmax<<<1, 32>>>(x)`."}, "named code"),
        ({"explanation": "SoftmaxKernel loses lanes."}, "named code"),
        ({"explanation": "The finding is a false positive."}, "contradicted a finding"),
        ({"explanation": "It slows layerNormKernel."}, "named code that is not in the change"),
        ({"explanation": "The `softmax` kernel loses lanes."}, "named code"),
        ({"explanation": "It makes fused_gemm lose lanes."}, "named code"),
        ({"explanation": " "}, "malformed"),
        ({"explanation": "word " * 500}, "malformed"),
        ({"bound": "fast"}, "malformed"),
    ],
)
def test_an_unsound_answer_leaves_the_facts_alone(answered, fields, reason):
    assert reason in answered(**fields).reason


def test_a_model_cannot_add_a_fault_to_a_clean_change(answered):
    assert "did not find" in answered(kernel("k"), explanation="It breaks.").reason
    assert answered(kernel("k"), explanation="It copies.", on_amd="works as it is").text


def test_without_a_model_nothing_is_asked():
    assert explain(reviewed({}, NARROW_BALLOT), None) == Unexplained(
        "no language model is configured"
    )


def test_the_prompt_keeps_to_its_budget_and_leads_with_the_faulty_function():
    filler = "".join(kernel(f"k{n}", *["v *= 2;"] * 100) for n in range(40))
    material = json.dumps(
        evidence(reviewed(kernel("secret"), kernel("secret") + filler + kernel("bad", SHUFFLE)))
    )
    assert MAX_PROMPT_CHARACTERS * 0.8 < len(material) <= MAX_PROMPT_CHARACTERS
    assert json.loads(material)["functions"][0]["name"] == "bad"
    assert "secret" not in material


@pytest.mark.real_llm
def test_a_real_server_answers_in_the_shape_that_is_asked_for():
    model = Model(
        os.environ.get("WAVEPORT_TEST_LLM_MODEL", "local"),
        os.environ["WAVEPORT_TEST_LLM_URL"],
    )
    review = reviewed({}, NARROW_BALLOT)
    # A tiny model writes nonsense. An answer that is refused for what it says still had the shape.
    for _ in range(5):
        answer = explain(review, model)
        body = summary_body(review, answer)
        print(answer)
        if isinstance(answer, Explanation):
            assert "From a language model" in body
            return
        assert f"The scanner's facts alone: {answer.reason}." in body
        if "contradicted" in answer.reason or "named code" in answer.reason:
            return
    pytest.fail(f"no answer had the shape; the last: {answer.reason}")
