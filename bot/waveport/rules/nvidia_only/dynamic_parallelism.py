from collections.abc import Iterator

from waveport.analysis.events import Launch
from waveport.analysis.unit import Unit
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, rule

CHILD = changed(
    """
    __global__ void child(int* x) { x[threadIdx.x] = 0; }
    __global__ void parent(int* x) { child<<<1, 64>>>(x); }
    """,
    "__global__ void parent",
    "void parent",
)


@rule(
    "dynamic-parallelism",
    Severity.CRITICAL,
    Effect.BUILD_ERROR,
    CHILD,
    compiler_says="reference to __(global|host)__|device-side kernel",
    rewrite="kernels cannot launch kernels on AMD",
)
def dynamic_parallelism(unit: Unit) -> Iterator[Report]:
    """A kernel is launched from device code.

    HIP has no device-side launch, so this does not compile.
    """
    for trace in unit.device_traces:
        function = trace.function
        if function and "__host__" not in unit.symbols.places(function):
            for launch in trace.all(Launch):
                if unit.owns(launch.site):
                    yield Report(
                        launch.site,
                        f"Does not build for {unit.target.card}: a launch from device code",
                        f"`{function.name}` runs on the GPU, and HIP can launch "
                        f"`{launch.kernel}` only from the host.",
                        "Launch it from the host, or hand the work over through a queue in memory.",
                    )
