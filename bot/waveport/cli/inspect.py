"""waveport inspect"""

import json
import sys
from pathlib import Path
from typing import Literal

from waveport.cli.usage import UsageError
from waveport.codeobject.inspection import inspect_file
from waveport.codeobject.span import BinaryError
from waveport.report.binary.inspection import inspection_json, inspection_lines
from waveport.report.markdown import printable


def inspect(
    file: Path,
    /,
    *,
    format: Literal["text", "json"] = "text",
    target: str | None = None,
    disassemble: bool = False,
    skip_instructions: bool = False,
) -> int:
    """Show the targets, kernels and resources of an AMD GPU binary.

    Parameters
    ----------
    file
        A code object, an offload bundle, or an object, library or executable that embeds them.
    format
        What goes to standard output.
    target
        Only the code for this processor, such as gfx942.
    disassemble
        Also list every instruction.
    skip_instructions
        Do not count instructions, which takes most of the time.
    """
    try:
        found = inspect_file(
            file, target=target, count=not skip_instructions, keep_instructions=disassemble
        )
    except BinaryError as error:
        raise UsageError(f"{file}: {error}") from None
    if disassemble and all(each.listings is None for each in found.objects):
        raise UsageError(" ".join(found.warnings))
    if format == "json":
        print(json.dumps(inspection_json(found), indent=2))
    else:
        for line in inspection_lines(found):
            print(printable(line.replace("\n", " ")))
    for warning in found.warnings:
        print(f"waveport: {printable(warning)}", file=sys.stderr)
    return 0
