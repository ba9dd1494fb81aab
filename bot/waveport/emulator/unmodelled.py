"""Tells what the emulator lacks from what is wrong in the user's code, and cuts the former out.

A function that does not compile because it uses a vendor library, a matrix core or a texture gets
a body that ends the run as not emulated. So only a check that reaches it is skipped.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from waveport.cpp.text import Span
from waveport.emulator.outcome import BuildFailed, BuildStoppedError, NotEmulated
from waveport.emulator.text import Splice, Text, new_body
from waveport.vendors.headers import (
    PYTORCH_HEADERS,
)
from waveport.vendors.hipnames import hip_name
from waveport.vendors.libraries import libraries_named_in

_VENDOR_NAME = re.compile(
    r"""__(?!waveport)\w+ | _Float16\w* | (?:hip|cuda|make_hip|make_cu)[A-Z_]\w*
        | (?:HIP|HIPRT|CU|CUDA|CUDART)_\w+ | CU[a-z]\w+
        | (?:tex|surf)(?:[123]D|Cubemap)\w* | texture | surface | nvcuda | wmma | cuda
        | cooperative_groups | cg | cub | hipcub | thrust | (?:hip|cu)(?:blas|rand)\w+
        | (?:erfcx|cyl_bessel_i[01]|r?norm)f? | (?:un)?safeAtomic\w+""",
    re.VERBOSE,
)
_UNKNOWN_NAME = re.compile(
    r"""'\w+'\ (?:in\ namespace|is\ not\ a\ member\ of)
          \ '(cooperative_groups|cg|cub|hipcub|cuda|nvcuda|thrust)\b
        | '(\w+)'\ (?:was\ not\ declared | does\ not\ name | has\ not\ been\ declared
                  | is\ not\ a\ namespace-name | in\ namespace )
        | '(?:const\ )?(?:class|struct)\ (cooperative_groups)::.*has\ no\ member
        | '(?:struct\ |union\ )?(hip[A-Z]\w+)(?:::<unnamed>)?'.*has\ no\ member
        | no\ arguments\ to\ '(\w+)'
        | \b(__vector)\(\d
        | (?:member\ of|incomplete\ type)\ '(?:class\ |struct\ )?(cub|hipcub)\b
        | '(?:class\ |struct\ |using\ \w+\ =\ class\ )?(cub|hipcub)::""",
    re.VERBOSE,
)
_MESSAGE = re.compile(
    r"^(.+?):(\d+):(\d+): +(?:error: (.*)|required (?:from|by) .*)$", re.MULTILINE
)
_WORD = re.compile(r"[A-Za-z_]\w*")
_PARTLY_MODELLED = ("cuBLAS", "cuRAND", "Thrust")
_OF_PYTORCH = re.compile(r"at|c10|torch|py|pybind11|(?:AT|C10|TORCH|PYBIND11)_\w+")
_TORCHS_ATOMICS = re.compile(
    r"(?:ATen/(?:cuda|hip)/(?:Atomic|\w+ApplyUtils)|TH[CH]/\w+Atomics)\.cuh"
)
_TORCHS_ADD = """
#ifndef gpuAtomicAddNoReturn
#define gpuAtomicAddNoReturn gpuAtomicAdd
template <class T, class U> T gpuAtomicAdd(T* sum, U value) { return atomicAdd(sum, T(value)); }
#endif
"""


_Declaration = tuple[Span, list[str]]  # its whole text, and the names that it declares


def in_place_of(header: str) -> str:
    """What an absent header is taken to hold. Many kernels need only torch's atomic sum."""
    return _TORCHS_ADD if _TORCHS_ATOMICS.fullmatch(header) else ""


def lacking_name(errors: str) -> str | None:
    """The first undeclared name that a GPU toolchain might have supplied."""
    names = (_unknown_name(error[4] or "") for error in _MESSAGE.finditer(errors))
    return next((n for n in names if n and (hip_name(n) or _VENDOR_NAME.fullmatch(n))), None)


def _unknown_name(message: str) -> str | None:
    unknown = _UNKNOWN_NAME.search(message)
    return unknown[unknown.lastindex or 0] if unknown else None


