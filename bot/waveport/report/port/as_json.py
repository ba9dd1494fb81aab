"""A port for a program."""

import json
from dataclasses import asdict

from waveport.port.result import Leftover, PortRun
from waveport.verify.evidence import Evidence


def port_json(run: PortRun) -> str:
    port = run.port
    steps: dict[str, Evidence] = vars(run.verified)
    document = {
        "version": 1,
        "files": [file.path for file in port.changed],
        "left": list(map(_place, port.leftovers)),
        "build": run.build.line if run.build and not run.build.lacks else None,
        "verified": {name: step.outcome for name, step in steps.items()},
        "evidence": {name: step.detail for name, step in steps.items()},
        "notes": list(map(_place, port.notes)),
        "skipped": [{"path": each.path, "reason": each.reason} for each in port.skipped],
        "repairs": list(map(asdict, run.attempts)),
    }
    return json.dumps(document, indent=2)


def _place(left: Leftover) -> dict[str, object]:
    return {name: value for name, value in asdict(left).items() if name != "effect"}
