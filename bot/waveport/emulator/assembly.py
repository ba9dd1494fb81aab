"""Finds the loops in g++'s assembly, and places the pauses at which lanes wait for each other.

g++ puts a call at the start of every basic block and before every memory access. The first kind
shows where loops begin, the second which loops write memory. A loop whose passes other lanes could
observe gets one call at its end. hooks.py then replaces g++'s calls.
"""

import platform
import re
from collections import defaultdict
from collections.abc import Iterator

BLOCK_HOOK = "__sanitizer_cov_trace_pc"
_BARRIER = "_Z13__syncthreads"
WAIT_MARK = "\t/* waveport wait */"
_PLAIN_HOOK = re.compile(r"__tsan_(?:(?:unaligned_)?(?:read|write)|vptr_update)")
_POLL = re.compile(r"__tsan_volatile_read|__tsan_atomic\d+_load|_Z\w*?(?:atomic|__ldcv)")
_WRITE_HOOK = re.compile(r"__tsan_(?:unaligned_|volatile_)?write")
_COUNTS = re.compile(r"\t(?:(?:add|sub|sa[lr]|shr|lea)l\t|(?:add|sub)(?:q\t.*\(%rbp\)$|\tw))")
_OBSERVABLE = re.compile(r"__tsan_(?:(?:unaligned_)?write|volatile|atomic)|_ZN8waveport\d+meet_|\*")
FUNCTION = re.compile(r"^\t\.type\t([^,]+), [@%]function\n.*?^\t\.size\t\1,", re.M | re.S)
_CALL = re.compile(r"\t(?:call|bl|blr)\t(\S+?)(?:@PLT)?")
_JUMP = re.compile(r"\t(?:j\w+|b\.?\w*|[ct]bn?z)\t(?:.*, )?(\.L\d+)")
_ALIAS = re.compile(r"^\t\.set\t([^,]+),(\S+)$", re.M)
IS_ARM = platform.machine() in ("aarch64", "arm64")
_GOTO = "b" if IS_ARM else "jmp"


def functions(assembly: str) -> Iterator[tuple[str, str]]:
    return ((function[1], function[0]) for function in FUNCTION.finditer(assembly))


def called(assembly: str) -> set[str]:
    return {call[1] for line in assembly.split("\n") if (call := _CALL.fullmatch(line))}


def place_pauses(assembly: str, *, lockstep: bool, for_amd: bool) -> str:
    observable = _observable_functions(assembly)
    return FUNCTION.sub(
        lambda function: _placed(function[0].split("\n"), observable, lockstep, for_amd), assembly
    )


def callee_of(line: str) -> str:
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
            callers[callee_of(line)].add(name)
    for alias, name in _ALIAS.findall(assembly):
        callers[name].add(alias)
    pending = [name for name in callers if _OBSERVABLE.match(name)]
    observable = set(pending)
    while pending:
        found = callers[pending.pop()] - observable
        observable |= found
        pending += found
    return observable


def _placed(lines: list[str], observable: set[str], lockstep: bool, for_amd: bool) -> str:
    original = list(lines)
    callees = [callee_of(line) for line in lines]
    for head, (hook, jumps) in _loops(lines, callees).items():
        last = jumps[-1]
        if observable.isdisjoint(callees[hook:last]):
            continue
        if _only_waits(original[hook:last], callees[hook:last]):
            for number in range(hook, last):
                if _POLL.match(callees[number]):
                    lines[number] = f"{WAIT_MARK}\n{lines[number]}"
        if not lockstep and _reaches_barrier(original[hook:last], callees[hook:last], observable):
            continue
        # Every way round the loop leads through its end, which lies after the whole body. No
        # register is lost there, since the head began with a call too.
        for jump in jumps:
            lines[jump] += "_end"
        pause = original[hook].replace(BLOCK_HOOK, "waveport_loop_end")
        lines[last] += f"\n\t{_GOTO}\t{head}_past\n{head}_end:\n{pause}\n\t{_GOTO}\t{head}"
        # AMD's compiler runs a loop's ways out after the loop, once every lane has left it.
        for way in _ways_out(original, callees, hook, jumps, observable) if for_amd else ():
            there, back = f"{head}_out{way}", f"{head}_back{way}"
            lines[way] = f"\t{_GOTO}\t{there}\n{back}:\n{lines[way]}"
            lines[last] += f"\n{there}:\n{pause}\n\t{_GOTO}\t{back}"
        lines[last] += f"\n{head}_past:"
    return "\n".join(lines)


def _only_waits(lines: list[str], callees: list[str]) -> bool:
    return not any(map(_WRITE_HOOK.match, callees)) and not any(map(_COUNTS.match, lines))


def _ways_out(
    lines: list[str], callees: list[str], head: int, jumps: list[int], observable: set[str]
) -> list[int]:
    """The hooks of the blocks in a loop that lead only out of it, if they meet other lanes."""
    last = jumps[-1]
    starts = [number for number in range(head, last) if callees[number] == BLOCK_HOOK]
    ends = dict(zip(starts, [*starts[1:], last + 1], strict=True))
    labelled = {
        lines[number].removesuffix(":"): end
        for start, end in ends.items()
        for number in range(start, min(end, last))
        if lines[number].startswith(".L") and end <= last
    }
    successors: dict[int, set[int]] = {}
    for start, end in ends.items():
        code = [line for line in lines[start:end] if not line.startswith((".L", "\t.", "\tnop"))]
        if any(line.startswith(("\tjmp\t*", "\tbr\t")) for line in code):  # through a table
            return []
        targets = (labelled.get(jump[1]) for jump in map(_JUMP.fullmatch, code) if jump)
        successors[start] = {each for each in targets if each is not None}
        if not code[-1].startswith(f"\t{_GOTO}\t") and end <= last:
            successors[start].add(end)
    staying = {start for start, end in ends.items() if any(start <= j < end for j in jumps)}
    while more := {each for each in starts if successors[each] & staying} - staying:
        staying |= more
    leaving = [start for start in starts if start not in staying]
    calls = (callee for start in leaving for callee in callees[start : ends[start]])
    if not any(callee in observable and not _PLAIN_HOOK.match(callee) for callee in calls):
        return []
    return [way for way in leaving if any(way in successors[each] for each in staying)]


def _reaches_barrier(lines: list[str], callees: list[str], observable: set[str]) -> bool:
    """Whether every pass of a loop waits for the block before it meets lanes in another way."""
    targets: set[str] = set()
    for line, callee in zip(lines, callees, strict=True):
        if callee.startswith(_BARRIER):
            return not targets
        if callee in observable and not _PLAIN_HOOK.match(callee):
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
            if callees[number] == BLOCK_HOOK:
                blocks |= {label: (number, []) for label in labels}
            elif (jump := _JUMP.fullmatch(line)) and jump[1] in blocks:
                blocks[jump[1]][1].append(number)
            labels = []
    return {label: block for label, block in blocks.items() if block[1]}
