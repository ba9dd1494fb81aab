"""One question to any OpenAI-compatible endpoint, answered in a checked shape."""

import logging
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel

Answer = TypeVar("Answer", bound=BaseModel)

PLAIN_TOKENS = 2_000  # vLLM refuses a limit that, with the prompt, outgrows the model's context
REASONING_TOKENS = 25_000  # OpenAI's advice, as reasoning counts against the limit
MAX_ANSWER_BYTES = 1_000_000

_OPENAI = "https://api.openai.com/v1"
_OPENAI_HOSTS = (".openai.com", ".openai.azure.com")

_log = logging.getLogger(__name__)


class ModelSettingError(ValueError):
    """The message names the variable."""


class NoAnswerError(Exception):
    """The message is our own few words, never the endpoint's."""


@dataclass(frozen=True)
class Model:
    name: str
    base_url: str = _OPENAI
    api_key: str = field(default="", repr=False)
    timeout: float = 60  # seconds
    max_tokens: int | None = None  # None: what suits the endpoint
    reasoning_effort: str = ""  # the endpoint knows its own words for it
    # Hears "input" or "output", and how many tokens of that kind an answer cost.
    on_tokens: Callable[[str, int], None] = field(default=lambda kind, count: None, compare=False)

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "Model | None":
        name = environment.get("WAVEPORT_LLM_MODEL", "").strip()
        if not name:
            return None
        base_url = environment.get("OPENAI_BASE_URL", "").strip() or cls.base_url
        return cls(
            name,
            base_url,
            environment.get("OPENAI_API_KEY", "").strip(),
            timeout=_count_in(environment, "WAVEPORT_LLM_TIMEOUT") or cls.timeout,
            max_tokens=_count_in(environment, "WAVEPORT_LLM_MAX_TOKENS"),
            reasoning_effort=environment.get("WAVEPORT_LLM_REASONING_EFFORT", "").strip().lower(),
        )

    @property
    def _is_openai(self) -> bool:
        host = self.base_url.partition("//")[2].partition("/")[0]
        return host.lower().endswith(_OPENAI_HOSTS)

    def _requests(self) -> Iterator[dict[str, Any]]:
        """The limits to send, and then others to try if the endpoint calls those invalid."""
        effort = {"reasoning_effort": self.reasoning_effort} if self.reasoning_effort else {}
        reasons = self._is_openai or self.reasoning_effort not in ("", "none")
        limit = self.max_tokens or (REASONING_TOKENS if reasons else PLAIN_TOKENS)
        if not self._is_openai:  # Ollama reads only the older name, which OpenAI's reasoners refuse
            yield {"max_completion_tokens": limit, "max_tokens": limit, **effort}
        yield {"max_completion_tokens": limit, **effort}
        if self.max_tokens is None and limit > PLAIN_TOKENS:  # more than this model can give
            yield {"max_completion_tokens": PLAIN_TOKENS, **effort}

    def ask(self, instructions: str, material: str, shape: type[Answer]) -> Answer:
        # Importing the client takes longer than most reviews do.
        import httpx
        import openai

        deadline = time.monotonic() + self.timeout

        def bound(response: httpx.Response) -> None:
            """A timeout limits each read, and some gateways trickle spaces while they wait."""
            chunks = httpx.Response(response.status_code, stream=response.stream).iter_raw()
            if response.headers.get("content-encoding", "identity") != "identity":
                raise NoAnswerError("the model's answer was malformed")  # it could unpack to GBs
            response.stream = httpx.Response(200, content=_bounded(chunks, deadline)).stream

        try:
            with openai.OpenAI(
                base_url=self.base_url,
                api_key=self.api_key or "unused",  # local servers ask for none
                timeout=self.timeout,
                max_retries=0,
                default_headers={"Accept-Encoding": "identity"},
                # openai takes httpx as well as its own httpx2; the rest of waveport uses httpx.
                http_client=httpx.Client(event_hooks={"response": [bound]}),  # type: ignore[arg-type]
            ) as client:
                *earlier, last = self._requests()
                send = partial(
                    client.chat.completions.parse,
                    model=self.name,
                    messages=[
                        {"role": "system", "content": instructions},
                        {"role": "user", "content": material},
                    ],
                    response_format=shape,
                )
                for limits in earlier:
                    with suppress(openai.BadRequestError):  # which costs nothing
                        completion = send(**limits)
                        break
                else:
                    completion = send(**last)
            self._count(completion.usage)
            message = completion.choices[0].message
            refusal, answer = message.refusal, message.parsed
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
            raise NoAnswerError("the model's answer was cut off at the token limit") from error
        except openai.ContentFilterFinishReasonError as error:
            raise NoAnswerError("the model refused") from error
        except NoAnswerError:
            raise
        except Exception as error:
            # The client does not validate the envelope, so a hostile one can fail in any way.
            _log.info("malformed answer from the model: %s", type(error).__name__)
            raise NoAnswerError("the model's answer was malformed") from error
        if refusal:
            raise NoAnswerError("the model refused")
        if not isinstance(answer, shape):
            raise NoAnswerError("the model's answer was malformed")
        return answer

    def _count(self, usage: object) -> None:
        for kind, name in (("input", "prompt_tokens"), ("output", "completion_tokens")):
            count = getattr(usage, name, None)
            if isinstance(count, int) and 0 < count < 2**31:
                self.on_tokens(kind, count)


def _count_in(environment: Mapping[str, str], name: str) -> int | None:
    given = environment.get(name, "").strip()
    if given and not re.fullmatch("[1-9][0-9]{0,8}", given):
        raise ModelSettingError(f"{name} should be a whole number above 0")
    return int(given) if given else None


def _bounded(chunks: Iterable[bytes], deadline: float) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if time.monotonic() > deadline:
            raise NoAnswerError("the model did not answer in time")
        if size > MAX_ANSWER_BYTES:
            raise NoAnswerError("the model's answer was too long")
        yield chunk
