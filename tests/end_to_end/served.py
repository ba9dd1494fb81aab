"""`waveport serve` as a process of its own, wired to the fake GitHub."""

import os
import resource
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

PATIENCE_SECONDS = 120  # only a hang should reach it, however busy the machine


class Served:
    def __init__(self, github, folder, name="server", **settings):
        self.github = github
        self.folder = folder
        self.settings = settings
        self.log = folder / f"{name}.log"
        unshared = httpx.Limits(max_keepalive_connections=0)  # the server closes an idle one
        self._client = httpx.Client(timeout=PATIENCE_SECONDS, trust_env=False, limits=unshared)
        self.process = None
        self.is_up = False

    def start(self):
        """Returns once it is healthy. A later start finds the database of the one before."""
        self.launch()
        self.wait_until(lambda: self.answers("/healthz"))
        self.is_up = True
        self.github.connect(self._deliver)

    def launch(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = self._client.base_url = f"http://127.0.0.1:{port}"
        settings = self.github.server_environment() | {
            "PATH": os.defpath,
            "WAVEPORT_DATABASE_URL": f"sqlite:///{self.folder}/waveport.sqlite",
        }
        command = [Path(sys.executable).with_name("waveport"), "serve", "--port", str(port)]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, cwd=self.folder, env=settings | self.settings, stdout=log, stderr=log
            )

    def kill(self):
        self.is_up = False
        self.github.connect(None)
        self.process.kill()
        self.process.wait()

    @contextmanager
    def full_disk(self):
        """No file of the process can be written, its log included."""
        limit = resource.RLIMIT_FSIZE
        before = resource.prlimit(self.process.pid, limit)
        resource.prlimit(self.process.pid, limit, (0, before[1]))
        try:
            yield
        finally:
            resource.prlimit(self.process.pid, limit, before)

    def close(self):
        self.kill()
        self._client.close()

    def wait_until(self, condition):
        def checked():
            assert self.process.poll() is None, "The server has exited"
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

    def post(self, **request):
        return self._client.post("/webhook", **request)

    def metrics(self):
        return read_metrics(self._client)

    def answers(self, route, seconds=PATIENCE_SECONDS):
        try:
            return self._client.get(route, timeout=seconds).is_success
        except httpx.TransportError:
            return False

    def _deliver(self, **request):
        return self.post(**request).raise_for_status()


def read_metrics(client):
    """Values by name, or by name and then label values in the order of the labels' names."""
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]
    return {
        (name, *map(labels.get, sorted(labels))) if labels else name: value
        for name, labels, value, *_ in samples
    }
