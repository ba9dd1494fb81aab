"""The table of changed kernels. It keeps its own facts, so a run can add to it in place."""

import re
from contextlib import suppress

from pydantic import ValidationError

from waveport.report.markdown import code, table, text
from waveport.report.wording import counted
from waveport.review.kernels import Kernel, Kernels, Outcome

# Untrusted text cannot hold "<!--": `markdown` breaks it up.
_END = "<!-- waveport:kernels:end -->"
_TABLE = re.compile(rf"^<!-- waveport:kernels:1 (\{{[^>\n]*\}}) -->$.*?^{_END}", re.M | re.S)
_ESTIMATE = re.compile(r" ?<!-- waveport:estimate -->.*?<!-- waveport:estimate:end -->")
_INERT = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>@#`"}

_COMPILED: dict[Outcome, str] = {"": "no", "passed": "its file builds", "failed": "**build error**"}
_RAN: dict[Outcome, str] = {
    "": "no",
    "passed": "passed",
    "failed": "**ran in a failing test**",
    "inconclusive": "no verdict",
    "others-passed": "tests passed, not known to reach it",
    "others-failed": "**tests failed**, not known to reach it",
}


def kernels_table(kernels: Kernels) -> str:
    facts = kernels.model_dump_json(exclude_defaults=True).translate(_INERT)
    parts = [f"<!-- waveport:kernels:1 {facts} -->"]
    if kernels.rows:
        gpu = f"Run on {text(kernels.card)}" if kernels.card else "Run on a GPU"
        header = "Changed kernel", "Read", "Compiled for AMD", "Emulated", gpu
        parts.append(table(header, map(_cells, kernels.rows)))
    if kernels.left_out:
        parts.append(f"And {counted(kernels.left_out, 'more kernel')}.")
    return "\n\n".join([*parts, _END])


def as_estimate(words: str) -> str:
    """Marked, so that it can be taken back once the code turns out not to build."""
    return f"<!-- waveport:estimate -->{words}<!-- waveport:estimate:end -->"


def kernels_in(markdown: str) -> Kernels | None:
    if match := _TABLE.search(markdown):
        with suppress(ValidationError):
            return Kernels.model_validate_json(match[1])
    return None


def with_kernels(markdown: str, kernels: Kernels) -> str:
    renewed = _TABLE.sub(lambda _: kernels_table(kernels), markdown, count=1)
    return _ESTIMATE.sub("", renewed) if kernels.build_fails else renewed


def _cells(kernel: Kernel) -> tuple[str, ...]:
    if not kernel.read:
        read = "**skipped**"
    elif kernel.findings:
        read = f"**{counted(kernel.findings, 'finding')}**"
    else:
        read = counted(kernel.notes, "note") if kernel.notes else "no finding in it"
    compiled = _COMPILED.get(kernel.compiled, "no")
    return code(kernel.name), read, compiled, _RAN[kernel.emulated], _RAN[kernel.on_gpu]
