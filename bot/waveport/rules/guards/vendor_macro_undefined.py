from collections.abc import Iterator

from waveport.analysis.switches import unseen_switches, withdrawn_switches
from waveport.analysis.unit import Unit
from waveport.findings import Effect, Severity
from waveport.rules.rule import STOPPED, UNDECLARED, Report, changed, rule

PLATFORM = {"platform.h": "#ifdef __HIP_PLATFORM_AMD__\n#define APP_ON_HIP\n#endif\n"}
NOT_INCLUDED = changed(
    """
    #include <cuda_runtime.h>

    #ifdef APP_ON_HIP
    constexpr int kUnroll = 8;
    #else
    constexpr int kUnroll = 4;
    #endif
    """,
    "#include <cuda_runtime.h>\n",
    '#include <cuda_runtime.h>\n#include "platform.h"\n',
    beside=PLATFORM,
)


@rule(
    "vendor-macro-undefined",
    Severity.HIGH,
    Effect.WRONG_RESULT,
    NOT_INCLUDED,
    compiler_says=rf"{UNDECLARED}|{STOPPED}",
)
def vendor_macro_undefined(unit: Unit) -> Iterator[Report]:
    """The AMD branch is chosen by a macro from a header that this file does not include.

    An undefined macro is no error in `#if`, so AMD silently takes NVIDIA's branch. The same happens
    after another header's `#undef`. A macro that a build file may set, or that a header which the
    scanner cannot see may define, is left alone.
    """
    for name, span, definition in unseen_switches(unit):
        header = definition.file.path
        yield Report(
            span,
            f"{unit.target.card} takes the wrong branch: `{name}` is not defined here",
            f"`{header}` defines it, and this file does not include that header.",
            f"Include `{header}` above this test.",
            key=name,
            causes=[(definition, "defined here")],
        )
    for name, span, undef in withdrawn_switches(unit):
        yield Report(
            span,
            f"{unit.target.card} takes the wrong branch: `{name}` is not defined here",
            f"`{undef.file.path}` undefines it above this test.",
            "Remove that `#undef`, or test `__HIP_PLATFORM_AMD__`.",
            key=name,
            common=name,
            causes=[(undef, "undefined here")],
        )
