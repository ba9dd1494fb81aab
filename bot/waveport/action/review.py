"""The mode `review`: what the App does with a pull request's event, or with a command."""

from collections import Counter
from contextlib import suppress

from waveport.action.environment import Environment, InputError
from waveport.action.events import read_event
from waveport.action.fork_result import show_fork_result
from waveport.action.gpu_job import DependentRuns, NextJobs
from waveport.action.other_reviews import wait_for_other_reviews
from waveport.findings import Severity
from waveport.github.api import Api
from waveport.github.checks import UNWRITTEN
from waveport.github.errors import GitHubError
from waveport.handlers.events import Event
from waveport.handlers.pull_request import ReviewOutcome
from waveport.handlers.routing import give_up, handle
from waveport.handlers.services import Services, Workflow
from waveport.llm import Model
from waveport.report.formats.annotations import annotations, log_line
from waveport.report.formats.findings_json import findings_json
from waveport.report.formats.sarif import sarif


async def review(environment: Environment) -> int:
    first = await read_event(environment)
    if first is None or first.number is None:
        print("This event holds nothing for waveport.")
        return 0
    events, next_jobs = [first], NextJobs(first.subject)
    fails = False
    try:
        for event in events:
            match await _handle(environment, event, events, next_jobs):
                case str(reply):
                    environment.add_to_summary(reply)
                case ReviewOutcome() as outcome:
                    _publish(environment, outcome)
                    fails |= event is first and outcome.verdict.stage == "failure"
    finally:  # a check that was opened needs its job, whatever went wrong after
        environment.set_outputs(next_jobs.outputs)
    if next_jobs.job and next_jobs.job.check_id == UNWRITTEN:
        print(log_line("warning", "The GPU job gets no check: this job needs `checks: write`."))
    fails &= not environment.follows_a_fork  # this run is shown on the default branch
    if fails:
        print(log_line("error", "The review fails under `fail_on`. See the job's summary."))
    return int(fails)


async def _handle(
    environment: Environment, event: Event, events: list[Event], next_jobs: NextJobs
) -> ReviewOutcome | str | None:
    """Adds to `events` what a command's own writes lead to."""
    number = event.number or 0

    async def follow_up(later: Event) -> None:
        if later not in events:
            events.append(later)

    async def attempt(api: Api) -> ReviewOutcome | str | None:
        runs = DependentRuns(api, number, event, next_jobs)
        workflow = Workflow(environment.runner, follows_a_fork=environment.follows_a_fork)
        services = Services(runs, follow_up, Model.from_environment(), workflow=workflow)
        await wait_for_other_reviews(api, number, event)
        outcome = await handle(api, number, event, services)
        if environment.follows_a_fork and isinstance(outcome, ReviewOutcome):
            await show_fork_result(environment, api, event, outcome, services)
        return outcome

    try:
        return await environment.with_github(attempt)
    except Exception as error:
        reason = str(error) if isinstance(error, GitHubError) else "an error in waveport itself"
        with suppress(GitHubError):
            await environment.with_github(lambda api: give_up(api, number, event, reason))
        raise


def _publish(environment: Environment, outcome: ReviewOutcome) -> None:
    review, verdict = outcome.review, outcome.verdict
    environment.add_to_summary(
        outcome.summary or f"### waveport: {verdict.title}\n\n{verdict.summary}"
    )
    environment.set_outputs({"run-due": "false" if outcome.why_no_run else "true"})
    if review is None:
        environment.set_outputs({"findings": 0, "gpu-files": 0})
        return
    findings = [new.anchored for new in review.findings]
    if outcome.awaits_approval:
        environment.add_to_summary(outcome.awaits_approval)
    if outcome.comments_refused:
        for line in annotations((new.anchored for new in review.problems), review.skipped):
            print(line)
    json_path = environment.waveport_work / "findings.json"
    sarif_path = environment.sarif or environment.waveport_work / "findings.sarif"
    for path, render in ((json_path, findings_json), (sarif_path, sarif)):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(render(findings, review.skipped), encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    counts = Counter(finding.severity for finding in findings)
    environment.set_outputs(
        {
            "findings": len(review.problems),
            "critical": counts[Severity.CRITICAL],
            "high": counts[Severity.HIGH],
            "medium": counts[Severity.MEDIUM],
            "notes": counts[Severity.NOTE],
            "gpu-files": len(review.gpu_files),
            "json": json_path.absolute(),
            "sarif": sarif_path.absolute(),
        }
    )
