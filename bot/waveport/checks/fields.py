"""The kinds of value that `[[command]]` and `[[check]]` tables share."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

MAX_TIMEOUT_SECONDS = 24 * 3600
IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]*"


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("should not hold a NUL character")
    return text


def _one_line(name: str) -> str:
    if any(unicodedata.category(letter) == "Cc" for letter in name):
        raise ValueError("should be one line, with no control character")
    return name


Word = Annotated[str, AfterValidator(_without_nul)]
Line = Annotated[str, AfterValidator(_one_line)]
EntryName = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_one_line)]
Identifier = Annotated[str, Field(pattern=f"^{IDENTIFIER}$")]
Seconds = Annotated[float, Field(gt=0, le=MAX_TIMEOUT_SECONDS)]
Noise = Annotated[float, Field(ge=0, le=1)]
Rounds = Annotated[int, Field(ge=8, le=100, multiple_of=2)]  # fewer pairs give no 99% interval

DEFAULT_NOISE = 0.03


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)
