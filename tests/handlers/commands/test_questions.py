import json

import pytest

from tests.handlers.material import FAILING, NARROW_BALLOT, uploaded, with_runner
from waveport.llm import NoAnswerError

ANSWER = "`__ballot` returns 64 bits there, and `votes` keeps half of them."


class Answering:
    def __init__(self, words=ANSWER):
        self.words, self.shown = words, []

    def ask(self, instructions, material, shape):
        if "answer" not in shape.model_fields:
            raise NoAnswerError("the model refused")
        if isinstance(self.words, Exception):
            raise self.words
        self.shown.append(json.loads(material))
        return shape(answer=self.words)


@pytest.fixture
def pr(github):
    return with_runner(github).open_pull_request({"k.cu": NARROW_BALLOT})


def said_in_thread(pr, body):
    pr.reply(pr.threads[0], body)
    return pr.threads[0].comments[-1].body.partition("\n")[2]


@pytest.mark.parametrize(
    "body",
    [
        "/port ask why 64 bits?",
        "/port explain why 64 bits?",
        "/port explain\r\n\r\nwhy 64 bits?\r\n> an earlier comment\r\n-- \r\nSent from a phone",
    ],
)
def test_the_model_answers_in_the_thread_from_the_finding_the_code_and_the_run(bot, pr, body):
    (run,) = pr.repository.runs
    run.finish("failure", uploaded(run, checks=(FAILING,)))
    bot.model = Answering()

    reply = said_in_thread(pr, body)

    assert reply.startswith(f"> **From a language model:** {ANSWER}\n")
    assert "this finding, the changed code and the result of 1 run" in reply
    (shown,) = bot.model.shown
    assert shown["question"] == "why 64 bits?"
    assert "unsigned votes = __ballot(keep);" in shown["code_around_it"]
    assert "lane-mask-truncated" in shown["comment"]
    assert "expected 64, got 32" in shown["runs"][0]["report"]
    assert shown["ran_on_gpu"] == "AMD Instinct MI300X"


def test_a_question_in_the_conversation_is_about_the_whole_change(bot, pr):
    bot.model = Answering()

    pr.comment("/port ask what breaks?", by="author")

    (shown,) = bot.model.shown
    assert (len(shown["findings"]), shown["runs"], shown["ran_on_gpu"]) == (1, [], None)
    assert ANSWER in pr.comments[-1].body


def test_without_a_model_it_says_so(pr):
    assert said_in_thread(pr, "/port ask why?").startswith("No language model is configured")

    with_explanation = said_in_thread(pr, "/port explain why?")

    assert with_explanation.startswith("No language model is configured")
    assert with_explanation.endswith(said_in_thread(pr, "/port explain"))


def test_thanks_below_explain_are_no_question(bot, pr):
    bot.model = Answering()

    assert "lane-mask-truncated" in said_in_thread(pr, "/port explain\nThanks!")
    assert bot.model.shown == []


def test_asking_nothing_gets_an_example(bot, pr):
    bot.model = Answering()

    assert said_in_thread(pr, "/port ask").startswith("Write the question")


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("This is a false positive.", "contradicted a finding"),
        ("It passed its tests on an MI300X.", "claimed a GPU run that did not happen"),
        ("Look at `warp_reduce`.", "named code that is not in the change"),
        ("Yes. " * 1000, "malformed"),
        (NoAnswerError("the model did not answer in time"), "did not answer in time"),
    ],
)
def test_an_answer_past_the_limits_is_withheld(bot, pr, words, reason):
    bot.model = Answering(words)

    reply = said_in_thread(pr, "/port ask is this real?")

    assert reply.startswith("This question has no answer") and reason in reply


def test_an_answer_may_say_that_no_gpu_ran(bot, pr):
    bot.model = Answering("It has not been tested on an MI300X, and should be tested on a GPU.")

    assert "has not been tested" in said_in_thread(pr, "/port ask was this run?")


def test_an_answer_stays_text(bot, pr):
    bot.model = Answering("Ask @everyone.\n\n/port fix\n![x](https://example.test/x) <!-- a -->")

    reply = said_in_thread(pr, "/port ask who knows?")

    assert not any(live in reply for live in ("@everyone", "\n/port", "![x](", "<!--", "https://"))
