"""Leaves a source's kernels out of its object, to compile each when it is first launched.

A file of templates can hold a thousand kernels, of which a test launches two. Its object then has
only the host pass, in which a kernel is a jump through a slot. `waveport_bind_kernel`, which the
program must supply, fills the slot from a library that holds the device pass of a few kernels.
"""

import re
from collections.abc import Iterable, Sequence

from waveport.cpp.brackets import Brackets
from waveport.cpp.functions import Function
from waveport.emulator.assembly import IS_ARM, functions
from waveport.emulator.passes import kernels_in
from waveport.emulator.text import Splice, Text, new_body

WITHOUT_HOOKS = ("-fno-sanitize=all", "-fno-sanitize-coverage=trace-pc", "-g0")
# The host and a library of kernels would each have a copy of such a variable.
DEVICE_VARIABLE = re.compile(
    rb"__managed__|(?:To|From)Symbol|GetSymbolAddress"
    rb"|^(?![^\n]*\bconst(?:expr)?\b)[ \t\w]*__device__\s[^(;{]*[;=]",
    re.MULTILINE,
)

_WORTH_IT = 200_000  # characters of kernels, counting each instance
_LAUNCH = re.compile(r"<<<|\bhipLaunch\w*Kernel")
_INSTANTIATION = re.compile(r"\btemplate\s+[^\s<]")


def is_worth_it(text: Text) -> bool:
    """Macros such as AT_DISPATCH have by now repeated each launch."""
    sizes = [kernel.span.end - kernel.span.start for kernel in _kernels(text)]
    instances = len(_LAUNCH.findall(text.code)) * (len(_INSTANTIATION.findall(text.code)) or 1)
    return not IS_ARM and bool(sizes) and instances * sum(sizes) / len(sizes) > _WORTH_IT


def without_kernels(host: Text) -> Text:
    return host.edited(map(new_body, _kernels(host)))


def with_slots(assembly: str, unit: str) -> str:
    """`unit` tells `waveport_bind_kernel` which source a kernel is of."""
    kernels = kernels_in(assembly)

    def through_slot(label: re.Match[str]) -> str:
        name = label[1]
        if name not in kernels:
            return label[0]
        return (
            f"{name}:\n\tjmp\t*.L{name}.slot(%rip)\n"
            f".L{name}.bind:\n\tleaq\t.L{name}.slot(%rip), %r11\n"
            "\tjmp\t*waveport_bind_kernel@GOTPCREL(%rip)\n"
            f"\t.pushsection\t.data\n\t.balign\t8\n.L{name}.slot:\n\t.quad\t.L{name}.bind\n"
            f'\t.string\t"{unit}"\n\t.string\t"waveport_kernel.{name}"\n\t.popsection'
        )

    return re.sub(r"^([\w.$]+):$", through_slot, assembly, flags=re.MULTILINE)


def with_only(device: Text, signatures: Sequence[str]) -> Text:
    """Launchers would instantiate every kernel, so these are named in their place."""
    instances = [_instance(signature) for signature in signatures]
    wanted = {instance.partition("<")[0].rpartition("::")[2] for instance in instances}
    kernels = _kernels(device)
    edits = [new_body(kernel) for kernel in kernels if kernel.name not in wanted]
    for each in device.view.functions:
        if each not in kernels and _LAUNCH.search(device.code, *each.body[1:]):
            refusal = device.refusal(each.body.start, "a launch from a kernel cannot be emulated")
            edits.append(new_body(each, f"{refusal};"))
    keeps = "".join(f"(void*)&{instance}, " for instance in instances)
    epilogue = device.content.rindex("namespace waveport")
    named = f"void* __waveport_kept[] = {{{keeps}}}; "
    return device.edited([*edits, Splice(epilogue, epilogue, named)])


def with_exports(assembly: str, symbols: Iterable[str]) -> tuple[str, list[str]]:
    """Also the names under which those of `symbols` that it has are exported."""
    present = sorted({name for name, _ in functions(assembly)}.intersection(symbols))
    exports = [f"waveport_kernel.{name}" for name in present]
    lines = (
        f"\t.globl\t{new}\n\t.set\t{new},{old}\n" for new, old in zip(exports, present, strict=True)
    )
    return assembly + "".join(lines), exports


def _kernels(text: Text) -> list[Function]:
    return [each for each in text.view.functions if "__waveport_kernel" in each.specifier_words]


def _instance(signature: str) -> str:
    """`k<float>` of `void k<float>(float*)`."""
    text = signature.replace("(anonymous namespace)::", "").removeprefix("void ")
    return text[: Brackets(text, "()").partner(len(text) - 1)]
