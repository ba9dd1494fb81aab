"""Calls a check's reference. It is run as a script, in a process of its own."""

import inspect
import json
import runpy
import sys
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 - teaches NumPy the names of bfloat16 and FP8
import numpy as np


class _UnusableError(Exception):
    """The reference does not keep to its contract."""


def main(request_file: str) -> None:
    request = json.loads(Path(request_file).read_bytes())
    try:
        _save(_call(request), request["function"], request["outputs"])
        return
    except _UnusableError as error:
        complaint = str(error)
    except Exception as error:
        complaint = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != request["file"]:
            frames = frames.tb_next
        if frames:  # the user's own, without those of this script
            traceback.print_exception(type(error), error, frames)
    Path(request["complaint"]).write_text(complaint[:500], "utf-8", "replace")
    sys.exit(1)


def _call(request: dict[str, Any]) -> object:
    file, name = Path(request["file"]), request["function"]
    sys.path[:0] = str(file.parent), str(Path.cwd())
    function = runpy.run_path(str(file), run_name=file.stem).get(name)
    if not callable(function):
        raise _UnusableError(f"{file.name} has no function {name}")

    given = request["values"]
    for key, (path, dtype, shape, offset, size) in request["arrays"].items():
        given[key] = np.fromfile(path, np.uint8, size, offset=offset).view(dtype).reshape(shape)
    wanted = inspect.signature(function).parameters
    if not any(each.kind is each.VAR_KEYWORD for each in wanted.values()):
        given = {key: value for key, value in given.items() if key in wanted}
    knobs = {key: value for key, value in request["knobs"].items() if key in wanted}
    return function(**given, **knobs)


def _save(returned: object, name: str, outputs: dict[str, str | None]) -> None:
    if not isinstance(returned, Mapping):
        form = ", ".join(f'"{key}": …' for key in outputs)
        raise _UnusableError(f"{name} should return {{{form}}}, not {type(returned).__name__}")
    for key in returned.keys() - outputs.keys():
        raise _UnusableError(f"{name} returns {key!r}, which is not an argument with out = true")
    for key, path in outputs.items():
        if path is None:
            continue
        if key not in returned:
            raise _UnusableError(f"{name} does not return {key!r}")
        array = np.asarray(returned[key])
        if not np.can_cast(array.dtype, np.float64, "same_kind"):
            raise _UnusableError(f"{name} returns {key!r} as {array.dtype}, not as real numbers")
        # A .npy file cannot name the types of ml-dtypes, and float32 holds each of them exactly.
        np.save(path, array if array.dtype.isbuiltin == 1 else array.astype(np.float32))


if __name__ == "__main__":
    main(sys.argv[1])
