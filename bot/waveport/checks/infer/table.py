"""Writes a plan as a `[[check]]`, with each guess marked."""

import json
from collections.abc import Iterator, Sequence

from waveport.checks.dtypes import DTYPES
from waveport.checks.infer.arguments import UndraftableError
from waveport.checks.infer.buffers import Buffer, buffers_of, reach_of
from waveport.checks.infer.cases import usual_case
from waveport.checks.infer.extents import INTEGERS_BELOW
from waveport.checks.infer.kernels import Home
from waveport.checks.infer.plans import Planner, Way

_FINITE_BYTES = 60  # any floating-point number that is made of smaller bytes is finite


def draft_check(home: Home, name: str, source: str) -> str:
    """Raises `UndraftableError` and `UnanalysableError`."""
    planner = Planner(home)
    # A launch line is easier to correct than a call, unless only the launcher can work it out.
    fitting = (
        p
        for p in planner.plans()
        if p.way is not Way.LAUNCHER or (p.asks_device and not p.shares_launcher)
    )
    plan = next(fitting, None)
    if plan is None:
        raise UndraftableError(planner.refusal)
    buffers = buffers_of(plan)
    case = usual_case(plan, buffers)
    reach, outputs = reach_of(plan, buffers, case), outputs_among(buffers)
    values = ", ".join(f"{key} = {value}" for key, value in case.items())
    lines = [
        "[[check]]",
        f"name = {_toml(name)}",
        f"source = {_toml(source)}",
        f"launch = {_toml(plan.text)}{_guess(plan.arguments.guesses)}",
        "# With no reference, the kernel at wave 64 is compared with itself at wave 32.",
        f"# reference = {_toml(f'reference.py:{home.function.name}')}",
        *[f"cases = [{{ {values} }}]{_guess(['the values'])}"] * bool(case),
    ]
    for buffer in buffers:
        keys = argument_table(buffer, reach.shape(buffer.name, case), buffer in outputs)
        listed = ", ".join(f"{key} = {_toml(value)}" for key, value in keys.items())
        guesses = list(_guesses(buffer, keys))
        lines.append(f"args.{buffer.name} = {{ {listed} }}{_guess(guesses)}")
    return "\n".join(lines) + "\n"


def outputs_among(buffers: list[Buffer]) -> list[Buffer]:
    writable = [each for each in buffers if not each.pointee.is_const]
    return [each for each in writable if each.is_output] or writable


def argument_table(
    buffer: Buffer, shape: Sequence[str | int], is_output: bool
) -> dict[str, object]:
    keys: dict[str, object] = {
        "dtype": buffer.dtype,
        "shape": [*shape, *[buffer.count] * (buffer.count > 1)],
    }
    if buffer.ctype:
        keys["ctype"] = buffer.ctype
    is_integer, is_mixed = (
        bool(DTYPES[buffer.dtype].limits),
        buffer.count > 1 and not buffer.is_understood,
    )
    if (buffer.written and not buffer.read) or (buffer.counts and (is_integer or not buffer.read)):
        keys["fill"] = "zeros"
    elif buffer.step:
        keys |= {"fill": "ramp", "step": buffer.step}
    elif is_integer:
        high = 2 if buffer.dtype == "bool" else _FINITE_BYTES if is_mixed else INTEGERS_BELOW
        keys |= {"fill": "integers", "low": 0, "high": high}
    else:
        keys["fill"] = "normal"
    if is_output:
        keys |= {"out": True, **({"compare": "per-wave"} if buffer.follows_device else {})}
    return keys


def _guesses(buffer: Buffer, keys: dict[str, object]) -> Iterator[str]:
    yield "the shape"
    if not buffer.is_understood:
        yield "the dtype"
    if keys["fill"] in ("integers", "ramp"):
        yield "the range"
    if "out" in keys and not buffer.written:
        yield "that it is an output"


def _guess(things: list[str]) -> str:
    return f"  # GUESS: {', '.join(things)}" if things else ""


def _toml(value: object) -> str:
    return json.dumps(
        " ".join(value.splitlines()) if isinstance(value, str) else value, ensure_ascii=False
    )
