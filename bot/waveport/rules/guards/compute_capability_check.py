from collections.abc import Iterator

from waveport.analysis.events import Assertion, Test
from waveport.analysis.unit import Unit
from waveport.analysis.values import Role
from waveport.cpp import integers
from waveport.cpp.text import Span
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule
from waveport.vendors.naming import names_amd

_AMPERE = 8

HOPPER = changed(
    """
    bool use_hopper_path(const cudaDeviceProp& prop) {
      return prop.major >= 9;
    }
    """,
    "  return prop.major >= 9;\n",
    "#ifdef __HIPCC__\n  return false;\n#else\n  return prop.major >= 9;\n#endif\n",
)
QUIET = (
    "bool is_recent(const cudaDeviceProp& prop) { return prop.major >= 6; }",
    "bool is_recent(const Version& library) { return library.major >= 9; }",
)


@rule("compute-capability-check", Severity.HIGH, Effect.WRONG_RESULT, HOPPER, quiet=QUIET)
def compute_capability_check(unit: Unit) -> Iterator[Report]:
    """A test of the compute capability sends an AMD GPU down the path for a recent NVIDIA one.

    On HIP, `major` and `minor` hold the gfx version. MI300X reports 9.4 and passes for Hopper;
    Radeons report 11 or 12 and pass for Blackwell.
    """
    major, minor = int(unit.target.name[3:-2]), int(unit.target.name[-2])
    for trace in unit.host_traces:
        function = trace.function
        if function is None or any(map(names_amd, function.words - {"hipDeviceProp_t"})):
            continue
        # An assertion is a minimum, which AMD passes.
        asserted = {each.site for each in trace.all(Assertion)}
        for test in (test for test in trace.all(Test) if test.site not in asserted):
            scale, wanted = test.left.scale or 1, test.right.number
            if test.left.role is not Role.CAPABILITY or wanted is None:
                continue
            symbol = test.symbol
            reported = major * scale + (minor * scale // 10)
            lowest = wanted + (symbol in (">", "<="))
            passes = integers.compute("==" if symbol in ("==", "!=") else ">=", reported, lowest)
            if (
                lowest >= _AMPERE * scale
                and passes
                and not unit.symbols.chosen_per_vendor(test.site.span)
            ):
                yield Report(
                    test.site,
                    f"{unit.target.card} passes for a recent NVIDIA GPU here",
                    f"HIP reports its compute capability as {major}.{minor}, so {quote(test.site)} "
                    "takes it for a recent NVIDIA GPU.",
                    "On HIP, decide by the prefix of `prop.gcnArchName`.",
                    severity=Severity.NOTE if _enables_tf32(unit, test.site.span) else None,
                )


def _enables_tf32(unit: Unit, test: Span) -> bool:
    """gfx942 has TF32, so passing that test does no harm."""
    return "tf32" in test.location().text.lower() and unit.target.name == "gfx942"
