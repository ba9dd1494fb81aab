"""An emulated command's result as JSON."""

import json
from dataclasses import asdict

from waveport.emulate.outcome import Emulation, Run, Test
from waveport.results import OUTPUT_CHARACTERS


def emulation_json(emulation: Emulation) -> str:
    document = {
        "version": 1,
        "verdict": emulation.verdict,
        "reason": emulation.reason,
        "backend": "emulator",
        "runs": list(map(_run, emulation.runs)),
        "fails_on_amd": list(map(_test, emulation.fail_only_at_64)),
        "reproduced": [found.model_dump() for found in emulation.reproduced],
        "base": emulation.base,
        "unreached": list(map(asdict, emulation.unreached)),
    }
    return json.dumps(document, indent=2) + "\n"


def _run(run: Run) -> dict[str, object]:
    return {
        "wave": run.wave,
        "status": run.status,
        "reason": run.reason,
        "kernels": run.kernel_names,
        "tests": list(map(_test, run.tests)),
        "warnings": run.warnings,
        "compiled": run.compiled,
        "output": run.output[-OUTPUT_CHARACTERS:],
    }


def _test(test: Test) -> dict[str, object]:
    kernels = sorted({kernel.name for kernel in test.kernels})
    return {"name": test.name, "status": test.status, "message": test.message, "kernels": kernels}
