"""`waveport serve` as a process of its own, wired to the fake GitHub."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import httpx

PATIENCE_SECONDS = 120  # only a hang should reach it, however busy the machine


class Served:
    def __init__(self, github, folder):
        self.github = github
        self.folder = folder
        self.log = folder / "server.log"
        self._client = httpx.Client(timeout=PATIENCE_SECONDS, trust_env=False)
        self._process = None

    def start(self):
        """Returns once it is healthy. A later start finds the database of the one before."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self._client.base_url = f"http://127.0.0.1:{port}"
        settings = self.github.server_environment() | {
            "PATH": os.defpath,
            "WAVEPORT_DATABASE_URL": f"sqlite:///{self.folder}/waveport.sqlite",
        }
        command = [Path(sys.executable).with_name("waveport"), "serve", "--port", str(port)]
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                command, cwd=self.folder, env=settings, stdout=log, stderr=log
            )
        self.wait_until(self._is_healthy)
        self.github.connect(self._deliver)

    def kill(self):
        self.github.connect(None)
        self._process.kill()
        self._process.wait()

    def close(self):
        self.kill()
        self._client.close()

    def wait_until(self, condition):
        def checked():
            assert self._process.poll() is None, "The server has exited"
            return condition()

        return self.github.wait_until(checked, PATIENCE_SECONDS)

    def concluded(self, pr, name):
        """The check of that name on the head commit, once it has a conclusion."""
        self.wait_until(lambda: name in pr.checks and pr.checks[name].conclusion)
        return pr.checks[name]

    def dispatched(self, pr):
        """The workflow run for the head commit, once there is one."""
        runs = pr.repository.runs
        return self.wait_until(lambda: [r for r in runs if r.inputs["sha"] == pr.head_sha])[-1]

    def _deliver(self, **request):
        return self._client.post("/webhook", **request).raise_for_status()

    def _is_healthy(self):
        try:
            return self._client.get("/healthz").is_success
        except httpx.TransportError:
            return False
