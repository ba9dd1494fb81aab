import json
from dataclasses import replace
from itertools import repeat

import httpx
import pytest
from pydantic import BaseModel
from pytest_httpx import IteratorStream

from waveport.llm import Model, NoAnswerError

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


def test_a_key_alone_sends_no_code_anywhere():
    assert Model.from_environment({"OPENAI_API_KEY": "secret"}) is None


def test_the_environment_names_the_model_and_the_key_is_never_printed():
    model = Model.from_environment(
        {"WAVEPORT_LLM_MODEL": "m", "OPENAI_BASE_URL": MODEL.base_url, "OPENAI_API_KEY": "secret"}
    )
    assert model == Model("m", MODEL.base_url, "secret")
    assert "secret" not in repr(model)
