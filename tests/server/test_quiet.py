from tests.handlers.material import with_runner
from tests.server.watching import idle


def test_an_event_with_no_gpu_file_takes_six_calls_after_a_restart_too(github, serving):
    with serving():
        pr = with_runner(github).open_pull_request({"README.md": "words"})
        github.wait_until(idle)
    pr.comment("Looks good")
    pr.comment_on_line("README.md", 1, "A typo")
    github.calls.clear()
    with serving():
        pr.push({"README.md": "other words"})
        github.wait_until(idle)
    assert sum(not call.path.startswith("/app") for call in github.calls) == 6
