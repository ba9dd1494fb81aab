"""Answers what build files ask about the toolkit and the GPU."""

from collections.abc import Sequence

from waveport.emulate.settings import Settings

_DEVICE_NAME = "waveport CPU emulator"


def nvcc_version() -> str:
    return (
        "nvcc: NVIDIA (R) Cuda compiler driver\n"
        "This is waveport's stand-in, which builds for its emulator.\n"
        "Cuda compilation tools, release 12.8, V12.8.0"
    )


def hip_version(settings: Settings) -> str:
    return "{}.{}.0".format(*settings.rocm)


def hipconfig(settings: Settings, words: Sequence[str]) -> str:
    answers = {
        **dict.fromkeys(("--path", "-p", "--rocmpath", "-R"), settings.toolkit),
        **dict.fromkeys(("--hipclangpath", "-l"), f"{settings.toolkit}/llvm/bin"),
        **dict.fromkeys(("--platform", "-P"), "amd"),
        **dict.fromkeys(("--compiler", "-c"), "clang"),
        **dict.fromkeys(("--runtime", "-r"), "rocclr"),
        **dict.fromkeys(("--cpp_config", "-C"), f"-I{settings.toolkit}/include"),
    }
    return next((answers[word] for word in words if word in answers), hip_version(settings))


def architecture(settings: Settings, _words: Sequence[str]) -> str:
    return settings.target or "gfx942"


def nvidia_smi(_settings: Settings, words: Sequence[str]) -> str:
    fields = {"compute_cap": "8.0", "name": _DEVICE_NAME, "gpu_name": _DEVICE_NAME, "count": "1"}
    query = next((word for word in words if word.startswith("--query-gpu=")), None)
    if query is None:
        return f"GPU 0: {_DEVICE_NAME}"
    asked = query.partition("=")[2].split(",")
    row = ", ".join(fields.get(name, "0") for name in asked)
    return row if "noheader" in "".join(words) else f"{', '.join(asked)}\n{row}"


ANSWERS = {
    "__nvcc_device_query": lambda *_: "80",
    "amdgpu-arch": architecture,
    "hipconfig": hipconfig,
    "nvidia-smi": nvidia_smi,
    "offload-arch": architecture,
    "rocm_agent_enumerator": architecture,
}
