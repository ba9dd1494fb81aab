import pytest

from tests.handlers.material import NARROW_BALLOT, with_runner


@pytest.mark.parametrize("discussed", [False, True])
def test_a_later_push_with_no_gpu_file_takes_six_calls(github, discussed):
    pr = with_runner(github).open_pull_request({"README.md": "words"})
    for take in range(2):
        if discussed:
            pr.comment("Looks good")
            pr.comment_on_line("README.md", 1, "A typo")
        github.calls.clear()
        pr.push({"README.md": f"take {take}"})
        assert len(github.calls) == 6, [call.operation for call in github.calls]


def test_a_pull_request_that_got_a_summary_is_quiet_no_more(github):
    github.patch_limit = 10  # so that no line comment gives it away
    pr = github.open_pull_request({"README.md": "words"})
    pr.push({"scan.cu": NARROW_BALLOT})
    assert "scan.cu" in pr.summary

    pr.push({"scan.cu": None})
    assert "scan.cu" not in pr.summary
