"""Tells what the emulator lacks from what is wrong in the user's code, and cuts the former out.

A function that does not compile because it uses a vendor library, a matrix core or a texture gets
a body that ends the run as not emulated. So only a check that reaches it is skipped.
"""

import re
from itertools import accumulate

from waveport.emulator.text import Splice, Text
from waveport.vendors.headers import is_framework_header, is_nvidia_header, is_rocm_header
from waveport.vendors.hipnames import hip_name

_VENDOR_NAME = re.compile(
    r"""__(?!waveport)\w+ | _Float16\w* | (?:hip|cuda|make_hip|make_cu)[A-Z_]\w*
        | (?:HIP|HIPRT|CU|CUDA|CUDART)_\w+ | CU[a-z]\w+
        | (?:tex|surf)(?:[123]D|Cubemap)\w* | texture | surface | nvcuda | wmma | cuda
        | cooperative_groups | cg | (?:erfcx|cyl_bessel_i[01]|r?norm)f? | (?:un)?safeAtomic\w+""",
    re.VERBOSE,
)
_UNKNOWN_NAME = re.compile(
    r"""'(\w+)'\ (?:was\ not\ declared | does\ not\ name | has\ not\ been\ declared
                  | is\ not\ a\ namespace-name | in\ namespace )
        | is\ not\ a\ member\ of\ '(cooperative_groups|cg)'
        | '(?:const\ )?(?:class|struct)\ (cooperative_groups)::.*has\ no\ member
        | '(?:struct\ |union\ )?(hip[A-Z]\w+)(?:::<unnamed>)?'.*has\ no\ member
        | no\ arguments\ to\ '(\w+)'
        | \b(__vector)\(\d""",
    re.VERBOSE,
)
_ERROR = re.compile(r"^(.+?):(\d+):(\d+): +(?:error: (.*)|required from here)$", re.MULTILINE)


def is_vendor_header(name: str) -> bool:
    return is_nvidia_header(name) or is_rocm_header(name) or is_framework_header(name)


def lacking_name(errors: str) -> str | None:
    """The first undeclared name that a GPU toolchain might have supplied."""
    for error in _ERROR.finditer(errors):
        if unknown := _UNKNOWN_NAME.search(error[4] or ""):
            name = unknown[unknown.lastindex or 0]
            if hip_name(name) or _VENDOR_NAME.fullmatch(name):
                return name
    return None


def cut_out(text: Text, errors: str, file_name: str, lacking: str) -> Text | None:
    """`errors` are those of the text without its markers. None if nothing more can be cut."""
    line_starts = [0, *accumulate(len(line) + 1 for line in text.content.split("\n"))]
    edits = {}
    for error in _ERROR.finditer(errors):
        if error[1] != file_name or not error[4]:
            continue
        offset = line_starts[int(error[2]) - 1] + int(error[3]) - 1
        if not (declaration := text.declaration_at(offset)):
            continue
        if declaration.body is None or offset <= declaration.body:
            edits[declaration] = Splice(declaration.start, declaration.end, "")
        elif declaration not in edits:
            name = lacking_name(error[0])
            refusal = text.refusal(
                offset, describe(name) if name else f"{lacking} ({error[4][:120]})"
            )
            edits[declaration] = Splice(declaration.body + 1, declaration.end - 1, f"{refusal};")
    cut = text.edited(edits.values())
    return cut if cut.content != text.content else None


def describe(name: str) -> str:
    if re.search("mma|mfma|nvcuda", name):
        return f"matrix cores ({name}) cannot be emulated"
    if name.startswith(("tex", "surf")) or "Texture" in name:
        return f"textures ({name}) cannot be emulated"
    if name in ("cg", "cooperative_groups"):
        return "this part of cooperative groups is not in the emulator"
    if "vector" in name:
        return "this use of Clang's vector types cannot be emulated"
    return f"{name} is not in the emulator"
