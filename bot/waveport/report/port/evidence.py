"""What the runner showed of a port from `/port`. All of the result's text is untrusted."""

from waveport.report.markdown import capped, code, shortened, text
from waveport.report.wording import counted, in_words
from waveport.results import Build, RunResult, Status

PORT_BRANCH = "waveport/port-"
MARKER = "<!-- waveport:port-evidence v1 -->"

_MOST_PLACES = 20
_CHARACTERS = 300


def is_port_evidence(body: str) -> bool:
    return body.startswith(MARKER)


def port_evidence(result: RunResult, sha: str) -> str:
    build = result.build
    on_nvidia = result.backend == "cuda" and result.device is not None
    steps = (
        f"**AMD build:** {_built(build)}",
        f"**NVIDIA build:** {'see the tests' if on_nvidia else 'not checked here'}.",
        f"**Tests:** {_tested(result)}",
        f"**Emulation:** {_inferred(result)}",
    )
    places = [(e.path, e.line, e.message) for e in (build.errors if build else ())]
    places += [(e.path, e.line, e.reason) for e in result.inferred if e.status == "differs"]
    left = (
        f"- {code(shortened(f'{path}:{line}', _CHARACTERS))}: {text(shortened(why, _CHARACTERS))}"
        for path, line, why in places[:_MOST_PLACES]
    )
    parts = [f"{MARKER}\nThe runner's result for this port, at {sha[:7]}:"]
    parts.append("\n".join(f"- {step}" for step in steps))
    parts += ("**Still needs a person**", "\n".join(left)) if places else ()
    return capped("\n\n".join(parts))


def _built(build: Build | None) -> str:
    due = [file for file in build.files if not file.nvidia_only] if build else []
    built = sum(file.status == "built" for file in due)
    if build is None or not build.compiler or not due:
        return "not checked."
    if any(file.status == "failed" for file in due):
        return f"failed; {built:,} of {counted(len(due), 'file')} compiled."
    if built < len(due) or build.files_left_out:
        return f"not checked in full; {built:,} of {len(due) + build.files_left_out:,} compiled."
    return f"{counted(built, 'file')} compiled. The project's own build files were not run."


def _tested(result: RunResult) -> str:
    ran = [entry for entry in result.checks if entry.status is not Status.SKIPPED]
    passed = sum(entry.status is Status.PASSED for entry in ran)
    where = "on a GPU" if result.device and not result.simulated else "with no GPU"
    return f"{passed:,} of {len(ran):,} passed, {where}." if ran else "none ran."


def _inferred(result: RunResult) -> str:
    same = sum(each.status == "same" for each in result.inferred)
    others = [code(shortened(e.kernel, 100)) for e in result.inferred if e.status == "inconclusive"]
    if not result.inferred:
        return "no inferred check ran."
    unknown = f" Not compared: {in_words(others, _MOST_PLACES)}." if others else ""
    kernels = counted(len(result.inferred) + result.inferred_left_out, "kernel")
    return f"{same:,} of {kernels} gave the same results.{unknown}"
