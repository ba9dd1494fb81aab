"""Memory, and the time to acknowledge a delivery, while large unsigned bodies never end.

python -m tests.benchmarks.server_stalled [--bodies N]
"""

import argparse
import contextlib
import socket
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.benchmarks.server_load import machine, megabytes, peak_megabytes
from tests.end_to_end.served import Served
from tests.fake_github.github import FakeGitHub
from tests.handlers.material import NARROW_BALLOT, REVIEW
from waveport.server.bodies import MAX_BODY_BYTES

ALL_BUT_ONE = bytes(MAX_BODY_BYTES - 1)
HEAD = f"POST /webhook HTTP/1.1\r\nHost: x\r\nContent-Length: {MAX_BODY_BYTES}\r\n\r\n".encode()


def stall(port):
    """How long the server kept the connection."""
    began = time.monotonic()
    with socket.create_connection(("127.0.0.1", port), timeout=120) as connection:
        with contextlib.suppress(ConnectionError):
            connection.sendall(HEAD)
            connection.sendall(ALL_BUT_ONE)
            while connection.recv(4096):
                pass
        return time.monotonic() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bodies", type=int, default=100)
    count = parser.parse_args().bodies
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        github = stack.enter_context(FakeGitHub(folder))
        server = stack.enter_context(contextlib.closing(Served(github, folder)))
        server.start()
        pr = github.open_pull_request({"k.cu": NARROW_BALLOT})
        server.concluded(pr, REVIEW)
        real = next(each for each in github.deliveries if each.event == "pull_request")
        before, seconds = megabytes(server), []
        threads = stack.enter_context(ThreadPoolExecutor(count))
        stalled = [threads.submit(stall, int(server.url.rpartition(":")[2])) for _ in range(count)]
        while not all(each.done() for each in stalled):
            real.id, began = f"real-{len(seconds)}", time.monotonic()
            server.post(content=real.body, headers=real.headers).raise_for_status()
            seconds.append(time.monotonic() - began)
            time.sleep(0.25)
        print(f"{machine()}; {count} bodies of {MAX_BODY_BYTES / 1e6:.0f} MB")
        print(f"memory {before:.0f} MB before, {peak_megabytes(server):.0f} MB at most")
        print(f"{len(seconds)} real deliveries, the slowest acknowledged in {max(seconds):.2f} s")
        print(f"the last connection was closed after {max(s.result() for s in stalled):.1f} s")


if __name__ == "__main__":
    main()
