"""Stand-ins for the vendors' device tools, which answer as they do on a machine with a GPU."""

import json
import shlex
from pathlib import Path

MI300X = {
    "gpu": 0,
    "asic": {
        "market_name": "AMD Instinct MI300X",
        "vendor_id": "0x1002",
        "device_id": "0x74a1",
        "num_compute_units": 304,
        "target_graphics_version": "gfx942",
    },
    "board": {"product_name": "AMD Instinct MI300X OAM"},
}


def install_tool(bin_dir: Path, name: str, output: str, status: int = 0) -> None:
    bin_dir.mkdir(parents=True, exist_ok=True)
    tool = bin_dir / name
    tool.write_text(f"#!/bin/sh\nprintf '%s\\n' {shlex.quote(output)}\nexit {status}\n")
    tool.chmod(0o755)


def install_amd_smi(bin_dir: Path) -> None:
    """One MI300X."""
    install_tool(bin_dir, "amd-smi", json.dumps({"gpu_data": [MI300X]}, indent=4))


def hide_real_gpus(bin_dir: Path, monkeypatch) -> None:
    """Puts `bin_dir` first on PATH, with tools that list no GPU until a test replaces one."""
    for tool in ("rocminfo", "amd-smi", "nvidia-smi"):
        install_tool(bin_dir, tool, "")
    monkeypatch.setenv("PATH", str(bin_dir), prepend=":")
    monkeypatch.setenv("ROCM_PATH", str(bin_dir.parent / "rocm"))
