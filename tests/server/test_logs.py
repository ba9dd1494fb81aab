import json
import logging

import pytest

from tests.handlers.material import CLEAN, NARROW_BALLOT
from tests.server.watching import idle, reviewed
from waveport.handlers import analysis
from waveport.server.logs import JsonLines


@pytest.mark.slow
def test_lines_name_their_delivery_and_quote_no_source_or_secret(
    github, serving, monkeypatch, caplog
):
    review = analysis.review_for_comments

    def quoting_source(change, policy):
        if change.files[0].head_path == "scan.cu":
            raise ValueError(change.head.read(["scan.cu"]))
        return review(change, policy)

    monkeypatch.setattr(analysis, "review_for_comments", quoting_source)
    caplog.handler.setFormatter(JsonLines())
    caplog.set_level(logging.INFO, "waveport")
    with serving():
        for files in ({"k.cu": CLEAN}, {"scan.cu": NARROW_BALLOT}):
            reviewed(github, github.open_pull_request(files))
            github.wait_until(idle)

    lines = [json.loads(line) for line in caplog.text.splitlines()]
    good, bad = (
        [line for line in lines if line.get("delivery") == sent.id]
        for sent in github.deliveries
        if sent.action == "opened"
    )
    assert sorted(line["message"].split()[0] for line in good) == ["done", "stored:"]
    assert {(line["repository"], line["pull"]) for line in bad} == {("acme/kernels", 2)}
    assert (bad[-1]["message"], bad[-1]["error"]) == ("parked", "ValueError")
    assert bad[-1]["stack"][-1].endswith("quoting_source")
    for private in ("__ballot", "PRIVATE KEY", github.app.webhook_secret, *github.tokens):
        assert private not in caplog.text
