import httpx
import pytest
from githubkit.webhooks import verify


@pytest.fixture
def heard(github):
    """The events that reach a bot which checks their signatures."""
    events = []

    def post(content, headers):
        assert verify(github.app.webhook_secret, content, headers["X-Hub-Signature-256"])
        events.append((headers["X-GitHub-Event"], headers["X-GitHub-Delivery"]))
        return httpx.Response(202)

    github.connect(post)
    return events


def test_each_action_sends_its_signed_event(github, heard):
    pr = github.open_pull_request({"k.cu": "// é\n"}, draft=True)
    pr.mark_ready()
    pr.push({"k.cu": "int x;\n"}, force=True)
    pr.repository.commit({}, branch="release")
    pr.change_base("release")
    pr.close()
    pr.reopen()

    sent = [each for each in github.deliveries if each.event == "pull_request"]
    actions = ["opened", "ready_for_review", "synchronize", "edited", "closed", "reopened"]
    assert [each.action for each in sent] == actions
    assert sent[3].payload["changes"]["base"]["ref"] == {"from": "main"}
    assert len(heard) == len(github.deliveries)


def test_deliveries_can_be_reordered_and_repeated(github, pr, heard):
    with github.holding() as held:
        pr.close()
        pr.reopen()
        assert heard == []
        held.reverse()
    assert [each.action for each in github.deliveries[-2:]] == ["reopened", "closed"]

    github.redeliver(github.deliveries[-1])
    assert heard[-1] == heard[-2]


def test_a_bot_that_answers_itself_for_ever_is_caught(github, pr, api):
    github.connect(lambda **_: api.post("issues/1/comments", json={"body": "Again."}))
    with pytest.raises(AssertionError, match="its own events"):
        pr.comment("Hello.")
