"""From a change's findings to its verdict: what people dismissed, and what went unread."""

from dataclasses import dataclass, replace

from waveport.check_state import CheckState
from waveport.github.api import Api
from waveport.github.conversation import Comment, our_comments
from waveport.github.pulls import MAX_LISTED_FILES, PullRequest
from waveport.handlers.analysis import merge_base_of, review_pull
from waveport.handlers.gpu.check import why_no_run
from waveport.handlers.publish.replies import Receipt, is_marked, receipts_in
from waveport.handlers.publish.threads import Threads
from waveport.handlers.services import Services
from waveport.handlers.settings import PullSettings
from waveport.report import checks as words
from waveport.report.markdown import capped
from waveport.report.review.kernels import with_kernels
from waveport.report.review.summary import is_summary, review_check
from waveport.report.wording import exclude_pattern
from waveport.review.comments import without
from waveport.review.kernels import Kernels
from waveport.review.review import Review
from waveport.trees.change import ChangedFile


@dataclass(frozen=True)
class Conversation:
    """Our part of it."""

    summary: Comment | None
    receipts: tuple[Receipt, ...]

    @staticmethod
    async def read(api: Api, number: int) -> "Conversation":
        ours = await our_comments(api, number, is_marked)
        summary = next((comment for comment in ours if is_summary(comment.body)), None)
        return Conversation(summary, receipts_in(ours))


@dataclass(frozen=True)
class Assessment:
    pull: PullRequest
    settings: PullSettings
    review: Review  # without what was dismissed
    is_partial: bool  # GitHub did not list every file
    remarks: list[str]  # where the review fell short, so that it is not a success
    notes: list[str]
    threads: Threads | None  # these two were read only if there was something to dismiss
    said: Conversation | None

    @property
    def merge_base(self) -> str:
        return merge_base_of(self.review)

    @property
    def why_no_run(self) -> CheckState | None:
        touches_gpu = self.review.calls_for_a_run or bool(_unread(self.review)) or self.is_partial
        return why_no_run(self.pull, self.settings.runner, touches_gpu=touches_gpu)

    def verdict(self, kernels: Kernels) -> CheckState:
        problems = self.settings.problems
        others = [*(remark for remark in self.remarks if remark not in problems), *self.notes]
        output = review_check(self.review, blob_url=self.pull.blob_url, remarks=others)
        summary = capped("\n\n".join([*problems, with_kernels(output.summary, kernels)]))
        stage = "neutral" if self.remarks and output.conclusion == "success" else output.conclusion
        title = words.BROKEN_CONFIG_TITLE if problems else output.title
        return CheckState("failure" if self.settings.gate_unreadable else stage, title, summary)


async def assess(
    api: Api,
    pull: PullRequest,
    files: tuple[ChangedFile, ...],
    whole: Review,
    settings: PullSettings,
    services: Services,
    *,
    queued: int | None = None,
) -> Assessment:
    """For a merge group, `queued` is the pull request whose dismissals count."""
    review, notes, threads, said = whole, [], None, None
    if whole.problems and (number := pull.number or queued):
        threads, said = await Threads.read(api, number), await Conversation.read(api, number)
        ignored = sorted({each.ignores for each in (*threads.receipts, *said.receipts)} - {""})
        if ignored:
            # Anew, as a finding that leads in such a file may stand for places in others.
            exclude = (*settings.policy.exclude, *map(exclude_pattern, ignored))
            policy = replace(settings.policy, exclude=exclude)
            rest = await review_pull(api, pull, files, policy, services)
            review = replace(whole, findings=rest.findings)
            notes.append(words.ignored(ignored))
        kept = without(review, threads.dismissed)
        if dismissed := len(review.findings) - len(kept.findings):
            notes.append(words.dismissed(dismissed))
        review = kept
    is_partial = MAX_LISTED_FILES <= len(files) < pull.changed_files
    remarks = list(settings.problems)
    if is_partial:
        remarks.append(words.files_left_out(len(files), pull.changed_files))
    if unread := _unread(review):
        remarks.append(words.too_much_source(unread))
    return Assessment(pull, settings, review, is_partial, remarks, notes, threads, said)


def _unread(review: Review) -> int:
    return sum(skipped.crowded_out for skipped in review.skipped)
