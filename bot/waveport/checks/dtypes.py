"""The element types of a check's arguments, by their NumPy names."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Dtype:
    size: int
    poison: int  # the bits of an element that nothing wrote: a NaN, or an unlikely integer
    # Its C++ names, each with the header that it needs. The first one is the default.
    spellings: dict[str, str] = field(hash=False)
    limits: tuple[int, int] | None = None  # an integer's least value, and one past its greatest


def _integer(bits: int, *others: str, signed: bool) -> Dtype:
    name = f"{'' if signed else 'u'}int{bits}_t"
    least = -(2 ** (bits - 1)) if signed else 0
    poison = int.from_bytes(b"\xa5" * (bits // 8))
    return Dtype(bits // 8, poison, dict.fromkeys((name, *others), ""), (least, least + 2**bits))


DTYPES = {
    "float64": Dtype(8, 0x7FF8_A5A5_A5A5_A5A5, {"double": ""}),
    "float32": Dtype(4, 0x7FE5_A5A5, {"float": ""}),
    "float16": Dtype(2, 0x7EA5, {"__half": "cuda_fp16.h", "_Float16": ""}),
    "bfloat16": Dtype(
        2, 0x7FE5, {"__nv_bfloat16": "cuda_bf16.h", "__hip_bfloat16": "", "hip_bfloat16": ""}
    ),
    "float8_e4m3fn": Dtype(1, 0xFF, {"uint8_t": "", "__nv_fp8_e4m3": "", "__hip_fp8_e4m3": ""}),
    "float8_e5m2": Dtype(1, 0xFD, {"uint8_t": "", "__nv_fp8_e5m2": "", "__hip_fp8_e5m2": ""}),
    "float8_e4m3fnuz": Dtype(1, 0x80, {"uint8_t": "", "__hip_fp8_e4m3_fnuz": ""}),
    "float8_e5m2fnuz": Dtype(1, 0x80, {"uint8_t": "", "__hip_fp8_e5m2_fnuz": ""}),
    "int8": _integer(8, "char", signed=True),
    "int16": _integer(16, signed=True),
    "int32": _integer(32, signed=True),
    "int64": _integer(64, "long long", signed=True),
    "uint8": _integer(8, signed=False),
    "uint16": _integer(16, signed=False),
    "uint32": _integer(32, signed=False),
    "uint64": _integer(64, "unsigned long long", signed=False),
    "bool": Dtype(1, 0xA5, {"bool": ""}, (0, 2)),
}
