"""What `waveport scan` spends on files of 3 KB that are written to be costly.

python -m tests.benchmarks.costly_files [NAME…]
"""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.scan import cost, scan

SIZE = 3_072
SHUFFLE = "v+=__shfl(v,threadIdx.x%32);"
KERNEL = "__global__ void k(int*x){{int v=*x;{};*x=v;}}\n"


def filled(first, step, last):
    """`step(n)` is repeated as often as leaves room for `last(n)`."""
    text, n = first, 0
    while len(text + step(n) + last(n + 1)) <= SIZE:
        text, n = text + step(n), n + 1
    return text + last(n)


def in_kernel(opening, middle, closing=""):
    room = (SIZE - len(KERNEL) - len(middle)) // len(opening + closing)
    return KERNEL.format(opening * room + middle + closing * room)


def doubled(times):
    steps = (f"#define M{n + 1} M{n} M{n}\n" for n in range(times))
    return f"#define M0 {SHUFFLE}\n{''.join(steps)}"


FILES = {
    "doubling macros": doubled(60) + KERNEL.format("M60"),
    "macros in many kernels": filled(
        doubled(10), lambda n: f"__global__ void k{n}(int v){{M10}}\n", lambda n: ""
    ),
    "pasted names": filled(
        "#define P(a) a##a\n#define Q0(a) P(a)\n",
        lambda n: f"#define Q{n + 1}(a) Q{n}(Q{n}(a))\n",
        lambda n: KERNEL.format(f"v=__shfl(Q{min(n, 5)}(v),0)"),
    ),
    "fan of helpers": filled(
        f"__device__ int f0(int v){{{SHUFFLE}return v;}}\n",
        lambda n: f"__device__ int f{n + 1}(int v){{return {f'f{n}(v)+' * 40}0;}}\n",
        lambda n: KERNEL.format(f"v=f{n}(v)"),
    ),
    "fan of lambdas": filled(
        f"__global__ void k(int v){{auto f0=[&]{{{SHUFFLE}}};",
        lambda n: f"auto f{n + 1}=[&]{{{f'f{n}();' * 60}}};",
        lambda n: f"f{n}();}}",
    ),
    "nested loops": in_kernel("for(int i=16;i;i/=2){", SHUFFLE, "v+=i;}"),
    "nested branches": in_kernel("if(v&1){v=warpSize;", SHUFFLE, "}else v=32;"),
    "nested calls": in_kernel("__shfl(", "v", ",v)"),
    "doubling index": in_kernel("v=v*x[v]+v*threadIdx.x;", SHUFFLE),
    "doubling conditions": in_kernel("v=v||v;", SHUFFLE).replace(
        "int v=*x;v=v||v;", "bool v=*x>1;"
    ),
    "guards of every thread": filled(
        "__global__ void k(int*x){int v,t=threadIdx.x;" + "t+=t;" * 5 + "if(t<9)v=0;",
        lambda n: f"if(t!={n})v=__shfl_sync(~0ull,v,0);",
        lambda n: "}void h(){" + "".join(f"k<<<1,{64 * i}>>>(0);" for i in range(1, 17)) + "}",
    ),
    "doubling counters": filled(
        "__global__ void k(int a0){int v;",
        lambda n: f"for(int a{n + 1}=a{n}+a{n};;a{n + 1}++)",
        lambda n: f"{{if(threadIdx.x<a{n})v=0;__shfl_sync(~0ull,v,0);}}}}",
    ),
    "doubling constants": filled(
        "constexpr int c0=3;",
        lambda n: f"constexpr int c{n + 1}=c{n}*c{n}<<c{n};",
        lambda n: KERNEL.format(f"v=__shfl(v,c{n})"),
    ),
    "doubling types": filled(
        "template<class A,class B>struct P{using t=P<P,P>;A a;B b;};using T0=int;",
        lambda n: f"using T{n + 1}=P<T{n},T{n}>::t;",
        lambda n: KERNEL.format(f"__shared__ T{n} s[32];s[threadIdx.x]=__shfl(s[0],0)"),
    ),
    "recursive template": (
        "template<int N>struct F{static constexpr int v=F<N+1>::v+F<N*2>::v;};"
        + KERNEL.format("v=__shfl(v,F<1>::v)")
    ),
    "many instances": filled(
        f"template<int N>__global__ void k(int v){{{SHUFFLE * 45}}}\nvoid h(){{",
        lambda n: f"k<{n}><<<1,{n}>>>(0);",
        lambda n: "}",
    ),
    "undecided arms": filled(
        "__global__ void k(int v){\n",
        lambda n: f"#if A{n}\n{SHUFFLE}\n#elif B{n}\nv++;\n#else\n",
        lambda n: "#endif\n" * n + "}",
    ),
    "open brackets": in_kernel("a<(", SHUFFLE),
    "blank stub": KERNEL.format(
        "\n#if __CUDA_ARCH__>700\nv++;\n#else\n"
        + f"{'const ' * 40}{' ' * 240}?;" * 6
        + "\n#endif\n"
    ),
}


def main():
    for name in sys.argv[1:] or FILES:
        assert len(FILES[name]) <= SIZE
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "k.cu").write_text(FILES[name])
            seconds, memory = cost(*scan(folder))
        print(f"{name:<28}{seconds:6.2f} s {memory:5.0f} MB", flush=True)


if __name__ == "__main__":
    main()
