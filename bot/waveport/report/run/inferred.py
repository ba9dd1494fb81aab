"""What is said of inferred checks. They are always emulated, whatever ran the other checks."""

from collections import Counter

from waveport.report.wording import counted
from waveport.results import Inferred, RunResult

PROVENANCE = "Inferred checks ran in CPU emulation, on guessed sizes and inputs."


def headline(result: RunResult) -> str:
    counts = Counter(each.status for each in result.inferred)
    parts = [f"{counts[s]} {s}" for s in ("differs", "same", "inconclusive") if counts[s]]
    parts += [f"{result.inferred_left_out:,} left out"] * bool(result.inferred_left_out)
    kernels = counted(len(result.inferred) + result.inferred_left_out, "kernel")
    return f"Inferred checks of {kernels}, in CPU emulation (not a GPU result): {', '.join(parts)}"


def worst_first(result: RunResult) -> list[Inferred]:
    order = ("differs", "inconclusive", "same")
    return sorted(result.inferred, key=lambda each: (not each.blames, order.index(each.status)))


def how_it_ran(inferred: Inferred) -> str:
    """Empty for a kernel that agrees, or that never ran."""
    if inferred.status == "same" or not inferred.launch:
        return ""
    return inferred.launch + f" with {inferred.case}" * (inferred.case not in ("", "default"))
