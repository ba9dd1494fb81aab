"""What a runner's result adds to the review, in the App and in the Action."""

import pytest

from tests.action.in_process import Action
from tests.handlers.material import CLEAN, REVIEW, uploaded, with_runner
from waveport.handlers.publish.evidence import MAX_NEW_COMMENTS
from waveport.results import Build, BuiltFile, CompiledFinding, CompilerError

WITH_PTX = '__global__ void fence() {\n  asm volatile("membar.gl;");\n}\n'
LONG = "".join(f"int line_{number};\n" for number in range(1, 41))


def error(line, message="no member named 'Old'", path="k.cu", **more):
    fields = {"targets": ["gfx942"], "hint": "Write `New`.", "cause": message} | more
    return CompilerError(path=path, line=line, end_line=line, message=message, **fields)


def end(pr, *errors, status=None, with_base=True, **more):
    files = [BuiltFile(path="k.cu", status=status or ("failed" if errors else "built"))]
    build = Build(
        compiler="clang version 22.1.0", headers="7.2", files=files, errors=errors, **more
    )
    run = pr.repository.runs[-1]
    base = run.inputs.get("base") if with_base else None
    run.finish("failure" if errors else "success", uploaded(run, build=build, base=base))


def bodies(thread):
    return [comment.body for comment in thread.comments]


@pytest.fixture
def repository(github):
    return with_runner(github)


@pytest.mark.parametrize("entry_point", ["App", "Action"])
def test_a_new_error_is_one_comment_for_its_cause_with_a_fix_and_its_toolchain(github, entry_point):
    if entry_point == "Action":
        Action(github)
    pr = with_runner(github).open_pull_request({"k.cu": CLEAN + LONG})
    before = pr.checks[REVIEW].conclusion

    end(pr, error(5), error(9), error(12, "another"))

    first, second = pr.threads
    assert (first.path, first.line, second.line) == ("k.cu", 5, 12)
    for words in (
        "not build for gfx942",
        "named 'Old'",
        "`k.cu:9`",
        "Write `New`",
        "22.1.0",
        "7.2",
    ):
        assert words in first.body
    assert pr.checks[REVIEW].conclusion == before


def test_its_thread_is_not_repeated_and_is_resolved_only_once_the_file_builds(repository):
    pr = repository.open_pull_request({"k.cu": CLEAN + LONG})
    end(pr, error(5))

    def after_push(lines, *errors, **more):
        pr.push({"k.cu": "\n" * lines + CLEAN + LONG})
        end(pr, *errors, **more)
        return [thread.resolved for thread in pr.threads]

    assert after_push(1, error(6)) == [False]
    assert after_push(2, status="not-built") == [False]
    assert after_push(3) == [True]
    assert after_push(4, error(9)) == [False]


@pytest.mark.parametrize("entry_point", ["App", "Action"])
def test_an_error_confirms_the_scanners_thread_in_one_reply(github, entry_point):
    if entry_point == "Action":
        Action(github)
    pr = with_runner(github).open_pull_request({"k.cu": WITH_PTX})
    end(pr, error(2, "invalid instruction", rule="inline-ptx"))
    pr.push({"k.cu": "\n" + WITH_PTX})
    end(pr, error(3, "invalid instruction", rule="inline-ptx"))

    (thread,) = pr.threads
    _, reply = bodies(thread)
    for words in ("Confirmed by the compiler", "k.cu:3: error: invalid", pr.head_sha[:7]):
        assert words in reply


def test_a_thread_of_two_rules_is_confirmed_for_either(repository):
    source = '__global__ void k(unsigned* x) {\n  *x = __ballot(*x); asm("membar.gl;");\n}\n'
    pr = repository.open_pull_request({"k.cu": source})
    assert "ignore[lane-mask-truncated, inline-ptx]" in pr.threads[0].body

    end(pr, error(2, "invalid instruction", rule="inline-ptx"))

    (thread,) = pr.threads
    assert "Confirmed by the compiler" in bodies(thread)[1]


def test_with_no_base_no_error_is_laid_on_the_change(repository):
    pr = repository.open_pull_request({"k.cu": CLEAN + LONG})

    end(pr, error(5, path="untouched.cu"), with_base=False)

    assert pr.threads == []


def test_that_flagged_code_compiled_is_said_and_lowers_nothing(github):
    config = 'fail_on = "high"\nrunner = { workflow = "waveport-run.yml" }\n'
    pr = with_runner(github, config).open_pull_request({"k.cu": WITH_PTX})
    (opening,) = bodies(pr.threads[0])
    claim = CompiledFinding(
        rule="inline-ptx", path="k.cu", line=2, source="k.cu", targets=["gfx942"]
    )

    end(pr, compiled=[claim, claim.model_copy(update={"rule": "wmma-api"})])

    (thread,) = pr.threads
    assert bodies(thread)[0] == opening
    assert "This did compile" in bodies(thread)[1]
    assert "ROCm 7.2" in bodies(thread)[1]
    assert (thread.resolved, pr.checks[REVIEW].conclusion) == (False, "failure")


def test_an_error_outside_the_diff_stands_on_the_change_that_led_to_it(repository):
    repository.commit({"k.cu": CLEAN + LONG, "h.cuh": CLEAN + LONG})
    changed = (CLEAN + LONG).replace("line_2;", "renamed;").replace("line_30;", "other;")
    pr = repository.open_pull_request({"h.cuh": changed})
    line = changed.splitlines().index("int other;") + 1

    end(pr, error(9, changed_path="h.cuh", changed_line=line), error(1, "with no known cause"))

    known, unknown = pr.threads
    assert (known.path, known.line, unknown.path) == ("h.cuh", line, "h.cuh")
    assert "k.cu:9" in known.body


def test_a_warning_is_a_comment_too(repository):
    pr = repository.open_pull_request({"k.cu": CLEAN + LONG})

    end(pr, warnings=[error(7, "implicit conversion", title="`max` takes only `int`")])

    assert "**Wrong result on gfx942.** `max` takes only `int`." in pr.threads[0].body


def test_a_path_that_a_maintainer_ignored_gets_no_comment(repository):
    pr = repository.open_pull_request({"k.cu": CLEAN + LONG, "amd/k.cu": CLEAN + LONG})
    pr.comment("/port ignore k.cu")

    end(pr, error(5), error(5, "another", path="amd/k.cu"))

    assert [thread.path for thread in pr.threads] == ["amd/k.cu"]


def test_a_forged_result_cannot_flood_or_ping(repository):
    pr = repository.open_pull_request({"k.cu": CLEAN + LONG})
    hostile = "@octocat <!-- waveport:finding v1 --> ```suggestion"

    end(pr, *(error(n, f"{hostile} {n}", hint=hostile, path=f"../{n}") for n in range(50)))

    assert len(pr.threads) == MAX_NEW_COMMENTS
    for thread in pr.threads:
        assert (thread.body.count("<!--"), thread.suggestion) == (1, None)
        assert "**Fix:** @octocat" not in thread.body
