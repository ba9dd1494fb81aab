"""Joins a host pass and a device pass into one program, as a GPU compiler does.

Launchers then see the host's macros and kernels the device's, each with its own copy of every
function. The two share their variables, so that a copy to a __constant__ reaches the kernel.
"""

import re

from waveport.runner.emulator.assembly import functions
from waveport.runner.emulator.rewrite import KERNEL_MARK

_NAME = re.compile(r'\t\.(?:string|ascii)\t.*|"[^"\n]*"|(?<![@%\w.])[A-Za-z_][\w.$]*|\.L\w+')
_DEFINED = re.compile(r"^([A-Za-z_][\w.$]*):|^\t\.(?:set|comm)\t([\w.$]+),", re.MULTILINE)
_VARIABLE = re.compile(
    r"^\t\.section\t\.(?:bss|data)\.(?!rel\.ro)(?:rel\.(?:local\.)?)?(\w+)", re.M
)
# Function-local statics, their guards, and constants (whose names end up with an L).
_OWN_TO_A_PASS = ("_ZZ", "_ZGV", "_ZT", "_ZStL", "DW")


def join(host: str, device: str) -> str:
    """Both arguments and the result are assembly."""
    defined = {label or other for label, other in _DEFINED.findall(device)}
    kernels = {name for name, body in functions(device) if KERNEL_MARK in body}
    variables = {
        name
        for name in set(_VARIABLE.findall(device)) & set(_VARIABLE.findall(host))
        if not name.startswith(_OWN_TO_A_PASS)
    }

    def on_device(name: re.Match[str]) -> str:
        return f"{name[0]}.device" if name[0] in defined or name[0].startswith(".L") else name[0]

    device = _NAME.sub(on_device, device)
    # Sections are named after their symbol, and the linker keeps or drops each as a whole.
    device = re.sub(
        r"^(\t\.section\t\.(?:text|bss|data|rodata|gcc_except_table)\.[^,\n]+)",
        r"\1.device",
        device,
        flags=re.M,
    )

    host_kernels = {name for name, body in functions(host) if KERNEL_MARK in body}
    moved = (kernels & host_kernels) | variables

    def on_host(line: str) -> str:
        is_use = line.startswith("\t") and (
            not line.startswith("\t.") or "\t.quad" in line or "\t.xword" in line
        )
        return (
            _NAME.sub(lambda name: f"{name[0]}.device" if name[0] in moved else name[0], line)
            if is_use
            else line
        )

    lines = map(on_host, host.split("\n"))
    return "\n".join(lines) + "\n" + device
