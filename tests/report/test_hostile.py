"""Every kind of posted text, with hostile text wherever a stranger chooses it."""

import inspect
from dataclasses import replace
from io import StringIO
from random import Random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from rich.console import Console

from tests.action.in_process import Action
from tests.fake_github.fixtures import github  # noqa: F401
from tests.handlers import material
from tests.handlers.commands.talk import ask
from tests.handlers.material import MI300X, REVIEW, RUNNER, with_runner
from tests.report.hostile import (
    EVERYTHING,
    OUR_LINKS,
    PIECES,
    Rendered,
    assert_same_shape,
    filled,
    hostile,
    workflow_commands,
)
from tests.review.changes import NARROW_BALLOT, reviewed
from waveport.findings import Finding, Skipped
from waveport.report import checks, replies
from waveport.report.formats.annotations import annotations, log_line
from waveport.report.formats.terminal import print_finding, print_skipped
from waveport.report.port import replies as port_replies
from waveport.report.review.comment import comment_body
from waveport.report.review.summary import review_check, summary_body
from waveport.report.run.markdown import run_markdown
from waveport.report.run.terminal import print_run
from waveport.results import RunResult
from waveport.review.comments import PlannedComment, plan_comments
from waveport.review.explanation import Explanation
from waveport.review.facts import Mention
from waveport.review.loosened import Loosened
from waveport.review.suggestion import Suggestion
from waveport.rules.catalogue import RULES

seeds = st.integers(0, 2**16)
KERNEL_MARKERS = ["waveport:kernels:1", "waveport:kernels:end"]
REVIEWED = reviewed({}, NARROW_BALLOT)

# Any other parameter of these modules' functions is given hostile text.
OURS = dict.fromkeys(("key", "kind", "reply", "where", "why", "why_not_run"), "Our own words")
OURS |= dict.fromkeys(("sha", "head"), "f" * 40) | {
    "url": f"{OUR_LINKS}run",
    "commands": [("/port", "Ports", True)],
    "rule": RULES["lane-mask-truncated"],
    "state": checks.closed(),
}
WORDINGS = [
    function
    for module in (checks, replies, port_replies)
    for name, function in inspect.getmembers(module, inspect.isfunction)
    if function.__module__ == module.__name__ and not name.startswith("_")
    if inspect.signature(function).parameters.keys() - OURS.keys()
]


def printed(print_to):
    console = Console(file=StringIO(), markup=False, emoji=False, soft_wrap=True)
    print_to(console)
    assert "\x1b" not in console.file.getvalue()
    return console.file.getvalue()


def finding_of(text, seed):
    return replace(
        filled(Finding, text, Random(seed)), rule="inline-ptx", title=f"Bad {text}", fix=()
    )


@settings(max_examples=40)
@given(hostile, seeds)
@example(EVERYTHING, 1)
def test_every_reply_and_every_state_of_a_check(untrusted, seed):
    for word in WORDINGS:

        def body(text, word=word):
            random = Random(seed)
            said = word(
                **{
                    name: OURS.get(name) or filled(parameter.annotation, text, random)
                    for name, parameter in inspect.signature(word).parameters.items()
                }
            )
            return getattr(said, "summary", said)

        assert_same_shape(body, untrusted)


@settings(max_examples=100)
@given(hostile, seeds)
@example(EVERYTHING, 1)
def test_a_line_comment(untrusted, seed):
    def body(text):
        finding = finding_of(text, seed)
        new = replace(REVIEWED.findings[0], finding=finding, anchor=(*finding.causes, None)[0])
        patch = (Suggestion(text, 1, (text.encode(),), (text.encode(),)),)
        return comment_body(PlannedComment(new, text, 1, patch=patch if len(text) < 1000 else ()))

    assert_same_shape(body, untrusted)


