"""`--infer`: which kernels have no check of their own, and what drafted checks say of them."""

import os
from collections.abc import Callable, Sequence

from waveport.checks.infer.kernels import Kernel, changed_kernels, home_of, kernels_in
from waveport.checks.infer.trial import infer
from waveport.checks.sources import Checkout, Sources
from waveport.checks.table import Check
from waveport.cpp.text import words_of
from waveport.findings import Skipped
from waveport.results import MAX_INFERRED, Inferred
from waveport.runner.context import Context
from waveport.trees.git import Repository


def infer_kernels(
    context: Context, checks: Sequence[Check], progress: Callable[[str], None]
) -> tuple[tuple[Inferred, ...], int]:
    """The verdicts, and how many were left out."""
    head, baseline, options = context.checkout, context.baseline, context.options
    base = Checkout.at(baseline.checkout, baseline.config.policy) if baseline else None
    within = head.path_of(os.fspath(options.infer_within or "."))

    def is_within(path: str) -> bool:
        return within == "." or f"{path}/".startswith(f"{within}/")

    unread: list[Skipped] = []
    changed: dict[str, str] = {}
    if baseline:
        changed = Repository(head.top).working_change(baseline.sha, head.project.tree).origins
    if base:
        kernels = changed_kernels(base.project, head.project, changed, unread.append)
        kernels = [each for each in kernels if is_within(each.path)]
    else:
        paths = sorted(filter(is_within, head.project.tree.paths()))
        kernels = kernels_in(head.project, paths, unread.append)
    kernels = [k for k in kernels if not any(_launches(check, k, head) for check in checks)]
    if not kernels:
        progress("No kernel is left to infer a check for")
    verdicts = infer(head, kernels[:MAX_INFERRED], base, changed, options.prefix, progress)
    verdicts += tuple(_unread(each) for each in unread if is_within(each.path))
    return verdicts[:MAX_INFERRED], len(kernels[MAX_INFERRED:]) + len(verdicts[MAX_INFERRED:])


def _unread(file: Skipped) -> Inferred:
    """The file stands for its kernels."""
    name, reason = file.path.rpartition("/")[2], f"The file was skipped: {file.reason}."
    return Inferred(kernel=name, path=file.path, line=1, status="inconclusive", reason=reason)


def _launches(check: Check, kernel: Kernel, checkout: Checkout) -> bool:
    """Whether its launch line names the kernel, or a function that leads to it."""
    sources = Sources(check, checkout)
    home = (
        home_of(checkout.project, kernel, sources.paths[0])
        if kernel.path in sources.paths
        else None
    )
    if home is None:
        return False
    named = words_of(" ".join(check.launch.values()).encode().decode("latin-1"))
    reaching = [home.function]
    for function in reaching:
        if function.name in named:
            return True
        reaching += [user for user in home.host.users_of(function) if user not in reaching]
    return False
