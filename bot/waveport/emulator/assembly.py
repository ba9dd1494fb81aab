"""Keeps, of g++'s instrumentation, only the places where lanes have to wait for each other.

g++ puts a call at the start of every basic block and before every memory access. The first kind
shows where loops begin, the second which loops write memory. Both are then removed, and a loop
whose passes other lanes could observe gets one call at its end. For code that may
count on its lanes being in lockstep, the second kind stays.
"""

import platform
import re
from collections import defaultdict
from collections.abc import Iterator

_BLOCK_HOOK = "__sanitizer_cov_trace_pc"
_BARRIER = "_Z13__syncthreads"
_PLAIN_CALL = re.compile(
    r"^(\t(?:call|bl)\t)__tsan_(?:(?:unaligned_)?(read|write)|vptr_update).*", re.M
)
_OBSERVABLE = re.compile(r"__tsan_(?:(?:unaligned_)?write|volatile|atomic)|_ZN8waveport\d+meet_|\*")
_FUNCTION = re.compile(r"^\t\.type\t([^,]+), [@%]function\n.*?^\t\.size\t\1,", re.M | re.S)
_CALL = re.compile(r"\t(?:call|bl|blr)\t(\S+?)(?:@PLT)?")
_JUMP = re.compile(r"\t(?:j\w+|b\.?\w*|[ct]bn?z)\t(?:.*, )?(\.L\d+)")
_ALIAS = re.compile(r"^\t\.set\t([^,]+),(\S+)$", re.M)
_GOTO = "b" if platform.machine() in ("aarch64", "arm64") else "jmp"


def functions(assembly: str) -> Iterator[tuple[str, str]]:
    return ((function[1], function[0]) for function in _FUNCTION.finditer(assembly))


def called(assembly: str) -> set[str]:
    return {call[1] for line in assembly.split("\n") if (call := _CALL.fullmatch(line))}


def place_pauses(assembly: str, *, lockstep: bool) -> str:
    # A GPU keeps a local array in registers, so no cast to a vector can misalign it.
    assembly = assembly.replace("\tmovaps\t", "\tmovups\t").replace("\tmovdqa\t", "\tmovdqu\t")
    observable = _observable_functions(assembly)
    placed = _FUNCTION.sub(
        lambda function: _placed(function[0].split("\n"), observable, lockstep), assembly
    )
    return _PLAIN_CALL.sub(
        lambda call: f"{call[1]}waveport_plain_{call[2]}" if lockstep and call[2] else "", placed
    )


def _callee(line: str) -> str:
    """`*` for a call through a pointer, and nothing for a line that is no call."""
    call = _CALL.fullmatch(line)
    if not call:
        return ""
    return "*" if call[1].startswith("*") or line.startswith("\tblr") else call[1]


def _observable_functions(assembly: str) -> set[str]:
    """Those that write memory or meet other lanes, themselves or through a call."""
    callers = defaultdict(set)
    for name, body in functions(assembly):
        for line in body.split("\n"):
            callers[_callee(line)].add(name)
    for alias, name in _ALIAS.findall(assembly):
        callers[name].add(alias)
    pending = [name for name in callers if _OBSERVABLE.match(name)]
    observable = set(pending)
    while pending:
        found = callers[pending.pop()] - observable
        observable |= found
        pending += found
    return observable


def _placed(lines: list[str], observable: set[str], lockstep: bool) -> str:
    callees = [_callee(line) for line in lines]
    for head, (hook, jumps) in _loops(lines, callees).items():
        last = jumps[-1]
        if observable.isdisjoint(callees[hook:last]):
            continue
        if not lockstep and _reaches_barrier(lines[hook:last], callees[hook:last], observable):
            continue
        # Every way round the loop leads through its end, which lies after the whole body. No
        # register is lost there, since the head began with a call too.
        for jump in jumps:
            lines[jump] += "_end"
        pause = lines[hook].replace(_BLOCK_HOOK, "waveport_loop_end")
        lines[last] += (
            f"\n\t{_GOTO}\t{head}_past\n{head}_end:\n{pause}\n\t{_GOTO}\t{head}\n{head}_past:"
        )
    return "\n".join(
        line for line, callee in zip(lines, callees, strict=True) if callee != _BLOCK_HOOK
    )


def _reaches_barrier(lines: list[str], callees: list[str], observable: set[str]) -> bool:
    """Whether every pass of a loop waits for the block before it meets lanes in another way."""
    targets: set[str] = set()
    for line, callee in zip(lines, callees, strict=True):
        if callee.startswith(_BARRIER):
            return not targets
        if callee in observable and not _PLAIN_CALL.match(line):
            return False
        if jump := _JUMP.fullmatch(line):
            targets.add(jump[1])
        elif line.startswith(("\tjmp", "\tbr")):  # through a table
            return False
        targets.discard(line.removesuffix(":"))
    return False


def _loops(lines: list[str], callees: list[str]) -> dict[str, tuple[int, list[int]]]:
    """For each label that is jumped back to: the line of its hook, and the lines of the jumps."""
    blocks: dict[str, tuple[int, list[int]]] = {}
    labels: list[str] = []
    for number, line in enumerate(lines):
        if line.startswith(".L"):
            labels.append(line.removesuffix(":"))
        elif not line.startswith(("\t.", "\tnop")):
            if callees[number] == _BLOCK_HOOK:
                blocks |= {label: (number, []) for label in labels}
            elif (jump := _JUMP.fullmatch(line)) and jump[1] in blocks:
                blocks[jump[1]][1].append(number)
            labels = []
    return {label: block for label, block in blocks.items() if block[1]}
