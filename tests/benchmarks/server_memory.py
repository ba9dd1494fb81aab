"""The server's resident memory, from 1,000 to 10,000 deliveries.

    python -m tests.benchmarks.server_memory [--deliveries N]

Half of the deliveries are events that are stored and reviewed. One such in ten pushes a kernel
never seen before, which adds a bug or fixes it; the others are on pull requests without GPU files.
The other half are what GitHub sends beside them, and duplicates. After ten events, a pull request
gives way to a new one.
"""

import argparse
import contextlib
import tempfile
import time
from pathlib import Path

from tests.benchmarks.server_load import (
    Sender,
    cpu_seconds,
    is_idle,
    machine,
    megabytes,
    peak_megabytes,
)
from tests.end_to_end.served import Served
from tests.fake_github.github import FakeGitHub
from tests.handlers.material import NARROW_BALLOT, REVIEW, WIDE_BALLOT

AT_ONCE = 50  # pull requests, each with one event in a round
ROUNDS_A_PULL = 10
READ_EVERY = 1000


def play_round(github, pulls, number):
    for place in range(AT_ONCE):
        kernel = f"{WIDE_BALLOT if number % 2 else NARROW_BALLOT}// {number} {place}\n"
        has_kernel = place % 10 == 0
        if number % ROUNDS_A_PULL == 0:
            files = {"k.cu": kernel} if has_kernel else {"README.md": f"{number} {place}"}
            pulls[place] = github.open_pull_request(files)
        elif has_kernel:
            pulls[place].push({"k.cu": kernel})
        else:
            pulls[place].mark_ready()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deliveries", type=int, default=10_000)
    rounds = parser.parse_args().deliveries // (2 * AT_ONCE)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sender = stack.enter_context(Sender())
        github = stack.enter_context(FakeGitHub(folder))
        waiting = stack.enter_context(github.holding())
        server = stack.enter_context(contextlib.closing(Served(github, folder)))
        server.start()
        print(f"at start-up: {megabytes(server):.0f} MB", flush=True)
        pulls = {}
        for number in range(rounds):
            play_round(github, pulls, number)
            with github.lock:
                events = [each for each in waiting if each.event == "pull_request"]
                beside = [each for each in waiting if each.event != "pull_request"]
                deliveries = events + (beside + events)[:AT_ONCE]
                for log in (waiting, github.calls, github.attempts, github.deliveries):
                    log.clear()
            for sent in [sender.send(server, delivery) for delivery in deliveries]:
                sent.result()
            deadline = time.monotonic() + 300
            while not is_idle(server):
                assert time.monotonic() < deadline, "The queue does not drain"
                time.sleep(1)
            assert {attempt.status for attempt in github.attempts} == {202}
            assert all(pr.checks[REVIEW].conclusion for pr in pulls.values())
            if (count := (number + 1) * len(deliveries)) % READ_EVERY == 0:
                stored = sum(file.stat().st_size for file in folder.glob("waveport.sqlite*")) / 1e6
                print(
                    f"{count:6,} deliveries: {megabytes(server):.0f} MB, database {stored:.1f} MB,"
                    f" {cpu_seconds(server):.0f} CPU seconds",
                    flush=True,
                )
        print(f"peak {peak_megabytes(server):.0f} MB; {machine()}")


if __name__ == "__main__":
    main()