def _declaration_at(text: Text, offset: int) -> _Declaration | None:
    """The function, the statement or else the class that holds `offset`."""
    if function := text.function_at(offset):
        return function.span, [function.name]
    view, code = text.view, text.code
    classes = [(each.head[0], each) for each in reversed(view.regions) if each.head and each.end]
    for each in view.statements:
        _, start, end = each.span
        if start <= offset <= end:  # the `g` of `struct {…} g;` goes with its class
            heads = (
                at for at, own in classes if own.end <= start and code[own.end : start].isspace()
            )
            whole = Span(view.file, next(heads, start), end + 1)
            return whole, [entity.name for entity in each.entities]
    for start, own in classes:
        if start <= offset < own.end:
            return Span(view.file, start, code.find(";", own.end) + 1), [own.name]
    return None


@dataclass
class Cutter:
    """Takes out what does not compile, round by round, and remembers why each name is gone."""

    file_name: str  # of the text without its markers
    absent_headers: Sequence[str]
    causes: dict[str, str] = field(default_factory=dict)

    @property
    def first_cause(self) -> str:
        return next(iter(self.causes.values()), None) or describe_absent(self.absent_headers)

    def without_failures(self, text: Text, errors: str) -> Text:
        """Raises `BuildStoppedError` where nothing more can be cut."""
        edits: dict[Span, Splice] = {}
        for offset, (whole, names), message in self._located(text, errors):
            if whole in edits:
                continue
            cause = self._cause(message, text.code[whole.start : whole.end])
            if (function := text.function_at(offset)) and offset > function.body.start:
                refusal = text.refusal(offset, cause or message[:300], is_mistake=not cause)
                edits[whole] = new_body(function, f"{refusal};")
                continue
            if not cause:
                path, line = text.place(offset)
                mistake = f"{path}:{line}: error: {message}"
                # What a library would have defined as a macro can break any syntax.
                if not self.absent_headers:
                    raise BuildStoppedError(BuildFailed(mistake))
                cause = f"{describe_absent(self.absent_headers)} ({message[:120]})"
            edits[whole] = Splice(whole.start, whole.end, "")
            self.causes |= {name: cause for name in names if name and name not in self.causes}
        cut = text.edited(edits.values())
        if cut.content == text.content:
            name = lacking_name(errors)
            raise BuildStoppedError(NotEmulated(describe(name) if name else self.first_cause))
        return cut

    def _located(self, text: Text, errors: str) -> Iterator[tuple[int, _Declaration, str]]:
        """An error in a library's template belongs to the project's code that asked for it."""
        asked_at: list[int] = []
        is_in_context = False
        for said in _MESSAGE.finditer(errors):
            is_ours = said[1] == self.file_name
            offsets = [text.line_starts[int(said[2]) - 1] + int(said[3]) - 1] if is_ours else []
            if not said[4]:
                asked_at = asked_at + offsets if is_in_context else offsets
            is_in_context = not said[4]
            for offset in (*offsets, *asked_at) if said[4] else ():
                if text.code[offset : offset + 1].strip() and (
                    found := _declaration_at(text, offset)
                ):
                    yield offset, found, said[4]
                    break

    def _cause(self, message: str, code: str) -> str | None:
        """None where the error is the code's own."""
        if name := _unknown_name(message):
            if name not in self.causes and (cause := self._cause_of(name, message)):
                self.causes[name] = cause
            if name in self.causes:
                return self.causes[name]
        # g++ goes on with `int` for an unknown type, and later errors follow from that.
        known = (self.causes[word] for word in _WORD.findall(code) if word in self.causes)
        return next(known, None)

    def _cause_of(self, name: str, message: str) -> str | None:
        if _OF_PYTORCH.fullmatch(name) and any(
            header.startswith(PYTORCH_HEADERS) for header in self.absent_headers
        ):
            return f"it uses PyTorch ({name}), which `waveport emulate` runs and a check cannot"
        if name in ("cub", "hipcub"):
            return f"this part of CUB is not in the emulator ({message[:120]})"
        if name == "cuda":
            return f"this part of libcu++ is not in the emulator ({message[:120]})"
        as_nvidias = re.sub("^hip", "cu", name)
        if library := next(libraries_named_in(f"{name}:: {as_nvidias}"), None):
            if library.name in _PARTLY_MODELLED:
                return f"this part of {library.name} ({name}) is not in the emulator"
            return f"{library.name} ({name}) cannot be emulated"
        if hip_name(name) or _VENDOR_NAME.fullmatch(name):
            return describe(name)
        if self.absent_headers:
            return f"{name} is not declared, and {describe_absent(self.absent_headers)}"
        return None


def describe_absent(headers: Sequence[str]) -> str:
    if not headers:
        return "a part of it cannot be emulated"
    return f"the library of <{'>, <'.join(headers[:3])}> cannot be emulated"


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
