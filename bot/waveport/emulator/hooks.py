"""Turns g++'s instrumentation into calls to the runtime that know their line of the project.

The records that are written here are the runtime's `Line`, `Site` and `Step`.
"""

import codecs
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from waveport.emulator.assembly import (
    BLOCK_HOOK,
    FUNCTION,
    IS_ARM,
    WAIT_MARK,
    callee_of,
    place_pauses,
)
from waveport.emulator.rewrite import BLOCKS
from waveport.emulator.text import Text

_FILE = re.compile(r'^\t\.file (\d+) "(.*)"\n', re.M)
_DEBUG_SECTION = re.compile(
    r"^\t\.section\t\.debug_.*\n(?:(?!\t\.(?:section|hidden|ident|text|weak)).*\n)*", re.M
)
_STRAY_PLACE = re.compile(r"^\t\.loc .*\n", re.M)
_GUARDED = re.compile(r"^_ZGV(\w+):", re.M)
_ACCESS = re.compile(r"__tsan_(unaligned_|volatile_)?(read|write)(\d+|_range)")
_ADDRESS = re.compile(
    r"\tleaq\t(?:(\w+)\(%rip\)|-\d+\(%rbp\)), (%\w+)|\tmovq\t(\w+)@GOTPCREL\(%rip\), (%\w+)"
    r"|\tadd\t(x0), x0, :lo12:(\w+)"
)
_MOVE = re.compile(r"\tmovq\t(%\w+), (%\w+)")
# It sets only a register that a call may change, so before a call it serves only that call.
_SETS_ARGUMENT = re.compile(r"\t(?:(?:mov|lea|add|sub|sal)\w*\t.*, %[re](?:[acd]x|[sd]i)|cltq)")
_SHIFT = re.compile(r"\t(?:sal|sar|shr)([lq])\t%cl, .*")
_SHIFT_HOOK = "__ubsan_handle_shift_out_of_bounds"
_ENTER = "waveport_enter_kernel"
_COPIES = {"memcpy": "waveport_memmove", "memmove": "waveport_memmove", "memset": "waveport_memset"}
_ALLOCATIONS = {
    "malloc": "waveport_malloc",
    "free": "waveport_free",
    **dict.fromkeys(("_Znwm", "_Znam"), "waveport_new"),
    **dict.fromkeys(("_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"), "waveport_delete"),
}
# Thrust's serial back end takes its device memory from the heap.
_THRUST_ALLOCATOR = re.compile(
    r"\t\.type\t_ZN6thrust\w*?(?:\dnew_delete_resource|sequential\d+(?:malloc|free)I)"
)
_DEVICE_ALLOCATIONS = {
    **dict.fromkeys(("malloc", "_Znwm", "_ZnwmSt11align_val_t"), "waveport_device_malloc"),
    **dict.fromkeys(
        ("free", "_ZdlPv", "_ZdlPvSt11align_val_t", "_ZdlPvmSt11align_val_t"), "_Z7hipFreePv"
    ),
}
_STEP_READ, _STEP_WRITE, _STEP_READ_AFTER_WRITE = range(3)

_Place = tuple[str, int]  # the file's name as the assembly spells it, and a line


@dataclass(frozen=True)
class _Instructions:
    """Each stands where a call was, so it may change any register that a call may."""

    call: str
    jump: str
    jump_if_set: str  # a flag, then the label
    third_argument: str
    point_at: str  # changes nothing
    set_byte: str


_X86 = _Instructions(
    "\tcall\t{0}@PLT",
    "\tjmp\t{0}",
    "\tmovq\t{0}@GOTPCREL(%rip), %r11\n\tcmpb\t$0, (%r11)\n\tjne\t{1}",
    "\tleaq\t{0}(%rip), %rdx",
    "\tnopl\t{0}(%rip)",
    "\tmovb\t$1, {0}(%rip)",
)
_ARM = _Instructions(
    "\tbl\t{0}",
    "\tb\t{0}",
    "\tadrp\tx9, :got:{0}\n\tldr\tx9, [x9, :got_lo12:{0}]\n\tldrb\tw9, [x9]\n\tcbnz\tw9, {1}",
    "\tadrp\tx2, {0}\n\tadd\tx2, x2, :lo12:{0}",
    "\tb\t.+8\n\t.word\t{0}-.",
    "\tadrp\tx9, {0}\n\tmov\tw10, 1\n\tstrb\tw10, [x9, :lo12:{0}]",
)
_CODE = _ARM if IS_ARM else _X86


