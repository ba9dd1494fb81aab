from collections.abc import Iterator

from waveport.analysis.names import depends_on_release, is_variable
from waveport.analysis.unit import Unit
from waveport.findings import Effect, Releases, Severity
from waveport.policy import Policy
from waveport.rules.rule import (
    UNDECLARED,
    Report,
    changed,
    lacking,
    release_name,
    rule,
    unless_checked,
)
from waveport.vendors.absent import NEWEST_CHECKED, RUNTIME_FEATURES, by_name
from waveport.vendors.hipnames import absent_names, first_release, is_cuda_name

_FEATURE_OF = by_name(*RUNTIME_FEATURES)
_ABSENT = frozenset(absent_names("runtime")).difference(_FEATURE_OF)
_COMPILE_OUT = "Compile it out with `#ifndef __HIPCC__`."

L2 = changed(
    """
    void reset() {
      cudaCtxResetPersistingL2Cache();
    }
    """,
    "  cudaCtxResetPersistingL2Cache();\n",
    "#ifndef __HIPCC__\n  cudaCtxResetPersistingL2Cache();\n#endif\n",
)
QUIET = ("void begin(cudaStream_t s) { cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); }",)


@rule(
    "unsupported-api", Severity.HIGH, Effect.BUILD_ERROR, L2, quiet=QUIET, compiler_says=UNDECLARED
)
def unsupported_api(unit: Unit) -> Iterator[Report]:
    """An AMD build reaches a runtime call that HIP lacks, or that came with a later ROCm.

    The persisting L2 cache, conditional graph nodes, NvSci, EGL and a few single calls have no HIP
    form. Others count until `rocm` names the release that brought them, as 7.1 did for the batched
    copies. Graphs, memory pools, managed memory and IPC are all portable.
    """
    for name, span in unit.uses(_FEATURE_OF):
        message = f"`{name}` has no HIP counterpart, so hipify leaves it undeclared."
        feature = _FEATURE_OF[name].name
        yield Report(span, lacking(unit, feature), message, _COMPILE_OUT, key=feature)
    for name, span in unit.uses(_ABSENT):
        message = f"{release_name(NEWEST_CHECKED)} has no counterpart of it."
        title, excuse = lacking(unit, f"`{name}`"), unless_checked(unit)
        yield Report(span, title, message, _COMPILE_OUT, key=name, common=name, excuse=excuse)
    yield from _too_new(unit)


def _too_new(unit: Unit) -> Iterator[Report]:
    arrivals = {name: since for name in unit.vendors_words if (since := first_release(name))}
    for name, span in unit.uses([name for name in arrivals if unit.policy.rocm < arrivals[name]]):
        since = arrivals[name]
        if is_variable(unit, name, span) or depends_on_release(unit, span):
            continue
        # Whoever wrote HIP's own name has built with a release that has it.
        is_meant = not is_cuda_name(name) and unit.policy.rocm == Policy.rocm
        yield Report(
            span,
            lacking(unit, f"`{name}`", since),
            f"It is in {release_name(since)} and later.",
            "Guard it by `HIP_VERSION`, or raise `rocm` in waveport.toml.",
            key=release_name(since),
            common=release_name(since),
            releases=Releases(before=since),
            excuse="The project may need that release anyway." if is_meant else "",
        )
