import gzip
import json
from dataclasses import replace
from itertools import repeat

import httpx
import pytest
from pydantic import BaseModel
from pytest_httpx import IteratorStream

from waveport.llm import Model, ModelSettingError, NoAnswerError

MODEL = Model("small", "http://127.0.0.1:9/v1", "secret", timeout=5)


class Count(BaseModel):
    lanes: int


def completion(content, finish_reason="stop", **message):
    message = {"role": "assistant", "content": content, **message}
    return {"choices": [{"index": 0, "finish_reason": finish_reason, "message": message}]}


@pytest.mark.slow
def test_a_question_asks_for_its_shape_under_a_time_limit(httpx_mock):
    httpx_mock.add_response(
        url=f"{MODEL.base_url}/chat/completions", json=completion('{"lanes":64}')
    )
    assert MODEL.ask("Count.", "a wave", Count) == Count(lanes=64)
    request = httpx_mock.get_request()
    assert json.loads(request.content)["response_format"]["json_schema"]["name"] == "Count"
    assert request.extensions["timeout"]["read"] == 5


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ({"status_code": 429}, "answered 429"),
        ({"status_code": 500, "text": "@everyone"}, "answered 500$"),
        ({"json": completion('{"lan', "length")}, "cut off"),
        ({"json": completion(None, "content_filter")}, "refused"),
        ({"json": completion(None, refusal="No.")}, "refused"),
        ({"json": completion("Sure! 64.")}, "malformed"),
        ({"json": completion('{"lanes": "many"}')}, "malformed"),
        ({"json": completion("")}, "malformed"),
        ({"json": {"choices": []}}, "malformed"),
        ({"json": {"error": "busy"}}, "malformed"),
        ({"json": []}, "malformed"),
        ({"content": b"[" * 200_000, "headers": {"content-type": "application/json"}}, "malformed"),
        ({"json": completion("[" * 200_000)}, "malformed"),
        ({"json": {"choices": [{"message": "text"}]}}, "malformed"),
        ({"content": gzip.compress(b" " * 10**6), "headers": {"content-encoding": "gzip"}}, "malf"),
        ({"html": "<h1>Sign in</h1>"}, "malformed"),
    ],
)
def test_each_failure_is_named_and_not_retried(httpx_mock, response, reason):
    httpx_mock.add_response(**response)
    with pytest.raises(NoAnswerError, match=reason):
        MODEL.ask("Count.", "a wave", Count)
    assert len(httpx_mock.get_requests()) == 1


@pytest.mark.parametrize(
    ("error", "reason"),
    [(httpx.ReadTimeout("slow"), "in time"), (httpx.ConnectError("down"), "not be reached")],
)
def test_a_slow_or_absent_server_is_named(httpx_mock, error, reason):
    httpx_mock.add_exception(error)
    with pytest.raises(NoAnswerError, match=reason):
        MODEL.ask("Count.", "a wave", Count)


@pytest.mark.parametrize(("timeout", "reason"), [(0, "in time"), (60, "too long")])
def test_an_answer_that_never_ends_is_cut(httpx_mock, timeout, reason):
    httpx_mock.add_response(stream=IteratorStream(repeat(b" " * 10_000, 10_000)))
    with pytest.raises(NoAnswerError, match=reason):
        replace(MODEL, timeout=timeout).ask("Count.", "a wave", Count)


def limits_sent(httpx_mock):
    sent = (json.loads(request.content) for request in httpx_mock.get_requests())
    return [{k: v for k, v in body.items() if "tokens" in k or "effort" in k} for body in sent]


@pytest.mark.parametrize(
    ("settings", "limits"),
    [
        ({}, {"max_completion_tokens": 25_000}),
        (
            {"WAVEPORT_LLM_MAX_TOKENS": "9000", "WAVEPORT_LLM_REASONING_EFFORT": "Low"},
            {"max_completion_tokens": 9000, "reasoning_effort": "low"},
        ),
        ({"OPENAI_BASE_URL": MODEL.base_url}, {"max_completion_tokens": 2000, "max_tokens": 2000}),
        (
            {"OPENAI_BASE_URL": MODEL.base_url, "WAVEPORT_LLM_REASONING_EFFORT": "high"},
            {"max_completion_tokens": 25_000, "max_tokens": 25_000, "reasoning_effort": "high"},
        ),
    ],
)
def test_each_kind_of_server_gets_the_limit_that_it_reads(httpx_mock, settings, limits):
    httpx_mock.add_response(json=completion('{"lanes":64}'))
    Model.from_environment({"WAVEPORT_LLM_MODEL": "m"} | settings).ask("Count.", "a wave", Count)
    assert limits_sent(httpx_mock) == [limits]


def test_limits_that_a_server_calls_invalid_give_way_to_plainer_ones(httpx_mock):
    for _ in range(2):
        httpx_mock.add_response(400, json={"error": {"message": "Unsupported"}})
    httpx_mock.add_response(json=completion('{"lanes":64}'))
    assert replace(MODEL, reasoning_effort="low").ask("Count.", "a wave", Count).lanes == 64
    sent = [
        (each.get("max_tokens"), each["max_completion_tokens"]) for each in limits_sent(httpx_mock)
    ]
    assert sent == [(25_000, 25_000), (None, 25_000), (None, 2000)]


@pytest.mark.parametrize("name", ["WAVEPORT_LLM_MAX_TOKENS", "WAVEPORT_LLM_TIMEOUT"])
@pytest.mark.parametrize("value", ["many", "0", "-5"])
def test_a_wrong_number_is_named(name, value):
    with pytest.raises(ModelSettingError, match=name):
        Model.from_environment({"WAVEPORT_LLM_MODEL": "m", name: value})


def test_a_key_alone_sends_no_code_anywhere():
    assert Model.from_environment({"OPENAI_API_KEY": "secret"}) is None


def test_the_environment_names_the_model_and_the_key_is_never_printed():
    model = Model.from_environment(
        {"WAVEPORT_LLM_MODEL": "m", "OPENAI_BASE_URL": MODEL.base_url, "OPENAI_API_KEY": "secret"}
    )
    assert model == Model("m", MODEL.base_url, "secret")
    assert "secret" not in repr(model)
