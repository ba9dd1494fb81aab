"""Sources for the real compiler. HIP's headers take most of its time, so most do without them."""

NO_HEADERS = (
    '[build]\nflags = ["-nogpuinc", "-nogpulib", "-D__global__=__attribute__((global))", '
    '"-D__device__=__attribute__((device))", "-D__shared__=__attribute__((shared))", '
    '"-DLANE=__builtin_amdgcn_workitem_id_x()", "-include", "launch.inc"]\n'
)
LAUNCH = """\
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
"""
QUICK = {"waveport.toml": NO_HEADERS, "launch.inc": LAUNCH}
PTX = 'asm volatile("membar.gl;");'


def kernel(*lines, name="k"):
    return f"__global__ void {name}(int* x) {{\n" + "".join(f"  {s}\n" for s in lines) + "}\n"


def keeping(values):
    """It holds that many values in registers at once."""
    return f"""\
__global__ void smooth(volatile float* x) {{
  float kept[{values}];
#pragma unroll
  for (int i = 0; i < {values}; i++) kept[i] = x[i];
#pragma unroll
  for (int i = 0; i < {values}; i++) x[i] = kept[i];
}}
"""
