"""Each kernel's resources, base against head."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from waveport.build.call import CompilerOutput
from waveport.build.pairs import Pair
from waveport.build.sides import BuildSides
from waveport.codeobject.demangle import demangled
from waveport.cpp.outline import Outline
from waveport.results import KernelChange, Usage

_ANONYMOUS = "(anonymous namespace)::"


@dataclass(frozen=True, eq=False)
class _Kernel:
    name: str
    pair: Pair
    usage: Usage

    @property
    def instance(self) -> str:
        """Without its parameters."""
        return re.sub(r"\((?:[^()]|\([^()]*\))*\)$", "", self.name)

    @property
    def template(self) -> str:
        return re.split(r"[<(]", self.name)[0].removeprefix("void ")


# A kernel stays itself when it moves, takes another parameter, or is instantiated otherwise.
_IDENTITIES: Sequence[Callable[[_Kernel], object]] = (
    lambda kernel: (kernel.pair.recipe.path, kernel.name),
    lambda kernel: kernel.name,
    lambda kernel: (kernel.pair.recipe.path, kernel.instance),
    lambda kernel: (kernel.pair.recipe.path, kernel.template),
)


def kernel_changes(sides: BuildSides, pairs: Sequence[Pair]) -> tuple[list[KernelChange], int]:
    """Those that differ, the worst first, and how many do not."""
    # Where the base does not build, a kernel could be old or new, so nothing is claimed of it.
    compared = [p for p in pairs if p.head.clean and (p.base is None or p.base.clean)]
    outcomes = [outcome for pair in compared for outcome in (pair.head, pair.base) if outcome]
    names = demangled(name for outcome in outcomes for name in outcome.kernels)

    def kernels(pair: Pair, outcome: CompilerOutput | None) -> Iterator[_Kernel]:
        for name, used in outcome.kernels.items() if outcome else ():
            usage = Usage.model_validate(used, from_attributes=True)
            yield _Kernel(names[name].replace(_ANONYMOUS, ""), pair, usage)

    changes: dict[object, KernelChange] = {}  # a header's kernel is built by each includer
    unchanged = set()
    for target in dict.fromkeys(pair.target for pair in compared):
        ours = [pair for pair in compared if pair.target == target]
        before = [kernel for pair in ours for kernel in kernels(pair, pair.base)]
        after = [kernel for pair in ours for kernel in kernels(pair, pair.head)]
        for old, new in _matched(before, after):
            kernel = new or old
            assert kernel
            if old and new and old.usage == new.usage:
                unchanged.add((target, kernel.name))
            elif (
                key := (target, kernel.name, old and old.usage, new and new.usage)
            ) not in changes:
                changes[key] = _change(sides, kernel, old, new)
    ordered = sorted(
        changes.values(),
        key=lambda c: (not c.spills_more, not c.loses_occupancy, not c.after, not c.before),
    )
    return ordered, len(unchanged)


def _matched(
    before: list[_Kernel], after: list[_Kernel]
) -> Iterator[tuple[_Kernel | None, _Kernel | None]]:
    for identity in _IDENTITIES:
        groups: dict[object, tuple[list[_Kernel], list[_Kernel]]] = {}
        for side, kernels in enumerate((before, after)):
            for kernel in kernels:
                groups.setdefault(identity(kernel), ([], []))[side].append(kernel)
        before, after = [], []
        for old, new in groups.values():
            if len(old) == len(new) == 1:
                yield old[0], new[0]
            else:
                before += old
                after += new
    yield from ((None, kernel) for kernel in after)
    yield from ((kernel, None) for kernel in before)


def _change(
    sides: BuildSides, kernel: _Kernel, old: _Kernel | None, new: _Kernel | None
) -> KernelChange:
    change = KernelChange(
        name=kernel.name,
        target=kernel.pair.target,
        path=sides.shown(kernel.pair.recipe.path),
        before=old.usage if old else None,
        after=new.usage if new else None,
    )
    if not change.spills_more and not change.loses_occupancy:
        return change
    name = kernel.template.rpartition("::")[2]
    for path, inclusion in kernel.pair.recipe.compilation.walk.inclusions.items():
        named_here = name in inclusion.directives.file.masked and sides.is_own(path)
        if named_here and isinstance(outline := sides.head.outline(path), Outline):
            lines = [function.line for function in outline.functions if function.name == name]
            if len(lines) == 1:
                return change.model_copy(update={"path": sides.shown(path), "line": lines[0]})
    return change
