"""Joins a host pass and a device pass into one program, as a GPU compiler does.

Launchers then see the host's macros and kernels the device's, each with its own copy of every
function. The two share their plain variables, so that a copy to a __constant__ reaches the kernel.
"""

import re
from collections.abc import Mapping

from waveport.emulator.assembly import functions
from waveport.emulator.rewrite import KERNEL_MARK

# Strings are matched whole, so that no word in them is taken for a name.
_NAME = re.compile(r'"(?:[^"\\\n]|\\.)*"|(?<![@%\w.])[A-Za-z_][\w.$]*|\.L\w+')
_DEFINED = re.compile(r"^([A-Za-z_][\w.$]*):|^\t\.(?:set|comm)\t([\w.$]+),", re.M)
_SECTION = re.compile(r"^\t\.section\t\.(?:text|bss|data|rodata|gcc_except_table)\.[^,\n]+", re.M)
_WRITABLE = re.compile(r"^\t\.section\t\.(?:bss|data(?:\.rel)?(?:\.local)?)\.(\w+),", re.M)
_USE = re.compile(r"^\t(?:[a-z]\S*|\.quad|\.xword)(\t.*)", re.M)
_LOCAL_STATICS_AND_GUARDS = ("_ZZ", "_ZGV")


def join(host: str, device: str) -> str:
    """Both arguments and the result are assembly."""
    defined = {label or other for label, other in _DEFINED.findall(device)}
    defined |= set(re.findall(r"\.L\w+", device))
    renamed = {name: f"{name}.device" for name in defined}

    device_kernels = _kernels(device)
    redirected = {name: renamed[name] for name in _plain_variables(host) & _plain_variables(device)}
    for kernel in _kernels(host):
        redirected[kernel] = renamed[kernel] if kernel in device_kernels else "waveport_no_kernel"

    def redirect(use: re.Match[str]) -> str:
        return use[0].removesuffix(use[1]) + _with_names(use[1], redirected)

    # The linker keeps or drops a section as a whole, and each is named after its one symbol.
    device = _SECTION.sub(r"\g<0>.device", _with_names(device, renamed))
    return f"{_USE.sub(redirect, host)}\n{device}"


def _with_names(assembly: str, names: Mapping[str, str]) -> str:
    return _NAME.sub(lambda name: names.get(name[0], name[0]), assembly)


def _kernels(assembly: str) -> set[str]:
    return {name for name, body in functions(assembly) if KERNEL_MARK in body}


def _plain_variables(assembly: str) -> set[str]:
    """One with a constructor is left to each pass, or it would be built and destroyed twice."""
    names = set(_WRITABLE.findall(assembly))
    for function, body in functions(assembly):
        if "__static_initialization" in function:
            names -= set(_NAME.findall(body))
    return {name for name in names if not name.startswith(_LOCAL_STATICS_AND_GUARDS)}