@settings(max_examples=100)
@given(hostile, seeds, st.booleans())
@example(EVERYTHING, 1, True)
def test_the_summary_and_the_review_check(untrusted, seed, is_check):
    def body(text):
        finding = replace(finding_of(text, seed), severity=REVIEWED.findings[0].finding.severity)
        mentions = (Mention(text, 1, text),)
        facts = replace(REVIEWED.facts, apis=(text,), sharding=mentions, new_ignores=mentions)
        review = replace(
            REVIEWED,
            findings=(replace(REVIEWED.findings[0], finding=finding, anchor=None),) * 8,
            facts=replace(facts, loosened=(Loosened(text, "removed"),)),
            skipped=(Skipped(text, text),),
        )
        if is_check:
            return review_check(review, blob_url=f"{OUR_LINKS}blob").summary
        return summary_body(review, Explanation(text, "unknown"), blob_url=f"{OUR_LINKS}blob")

    assert_same_shape(body, untrusted)


@given(hostile, seeds)
@example(EVERYTHING, 1)
def test_a_runs_result_in_its_check_its_reply_and_its_log(untrusted, seed):
    def body(text):
        summary = run_markdown(filled(RunResult, text, Random(seed)), "hip", OURS["url"])
        state = checks.CheckState("failure", text, summary)
        return replies.run_ended(OURS["sha"], state, with_tables=True)

    assert_same_shape(body, untrusted)
    result = filled(RunResult, untrusted, Random(seed))
    assert workflow_commands(printed(lambda console: print_run(result, console))) == []


@given(hostile, seeds)
@example(EVERYTHING, 1)
@example("x " * 40 + "::error::x " * 20, 1)
def test_annotations_and_a_scans_log_issue_only_our_commands(untrusted, seed):
    finding, skipped = finding_of(untrusted, seed), [Skipped(untrusted, untrusted)]
    for line in (*annotations([finding], skipped), log_line("notice", untrusted)):
        assert len(workflow_commands(line)) == len(line.splitlines()) == 1
    log = printed(lambda console: print_finding(console, finding, b""))
    assert workflow_commands(log + printed(lambda console: print_skipped(console, skipped))) == []


@pytest.mark.parametrize(("ticks", "fences"), [(3, ["suggestion"]), (256, ["diff"])])
def test_code_that_a_suggestion_repeats_cannot_leave_it(ticks, fences):
    remark = f"/*\n{'`' * ticks}\n![x](https://e.example/i) @octocat */"
    source = material.NARROW_BALLOT.replace("(keep);", f"(keep); {remark}")
    (comment,) = plan_comments(reviewed({}, source)).comments
    assert Rendered(comment_body(comment)).fences == fences


def test_a_hostile_pull_request_from_its_review_to_its_result(github, capsys):  # noqa: F811
    action = Action(github)
    name = "".join(piece for piece in PIECES if len(piece) < 14 and "/" not in piece)[-120:]
    path = f"@octocat ![x](e) `|` \n::error::x ##[error]/{name}.cu"
    github.fail("pulls/create-review", 422, message=EVERYTHING)
    pr = with_runner(github, RUNNER).open_pull_request({path: NARROW_BALLOT, f"{path}h": b"\0"})
    pr.push({f"{path}.cu": NARROW_BALLOT.replace("count", "again")})
    run = github.runs[-1]
    result = filled(RunResult, EVERYTHING, Random(3)).model_copy(update=run.inputs)
    run.finish("failure", {"waveport-result": {"result.json": result.to_json()}})
    for command in ("/port", "/port @octocat`<img src=x>", "/port test ![x](e)"):
        ask(pr, command)
    ask(pr, "/port ignore @octocat <img src=x> #666", thread=pr.threads[0])

    comments = [*pr.comments, *(each for thread in pr.threads for each in thread.comments)]
    for comment in (each for each in comments if each.author.endswith("[bot]")):
        first, *others = Rendered(comment.body).markers
        assert others == ([*KERNEL_MARKERS, "waveport:memory:1"] if "summary" in first else [])
    summaries = [pr.checks[REVIEW].summary, pr.checks[MI300X].summary]
    assert "octocat" in summaries[0] and "octocat" in summaries[1]
    for body in (*summaries, *(step.summary for step in action.steps)):
        assert set(Rendered(body).markers) <= {"waveport:summary", *KERNEL_MARKERS}
    log = capsys.readouterr().out
    ours = [line for line in log.split("\n") if line.startswith("::") and " file=" in line]
    assert len(workflow_commands(log)) == len(ours) > 0
