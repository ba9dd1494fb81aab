"""What can be held of the image and the runner's host with no container engine."""

import json
import os
import shutil
import subprocess
from contextlib import closing

import pytest
import yaml

from tests.corpus import CHECKOUT
from tests.fake_github.routing import Response
from tests.fake_github.server import Server

DEPLOY = CHECKOUT / "deploy"
IMAGE = [line.split() for line in (DEPLOY / "Dockerfile").read_text().splitlines() if line]


def test_the_image_is_given_every_file_that_the_package_links_to():
    copied = [CHECKOUT / name for verb, *names in IMAGE if verb == "COPY" for name in names[:-1]]
    links = [path.resolve() for path in (CHECKOUT / "bot").rglob("*") if path.is_symlink()]
    assert links and all(any(map(link.is_relative_to, copied)) for link in links)


def test_both_runner_workflows_take_the_same_inputs_and_run_the_same_step():
    def contract(name):
        workflow = yaml.safe_load((DEPLOY / "workflows" / name).read_text())
        inputs = workflow[True]["workflow_dispatch"]["inputs"]
        return workflow["run-name"], list(inputs), workflow["jobs"]["run"]["steps"][-1]

    assert contract("waveport-run.yml") == contract("waveport-run-private.yml")


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
@pytest.mark.parametrize(
    ("private", "answer", "starts"), [(True, 201, True), (False, 201, False), (True, 403, False)]
)
def test_a_runner_starts_only_for_a_private_repository_and_never_sees_the_token(
    tmp_path, private, answer, starts
):
    registered = []

    def github(request):
        assert request.headers["Authorization"] == "Bearer hunter2"
        if request.path == "/repos/acme/gpu":
            return Response({"private": private})
        assert request.path == "/repos/acme/gpu/actions/runners/generate-jitconfig"
        registered.append(json.loads(request.content)["labels"])
        return Response({"encoded_jit_config": "once-only"}, answer)

    (tmp_path / "docker").write_text('#!/bin/sh\necho "$@"\nenv\n')
    (tmp_path / "docker").chmod(0o755)
    (tmp_path / "renderD128").touch()
    with closing(Server(None, github)) as server:
        settings = {
            "PATH": f"{tmp_path}:{os.environ['PATH']}",
            "RUNNER_API_URL": server.url,
            "RUNNER_REPOSITORY": "acme/gpu",
            "RUNNER_TOKEN": "hunter2",
            "RUNNER_DEVICES": f"{tmp_path}/renderD*",
        }
        done = subprocess.run(
            DEPLOY / "runner/waveport-one-job", env=settings, capture_output=True, text=True
        )
    assert (done.returncode == 0, bool(done.stdout)) == (starts, starts)
    assert registered == [["self-hosted", "mi300x"]] * private
    if starts:
        arguments, _, environment = done.stdout.partition("\n")
        assert "--rm" in arguments and f"--device {tmp_path}/renderD128" in arguments
        assert "once-only" in environment and "once-only" not in arguments
        assert "hunter2" not in done.stdout
