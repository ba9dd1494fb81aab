"""The `[[check]]` table."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from waveport.checks.dtypes import DTYPES
from waveport.checks.fields import (
    DEFAULT_NOISE,
    EntryName,
    Identifier,
    Line,
    Noise,
    Rounds,
    Seconds,
    Table,
    Word,
)
from waveport.checks.formula import evaluate
from waveport.checks.knobs import LoadedKnobs, Setting, describe, load_knobs

Case = Mapping[str, int | float]
Shape = tuple[int, ...]

_Tolerance = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_CUDA_SUFFIXES = (".cu", ".cuh")
_Launch = Annotated[Word, Field(min_length=1)]
_Cases = Annotated[list[dict[Identifier, Any]], Field(max_length=100)]


class CheckArgument(Table):
    dtype: str
    shape: Annotated[list[Any], Field(max_length=16)]
    fill: Literal["normal", "uniform", "integers", "zeros", "ones", "ramp"] | None = None
    low: Any = None
    high: Any = None  # exclusive
    step: Annotated[int, Field(ge=0, lt=2**31)] = 1  # of a ramp
    out: bool = False
    compare: Literal["elementwise", "sorted", "dump", "per-wave"] = "elementwise"
    atol: _Tolerance | None = None
    rtol: _Tolerance | None = None
    ctype: Line | None = None

    @field_validator("dtype")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in DTYPES:
            raise ValueError(f"should be one of {', '.join(DTYPES)}")
        return name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        numbers = [*self.shape, *(each for each in (self.low, self.high) if each is not None)]
        if not all(type(each) in (int, float, str) for each in numbers):
            raise ValueError("shape, low and high should hold numbers, or formulas in quotes")
        if self.fill is None and not self.out:
            raise ValueError("should have a fill, or out = true")
        if self.fill == "integers" and self.high is None:
            raise ValueError('fill = "integers" needs high, and takes low')
        if self.fill not in ("integers", "uniform") and (self.low, self.high) != (None, None):
            raise ValueError('low and high go with fill = "integers" or "uniform"')
        if self.fill in ("normal", "uniform") and DTYPES[self.dtype].limits:
            raise ValueError(f'{self.dtype} takes fill = "integers", with low and high')
        if self.fill != "ramp" and "step" in self.model_fields_set:
            raise ValueError('step goes with fill = "ramp"')
        if not self.out and {"compare", "atol", "rtol"} & self.model_fields_set:
            raise ValueError("compare, atol and rtol need out = true")
        return self

    def shape_for(self, values: Setting) -> Shape:
        sizes = [evaluate(size, values, whole=True) for size in self.shape]
        if not all(size >= 0 and float(size).is_integer() for size in sizes):
            raise ValueError(f"the shape {sizes} should hold whole numbers, none below 0")
        return tuple(map(int, sizes))

    def range_for(self, values: Setting) -> tuple[float, float]:
        whole = self.fill == "integers"
        low = evaluate(0 if self.low is None else self.low, values, whole=whole)
        high = evaluate(1 if self.high is None else self.high, values, whole=whole)
        if not (low < high and math.isfinite(high - low)):
            raise ValueError(f"low ({low}) should be below high ({high}), which is exclusive")
        least, past = DTYPES[self.dtype].limits or (-(2**63), 2**63)
        if whole and not (least <= low and high <= past and low % 1 == high % 1 == 0):
            raise ValueError(f"low and high should be integers from {least} to {past}")
        return low, high


class Check(Table):
    """One kernel, compared with a reference."""

    name: EntryName
    source: Annotated[Line, Field(min_length=1)]
    launch: Annotated[dict[EntryName, _Launch], Field(min_length=1, max_length=20)]
    reference: Line | None = None
    args: Annotated[dict[Identifier, CheckArgument], Field(max_length=50)]
    cases: Annotated[_Cases, Field(min_length=1)] = [{}]
    bench: _Cases = []
    bytes: str | float | None = None
    flops: str | float | None = None
    atol: _Tolerance | None = None  # by default, from the size of the expected values
    rtol: _Tolerance = 2e-2
    knobs: dict[str, Any] | list[dict[str, Any]] = {}
    include: list[Line] = []
    defines: dict[Identifier, Line | int] = {}
    flags: dict[Literal["hip", "cuda"], list[Word]] = {}
    races: bool = True
    timeout: Seconds = 60
    memory_gib: Annotated[float, Field(gt=0, le=2**20)] | None = None
    noise: Noise = DEFAULT_NOISE
    rounds: Rounds = 12

    @field_validator("launch", mode="before")
    @classmethod
    def _one_or_several(cls, value: object) -> object:
        if not isinstance(value, str | dict):
            raise ValueError("should be a line of C++, or a table of named ones")
        return {"launch": value} if isinstance(value, str) else value

    @field_validator("reference")
    @classmethod
    def _names_a_function(cls, value: str) -> str:
        file, _, function = value.rpartition(":")
        if not (file and function.isidentifier()) and not value.lower().endswith(_CUDA_SUFFIXES):
            raise ValueError(
                'should name a file and a function, as in "reference.py:row_sum", or a .cu file'
            )
        return value

    @field_validator("cases", "bench")
    @classmethod
    def _hold_numbers(cls, cases: list[dict[str, Any]]) -> list[dict[str, Any]]:
        for name, value in (item for case in cases for item in case.items()):
            if not isinstance(value, int | float) or not abs(value) < 2**63:
                raise ValueError(f"{name} should be a number within 64 bits")
        return [{k: int(v) if isinstance(v, bool) else v for k, v in c.items()} for c in cases]

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if not self.outputs:
            raise ValueError("args should hold an output: one with out = true")
        if both := self.args.keys() & self.value_names:
            raise ValueError(f"{min(both)} names both an argument and a case value")
        if not self.loaded_knobs.warnings:  # a formula may name a knob that was skipped
            self.validate_formulas(self.loaded_knobs.defaults)
        return self

    def validate_formulas(self, setting: Setting) -> None:
        for case in (*self.cases, *self.bench):
            values, key = {**case, **setting}, ""
            try:
                for name, argument in self.args.items():
                    key = f"args.{name}"
                    argument.shape_for(values)
                    argument.range_for(values)
                for key, work in (("bytes", self.bytes), ("flops", self.flops)):
                    if (
                        case in self.bench
                        and work is not None
                        and not (0 <= evaluate(work, values) < math.inf)
                    ):
                        raise ValueError(f"{key} should not be negative")
            except ValueError as error:
                raise ValueError(f"{key}, for the case {case_name(case)}: {error}") from None

    @property
    def unported(self) -> "Check | None":
        """The same check of the CUDA source, where that is the reference."""
        if not self.reference or not self.reference.lower().endswith(_CUDA_SUFFIXES):
            return None
        return self.model_copy(update={"source": self.reference, "reference": None})

    @property
    def reference_file(self) -> str:
        named = self.reference or ""
        return named if self.unported else named.rpartition(":")[0]

    @property
    def outputs(self) -> dict[str, CheckArgument]:
        return {name: argument for name, argument in self.args.items() if argument.out}

    @property
    def value_names(self) -> set[str]:
        return {name for case in (*self.cases, *self.bench) for name in case}

    @cached_property
    def loaded_knobs(self) -> LoadedKnobs:
        return load_knobs(self.knobs, {*self.args, *self.value_names, *self.defines})


def case_name(case: Case) -> str:
    return describe(case) or "default"