def instrument(assembly: str, source: Text, *, lockstep: bool) -> str:
    """`lockstep` is ignored for code that has a warp barrier, which does not count on it."""
    lockstep, for_amd = lockstep and not source.has_warp_barrier, source.notes("for_amd")
    own = source.own_names
    files = {number: (name, _path(name)) for number, name in _FILE.findall(assembly)}

    @cache
    def place_of(file: str, line: int) -> _Place | None:
        name, path = files[file]
        if path.suffix == ".ii" and line:  # it was compiled without its line markers
            path, line = source.place_of_line(line)
            name = "".join(chr(b) if _is_plain(b) else f"\\{b:03o}" for b in os.fsencode(path))
        return (name, line) if path in own else None

    assembly = _FILE.sub("", _DEBUG_SECTION.sub("", assembly))
    # A GPU keeps a local array in registers, so no cast to a vector can misalign it.
    assembly = assembly.replace("\tmovaps\t", "\tmovups\t").replace("\tmovdqa\t", "\tmovdqu\t")
    assembly = place_pauses(assembly, lockstep=lockstep, for_amd=for_amd)
    unit = _Unit(place_of, set(_GUARDED.findall(assembly)), lockstep, clamps_shifts=not for_amd)
    code = FUNCTION.sub(lambda function: "\n".join(unit.rewritten(function[0])), assembly)
    return "\n".join([_STRAY_PLACE.sub("", code), *unit.records(), ""])


def _is_plain(byte: int) -> bool:
    return 32 <= byte < 127 and chr(byte) not in '"\\'


def _path(name: str) -> Path:
    return Path(os.fsdecode(codecs.decode(name, "unicode_escape").encode("latin-1")))


