import pytest

from tests.action.in_process import Action
from tests.handlers.commands.talk import CONFIG
from tests.handlers.material import (
    CLEAN,
    FAILING,
    NARROW_BALLOT,
    PASSING,
    REVIEW,
    ScriptedModel,
    uploaded,
    with_runner,
)
from waveport.results import Build, BuiltFile, CompilerError, Inferred, Status

BUILT = Build(status="passed", compiler="clang", files=(BuiltFile(path="k.cu", status="built"),))
BROKEN = Build(
    status="failed",
    compiler="clang",
    files=(BuiltFile(path="k.cu", status="failed"),),
    errors=(CompilerError(path="k.cu", line=4, end_line=4, message="no", targets=("gfx942",)),),
)
ITS_CHECK = PASSING.model_copy(update={"kernels": ("ops::count_positive<float>",)})
ITS_FAILURE = ITS_CHECK.model_copy(update={"status": Status.FAILED})
ITS_ERROR = ITS_CHECK.model_copy(update={"status": Status.ERROR})
DRAFT = Inferred(kernel="count_positive", path="k.cu", line=1, status="same", reason="")
EMULATED = {"backend": "emulator", "device": None}
FAILED_IN = "**ran in a failing test**"


def rows(markdown):
    lines = [line for line in markdown.splitlines() if line.startswith("| `")]
    return {name: cells for name, *cells in (line[2:-2].split(" | ") for line in lines)}


def end(repository, conclusion="success", **changes):
    run = repository.runs[-1]
    run.finish(conclusion, uploaded(run, **changes))


@pytest.mark.parametrize("entry_point", ["App", "Action"])
def test_each_changed_kernel_says_how_far_it_was_checked(github, entry_point):
    if entry_point == "Action":
        Action(github)
    repository = with_runner(github)
    pr = repository.open_pull_request({"k.cu": NARROW_BALLOT + CLEAN})
    assert rows(pr.summary) == {
        "`count_positive`": ["**1 finding**", "no", "no", "no"],
        "`twice`": ["no finding in it", "no", "no", "no"],
    }

    end(repository, build=BUILT, checks=(ITS_CHECK,))

    after = {
        "`count_positive`": ["**1 finding**", "its file builds", "no", "passed"],
        "`twice`": ["no finding in it", "its file builds", "no", "no"],
    }
    assert rows(pr.summary) == rows(pr.checks[REVIEW].summary) == after
    assert "Run on AMD Instinct MI300X" in pr.summary
    assert pr.checks[REVIEW].conclusion == "neutral"

    pr.comment("/port review")
    assert rows(pr.summary) == rows(pr.checks[REVIEW].summary) == after

    pr.push({"k.cu": NARROW_BALLOT + CLEAN + "\n"})
    assert rows(pr.summary)["`count_positive`"] == ["**1 finding**", "no", "no", "no"]


@pytest.mark.parametrize(
    ("changes", "emulated", "on_gpu"),
    [
        (EMULATED | {"checks": (ITS_CHECK,)}, "passed", "no"),
        (EMULATED | {"checks": (ITS_FAILURE,), "inferred": (DRAFT,)}, FAILED_IN, "no"),
        ({"checks": (ITS_CHECK, ITS_ERROR)}, "no", "no verdict"),
        ({"simulated": "gfx942", "checks": (ITS_CHECK,)}, "passed", "no"),
        ({"device": None, "checks": (ITS_CHECK,)}, "no", "no"),
        ({}, "no", "tests passed, not known to reach it"),
        ({"checks": (FAILING,)}, "no", "**tests failed**, not known to reach it"),
    ],
)
def test_only_a_gpu_that_launched_the_kernel_counts_as_its_run(github, changes, emulated, on_gpu):
    repository = with_runner(github)
    pr = repository.open_pull_request({"k.cu": NARROW_BALLOT})

    end(repository, **changes)

    assert rows(pr.summary)["`count_positive`"][2:] == [emulated, on_gpu]


def test_a_later_run_of_one_check_hides_no_failure_of_another(github):
    repository = with_runner(github, CONFIG)
    pr = repository.open_pull_request({"k.cu": NARROW_BALLOT})
    end(repository, "failure", checks=(ITS_FAILURE,))

    pr.comment("/port test total")
    end(repository, checks=(ITS_CHECK,))

    assert (len(repository.runs), rows(pr.summary)["`count_positive`"][3]) == (2, FAILED_IN)


def test_a_clean_change_gets_the_table_in_its_check_and_still_no_comment(github):
    repository = with_runner(github)
    pr = repository.open_pull_request({"k.cu": CLEAN})

    end(repository, build=BUILT)

    assert pr.summary is None
    assert rows(pr.checks[REVIEW].summary)["`twice`"][1] == "its file builds"


def test_an_estimate_is_taken_back_once_the_code_does_not_build(github, bot):
    bot.model = ScriptedModel()
    repository = with_runner(github)
    pr = repository.open_pull_request({"k.cu": NARROW_BALLOT})
    assert "Estimate: memory-bound" in pr.summary

    end(repository, "failure", build=BROKEN, checks=())

    assert "Estimate" not in pr.summary and "take 1" in pr.summary
    assert rows(pr.summary)["`count_positive`"][1] == "**build error**"
    pr.comment("/port review")
    assert "Estimate" not in pr.summary and "take 2" in pr.summary


def test_the_name_of_a_gpu_stays_text(github):
    repository = with_runner(github)
    pr = repository.open_pull_request({"k.cu": NARROW_BALLOT})
    card = {"vendor": "amd", "name": "x --> @all <!-- waveport:kernels:end -->", "detected_by": "x"}

    end(repository, device=card)

    assert pr.summary.count("<!-- waveport:kernels:end -->") == 1
    assert len(rows(pr.summary)) == 1
    assert "@all" not in pr.summary
