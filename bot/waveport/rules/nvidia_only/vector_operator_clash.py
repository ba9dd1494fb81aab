from collections.abc import Iterator

from waveport.analysis.unit import Unit
from waveport.cpp.functions import updated_vector
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, rule

_DEFINITION = """\
inline __host__ __device__ void operator+=(float2& a, float2 b) {
  a.x += b.x;
  a.y += b.y;
}
"""
COMPOUND = changed(
    _DEFINITION + "\n__global__ void drift(float2* p, const float2* v) { p[0] += v[0]; }",
    _DEFINITION,
    f"#ifndef __HIPCC__\n{_DEFINITION}#endif\n",
)
QUIET = (
    "inline __host__ __device__ void operator*=(float2& a, float k) { a.x *= k; a.y *= k; }",
    "inline __device__ void operator+=(float2& a, float2 b) { a.x += b.x; a.y += b.y; }",
)


@rule(
    "vector-operator-clash",
    Severity.HIGH,
    Effect.BUILD_ERROR,
    COMPOUND,
    quiet=QUIET,
    compiler_says="ambiguous|redefinition",
)
def vector_operator_clash(unit: Unit) -> Iterator[Report]:
    """A home-made compound operator collides with the one that HIP's vector types bring.

    Only a free `__host__ __device__` `+=`, `-=`, `*=` or `/=` with the same vector type on both
    sides is ambiguous, and the error shows where it is used.
    """
    for function in unit.functions:
        vector = updated_vector(function)
        everywhere = vector and unit.symbols.places(function) == {"__host__", "__device__"}
        if vector and everywhere and not unit.symbols.supplies(vector):
            yield Report(
                function.name_span,
                f"Ambiguous on {unit.target.card}: HIP has this operator already",
                f"HIP's `{vector}` has its own `{function.name}`, so no use of it builds.",
                "Put these operators under `#ifndef __HIPCC__`; HIP's own do the same.",
                key="",
            )
