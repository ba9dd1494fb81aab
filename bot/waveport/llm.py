"""One question to any OpenAI-compatible endpoint, answered in a checked shape."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel

Answer = TypeVar("Answer", bound=BaseModel)

MAX_ANSWER_TOKENS = 2_000  # a reasoning model spends some of these before it answers
MAX_ANSWER_BYTES = 1_000_000

_log = logging.getLogger(__name__)


class NoAnswerError(Exception):
    """The message is our own few words, never the endpoint's."""


@dataclass(frozen=True)
class Model:
    name: str
    base_url: str = "https://api.openai.com/v1"
    api_key: str = field(default="", repr=False)
    timeout: float = 60  # seconds
    # Hears "input" or "output", and how many tokens of that kind an answer cost.
    on_tokens: Callable[[str, int], None] = field(default=lambda kind, count: None, compare=False)

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "Model | None":
        name = environment.get("WAVEPORT_LLM_MODEL", "").strip()
        if not name:
            return None
        base_url = environment.get("OPENAI_BASE_URL", "").strip() or cls.base_url
        return cls(name, base_url, environment.get("OPENAI_API_KEY", "").strip())

    def ask(self, instructions: str, material: str, shape: type[Answer]) -> Answer:
        # Importing the client takes longer than most reviews do.
        import httpx
        import openai

        deadline = time.monotonic() + self.timeout

        def bound(response: httpx.Response) -> None:
            """A timeout limits each read, and some gateways trickle spaces while they wait."""
            chunks = httpx.Response(response.status_code, stream=response.stream).iter_raw()
            response.stream = httpx.Response(200, content=_bounded(chunks, deadline)).stream

        try:
            with openai.OpenAI(
                base_url=self.base_url,
                api_key=self.api_key or "unused",  # local servers ask for none
                timeout=self.timeout,
                max_retries=0,
                # openai takes httpx as well as its own httpx2; the rest of waveport uses httpx.
                http_client=httpx.Client(event_hooks={"response": [bound]}),  # type: ignore[arg-type]
            ) as client:
                completion = client.chat.completions.parse(
                    model=self.name,
                    messages=[
                        {"role": "system", "content": instructions},
                        {"role": "user", "content": material},
                    ],
                    response_format=shape,
                    max_completion_tokens=MAX_ANSWER_TOKENS,
                )
            self._count(completion.usage)
            message = completion.choices[0].message
        except openai.APITimeoutError as error:
            raise NoAnswerError("the model did not answer in time") from error
        except (openai.APIConnectionError, httpx.InvalidURL) as error:
            if isinstance(error.__cause__, NoAnswerError):
                raise error.__cause__ from None
            raise NoAnswerError("the model could not be reached") from error
        except openai.APIStatusError as error:
            raise NoAnswerError(f"the model's server answered {error.status_code}") from error
        except openai.LengthFinishReasonError as error:
            self._count(error.completion.usage)
            raise NoAnswerError("the model's answer was cut off") from error
        except openai.ContentFilterFinishReasonError as error:
            raise NoAnswerError("the model refused") from error
        except (openai.OpenAIError, ValueError, TypeError, AttributeError, LookupError) as error:
            # The client does not validate the envelope, so a wrong one fails in any of these ways.
            _log.info("malformed answer from the model: %s", type(error).__name__)
            raise NoAnswerError("the model's answer was malformed") from error
        if message.refusal:
            raise NoAnswerError("the model refused")
        if message.parsed is None:
            raise NoAnswerError("the model's answer was malformed")
        return message.parsed

    def _count(self, usage: object) -> None:
        for kind, name in (("input", "prompt_tokens"), ("output", "completion_tokens")):
            count = getattr(usage, name, None)
            if isinstance(count, int) and count > 0:
                self.on_tokens(kind, count)


def _bounded(chunks: Iterable[bytes], deadline: float) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if time.monotonic() > deadline:
            raise NoAnswerError("the model did not answer in time")
        if size > MAX_ANSWER_BYTES:
            raise NoAnswerError("the model's answer was too long")
        yield chunk
