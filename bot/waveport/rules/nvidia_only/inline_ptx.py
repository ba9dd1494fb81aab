import re
from collections.abc import Iterator

from waveport.analysis.unit import Unit
from waveport.cpp.text import Span
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, rule

_ASM_WORDS = frozenset({"asm", "__asm", "__asm__"})
_TEMPLATE = re.compile(r"(?:[^:;()]++|\([^()]*+\))*+")  # up to the operands
_STRING = re.compile(r'"[ ]*"')
# PTX gives an operation dotted qualifiers. ARM's `b.ne` and `add.w` have shorter parts.
_PTX = re.compile(
    r"(?<![\w.%$])([a-z][a-z0-9]+(?:\.[a-zA-Z0-9_:]{2,})+|exit|trap|brkpt)(?=[\s;\"\\.])"
)
_OTHER_ASSEMBLY = re.compile(
    r"llvm\.|(?<![\w.])(?:v|s|ds|global|buffer|flat|scratch)_[a-z]|\bv\d+\.\d+[bhsd]"
)

EXP = changed(
    """
    __device__ float fast_exp2(float x) {
      asm("ex2.approx.f32 %0, %0;" : "+f"(x));
      return x;
    }
    """,
    "  asm(",
    "#ifdef __HIPCC__\n  x = exp2f(x);\n#else\n  asm(",
    "(x));\n  return",
    "(x));\n#endif\n  return",
)
QUIET = (
    '__device__ void fence() { asm volatile("" ::: "memory"); }',
    '__device__ void wait() { asm volatile("s_waitcnt vmcnt(0)" ::: "memory"); }',
    'void relax() { asm volatile("pause"); }',
)


@rule(
    "inline-ptx",
    Severity.CRITICAL,
    Effect.BUILD_ERROR,
    EXP,
    quiet=QUIET,
    compiler_says=r"\basm\b|assembly|constraint",
    rewrite="inline PTX has to be rewritten",
)
def inline_ptx(unit: Unit) -> Iterator[Report]:
    """An `asm` statement holds PTX, and an AMD build reaches it.

    PTX is NVIDIA's assembly language. clang rejects its `"f"` and `"l"` constraints at once, and
    the instructions themselves as soon as a kernel uses the function.
    """
    for name in sorted(_ASM_WORDS & unit.words):
        for keyword in unit.spellings(name):
            if instruction := _instruction(unit, keyword):
                yield Report(
                    keyword._replace(end=instruction.end),
                    f"Does not build for {unit.target.card}: inline PTX",
                    f"`{_spelling(instruction)}` is a PTX instruction, and no vendor guard keeps "
                    "an AMD build from it.",
                    "Put the statement under `#ifndef __HIPCC__`, with a C++ version beside it.",
                    key="",
                )


def _instruction(unit: Unit, keyword: Span) -> Span | None:
    file = unit.file
    opening = file.masked.find("(", keyword.end, keyword.end + 40)
    if opening < 0:
        return None
    template = _TEMPLATE.match(file.masked, opening + 1)
    for string in _STRING.finditer(file.masked, opening, template.end() if template else opening):
        if _OTHER_ASSEMBLY.search(file.text, *string.span()):
            return None
        text = re.sub(r"\\[nt]", "  ", file.text[string.start() : string.end()])
        if match := _PTX.search(text):
            return Span(file, string.start() + match.start(1), string.start() + match.end(1))
    return None


def _spelling(instruction: Span) -> str:
    return instruction.file.text[instruction.start : instruction.end][:60]
