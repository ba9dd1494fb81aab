"""The fault run: nothing is lost or doubled, and deliveries are acknowledged in time.

    python -m tests.benchmarks.server_faults sqlite|postgres [--pulls N] [--seed N]

It exits with 1 if any pull request ends wrong, or if the work is not done within `--minutes`.
"""

import argparse
import contextlib
import heapq
import itertools
import random
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from tests.benchmarks.server_load import Sender, is_idle, machine, peak_megabytes, percentile
from tests.benchmarks.server_story import EVENTS, Story, finish
from tests.end_to_end.served import Served
from tests.fake_github import published_schemas
from tests.fake_github.github import FakeGitHub
from tests.handlers.material import with_runner
from tests.postgres import Postgres

INSTALLATIONS = 4
REPOSITORIES = 40  # every second one has a runner
DUPLICATES = 2  # for each pull request, beside its events
EVENTS_A_SECOND = 8
MOST_DELAY_SECONDS = 4  # each delivery is late by up to this, which reorders them
FAILING_SHARE = 0.1
KILLS = 5
FULL_DISKS = 5
FULL_SECONDS = 8
RENAMES = 100
STORED = ("pull_request", "merge_group")
UNNOTICED_SECONDS = 2  # for so long, deliveries still go to a killed server
IDLE_DELIVERIES = 200


