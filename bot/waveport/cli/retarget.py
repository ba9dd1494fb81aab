"""waveport retarget"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Literal

from waveport.cli.usage import UsageError
from waveport.codeobject.containers import Embedded, code_objects
from waveport.codeobject.demangle import demangled
from waveport.codeobject.llvm import ToolError
from waveport.codeobject.processors import PROCESSORS
from waveport.codeobject.retarget import RetargetOutcome, closest_objects, retarget_object
from waveport.codeobject.span import BinaryError
from waveport.report.binary.retarget import retarget_json, retarget_lines
from waveport.report.markdown import printable
from waveport.writing import write_whole

_STATUSES = {RetargetOutcome.BLOCKED: 3, RetargetOutcome.RECOMPILE: 3, RetargetOutcome.INVALID: 5}


def retarget(
    file: Path,
    /,
    *,
    to: str,
    output: Path | None = None,
    format: Literal["text", "json"] = "text",
    object: str = "",
    skip_failed_kernels: bool = False,
    verify_idempotence: bool = False,
) -> int:
    """Say whether a binary built for one AMD GPU carries over to another.

    Exit status: 0 it does, 2 bad input, 3 cannot be translated, 5 failed validation.

    Parameters
    ----------
    file
        A code object, an offload bundle, or an object, library or executable that embeds them.
    to
        The processor to carry it over to, such as gfx950.
    output
        Write the translated code object here. Only for the same processor, and gfx942 to gfx950.
    format
        What goes to standard output.
    object
        Only the code object whose id starts with this, as `waveport inspect` shows it.
    skip_failed_kernels
        Translate the kernels that have no blocker, and make the others unusable.
    verify_idempotence
        Translate the input and the output again, and require the same bytes.
    """
    if (target := PROCESSORS.get(to)) is None:
        raise UsageError(f"--to {to}: not an AMD processor; they are {', '.join(PROCESSORS)}")
    results, names = [], list[str]()
    try:
        wanted = closest_objects(file, target, object)
        several = len(wanted) > 1
        for found in code_objects(file):
            if isinstance(found, Embedded) and found.object.id in wanted:
                code = found.object
                wanted.remove(code.id)
                result = retarget_object(
                    code, target, skip_failed=skip_failed_kernels, verify=verify_idempotence
                )
                content = None if several else result.content
                results.append(replace(result, place=found.place, content=content))
                names += [*result.blockers, *(function.name for function in code.functions)]
    except BinaryError as error:
        raise UsageError(f"{file}: {error}") from None
    except ToolError as error:
        raise UsageError(f"cannot check {file} for {to}, as {error}") from None
    status = max(_STATUSES.get(result.outcome, 0) for result in results)
    unvalidated = any(result.outcome is RetargetOutcome.UNVALIDATED for result in results)
    written = None if status or unvalidated else output
    if written:
        if (content := results[0].content) is None:
            ids = ", ".join(result.id[:16] for result in results[:10])
            raise UsageError(f"{file} holds several code objects: name one with --object ({ids})")
        _write(written, content, file)
    if format == "json":
        print(json.dumps(retarget_json(results, to, demangled(names), written), indent=2))
    else:
        for line in retarget_lines(results, to, demangled(names), written):
            print(printable(line.replace("\n", " ")))
    if output and unvalidated and not status:
        raise UsageError(f"{output} was not written: that needs an LLVM that knows {to}")
    return status


def _write(path: Path, content: bytes, source: Path) -> None:
    """Whole or not at all."""
    try:
        if path.exists() and path.samefile(source):
            raise UsageError(f"--output {path} is the input, which would be lost")
        write_whole(path, content)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
