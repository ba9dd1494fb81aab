"""The one summary comment. The model gets a moment; after that the facts go out without it."""

import asyncio
import hashlib
import logging
from collections.abc import Sequence

from waveport.github.api import Api
from waveport.github.conversation import Comment, write_comment
from waveport.github.errors import NotFoundError, RefusedError
from waveport.github.pulls import PullRequest
from waveport.handlers.publish.memory import Memory, recall, remember
from waveport.handlers.services import Services
from waveport.report.review.kernels import with_kernels
from waveport.report.review.summary import summary_body
from waveport.review.explanation import Explanation, Unexplained, explain
from waveport.review.kernels import Kernels
from waveport.review.review import Review

PATIENCE_SECONDS = 5.0  # a quick model's words are in the first version, which is the one mailed

log = logging.getLogger(__name__)


class Summary:
    def __init__(
        self,
        api: Api,
        pull: PullRequest,
        review: Review,
        kernels: Kernels,
        remarks: Sequence[str],
        standing: Comment | None,
        memory: Memory,
    ) -> None:
        self._api = api
        self._pull = pull
        self._review = review
        self._kernels = kernels
        self._remarks = remarks
        self._standing = standing
        self._memory = memory.model_copy(update={"reviewed": pull.head.sha[:12]})
        self._text = self._body(None)
        self._facts = hashlib.sha256(self._text.encode()).hexdigest()[:16]
        self._answer: asyncio.Future[Explanation | Unexplained] | None = None

    @property
    def text(self) -> str:
        return with_kernels(self._text, self._kernels)

    @property
    def awaits_model(self) -> bool:
        return self._answer is not None

    def ask_model(self, services: Services, *, again: bool) -> None:
        """A model words the same facts differently each time, so it is asked once for them."""
        if self._standing and self._memory.explained == self._facts and not again:
            self._text = recall(self._standing.body)[0]
        elif services.model is None:
            self._text = self._body(explain(self._review, None))
            self._mark_explained("")
        else:
            self._mark_explained("")
            self._answer = asyncio.get_running_loop().run_in_executor(
                services.model_threads, explain, self._review, services.model
            )

    async def wait_for_model(self, services: Services, seconds: float | None) -> None:
        """Gives way to other events. `seconds` is None for the last wait."""
        if self._answer is None:
            return
        others = asyncio.ensure_future(services.others_waiting())
        try:
            waits: list[asyncio.Future[None] | asyncio.Future[Explanation | Unexplained]]
            waits = [self._answer, others]
            await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            others.cancel()
        if self._answer.done():
            self._text, self._answer = self._body(self._answer.result()), None
            self._mark_explained(self._facts)
        elif seconds is None:
            self._text = self._body(Unexplained("the model did not answer in time"))

    def stop_waiting(self) -> None:
        if self._answer is not None:
            self._answer.cancel()

    async def write(self) -> None:
        body = remember(self.text, self._memory)
        try:
            self._standing = await write_comment(self._api, self._pull.number, body, self._standing)
        except NotFoundError:
            raise  # deleted since it was read: the next try posts it anew
        except RefusedError as error:  # a locked conversation; the check has the findings too
            log.warning("%s#%d: no summary: %s", self._api.repository, self._pull.number, error)

    def _mark_explained(self, facts: str) -> None:
        self._memory = self._memory.model_copy(update={"explained": facts})

    def _body(self, explanation: Explanation | Unexplained | None) -> str:
        return summary_body(
            self._review,
            explanation,
            commit=self._pull.head.sha,
            blob_url=self._pull.blob_url,
            remarks=self._remarks,
            takes_commits=not self._pull.from_fork,
        )
