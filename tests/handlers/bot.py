"""The handlers with no server and no database, as a second entry point would call them."""

import asyncio
import time
from types import SimpleNamespace

from waveport.github.auth import App
from waveport.github.blobs import BlobCache
from waveport.github.errors import UnavailableError
from waveport.handlers.events import Event, parse_event
from waveport.handlers.gpu.run import Progress, RunFollower
from waveport.handlers.pull_request import pulls_checked_at
from waveport.handlers.quiet import QuietPulls
from waveport.handlers.routing import handle
from waveport.handlers.services import Services

MOST_TRIES = 12


class Runs:
    def __init__(self, bot, number):
        self.bot, self.number = bot, number

    async def start(self, job):
        self.bot.jobs.setdefault(job, Progress(since=time.time()))

    async def cancel(self, keep):
        for job, progress in self.bot.jobs.items():
            if job.number == self.number and job.sha != keep:
                self.bot.jobs[job] = progress.but(withdrawn=True, successor=keep)
        await self.bot.follow_runs()

    async def stop(self, check_ids, by):
        for job, progress in self.bot.jobs.items():
            if job.check_id in check_ids:
                self.bot.jobs[job] = progress.but(withdrawn=True, stopped_by=by)


class Bot:
    def __init__(self, github):
        self.github = github
        self.app = App(github.app.id, github.app.private_key, github.url)
        self.blobs = BlobCache()
        self.quiet = QuietPulls()
        self.model = None
        self.jobs = {}
        self.events = []
        github.connect(self.post, self.settle)

    def session(self, repository):
        return self.app.session(self.github.installation_id, repository)

    def post(self, content, headers):
        event = parse_event(headers["X-GitHub-Event"], headers["X-GitHub-Delivery"], content)
        if isinstance(event, Event):
            self.events.append(event)
        return SimpleNamespace(status_code=202)

    def settle(self):
        asyncio.run(self._work())

    def let_pass(self, seconds):
        for job, old in self.jobs.items():
            self.jobs[job] = old.but(
                since=old.since - seconds, dispatched_at=old.dispatched_at - seconds
            )
        self.github.flush()

    async def _work(self):
        while True:
            while self.events:
                event = self.events.pop(0)
                await self._persist(self._handle, event.repository, event)
            await self.follow_runs()
            if not self.events:
                return

    async def follow_runs(self):
        for job in self.jobs:
            await self._persist(self._follow, job.repository, job)

    async def _handle(self, api, event):
        numbers = [event.number]
        if event.number is None:
            numbers = await pulls_checked_at(api, event.sha)
        for number in numbers:
            runs = Runs(self, number)
            services = Services(runs, self._follow_up, self.model, self.blobs, self.quiet)
            await handle(api, number, event, services)

    async def _follow_up(self, event):
        self.events.append(event)

    async def _follow(self, api, job):
        while not (before := self.jobs[job]).done:
            self.jobs[job] = after = await RunFollower(api, job).advance(before)
            if after.has_result:
                ended = job.event(self.github.installation_id, f"result-{job.id}", after.run_id)
                self.events.append(ended)
            if (after.run_id, after.accepted) == (before.run_id, before.accepted):
                return

    async def _persist(self, work, repository, subject):
        for _ in range(MOST_TRIES):
            try:
                async with self.session(repository) as api:
                    return await work(api, subject)
            except UnavailableError:
                continue
        raise AssertionError("GitHub stayed unavailable")
