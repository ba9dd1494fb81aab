from collections.abc import Iterator

from waveport.analysis.assembly import ptx_statements
from waveport.analysis.unit import Unit
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, rule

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
    for head, instruction in ptx_statements(unit):
        yield Report(
            head,
            f"Does not build for {unit.target.card}: inline PTX",
            f"`{instruction[:60]}` is a PTX instruction, and no vendor guard keeps an AMD build "
            "from it.",
            "Put the statement under `#ifndef __HIPCC__`, with a C++ version beside it.",
            key="",
        )
