"""Joins a host pass and a device pass into one program, as a GPU compiler does.

Launchers then see the host's macros and kernels the device's, each with its own copy of every
function. The two share their variables, so that a copy to a __constant__ reaches the kernel.
"""

import platform
import re
from collections.abc import Mapping

from waveport.emulator.assembly import functions
from waveport.emulator.rewrite import KERNEL_MARK

# Strings are matched whole, so that no word in them is taken for a name.
_NAME = re.compile(r'"(?:[^"\\\n]|\\.)*"|(?<![@%\w.])[A-Za-z_][\w.$]*|\.L\w+')
_DEFINED = re.compile(r"^([A-Za-z_][\w.$]*):|^\t\.(?:set|comm)\t([\w.$]+),", re.M)
_SECTION = re.compile(r"^\t\.section\t\.(?:text|bss|data|rodata|gcc_except_table)\.[^,\n]+", re.M)
_WRITABLE = re.compile(r"^\t\.section\t\.(?:bss|data(?:\.rel)?(?:\.local)?)\.(\w+),", re.M)
_USE = re.compile(r"\t(?:[a-z]\S*|\.quad|\.xword)\t")
_CALL = re.compile(r"^(\t(?:call|bl)\t)([A-Za-z_][\w.$]*)(?:@PLT)?$", re.M)
_FUNCTION_GROUP = re.compile(r'^\t\.section\t\.text\S*,"axG",[@%]progbits,([^,]+),comdat$', re.M)
_GROUPED = re.compile(r'^(\t\.section\t\S+,"\w*)G(",[@%]\w+),([^,]+),comdat$', re.M)
_SHARED_MEMORY = re.compile(r"_ZN8waveport\d+(?:static|dynamic)_shared")
_CONSTRUCTORS = re.compile(r"^\t\.(?:quad|xword)\t_GLOBAL__sub_I\S*$", re.M)
_OF_LIBRARIES = ("__", "waveport", "_ZN8waveport", "_ZSt", "_ZNSt", "_Unwind")
_JUMP = "b" if platform.machine() in ("aarch64", "arm64") else "jmp"
_LOCAL_STATICS_AND_GUARDS = ("_ZZ", "_ZGV")


def join(host: str, device: str) -> str:
    """Both arguments and the result are assembly. What other objects may name keeps its name."""
    variables, device = _variables(host) & _variables(device), without_constructors(device)
    if _CONSTRUCTORS.search(device):  # each pass then builds its own
        variables -= set(_NAME.findall(_initialisers(device) + _initialisers(host)))
    defined = _defined(device) | set(re.findall(r"\.L\w+", device))
    renamed = {name: f"{name}.device" for name in defined - variables}
    unused = {name: f"{name}.host" for name in variables}
    device_kernels = kernels_in(device)
    entries = {
        kernel: renamed[kernel] if kernel in device_kernels else "waveport_no_kernel"
        for kernel in kernels_in(host)
    }

    def rewritten(line: str) -> str:
        if entry := line.endswith(":") and entries.get(line[:-1]):
            return f"{line}\n\t{_JUMP}\t{entry}"
        return _with_names(line, unused) if unused and not _USE.match(line) else line

    # The linker keeps or drops a section as a whole, and each is named after its one symbol.
    device = _SECTION.sub(r"\g<0>.device", _with_names(device, renamed))
    return "\n".join([*map(rewritten, host.split("\n")), device])


def without_constructors(device: str) -> str:
    """A test or an operator must not register itself twice. Shared memory needs them, though."""
    return device if _SHARED_MEMORY.search(_initialisers(device)) else _CONSTRUCTORS.sub("", device)


def call_device_code_elsewhere(joined: str) -> str:
    """The device pass calls the device's copy of another object's function, where it has one."""
    defined, elsewhere = _defined(joined), set()

    def redirected(call: re.Match[str]) -> str:
        if call[2] in defined or call[2].startswith(_OF_LIBRARIES):
            return call[0]
        elsewhere.add(call[2])
        return f"{call[1]}{call[2]}.device"

    device = joined.rindex('\n\t.file\t"')
    joined = joined[:device] + _CALL.sub(redirected, joined[device:])
    otherwise = "\t.weak\t{0}.device\n{0}.device:\n\t" + _JUMP + "\t{0}\n"
    return joined + "\t.text\n" + "".join(map(otherwise.format, sorted(elsewhere)))


def call_own_copies(assembly: str) -> str:
    """Of inline functions. The linker might else choose one that a host's compiler built."""
    groups = set(_FUNCTION_GROUP.findall(assembly))
    own = set(re.findall(r"^\t\.weak\t(\S+)$", assembly, re.M)) & _defined(assembly)
    own -= {name for name in own if name.endswith(".device")}
    called: set[str] = set()

    def ungrouped(section: re.Match[str]) -> str:
        return section[1] + section[2] if section[3] in groups else section[0]

    def local(call: re.Match[str]) -> str:
        if call[2] not in own:
            return call[0]
        called.add(call[2])
        return f"{call[1]}{call[2]}.own"

    assembly = _CALL.sub(local, _GROUPED.sub(ungrouped, assembly))
    return assembly + "".join(f"\t.set\t{name}.own,{name}\n" for name in sorted(called))


def _defined(assembly: str) -> set[str]:
    return {label or other for label, other in _DEFINED.findall(assembly)}


def _with_names(assembly: str, names: Mapping[str, str]) -> str:
    return _NAME.sub(lambda name: names.get(name[0], name[0]), assembly)


def kernels_in(assembly: str) -> set[str]:
    return {name for name, body in functions(assembly) if KERNEL_MARK in body}


def _variables(assembly: str) -> set[str]:
    names = _WRITABLE.findall(assembly)
    return {name for name in names if not name.startswith(_LOCAL_STATICS_AND_GUARDS)}


def _initialisers(assembly: str) -> str:
    return "".join(body for name, body in functions(assembly) if "__static_initialization" in name)
