"""A check's knobs: typed build-time values, which reach the kernel as macros."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import AliasChoices, Field, TypeAdapter, ValidationError, model_validator

from waveport.checks.fields import IDENTIFIER, Table
from waveport.cpp.variables import assignments, declares_a_number

Value = int | float | str
Setting = Mapping[str, Value]

_FLOAT_POINTS = 5
_TOKENS = re.compile(r"[\w.:+<>, -]*", re.ASCII)  # nothing that could end a macro or a statement
_LIST = AliasChoices("values", "choices")
_Whole = Annotated[int, Field(gt=-(2**62), lt=2**62)]
_Finite = Annotated[float, Field(allow_inf_nan=False)]


class _Knob(Table):
    default: Any
    description: str = ""
    deprecated: bool = False

    def allows(self, value: Any) -> bool:
        raise NotImplementedError

    @property
    def allowed(self) -> str:
        raise NotImplementedError

    @model_validator(mode="after")
    def _default_is_allowed(self) -> Self:
        least, most = getattr(self, "min", None), getattr(self, "max", None)
        if least is not None and most is not None and least > most:
            raise ValueError("its min is above its max")
        if not self.allows(self.default):
            raise ValueError(f"its default should be {self.allowed}")
        return self

    def parse(self, text: str) -> Value:
        """Raises `ValueError`, which names the allowed values."""
        try:
            value: Value = type(self.default)(text)
        except ValueError:
            raise ValueError(f"should be {self.allowed}") from None
        if not self.allows(value):
            raise ValueError(f"should be {self.allowed}")
        return value


class IntKnob(_Knob):
    type: Literal["int"]
    default: _Whole
    min: _Whole | None = None
    max: _Whole | None = None
    step: Annotated[int, Field(ge=1)] = 1
    values: list[_Whole] | None = Field(None, validation_alias=_LIST)

    @property
    def candidates(self) -> Sequence[Value]:
        if self.values is not None:
            return list(dict.fromkeys(self.values))
        if self.min is None or self.max is None:
            return [self.default]
        return range(self.min, self.max + 1, self.step)

    def allows(self, value: int) -> bool:
        if self.values is None:
            return _within(value, self.min, self.max) and (value - (self.min or 0)) % self.step == 0
        if {"min", "max", "step"} & self.model_fields_set:
            raise ValueError("it should have a range or a list of values, not both")
        return value in self.values

    @property
    def allowed(self) -> str:
        if self.values is not None:
            return f"one of {', '.join(map(str, self.values))}"
        steps = f" in steps of {self.step}" if self.step > 1 else ""
        return f"an integer{_range(self.min, self.max)}{steps}"


class FloatKnob(_Knob):
    type: Literal["float"]
    default: _Finite
    min: _Finite | None = None
    max: _Finite | None = None

    @property
    def candidates(self) -> Sequence[Value]:
        if self.min is None or self.max is None:
            return [self.default]
        shares = (point / (_FLOAT_POINTS - 1) for point in range(_FLOAT_POINTS))
        return sorted({self.default, *(self.min * (1 - s) + self.max * s for s in shares)})

    def allows(self, value: float) -> bool:
        return _within(value, self.min, self.max)

    @property
    def allowed(self) -> str:
        return f"a number{_range(self.min, self.max)}"


class StringKnob(_Knob):
    type: Literal["string"]
    default: str
    choices: list[str] | None = Field(None, validation_alias=_LIST)
    max_length: Annotated[int, Field(ge=1, le=1000)] = 100

    @property
    def candidates(self) -> Sequence[Value]:
        return list(filter(self.allows, dict.fromkeys(self.choices or [self.default])))

    def allows(self, value: str) -> bool:
        listed = _TOKENS.fullmatch(value) if self.choices is None else value in self.choices
        return bool(listed) and value.isprintable() and len(value) <= self.max_length

    @property
    def allowed(self) -> str:
        if self.choices is not None:
            return f"one of {', '.join(self.choices)} (at most {self.max_length} characters)"
        return f"at most {self.max_length} letters, digits, spaces or _ . : + - < > ,"


Knob = IntKnob | FloatKnob | StringKnob
_KNOB: TypeAdapter[Knob] = TypeAdapter(Annotated[Knob, Field(discriminator="type")])


@dataclass(frozen=True)
class LoadedKnobs:
    knobs: Mapping[str, Knob]
    warnings: tuple[str, ...]  # one for each that was skipped

    @property
    def defaults(self) -> dict[str, Value]:
        return {name: knob.default for name, knob in self.knobs.items()}


def load_knobs(
    declared: Mapping[str, Any] | Sequence[Mapping[str, Any]], taken: Collection[str]
) -> LoadedKnobs:
    """`declared` is a table by name, or a list of tables that each have a `name`."""
    if isinstance(declared, Mapping):
        named = list(declared.items())
    else:
        named = [
            (str(table.get("name", "")), {key: table[key] for key in table if key != "name"})
            for table in declared
        ]
    knobs: dict[str, Knob] = {}
    warnings = []
    for name, table in named:
        if not re.fullmatch(IDENTIFIER, name):
            fault = "its name should be a C identifier"
        elif name in knobs or name in taken:
            fault = "another knob, argument, case value or define has that name"
        else:
            try:
                knobs[name] = _KNOB.validate_python(table)
                continue
            except ValidationError as error:
                fault = _first_fault(error)
        warnings.append(f"The knob {name} was skipped: {fault}.")
    return LoadedKnobs(knobs, tuple(warnings))


def describe(values: Setting) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items())


def _within(value: float, least: float | None, most: float | None) -> bool:
    above, below = least is None or least <= value, most is None or value <= most
    return above and below and abs(value) < math.inf


def _range(least: float | None, most: float | None) -> str:
    start = "" if least is None else f" from {least}".removesuffix(".0")
    return start if most is None else f"{start or ' up'} to {most}".removesuffix(".0")


def _first_fault(error: ValidationError) -> str:
    problem = error.errors()[0]
    if not problem["loc"]:
        return 'it should be a table whose type is "int", "float" or "string"'
    reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return ": ".join([*map(str, problem["loc"][1:2]), reason])


def is_declared(knob: str, code: str) -> bool:
    """A macro would break the source's own `template <int BLOCK>`, so that one comes after it."""
    is_expected = re.search(rf"\b(?:ifn?def|defined)[ \t(]+{knob}\b", code)
    return not is_expected and declares_a_number(code, knob)


def is_fixed(knob: str, code: str) -> bool:
    """Whether the source has a constant of that name, which the knob cannot change."""
    return is_declared(knob, code) and any(not each.is_default for each in assignments(code, knob))
