import pytest

from tests.fake_github import published_schemas
from tests.fake_github.credentials import App

NOTE = {
    "path": "k.cu",
    "start_line": 1,
    "end_line": 1,
    "annotation_level": "notice",
    "message": "m",
}
BUTTON = {"label": "Approve", "description": "Run it", "identifier": "approve"}


def output(**fields):
    return {"output": {"title": "t", "summary": "s"} | fields}


def create(api, pr, **fields):
    return api.post("check-runs", json={"name": "c", "head_sha": pr.head_sha} | fields)


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "completed"},
        {"conclusion": "stale"},
        {"head_sha": "f" * 40},
        {"output": {"title": "t"}},
        output(summary="é" * 40_000),
        output(annotations=[NOTE] * 51),
        output(annotations=[NOTE | {"title": "x" * 256}]),
        output(annotations=[NOTE | {"end_line": 2, "start_column": 1}]),
        {"actions": [BUTTON] * 4},
        {"actions": [BUTTON | {"description": "x" * 41}]},
    ],
)
@pytest.mark.slow
def test_limits_hold_without_the_published_schemas(pr, api, monkeypatch, fields):
    monkeypatch.setattr(published_schemas, "installed", lambda: False)
    assert create(api, pr, **fields).status_code == 422
    assert pr.checks == {}


def test_annotations_are_appended_and_a_finished_check_stays_finished(pr, api):
    url = f"check-runs/{create(api, pr, **output(annotations=[NOTE])).json()['id']}"
    api.patch(url, json={"conclusion": "success"} | output(annotations=[NOTE]))
    api.patch(url, json={"status": "in_progress"})

    assert len(api.get(f"{url}/annotations").json()) == 2
    assert pr.checks["c"].history == ["queued", "completed"]


def test_only_its_creator_updates_a_check(github, pr, api, client_for):
    url = f"check-runs/{create(api, pr).json()['id']}"
    other = client_for(github.issue_token(App(2, "other")))
    assert other.patch(url, json={"conclusion": "success"}).status_code == 403
    assert api.get(url).json()["status"] == "queued"


def test_the_list_shows_the_latest_of_a_name_unless_asked_for_all(pr, api):
    ids = [create(api, pr).json()["id"] for _ in range(2)]
    url = f"commits/{pr.head_sha}/check-runs"
    assert [each["id"] for each in api.get(url).json()["check_runs"]] == ids[1:]
    assert api.get(url, params={"filter": "all"}).json()["total_count"] == 2


def test_a_button_shows_on_a_completed_check_and_a_fork_is_not_named(github, api):
    pr = github.open_pull_request({"k.cu": "int x;\n"}, fork=True)
    create(api, pr, actions=[BUTTON])
    assert pr.checks["c"].buttons == []

    create(api, pr, actions=[BUTTON], conclusion="action_required")
    pr.press(pr.checks["c"], "Approve")
    payload = github.deliveries[-1].payload
    assert payload["requested_action"] == {"identifier": "approve"}
    assert payload["check_run"]["pull_requests"] == []