@dataclass
class _Unit:
    place_of: Callable[[str, int], _Place | None]  # by a file's number; None outside the project
    guarded: set[str]  # static variables with an initialiser, as a __shared__ one becomes
    lockstep: bool
    clamps_shifts: bool
    detours: int = 0
    lines: dict[_Place, str] = field(default_factory=dict)
    waiting: set[_Place] = field(default_factory=set)
    sites: list[str] = field(default_factory=list)
    blocks: list[set[_Place]] = field(default_factory=list)

    def rewritten(self, function: str) -> list[str]:
        code: list[str] = []
        detours: list[str] = []
        place: _Place | None = None
        block: set[_Place] | None = None
        private: set[str] = set()  # registers that hold an address that needs no check
        wrote = clamps = False
        allocations = _DEVICE_ALLOCATIONS if _THRUST_ALLOCATOR.match(function) else None
        for line in function.split("\n"):
            if line.startswith("\t.loc "):
                _, file, number = line.split(maxsplit=3)[:3]
                place = self.place_of(file, int(number))
                continue
            if line == WAIT_MARK and place:
                self.waiting.add(place)
            if not line.startswith("\t") or line.startswith(("\t.", "\tnop", "\t/")):
                code += [*detours, line] if line == "\t.cfi_endproc" else [line]
                continue
            callee = callee_of(line) if line.startswith(("\tcall", "\tbl")) else ""
            if callee == BLOCK_HOOK:
                block, wrote = {place} if place else None, False
                if block:
                    code.append(_CODE.set_byte.format(f".Lwaveport_block{len(self.blocks)}"))
                    self.blocks.append(block)
                continue
            if place and block is not None and not line.startswith("\tjmp"):
                block.add(place)
            if access := _ACCESS.fullmatch(callee):
                is_volatile = access[1] == "volatile_"
                if is_volatile or private.isdisjoint(("%rdi", "x0")):
                    call = self._access(access, place, wrote)
                    wrote |= access[2] == "write"
                    if is_volatile or self.lockstep:
                        code += call
                    else:
                        detours += self._detour(code, call, "waveport_watching")
            elif callee == _ENTER:
                detours += self._detour(code, self._marked(line, place), "waveport_kernel_unknown")
            elif callee and callee != "__tsan_vptr_update":
                own = (allocations or (_ALLOCATIONS if place else {})).get(callee) or _COPIES.get(
                    callee
                )
                code += self._marked(_CODE.call.format(own) if own else line, place)
                clamps |= callee == _SHIFT_HOOK and self.clamps_shifts
            elif clamps and "%cl, " in line:
                code += _clamped(line)
            elif not callee:
                code.append(line)
            private = self._private_after(line, private)
        return code

    def _detour(self, code: list[str], call: list[str], flag: str) -> list[str]:
        """Takes a call and its arguments out of `code`, to be made only while `flag` is set.

        No lane may pause in it, since its place no longer follows the source's order.
        """
        while _SETS_ARGUMENT.fullmatch(code[-1]):
            call.insert(0, code.pop())
        self.detours += 1
        there, back = f".Lwaveport_detour{self.detours}", f".Lwaveport_back{self.detours}"
        code += _CODE.jump_if_set.format(flag, there), f"{back}:"
        return [f"{there}:", *call, _CODE.jump.format(back)]

    def _private_after(self, line: str, private: set[str]) -> set[str]:
        if private and (move := _MOVE.fullmatch(line)):
            return private | {move[2]} if move[1] in private else private - {move[2]}
        if not (address := _ADDRESS.fullmatch(line)):
            return set()
        symbol = address[1] or address[3] or address[6]
        is_private = not symbol or symbol.startswith("_ZGV") or symbol[2:] in self.guarded
        return {address[2] or address[4] or address[5]} if is_private else set()

    def _access(self, access: re.Match[str], place: _Place | None, wrote: bool) -> list[str]:
        kind, action, size = access[1] or "", access[2], access[3]
        site, step = f".Lwaveport_site{len(self.sites)}", ""
        hook = f"waveport_{kind if kind == 'volatile_' else ''}{action}{size}"
        if self.lockstep and kind != "volatile_":
            reading = _STEP_READ_AFTER_WRITE if wrote else _STEP_READ
            what = _STEP_WRITE if action == "write" else reading
            hook = "waveport_step"
            step = f"\n\t.byte\t{0 if size == '_range' else size}, {what}\n\t.zero\t6"
        self.sites.append(f"{site}:\n\t.quad\t0, {self._line(place) if place else 0}, 0{step}")
        return [_CODE.third_argument.format(site), *self._marked(_CODE.call.format(hook), place)]

    def _marked(self, call: str, place: _Place | None) -> list[str]:
        return [call, _CODE.point_at.format(self._line(place))] if place else [call]

    def _line(self, place: _Place) -> str:
        return self.lines.setdefault(place, f".Lwaveport_line{len(self.lines)}")

    def records(self) -> Iterator[str]:
        yield "\t.data\n\t.balign\t8"
        yield from self.sites
        for place, label in self.lines.items():
            waits = int(place in self.waiting)
            yield f"\t.balign\t2\n{label}:\n\t.byte\t0, 0, {waits}, 0"
            yield f'\t.string\t"{_named(place)}"'
        yield f'\t.section\t{BLOCKS},"aw"'
        for number, block in enumerate(self.blocks):
            by_file: dict[str, list[int]] = {}
            for file, line in sorted(block):
                by_file.setdefault(file, []).append(line)
            listed = (f"{file}:{','.join(map(str, lines))}" for file, lines in by_file.items())
            yield f'.Lwaveport_block{number}:\n\t.byte\t0\n\t.string\t"' + "\\n".join(listed) + '"'


def _named(place: _Place) -> str:
    return f"{place[0]}:{place[1]}"


def _clamped(line: str) -> Iterator[str]:
    """PTX shifts every bit out, where x86 and AMD take the amount modulo the width."""
    if shift := _SHIFT.fullmatch(line):
        most = 31 if shift[1] == "l" else 63
        yield f"\tcmpl\t${most}, %ecx\n\tjbe\t1f"
        yield line.replace("%cl", f"${most}")
        yield "\tmovl\t$1, %ecx\n1:"
    yield line