class FaultRun:
    def __init__(self, github, sender, servers, pulls, seed, full_disk):
        self.github, self.sender, self.servers = github, sender, servers
        self.chance = random.Random(seed)
        repositories = [self._repository(index) for index in range(REPOSITORIES)]
        self.stories = [
            Story(repositories[index % REPOSITORIES], self.chance, has_runner=index % 2 == 0)
            for index in range(pulls)
        ]
        events = pulls * EVENTS
        self.doubled = set(self.chance.sample(range(1, events + 1), pulls * DUPLICATES))
        self.kill_at = [events * (kill + 1) // (KILLS + 1) for kill in range(KILLS)]
        self.fill_at = [events * (2 * fill + 1) // (2 * KILLS + 2) for fill in range(FULL_DISKS)]
        self.rename_at = set(self.chance.sample(range(1, events), min(RENAMES, pulls)))
        self.renames = 0
        self.events = 0
        self._full_disk, self._disk, self._full_until = full_disk, contextlib.ExitStack(), None
        self.killed_at = {}  # the servers that are down
        self.cut_off = []  # how many events were unfinished at each kill
        self.peak = 0
        self._due, self._order = [], itertools.count()

    def _repository(self, index):
        name = f"org{index % INSTALLATIONS}/kernels{index}"
        if index % 2 == 0:
            repository = with_runner(self.github, name=name)
        else:
            repository = self.github.create_repository(name=name)
        repository.installation_id += index % INSTALLATIONS
        return repository

    def play(self, waiting, deadline):
        """False if the deadline came first."""
        tick = 0
        while time.monotonic() < deadline:
            tick += 1
            time.sleep(1 / EVENTS_A_SECOND)
            self._kill_and_revive()
            self._fill_and_free()
            if not (routable := self._routable()):
                continue
            with self.github.lock:
                self._act(waiting)
            while self._due and self._due[0][0] < time.monotonic():
                self.sender.send(self.chance.choice(routable), heapq.heappop(self._due)[2])
            if tick % EVENTS_A_SECOND == 0 and self._is_over():
                return True
        return False

    def _act(self, waiting):
        for run in self.github.runs:
            if run.status != "completed" and self.chance.random() < 0.05:
                run.start() if run.status == "queued" else finish(run)
        # Only some are under way at a time, so that one's events come close enough to cross.
        unfinished = [story for story in self.stories if story.events < EVENTS][:20]
        self.chance.shuffle(unfinished)
        if moved := next((story for story in unfinished if story.advance()), None):
            self.events += 1
            if self.events in self.rename_at:  # the event just made still has the old name
                self.renames += 1
                moved.pr.repository.rename(f"{moved.pr.repository.owner}/renamed{self.renames}")
        for delivery in waiting:
            is_new = delivery.event in STORED and delivery.status is None
            for _ in range(1 + (is_new and self.events in self.doubled)):
                due = time.monotonic() + self.chance.uniform(0, MOST_DELAY_SECONDS)
                heapq.heappush(self._due, (due, next(self._order), delivery))
        waiting.clear()

    def _routable(self):
        recently = time.monotonic() - UNNOTICED_SECONDS
        return [each for each in self.servers if self.killed_at.get(each, recently) >= recently]

    def _kill_and_revive(self):
        for server in list(self.killed_at):
            if server.process.poll() is None and server.answers("/readyz", seconds=0.05):
                server.is_up = True
                del self.killed_at[server]
        if self.kill_at and self.events >= self.kill_at[0] and self._is_calm():
            self.kill_at.pop(0)
            victim = self.servers[len(self.kill_at) % len(self.servers)]
            self.cut_off.append(int(victim.metrics()["waveport_queue_depth"]))
            self.peak = max(self.peak, peak_megabytes(victim))
            victim.kill()
            self.killed_at[victim] = time.monotonic()
            if self.kill_at or len(self.servers) == 1:  # of two, the last one killed stays dead
                victim.launch()

    def _is_calm(self):
        """One mishap at a time, but for the replica that stays dead."""
        starting = [server for server in self.killed_at if server.process.poll() is None]
        return not starting and self._full_until is None

    def _fill_and_free(self):
        if self._full_until and time.monotonic() > self._full_until:
            self._disk.close()
            self._full_until = None
        if self.fill_at and self.events >= self.fill_at[0] and self._is_calm():
            self.fill_at.pop(0)
            self._disk.enter_context(self._full_disk())
            self._full_until = time.monotonic() + FULL_SECONDS

    def _is_over(self):
        living = [server for server in self.servers if server.is_up]
        if self.kill_at or self._full_until or self._due or self.sender.is_busy or not living:
            return False
        if any(story.events < EVENTS for story in self.stories):
            return False
        attempts = [each for each in self.github.attempts if each.delivery.event in STORED]
        acknowledged = {each.delivery for each in attempts if each.status == 202}
        self.peak = max(self.peak, peak_megabytes(living[0]))
        return len(acknowledged) == self.events and is_idle(living[0])


def idle_seconds(github, sender, server, waiting):
    """One at a time, about pull requests that are gone: each is stored, and costs one call."""
    github.open_pull_request({"README.md": "words"}).delete()
    opened = waiting.pop()
    for index in range(IDLE_DELIVERIES):
        gone = {"pull_request": opened.payload["pull_request"] | {"number": index + 1}}
        delivery = replace(opened, id=f"idle-{index}", payload=opened.payload | gone)
        sender.send(server, delivery).result()
        time.sleep(0.1)
    server.wait_until(lambda: is_idle(server))
    seconds, sender.seconds = sender.seconds, []
    for log in (waiting, github.attempts, github.calls):
        log.clear()
    return seconds


def report(run, idle, seconds):
    github, loaded = run.github, run.sender.seconds
    ours = [each for each in github.attempts if each.delivery.event in STORED]
    heads = {}
    for pull in filter(None, (each.delivery.payload.get("pull_request") for each in ours)):
        heads.setdefault(pull["id"], []).append(pull["head"]["sha"])
    crossed = sum(
        story.pr.heads.index(later) < story.pr.heads.index(earlier)
        for story in run.stories
        if story.pr
        for earlier, later in itertools.pairwise(heads.get(story.pr.id, ()))
    )
    failed = [call for call in github.calls if call.status == 502]
    print(f"{machine()}; {seconds:.0f} s; peak memory {run.peak:.0f} MB")
    print(f"events {run.events}, duplicates {len(run.doubled)}, behind a later one {crossed}")
    print(f"their attempts, by answer: {dict(Counter(each.status for each in ours))}")
    print(f"other deliveries {len(github.attempts) - len(ours)}")
    groups = sum(bool(story.group) for story in run.stories)
    print(
        f"merge groups {groups}, renames {run.renames}, full disks {FULL_DISKS - len(run.fill_at)}"
    )
    print(f"unfinished events at each kill: {run.cut_off}")
    print(f"calls {len(github.calls)}, failed {len(failed)}", end=", ")
    print(f"after the write {sum(call.took_effect for call in failed)}")
    threads = [thread for story in run.stories if story.pr for thread in story.pr.threads]
    checks = sum(len(repository.check_runs) for repository in github.repositories.values())
    print(
        f"threads {len(threads)}, resolved {sum(thread.resolved for thread in threads)}", end=", "
    )
    print(f"checks {checks}, runs {len(github.runs)}")
    for name, values in (("idle", idle), ("under load", loaded)):
        shown = (percentile(values, 50), percentile(values, 99), max(values))
        print("acknowledged {}: p50 {:.3f} s, p99 {:.3f} s, worst {:.3f} s".format(name, *shown))
    print(f"p99 under load is {percentile(loaded, 99) / percentile(idle, 99):.1f} times idle")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgres"])
    parser.add_argument("--pulls", type=int, default=280)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=90)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="waveport-faults-"))
    print(f"The servers' logs are in {folder}", flush=True)
    with contextlib.ExitStack() as stack:
        sender = stack.enter_context(Sender())
        if published_schemas.installed():
            published_schemas.graphql_schema()  # or else the first query would stall the fake
        github = stack.enter_context(FakeGitHub(folder))
        waiting = stack.enter_context(github.holding())
        settings, names = {"WAVEPORT_UPKEEP_SECONDS": "10"}, ["server"]
        if options.database == "postgres":
            postgres = stack.enter_context(Postgres())
            settings["WAVEPORT_DATABASE_URL"] = postgres.url
            names = ["first", "second"]
        servers = [Served(github, folder, name, **settings) for name in names]
        for server in servers:
            stack.callback(server.close)
            server.start()
        idle = idle_seconds(github, sender, servers[0], waiting)

        disk = postgres if options.database == "postgres" else servers[0]
        run = FaultRun(github, sender, servers, options.pulls, options.seed, disk.full_disk)
        github.fail_at_random(FAILING_SHARE, options.seed)
        began = time.monotonic()
        finished = run.play(waiting, began + options.minutes * 60)
        report(run, idle, time.monotonic() - began)
        wrong = {s.pr.html_url: found for s in run.stories if s.pr and (found := list(s.faults()))}
    for problem in [*wrong.items(), *github.violations]:
        print(problem)
    print(f"wrong: {len(wrong)} of {options.pulls} pull requests; finished in time: {finished}")
    raise SystemExit(bool(wrong or github.violations or not finished))


if __name__ == "__main__":
    main()
