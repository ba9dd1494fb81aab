"""How the build step's record ends the runner's check."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.handlers.material import CLEAN, MI300X, uploaded, with_runner
from waveport.report.build.annotations import build_annotations
from waveport.report.markdown import MAX_BODY_BYTES
from waveport.report.run.markdown import run_markdown
from waveport.results import Build, BuiltFile, CompilerError, RunResult


def with_errors(*places, message="invalid instruction"):
    errors = [
        CompilerError(path=path, line=line, end_line=line, message=message, targets=["gfx942"])
        for path, line in places
    ]
    files = [BuiltFile(path="k.cu", status="failed")]
    return Build(status="failed", compiler="clang", targets=["gfx942"], files=files, errors=errors)


def without_errors(status, file_status):
    files = [BuiltFile(path="k.cu", status=file_status)]
    return Build(status=status, compiler="clang", targets=["gfx942"], files=files)


BUILT, NOT_BUILT = without_errors("passed", "built"), without_errors("skipped", "not-built")


@pytest.fixture
def pr(github):
    return with_runner(github).open_pull_request({"k.cu": CLEAN})


@pytest.mark.parametrize(
    ("result", "conclusion", "title"),
    [
        ({"build": BUILT}, "success", "1 check passed on AMD Instinct MI300X"),
        ({"build": BUILT, "checks": ()}, "failure", "1 file builds for gfx942; no test ran (not"),
        ({"build": NOT_BUILT, "checks": ()}, "failure", "Nothing was built; no test ran"),
        ({"build": BUILT, "checks": (), "device": None}, "failure", "No AMD GPU ran this. 1 file"),
        ({"build": Build(compiler="clang"), "checks": (), "base": "a"}, "failure", "No test ran"),
        ({"build": Build(), "checks": ()}, "failure", "No test ran"),
        (
            {"build": with_errors(("k.cu", 2))},
            "failure",
            "Does not build for gfx942: 1 new error. ",
        ),
    ],
)
def test_a_build_never_stands_in_for_a_gpu_result(pr, result, conclusion, title):
    (run,) = pr.repository.runs

    run.finish(artifacts=uploaded(run, **result))

    assert pr.checks[MI300X].conclusion == conclusion
    assert pr.checks[MI300X].title.startswith(title)


def test_a_repeated_write_does_not_repeat_an_annotation(github, pr):
    (run,) = pr.repository.runs
    build = with_errors(("k.cu", 2), ("../outside.h", 1), ("/etc/h.h", 1), ("k.cu", 0))
    github.fail("checks/update", after_write=True)

    run.finish("failure", uploaded(run, build=build))

    check = pr.checks[MI300X]
    assert [(each["path"], each["start_line"]) for each in check.annotations] == [("k.cu", 2)]
    assert check.conclusion == "failure"


@given(st.text(min_size=1), st.integers(0, 2**40))
def test_what_the_compiler_quotes_stays_text(said, line):
    hostile = f"{said}\n# @everyone <!-- marker -->" * 50
    build = with_errors(*[(hostile, line + n) for n in range(50)], message=hostile)

    markdown = run_markdown(RunResult(backend="emulator", build=build), "emulator")

    assert "<!--" not in markdown
    assert "\n# " not in markdown
    assert len(markdown.encode()) <= MAX_BODY_BYTES
    assert all(each.path.isprintable() for each in build_annotations(build))
