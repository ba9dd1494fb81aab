"""Calls a check's reference. It is run as a script, in a process of its own."""

import inspect
import json
import runpy
import sys
from collections.abc import Mapping
from pathlib import Path

import ml_dtypes  # noqa: F401 - teaches NumPy the names of bfloat16 and FP8
import numpy as np


def main(request_file: str) -> None:
    request = json.loads(Path(request_file).read_bytes())
    file, name = Path(request["file"]), request["function"]
    sys.path.insert(0, str(file.parent))
    function = runpy.run_path(str(file), run_name=file.stem).get(name)
    if not callable(function):
        sys.exit(f"{file.name} has no function {name}")

    given = request["values"]
    for key, (path, dtype, shape, offset, size) in request["arrays"].items():
        given[key] = np.fromfile(path, np.uint8, size, offset=offset).view(dtype).reshape(shape)
    wanted = inspect.signature(function).parameters
    if not any(each.kind is each.VAR_KEYWORD for each in wanted.values()):
        given = {key: value for key, value in given.items() if key in wanted}
    knobs = {key: value for key, value in request["knobs"].items() if key in wanted}
    returned = function(**given, **knobs)

    if not isinstance(returned, Mapping):
        sys.exit(f"{name} should return a dict of outputs, not {type(returned).__name__}")
    for key in returned.keys() - request["outputs"].keys():
        sys.exit(f"{name} returns {key!r}, which is not an argument with out = true")
    for key, path in request["outputs"].items():
        if path is None:
            continue
        if key not in returned:
            sys.exit(f"{name} does not return {key!r}")
        array = np.asarray(returned[key])
        if not np.can_cast(array.dtype, np.float64, "same_kind"):
            sys.exit(f"{name} returns {key!r} as {array.dtype}, not as real numbers")
        # A .npy file cannot name the types of ml-dtypes, and float32 holds each of them exactly.
        np.save(path, array if array.dtype.isbuiltin == 1 else array.astype(np.float32))


if __name__ == "__main__":
    main(sys.argv[1])
